//! Recognises an automated browser by its program and its flags.

use std::path::Path;

use url::Url;

use crate::session::processes;

/// The prefixes of each engine's executable names, as normalised by [`program_name`].
const NAME_PREFIXES: [(Engine, &[&str]); 3] = [
    (
        Engine::Chromium,
        &[
            "chrome",
            "chromium",
            "google-chrome",
            "headless_shell",
            "msedge",
            "microsoft-edge",
            "brave",
            "opera",
            "vivaldi",
        ],
    ),
    (Engine::Firefox, &["firefox", "nightly", "camoufox", "librewolf"]),
    (Engine::WebKit, &["minibrowser", "epiphany"]),
];
/// The words that may follow such a prefix. Any other word means another program, as in `chrome-devtools-mcp`.
const NAME_SUFFIXES: [&str; 13] = [
    "browser", "bin", "stable", "beta", "dev", "unstable", "canary", "esr", "wrapper", "headless", "shell", "for",
    "testing",
];
/// Files next to an executable that identify its engine even if it has been renamed.
const ENGINE_FILES: [(Engine, &str); 2] = [(Engine::Chromium, "resources.pak"), (Engine::Firefox, "libxul.so")];
/// The flags that let another program control a browser.
const DEBUGGING_FLAGS: [&str; 6] = [
    "remote-debugging-pipe",
    "remote-debugging-port",
    "juggler-pipe",
    "marionette",
    "inspector-pipe",
    "automation",
];
const HEADLESS_FLAGS: [&str; 2] = ["headless", "screenshot"];
/// The flags of a browser's helper processes, and those that only print its version.
const NOT_A_BROWSER_FLAGS: [&str; 4] = ["type", "contentproc", "version", "product-version"];
const INTERPRETERS: [&str; 6] = ["sh", "bash", "dash", "zsh", "node", "python3"];
/// A wrapper script whose lower-cased text contains one of these is assumed to launch our browser.
const STAND_IN_SIGNS: [&str; 5] = [
    "webwitness",
    "_executable_path",
    "se_browser_path",
    "$chrome_bin",
    "$chrome_path",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Engine {
    Chromium,
    Firefox,
    WebKit,
}

pub(super) struct AutomatedBrowser {
    pub(super) engine: Engine,
    /// The path of the executable, or of the script that launches it.
    pub(super) program: String,
    pub(super) flags: Flags,
}

/// The flags of a command line, without their leading dashes.
pub(super) struct Flags(Vec<String>);

/// Identifies a process as an automated browser, or returns `None`. Its executable and environment are read only if the
/// command line is not conclusive.
pub(super) fn recognise(pid: i32, command_line: &[String]) -> Option<AutomatedBrowser> {
    let (executable, flags) = split_command_line(command_line)?;
    if flags.has_any(&NOT_A_BROWSER_FLAGS) {
        return None;
    }
    let is_interpreter = INTERPRETERS.contains(&program_name(executable).as_str());
    let script = if is_interpreter { command_line.get(1) } else { None };
    let program = script.map_or(executable, String::as_str);
    let name = program_name(program);
    let named_engine = engine_by_name(&name);

    let is_debugged = flags.has_any(&DEBUGGING_FLAGS);
    let is_headless = flags.has_any(&HEADLESS_FLAGS)
        || name.contains("headless")
        || (named_engine == Some(Engine::Firefox) && has_firefox_headless_variable(pid));
    if !is_debugged && !is_headless {
        return None;
    }

    let engine = match named_engine {
        Some(engine) => engine,
        None if flags.has_any(&["inspector-pipe"]) && script.is_none() => Engine::WebKit,
        None => engine_by_executable(&processes::executable(pid)?, is_debugged)?,
    };
    if let Some(script) = script {
        let path = processes::working_dir(pid)?.join(script);
        if !launches_another_browser(&path) {
            return None;
        }
    }
    Some(AutomatedBrowser {
        engine,
        program: program.into(),
        flags,
    })
}

/// Returns the last part of a program's path, in lower case and with `-` for each space.
pub(super) fn program_name(path: &str) -> String {
    let file_name = path.rsplit('/').next().unwrap_or_default();
    file_name.to_lowercase().replace(' ', "-")
}

impl AutomatedBrowser {
    /// Returns the port of the browser's proxy, if that is on loopback and no other flag overrides it.
    pub(super) fn proxy_port(&self) -> Option<u16> {
        if self.flags.has_any(&["no-proxy-server", "proxy-pac-url"]) {
            return None;
        }
        let authority = self.flags.value("proxy-server")?.trim_start_matches("http://");
        let url = Url::parse(&format!("http://{authority}")).ok()?;
        match url.host_str() {
            Some("127.0.0.1" | "localhost") => url.port(),
            _ => None,
        }
    }

    /// Whether some requests bypass the proxy. By default Chromium bypasses it for loopback, and only a bypass list of
    /// exactly `<-loopback>` leaves no exception.
    pub(super) fn bypasses_its_proxy(&self) -> bool {
        self.flags.value("proxy-bypass-list") != Some("<-loopback>")
    }
}

impl Flags {
    pub(super) fn has_any(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.value(name).is_some())
    }

    /// Returns the value of the last flag with this name, which is empty for a flag that has no value.
    fn value(&self, name: &str) -> Option<&str> {
        self.0.iter().rev().find_map(|flag| {
            // If the command line was rewritten as one string, a URL may follow the flag after a space.
            let flag = flag.split(' ').next()?;
            match flag.strip_prefix(name)? {
                "" => Some(""),
                rest => rest.strip_prefix('='),
            }
        })
    }
}

