//! What is offered to the agent hosts that a project or its developer uses: the MCP entry, and a skill.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::{Value, json};

struct AgentHost {
    name: &'static str,
    /// Any of these in the project, or its program on the PATH, shows that it is used.
    signs: &'static [&'static str],
    program: &'static str,
    /// The project's file of MCP servers, and the key that they stand under.
    servers: (&'static str, &'static str),
    skills: &'static str,
}

const HOSTS: [AgentHost; 5] = [
    AgentHost {
        name: "Claude Code",
        signs: &[".claude", "CLAUDE.md", ".mcp.json"],
        program: "claude",
        servers: (".mcp.json", "mcpServers"),
        skills: ".claude/skills",
    },
    AgentHost {
        name: "Cursor",
        signs: &[".cursor", ".cursorrules"],
        program: "cursor",
        servers: (".cursor/mcp.json", "mcpServers"),
        skills: SHARED_SKILLS,
    },
    AgentHost {
        name: "VS Code",
        signs: &[".vscode"],
        program: "code",
        servers: (".vscode/mcp.json", "servers"),
        skills: SHARED_SKILLS,
    },
    AgentHost {
        name: "Gemini CLI",
        signs: &[".gemini", "GEMINI.md"],
        program: "gemini",
        servers: (".gemini/settings.json", "mcpServers"),
        skills: SHARED_SKILLS,
    },
    AgentHost {
        name: "Codex",
        signs: &[".codex"],
        program: "codex",
        servers: (".codex/config.toml", "mcp_servers"),
        skills: SHARED_SKILLS,
    },
];
const SHARED_SKILLS: &str = ".agents/skills";

/// A file that is written only if the user wants it, and it is not there.
#[derive(Serialize)]
pub(crate) struct Offer {
    pub(crate) what: String,
    pub(crate) file: PathBuf,
    #[serde(skip)]
    pub(crate) content: String,
    /// What to add by hand where the file exists.
    pub(crate) entry: Option<String>,
}

pub(crate) fn offers(folder: &Path) -> Vec<Offer> {
    let is_used = |host: &&AgentHost| {
        host.signs.iter().any(|sign| folder.join(sign).exists()) || which::which(host.program).is_ok()
    };
    let (hosts, server) = (Vec::from_iter(HOSTS.iter().filter(is_used)), server(folder));
    let mut skills = Vec::from_iter(hosts.iter().map(|host| host.skills));
    skills.dedup();
    if skills.is_empty() {
        skills.push(SHARED_SKILLS);
    }
    let entry = |AgentHost { name, servers: (file, key), .. }: &AgentHost| {
        let whole = json!({ *key: { "webwitness": server } });
        let (content, entry) = match toml::to_string(&whole).ok().filter(|_| file.ends_with(".toml")) {
            Some(table) => (table.clone(), table.trim_end().into()),
            None => (format!("{whole:#}\n"), format!("\"{key}\": {}", whole[key])),
        };
        Offer { what: format!("the MCP server, for {name}"), file: file.into(), content, entry: Some(entry) }
    };
    let skill = |folder: &str| Offer {
        what: "a skill that teaches an agent to reproduce, diagnose, fix and prove".into(),
        file: Path::new(folder).join("webwitness/SKILL.md"),
        content: include_str!("SKILL.md").into(),
        entry: None,
    };
    hosts.into_iter().map(entry).chain(skills.into_iter().map(skill)).collect()
}

/// A host starts it in the project, with neither `node_modules` nor a virtual environment on its PATH.
fn server(folder: &Path) -> Value {
    let own = std::env::current_exe().unwrap_or_default();
    match own.strip_prefix(folder) {
        _ if own.components().any(|part| part.as_os_str() == "node_modules")
            && folder.join("node_modules/.bin/webwitness").exists() =>
        {
            json!({ "command": "npx", "args": ["--no", "webwitness", "mcp"] })
        }
        Ok(inside) => json!({ "command": Path::new(".").join(inside).to_string_lossy(), "args": ["mcp"] }),
        Err(_) => json!({ "command": "webwitness", "args": ["mcp"] }),
    }
}
