//! Reconstructs a locator for a run from an early release, which stored none. It works from the step's label, such as
//! `click button "Save"`, and the DOM file captured before the step.

use std::borrow::Cow;

use super::generated::is_generated;
use crate::model::page::{self, Line, LineKind, PageTree, StartTag};
use crate::model::run::{By, Locator, Look, Row, Way};

/// The values of a `role` attribute that are recognised. Any other is ignored.
const STATED_ROLES: [&str; 6] = ["button", "link", "tab", "menuitem", "option", "checkbox"];
/// The most text nodes that are joined to form an element's name.
const MAX_TEXTS_IN_NAME: usize = 20;

/// Builds a locator for the element of this `kind` and `name`. Returns `None` unless exactly one element matches and it
/// is outside any iframe.
///
/// `kind` is the label's word for the element, such as `button`, or `field` where the label has only a name.
pub(crate) fn from_dom_file(dom: &str, kind: &str, name: &str) -> Option<Locator> {
    let page = Page::read(dom);
    let mut candidates = page.tree.nodes().filter_map(|node| page.candidate(node, kind, name));
    let Candidate { node, role, way } = candidates.next()?;
    if candidates.next().is_some() || page.tree.ancestors(node).any(|outer| page.tag(outer) == "iframe") {
        return None;
    }

    let mut ways = vec![way];
    if let Some(id) = page.attribute(node, "id")
        && !is_generated(&id)
        && id
            .bytes()
            .all(|byte| byte.is_ascii_alphabetic() || b"-_".contains(&byte))
    {
        ways.push(way_by(By::Id, &format!("#{id}")));
    }
    ways.dedup();
    let field_names = ["name", "id"]
        .into_iter()
        .filter_map(|attribute| page.attribute(node, attribute))
        .map(Cow::into_owned)
        .chain([name.to_owned()]);
    Some(Locator {
        look: Look {
            tag: page.tag(node).into(),
            role: role.unwrap_or_default().into(),
            name: name.into(),
            alike: 1,
        },
        ways,
        rows: Vec::from_iter(page.row_of(node)),
        field_names: field_names.collect(),
        ..Locator::default()
    })
}

/// An element that the step's label fits.
struct Candidate {
    node: usize,
    role: Option<&'static str>,
    /// The way that finds the element by the name in the label.
    way: Way,
}

struct Page<'a> {
    tree: PageTree,
    /// The line of each node, from node 1 on.
    lines: Vec<Line<'a>>,
}

impl<'a> Page<'a> {
    fn read(dom: &'a str) -> Self {
        let lines = Vec::from_iter(page::lines(dom).filter(|line| line.node.is_some()));
        let tree = PageTree::from_parents(lines.iter().map(|line| line.parent));
        Self { tree, lines }
    }

    /// Returns the node as a candidate if it has this `kind` and `name`.
    fn candidate(&self, node: usize, kind: &str, name: &str) -> Option<Candidate> {
        let tag = self.tag(node);
        let role = self.role_of(node);
        let is_field = matches!(tag, "input" | "textarea" | "select") && role.is_some_and(|role| role != "button");
        if is_field && (matches!(kind, "field" | "list") || role == Some(kind)) {
            let way = self.way_to_field(node, name)?;
            return Some(Candidate { node, role, way });
        }

        let is_of_kind = match role {
            Some(role) => role == kind,
            None => tag == kind || matches!((kind, tag), ("text", "p" | "span") | ("item", "li") | ("cell", "td")),
        };
        if !is_of_kind || !self.is_named(node, name) {
            return None;
        }
        let way = way_by(if role.is_some() { By::Role } else { By::Text }, name);
        Some(Candidate { node, role, way })
    }

