//! One look at a page, from settling to finished capture, shared by the steps that need it.
//! It is abandoned when the last of them lets go.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::task::AbortOnDropHandle;

use super::read::{self, Captured};
use super::settle::settle;
use crate::record::page::Page;

const MAX_SETTLING: Duration = Duration::from_secs(5);
/// A navigation that begins in mid-capture spoils it.
const ATTEMPTS: usize = 3;

/// A capture, or why there is none.
pub(crate) type CaptureResult = Result<Arc<Captured>, String>;

#[derive(Clone)]
pub(crate) struct PendingCapture {
    progress: watch::Sender<Progress>,
    settles_by: watch::Sender<Instant>,
    _task: Arc<AbortOnDropHandle<()>>,
}

#[derive(Default)]
struct Progress {
    /// When the browser had answered, and the page's count of changes from just before.
    taken: Option<(Instant, u64)>,
    outcome: Option<CaptureResult>,
    unsettled: Option<String>,
}

impl PendingCapture {
    /// Captures the page once it has settled, and no sooner than `delay` unless hurried.
    pub(crate) fn settled(page: &Arc<Page>, delay: Duration) -> Self {
        Self::start(page, Some(delay))
    }

    pub(crate) fn at_once(page: &Arc<Page>) -> Self {
        Self::start(page, None)
    }

    /// Leaves the page at most this much longer to settle.
    pub(crate) fn hurry(&self, patience: Duration) {
        self.settles_by.send_modify(|deadline| *deadline = (*deadline).min(Instant::now() + patience));
    }

    /// Resolves when the page may change again without showing in the capture.
    pub(crate) async fn until_taken(&self) {
        let _ = self.progress.subscribe().wait_for(|progress| progress.taken.is_some()).await;
    }

    pub(crate) async fn outcome(&self) -> CaptureResult {
        let mut progress = self.progress.subscribe();
        let finished = progress.wait_for(|progress| progress.outcome.is_some()).await;
        finished.ok().and_then(|progress| progress.outcome.clone()).unwrap_or(Err("the capture was abandoned".into()))
    }

    /// The capture, if it is finished.
    pub(crate) fn state(&self) -> Option<Arc<Captured>> {
        self.progress.borrow().outcome.clone()?.ok()
    }

    pub(crate) fn taken(&self) -> Option<(Instant, u64)> {
        self.progress.borrow().taken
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

    fn start(page: &Arc<Page>, delay: Option<Duration>) -> Self {
        let progress = watch::Sender::new(Progress::default());
        let settles_by = watch::Sender::new(Instant::now() + MAX_SETTLING + delay.unwrap_or_default());
        let (page, report, deadline) = (page.clone(), progress.clone(), settles_by.subscribe());
        let task = tokio::spawn(async move {
            let mut crashes = page.has_crashed.subscribe();
            let outcome = tokio::select! {
                biased;
                outcome = take(&page, delay, deadline, &report) => outcome,
                () = async { drop(crashes.wait_for(|has_crashed| *has_crashed).await) } => Err("the tab crashed".into()),
            };
            report.send_modify(|progress| {
                progress.taken.get_or_insert((Instant::now(), *page.changes.borrow()));
                progress.outcome = Some(outcome.map_err(|why| page.end.get().cloned().unwrap_or(why)));
            });
        });
        Self { progress, settles_by, _task: Arc::new(AbortOnDropHandle::new(task)) }
    }
}

async fn take(
    page: &Arc<Page>,
    delay: Option<Duration>,
    mut settles_by: watch::Receiver<Instant>,
    report: &watch::Sender<Progress>,
) -> CaptureResult {
    if let Some(delay) = delay.filter(|delay| !delay.is_zero()) {
        let mut hurried = settles_by.clone();
        tokio::select! { () = sleep(delay) => {}, _ = hurried.changed() => {} }
    }
    let mut attempt = 1;
    loop {
        let mut awaited = None;
        if delay.is_some() || attempt > 1 {
            tokio::select! { () = settle(page, &mut awaited) => {}, () = passing(&mut settles_by) => {} }
        }
        if let Some(why) = page.end.get() {
            return Err(why.clone());
        }
        if let Some(dialog) = page.dialog.borrow().as_ref() {
            return Err(format!("the dialog {dialog} was open"));
        }
        let changes = *page.changes.borrow();
        let raw = match read::take(page).await {
            Err(failure) if failure.may_pass && attempt < ATTEMPTS => {
                attempt += 1;
                continue;
            }
            other => other.map_err(|failure| failure.why)?,
        };
        report.send_modify(|progress| {
            progress.taken = Some((Instant::now(), changes));
            progress.unsettled = progress.unsettled.take().or(awaited);
        });
        let recording = page.recording.clone();
        let developed = tokio::task::spawn_blocking(move || raw.decode(&recording.guarded.writer.redactor)).await;
        return developed.map_err(|error| error.to_string())?.map(Arc::new);
    }
}

/// Resolves at a deadline that may be moved up.
async fn passing(deadline: &mut watch::Receiver<Instant>) {
    loop {
        let at = *deadline.borrow_and_update();
        tokio::select! { () = sleep_until(at) => return, Ok(()) = deadline.changed() => {} }
    }
}
