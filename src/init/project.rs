//! A project's test runner, dev server and likely production hosts, and the settings that propose them.

use std::collections::HashSet;
use std::path::Path;

use regex::Regex;
use serde::Serialize;
use url::{Host, Url};

/// A file that may name a dependency, its name there, and the command that it stands for. The first that fits is taken.
const RUNNERS: [(&[&str], &str, &str); 6] = [
    (&["package.json"], "\"@playwright/test\"", "npx playwright test"),
    (PYTHON_FILES, "playwright", "pytest"),
    (&["package.json"], "\"@vitest/browser", "npx vitest run"),
    (&["package.json"], "\"puppeteer\"", "npm test"),
    (&["package.json"], "\"selenium-webdriver\"", "npm test"),
    (PYTHON_FILES, "selenium", "pytest"),
];
const PYTHON_FILES: &[&str] = &["pyproject.toml", "requirements", "Pipfile", "tox.ini", "setup."];
/// The start of a file's name, and how a port is written in it. The surest first.
const PORTS: [(&[&str], &str); 4] = [
    (&["playwright.config.", "pytest.ini", "pyproject.toml", "conftest.py"], r"(?:localhost|127\.0\.0\.1):(\d{2,5})"),
    (&["package.json"], r#""(?:dev|start|serve)"\s*:\s*"[^"]*?(?:--port[= ]|-p |PORT=)(\d{2,5})"#),
    (
        &["playwright.config.", "vite.config.", "astro.config.", "nuxt.config.", "webpack.config."],
        r"\bport\s*:\s*(\d{2,5})",
    ),
    (&[".env"], r#"(?m)^PORT\s*=\s*["']?(\d{2,5})"#),
];
const USUAL_PORTS: [(&str, &str, u16); 9] = [
    ("package.json", "\"next\"", 3000),
    ("package.json", "\"nuxt\"", 3000),
    ("package.json", "\"astro\"", 4321),
    ("package.json", "\"@angular/core\"", 4200),
    ("package.json", "\"react-scripts\"", 3000),
    ("package.json", "\"vite\"", 5173),
    ("manage.py", "", 8000),
    ("Gemfile", "rails", 3000),
    ("requirements", "flask", 5000),
];
/// Of a URL, only the host is taken, since the rest may be a secret.
const HOSTS: [(&[&str], &str); 5] = [
    (&[".env.prod"], r#"https?://(?:[^/@\s"']*@)?([\w.-]+)"#),
    (
        &[".env", "vercel.json", "netlify.toml", "wrangler."],
        r#"(?m)^[^#\n]*?(?i:prod|live)\w*"?\s*[=:]\s*["']?https?://(?:[^/@\s"']*@)?([\w.-]+)"#,
    ),
    (&["vercel.json", "netlify.toml"], r#"(?:"destination"\s*:|\bto\s*=)\s*"https?://([\w.-]+)"#),
    (&["package.json"], r#""homepage"\s*:\s*"https?://([\w.-]+)"#),
    (&["CNAME"], r"([\w.-]+)"),
];
/// Hosts that files for development name. One of them may be production all the same.
const DOUBTFUL_HOSTS: (&[&str], &str) =
    (&[".env", "vite.config.", "next.config."], r#"(?m)^[^#/\n]*?https?://(?:[^/@\s"']*@)?([\w.-]+)"#);
/// A project points at these, and does not own them.
const OTHERS: [&str; 7] =
    ["github.com", "gitlab.com", "npmjs.com", "jsdelivr.net", "unpkg.com", "fonts.googleapis.com", "sentry.io"];
const MAX_FILE_BYTES: u64 = 1 << 20;

#[derive(Serialize)]
pub(crate) struct Project {
    pub(crate) runner: Option<Found<&'static str>>,
    pub(crate) port: Option<Found<u16>>,
    pub(crate) production: Vec<Found<String>>,
    pub(crate) other_hosts: Vec<Found<String>>,
}

#[derive(Serialize)]
pub(crate) struct Found<T> {
    pub(crate) value: T,
    pub(crate) file: String,
}

/// The folder's own files, by name.
struct Files<'a>(&'a Path, Vec<String>);

impl Project {
    pub(crate) fn at(folder: &Path) -> Self {
        let names =
            folder.read_dir().into_iter().flatten().flatten().filter_map(|entry| entry.file_name().into_string().ok());
        let mut files = Files(folder, names.filter(|name| !name.contains(char::is_control)).collect());
        files.1.sort();
        let runner = RUNNERS.iter().find_map(|(starts, word, command)| files.holding(starts, word, *command));
        let stated = PORTS.iter().flat_map(|(starts, pattern)| files.matches(starts, pattern));
        let port = stated.filter_map(|Found { value, file }| Some(Found { value: value.parse().ok()?, file })).next();
        let port =
            port.or_else(|| USUAL_PORTS.iter().find_map(|(start, word, port)| files.holding(&[start], word, *port)));
        let mut seen = HashSet::new();
        let mut hosts = |sources: &[(&[&str], &str)]| {
            let found = sources.iter().flat_map(|(starts, pattern)| files.matches(starts, pattern));
            let found = found.filter_map(|Found { value, file }| Some(Found { value: own_public_host(&value)?, file }));
            Vec::from_iter(found.filter(|host| seen.insert(host.value.clone())))
        };
        Self { runner, port, production: hosts(&HOSTS), other_hosts: hosts(&[DOUBTFUL_HOSTS]) }
    }

    /// The text of a first `webwitness.toml`. What would allow anything is a comment.
    pub(crate) fn settings(&self) -> String {
        let line = |mark: &str, Found { value, file }: &Found<String>| format!("\n  {mark}\"{value}\", # from {file}");
        let hosts = self
            .production
            .iter()
            .map(|host| line("", host))
            .chain(self.other_hosts.iter().map(|host| line("# ", host)));
        let list = |lines: String| if lines.is_empty() { lines } else { lines + "\n" };
        let writes = self.port.iter().map(|Found { value, file }| {
            line("# ", &Found { value: format!("write(localhost:{value})"), file: file.clone() })
        });
        let port = self.port.as_ref().map_or(3000, |port| port.value);
        format!(
            include_str!("template.toml"),
            port = port,
            production = list(hosts.collect()),
            allow = list(writes.collect())
        )
    }
}

impl Files<'_> {
    fn read(&self, starts: &[&str]) -> impl Iterator<Item = (String, String)> {
        let read = |name: &String| {
            let path = Some(self.0.join(name))
                .filter(|it| it.metadata().is_ok_and(|it| it.is_file() && it.len() < MAX_FILE_BYTES))?;
            Some((
                name.clone(),
                String::from_utf8_lossy(&std::fs::read(path).ok()?).trim_start_matches('\u{feff}').into(),
            ))
        };
        self.1.iter().filter(move |name| starts.iter().any(|start| name.starts_with(start))).filter_map(read)
    }

    fn holding<T>(&self, starts: &[&str], word: &str, value: T) -> Option<Found<T>> {
        self.read(starts).find(|(_, text)| text.to_lowercase().contains(word)).map(|(file, _)| Found { value, file })
    }

    fn matches(&self, starts: &[&str], pattern: &str) -> Vec<Found<String>> {
        let pattern = Regex::new(pattern).expect("the pattern is valid");
        let in_file = |(file, text): (String, String)| {
            let live =
                Vec::from_iter(text.lines().filter(|line| !line.trim_start().starts_with(['#', '/', '*']))).join("\n");
            Vec::from_iter(
                pattern.captures_iter(&live).map(|found| Found { value: found[1].into(), file: file.clone() }),
            )
        };
        self.read(starts).flat_map(in_file).collect()
    }
}

fn own_public_host(name: &str) -> Option<String> {
    let url = Url::parse(&format!("https://{name}")).ok()?;
    let Host::Domain(host) = url.host()? else { return None };
    let is_under = |domain: &&str| host == *domain || host.ends_with(&format!(".{domain}"));
    let is_local =
        !host.contains('.') || host.ends_with('.') || ["localhost", "local", "internal"].iter().any(is_under);
    (!is_local && !OTHERS.iter().any(is_under)).then(|| host.into())
}
