//! The failures that a caller may want to tell apart, or to add advice to.

use serde::Deserialize;

use crate::locator::Doubt;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error("Cannot start a run.")]
    NoRun,
    #[error("No page is open.")]
    NoPage,
    #[error("The browser crashed or was closed.")]
    BrowserGone,
    #[error("The tab crashed.")]
    TabCrashed,
    #[error("The tab is closed.")]
    TabClosed,
    #[error("There is no tab {0}.")]
    NoSuchTab(u32),
    #[error("{0} tabs are open, which is the limit (max_tabs).")]
    TabLimit(usize),
    #[error("The tab did not open.")]
    TabNotOpened,
    #[error("The tab did not close.")]
    TabNotClosed,
    #[error("The site did not answer within {0} s. Check that its server runs.")]
    SiteSilent(u64),
    #[error("The page did not load. Check the address.")]
    NotLoaded(#[source] PageText),
    #[error("A dialog is open.")]
    DialogOpen(#[source] PageText),
    #[error("The chosen frame is gone.")]
    ChosenFrameGone,
    #[error("The element's frame is gone.")]
    FrameGone,
    /// Worth waiting out: the element may yet appear.
    #[error("No element matches the selector {0:?}.")]
    NoMatch(String),
    /// Of a recorded element. It may yet appear too.
    #[error("{doubt}")]
    Uncertain { doubt: Doubt, sought: String, nearest: Vec<String> },
    #[error("The ref @e{0} is stale: its element is no longer in the page.")]
    StaleRef(u32),
    #[error("The ref @e{0} is unknown.")]
    UnknownRef(u32),
    #[error("The ref @e{number} belongs to tab {tab}.")]
    RefInOtherTab { number: u32, tab: u32 },
    /// The element cannot take the action, and waiting would not help.
    #[error("Nothing was done.")]
    Unfit(#[source] PageText),
    #[error("Nothing was done: it stayed so for {0} s.")]
    Obstructed(u64, #[source] PageText),
    #[error("The element is not visible, so there is nothing to show.")]
    Invisible,
    #[error("The element lies outside the page.")]
    OutsidePage,
    #[error("Only Control, Shift, Alt and Meta can be held.")]
    NotAModifier,
    #[error("The script threw.")]
    Threw(#[source] PageText),
    #[error("The script did not end within {0} s, and was stopped.")]
    ScriptStopped(u64),
}

/// A cause in words that a page had a hand in, which must not pass for ours.
#[derive(Debug, Deserialize, thiserror::Error)]
#[error("{0}")]
pub(crate) struct PageText(pub(super) String);

/// Whether a search failed only because there is no such element.
pub(crate) fn is_absence(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(Failure::NoMatch(_) | Failure::StaleRef(_)))
}
