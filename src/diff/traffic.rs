//! The parts of one exchange that are compared, and how.

pub(super) mod bodies;
pub(super) mod headers;

use crate::run::Exchange;

/// Without what is not compared.
pub(super) fn slimmed(mut exchange: Exchange) -> Exchange {
    bodies::keep_compared(&mut exchange);
    headers::keep_compared(&mut exchange);
    exchange
}
