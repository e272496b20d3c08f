//! Walks a parsed document, and decides whether each value is a secret from its own name and the names around it.
//!
//! Throughout, `text` is the document into which the nodes' ranges point.

use super::context::Scan;
use super::declared;
use crate::store::redact::edits::Edit;
use crate::store::redact::flow::Flow;
use crate::store::redact::formats::{self, Content, Kind, Node, Reference, Value};
use crate::store::redact::names::{Secrecy, is_in, words};
use crate::store::redact::shapes::MIN_CARD_DIGITS;
use crate::store::redact::values::{is_mixed, is_secret, is_state, secrecy_in_table};

/// A node with children, and the facts that decide what secrecy they inherit.
struct Parent<'a> {
    node: &'a Node<'a>,
    /// The secrecy of its own name, or the one that it inherits.
    secrecy: Secrecy,
    /// The secrecy that its fields imply for its value, as `"name": "password"` does for a sibling `"value"`.
    declared: Secrecy,
    flow: Flow,
}

impl Scan<'_> {
    pub(super) fn nodes(self, text: &str, nodes: &[Node<'_>]) -> Vec<Edit> {
        let mut edits = Vec::new();
        for node in nodes {
            self.node(text, node, Secrecy::None, &mut edits);
        }
        edits
    }

    /// Adds the edits for one node. `inherited` is the secrecy that it gets from its parent, whatever its own name.
    fn node(self, text: &str, node: &Node<'_>, inherited: Secrecy, edits: &mut Vec<Edit>) {
        let secrecy = self.secrecy_of(&node.name, inherited);
        match &node.content {
            Content::Value(value) => self.value(text, &node.name, value, secrecy, edits),
            Content::Cell {
                text: cell,
                is_in_control,
            } => {
                let mut secrecy = secrecy_in_table(secrecy, &node.name, cell.written(text).unwrap_or_default());
                if *is_in_control {
                    secrecy = secrecy.min(Secrecy::Possible);
                }
                self.node(text, cell, secrecy, edits);
            }
            Content::Row(cells) => {
                for cell in cells {
                    self.csv_cell(text, cell, edits);
                }
            }
            Content::List(items) if let Some(references) = formats::references(text, items) => {
                self.flat_list(text, items, &references, edits);
            }
            Content::Field(children)
            | Content::Record(children)
            | Content::List(children)
            | Content::Element(children)
            | Content::Tag(children) => self.children(text, node, children, secrecy, edits),
        }
    }

    /// Combines a name's own secrecy with the inherited one. A name that only describes a secret, such as `type` inside
    /// `tokens`, inherits nothing.
    fn secrecy_of(self, name: &str, inherited: Secrecy) -> Secrecy {
        match self.names.judge_in_flow(name, self.flow) {
            Some(own) => own.max(inherited),
            None => Secrecy::None,
        }
    }

    fn children(self, text: &str, node: &Node<'_>, children: &[Node<'_>], secrecy: Secrecy, edits: &mut Vec<Edit>) {
        let declared = match node.content {
            Content::List(_) => declared::by_pair(text, children, self.names),
            _ => declared::by_fields(text, children, self.names),
        };
        let parent = Parent {
            node,
            secrecy,
            declared,
            flow: self.flow,
        };
        let is_secret_form_field = matches!(node.content, Content::Field(_)) && declared > Secrecy::None;
        for (index, child) in children.iter().enumerate() {
            let inherited = parent.secrecy_for(index, child);
            // The page would send the value of a form's field, so it is judged as strictly as one that is sent.
            let scan = if is_secret_form_field && inherited == declared {
                self.as_sent()
            } else {
                self
            };
            scan.node(text, child, inherited, edits);
        }
    }

    /// Scans a CSV cell. A password column in a CSV file has no UI captions in it, so even an ordinary word there is a
    /// password, unless it is a status such as `none`.
    fn csv_cell(self, text: &str, cell: &Node<'_>, edits: &mut Vec<Edit>) {
        let is_password_column = self.names.judge(&cell.name) >= Some(Secrecy::Password);
        let is_state = cell.written(text).is_some_and(is_state);
        let scan = if is_password_column && !is_state {
            self.as_sent()
        } else {
            self
        };
        scan.node(text, cell, Secrecy::None, edits);
    }

    /// Scans a flattened array (see `formats/flat.rs`), judging each value by the names of the fields that refer to it.
    /// The indexes in those fields are left unchanged.
    fn flat_list(self, text: &str, items: &[Node<'_>], references: &[Reference<'_>], edits: &mut Vec<Edit>) {
        let mut secrecies = vec![Secrecy::None; items.len()];
        // An item comes after the first item that refers to it, so one pass propagates secrecy to all descendants.
        for &Reference { from, to, name } in references {
            let inherited = match &items[from].content {
                Content::Record(_) if secrecies[from] >= Secrecy::Likely => Secrecy::Likely,
                Content::Record(_) => Secrecy::None,
                _ => secrecies[from],
            };
            secrecies[to] = secrecies[to].max(self.secrecy_of(name, inherited));
        }
        for (item, secrecy) in items.iter().zip(secrecies) {
            match item.content {
                Content::Value(_) => self.node(text, item, secrecy, edits),
                Content::List(_) => self.node(text, item, Secrecy::None, edits),
                _ => {}
            }
        }
    }

    /// Replaces a value that is a secret, and scans any other for the secrets within it.
    fn value(self, text: &str, name: &str, value: &Value, secrecy: Secrecy, edits: &mut Vec<Edit>) {
        let Some(written) = text.get(value.range.clone()) else {
            return;
        };
        let decoded = value.escape.decode(written);
        let is_secret = self.is_secret_value(name, &decoded.text, secrecy);
        let found = if value.kind == Kind::Number {
            if !is_secret && self.known.find(written.as_bytes()).is_empty() {
                return;
            }
            // The marker is quoted, so that the JSON still parses.
            vec![Edit {
                range: 0..written.len(),
                with: format!("\"{}\"", self.known.learn_and_mark(written)),
            }]
        } else if is_secret {
            vec![self.secret(&decoded.text, secrecy)]
        } else {
            let inner = self.within(name, &decoded.text, &value.kind);
            match &value.kind {
                Kind::Typed(media_type) if is_binary_upload(written, media_type) => return,
                Kind::Typed(media_type) => inner.by_format(written, media_type),
                Kind::Unparsed => inner.search_all(written),
                // The enclosing text is searched for token formats and known secrets, but escapes hide them. So the
                // decoded value gets the full search.
                _ if decoded.had_escapes() => inner.document(&decoded.text, ""),
                _ => inner.by_format(written, ""),
            }
        };
        for edit in found {
            edits.push(decoded.as_written(edit).moved_by(value.range.start));
        }
    }

    fn is_secret_value(self, name: &str, value: &str, secrecy: Secrecy) -> bool {
        if self.is_code {
            // In a script, `?token=${token}` is a template, and a value with no digit is probably an identifier.
            return is_mixed(value) && !value.contains("${") && is_secret(secrecy, value, self.flow);
        }
        // Any value under a name from the settings is a secret, even a plain word in a response.
        let is_named_in_settings = secrecy == Secrecy::Phrase && self.names.is_added(name);
        let flow = if is_named_in_settings { Flow::Sent } else { self.flow };
        is_secret(secrecy, value, flow)
    }

    /// Returns the context in which to scan the inside of a value.
    fn within(self, name: &str, value: &str, kind: &Kind) -> Self {
        let has_id_name = || words(name).last().is_some_and(|word| is_in("id ids", word));
        Self {
            // The length is checked first, since splitting a name into words allocates.
            is_id: self.is_id || (value.len() >= MIN_CARD_DIGITS && has_id_name()),
            is_code: self.is_code || *kind == Kind::Code,
            ..self.deeper()
        }
    }
}

