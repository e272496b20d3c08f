//! Parses a DOM file (a page's recorded markup, one node per line) into a tree, and marks the values that may be noise.
//! Parsing never fails, and discards only end tags.

use std::collections::HashMap;
use std::rc::Rc;

use super::noise::slots::Key;
use super::noise::{Form, Noise, Place, Value, is_token_name};
use super::selectors;
use super::tree::{Line, Syntax, TEXT, Tree};
use crate::model::page::{self, Attribute, LineKind, StartTag};

/// The cache of parsed lines is cleared once their source exceeds this size. Most lines recur from step to step.
const MAX_CACHED_BYTES: usize = 4 << 20;
/// Prefixes of the scoped-CSS attributes of Vue, Astro and Angular. The rest of such a name is a hash of the component.
const SCOPE_ATTRIBUTES: [&str; 4] = ["data-v-", "data-astro-cid-", "_ngcontent-", "_nghost-"];
/// The ids and classes that Next.js, Nuxt, SvelteKit and Gatsby give their route announcers.
const ROUTE_ANNOUNCERS: [&str; 4] = [
    "__next-route-announcer__",
    "nuxt-route-announcer",
    "svelte-announcer",
    "gatsby-announcer",
];
const MIN_SCOPE_HASH_BYTES: usize = 6;
const MIN_TOKEN_BYTES: usize = 8;

/// Parses DOM files. It caches lines, so that each distinct line is scanned for noise only once.
#[derive(Default)]
pub(super) struct Reader {
    /// The parsed lines, by place and source text. The place matters, because different things count as noise in a
    /// script and in visible text.
    lines: HashMap<Place, HashMap<String, Rc<Line>>>,
    cached_bytes: usize,
}

impl Reader {
    /// Parses `file`, leaving out route announcers and the elements that `ignore_selectors` matches.
    pub(super) fn read(&mut self, file: &str, noise: &Noise) -> Tree {
        if self.cached_bytes > MAX_CACHED_BYTES {
            *self = Self::default();
        }
        let mut lines = Vec::new();
        // A stack with one entry for each ancestor of the current line: the `Place` of the text in that element.
        let mut text_places = Vec::new();
        for file_line in page::lines(file).filter(|line| line.node.is_some()) {
            text_places.truncate(file_line.depth);
            let place = text_places.last().copied().unwrap_or(Place::Shown);
            let line = self.scanned(&file_line, place, noise);
            if let LineKind::StartTag(_) = file_line.kind {
                text_places.push(place_of_text_in(&line.tag));
            }
            lines.push((file_line.parent, line));
        }
        let mut tree = Tree::new(Syntax::Html, lines);
        if !noise.options.raw && tree.nodes.iter().any(|node| is_route_announcer(&node.line)) {
            tree = tree.without(|node| is_route_announcer(&tree.nodes[node].line));
        }
        selectors::without(tree, &noise.options.selectors)
    }

    fn scanned(&mut self, file_line: &page::Line<'_>, place: Place, noise: &Noise) -> Rc<Line> {
        let source = file_line.source;
        let known = self.lines.entry(place).or_default();
        if let Some(line) = known.get(source) {
            return Rc::clone(line);
        }
        let line = Rc::new(match file_line.kind {
            LineKind::StartTag(tag) => element(tag, noise),
            _ => Line::new(TEXT, vec![(String::new(), noise.scan(unescaped(source), place))]),
        });
        self.cached_bytes += source.len();
        known.insert(source.to_owned(), Rc::clone(&line));
        line
    }
}

/// Whether an attribute or a JSON member is a token, such as a CSRF token, judging by its name and the form of its
/// value.
pub(super) fn is_token(name: &str, value: &str) -> bool {
    value.len() >= MIN_TOKEN_BYTES && !value.contains(' ') && is_token_name(name)
}

