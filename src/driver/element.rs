//! Frames and the nodes in them, and calls to our scripts on those.
//!
//! The scripts run in an isolated world, so a page can neither see them nor mislead them by patching the DOM's methods.

use std::sync::{Arc, LazyLock};

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::failure::{Failure, PageText};
use crate::browser::cdp::dom::{self, BackendNodeId, DescribeNodeParams, GetFrameOwnerParams, ResolveNodeParams};
use crate::browser::cdp::page::CreateIsolatedWorldParams;
use crate::browser::cdp::runtime::{
    CallArgument, CallFunctionOnParams, EvaluateParams, ExecutionContextId, RemoteObjectId,
};
use crate::browser::cdp::{self, Evaluation, RemoteObject, Session, tolerant};
use crate::run::Rect;
use crate::{javascript, locator};

/// Every handle is in this group, which is released when a piece of work is done.
pub(super) const OBJECT_GROUP: &str = "webwitness-tools";

static DRIVER: LazyLock<Library> = LazyLock::new(|| {
    let modules = [
        include_str!("scripts/find.js"),
        include_str!("scripts/widgets.js"),
        include_str!("scripts/act.js"),
        include_str!("scripts/messages.js"),
        include_str!("scripts/draw.js"),
        include_str!("scripts/retake.js"),
    ];
    Library::new("driver", &[&modules[..], &locator::SCRIPTS].concat())
});

/// Modules whose exported functions can be called on an element.
pub(crate) struct Library {
    /// The expression for it once it is installed, or `undefined`.
    handle: String,
    /// The expression for it, which installs it if need be.
    installed: String,
}

pub(crate) struct Frame {
    pub(crate) url: String,
    pub(crate) session: Session,
    pub(crate) id: String,
    /// Changes with each new document.
    pub(super) loader: String,
    pub(crate) parent: Option<Arc<Frame>>,
}

/// A node, or a frame's document.
#[derive(Clone)]
pub(crate) struct Element {
    pub(crate) frame: Arc<Frame>,
    pub(crate) object: RemoteObjectId,
}

tolerant! {
    Resolved = dom::ResolveNodeReturns { object: RemoteObject }
    Described = dom::DescribeNodeReturns { node: Node }
    pub(super) Node = dom::Node { backend_node_id: BackendNodeId, frame_id: Option<String> }
}

impl Library {
    /// The modules may import from `scripts/dom.js` and `scripts/visibility.js`.
    pub(crate) fn new(name: &str, modules: &[&str]) -> Self {
        let shared = [include_str!("scripts/dom.js"), include_str!("scripts/visibility.js")];
        let handle = format!("globalThis[Symbol.for('webwitness-{name}')]");
        Self { installed: format!("({handle} ??= {})", javascript::library(&[&shared, modules].concat())), handle }
    }
}

impl Frame {
    pub(crate) async fn document(self: &Arc<Self>) -> Result<Element> {
        Ok(self.enter().await?.0)
    }

    /// A node's border box in the tab's viewport.
    pub(crate) async fn area_of(&self, node: i64) -> Result<Rect> {
        let model = self.session.call(cdp::box_model(BackendNodeId::new(node))).await?.model;
        self.in_viewport(cdp::bounds(&model.border)).await
    }

    /// Where its own top left corner is in the tab's viewport.
    pub(super) async fn corner(&self) -> Result<Rect> {
        let Some((parent, owner)) = self.owner().await? else { return Ok(Rect::default()) };
        let model = parent.session.call(cdp::box_model(owner)).await?.model;
        Box::pin(parent.in_viewport(cdp::bounds(&model.content))).await
    }

    /// `None` if the node is gone.
    pub(crate) async fn node(self: &Arc<Self>, node: BackendNodeId) -> Result<Option<Element>> {
        let (_, world) = self.enter().await?;
        Ok(self.resolve(node, Some(world)).await.ok().and_then(|object| self.element(object)))
    }

    /// A node as an object of `world`, or else of the page's own.
    pub(super) async fn resolve(&self, node: BackendNodeId, world: Option<ExecutionContextId>) -> Result<RemoteObject> {
        let (backend_node_id, object_group) = (Some(node), Some(OBJECT_GROUP.into()));
        let resolve = ResolveNodeParams { backend_node_id, object_group, execution_context_id: world, node_id: None };
        Ok(self.session.call_as::<Resolved>(resolve).await?.object)
    }

    /// The `<iframe>` that holds it: its frame and its node.
    pub(super) async fn owner(&self) -> Result<Option<(&Arc<Self>, BackendNodeId)>> {
        let Some(parent) = &self.parent else { return Ok(None) };
        Ok(Some((parent, parent.session.call(GetFrameOwnerParams::new(self.id.clone())).await?.backend_node_id)))
    }

