//! Frames and the nodes in them, and calls to our scripts in `page/`.
//!
//! The scripts run in an isolated world, so a page can neither see them nor mislead them by patching the DOM's methods.

use std::sync::{Arc, LazyLock};

use anyhow::{Context, Result};
use regex::Regex;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::browser::cdp::Session;
use crate::mcp::reply::PageError;
use crate::run::Rect;

/// Every handle is in this group, which is released after each call.
pub(crate) const OBJECT_GROUP: &str = "webwitness-tools";
const TOOLS: &str = "globalThis[Symbol.for('webwitness-tools')]";

/// The modules become one script, so their top-level names must differ.
static INSTALL: LazyLock<String> = LazyLock::new(|| {
    let modules = concat!(
        include_str!("scripts/dom.js"),
        include_str!("scripts/visibility.js"),
        include_str!("scripts/find.js"),
        include_str!("scripts/act.js"),
        include_str!("../diagnose/scripts/cascade.js"),
        include_str!("../diagnose/scripts/contrast.js"),
        include_str!("../diagnose/scripts/stacking.js"),
        include_str!("../diagnose/scripts/overflow.js"),
        include_str!("../diagnose/scripts/layout.js"),
        include_str!("../diagnose/scripts/accessibility.js"),
        include_str!("../diagnose/scripts/responsive.js"),
        include_str!("../diagnose/scripts/flexgrid.js"),
        include_str!("../diagnose/scripts/performance.js"),
        include_str!("scripts/draw.js"),
    );
    let pattern = |pattern| Regex::new(pattern).expect("the pattern is valid");
    let exports = pattern(r"(?m)^export (?:async )?function (\w+)");
    let names: Vec<_> = exports.captures_iter(modules).map(|found| found[1].to_owned()).collect();
    let body = pattern(r"(?m)^import .*|^export ").replace_all(modules, "");
    format!("(() => {{{body}\n{TOOLS} = {{{}}}; return document; }})()", names.join(","))
});

pub(crate) struct Frame {
    pub(crate) id: String,
    /// Changes with each new document.
    pub(crate) loader: String,
    pub(crate) url: String,
    pub(crate) session: Session,
    pub(crate) parent: Option<Arc<Frame>>,
}

/// A node, or a frame's document.
#[derive(Clone)]
pub(crate) struct Element {
    pub(crate) frame: Arc<Frame>,
    pub(crate) object: String,
}

impl Frame {
    pub(crate) async fn document(self: &Arc<Self>) -> Result<Element> {
        Ok(self.enter().await?.0)
    }

    /// `None` if the node is gone.
    pub(crate) async fn node(self: &Arc<Self>, node: i64) -> Result<Option<Element>> {
        let (_, world) = self.enter().await?;
        let params = json!({ "backendNodeId": node, "executionContextId": world, "objectGroup": OBJECT_GROUP });
        let resolved = self.session.call::<Value>("DOM.resolveNode", params).await;
        Ok(resolved.ok().and_then(|resolved| self.element(&resolved["object"])))
    }

    /// The `<iframe>` that holds it: its frame and its node.
    pub(crate) async fn owner(&self) -> Result<Option<(&Arc<Self>, i64)>> {
        let Some(parent) = &self.parent else { return Ok(None) };
        let owner: Value = parent.session.call("DOM.getFrameOwner", json!({ "frameId": self.id })).await?;
        Ok(owner["backendNodeId"].as_i64().map(|node| (parent, node)))
    }