impl Parent<'_> {
    /// Returns the secrecy that the child at `index` inherits.
    fn secrecy_for(&self, index: usize, child: &Node<'_>) -> Secrecy {
        let is_value = matches!(child.content, Content::Value(_));
        let is_record = matches!(child.content, Content::Record(_));
        let is_unnamed = child.name.is_empty();
        let is_the_parents_value = declared::is_value_field(&child.name) || (is_unnamed && is_value);
        match &self.node.content {
            Content::Tag(_) => self.secrecy_within_tag(child),
            // This is the second item of a pair such as `["X-Api-Key", "…"]`.
            Content::List(_) if is_value && index == 1 => self.secrecy.max(self.declared),
            // Each item of `"recovery_codes": ["…", "…"]` inherits the list's secrecy.
            Content::List(_) if is_value => self.secrecy,
            // A list of records in a response is data, as `"tokens": [{"symbol": "ETH"}]` is.
            Content::List(_) if is_record && self.flow == Flow::Received => Secrecy::None,
            // The words that follow an `<input>` are not its value.
            Content::Field(_) if is_unnamed && self.node.name != "textarea" => Secrecy::None,
            // This is the value of `<meta name="csrf-token" content="…">`.
            Content::Field(_) if child.name == "content" => self.declared,
            _ if is_the_parents_value => self.secrecy.max(self.declared),
            // An attribute of an XML element, as in `<Password Type="…">`, usually describes the secret.
            Content::Element(_) if is_value => self.secrecy_of_members().min(Secrecy::Possible),
            _ => self.secrecy_of_members(),
        }
    }

    /// Returns the secrecy that a child of an HTML tag inherits. The text in `<b id="password">` is usually a caption,
    /// so the attributes make it a secret only if it looks generated. The attributes themselves inherit nothing.
    fn secrecy_within_tag(&self, child: &Node<'_>) -> Secrecy {
        let by_attributes = self.declared.min(Secrecy::Possible);
        if matches!(child.content, Content::Cell { .. }) {
            by_attributes
        } else if child.name.is_empty() {
            self.secrecy.max(by_attributes)
        } else {
            Secrecy::None
        }
    }

    /// Returns the secrecy of the fields within a secret, such as `access` in `"tokens": {"access": "…"}`.
    fn secrecy_of_members(&self) -> Secrecy {
        if self.secrecy >= Secrecy::Password && self.flow == Flow::Sent {
            Secrecy::Password
        } else if self.secrecy >= Secrecy::Likely {
            Secrecy::Likely
        } else {
            Secrecy::None
        }
    }
}

/// Whether a part of a multipart body is a binary file. The redactor has put NULs for the bytes that are not UTF-8.
fn is_binary_upload(content: &str, media_type: &str) -> bool {
    content.contains('\0') && !media_type.is_empty() && !media_type.starts_with("text/")
}
