//! Rewrites the browser's messages so that a client sees what it would have seen with no proxy and no recorder.

use serde_json::value::RawValue;
use serde_json::{Value, json};
use url::Url;
use x509_parser::prelude::{FromDer, GeneralName, X509Certificate, X509Name};

use crate::record::browser::cdp::{self, RawEvent};
use crate::record::{OWN_SCRIPT, Origins, Peer, STAND_IN_ERROR};

/// Whether the event reports one of the recorder's own scripts, which clients should not see.
pub(super) fn is_about_own_script(event: &RawEvent<'_>) -> bool {
    event.method == "Debugger.scriptParsed" && event.params.get().contains(&format!(r#""url":"{OWN_SCRIPT}""#))
}

/// Rewrites an event's parameters, or the result of `Page.navigate`. Returns `None` if nothing needs to change.
pub(super) fn amended(method: &str, params: &RawValue, origins: &Origins) -> Option<Box<RawValue>> {
    let text = params.get();
    match method {
        "Network.requestWillBeSentExtraInfo" if text.contains(r#""Proxy-Connection":"#) => {
            RawValue::from_string(text.replace(r#""Proxy-Connection":"#, r#""Connection":"#)).ok()
        }
        "Network.loadingFailed" | "Network.webSocketFrameError" | "Log.entryAdded" | "Page.navigate"
            if text.contains(STAND_IN_ERROR) =>
        {
            with_true_error(text, origins)
        }
        "Network.responseReceived" => with_true_peer(text, "response", origins),
        "Network.requestWillBeSent" if text.contains(r#""redirectResponse":"#) => {
            with_true_peer(text, "redirectResponse", origins)
        }
        _ => None,
    }
}

/// Replaces [`STAND_IN_ERROR`], which the browser reports whenever the proxy cannot reach an origin, with the real
/// error.
fn with_true_error(text: &str, origins: &Origins) -> Option<Box<RawValue>> {
    let params: Value = cdp::parse(text).ok()?;
    let id_pointers = ["/requestId", "/entry/networkRequestId", "/loaderId"];
    let request_id = id_pointers.iter().find_map(|pointer| params.pointer(pointer))?;
    let failure = origins.failure_of(request_id.as_str()?)?;
    RawValue::from_string(text.replace(STAND_IN_ERROR, &failure.name)).ok()
}

/// Replaces the proxy's IP address, protocol and certificate with the origin's, in the response under `field`.
fn with_true_peer(text: &str, field: &str, origins: &Origins) -> Option<Box<RawValue>> {
    let mut params: Value = cdp::parse(text).ok()?;
    let response = params.get_mut(field)?;
    // A response without a remote address did not come over a connection.
    if response["remoteIPAddress"].as_str()?.is_empty() {
        return None;
    }
    let url = Url::parse(response["url"].as_str()?).ok()?;
    let peer = origins.peer_of(&url)?;
    if let Some(address) = peer.address {
        let written = if address.is_ipv6() {
            format!("[{address}]")
        } else {
            address.to_string()
        };
        response["remoteIPAddress"] = written.into();
        response["remotePort"] = url.port_or_known_default().into();
    }
    if response["protocol"] == "h2" && !peer.is_http2 {
        response["protocol"] = "http/1.1".into();
    }
    if let Some(Value::Object(details)) = response.get_mut("securityDetails")
        && let Some(Value::Object(true_details)) = security_details(&peer)
    {
        details.extend(true_details);
    }
    Some(cdp::raw(&params))
}

/// Describes the origin's TLS session with the fields of CDP's `Network.SecurityDetails`.
fn security_details(peer: &Peer) -> Option<Value> {
    let (_, certificate) = X509Certificate::from_der(peer.certificate.as_ref()?).ok()?;
    let mut dns_names = Vec::new();
    if let Ok(Some(alternatives)) = certificate.subject_alternative_name() {
        for name in &alternatives.value.general_names {
            if let GeneralName::DNSName(name) = name {
                dns_names.push(*name);
            }
        }
    }
    Some(json!({
        "protocol": if peer.is_tls_13 { "TLS 1.3" } else { "TLS 1.2" },
        "subjectName": common_name(certificate.subject()).unwrap_or_default(),
        "issuer": common_name(certificate.issuer()).unwrap_or_default(),
        "sanList": dns_names,
        "validFrom": certificate.validity().not_before.timestamp(),
        "validTo": certificate.validity().not_after.timestamp(),
    }))
}

fn common_name(name: &X509Name<'_>) -> Option<String> {
    let first = name.iter_common_name().next()?;
    Some(first.as_str().ok()?.to_owned())
}
