//! What the step machine and a capture tell each other: how long to wait for the page, and how that wait ended.

/// How much of a page's pending work is waited for, from the most to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Pace {
    /// Longer animations are awaited too, as `webwitness mark` requires.
    Leisurely,
    Usual,
    /// A client is waiting to navigate.
    BeforeNavigation,
    /// A client is waiting to send input, so only imminent timers are awaited. Without the recorder the input would
    /// have arrived before later timers fire, and the page may depend on that.
    BeforeInput,
}

/// What is known of a capture once the browser has delivered it, and later changes to the page cannot affect it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Taken {
    /// The page's version (its change counter) from just before the capture.
    pub(crate) version: u64,
    /// Whether a client's command ended the wait for the page to settle.
    pub(crate) was_cut_short: bool,
}
