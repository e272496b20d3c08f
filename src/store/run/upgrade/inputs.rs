//! Derives a step's input (the action and element from which a rerun repeats it), for older runs that stored none. It
//! uses the step's label, such as `click button "Order"`, and its DOM snapshot.
//!
//! A step gets an input only if those are unambiguous. The patterns here match the labels that older runs have stored,
//! so they must not be updated when the wording of labels changes.

use regex::regex;

use crate::model::locator::from_dom_file;
use crate::model::run::{Device, Input, Locator, RecordedAction, Selection, Step, StepAction};

/// The kind of element to look for when a label gives only a field's name, as in `type "TEA" in Coupon`.
const FIELD: &str = "field";

/// Reads a file of the run by its path. It returns `None` if the file cannot be read.
type ReadFile<'a> = &'a dyn Fn(&str) -> Option<Vec<u8>>;

/// The parts of a run from which one step's input is derived.
struct Sources<'a> {
    step: &'a Step,
    earlier_steps: &'a [Step],
    read_file: ReadFile<'a>,
}

/// Sets the input of each step that can be repeated. `steps` must be in order.
pub(super) fn derive_all(steps: &mut [Step], read_file: ReadFile<'_>) {
    for index in 0..steps.len() {
        if !steps[index].action.is_repeatable() {
            continue;
        }
        let sources = Sources {
            step: &steps[index],
            earlier_steps: &steps[..index],
            read_file,
        };
        steps[index].input = sources.input();
    }
}

