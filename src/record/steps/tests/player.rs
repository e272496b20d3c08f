//! Plays a transcript to the machine.

use std::collections::BTreeSet;
use std::time::Duration;

use serde_json::json;

use crate::record::steps::*;

/// `...` passes over the outputs up to the next one that is written down.
pub(super) fn play(start: &str, transcript: &str) {
    let (mut tab, mut outputs, mut is_skipping) = (Tab::default(), Vec::<String>::new(), false);
    for line in start.lines().chain(transcript.lines()).map(str::trim).filter(|line| !line.is_empty()).chain(["wait 0"])
    {
        match line.strip_prefix("> ") {
            Some(expected) => {
                let skipped = outputs.iter().position(|output| output == expected).filter(|_| is_skipping);
                outputs.drain(..skipped.unwrap_or_default());
                assert_eq!(outputs.first().map(String::as_str), Some(expected));
                outputs.remove(0);
            }
            None if line == "..." => {}
            None => {
                assert!(is_skipping || outputs.is_empty(), "{outputs:?} came before {line:?}");
                outputs = tab.feed(line);
                outputs.retain(|output| !output.starts_with("answered"));
            }
        }
        is_skipping = line == "...";
    }
}

/// Stands in for `tab.rs`, with a clock that moves at once.
#[derive(Default)]
pub(super) struct Tab {
    machine: Machine,
    now: Duration,
    version: u64,
    pub(super) live: BTreeSet<CaptureId>,
    pub(super) asked: Vec<CommandId>,
}

impl Tab {
    pub(super) fn feed(&mut self, line: &str) -> Vec<String> {
        let number = |word: &str| word.trim_start_matches('#').parse::<u64>().unwrap();
        let input = match line.split(' ').collect::<Vec<_>>()[..] {
            ["send", id, what] => Input::Command(CommandId(number(id)), command(what)),
            ["answer", id] => {
                return [vec![format!("answered {id}")], self.handle(Input::Answered(CommandId(number(id))))].concat();
            }
            ["taken", id, page, ref lack @ ..] => {
                let version = match lack {
                    [] => self.version,
                    ["without", "the", "last", "change"] => self.version - 1,
                    _ => 0,
                };
                let taken = self.handle(Input::Taken(CaptureId(number(id)), version));
                return [taken, self.handle(Input::Decoded(CaptureId(number(id)), Some(page.into())))].concat();
            }
            ["wait", milliseconds] => return self.wait(Duration::from_millis(number(milliseconds))),
            ["scrolled", id, answer] => Input::Scrolled(CommandId(number(id)), answer == "yes"),
            [by @ ("user" | "page"), event] => {
                let element = json!({ "role": "button", "name": "Apply", "isField": event == "keydown" });
                let event = json!({ "event": event, "isTrusted": by == "user", "element": element });
                Input::DomEvent(serde_json::from_value(event).unwrap())
            }
            ["changed"] => {
                self.version += 1;
                Input::Changed(self.version)
            }
            ["pause"] => {
                self.machine.is_paused = true;
                Input::Tick
            }
            ["script"] => Input::Script,
            ["opened"] => Input::Opened,
            ["closed"] => Input::Closed,
            ["dialog", "opens"] => Input::DialogOpened,
            ["dialog", "closes"] => Input::DialogClosed(Intent::dialog("confirm", true, None).into()),
            _ => panic!("{line:?} is no input"),
        };
        self.handle(input)
    }

    /// Ticks only when the machine asks for it.
    fn wait(&mut self, time: Duration) -> Vec<String> {
        let (end, mut outputs) = (self.now + time, Vec::new());
        while let Some(tick) = self.machine.next_tick().filter(|tick| *tick <= end) {
            self.now = tick;
            outputs.extend(self.handle(Input::Tick));
        }
        self.now = end;
        outputs
    }

    fn handle(&mut self, input: Input) -> Vec<String> {
        let outputs = self.machine.handle(input, self.now);
        let moved = outputs
            .iter()
            .find_map(|output| if let Output::MoveClock { command: id, .. } = output { Some(*id) } else { None });
        let mut lines: Vec<_> = outputs.into_iter().filter_map(|output| self.describe(output)).collect();
        lines.extend(moved.into_iter().flat_map(|id| self.handle(Input::ClockMoved(id))));
        lines
    }

    fn describe(&mut self, output: Output) -> Option<String> {
        let named = |capture: CaptureId| format!("#{}", self.live.get(&capture).expect("the capture was discarded").0);
        Some(match output {
            Output::Hold(id) => format!("hold {}", id.0),
            Output::Release(id) => format!("release {}", id.0),
            Output::Hurry(capture, within) => format!("hurry {} to {} ms", named(capture), within.as_millis()),
            Output::Overtake(capture) => format!("overtake {}", named(capture)),
            Output::Begin(intent, before) => format!("begin {} from {}", intent.action(), named(before)),
            Output::End(intent, after) => format!("end {} at {}", intent.label(), named(after)),
            Output::MoveClock { .. } => "move the clock".into(),
            Output::AskScrolled(id) => {
                self.asked.push(id);
                "ask whether it scrolled".into()
            }
            Output::Capture(capture, moment) => {
                self.live.insert(capture);
                let moment = match moment {
                    Moment::Now => "now",
                    Moment::Settled(Duration::ZERO) | Moment::AtRest => "when settled",
                    Moment::Settled(delay) => &format!("when settled, after {} ms", delay.as_millis()),
                    Moment::BeforeOpening => "of the opener, before",
                    Moment::AfterClosing => "of the opener, after",
                };
                format!("capture #{} {moment}", capture.0)
            }
            Output::Discard(capture) => {
                self.live.remove(&capture);
                return None;
            }
            Output::Relabel(_) | Output::Locate(..) => return None,
        })
    }
}

fn command(word: &str) -> Command {
    Command::Act(match word {
        "screenshot" => return Command::Screenshot,
        "finish" => return Command::Finish,
        "close" => return Command::Close,
        "mark" => return Command::Note(Intent::plain("mark", "ready")),
        "navigate" => Gesture::navigate("http://app.test/"),
        "move" => Gesture::Move((0.0, 0.0)),
        "down" => Gesture::Down { button: "left".into(), count: 1, at: (0.0, 0.0) },
        "up" => Gesture::Up,
        "type" => Gesture::Text("a".into()),
        "enter" => Gesture::Key("Enter".into()),
        "resize" => Gesture::Resize { width: 800, height: 600 },
        "focus" | "scroll" => Gesture::Prepare { is_scroll: word == "scroll" },
        _ => panic!("{word:?} is no command"),
    })
}
