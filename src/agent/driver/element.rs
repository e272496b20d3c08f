//! Handles on frames and DOM nodes, and the means to call the driver's bundled scripts on a node.
//!
//! The scripts run in an isolated world, so a page can neither see them nor mislead them by patching the DOM's methods.

use std::sync::{Arc, LazyLock};

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::failure::{Failure, PageText};
use crate::model::run::Rect;
use crate::record::browser::cdp::dom::{
    self, BackendNodeId, DescribeNodeParams, GetFrameOwnerParams, ResolveNodeParams,
};
use crate::record::browser::cdp::page::CreateIsolatedWorldParams;
use crate::record::browser::cdp::runtime::{
    CallArgument, CallFunctionOnParams, EvaluateParams, ExecutionContextId, RemoteObjectId,
};
use crate::record::browser::cdp::{self, Evaluation, RemoteObject, Session, tolerant};

/// The CDP object group of all the driver's handles, which is released after each tool call or rerun step. It is also
/// the name of the driver's isolated world.
pub(super) const OBJECT_GROUP: &str = "webwitness-tools";
/// How many lines of a thrown error, including its stack trace, are reported.
const MAX_ERROR_LINES: usize = 3;

/// The driver's own scripts. They are installed in a frame when its document is first asked for.
static DRIVER: LazyLock<Library> = LazyLock::new(|| Library::new("driver", include_str!("../../../bundles/driver.js")));

/// A bundle whose exported functions can be called on an element.
pub(crate) struct Library {
    /// A JavaScript expression that evaluates to the library if it is installed, and otherwise to `undefined`.
    handle: String,
    /// A JavaScript expression that installs the library if necessary, and evaluates to it.
    install_and_get: String,
}

/// A frame of a tab. `url` and `loader` are from when the tab's frames were listed, and are not updated.
pub(crate) struct Frame {
    pub(crate) url: String,
    /// The session of the process that the frame runs in.
    pub(crate) session: Session,
    pub(crate) id: String,
    /// The CDP loader id, which changes with each new document.
    pub(super) loader: String,
    pub(crate) parent: Option<Arc<Frame>>,
}

/// The `<iframe>` element that contains a frame.
pub(super) struct FrameOwner<'a> {
    /// The frame that the element is in.
    pub(super) parent: &'a Arc<Frame>,
    pub(super) node: BackendNodeId,
}

/// A node, or a frame's document.
#[derive(Clone)]
pub(crate) struct Element {
    pub(crate) frame: Arc<Frame>,
    /// The handle on the node in our isolated world.
    pub(crate) object: RemoteObjectId,
}

/// Our isolated world in one frame, with the driver's scripts installed.
struct World {
    id: ExecutionContextId,
    document: Element,
}

/// How a script's result is sent back.
#[derive(PartialEq)]
enum ReturnAs {
    Json,
    Handle,
}

tolerant! {
    Resolved = dom::ResolveNodeReturns { object: RemoteObject }
    Described = dom::DescribeNodeReturns { node: Node }
    pub(super) Node = dom::Node { backend_node_id: BackendNodeId, frame_id: Option<String> }
}

impl Library {
    /// Wraps the text of a file in `bundles/`. `name` must be unique among the libraries.
    pub(crate) fn new(name: &str, bundle: &str) -> Self {
        let handle = format!("globalThis[Symbol.for('webwitness-{name}')]");
        Self {
            install_and_get: format!("({handle} ??= {bundle})"),
            handle,
        }
    }
}

impl Frame {
    pub(crate) async fn document(self: &Arc<Self>) -> Result<Element> {
        Ok(self.isolated_world().await?.document)
    }

    /// Measures a node's border box in the tab's viewport. `node` is its backend id.
    pub(crate) async fn area_of(&self, node: i64) -> Result<Rect> {
        let model = self.session.call(cdp::box_model(BackendNodeId::new(node))).await?.model;
        self.in_viewport(cdp::bounds(&model.border)).await
    }

