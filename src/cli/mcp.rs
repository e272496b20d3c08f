//! An MCP server whose browser is guarded and recorded. `docs/mcp.md` describes its tools.
//!
//! These modules have the tools' schemas, arguments and wording. The work is done in `driver` and `diagnose`.
//! Calls run one at a time, and none of them can approve a request or change the policy.

mod actions;
mod advice;
mod arguments;
mod calls;
mod checking;
mod commands;
mod evidence;
mod logs;
mod person;
mod pictures;
mod reply;
mod settings_watch;
mod snapshot;
mod storage;
mod tabs;
mod target;
mod tools;
mod updates;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, Implementation, ListToolsResult, PaginatedRequestParams,
    ProgressNotificationParam, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;

use crate::agent::driver::Driver;
use crate::config::Options;
use calls::Calls;

/// How often a call reports progress. An MCP host that asks for progress times out a call that sends none.
const HEARTBEAT: Duration = Duration::from_secs(10);

struct Server {
    driver: Arc<Mutex<Driver>>,
    calls: Mutex<Calls>,
    /// Cancelled when the server ends, which aborts any call in progress.
    ended: CancellationToken,
}

/// Serves on stdin and stdout until the host closes stdin, or until this future is dropped. `options` are the
/// flags that the driver's settings were loaded with.
pub(crate) async fn serve(driver: Arc<Mutex<Driver>>, options: Options) -> Result<()> {
    let ended = CancellationToken::new();
    let _end_calls_on_drop = ended.clone().drop_guard();
    // A host kills the server soon after closing stdin. Calls are aborted at that point, to leave time to finalise the
    // run.
    let stdin = stdin_cancelling_at_end(ended.clone());
    let server = Server {
        driver,
        calls: Mutex::new(Calls::new(options)),
        ended: ended.clone(),
    };
    match server.serve((stdin, tokio::io::stdout())).await {
        Ok(service) => {
            service.waiting().await?;
            Ok(())
        }
        Err(_) if ended.is_cancelled() => Ok(()),
        Err(error) => Err(anyhow::Error::new(error).context("stdin does not speak MCP; start this from an MCP host")),
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION")))
            .with_instructions(include_str!("mcp/instructions.txt"))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools::catalogue().to_vec()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let work = async {
            let mut driver = self.driver.lock().await;
            let mut calls = self.calls.lock().await;
            let arguments = request.arguments.unwrap_or_default();
            calls.answer(&mut driver, &request.name, arguments).await
        };
        tokio::select! {
            result = work => Ok(result.into()),
            () = report_progress(&context) => Err(ErrorData::internal_error("the host has gone", None)),
            () = context.ct.cancelled() => Err(ErrorData::internal_error("the call was cancelled", None)),
            () = self.ended.cancelled() => Err(ErrorData::internal_error("the server is ending", None)),
        }
    }
}

/// Wraps stdin so that reaching end-of-file cancels `ended`.
fn stdin_cancelling_at_end(ended: CancellationToken) -> impl AsyncRead + Send + Unpin + 'static {
    let end = futures_util::stream::poll_fn(move |_| {
        ended.cancel();
        std::task::Poll::Ready(None::<std::io::Result<&'static [u8]>>)
    });
    tokio::io::stdin().chain(tokio_util::io::StreamReader::new(end))
}

/// Reports progress at each [`HEARTBEAT`], if the host asked for that. Returns only if the host cannot be reached.
async fn report_progress(context: &RequestContext<RoleServer>) {
    let Some(token) = context.meta.get_progress_token() else {
        return std::future::pending().await;
    };
    for beat in 1.. {
        tokio::time::sleep(HEARTBEAT).await;
        let progress = ProgressNotificationParam::new(token.clone(), beat.into());
        if context.peer.notify_progress(progress).await.is_err() {
            return;
        }
    }
}
