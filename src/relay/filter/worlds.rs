//! The script worlds that a client has been told of, so that a command is judged in the frame that it
//! names, and a library's own scripts are told from its user's.

use std::collections::HashMap;
use std::sync::Mutex;

use serde::Deserialize;
use serde_json::Value;

use super::Call;
use crate::browser::cdp::Event;
use crate::locked::Locked;

/// Where these libraries do their own work. Their users' scripts run in the page's own world.
const LIBRARY_WORLDS: [&str; 2] = ["__playwright_utility_world", "__puppeteer_utility_world"];

/// By session and context id.
#[derive(Default)]
pub(crate) struct Worlds(Mutex<HashMap<(String, i64), World>>);

#[derive(Clone)]
pub(crate) struct World {
    pub(crate) frame: String,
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
    pub(crate) fn on_event(&self, event: &Event<'_>) {
        let key = |id: &Value| (event.session.to_owned(), id.as_i64().unwrap_or_default());
        match event.method {
            "Runtime.executionContextCreated" => {
                let context = &event.value()["context"];
                let frame = context["auxData"]["frameId"].as_str().unwrap_or_default().into();
                let is_librarys = context["name"].as_str().is_some_and(is_library_world);
                self.0.locked().insert(key(&context["id"]), World { frame, is_librarys });
            }
            "Runtime.executionContextDestroyed" => {
                self.0.locked().remove(&key(&event.value()["executionContextId"]));
            }
            "Runtime.executionContextsCleared" => self.forget(event.session),
            "Target.detachedFromTarget" => self.forget(event.value()["sessionId"].as_str().unwrap_or_default()),
            _ => {}
        }
    }

    pub(crate) fn of(&self, call: &Call<'_>) -> Option<World> {
        let named: Whereabouts = serde_json::from_str(call.params).ok()?;
        // An object's id is `isolate.context.number`.
        let of_object = || named.object_id.as_ref()?.split('.').nth(1)?.parse().ok();
        let context = match call.method {
            "Runtime.evaluate" => named.context_id,
            "Runtime.runScript" => named.execution_context_id,
            "Runtime.callFunctionOn" => of_object().or(named.execution_context_id),
            "DOM.setFileInputFiles" => of_object(),
            _ => None,
        };
        self.0.locked().get(&(call.session.to_owned(), context?)).cloned()
    }

    /// Whether a script is one by which a library clicks, types or waits.
    pub(crate) fn is_housekeeping(&self, call: &Call<'_>) -> bool {
        if call.method == "Page.addScriptToEvaluateOnNewDocument" {
            let named = serde_json::from_str::<Whereabouts>(call.params).ok();
            return named.and_then(|named| named.world_name).is_some_and(|name| is_library_world(&name));
        }
        self.of(call).is_some_and(|world| world.is_librarys)
    }

    fn forget(&self, session: &str) {
        self.0.locked().retain(|(owner, _), _| owner != session);
    }
}

fn is_library_world(name: &str) -> bool {
    LIBRARY_WORLDS.iter().any(|prefix| name.starts_with(prefix))
}
