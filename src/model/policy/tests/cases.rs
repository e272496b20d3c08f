//! Checks the policy's decisions on example requests.

use serde_json::json;

use super::super::Effect::{Allow, Block, Drop, Hold};
use super::super::request::MAX_CLASSED_BODY;
use super::super::{DownloadedFile, Name, SendingPage};
use super::*;

const GRAPHQL: &str = "graphql app.test/graphql";

/// Returns the text of a JSON POST of `body` to the GraphQL endpoint.
fn posted(body: impl std::fmt::Display) -> String {
    format!("POST http://app.test/graphql\ncontent-type: application/json\n\n{body}")
}

/// Returns the text of a GET request for each of the space-separated `addresses`.
fn gets(addresses: &str) -> Vec<String> {
    addresses
        .split_whitespace()
        .map(|address| format!("GET http://{address}"))
        .collect()
}

#[test]
fn the_first_line_of_the_table_that_matches_decides() {
    let lines = [
        ("drop any(app.test)", Drop),
        ("deny write(*)", Block),
        ("production app.test", Block),
        ("ask POST(app.test/*)", Hold),
        ("allow write(app.test)", Allow),
    ];
    for first in 0..lines.len() {
        let settings: Vec<_> = lines[first..].iter().map(|(setting, _)| *setting).collect();
        expect(&settings.join(";"), lines[first].1, &["POST http://app.test/a"]);
    }
    expect(
        "",
        Allow,
        &[
            "GET http://app.test/",
            "HEAD http://app.test/",
            "OPTIONS http://app.test/",
            "GET ws://app.test/",
        ],
    );
    expect(
        "",
        Hold,
        &[
            "POST http://app.test/",
            "ARCHIVE http://app.test/",
            "get http://app.test/",
        ],
    );
    expect("preset strict", Hold, &["GET http://app.test/"]);
    assert!(decision(&policy("preset observe"), "POST http://app.test/").flagged);
}

#[test]
fn production_is_known_in_every_spelling() {
    let loopback = "localhost:81 LOCALHOST.:81 127.1:81 0x7f000001:81 2130706433:81 127.9.9.9:81 0.0.0.0:81 [::1]:81 \
        [::]:81 [::ffff:127.0.0.1]:81 app.localhost:81 user@localhost:81";
    expect("production 127.0.0.1:81", Block, &gets(loopback));
    expect("production 127.0.0.1:81", Allow, &gets("localhost:82"));
    expect(
        "production HTTPS://Bücher.Example./shop",
        Block,
        &gets("xn--bcher-kva.example BÜCHER.example.:8443"),
    );
    let wildcard = "production *.example.com; production !staging.example.com";
    expect(wildcard, Block, &gets("a.example.com a.staging.example.com"));
    expect(wildcard, Allow, &gets("staging.example.com example.com notexample.com"));
    let claims = [
        "host: prod.test",
        "x-forwarded-host: a.test, PROD.test.",
        "forwarded: for=a;host=\"prod.test\"",
    ];
    expect(
        "production prod.test",
        Block,
        &claims.map(|claim| format!("GET http://app.test/\n{claim}")),
    );
}

#[test]
fn a_localhost_subdomain_is_not_loopback_when_allowing() {
    expect(
        "allow write(localhost:81)",
        Allow,
        &["POST http://127.0.0.1:81/", "POST http://[::1]:81/"],
    );
    expect(
        "allow write(localhost:81)",
        Hold,
        &["POST http://app.localhost:81/", "POST http://localhost:82/"],
    );
}

#[test]
fn link_local_addresses_are_blocked_whatever_allows_them() {
    let addresses = "169.254.7.7 0xa9fe0707 [::ffff:169.254.7.7] [64:ff9b::a9fe:707] [fe80::1]";
    expect("allow any(*); preset observe", Block, &gets(addresses));
}

