//! An MCP server whose browser is guarded and recorded. `docs/mcp.md` describes its tools.
//!
//! Here are the schemas, the arguments and the wording. The work is done in `driver` and `diagnose`.
//! Calls run one at a time, and none of them can approve a request or change the policy.

mod actions;
mod advice;
mod arguments;
mod calls;
mod commands;
mod evidence;
mod logs;
mod pictures;
mod reply;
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
use tokio::io::AsyncReadExt;
use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;

use crate::driver::Driver;
use calls::Calls;

/// Hosts that ask for progress give up on a call that stays silent.
const HEARTBEAT: Duration = Duration::from_secs(10);

struct Server {
    driver: Arc<Mutex<Driver>>,
    calls: Mutex<Calls>,
    ended: CancellationToken,
}

/// Serves on stdin and stdout until the host closes stdin, or until this future is dropped.
pub(crate) async fn serve(driver: Arc<Mutex<Driver>>) -> Result<()> {
    let ended = CancellationToken::new();
    let _ends_calls = ended.clone().drop_guard();
    // The run must be sealed in the moment that a host allows, so a call under way is not waited for.
    let on_end = ended.clone();
    let end = futures_util::stream::poll_fn(move |_| {
        on_end.cancel();
        std::task::Poll::Ready(None::<std::io::Result<&[u8]>>)
    });
    let stdin = tokio::io::stdin().chain(tokio_util::io::StreamReader::new(end));
    match (Server { driver, calls: Mutex::default(), ended: ended.clone() }).serve((stdin, tokio::io::stdout())).await {
        Ok(service) => Ok(service.waiting().await.map(drop)?),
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
            let (mut driver, mut calls) = (self.driver.lock().await, self.calls.lock().await);
            calls.answer(&mut driver, &request.name, request.arguments.unwrap_or_default()).await
        };
        tokio::select! {
            result = work => Ok(result.into()),
            () = report_progress(&context) => Err(ErrorData::internal_error("the host has gone", None)),
            () = context.ct.cancelled() => Err(ErrorData::internal_error("the call was cancelled", None)),
            () = self.ended.cancelled() => Err(ErrorData::internal_error("the server is ending", None)),
        }
    }
}

/// Returns only if the host cannot be reached.
async fn report_progress(context: &RequestContext<RoleServer>) {
    let Some(token) = context.meta.get_progress_token() else { return std::future::pending().await };
    for beat in 1.. {
        tokio::time::sleep(HEARTBEAT).await;
        if context.peer.notify_progress(ProgressNotificationParam::new(token.clone(), beat.into())).await.is_err() {
            return;
        }
    }
}
