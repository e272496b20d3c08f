//! The files that `init` offers for the coding agents that a project or its developer uses: an MCP entry, and a skill.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::{Value, json};

use super::files::Files;
use super::runner::{PackageManager, has_package};

/// A coding agent or editor that can start an MCP server. All its paths are relative to the project.
struct AgentHost {
    name: &'static str,
    /// Any of these files in the project shows that the host is used.
    signs: &'static [&'static str],
    /// Finding this program on the PATH also counts as the host being used.
    program: &'static str,
    /// The file that lists the project's MCP servers.
    servers_file: &'static str,
    /// The top-level key of the server list in that file.
    servers_key: &'static str,
    skills_folder: &'static str,
}

const HOSTS: [AgentHost; 5] = [
    AgentHost {
        name: "Claude Code",
        signs: &[".claude", "CLAUDE.md", ".mcp.json"],
        program: "claude",
        servers_file: ".mcp.json",
        servers_key: "mcpServers",
        skills_folder: ".claude/skills",
    },
    AgentHost {
        name: "Cursor",
        signs: &[".cursor", ".cursorrules"],
        program: "cursor",
        servers_file: ".cursor/mcp.json",
        servers_key: "mcpServers",
        skills_folder: SHARED_SKILLS,
    },
    AgentHost {
        name: "VS Code",
        signs: &[".vscode"],
        program: "code",
        servers_file: ".vscode/mcp.json",
        servers_key: "servers",
        skills_folder: SHARED_SKILLS,
    },
    AgentHost {
        name: "Gemini CLI",
        signs: &[".gemini", "GEMINI.md"],
        program: "gemini",
        servers_file: ".gemini/settings.json",
        servers_key: "mcpServers",
        skills_folder: SHARED_SKILLS,
    },
    AgentHost {
        name: "Codex",
        signs: &[".codex"],
        program: "codex",
        servers_file: ".codex/config.toml",
        servers_key: "mcp_servers",
        skills_folder: SHARED_SKILLS,
    },
];
/// The skills folder that several hosts read.
const SHARED_SKILLS: &str = ".agents/skills";

/// A file that is written only if the user wants it and it does not exist yet.
#[derive(Serialize)]
pub(crate) struct Offer {
    /// A phrase that tells the user what the file gives them.
    pub(crate) what: String,
    pub(crate) file: PathBuf,
    #[serde(skip)]
    pub(crate) content: String,
    /// The part to add by hand if the file exists already.
    pub(crate) entry: Option<String>,
}

/// Returns an MCP entry for each host that is used in `folder`, and then a skill for each of their skills folders.
pub(crate) fn offers(folder: &Path) -> Vec<Offer> {
    let hosts: Vec<_> = HOSTS.iter().filter(|host| host.is_used_in(folder)).collect();
    let server = server_entry(folder);
    let mut offers: Vec<_> = hosts.iter().map(|host| host.server_offer(&server)).collect();

    let mut skills_folders: Vec<_> = hosts.iter().map(|host| host.skills_folder).collect();
    skills_folders.dedup();
    if skills_folders.is_empty() {
        skills_folders.push(SHARED_SKILLS);
    }
    offers.extend(skills_folders.into_iter().map(skill_offer));
    offers
}

/// Returns the MCP entry to add by hand, if no host was found whose file could get it.
pub(crate) fn unclaimed_entry(folder: &Path) -> Option<String> {
    if HOSTS.iter().any(|host| host.is_used_in(folder)) {
        return None;
    }
    Some(json!({ "mcpServers": { "webwitness": server_entry(folder) } }).to_string())
}

/// Returns the words that start webwitness in a project's folder. Neither `node_modules` nor a virtual environment is
/// assumed to be on the PATH.
pub(crate) fn own_command(folder: &Path) -> Vec<String> {
    let files = Files::list(folder);
    if has_package(&files, "webwitness") {
        let manager = PackageManager::of(&files);
        let mut words = Vec::from_iter(manager.exec().split(' '));
        // Without this, npx would fetch a package of that name from a registry if ours were not installed.
        if manager == PackageManager::Npm {
            words.push("--no");
        }
        words.push("webwitness");
        return words.into_iter().map(String::from).collect();
    }
    match std::env::current_exe().unwrap_or_default().strip_prefix(folder) {
        Ok(relative) => vec![Path::new(".").join(relative).to_string_lossy().into_owned()],
        Err(_) => vec!["webwitness".into()],
    }
}

impl AgentHost {
    fn is_used_in(&self, folder: &Path) -> bool {
        self.signs.iter().any(|sign| folder.join(sign).exists()) || which::which(self.program).is_ok()
    }

    fn server_offer(&self, server: &Value) -> Offer {
        let key = self.servers_key;
        let document = json!({ key: { "webwitness": server } });
        let (content, entry) = if self.servers_file.ends_with(".toml")
            && let Ok(table) = toml::to_string(&document)
        {
            (table.clone(), table.trim_end().to_owned())
        } else {
            (format!("{document:#}\n"), format!("\"{key}\": {}", document[key]))
        };
        Offer {
            what: format!("the MCP server, for {}", self.name),
            file: self.servers_file.into(),
            content,
            entry: Some(entry),
        }
    }
}

fn skill_offer(skills_folder: &str) -> Offer {
    Offer {
        what: "a skill that teaches an agent to reproduce, diagnose, fix and prove".into(),
        file: Path::new(skills_folder).join("webwitness/SKILL.md"),
        content: include_str!("SKILL.md").into(),
        entry: None,
    }
}

fn server_entry(folder: &Path) -> Value {
    let mut words = own_command(folder);
    words.push("mcp".into());
    json!({ "command": words[0], "args": words[1..] })
}
