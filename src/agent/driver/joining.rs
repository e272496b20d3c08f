//! Joins a tab that a run's own client drives, to look at it between that client's actions.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};

use super::connection::{Connection, RunHandles, Setup};
use super::page::Page;
use super::state::Role;
use crate::proxy::relay::Relay;
use crate::record::browser::cdp::target::AttachToTargetParams;
use crate::session::LiveRun;

const ATTACH_DEADLINE: Duration = Duration::from_secs(5);

/// `target` is the tab's CDP id. The tab is left again when the page is dropped.
pub(crate) async fn join_tab(run: &LiveRun, relay: &Arc<Relay>, target: &str) -> Result<Page> {
    let setup = Setup {
        run: Some(RunHandles {
            guard: run.guard.clone(),
            recorder: relay.recorder.clone(),
        }),
        redactor: run.writer.redactor.clone(),
        max_tabs: usize::MAX,
        role: Role::Guest,
        refs: Arc::default(),
    };
    let (root, events) = relay.connect_own().await?;
    let connection = Connection::open(root, events, setup).await?;
    let attach = AttachToTargetParams {
        target_id: target.to_owned().into(),
        flatten: Some(true),
    };
    connection.root.call(attach).await?;
    let number = connection
        .wait_for(ATTACH_DEADLINE, |state| state.number_of(target))
        .await;
    connection.select_tab(number.context("the tab has closed")?, Vec::new());
    Page::current(connection)
}