#[test]
fn the_addresses_behind_a_name_can_block_it_but_not_allow_it() {
    let after_dns = |settings: &str, method: &str, address: &str| {
        let policy = policy(settings);
        let mut facts = facts(&policy, &format!("{method} http://app.test:81/"));
        facts.set_addresses(&["192.0.2.1".parse().unwrap(), address.parse().unwrap()]);
        policy.decide(&facts, &[82]).effect
    };
    assert_eq!(after_dns("", "GET", "169.254.7.7"), Block);
    assert_eq!(after_dns("deny any(10.0.0.0/8)", "GET", "10.1.2.3"), Block);
    assert_eq!(after_dns("production 10.0.0.0/8", "GET", "::ffff:10.1.2.3"), Block);
    assert_eq!(after_dns("production localhost:81", "GET", "127.0.0.1"), Block);
    assert_eq!(after_dns("production 10.0.0.0/8", "GET", "192.0.2.2"), Allow);
    assert_eq!(after_dns("allow write(10.0.0.0/8)", "POST", "10.1.2.3"), Hold);
    expect("allow write(10.0.0.0/8)", Allow, &["POST http://10.1.2.3/"]);
    expect("loopback-only", Block, &gets("app.test 10.1.2.3 192.0.2.1"));
}

#[test]
fn a_public_page_reaches_local_addresses_only_by_rule() {
    let from_public = |settings: &str, request: &str| {
        let policy = policy(settings);
        let mut facts = facts(&policy, request);
        facts.from_public_page = true;
        policy.decide(&facts, &[]).effect
    };
    for request in gets("localhost 10.0.0.1 172.16.0.1 192.168.0.1 100.64.0.1 [fd00::1]") {
        assert_eq!(from_public("allow-mutations", &request), Block, "{request}");
        assert_eq!(from_public("allow read(*)", &request), Allow, "{request}");
    }
    assert_eq!(from_public("", "GET http://192.0.2.1/"), Allow);

    let sender = |headers: &str| with_request(&format!("GET http://10.0.0.1/\n{headers}"), |request| request.sender());
    let page = || SendingPage::On(Name::Domain("news.test".into()));
    assert_eq!(sender("referer: https://news.test/"), page());
    assert_eq!(
        sender("referer: https://news.test/\nsec-fetch-mode: navigate\nsec-fetch-dest: iframe"),
        page()
    );
    assert_eq!(
        sender("origin: https://news.test\nupgrade-insecure-requests: 1"),
        page()
    );
    assert_eq!(
        sender("referer: https://news.test/\nsec-fetch-dest: document"),
        SendingPage::Exempt
    );
    assert_eq!(sender("origin: null"), SendingPage::Hidden);
    assert_eq!(sender("sec-fetch-site: cross-site"), SendingPage::Hidden);
}

#[test]
fn no_spelling_of_a_path_escapes_a_deny_rule_or_borrows_an_allow_rule() {
    let paths = "/admin/x /ADMIN/x //admin//x /%61dmin/x /%2561dmin/x /a/../admin/x /a/%2e%2e/admin/x /a/..;/admin/x \
        /admin;v=1/x /admin%2fx /admin\\x /./admin/x /a%2f..%2fadmin/x";
    let requests: Vec<_> = paths
        .split_whitespace()
        .map(|path| format!("POST http://app.test{path}"))
        .collect();
    expect("deny any(app.test/admin/*); allow-mutations", Block, &requests);
    expect("allow POST(app.test/a/*)", Hold, &requests);
    expect(
        "deny any(app.test/admin/*)",
        Block,
        &["GET http://app.test/\nx-original-url: /admin/x"],
    );
    expect(
        "allow POST(app.test/cart)",
        Allow,
        &["POST http://app.test/cart?x=/admin", "POST http://app.test/%63art"],
    );
    expect(
        "allow POST(app.test/cart)",
        Hold,
        &["POST http://app.test/cart/x", "POST http://app.test/carts"],
    );
}

