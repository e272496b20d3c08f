//! What Playwright does by script, where other clients use a command.

use std::sync::{LazyLock, Mutex};

use regex::Regex;
use serde_json::{Value, json};

use crate::browser::cdp;
use crate::gate::InlineFile;
use crate::locked::Locked;
use crate::relay::call::Call;

/// The code comes first, and may be followed by megabytes of arguments.
const CODE_BYTES: usize = 4096;
/// From the scripts behind `setInputFiles` and `drop`.
const UPLOADING: [&str; 2] = ["injected.setInputFiles(", "new File([bytes], p.name"];

/// From the scripts that come before, or stand for, a click, a key, a choice or a tick.
const ENTERING: [&str; 5] = [
    "injected.setupHitTargetInterceptor(",
    "injected.fill(",
    "injected.focusNode(",
    "injected.selectOptions(",
    "injected.dispatchEvent(",
];
/// From the script that comes before an upload.
const CHECKING_FILE_INPUT: &str = "Node is not an HTMLInputElement";

/// A file among a script's arguments. Releases write an object as `key, value` or as `{k: key, v: value}`.
static FILE: LazyLock<Regex> = LazyLock::new(|| {
    let (is, and) = (r#",(?:"v":)?"#, r#"(?:,|\},\{"k":)"#);
    let pattern = format!(r#""name"{is}("(?:[^"\\]|\\.)*"){and}"mimeType"{is}"[^"]*"{and}"buffer"{is}""#);
    Regex::new(&pattern).expect("the pattern is valid")
});

/// A locator tries again after any protocol error, silently, until its time is up. Only a script that
/// throws ends that, so an upload that is refused twice running is told why at its third try.
#[derive(Default)]
pub(super) struct Retries(Mutex<Option<(String, bool)>>);

impl Retries {
    pub(super) fn note_upload(&self, blocked: Option<String>) {
        let mut last = self.0.locked();
        let is_repeat = last.as_ref().map(|(why, _)| why) == blocked.as_ref();
        *last = blocked.map(|why| (why, is_repeat));
    }

    /// The reason to throw, if this call begins that third try.
    pub(super) fn take(&self, call: &Call) -> Option<String> {
        let is_due = |(_, is_repeat): &mut (String, bool)| *is_repeat && runs(call, &[CHECKING_FILE_INPUT]);
        self.0.locked().take_if(is_due).map(|(why, _)| why)
    }
}

pub(super) fn enters_input(call: &Call) -> bool {
    runs(call, &ENTERING)
}

/// The files of an upload that sends their content: what is dropped, and all uploads after `connectOverCDP`.
pub(super) fn uploaded(call: &Call) -> Option<Vec<InlineFile>> {
    if !runs(call, &UPLOADING) {
        return None;
    }
    let params = call.value();
    // Some releases write the arguments into the function.
    let texts = [params["functionDeclaration"].as_str()?, &params["arguments"].to_string()];
    let files = texts.iter().flat_map(|text| {
        FILE.captures_iter(text).filter_map(|found| {
            let (base64, rest) = text[found.get(0)?.end()..].split_once('"')?;
            Some(InlineFile {
                name: cdp::parse(&found[1]).ok()?,
                size: base64.trim_end_matches('=').len() as u64 * 3 / 4,
                modified_ms: modified_ms(rest),
            })
        })
    });
    Some(files.collect::<Vec<_>>()).filter(|files| !files.is_empty())
}

/// Playwright reports any protocol error in a script as a navigation, but passes on what a script throws.
pub(in crate::relay) fn as_thrown(call: &Call, why: &str) -> Option<Value> {
    let is_playwrights = call.method.starts_with("Runtime.") && call.text().contains("tilityScript");
    let error = json!({ "type": "object", "subtype": "error", "className": "Error", "description": why });
    let details = json!({ "exceptionId": 0, "text": why, "lineNumber": 0, "columnNumber": 0, "exception": error });
    is_playwrights.then(|| json!({ "result": error, "exceptionDetails": details }))
}

fn runs(call: &Call, signs: &[&str]) -> bool {
    let code = &call.text()[..call.text().floor_char_boundary(CODE_BYTES)];
    call.method == "Runtime.callFunctionOn" && signs.iter().any(|sign| code.contains(sign))
}

/// From what follows a file's content.
fn modified_ms(rest: &str) -> Option<f64> {
    let value = rest.trim_start_matches([',', '}', '{', '"', 'k', ':']).strip_prefix(r#"lastModifiedMs","#)?;
    value.trim_start_matches(r#""v":"#).split([']', '}', ',']).next()?.parse().ok()
}
