//! Turns the browser driver's failures, remarks and notices into messages for an agent, naming the MCP tool to call
//! next.

use crate::agent::driver::{Failure, Notice, Remark};

pub(super) const ANSWER_THE_DIALOG: &str = "Answer it with browser_run \"dialog accept\" or \"dialog dismiss\".";

/// Returns what the agent should do next, or `None` if the failure's own message is enough.
pub(super) fn on_failure(failure: &Failure) -> Option<String> {
    use Failure::*;
    let advice = match failure {
        NoRun => "The person who set this server up must see to it.",
        NoPage => "Call browser_open with a URL.",
        BrowserGone => "Call browser_open to start a new one.",
        TabCrashed => "Call browser_open to load it again.",
        TabClosed => "browser_run \"tab\" lists the others, and browser_open opens a new one.",
        NoSuchTab(_) => "browser_run \"tab\" lists them.",
        TabLimit(_) => "Close one with browser_run \"tab close\".",
        TabNotOpened => "Call browser_close, and then browser_open.",
        TabNotClosed => "browser_close ends the whole browser.",
        SiteSilent(_) => "Then call browser_open again.",
        DialogOpen(_) => ANSWER_THE_DIALOG,
        ChosenFrameGone => "browser_run \"frame main\" returns to the page.",
        FrameGone => "Call browser_snapshot.",
        NoMatch(_) => "Call browser_snapshot to see what is there, and use a ref from it.",
        StaleRef(_) => "Call browser_snapshot for fresh refs.",
        UnknownRef(_) => "Call browser_snapshot, and use a ref from it.",
        RefInOtherTab { tab, .. } => &format!("browser_run \"tab {tab}\" switches to it."),
        Unfit(_) => "Call browser_snapshot to check the element.",
        Obstructed { .. } | Invisible | OutsidePage => "diagnose_layout tells why.",
        NotAModifier => "browser_type types several keys in turn.",
        ScriptStopped(_) => "browser_wait waits longer.",
        NotLoaded(_) | Threw(_) | Uncertain { .. } => return None,
    };
    Some(advice.into())
}

/// Describes something unexpected about an action that still succeeded.
pub(super) fn on_remark(remark: Remark) -> String {
    match remark {
        Remark::SeveralMatch(count) => format!("{count} elements match; the first visible one was used."),
        Remark::AlreadySo => "It already is.".into(),
        Remark::TextLost => "The field is empty: it, or the page, did not keep that text.".into(),
    }
}

/// Describes a tab that opened or closed.
pub(super) fn on_notice(notice: Notice) -> String {
    match notice {
        Notice::Opened(tab) => format!("The page opened tab {tab}; browser_run \"tab {tab}\" switches to it."),
        Notice::Closed(tab) => format!("Tab {tab} closed."),
        Notice::OverLimit(limit) => format!("A new tab was closed, since {limit} are open; max_tabs sets the limit."),
    }
}
