//! The browser's command line and environment: the client's wishes, less what would undo the guard.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use url::Url;

use crate::config::Settings;
use crate::run::is_display_flag;

/// For a browser that no client launched.
const OWN_FLAGS: [&str; 12] = [
    // A page that comes back from it says all its console messages again.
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
/// A bypass list that sends even loopback to the proxy.
pub(crate) const NO_BYPASS: &str = "<-loopback>";
const GUARD_FLAGS: [&str; 5] = [
    "--remote-debugging-pipe",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    // The headless shell knows only this spelling, and Chrome only the other.
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    // Only the proxy looks names up, so that nothing is asked about what is blocked.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];
const FREEZE_FLAGS: [&str; 5] = [
    "--disable-smooth-scrolling",
    // The compositor would go on with an animation that the page has posed.
    "--disable-threaded-animation",
    // Raster is otherwise reused in part, which shifts a few pixels from run to run.
    "--disable-partial-raster",
    "--force-color-profile=srgb",
    "--disable-checker-imaging",
];
/// The address bar's pop-ups are pages of their own, which cost a fifth of a short session's CPU even when headless.
const DISABLED_FEATURES: &str = "WebUIOmniboxPopup,WebUIOmniboxAimPopup,\
    AutofillServerCommunication,OptimizationHints,MediaRouter,DialMediaRouteProvider,\
    Translate,HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,NetworkTimeServiceQuerying";
/// A client's flags with these names would lead traffic round the proxy.
const UNDOING: [&str; 12] = [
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

/// Each has the browser load a page, give something of it, and exit.
const COMMANDS: [&str; 3] = ["dump-dom", "screenshot", "print-to-pdf"];

/// How a client, or we ourselves, asked for a browser.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Launch {
    arguments: Vec<String>,
    environment: BTreeMap<String, String>,
    directory: PathBuf,
    is_own: bool,
}

/// What the run adds to a launch.
pub(crate) struct Setup<'a> {
    pub(crate) program: &'a Path,
    pub(crate) settings: &'a Settings,
    pub(crate) scratch: &'a Path,
    pub(crate) is_frozen: bool,
    pub(crate) proxy: SocketAddr,
    /// Of the key in the proxy's certificates, in base64.
    pub(crate) spki_hash: &'a str,
}

pub(crate) struct Plan {
    pub(crate) program: PathBuf,
    pub(super) arguments: Vec<String>,
    pub(super) environment: BTreeMap<String, String>,
    pub(super) directory: PathBuf,
    pub(super) keeps_profile: bool,
    /// Where downloads go until a client says otherwise.
    pub(crate) downloads: Option<PathBuf>,
    /// Addresses from the command line, to be opened once the browser is watched.
    pub(crate) first_pages: Vec<String>,
    pub(crate) warnings: Vec<String>,
}

impl Launch {
    /// With `display_flags` in place of our own.
    pub(crate) fn own(display_flags: Option<&[String]>) -> Self {
        let usual = OWN_FLAGS.into_iter().filter(|flag| display_flags.is_none() || !is_display_flag(flag));
        let given = display_flags.into_iter().flatten().map(String::as_str).filter(|flag| is_display_flag(flag));
        Self { is_own: true, ..Self::asked(usual.chain(given).chain(["about:blank"]).map(Into::into).collect()) }
    }

    pub(crate) fn display_flags(&self) -> Vec<String> {
        self.arguments.iter().filter(|flag| is_display_flag(flag)).cloned().collect()
    }

    /// With this process's environment and working directory.
    pub(crate) fn asked(arguments: Vec<String>) -> Self {
        let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        };
        let environment = std::env::vars_os().filter_map(text).collect();
        Self { arguments, environment, directory: std::env::current_dir().unwrap_or("/".into()), is_own: false }
    }

    /// The value of the last flag of this name, which is empty if it has none.
    pub(crate) fn flag(&self, wanted: &str) -> Option<&str> {
        let mut flags = self.arguments.iter().rev().filter_map(|argument| split_flag(argument));
        flags.find(|(name, _)| *name == wanted).map(|(_, value)| value)
    }

    pub(crate) fn is_command(&self) -> bool {
        COMMANDS.iter().any(|command| self.flag(command).is_some())
    }

    /// The first page that it names: a URL, a file or a host.
    pub(crate) fn address(&self) -> Option<String> {
        let named = self.arguments.iter().find(|argument| split_flag(argument).is_none())?;
        let file = Url::from_file_path(self.directory.join(named)).ok().filter(|_| self.directory.join(named).exists());
        let is_url = named.contains("://") || named.starts_with("data:") || named.starts_with("about:");
        Some(file.map_or_else(|| if is_url { named.clone() } else { format!("http://{named}") }, Into::into))
    }

    /// The file that a flag names, or else `usual`.
    pub(crate) fn path(&self, flag: &str, usual: &str) -> PathBuf {
        self.directory.join(self.flag(flag).filter(|path| !path.is_empty()).unwrap_or(usual))
    }

    pub(crate) fn profile(&self) -> Option<PathBuf> {
        self.flag("user-data-dir").map(|path| self.directory.join(path))
    }

    /// Unless the user names a profile, chrome-devtools-mcp would keep one for all runs.
    fn chosen_profile(&self) -> Option<PathBuf> {
        self.profile().filter(|path| !path.to_string_lossy().contains("/.cache/chrome-devtools-mcp"))
    }
}

