//! Tracks the client commands that configure a tab without being an action, such as emulation and cookies.
//!
//! Emulation is recorded in full, so that a rerun can repeat it. Cookies, headers, mocks and scripts are recorded only
//! by kind, so that a rerun can warn that it does not repeat them.

use std::collections::BTreeMap;

use serde_json::Value;

use super::client_scripts::changes_the_page;
use super::clients::playwright;
use crate::model::run::{EMULATION, Setup, Unrecorded};
use crate::record::browser::cdp;

/// What a client has set up in one tab.
#[derive(Default)]
pub(super) struct SetupLog {
    /// What has been set up since the tab's last step began.
    pub(super) pending: Setup,
    /// The latest parameters of each emulation command, by which a repeat is recognised.
    emulation: BTreeMap<String, Value>,
}

/// What one command configures.
pub(super) enum Effect {
    /// The command is one of [`EMULATION`], with these parameters.
    Emulates(Value),
    /// The command makes the browser accept any certificate.
    IgnoresCertificates,
    /// The command sets something whose kind is recorded, but not its value.
    Unrecorded(Unrecorded),
}

impl SetupLog {
    pub(super) fn note(&mut self, method: &str, effect: Effect) {
        match effect {
            Effect::Emulates(params) => {
                if self.emulation.get(method) != Some(&params) {
                    self.emulation.insert(method.into(), params.clone());
                    self.pending.emulation.insert(method.into(), params);
                }
            }
            Effect::IgnoresCertificates => self.pending.ignores_certificates = true,
            Effect::Unrecorded(what) => {
                self.pending.unrecorded.insert(what);
            }
        }
    }
}

/// What a CDP command sets up, if anything.
pub(super) fn effect_of(method: &str, params: &str) -> Option<Effect> {
    if EMULATION.contains(&method) {
        return cdp::parse(params).ok().map(Effect::Emulates);
    }
    if method == "Security.setIgnoreCertificateErrors" {
        return (cdp::parse::<Value>(params).ok()?["ignore"] == true).then_some(Effect::IgnoresCertificates);
    }
    unrecorded_effect_of(method, params).map(Effect::Unrecorded)
}

fn unrecorded_effect_of(method: &str, params: &str) -> Option<Unrecorded> {
    let parse_params = || cdp::parse::<Value>(params).ok();
    match method {
        "Network.setCookie" => Some(Unrecorded::Cookies),
        "Storage.setCookies" | "Network.setCookies" => {
            let has_cookies = !parse_params()?["cookies"].as_array()?.is_empty();
            has_cookies.then_some(Unrecorded::Cookies)
        }
        "Network.setExtraHTTPHeaders" => {
            let params = parse_params()?;
            let mut names = params["headers"].as_object()?.keys();
            let sets_more_than_language = names.any(|name| !name.eq_ignore_ascii_case("accept-language"));
            sets_more_than_language.then_some(Unrecorded::Headers)
        }
        "Runtime.evaluate" | "Runtime.callFunctionOn" => changes_the_page(params).then_some(Unrecorded::Script),
        "Page.addScriptToEvaluateOnNewDocument" => {
            let has_effect = changes_the_page(params) || playwright::mocks_web_sockets(params);
            has_effect.then_some(Unrecorded::Script)
        }
        "Page.setDocumentContent" => Some(Unrecorded::Script),
        "Network.setBlockedURLs" => {
            let blocks_nothing = parse_params()?["urls"].as_array().is_some_and(Vec::is_empty);
            if blocks_nothing { None } else { Some(Unrecorded::Mock) }
        }
        "Fetch.enable" => Some(Unrecorded::Mock),
        _ => None,
    }
}
