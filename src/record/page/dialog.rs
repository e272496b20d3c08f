//! The JavaScript dialog that a tab shows. A page answers no command while one is open, so it cannot be captured.

use std::fmt;

use tokio::sync::watch;

/// The dialog that is open in a tab, if there is one.
#[derive(Default)]
pub(crate) struct OpenDialog(watch::Sender<Option<Dialog>>);

#[derive(Clone)]
pub(crate) struct Dialog {
    /// CDP's dialog type: `alert`, `confirm`, `prompt` or `beforeunload`.
    pub(crate) kind: String,
    pub(crate) message: String,
}

impl OpenDialog {
    pub(crate) fn get(&self) -> Option<Dialog> {
        self.0.borrow().clone()
    }

    pub(crate) fn open(&self, dialog: Dialog) {
        self.0.send_replace(Some(dialog));
    }

    /// Returns the dialog that was open.
    pub(crate) fn close(&self) -> Option<Dialog> {
        self.0.send_replace(None)
    }

    /// Resolves when no dialog is open.
    pub(crate) async fn closed(&self) {
        let _ = self.0.subscribe().wait_for(Option::is_none).await;
    }
}

impl Dialog {
    pub(crate) fn is_prompt(&self) -> bool {
        self.kind == "prompt"
    }

    pub(crate) fn quoted_message(&self) -> String {
        format!("\"{}\"", self.message)
    }
}

/// Formats the dialog as step labels show it, such as `confirm "Delete?"`.
impl fmt::Display for Dialog {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.kind, self.quoted_message())
    }
}