    /// Measures the content box of the frame's `<iframe>` in the tab's viewport. The main frame's box is all zeros.
    async fn content_box(&self) -> Result<Rect> {
        let Some(FrameOwner { parent, node }) = self.owner().await? else {
            return Ok(Rect::default());
        };
        let model = parent.session.call(cdp::box_model(node)).await?.model;
        Box::pin(parent.in_viewport(cdp::bounds(&model.content))).await
    }

    /// Gets a handle on a node, or `None` if the node is gone.
    pub(crate) async fn node(self: &Arc<Self>, node: BackendNodeId) -> Result<Option<Element>> {
        let world = self.isolated_world().await?;
        let Ok(object) = self.resolve(node, Some(world.id)).await else {
            return Ok(None);
        };
        Ok(self.element(object))
    }

    /// Resolves a node to a JavaScript object in `world`, or else in the page's main world.
    pub(super) async fn resolve(&self, node: BackendNodeId, world: Option<ExecutionContextId>) -> Result<RemoteObject> {
        let resolve = ResolveNodeParams {
            backend_node_id: Some(node),
            object_group: Some(OBJECT_GROUP.into()),
            execution_context_id: world,
            node_id: None,
        };
        Ok(self.session.call_as::<Resolved>(resolve).await?.object)
    }

    /// Finds the frame's `<iframe>`. The main frame has none.
    pub(super) async fn owner(&self) -> Result<Option<FrameOwner<'_>>> {
        let Some(parent) = &self.parent else { return Ok(None) };
        let owner = parent.session.call(GetFrameOwnerParams::new(self.id.clone())).await?;
        Ok(Some(FrameOwner {
            parent,
            node: owner.backend_node_id,
        }))
    }

    /// Iterates over this frame and then its ancestors, the nearest first.
    pub(super) fn lineage(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |frame| frame.parent.as_deref())
    }

    /// Converts a box that this frame's process measured to the coordinates of the tab's viewport. A process measures
    /// from the top left corner of the outermost frame that runs in it.
    async fn in_viewport(&self, area: Rect) -> Result<Rect> {
        let outermost = self
            .lineage()
            .take_while(|frame| frame.session.id == self.session.id)
            .last();
        Ok(area.moved_by(outermost.unwrap_or(self).content_box().await?))
    }

    /// Gets our world in this frame. The driver's scripts are large, so they are sent only if they are missing.
    async fn isolated_world(self: &Arc<Self>) -> Result<World> {
        let mut create = CreateIsolatedWorldParams::new(self.id.clone());
        create.world_name = Some(OBJECT_GROUP.into());
        let id = self.session.call(create).await?.execution_context_id;
        if let Some(document) = self.document_if(&DRIVER.handle, id).await? {
            return Ok(World { id, document });
        }
        let document = self
            .document_if(&DRIVER.install_and_get, id)
            .await?
            .context("the frame has no document")?;
        Ok(World { id, document })
    }

    /// Evaluates `condition` in `world`, and returns the document if its value is truthy.
    async fn document_if(self: &Arc<Self>, condition: &str, world: ExecutionContextId) -> Result<Option<Element>> {
        let evaluate = evaluation(format!("{condition} && document"), world);
        let answer = self.session.call_as(evaluate).await?;
        Ok(self.element(result_of(answer)?))
    }

    /// Wraps a script's result, unless it is a primitive such as `null`.
    fn element(self: &Arc<Self>, object: RemoteObject) -> Option<Element> {
        Some(Element {
            frame: self.clone(),
            object: object.object_id?,
        })
    }
}

impl Element {
    /// Calls a function of the driver's scripts with this node and then `arguments`, which is an array.
    pub(crate) async fn call<T: DeserializeOwned>(&self, function: &str, arguments: Value) -> Result<T> {
        let result = self.invoke(&DRIVER.handle, function, arguments, ReturnAs::Json).await?;
        Ok(serde_json::from_value(result.value)?)
    }

