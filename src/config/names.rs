//! Checks the settings that name an environment variable or a folder. A wrong name in one of them would otherwise
//! silently do nothing.

use std::path::PathBuf;

/// The environment variables that `redact_env` refers to.
#[derive(Default)]
pub(super) struct Variables {
    pub(super) names: Vec<String>,
    /// A warning for each entry that is not simply a name, or that looks like a typo.
    pub(super) warnings: Vec<String>,
}

/// Parses the entries of `redact_env`. An entry such as `$TOKEN` or `process.env.TOKEN` is treated as `TOKEN`.
pub(super) fn variables(entries: Vec<String>) -> Variables {
    let in_environment: Vec<_> = std::env::vars_os()
        .filter_map(|(name, _)| name.into_string().ok())
        .collect();
    let mut variables = Variables::default();
    for entry in entries {
        if in_environment.contains(&entry) {
            variables.names.push(entry);
            continue;
        }
        // What follows `=` is the secret itself, so the warning must not repeat it.
        let (written, hidden_value) = match entry.split_once('=') {
            Some((name, _)) => (name, "=…"),
            None => (entry.as_str(), ""),
        };
        let meant = names_in(written);
        if meant != [entry.as_str()] {
            variables.warnings.push(format!(
                "redact_env takes the names of variables; write {meant:?} in place of \"{written}{hidden_value}\""
            ));
            variables.names.extend(meant);
            continue;
        }
        if let Some(alike) = in_environment.iter().find(|name| is_typo_for(&entry, name)) {
            variables.warnings.push(format!(
                "redact_env names {entry}, which is not set; did you mean {alike}?"
            ));
        }
        variables.names.push(entry);
    }
    variables
}

/// Returns a warning for each of `upload_dirs` that is not a folder.
pub(super) fn missing_folders(upload_dirs: &[PathBuf]) -> impl Iterator<Item = String> {
    let missing = upload_dirs.iter().filter(|dir| !dir.is_dir());
    missing.map(|dir| format!("upload_dirs names {dir:?}, which is no folder; write a folder's path, with no $ or *"))
}

/// Extracts variable names from shell or program syntax. For example, `${A},process.env.B` yields `A` and `B`.
fn names_in(written: &str) -> Vec<String> {
    let mut bare = written.to_owned();
    for prefix in ["process.env.", "env:", "env."] {
        bare = bare.replace(prefix, "");
    }
    bare.split(|character: char| !(character.is_ascii_alphanumeric() || character == '_'))
        .filter(|name| !name.is_empty())
        .map(String::from)
        .collect()
}

/// Whether `entry` differs from `name` only in case, or by one edit. Short names are often one edit apart on purpose,
/// so that counts only from 8 characters up.
fn is_typo_for(entry: &str, name: &str) -> bool {
    name.eq_ignore_ascii_case(entry) || (entry.len() >= 8 && strsim::osa_distance(name, entry) == 1)
}
