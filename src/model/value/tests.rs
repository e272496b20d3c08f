//! Checks each class against words that belong to it, and similar words that do not.

use super::*;

#[track_caller]
fn assert_classifies(class: Class, members: &[&str], others: &[&str]) {
    for word in members {
        assert!(class.includes(word), "{word} should be in {class:?}");
    }
    for word in others {
        assert!(!class.includes(word), "{word} should not be in {class:?}");
    }
}

#[test]
fn values_of_a_fixed_form_are_recognised_whole() {
    assert_classifies(
        Class::Uuid,
        &["7c9e6679-7425-40de-944b-e07fc1f90ae7"],
        &["7c9e6679-7425"],
    );
    assert_classifies(
        Class::Timestamp,
        &[
            "2026-07-04T09:30:12.150Z",
            "1783123200",
            "1783123200000",
            "1783123200.5",
        ],
        &["2026-07-04", "4001234567", "17831232000", "1783123200000-a"],
    );
    assert_classifies(Class::RandomFraction, &["0.8264519"], &["0.25", "10.8264519"]);
    assert_classifies(Class::Number, &["7", "007"], &["", "7a", "1.5"]);
    assert_classifies(
        Class::TimestampedName,
        &["upload-1783123200000"],
        &["1783123200000", "order-20260001"],
    );
}

#[test]
fn the_names_of_frameworks_are_recognised() {
    assert_classifies(
        Class::FrameworkName,
        &[":r1:", "mui-3", "reka-popover-2", "css-1x2y3z4", "Cart_total__a1B2c"],
        &["save", "card__title", "step2"],
    );
}

#[test]
fn a_hash_is_told_from_a_word() {
    assert_classifies(Class::HexDigest, &["3f2a9c"], &["facade", "123456", "3f2a", "3F2A9C"]);
    assert_classifies(
        Class::Hash,
        &["k3j9x", "BxKaZ"],
        &["24x24", "level1", "firstName", "100px"],
    );
    assert_classifies(
        Class::PossibleHash,
        &["k3j9x", "24x24", "100px", "lgthmx"],
        &["level1", "firstName", "iOS"],
    );
    assert_classifies(Class::PlainWord, &["total", "Cart"], &["firstName", "9lives", "bxkrt"]);
}

#[test]
fn a_token_is_told_from_a_slug() {
    assert_classifies(
        Class::RandomToken,
        &["V1StGXR8_Z5jdHi6B-myT", "4f9a1c77e2"],
        &["blue-widget-2024-edition", "getUserProfileSettings", "AB12CD34"],
    );
    assert_classifies(
        Class::PossibleToken,
        &["blue-widget-2024-edition", "ZmXvYmFyQmFzZQ=="],
        &["getUserProfileSettings", "a1b2c3", "sixteen letters and 1"],
    );
    assert_classifies(Class::MixedId, &["inv-a81f3"], &["top-10-mugs", "a81f3"]);
}
