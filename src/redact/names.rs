//! The one judgement of names, by their words, whatever the format or the casing.

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;

use crate::locked::Locked;

/// What a name says of its value, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Secrecy {
    None,
    /// Such as `code`: secret if a client sends it and it looks generated.
    Parameter,
    /// Such as `signature`: secret if it looks generated.
    Possible,
    /// Such as `tokens`, or a field within a secret: secret if it mixes letters and digits.
    Likely,
    /// A small number under it is a count.
    Token,
    /// A number under it is the secret itself.
    Code,
    Password,
    /// Words under it are the secret itself.
    Phrase,
}

const MAX_NAME_BYTES: usize = 100;
const MAX_REMEMBERED: usize = 4096;

/// A name's last word.
const HEADS: &[(Secrecy, &str)] = &[
    (Secrecy::Phrase, "passphrase mnemonic"),
    (Secrecy::Password, "password passwd passwort pwd pw psw pswd secret credential"),
    (Secrecy::Code, "passcode pin otp totp hotp cvv cvc csc cvn ssn"),
    (
        Secrecy::Token,
        "pass token jwt bearer authorization cookie csrf xsrf psk totpsecret credentials secrets passwords",
    ),
    (Secrecy::Likely, "tokens cookies auth authentication"),
    (Secrecy::Possible, "signature sig hmac session sess sid assertion verifier hdnts"),
    (Secrecy::Parameter, "code key ticket"),
];
/// A name's last word, and those that make it secret when they come before it.
const PAIRS: &[(Secrecy, &str, &str)] = &[
    (
        Secrecy::Token,
        "key keys",
        "api access secret private priv signing sign encryption decryption crypto aes subscription auth session master \
         license licence client consumer app application account shared service admin functions ssh stream hmac \
         webhook recovery security deploy server write root role user token",
    ),
    (
        Secrecy::Code,
        "code codes",
        "otp totp mfa fa auth authorization verification verify security recovery backup sms access reset device pin \
         pass time login activation secret authenticator factor",
    ),
    (Secrecy::Code, "number num no", "card cc creditcard security"),
    (Secrecy::Token, "id", "session sess"),
    (Secrecy::Token, "response request art assertion", "saml"),
    (Secrecy::Token, "verifier", "code pkce oauth"),
    (Secrecy::Token, "base", "key"),
    (Secrecy::Password, "answer", "security secret"),
    (Secrecy::Password, "word", "pass"),
    (Secrecy::Phrase, "phrase", "pass seed recovery secret"),
];
/// Words that end a name which is written with no gaps, as `csrfmiddlewaretoken` and `PHPSESSID` are.
const JOINED: &str =
    "password passwd passphrase passcode secret token tokens credential credentials key code number id";
/// Last words that leave the meaning to the word before.
const QUALIFIERS: &str = "repeat repeated confirm confirmation confirmed again retype verify check new old current value \
    plain plaintext clear raw text string str b base encoded encrypted hash hashed digest hex pem field input data header v";
/// Last words that tell about a secret, and are none.
const DESCRIPTORS: &str = "id ids url uri href link path name names type kind address at on date time expires expiry \
    endpoint arn file ref label title description hint message error version algorithm alg scope format symbol \
    username email login policy status state method mode class";
/// First words of a flag.
const FLAGS: &str = "is has show hide use require requires needs enable allow forgot";
/// Too common to stand for one field.
const GENERIC: &str = "value input text field name id data";

/// The built-in names, with what the settings and the run have added.
#[derive(Default)]
pub(crate) struct Names {
    added: Vec<Vec<String>>,
    exempt: Vec<Vec<String>>,
    /// Of fields that have had a secret typed in them.
    learnt: Mutex<HashSet<String>>,
    /// A few names come again and again.
    judged: Mutex<HashMap<String, Option<Secrecy>>>,
}

impl Names {
    pub(crate) fn new(added: &[String], exempt: &[String]) -> Self {
        let split = |names: &[String]| names.iter().map(|name| words(name)).filter(|it| !it.is_empty()).collect();
        Self { added: split(added), exempt: split(exempt), ..Self::default() }
    }

    pub(super) fn learn(&self, name: &str) {
        if name.len() <= MAX_NAME_BYTES && !self.is_exempt(name) && words(name).iter().any(|word| !is_in(GENERIC, word))
        {
            self.learnt.locked().insert(name.into());
        }
    }

