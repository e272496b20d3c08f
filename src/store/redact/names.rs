//! Decides whether the name of a field, a header or a variable suggests a secret. The name is split into words first,
//! so `apiKey`, `API_KEY` and `api-key` are treated alike.
//!
//! Each list of words here is one string, with spaces between the words.

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;

use super::flow::Flow;
use crate::system::locked::Locked;

/// How strongly a name suggests that its value is a secret, from weakest to strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Secrecy {
    None,
    /// The value is secret if a client sends it and it looks generated. An example is `code`.
    Parameter,
    /// The value is secret if it looks generated. An example is `signature`.
    Possible,
    /// The value is secret if it mixes letters and digits. Examples are `tokens`, and any field within a secret.
    Likely,
    /// The value is secret, unless it is a small number, which is a count.
    Token,
    /// The value is secret even if it is a small number. An example is `pin`.
    Code,
    /// The value is secret. If a client sends it, it is also removed wherever else it appears.
    Password,
    /// The value is secret even if it reads as a sentence. An example is `passphrase`.
    Phrase,
}

/// Only this many bytes at the end of a name are considered.
const MAX_NAME_BYTES: usize = 100;
/// The cache of judgements is emptied when it has this many names.
const MAX_CACHED_NAMES: usize = 4096;

/// The words that make a name secret when they end it.
const LAST_WORDS: &[(Secrecy, &str)] = &[
    (Secrecy::Phrase, "passphrase mnemonic"),
    (
        Secrecy::Password,
        "password passwd passwort pwd pw psw pswd secret credential",
    ),
    (Secrecy::Code, "passcode pin otp totp hotp cvv cvc csc cvn ssn"),
    (
        Secrecy::Token,
        "pass token jwt bearer authorization cookie csrf xsrf psk totpsecret credentials secrets passwords",
    ),
    (Secrecy::Likely, "tokens cookies auth authentication"),
    (
        Secrecy::Possible,
        "signature sig hmac session sess sid assertion verifier hdnts",
    ),
    (Secrecy::Parameter, "code key ticket"),
];
/// The pairs of words that make a name secret when they end it, as `api` and `key` do.
const WORD_PAIRS: &[WordPair] = &[
    WordPair {
        secrecy: Secrecy::Token,
        first: "api access secret private priv signing sign encryption decryption crypto aes subscription auth session \
            master license licence client consumer app application account shared service admin functions ssh stream \
            hmac webhook recovery security deploy server write root role user token",
        last: "key keys",
    },
    WordPair {
        secrecy: Secrecy::Code,
        first: "otp totp mfa fa auth authorization verification verify security recovery backup sms access reset \
            device pin pass time login activation secret authenticator factor",
        last: "code codes",
    },
    WordPair {
        secrecy: Secrecy::Code,
        first: "card cc creditcard security",
        last: "number num no",
    },
    WordPair {
        secrecy: Secrecy::Token,
        first: "session sess",
        last: "id",
    },
    WordPair {
        secrecy: Secrecy::Token,
        first: "saml",
        last: "response request art assertion",
    },
    WordPair {
        secrecy: Secrecy::Token,
        first: "code pkce oauth",
        last: "verifier",
    },
    WordPair {
        secrecy: Secrecy::Token,
        first: "key",
        last: "base",
    },
    WordPair {
        secrecy: Secrecy::Password,
        first: "security secret",
        last: "answer",
    },
    WordPair {
        secrecy: Secrecy::Password,
        first: "pass",
        last: "word",
    },
    WordPair {
        secrecy: Secrecy::Phrase,
        first: "pass seed recovery secret",
        last: "phrase",
    },
];
/// These words are also recognised at the end of a name with no gaps, such as `csrfmiddlewaretoken` or `PHPSESSID`.
const JOINED_ENDINGS: &str =
    "password passwd passphrase passcode secret token tokens credential credentials key code number id";
/// These words are ignored at the end of a name, so `passwordRepeat` is treated as `password`. The `b` and `v` are what
/// is left of `b64` and `v2` once digits are dropped.
const QUALIFIERS: &str = "repeat repeated confirm confirmation confirmed again retype verify check new old current value \
    plain plaintext clear raw text string str b base encoded encrypted hash hashed digest hex pem field input data header v";
