//! Everything that the relay assumes about Playwright's internals.
//!
//! Playwright uploads files and fills fields by running scripts, where other clients send a CDP command. The guard can
//! tell those scripts apart only by their text and by the JavaScript world (execution context) that they run in.
//! Neither is a public interface, so each assumption is stated here, to be checked against new releases.

use std::sync::{LazyLock, Mutex};

use regex::Regex;
use serde_json::{Value, json};

use crate::guard::InlineFile;
use crate::proxy::relay::call::Call;
use crate::record::browser::cdp;
use crate::system::locked::Locked;

/// We assume that Playwright runs its own scripts in an isolated world whose name starts with this, and its users'
/// scripts in the page's main world.
pub(super) const UTILITY_WORLD_PREFIX: &str = "__playwright_utility_world";

/// We assume that Playwright runs the scripts below with this command.
const SCRIPT_METHOD: &str = "Runtime.callFunctionOn";

/// We assume that a script's code lies within this many bytes of the start of the command's parameters. Megabytes of
/// arguments may follow it.
const CODE_BYTES: usize = 4096;

/// We assume that every script that Playwright evaluates mentions `utilityScript` or `UtilityScript`.
const UTILITY_SCRIPT_MARKER: &str = "tilityScript";

/// We assume that the scripts behind `setInputFiles` and `drop` each contain one of these.
const UPLOAD_MARKERS: [&str; 2] = ["injected.setInputFiles(", "new File([bytes], p.name"];

/// We assume that each click, key press, fill, selection or dispatched event is prepared or carried out by a script
/// that contains one of these.
const INPUT_MARKERS: [&str; 5] = [
    "injected.setupHitTargetInterceptor(",
    "injected.fill(",
    "injected.focusNode(",
    "injected.selectOptions(",
    "injected.dispatchEvent(",
];

/// We assume that each try at an upload begins with a script that checks the element, and contains this message.
const FILE_INPUT_CHECK_MARKER: &str = "Node is not an HTMLInputElement";

/// Matches a file among a script's arguments, up to the start of its content, and captures its name as a JSON string.
///
/// We assume that a file is an object with the properties `name`, `mimeType` and `buffer` in that order, and that the
/// buffer is in base64. Depending on the release, a property is written as `key, value` or as `{k: key, v: value}`.
static FILE_START: LazyLock<Regex> = LazyLock::new(|| {
    let to_value = r#",(?:"v":)?"#;
    let to_key = r#"(?:,|\},\{"k":)"#;
    let name = r#"("(?:[^"\\]|\\.)*")"#;
    let pattern = format!(r#""name"{to_value}{name}{to_key}"mimeType"{to_value}"[^"]*"{to_key}"buffer"{to_value}""#);
    Regex::new(&pattern).expect("the pattern is valid")
});

/// Ends Playwright's retries of a refused upload.
///
/// We assume that a locator silently retries after any protocol error until it times out, and that only a script that
/// throws stops it. So when an upload has been refused twice in a row for the same reason, the first script of the
/// third attempt is made to throw that reason.
#[derive(Default)]
pub(super) struct UploadRetries {
    last_refusal: Mutex<Option<RefusedUpload>>,
}

struct RefusedUpload {
    why: String,
    /// Whether the upload before this one was refused for the same reason.
    is_repeat: bool,
}

impl UploadRetries {
    /// Remembers the guard's decision on a `DOM.setFileInputFiles` command.
    pub(super) fn note_upload(&self, outcome: &Result<(), String>) {
        let mut last = self.last_refusal.locked();
        *last = match outcome {
            Ok(()) => None,
            Err(why) => Some(RefusedUpload {
                why: why.clone(),
                is_repeat: last.as_ref().is_some_and(|last| last.why == *why),
            }),
        };
    }

    /// Returns the reason to throw, if `call` begins the third try.
    pub(super) fn take_refusal(&self, call: &Call) -> Option<String> {
        let mut last = self.last_refusal.locked();
        let refusal = last.take_if(|last| last.is_repeat && runs_script_with(call, &[FILE_INPUT_CHECK_MARKER]))?;
        Some(refusal.why)
    }
}

/// Whether `call` runs one of the scripts by which Playwright enters input.
pub(super) fn enters_input(call: &Call) -> bool {
    runs_script_with(call, &INPUT_MARKERS)
}

/// Returns the files whose content `call` hands to the page, or `None` if there are none.
///
/// We assume that Playwright sends content in this way for files that are dropped, and for every upload after
/// `connectOverCDP`. Depending on the release, the files are in the call's arguments or written into its function.
pub(super) fn uploaded_files(call: &Call) -> Option<Vec<InlineFile>> {
    if !runs_script_with(call, &UPLOAD_MARKERS) {
        return None;
    }
    let params = call.value();
    let mut files = files_in(params["functionDeclaration"].as_str()?);
    files.extend(files_in(&params["arguments"].to_string()));
    if files.is_empty() { None } else { Some(files) }
}

/// Builds a CDP result which says that the script threw `why`, or returns `None` if `call` is not one of Playwright's
/// scripts.
///
/// We assume that Playwright reports any protocol error in a script as a navigation, but passes on what a script
/// throws.
pub(in crate::proxy::relay) fn as_thrown(call: &Call, why: &str) -> Option<Value> {
    if !call.method.starts_with("Runtime.") || !call.text().contains(UTILITY_SCRIPT_MARKER) {
        return None;
    }
    let error = json!({ "type": "object", "subtype": "error", "className": "Error", "description": why });
    let details = json!({ "exceptionId": 0, "text": why, "lineNumber": 0, "columnNumber": 0, "exception": error });
    Some(json!({ "result": error, "exceptionDetails": details }))
}

/// Whether `call` runs a script whose code contains any of `markers`.
fn runs_script_with(call: &Call, markers: &[&str]) -> bool {
    let params = call.text();
    let code = &params[..params.floor_char_boundary(CODE_BYTES)];
    call.method == SCRIPT_METHOD && markers.iter().any(|marker| code.contains(marker))
}

/// Finds the files that are serialised in `text`. Each one's size is computed from the length of its base64.
fn files_in(text: &str) -> Vec<InlineFile> {
    let read_file = |start: regex::Captures<'_>| {
        let (base64, after_content) = text[start.get(0)?.end()..].split_once('"')?;
        Some(InlineFile {
            name: cdp::parse(&start[1]).ok()?,
            size: base64.trim_end_matches('=').len() as u64 * 3 / 4,
            modified_ms: modified_ms(after_content),
        })
    };
    FILE_START.captures_iter(text).filter_map(read_file).collect()
}

/// Reads when a file was last modified. We assume that `lastModifiedMs`, if present, is the property after `buffer`.
fn modified_ms(after_content: &str) -> Option<f64> {
    // Skip the punctuation before the next key, in either of the two forms that `FILE_START` describes.
    let at_key = after_content.trim_start_matches([',', '}', '{', '"', 'k', ':']);
    let after_key = at_key.strip_prefix(r#"lastModifiedMs","#)?;
    let at_value = after_key.trim_start_matches(r#""v":"#);
    let number = at_value.split([']', '}', ',']).next()?;
    number.parse().ok()
}