    /// Itself, and then the frames round it.
    pub(crate) fn lineage(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |frame| frame.parent.as_deref())
    }

    /// A node's `border` or `content` box in the tab's viewport.
    pub(crate) async fn area_of(&self, node: i64, edge: &str) -> Result<Rect> {
        let mut area = self.local_area(node, edge).await?;
        // A process measures from the corner of its own outermost frame.
        for frame in self.lineage() {
            let is_remote = frame.parent.as_ref().is_some_and(|parent| parent.session.id != frame.session.id);
            if is_remote && let Some((parent, owner)) = frame.owner().await? {
                let corner = parent.local_area(owner, "content").await?;
                (area.x, area.y) = (area.x + corner.x, area.y + corner.y);
            }
        }
        Ok(area)
    }

    async fn local_area(&self, node: i64, edge: &str) -> Result<Rect> {
        let model: Value = self.session.call("DOM.getBoxModel", json!({ "backendNodeId": node })).await?;
        let corners: [f64; 8] = serde_json::from_value(model["model"][edge].clone())?;
        let span = |axis| {
            let values = || corners.into_iter().skip(axis).step_by(2);
            let start = values().fold(f64::MAX, f64::min);
            (start, values().fold(f64::MIN, f64::max) - start)
        };
        let ((x, width), (y, height)) = (span(0), span(1));
        Ok(Rect { x, y, width, height })
    }

    /// Its document, and the id of our world, in which the scripts are then installed.
    async fn enter(self: &Arc<Self>) -> Result<(Element, Value)> {
        let params = json!({ "frameId": self.id, "worldName": OBJECT_GROUP });
        let world = self.session.call::<Value>("Page.createIsolatedWorld", params).await?["executionContextId"].take();
        let evaluate = async |expression: &str| {
            let params = json!({ "expression": expression, "contextId": world, "objectGroup": OBJECT_GROUP });
            anyhow::Ok(self.element(&result_of(self.session.call("Runtime.evaluate", params).await?)?))
        };
        let document = match evaluate(&format!("{TOOLS} && document")).await? {
            Some(document) => document,
            None => evaluate(&INSTALL).await?.context("the frame has no document")?,
        };
        Ok((document, world))
    }

    fn element(self: &Arc<Self>, object: &Value) -> Option<Element> {
        Some(Element { frame: self.clone(), object: object["objectId"].as_str()?.to_owned() })
    }
}

impl Element {
    /// Calls an exported function with this node and then `arguments`, which is an array.
    pub(crate) async fn call<T: DeserializeOwned>(&self, function: &str, arguments: Value) -> Result<T> {
        Ok(serde_json::from_value(self.invoke(function, arguments, true).await?["value"].take())?)
    }

    /// As [`Self::call`], for a function that returns a node or nothing.
    pub(crate) async fn related(&self, function: &str, arguments: Value) -> Result<Option<Self>> {
        Ok(self.frame.element(&self.invoke(function, arguments, false).await?))
    }

    pub(crate) async fn node(&self) -> Result<i64> {
        let described: Value = self.ask("DOM.describeNode", json!({})).await?;
        described["node"]["backendNodeId"].as_i64().context("the element has left the page")
    }

    /// Sends a command that takes an `objectId`.
    pub(crate) async fn ask<T: DeserializeOwned>(&self, method: &str, mut params: Value) -> Result<T> {
        params["objectId"] = self.object.as_str().into();
        Ok(self.frame.session.call(method, params).await?)
    }

    async fn invoke(&self, function: &str, arguments: Value, by_value: bool) -> Result<Value> {
        let params = json!({
            "functionDeclaration": format!("function (rest) {{ return {TOOLS}.{function}(this, ...rest); }}"),
            "arguments": [{ "value": arguments }],
            "awaitPromise": true,
            "returnByValue": by_value,
        });
        result_of(self.ask("Runtime.callFunctionOn", params).await?)
    }
}

/// What a script gave, or what it threw.
pub(crate) fn result_of(mut answer: Value) -> Result<Value> {
    let Some(details) = answer.get("exceptionDetails") else { return Ok(answer["result"].take()) };
    let thrown = &details["exception"];
    let words = [&thrown["description"], &thrown["value"], &details["text"]].into_iter().find_map(Value::as_str);
    let quoted = words.unwrap_or_default().lines().take(3).collect::<Vec<_>>().join("\n");
    Err(PageError { advice: "The script threw.".into(), quoted }.into())
}
