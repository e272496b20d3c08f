//! Finds the *intended* browser: the one that a client would have launched without webwitness. The run prefers it to
//! its own choice, so that a suite's screenshots match and its browser changes only when the project says so.
//!
//! The path by which a client calls the stand-in shows which it meant. Where no path can, the preload adds a flag.

use std::ffi::OsString;
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use super::command_socket::protocol::SOCKET_NAME;
use super::playwright::BROWSERS_FOLDER;
use crate::record::browser::playwright_cache;

/// `preloads/channels.cjs` names the browser with this flag.
const FLAG: &str = "--webwitness-intended=";
/// The folder in the scratch folder that has a link to the stand-in for each variable that the user had set.
const VARIABLES_FOLDER: &str = "named";
/// The variables from which clients take the path of the browser to launch.
const VARIABLES: [&str; 6] = [
    "PLAYWRIGHT_MCP_EXECUTABLE_PATH",
    "AGENT_BROWSER_EXECUTABLE_PATH",
    "PUPPETEER_EXECUTABLE_PATH",
    "SE_BROWSER_PATH",
    "CHROME_PATH",
    "CHROME_BIN",
];

/// Points each client's variable at the stand-in. One that the user had set gets a link of its own.
pub(super) fn variables(scratch: &Path, stand_in: &Path) -> io::Result<Vec<(&'static str, OsString)>> {
    let mut variables = Vec::new();
    for name in VARIABLES {
        let mut path = stand_in.to_owned();
        if named_in(name).is_some() {
            let folder = scratch.join(VARIABLES_FOLDER).join(name);
            std::fs::create_dir_all(&folder)?;
            path = folder.join("chrome");
            symlink(stand_in, &path)?;
        }
        variables.push((name, path.into()));
    }
    Ok(variables)
}

/// Runs in the stand-in. Removes our flag from `arguments`, and returns its path, or else `called_as`.
pub(super) fn take_from(arguments: &mut Vec<String>, called_as: PathBuf) -> PathBuf {
    let flag = arguments.extract_if(.., |argument| argument.starts_with(FLAG)).last();
    flag.map_or(called_as, |flag| flag[FLAG.len()..].into())
}

/// Runs in the run, which has the user's own variables. Turns what [`take_from`] returned into an installed program.
pub(super) fn resolve(scratch: &Path, path: &Path) -> Option<PathBuf> {
    if let Ok(in_browsers_folder) = path.strip_prefix(scratch.join(BROWSERS_FOLDER)) {
        return real_browser(&playwright_cache()?.join(in_browsers_folder));
    }
    if let Ok(link) = path.strip_prefix(scratch.join(VARIABLES_FOLDER)) {
        return named_in(link.parent()?.to_str()?);
    }
    real_browser(path)
}

/// The first browser that one of the user's variables names, for a machine that has no other.
pub(super) fn any_named() -> Option<PathBuf> {
    VARIABLES.into_iter().find_map(named_in)
}

fn named_in(variable: &str) -> Option<PathBuf> {
    real_browser(Path::new(&std::env::var_os(variable)?))
}

/// Returns the program, unless it is missing or is the stand-in of this run or of one around it.
fn real_browser(path: &Path) -> Option<PathBuf> {
    let program = which::which(path).ok()?;
    let is_stand_in = program.canonicalize().ok()?.with_file_name(SOCKET_NAME).exists();
    (!is_stand_in).then_some(program)
}
