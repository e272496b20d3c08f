//! Transcripts. A line is an input, or after `>` an output that must follow it. Commands are numbered as the
//! transcript says, and captures as they begin. `taken #1 a` delivers capture 1, showing a page that we call `a`.

use std::collections::BTreeSet;
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;

/// A tab whose first page has yet to settle.
const LOADING: &str = "
    send 1 navigate
    > capture #1 now
    > hold 1
    taken #1 blank
    > move the clock
    > begin navigate from #1
    > release 1
    answer 1
    > capture #2 when settled
";

#[test]
fn a_click_waits_only_for_the_last_step_and_shares_its_capture() {
    play(
        LOADING,
        "
        taken #2 home
        wait 100
        send 2 move
        > hurry #1 to 400 ms
        > hurry #2 to 400 ms
        > end navigate to http://app.test/ at #2
        > move the clock
        > hold 2
        > begin hover from #2
        > release 2
        send 3 down
        > release 3
        user pointerdown
        send 4 up
        > release 4
        answer 2
        answer 3
        answer 4
        > capture #3 when settled
        taken #3 cart
        wait 499
        wait 1
        > end click button \"Apply\" at #3
        ",
    );
}

#[test]
fn a_page_that_never_settles_holds_input_for_900_ms_and_no_longer() {
    play(
        LOADING,
        "
        send 2 enter
        > hurry #1 to 400 ms
        > hurry #2 to 400 ms
        > hold 2
        wait 899
        wait 1
        > overtake #2
        > end navigate to http://app.test/ at #2
        > move the clock
        > begin press from #2
        > release 2
        ",
    );
}

#[test]
fn a_change_soon_after_a_step_belongs_to_it_and_a_later_one_is_a_step_of_its_own() {
    play(
        LOADING,
        "
        taken #2 home
        wait 200
        changed
        > capture #3 when settled, after 40 ms
        taken #3 list
        wait 300
        > end navigate to http://app.test/ at #3
        wait 1000
        changed
        send 2 enter
        > capture #4 now
        > hold 2
        taken #4 toast
        > move the clock
        > begin change from #3
        > end the page changed at #4
        > begin press from #4
        > release 2
        ",
    );
}

#[test]
fn a_change_that_the_client_saw_and_a_capture_under_way_missed_is_captured_once_more() {
    play(
        LOADING,
        "
        changed
        send 2 enter
        ...
        > hold 2
        changed
        taken #2 home without the changes
        > capture #3 when settled
        ...
        taken #3 pushed without the last change
        > end navigate to http://app.test/ at #3
        > move the clock
        > begin press from #3
        > release 2
        ",
    );
}

#[test]
fn an_old_capture_is_taken_again_and_an_unchanged_page_makes_no_step() {
    play(
        LOADING,
        "
        taken #2 home
        wait 500
        > end navigate to http://app.test/ at #2
        send 2 finish
        > capture #3 now
        > hold 2
        taken #3 home
        > release 2
        ",
    );
}

#[test]
fn keys_are_one_step_until_they_pause_for_two_seconds() {
    play(
        LOADING,
        "
        taken #2 home
        send 2 type
        ...
        > begin type from #2
        > release 2
        user keydown
        answer 2
        > capture #3 when settled, after 40 ms
        taken #3 a
        wait 1900
        send 3 type
        > release 3
        answer 3
        > capture #4 when settled, after 40 ms
        taken #4 aa
        wait 2000
        > end type \"aa\" in Apply at #4
        ",
    );
}

#[test]
fn scrolling_to_an_element_belongs_to_its_click_whose_before_shows_the_element() {
    play(
        LOADING,
        "
        taken #2 home
        send 2 focus
        ...
        > release 2
        send 3 down
        > ask whether it scrolled
        > hold 3
        scrolled 3 yes
        > capture #3 now
        taken #3 further-down
        > begin click from #3
        > release 3
        ",
    );
}

#[test]
fn scrolling_for_its_own_sake_is_a_step() {
    play(
        LOADING,
        "
        taken #2 home
        send 2 scroll
        ...
        > release 2
        send 3 finish
        > ask whether it scrolled
        > hold 3
        scrolled 3 yes
        > begin scroll from #2
        > capture #3 when settled
        ...
        taken #3 further-down
        > end scroll at #3
        > release 3
        ",
    );
}

