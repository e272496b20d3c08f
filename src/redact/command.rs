//! The secrets in a command line.

use super::edits::{Edit, applied};
use super::headers;
use super::names::{Secrecy, is_in};
use super::scan::Scan;
use super::values::{Flow, is_secret};

/// How many shells within shells are read.
const MAX_DEPTH: u8 = 3;

pub(super) fn redacted(scan: Scan<'_>, words: &[String]) -> Vec<String> {
    // The first reading learns what the second may meet in an earlier word.
    at_depth(scan, words, 0);
    at_depth(scan, words, 0)
}

fn at_depth(scan: Scan<'_>, words: &[String], depth: u8) -> Vec<String> {
    let flags = [""].into_iter().chain(words.iter().map(String::as_str));
    let redact = |(before, word): (&str, &String)| {
        let (flag, value) = match word.split_once('=') {
            Some((flag, value)) if flag.starts_with('-') => (flag, value),
            _ if word.starts_with("-u") && word.contains(':') => word.split_at(2),
            _ if before.starts_with('-') && !before.contains('=') && !word.starts_with('-') => (before, word.as_str()),
            _ => ("", word.as_str()),
        };
        let mut edits: Vec<_> =
            of_flag(scan, flag, value).into_iter().map(|it| it.moved_by(word.len() - value.len())).collect();
        if edits.is_empty() && depth < MAX_DEPTH && word.contains(' ') {
            let inner = shlex::split(word).unwrap_or_default();
            for (was, now) in inner.iter().zip(at_depth(scan, &inner, depth + 1)).filter(|(was, now)| *was != now) {
                edits.extend(
                    word.match_indices(was).map(|(at, _)| Edit { range: at..at + was.len(), with: now.clone() }),
                );
            }
        }
        edits.extend(scan.document(word, ""));
        String::from_utf8_lossy(&applied(word.as_bytes(), edits)).into_owned()
    };
    flags.zip(words).map(redact).collect()
}

fn of_flag(scan: Scan<'_>, flag: &str, value: &str) -> Vec<Edit> {
    let name = flag.trim_start_matches('-');
    let (edits, start) = match value.split_once(':') {
        Some((user, password)) if is_in("u user proxy-user a auth", name) && !password.starts_with("//") => (
            is_secret(Secrecy::Password, password, Flow::Sent)
                .then(|| scan.secret(password, Secrecy::Password))
                .into_iter()
                .collect(),
            user.len() + 1,
        ),
        Some((header, rest)) if flag == "-H" || name.ends_with("header") => {
            (headers::secrets(scan, header, rest.trim_start()), value.len() - rest.trim_start().len())
        }
        _ if is_in("b cookie", name) && value.contains('=') => (headers::secrets(scan, "cookie", value), 0),
        _ => {
            let secrecy = scan.names.judge(name, false).unwrap_or(Secrecy::None);
            (is_secret(secrecy, value, Flow::Sent).then(|| scan.secret(value, secrecy)).into_iter().collect(), 0)
        }
    };
    edits.into_iter().map(|edit: Edit| edit.moved_by(start)).collect()
}
