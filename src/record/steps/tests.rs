//! Transcripts. A line is an input, or after `>` an output that must follow it. Commands are numbered as the
//! transcript says, and captures as they begin. `taken #1 a` delivers capture 1, showing a page that we call `a`.

mod player;

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use player::{Tab, play};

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
