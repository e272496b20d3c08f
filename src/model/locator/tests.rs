//! Tests which ways to find an element a locator keeps, and which element it then chooses.

use serde_json::json;

use super::*;
use crate::model::run::{Locator, Look};

#[test]
fn what_a_framework_or_a_build_made_up_is_told_from_what_a_person_wrote() {
    let made_up = [
        ":r1:",
        "«r2a»",
        "_r_1f_",
        "radix-:R2m:",
        "mui-3",
        "mat-input-0",
        "headlessui-menu-button-7",
        "ember412",
        "css-1x2y3z4",
        "sc-bdVaJa",
        "Cart_total__a1B2c",
        "_btn_1x9ab_3",
        "kXyZaB",
        "row-20481",
        "svelte-abcdef",
    ];
    let written = [
        "save",
        "id_username",
        "operations-books-get_books",
        "nav-filter",
        "card__title",
        "MuiButton-root",
        "step2",
        "firstName",
        "first_row_total",
        "searchbar",
    ];
    for name in made_up {
        assert!(is_generated(name), "{name}");
    }
    for name in written {
        assert!(!is_generated(name), "{name}");
    }
}

/// Makes a locator for a Save button in the form `#cart`. Each of `ways` is a kind of way and its value.
fn locator(ways: &[(&str, &str)]) -> Locator {
    let ways: Vec<_> = ways
        .iter()
        .map(|(by, value)| json!({ "by": by, "value": value }))
        .collect();
    let draft = json!({
        "tag": "button",
        "role": "button",
        "name": "Save",
        "alike": 1,
        "ways": ways,
        "steps": [
            { "tag": "button", "id": "#mui-3", "classes": ["css-1x2y3z4", "active"], "place": 2 },
            { "tag": "form", "id": "#cart" },
        ],
    });
    name(serde_json::from_value(draft).unwrap())
}

#[test]
fn no_way_uses_a_generated_id_or_a_hashed_class() {
    let ways = locator(&[
        ("id", "#mui-3"),
        ("class", "button.css-1x2y3z4"),
        ("test_id", r#"[data-testid="save"]"#),
        ("role", "Save"),
    ])
    .ways;
    assert_eq!(
        Vec::from_iter(ways.iter().map(|way| &way.value)),
        ["Save", r#"[data-testid="save"]"#, "#cart > button:nth-of-type(2)"]
    );
}

/// Chooses in a page where element 0 is a button called Save, and element 1 a button called Store.
///
/// `by_way` lists the elements that each of `ways` finds, and then those that the locator's CSS path finds.
fn chosen(ways: &[(&str, &str)], by_way: &[&[usize]]) -> Result<usize, Doubt> {
    let look = |name: &str| Look {
        tag: "button".into(),
        role: "button".into(),
        name: name.into(),
        alike: 1,
    };
    choose(
        &locator(ways),
        &Matches {
            by_way: by_way.iter().map(|found| found.to_vec()).collect(),
            looks: vec![look("Save"), look("Store")],
        },
    )
}

#[test]
fn a_renamed_element_is_certain_by_its_id_and_never_by_its_place_class_or_number() {
    assert_eq!(chosen(&[("role", "Save"), ("id", "#save")], &[&[], &[1], &[1]]), Ok(1));
    assert_eq!(chosen(&[("role", "Save")], &[&[], &[1]]), Err(Doubt::Renamed));
    assert_eq!(
        chosen(&[("role", "Save"), ("class", "button.primary")], &[&[], &[1], &[1]]),
        Err(Doubt::Renamed)
    );
    assert_eq!(
        chosen(&[("role", "Save"), ("id", "#action-2")], &[&[], &[1], &[1]]),
        Err(Doubt::Renamed)
    );
    assert_eq!(chosen(&[], &[&[1]]), Err(Doubt::Renamed));
}

#[test]
fn names_that_disagree_or_fit_several_choose_nothing_and_a_new_place_does_not_matter() {
    assert_eq!(
        chosen(&[("role", "Save"), ("id", "#save")], &[&[0], &[1], &[1]]),
        Err(Doubt::Divided)
    );
    assert_eq!(chosen(&[("role", "Save")], &[&[0, 1], &[0]]), Err(Doubt::Several(2)));
    assert_eq!(chosen(&[("role", "Save")], &[&[0], &[1]]), Ok(0));
    assert_eq!(chosen(&[("role", "Save")], &[&[], &[]]), Err(Doubt::Gone));
}

#[test]
fn an_older_run_s_element_is_named_only_if_one_alone_fits_its_label() {
    let row = |text: &str| format!("  <li>\n    {text}\n    <button>\n      Delete\n    </button>\n  </li>\n");
    let page = |rows: &str| format!("<ul>\n{rows}</ul>\n<h1>\n  Delete\n</h1>\n");
    let named = from_dom_file(&page(&row("Tea &amp; milk")), "button", "Delete").unwrap();
    assert_eq!(in_words(&named), r#"button "Delete" in the li with "Tea & milk""#);
    assert_eq!(
        from_dom_file(&page(&(row("Tea") + &row("Mug"))), "button", "Delete"),
        None
    );
}
