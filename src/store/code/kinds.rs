//! Tells from a file's path what kind of file it is.

use regex::regex;

/// Whether a person writes such a file as part of a program, so that an app or a test does not write it as its output.
pub(crate) fn is_source(path: &str) -> bool {
    let programs = regex!(
        r"(?i)\.([cm]?[jt]sx?|coffee|elm|mdx|py|rb|php|go|rs|java|kts?|scala|clj[sc]?|exs?|cs|fs|swift|dart|lua|pl|c|cc|cpp|h|sh|graphql|prisma)$"
    );
    programs.is_match(path) || has_styles(path)
}

/// Whether it is a page, a template or a component, which can have scripts and styles within it.
pub(crate) fn is_markup(path: &str) -> bool {
    regex!(r"(?i)\.(html?|vue|svelte|astro|erb|ejs|hbs|njk|liquid|twig|jinja2?|j2|pug|haml|h?eex|cshtml|razor|jsp|php|templ|tmpl)$")
        .is_match(path)
}

pub(crate) fn is_style_sheet(path: &str) -> bool {
    regex!(r"(?i)\.(p?css|s[ac]ss|less|styl)$").is_match(path)
}

pub(crate) fn has_styles(path: &str) -> bool {
    is_style_sheet(path) || is_markup(path)
}

/// Whether the file is meant to hold secrets, so that only its name is recorded.
pub(super) fn holds_secrets(path: &str) -> bool {
    let by_kind = regex!(
        r"(?ix) (^|/) ( \.env[^/]* | \.dev\.vars[^/]* | \.(npm|pypi|net|yarn)rc(\.yml)? | \.htpasswd | \.pgpass | id_[a-z0-9]+ ) $
              | \.( env | pem | key | p8 | p12 | pfx | jks | keystore | kdbx | tfvars | tfstate | har ) $"
    );
    let by_word = regex!(
        r"(?i)(^|[^a-z])(secrets?|credentials?|passwords?|tokens?|auth|cookies|service.?account|storage.?state)([^a-z]|$)"
    );
    let is_named_for_secrets = regex!(r"(?i)(^|/)(secrets?|credentials?|local_settings)\.[a-z]+$").is_match(path);
    by_kind.is_match(path) || is_named_for_secrets || (!is_source(path) && by_word.is_match(path))
}

/// Whether a folder of this name holds what a tool installed or wrote, even in a project that does not ignore it.
pub(super) fn is_tool_folder(name: &str) -> bool {
    const NAMES: [&str; 14] = [
        ".git",
        "node_modules",
        "__pycache__",
        ".pytest_cache",
        ".venv",
        ".next",
        ".nuxt",
        ".svelte-kit",
        ".playwright-cli",
        ".playwright-mcp",
        "test-results",
        "playwright-report",
        "blob-report",
        "allure-results",
    ];
    NAMES.contains(&name)
}
