//! What a step of a run with no inputs did, from its label and its DOM file, where that is certain.

use regex::Regex;

use crate::locator::from_dom_file;
use crate::run::{Act, Device, Input, Locator, Run, Selection, Step};

pub(super) fn input_of<'a>(
    run: &Run,
    step: &Step,
    earlier: impl DoubleEndedIterator<Item = &'a Step> + Clone,
) -> Option<Input> {
    // A label that was cut has lost part of its text or of its element's name.
    let label = Some(&*step.label).filter(|label| !label.contains('…'))?;
    let parts = |pattern: &str| {
        let found = Regex::new(pattern).ok()?.captures(label)?;
        Some([1, 2, 3].map(|group| found.get(group).map_or("", |it| it.as_str())))
    };
    let element = |kind: &str, name: &str| -> Option<Locator> {
        from_dom_file(&String::from_utf8_lossy(&run.file(&step.before.as_ref()?.dom).ok()?), kind, name)
    };
    let (act, element) = match step.action.as_str() {
        "navigate" if label == "reload" => (Act::Reload, None),
        "navigate" if let Some(url) = label.strip_prefix("navigate to ") => (Act::Navigate { url: url.into() }, None),
        "navigate" => (Act::History { by: direction(step, earlier)? }, None),
        "dialog" if !label.starts_with("accept prompt") => {
            (Act::Dialog { accept: label.starts_with("accept"), text: None }, None)
        }
        "hover" => parts(r#"^hover over (\w+) "(.*)"$"#)
            .and_then(|[kind, name, _]| Some((Act::Hover, Some(element(kind, name)?))))?,
        "click" => {
            let [how, kind, name] = parts(r#"^(?:(\w+)-)?click (\w+) "(.*)"$"#)?;
            let button = if ["right", "middle"].contains(&how) { how } else { "left" }.into();
            let count = 1 + u8::from(how == "double") + 2 * u8::from(how == "triple");
            (Act::Click { button, count, modifiers: Vec::new(), by: Device::Mouse }, Some(element(kind, name)?))
        }
        "type" => {
            let [text, field, _] = parts(r#"(?s)^type "(.*)" in ([^"]+)$"#)?;
            (
                Act::Type { text: text.into(), by: Device::Insertion, selection: Selection::All },
                Some(element("field", field)?),
            )
        }
        "select" => {
            let [options, field, _] = parts(r#"^select "(.*)" in ([^"]+)$"#)?;
            (
                Act::Select { options: options.split("\", \"").map(String::from).collect() },
                Some(element("field", field)?),
            )
        }
        "upload" => {
            let [files, field, _] = parts(r#"^upload "(.*)" to ([^"]+)$"#)?;
            (Act::Upload { files: files.split("\", \"").map(String::from).collect() }, Some(element("field", field)?))
        }
        "press" => {
            let [key, times, field] = parts(r#"^press ([\w+]+)(?: (\d+) times)?(?: in ([^"]+))?$"#)?;
            // That is how clients empty a field.
            let selection = if key == "Delete" { Selection::All } else { Selection::Unknown };
            let field = if field.is_empty() { None } else { Some(element("field", field)?) };
            (Act::Press { key: key.into(), times: times.parse().unwrap_or(1), selection }, field)
        }
        _ => return None,
    };
    Some(Input { act, element })
}

/// Back, if it came to where the tab had just been and no step since has gone either way.
fn direction<'a>(step: &Step, earlier: impl DoubleEndedIterator<Item = &'a Step> + Clone) -> Option<i64> {
    let in_tab = || earlier.clone().rev().filter(|it| it.tab == step.tab);
    let present = &in_tab().next()?.url;
    let has_traversed = in_tab().take_while(|it| it.url == *present).any(|it| it.label == step.label);
    (in_tab().find(|it| it.url != *present)?.url == step.url && !has_traversed).then_some(-1)
}
