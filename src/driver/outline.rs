//! The browser's accessibility tree, boiled down to a line for each element that means something.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use crate::browser::cdp::{accessibility, tolerant};

const INTERACTIVE: [&str; 22] = [
    "button",
    "link",
    "textbox",
    "searchbox",
    "combobox",
    "listbox",
    "option",
    "checkbox",
    "radio",
    "switch",
    "slider",
    "spinbutton",
    "tab",
    "menuitem",
    "menuitemcheckbox",
    "menuitemradio",
    "treeitem",
    "clickable",
    "date",
    "datetime",
    "inputtime",
    "colorwell",
];
/// These get no line, and the text in them runs on.
const INLINE: [&str; 10] =
    ["strong", "emphasis", "code", "mark", "time", "subscript", "superscript", "abbr", "insertion", "linebreak"];
/// These get no line unless they have a name.
const WRAPPERS: [&str; 11] = [
    "sectionheader",
    "sectionfooter",
    "generic",
    "none",
    "labeltext",
    "menulistpopup",
    "rowgroup",
    "layouttable",
    "layouttablerow",
    "layouttablecell",
    "legend",
];
/// The browser's own parts of these say nothing that their value does not.
const SEALED: [&str; 8] =
    ["textbox", "searchbox", "spinbutton", "slider", "date", "datetime", "inputtime", "colorwell"];
const STATES: [&str; 9] =
    ["checked", "pressed", "selected", "expanded", "disabled", "required", "readonly", "invalid", "focused"];
/// An element with a click listener and more lines than this in it is listening for its children.
const MAX_CLICKABLE_LINES: usize = 4;

