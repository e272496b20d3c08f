//! Tests of the step machine, written as transcripts of its inputs and outputs.
//!
//! A line is an input, or after `>` an output that must follow it. Commands have the numbers that the transcript
//! gives them, and captures are numbered as they begin. `taken #1 home` delivers capture 1, which shows a page that
//! the transcript calls `home`. `user` fires a trusted DOM event, `page` a synthetic one, `script` one that
//! a client's script caused, and `wait` takes milliseconds.

mod player;

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use player::{Tab, play};

/// The start of most transcripts. It leaves a tab whose first page has yet to settle.
const LOADING: &str = "
    send 1 navigate
    > capture #1 when settled
    > hurry #1 to 1500 ms
    > delay 1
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
        > reach #2
        wait 100
        send 2 move
        > end navigate to http://app.test/ at #2
        > move the clock
        > delay 2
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
        > reach #3
        wait 499
        wait 1
        > save
        ",
    );
}

#[test]
fn a_page_that_is_being_replaced_delays_input_for_900_ms_and_no_longer() {
    play(
        LOADING,
        "
        navigating
        send 2 enter
        > hurry #2 to 400 ms
        > delay 2
        wait 899
        wait 1
        > end navigate to http://app.test/ at #1
        > move the clock
        > begin press from #1
        > release 2
        ",
    );
}

#[test]
fn every_state_until_the_next_action_belongs_to_the_step() {
    play(
        LOADING,
        "
        taken #2 home
        > reach #2
        wait 200
        changed
        > capture #3 when settled, after 40 ms
        taken #3 list
        > reach #3
        wait 300
        > save
        wait 60000
        changed
        > capture #4 when settled, after 80 ms
        send 2 enter
        > hurry #4 to 400 ms
        > delay 2
        taken #4 toast
        > reach #4
        > end navigate to http://app.test/ at #4
        > move the clock
        > begin press from #4
        > release 2
        ",
    );
}

#[test]
fn a_change_after_a_step_was_ended_is_a_step_of_its_own() {
    play(
        LOADING,
        "
        taken #2 home
        > reach #2
        send 2 finish
        > end navigate to http://app.test/ at #2
        > release 2
        changed
        send 3 finish
        > capture #3 when settled
        > hurry #3 to 2500 ms
        > delay 3
        taken #3 pushed
        > begin change from #2
        > end the page changed at #3
        > release 3
        ",
    );
}

#[test]
fn an_old_capture_is_taken_again_before_its_step_ends() {
    play(
        LOADING,
        "
        taken #2 home
        > reach #2
        wait 500
        > save
        send 2 finish
        > capture #3 when settled
        > hurry #3 to 2500 ms
        > delay 2
        taken #3 home
        > reach #3
        > end navigate to http://app.test/ at #3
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
        > reach #2
        send 2 type
        ...
        > begin type from #2
        > release 2
        user keydown
        answer 2
        > capture #3 when settled, after 40 ms
        taken #3 a
        > reach #3
        wait 1900
        send 3 type
        > forget the states
        > release 3
        answer 3
        > capture #4 when settled, after 40 ms
        taken #4 aa
        > reach #4
        wait 2000
        > save
        send 4 type
        ...
        taken #5 aa
        ...
        > end type \"aa\" in Apply at #5
        ...
        ",
    );
}

#[test]
fn scrolling_to_an_element_belongs_to_its_click_whose_before_shows_the_element() {
    play(
        LOADING,
        "
        taken #2 home
        > reach #2
        send 2 focus
        ...
        > release 2
        send 3 down
        > ask whether it scrolled
        > delay 3
        scrolled 3 yes
        > end navigate to http://app.test/ at #2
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
        > reach #2
        send 2 scroll
        ...
        > release 2
        send 3 finish
        > ask whether it scrolled
        > delay 3
        scrolled 3 yes
        > end navigate to http://app.test/ at #2
        > begin scroll from #2
        > capture #3 when settled
        ...
        taken #3 further-down
        > reach #3
        > end scroll at #3
        > release 3
        ",
    );
}

#[test]
fn a_script_waits_for_the_present_state_and_is_a_step_only_if_it_acts() {
    play(
        LOADING,
        "
        send 2 script
        > hurry #2 to 0 ms
        > delay 2
        taken #2 loading cut short
        > reach #2
        > release 2
        answer 2
        > capture #3 when settled, after 40 ms
        taken #3 home
        > reach #3
        page click
        send 3 script
        > release 3
        script mutation
        > end navigate to http://app.test/ at #3
        > begin evaluate from #3
        > capture #4 when settled
        ",
    );
}

#[test]
fn a_dialog_and_the_step_that_opened_it_share_the_capture_after_it() {
    play(
        LOADING,
        "
        taken #2 home
        > reach #2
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
        > delay 2
        taken #2 home
        > reach #2
        > release 2
        ",
    );
}

#[test]
fn delayed_commands_take_turns_and_one_that_is_given_up_loses_its_turn() {
    play(
        "",
        "
        send 1 enter
        > capture #1 when settled
        > hurry #1 to 400 ms
        > delay 1
        send 2 mark
        > delay 2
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
        script click
        ",
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn whatever_happens_every_command_is_released_and_no_capture_is_lost_or_kept(
        inputs in prop::collection::vec((prop::sample::select(&INPUT_TEMPLATES[..]), 1..30_u64), 0..80)
    ) {
        let mut tab = Tab::default();
        let mut outputs = Vec::new();
        for (position, (template, number)) in inputs.iter().enumerate() {
            let line = template.replace('N', &position.to_string()).replace('X', &number.to_string());
            outputs.extend(tab.feed(&line));
        }
        for _ in 0..inputs.len() {
            outputs.extend(answer_everything(&mut tab));
        }

        let mut delayed = BTreeSet::new();
        let mut is_step_open = false;
        for output in &outputs {
            let words: Vec<&str> = output.split(' ').collect();
            match words[..] {
                ["delay", id] => {
                    delayed.insert(id);
                }
                ["release" | "answered", id] => {
                    delayed.remove(id);
                }
                ["begin", ..] => {
                    prop_assert!(!is_step_open, "a step began inside another");
                    is_step_open = true;
                }
                ["end", ..] => {
                    prop_assert!(is_step_open, "a step ended that had not begun");
                    is_step_open = false;
                }
                _ => {}
            }
        }
        prop_assert_eq!(delayed, BTreeSet::new());
        prop_assert!(tab.live_captures.len() <= 6, "{:?} are kept", tab.live_captures);
    }
}

/// Answers all that the machine has asked for, as the browser does in the end, and lets every deadline pass.
fn answer_everything(tab: &mut Tab) -> Vec<String> {
    let mut lines = Vec::new();
    for capture in &tab.live_captures {
        lines.push(format!("taken #{} late", capture.0));
    }
    for command in tab.scroll_questions.drain(..) {
        lines.push(format!("scrolled {} no", command.0));
    }
    lines.push("wait 20000".into());
    lines.iter().flat_map(|line| tab.feed(line)).collect()
}

/// The inputs that the property test picks from. `N` becomes the line's position, and `X` a random number.
const INPUT_TEMPLATES: [&str; 29] = [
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
    "send N script",
    "script mutation",
    "navigating",
    "taken #X c cut short",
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
