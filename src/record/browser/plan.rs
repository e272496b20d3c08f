//! Builds Chromium's arguments and environment from those that the client, such as Playwright, launched it with. Flags
//! that would bypass the proxy are dropped, and webwitness's own are added.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::launch::{COMMAND_FLAGS, Flag, Launch};
use crate::config::Settings;
use crate::record::clients::chrome_devtools_mcp;

/// These keep the browser from prompting, and from making requests of its own.
const QUIET_FLAGS: [&str; 8] = [
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-default-apps",
    "--disable-sync",
    "--disable-breakpad",
    "--disable-domain-reliability",
];
/// The `--proxy-bypass-list` value that removes Chromium's built-in exception for loopback, so that nothing is
/// bypassed.
pub(crate) const NO_BYPASS: &str = "<-loopback>";
/// These leave the proxy as the only way to the network, and the pipe as the only way to control the browser.
const GUARD_FLAGS: [&str; 5] = [
    "--remote-debugging-pipe",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    // The headless shell accepts only this spelling, and Chrome only the one above.
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    // Only the proxy resolves names, so that a blocked host causes no DNS query.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];
/// These make a page look the same in every run.
const FREEZE_FLAGS: [&str; 5] = [
    "--disable-smooth-scrolling",
    // Otherwise the compositor thread keeps playing an animation that has been pinned for a screenshot.
    "--disable-threaded-animation",
    // Partial repaints change a few pixels from run to run.
    "--disable-partial-raster",
    "--force-color-profile=srgb",
    "--disable-checker-imaging",
];
/// The environment variables that are set when the freeze is on, unless the client has chosen other values.
const FREEZE_VARIABLES: [(&str, &str); 2] = [("TZ", "UTC"), ("LANGUAGE", "en_US")];
/// The Blink setting that stops animated images on their first frame.
const NO_IMAGE_ANIMATION: &str = "imageAnimationPolicy=2";
/// The first two features are the address bar's pop-ups, which cost a fifth of a short session's CPU even when
/// headless. The others make requests of their own, or change those of pages.
const DISABLED_FEATURES: &str = "WebUIOmniboxPopup,WebUIOmniboxAimPopup,\
    AutofillServerCommunication,OptimizationHints,MediaRouter,DialMediaRouteProvider,\
    Translate,HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,NetworkTimeServiceQuerying";
/// A client's flags with these names could bypass the proxy or break it.
const PROXY_EVADING_FLAGS: [&str; 12] = [
    "proxy-server",
    "proxy-bypass-list",
    "proxy-pac-url",
    "proxy-auto-detect",
    "no-proxy-server",
    "host-rules",
    "host-resolver-rules",
    "enable-quic",
    "origin-to-force-quic-on",
    "webrtc-ip-handling-policy",
    "force-webrtc-ip-handling-policy",
    "ignore-certificate-errors-spki-list",
];

/// The run's own inputs to a browser's command line.
pub(crate) struct RunOptions<'a> {
    pub(crate) program: &'a Path,
    pub(crate) settings: &'a Settings,
    /// A temporary folder of the run, in which the browser gets a folder of its own.
    pub(crate) scratch: &'a Path,
    /// Whether the freeze is on, which makes pages behave the same in every run.
    pub(crate) is_frozen: bool,
    pub(crate) proxy: SocketAddr,
    /// The hash of the public key in the proxy's certificates, in base64.
    pub(crate) spki_hash: &'a str,
}

/// Everything that is needed to start a browser.
pub(crate) struct Plan {
    pub(crate) program: PathBuf,
    pub(super) arguments: Vec<String>,
    pub(super) environment: BTreeMap<String, String>,
    /// The browser's working directory.
    pub(super) directory: PathBuf,
    /// Whether the profile outlives the run.
    pub(super) keeps_profile: bool,
    /// Where downloads go until a client says otherwise.
    pub(crate) downloads: Option<PathBuf>,
    /// The addresses from the command line, which are opened once the browser is being recorded.
    pub(crate) first_pages: Vec<String>,
    /// A message for the user about each flag that was dropped because it could bypass the proxy.
    pub(crate) warnings: Vec<String>,
}

impl Plan {
    /// Plans a launch, and creates the browser's temporary folder.
    pub(crate) fn new(launch: Launch, options: &RunOptions<'_>) -> Result<Self> {
        // The prefix is short because this becomes `TMPDIR`, where Chromium creates a Unix socket, whose path is
        // limited to about 100 bytes.
        let folder = tempfile::Builder::new().prefix("b").tempdir_in(options.scratch);
        let folder = folder.context("cannot make a folder for the browser; free some space in the temporary folder")?;
        let folder = folder.keep();
        let kept_profile = kept_profile(&launch, options.settings)?;
        let keeps_profile = kept_profile.is_some();
        let profile = kept_profile.unwrap_or(folder.join("profile"));

        let mut command_line = CommandLine::default();
        for argument in &launch.arguments {
            command_line.add_client_argument(argument, &launch, options.settings);
        }
        command_line.add_defaults(&launch, options.settings);
        let mut environment = launch.environment.clone();
        environment.insert("TMPDIR".into(), folder.to_string_lossy().into_owned());
        if options.is_frozen {
            command_line.add_freeze_flags(&launch);
            add_freeze_variables(&mut environment);
        }
        command_line.add_run_flags(options, &profile);

        Ok(Self {
            program: options.program.into(),
            arguments: command_line.arguments,
            environment,
            directory: launch.directory,
            keeps_profile,
            downloads: launch.is_own.then(|| folder.join("downloads")),
            first_pages: command_line.first_pages,
            warnings: command_line.warnings,
        })
    }
}

