//! Settings that name something on this machine, and would do nothing if the name were wrong.

use std::path::PathBuf;

/// The variables that `redact_env` means, and a warning for each entry that is not simply the name of one.
pub(super) fn variables(entries: Vec<String>) -> (Vec<String>, Vec<String>) {
    let set: Vec<_> = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok()).collect();
    let (mut names, mut warnings) = (Vec::new(), Vec::new());
    for entry in entries {
        // What follows `=` is the secret itself.
        let (written, value) = entry.split_once('=').map_or((&*entry, ""), |(name, _)| (name, "=…"));
        let bare =
            ["process.env.", "env:", "env."].iter().fold(written.to_owned(), |it, prefix| it.replace(prefix, ""));
        let mut meant: Vec<_> = bare.split(|it: char| !(it.is_ascii_alphanumeric() || it == '_')).collect();
        meant.retain(|name| !name.is_empty());
        let is_alike = |name: &&String| {
            name.eq_ignore_ascii_case(&entry) || entry.len() >= 8 && strsim::osa_distance(name, &entry) == 1
        };
        if set.contains(&entry) {
            names.push(entry);
        } else if meant != [&entry] {
            warnings.push(format!(
                "redact_env takes the names of variables; write {meant:?} in place of \"{written}{value}\""
            ));
            names.extend(meant.into_iter().map(String::from));
        } else {
            let alike = set.iter().find(is_alike);
            warnings.extend(
                alike.map(|alike| format!("redact_env names {entry}, which is not set; did you mean {alike}?")),
            );
            names.push(entry);
        }
    }
    (names, warnings)
}

pub(super) fn missing_folders(upload_dirs: &[PathBuf]) -> impl Iterator<Item = String> {
    let missing = upload_dirs.iter().filter(|dir| !dir.is_dir());
    missing.map(|dir| format!("upload_dirs names {dir:?}, which is no folder; write a folder's path, with no $ or *"))
}
