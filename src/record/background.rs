//! Runs blocking work at a low CPU priority. Use it only for work that no client is waiting for.

use tokio::sync::oneshot;

/// Runs blocking work on a new thread with a lower priority than the browser and its client. Returns `None` if the
/// thread could not be started, or if the work panicked.
pub(super) async fn in_background<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Option<T> {
    let (done, result) = oneshot::channel();
    let run_at_low_priority = move || {
        // Only Linux gives each thread its own niceness. Elsewhere this would slow the whole process.
        #[cfg(target_os = "linux")]
        let _ = rustix::process::nice(10);
        done.send(work())
    };
    std::thread::Builder::new()
        .name("steps".into())
        .spawn(run_at_low_priority)
        .ok()?;
    result.await.ok()
}
