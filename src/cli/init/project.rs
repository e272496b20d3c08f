//! Gathers what a project's files say, and writes a starter `webwitness.toml` from it. What is not sure is a comment
//! there, and so is any rule that would allow something.

use std::path::Path;

use serde::Serialize;

use super::antigravity::{self, Permissions};
use super::files::{Files, Found};
use super::hosts::Hosts;
use super::runner;
use super::servers::{self, Server};

/// The port in the settings' examples, if the project gives no hint.
const EXAMPLE_PORT: u16 = 3000;

#[derive(Serialize)]
pub(crate) struct Project {
    /// The command that runs its tests.
    pub(crate) runner: Option<Found<String>>,
    pub(crate) servers: Vec<Server>,
    /// The hosts that its files mark as production.
    pub(crate) production: Vec<Found<String>>,
    /// Its other public hosts, which may or may not be production.
    pub(crate) other_hosts: Vec<Found<String>>,
    /// The keys that name a production address from which no host could be read.
    pub(crate) unreadable_addresses: Vec<Found<String>>,
    /// The rules that come from the user's settings for Antigravity.
    pub(crate) imported: Permissions,
}

impl Project {
    /// Examines the files at the top of a folder. Unreadable ones are skipped.
    pub(crate) fn detect(folder: &Path) -> Self {
        let files = Files::list(folder);
        let hosts = Hosts::of(&files);
        Self {
            runner: runner::test_command(folder, &files),
            servers: servers::of(&files),
            production: hosts.production,
            other_hosts: hosts.others,
            unreadable_addresses: hosts.unreadable,
            imported: Permissions::read(),
        }
    }

    pub(crate) fn starter_toml(&self) -> String {
        let line = |value: &str, file: &str| format!("\"{value}\", # from {file}");
        let comment = |value: &str, file: &str| format!("# {}", line(value, file));

        let mut production = Vec::from_iter(self.production.iter().map(|host| line(&host.value, &host.file)));
        production.extend(self.other_hosts.iter().map(|host| comment(&host.value, &host.file)));

        let mut allow = Vec::new();
        for Server { port, .. } in &self.servers {
            allow.push(comment(&format!("write(localhost:{})", port.value), &port.file));
        }
        allow.extend(self.imported.allow.iter().map(|rule| comment(rule, antigravity::FILE)));

        let port = self.servers.first().map_or(EXAMPLE_PORT, |server| server.port.value);
        let imported_or_example = |key: &str, rules: &[String], example: String| {
            if rules.is_empty() {
                return format!("# {key} = [{example}]");
            }
            let lines = Vec::from_iter(rules.iter().map(|rule| line(rule, antigravity::FILE)));
            format!("{key} = [{}]", toml_array_body(&lines))
        };
        format!(
            include_str!("template.toml"),
            port = port,
            production = toml_array_body(&production),
            allow = toml_array_body(&allow),
            deny = imported_or_example(
                "deny",
                &self.imported.deny,
                format!(r#""DELETE(*)", "any(localhost:{port}/admin/*)""#)
            ),
            ask = imported_or_example(
                "ask",
                &self.imported.ask,
                format!(r#""POST(localhost:{port}/checkout)""#)
            ),
        )
    }
}

/// Formats lines to go between the brackets of a TOML array.
fn toml_array_body(lines: &[String]) -> String {
    if lines.is_empty() {
        return String::new();
    }
    format!("\n  {}\n", lines.join("\n  "))
}
