//! XML and HTML.

use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{Span, Tokenizer};
use xmlparser::{ElementEnd, Token};

use super::node::{Content, Kind, MAX_LEVELS, Node};
use crate::redact::escapes::Escape;
use crate::redact::names::is_in;

/// `None` unless it is whole and well formed.
pub(in crate::redact) fn xml(text: &str) -> Option<Vec<Node<'_>>> {
    let mut open = vec![("", Vec::new())];
    for token in xmlparser::Tokenizer::from(text) {
        let node = match token.ok()? {
            Token::ElementStart { local, .. } if open.len() <= MAX_LEVELS => {
                open.push((local.as_str(), Vec::new()));
                continue;
            }
            Token::ElementStart { .. } => return None,
            Token::ElementEnd { end: ElementEnd::Close(..) | ElementEnd::Empty, .. } => {
                let (name, mut children): (_, Vec<Node<'_>>) = open.pop()?;
                let only_text = (children.len() == 1).then(|| children.pop_if(|it| it.name.is_empty())).flatten();
                Node { name: name.into(), content: only_text.map_or(Content::Element(children), |text| text.content) }
            }
            Token::Attribute { prefix, local, value, .. } if prefix != "xmlns" => {
                Node::text(local.as_str(), value.range(), Escape::Entities)
            }
            Token::Text { text } if !text.trim().is_empty() => Node::text("", text.range(), Escape::Entities),
            Token::Cdata { text, .. } => Node::text("", text.range(), Escape::None),
            Token::Comment { text, .. } => Node::text("comment", text.range(), Escape::None),
            _ => continue,
        };
        open.last_mut()?.1.push(node);
    }
    open.pop().filter(|_| open.is_empty()).map(|(_, nodes)| nodes)
}

/// Each start tag with its attributes and the text that follows it, and each other text.
pub(in crate::redact) fn html(text: &str) -> Vec<Node<'_>> {
    let (mut nodes, mut tag, mut attribute) = (Vec::new(), None::<(String, Vec<Node<'_>>)>, String::new());
    let mut close = |tag: Option<(String, _)>| {
        nodes.extend(tag.map(|(name, children)| {
            let kind = if is_in("input textarea meta param", &name) { Content::Field } else { Content::Tag };
            Node { name: name.into(), content: kind(children) }
        }));
    };
    let mut emitter = CallbackEmitter::new(|event: CallbackEvent<'_>, span: Span<usize>| -> Option<()> {
        let range = span.start..span.end;
        text.get(range.clone())?;
        let (name, children) = tag.get_or_insert_default();
        match event {
            CallbackEvent::OpenStartTag { name } => {
                close(tag.replace((String::from_utf8_lossy(name).into(), Vec::new())))
            }
            CallbackEvent::AttributeName { name } => attribute = String::from_utf8_lossy(name).into(),
            CallbackEvent::AttributeValue { .. } => {
                let kind = if attribute.starts_with("on") || attribute == "style" { Kind::Code } else { Kind::Text };
                children.push(Node::value(std::mem::take(&mut attribute), range, Escape::Entities, kind));
            }
            CallbackEvent::String { value } if value.trim_ascii().is_empty() => {}
            CallbackEvent::String { .. } if is_in("script style", name) => {
                children.push(Node::value("", range, Escape::None, Kind::Code));
            }
            CallbackEvent::String { .. } => children.push(Node::text("", range, Escape::Entities)),
            CallbackEvent::Comment { .. } => {
                let inside = text[range.clone()].strip_prefix("<!--").map_or(range.start, |_| range.start + 4);
                children.push(Node::text("comment", inside..range.end, Escape::None));
            }
            CallbackEvent::EndTag { .. } => close(tag.take()),
            _ => {}
        }
        None
    });
    emitter.naively_switch_states(true);
    Tokenizer::new_with_emitter(text, emitter).for_each(drop);
    close(tag);
    nodes
}