/// Whether this is the hidden element in which a router repeats the page's title for screen readers. What it says depends
/// on whether the title had arrived yet, and the title itself is compared.
fn is_route_announcer(element: &Line) -> bool {
    let mut names = ["id", "class"]
        .into_iter()
        .filter_map(|attribute| element.text_of(attribute));
    names.any(|name| ROUTE_ANNOUNCERS.contains(&name))
}

fn place_of_text_in(tag: &str) -> Place {
    match tag {
        "script" => Place::Hidden,
        "style" => Place::Style,
        _ => Place::Shown,
    }
}

fn element(start_tag: StartTag<'_>, noise: &Noise) -> Line {
    let tag = start_tag.name();
    let mut attributes = start_tag.attributes();
    let mut fields = scanned_attributes(tag, &Vec::from_iter(&mut attributes), noise);
    let rest = attributes.unread();
    // What is not an attribute, such as a doctype's name, is compared as the element's own text.
    if rest != ">" {
        let text = unescaped(rest.trim().trim_end_matches('>'));
        fields.push((String::new(), noise.scan(text, Place::Shown)));
    }
    Line::new(tag, fields)
}

/// Each attribute's name, and its value with the noise in it marked.
fn scanned_attributes(tag: &str, attributes: &[Attribute<'_>], noise: &Noise) -> Vec<(String, Value)> {
    let attribute = |wanted| {
        attributes
            .iter()
            .find(|attribute| attribute.name == wanted)
            .map(|attribute| attribute.escaped_value)
    };
    let is_unseen = tag == "meta" || attribute("type") == Some("hidden");
    let carries_token = is_unseen && attribute("name").is_some_and(is_token_name);

    let has_one_scope = attributes
        .iter()
        .filter_map(|attribute| scope_prefix(attribute.name))
        .count()
        == 1;

    let mut fields = Vec::new();
    let mut scopes = 0;
    for &Attribute { name, escaped_value } in attributes {
        // The hash is moved from the name to the value, so that two builds have the same attribute.
        if let Some(prefix) = scope_prefix(name)
            && escaped_value.is_empty()
            && !noise.options.raw
        {
            scopes += 1;
            // Attributes are sorted by name, so of several hashes none can be matched with its own in the other build.
            let hash = if has_one_scope { &name[prefix.len()..] } else { "" };
            fields.push((
                format!("{prefix}{}", "*".repeat(scopes)),
                noise.whole(hash.to_owned(), Form::ToolHash),
            ));
            continue;
        }
        let text = unescaped(escaped_value);
        let is_payload = matches!(name, "value" | "content");
        let is_named_token = name == "nonce" || (carries_token && is_payload) || is_token(name, &text);
        let key = key_of(name, tag, attribute("type"), attribute("name"));
        let value = if is_named_token && !text.is_empty() {
            noise.whole(text, Form::NamedToken)
        } else if is_unseen && is_payload {
            noise.scan_under(key, text, Place::Hidden)
        } else {
            noise.scan_under(key, text, Place::of_attribute(name))
        };
        fields.push((name.to_owned(), value));
    }
    fields
}

/// The name under which an attribute's value stands. `control_type` and `control_name` are those of its element.
pub(super) fn key_of<'a>(
    attribute: &'a str,
    tag: &str,
    control_type: Option<&str>,
    control_name: Option<&'a str>,
) -> Key<'a> {
    let hides_its_value =
        matches!(tag, "button" | "option") || matches!(control_type, Some("hidden" | "checkbox" | "radio"));
    if attribute == "value" && hides_its_value {
        Key::Control(control_name.unwrap_or_default())
    } else if attribute.contains(['-', ':']) && !attribute.starts_with("aria-") {
        Key::Member(attribute)
    } else {
        Key::None
    }
}

fn scope_prefix(name: &str) -> Option<&'static str> {
    let fits = |prefix: &&str| name.starts_with(prefix) && name.len() >= prefix.len() + MIN_SCOPE_HASH_BYTES;
    SCOPE_ATTRIBUTES.into_iter().find(fits)
}

fn unescaped(source: &str) -> String {
    page::unescape_except_controls(source).into_owned()
}
