//! Tests which differences are ignored as noise, and which are reported.
//!
//! Each case is a DOM file in which `‹old|new›` marks what differs between the two runs.

use std::rc::Rc;

use regex::Regex;

use super::*;
use crate::compare::noise::Evidence;

/// The difference in each of these must be ignored.
const NOISE: &[&str] = &[
    r#"<input id="‹:r1:|:r4:›">"#,
    r#"<input id="‹_r_1_|_r_a_›">"#,
    r#"<input id="‹«r1»|«r7»›">"#,
    r#"<input id="‹:r1:|_r_1_›">"#,
    r#"<button aria-controls="radix-‹:R1a6:|:R2b9:›">"#,
    r#"<div id="headlessui-menu-button-‹3|12›">"#,
    r#"<div id="mat-input-‹0|3›">"#,
    r#"<div id="‹k3j9x0a1b2c|7qpw4mz8e5t›">"#,
    r#"<div id="‹WwZn/NQ=|++pQnJs=›">"#,
    r#"<div id="‹x7k2pq|m3b9zt›">"#,
    r#"<div id="‹65a1f3b2c4d5e|65a1f3c09e1a7›">"#,
    r#"<div id="field-‹83920174|11746205›">"#,
    "Queries took ‹110.154|63.7›ms",
    "Page generated in ‹0.0123|0.04› seconds",
    r#"<div id="ember‹214|377›">"#,
    r#"<div id="‹V1StGXR8_Z5jdHi6B-myT|Uakgb_J5m9g-0JDMbcJqL›">"#,
    r#"<li data-key="‹507f1f77bcf86cd799439011|507f1f77bcf86cd799439012›">"#,
    "Order ‹0b9f6c1e-3d52-4c7a-9a41-7e2f5d8c6b10|f47ac10b-58cc-4372-a567-0e02b2c3d479›",
    r#"<script nonce="‹abc|xyz›">"#,
    r#"<a href="/queue?session_hash=‹knf617m2u7|udr288x2yq›">"#,
    r#"<input name="csrfmiddlewaretoken" type="hidden" value="‹first|second›">"#,
    r#"<input name="authenticity_token" type="hidden" value="‹Zm9v+YmFy==|cXV4/YmF6==›">"#,
    r#"<meta content="‹first|second›" name="csrf-token">"#,
    "<script>\n  window.config = {\"requestId\":\"‹aaaabbbb|ccccdddd›\"}",
    r#"<p class="css-‹1x2y3z4|9kq0wv›">"#,
    r#"<p class="sc-‹bdVaJa|htpNat› ‹kXyZab|fGhiJk›">"#,
    r#"<p class="Cart_total__‹a1B2c|Zx9_q›">"#,
    r#"<p class="_total_‹1h2j3|k9x0p›_12">"#,
    r#"<p class="total svelte-‹1q2w3e|z9x8c7›">"#,
    r#"<p class="total-‹3f2a9c|b81e07›">"#,
    r#"<p data-v-‹7ba5bd90|469af010›="">"#,
    r#"<script src="/assets/index-‹BxK3a9Zq|D_7hQw-e›.js">"#,
    r#"<script src="/static/js/main.‹3f2a9c1b|77e0d4aa›.chunk.js">"#,
    r#"<script src="/src/main.jsx?t=‹1783157400123|1783158000456›">"#,
    r#"<a href="http://localhost:‹3000|41877›/cart">"#,
    r#"<a href="/login?next=http%3A%2F%2F127.0.0.1%3A‹3000|41877›%2F">"#,
    "Served at ‹2026-07-04T09:30:12Z|2026-07-04T09:40:31Z›",
    "Served at ‹2026-07-04 11:30:12|2026-07-04 11:40:31›",
    "Made at 2026-07-01T00:00:07.‹150|035›Z",
    "Served at ‹9:30:12|9:40:31› AM",
    "Served at ‹15:00:12|15:10:31› in Delhi",
    "Served on Sat Jul 04 2026 ‹02:30:12|02:40:31› GMT-0700",
    r#"<div data-expires="‹1783161012|1783161631›">"#,
];

