//! Finds the settings files, and the files that were meant to be them.

use std::path::{Path, PathBuf};

use super::file::FILE_NAME;

/// In a folder of our own, the usual name is as likely as ours.
const PERSONAL_NAMES: [&str; 2] = [FILE_NAME, "config.toml"];
const SETTINGS_ENDINGS: [&str; 10] = ["toml", "tml", "yaml", "yml", "json", "ini", "cfg", "conf", "config", "rc"];

pub(super) struct Found {
    pub(super) person: Option<PathBuf>,
    pub(super) project: Option<PathBuf>,
    pub(super) warnings: Vec<String>,
}

/// The nearest settings file at or above `dir`.
pub(crate) fn find(dir: &Path) -> Option<PathBuf> {
    dir.ancestors().map(|dir| dir.join(FILE_NAME)).find(|path| is_there(path))
}

pub(super) fn all(working_dir: &Path) -> Found {
    let named = std::env::var_os("XDG_CONFIG_HOME").map(PathBuf::from).filter(|dir| dir.is_absolute());
    let own = named.or(std::env::home_dir().map(|home| home.join(".config"))).map(|all| all.join("webwitness"));
    let person = own.iter().flat_map(|own| PERSONAL_NAMES.map(|name| own.join(name))).find(|path| is_there(path));
    let project = find(working_dir);

    let is_searched =
        |dir: &&Path| project.as_ref().and_then(|file| file.parent()).is_none_or(|top| dir.starts_with(top));
    let nearby = working_dir.ancestors().take_while(is_searched).flat_map(|dir| files_in(dir, looks_like_ours));
    let personal = own.iter().flat_map(|own| files_in(own, |name| looks_like_ours(name) || name.ends_with(".toml")));
    // Where case does not count, a file in other capitals is the one that is read.
    let read: Vec<_> = person.iter().chain(&project).filter_map(|file| file.canonicalize().ok()).collect();
    let unread = nearby.chain(personal).filter(|file| file.canonicalize().is_ok_and(|file| !read.contains(&file)));
    let warning = |file: PathBuf| match is_there(&file.with_file_name(FILE_NAME)) {
        true => format!("{} is not read; move what it sets to the {FILE_NAME} beside it", file.display()),
        false => format!("{} is not read; the settings are TOML, in a file named {FILE_NAME}", file.display()),
    };
    Found { warnings: unread.map(warning).collect(), person, project }
}

/// A broken link counts, so that its rules are missed aloud.
fn is_there(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

fn files_in(dir: &Path, is_wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    let entries = dir.read_dir().into_iter().flatten().flatten();
    let wanted = entries.filter(|entry| is_wanted(&entry.file_name().to_string_lossy().to_lowercase()));
    let mut files: Vec<_> = wanted.map(|entry| entry.path()).filter(|path| path.is_file()).collect();
    files.sort();
    files
}

/// Such as `.webwitness.toml`, `web-witness.yaml` or `webwitness.toml.txt`, but not a backup, a sample or the schema.
fn looks_like_ours(name: &str) -> bool {
    let name = name.trim().trim_start_matches(['.', '_']);
    let name = name.strip_suffix(".txt").or(name.strip_suffix(".rtf")).filter(|it| it.contains('.')).unwrap_or(name);
    let (stem, ending) =
        name.rsplit_once('.').or(name.strip_suffix("rc").map(|stem| (stem, "rc"))).unwrap_or((name, ""));
    let stem =
        stem.trim_end_matches(".toml").trim_end_matches(".config").trim_end_matches("rc").replace(['-', '_', ' '], "");
    SETTINGS_ENDINGS.contains(&ending)
        && stem.len() <= 12
        && strsim::osa_distance(&stem, "webwitness") <= 2
        && (ending != "json" || name.contains("config") || name.contains("rc"))
}