/// A command line that is being put together.
#[derive(Default)]
struct CommandLine {
    arguments: Vec<String>,
    first_pages: Vec<String>,
    warnings: Vec<String>,
    /// Chromium reads only the last `--disable-features`, so all their values are gathered into one flag.
    disabled_features: Vec<String>,
    /// The values of `--blink-settings` are gathered for the same reason.
    blink_settings: Vec<String>,
}

impl CommandLine {
    fn add_client_argument(&mut self, argument: &str, launch: &Launch, settings: &Settings) {
        let Some(Flag { name, value }) = Flag::parse(argument) else {
            self.add_page(argument, launch);
            return;
        };
        match name {
            "disable-features" => self.disabled_features.push(value.into()),
            "blink-settings" => self.blink_settings.push(value.into()),
            name if is_superseded(name, launch, settings) => {}
            name if PROXY_EVADING_FLAGS.contains(&name) || loads_proxy_extension(name, value, launch) => {
                self.warnings.push(format!(
                    "the client's --{name} was left out, since it would undo the guard; \
                     --upstream-proxy and --resolve change how origins are reached"
                ));
            }
            _ => self.arguments.push(argument.into()),
        }
    }

    /// Only a blank page stays on the command line, since any other would load before the recorder is attached.
    fn add_page(&mut self, address: &str, launch: &Launch) {
        if matches!(address, "about:blank" | "data:,") {
            self.arguments.push(address.into());
        } else if !launch.is_command() {
            self.first_pages.push(address.into());
        }
    }

    /// Adds what the browser needs in order to start on this machine, with a blank page.
    fn add_defaults(&mut self, launch: &Launch, settings: &Settings) {
        // With no page named, the browser would open its home page, whose requests would be recorded as the client's.
        let has_page = self.arguments.iter().any(|argument| Flag::parse(argument).is_none());
        let needs_window = !self.first_pages.is_empty() || launch.flag("no-startup-window").is_none();
        if !has_page && needs_window {
            self.arguments.push("about:blank".into());
        }
        if !launch.has_display() && !settings.headed && launch.flag("headless").is_none() {
            self.arguments.push("--headless".into());
        }
        // Chromium refuses to run as root with its sandbox on.
        if rustix::process::geteuid().is_root() {
            self.arguments.push("--no-sandbox".into());
        }
    }

    fn add_freeze_flags(&mut self, launch: &Launch) {
        self.arguments.extend(FREEZE_FLAGS.map(String::from));
        // This goes first, so that a client's own setting overrides it.
        self.blink_settings.insert(0, NO_IMAGE_ANIMATION.into());
        if launch.flag("lang").is_none() {
            self.arguments.push("--lang=en-US".into());
        }
        // On macOS, Chrome takes its language from the system and ignores `--lang`. This flag sets what pages are told.
        if cfg!(target_os = "macos") && launch.flag("accept-lang").is_none() {
            let language = launch.flag("lang").unwrap_or("en-US,en");
            self.arguments.push(format!("--accept-lang={language}"));
        }
    }

    /// Adds the flags that every browser of a run has. They go last, so that they override the client's.
    fn add_run_flags(&mut self, options: &RunOptions<'_>, profile: &Path) {
        self.arguments.extend(QUIET_FLAGS.map(String::from));
        self.arguments.extend(GUARD_FLAGS.map(String::from));
        if !self.blink_settings.is_empty() {
            self.arguments
                .push(format!("--blink-settings={}", self.blink_settings.join(",")));
        }
        self.disabled_features.insert(0, DISABLED_FEATURES.into());
        self.arguments.extend([
            format!("--disable-features={}", self.disabled_features.join(",")),
            format!("--proxy-server=http://{}", options.proxy),
            format!("--proxy-bypass-list={NO_BYPASS}"),
            format!("--ignore-certificate-errors-spki-list={}", options.spki_hash),
            format!("--user-data-dir={}", profile.display()),
        ]);
    }
}

/// The profile that the user has chosen, in the settings or through the client. Any other is thrown away after the run.
fn kept_profile(launch: &Launch, settings: &Settings) -> Result<Option<PathBuf>> {
    if let Some(profile) = &settings.profile {
        return Ok(Some(std::path::absolute(profile)?));
    }
    Ok(launch
        .profile()
        .filter(|profile| !chrome_devtools_mcp::is_default_profile(profile)))
}

/// Sets the time zone and the language. Doing that by emulation would stop a client from choosing its own.
fn add_freeze_variables(environment: &mut BTreeMap<String, String>) {
    for (name, value) in FREEZE_VARIABLES {
        // The same value as in this process means that the client did not set the variable.
        let is_inherited = environment.get(name) == std::env::var(name).ok().as_ref();
        if is_inherited {
            environment.insert(name.into(), value.into());
        }
    }
}

/// Whether a client's flag is dropped without a warning, because webwitness sets or implements it itself.
fn is_superseded(name: &str, launch: &Launch, settings: &Settings) -> bool {
    match name {
        // A bare `--` parses as an empty name. It would make Chromium treat the flags after it as URLs.
        "" => true,
        "user-data-dir" | "timeout" | "virtual-time-budget" => true,
        "headless" => settings.headed,
        "proxy-server" | "proxy-bypass-list" => launch.proxy_flag_repeats_env_var(),
        _ => name.starts_with("remote-debugging") || COMMAND_FLAGS.contains(&name),
    }
}

/// Whether a flag loads an extension that has the permission to choose the browser's proxy.
fn loads_proxy_extension(name: &str, folders: &str, launch: &Launch) -> bool {
    if !matches!(name, "load-extension" | "disable-extensions-except") {
        return false;
    }
    folders.split(',').any(|folder| {
        let manifest = std::fs::read_to_string(launch.directory.join(folder).join("manifest.json"));
        manifest.is_ok_and(|manifest| manifest.contains("\"proxy\""))
    })
}
