//! Finds the settings files, and warns of files that look like settings but are not read.

use std::path::{Path, PathBuf};

use super::file::FILE_NAME;

/// The accepted names of the user's personal settings file. It is in a folder called `webwitness`, where people also
/// expect `config.toml` to work.
const PERSONAL_NAMES: [&str; 2] = [FILE_NAME, "config.toml"];
/// The extensions that a misnamed settings file is likely to have. `rc` also matches without a dot, as in
/// `.webwitnessrc`.
const SETTINGS_ENDINGS: [&str; 10] = [
    "toml", "tml", "yaml", "yml", "json", "ini", "cfg", "conf", "config", "rc",
];

/// The settings files that were found.
pub(super) struct Found {
    /// The user's personal file, which applies to all their projects.
    pub(super) person: Option<PathBuf>,
    pub(super) project: Option<PathBuf>,
    /// A warning for each file that looks like a settings file but is not read.
    pub(super) warnings: Vec<String>,
}

/// Finds the nearest settings file at or above `dir`.
pub(crate) fn find(dir: &Path) -> Option<PathBuf> {
    dir.ancestors()
        .map(|dir| dir.join(FILE_NAME))
        .find(|path| entry_exists(path))
}

/// Finds the user's personal settings file and the project's, and looks for misnamed ones near them.
pub(super) fn all(working_dir: &Path) -> Found {
    let personal_dir = personal_dir();
    let person = personal_dir.as_deref().and_then(personal_file);
    let project = find(working_dir);

    let mut candidates = Vec::new();
    let project_dir = project.as_deref().and_then(Path::parent);
    for dir in working_dir.ancestors() {
        if project_dir.is_some_and(|project_dir| !dir.starts_with(project_dir)) {
            break;
        }
        candidates.extend(files_in(dir, resembles_settings_file));
    }
    if let Some(dir) = &personal_dir {
        candidates.extend(files_in(dir, |name| {
            resembles_settings_file(name) || name.ends_with(".toml")
        }));
    }

    // Canonical paths are compared, because a file system that ignores case also reads `WebWitness.toml`.
    let read: Vec<_> = person
        .iter()
        .chain(&project)
        .filter_map(|file| file.canonicalize().ok())
        .collect();
    let mut warnings = Vec::new();
    for file in candidates {
        if file.canonicalize().is_ok_and(|real| !read.contains(&real)) {
            warnings.push(unread_warning(&file));
        }
    }
    Found {
        person,
        project,
        warnings,
    }
}

/// Returns the folder of the user's personal settings, which is usually `~/.config/webwitness`.
fn personal_dir() -> Option<PathBuf> {
    let config_home = match std::env::var_os("XDG_CONFIG_HOME").map(PathBuf::from) {
        Some(dir) if dir.is_absolute() => dir,
        _ => std::env::home_dir()?.join(".config"),
    };
    Some(config_home.join("webwitness"))
}

fn personal_file(dir: &Path) -> Option<PathBuf> {
    PERSONAL_NAMES
        .iter()
        .map(|name| dir.join(name))
        .find(|path| entry_exists(path))
}

fn unread_warning(file: &Path) -> String {
    let shown = file.display();
    if entry_exists(&file.with_file_name(FILE_NAME)) {
        format!("{shown} is not read; move what it sets to the {FILE_NAME} beside it")
    } else {
        format!("{shown} is not read; the settings are TOML, in a file named {FILE_NAME}")
    }
}

/// Unlike [`Path::exists`], this is true for a broken symbolic link. Reading that file then fails, instead of its rules
/// being silently ignored.
fn entry_exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// Returns the files in `dir` whose lower-cased names pass `is_wanted`, sorted by path.
fn files_in(dir: &Path, is_wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    let entries = dir.read_dir().into_iter().flatten().flatten();
    let wanted = entries.filter(|entry| is_wanted(&entry.file_name().to_string_lossy().to_lowercase()));
    let mut files: Vec<_> = wanted.map(|entry| entry.path()).filter(|path| path.is_file()).collect();
    files.sort();
    files
}

/// Whether a file called `name` was probably meant to be `webwitness.toml`. It is true for `.webwitness.toml`,
/// `web-witness.yaml` and `webwitness.toml.txt`, and false for a backup, a sample or the schema.
fn resembles_settings_file(name: &str) -> bool {
    let mut name = name.trim().trim_start_matches(['.', '_']);
    // Some editors add an extension of their own after the one that was typed.
    if let Some(typed) = name.strip_suffix(".txt").or(name.strip_suffix(".rtf"))
        && typed.contains('.')
    {
        name = typed;
    }
    let (stem, ending) = if let Some(parts) = name.rsplit_once('.') {
        parts
    } else if let Some(stem) = name.strip_suffix("rc") {
        (stem, "rc")
    } else {
        return false;
    };
    if !SETTINGS_ENDINGS.contains(&ending) {
        return false;
    }
    // A JSON file is more likely to be output, unless its name says that it is configuration.
    if ending == "json" && !name.contains("config") && !name.contains("rc") {
        return false;
    }
    let stem = stem
        .trim_end_matches(".toml")
        .trim_end_matches(".config")
        .trim_end_matches("rc")
        .replace(['-', '_', ' '], "");
    // Allow two typos in `webwitness`. A stem of over 12 bytes is too long for that, so it is not compared.
    stem.len() <= 12 && strsim::osa_distance(&stem, "webwitness") <= 2
}
