//! A capture (screenshot, DOM and layout) in progress, from waiting for the page to settle until the result is decoded.
//! Several steps may share one, and it is cancelled when the last handle is dropped.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::captured::{Captured, RawCapture};
use super::read::{Attempt, Failure};
use super::settle::{Check, Patience, Settling, Unsettled, deadline_reached};
use crate::model::run::CaptureFailure;
use crate::record::pacing::{Pace, Taken};
use crate::record::page::Page;
use crate::store::redact::Redactor;
use crate::system::clock;

/// How long a page may take to settle unless [`PendingCapture::hurry`] shortens the wait.
const MAX_SETTLING: Duration = Duration::from_secs(5);
/// Retries are needed because the page may change or navigate during any attempt.
const MAX_ATTEMPTS: usize = 5;
/// After this many attempts, a capture is kept even if the page changed while it was being taken.
const MAX_ATTEMPTS_AT_STILLNESS: usize = 3;

/// A capture, or why there is none.
pub(crate) type CaptureResult = Result<Arc<Captured>, CaptureFailure>;

#[derive(Clone)]
pub(crate) struct PendingCapture {
    progress: watch::Sender<Progress>,
    patience: watch::Sender<Patience>,
    abandoned: CancellationToken,
    _task: Option<Arc<AbortOnDropHandle<()>>>,
}

#[derive(Default)]
struct Progress {
    taken: Option<Taken>,
    result: Option<CaptureResult>,
}

impl PendingCapture {
    /// Captures the page as it is, whether or not it has settled.
    pub(crate) fn at_once(page: &Arc<Page>, redactor: Arc<Redactor>) -> Self {
        let patience = Patience {
            until: clock::now(),
            pace: Pace::BeforeInput,
        };
        Self::start(page, Duration::ZERO, patience, redactor)
    }

    /// Captures the page when it has settled, and no sooner than after `delay` unless the capture is hurried.
    pub(crate) fn when_settled(page: &Arc<Page>, delay: Duration, pace: Pace, redactor: Arc<Redactor>) -> Self {
        let until = clock::now() + delay + MAX_SETTLING;
        Self::start(page, delay, Patience { until, pace }, redactor)
    }

    /// Stands for a capture of `page`, which is known to look like this earlier one.
    pub(crate) fn reusing(captured: Arc<Captured>, page: &Page) -> Self {
        let progress = Progress {
            taken: Some(Taken {
                version: page.activity.version(),
                was_cut_short: false,
            }),
            result: Some(Ok(captured)),
        };
        Self {
            progress: watch::Sender::new(progress),
            patience: watch::Sender::new(Patience {
                until: clock::now(),
                pace: Pace::Usual,
            }),
            abandoned: CancellationToken::new(),
            _task: None,
        }
    }

    /// Shortens the wait for the page to settle to at most `within` from this moment.
    pub(crate) fn hurry(&self, within: Duration, pace: Pace) {
        self.patience.send_modify(|patience| {
            patience.until = patience.until.min(clock::now() + within);
            patience.pace = patience.pace.max(pace);
        });
    }

    /// Makes the capture fail, unless it has been taken.
    pub(crate) fn abandon(&self) {
        self.abandoned.cancel();
    }

    /// Resolves once the browser has returned the raw data, or the capture has failed.
    pub(crate) async fn taken(&self) -> Taken {
        let mut progress = self.progress.subscribe();
        let taken = progress.wait_for(|progress| progress.taken.is_some()).await;
        taken.ok().and_then(|progress| progress.taken).unwrap_or_default()
    }

    pub(crate) async fn result(&self) -> CaptureResult {
        let mut progress = self.progress.subscribe();
        let finished = progress.wait_for(|progress| progress.result.is_some()).await;
        let result = finished.ok().and_then(|progress| progress.result.clone());
        result.unwrap_or(Err(CaptureFailure::Other("the capture was abandoned".into())))
    }

    /// The capture, if it has succeeded already.
    pub(crate) fn finished(&self) -> Option<Arc<Captured>> {
        self.progress.borrow().result.clone()?.ok()
    }

    fn start(page: &Arc<Page>, delay: Duration, patience: Patience, redactor: Arc<Redactor>) -> Self {
        let progress = watch::Sender::new(Progress::default());
        let patience = watch::Sender::new(patience);
        let abandoned = CancellationToken::new();
        let task = CaptureTask {
            page: page.clone(),
            delay,
            patience: patience.subscribe(),
            progress: progress.clone(),
            abandoned: abandoned.clone(),
            redactor,
        };
        let task = AbortOnDropHandle::new(tokio::spawn(task.run()));
        Self {
            progress,
            patience,
            abandoned,
            _task: Some(Arc::new(task)),
        }
    }
}