impl Sources<'_> {
    fn input(&self) -> Option<Input> {
        // A label that was shortened has lost part of its text or of its element's name.
        if self.step.label.contains('…') {
            return None;
        }
        match self.step.action {
            StepAction::Navigate => self.navigation(),
            StepAction::Dialog => self.dialog(),
            StepAction::Hover => self.hover(),
            StepAction::Click => self.click(),
            StepAction::Type => self.typing(),
            StepAction::Select => self.select(),
            StepAction::Upload => self.upload(),
            StepAction::Press => self.key_press(),
            _ => None,
        }
    }

    /// Reads `reload` or `navigate to URL`. Any other label stands for a move through the tab's history.
    fn navigation(&self) -> Option<Input> {
        let label = &self.step.label;
        let act = if label == "reload" {
            RecordedAction::Reload
        } else if let Some(url) = label.strip_prefix("navigate to ") {
            RecordedAction::Navigate { url: url.into() }
        } else if self.went_back() {
            RecordedAction::History { by: -1 }
        } else {
            return None;
        };
        Some(Input { act, element: None })
    }

    /// Reads a label that begins with `accept` or `dismiss`.
    fn dialog(&self) -> Option<Input> {
        let label = &self.step.label;
        // The text with which a prompt was answered is not known.
        if label.starts_with("accept prompt") {
            return None;
        }
        let act = RecordedAction::Dialog {
            accept: label.starts_with("accept"),
            text: None,
        };
        Some(Input { act, element: None })
    }

    /// Reads a label such as `hover over link "Help"`.
    fn hover(&self) -> Option<Input> {
        let parts = regex!(r#"^hover over (?<kind>\w+) "(?<name>.*)"$"#).captures(&self.step.label)?;
        self.on_element(RecordedAction::Hover, &parts["kind"], &parts["name"])
    }

    /// Reads a label such as `click button "Order"` or `double-click cell "Tea"`.
    fn click(&self) -> Option<Input> {
        let pattern = regex!(r#"^(?:(?<prefix>\w+)-)?click (?<kind>\w+) "(?<name>.*)"$"#);
        let parts = pattern.captures(&self.step.label)?;
        let prefix = parts.name("prefix").map(|prefix| prefix.as_str());
        let button = match prefix {
            Some("right") => "right",
            Some("middle") => "middle",
            _ => "left",
        };
        let count = match prefix {
            Some("double") => 2,
            Some("triple") => 3,
            _ => 1,
        };
        let act = RecordedAction::Click {
            button: button.into(),
            count,
            modifiers: Vec::new(),
            by: Device::Mouse,
        };
        self.on_element(act, &parts["kind"], &parts["name"])
    }

    /// Reads a label such as `type "TEA" in Coupon`. The text is taken to replace all that was in the field.
    fn typing(&self) -> Option<Input> {
        let parts = regex!(r#"(?s)^type "(?<text>.*)" in (?<field>[^"]+)$"#).captures(&self.step.label)?;
        let act = RecordedAction::Type {
            text: parts["text"].into(),
            by: Device::Insertion,
            selection: Selection::All,
        };
        self.on_element(act, FIELD, &parts["field"])
    }

    /// Reads a label such as `select "Tea", "Mug" in Products`.
    fn select(&self) -> Option<Input> {
        let parts = regex!(r#"^select "(?<options>.*)" in (?<field>[^"]+)$"#).captures(&self.step.label)?;
        let options = split_quoted_list(&parts["options"]);
        self.on_element(RecordedAction::Select { options }, FIELD, &parts["field"])
    }

    /// Reads a label such as `upload "a.png", "b.png" to Photos`.
    fn upload(&self) -> Option<Input> {
        let parts = regex!(r#"^upload "(?<files>.*)" to (?<field>[^"]+)$"#).captures(&self.step.label)?;
        let files = split_quoted_list(&parts["files"]);
        self.on_element(RecordedAction::Upload { files }, FIELD, &parts["field"])
    }

    /// Reads a label such as `press Enter` or `press Backspace 3 times in Coupon`.
    fn key_press(&self) -> Option<Input> {
        let pattern = regex!(r#"^press (?<key>[\w+]+)(?: (?<times>\d+) times)?(?: in (?<field>[^"]+))?$"#);
        let parts = pattern.captures(&self.step.label)?;
        let key = &parts["key"];
        let times = parts.name("times").and_then(|times| times.as_str().parse().ok());
        // Clients empty a field by selecting all of it and pressing Delete.
        let selection = if key == "Delete" {
            Selection::All
        } else {
            Selection::Unknown
        };
        let act = RecordedAction::Press {
            pasted: None,
            key: key.into(),
            times: times.unwrap_or(1),
            selection,
        };
        match parts.name("field") {
            Some(field) => self.on_element(act, FIELD, field.as_str()),
            None => Some(Input { act, element: None }),
        }
    }

    /// Returns an input that performs `act` on the element of this kind and name, if the page had exactly one.
    fn on_element(&self, act: RecordedAction, kind: &str, name: &str) -> Option<Input> {
        let element = Some(self.locate(kind, name)?);
        Some(Input { act, element })
    }

    fn locate(&self, kind: &str, name: &str) -> Option<Locator> {
        let before = self.step.before.as_ref()?;
        let dom = (self.read_file)(&before.dom)?;
        from_dom_file(&String::from_utf8_lossy(&dom), kind, name)
    }

    /// Whether a history navigation, whose label has no direction, certainly went back one page. It did if it led to
    /// the tab's previous URL, unless the tab had also left that URL by a history navigation, which may have gone back.
    fn went_back(&self) -> bool {
        let is_action_in_tab = |earlier: &&Step| earlier.tab == self.step.tab && earlier.action.is_repeatable();
        let mut latest_first = self.earlier_steps.iter().rev().filter(is_action_in_tab).peekable();
        let Some(url_before_move) = latest_first.peek().copied().map(|latest| &latest.url) else {
            return false;
        };
        for earlier in latest_first {
            if earlier.url != *url_before_move {
                return earlier.url == self.step.url;
            }
            if earlier.label == self.step.label {
                return false;
            }
        }
        false
    }
}

/// Splits a list such as `"Tea", "Mug"`, which is given without its first and last quotation marks.
fn split_quoted_list(list: &str) -> Vec<String> {
    list.split("\", \"").map(String::from).collect()
}
