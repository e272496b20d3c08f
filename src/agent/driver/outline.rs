//! Reduces the browser's accessibility tree to an outline for an agent to read: one line for each meaningful element or
//! run of text.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use crate::record::browser::cdp::{accessibility, tolerant};

/// The roles of elements that can be clicked or filled. `clickable` is not an ARIA role: we give it to a generic
/// element that is focusable or has a click listener.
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
/// Elements with these roles get no line, and their text joins the text around them.
const INLINE: [&str; 10] = [
    "strong",
    "emphasis",
    "code",
    "mark",
    "time",
    "subscript",
    "superscript",
    "abbr",
    "insertion",
    "linebreak",
];
/// Elements with these roles get no line unless they have a name. The parts of a layout table never get one.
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
/// Elements with these roles have only browser-internal children, which repeat the element's value and are skipped.
const LEAVES: [&str; 8] = [
    "textbox",
    "searchbox",
    "spinbutton",
    "slider",
    "date",
    "datetime",
    "inputtime",
    "colorwell",
];
/// The accessibility properties that a line shows as states.
const STATES: [&str; 9] = [
    "checked", "pressed", "selected", "expanded", "disabled", "required", "readonly", "invalid", "focused",
];
/// An element with one of these roles and a click listener keeps its role, and gets `clickable` as a state.
const CLICKABLE_CONTENT: [&str; 6] = ["listitem", "row", "cell", "image", "paragraph", "heading"];
/// The accessible name of an element with one of these roles is all the text inside it.
const TABLE_PARTS: [&str; 5] = ["cell", "row", "columnheader", "rowheader", "gridcell"];
/// A clickable element that contains more lines than this is assumed to use event delegation, and is not listed.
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

/// One element of an outline, or one run of text.
#[derive(Clone, Debug, Default)]
pub(crate) struct Line {
    /// How many other lines it is nested in.
    pub(crate) depth: usize,
    pub(crate) role: String,
    /// The accessible name, or the text itself.
    pub(crate) name: String,
    pub(crate) value: String,
    /// Words such as `checked` or `level=2`.
    pub(crate) states: Vec<String>,
    /// The address of a link or an image.
    pub(crate) url: String,
    /// The first words of the row that it is in. A caller may fill this in, to tell equal controls apart.
    pub(crate) row: String,
    /// The backend id of its DOM node.
    pub(crate) node: i64,
}

/// What only the DOM knows of the nodes, by their backend ids.
#[derive(Default)]
pub(super) struct DomFacts {
    /// The nodes that respond to clicks.
    pub(super) clickable: HashSet<i64>,
    pub(super) parents: HashMap<i64, i64>,
}

/// An entry in the stack of the depth-first walk.
enum Visit<'a> {
    Enter(&'a Node),
    /// All of an element's children have been visited. `line` is the index of the element's line, if it got one.
    Leave {
        line: Option<usize>,
    },
}

/// The state of a depth-first walk. It uses an explicit stack, because a very deep page could overflow the call stack.
#[derive(Default)]
struct Walk<'a> {
    /// The stack of pending visits.
    visits: Vec<Visit<'a>>,
    lines: Vec<Line>,
    depth: usize,
    /// Whether the last line is text that further text should join.
    is_in_text: bool,
    /// The backend id of the text node that was added last.
    last_text: i64,
}

/// Whether the walk goes on into a node's children.
#[derive(PartialEq)]
enum Children {
    Visit,
    Skip,
}

/// Builds the outline of `nodes`, which may form several trees.
pub(super) fn outline(nodes: &[Node], dom: &DomFacts) -> Vec<Line> {
    let mut unvisited: HashMap<&str, &Node> = nodes.iter().map(|node| (node.node_id.as_str(), node)).collect();
    let mut walk = Walk::default();
    for node in nodes.iter().rev() {
        let is_root = !unvisited.contains_key(node.parent_id.as_str());
        if is_root {
            walk.visits.push(Visit::Enter(node));
        }
    }
    while let Some(visit) = walk.visits.pop() {
        match visit {
            Visit::Enter(node) => {
                if walk.enter(node, dom) == Children::Visit {
                    let children = node.child_ids.iter().filter_map(|id| unvisited.remove(id.as_str()));
                    walk.visits.extend(children.rev().map(Visit::Enter));
                }
            }
            Visit::Leave { line } => walk.leave(line),
        }
    }
    for line in &mut walk.lines {
        line.name = collapse_whitespace(&line.name);
    }
    walk.lines
}

impl DomFacts {
    /// Whether two neighbouring texts would wrongly read as one word or number. A word may go on within or after an
    /// element, as in `<b>Un</b>saved`, but not from one element into the next.
    fn keeps_apart(&self, nodes: [i64; 2], [left, right]: [&str; 2]) -> bool {
        let parent_of = |node: Option<&i64>| self.parents.get(node?);
        let [first, second] = nodes.map(|node| self.parents.get(&node));
        let is_nested = parent_of(first) == second || parent_of(second) == first;
        let meet = |is_of_kind: fn(char) -> bool| left.ends_with(is_of_kind) && right.starts_with(is_of_kind);
        first != second && (meet(char::is_numeric) || (!is_nested && meet(char::is_alphanumeric)))
    }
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

impl Walk<'_> {
    /// Adds a line for the node if it needs one, and says whether to visit its children.
    fn enter(&mut self, node: &Node, dom: &DomFacts) -> Children {
        let line = node.line(self.depth, dom);
        let role = line.role.as_str();
        if matches!(role, "listmarker" | "inlinetextbox") {
            return Children::Skip;
        }
        if node.ignored {
            return Children::Visit;
        }
        if self.is_in_text
            && matches!(role, "text" | "linebreak")
            && let Some(last) = self.lines.last_mut()
        {
            if dom.keeps_apart([self.last_text, line.node], [&last.name, &line.name]) {
                last.name.push(' ');
            }
            last.name += &line.name;
            self.last_text = line.node;
            return Children::Visit;
        }
        if INLINE.contains(&role) || role == "rootwebarea" {
            return Children::Visit;
        }
        if role == "text" {
            if !line.name.trim().is_empty() {
                self.last_text = line.node;
                self.lines.push(line);
                self.is_in_text = true;
            }
            return Children::Visit;
        }
        self.enter_element(node, line)
    }

