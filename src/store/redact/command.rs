//! Removes the secrets from a command line, including those inside a script passed to a shell, as with `sh -c`.

use super::edits::{Edit, applied};
use super::flow::Flow;
use super::headers;
use super::names::{Secrecy, is_in};
use super::scan::Scan;
use super::values::is_secret;

/// How many levels of nested shell scripts are parsed.
const MAX_DEPTH: u8 = 3;
/// The flags with which curl and HTTPie take `USER:PASSWORD`.
const CREDENTIAL_FLAGS: &str = "u user proxy-user a auth";
/// The flags with which curl takes cookies.
const COOKIE_FLAGS: &str = "b cookie";

/// A word of a command, read as the value of a flag.
struct Argument<'a> {
    /// It is empty if the word is not a flag's value.
    flag: &'a str,
    /// Always a suffix of the word: the part after the flag, or the whole word.
    value: &'a str,
}

pub(super) fn redacted(scan: Scan<'_>, words: &[String]) -> Vec<String> {
    // The first pass only learns the secrets, so that the second also finds them in earlier words.
    redact_words(scan, words, 0);
    redact_words(scan, words, 0)
}

fn redact_words(scan: Scan<'_>, words: &[String], depth: u8) -> Vec<String> {
    let mut redacted = Vec::with_capacity(words.len());
    let mut previous = "";
    for word in words {
        let argument = Argument::read(previous, word);
        let mut edits = all_moved_by(argument.secrets(scan), word.len() - argument.value.len());
        if edits.is_empty() && depth < MAX_DEPTH && word.contains(' ') {
            edits = secrets_in_script(scan, word, depth + 1);
        }
        edits.extend(scan.document(word, ""));
        redacted.push(String::from_utf8_lossy(&applied(word.as_bytes(), edits)).into_owned());
        previous = word;
    }
    redacted
}

/// Parses one argument as a command line of its own, as `sh -c` does, and returns the edits that redact it.
fn secrets_in_script(scan: Scan<'_>, script: &str, depth: u8) -> Vec<Edit> {
    let words = shlex::split(script).unwrap_or_default();
    let mut edits = Vec::new();
    for (word, redacted) in words.iter().zip(redact_words(scan, &words, depth)) {
        if *word == redacted {
            continue;
        }
        for (start, _) in script.match_indices(word) {
            edits.push(Edit {
                range: start..start + word.len(),
                with: redacted.clone(),
            });
        }
    }
    edits
}

impl<'a> Argument<'a> {
    /// Understands `--flag=VALUE`, `-uUSER:PASSWORD` and `--flag VALUE`.
    fn read(previous: &'a str, word: &'a str) -> Self {
        if word.starts_with('-')
            && let Some((flag, value)) = word.split_once('=')
        {
            return Self { flag, value };
        }
        if word.starts_with("-u") && word.contains(':') {
            let (flag, value) = word.split_at(2);
            return Self { flag, value };
        }
        let follows_flag = previous.starts_with('-') && !previous.contains('=') && !word.starts_with('-');
        let flag = if follows_flag { previous } else { "" };
        Self { flag, value: word }
    }

    /// Returns the edits that redact the argument. Their ranges are relative to `value`.
    fn secrets(&self, scan: Scan<'_>) -> Vec<Edit> {
        let Self { flag, value } = *self;
        let name = flag.trim_start_matches('-');
        if let Some((before_colon, after_colon)) = value.split_once(':') {
            let is_address = after_colon.starts_with("//");
            if is_in(CREDENTIAL_FLAGS, name) && !is_address {
                let edits = whole_value(scan, after_colon, Secrecy::Password);
                return all_moved_by(edits, before_colon.len() + 1);
            }
            if flag == "-H" || name.ends_with("header") {
                let header_value = after_colon.trim_start();
                let edits = headers::secrets(scan, before_colon, header_value);
                return all_moved_by(edits, value.len() - header_value.len());
            }
        }
        // curl treats a value without an equals sign as the name of a cookie file.
        if is_in(COOKIE_FLAGS, name) && value.contains('=') {
            return headers::secrets(scan, "cookie", value);
        }
        whole_value(scan, value, scan.names.judge(name).unwrap_or(Secrecy::None))
    }
}

/// Returns the edit that redacts `value` if it counts as a secret under a name of this `secrecy`.
fn whole_value(scan: Scan<'_>, value: &str, secrecy: Secrecy) -> Vec<Edit> {
    if is_secret(secrecy, value, Flow::Sent) {
        vec![scan.secret(value, secrecy)]
    } else {
        Vec::new()
    }
}

fn all_moved_by(edits: Vec<Edit>, offset: usize) -> Vec<Edit> {
    edits.into_iter().map(|edit| edit.moved_by(offset)).collect()
}
