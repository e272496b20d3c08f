//! Adds a rule to `webwitness.toml` when a person answers "always" to a request that is held for approval.

use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
use toml_edit::{Array, DocumentMut, Item, Value};

use super::file::SettingsFile;
use crate::model::policy::Suggestion;

/// Adds rules to the file, creating it if necessary. Its comments, layout and line endings are preserved.
pub(crate) fn add_rules(path: &Path, rules: &[Suggestion]) -> Result<()> {
    let before = if path.exists() {
        SettingsFile::read(path)?.text
    } else {
        String::new()
    };
    let mut document: DocumentMut = before
        .parse()
        .with_context(|| format!("{} is no longer valid", path.display()))?;
    for Suggestion { list, rule } in rules {
        // The file may spell the key with hyphens, as the flag is spelt.
        let with_hyphens = list.replace('_', "-");
        let key = if document.contains_key(&with_hyphens) {
            with_hyphens.as_str()
        } else {
            list
        };
        if !document.contains_key(key) {
            add_empty_list(&mut document, key);
        }
        append(&mut document[key], rule).with_context(|| format!("{key} in {} is not a list", path.display()))?;
    }
    let mut after = document.to_string().replace("\r\n", "\n");
    if before.contains("\r\n") {
        after = after.replace('\n', "\r\n");
    }
    replace(path, &after).with_context(|| format!("cannot write {}", path.display()))
}

/// Adds `key = []` at the very end, below any comments that follow the last key.
fn add_empty_list(document: &mut DocumentMut, key: &str) {
    let mut closing_comments = document.trailing().as_str().unwrap_or_default().to_owned();
    if !closing_comments.is_empty() && !closing_comments.ends_with('\n') {
        closing_comments.push('\n');
    }
    let mut new_key = toml_edit::Key::new(key);
    new_key.leaf_decor_mut().set_prefix(closing_comments);
    document.insert_formatted(&new_key, Item::Value(Array::new().into()));
    document.set_trailing("");
}

/// Adds `rule` to the list unless it is already there. A single string is first turned into a list. Returns `None` if
/// `item` is neither a list nor a string.
fn append(item: &mut Item, rule: &str) -> Option<()> {
    if let Some(Value::String(only)) = item.as_value() {
        let mut list = Array::from_iter([only.value()]);
        *list.decor_mut() = only.decor().clone();
        *item = Item::Value(list.into());
    }
    let list = item.as_array_mut()?;
    if list.iter().any(|present| present.as_str() == Some(rule)) {
        return Some(());
    }
    // The white space and any comment after the last item become the new item's prefix, so that the comment stays on
    // its line.
    let mut after_last_item = list.trailing().as_str().unwrap_or_default().to_owned();
    if let Some(last) = list.iter_mut().last() {
        after_last_item.insert_str(
            0,
            last.decor()
                .suffix()
                .and_then(|suffix| suffix.as_str())
                .unwrap_or_default(),
        );
        last.decor_mut().set_suffix("");
    }
    if after_last_item.contains('\n') || list.is_empty() {
        list.push_formatted(Value::from(rule).decorated(format!("{}\n  ", after_last_item.trim_end()), ""));
        list.set_trailing_comma(true);
        list.set_trailing("\n");
    } else {
        list.push(rule);
    }
    Some(())
}

/// Replaces the file atomically, so that a crash cannot leave half a policy. A symbolic link stays a link.
fn replace(path: &Path, text: &str) -> std::io::Result<()> {
    let Ok(real) = path.canonicalize() else {
        return fs::write(path, text);
    };
    let mut draft = tempfile::NamedTempFile::new_in(real.parent().unwrap_or(&real))?;
    draft.write_all(text.as_bytes())?;
    draft.as_file().set_permissions(real.metadata()?.permissions())?;
    draft.persist(&real)?;
    Ok(())
}
