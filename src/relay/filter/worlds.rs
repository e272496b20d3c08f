//! The script worlds that a client has been told of, so that a command is judged in the frame that it
//! names, and a library's own scripts are told from its user's.

use std::collections::HashMap;
use std::sync::Mutex;

use serde::Deserialize;

use crate::browser::cdp::Event;
use crate::locked::Locked;
use crate::relay::call::Call;

/// Where these libraries do their own work. Their users' scripts run in the page's own world.
const LIBRARY_WORLDS: [&str; 2] = ["__playwright_utility_world", "__puppeteer_utility_world"];

/// By session and context id.
#[derive(Default)]
pub(super) struct Worlds(Mutex<HashMap<(String, i64), World>>);

#[derive(Clone)]
pub(super) struct World {
    pub(super) frame: String,
    unique_id: String,
    is_librarys: bool,
}

/// The parameters by which a command says where it applies.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Whereabouts {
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
                let (frame, unique_id) = (context.aux_data.frame_id.clone(), context.unique_id.clone());
                let world = World { frame, unique_id, is_librarys: is_library_world(&context.name) };
                worlds.insert((session.to_owned(), *context.id.inner()), world);
            }
            Event::ContextDestroyed { execution_context_unique_id: id } => {
                worlds.retain(|(owner, _), world| owner != session || world.unique_id != *id);
            }
            Event::ContextsCleared {} => worlds.retain(|(owner, _), _| owner != session),
            Event::Detached { session_id } => worlds.retain(|(owner, _), _| owner != session_id),
            _ => {}
        }
    }

    pub(super) fn of(&self, call: &Call) -> Option<World> {
        let named: Whereabouts = serde_json::from_str(call.text()).ok()?;
        // An object's id is `isolate.context.number`.
        let of_object = || named.object_id.as_ref()?.split('.').nth(1)?.parse().ok();
        let context = match call.method.as_str() {
            "Runtime.evaluate" => named.context_id,
            "Runtime.runScript" => named.execution_context_id,
            "Runtime.callFunctionOn" => of_object().or(named.execution_context_id),
            "DOM.setFileInputFiles" => of_object(),
            _ => None,
        };
        self.0.locked().get(&(call.session.to_owned(), context?)).cloned()
    }

    /// Whether a script is one by which a library clicks, types or waits.
    pub(super) fn is_housekeeping(&self, call: &Call) -> bool {
        if call.method == "Page.addScriptToEvaluateOnNewDocument" {
            let named = serde_json::from_str::<Whereabouts>(call.text()).ok();
            return named.and_then(|named| named.world_name).is_some_and(|name| is_library_world(&name));
        }
        self.of(call).is_some_and(|world| world.is_librarys)
    }
}

fn is_library_world(name: &str) -> bool {
    LIBRARY_WORLDS.iter().any(|prefix| name.starts_with(prefix))
}
