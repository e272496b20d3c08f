//! Detects a project's test runner, dev server port and likely production hosts, and builds the text of a starter
//! `webwitness.toml` from them.
//!
//! Only files in the project's top folder are read. The tables below list file-name prefixes, so `.env` also matches
//! `.env.local`.

use std::collections::HashSet;
use std::path::Path;

use regex::Regex;
use serde::Serialize;
use url::{Host, Url};

/// If one of these files contains `word`, the project is assumed to use `implies`, such as a port or a test command.
struct Clue<T> {
    file_prefixes: &'static [&'static str],
    /// The word, in lower case. An empty word matches any file that exists.
    word: &'static str,
    implies: T,
}

/// A regular expression and the files to search with it. Group 1 captures the value.
struct Pattern {
    file_prefixes: &'static [&'static str],
    regex: &'static str,
}

const PACKAGE_JSON: &[&str] = &["package.json"];
const PYTHON_FILES: &[&str] = &["pyproject.toml", "requirements", "Pipfile", "tox.ini", "setup."];

/// The dependencies that imply a test command. The first match wins.
const RUNNERS: [Clue<&str>; 6] = [
    Clue::new(PACKAGE_JSON, "\"@playwright/test\"", "npx playwright test"),
    Clue::new(PYTHON_FILES, "playwright", "pytest"),
    Clue::new(PACKAGE_JSON, "\"@vitest/browser", "npx vitest run"),
    Clue::new(PACKAGE_JSON, "\"puppeteer\"", "npm test"),
    Clue::new(PACKAGE_JSON, "\"selenium-webdriver\"", "npm test"),
    Clue::new(PYTHON_FILES, "selenium", "pytest"),
];
/// Patterns for an explicitly configured dev server port, the most reliable first.
const STATED_PORTS: [Pattern; 4] = [
    Pattern {
        file_prefixes: &["playwright.config.", "pytest.ini", "pyproject.toml", "conftest.py"],
        regex: r"(?:localhost|127\.0\.0\.1):(\d{2,5})",
    },
    // A package script such as `"dev": "vite --port 4000"`.
    Pattern {
        file_prefixes: PACKAGE_JSON,
        regex: r#""(?:dev|start|serve)"\s*:\s*"[^"]*?(?:--port[= ]|-p |PORT=)(\d{2,5})"#,
    },
    Pattern {
        file_prefixes: &[
            "playwright.config.",
            "vite.config.",
            "astro.config.",
            "nuxt.config.",
            "webpack.config.",
        ],
        regex: r"\bport\s*:\s*(\d{2,5})",
    },
    Pattern {
        file_prefixes: &[".env"],
        regex: r#"(?m)^PORT\s*=\s*["']?(\d{2,5})"#,
    },
];
/// The default ports of frameworks, for a project that states none.
const FRAMEWORK_PORTS: [Clue<u16>; 9] = [
    Clue::new(PACKAGE_JSON, "\"next\"", 3000),
    Clue::new(PACKAGE_JSON, "\"nuxt\"", 3000),
    Clue::new(PACKAGE_JSON, "\"astro\"", 4321),
    Clue::new(PACKAGE_JSON, "\"@angular/core\"", 4200),
    Clue::new(PACKAGE_JSON, "\"react-scripts\"", 3000),
    Clue::new(PACKAGE_JSON, "\"vite\"", 5173),
    Clue::new(&["manage.py"], "", 8000),
    Clue::new(&["Gemfile"], "rails", 3000),
    Clue::new(&["requirements"], "flask", 5000),
];
/// The port in the settings' examples, if the project gives no hint.
const EXAMPLE_PORT: u16 = 3000;
/// Patterns for production hosts. Only a URL's host is captured, since its credentials or path may be secret.
const PRODUCTION_HOSTS: [Pattern; 5] = [
    // Any URL in `.env.prod` or `.env.production`.
    Pattern {
        file_prefixes: &[".env.prod"],
        regex: r#"https?://(?:[^/@\s"']*@)?([\w.-]+)"#,
    },
    // A URL assigned to a key with `prod` or `live` in its name, such as `PROD_API=https://…`.
    Pattern {
        file_prefixes: &[".env", "vercel.json", "netlify.toml", "wrangler."],
        regex: r#"(?m)^[^#\n]*?(?i:prod|live)\w*"?\s*[=:]\s*["']?https?://(?:[^/@\s"']*@)?([\w.-]+)"#,
    },
    // The target of a redirect or a rewrite.
    Pattern {
        file_prefixes: &["vercel.json", "netlify.toml"],
        regex: r#"(?:"destination"\s*:|\bto\s*=)\s*"https?://([\w.-]+)"#,
    },
    Pattern {
        file_prefixes: PACKAGE_JSON,
        regex: r#""homepage"\s*:\s*"https?://([\w.-]+)"#,
    },
    // The custom domain of a GitHub Pages site.
    Pattern {
        file_prefixes: &["CNAME"],
        regex: r"([\w.-]+)",
    },
];
/// Patterns for hosts in development config: any URL outside a comment. Such a host may still be production.
const DEVELOPMENT_HOSTS: [Pattern; 1] = [Pattern {
    file_prefixes: &[".env", "vite.config.", "next.config."],
    regex: r#"(?m)^[^#/\n]*?https?://(?:[^/@\s"']*@)?([\w.-]+)"#,
}];
/// Projects point at these domains, but do not own them.
const THIRD_PARTY_DOMAINS: [&str; 7] = [
    "github.com",
    "gitlab.com",
    "npmjs.com",
    "jsdelivr.net",
    "unpkg.com",
    "fonts.googleapis.com",
    "sentry.io",
];
const LOCAL_DOMAINS: [&str; 3] = ["localhost", "local", "internal"];
/// A file of this size or more is not read.
const MAX_FILE_BYTES: u64 = 1 << 20;