#[test]
fn a_method_override_is_judged_as_that_method_too() {
    let overrides = [
        "?_method=delete",
        "?a=1;%5Fmethod=DELETE",
        "\nx-http-method-override: DELETE",
        "\nx_http_method: delete",
        "\ncontent-type: application/x-www-form-urlencoded\n\na=1&_method=DELETE",
        "\ncontent-type: application/json\n\n{\"\\u005fmethod\": \"DELETE\"}",
        "\ncontent-type: multipart/form-data; boundary=b\n\n--b\r\nContent-Disposition: form-data; name=\"_method\"\r\n\r\nDELETE\r\n--b--",
    ];
    let posts = overrides.map(|rest| format!("POST http://app.test/a{rest}"));
    expect("allow POST(app.test)", Hold, &posts);
    expect("allow-mutations; deny DELETE(*)", Block, &posts);
    expect("allow write(app.test)", Allow, &posts);
    expect(
        "allow GET(app.test)",
        Hold,
        &posts[..4]
            .iter()
            .map(|post| post.replace("POST", "GET"))
            .collect::<Vec<_>>(),
    );
}

#[test]
fn a_long_form_could_hide_an_override_but_a_long_file_passes() {
    let padding = "x".repeat(MAX_CLASSED_BODY);
    let settings = "allow POST(app.test); deny DELETE(*)";
    expect(settings, Block, &[format!("POST http://app.test/\n\na={padding}")]);
    expect(
        "allow POST(app.test)",
        Hold,
        &[format!("POST http://app.test/\n\na={padding}")],
    );
    let multipart = "POST http://app.test/\ncontent-type: multipart/form-data; boundary=b";
    expect(
        settings,
        Allow,
        &[
            format!("POST http://app.test/\n\nx{padding}"),
            format!("{multipart}\n\n--b{padding}"),
        ],
    );
}

