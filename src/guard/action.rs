//! Allows or blocks browser actions that are not HTTP requests, such as an upload or the evaluation of a script.
//!
//! "Our own driver" is webwitness's in-process CDP client, which runs the agent's tools. It is the only client that can
//! wait for a person's approval. For any other, such as Playwright, an `ask` rule blocks the action.

use std::path::PathBuf;
use std::sync::atomic::Ordering;

use url::Url;

use super::admission::Guard;
use super::holds::Held;
use super::permit::{Blocked, journal_entry};
use super::upload::{InlineFile, UploadLimits};
use crate::model::policy::{Decision, DownloadedFile, Effect, Preset};
use crate::model::run::Kind;

/// Something that a client or a page does in the browser. `page` is the URL of the page or frame that it is done in.
#[derive(Clone, Copy)]
pub(crate) enum Action<'a> {
    Navigate {
        url: &'a Url,
    },
    /// An upload of files that are named by path.
    Upload {
        page: &'a Url,
        files: &'a [PathBuf],
    },
    /// An upload of files whose content the client sends over CDP.
    UploadContent {
        page: &'a Url,
        files: &'a [InlineFile],
    },
    Download {
        url: &'a Url,
        file: DownloadedFile<'a>,
    },
    /// The evaluation of a client's script.
    Evaluate {
        page: &'a Url,
    },
    /// Keyboard, mouse or touch input.
    Input {
        page: &'a Url,
    },
    /// A page's use of a protocol that runs over UDP, and so would bypass the proxy.
    Udp {
        protocol: &'static str,
        url: &'a Url,
    },
}

/// The policy's decision on an action, with the fields that its journal entry needs.
struct DecidedAction<'a> {
    /// The name that the journal shows in place of an HTTP method, such as `UPLOAD`.
    method: &'static str,
    url: &'a Url,
    kind: Kind,
    decision: Decision,
}

impl Guard {
    /// Notes that the client is our own driver. That driver can wait for a person, and hands sign-in and payment pages
    /// over to one.
    ///
    /// `is_for_agent` is false in a rerun of another client's run, whose downloads were not restricted as an agent's are.
    pub(crate) fn serve_own_driver(&self, is_for_agent: bool) {
        self.serves_agent.store(is_for_agent, Ordering::Relaxed);
        self.has_own_driver.store(true, Ordering::Relaxed);
    }

    pub(crate) fn has_own_driver(&self) -> bool {
        self.has_own_driver.load(Ordering::Relaxed)
    }

    /// Whether input to sign-in and payment pages is restricted.
    pub(crate) fn protects_sign_in_hosts(&self) -> bool {
        self.has_own_driver() || self.settings.policy.preset == Preset::Strict
    }

    /// Whether the policy restricts a client's scripts on any page at all.
    pub(crate) fn limits_evaluation(&self) -> bool {
        self.settings.policy.limits_evaluation()
    }

    /// Decides on `action` without waiting, so an `ask` rule blocks it.
    pub(crate) fn admit_action(&self, action: Action<'_>, step: Option<u32>) -> Result<(), Blocked> {
        self.conclude_action(self.decide_action(action), step)
    }

    /// Whether `action` would need a person's approval.
    pub(crate) fn would_ask(&self, action: Action<'_>) -> bool {
        self.decide_action(action).decision.effect == Effect::Hold
    }

    /// Decides on `action`, and waits for a person if an `ask` rule covers it. They are shown `content`, which is the
    /// script or the list of files.
    pub(crate) async fn ask_about(&self, action: Action<'_>, content: &str, step: Option<u32>) -> Result<(), Blocked> {
        let mut decided = self.decide_action(action);
        if decided.decision.effect == Effect::Hold {
            let redactor = &self.writer.redactor;
            let shown = Held {
                step,
                method: decided.method.into(),
                url: redactor.text(decided.url.as_str()),
                body: Some(redactor.text(content)),
                reason: redactor.text(&decided.decision.reason),
                ..Held::default()
            };
            decided.decision = self.holds.ask_about_action(shown, decided.decision).await;
        }
        self.conclude_action(decided, step)
    }

    /// Makes the decision final, and journals it if it is notable. An action that is still held is blocked.
    fn conclude_action(&self, decided: DecidedAction<'_>, step: Option<u32>) -> Result<(), Blocked> {
        let DecidedAction {
            method,
            url,
            kind,
            mut decision,
        } = decided;
        if decision.effect == Effect::Hold {
            decision.effect = Effect::Block;
            decision = decision.advising("remove or narrow that ask rule".into());
        }
        let decision = self.unless_stopped(decision);
        let is_notable =
            matches!(method, "UPLOAD" | "DOWNLOAD") || decision.is_approved || decision.effect != Effect::Allow;
        let entry = journal_entry(&method.to_uppercase(), url.as_str(), kind, step, &decision);
        self.journal(entry, is_notable)?;
        Ok(())
    }

    fn decide_action<'a>(&self, action: Action<'a>) -> DecidedAction<'a> {
        let policy = &self.settings.policy;
        let read = |method, url, decision| DecidedAction {
            method,
            url,
            kind: Kind::Read,
            decision,
        };
        let write = |method, url, decision| DecidedAction {
            method,
            url,
            kind: Kind::Write,
            decision,
        };
        match action {
            Action::Navigate { url } => read("NAVIGATE", url, policy.decide_navigation(url)),
            Action::Upload { page, files } => {
                let decision = self.decide_upload(page, |limits| limits.check_paths(files));
                write("UPLOAD", page, decision)
            }
            Action::UploadContent { page, files } => {
                let decision = self.decide_upload(page, |limits| limits.check_contents(files));
                write("UPLOAD", page, decision)
            }
            Action::Download { url, file } => {
                let protects_markup = self.serves_agent.load(Ordering::Relaxed);
                read("DOWNLOAD", url, policy.decide_download(url, file, protects_markup))
            }
            Action::Evaluate { page } => write("EVALUATE", page, policy.decide_evaluation(page)),
            Action::Input { page } => write("INPUT", page, policy.decide_input(page, self.protects_sign_in_hosts())),
            Action::Udp { protocol, url } => write(protocol, url, policy.decide_udp(protocol, url)),
        }
    }

    /// Applies the upload rules for `page`. Unless they refuse it, `check` then tests the files against the upload
    /// limits and returns their names.
    fn decide_upload(
        &self,
        page: &Url,
        check: impl FnOnce(UploadLimits<'_>) -> Result<Vec<String>, Box<Decision>>,
    ) -> Decision {
        let decision = self.settings.policy.decide_upload(page);
        if !matches!(decision.effect, Effect::Allow | Effect::Hold) {
            return decision;
        }
        match check(UploadLimits::new(&self.settings)) {
            Ok(_) if decision.effect == Effect::Hold => decision,
            Ok(names) => Decision {
                reason: format!("an upload of {}", names.join(", ")),
                ..decision
            },
            Err(blocked) => *blocked,
        }
    }
}