/// What was detected from a project's files.
#[derive(Serialize)]
pub(crate) struct Project {
    /// The command that runs its tests.
    pub(crate) runner: Option<Found<&'static str>>,
    /// The port of its dev server.
    pub(crate) port: Option<Found<u16>>,
    /// The hosts that its files mark as production.
    pub(crate) production: Vec<Found<String>>,
    /// Its other public hosts, which may or may not be production.
    pub(crate) other_hosts: Vec<Found<String>>,
}

/// A value, with the name of the file that it came from.
#[derive(Serialize)]
pub(crate) struct Found<T> {
    pub(crate) value: T,
    pub(crate) file: String,
}

impl Project {
    /// Examines the project in a folder. Unreadable files are skipped.
    pub(crate) fn detect(folder: &Path) -> Self {
        let files = Files::list(folder);
        let mut seen_hosts = HashSet::new();
        Self {
            runner: files.first_implied_value(&RUNNERS),
            port: files
                .stated_port()
                .or_else(|| files.first_implied_value(&FRAMEWORK_PORTS)),
            production: files.unseen_hosts(&PRODUCTION_HOSTS, &mut seen_hosts),
            other_hosts: files.unseen_hosts(&DEVELOPMENT_HOSTS, &mut seen_hosts),
        }
    }

    /// Returns the text of a starter `webwitness.toml`. Any rule that would allow something is commented out.
    pub(crate) fn starter_toml(&self) -> String {
        let mut production = Vec::new();
        for Found { value, file } in &self.production {
            production.push(format!("\"{value}\", # from {file}"));
        }
        for Found { value, file } in &self.other_hosts {
            production.push(format!("# \"{value}\", # from {file}"));
        }
        let mut allow = Vec::new();
        if let Some(Found { value, file }) = &self.port {
            allow.push(format!("# \"write(localhost:{value})\", # from {file}"));
        }
        format!(
            include_str!("template.toml"),
            port = self.port.as_ref().map_or(EXAMPLE_PORT, |port| port.value),
            production = toml_array_body(&production),
            allow = toml_array_body(&allow)
        )
    }
}

impl<T> Clue<T> {
    const fn new(file_prefixes: &'static [&'static str], word: &'static str, implies: T) -> Self {
        Self {
            file_prefixes,
            word,
            implies,
        }
    }
}

/// The files at the top of a project.
struct Files<'a> {
    folder: &'a Path,
    /// The files' names, sorted.
    names: Vec<String>,
}

