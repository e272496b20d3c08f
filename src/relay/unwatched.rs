//! Tells a client what the browser would have, had there been no proxy and no recorder.

use serde_json::value::RawValue;
use serde_json::{Value, json};
use url::Url;
use x509_parser::prelude::{FromDer, GeneralName, X509Certificate, X509Name};

use crate::browser::cdp::{self, RawEvent};
use crate::record::{OWN_SCRIPT, Origins, Peer, STAND_IN_ERROR};

/// Whether the event tells of one of the recorder's own scripts.
pub(super) fn is_about_us(event: &RawEvent<'_>) -> bool {
    event.method == "Debugger.scriptParsed" && event.params.get().contains(&format!(r#""url":"{OWN_SCRIPT}""#))
}

/// An event's parameters, or the result of `Page.navigate`. `None` where they are as they should be.
pub(super) fn amended(method: &str, params: &RawValue, origins: &Origins) -> Option<Box<RawValue>> {
    let text = params.get();
    let parsed = || cdp::parse::<Value>(text).ok();
    let amended = match method {
        "Network.requestWillBeSentExtraInfo" if text.contains(r#""Proxy-Connection":"#) => {
            return RawValue::from_string(text.replace(r#""Proxy-Connection":"#, r#""Connection":"#)).ok();
        }
        "Network.loadingFailed" | "Network.webSocketFrameError" | "Log.entryAdded" | "Page.navigate"
            if text.contains(STAND_IN_ERROR) =>
        {
            let params = parsed()?;
            let request =
                ["/requestId", "/entry/networkRequestId", "/loaderId"].iter().find_map(|id| params.pointer(id));
            let failure = origins.failure_of(request?.as_str()?)?;
            return RawValue::from_string(text.replace(STAND_IN_ERROR, &failure.name)).ok();
        }
        "Network.responseReceived" => with_peer(parsed()?, "response", origins),
        "Network.requestWillBeSent" if text.contains(r#""redirectResponse":"#) => {
            with_peer(parsed()?, "redirectResponse", origins)
        }
        _ => None,
    };
    amended.as_ref().map(cdp::raw)
}

fn with_peer(mut params: Value, field: &str, origins: &Origins) -> Option<Value> {
    let response =
        params.get_mut(field).filter(|it| it["remoteIPAddress"].as_str().is_some_and(|ip| !ip.is_empty()))?;
    let url = Url::parse(response["url"].as_str()?).ok()?;
    let peer = origins.peer_of(&url)?;
    if let Some(address) = peer.address {
        response["remoteIPAddress"] =
            if address.is_ipv6() { format!("[{address}]") } else { address.to_string() }.into();
        response["remotePort"] = url.port_or_known_default().into();
    }
    if response["protocol"] == "h2" && !peer.is_http2 {
        response["protocol"] = "http/1.1".into();
    }
    if let Some(Value::Object(details)) = response.get_mut("securityDetails")
        && let Some(Value::Object(origins_own)) = security_details(&peer)
    {
        details.extend(origins_own);
    }
    Some(params)
}

fn security_details(peer: &Peer) -> Option<Value> {
    let (_, certificate) = X509Certificate::from_der(peer.certificate.as_ref()?).ok()?;
    let common_name = |name: &X509Name<'_>| Some(name.iter_common_name().next()?.as_str().ok()?.to_owned());
    let alternatives = certificate.subject_alternative_name().ok().flatten().into_iter();
    let names = alternatives.flat_map(|it| &it.value.general_names).filter_map(|name| match name {
        GeneralName::DNSName(name) => Some(*name),
        _ => None,
    });
    Some(json!({
        "protocol": if peer.is_tls_13 { "TLS 1.3" } else { "TLS 1.2" },
        "subjectName": common_name(certificate.subject()).unwrap_or_default(),
        "issuer": common_name(certificate.issuer()).unwrap_or_default(),
        "sanList": names.collect::<Vec<_>>(),
        "validFrom": certificate.validity().not_before.timestamp(),
        "validTo": certificate.validity().not_after.timestamp(),
    }))
}
