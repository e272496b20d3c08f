//! A capture from settling to its finished result, shared by the steps that need it.
//! It is abandoned when the last of them lets go.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::sleep;
use tokio_util::task::AbortOnDropHandle;

use super::read::{self, Captured, Failure};
use super::settle::{Look, Pace, Patience, Settling};
use crate::clock;
use crate::locked::Locked;
use crate::record::page::Page;
use crate::redact::Redactor;

const MAX_SETTLING: Duration = Duration::from_secs(5);
/// The first is on an early look, and a navigation that begins in mid-capture spoils any.
const ATTEMPTS: usize = 4;

/// A capture, or why there is none.
pub(crate) type CaptureResult = Result<Arc<Captured>, String>;

#[derive(Clone)]
pub(crate) struct PendingCapture {
    progress: watch::Sender<Progress>,
    patience: watch::Sender<Patience>,
    _task: Arc<AbortOnDropHandle<()>>,
}

#[derive(Default)]
struct Progress {
    /// Once the browser has answered: the page's version from just before.
    taken: Option<u64>,
    result: Option<CaptureResult>,
    unsettled: Option<String>,
}

impl PendingCapture {
    /// Captures the page at once, or else when it has settled, and no sooner than `delay` unless hurried.
    pub(crate) fn start(page: &Arc<Page>, delay: Option<Duration>, redactor: Arc<Redactor>) -> Self {
        let progress = watch::Sender::new(Progress::default());
        let patience = watch::Sender::new(Patience {
            until: clock::now() + MAX_SETTLING + delay.unwrap_or_default(),
            pace: Pace::Usual,
        });
        let (page, report, deadline) = (page.clone(), progress.clone(), patience.subscribe());
        let task = tokio::spawn(async move {
            let mut crashes = page.has_crashed.subscribe();
            let result = tokio::select! {
                biased;
                result = take(&page, delay, deadline, &report, redactor) => result,
                () = async { drop(crashes.wait_for(|has_crashed| *has_crashed).await) } => Err("the tab crashed".into()),
            };
            report.send_modify(|progress| {
                progress.taken.get_or_insert(page.version.load(Ordering::Relaxed));
                progress.result = Some(result.map_err(|why| page.end.get().cloned().unwrap_or(why)));
            });
        });
        Self { progress, patience, _task: Arc::new(AbortOnDropHandle::new(task)) }
    }

    /// For a mark, which is in no hurry and would have the page at rest.
    pub(crate) fn at_leisure(self) -> Self {
        self.patience.send_if_modified(|patience| {
            patience.pace = Pace::Leisurely;
            false
        });
        self
    }

    /// Leaves the page at most this much longer to settle.
    pub(crate) fn hurry(&self, within: Duration, is_for_input: bool) {
        self.patience.send_modify(|it| {
            it.until = it.until.min(clock::now() + within);
            it.pace = if is_for_input { Pace::Hurried } else { it.pace };
        });
    }

    /// Resolves when the page may change again without showing in the capture. Gives its version just before.
    pub(crate) async fn taken(&self) -> u64 {
        let mut progress = self.progress.subscribe();
        let taken = progress.wait_for(|progress| progress.taken.is_some()).await;
        taken.ok().and_then(|progress| progress.taken).unwrap_or_default()
    }

    pub(crate) async fn result(&self) -> CaptureResult {
        let mut progress = self.progress.subscribe();
        let finished = progress.wait_for(|progress| progress.result.is_some()).await;
        finished.ok().and_then(|progress| progress.result.clone()).unwrap_or(Err("the capture was abandoned".into()))
    }

    /// The capture, if it is finished.
    pub(crate) fn finished(&self) -> Option<Arc<Captured>> {
        self.progress.borrow().result.clone()?.ok()
    }

    pub(crate) fn unsettled(&self) -> Option<String> {
        self.progress.borrow().unsettled.clone()
    }

    /// Notes that the client could be held no longer.
    pub(crate) fn overtaken(&self) {
        self.progress.send_if_modified(|progress| {
            if progress.taken.is_none() {
                progress.unsettled = Some("its capture, so the next action may show in it".into());
            }
            false
        });
    }
}

async fn take(
    page: &Arc<Page>,
    delay: Option<Duration>,
    patience: watch::Receiver<Patience>,
    report: &watch::Sender<Progress>,
    redactor: Arc<Redactor>,
) -> CaptureResult {
    if let Some(delay) = delay.filter(|delay| !delay.is_zero()) {
        let mut hurried = patience.clone();
        tokio::select! { () = sleep(delay) => {}, _ = hurried.changed() => {} }
    }
    let mut attempt = 1;
    let mut settling = Settling::new(page, patience);
    loop {
        let look = if attempt > 1 { Some(Look::Full) } else { delay.map(|_| Look::Early) };
        let has_settled = if let Some(look) = look { settling.wait(look).await } else { false };
        if let Some(why) = page.end.get() {
            return Err(why.clone());
        }
        if let Some(dialog) = page.dialog.locked().as_ref() {
            return Err(format!("the dialog {dialog} was open"));
        }
        let version = page.version.load(Ordering::Relaxed);
        let reading = async {
            let begun = read::begin(page).await?;
            if has_settled && look == Some(Look::Early) && !settling.confirm().await {
                return Err(Failure { why: "the page kept changing".into(), may_pass: true });
            }
            begun.finish().await
        };
        let raw = match reading.await {
            Err(failure) if failure.may_pass && attempt < ATTEMPTS => {
                attempt += 1;
                continue;
            }
            other => other.map_err(|failure| failure.why)?,
        };
        report.send_modify(|progress| {
            progress.taken = Some(version);
            progress.unsettled = progress.unsettled.take().or(settling.awaited);
        });
        let decoded = tokio::task::spawn_blocking(move || raw.decode(&redactor)).await;
        return decoded.map_err(|error| error.to_string())?.map(Arc::new);
    }
}
