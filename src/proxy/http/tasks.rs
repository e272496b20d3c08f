//! Runs the proxy's tasks. Ending them drops every open exchange, and dropping an exchange writes its line to the log.
//!
//! All the tasks run on one dedicated thread. An exchange passes between several tasks, and waking another thread each
//! time would cost more than the work itself. A separate thread also keeps exchanges from waiting behind the recorder's
//! page captures.

use std::io;

use tokio::net::TcpListener;
use tokio::runtime::{Builder, Handle};
use tokio_util::sync::CancellationToken;

/// A handle to the proxy's thread.
#[derive(Clone)]
pub(super) struct Tasks {
    runtime: Handle,
    /// Cancelling this tells the thread to stop.
    ending: CancellationToken,
    /// The thread cancels this when it has dropped every task.
    ended: CancellationToken,
}

impl Tasks {
    pub(super) fn start() -> io::Result<Self> {
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let ending = CancellationToken::new();
        let ended = CancellationToken::new();
        let tasks = Self {
            runtime: runtime.handle().clone(),
            ending: ending.clone(),
            ended: ended.clone(),
        };
        std::thread::Builder::new().name("proxy".into()).spawn(move || {
            let _ended = ended.drop_guard();
            runtime.block_on(ending.cancelled());
            // This drops the tasks, but does not wait for a DNS look-up that hangs.
            runtime.shutdown_background();
        })?;
        Ok(tasks)
    }

    /// Runs `task` on the proxy's thread, and discards its output.
    pub(super) fn spawn(&self, task: impl Future<Output: Send> + Send + 'static) {
        // Without the box, each wrapper would contain and move its own copy of a large future.
        let task = Box::pin(task);
        self.runtime.spawn(async move {
            task.await;
        });
    }

    /// Moves a listening socket to the proxy's runtime, so that its clients wake the proxy's thread.
    pub(super) fn adopt(&self, socket: TcpListener) -> io::Result<TcpListener> {
        let _entered = self.runtime.enter();
        TcpListener::from_std(socket.into_std()?)
    }

    /// Stops the thread, and returns once every task has been dropped.
    pub(super) async fn end(&self) {
        self.ending.cancel();
        self.ended.cancelled().await;
    }
}

impl<F: Future<Output: Send> + Send + 'static> hyper::rt::Executor<F> for Tasks {
    fn execute(&self, task: F) {
        self.spawn(task);
    }
}