    /// Itself, and then the frames round it.
    pub(super) fn lineage(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |frame| frame.parent.as_deref())
    }

    /// A process measures from the corner of its own outermost frame.
    async fn in_viewport(&self, area: Rect) -> Result<Rect> {
        let outermost = self.lineage().take_while(|frame| frame.session.id == self.session.id).last();
        Ok(area.moved_by(outermost.unwrap_or(self).corner().await?))
    }

    /// Its document and our world, in which the driver's scripts are then installed.
    async fn enter(self: &Arc<Self>) -> Result<(Element, ExecutionContextId)> {
        let mut world = CreateIsolatedWorldParams::new(self.id.clone());
        world.world_name = Some(OBJECT_GROUP.into());
        let world = self.session.call(world).await?.execution_context_id;
        let document_if = async |library: &str| {
            let evaluate = evaluation(format!("{library} && document"), world);
            anyhow::Ok(self.element(result_of(self.session.call_as(evaluate).await?)?))
        };
        if let Some(document) = document_if(&DRIVER.handle).await? {
            return Ok((document, world));
        }
        Ok((document_if(&DRIVER.installed).await?.context("the frame has no document")?, world))
    }

    fn element(self: &Arc<Self>, object: RemoteObject) -> Option<Element> {
        Some(Element { frame: self.clone(), object: object.object_id? })
    }
}

impl Element {
    /// Calls a function of the driver's scripts with this node and then `arguments`, which is an array.
    pub(crate) async fn call<T: DeserializeOwned>(&self, function: &str, arguments: Value) -> Result<T> {
        Ok(serde_json::from_value(self.invoke(&DRIVER.handle, function, arguments, true).await?.value)?)
    }

    /// As [`Self::call`], for a function of another library.
    pub(crate) async fn call_in<T: DeserializeOwned>(
        &self,
        library: &Library,
        function: &str,
        rest: Value,
    ) -> Result<T> {
        Ok(serde_json::from_value(self.invoke(&library.installed, function, rest, true).await?.value)?)
    }

    /// Such as `button "Apply"`.
    pub(crate) async fn name(&self) -> Result<String> {
        self.call("nameOf", json!([])).await
    }

    /// Its border box in the tab's viewport.
    pub(crate) async fn area(&self) -> Result<Rect> {
        self.frame.area_of(*self.describe().await?.backend_node_id.inner()).await
    }

    /// As [`Self::call`], for a function that returns a node or nothing.
    pub(super) async fn related(&self, function: &str, arguments: Value) -> Result<Option<Self>> {
        Ok(self.frame.element(self.invoke(&DRIVER.handle, function, arguments, false).await?))
    }

    /// As [`Self::related`], for a function of another library.
    pub(crate) async fn related_in(&self, library: &Library, function: &str, rest: Value) -> Result<Option<Self>> {
        Ok(self.frame.element(self.invoke(&library.installed, function, rest, false).await?))
    }

    pub(super) async fn describe(&self) -> Result<Node> {
        let describe = DescribeNodeParams { object_id: Some(self.object.clone()), ..Default::default() };
        Ok(self.frame.session.call_as::<Described>(describe).await?.node)
    }

    async fn invoke(&self, library: &str, function: &str, arguments: Value, by_value: bool) -> Result<RemoteObject> {
        let call = CallFunctionOnParams {
            object_id: Some(self.object.clone()),
            arguments: Some(vec![CallArgument { value: Some(arguments), ..Default::default() }]),
            await_promise: Some(true),
            return_by_value: Some(by_value),
            ..format!("function (rest) {{ return {library}.{function}(this, ...rest); }}").into()
        };
        result_of(self.frame.session.call_as(call).await?)
    }
}

pub(super) fn evaluation(expression: String, world: ExecutionContextId) -> EvaluateParams {
    EvaluateParams { context_id: Some(world), object_group: Some(OBJECT_GROUP.into()), ..expression.into() }
}

/// What a script gave, or what it threw.
pub(super) fn result_of(Evaluation { result, exception_details }: Evaluation) -> Result<RemoteObject> {
    let Some(details) = exception_details else { return Ok(result) };
    let thrown = details.exception.unwrap_or_default();
    let words = thrown.description.as_deref().or(thrown.value.as_str()).unwrap_or(&details.text);
    Err(Failure::Threw(PageText(words.lines().take(3).collect::<Vec<_>>().join("\n"))).into())
}
