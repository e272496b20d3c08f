//! Finds the command that runs a project's browser tests, as its own package manager would start it.

use std::path::Path;

use super::files::{Files, Found};
use crate::config::PlaywrightConfig;

const PYTHON_FILES: [&str; 5] = ["pyproject.toml", "requirements", "Pipfile", "tox.ini", "setup."];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum PackageManager {
    Npm,
    Pnpm,
    Yarn,
}

impl PackageManager {
    pub(super) fn of(files: &Files<'_>) -> Self {
        let settings = files.settings(&["package.json"]);
        let stated = settings.iter().find(|setting| setting.keys == ["packageManager"]);
        let is_stated = |name| stated.is_some_and(|setting| setting.value.starts_with(name));
        if is_stated("pnpm") || files.is_at_or_above("pnpm-lock.yaml") {
            Self::Pnpm
        } else if is_stated("yarn") || files.is_at_or_above("yarn.lock") || files.is_at_or_above(".pnp.cjs") {
            Self::Yarn
        } else {
            Self::Npm
        }
    }

    /// The words that go before the name of an installed package's program.
    pub(super) fn exec(self) -> &'static str {
        match self {
            Self::Npm => "npx",
            Self::Pnpm => "pnpm exec",
            Self::Yarn => "yarn",
        }
    }

    fn test_script(self) -> &'static str {
        match self {
            Self::Npm => "npm test",
            Self::Pnpm => "pnpm test",
            Self::Yarn => "yarn test",
        }
    }
}

pub(super) fn test_command(folder: &Path, files: &Files<'_>) -> Option<Found<String>> {
    let manager = PackageManager::of(files);
    let exec = manager.exec();
    let from_package = |value| {
        Some(Found {
            value,
            file: "package.json".into(),
        })
    };
    if let Some(config) = PlaywrightConfig::read(folder) {
        let flags = config.chromium_flags().map(|flags| format!(" {flags}"));
        return Some(Found {
            value: format!("{exec} playwright test{}", flags.unwrap_or_default()),
            file: config.file_name,
        });
    }
    if has_package(files, "@playwright/test") {
        return from_package(format!("{exec} playwright test"));
    }
    let has_client = |text: &str| text.contains("playwright") || text.contains("selenium");
    if let Some((file, _)) = files
        .texts(&PYTHON_FILES)
        .find(|(_, text)| has_client(&text.to_lowercase()))
    {
        let value = if files.is_at_or_above("uv.lock") {
            "uv run pytest"
        } else {
            "pytest"
        };
        return Some(Found {
            value: value.into(),
            file: file.into(),
        });
    }
    if has_package(files, "@vitest/browser") || has_package(files, "@vitest/browser-playwright") {
        return from_package(format!("{exec} vitest run"));
    }
    if has_package(files, "puppeteer") || has_package(files, "selenium-webdriver") {
        return from_package(manager.test_script().into());
    }
    None
}

pub(super) fn has_package(files: &Files<'_>, name: &str) -> bool {
    files.settings(&["package.json"]).iter().any(|setting| {
        setting.key() == name && (setting.is_within("dependencies") || setting.is_within("devDependencies"))
    })
}
