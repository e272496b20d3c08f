//! Recognises links that destroy something, such as `/posts/7/delete` or `?post=7&action=trash`.
//!
//! Such a link needs both a destructive verb and a *record*, which is the id of something to act on. A verb alone is as
//! likely to be a documentation page, a search term or an icon's name.

use percent_encoding::percent_decode_str;

use crate::model::value::{self, Class};

const VERBS: [&str; 14] = [
    "ban",
    "cancel",
    "deactivate",
    "del",
    "delete",
    "destroy",
    "disable",
    "discard",
    "erase",
    "purge",
    "remove",
    "revoke",
    "trash",
    "unsubscribe",
];

/// The query parameters that commonly select a server-side action, as in `?action=trash`.
const ACTION_KEYS: [&str; 10] = [
    "act",
    "action",
    "cmd",
    "command",
    "do",
    "method",
    "mode",
    "op",
    "operation",
    "task",
];

/// The query parameters whose values look like ids but are not, as in `?page=2`.
const NON_RECORD_KEYS: [&str; 17] = [
    "cursor",
    "limit",
    "offset",
    "page",
    "paged",
    "page_size",
    "pagesize",
    "per_page",
    "session_id",
    "size",
    "t",
    "timestamp",
    "token",
    "ts",
    "v",
    "ver",
    "version",
];

/// The extensions of server-side endpoints, as in `delete.php`. Any other suggests a static file, such as `delete.svg`.
const SCRIPT_ENDINGS: [&str; 9] = ["action", "asp", "aspx", "cfm", "cgi", "do", "json", "jsp", "php"];

/// A path with one of these segments names a topic and not a record, as in `/docs/methods/delete`.
const TOPIC_FOLDERS: [&str; 16] = [
    "commands",
    "components",
    "docs",
    "examples",
    "functions",
    "guides",
    "icons",
    "methods",
    "operators",
    "options",
    "preferences",
    "questions",
    "settings",
    "statements",
    "tags",
    "tutorials",
];

/// Whether a GET of `target`, which is a path and query, is likely to destroy a record.
pub(super) fn is_destructive(target: &str) -> bool {
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let path = percent_decode_str(path).decode_utf8_lossy();
    let segments: Vec<&str> = path.split('/').filter(|segment| !segment.is_empty()).collect();
    let parameters: Vec<_> = url::form_urlencoded::parse(query.as_bytes()).collect();

    let is_verb_and_record =
        |two: &[&str]| is_record(two[0]) && is_verb(two[1]) || is_verb(two[0]) && is_record(two[1]);
    let has_verb_beside_record =
        !is_dated_article(&segments) && segments.windows(2).any(is_verb_and_record) || deletes_named_record(&segments);
    let has_verb_for_key = parameters
        .iter()
        .any(|(key, value)| is_verb_for_record(key) && is_record(value));
    if has_verb_beside_record || has_verb_for_key {
        return true;
    }

    let has_record_in_query = parameters
        .iter()
        .any(|(key, value)| may_name_record(key) && is_record(value));
    let ends_in_verb = segments.last().is_some_and(|last| is_verb(last));
    let has_verb_for_action = parameters
        .iter()
        .any(|(key, value)| ACTION_KEYS.contains(&key.to_lowercase().as_str()) && is_verb(value));
    let ends_in_record = segments.last().is_some_and(|last| is_record(last));
    has_record_in_query && (ends_in_verb || has_verb_for_action) || ends_in_record && has_verb_for_action
}

/// Whether the path ends in a date and a title, as `/blog/2024/05/remove-background` does. Those numbers are not ids.
fn is_dated_article(segments: &[&str]) -> bool {
    let is_year = |text: &str| text.parse().is_ok_and(|year: u32| (1990..2100).contains(&year));
    let is_month_or_day = |text: &str| text.len() == 2 && text.parse().is_ok_and(|number: u8| number <= 31);
    match segments {
        [.., year, month, day, title] if is_year(year) && is_month_or_day(month) && is_month_or_day(day) => {
            title.contains('-')
        }
        [.., year, month, title] => is_year(year) && is_month_or_day(month) && title.contains('-'),
        _ => false,
    }
}

/// Whether the path looks like `/users/alice/delete`, where the record has a name instead of a number. The plural
/// segment before the name marks it as a member of a collection.
fn deletes_named_record(segments: &[&str]) -> bool {
    let [.., collection, _name, verb] = segments else {
        return false;
    };
    is_deletion(verb) && collection.ends_with('s') && !segments.iter().any(|segment| TOPIC_FOLDERS.contains(segment))
}

fn is_deletion(verb: &str) -> bool {
    matches!(verb, "del" | "delete" | "destroy" | "remove")
}

/// Whether `text` is a destructive verb, alone or with one noun: `delete`, `deleteUser`, `user_delete.php` or
/// `item.remove`.
fn is_verb(text: &str) -> bool {
    let name = match text.rsplit_once('.') {
        Some((name, ending)) if SCRIPT_ENDINGS.contains(&ending.to_lowercase().as_str()) => name,
        Some((_, ending)) => return VERBS.contains(&ending.to_lowercase().as_str()),
        None => text,
    };
    let words = words_of(name);
    words.len() <= 2 && words.iter().any(|word| VERBS.contains(&word.as_str()))
}

/// Whether a query key is itself the verb, as in `?delete=7`. A key such as `disable_cache` or `show_trash` is only an
/// on/off option.
fn is_verb_for_record(key: &str) -> bool {
    words_of(key).first().is_some_and(|first| is_deletion(first)) && is_verb(key)
}

fn may_name_record(key: &str) -> bool {
    let key = key.to_lowercase();
    !key.starts_with('_') && !key.starts_with("utm_") && !NON_RECORD_KEYS.contains(&key.as_str())
}

/// Whether `text` identifies a record: a number, a word and a number such as `post-7`, or a long id such as a UUID.
/// An id mixes letters and digits within one part, which a slug of whole words does not.
pub(super) fn is_record(text: &str) -> bool {
    if text.is_empty()
        || !text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    {
        return false;
    }
    let ends_in_number = text
        .rsplit(['-', '_'])
        .next()
        .is_some_and(|last| last.parse::<u64>().is_ok());
    let is_numbered = ends_in_number && text.split(['-', '_']).count() == 2;
    is_numbered || value::is_any(text, &[Class::Number, Class::MixedId])
}

/// Splits `name` into lower-case words at dashes, underscores and the capitals of camel case.
fn words_of(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut follows_small_letter = false;
    for character in name.chars() {
        if character.is_uppercase() && follows_small_letter {
            spaced.push('_');
        }
        follows_small_letter = character.is_lowercase();
        spaced.extend(character.to_lowercase());
    }
    spaced
        .split(['-', '_'])
        .filter(|word| !word.is_empty())
        .map(String::from)
        .collect()
}