#[test]
fn a_made_up_event_is_a_step_only_just_after_a_clients_script() {
    play(
        LOADING,
        "
        taken #2 home
        script
        wait 150
        page click
        script
        page click
        > end navigate to http://app.test/ at #2
        > begin click from #2
        > capture #3 when settled
        page click
        ",
    );
}

#[test]
fn a_dialog_and_the_step_that_opened_it_share_the_capture_after_it() {
    play(
        LOADING,
        "
        taken #2 home
        send 2 enter
        ...
        > release 2
        dialog opens
        answer 2
        wait 60000
        dialog closes
        > capture #3 when settled
        > end press Enter at #3
        > begin dialog from #3
        > capture #4 when settled
        ",
    );
}

#[test]
fn a_popup_begins_in_its_opener_and_ends_there_if_it_closes_itself() {
    play(
        "",
        "
        opened
        > capture #1 of the opener, before
        > begin popup from #1
        > capture #2 when settled
        closed
        > capture #3 of the opener, after
        > end popup opens at #3
        ",
    );
}

#[test]
fn a_clients_screenshot_waits_for_ours_and_ends_no_step() {
    play(
        LOADING,
        "
        send 2 screenshot
        > hurry #2 to 400 ms
        > hold 2
        taken #2 home
        > release 2
        ",
    );
}

#[test]
fn held_commands_take_turns_and_one_that_is_given_up_loses_its_own() {
    play(
        "",
        "
        send 1 enter
        > capture #1 now
        > hold 1
        send 2 mark
        > hold 2
        answer 1
        > capture #2 when settled
        taken #2 home
        > begin mark from #2
        > end ready at #2
        > release 2
        ",
    );
}

#[test]
fn nothing_makes_a_step_in_a_tab_that_is_only_sized_or_that_a_person_has() {
    play(
        "",
        "
        send 1 resize
        > release 1
        send 2 close
        > release 2
        pause
        send 3 down
        > release 3
        opened
        script
        page click
        ",
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn whatever_happens_every_command_is_released_and_no_capture_is_lost_or_kept(
        lines in prop::collection::vec((prop::sample::select(&ANYTHING[..]), 1..30_u64), 0..80)
    ) {
        let (mut tab, mut held) = (Tab::default(), BTreeSet::new());
        let line = |(at, (line, any)): (usize, &(&str, u64))| line.replace('N', &at.to_string()).replace('X', &any.to_string());
        let mut outputs: Vec<_> = lines.iter().enumerate().map(line).flat_map(|line| tab.feed(&line)).collect();
        // The browser answers in the end, if only with a failure.
        for _ in 0..lines.len() {
            let answers = tab.live.iter().map(|capture| format!("taken #{} late", capture.0));
            let answers: Vec<_> = answers.chain(tab.asked.drain(..).map(|id| format!("scrolled {} no", id.0))).collect();
            outputs.extend(answers.iter().flat_map(|line| tab.feed(line)));
            outputs.extend(tab.feed("wait 15000"));
        }
        let mut is_open = false;
        for output in outputs {
            match output.split(' ').collect::<Vec<_>>()[..] {
                ["hold", id] => drop(held.insert(id.to_owned())),
                ["release" | "answered", id] => drop(held.remove(id)),
                [edge @ ("begin" | "end"), ..] => prop_assert_ne!(std::mem::replace(&mut is_open, edge == "begin"), is_open),
                _ => {}
            }
        }
        prop_assert_eq!(held, BTreeSet::new());
        prop_assert!(tab.live.len() <= 4, "{:?} are kept", tab.live);
    }
}

/// `N` is the line's own number, and `X` any.
const ANYTHING: [&str; 26] = [
    "send N navigate",
    "send N move",
    "send N down",
    "send N up",
    "send N type",
    "send N enter",
    "send N focus",
    "send N scroll",
    "send N resize",
    "send N screenshot",
    "send N finish",
    "send N close",
    "send N mark",
    "answer X",
    "script",
    "page click",
    "user pointerdown",
    "changed",
    "opened",
    "dialog opens",
    "dialog closes",
    "closed",
    "taken #X a",
    "taken #X b",
    "scrolled X yes",
    "wait X0",
];

/// `...` passes over the outputs up to the next one that is written down.
fn play(start: &str, transcript: &str) {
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
struct Tab {
    machine: Machine,
    now: Duration,
    version: u64,
    live: BTreeSet<CaptureId>,
    asked: Vec<CommandId>,
}

impl Tab {
    fn feed(&mut self, line: &str) -> Vec<String> {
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
