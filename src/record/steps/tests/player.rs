//! Plays a transcript to the step machine, and checks its outputs.

use std::collections::BTreeSet;
use std::time::Duration;

use serde_json::json;

use crate::model::run::StepAction;
use crate::record::pacing::Taken;
use crate::record::steps::*;

/// Plays the lines of `start` and then those of `transcript`. The transcript must list every output, except that a line
/// of `...` skips outputs up to the next listed one.
pub(super) fn play(start: &str, transcript: &str) {
    let mut tab = Tab::default();
    let mut unchecked: Vec<String> = Vec::new();
    let mut is_skipping = false;
    let lines = start.lines().chain(transcript.lines()).map(str::trim);
    // One more input at the end checks that no output is left over.
    for line in lines.filter(|line| !line.is_empty()).chain(["wait 0"]) {
        if let Some(expected) = line.strip_prefix("> ") {
            if is_skipping && let Some(position) = unchecked.iter().position(|output| output == expected) {
                unchecked.drain(..position);
            }
            assert_eq!(unchecked.first().map(String::as_str), Some(expected));
            unchecked.remove(0);
        } else if line != "..." {
            assert!(
                is_skipping || unchecked.is_empty(),
                "{unchecked:?} came before {line:?}"
            );
            unchecked = tab.feed(line);
            unchecked.retain(|output| !output.starts_with("answered"));
        }
        is_skipping = line == "...";
    }
}

/// Stands in for `tab.rs`. Its frozen clock moves as soon as the machine asks.
#[derive(Default)]
pub(super) struct Tab {
    machine: Machine,
    now: Duration,
    page_version: u64,
    /// The captures that have begun and have not been discarded.
    pub(super) live_captures: BTreeSet<CaptureId>,
    /// The commands for which the machine has asked whether the page scrolled.
    pub(super) scroll_questions: Vec<CommandId>,
}

impl Tab {
    /// Sends the machine the input that a line describes, and returns its outputs as lines.
    pub(super) fn feed(&mut self, line: &str) -> Vec<String> {
        let words: Vec<&str> = line.split(' ').collect();
        let input = match words[..] {
            ["send", id, what] => Input::Command(CommandId(number(id)), Box::new(command(what))),
            ["answer", id] => {
                // The machine has no such output, but the property test must know that the command needs no release.
                let mut outputs = vec![format!("answered {id}")];
                outputs.extend(self.handle(Input::Answered(CommandId(number(id)))));
                return outputs;
            }
            ["taken", id, page] => return self.deliver(id, page, false),
            ["taken", id, page, "cut", "short"] => return self.deliver(id, page, true),
            ["wait", milliseconds] => return self.wait(Duration::from_millis(number(milliseconds))),
            ["scrolled", id, answer] => Input::Scrolled(CommandId(number(id)), answer == "yes"),
            [source @ ("user" | "page" | "script"), event] => {
                let element = json!({ "role": "button", "name": "Apply", "isField": event == "keydown" });
                let event = json!({
                    "event": event,
                    "isTrusted": source == "user",
                    "isFromClientScript": source == "script",
                    "element": element,
                });
                Input::DomEvent(serde_json::from_value(event).unwrap())
            }
            ["changed"] => {
                self.page_version += 1;
                Input::Changed(self.page_version)
            }
            ["pause"] => {
                self.machine.is_paused = true;
                Input::Tick
            }
            ["navigating"] => Input::Navigating(true),
            ["opened"] => Input::Opened,
            ["closed"] => Input::Closed,
            ["dialog", "opens"] => Input::DialogOpened,
            ["dialog", "closes"] => Input::DialogClosed(Intent::dialog("confirm", true, None).into()),
            _ => panic!("{line:?} is no input"),
        };
        self.handle(input)
    }

    /// Takes and decodes a capture that shows `page`.
    fn deliver(&mut self, id: &str, page: &str, was_cut_short: bool) -> Vec<String> {
        let capture = CaptureId(number(id));
        let mut outputs = self.handle(Input::Taken(
            capture,
            Taken {
                version: self.page_version,
                was_cut_short,
            },
        ));
        outputs.extend(self.handle(Input::Decoded(capture, Some(page.into()))));
        outputs
    }