    /// Enters a node that is neither text nor inline, and so ends any run of text.
    fn enter_element(&mut self, node: &Node, line: Line) -> Children {
        let role = line.role.as_str();
        let is_wrapper = WRAPPERS.contains(&role) && (line.name.is_empty() || role.starts_with("layout"));
        let children = if LEAVES.contains(&role) {
            Children::Skip
        } else {
            Children::Visit
        };
        self.is_in_text = false;
        if is_wrapper || node.backend_dom_node_id.is_none() {
            self.visits.push(Visit::Leave { line: None });
        } else {
            self.visits.push(Visit::Leave {
                line: Some(self.lines.len()),
            });
            self.lines.push(line);
            self.depth += 1;
        }
        children
    }

    /// Finishes an element after its children. `line` is the index of the element's line, if it has one.
    fn leave(&mut self, line: Option<usize>) {
        self.is_in_text = false;
        if let Some(index) = line {
            self.depth -= 1;
            remove_repetition(&mut self.lines, index);
        }
    }
}

impl Node {
    /// Returns the role in lower case, with the usual name in place of some of Chromium's internal ones.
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

    fn line(&self, depth: usize, dom: &DomFacts) -> Line {
        let node = self.backend_dom_node_id.unwrap_or_default();
        let has_click_listener = dom.clickable.contains(&node);
        let is_focusable = self.property("focusable").is_some_and(|value| value == "true");

        let mut role = self.role();
        if role == "generic" && is_focusable && self.property("editable").is_some() {
            role = "textbox".into();
        } else if role == "generic" && (is_focusable || has_click_listener) {
            role = "clickable".into();
        }

        let mut states: Vec<String> = STATES.into_iter().filter_map(|name| self.state(name)).collect();
        if role == "heading"
            && let Some(level) = self.property("level")
        {
            states.push(format!("level={level}"));
        }
        if has_click_listener && CLICKABLE_CONTENT.contains(&role.as_str()) {
            states.push("clickable".into());
        }

        let url = self.property("url").filter(|url| !url.starts_with("data:"));
        Line {
            depth,
            role,
            name: self.name(),
            value: self.value.text(),
            states,
            url: url.unwrap_or_default(),
            row: String::new(),
            node,
        }
    }

    /// Returns the word to show for one of [`STATES`], or `None` if the state is absent or off.
    fn state(&self, name: &str) -> Option<String> {
        match self.property(name)?.as_str() {
            "false" if name == "expanded" => Some("collapsed".into()),
            "false" => None,
            "mixed" => Some("mixed".into()),
            _ => Some(name.to_owned()),
        }
    }

    fn property(&self, name: &str) -> Option<String> {
        let property = self.properties.iter().find(|property| property.name == name)?;
        Some(property.value.text())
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

/// Merges or removes lines where an element and its contents would say the same thing twice. The element's line is at
/// `index`, and all the lines after it are inside it.
fn remove_repetition(lines: &mut Vec<Line>, index: usize) {
    // Component libraries put click listeners on the parts of a button. Drop the unnamed parts, since clicking one is
    // the same as clicking the button.
    if lines
        .get(index)
        .is_some_and(|line| matches!(line.role.as_str(), "button" | "link"))
    {
        let mut parts = lines.split_off(index + 1);
        parts.retain(|part| part.role != "clickable" || !part.name.is_empty());
        lines.append(&mut parts);
    }
    let Some([line, inside @ ..]) = lines.get_mut(index..) else {
        return;
    };
    let delegates_clicks =
        line.role == "clickable" && (inside.len() > MAX_CLICKABLE_LINES || inside.iter().any(Line::is_interactive));
    let repeats_only_child = line.role == "generic" && matches!(&*inside, [only] if only.name == line.name);

    if delegates_clicks || repeats_only_child {
        for inner in inside {
            inner.depth -= 1;
        }
        lines.remove(index);
    } else if inside.iter().all(|inner| inner.role == "text") {
        let texts: Vec<_> = inside.iter().map(|inner| inner.name.as_str()).collect();
        let text = texts.join(" ");
        let has_no_label = line.name.is_empty() && line.value.is_empty();
        if has_no_label && (inside.len() == 1 || line.role == "clickable") {
            line.name = text;
            lines.truncate(index + 1);
        } else if already_contains(line, &text) {
            lines.truncate(index + 1);
        }
    } else if TABLE_PARTS.contains(&line.role.as_str()) {
        line.name.clear();
    }
}

/// Whether the line's name or value contains `text`, if white space is ignored.
fn already_contains(line: &Line, text: &str) -> bool {
    let without_whitespace = |text: &str| text.split_whitespace().collect::<String>();
    let text = without_whitespace(text);
    without_whitespace(&line.name).contains(&text) || without_whitespace(&line.value).contains(&text)
}

fn collapse_whitespace(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
