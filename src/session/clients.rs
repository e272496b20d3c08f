//! The environment that leads each known client to our browser. `docs/clients.md` lists them.

use std::ffi::OsString;
use std::fs;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::json;
use url::Url;

use super::live_run::LiveRun;
use super::{playwright, runners, stand_in};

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
const DIVERTING_VARIABLES: [&str; 8] = [
    "PLAYWRIGHT_MCP_CDP_ENDPOINT",
    "PLAYWRIGHT_MCP_EXTENSION",
    "PW_TEST_CONNECT_WS_ENDPOINT",
    "AGENT_BROWSER_CDP",
    "AGENT_BROWSER_AUTO_CONNECT",
    "AGENT_BROWSER_PROVIDER",
    "AGENT_BROWSER_ENGINE",
    "SELENIUM_REMOTE_URL",
];
/// These replace a program's trusted roots, where Node's adds to them.
const TRUST_VARIABLES: [&str; 4] = ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO"];
/// Where clients look for their daemons. One that is already running has a browser of its own.
const DAEMON_FOLDERS: [(&str, &str); 3] = [
    ("AGENT_BROWSER_SOCKET_DIR", "agent-browser"),
    ("PWTEST_DAEMON_SESSION_DIR", "daemons"),
    ("PWTEST_SOCKETS_DIR", "s"),
];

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
        ("PYTHONPATH", runners::python_path(scratch).with_context(failed)?),
        ("CD4A_INTERNAL_DAEMON_SESSION_ID", format!("{:x}", std::process::id()).into()),
    ];
    set.extend(DAEMON_FOLDERS.map(|(name, folder)| (name, scratch.join(folder).into())));
    set.extend(devtools_mcp_settings(scratch).with_context(failed)?.map(|folder| ("PLUGIN_DATA", folder.into())));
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
            ("NODE_EXTRA_CA_CERTS", node_roots(run).with_context(failed)?.into()),
        ]);
        let bundle = all_roots(run).with_context(failed)?;
        set.extend(TRUST_VARIABLES.map(|name| (name, (&bundle).into())));
        // The proxy keeps requests away from our own ports.
        let endpoint = Url::parse(cdp_url)?;
        set.extend(["NO_PROXY", "no_proxy"].map(|name| (name, endpoint.authority().into())));
        unset.extend(["ALL_PROXY", "all_proxy"]);
    }
    set.extend(through_task_runners(run, &set).with_context(failed)?);
    Ok(set
        .into_iter()
        .map(|(name, value)| (name, Some(value)))
        .chain(unset.into_iter().map(|name| (name, None)))
        .collect())
}

/// Whether a process is a client's daemon, which would outlive the run with no browser.
pub(super) fn is_daemon(words: &[String]) -> bool {
    let is_script = |word: &String| {
        word.ends_with("/cliDaemon.js") || word.contains("chrome-devtools") && word.ends_with("/daemon/daemon.js")
    };
    let is_agent_browser =
        |program: &String| program.rsplit('/').next().is_some_and(|name| name.starts_with("agent-browser"));
    words.iter().take(3).any(is_script) || words.first().is_some_and(is_agent_browser)
}

/// The variables that even a task runner passes on, made to bring the others with them.
fn through_task_runners(run: &LiveRun, set: &[(&str, OsString)]) -> Result<[(&'static str, OsString); 2]> {
    let scratch = run.scratch.path();
    let values: serde_json::Map<_, _> =
        set.iter().map(|(name, value)| ((*name).into(), value.to_string_lossy().into())).collect();
    fs::write(scratch.join("environment.json"), serde_json::to_vec(&values)?)?;
    let mut preloads = vec![("lead.cjs", include_str!("lead.cjs")), runners::playwright_test(scratch)?];
    preloads.extend(run.settings.proxy_env.then_some(("node-proxy.cjs", include_str!("node-proxy.cjs"))));
    let mut options = Vec::new();
    for (name, source) in preloads {
        fs::write(scratch.join(name), source)?;
        options.push(format!("--require {}", json!(scratch.join(name).to_string_lossy())));
    }
    let options = options.join(" ");

    let names: Vec<_> = set.iter().map(|(name, _)| *name).chain(["NODE_OPTIONS"]).collect();
    let passed = ["testenv", "env_run_base"].map(|table| format!("{table}.pass_env+={}", names.join(",")));
    let users = |name| std::env::var_os(name).filter(|value| !value.is_empty());
    let joined = |parts: [Option<OsString>; 2], between: &str| {
        Vec::from_iter(parts.into_iter().flatten()).join(between.as_ref())
    };
    Ok([
        ("NODE_OPTIONS", joined([Some(options.into()), users("NODE_OPTIONS")], " ")),
        ("TOX_OVERRIDE", joined([users("TOX_OVERRIDE"), Some(passed.join(";").into())], ";")),
    ])
}

/// A folder with a copy of the user's chrome-devtools-mcp settings, if they name another browser, less that.
fn devtools_mcp_settings(scratch: &Path) -> Result<Option<PathBuf>> {
    const NAME: &str = "cd4a.config.json";
    let folder = |name| std::env::var_os(name).map(PathBuf::from);
    let configuration = folder("XDG_CONFIG_HOME").or(std::env::home_dir().map(|home| home.join(".config")));
    let places =
        [folder("PLUGIN_DATA").map(|data| data.join(NAME)), configuration.map(|all| all.join("cd4a/config.json"))];
    let users = places.into_iter().flatten().find_map(|path| fs::read(path).ok());
    let mut settings: serde_json::Map<_, _> =
        users.and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default();
    let before = settings.len();
    settings.retain(|name, _| {
        !["executablePath", "browserUrl", "wsEndpoint", "autoConnect", "userDataDir"].contains(&name.as_str())
    });
    if settings.len() == before {
        return Ok(None);
    }
    let data = scratch.join("plugin");
    fs::create_dir(&data)?;
    fs::write(data.join(NAME), serde_json::to_vec(&settings)?)?;
    Ok(Some(data))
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