    /// Lets time pass, with a tick only when the machine asks for one.
    fn wait(&mut self, duration: Duration) -> Vec<String> {
        let end = self.now + duration;
        let mut outputs = Vec::new();
        while let Some(tick) = self.machine.next_tick()
            && tick <= end
        {
            self.now = tick;
            outputs.extend(self.handle(Input::Tick));
        }
        self.now = end;
        outputs
    }

    fn handle(&mut self, input: Input) -> Vec<String> {
        let outputs = self.machine.handle(input, self.now);
        let awaiting_clock = outputs.iter().find_map(|output| match output {
            Output::MoveClock { command, .. } => Some(*command),
            _ => None,
        });
        let mut lines: Vec<_> = outputs
            .into_iter()
            .filter_map(|output| self.carry_out(output))
            .collect();
        if let Some(command) = awaiting_clock {
            lines.extend(self.handle(Input::ClockMoved(command)));
        }
        lines
    }

    /// Tracks an output's effect, and returns its line if transcripts show it.
    fn carry_out(&mut self, output: Output) -> Option<String> {
        let line = match output {
            Output::Delay(id) => format!("delay {}", id.0),
            Output::Release(id) => format!("release {}", id.0),
            Output::Hurry(capture, within, _) => {
                format!("hurry {} to {} ms", self.name_of(capture), within.as_millis())
            }
            Output::Abandon(capture) => format!("abandon {}", self.name_of(capture)),
            Output::Reach(capture) => format!("reach {}", self.name_of(capture)),
            Output::ForgetStates => "forget the states".into(),
            Output::Save(_) => "save".into(),
            Output::Begin(intent, before) => format!("begin {} from {}", intent.action(), self.name_of(before)),
            Output::End(intent, after, _) => format!("end {} at {}", intent.label(), self.name_of(after)),
            Output::MoveClock { .. } => "move the clock".into(),
            Output::AskScrolled(id) => {
                self.scroll_questions.push(id);
                "ask whether it scrolled".into()
            }
            Output::Capture(capture, moment) => {
                self.live_captures.insert(capture);
                format!("capture #{} {}", capture.0, describe(moment))
            }
            Output::Discard(capture) => {
                self.live_captures.remove(&capture);
                return None;
            }
            Output::Relabel(_) | Output::Locate { .. } => return None,
        };
        Some(line)
    }

    fn name_of(&self, capture: CaptureId) -> String {
        assert!(self.live_captures.contains(&capture), "the capture was discarded");
        format!("#{}", capture.0)
    }
}

/// Reads a number such as `2` or `#2`.
fn number(word: &str) -> u64 {
    word.trim_start_matches('#').parse().unwrap()
}

fn describe(moment: Moment) -> String {
    match moment {
        Moment::Now => "now".into(),
        Moment::Settled(Duration::ZERO) | Moment::AtRest => "when settled".into(),
        Moment::Settled(delay) => format!("when settled, after {} ms", delay.as_millis()),
        Moment::BeforeOpening => "of the opener, before".into(),
        Moment::AfterClosing => "of the opener, after".into(),
    }
}

fn command(word: &str) -> Command {
    match word {
        "screenshot" => Command::Screenshot,
        "script" => Command::Script,
        "finish" => Command::Finish,
        "close" => Command::Close,
        "mark" => Command::Note(Intent::plain(StepAction::Mark, "ready")),
        _ => Command::Act(gesture(word)),
    }
}

fn gesture(word: &str) -> Gesture {
    match word {
        "navigate" => Gesture::navigate("http://app.test/"),
        "move" => Gesture::Move(Point::default()),
        "down" => Gesture::Down {
            button: "left".into(),
            count: 1,
            at: Point::default(),
        },
        "up" => Gesture::Up,
        "type" => Gesture::Text("a".into()),
        "enter" => Gesture::Key("Enter".into()),
        "resize" => Gesture::Resize {
            width: 800,
            height: 600,
        },
        "focus" => Gesture::Prepare { is_scroll: false },
        "scroll" => Gesture::Prepare { is_scroll: true },
        _ => panic!("{word:?} is no command"),
    }
}
