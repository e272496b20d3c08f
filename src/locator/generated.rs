//! Tells a name that a person wrote from one that a framework or a build made up.

use std::sync::LazyLock;

use regex::RegexSet;

/// For an id, a class, a test id or a field's name, or a selector made of one. In doubt, it is generated.
pub(crate) fn is_generated(name: &str) -> bool {
    static FORMS: LazyLock<RegexSet> = LazyLock::new(|| {
        let forms = [
            // React's `useId`.
            r"[:«_][rR]_?[0-9a-zA-Z]{1,6}[:»_]($|[^a-z])",
            r"(?i)(^|[^a-z])(mui|mat|cdk|ember|ext|yui|radix|headlessui|downshift|react-select|react-aria|rc|el-id|pv_id|pn_id|ng-tns|ui-id|select2|chakra|mantine|field|input|v)[a-z_-]*[-_]?\d+",
            r"(^|[.#\s])(css|sc|jsx|jss|svelte|emotion|astro|go|tss)(-|\d)",
            // CSS modules.
            r"__[\w-]{5}$",
            r"\d{4}",
        ];
        RegexSet::new(forms).expect("the patterns are valid")
    });
    let is_module =
        |name: &str| name.rsplit("__").next().is_some_and(|end| end.contains(|it: char| !it.is_ascii_lowercase()));
    let forms = FORMS.matches(name);
    forms.iter().any(|form| form != 3 || is_module(name))
        || name.split(|it: char| !it.is_ascii_alphanumeric()).any(is_hash)
}

/// A class that says what state an element is in, or how it is styled, and not which one it is.
pub(super) fn is_passing(class: &str) -> bool {
    const STATES: [&str; 14] = [
        "active",
        "selected",
        "focus",
        "focused",
        "focusVisible",
        "hover",
        "open",
        "checked",
        "disabled",
        "first",
        "last",
        "odd",
        "even",
        "current",
    ];
    class.contains(|it: char| it.is_ascii_digit()) || class.split(['-', '_', '.']).any(|word| STATES.contains(&word))
}

fn is_hash(word: &str) -> bool {
    let switches =
        word.as_bytes().windows(2).filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit()).count();
    let short_humps = word.split(char::is_uppercase).skip(1).filter(|rest| rest.len() < 2).count();
    let has_no_vowel = |run: &str| run.len() >= 6 && run.chars().all(char::is_alphabetic);
    word.len() >= 5
        && (switches >= 2
            || switches == 1 && word.starts_with(char::is_numeric)
            || short_humps >= 2 && word.contains(char::is_lowercase)
            || word.split(|it| "aeiouyAEIOUY".contains(it)).any(has_no_vowel))
}
