//! Finds the secrets among a process's environment variables, so that they are redacted wherever they appear.

use std::path::Path;

use super::flow::Flow;
use super::known::Known;
use super::names::{Names, Secrecy, is_in, words};
use super::shapes;
use super::values::{is_generated, is_secret, is_word};

/// A number with fewer digits is assumed to be a port or a count.
const MIN_DIGITS: usize = 6;

pub(super) fn learn(variables: &[(String, String)], names: &Names, known: &Known) {
    let (secret, ordinary): (Vec<_>, Vec<_>) = variables
        .iter()
        .partition(|(name, value)| is_secret_variable(name, value.trim(), names));
    for (_, value) in secret {
        let value = value.trim();
        // A value that also appears in an ordinary variable is not treated as a secret. With `POSTGRES_USER=shop` and
        // `POSTGRES_PASSWORD=shop`, redacting "shop" would remove the project's name everywhere.
        let is_in_ordinary_variable = || {
            ordinary
                .iter()
                .any(|(_, other)| other.trim() == value || (is_word(value) && other.contains(value)))
        };
        if !is_in_ordinary_variable() || is_generated(value) {
            known.learn_variable(&value[shapes::secret_part(value)]);
        }
    }
    // A URL, as in `DATABASE_URL`, can contain a password whatever the variable is called.
    for (_, value) in ordinary {
        for range in shapes::in_data(value.as_bytes()) {
            known.learn_if_distinctive(value.get(range).unwrap_or_default());
        }
    }
}

fn is_secret_variable(name: &str, value: &str, names: &Names) -> bool {
    let is_public = words(name).iter().any(|word| is_in("public publishable", word));
    let is_path = value.starts_with('/') && Path::new(value).exists();
    let is_small_number = value.len() < MIN_DIGITS && value.bytes().all(|byte| byte.is_ascii_digit());
    // The shell's variables for the working directory only look like `pwd` for "password".
    let is_working_directory = is_in("PWD OLDPWD", name);
    if is_public || is_path || is_small_number || is_working_directory {
        return false;
    }
    match names.judge(name).unwrap_or(Secrecy::None) {
        Secrecy::None => false,
        Secrecy::Parameter | Secrecy::Possible | Secrecy::Likely => is_generated(value) && !value.contains("://"),
        // A password may be anything, even a sentence or a name.
        secrecy @ (Secrecy::Password | Secrecy::Phrase) if !value.contains("://") => {
            is_secret(secrecy, value, Flow::Sent)
        }
        secrecy => is_secret(secrecy, value, Flow::Received),
    }
}
