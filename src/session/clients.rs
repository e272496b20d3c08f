//! The environment that leads each known client to our browser. `docs/clients.md` lists them.

use std::ffi::OsString;
use std::fs;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use url::Url;

use super::live_run::LiveRun;
use super::{playwright, stand_in};

/// Variables to set, or to remove.
pub(super) type Environment = Vec<(&'static str, Option<OsString>)>;

const EXECUTABLE_VARIABLES: [&str; 7] = [
    "WEBWITNESS_BROWSER",
    "PLAYWRIGHT_MCP_EXECUTABLE_PATH",
    "AGENT_BROWSER_EXECUTABLE_PATH",
    "PUPPETEER_EXECUTABLE_PATH",
    "SE_BROWSER_PATH",
    "CHROME_PATH",
    "CHROME_BIN",
];
/// Each would attach a client to a browser that is not ours.
const DIVERTING_VARIABLES: [&str; 4] =
    ["PLAYWRIGHT_MCP_CDP_ENDPOINT", "PW_TEST_CONNECT_WS_ENDPOINT", "AGENT_BROWSER_CDP", "AGENT_BROWSER_AUTO_CONNECT"];
/// These replace a program's trusted roots, where Node's adds to them.
const TRUST_VARIABLES: [&str; 4] = ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO"];
const DAEMONS: &str = "agent-browser";

pub(super) fn environment(run: &LiveRun, cdp_url: &str, proxy: SocketAddr) -> Result<Environment> {
    let scratch = run.scratch.path();
    let failed = || format!("cannot write to {}; free some space there", scratch.display());
    let stand_in = stand_in::install(scratch).with_context(failed)?;
    let proxy = format!("http://{proxy}");
    let mut set: Vec<(_, OsString)> = vec![
        ("WEBWITNESS_RUN_ID", run.writer.id().into()),
        ("WEBWITNESS_RUN_DIR", run.writer.dir().into()),
        ("WEBWITNESS_PROXY", (&proxy).into()),
        ("WEBWITNESS_CA", (&run.ca_file).into()),
        ("WEBWITNESS_CDP_URL", cdp_url.into()),
        ("PLAYWRIGHT_BROWSERS_PATH", playwright::browsers_folder(scratch, &stand_in).with_context(failed)?.into()),
        ("PLAYWRIGHT_SKIP_BROWSER_GC", "1".into()),
        ("PLUGIN_DATA", devtools_mcp_settings(scratch, &stand_in).with_context(failed)?.into()),
        // A daemon that is already running has a browser of its own.
        ("AGENT_BROWSER_SOCKET_DIR", scratch.join(DAEMONS).into()),
    ];
    set.extend(EXECUTABLE_VARIABLES.map(|name| (name, (&stand_in).into())));
    // Playwright MCP would otherwise keep one profile for all runs.
    if std::env::var_os("PLAYWRIGHT_MCP_USER_DATA_DIR").is_none() {
        set.push(("PWMCP_PROFILES_DIR_FOR_TEST", scratch.join("profiles").into()));
    }
    let mut unset = DIVERTING_VARIABLES.to_vec();
    for name in DIVERTING_VARIABLES.into_iter().filter(|name| std::env::var_os(name).is_some()) {
        run.writer.warn(format!("{name} was unset for the command, since it names a browser that is not guarded"));
    }
    playwright::unguarded_browsers().into_iter().for_each(|warning| run.writer.warn(warning));
    if run.settings.proxy_env {
        set.extend(["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"].map(|name| (name, (&proxy).into())));
        set.extend([
            ("NODE_USE_ENV_PROXY", "1".into()),
            ("NODE_OPTIONS", node_options(scratch).with_context(failed)?),
            ("NODE_EXTRA_CA_CERTS", node_roots(run).with_context(failed)?.into()),
        ]);
        let bundle = all_roots(run).with_context(failed)?;
        set.extend(TRUST_VARIABLES.map(|name| (name, (&bundle).into())));
        // The proxy keeps requests away from our own ports.
        let endpoint = Url::parse(cdp_url)?;
        set.extend(["NO_PROXY", "no_proxy"].map(|name| (name, endpoint.authority().into())));
        unset.extend(["ALL_PROXY", "all_proxy"]);
    }
    Ok(set
        .into_iter()
        .map(|(name, value)| (name, Some(value)))
        .chain(unset.into_iter().map(|name| (name, None)))
        .collect())
}

/// agent-browser's daemon would wait for ever at a socket that is about to be removed, and
/// SIGTERM does not end one whose browser is gone.
pub(super) fn dismiss_daemons(scratch: &Path) {
    let files = scratch.join(DAEMONS).read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    for file in files.filter(|file| file.extension().is_some_and(|extension| extension == "pid")) {
        let pid = fs::read_to_string(file).ok().and_then(|text| text.trim().parse().ok()).filter(|pid| *pid > 1);
        let _ = pid.and_then(Pid::from_raw).map(|pid| kill_process(pid, Signal::KILL));
    }
}

/// chrome-devtools-mcp reads one settings file alone, so ours starts from the user's.
fn devtools_mcp_settings(scratch: &Path, stand_in: &Path) -> Result<PathBuf> {
    const NAME: &str = "cd4a.config.json";
    let folder = |name| std::env::var_os(name).map(PathBuf::from);
    let configuration = folder("XDG_CONFIG_HOME").or(std::env::home_dir().map(|home| home.join(".config")));
    let places =
        [folder("PLUGIN_DATA").map(|data| data.join(NAME)), configuration.map(|all| all.join("cd4a/config.json"))];
    let users = places.into_iter().flatten().find_map(|path| fs::read(path).ok());
    let mut settings =
        users.and_then(|json| serde_json::from_slice(&json).ok()).filter(Value::is_object).unwrap_or(json!({}));
    if let Value::Object(fields) = &mut settings {
        fields.retain(|name, _| {
            !["channel", "browserUrl", "wsEndpoint", "autoConnect", "userDataDir"].contains(&name.as_str())
        });
    }
    (settings["executablePath"], settings["isolated"]) = (stand_in.to_string_lossy().into(), true.into());
    let data = scratch.join("plugin");
    fs::create_dir(&data)?;
    fs::write(data.join(NAME), settings.to_string())?;
    Ok(data)
}

fn node_options(scratch: &Path) -> Result<OsString> {
    let preload = scratch.join("node-proxy.cjs");
    fs::write(&preload, include_str!("node-proxy.cjs"))?;
    let mut options = OsString::from(format!("--require {} ", json!(preload.to_string_lossy())));
    options.push(std::env::var_os("NODE_OPTIONS").unwrap_or_default());
    Ok(options)
}

fn node_roots(run: &LiveRun) -> Result<PathBuf> {
    let users = std::env::var_os("NODE_EXTRA_CA_CERTS").and_then(|path| fs::read_to_string(path).ok());
    with_our_root(run, "node-roots.pem", &users.unwrap_or_default())
}

/// Hosts that pass untouched show their real certificates, so the usual roots stay trusted.
fn all_roots(run: &LiveRun) -> Result<PathBuf> {
    let as_pem = |certificate: rustls::pki_types::CertificateDer<'_>| {
        let encoded = BASE64_STANDARD.encode(certificate);
        let lines: Vec<_> = encoded.as_bytes().chunks(64).map(String::from_utf8_lossy).collect();
        format!("-----BEGIN CERTIFICATE-----\n{}\n-----END CERTIFICATE-----\n", lines.join("\n"))
    };
    let usual: String = rustls_native_certs::load_native_certs().certs.into_iter().map(as_pem).collect();
    with_our_root(run, "roots.pem", &usual)
}

fn with_our_root(run: &LiveRun, name: &str, others: &str) -> Result<PathBuf> {
    let path = run.scratch.path().join(name);
    fs::write(&path, [run.proxy.ca_pem(), others].concat())?;
    Ok(path)
}
