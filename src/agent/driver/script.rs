//! Runs JavaScript that a caller supplies, in the page's main world. The guard's `evaluate` rules apply to it.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde::Deserialize;

use super::element::{Frame, evaluation, result_of};
use super::failure::Failure;
use super::page::Page;
use super::state::IdInSession;
use crate::model::run::StepAction;
use crate::record::browser::cdp::dom::BackendNodeId;
use crate::record::browser::cdp::runtime::{
    self, CallArgument, CallFunctionOnParams, CompileScriptParams, EvaluateParams, ExecutionContextId, RemoteObjectId,
    TerminateExecutionParams,
};
use crate::record::browser::cdp::{CallError, Evaluation, RemoteObject, Session};

/// How long a script may run before it is stopped.
const SCRIPT_DEADLINE: Duration = Duration::from_secs(15);
/// JavaScript's falsy values, apart from the empty string, as the DevTools protocol describes them.
const FALSY: [&str; 7] = ["false", "0", "-0", "0n", "null", "undefined", "NaN"];

/// The value that a script gave.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ScriptValue {
    text: String,
    is_truthy: bool,
}

/// Evaluates scripts in one frame, much as the DevTools console would.
struct Console<'a> {
    frame: &'a Frame,
    /// The frame's session, with [`SCRIPT_DEADLINE`] as its deadline.
    session: Session,
    /// The execution context of the page's own scripts.
    world: ExecutionContextId,
}

impl Page {
    /// Runs `source`, records that as a step, and returns the value as text. If the value is a function, it is called
    /// with the element that `target` names, if any.
    pub(crate) async fn evaluate(&self, source: &str, target: Option<&str>) -> Result<String> {
        let frame;
        let mut node = None;
        if let Some(target) = target {
            let element = self.element(target).await?;
            node = Some(element.describe().await?.backend_node_id);
            frame = element.frame;
        } else {
            frame = self.chosen_frame().await?;
        }
        self.admit_script(&frame, source).await?;

        let redacted = self.redactor().text(source);
        let on_one_line = redacted.split_whitespace().collect::<Vec<_>>().join(" ");
        self.begin(StepAction::Evaluate, format!("evaluate {on_one_line}"))
            .await;
        let value = self.console(&frame).await?.run(source, node).await?;
        Ok(value.text)
    }

    /// Whether an expression is truthy in the chosen frame. No step is recorded.
    pub(crate) async fn is_true(&self, source: &str) -> Result<bool> {
        let frame = self.chosen_frame().await?;
        self.admit_script(&frame, source).await?;
        let value = self.console(&frame).await?.run(source, None).await?;
        Ok(value.is_truthy)
    }

    async fn console<'a>(&self, frame: &'a Frame) -> Result<Console<'a>> {
        let session = frame.session.within(SCRIPT_DEADLINE);
        // Enabling the domain makes the browser announce each execution context.
        session.call(runtime::EnableParams {}).await?;
        self.connection.catch_up().await;
        let key = IdInSession {
            session: session.id.to_string(),
            id: frame.id.clone(),
        };
        let world = self.connection.state.borrow().worlds.get(&key).copied();
        let world = world.context("This frame runs no scripts.")?;
        Ok(Console { frame, session, world })
    }
}

impl Console<'_> {
    /// Returns the value of `source`, and stops a script that runs past the deadline.
    async fn run(&self, source: &str, node: Option<BackendNodeId>) -> Result<ScriptValue> {
        let outcome = async { self.present(self.value_of(source).await?, node).await }.await;
        if let Err(error) = &outcome
            && let Some(CallError::Late(_)) = error.downcast_ref()
        {
            self.session.send(TerminateExecutionParams {});
            // If no script was running, V8 terminates the next one instead. Run a dummy script to absorb that.
            let _ = self.evaluate("0".into()).await;
            bail!(Failure::ScriptStopped(SCRIPT_DEADLINE.as_secs()));
        }
        outcome
    }

    /// Evaluates `source`, which may be a script, an expression, or the body of a function.
    async fn value_of(&self, source: &str) -> Result<RemoteObject> {
        // `{ a: 1 }` and `function () {}` are meant as values, but at the start of a script they would be statements.
        let starts_ambiguously = ["{", "function", "async function"]
            .iter()
            .any(|start| source.trim_start().starts_with(start));
        let parenthesised = format!("({}\n)", source.trim_end().trim_end_matches(';'));
        let is_expression = starts_ambiguously && self.compiles(&parenthesised).await?;
        let script = if is_expression { parenthesised } else { source.into() };

        let mut answer = self.evaluate(script).await?;
        if has_top_level_return(&answer) {
            answer = self.evaluate(format!("async (element) => {{{source}\n}}")).await?;
        }
        result_of(answer)
    }

    /// Formats a value as text.
    async fn present(&self, value: RemoteObject, node: Option<BackendNodeId>) -> Result<ScriptValue> {
        if let Some(object) = value.object_id {
            return self.present_object(object, node).await;
        }
        if let Some(text) = value.value.as_str() {
            return Ok(ScriptValue {
                text: text.to_owned(),
                is_truthy: !text.is_empty(),
            });
        }
        let text = if value.r#type == "undefined" {
            "undefined".into()
        } else {
            value.description.unwrap_or_else(|| value.value.to_string())
        };
        let is_truthy = !FALSY.contains(&text.as_str());
        Ok(ScriptValue { text, is_truthy })
    }

    /// Formats an object as text using `present.js`, which awaits a promise and calls a function with `node`.
    async fn present_object(&self, object: RemoteObjectId, node: Option<BackendNodeId>) -> Result<ScriptValue> {
        let argument = |object_id| CallArgument {
            object_id,
            ..Default::default()
        };
        let mut arguments = vec![argument(Some(object))];
        if let Some(node) = node {
            let element = self.frame.resolve(node, None).await?;
            arguments.push(argument(element.object_id));
        }
        let call = CallFunctionOnParams {
            execution_context_id: Some(self.world),
            arguments: Some(arguments),
            await_promise: Some(true),
            return_by_value: Some(true),
            ..include_str!("present.js").into()
        };
        let value = result_of(self.session.call_as(call).await?)?.value;
        Ok(ScriptValue::deserialize(value)?)
    }

    async fn compiles(&self, script: &str) -> Result<bool> {
        let compile = CompileScriptParams {
            expression: script.into(),
            source_url: String::new(),
            persist_script: false,
            execution_context_id: Some(self.world),
        };
        let answer: Evaluation = self.session.call_as(compile).await?;
        Ok(answer.exception_details.is_none())
    }

    /// Evaluates in REPL mode, which allows top-level `await` and redeclaring a `let`.
    async fn evaluate(&self, script: String) -> Result<Evaluation, CallError> {
        let evaluate = EvaluateParams {
            repl_mode: Some(true),
            ..evaluation(script, self.world)
        };
        self.session.call_as(evaluate).await
    }
}

/// Whether V8 rejected a script for a `return` outside any function. Only the error's message says so.
fn has_top_level_return(answer: &Evaluation) -> bool {
    answer.result.description.as_deref() == Some("SyntaxError: Illegal return statement")
}