/// A name that ends in one of these words describes a secret but does not hold one, as with `token_type`.
const DESCRIPTORS: &str = "id ids url uri href link path name names type kind address at on date time expires expiry \
    endpoint arn file ref label title description hint message error version algorithm alg scope format symbol \
    username email login policy status state method mode class";
/// These first words make a name a boolean flag, as in `showPassword`.
const FLAGS: &str = "is has show hide use require requires needs enable allow forgot";
/// These words are too generic to identify a field, so a name made only of them is never learnt.
const GENERIC: &str = "value input text field name id data";

/// Any word of `first` followed by any word of `last` has this secrecy.
struct WordPair {
    secrecy: Secrecy,
    first: &'static str,
    last: &'static str,
}

/// The built-in names, with what the settings and the run have added.
#[derive(Default)]
pub(crate) struct Names {
    /// The words of each name in the `redact_names` setting.
    added: Vec<Vec<String>>,
    /// The words of each name in the `redact_except` setting.
    exempt: Vec<Vec<String>>,
    /// The names of the fields in which a secret has been typed.
    learnt: Mutex<HashSet<String>>,
    /// Earlier judgements are cached, since the same few names come again and again.
    judged: Mutex<HashMap<String, Option<Secrecy>>>,
}

impl Names {
    pub(crate) fn new(added: &[String], exempt: &[String]) -> Self {
        Self {
            added: words_of_each(added),
            exempt: words_of_each(exempt),
            ..Self::default()
        }
    }

    /// Notes the name of a field in which a secret has been typed.
    pub(super) fn learn(&self, name: &str) {
        let is_specific = || words(name).iter().any(|word| !is_in(GENERIC, word));
        if name.len() <= MAX_NAME_BYTES && !self.is_exempt(name) && is_specific() {
            self.learnt.locked().insert(name.into());
        }
    }

    /// Classifies a name. Returns `None` if it is exempt or only describes a secret. Unlike a name with
    /// [`Secrecy::None`], such a name does not inherit secrecy from an enclosing object.
    pub(super) fn judge(&self, name: &str) -> Option<Secrecy> {
        let name = end_of(name);
        if let Some(secrecy) = self.judged.locked().get(name) {
            return *secrecy;
        }
        let secrecy = if self.is_exempt(name) {
            None
        } else if self.is_added(name) {
            Some(Secrecy::Phrase)
        } else {
            judge_by_built_in_words(&words(name))
        };
        let mut judged = self.judged.locked();
        if judged.len() == MAX_CACHED_NAMES {
            judged.clear();
        }
        judged.insert(name.into(), secrecy);
        secrecy
    }

    /// Like [`Self::judge`]. In data that a client sends, the name of a field in which a secret was typed also counts
    /// as a password's.
    pub(super) fn judge_in_flow(&self, name: &str, flow: Flow) -> Option<Secrecy> {
        let secrecy = self.judge(name);
        if flow == Flow::Sent && self.learnt.locked().contains(end_of(name)) {
            return secrecy.max(Some(Secrecy::Password));
        }
        secrecy
    }

    /// Whether a field's name or label, or a key in web storage, names a secret. A hint in parentheses, as in "Password
    /// (8 characters)", is ignored.
    pub(super) fn is_secret(&self, name: &str) -> bool {
        let without_hint = name.split('(').next().unwrap_or(name);
        self.judge(without_hint) >= Some(Secrecy::Token)
    }

    /// Whether the name is in the `redact_except` setting.
    pub(super) fn is_exempt(&self, name: &str) -> bool {
        is_among(&self.exempt, &words(name))
    }

    /// Whether the name is in the `redact_names` setting.
    pub(super) fn is_added(&self, name: &str) -> bool {
        is_among(&self.added, &words(name))
    }
}

/// Splits a name into words in lower case, without digits or punctuation: `X-APIKey2` is `x`, `api` and `key`.
pub(super) fn words(name: &str) -> Vec<String> {
    let mut words = Vec::new();
    for letters in name.split(|character: char| !character.is_alphabetic()) {
        if letters.is_empty() {
            continue;
        }
        let bytes = letters.as_bytes();
        let mut start = 0;
        for at in 1..bytes.len() {
            // A capital begins a word after a small letter, as in `apiKey`, or before one, as in `APIKey`.
            let follows_small_letter = bytes[at - 1].is_ascii_lowercase();
            let precedes_small_letter = bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase);
            if bytes[at].is_ascii_uppercase() && (follows_small_letter || precedes_small_letter) {
                words.push(letters[start..at].to_lowercase());
                start = at;
            }
        }
        words.push(letters[start..].to_lowercase());
    }
    words
}