#[test]
fn graphql_is_classed_by_the_operation_that_would_run() {
    let two = "query Look { a } mutation Wipe { b }";
    let reads = [
        posted(json!({ "query": "{ a(text: \"mutation { b }\") }" })),
        posted(json!({ "query": two, "operationName": "Look" })),
        posted(json!([{ "query": "{ a }" }, { "query": "query mutation { a }" }])),
        "GET http://app.test/graphql?query=%7Ba%7D".into(),
        "POST http://app.test/graphql\ncontent-type: application/graphql\n\n{ a }".into(),
    ];
    expect(GRAPHQL, Allow, &reads);
    expect("", Hold, &reads[..3]);
    let writes = [
        posted(json!({ "query": "# query\rmutation { b }" })),
        posted(json!({ "query": two })),
        posted(json!({ "query": two, "operationName": "Wipe" })),
        posted(json!({ "query": "mutation Look { b }", "operationName": "Look" })),
        posted(json!([{ "query": "{ a }" }, { "query": "mutation { b }" }])),
        posted(json!({ "extensions": { "persistedQuery": { "sha256Hash": "ab" } } })),
        posted(r#"{"query": "mutation { b }", "query": "{ a }"}"#),
        posted(json!({ "query": format!("{}{}", "{ a ".repeat(5000), "}".repeat(5000)) })),
        posted(json!({ "query": format!("{{ a(b: {}) }}", "[".repeat(100_000)) })),
        posted(json!({ "query": format!("query ($a: {}) {{ a }}", "[".repeat(100_000)) })),
        posted("[".repeat(100_000)),
        posted(json!({ "query": "{ a }", "variables": { "a": "x".repeat(MAX_CLASSED_BODY) } })),
        posted(json!({ "query": "{ a }" })).replace("/graphql", "/graphql?query=mutation%7Bb%7D"),
        "GET http://app.test/GraphQL/?query=mutation%7Bb%7D".into(),
    ];
    expect(GRAPHQL, Hold, &writes);
}

#[test]
fn a_rule_for_one_operation_covers_no_other() {
    let settings = format!("{GRAPHQL}; allow write(app.test/graphql#Add)");
    let add = json!({ "query": "mutation Add { a }" });
    let wipe = json!({ "query": "mutation Wipe { b }" });
    expect(
        &settings,
        Allow,
        &[posted(&add), posted(json!([add, { "query": "{ a }" }]))],
    );
    expect(
        &settings,
        Hold,
        &[posted(&wipe), posted(json!([add, wipe])), posted("{")],
    );
    expect(
        "allow-mutations; deny write(app.test/graphql#Wipe)",
        Block,
        &[posted(&wipe), posted("{")],
    );
    expect(
        "allow POST(app.test/#a1)",
        Allow,
        &["POST http://app.test/\nnext-action: a1"],
    );
    expect(
        "allow POST(app.test/#a1)",
        Hold,
        &["POST http://app.test/\nnext-action: b2", "POST http://app.test/"],
    );
}

#[test]
fn only_upkeep_and_queries_are_not_writes_on_a_socket() {
    let policy = policy(GRAPHQL);
    let subscribe = |query: &str| json!({ "type": "subscribe", "payload": { "query": query } }).to_string();
    let vite = "/\nsec-websocket-protocol: vite-hmr";
    for (socket, message, is_write) in [
        ("/socket.io/?EIO=4", "3", false),
        ("/socket.io/?EIO=4", r#"42["wipe"]"#, true),
        ("/chat", "3", true),
        ("/live", r#"[null,"1","phoenix","heartbeat",{}]"#, false),
        ("/live", r#"[null,"1","room","heartbeat",{}]"#, true),
        (vite, r#"{"type":"ping"}"#, false),
        (vite, r#"{"type":"custom","event":"wipe"}"#, true),
        ("/chat", r#"{"type":"ping"}"#, true),
        ("/_next/webpack-hmr", r#"{"event":"ping","page":"/"}"#, false),
        ("/graphql", r#"{"type":"connection_init"}"#, false),
        ("/graphql", &subscribe("subscription { a }"), false),
        ("/graphql", &subscribe("mutation { a }"), true),
        ("/chat", &subscribe("{ a }"), true),
    ] {
        let opening = format!("GET ws://app.test{socket}");
        let facts = with_request(&opening, |opening| {
            Facts::of_message(opening, message.as_bytes(), &policy)
        });
        assert_eq!(
            facts.is_some_and(|facts| facts.is_write()),
            is_write,
            "{message} on {socket}"
        );
    }
}

#[test]
fn background_traffic_is_told_by_host_and_path() {
    expect(
        "loopback-only",
        Drop,
        &["POST https://accounts.google.com/ListAccounts?json=standard"],
    );
    expect(
        "",
        Hold,
        &[
            "POST https://accounts.google.com/signin",
            "POST https://app.test/ListAccounts",
        ],
    );
}

#[test]
fn programs_and_sign_in_pages_need_a_rule_that_names_their_very_host() {
    let named = |name| DownloadedFile {
        name,
        ..DownloadedFile::default()
    };
    let file = Url::parse("https://a.cdn.test/x").unwrap();
    let page = Url::parse("https://acme.okta.com/").unwrap();
    for (settings, effect) in [
        ("", Block),
        ("allow any(*); allow any(*.okta.com); allow any(*.cdn.test)", Block),
        ("allow read(acme.okta.com); allow read(a.cdn.test)", Block),
        ("allow any(acme.okta.com); allow download(a.cdn.test)", Allow),
    ] {
        assert_eq!(
            policy(settings)
                .decide_download(&file, named("Setup.EXE"), false)
                .effect,
            effect,
            "{settings}"
        );
        assert_eq!(policy(settings).decide_input(&page, true).effect, effect, "{settings}");
    }
    assert_eq!(
        policy("").decide_download(&file, named("report.pdf"), true).effect,
        Allow
    );
    for name in ["page.HTML", "logo.svg", "feed.xml", "app.wasm"] {
        let effects = [false, true].map(|is_agent| policy("").decide_download(&file, named(name), is_agent).effect);
        assert_eq!(effects, [Allow, Block], "{name}");
    }
    assert_eq!(policy("").decide_input(&page, false).effect, Allow);
}

#[test]
fn each_procedure_of_a_trpc_batch_is_judged() {
    let batches = ["/trpc/audit.log,user.delete", "/trpc/user.delete%2Caudit.log?batch=1"];
    let batches = batches.map(|target| format!("POST http://app.test{target}"));
    expect("allow-mutations; deny any(app.test/trpc/user.delete)", Block, &batches);
    expect("allow POST(app.test/trpc/audit.*)", Hold, &batches);
    expect(
        "allow POST(app.test/trpc/audit.log); allow POST(app.test/trpc/user.delete)",
        Allow,
        &batches,
    );
    expect("allow POST(app.test/trpc/audit.log,user.delete)", Allow, &batches[..1]);
    expect(
        "deny any(app.test/api/user.list)",
        Block,
        &gets("app.test/api/post.list,user.list?batch=1"),
    );
    expect(
        "allow POST(app.test/map/1.5*)",
        Allow,
        &["POST http://app.test/map/1.5,2.5"],
    );
    let remedy = decision(&policy("allow POST(app.test/trpc/audit.*)"), &batches[0]).remedy();
    assert_eq!(remedy.unwrap(), "--allow 'POST(app.test/trpc/user.delete)'");
}

#[test]
fn each_method_of_a_json_rpc_batch_is_judged() {
    let batch = |methods: &[&str]| {
        let calls: Vec<_> = methods
            .iter()
            .map(|method| json!({ "jsonrpc": "2.0", "method": method }))
            .collect();
        [format!(
            "POST http://app.test/rpc\ncontent-type: application/json\n\n{}",
            json!(calls)
        )]
    };
    let denying = "allow-mutations; deny any(app.test/rpc#user/delete)";
    expect(denying, Block, &batch(&["log", "user/delete"]));
    expect(denying, Allow, &batch(&["log", "list"]));
    expect("allow POST(app.test/rpc#log)", Allow, &batch(&["log", "log"]));
    expect("allow POST(app.test/rpc#log)", Hold, &batch(&["log", "user/delete"]));
    let twice = r#"{"jsonrpc":"2.0","method":"log","method":"user/delete"}"#;
    expect(
        denying,
        Block,
        &[format!(
            "POST http://app.test/rpc\ncontent-type: application/json\n\n{twice}"
        )],
    );
}

#[test]
fn a_link_with_a_record_and_a_destructive_verb_is_a_write() {
    let writes = "/posts/7/delete /posts/7/delete/ /posts/delete/7 /wp-admin/post.php?post=7&action=trash \
        /delete.php?id=7 /users/deleteUser?userId=12 /list?delete=7 /posts/7?action=destroy /orders/ORD-1042/cancel \
        /keys/0b9e4f6a-3c1d-4e7b-9a55-2f8d6c1e0a47/revoke /index.php?task=item.remove&cid=3 /posts/7/%64elete \
        /users/alice/delete /posts/my-first-post/delete";
    let reads = "/docs/api/delete /docs/v2/delete /docs/3.2/delete /icons/24/delete.svg /search?q=delete&page=2 \
        /log?action=delete&page=2 /posts/7/edit /blog/2024/how-to-delete-an-account /trash?page=2 /app?disable_cache=1 \
        /posts?status=trash&author=7 /checkout/cancel?session_id=cs_test_a1b2c3d4 /src/delete.js?t=1783157400123 \
        /blog/2024/05/remove-background /docs/methods/collection/delete /settings/account/delete";
    let at_app = |targets: &str| {
        Vec::from_iter(
            targets
                .split_whitespace()
                .map(|target| format!("GET http://app.test{target}")),
        )
    };
    expect("", Hold, &at_app(writes));
    expect("allow read(app.test)", Hold, &at_app(writes));
    expect("allow GET(app.test)", Allow, &at_app(writes));
    expect("allow write(app.test)", Allow, &at_app(writes));
    expect("", Allow, &at_app(reads));
    expect("allow GET(app.test)", Hold, &at_app("/posts/7/delete?_method=DELETE"));
    let remedy = decision(&policy(""), "GET http://app.test/posts/7/delete").remedy();
    assert_eq!(remedy.unwrap(), "--allow 'GET(app.test/posts/7/delete)'");
}

#[test]
fn a_regex_target_meets_every_spelling_of_a_path() {
    let deny = r"deny any(regex:(www\.)?app\.test/admin/\d+); deny any(regex:localhost:\d+/a b)";
    let spellings = "app.test/admin/7 WWW.app.test./Admin/7/ app.test:80//%61dmin/7?x app.test/x/../admin/7;y \
        app.test/admin%252F7 app.test:81/admin/7 127.0.0.1:81/a%20b";
    expect(deny, Block, &gets(spellings));
    expect(
        deny,
        Allow,
        &gets("app.test/admin/7/edit myapp.test/admin/7 b.test/app.test/admin/7"),
    );

    let allow = r"allow POST(regex:localhost:\d+/(cart|café)/[^/]+)";
    let posts = |addresses: &str| Vec::from_iter(addresses.split(' ').map(|address| format!("POST http://{address}")));
    expect(
        allow,
        Allow,
        &posts("localhost:3000/cart/7?x=/ 127.0.0.1:81/cart/A localhost:81/caf%C3%A9/7"),
    );
    expect(
        allow,
        Hold,
        &posts("localhost:81/Cart/7 localhost:81/cart/a%2Fb localhost:81/cart/.. a.localhost:81/cart/7"),
    );

    for invalid in [
        "any(regex:a)|(b)",
        "any(regex:)",
        "any(regex:^/admin/.*)",
        "any(regex:https://a/.*)",
    ] {
        assert!(invalid.parse::<super::super::Rule>().is_err(), "{invalid}");
    }
}

#[test]
fn a_proposal_outlasts_ports_ids_and_builds() {
    let exact = [
        "POST(127.0.0.1:41234/api/v2/cart)",
        "POST(localhost:5/api/v2/cart)",
        "PUT(localhost:5/users/17/posts/7c9e6679-7425-40de-944b-e07fc1f90ae7)",
        "POST(localhost:5/#7f3a9c0b1d2e4f5a6b7c8d9e0f1a2b3c4d5e6f7a8b)",
        "POST(shop.test:5/graphql#AddToCart)",
        "DELETE(localhost:5/7)",
    ];
    assert_eq!(
        super::super::lasting_rules(&exact.map(|rule| rule.parse().unwrap())),
        [
            r"DELETE(regex:localhost(:\d+)?/[^/]+)",
            "POST(localhost/)",
            "POST(localhost/api/v2/cart)",
            "POST(shop.test/graphql#AddToCart)",
            "PUT(localhost/users/*/posts/*)"
        ]
    );
}

#[test]
fn only_a_local_dev_server_maps_a_stack_without_a_rule() {
    let path = "/__nextjs_original-stack-frames";
    expect("", Allow, &[format!("POST http://localhost:3000{path}")]);
    expect(
        "",
        Hold,
        &[
            format!("POST http://app.test{path}"),
            format!("POST http://localhost:3000{path}\nnext-action: 7f3a"),
            format!("POST http://localhost:3000{path}\nx-original-url: /orders"),
            format!("POST http://localhost:3000{path}?_method=DELETE"),
        ],
    );
}
