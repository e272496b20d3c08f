//! Reads a setting from every settings file and from its flag, and reports the line or flag of an invalid value.
//!
//! Each settings file is a *layer*. The project's file overrides the user's personal one, and flags override both.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Result, anyhow};

use super::file::{FILE_NAME, Keys, SettingsFile, Text};
use crate::model::policy::{self, Form, Rule, RuleKind, Scope, SettingSource};
use crate::system::terminal::shortened;

/// The most characters of a value that a message quotes.
const MAX_QUOTED_CHARS: usize = 200;

/// One settings file with its parsed keys.
pub(super) struct Layer {
    pub(super) file: SettingsFile,
    pub(super) keys: Keys,
    pub(super) scope: Scope,
}

#[derive(Default)]
pub(super) struct Layers {
    /// The settings files, from the lowest precedence to the highest.
    pub(super) files: Vec<Layer>,
    /// Warnings about suspicious values, collected while the settings are read.
    pub(super) warnings: RefCell<Vec<String>>,
}

/// A command-line flag, and the values that it was given.
#[derive(Clone, Copy)]
pub(super) struct Flag<'a> {
    name: &'a str,
    values: &'a [String],
}
/// Stands in for the flag of a setting that only a file can set.
pub(super) const NO_FLAG: Flag<'_> = Flag { name: "", values: &[] };

impl<'a> Flag<'a> {
    pub(super) fn repeated(name: &'a str, values: &'a [String]) -> Self {
        Self { name, values }
    }

    pub(super) fn single(name: &'a str, value: &'a Option<String>) -> Self {
        Self::repeated(name, value.as_slice())
    }
}

impl Layer {
    pub(super) fn read(path: &Path, scope: Scope) -> Result<Self> {
        let file = SettingsFile::read(path)?;
        Ok(Self {
            keys: file.keys()?,
            file,
            scope,
        })
    }

    /// Resolves a path written in this file. It is relative to the file's folder, unless it starts with `~`.
    pub(super) fn path(&self, path: &Path) -> PathBuf {
        match (path.strip_prefix("~"), std::env::home_dir()) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => self.file.path.with_file_name("").join(path),
        }
    }

    /// Resolves `path` only if it has a slash. A bare name is a program on PATH, or a run's id.
    pub(super) fn name_or_path(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = path.as_ref();
        if path.to_string_lossy().contains('/') {
            self.path(path)
        } else {
            path.into()
        }
    }

    /// Returns the file's name as messages show it.
    pub(super) fn name(&self) -> String {
        if self.scope == Scope::Project {
            FILE_NAME.into()
        } else {
            self.file.path.display().to_string()
        }
    }
}

impl Layers {
    /// Returns the value from the last file that sets it, which has the highest precedence.
    pub(super) fn last<T>(&self, set: impl Fn(&Layer) -> Option<T>) -> Option<T> {
        self.files.iter().rev().find_map(set)
    }

    /// Whether any file switches the setting on.
    pub(super) fn any(&self, is_set: fn(&Keys) -> bool) -> bool {
        self.files.iter().any(|layer| is_set(&layer.keys))
    }

    /// Concatenates a list setting across all the files.
    pub(super) fn all<T>(&self, set: impl Fn(&Layer) -> Vec<T>) -> Vec<T> {
        self.files.iter().flat_map(set).collect()
    }

    /// Parses a list of rules, and records where each was set.
    pub(super) fn rules(&self, flag: Flag<'_>, key: fn(&Keys) -> &[Text], kind: RuleKind) -> Result<Vec<Rule>> {
        self.list(flag, key, |text, source| {
            let rule: Rule = self.parse_and_warn(text, source, Form::Rule, kind)?;
            Ok(rule.set_in(source))
        })
    }

    /// Parses a rule, a target or a host, and adds a warning if it is unlikely to do what was meant.
    pub(super) fn parse_and_warn<T: FromStr<Err = String>>(
        &self,
        text: &str,
        source: &SettingSource,
        form: Form,
        kind: RuleKind,
    ) -> Result<T, String> {
        let (value, warning) = policy::read(text, form, kind)?;
        if let Some(warning) = warning {
            let colon = if source.scope == Scope::Flag { "" } else { ":" };
            self.warnings
                .borrow_mut()
                .push(format!("{source}{colon} {}: {warning}", quote_for_message(text)));
        }
        Ok(value)
    }

    /// Parses a single-valued setting. It must be valid wherever it is set, and the value with the highest precedence
    /// is returned.
    pub(super) fn value<T>(
        &self,
        flag: Flag<'_>,
        key: fn(&Keys) -> &Option<Text>,
        parse: fn(&str) -> Result<T, String>,
    ) -> Result<Option<T>> {
        let mut values = self.list(flag, |keys| key(keys).as_slice(), |text, _| parse(text))?;
        Ok(values.pop())
    }

    /// Like [`Self::untrimmed`], but removes the white space around each value first.
    pub(super) fn list<T>(
        &self,
        flag: Flag<'_>,
        key: impl Fn(&Keys) -> &[Text],
        parse: impl Fn(&str, &SettingSource) -> Result<T, String>,
    ) -> Result<Vec<T>> {
        self.untrimmed(flag, key, |text, source| parse(text.trim(), source))
    }

    /// Parses a setting's values in each file, and then those of its flag. An error names the line or flag at fault.
    pub(super) fn untrimmed<T>(
        &self,
        flag: Flag<'_>,
        key: impl Fn(&Keys) -> &[Text],
        parse: impl Fn(&str, &SettingSource) -> Result<T, String>,
    ) -> Result<Vec<T>> {
        let mut values = Vec::new();
        for layer in &self.files {
            for Text(spanned) in key(&layer.keys) {
                let text = spanned.get_ref();
                let offset = spanned.span().start;
                let source = SettingSource {
                    scope: layer.scope,
                    name: format!("{}:{}", layer.name(), layer.file.line_at(offset)).into(),
                };
                let value = parse(text, &source)
                    .map_err(|why| layer.file.error(offset, &format!("{}: {why}", quote_for_message(text))))?;
                values.push(value);
            }
        }
        for text in flag.values {
            let source = SettingSource {
                scope: Scope::Flag,
                name: flag.name.into(),
            };
            let value =
                parse(text, &source).map_err(|why| anyhow!("{} {}: {why}", flag.name, quote_for_message(text)))?;
            values.push(value);
        }
        Ok(values)
    }
}

/// Quotes a value for a message. It leaves out everything before an `@`, since a URL may have a password there.
fn quote_for_message(text: &str) -> String {
    let visible = text
        .rsplit_once('@')
        .map_or_else(|| text.to_owned(), |(_, rest)| format!("…@{rest}"));
    format!("{:?}", shortened(&visible, MAX_QUOTED_CHARS))
}
