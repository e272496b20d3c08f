//! Tells an automated browser by its program and its flags.

use std::path::{Path, PathBuf};

use url::Url;

use crate::session::processes;

/// How programs' names start, in lower case and with `-` for a space.
const NAMES: [(Engine, &[&str]); 3] = [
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
/// What may follow such a start. Other endings name other programs, as `chrome-devtools-mcp` does.
const ENDINGS: [&str; 13] = [
    "browser", "bin", "stable", "beta", "dev", "unstable", "canary", "esr", "wrapper", "headless", "shell", "for",
    "testing",
];
/// Files beside an executable that give its engine away, whatever it is called.
const NEIGHBOURS: [(Engine, &str); 2] = [(Engine::Chromium, "resources.pak"), (Engine::Firefox, "libxul.so")];
const DEBUGGING_FLAGS: [&str; 6] =
    ["remote-debugging-pipe", "remote-debugging-port", "juggler-pipe", "marionette", "inspector-pipe", "automation"];
const HEADLESS_FLAGS: [&str; 2] = ["headless", "screenshot"];
const INTERPRETERS: [&str; 6] = ["sh", "bash", "dash", "zsh", "node", "python3"];
/// A script that names one of these hands on to the stand-in, or is the stand-in.
const SIGNS_OF_US: [&str; 5] = ["webwitness", "_executable_path", "se_browser_path", "$chrome_bin", "$chrome_path"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Engine {
    Chromium,
    Firefox,
    WebKit,
}

pub(super) struct AutomatedBrowser {
    pub(super) engine: Engine,
    pub(super) program: String,
    /// Without their dashes.
    flags: Vec<String>,
}

/// `words` is the process's command line. The system is asked more only where that leaves a doubt.
pub(super) fn recognise(pid: i32, words: &[String]) -> Option<AutomatedBrowser> {
    let (program, flags) = match words {
        // Chromium makes one string of its command line.
        [title] => title.split_once(" -").map_or((&**title, Vec::new()), |(it, rest)| (it, rest.split(" -").collect())),
        [program, rest @ ..] => (&**program, rest.iter().filter_map(|word| word.strip_prefix('-')).collect()),
        [] => return None,
    };
    let flags = flags.into_iter().map(|flag| flag.trim_start_matches('-').to_owned()).collect();
    let mut browser = AutomatedBrowser { engine: Engine::Chromium, program: program.into(), flags };
    // Its helpers have a type, and asking for its version starts nothing.
    if browser.has_any(&["type", "contentproc", "version", "product-version"]) {
        return None;
    }
    let is_debugged = browser.has_any(&DEBUGGING_FLAGS);
    let script = words.get(1).filter(|_| INTERPRETERS.contains(&&*name_of(program)));
    browser.program = script.cloned().unwrap_or(browser.program);
    let name = name_of(&browser.program);
    let is_headless = browser.has_any(&HEADLESS_FLAGS) || name.contains("headless");
    browser.engine = match engine_named(&name) {
        Some(Engine::Firefox) if processes::environment(pid).iter().any(|it| it.starts_with("MOZ_HEADLESS=")) => {
            Engine::Firefox
        }
        _ if !is_debugged && !is_headless => return None,
        Some(engine) => engine,
        None if browser.has_any(&["inspector-pipe"]) && script.is_none() => Engine::WebKit,
        None => engine_of(&processes::executable(pid)?, is_debugged)?,
    };
    let path = |script| processes::working_dir(pid).map(|dir: PathBuf| dir.join(script));
    script.is_none_or(|script| path(script).is_some_and(|path| is_launcher(&path))).then_some(browser)
}

impl AutomatedBrowser {
    /// The loopback port of its proxy.
    pub(super) fn proxy_port(&self) -> Option<u16> {
        let named = self.value("proxy-server").filter(|_| !self.has_any(&["no-proxy-server", "proxy-pac-url"]))?;
        let url = Url::parse(&format!("http://{}", named.trim_start_matches("http://"))).ok()?;
        url.port().filter(|_| matches!(url.host_str(), Some("127.0.0.1" | "localhost")))
    }

    /// Unless it is told otherwise, Chromium sends nothing on loopback to its proxy.
    pub(super) fn bypasses_its_proxy(&self) -> bool {
        self.value("proxy-bypass-list") != Some("<-loopback>")
    }

    pub(super) fn has_any(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.value(name).is_some())
    }

    /// Of the last flag of that name.
    fn value(&self, name: &str) -> Option<&str> {
        let mut flags = self.flags.iter().rev().filter_map(|flag| flag.split(' ').next()?.strip_prefix(name));
        flags.find_map(|rest| rest.strip_prefix('=').or(rest.is_empty().then_some("")))
    }
}

pub(super) fn name_of(program: &str) -> String {
    program.rsplit('/').next().unwrap_or_default().to_lowercase().replace(' ', "-")
}

fn engine_named(name: &str) -> Option<Engine> {
    let is_it = |start: &&str| {
        let rest = name.strip_prefix(start).map(|rest| rest.split('-').collect::<Vec<_>>());
        matches!(rest.as_deref(), Some(["", endings @ ..]) if endings.iter().all(|ending| ENDINGS.contains(ending)))
    };
    NAMES.iter().find(|(_, starts)| starts.iter().any(is_it)).map(|(engine, _)| *engine)
}

/// An editor built on Chromium also serves as Node, for scripts that take `--headless`, so that alone proves nothing.
fn engine_of(executable: &Path, is_debugged: bool) -> Option<Engine> {
    let by_neighbour = NEIGHBOURS.iter().find(|(_, file)| is_debugged && executable.with_file_name(file).exists());
    engine_named(&name_of(&executable.to_string_lossy())).or(by_neighbour.map(|(engine, _)| *engine))
}

fn is_launcher(script: &Path) -> bool {
    let text = std::fs::read(script).map(|bytes| String::from_utf8_lossy(&bytes).to_lowercase());
    text.is_ok_and(|text| !SIGNS_OF_US.iter().any(|sign| text.contains(sign)))
}

#[cfg(test)]
mod tests {
    use super::Engine::{Chromium, Firefox, WebKit};
    use super::recognise;

    #[test]
    fn a_browser_counts_only_when_it_is_automated() {
        const CHROME: &str = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome";
        for (words, engine) in [
            (&["/opt/google/chrome/chrome", "--remote-debugging-pipe"][..], Some(Chromium)),
            (&["/usr/lib/chromium/chromium --no-sandbox --headless=new http://app.test/"], Some(Chromium)),
            (&[CHROME, "--remote-debugging-port=0"], Some(Chromium)),
            (&["/x/Google Chrome for Testing", "--headless"], Some(Chromium)),
            (&["/x/chrome-headless-shell", "http://app.test/"], Some(Chromium)),
            (&["microsoft-edge-beta", "-headless"], Some(Chromium)),
            (&["/usr/lib/firefox-esr/firefox-esr", "--marionette"], Some(Firefox)),
            (&["firefox", "-no-remote", "-juggler-pipe"], Some(Firefox)),
            (&["/x/MiniBrowser", "--automation"], Some(WebKit)),
            (&["/x/Playwright.app/Contents/MacOS/Playwright", "--inspector-pipe"], Some(WebKit)),
            (&[CHROME, "http://app.test/--headless"], None),
            (&["firefox", "--new-tab", "http://app.test/"], None),
            (&["chromium", "--type=renderer", "--remote-debugging-pipe"], None),
            (&["chromium", "--headless", "--version"], None),
            (&["chromedriver", "--headless"], None),
            (&["chrome-devtools-mcp", "--headless"], None),
            (&["soffice", "--headless"], None),
            (&["node", "/x/playwright", "--headless", "--remote-debugging-port=9222"], None),
            (&["timeout", "5", "chromium", "--headless"], None),
        ] {
            let words: Vec<_> = words.iter().map(|word| (*word).to_owned()).collect();
            assert_eq!(recognise(i32::MAX, &words).map(|browser| browser.engine), engine, "{words:?}");
        }
    }
}
