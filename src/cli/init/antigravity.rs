//! Turns the web permissions in the user's settings for Antigravity's command line into rules.
//!
//! There, `read_url(DOMAIN)` is about loading pages and `execute_url(DOMAIN)` about acting in them. A domain includes
//! its subdomains, and a path is ignored.

use serde::{Deserialize, Serialize};

use crate::model::policy::{HostPattern, Name};
use crate::system::terminal::warn;

pub(crate) const FILE: &str = "~/.gemini/antigravity-cli/settings.json";

/// The entries of each list. Once they are read, they are our rules.
#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct Permissions {
    pub(crate) deny: Vec<String>,
    pub(crate) ask: Vec<String>,
    pub(crate) allow: Vec<String>,
}

#[derive(Deserialize)]
struct SettingsFile {
    #[serde(default)]
    permissions: Permissions,
}

impl Permissions {
    pub(super) fn read() -> Self {
        let path = std::env::home_dir()
            .unwrap_or_default()
            .join(FILE.trim_start_matches("~/"));
        let Ok(text) = std::fs::read_to_string(path) else {
            return Self::default();
        };
        match serde_json::from_str(text.trim_start_matches('\u{feff}')) {
            Ok(SettingsFile { permissions }) => Self {
                deny: rules_for(&permissions.deny),
                ask: rules_for(&permissions.ask),
                allow: rules_for(&permissions.allow),
            },
            Err(error) => {
                warn(&format!(
                    "no rule was taken from {FILE}, which cannot be read ({error}); add yours by hand"
                ));
                Self::default()
            }
        }
    }
}

fn rules_for(entries: &[String]) -> Vec<String> {
    let mut rules = Vec::new();
    for (index, entry) in entries.iter().enumerate() {
        let Some((action, domain)) = entry.trim().trim_end_matches(')').split_once('(') else {
            continue;
        };
        let verbs: &[&str] = match action {
            "read_url" => &["read"],
            "execute_url" => &["write", "evaluate"],
            _ => continue,
        };
        let Some(targets) = targets_for(domain) else {
            // The entry is not quoted, since it may hold a credential.
            warn(&format!(
                "{action} entry {} of a list in {FILE} names no domain; add its rule by hand",
                index + 1
            ));
            continue;
        };
        for verb in verbs {
            rules.extend(targets.iter().map(|target| format!("{verb}({target})")));
        }
    }
    rules
}

fn targets_for(domain: &str) -> Option<Vec<String>> {
    if domain.starts_with("regex:") {
        return None;
    }
    let hosts: HostPattern = domain.parse().ok()?;
    let mut targets = vec![hosts.to_string()];
    if matches!(hosts.single_host(), Some(Name::Domain(_))) {
        targets.push(format!("*.{hosts}"));
    }
    Some(targets)
}