impl<'a> Files<'a> {
    fn list(folder: &'a Path) -> Self {
        let mut names = Vec::new();
        if let Ok(entries) = folder.read_dir() {
            names.extend(
                entries
                    .flatten()
                    .filter_map(|entry| entry.file_name().into_string().ok()),
            );
        }
        // File names are written into TOML comments, where a newline would end the comment and inject a setting.
        names.retain(|name| !name.contains(char::is_control));
        names.sort();
        Self { folder, names }
    }

    /// Returns the value that the first matching clue implies.
    fn first_implied_value<T: Copy>(&self, clues: &[Clue<T>]) -> Option<Found<T>> {
        for clue in clues {
            for (name, text) in self.read_all(clue.file_prefixes) {
                if text.to_lowercase().contains(clue.word) {
                    return Some(Found {
                        value: clue.implies,
                        file: name.into(),
                    });
                }
            }
        }
        None
    }

    /// Returns the first port that a config file states explicitly.
    fn stated_port(&self) -> Option<Found<u16>> {
        for pattern in &STATED_PORTS {
            for Found { value, file } in self.matches(pattern) {
                if let Ok(port) = value.parse() {
                    return Some(Found { value: port, file });
                }
            }
        }
        None
    }

    /// Returns the project's own public hosts that the patterns match, except those already in `seen`, and adds them to
    /// `seen`.
    fn unseen_hosts(&self, patterns: &[Pattern], seen: &mut HashSet<String>) -> Vec<Found<String>> {
        let mut hosts = Vec::new();
        for pattern in patterns {
            for Found { value, file } in self.matches(pattern) {
                if let Some(host) = own_public_host(&value)
                    && seen.insert(host.clone())
                {
                    hosts.push(Found { value: host, file });
                }
            }
        }
        hosts
    }

    /// Returns each value that a pattern finds outside lines that are comments.
    fn matches(&self, pattern: &Pattern) -> Vec<Found<String>> {
        let regex = Regex::new(pattern.regex).expect("the pattern is valid");
        let mut found = Vec::new();
        for (name, text) in self.read_all(pattern.file_prefixes) {
            for captures in regex.captures_iter(&without_comment_lines(&text)) {
                found.push(Found {
                    value: captures[1].into(),
                    file: name.into(),
                });
            }
        }
        found
    }

    /// Yields the name and the text of each readable file whose name starts with one of these prefixes.
    fn read_all(&self, prefixes: &[&str]) -> impl Iterator<Item = (&str, String)> {
        self.names
            .iter()
            .filter(move |name| prefixes.iter().any(|prefix| name.starts_with(prefix)))
            .filter_map(|name| Some((name.as_str(), self.read(name)?)))
    }

    /// Returns a file's text without its byte order mark.
    fn read(&self, name: &str) -> Option<String> {
        let path = self.folder.join(name);
        let metadata = path.metadata().ok()?;
        if !metadata.is_file() || metadata.len() >= MAX_FILE_BYTES {
            return None;
        }
        let bytes = std::fs::read(path).ok()?;
        Some(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').into())
    }
}

fn without_comment_lines(text: &str) -> String {
    let lines: Vec<_> = text
        .lines()
        .filter(|line| !line.trim_start().starts_with(['#', '/', '*']))
        .collect();
    lines.join("\n")
}

/// Returns a host's normal form, unless it is an IP address, a local name or a third party's.
fn own_public_host(name: &str) -> Option<String> {
    let url = Url::parse(&format!("https://{name}")).ok()?;
    let Host::Domain(host) = url.host()? else { return None };
    let is_under = |domain: &&str| host == *domain || host.ends_with(&format!(".{domain}"));
    let is_local = !host.contains('.') || host.ends_with('.') || LOCAL_DOMAINS.iter().any(is_under);
    if is_local || THIRD_PARTY_DOMAINS.iter().any(is_under) {
        return None;
    }
    Some(host.into())
}

/// Formats lines to go between the brackets of a TOML array.
fn toml_array_body(lines: &[String]) -> String {
    if lines.is_empty() {
        return String::new();
    }
    format!("\n  {}\n", lines.join("\n  "))
}
