//! What a client or a page does in the browser. Only our own driver can be kept waiting, so for any other
//! client an `ask` rule blocks.

use std::path::PathBuf;
use std::sync::atomic::Ordering;

use url::Url;

use super::admission::Gate;
use super::holds::Held;
use super::permit::{Blocked, journal_entry};
use super::upload::{InlineFile, UploadLimits};
use crate::policy::{Decision, DownloadedFile, Effect, Preset};
use crate::run::Kind;

#[derive(Clone, Copy)]
pub(crate) enum Action<'a> {
    Navigate { url: &'a Url },
    Upload { page: &'a Url, files: &'a [PathBuf] },
    UploadContent { page: &'a Url, files: &'a [InlineFile] },
    Download { url: &'a Url, file: DownloadedFile<'a> },
    Evaluate { page: &'a Url },
    Input { page: &'a Url },
    Udp { protocol: &'static str, url: &'a Url },
}

struct DecidedAction<'a> {
    method: &'static str,
    url: &'a Url,
    kind: Kind,
    decision: Decision,
}

impl Gate {
    /// Says that the client is ours. It can wait for a person, and hands sign-in and payment pages over to one.
    pub(crate) fn serve_own_driver(&self) {
        self.has_own_driver.store(true, Ordering::Relaxed);
    }

    pub(crate) fn has_own_driver(&self) -> bool {
        self.has_own_driver.load(Ordering::Relaxed)
    }

    pub(crate) fn protects_sign_in_hosts(&self) -> bool {
        self.has_own_driver() || self.settings.policy.preset == Preset::Strict
    }

    /// Whether some page exists on which a client's scripts are refused.
    pub(crate) fn limits_evaluation(&self) -> bool {
        self.settings.policy.limits_evaluation()
    }

    pub(crate) fn admit_action(&self, action: Action<'_>, step: Option<u32>) -> Result<(), Blocked> {
        self.enter(self.decide_action(action), step)
    }

    pub(crate) fn would_ask(&self, action: Action<'_>) -> bool {
        self.decide_action(action).decision.effect == Effect::Hold
    }

    /// Waits for a person if an `ask` rule covers it. `content` is what they are shown: the script, or the files.
    pub(crate) async fn ask_about(&self, action: Action<'_>, content: &str, step: Option<u32>) -> Result<(), Blocked> {
        let mut decided = self.decide_action(action);
        if decided.decision.effect == Effect::Hold {
            let (redactor, method) = (&self.writer.redactor, decided.method.into());
            let [url, body, reason] =
                [decided.url.as_str(), content, &decided.decision.reason].map(|it| redactor.text(it));
            let shown = Held { step, method, url, body: Some(body), reason, ..Held::default() };
            decided.decision = self.holds.settle_action(shown, decided.decision).await;
        }
        self.enter(decided, step)
    }

    fn enter(
        &self,
        DecidedAction { method, url, kind, mut decision }: DecidedAction<'_>,
        step: Option<u32>,
    ) -> Result<(), Blocked> {
        if decision.effect == Effect::Hold {
            decision = Decision { effect: Effect::Block, ..decision }.advising("remove or narrow that ask rule".into());
        }
        let decision = self.unless_stopped(decision);
        let is_notable =
            matches!(method, "UPLOAD" | "DOWNLOAD") || decision.is_approved || decision.effect != Effect::Allow;
        self.journal(journal_entry(&method.to_uppercase(), url.as_str(), kind, step, &decision), is_notable).map(drop)
    }

    fn decide_action<'a>(&self, action: Action<'a>) -> DecidedAction<'a> {
        let policy = &self.settings.policy;
        let (method, url, kind, decision) = match action {
            Action::Navigate { url } => ("NAVIGATE", url, Kind::Read, policy.decide_navigation(url)),
            Action::Upload { page, files } => {
                ("UPLOAD", page, Kind::Write, self.decide_upload(page, |limits| limits.check_paths(files)))
            }
            Action::UploadContent { page, files } => {
                ("UPLOAD", page, Kind::Write, self.decide_upload(page, |limits| limits.check_contents(files)))
            }
            Action::Download { url, file } => ("DOWNLOAD", url, Kind::Read, policy.decide_download(url, file)),
            Action::Evaluate { page } => ("EVALUATE", page, Kind::Write, policy.decide_evaluation(page)),
            Action::Input { page } => {
                ("INPUT", page, Kind::Write, policy.decide_input(page, self.protects_sign_in_hosts()))
            }
            Action::Udp { protocol, url } => (protocol, url, Kind::Write, policy.decide_udp(protocol, url)),
        };
        DecidedAction { method, url, kind, decision }
    }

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
            Ok(names) => Decision { reason: format!("an upload of {}", names.join(", ")), ..decision },
            Err(blocked) => *blocked,
        }
    }
}
