//! Names an element of a run that has no locators, from its step's label and the DOM file before it.

use regex::regex;

use super::generated::is_generated;
use crate::run::{By, Locator, Look, Row, Way};

struct Node<'a> {
    /// Empty for text.
    tag: &'a str,
    source: &'a str,
    parent: Option<usize>,
    /// Where its descendants end.
    end: usize,
}

/// `kind` is the label's word for it, such as `button`, or `field` where the label has only a name. `None` unless exactly
/// one element can be meant.
pub(crate) fn from_dom_file(dom: &str, kind: &str, name: &str) -> Option<Locator> {
    let page = Page::read(dom);
    let mut fitting = (0..page.0.len()).filter_map(|node| Some((node, page.way_to(node, kind, name)?)));
    let ((node, (role, way)), None) = (fitting.next()?, fitting.next()) else { return None };
    if page.around(node).any(|outer| page.0[outer].tag == "iframe") {
        return None;
    }
    let id = page
        .attribute(node, "id")
        .filter(|id| !is_generated(id) && id.chars().all(|it| it.is_ascii_alphabetic() || "-_".contains(it)));
    let mut ways = Vec::from_iter([way].into_iter().chain(id.map(|id| Way { by: By::Id, value: format!("#{id}") })));
    ways.dedup();
    let names = ["name", "id"].into_iter().filter_map(|name| page.attribute(node, name)).chain([name.to_owned()]);
    let look = Look { tag: page.0[node].tag.into(), role: role.into(), name: name.into(), alike: 1 };
    Some(Locator {
        look,
        ways,
        rows: Vec::from_iter(page.row_of(node)),
        field_names: names.collect(),
        ..Locator::default()
    })
}

struct Page<'a>(Vec<Node<'a>>);

impl<'a> Page<'a> {
    fn read(dom: &'a str) -> Self {
        let (mut nodes, mut open) = (Vec::<Node>::new(), Vec::<(usize, usize)>::new());
        for line in dom.lines().filter(|line| !line.trim_start().starts_with("</")) {
            let (source, index) = (line.trim_start(), nodes.len());
            let indent = line.len() - source.len();
            while let Some((_, closed)) = open.pop_if(|(outer, _)| *outer >= indent) {
                nodes[closed].end = index;
            }
            let tag = source.strip_prefix('<').and_then(|rest| rest.split([' ', '>']).next()).unwrap_or_default();
            nodes.push(Node { tag, source, parent: open.last().map(|(_, node)| *node), end: usize::MAX });
            open.push((indent, index));
        }
        Self(nodes)
    }

    /// The element's role, and the way that finds it by that name.
    fn way_to(&self, node: usize, kind: &str, name: &str) -> Option<(&'static str, Way)> {
        let (tag, has) =
            (self.0[node].tag, |attribute| self.attribute(node, attribute).is_some_and(|value| value == name));
        let input_type = (tag == "input").then(|| self.attribute(node, "type").unwrap_or_default());
        let stated = ["button", "link", "tab", "menuitem", "option", "checkbox"]
            .into_iter()
            .find(|role| self.attribute(node, "role").is_some_and(|it| it == *role));
        let role = stated.or(match (tag, input_type.as_deref()) {
            ("button", _) | (_, Some("submit" | "button" | "reset")) => Some("button"),
            ("a", _) => Some("link"),
            ("select", _) => Some(if self.attribute(node, "multiple").is_some() { "listbox" } else { "combobox" }),
            (_, Some("hidden")) => None,
            (_, Some("checkbox")) => Some("checkbox"),
            (_, Some("radio")) => Some("radio"),
            (_, Some("search")) => Some("searchbox"),
            (_, Some("number")) => Some("spinbutton"),
            ("textarea" | "input", _) => Some("textbox"),
            _ => None,
        });
        let way = |by, value: &str| Some((role.unwrap_or_default(), Way { by, value: value.into() }));
        let is_field = matches!(tag, "input" | "textarea" | "select") && role.is_some_and(|role| role != "button");
        if is_field && (matches!(kind, "field" | "list") || role == Some(kind)) {
            return match self.label_of(node).filter(|label| label.trim_end_matches([' ', ':', '*']) == name) {
                _ if has("aria-label") => way(By::Label, name),
                Some(label) => way(By::Role, &label),
                None if has("placeholder") => way(By::Placeholder, name),
                None if has("name") && !name.contains(['"', '\\', '>']) => {
                    way(By::Id, &format!("{tag}[name=\"{name}\"]"))
                }
                None => None,
            };
        }
        let is_kind = role.map_or(
            tag == kind || matches!((kind, tag), ("text", "p" | "span") | ("item", "li") | ("cell", "td")),
            |it| it == kind,
        );
        let is_called_so = || has("aria-label") || input_type.is_some() && has("value") || self.text_of(node) == name;
        (is_kind && is_called_so()).then(|| way(if role.is_some() { By::Role } else { By::Text }, name))?
    }

    fn label_of(&self, field: usize) -> Option<String> {
        let id = self.attribute(field, "id");
        let is_for = |node: &usize| self.0[*node].tag == "label" && id.is_some() && self.attribute(*node, "for") == id;
        let label = (0..self.0.len()).find(is_for).or(self.around(field).find(|node| self.0[*node].tag == "label"))?;
        Some(
            self.texts(label)
                .filter(|(text, _)| !self.around(*text).any(|it| it == field))
                .map(|(_, text)| text)
                .collect::<Vec<_>>()
                .join(" "),
        )
    }

    /// Another record's button may later be the only one.
    fn row_of(&self, node: usize) -> Option<Row> {
        let (level, row) =
            self.around(node).enumerate().find(|(_, outer)| matches!(self.0[*outer].tag, "tr" | "li" | "article"))?;
        let is_beside = |text: usize| !self.around(text).any(|outer| outer == node || self.0[outer].tag == "button");
        let (_, key) = self.texts(row).find(|(text, words)| is_beside(*text) && words.contains(char::is_alphabetic))?;
        let (tag, size) = (self.0[row].tag.into(), self.texts(row).count() as u32);
        Some(Row { tag, depth: level as u32 + 1, size, texts: vec![key], ..Row::default() })
    }

    fn around(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.0[node].parent, |outer| self.0[*outer].parent)
    }

    fn texts(&self, node: usize) -> impl Iterator<Item = (usize, String)> {
        let inner = (node..self.0[node].end.min(self.0.len())).filter(|inner| self.0[*inner].tag.is_empty());
        inner.map(|text| (text, html_escape::decode_html_entities(self.0[text].source).into()))
    }

    fn text_of(&self, node: usize) -> String {
        self.texts(node).take(20).map(|(_, text)| text).collect::<Vec<_>>().join(" ")
    }

    fn attribute(&self, node: usize, name: &str) -> Option<String> {
        let source = Some(self.0[node].source).filter(|source| source.starts_with('<') && source.contains(name))?;
        regex!(r#" ([^ =]+)="([^"]*)""#)
            .captures_iter(source)
            .find(|pair| &pair[1] == name)
            .map(|pair| html_escape::decode_html_entities(&pair[2]).into())
    }
}
