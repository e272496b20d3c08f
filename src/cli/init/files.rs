//! Reads the files in a project's top folder into one form, a list of settings, each by the library for its format.

use std::collections::HashMap;
use std::path::Path;

use serde::Serialize;
use serde_json::Value;

use crate::config::Script;

/// A file of this size or more is not read.
const MAX_FILE_BYTES: u64 = 1 << 20;
/// The dotenv files that apply to a dev server, from the lowest precedence to the highest.
pub(super) const DEVELOPMENT_ENV_FILES: [&str; 5] = [
    ".env",
    ".env.test",
    ".env.development",
    ".env.local",
    ".env.development.local",
];

pub(super) struct Files<'a> {
    folder: &'a Path,
    /// The files' names, sorted.
    names: Vec<String>,
}

/// A value, with the name of the file that it came from.
#[derive(Serialize)]
pub(crate) struct Found<T> {
    pub(crate) value: T,
    pub(crate) file: String,
}

pub(super) struct Setting {
    pub(super) file: String,
    /// The keys that lead to the value, from the outermost.
    pub(super) keys: Vec<String>,
    pub(super) value: String,
}

impl<'a> Files<'a> {
    pub(super) fn list(folder: &'a Path) -> Self {
        let entries = folder.read_dir().into_iter().flatten().flatten();
        let mut names = Vec::from_iter(entries.filter_map(|entry| entry.file_name().into_string().ok()));
        // File names are written into TOML comments, where a newline would end the comment and inject a setting.
        names.retain(|name| !name.contains(char::is_control));
        names.sort();
        Self { folder, names }
    }

    /// Whether this folder or one around it has the file, as a workspace has its lock file.
    pub(super) fn is_at_or_above(&self, name: &str) -> bool {
        self.folder.ancestors().any(|folder| folder.join(name).exists())
    }

    /// Yields the name and the text of each readable file whose name starts with one of these prefixes.
    pub(super) fn texts(&self, prefixes: &[&str]) -> impl Iterator<Item = (&str, String)> {
        self.names
            .iter()
            .filter(move |name| prefixes.iter().any(|prefix| name.starts_with(prefix)))
            .filter_map(|name| Some((name.as_str(), self.read(name)?)))
    }

    /// Lists the settings of the files whose names start with one of these prefixes. A file that does not parse has none.
    pub(super) fn settings(&self, prefixes: &[&str]) -> Vec<Setting> {
        let mut settings = Vec::new();
        for (file, text) in self.texts(prefixes) {
            for (keys, value) in self.parse(file, text) {
                let file = file.to_owned();
                settings.push(Setting { file, keys, value });
            }
        }
        settings
    }

    fn parse(&self, name: &str, text: String) -> Vec<(Vec<String>, String)> {
        if name.starts_with(".env") {
            let variables = self.variables(name).into_iter();
            return variables.map(|(key, value)| (vec![key], value)).collect();
        }
        match name.rsplit('.').next() {
            Some("json") => leaves(Vec::new(), serde_json::from_str(&text).unwrap_or_default()),
            Some("toml") => leaves(Vec::new(), toml::from_str(&text).unwrap_or_default()),
            Some("js" | "cjs" | "mjs" | "ts" | "cts" | "mts") => {
                let environment =
                    HashMap::from_iter(DEVELOPMENT_ENV_FILES.iter().flat_map(|name| self.variables(name)));
                let properties = Script::parse(text).map(|script| script.properties(&environment));
                let properties = properties.into_iter().flatten();
                properties
                    .filter_map(|property| Some((property.keys, property.value?)))
                    .collect()
            }
            _ => Vec::new(),
        }
    }

    /// Reads a dotenv file, whose values may use the variables of `.env`. A line that does not parse is skipped.
    fn variables(&self, name: &str) -> Vec<(String, String)> {
        let parse = |text: &str| Vec::from_iter(dotenvy::from_read_iter(text.as_bytes()).flatten());
        let shared = self.read(".env").filter(|_| name != ".env").unwrap_or_default();
        let own = self.read(name).unwrap_or_default();
        let all = parse(&format!("{shared}\n{own}"));
        all.into_iter().skip(parse(&shared).len()).collect()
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

impl Setting {
    pub(super) fn key(&self) -> &str {
        self.keys.last().map_or("", String::as_str)
    }

    pub(super) fn is_within(&self, key: &str) -> bool {
        self.keys.iter().any(|outer| outer == key)
    }

    pub(super) fn found<T>(&self, value: T) -> Found<T> {
        let file = self.file.clone();
        Found { value, file }
    }
}

/// Splits a name such as `PROD_API_URL` or `.env.production` into its words, in lower case.
pub(super) fn words_of(name: &str) -> Vec<String> {
    let words = name.split(|character: char| !character.is_ascii_alphanumeric());
    words.map(str::to_ascii_lowercase).collect()
}

fn leaves(keys: Vec<String>, value: Value) -> Vec<(Vec<String>, String)> {
    match value {
        Value::Object(members) => {
            let inner = |(key, value)| leaves([&keys[..], &[key]].concat(), value);
            members.into_iter().flat_map(inner).collect()
        }
        Value::Array(items) => items.into_iter().flat_map(|item| leaves(keys.clone(), item)).collect(),
        Value::String(text) => vec![(keys, text)],
        other => vec![(keys, other.to_string())],
    }
}
