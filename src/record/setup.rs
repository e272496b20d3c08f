//! What a client's commands set up that is no step: emulation, which is kept, and the rest, which is only noted.

use std::collections::BTreeMap;

use regex::bytes::regex;
use serde_json::Value;

use super::command::SCRIPT_BYTES_READ;
use crate::browser::cdp;
use crate::run::{EMULATION, Setup, Unrecorded};

#[derive(Default)]
pub(super) struct SetupLog {
    /// Since the tab's last step.
    pub(super) pending: Setup,
    emulation: BTreeMap<String, Value>,
}

pub(super) enum Effect {
    Emulates(Value),
    Unrecorded(Unrecorded),
}

impl SetupLog {
    pub(super) fn note(&mut self, method: &str, effect: Effect) {
        match effect {
            Effect::Emulates(params) if self.emulation.get(method) == Some(&params) => {}
            Effect::Emulates(params) => {
                self.emulation.insert(method.into(), params.clone());
                self.pending.emulation.insert(method.into(), params);
            }
            Effect::Unrecorded(what) => self.pending.unrecorded.extend([what]),
        }
    }
}

pub(super) fn effect_of(method: &str, params: &str) -> Option<Effect> {
    let value = || cdp::parse::<Value>(params).ok();
    let unrecorded = match method {
        _ if EMULATION.contains(&method) => return value().map(Effect::Emulates),
        "Storage.setCookies" | "Network.setCookies" if value()?["cookies"].as_array()?.is_empty() => return None,
        "Storage.setCookies" | "Network.setCookies" | "Network.setCookie" => Unrecorded::Cookies,
        "Network.setExtraHTTPHeaders"
            if value()?["headers"].as_object()?.keys().any(|name| !name.eq_ignore_ascii_case("accept-language")) =>
        {
            Unrecorded::Headers
        }
        "Runtime.evaluate" | "Runtime.callFunctionOn" | "Page.addScriptToEvaluateOnNewDocument"
            if changes_the_page(params) =>
        {
            Unrecorded::Script
        }
        "Page.setDocumentContent" => Unrecorded::Script,
        _ => return None,
    };
    Some(Effect::Unrecorded(unrecorded))
}

/// A guess from its text. Most scripts only look, and one that clicks or types makes a step.
pub(crate) fn changes_the_page(script: &str) -> bool {
    let signs = regex!(
        r"(?x-u) Storage\.(setItem|removeItem|clear)\( | Storage(\.\w+|\[[^\]]+\])\s*=[^=] | \bfetch\( | \bXMLHttpRequest\b
            | (document\.cookie | document\.title | location(\.href|\.hash)? | \.(innerHTML|textContent|innerText) | \.style\.\w+)\s*=[^=>]
            | location\.(assign|replace|reload)\( | history\.(go|pushState)\( | document\.write\( | window\.[a-bd-z]\w*\s*=[^=>]
            | \.remove\(\) | classList\.(add|remove|toggle)\("
    );
    let of_a_library =
        regex!(r"__commonJS|__defProp|module\.exports|__pw|__playwright|injected\.|pptr:internal|__ab|cdc_");
    let start = &script.as_bytes()[..script.len().min(SCRIPT_BYTES_READ)];
    signs.is_match(start) && !of_a_library.is_match(start)
}