/// The difference in each of these looks like noise, but must be reported.
const CHANGES: &[&str] = &[
    r#"<button class="btn btn-‹primary|danger›">"#,
    r#"<p class="col-md-‹6|4›">"#,
    r#"<p class="text-‹gray|slate›-500">"#,
    r#"<p class="bg-‹ff00aa|00ff1a›">"#,
    r#"<p class="card__title--‹large|small›">"#,
    r#"<p class="Cart_‹total|price›__a1B2c">"#,
    r#"<p class="Cart_row__‹first|final›">"#,
    r#"<p class="is-‹isActive|isHidden›">"#,
    r#"<p class="icon-‹24x24|32x32›">"#,
    r#"<p class="heading-‹level1|level2›">"#,
    r#"<p style="color: #‹3f2a9c|b81e07›">"#,
    r#"<p class="page-module__a1B2c3__‹main|aside›">"#,
    r#"<p id="‹address1line|address2line›">"#,
    r#"<p id="‹shippingAddressFields|billingAddressDetails›">"#,
    r#"<p id="order-‹20260001|20260002›">"#,
    r#"<p id="‹mainMenu|sideList›">"#,
    "The winner took ‹9.5|9.8› s",
    "Retry in ‹300|500› ms",
    r#"<p id="row-‹10001|10002›">"#,
    r#"<img src="/img/‹product1|product2›.png">"#,
    r#"<img src="/img/hero-‹desktop|mobile›.png">"#,
    r#"<img src="data:image/png;base64,‹iVBORw0KGgoAAAANSUhEUgAA|R0lGODlhAQABAIAAAP8AAAAA›">"#,
    r#"<script src="/‹cart|shop›-BxK3a9Zq.js">"#,
    r#"<a href="/orders/‹1041|1042›">"#,
    r#"<a href="/posts/‹top-10-mugs-of-2025|top-12-teas-of-2026›">"#,
    r#"<a href="http://‹localhost|shop.test›:3000/">"#,
    r#"<div data-testid="‹checkoutSubmitButton|checkoutCancelButton›">"#,
    r#"<input name="token" value="‹first|second›">"#,
    r#"<input name="quantity" type="hidden" value="‹1|2›">"#,
    "Total: $‹54.00|45.00›",
    "Coupon ‹X7K2P9|Q4M8Z1›",
    "Card ‹4242424242424242|4000056655665556›",
    "Call ‹2025550143|2025550178›",
    "Due ‹2026-07-04|2026-07-05›",
    "Due ‹2026-07-04T10:00:00Z|2026-07-04T10:10:00Z›",
    "Due ‹2026-09-01T09:30:12Z|2026-09-01T09:40:31Z›",
    "Opens at ‹09:30:00|10:40:00›",
    "Lap ‹1:23:45|1:23:52›",
];

/// Returns the old run's file and the new run's.
fn sides(case: &str) -> [String; 2] {
    let marks = Regex::new(r"‹(.*?)\|(.*?)›").expect("a valid pattern");
    ["$1", "$2"].map(|side| marks.replace_all(case, side).into_owned())
}

/// Returns the changes that the diff reports for a case.
fn found(case: &str) -> Vec<Change> {
    let [old, new] = sides(case);
    changes(&old, &new)
}

#[test]
fn noise_is_passed_over_and_counted() {
    let options = Options::default();
    for case in NOISE {
        let [old, new] = sides(case);
        let mut differ = differ(&options);
        assert_eq!(differ.dom(&old, &new, &Standing::new()).fresh.count(), 0, "{case}");
        assert!(!differ.noise.counts().is_empty(), "{case}");
    }
}

#[test]
fn raw_shows_all_noise() {
    for [old, new] in NOISE.iter().copied().map(sides) {
        assert_ne!(dom_changes(&old, &new, &Options::raw()).count(), 0, "{old}");
    }
}

#[test]
fn content_that_resembles_noise_is_reported() {
    for case in CHANGES {
        assert_eq!(found(case).len(), 1, "{case}");
    }
}