/// Whether `word`, in any case, is in a list of words that are separated by spaces.
pub(super) fn is_in(list: &str, word: &str) -> bool {
    // This is a hot path, and a byte split is cheaper to set up than a string split.
    list.as_bytes()
        .split(|byte| *byte == b' ')
        .any(|listed| listed.eq_ignore_ascii_case(word.as_bytes()))
}

fn end_of(name: &str) -> &str {
    &name[name.ceil_char_boundary(name.len().saturating_sub(MAX_NAME_BYTES))..]
}

fn words_of_each(names: &[String]) -> Vec<Vec<String>> {
    names
        .iter()
        .map(|name| words(name))
        .filter(|words| !words.is_empty())
        .collect()
}

/// Whether `words` match one of `names`. The name `badge_no` matches `staffBadgeNo`, which ends with its words, and
/// `badgeno`, which joins them.
fn is_among(names: &[Vec<String>], words: &[String]) -> bool {
    names
        .iter()
        .any(|name| words.ends_with(name) || words.concat() == name.concat())
}

fn judge_by_built_in_words(words: &[String]) -> Option<Secrecy> {
    let mut words: Vec<&str> = words.iter().map(String::as_str).collect();
    // `forgotPasswordToken` starts like a flag's name, but is still a token.
    let is_flag = words.len() > 1 && is_in(FLAGS, words[0]) && !words.ends_with(&["token"]);
    if is_flag {
        return Some(Secrecy::None);
    }
    loop {
        let secrecy = judge_ending(&words);
        if secrecy > Secrecy::None {
            return Some(secrecy);
        }
        match words.as_slice() {
            [_, .., last] if is_in(QUALIFIERS, last) => words.pop(),
            _ => break,
        };
    }
    if words.last().is_some_and(|last| is_in(DESCRIPTORS, last)) {
        return None;
    }
    // A secret's name may have an unknown suffix, as in `apiKeyProduction`.
    let has_secret_within = (1..words.len()).any(|end| judge_ending(&words[..end]) >= Secrecy::Token);
    Some(if has_secret_within {
        Secrecy::Likely
    } else {
        Secrecy::None
    })
}

/// Judges a name by its last word, alone and together with the word before.
fn judge_ending(words: &[&str]) -> Secrecy {
    let Some((last, earlier)) = words.split_last() else {
        return Secrecy::None;
    };
    let alone = judge_last_word(last);
    let in_pair = judge_pair(|first| earlier.last() == Some(&first), last);
    alone.max(in_pair).max(judge_joined_words(last))
}

/// Judges a word that may be several words run together, such as `csrftoken` or `apikey`.
fn judge_joined_words(word: &str) -> Secrecy {
    let mut secrecy = Secrecy::None;
    for ending in JOINED_ENDINGS.split(' ') {
        let Some(start) = word.strip_suffix(ending).filter(|start| !start.is_empty()) else {
            continue;
        };
        // A weak ending does not count alone, or `monkey` and `postcode` would be secrets' names.
        let alone = judge_last_word(ending);
        if alone >= Secrecy::Likely {
            secrecy = secrecy.max(alone);
        }
        // Other words end in `cc` or `fa` by chance, so a first word that short must be the whole of `start`.
        let is_suffix_of_start = |first: &str| start == first || (first.len() > 2 && start.ends_with(first));
        secrecy = secrecy.max(judge_pair(is_suffix_of_start, ending));
    }
    secrecy
}

fn judge_last_word(word: &str) -> Secrecy {
    let listed = LAST_WORDS.iter().find(|(_, words)| is_in(words, word));
    listed.map_or(Secrecy::None, |(secrecy, _)| *secrecy)
}

/// Looks the name up in `WORD_PAIRS`. `comes_before` says whether a given word directly precedes `last` in the name.
fn judge_pair(comes_before: impl Fn(&str) -> bool, last: &str) -> Secrecy {
    let listed = WORD_PAIRS
        .iter()
        .find(|pair| is_in(pair.last, last) && pair.first.split(' ').any(&comes_before));
    listed.map_or(Secrecy::None, |pair| pair.secrecy)
}
