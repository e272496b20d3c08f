//! The one change that would lead a foreign browser's client to ours.

use super::recognise::{AutomatedBrowser, Engine, name_of};

/// By a word in the command lines of the processes that led to it. The first that fits counts.
const CLIENTS: [(&[&str], &str); 11] = [
    (&["chromedriver", "--allowed-origins=*", "node"], WEBDRIVER_IO),
    (&["chromedriver", "python"], r#"set options.binary_location = os.environ["WEBWITNESS_BROWSER"]"#),
    (&["chromedriver", "java"], r#"call options.setBinary(System.getenv("WEBWITNESS_BROWSER"))"#),
    (
        &["chromedriver", "node"],
        "set the binary in goog:chromeOptions to process.env.WEBWITNESS_BROWSER (in Selenium, with setChromeBinaryPath)",
    ),
    (&["chromedriver"], "set the binary in goog:chromeOptions to the value of WEBWITNESS_BROWSER"),
    (&["chrome-devtools"], "leave out its executablePath, or set that to the value of WEBWITNESS_BROWSER"),
    (&["--executable-path"], r#"leave out --executable-path, or give it "$WEBWITNESS_BROWSER""#),
    (
        &["run-driver", "pytest"],
        r#"leave executable_path out of browser_type_launch_args, or set it to os.environ["WEBWITNESS_BROWSER"]"#,
    ),
    (&["run-driver", "python"], r#"write launch(executable_path=os.environ["WEBWITNESS_BROWSER"])"#),
    (&["playwright", "workerProcessEntry"], PLAYWRIGHT_TEST),
    (&["playwright", "common/process"], PLAYWRIGHT_TEST),
];
const PLAYWRIGHT_TEST: &str = "set use: { launchOptions: { executablePath: process.env.WEBWITNESS_BROWSER } }";
const WEBDRIVER_IO: &str = "add to its capabilities: 'goog:chromeOptions': { binary: process.env.WEBWITNESS_BROWSER }, \
    'wdio:enforceWebDriverClassic': true";

/// The processes on the way from the command to a browser.
pub(super) struct Lineage {
    /// Beginning with the browser's parent.
    pub(super) command_lines: Vec<Vec<String>>,
    /// Whether that parent was started without the variables that lead clients to us.
    pub(super) lacks_environment: bool,
}

impl Lineage {
    pub(super) fn starter(&self) -> Option<String> {
        self.command_lines.first().map(|words| words.join(" "))
    }

    fn runs(&self, program: &str) -> bool {
        self.command_lines.iter().flat_map(|words| words.iter().take(3)).any(|word| name_of(word) == program)
    }
}

pub(super) fn remedy(browser: &AutomatedBrowser, lineage: &Lineage, is_given_our_proxy: bool) -> String {
    let lines = lineage.command_lines.concat().join(" ");
    let parent = lineage.command_lines.first().and_then(|words| words.first());
    let is_node = parent.is_some_and(|program| name_of(program).starts_with("node"));
    let client = CLIENTS.iter().find(|(signs, _)| signs.iter().all(|sign| lines.contains(sign)));
    match client {
        _ if browser.engine != Engine::Chromium => {
            "use Chromium, from WEBWITNESS_BROWSER, since no other can be guarded (in Playwright, --project=chromium)".into()
        }
        _ if is_given_our_proxy => {
            "give it --proxy-bypass-list='<-loopback>' and no other exception, or run \"$WEBWITNESS_BROWSER\" in its place".into()
        }
        _ if lineage.lacks_environment => keep_environment(lineage),
        Some((_, change)) => (*change).into(),
        None if is_node && browser.has_any(&["remote-debugging-pipe", "remote-debugging-port"]) => {
            "write launch({ executablePath: process.env.WEBWITNESS_BROWSER })".into()
        }
        None => format!("run \"$WEBWITNESS_BROWSER\" in place of {}", browser.program),
    }
}

fn keep_environment(lineage: &Lineage) -> String {
    let how = match () {
        () if lineage.runs("turbo") => "run turbo with --env-mode=loose",
        () if lineage.runs("tox") => "set pass_env = * for tox",
        () if lineage.runs("sudo") => "run sudo with -E",
        () => "have whatever clears it pass it on, or put `webwitness run --` after that",
    };
    format!("its client was not given the run's environment, with WEBWITNESS_BROWSER in it; {how}")
}
