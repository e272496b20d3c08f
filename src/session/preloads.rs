//! Installs the preloads: code that is injected into the command's Node.js and Python processes through `NODE_OPTIONS`
//! and `PYTHONPATH`. They redirect clients to our browser, report when tests begin and end, and check each TCP
//! connection with the run before it is opened.

use std::ffi::OsString;
use std::fs::{self, Permissions};
use std::net::SocketAddr;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use anyhow::Result;
use serde_json::json;

use super::live_run::LiveRun;
use super::proxy_variables::PROXY_VARIABLES;

/// The folder of the shims, within the scratch folder.
pub(super) const SHIMS_FOLDER: &str = "bin";
/// The name and content of each file that is written to the scratch folder for Node.js.
const NODE_FILES: [(&str, &str); 10] = [
    ("node-options.cjs", include_str!("preloads/node-options.cjs")),
    ("preload.cjs", include_str!("preloads/preload.cjs")),
    ("run.cjs", include_str!("preloads/run.cjs")),
    ("connections.cjs", include_str!("preloads/connections.cjs")),
    ("requests.cjs", include_str!("preloads/requests.cjs")),
    ("axios.cjs", include_str!("preloads/axios.cjs")),
    ("channels.cjs", include_str!("preloads/channels.cjs")),
    ("chrome-devtools.cjs", include_str!("preloads/chrome-devtools.cjs")),
    ("playwright.cjs", include_str!("preloads/playwright.cjs")),
    ("playwright-test.cjs", include_str!("preloads/playwright-test.cjs")),
];
/// The path and content of each file that is written to the scratch folder's `python` folder.
const PYTHON_FILES: [(&str, &str); 5] = [
    ("sitecustomize.py", include_str!("preloads/sitecustomize.py")),
    (
        "webwitness_connections.py",
        include_str!("preloads/webwitness_connections.py"),
    ),
    (
        "plugin/webwitness_pytest.py",
        include_str!("preloads/webwitness_pytest.py"),
    ),
    (
        "plugin/webwitness.dist-info/entry_points.txt",
        "[pytest11]\nwebwitness = webwitness_pytest\n",
    ),
    (
        "plugin/webwitness.dist-info/METADATA",
        concat!("Name: webwitness\nVersion: ", env!("CARGO_PKG_VERSION"), "\n"),
    ),
];

/// The programs that are wrapped by `preloads/shim.sh`, through a folder at the front of `PATH`.
const SHIMMED_PROGRAMS: [&str; 5] = ["node", "python", "python3", "pytest", "curl"];

/// Writes the files for Node.js, and returns the option for `NODE_OPTIONS` that loads them. There is only one option,
/// because tools that parse that variable keep one `--require`.
pub(super) fn install_for_node(scratch: &Path) -> Result<String> {
    symlink(std::env::current_exe()?, scratch.join("webwitness"))?;
    for (name, source) in NODE_FILES {
        fs::write(scratch.join(name), source)?;
    }
    Ok(require_option(scratch, "preload.cjs"))
}

/// Writes the files for Python, and returns the `PYTHONPATH` that loads them. `proxy` is the one that we name in the
/// proxy variables.
pub(super) fn install_for_python(run: &LiveRun, proxy: SocketAddr) -> Result<OsString> {
    let folder = run.scratch.path().join("python");
    fs::create_dir_all(folder.join("plugin/webwitness.dist-info"))?;
    for (name, source) in PYTHON_FILES {
        fs::write(folder.join(name), source)?;
    }
    let http_purpose = if run.settings.proxy_env { "unknown" } else { "http" };
    let authority = if run.settings.policy.has_prohibitions() {
        run.proxy.ca_pem()
    } else {
        ""
    };
    // `preloads/webwitness_run.pyi` documents these constants. A JSON string is also a valid Python literal.
    let constants = format!(
        "HIDDEN_PROXY = {}\nHTTP_PURPOSE = {}\nAUTHORITY = {}\n",
        json!(hidden_proxy(run, proxy)),
        json!(http_purpose),
        json!(authority),
    );
    fs::write(folder.join("webwitness_run.py"), constants)?;
    Ok(prepend_to_variable("PYTHONPATH", &folder))
}

/// Returns the proxy URL that the preloads should hide from axios and urllib, or an empty string to hide nothing. The
/// preloads check those libraries' connections anyway, and going through a proxy would change their errors.
pub(super) fn hidden_proxy(run: &LiveRun, proxy: SocketAddr) -> String {
    let is_set = |name: &str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let user_has_proxy = PROXY_VARIABLES
        .into_iter()
        .chain(["ALL_PROXY", "all_proxy"])
        .any(is_set);
    if run.settings.proxy_env || user_has_proxy {
        String::new()
    } else {
        format!("http://{proxy}")
    }
}

/// Writes a shim for each of [`SHIMMED_PROGRAMS`] that the user has, and returns a `PATH` on which the shims come first.
pub(super) fn install_shims(scratch: &Path) -> Result<OsString> {
    let folder = scratch.join(SHIMS_FOLDER);
    fs::create_dir(&folder)?;
    let shim = include_str!("preloads/shim.sh")
        .replace("SHIMS", &shlex::try_quote(&folder.to_string_lossy())?)
        .replace("SCRATCH", &shlex::try_quote(&scratch.to_string_lossy())?)
        .replace(
            "REQUIRE_PRELOAD",
            &shlex::try_quote(&require_option(scratch, "preload.cjs"))?,
        )
        .replace(
            "REQUIRE_CONNECTIONS",
            &shlex::try_quote(&require_option(scratch, "connections.cjs"))?,
        );
    for program in SHIMMED_PROGRAMS {
        if which::which(program).is_ok() {
            let path = folder.join(program);
            fs::write(&path, &shim)?;
            fs::set_permissions(&path, Permissions::from_mode(0o700))?;
        }
    }
    Ok(prepend_to_variable("PATH", &folder))
}

/// Returns the option that makes Node.js preload one of our modules.
fn require_option(scratch: &Path, module: &str) -> String {
    format!("--require {}", json!(scratch.join(module).to_string_lossy()))
}

/// Returns the user's value of a variable that lists folders, with `folder` put first.
fn prepend_to_variable(variable: &str, folder: &Path) -> OsString {
    let mut folders = OsString::from(folder);
    if let Some(user_folders) = std::env::var_os(variable).filter(|value| !value.is_empty()) {
        folders.push(":");
        folders.push(user_folders);
    }
    folders
}