    /// Works like [`Self::call`], for a function that the browser allows only after a user's gesture.
    pub(super) async fn call_as_user<T: DeserializeOwned>(&self, function: &str, arguments: Value) -> Result<T> {
        let call = CallFunctionOnParams {
            user_gesture: Some(true),
            ..self.invocation(&DRIVER.handle, function, arguments, ReturnAs::Json)
        };
        Ok(serde_json::from_value(
            result_of(self.frame.session.call_as(call).await?)?.value,
        )?)
    }

    /// Works like [`Self::call`], for a function of another library.
    pub(crate) async fn call_in<T: DeserializeOwned>(
        &self,
        library: &Library,
        function: &str,
        arguments: Value,
    ) -> Result<T> {
        let result = self
            .invoke(&library.install_and_get, function, arguments, ReturnAs::Json)
            .await?;
        Ok(serde_json::from_value(result.value)?)
    }

    /// Returns a short name for the element, such as `button#apply`.
    pub(crate) async fn name(&self) -> Result<String> {
        self.call("nameOf", json!([])).await
    }

    /// Measures the element's border box in the tab's viewport.
    pub(crate) async fn area(&self) -> Result<Rect> {
        let node = self.describe().await?.backend_node_id;
        self.frame.area_of(*node.inner()).await
    }

    /// Works like [`Self::call`], for a function that returns a node or nothing.
    pub(super) async fn related(&self, function: &str, arguments: Value) -> Result<Option<Self>> {
        let result = self
            .invoke(&DRIVER.handle, function, arguments, ReturnAs::Handle)
            .await?;
        Ok(self.frame.element(result))
    }

    /// Works like [`Self::related`], for a function of another library.
    pub(crate) async fn related_in(&self, library: &Library, function: &str, arguments: Value) -> Result<Option<Self>> {
        let result = self
            .invoke(&library.install_and_get, function, arguments, ReturnAs::Handle)
            .await?;
        Ok(self.frame.element(result))
    }

    /// Asks the browser for the node's backend id and, if it is an `<iframe>`, the id of its frame.
    pub(super) async fn describe(&self) -> Result<Node> {
        let describe = DescribeNodeParams {
            object_id: Some(self.object.clone()),
            ..Default::default()
        };
        Ok(self.frame.session.call_as::<Described>(describe).await?.node)
    }

    /// Calls `function(node, ...arguments)` in the page. `library` is a JavaScript expression that evaluates to the
    /// library.
    async fn invoke(
        &self,
        library: &str,
        function: &str,
        arguments: Value,
        return_as: ReturnAs,
    ) -> Result<RemoteObject> {
        let call = self.invocation(library, function, arguments, return_as);
        result_of(self.frame.session.call_as(call).await?)
    }

    fn invocation(&self, library: &str, function: &str, arguments: Value, return_as: ReturnAs) -> CallFunctionOnParams {
        CallFunctionOnParams {
            object_id: Some(self.object.clone()),
            arguments: Some(vec![CallArgument {
                value: Some(arguments),
                ..Default::default()
            }]),
            await_promise: Some(true),
            return_by_value: Some(return_as == ReturnAs::Json),
            ..format!("function (rest) {{ return {library}.{function}(this, ...rest); }}").into()
        }
    }
}

/// Builds the command that evaluates `expression` in `world`, with the result kept in our object group.
pub(super) fn evaluation(expression: String, world: ExecutionContextId) -> EvaluateParams {
    EvaluateParams {
        context_id: Some(world),
        object_group: Some(OBJECT_GROUP.into()),
        ..expression.into()
    }
}

/// Returns a script's value, or fails with the first lines of what the script threw.
pub(super) fn result_of(evaluation: Evaluation) -> Result<RemoteObject> {
    let Some(details) = evaluation.exception_details else {
        return Ok(evaluation.result);
    };
    let thrown = details.exception.unwrap_or_default();
    let message = thrown
        .description
        .as_deref()
        .or(thrown.value.as_str())
        .unwrap_or(&details.text);
    let first_lines: Vec<_> = message.lines().take(MAX_ERROR_LINES).collect();
    Err(Failure::Threw(PageText(first_lines.join("\n"))).into())
}