tolerant! {
    pub(super) Node = accessibility::AxNode {
        node_id: String, parent_id: String, child_ids: Vec<String>, ignored: bool,
        #[serde(rename = "backendDOMNodeId")] backend_dom_node_id: Option<i64>,
        role: AxValue, name: AxValue, value: AxValue, properties: Vec<Property>,
    }
    pub(super) AxValue = accessibility::AxValue { value: Value }
    pub(super) Property = accessibility::AxProperty { name: String, value: AxValue }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Line {
    pub(crate) depth: usize,
    pub(crate) role: String,
    pub(crate) name: String,
    pub(crate) value: String,
    pub(crate) states: Vec<String>,
    pub(crate) url: String,
    /// The first words of its row, if a caller has asked what tells it from its like.
    pub(crate) row: String,
    pub(crate) node: i64,
}

enum Visit<'a> {
    Enter(&'a Node),
    /// With the index of the line that the node got.
    Leave(Option<usize>),
}

/// `nodes` are a tree, or subtrees. `listeners` are the DOM nodes that answer clicks.
pub(super) fn outline(nodes: &[Node], listeners: &HashSet<i64>) -> Vec<Line> {
    let mut unvisited: HashMap<&str, &Node> = nodes.iter().map(|node| (node.node_id.as_str(), node)).collect();
    let roots = nodes.iter().rev().filter(|node| !unvisited.contains_key(node.parent_id.as_str()));
    // A page chooses the tree's depth, so there is no recursion.
    let mut visits: Vec<_> = roots.map(Visit::Enter).collect();
    let (mut lines, mut depth, mut runs_on) = (Vec::<Line>::new(), 0, false);
    while let Some(visit) = visits.pop() {
        let node = match visit {
            Visit::Enter(node) => node,
            Visit::Leave(index) => {
                runs_on = false;
                depth -= usize::from(index.is_some());
                index.into_iter().for_each(|index| fold(&mut lines, index));
                continue;
            }
        };
        let line = Line { depth, ..node.line(listeners) };
        let role = line.role.as_str();
        match lines.last_mut() {
            _ if ["listmarker", "inlinetextbox"].contains(&role) => continue,
            Some(last) if runs_on && ["text", "linebreak"].contains(&role) && !node.ignored => last.name += &line.name,
            _ if node.ignored || INLINE.contains(&role) || role == "rootwebarea" => {}
            _ if role == "text" && line.name.trim().is_empty() => {}
            _ if role == "text" => {
                lines.push(line);
                runs_on = true;
            }
            _ => {
                let is_wrapper = WRAPPERS.contains(&role) && (line.name.is_empty() || role.starts_with("layout"));
                let is_shown = !is_wrapper && node.backend_dom_node_id.is_some();
                let is_sealed = SEALED.contains(&role);
                visits.push(Visit::Leave(is_shown.then_some(lines.len())));
                lines.extend(is_shown.then_some(line));
                (depth, runs_on) = (depth + usize::from(is_shown), false);
                if is_sealed {
                    continue;
                }
            }
        }
        visits.extend(node.child_ids.iter().rev().filter_map(|id| unvisited.remove(id.as_str())).map(Visit::Enter));
    }
    lines.iter_mut().for_each(|line| line.name = squeezed(&line.name));
    lines
}

impl Line {
    /// Whether it can be clicked or filled.
    pub(crate) fn is_actionable(&self) -> bool {
        self.is_interactive() || self.states.iter().any(|state| state == "clickable")
    }

    fn is_interactive(&self) -> bool {
        INTERACTIVE.contains(&self.role.as_str())
    }
}

impl Node {
    pub(super) fn role(&self) -> String {
        match self.role.text().to_ascii_lowercase().as_str() {
            "statictext" => "text".into(),
            "disclosuretriangle" | "disclosuretrianglegrouped" | "togglebutton" | "popupbutton" => "button".into(),
            "iframepresentational" => "iframe".into(),
            other => other.into(),
        }
    }

    pub(super) fn name(&self) -> String {
        self.name.text()
    }

    fn line(&self, listeners: &HashSet<i64>) -> Line {
        let property = |name: &str| self.properties.iter().find(|it| it.name == name).map(|it| it.value.text());
        let mut role = self.role();
        let node = self.backend_dom_node_id.unwrap_or_default();
        let is_focusable = property("focusable").is_some_and(|value| value == "true");
        if role == "generic" && is_focusable && property("editable").is_some() {
            role = "textbox".into();
        } else if role == "generic" && (is_focusable || listeners.contains(&node)) {
            role = "clickable".into();
        }
        let state = |name: &str| match (name, property(name)?.as_str()) {
            ("expanded", "false") => Some("collapsed".into()),
            (_, "false") => None,
            (_, "mixed") => Some("mixed".into()),
            _ => Some(name.to_owned()),
        };
        let mut states: Vec<String> = STATES.into_iter().filter_map(state).collect();
        states.extend(property("level").filter(|_| role == "heading").map(|level| format!("level={level}")));
        let is_plain = ["listitem", "row", "cell", "image", "paragraph", "heading"].contains(&role.as_str());
        states.extend((is_plain && listeners.contains(&node)).then(|| "clickable".into()));
        let url = property("url").filter(|url| !url.starts_with("data:")).unwrap_or_default();
        Line { depth: 0, role, name: self.name(), value: self.value.text(), states, url, row: String::new(), node }
    }
}

impl AxValue {
    fn text(&self) -> String {
        match &self.value {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            other => other.to_string(),
        }
    }
}

/// Says once what the line at `index` and the lines inside it, which follow it, would say twice.
fn fold(lines: &mut Vec<Line>, index: usize) {
    // Component libraries listen on the parts of a button, and a click on any part is a click on it.
    if lines.get(index).is_some_and(|line| ["button", "link"].contains(&line.role.as_str())) {
        lines.extract_if(index + 1.., |part| part.role == "clickable" && part.name.is_empty()).for_each(drop);
    }
    let Some(([.., line], inside)) = lines.split_at_mut_checked(index + 1) else { return };
    let is_all_text = inside.iter().all(|inner| inner.role == "text");
    if line.role == "clickable" && (inside.len() > MAX_CLICKABLE_LINES || inside.iter().any(Line::is_interactive)) {
        inside.iter_mut().for_each(|inner| inner.depth -= 1);
        lines.remove(index);
    } else if line.role == "generic" && matches!(&*inside, [only] if only.name == line.name) {
        inside[0].depth -= 1;
        lines.remove(index);
    } else if is_all_text {
        let text = inside.iter().map(|inner| inner.name.as_str()).collect::<Vec<_>>().join(" ");
        let letters = |text: &str| text.split_whitespace().collect::<String>();
        if line.name.is_empty() && line.value.is_empty() && (inside.len() == 1 || line.role == "clickable") {
            line.name = text;
        } else if ![&line.name, &line.value].iter().any(|said| letters(said).contains(&letters(&text))) {
            return;
        }
        lines.truncate(index + 1);
    } else if ["cell", "row", "columnheader", "rowheader", "gridcell"].contains(&line.role.as_str()) {
        line.name.clear();
    }
}

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
