//! Reads the settings in a JavaScript or TypeScript config file, without running it.
//!
//! A value is worked out from literals, templates, the file's own variables and `process.env`. Any other has none.

use std::collections::HashMap;

use tree_sitter::{Node, Parser, Tree};

/// Bounds both the nesting of an expression and a chain of variables, which may form a circle.
const MAX_DEPTH: usize = 24;
/// Bounds the work on one value, since each variable may use the one before it twice.
const MAX_STEPS: usize = 1000;
/// These leave a number or a text as it is, for our purpose.
const CONVERSIONS: [&str; 4] = ["Number", "String", "parseInt", "Number.parseInt"];

pub(crate) struct Script {
    text: String,
    tree: Tree,
}

/// A property of an object in the script.
pub(crate) struct Property {
    /// The keys that lead to it, from the outermost. An array's item has its index as its key.
    pub(crate) keys: Vec<String>,
    /// Its value, if that is a text or a number that could be worked out.
    pub(crate) value: Option<String>,
    /// Its expression as it is written.
    pub(crate) source: String,
    pub(crate) line: usize,
}

struct Evaluator<'a> {
    text: &'a str,
    variables: HashMap<&'a str, Node<'a>>,
    environment: &'a HashMap<String, String>,
    steps_left: usize,
}

/// The key that stands for a spread, as in `{ ...other }`.
pub(crate) const SPREAD: &str = "...";

impl Script {
    pub(crate) fn parse(text: String) -> Option<Self> {
        let mut parser = Parser::new();
        parser
            .set_language(&tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into())
            .ok()?;
        let tree = parser.parse(&text, None)?;
        Some(Self { text, tree })
    }

    /// Lists every property, in the order of the file. `environment` has the values of `process.env`.
    pub(crate) fn properties(&self, environment: &HashMap<String, String>) -> Vec<Property> {
        let mut evaluator = Evaluator {
            text: &self.text,
            variables: HashMap::new(),
            environment,
            steps_left: 0,
        };
        let mut properties = Vec::new();
        let mut waiting = vec![(self.tree.root_node(), Vec::new())];
        while let Some((node, mut keys)) = waiting.pop() {
            if node.kind() == "variable_declarator"
                && let Some(name) = node.child_by_field_name("name")
                && let Some(value) = node.child_by_field_name("value")
            {
                evaluator.variables.insert(evaluator.source(name), value);
            }
            if let Some((key, value)) = evaluator.key_and_value(node) {
                keys.push(key.to_owned());
                evaluator.steps_left = MAX_STEPS;
                properties.push(Property {
                    keys: keys.clone(),
                    value: evaluator.value(value, MAX_DEPTH),
                    // An object's own properties are listed, so its text is not needed.
                    source: if value.kind() == "object" {
                        ""
                    } else {
                        evaluator.source(value)
                    }
                    .to_owned(),
                    line: node.start_position().row + 1,
                });
            }
            if keys.len() > MAX_DEPTH {
                continue;
            }
            for (index, child) in children(node).into_iter().enumerate().rev() {
                let mut keys = keys.clone();
                if node.kind() == "array" {
                    keys.push(index.to_string());
                }
                waiting.push((child, keys));
            }
        }
        properties
    }
}

impl Property {
    pub(crate) fn key(&self) -> &str {
        self.keys.last().map_or("", String::as_str)
    }
}

impl<'a> Evaluator<'a> {
    fn source(&self, node: Node<'_>) -> &'a str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    fn key_and_value(&self, node: Node<'a>) -> Option<(&'a str, Node<'a>)> {
        match node.kind() {
            "pair" => {
                let key = self.source(node.child_by_field_name("key")?);
                Some((key.trim_matches(['\'', '"']), node.child_by_field_name("value")?))
            }
            "shorthand_property_identifier" => Some((self.source(node), node)),
            "spread_element" => Some((SPREAD, *children(node).first()?)),
            _ => None,
        }
    }

    fn value(&mut self, node: Node<'a>, depth: usize) -> Option<String> {
        let depth = depth.checked_sub(1)?;
        self.steps_left = self.steps_left.checked_sub(1)?;
        let field = |name| node.child_by_field_name(name);
        match node.kind() {
            "number" => Some(self.source(node).replace('_', "")),
            "string_fragment" => Some(self.source(node).to_owned()),
            "string" | "template_string" => children(node).into_iter().map(|part| self.value(part, depth)).collect(),
            "identifier" | "shorthand_property_identifier" => {
                self.value(*self.variables.get(self.source(node))?, depth)
            }
            "template_substitution" | "parenthesized_expression" | "as_expression" | "non_null_expression" => {
                self.value(*children(node).first()?, depth)
            }
            "unary_expression" if self.source(field("operator")?) == "+" => self.value(field("argument")?, depth),
            "call_expression" if CONVERSIONS.contains(&self.source(field("function")?)) => {
                self.value(*children(field("arguments")?).first()?, depth)
            }
            "member_expression" | "subscript_expression" if self.source(field("object")?).ends_with("env") => {
                let name = self.source(field("property").or(field("index"))?);
                self.environment.get(name.trim_matches(['\'', '"'])).cloned()
            }
            // A condition is usually whether a variable is set, as in `process.env.CI ? 4173 : 5173`.
            "ternary_expression" if self.source(field("condition")?).contains("env.") => {
                let is_set = self.value(field("condition")?, depth).is_some();
                self.value(field(if is_set { "consequence" } else { "alternative" })?, depth)
            }
            "binary_expression" => {
                let left = self.value(field("left")?, depth);
                match self.source(field("operator")?) {
                    "||" | "??" => left.or_else(|| self.value(field("right")?, depth)),
                    "+" => sum(&left?, &self.value(field("right")?, depth)?),
                    _ => None,
                }
            }
            _ => None,
        }
    }
}

/// Adds two numbers, or joins two texts.
fn sum(left: &str, right: &str) -> Option<String> {
    match (left.parse::<u32>(), right.parse::<u32>()) {
        (Ok(left), Ok(right)) => Some(left.checked_add(right)?.to_string()),
        _ => Some(format!("{left}{right}")),
    }
}

fn children(node: Node<'_>) -> Vec<Node<'_>> {
    let mut cursor = node.walk();
    let children = node.named_children(&mut cursor);
    children.filter(|child| child.kind() != "comment").collect()
}
