//! The environment variables that point the command's programs at our proxy, and make them trust its CA when it
//! intercepts TLS.

use std::ffi::OsString;
use std::fs;
use std::net::SocketAddr;
use std::process::Command;

use anyhow::Result;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rustls::pki_types::CertificateDer;

use super::live_run::LiveRun;
use crate::config::Settings;
use crate::proxy::http::TRUST_VARIABLES;

pub(super) const PROXY_VARIABLES: [&str; 4] = ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"];
/// The length of a line of base64 in a PEM file.
const PEM_LINE_BYTES: usize = 64;

/// Returns every variable to set. `cdp_endpoint` is the host and port of our own DevTools endpoint. It goes in
/// `NO_PROXY`, because the proxy blocks requests to it.
pub(super) fn all(run: &LiveRun, proxy: SocketAddr, cdp_endpoint: &str) -> Result<Vec<(&'static str, OsString)>> {
    let settings = &run.settings;
    let mut variables = Vec::new();
    for name in PROXY_VARIABLES {
        variables.push((name, format!("http://{proxy}").into()));
    }
    // The user's own `NO_PROXY` is not passed on. It applies only when our proxy forwards to the user's upstream proxy.
    for name in ["NO_PROXY", "no_proxy"] {
        variables.push((name, cdp_endpoint.into()));
    }
    if settings.proxy_env {
        variables.push(("NODE_USE_ENV_PROXY", "1".into()));
    }
    if settings.policy.has_prohibitions() && !settings.isolate {
        variables.push(("JAVA_TOOL_OPTIONS", java_options(proxy)));
    }
    if settings.proxy_env || settings.policy.has_prohibitions() {
        variables.extend(trust_variables(run)?);
    } else if let Some(file) = std::env::var_os("NODE_EXTRA_CA_CERTS") {
        // The value is unchanged. It is listed so that the Node.js preload can tell whether a script changes it later.
        variables.push(("NODE_EXTRA_CA_CERTS", file));
    }
    Ok(variables)
}

/// Java ignores the proxy variables, so it needs system properties. It prints `JAVA_TOOL_OPTIONS` on stderr at
/// start-up, so the caller sets that only if the policy has something to enforce.
fn java_options(proxy: SocketAddr) -> OsString {
    let host = proxy.ip();
    let port = proxy.port();
    let mut options = OsString::new();
    for scheme in ["http", "https"] {
        options.push(format!("-D{scheme}.proxyHost={host} -D{scheme}.proxyPort={port} "));
    }
    options.push("-Dhttp.nonProxyHosts= ");
    if let Some(user_options) = std::env::var_os("JAVA_TOOL_OPTIONS") {
        options.push(user_options);
    }
    options
}

/// Returns the CA bundle variables, such as `SSL_CERT_FILE`. Each points to a new file with our CA certificate,
/// followed by the certificates that its programs trusted before.
fn trust_variables(run: &LiveRun) -> Result<Vec<(&'static str, OsString)>> {
    let system_certificates = rustls_native_certs::load_native_certs().certs;
    let system: String = system_certificates.iter().map(as_pem).collect();
    let mut variables = Vec::new();
    for name in TRUST_VARIABLES {
        let Some(others) = other_authorities(name, system.as_bytes(), &run.settings) else {
            continue;
        };
        let file = run.scratch.path().join(format!("{}.pem", name.to_lowercase()));
        fs::write(&file, [run.proxy.ca_pem().as_bytes(), &others].concat())?;
        variables.push((name, file.into()));
    }
    Ok(variables)
}

/// Returns the certificates that a variable's bundle needs besides our CA, or `None` if the variable can stay unset.
fn other_authorities(variable: &str, system: &[u8], settings: &Settings) -> Option<Vec<u8>> {
    if let Some(user_file) = std::env::var_os(variable)
        && let Ok(from_user) = fs::read(user_file)
    {
        if settings.proxy_env {
            return Some([system, &from_user].concat());
        }
        return Some(from_user);
    }
    match variable {
        // This variable adds to a program's default CAs, whereas the others replace them.
        "NODE_EXTRA_CA_CERTS" => Some(Vec::new()),
        "SSL_CERT_FILE" => Some(system.to_vec()),
        "REQUESTS_CA_BUNDLE" | "CURL_CA_BUNDLE" if settings.proxy_env => Some(system.to_vec()),
        "GIT_SSL_CAINFO" if settings.proxy_env || settings.policy.tells_requests_apart() => {
            Some([system, &authorities_in_git_config()].concat())
        }
        _ => None,
    }
}

/// Reads the files that git's `http.sslCAInfo` settings name, because `GIT_SSL_CAINFO` overrides those settings.
fn authorities_in_git_config() -> Vec<u8> {
    let Ok(output) = Command::new("git")
        .args(["config", "--path", "--get-regexp", r"^http\.(.*\.)?sslcainfo$"])
        .output()
    else {
        return Vec::new();
    };
    let mut files = Vec::new();
    for setting in String::from_utf8_lossy(&output.stdout).lines() {
        if let Some((_key, path)) = setting.split_once(' ')
            && let Ok(pem) = fs::read(path)
        {
            files.push(pem);
        }
    }
    files.join(&b'\n')
}

fn as_pem(certificate: &CertificateDer<'_>) -> String {
    let encoded = BASE64_STANDARD.encode(certificate);
    let lines: Vec<_> = encoded
        .as_bytes()
        .chunks(PEM_LINE_BYTES)
        .map(String::from_utf8_lossy)
        .collect();
    format!(
        "-----BEGIN CERTIFICATE-----\n{}\n-----END CERTIFICATE-----\n",
        lines.join("\n")
    )
}