impl Plan {
    pub(crate) fn new(launch: Launch, setup: &Setup<'_>) -> Result<Self> {
        let Setup { program, settings, scratch, is_frozen, proxy, spki_hash } = *setup;
        let home = tempfile::Builder::new().prefix("b").tempdir_in(scratch);
        let home =
            home.context("cannot make a folder for the browser; free some space in the temporary folder")?.keep();
        let profile = settings.profile.as_deref().map(std::path::absolute).transpose()?.or(launch.chosen_profile());

        let (mut arguments, mut first_pages, mut warnings) = (Vec::new(), Vec::new(), Vec::new());
        let (mut features, mut blink) = (vec![DISABLED_FEATURES], Vec::new());
        for argument in &launch.arguments {
            match split_flag(argument) {
                None if matches!(argument.as_str(), "about:blank" | "data:,") => arguments.push(argument.clone()),
                None if launch.is_command() => {}
                None => first_pages.push(argument.clone()),
                Some(("disable-features", value)) => features.push(value),
                Some(("blink-settings", value)) => blink.push(value),
                Some(("headless", _)) if settings.headed => {}
                Some(("" | "user-data-dir" | "timeout" | "virtual-time-budget", _)) => {}
                Some((name, _)) if name.starts_with("remote-debugging") || COMMANDS.contains(&name) => {}
                Some((name, value)) if UNDOING.contains(&name) || sets_proxy(&launch, name, value) => {
                    warnings.push(format!(
                        "the client's --{name} was left out, since it would undo the guard; \
                     --upstream-proxy and --resolve change how origins are reached"
                    ));
                }
                Some(_) => arguments.push(argument.clone()),
            }
        }
        // Otherwise it opens its home page, which is not the client's doing.
        let has_page = arguments.iter().any(|argument| split_flag(argument).is_none());
        if !has_page && (!first_pages.is_empty() || launch.flag("no-startup-window").is_none()) {
            arguments.push("about:blank".into());
        }
        let has_display = cfg!(target_os = "macos")
            || ["DISPLAY", "WAYLAND_DISPLAY"]
                .iter()
                .any(|name| launch.environment.get(*name).is_some_and(|it| !it.is_empty()));
        if !has_display && !settings.headed && launch.flag("headless").is_none() {
            arguments.push("--headless".into());
        }
        if rustix::process::geteuid().is_root() {
            arguments.push("--no-sandbox".into());
        }

        let mut environment = launch.environment.clone();
        environment.insert("TMPDIR".into(), home.to_string_lossy().into_owned());
        if is_frozen {
            arguments.extend(FREEZE_FLAGS.map(Into::into));
            blink.insert(0, "imageAnimationPolicy=2");
            // Set here, not by emulation, which would stop a client from choosing its own.
            for (name, value) in [("TZ", "UTC"), ("LANGUAGE", "en_US")] {
                if environment.get(name) == std::env::var(name).ok().as_ref() {
                    environment.insert(name.into(), value.into());
                }
            }
            arguments.extend(launch.flag("lang").is_none().then(|| "--lang=en-US".into()));
        }
        arguments.extend(QUIET_FLAGS.into_iter().chain(GUARD_FLAGS).map(Into::into));
        arguments.extend((!blink.is_empty()).then(|| format!("--blink-settings={}", blink.join(","))));
        arguments.extend([
            format!("--disable-features={}", features.join(",")),
            format!("--proxy-server=http://{proxy}"),
            format!("--proxy-bypass-list={NO_BYPASS}"),
            format!("--ignore-certificate-errors-spki-list={spki_hash}"),
            format!("--user-data-dir={}", profile.clone().unwrap_or(home.join("profile")).display()),
        ]);
        Ok(Self {
            program: program.into(),
            arguments,
            environment,
            keeps_profile: profile.is_some(),
            downloads: launch.is_own.then(|| home.join("downloads")),
            directory: launch.directory,
            first_pages,
            warnings,
        })
    }
}

/// Chromium trims an argument, and takes one dash as well as two.
fn split_flag(argument: &str) -> Option<(&str, &str)> {
    let flag = argument.trim().strip_prefix('-')?.trim_start_matches('-');
    Some(flag.split_once('=').unwrap_or((flag, "")))
}

/// Whether the flag loads an extension that may choose the browser's proxy.
fn sets_proxy(launch: &Launch, flag: &str, folders: &str) -> bool {
    let manifest = |folder| std::fs::read_to_string(launch.directory.join(Path::new(folder)).join("manifest.json"));
    matches!(flag, "load-extension" | "disable-extensions-except")
        && folders.split(',').any(|folder| manifest(folder).is_ok_and(|manifest| manifest.contains("\"proxy\"")))
}
