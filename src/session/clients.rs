//! Builds the environment variables that make each known client use our browser. A client is a program that drives a
//! browser, such as Playwright or Selenium. `docs/clients.md` lists them.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::net::SocketAddr;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use url::Url;

use super::live_run::LiveRun;
use super::{devtools_mcp, intended, playwright, preloads, proxy_variables, stand_in};

/// Our hidden command that is the command of a run which `start` opened.
pub(crate) const KEEPER_COMMAND: &str = "keep-open";
/// The file in the scratch folder that has the run's variables. The preloads read it too.
const VARIABLES_FILE: &str = "environment.json";
/// Each of these variables would attach a client to a browser that is not ours.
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

/// The variables that say where Playwright Test's reporters write.
const REPORT_VARIABLES: [&str; 4] = [
    "PLAYWRIGHT_BLOB_OUTPUT_FILE",
    "PLAYWRIGHT_HTML_OUTPUT_DIR",
    "PLAYWRIGHT_JSON_OUTPUT_FILE",
    "PLAYWRIGHT_JUNIT_OUTPUT_FILE",
];

/// How the command's environment differs from ours.
pub(super) struct Environment {
    pub(super) set: Vec<(&'static str, OsString)>,
    pub(super) unset: Vec<&'static str>,
}

/// The addresses at which the command reaches the run's proxy.
#[derive(Clone, Copy)]
pub(super) struct ProxyAddresses {
    /// Applies the whole policy. It is published as `WEBWITNESS_PROXY`.
    pub(super) strict: SocketAddr,
    /// The proxy in `HTTP_PROXY` and related variables. It enforces only production hosts and `deny` rules, unless
    /// `proxy_env` is set, in which case it is `strict`.
    pub(super) default: SocketAddr,
}

/// Writes the stand-in (our fake Chrome executable) and the Node.js and Python preloads to the run's scratch folder,
/// and returns the environment that makes the command use them.
pub(super) fn environment(run: &LiveRun, cdp_url: &str, proxies: ProxyAddresses) -> Result<Environment> {
    let scratch = run.scratch.path();
    let cannot_write = || format!("cannot write to {}; free some space there", scratch.display());
    let mut set = run_variables(run, cdp_url, proxies);
    set.extend(client_variables(run, proxies.default).with_context(cannot_write)?);
    set.extend(confirming_variables(run).with_context(cannot_write)?);
    warn_of_other_browsers(run);

    let endpoint = Url::parse(cdp_url)?;
    set.extend(proxy_variables::all(run, proxies.default, endpoint.authority()).with_context(cannot_write)?);
    let for_task_runners = task_runner_variables(run, &set).with_context(cannot_write)?;
    set.extend(for_task_runners);
    set.push(("PATH", preloads::install_shims(scratch).with_context(cannot_write)?));

    let mut unset = DIVERTING_VARIABLES.to_vec();
    if run.settings.proxy_env {
        unset.extend(["ALL_PROXY", "all_proxy"]);
    }
    Ok(Environment { set, unset })
}

/// Adds the run's variables to those that `command` has from a shell outside the run. The caller must be the run's own
/// command, and `stand_in` is in the run's scratch folder.
pub(super) fn pass_run_on(stand_in: &Path, command: &mut Command) -> Result<()> {
    let variables: HashMap<String, String> =
        serde_json::from_slice(&fs::read(stand_in.with_file_name(VARIABLES_FILE))?)?;
    command.envs(variables);
    for name in ["NODE_OPTIONS", "TOX_OVERRIDE"] {
        command.envs(std::env::var_os(name).map(|value| (name, value)));
    }
    let mut path = OsString::from(stand_in.with_file_name(preloads::SHIMS_FOLDER));
    if let Some((_, Some(of_shell))) = command.get_envs().find(|(name, _)| *name == "PATH") {
        path.push(":");
        path.push(of_shell);
    }
    command.env("PATH", path);
    for name in DIVERTING_VARIABLES {
        command.env_remove(name);
    }
    Ok(())
}

/// Whether a command line is that of a client's daemon, which would outlive the run with no browser.
pub(super) fn is_daemon(command_line: &[String]) -> bool {
    let Some(program) = command_line.first() else {
        return false;
    };
    let program_name = program.rsplit('/').next().unwrap_or_default();
    // The script is within the first three words, as in `node --flag daemon.js`.
    let mut possible_scripts = command_line.iter().take(3);
    program_name.starts_with("agent-browser")
        || possible_scripts.any(|path| playwright::is_daemon_script(path) || devtools_mcp::is_daemon_script(path))
}

/// Returns our own variables, which describe the run.
fn run_variables(run: &LiveRun, cdp_url: &str, proxies: ProxyAddresses) -> Vec<(&'static str, OsString)> {
    vec![
        ("WEBWITNESS_RUN_ID", run.writer.id().into()),
        ("WEBWITNESS_RUN_DIR", run.writer.dir().into()),
        ("WEBWITNESS_PROXY", format!("http://{}", proxies.strict).into()),
        (
            "WEBWITNESS_HIDDEN_PROXY",
            preloads::hidden_proxy(run, proxies.default).into(),
        ),
        ("WEBWITNESS_CA", run.ca_file.clone().into()),
        ("WEBWITNESS_CDP_URL", cdp_url.into()),
    ]
}

/// Returns the variables that point clients at the stand-in, and stop them from reusing a daemon that already has a
/// browser.
fn client_variables(run: &LiveRun, default_proxy: SocketAddr) -> Result<Vec<(&'static str, OsString)>> {
    let scratch = run.scratch.path();
    let stand_in = stand_in::install(scratch)?;
    let mut variables = playwright::variables(scratch, &stand_in)?;
    variables.push(("PYTHONPATH", preloads::install_for_python(run, default_proxy)?));
    variables.extend(devtools_mcp::variables(scratch)?);
    variables.push(("AGENT_BROWSER_SOCKET_DIR", scratch.join("agent-browser").into()));
    variables.extend(intended::variables(scratch, &stand_in)?);
    variables.push(("WEBWITNESS_BROWSER", stand_in.into()));
    Ok(variables)
}

/// In a run that confirms another's changes, lists the tests to run for the preloads. Returns the variables that keep
/// Playwright Test's reporters from overwriting the first run's reports.
fn confirming_variables(run: &LiveRun) -> Result<Vec<(&'static str, OsString)>> {
    if run.settings.only_tests.is_empty() {
        return Ok(Vec::new());
    }
    let mut tests = run.settings.only_tests.clone();
    for file in tests.iter_mut().filter_map(|test| test.file.as_mut()) {
        *file = std::path::absolute(&file)?.to_string_lossy().into();
    }
    let scratch = run.scratch.path();
    fs::write(scratch.join("only-tests.json"), serde_json::to_vec(&tests)?)?;
    Ok(REPORT_VARIABLES.map(|name| (name, scratch.join(name).into())).into())
}

/// Warns about each of the user's variables and Playwright settings that selects a browser other than ours.
fn warn_of_other_browsers(run: &LiveRun) {
    for name in DIVERTING_VARIABLES {
        if std::env::var_os(name).is_some() {
            run.writer.warn(format!(
                "{name} was unset for the command, since it names a browser that is not guarded"
            ));
        }
    }
    for warning in playwright::unguarded_browsers() {
        run.writer.warn(warning);
    }
}

/// Returns the variables that preserve `others` under a task runner that clears the environment. `NODE_OPTIONS` loads
/// our preload, which restores them from a file, and `TOX_OVERRIDE` tells tox to pass them on.
fn task_runner_variables(run: &LiveRun, others: &[(&str, OsString)]) -> Result<[(&'static str, OsString); 2]> {
    let scratch = run.scratch.path();
    let mut values = serde_json::Map::new();
    for (name, value) in others {
        values.insert((*name).into(), value.to_string_lossy().into());
    }
    fs::write(scratch.join(VARIABLES_FILE), serde_json::to_vec(&values)?)?;

    let mut node_options = OsString::from(preloads::install_for_node(scratch)?);
    if let Some(user_options) = non_empty_variable("NODE_OPTIONS") {
        node_options.push(" ");
        node_options.push(user_options);
    }

    let mut names: Vec<_> = others.iter().map(|(name, _)| *name).collect();
    names.push("NODE_OPTIONS");
    let names = names.join(",");
    let mut tox_override = OsString::new();
    if let Some(user_override) = non_empty_variable("TOX_OVERRIDE") {
        tox_override.push(user_override);
        tox_override.push(";");
    }
    tox_override.push(format!("testenv.pass_env+={names};env_run_base.pass_env+={names}"));

    Ok([("NODE_OPTIONS", node_options), ("TOX_OVERRIDE", tox_override)])
}

fn non_empty_variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}
