//! A request for a browser: the command line, environment and working directory that a client or webwitness chose.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use url::Url;

use crate::model::run::is_display_flag;

/// The flags of a browser that webwitness launches itself.
const OWN_FLAGS: [&str; 12] = [
    // A page that comes back from this cache would repeat all its console messages.
    "--disable-back-forward-cache",
    "--headless",
    "--window-size=1280,860",
    "--hide-scrollbars",
    "--mute-audio",
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-dev-shm-usage",
    "--disable-popup-blocking",
    "--password-store=basic",
    "--use-mock-keychain",
];

/// Each of these flags makes the browser load a page, output its DOM, a screenshot or a PDF, and exit.
pub(super) const COMMAND_FLAGS: [&str; 3] = ["dump-dom", "screenshot", "print-to-pdf"];

/// The test runners whose tests announce themselves, each with a variable that it sets in its workers.
const WORKER_VARIABLES: [(&str, &str); 2] = [
    ("TEST_WORKER_INDEX", "Playwright Test"),
    ("PYTEST_CURRENT_TEST", "pytest"),
];

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Launch {
    pub(super) arguments: Vec<String>,
    pub(super) environment: BTreeMap<String, String>,
    /// The working directory, against which the paths in `arguments` are resolved.
    pub(super) directory: PathBuf,
    /// A path that shows which browser the client would have launched by itself.
    pub(crate) intended: Option<PathBuf>,
    /// Whether webwitness itself asked for the browser.
    pub(super) is_own: bool,
}

/// A command-line flag, without its dashes.
pub(super) struct Flag<'a> {
    pub(super) name: &'a str,
    /// The text after `=`, which is empty if there is none.
    pub(super) value: &'a str,
}

impl Launch {
    /// A launch for a browser that webwitness drives itself. `display_flags`, if given, replace the default flags that
    /// affect rendering.
    pub(crate) fn own(display_flags: Option<&[String]>) -> Self {
        let mut arguments: Vec<String> = OWN_FLAGS.map(String::from).into();
        if let Some(display_flags) = display_flags {
            arguments.retain(|flag| !is_display_flag(flag));
            arguments.extend(display_flags.iter().filter(|flag| is_display_flag(flag)).cloned());
        }
        arguments.push("about:blank".into());
        Self {
            is_own: true,
            ..Self::asked(arguments)
        }
    }

    /// A client's launch, with this process's working directory and those of its environment variables that are valid
    /// Unicode.
    pub(crate) fn asked(arguments: Vec<String>) -> Self {
        let mut environment = BTreeMap::new();
        for (name, value) in std::env::vars_os() {
            if let Ok(name) = name.into_string()
                && let Ok(value) = value.into_string()
            {
                environment.insert(name, value);
            }
        }
        Self {
            arguments,
            environment,
            directory: std::env::current_dir().unwrap_or("/".into()),
            intended: None,
            is_own: false,
        }
    }

    /// The flags that affect how pages look.
    pub(crate) fn display_flags(&self) -> Vec<String> {
        self.arguments
            .iter()
            .filter(|flag| is_display_flag(flag))
            .cloned()
            .collect()
    }

    /// The value of the last flag with this name. It is the empty string if the flag has no value.
    pub(crate) fn flag(&self, wanted: &str) -> Option<&str> {
        let mut flags = self.arguments.iter().filter_map(|argument| Flag::parse(argument));
        flags.rfind(|flag| flag.name == wanted).map(|flag| flag.value)
    }

    /// Whether the browser is asked to do one thing and exit, as with `--screenshot`.
    pub(crate) fn is_command(&self) -> bool {
        COMMAND_FLAGS.iter().any(|command| self.flag(command).is_some())
    }

    /// The address of the first page on the command line, which may be given as a file, a URL or a host.
    pub(crate) fn address(&self) -> Option<String> {
        let page = self.arguments.iter().find(|argument| Flag::parse(argument).is_none())?;
        let path = self.directory.join(page);
        if let Ok(file_url) = Url::from_file_path(&path)
            && path.exists()
        {
            return Some(file_url.into());
        }
        let is_url = page.contains("://") || page.starts_with("data:") || page.starts_with("about:");
        Some(if is_url { page.clone() } else { format!("http://{page}") })
    }

    /// The path that a flag names, or else `default`, resolved against the working directory.
    pub(crate) fn path(&self, flag: &str, default: &str) -> PathBuf {
        let named = self.flag(flag).filter(|path| !path.is_empty());
        self.directory.join(named.unwrap_or(default))
    }

    /// The folder that `--user-data-dir` names.
    pub(crate) fn profile(&self) -> Option<PathBuf> {
        self.flag("user-data-dir").map(|path| self.directory.join(path))
    }

    /// Whether `--proxy-server` just repeats `HTTP_PROXY`, which points at this run's own proxy.
    pub(super) fn proxy_flag_repeats_env_var(&self) -> bool {
        let Some(variable) = self.environment.get("HTTP_PROXY") else {
            return false;
        };
        self.flag("proxy-server")
            .is_some_and(|proxy| proxy.trim_end_matches('/') == variable)
    }

    /// The test runner in whose worker the client is. A worker that is around the whole run does not count.
    pub(crate) fn test_runner(&self) -> Option<&'static str> {
        let is_set_inside = |name: &str| {
            let outside = std::env::var(name).ok();
            self.environment
                .get(name)
                .is_some_and(|value| Some(value) != outside.as_ref())
        };
        let (_, runner) = WORKER_VARIABLES.into_iter().find(|(name, _)| is_set_inside(name))?;
        Some(runner)
    }

    /// Whether the browser could open a window.
    pub(super) fn has_display(&self) -> bool {
        let is_set = |name: &str| self.environment.get(name).is_some_and(|value| !value.is_empty());
        cfg!(target_os = "macos") || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")
    }
}

impl<'a> Flag<'a> {
    /// Reads an argument as Chromium does, which trims it and accepts one dash as well as two. Returns `None` for an
    /// argument that is not a flag, which Chromium treats as a URL.
    pub(super) fn parse(argument: &'a str) -> Option<Self> {
        let flag = argument.trim().strip_prefix('-')?.trim_start_matches('-');
        let (name, value) = flag.split_once('=').unwrap_or((flag, ""));
        Some(Self { name, value })
    }
}
