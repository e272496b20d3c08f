//! Reads what a project's Playwright config says about browsers.

use std::collections::HashMap;
use std::path::Path;

use regex::regex;

use super::script::{Property, SPREAD, Script};

const EXTENSIONS: [&str; 6] = ["ts", "js", "mjs", "cjs", "mts", "cts"];

pub(crate) struct PlaywrightConfig {
    pub(crate) file_name: String,
    properties: Vec<Property>,
}

impl PlaywrightConfig {
    pub(crate) fn read(folder: &Path) -> Option<Self> {
        EXTENSIONS.iter().find_map(|extension| {
            let file_name = format!("playwright.config.{extension}");
            let bytes = std::fs::read(folder.join(&file_name)).ok()?;
            let script = Script::parse(String::from_utf8_lossy(&bytes).into_owned())?;
            Some(Self {
                file_name,
                properties: script.properties(&HashMap::new()),
            })
        })
    }

    /// The lines that set an `executablePath` other than ours.
    pub(crate) fn lines_that_name_a_browser(&self) -> Vec<usize> {
        let names_browser =
            |property: &&Property| property.key() == "executablePath" && !property.source.contains("WEBWITNESS_");
        let properties = self.properties.iter().filter(names_browser);
        properties.map(|property| property.line).collect()
    }

    /// The flags that select the Chromium projects, if others use Firefox or WebKit. A project that only sets up or
    /// tears down is left to Playwright.
    pub(crate) fn chromium_flags(&self) -> Option<String> {
        let names = self.properties.iter().filter(|property| {
            matches!(&property.keys[..], [.., projects, _, name] if projects == "projects" && name == "name")
        });
        let mut flags = Vec::new();
        let mut has_other_browser = false;
        for property in names {
            let project = &property.keys[..property.keys.len() - 1];
            let mut settings = self.properties.iter().filter(|other| other.keys.starts_with(project));
            if settings.any(selects_other_browser) {
                has_other_browser = true;
            } else if let Some(name) = &property.value
                && !self.is_helper_project(name)
            {
                flags.push(format!("--project={}", shlex::try_quote(name).ok()?));
            }
        }
        (has_other_browser && !flags.is_empty()).then(|| flags.join(" "))
    }

    fn is_helper_project(&self, name: &str) -> bool {
        self.properties.iter().any(|property| {
            matches!(property.key(), "dependencies" | "teardown")
                && property.source.split(['\'', '"']).any(|word| word == name)
        })
    }
}

fn selects_other_browser(property: &Property) -> bool {
    match property.key() {
        "browserName" | "defaultBrowserType" => matches!(property.value.as_deref(), Some("firefox" | "webkit")),
        // These are Playwright's devices whose browser is not Chromium.
        SPREAD | "use" => regex!(
            r#"devices(\[["']|\.)(Desktop (Firefox|Safari)|iPhone|iPad|Black[bB]erry|Kindle|Nokia N9|Galaxy (Note (3|II)|S III))"#
        )
        .is_match(&property.source),
        _ => false,
    }
}