/// The work behind a [`PendingCapture`].
struct CaptureTask {
    page: Arc<Page>,
    delay: Duration,
    patience: watch::Receiver<Patience>,
    progress: watch::Sender<Progress>,
    abandoned: CancellationToken,
    redactor: Arc<Redactor>,
}

impl CaptureTask {
    async fn run(self) {
        let liveness = &self.page.liveness;
        let raw = tokio::select! {
            biased;
            () = self.abandoned.cancelled() => Err("the page was not ready before the next action".into()),
            raw = self.settle_and_read() => raw,
            () = liveness.crashed() => Err("the tab crashed".into()),
        };
        let result = match raw {
            Ok((raw, unsettled)) => self.decode(raw, unsettled).await,
            Err(why) => Err(why),
        };
        self.progress.send_modify(|progress| {
            progress.taken.get_or_insert(Taken {
                version: self.page.activity.version(),
                was_cut_short: false,
            });
            // If the tab is gone, report that instead of the error that it caused.
            let result = result.map_err(|why| liveness.why_ended().cloned().unwrap_or(CaptureFailure::Other(why)));
            progress.result = Some(result);
        });
    }

    async fn decode(&self, raw: RawCapture, unsettled: Option<Unsettled>) -> Result<Arc<Captured>, String> {
        let redactor = self.redactor.clone();
        let decoding = tokio::task::spawn_blocking(move || raw.decode(unsettled, &redactor));
        let captured = decoding.await.map_err(|error| error.to_string())??;
        Ok(Arc::new(captured))
    }

    /// Waits for the page to settle and reads it, with retries, and then reports the capture as taken.
    async fn settle_and_read(&self) -> Result<(RawCapture, Option<Unsettled>), String> {
        if !self.delay.is_zero() {
            let mut patience = self.patience.clone();
            tokio::select! {
                () = sleep(self.delay) => {}
                _hurried = patience.changed() => {}
            }
        }
        let mut settling = Settling::new(&self.page, self.patience.clone());
        let mut attempts = 0;
        let raw = loop {
            attempts += 1;
            match self.attempt(&mut settling, attempts).await {
                Ok(raw) => break raw,
                Err(failure) if failure.is_retryable && attempts < MAX_ATTEMPTS => {}
                Err(failure) => return Err(failure.why),
            }
        };
        self.page.activity.set_restless(settling.has_page_changed());
        let unsettled = settling.unsettled();
        self.progress.send_modify(|progress| {
            progress.taken = Some(Taken {
                version: settling.version,
                was_cut_short: unsettled.as_ref().is_some_and(|unsettled| unsettled.was_cut_short),
            });
        });
        Ok((raw, unsettled))
    }

    /// Makes the attempt with this number, from 1. The first one takes its screenshot during the animation frame that
    /// confirms that the page has settled.
    async fn attempt(&self, settling: &mut Settling<'_>, number: usize) -> Result<RawCapture, Failure> {
        let check = if number == 1 { Check::Early } else { Check::Full };
        let has_settled = settling.wait(check).await;
        self.ensure_capturable().await?;

        let attempt = Attempt::begin(&self.page).await?;
        if check == Check::Early && has_settled && !settling.confirm().await {
            return Err(Failure::retryable("the page kept changing"));
        }
        let raw = attempt.finish().await?;
        // The screenshot may be of any frame up to its arrival, so it belongs to the DOM only if nothing has changed.
        // A page that never stops changing would only use up the attempts.
        let may_come_to_rest = number < MAX_ATTEMPTS_AT_STILLNESS && !self.page.activity.is_restless();
        if settling.has_page_changed() && may_come_to_rest {
            return Err(Failure::retryable("the page kept changing"));
        }
        Ok(raw)
    }

    /// Fails if the tab is gone, or shows a dialog that is not answered in time.
    async fn ensure_capturable(&self) -> Result<(), Failure> {
        if let Some(why) = self.page.liveness.why_ended() {
            return Err(Failure::lasting(why));
        }
        let Some(dialog) = self.page.dialog.get() else {
            return Ok(());
        };
        tokio::select! {
            () = self.page.dialog.closed() => Err(Failure::retryable("the page kept opening dialogs")),
            () = deadline_reached(self.patience.clone()) => Err(Failure::lasting(format!("the dialog {dialog} was open"))),
        }
    }
}
