//! Finds the ports of a project's local servers.

use regex::regex;
use serde::Serialize;

use super::files::{DEVELOPMENT_ENV_FILES, Files, Found, Setting, words_of};
use super::hosts::{address_in, is_production};
use super::runner::has_package;
use crate::model::policy::Name;

const SERVER_CONFIGS: [&str; 5] = [
    "vite.config.",
    "astro.config.",
    "nuxt.config.",
    "next.config.",
    "webpack.config.",
];
/// The port that each package's dev server takes by default. The first match wins, since several build on Vite.
const DEFAULT_PORTS: [(&str, u16); 6] = [
    ("next", 3000),
    ("nuxt", 3000),
    ("astro", 4321),
    ("@angular/core", 4200),
    ("react-scripts", 3000),
    ("vite", 5173),
];
/// The same for other languages: the start of a file's name, a word in that file, and the port.
const OTHER_DEFAULT_PORTS: [(&str, &str, u16); 3] = [
    ("manage.py", "", 8000),
    ("Gemfile", "rails", 3000),
    ("requirements", "flask", 5000),
];
/// A variable such as `VITE_PORT` is the dev server's port, and `DB_PORT` is not.
const DEV_SERVER_WORDS: [&str; 9] = [
    "port", "vite", "nuxt", "next", "app", "dev", "server", "web", "frontend",
];

#[derive(Serialize)]
pub(crate) struct Server {
    #[serde(flatten)]
    pub(crate) port: Found<u16>,
    /// Whether no file states the port, so that it is only the framework's default.
    pub(crate) is_default: bool,
}

/// Lists the servers that serve the pages, and then those that the pages or a proxy call.
pub(super) fn of(files: &Files<'_>) -> Vec<Server> {
    let stated = |port| Server {
        port,
        is_default: false,
    };
    let mut servers = Vec::from_iter(page_ports(files).into_iter().map(stated));
    if servers.is_empty() {
        servers.extend(default_port(files).map(|port| Server { port, is_default: true }));
    }
    let mut settings = files.settings(&SERVER_CONFIGS);
    settings.extend(development_variables(files));
    // A local port that a setting calls production is a tunnel, so no rule that allows its writes is offered.
    settings.retain(|setting| !is_production(setting));
    servers.extend(settings.iter().filter_map(local_port).map(stated));
    let mut seen = std::collections::HashSet::new();
    servers.retain(|server| seen.insert(server.port.value));
    servers
}

/// The tests' settings come first, since they say which server is really used.
fn page_ports(files: &Files<'_>) -> Vec<Found<u16>> {
    let mut ports = Vec::new();
    for setting in files.settings(&["playwright.config."]) {
        ports.extend(match setting.key() {
            "baseURL" | "url" => local_port(&setting),
            "port" if setting.is_within("webServer") => number(&setting),
            _ => None,
        });
    }
    for (file, text) in files.texts(&["pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg"]) {
        let option = regex!(r#"(?m)^[^#;\n]*base[-_]url[\s="']+https?://(?:localhost|127\.0\.0\.1):(\d+)"#);
        if let Some(value) = option.captures(&text).and_then(|found| found[1].parse().ok()) {
            ports.push(Found {
                value,
                file: file.into(),
            });
        }
    }
    if ports.is_empty() {
        ports.extend(dev_server_port(files));
    }
    ports
}

/// A flag overrides the server's config file, which overrides a variable.
fn dev_server_port(files: &Files<'_>) -> Option<Found<u16>> {
    for setting in files.settings(&["package.json"]) {
        if setting.is_within("scripts")
            && matches!(setting.key(), "dev" | "start" | "serve")
            && let Some(port) = port_in_command(&setting.value)
        {
            return Some(setting.found(port));
        }
    }
    for setting in files.settings(&SERVER_CONFIGS) {
        if matches!(&setting.keys[..], [.., outer, key] if key == "port" && (outer == "server" || outer == "devServer"))
        {
            return number(&setting);
        }
    }
    let is_port = |setting: &&Setting| {
        let words = words_of(setting.key());
        setting.key().ends_with("PORT") && words.iter().all(|word| DEV_SERVER_WORDS.contains(&word.as_str()))
    };
    development_variables(files).iter().rfind(is_port).and_then(number)
}

fn port_in_command(command: &str) -> Option<u16> {
    let words = shlex::split(command)?;
    let words = Vec::from_iter(words.iter().flat_map(|word| word.splitn(2, '=')));
    let mut options = words
        .windows(2)
        .filter(|pair| matches!(pair[0], "--port" | "-p" | "PORT"));
    options.find_map(|pair| pair[1].parse().ok())
}

fn default_port(files: &Files<'_>) -> Option<Found<u16>> {
    if let Some((_, value)) = DEFAULT_PORTS
        .into_iter()
        .find(|(package, _)| has_package(files, package))
    {
        let file = "package.json".into();
        return Some(Found { value, file });
    }
    OTHER_DEFAULT_PORTS.into_iter().find_map(|(prefix, word, value)| {
        let prefixes = [prefix];
        let (file, _) = files
            .texts(&prefixes)
            .find(|(_, text)| text.to_lowercase().contains(word))?;
        Some(Found {
            value,
            file: file.into(),
        })
    })
}

/// Lists the variables that apply to a dev server, from the lowest precedence to the highest.
fn development_variables(files: &Files<'_>) -> Vec<Setting> {
    let precedence = |setting: &Setting| DEVELOPMENT_ENV_FILES.iter().position(|name| *name == setting.file);
    let mut settings = files.settings(&[".env"]);
    settings.retain(|setting| precedence(setting).is_some());
    settings.sort_by_key(precedence);
    settings
}

/// The port of a web address on this machine. A database's address has another scheme.
fn local_port(setting: &Setting) -> Option<Found<u16>> {
    let url = address_in(setting).filter(|_| setting.value.contains("://"))?;
    let is_local = matches!(url.scheme(), "http" | "https" | "ws" | "wss") && Name::of(&url)?.is_this_machine();
    is_local.then_some(setting.found(url.port()?))
}

fn number(setting: &Setting) -> Option<Found<u16>> {
    let port = setting.value.parse().ok().filter(|port| *port != 0)?;
    Some(setting.found(port))
}
