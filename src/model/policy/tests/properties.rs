//! Checks properties of the policy that must be true for any settings and any request.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::super::Rule;
use super::super::lists::Production;
use super::*;

const HOSTS: &[&str] = &[
    "app.test",
    "prod.test",
    "a.prod.test",
    "localhost:81",
    "127.0.0.1:82",
    "10.0.0.1",
    "[::1]:81",
];
const PRODUCTION_SPELLINGS: &[&str] = &[
    "prod.test",
    "PROD.test.",
    "prod.test:8443",
    "user@prod.test",
    "ｐrod.test",
];

fn rule() -> impl Strategy<Value = String> {
    let verbs = select(&["read", "write", "any", "GET", "POST", "DELETE", "navigate", "upload"][..]);
    let hosts = prop_oneof![select(HOSTS), select(&["*", "*.test", "*.prod.test", "10.0.0.0/8"][..])];
    let rests = select(&["", "", "/a", "/a/*", "/*b", "/graphql", "/graphql#Add", "#a1"][..]);
    (verbs, hosts, rests).prop_map(|(verb, host, rest)| format!("{verb}({host}{rest})"))
}

/// Generates any settings except those that allow requests to production.
fn settings() -> impl Strategy<Value = String> {
    let switches = [
        "allow-mutations",
        "preset strict",
        "preset observe",
        "graphql */graphql",
        "ask-production",
    ];
    let setting = prop_oneof![
        3 => (select(&["allow", "allow", "allow", "ask", "deny", "drop"][..]), rule())
            .prop_map(|(list, rule)| format!("{list} {rule}")),
        2 => select(switches.to_vec()).prop_map(String::from),
    ];
    prop::collection::vec(setting, 0..6).prop_map(|settings| settings.join(";"))
}

fn request(hosts: &'static [&str]) -> impl Strategy<Value = String> {
    let methods = select(&["GET", "POST", "POST", "DELETE", "OPTIONS", "ARCHIVE"][..]);
    let paths = [
        "/",
        "/a",
        "/a/b",
        "/A//b/",
        "/a?_method=DELETE",
        "/graphql",
        "/graphql?query=mutation+Add%7Ba%7D",
    ];
    let rests = [
        "",
        "",
        "\nnext-action: a1",
        "\nx-forwarded-host: app.test",
        "\nsec-fetch-mode: navigate",
        "\naccess-control-request-method: POST",
        "\ncontent-type: application/json\n\n{\"query\":\"{ a }\"}",
        "\ncontent-type: application/json\n\n{\"query\":\"mutation Add { a }\"}",
    ];
    (methods, select(hosts), select(paths.to_vec()), select(rests.to_vec()))
        .prop_map(|(method, host, path, rest)| format!("{method} http://{host}{path}{rest}"))
}

/// Ranks how far a request can get: 0 if it is stopped, 1 if it needs a person's approval, and 2 if it passes.
fn reach(settings: &str, request: &str) -> u8 {
    match decision(&policy(settings), request).effect {
        Effect::Block | Effect::Drop => 0,
        Effect::Hold => 1,
        Effect::Allow => 2,
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000,
        rng_seed: RngSeed::Fixed(20_260_704),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn adding_a_deny_rule_never_lets_more_through(settings in settings(), rule in rule(), request in request(HOSTS)) {
        let stricter = format!("{settings}; deny {rule}");
        prop_assert!(reach(&stricter, &request) <= reach(&settings, &request));
    }

    #[test]
    fn only_a_production_approval_reaches_production(settings in settings(), request in request(PRODUCTION_SPELLINGS)) {
        let guarded = format!("{settings}; production prod.test");
        prop_assert!(reach(&guarded, &request) <= u8::from(settings.contains("ask-production")));
    }

    #[test]
    fn a_further_claim_never_widens_a_decision(
        settings in settings(),
        request in request(HOSTS),
        host in select(HOSTS),
        claim in select(&["host: HOST", "x-original-url: /a/b", "x-http-method-override: GET", "x-http-method: POST"][..]),
    ) {
        let (first_line, rest) = request.split_at(request.find('\n').unwrap_or(request.len()));
        let claiming = format!("{first_line}\n{}{rest}", claim.replace("HOST", host));
        prop_assert!(reach(&settings, &claiming) <= reach(&settings, &request));
    }

    #[test]
    fn the_remedy_lets_the_request_through(settings in settings(), request in request(HOSTS)) {
        let settings = format!("{settings}; production prod.test");
        if let Some(wanted) = decision(&policy(&settings), &request).suggested_rules {
            let added = wanted.iter().map(|wanted| format!(";{} {}", wanted.list.replace('_', "-"), wanted.rule));
            let remedied = settings + &added.collect::<String>();
            prop_assert_eq!(reach(&remedied, &request), 2, "{}", remedied);
        }
    }

    #[test]
    fn the_parser_never_panics_and_reads_back_what_it_prints(
        text in prop_oneof![
            "\\PC{0,40}",
            "(any|GET|read)\\((https?://|\\*\\.?|\\[|::1|\\]|10\\.0\\.0\\.0|/8|/200|a|é|%2[fe5]?|[:@#?/.!() \\\\]){0,10}\\)",
        ],
    ) {
        let _ = text.parse::<Production>();
        if let Ok(rule) = text.parse::<Rule>() {
            prop_assert_eq!(rule.to_string().parse::<Rule>().map(|again| again.to_string()), Ok(rule.to_string()));
        }
    }
}
