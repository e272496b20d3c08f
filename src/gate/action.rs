//! What a client or a page does in the browser. Neither can be kept waiting, so no one is asked.

use std::path::PathBuf;
use std::sync::atomic::Ordering;

use url::Url;

use super::admission::Gate;
use super::permit::{Blocked, journal_entry};
use super::upload::{InlineFile, UploadLimits};
use crate::policy::{Decision, DownloadedFile, Effect};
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

impl Gate {
    /// Refuses input on sign-in and payment pages, as the strict preset does.
    pub(crate) fn protect_sign_in_hosts(&self) {
        self.protects_sign_in.store(true, Ordering::Relaxed);
    }

    pub(crate) fn protects_sign_in_hosts(&self) -> bool {
        self.protects_sign_in.load(Ordering::Relaxed)
    }

    /// Whether some page exists on which a client's scripts are refused.
    pub(crate) fn limits_evaluation(&self) -> bool {
        self.settings.policy.limits_evaluation()
    }

    pub(crate) fn admit_action(&self, action: Action<'_>, step: Option<u32>) -> Result<(), Blocked> {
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
        let decision = self.unless_stopped(decision);
        let is_notable = matches!(method, "UPLOAD" | "DOWNLOAD") || decision.effect != Effect::Allow;
        self.journal(journal_entry(&method.to_uppercase(), url.as_str(), kind, step, &decision), is_notable).map(drop)
    }

    fn decide_upload(
        &self,
        page: &Url,
        check: impl FnOnce(UploadLimits<'_>) -> Result<Vec<String>, Box<Decision>>,
    ) -> Decision {
        let decision = self.settings.policy.decide_upload(page);
        if decision.effect != Effect::Allow {
            return decision;
        }
        match check(UploadLimits::new(&self.settings)) {
            Ok(names) => Decision { reason: format!("an upload of {}", names.join(", ")), ..decision },
            Err(blocked) => *blocked,
        }
    }
}
