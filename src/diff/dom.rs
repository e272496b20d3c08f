//! Reads a DOM file into a tree. Any text gives some tree, and none of it is lost but end tags.

use std::collections::HashMap;
use std::rc::Rc;

use super::noise::{Form, Noise, Place, Value, is_token_name};
use super::selectors;
use super::tree::{Line, Syntax, TEXT, Tree};

/// How much text is remembered as already read. Most lines recur from step to step.
const MAX_REMEMBERED_BYTES: usize = 4 << 20;

/// Attribute names that end in a hash of their component: Vue's, Astro's and Angular's.
const SCOPE_ATTRIBUTES: [&str; 4] = ["data-v-", "data-astro-cid-", "_ngcontent-", "_nghost-"];

#[derive(Default)]
pub(super) struct Reader {
    lines: HashMap<Place, HashMap<String, Rc<Line>>>,
    remembered_bytes: usize,
}

impl Reader {
    pub(super) fn read(&mut self, file: &str, noise: &Noise) -> Tree {
        if self.remembered_bytes > MAX_REMEMBERED_BYTES {
            *self = Self::default();
        }
        let mut lines = Vec::new();
        // Of each open element: its indent, its place in the tree, and the place of its text.
        let mut open = Vec::<(usize, usize, Place)>::new();
        for source in file.lines() {
            let content = source.trim_start_matches(' ');
            let indent = source.len() - content.len();
            if content.is_empty() {
                continue;
            }
            while open.pop_if(|(outer, ..)| *outer >= indent).is_some() {}
            if content.starts_with("</") && content.find('>') == Some(content.len() - 1) {
                continue;
            }
            let (outer, parent, place) = open.last().copied().unwrap_or((indent, 0, Place::Shown));
            let is_element = content.starts_with('<');
            // Preformatted text keeps the spaces that go beyond its depth.
            let line = self.line(if is_element { content } else { &source[indent.min(outer + 2)..] }, place, noise);
            if is_element {
                let place = match line.tag.as_str() {
                    "script" => Place::Hidden,
                    "style" => Place::Style,
                    _ => Place::Shown,
                };
                open.push((indent, lines.len() + 1, place));
            }
            lines.push((parent, line));
        }
        selectors::without(Tree::new(Syntax::Html, lines), &noise.options.selectors)
    }

    fn line(&mut self, source: &str, place: Place, noise: &Noise) -> Rc<Line> {
        let known = self.lines.entry(place).or_default();
        if let Some(line) = known.get(source) {
            return Rc::clone(line);
        }
        let line = Rc::new(match source.strip_prefix('<') {
            Some(tag) => element(tag, noise),
            None => Line::new(TEXT, vec![(String::new(), noise.scan(unescaped(source), place))]),
        });
        self.remembered_bytes += source.len();
        known.insert(source.to_owned(), Rc::clone(&line));
        line
    }
}

/// `source` is a start tag without its `<`.
fn element(source: &str, noise: &Noise) -> Line {
    let (tag, mut rest) = source.split_at(source.find([' ', '>']).unwrap_or(source.len()));
    let mut attributes = Vec::new();
    while let Some((name, quoted)) = rest.strip_prefix(' ').and_then(|rest| rest.split_once("=\""))
        && let Some((value, after)) = quoted.split_once('"')
    {
        attributes.push((name, value));
        rest = after;
    }
    let attribute = |wanted| attributes.iter().find(|(name, _)| *name == wanted).map(|(_, value)| *value);
    let is_unseen = tag == "meta" || attribute("type") == Some("hidden");
    let holds_token = is_unseen && attribute("name").is_some_and(is_token_name);

    let mut fields = Vec::<(String, Value)>::new();
    let mut scopes = 0;
    for (name, value) in &attributes {
        let (text, is_payload) = (unescaped(value), matches!(*name, "value" | "content"));
        fields.push(if let Some(prefix) = scope_prefix(name).filter(|_| value.is_empty() && !noise.options.raw) {
            scopes += 1;
            (format!("{prefix}{}", "*".repeat(scopes)), noise.whole(name[prefix.len()..].to_owned(), Form::ToolHash))
        } else if !text.is_empty() && (*name == "nonce" || holds_token && is_payload || is_token(name, &text)) {
            (name.to_string(), noise.whole(text, Form::NamedToken))
        } else {
            let place = if is_unseen && is_payload { Place::Hidden } else { Place::of_attribute(name) };
            (name.to_string(), noise.scan(text, place))
        });
    }
    // What is not an attribute, such as a doctype's name, is compared as the element's own text.
    if rest != ">" {
        fields.push((String::new(), noise.scan(unescaped(rest.trim().trim_end_matches('>')), Place::Shown)));
    }
    Line::new(tag, fields)
}

/// Whether an attribute or a JSON member is a token by its name, and could be one by its value.
pub(super) fn is_token(name: &str, value: &str) -> bool {
    value.len() >= 8 && !value.contains(' ') && is_token_name(name)
}

fn scope_prefix(name: &str) -> Option<&'static str> {
    SCOPE_ATTRIBUTES.into_iter().find(|prefix| name.starts_with(prefix) && name.len() >= prefix.len() + 6)
}

fn unescaped(text: &str) -> String {
    if !text.contains('&') {
        return text.to_owned();
    }
    let entities = [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&#10;", "\n"), ("&#32;", " "), ("&amp;", "&")];
    entities.iter().fold(text.to_owned(), |text, (entity, character)| text.replace(entity, character))
}