#[test]
fn only_the_real_change_is_picked_out_beside_noise() {
    let [old, new] = sides(r#"<p class="css-‹1x2y3z4|9kq0wv› btn-‹primary|danger›">"#);
    let shown = dom_changes(&old, &new, &Options::default()).to_text();
    assert!(shown.ends_with("css-9kq0wv [-btn-primary-]{+btn-danger+}"), "{shown}");
}

#[test]
fn an_element_with_several_scopes_is_compared_by_their_number() {
    let page = |scopes| format!("<div ‹data-v-11aa11aa=\"\" data-v-55bb55bb=\"\"|{scopes}›>\n<p data-v-55bb55bb=\"\">");
    assert_eq!(found(&page(r#"data-v-55bb55bb="" data-v-99cc99cc="""#)).len(), 0);
    assert!(!found(&page(r#"data-v-55bb55bb="""#)).is_empty());
}

#[test]
fn a_reference_must_follow_the_id_that_it_names() {
    let form =
        |target| format!("<label for=\"‹:r1:|{target}›\">\n<input id=\"‹:r1:|:r5:›\">\n<input id=\"‹:r2:|:r6:›\">");
    assert_eq!(found(&form(":r5:")).len(), 0);
    for broken in [":r6:", ":r9:", ":r1:"] {
        let attributes: Vec<_> = found(&form(broken))
            .into_iter()
            .map(|change| change.attribute)
            .collect();
        assert_eq!(attributes, [Some("for".into())], "{broken}");
    }
}

#[test]
fn an_id_is_followed_wherever_it_is_mentioned() {
    let page = |target: &str| {
        let mentions = [
            "<a href=\"#panel-*\">",
            "<g clip-path=\"url(#panel-*)\">",
            "<script>\n  draw('panel-*')",
        ];
        mentions.join("\n").replace('*', target) + "\n<div id=\"panel-‹x7k2pq|m3b9zt›\">"
    };
    assert_eq!(found(&page("‹x7k2pq|m3b9zt›")).len(), 0);
    assert_eq!(found(&page("‹x7k2pq|h5c1vw›")).len(), 3);
}

#[test]
fn json_that_says_how_long_the_server_took_is_noise() {
    assert_eq!(
        json_changes(r#"{"took":3,"query_ms":1.5}"#, r#"{"took":9,"query_ms":0.25}"#),
        ""
    );
    assert_eq!(
        json_changes(r#"{"duration":3}"#, r#"{"duration":9}"#),
        "$.duration\n  [-3-]{+9+}"
    );
}

#[test]
fn two_ids_may_not_become_one() {
    assert_eq!(found("<input id=\"‹:r1:|:r5:›\">\n<input id=\"‹:r2:|:r5:›\">").len(), 1);
}

#[test]
fn one_element_that_takes_another_hashed_class_is_reported() {
    let page = "<p class=\"css-1x2y3z4\">\n<p class=\"css-‹1x2y3z4|9kq0wv›\">\n<p class=\"css-9kq0wv\">";
    assert_eq!(found(page).len(), 1);
}

/// A short hash can spell a word by chance, and is then reported. That has to be rare.
#[test]
fn hashes_drawn_as_each_tool_draws_them_are_noise_99_times_in_100() {
    const BASE64: &str = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_-";
    let hexadecimal = &BASE64[..16];
    let base36 = &BASE64[..36];
    let letters = &BASE64[10..62];
    let base62 = &BASE64[..62];
    // Each entry is a line with a `*` for the hash, the hash's alphabet, and its length.
    let tools = [
        (r#"<script src="/assets/index-*.js">"#, BASE64, 8),
        (r#"<script src="/chunk-*.js">"#, "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", 8),
        (r#"<script src="/main.*.js">"#, hexadecimal, 8),
        (r#"<script src="/chunks/page-*.js">"#, hexadecimal, 16),
        (r#"<script src="/_next/static/*/_buildManifest.js">"#, BASE64, 21),
        (r#"<link href="/assets/application-*.css">"#, hexadecimal, 64),
        (r#"<p class="css-*">"#, base36, 6),
        (r#"<p class="css-*-MuiButton-root">"#, base36, 7),
        (r#"<p class="sc-bdVaJa *">"#, letters, 6),
        (r#"<p class="Cart_total__*">"#, BASE64, 5),
        (r#"<p class="page-module__*__main">"#, BASE64, 6),
        (r#"<p class="_total_*_12">"#, base36, 5),
        (r#"<p class="total_*">"#, hexadecimal, 6),
        (r#"<p class="total-*">"#, hexadecimal, 8),
        (r#"<p id="*">"#, BASE64, 21),
        (r#"<p id="*">"#, base36, 13),
        (r#"<p data-key="*">"#, base62, 32),
        (r#"<a href="/download?signature=*">"#, hexadecimal, 40),
    ];
    for (line, alphabet, length) in tools {
        let letter = |seed| char::from(alphabet.as_bytes()[align::hash(seed) as usize % alphabet.len()]);
        let drawn = |seed| line.replace('*', &String::from_iter((0..length).map(|place| letter((seed, place)))));
        let reported = (0..500)
            .filter(|seed| !changes(&drawn(*seed), &drawn(seed + 500)).is_empty())
            .count();
        assert!(reported <= 5, "{line} was reported {reported} times in 500");
    }
}

/// Counts the changes in a case, for two one-minute runs that began at `starts` and have no recorded page clock.
fn changes_between(starts: [&str; 2], case: &str) -> usize {
    let options = Options::default();
    let manifest = crate::model::run::Manifest::default();
    let periods = starts.map(|start| {
        let start = humantime::parse_rfc3339(start).expect("a valid time");
        let since_epoch = start.duration_since(std::time::UNIX_EPOCH).expect("a time after 1970");
        let start = since_epoch.as_millis() as i64;
        Period {
            start,
            end: start + 60_000,
        }
    });
    let [old, new] = sides(case);
    let mut differ = differ(&options);
    differ.start_pair(
        periods,
        Rc::new(Evidence::between(periods.map(|period| (&manifest, period, &[][..])))),
    );
    differ.dom(&old, &new, &Standing::new()).fresh.count()
}

/// The starts of two runs between which the day, the month and the year all change.
const NEW_YEAR: [&str; 2] = ["2026-12-31T11:58:30Z", "2027-01-01T15:00:10Z"];

#[test]
fn a_servers_date_that_moved_with_the_runs_is_noise() {
    let cases = [
        "‹Dec. 31, 2026, 11:58 a.m.|Jan. 1, 2027, 3 p.m.›",
        "‹Dec. 31, 2026, 5:59 a.m.|Jan. 1, 2027, 9:01 a.m.› in Chicago",
        "‹Dec. 31, 2026, 10:58 p.m.|Jan. 2, 2027, 2 a.m.› in Sydney",
        "‹Thursday, December 31st|Friday, January 1st›",
        "‹jueves, 31 de diciembre de 2026|viernes, 1 de enero de 2027›",
        "‹31 декабря 2026|1 января 2027› г.",
        "Delivery by ‹14.01.2027|15.01.2027›",
        "‹Dec 24 – Dec 31|Dec 25 – Jan 1›",
        "Happy ‹Thursday|Friday›!",
        "© ‹2026|2027› Shop",
        "Saved at ‹11:58 AM|3:00 PM›",
        r#"<input value="‹2026-12-31|2027-01-01›">"#,
        r#"<input value="‹11:58:41|15:00:22›">"#,
        r#"<a href="/export/‹20261231115841|20270101150022›/">"#,
        r#"<a href="?joined__gte=‹2026-12-24|2026-12-25›+00%3A00%3A00%2B00%3A00&amp;lt=‹2027-01-01|2027-01-02›">"#,
        r#"<a href="?from=‹2026-12-01|2027-01-01›&amp;to=‹2027-01-01|2027-02-01›">"#,
        r#"<a href="?from=‹2026-01-01|2027-01-01›&amp;to=‹2027-01-01|2028-01-01›">"#,
    ];
    for case in cases {
        assert_eq!(changes_between(NEW_YEAR, case), 0, "{case}");
    }
}

#[test]
fn a_date_that_is_off_or_written_otherwise_is_a_change() {
    let cases = [
        "‹Dec. 31, 2026, 11:58 a.m.|Jan. 2, 2027, 3 p.m.›",
        "‹Dec. 31, 2026, 11:58 a.m.|Jan. 1, 2027, 4 p.m.›",
        "‹Dec. 31, 2026, 11:58 a.m.|Dec. 31, 2026, 3 p.m.›",
        "‹Dec 31, 2026|Jan 1, 2026›",
        "‹Dec 31, 2026|Jan 30, 2027›",
        "‹Thu Dec 31|Thu Jan 1›",
        "‹12/31/2026|2027-01-01›",
        "Saved at ‹11:58 AM|15:00›",
        "Delivery by ‹14.01.2027|16.01.2027›",
        "Happy ‹Thursday|Saturday›!",
        "Total: $‹1.02|1.03›",
        "Step ‹3/10|4/10›",
        "Trial: ‹14|15› days",
        "Version ‹1.2.3|1.2.4›",
        "Items: ‹31|1›",
    ];
    for case in cases {
        assert_ne!(changes_between(NEW_YEAR, case), 0, "{case}");
    }
    let one_day = ["2026-12-31T11:58:30Z", "2026-12-31T12:20:00Z"];
    for case in ["‹Dec|December› 31", "‹2026-12-31|2027-01-01›", "Opens at ‹9:00|09:00›"] {
        assert_eq!(changes_between(one_day, case), 1, "{case}");
    }
}
