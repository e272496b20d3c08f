//! The settings files, weakest first, and the ways in which one setting is read from them all and from its flag.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Result, anyhow};

use super::file::{FILE_NAME, Keys, SettingsFile, Text};
use crate::policy::{self, Form, Rule, RuleKind, Scope, Source};
use crate::terminal::shortened;

pub(super) struct Layer {
    pub(super) file: SettingsFile,
    pub(super) keys: Keys,
    pub(super) scope: Scope,
}

#[derive(Default)]
pub(super) struct Layers {
    pub(super) files: Vec<Layer>,
    pub(super) warnings: RefCell<Vec<String>>,
}

/// A flag with what it was given.
pub(super) type Given<'a> = (&'a str, &'a [String]);
pub(super) const NO_FLAG: Given<'_> = ("", &[]);

impl Layer {
    pub(super) fn read(path: &Path, scope: Scope) -> Result<Self> {
        let file = SettingsFile::read(path)?;
        Ok(Self { keys: file.keys()?, file, scope })
    }

    /// A path is relative to its file.
    pub(super) fn path(&self, path: &Path) -> PathBuf {
        match (path.strip_prefix("~"), std::env::home_dir()) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => self.file.path.with_file_name("").join(path),
        }
    }

    /// A bare name is a program on PATH, or a run's id.
    pub(super) fn name_or_path(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = path.as_ref();
        if path.to_string_lossy().contains('/') { self.path(path) } else { path.into() }
    }

    pub(super) fn name(&self) -> String {
        if self.scope == Scope::Project { FILE_NAME.into() } else { self.file.path.display().to_string() }
    }
}

impl Layers {
    pub(super) fn last<T>(&self, set: impl Fn(&Layer) -> Option<T>) -> Option<T> {
        self.files.iter().rev().find_map(set)
    }

    pub(super) fn any(&self, is_set: fn(&Keys) -> bool) -> bool {
        self.files.iter().any(|layer| is_set(&layer.keys))
    }

    pub(super) fn all<T>(&self, set: impl Fn(&Layer) -> Vec<T>) -> Vec<T> {
        self.files.iter().flat_map(set).collect()
    }

    pub(super) fn rules(&self, given: Given<'_>, key: fn(&Keys) -> &[Text], kind: RuleKind) -> Result<Vec<Rule>> {
        self.list(given, key, |text, source| Ok(self.typed::<Rule>(text, source, Form::Rule, kind)?.set_in(source)))
    }

    /// A rule or a host, of which a doubt becomes a warning.
    pub(super) fn typed<T: FromStr<Err = String>>(
        &self,
        text: &str,
        source: &Source,
        form: Form,
        kind: RuleKind,
    ) -> Result<T, String> {
        let (value, doubt) = policy::read(text, form, kind)?;
        let colon = if source.scope == Scope::Flag { "" } else { ":" };
        self.warnings.borrow_mut().extend(doubt.map(|doubt| format!("{source}{colon} {}: {doubt}", shown(text))));
        Ok(value)
    }

    pub(super) fn value<T>(
        &self,
        flag: &str,
        given: &Option<String>,
        key: fn(&Keys) -> &Option<Text>,
        parse: fn(&str) -> Result<T, String>,
    ) -> Result<Option<T>> {
        Ok(self.list((flag, given.as_slice()), |keys| key(keys).as_slice(), |text, _| parse(text))?.pop())
    }

    pub(super) fn list<T>(
        &self,
        given: Given<'_>,
        key: impl Fn(&Keys) -> &[Text],
        parse: impl Fn(&str, &Source) -> Result<T, String>,
    ) -> Result<Vec<T>> {
        self.untrimmed(given, key, |text, source| parse(text.trim(), source))
    }

    /// Parses a setting in each file and then its flag, blaming whichever is wrong.
    pub(super) fn untrimmed<T>(
        &self,
        (flag, given): Given<'_>,
        key: impl Fn(&Keys) -> &[Text],
        parse: impl Fn(&str, &Source) -> Result<T, String>,
    ) -> Result<Vec<T>> {
        let mut values = Vec::new();
        for layer @ Layer { file, scope, .. } in &self.files {
            for (text, offset) in key(&layer.keys).iter().map(|Text(text)| (text.get_ref(), text.span().start)) {
                let source =
                    Source { scope: *scope, name: format!("{}:{}", layer.name(), file.line_at(offset)).into() };
                values
                    .push(parse(text, &source).map_err(|why| file.error(offset, &format!("{}: {why}", shown(text))))?);
            }
        }
        for text in given {
            let source = Source { scope: Scope::Flag, name: flag.into() };
            values.push(parse(text, &source).map_err(|why| anyhow!("{flag} {}: {why}", shown(text)))?);
        }
        Ok(values)
    }
}

/// A faulty value, without the password that a URL may hold.
fn shown(text: &str) -> String {
    let visible = text.rsplit_once('@').map_or_else(|| text.to_owned(), |(_, rest)| format!("…@{rest}"));
    format!("{:?}", shortened(&visible, 200))
}
