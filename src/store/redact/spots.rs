//! Finds the nodes that display a secret, called spots, so that they can be painted out of the screenshot. It compares
//! a DOM file, which has one tag or text on each line, with its redacted form.

use crate::model::layout::Spot;
use crate::model::page::{self, LineKind, StartTag};
use crate::model::run::{MARKER, contains_marker};

/// This part of a marker is left as it is when the marker is encoded, as it is in a URL.
const MARKER_WORD: &str = "REDACTED";

/// An `<option>` whose end tag is still to come.
struct OpenOption {
    node: usize,
    is_selected: bool,
}

/// Compares the original file, `written`, with `redacted`, which must have the same number of lines. The spots use the
/// node numbers of `written`.
pub(super) fn between(written: &str, redacted: &str) -> Vec<Spot> {
    let mut spots = Vec::new();
    if written == redacted && !contains_marker(redacted.as_bytes()) {
        return spots;
    }
    let mut last_select = 0;
    let mut open_option = None;
    for (written_line, line) in page::lines(written).zip(page::lines(redacted)) {
        if let LineKind::EndTag { name: "option" } = written_line.kind {
            open_option = None;
        }
        let Some(node) = written_line.node else { continue };
        if let LineKind::StartTag(tag) = line.kind {
            match tag.name() {
                "select" => last_select = node,
                "option" => {
                    let is_selected = tag.attribute("selected").is_some();
                    open_option = Some(OpenOption { node, is_selected });
                }
                "input" | "textarea" if shows_secret_value(tag) => spots.push(Spot::Control { node }),
                // A QR code's `alt` text often repeats what the code encodes, and a broken image displays its `alt`
                // text.
                "img" if has_marker_in(tag, &["alt"]) => spots.push(Spot::Control { node }),
                _ => {}
            }
        } else if line.source.trim_ascii_start() != written_line.source.trim_ascii_start() {
            spots.push(in_text(node, line.source));
            // The browser draws an option's text as a part of its control.
            if let Some(option) = &open_option {
                let control = if option.is_selected { last_select } else { option.node };
                spots.push(Spot::Control { node: control });
            }
        }
    }
    spots
}

fn shows_secret_value(field: StartTag<'_>) -> bool {
    let input_type = field.attribute("type").unwrap_or_default();
    let hides_its_value = input_type.eq_ignore_ascii_case("checkbox") || input_type.eq_ignore_ascii_case("radio");
    !hides_its_value && has_marker_in(field, &["value", "placeholder"])
}

/// Whether one of the attributes with these names may have a marker in its value.
fn has_marker_in(tag: StartTag<'_>, names: &[&str]) -> bool {
    let mut attributes = tag.attributes();
    for attribute in &mut attributes {
        if names.contains(&attribute.name) && attribute.escaped_value.contains(MARKER_WORD) {
            return true;
        }
    }
    // A marker that has replaced a quote leaves the rest of the tag unreadable, and any attribute may be in that rest.
    attributes.unread().contains(MARKER_WORD)
}

/// Returns the spot for a redacted text node, with the number of visible characters before its first marker and after
/// its last.
fn in_text(node: usize, redacted: &str) -> Spot {
    let text = page::unescape(redacted);
    let count = |part: &str| part.chars().filter(|character| !character.is_whitespace()).count();
    // Text that was re-encoded, such as base64, has no visible marker, so all of it is painted over.
    let before = text.split_once(MARKER).map_or(0, |(before, _)| count(before));
    let after = text.rsplit_once(MARKER).map_or(0, |(_, after)| count(after));
    Spot::Text { node, before, after }
}