    /// `None` for a name that is exempt or only describes, and so is not secret by standing within a secret either.
    pub(super) fn judge(&self, name: &str, is_sent: bool) -> Option<Secrecy> {
        let name = &name[name.ceil_char_boundary(name.len().saturating_sub(MAX_NAME_BYTES))..];
        let remembered = self.judged.locked().get(name).copied();
        let secrecy = remembered.unwrap_or_else(|| {
            let secrecy = if self.is_added(name) { Some(Secrecy::Phrase) } else { built_in(&words(name)) };
            let (secrecy, mut judged) = (secrecy.filter(|_| !self.is_exempt(name)), self.judged.locked());
            if judged.len() == MAX_REMEMBERED {
                judged.clear();
            }
            *judged.entry(name.into()).or_insert(secrecy)
        });
        if is_sent && self.learnt.locked().contains(name) { secrecy.max(Some(Secrecy::Password)) } else { secrecy }
    }

    pub(super) fn is_exempt(&self, name: &str) -> bool {
        is_among(&self.exempt, &words(name))
    }

    pub(super) fn is_added(&self, name: &str) -> bool {
        is_among(&self.added, &words(name))
    }
}

fn is_among(names: &[Vec<String>], words: &[String]) -> bool {
    names.iter().any(|name| words.ends_with(name) || words.concat() == name.concat())
}

fn built_in(words: &[String]) -> Option<Secrecy> {
    let mut words: Vec<&str> = words.iter().map(String::as_str).collect();
    if words.len() > 1 && is_in(FLAGS, words[0]) && !words.ends_with(&["token"]) {
        return Some(Secrecy::None);
    }
    let mut secrecy = of_last(&words);
    while secrecy == Secrecy::None && words.len() > 1 && words.pop_if(|last| is_in(QUALIFIERS, last)).is_some() {
        secrecy = of_last(&words);
    }
    match words.last() {
        _ if secrecy > Secrecy::None => Some(secrecy),
        Some(last) if is_in(DESCRIPTORS, last) => None,
        // As in `apiKeyProduction`.
        _ if (1..words.len()).any(|end| of_last(&words[..end]) >= Secrecy::Token) => Some(Secrecy::Likely),
        _ => Some(Secrecy::None),
    }
}

fn of_last(words: &[&str]) -> Secrecy {
    let Some((last, earlier)) = words.split_last() else { return Secrecy::None };
    let alone = |word: &str| HEADS.iter().find(|(_, heads)| is_in(heads, word)).map_or(Secrecy::None, |(it, _)| *it);
    let paired = |is_before: &dyn Fn(&str) -> bool, word: &str| {
        let pair = PAIRS.iter().find(|(_, heads, before)| is_in(heads, word) && before.split(' ').any(is_before));
        pair.map_or(Secrecy::None, |(secrecy, ..)| *secrecy)
    };
    let joined = JOINED.split(' ').filter_map(|head| {
        let start = last.strip_suffix(head).filter(|start| !start.is_empty())?;
        let by_head = Some(alone(head)).filter(|secrecy| *secrecy >= Secrecy::Likely).unwrap_or(Secrecy::None);
        Some(by_head.max(paired(&|before| start == before || before.len() > 2 && start.ends_with(before), head)))
    });
    joined.fold(alone(last).max(paired(&|before| earlier.last() == Some(&before), last)), Secrecy::max)
}

/// In lower case, without digits or punctuation: `X-APIKey2` is `x`, `api` and `key`.
pub(super) fn words(name: &str) -> Vec<String> {
    let mut words = Vec::new();
    for run in name.split(|it: char| !it.is_alphabetic()).filter(|run| !run.is_empty()) {
        let (bytes, mut start) = (run.as_bytes(), 0);
        for at in 1..bytes.len() {
            let begins_word =
                bytes[at - 1].is_ascii_lowercase() || bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase);
            if bytes[at].is_ascii_uppercase() && begins_word {
                words.push(run[start..at].to_lowercase());
                start = at;
            }
        }
        words.push(run[start..].to_lowercase());
    }
    words
}

pub(super) fn is_in(list: &str, word: &str) -> bool {
    // As bytes, since this is asked of every name and value and a search for a character is slow to start.
    list.as_bytes().split(|byte| *byte == b' ').any(|listed| listed.eq_ignore_ascii_case(word.as_bytes()))
}

/// What a field's `autocomplete` says it is for. A combobox says `new-password` only to keep the browser's suggestions
/// off its own list.
pub(crate) fn purpose_of<'a>(role: &str, autocomplete: &'a str) -> &'a str {
    if (role, autocomplete) == ("combobox", "new-password") { "" } else { autocomplete }
}
