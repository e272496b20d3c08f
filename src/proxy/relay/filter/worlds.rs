//! Tracks the JavaScript worlds (CDP's execution contexts) that the browser has reported to a client. They show which
//! frame a command applies to, and whether a script is an automation library's own or its user's.

use std::collections::HashMap;
use std::sync::Mutex;

use serde::Deserialize;

use super::playwright;
use crate::proxy::relay::call::Call;
use crate::record::browser::cdp::Event;
use crate::system::locked::Locked;

/// Automation libraries do their own work in isolated worlds whose names start with these. Their users' scripts run in
/// the page's main world.
const LIBRARY_WORLD_PREFIXES: [&str; 2] = [playwright::UTILITY_WORLD_PREFIX, "__puppeteer_utility_world"];

#[derive(Default)]
pub(super) struct Worlds(Mutex<HashMap<WorldKey, World>>);

/// The id of an execution context is unique only within its session.
#[derive(PartialEq, Eq, Hash)]
struct WorldKey {
    session: String,
    context_id: i64,
}

#[derive(Clone)]
pub(super) struct World {
    /// The id of the frame that the world belongs to.
    pub(super) frame: String,
    /// The id that `Runtime.executionContextDestroyed` reports.
    unique_id: String,
    belongs_to_library: bool,
}

/// The command parameters that select an execution context.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ScopeParams {
    context_id: Option<i64>,
    execution_context_id: Option<i64>,
    object_id: Option<String>,
    world_name: Option<String>,
}

impl Worlds {
    pub(super) fn on_event(&self, session: &str, event: &Event) {
        let mut worlds = self.0.locked();
        match event {
            Event::ContextCreated { context } => {
                let key = WorldKey {
                    session: session.to_owned(),
                    context_id: *context.id.inner(),
                };
                let world = World {
                    frame: context.aux_data.frame_id.clone(),
                    unique_id: context.unique_id.clone(),
                    belongs_to_library: is_library_world(&context.name),
                };
                worlds.insert(key, world);
            }
            Event::ContextDestroyed {
                execution_context_unique_id: id,
            } => {
                worlds.retain(|key, world| key.session != session || world.unique_id != *id);
            }
            Event::ContextsCleared {} => worlds.retain(|key, _| key.session != session),
            Event::Detached { session_id } => worlds.retain(|key, _| key.session != *session_id),
            _ => {}
        }
    }

    /// Returns the world that a command applies to, if it names one that we know.
    pub(super) fn of(&self, call: &Call) -> Option<World> {
        let scope: ScopeParams = serde_json::from_str(call.text()).ok()?;
        let context_id = match call.method.as_str() {
            "Runtime.evaluate" => scope.context_id?,
            "Runtime.runScript" => scope.execution_context_id?,
            "Runtime.callFunctionOn" => scope.context_of_object().or(scope.execution_context_id)?,
            "DOM.setFileInputFiles" => scope.context_of_object()?,
            _ => return None,
        };
        let key = WorldKey {
            session: call.session.clone(),
            context_id,
        };
        self.0.locked().get(&key).cloned()
    }

    /// Whether a script runs in an automation library's isolated world, like the scripts that it uses to click, type or
    /// wait.
    pub(super) fn is_library_script(&self, call: &Call) -> bool {
        if call.method == "Page.addScriptToEvaluateOnNewDocument" {
            let Ok(scope) = serde_json::from_str::<ScopeParams>(call.text()) else {
                return false;
            };
            return scope.world_name.is_some_and(|name| is_library_world(&name));
        }
        self.of(call).is_some_and(|world| world.belongs_to_library)
    }
}

impl ScopeParams {
    /// Reads the execution context from the object's id, which V8 writes as `isolate.context.number`.
    fn context_of_object(&self) -> Option<i64> {
        self.object_id.as_ref()?.split('.').nth(1)?.parse().ok()
    }
}

fn is_library_world(name: &str) -> bool {
    LIBRARY_WORLD_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}
