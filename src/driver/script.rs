//! A caller's own scripts, in the page's own world and under the `evaluate` rules.

use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::element::{Frame, evaluation, result_of};
use super::failure::Failure;
use super::page::Page;
use crate::browser::cdp::dom::BackendNodeId;
use crate::browser::cdp::runtime::{
    self, CallArgument, CallFunctionOnParams, CompileScriptParams, EvaluateParams, TerminateExecutionParams,
};
use crate::browser::cdp::{CallError, Evaluation};

const SCRIPT_DEADLINE: Duration = Duration::from_secs(15);

impl Page {
    /// Runs `source` as a step, and gives its value as text. A function is called, with the element if one is named.
    pub(crate) async fn evaluate(&self, source: &str, target: Option<&str>) -> Result<String> {
        let (frame, node) = match target {
            Some(target) => {
                let element = self.element(target).await?;
                (element.frame.clone(), Some(element.describe().await?.backend_node_id))
            }
            None => (self.chosen_frames().await?.0, None),
        };
        self.admit_script(&frame, source).await?;
        let shown = self.redactor().text(source);
        self.begin("evaluate", format!("evaluate {}", shown.split_whitespace().collect::<Vec<_>>().join(" "))).await;
        self.run(&frame, source, node).await
    }

    /// Whether an expression is true in the chosen frame. It makes no step.
    pub(crate) async fn is_true(&self, source: &str) -> Result<bool> {
        let (frame, _) = self.chosen_frames().await?;
        self.admit_script(&frame, source).await?;
        Ok(!["", "false", "0", "null", "undefined", "NaN"].contains(&self.run(&frame, source, None).await?.as_str()))
    }

    /// As a console would.
    async fn run(&self, frame: &Frame, source: &str, node: Option<BackendNodeId>) -> Result<String> {
        let session = frame.session.within(SCRIPT_DEADLINE);
        session.call(runtime::EnableParams {}).await?;
        self.connection.catch_up().await;
        let world = self.connection.state.borrow().worlds.get(&(session.id.to_string(), frame.id.clone())).copied();
        let world = world.context("This frame runs no scripts.")?;
        let evaluate = |source| {
            session.call_as::<Evaluation>(EvaluateParams { repl_mode: Some(true), ..evaluation(source, world) })
        };
        let value = async {
            // `{ a: 1 }` and `function () {}` are meant as values, which is not how a script begins.
            let wrapped = format!("({}\n)", source.trim_end().trim_end_matches(';'));
            let mut compile = CompileScriptParams::new(&wrapped, "", false);
            compile.execution_context_id = Some(world);
            let is_value =
                ["{", "function", "async function"].iter().any(|start| source.trim_start().starts_with(start))
                    && session.call_as::<Evaluation>(compile).await?.exception_details.is_none();
            let mut answer = evaluate(if is_value { wrapped } else { source.into() }).await?;
            if answer.result.description.as_deref() == Some("SyntaxError: Illegal return statement") {
                answer = evaluate(format!("async (element) => {{{source}\n}}")).await?;
            }
            let result = result_of(answer)?;
            let mut objects = match (result.object_id, result.value.as_str()) {
                (Some(object), _) => vec![Some(object)],
                (None, Some(text)) => return Ok(text.to_owned()),
                _ if result.r#type == "undefined" => return Ok("undefined".into()),
                _ => return Ok(result.description.unwrap_or_else(|| result.value.to_string())),
            };
            if let Some(node) = node {
                objects.push(frame.resolve(node, None).await?.object_id);
            }
            let present = CallFunctionOnParams {
                execution_context_id: Some(world),
                arguments: Some(
                    objects.into_iter().map(|object_id| CallArgument { object_id, ..Default::default() }).collect(),
                ),
                await_promise: Some(true),
                ..include_str!("present.js").into()
            };
            anyhow::Ok(result_of(session.call_as(present).await?)?.value.as_str().unwrap_or("undefined").to_owned())
        };
        let value = value.await;
        if value.as_ref().is_err_and(|error| matches!(error.downcast_ref(), Some(CallError::Late(_)))) {
            session.send(TerminateExecutionParams {});
            // If no script was running, the next one is ended in its place.
            let _ = evaluate("0".into()).await;
            bail!(Failure::ScriptStopped(SCRIPT_DEADLINE.as_secs()));
        }
        value
    }
}