/// Splits a command line into its executable and its flags.
fn split_command_line(command_line: &[String]) -> Option<(&str, Flags)> {
    let (first, arguments) = command_line.split_first()?;
    let mut executable = first.as_str();
    let mut flags: Vec<&str> = arguments.iter().filter_map(|word| word.strip_prefix('-')).collect();
    // Chromium rewrites its command line as one string.
    if arguments.is_empty()
        && let Some((before_flags, rest)) = first.split_once(" -")
    {
        executable = before_flags;
        flags = rest.split(" -").collect();
    }
    let flags = flags.into_iter().map(|flag| flag.trim_start_matches('-').to_owned());
    Some((executable, Flags(flags.collect())))
}

fn has_firefox_headless_variable(pid: i32) -> bool {
    processes::environment(pid)
        .iter()
        .any(|variable| variable.starts_with("MOZ_HEADLESS="))
}

fn engine_by_name(name: &str) -> Option<Engine> {
    for (engine, prefixes) in NAME_PREFIXES {
        if prefixes.iter().any(|prefix| is_browser_name(name, prefix)) {
            return Some(engine);
        }
    }
    None
}

/// Whether `name` is `prefix` followed by zero or more [`NAME_SUFFIXES`], as in `google-chrome-stable`.
fn is_browser_name(name: &str, prefix: &str) -> bool {
    let Some(rest) = name.strip_prefix(prefix) else {
        return false;
    };
    match rest.strip_prefix('-') {
        Some(suffixes) => suffixes.split('-').all(|suffix| NAME_SUFFIXES.contains(&suffix)),
        None => rest.is_empty(),
    }
}

/// Finds the engine from the real executable's name, or from the files beside it.
fn engine_by_executable(executable: &Path, is_debugged: bool) -> Option<Engine> {
    if let Some(engine) = engine_by_name(&program_name(&executable.to_string_lossy())) {
        return Some(engine);
    }
    // Electron apps have these files too, and one may be acting as Node.js for a script that takes `--headless`. So the
    // files count only together with a debugging flag.
    if !is_debugged {
        return None;
    }
    let (engine, _) = ENGINE_FILES
        .iter()
        .find(|(_, file)| executable.with_file_name(file).exists())?;
    Some(*engine)
}

/// Whether a wrapper script, such as `/usr/bin/google-chrome`, launches a browser other than ours. It is false if the
/// script cannot be read.
fn launches_another_browser(script: &Path) -> bool {
    let Ok(bytes) = std::fs::read(script) else {
        return false;
    };
    let text = String::from_utf8_lossy(&bytes).to_lowercase();
    !STAND_IN_SIGNS.iter().any(|sign| text.contains(sign))
}

#[cfg(test)]
mod tests {
    use super::Engine::{Chromium, Firefox, WebKit};
    use super::recognise;

    #[test]
    fn a_browser_counts_only_when_it_is_automated() {
        const CHROME: &str = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome";
        for (words, engine) in [
            (
                &["/opt/google/chrome/chrome", "--remote-debugging-pipe"][..],
                Some(Chromium),
            ),
            (
                &["/usr/lib/chromium/chromium --no-sandbox --headless=new http://app.test/"],
                Some(Chromium),
            ),
            (&[CHROME, "--remote-debugging-port=0"], Some(Chromium)),
            (&["/x/Google Chrome for Testing", "--headless"], Some(Chromium)),
            (&["/x/chrome-headless-shell", "http://app.test/"], Some(Chromium)),
            (&["microsoft-edge-beta", "-headless"], Some(Chromium)),
            (&["/usr/lib/firefox-esr/firefox-esr", "--marionette"], Some(Firefox)),
            (&["firefox", "-no-remote", "-juggler-pipe"], Some(Firefox)),
            (&["/x/MiniBrowser", "--automation"], Some(WebKit)),
            (
                &["/x/Playwright.app/Contents/MacOS/Playwright", "--inspector-pipe"],
                Some(WebKit),
            ),
            (&[CHROME, "http://app.test/--headless"], None),
            (&["firefox", "--new-tab", "http://app.test/"], None),
            (&["chromium", "--type=renderer", "--remote-debugging-pipe"], None),
            (&["chromium", "--headless", "--version"], None),
            (&["chromedriver", "--headless"], None),
            (&["chrome-devtools-mcp", "--headless"], None),
            (&["soffice", "--headless"], None),
            (
                &["node", "/x/playwright", "--headless", "--remote-debugging-port=9222"],
                None,
            ),
            (&["timeout", "5", "chromium", "--headless"], None),
        ] {
            let words: Vec<_> = words.iter().map(|word| (*word).to_owned()).collect();
            assert_eq!(
                recognise(i32::MAX, &words).map(|browser| browser.engine),
                engine,
                "{words:?}"
            );
        }
    }
}