    /// Returns the element's explicit ARIA role, or else the implicit role of its tag.
    fn role_of(&self, node: usize) -> Option<&'static str> {
        if let Some(stated) = self.attribute(node, "role")
            && let Some(role) = STATED_ROLES.into_iter().find(|role| *role == stated)
        {
            return Some(role);
        }
        match self.tag(node) {
            "button" => Some("button"),
            "a" => Some("link"),
            "select" if self.attribute(node, "multiple").is_some() => Some("listbox"),
            "select" => Some("combobox"),
            "textarea" => Some("textbox"),
            "input" => role_of_input(&self.attribute(node, "type").unwrap_or_default()),
            _ => None,
        }
    }

    /// Finds how `name` identifies a form field: as its `aria-label`, `<label>`, placeholder or `name` attribute.
    fn way_to_field(&self, field: usize, name: &str) -> Option<Way> {
        if self.has_attribute(field, "aria-label", name) {
            return Some(way_by(By::Label, name));
        }
        if let Some(label) = self.label_of(field)
            && label.trim_end_matches([' ', ':', '*']) == name
        {
            return Some(way_by(By::Role, &label));
        }
        if self.has_attribute(field, "placeholder", name) {
            return Some(way_by(By::Placeholder, name));
        }
        if self.has_attribute(field, "name", name) && !name.contains(['"', '\\', '>']) {
            return Some(way_by(By::Id, &format!("{}[name=\"{name}\"]", self.tag(field))));
        }
        None
    }

    fn is_named(&self, node: usize, name: &str) -> bool {
        self.has_attribute(node, "aria-label", name)
            || (self.tag(node) == "input" && self.has_attribute(node, "value", name))
            || self.joined(self.texts_in(node).take(MAX_TEXTS_IN_NAME)) == name
    }

    /// Returns the text of a field's `<label>`, without any text that is inside the field itself.
    fn label_of(&self, field: usize) -> Option<String> {
        let is_label = |node: &usize| self.tag(*node) == "label";
        let label_for_id = self.attribute(field, "id").and_then(|id| {
            let mut labels = self.tree.nodes().filter(is_label);
            labels.find(|&label| self.has_attribute(label, "for", &id))
        });
        let label = label_for_id.or_else(|| self.tree.ancestors(field).find(is_label))?;
        let in_field = self.tree.subtree(field);
        Some(self.joined(self.texts_in(label).filter(|text| !in_field.contains(text))))
    }

    /// Describes the row that contains an element, so that a rerun does not mistake another row's button for this one.
    fn row_of(&self, node: usize) -> Option<Row> {
        let mut ancestors = self.tree.ancestors(node).enumerate();
        let (level, row) = ancestors.find(|(_, outer)| matches!(self.tag(*outer), "tr" | "li" | "article"))?;
        let is_in_control = |text: usize| {
            let mut ancestors = self.tree.ancestors(text);
            ancestors.any(|outer| outer == node || self.tag(outer) == "button")
        };
        let first_words = self
            .texts_in(row)
            .filter(|&text| !is_in_control(text))
            .map(|text| self.words(text))
            .find(|words| words.contains(char::is_alphabetic))?;
        Some(Row {
            tag: self.tag(row).into(),
            depth: level as u32 + 1,
            size: self.texts_in(row).count() as u32,
            texts: vec![first_words.into_owned()],
            ..Row::default()
        })
    }

    /// Returns the text nodes in a subtree.
    fn texts_in(&self, node: usize) -> impl Iterator<Item = usize> {
        self.tree
            .subtree(node)
            .filter(|&inner| self.line(inner).kind == LineKind::Text)
    }

    /// Joins the content of these text nodes with spaces.
    fn joined(&self, texts: impl Iterator<Item = usize>) -> String {
        Vec::from_iter(texts.map(|text| self.words(text))).join(" ")
    }

    /// Returns the unescaped content of a text node.
    fn words(&self, text: usize) -> Cow<'a, str> {
        page::unescape(self.line(text).source.trim_start())
    }

    /// Returns an element's tag name, or an empty string for a text node.
    fn tag(&self, node: usize) -> &'a str {
        self.start_tag(node).map_or("", StartTag::name)
    }

    fn has_attribute(&self, node: usize, name: &str, value: &str) -> bool {
        self.attribute(node, name).as_deref() == Some(value)
    }

    fn attribute(&self, node: usize, name: &str) -> Option<Cow<'a, str>> {
        self.start_tag(node)?.attribute(name)
    }

    fn start_tag(&self, node: usize) -> Option<StartTag<'a>> {
        match self.line(node).kind {
            LineKind::StartTag(tag) => Some(tag),
            _ => None,
        }
    }

    fn line(&self, node: usize) -> &Line<'a> {
        &self.lines[node - 1]
    }
}

fn role_of_input(input_type: &str) -> Option<&'static str> {
    match input_type {
        "hidden" => None,
        "submit" | "button" | "reset" => Some("button"),
        "checkbox" => Some("checkbox"),
        "radio" => Some("radio"),
        "search" => Some("searchbox"),
        "number" => Some("spinbutton"),
        _ => Some("textbox"),
    }
}

fn way_by(by: By, value: &str) -> Way {
    Way {
        by,
        value: value.into(),
    }
}
