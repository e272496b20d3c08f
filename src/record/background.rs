//! Work that no client waits for.

use tokio::sync::oneshot;

/// Runs blocking work on a thread that yields to the browser and its client. `None` if it could not be run.
pub(super) async fn in_background<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Option<T> {
    let (done, result) = oneshot::channel();
    let yielding = move || {
        // Elsewhere this would be the whole process's priority.
        #[cfg(target_os = "linux")]
        let _ = rustix::process::nice(10);
        done.send(work())
    };
    std::thread::Builder::new().name("steps".into()).spawn(yielding).ok()?;
    result.await.ok()
}
