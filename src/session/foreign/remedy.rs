//! Works out which client started an unguarded browser, and advises how to make it launch ours instead.

use super::recognise::{AutomatedBrowser, Engine, program_name};

/// The advice for each known client. An entry matches if all its words occur in the command lines of the browser's
/// ancestors. The first match wins.
const CLIENT_REMEDIES: [(&[&str], &str); 11] = [
    (&["chromedriver", "--allowed-origins=*", "node"], WEBDRIVER_IO),
    (
        &["chromedriver", "python"],
        r#"set options.binary_location = os.environ["WEBWITNESS_BROWSER"]"#,
    ),
    (
        &["chromedriver", "java"],
        r#"call options.setBinary(System.getenv("WEBWITNESS_BROWSER"))"#,
    ),
    (
        &["chromedriver", "node"],
        "set the binary in goog:chromeOptions to process.env.WEBWITNESS_BROWSER (in Selenium, with setChromeBinaryPath)",
    ),
    (
        &["chromedriver"],
        "set the binary in goog:chromeOptions to the value of WEBWITNESS_BROWSER",
    ),
    (
        &["chrome-devtools"],
        "leave out its executablePath, or set that to the value of WEBWITNESS_BROWSER",
    ),
    (
        &["--executable-path"],
        r#"leave out --executable-path, or give it "$WEBWITNESS_BROWSER""#,
    ),
    (
        &["run-driver", "pytest"],
        r#"leave executable_path out of browser_type_launch_args, or set it to os.environ["WEBWITNESS_BROWSER"]"#,
    ),
    (
        &["run-driver", "python"],
        r#"write launch(executable_path=os.environ["WEBWITNESS_BROWSER"])"#,
    ),
    (&["playwright", "workerProcessEntry"], PLAYWRIGHT_TEST),
    (&["playwright", "common/process"], PLAYWRIGHT_TEST),
];
const PLAYWRIGHT_TEST: &str = "set use: { launchOptions: { executablePath: process.env.WEBWITNESS_BROWSER } }";
const WEBDRIVER_IO: &str = "add to its capabilities: 'goog:chromeOptions': { binary: process.env.WEBWITNESS_BROWSER }, \
    'wdio:enforceWebDriverClassic': true";

/// The browser's ancestor processes, up to the wrapped command.
pub(super) struct Lineage {
    /// Their command lines, beginning with that of the browser's parent.
    pub(super) command_lines: Vec<Vec<String>>,
    /// Whether the browser's parent was started without the run's environment variables.
    pub(super) lacks_environment: bool,
}

impl Lineage {
    pub(super) fn parent_command(&self) -> Option<String> {
        self.command_lines.first().map(|words| words.join(" "))
    }

    fn parent_is_node(&self) -> bool {
        let program = self.command_lines.first().and_then(|words| words.first());
        program.is_some_and(|program| program_name(program).starts_with("node"))
    }

    /// Whether one of the processes runs this program. Three words are checked, to cover `node --flag program`.
    fn includes(&self, program: &str) -> bool {
        let mut leading_words = self.command_lines.iter().flat_map(|words| words.iter().take(3));
        leading_words.any(|word| program_name(word) == program)
    }
}

/// Returns the advice to show. `is_given_our_proxy` means that the browser is configured with our proxy, but bypasses
/// it for some hosts.
pub(super) fn remedy(browser: &AutomatedBrowser, lineage: &Lineage, is_given_our_proxy: bool) -> String {
    if browser.engine != Engine::Chromium {
        return "use Chromium, from WEBWITNESS_BROWSER, since no other can be guarded \
            (in Playwright, --project=chromium)"
            .into();
    }
    if is_given_our_proxy {
        return "give it --proxy-bypass-list='<-loopback>' and no other exception, \
            or run \"$WEBWITNESS_BROWSER\" in its place"
            .into();
    }
    if lineage.lacks_environment {
        return remedy_for_lost_environment(lineage);
    }
    let all_commands = lineage.command_lines.concat().join(" ");
    for (signs, advice) in CLIENT_REMEDIES {
        if signs.iter().all(|sign| all_commands.contains(sign)) {
            return advice.into();
        }
    }
    if lineage.parent_is_node()
        && browser
            .flags
            .has_any(&["remote-debugging-pipe", "remote-debugging-port"])
    {
        return "write launch({ executablePath: process.env.WEBWITNESS_BROWSER })".into();
    }
    format!("run \"$WEBWITNESS_BROWSER\" in place of {}", browser.program)
}

fn remedy_for_lost_environment(lineage: &Lineage) -> String {
    let how = if lineage.includes("turbo") {
        "run turbo with --env-mode=loose"
    } else if lineage.includes("tox") {
        "set pass_env = * for tox"
    } else if lineage.includes("sudo") {
        "run sudo with -E"
    } else {
        "have whatever clears it pass it on, or put `webwitness run --` after that"
    };
    format!("its client was not given the run's environment, with WEBWITNESS_BROWSER in it; {how}")
}
