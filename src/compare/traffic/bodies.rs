//! Compares the request and response bodies of two exchanges: structured data, text, images and fonts.

use anyhow::Result;

use super::content::{is_picture_or_font, media_type};
use super::fields::{as_text, structured};
use crate::compare::caveats::Gap;
use crate::compare::changes::{Change, ChangeKind, Changes};
use crate::compare::noise::Place;
use crate::compare::paths::{JsonPath, Location};
use crate::compare::work::Work;
use crate::model::run::{Body, Exchange};
use crate::store::run::Run;

/// A larger body is not read. If its hash differs from the other run's, that is reported as a gap.
pub(in crate::compare) const MAX_BYTES: usize = 8 << 20;
/// A response is compared if its media type contains one of these.
const COMPARED_TYPES: [&str; 6] = ["json", "text/plain", "xml", "csv", "image/", "font"];

/// Removes a response body that is not compared. HTML, scripts and style sheets are judged by their effect on the page.
pub(super) fn keep_compared(exchange: &mut Exchange) {
    let media_type = media_type(exchange);
    let is_compared = COMPARED_TYPES.iter().any(|word| media_type.contains(word)) && !media_type.contains("html");
    let is_partial = exchange.status == Some(206);
    if !is_compared || is_partial {
        exchange.response_body = None;
    }
}

/// Returns a body's bytes, or `None` if it exceeds `MAX_BYTES`. A file that cannot be read is recorded as a gap.
pub(in crate::compare) fn read(work: &mut Work, run: &Run, body: &Body) -> Result<Option<Vec<u8>>> {
    // An empty body has no file.
    let Some(hash) = &body.sha256 else {
        return Ok(Some(Vec::new()));
    };
    let bytes = work.or_gap(run.body_start(hash, MAX_BYTES as u64 + 1))?;
    Ok(bytes.filter(|bytes| bytes.len() <= MAX_BYTES))
}

/// Returns up to `MAX_BYTES` of a body, or `None` if it is empty or cannot be read.
pub(in crate::compare) fn stored(run: &Run, body: &Body) -> Option<Vec<u8>> {
    run.body_start(body.sha256.as_ref()?, MAX_BYTES as u64).ok()
}

pub(in crate::compare) fn compare_sent(work: &mut Work, exchanges: [&Exchange; 2]) -> Result<Changes> {
    match comparable(exchanges, |exchange| exchange.request_body.as_ref()) {
        Some(bodies) => compare_content(work, exchanges, bodies),
        None => Ok(Changes::default()),
    }
}

pub(in crate::compare) fn compare_received(work: &mut Work, exchanges @ [_, new]: [&Exchange; 2]) -> Result<Changes> {
    let Some(bodies) = comparable(exchanges, |exchange| exchange.response_body.as_ref()) else {
        return Ok(Changes::default());
    };
    if !is_picture_or_font(new) {
        return compare_content(work, exchanges, bodies);
    }
    if is_cut_short(exchanges) {
        return Ok(Changes::default());
    }
    Ok(Changes::from_iter(picture_change(bodies)))
}

/// Returns the two bodies that `body_of` selects. Returns `None` if one is absent, or is incomplete because of a
/// connection error or a 304, which says nothing about the app.
fn comparable(exchanges: [&Exchange; 2], body_of: fn(&Exchange) -> Option<&Body>) -> Option<[&Body; 2]> {
    let [old, new] = exchanges.map(body_of);
    let bodies = [old?, new?];
    let may_be_missing = is_cut_short(exchanges) || exchanges.iter().any(|exchange| exchange.status == Some(304));
    let is_missing = bodies
        .iter()
        .any(|body| !is_stored_whole(body) || body.sha256.is_none());
    if may_be_missing && is_missing {
        None
    } else {
        Some(bodies)
    }
}

fn picture_change([old, new]: [&Body; 2]) -> Option<Change> {
    if old.sha256.as_ref()? == new.sha256.as_ref()? {
        return None;
    }
    let location = Location::Picture {
        sizes: [old.size, new.size],
    };
    Some(Change::whole(
        ChangeKind::Text,
        location,
        old.sha256.clone(),
        new.sha256.clone(),
    ))
}

/// Compares two bodies by field if both have fields, and otherwise by word.
fn compare_content(work: &mut Work, exchanges: [&Exchange; 2], [old, new]: [&Body; 2]) -> Result<Changes> {
    let [_, Exchange { method, url, .. }] = exchanges;
    if !is_stored_whole(old) || !is_stored_whole(new) {
        work.caveats.gaps.push(Gap::BodyNotStoredWhole {
            method: method.clone(),
            url: url.clone(),
        });
        return Ok(Changes::default());
    }
    if old.sha256 == new.sha256 {
        return Ok(Changes::default());
    }
    let [old_run, new_run] = work.runs;
    let (Some(was), Some(now)) = (read(work, old_run, old)?, read(work, new_run, new)?) else {
        work.caveats.gaps.push(Gap::BodiesUnavailable {
            method: method.clone(),
            url: url.clone(),
        });
        return Ok(Changes::default());
    };
    if let (Some(was), Some(now)) = (structured(&was), structured(&now)) {
        return Ok(work.differ.json(&was, &now));
    }
    if is_cut_short(exchanges) {
        return Ok(Changes::default());
    }
    let [was, now] = [was, now].map(|body| work.differ.noise.scan(as_text(&body), Place::Hidden));
    let whole_body = Location::Json(JsonPath::default());
    Ok(Changes::from_iter(work.differ.text(whole_body, &was, &now)))
}

fn is_cut_short(exchanges: [&Exchange; 2]) -> bool {
    exchanges.iter().any(|exchange| exchange.error.is_some())
}

fn is_stored_whole(body: &Body) -> bool {
    !body.truncated && body.omitted.is_none()
}
