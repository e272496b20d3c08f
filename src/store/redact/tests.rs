//! Example-based tests of redaction. In an example, `«…»` encloses what must be redacted, and the rest must not change.
//!
//! Every secret here is made up.

mod properties;

use super::*;
use crate::model::run::without_marker_numbers;

/// The header and claims of a JWT, without its signature.
const JWT_START: &str = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiI0MiJ9";

fn body(redactor: &Redactor, text: &str, media_type: &str, flow: Flow) -> String {
    String::from_utf8_lossy(&redactor.body(text.as_bytes(), Some(media_type), flow)).into_owned()
}

fn unnumbered(text: &str) -> String {
    String::from_utf8_lossy(&without_marker_numbers(text.as_bytes())).into_owned()
}

/// Asserts that exactly the marked parts of each example are redacted, and that a second pass changes nothing.
fn check(examples: &[&str], redact: impl Fn(&Redactor, &str) -> String) {
    let marked = regex::Regex::new("(?s)«.*?»").unwrap();
    let mut wrong = String::new();
    for example in examples {
        let expected = marked.replace_all(example, "REDACTED");
        let once = redact(&Redactor::default(), &example.replace(['«', '»'], ""));
        let twice = redact(&Redactor::default(), &once);
        if unnumbered(&once) != expected || twice != once {
            wrong += &format!("{example}\n  gave {once}\n  then {twice}\n");
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}

fn check_bodies(media_type: &str, flow: Flow, examples: &[&str]) {
    check(examples, |redactor, text| body(redactor, text, media_type, flow));
}

#[test]
fn what_a_client_sends_under_a_secrets_name_goes_in_every_format() {
    check_bodies(
        "",
        Flow::Sent,
        &[
            "card%5Bcvc%5D=«123»&card%5Bexp%5D=1230",
            "code=«SplxlOBeZQQYbYS6WxSbIA»&code_verifier=«dBjftJeZ»&grant_type=password",
            "user%5Bpassword%5D=«a+b%26c»&x=1",
            "SAMLResponse=«PHNhbWxwOlJlc3BvbnNlIHhtbG5z%2B»&RelayState=home",
            "--edge\r\nContent-Disposition: form-data; name=\"password\"\r\nContent-Type: text/plain\r\n\r\n«abc»\r\n\
         --edge\r\nContent-Disposition: form-data; name=\"note\"\r\n\r\n{\"pin\":\"«12»\"}\r\n--edge--\r\n",
            "{\"user\":\"a\",\"password\":\t\"«x\\\"y»\"}",
            r#"{"passwordRepeat":"«a»","user_pass":"«b»","cardCvc":"«123»","otpCode":"«9»","signingKey":"«k»","APIKEY2":"«z»"}"#,
            r#"[{"name":"password","value":"«tea»"},{"name":"city","value":"Oslo"},["X-Api-Key","«k3y-0f-m1ne»"]]"#,
            r#"{"credentials":{"user":"ada","phrase":"«open5esame»"},"n":"c","max_tokens":128000,"showPassword":true}"#,
            r#"{"inner":"{\"apiKey\":\"«abc»\"}","pass\u0077ord":"«abc»"}"#,
            r#"42["login",{"token":"«abc»"}]"#,
            r#"<a xmlns:wsse="urn:x"><wsse:Password Type="x">«abc»</wsse:Password><p key="secret">«d&amp;e»</p><b>c</b></a>"#,
            "<f><name>password</name><value><![CDATA[«abc»]]></value></f>",
            "user: ada\nsecret: |\n  «first line\n  second line»\nauth:\n  password: '«é b»' # a comment\nport: 80\n",
        ],
    );
}

#[test]
fn secrets_go_from_within_escapes_and_addresses() {
    check_bodies(
        "",
        Flow::Received,
        &[
            "https://a.test/?q=1&access_token=«abc»#top",
            "https://a.test/#id_token=«abc»&state=1",
            "https://a.test/in?next=%2Fcb%3Faccess_token%3D«abc»%26b%3D1&c=2",
            "/?v=%7B%22token%22%3A%22«abc»%22%7D",
            "/cart;jsessionid=«A1B2»?page=2",
            "https://b.test/f.png?X-Goog-Signature=«0f3a9c77e2b04d13aa51»&X-Amz-Credential=«a%2Fb»&w=200",
            "http://me:«abc»@proxy.test:8/",
            r#"{"url":"https:\/\/a.test\/?a=1\u0026token=«ab\/c»\u0026b=2"}"#,
            r#"<div data-props="{&#34;token&#34;:&#34;«abc123»&#34;}">"#,
            "event: hello\ndata: {\"token\":\ndata: \"«abc123»\"}\n\ndata: [DONE]\n",
            "{\"a\":1}\n{\"secret\":\"«abc123»\"}\n",
            "{token: '«abc123»', n: 1}",
            r#"{"n":[1,2],"session":{"access_token":"«abc123»","list":[{"password":"«cut 0ff-he»"#,
            r#"{"tokens":{"access":"«abc123»","type":"v2beta"},"recovery_codes":["«ab-12»","«cd-34»"]}"#,
        ],
    );
}

#[test]
fn some_secrets_are_known_by_their_shape() {
    let key = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC".repeat(2);
    let token = ["ghp", &"a1B2".repeat(9)].join("_");
    let pem = |line_end| {
        format!("-----BEGIN PRIVATE KEY-----{line_end}«{key}{line_end}AB==»{line_end}-----END PRIVATE KEY-----")
    };
    check_bodies(
        "",
        Flow::Received,
        &[
            &pem("\n"),
            &format!(r#"{{"file":"{}"}}"#, pem(r"\n")),
            &format!("cloned with «{token}»."),
            &format!(r#"{{"a":"{JWT_START}.«c2lnbmF0dXJl»","token":"Bearer {JWT_START}.«c2lnbmF0dXJm»"}}"#),
            r#"{"note":"paid with «4242 4242 4242 4242»","order":"4242424242424241","userId":"4000056655665556"}"#,
        ],
    );
}

#[test]
fn data_under_a_secrets_name_stays_in_a_response() {
    check_bodies(
        "application/json",
        Flow::Received,
        &[
            r#"{"password":["must be at least 8 characters"],"errors":{"token":"expired"}}"#,
            r#"{"pass":12,"fail":3,"total_tokens":1500,"token":null,"hasPassword":true,"password":false}"#,
            r#"{"tokens":[{"symbol":"ETH","hash":"9f8e7d6c5b4a39281706"}],"token":"USDC","token_type":"Bearer"}"#,
            r#"{"password":"Passwort","secret":"Contraseña","newPassword":"新しいパスワード","pin":"Pin to top"}"#,
            r#"{"password":"/account/password","secret":"********","apiKey":"settings.api.key","fields":["password","email"]}"#,
            r#"{"key":"9f8e7d6c5b4a39281706","code":"E1234","author":"Ada","compass":"n0rth1","pinned":"a1b2c3d4"}"#,
        ],
    );
}

#[test]
fn an_odd_content_type_does_not_spare_a_body() {
    for content_type in [
        "application/json; name=fonts.json",
        "application/json;;",
        "json",
        "a/b, application/json",
    ] {
        check_bodies(content_type, Flow::Received, &[r#"{"token":"«abc123»"}"#]);
    }
}

#[test]
fn a_page_loses_its_secret_fields_and_keeps_its_words_and_code() {
    check_bodies(
        "text/html",
        Flow::Received,
        &[
            r#"<input name="csrf_token" value="«abc»"><input value='«abc»' type=password><input value=abc><input name=pin value=«12»>"#,
            r#"<meta name="csrf-token" content="«abc»"><textarea aria-label="Private key">«abc»</textarea>"#,
            r#"<input type="checkbox" name="remember_token" value="yes"><input name="password" placeholder="Password"> Your password"#,
            r#"<label for="password">Password: required</label><a href="/?code=LAUNCH15&amp;token=">x</a> <b id="password">Hello</b>"#,
            r#"<script>input.type = shown ? "password" : "text"; const token=next(); go(`?token=${token}`)</script>"#,
            r#"<script>window.state = {"user":{"token":"«abc123»"}}; const o = { apiKey: '«abcd1234»' }</script>"#,
        ],
    );
    check_bodies("text/javascript", Flow::Received, &[r#"a={token:"abc12345"}"#]);
}

#[test]
fn headers_lose_their_credentials_and_keep_the_rest() {
    let examples = [
        "X-Auth: «abc»",
        "Ocp-Apim-Subscription-Key: «abc»",
        "X-Goog-Signature: «0f3a9c77e2b04d13aa51»",
        &format!("Authorization: Bearer {JWT_START}.«c2lnbmF0dXJl»"),
        "Sec-WebSocket-Protocol: graphql-transport-ws, v12.stomp, bearer.«9f8e7d6c5b4a39281706»",
        "Set-Cookie: sid=«abc»; Path=/",
        "Cookie: build=release-2026.12.26; theme=dark; u=«9f8e7d6c»; _app_session=«tea»; sidebar=open; resident_login=«oolong»",
        "Location: /cb?code=«4f9a0c2e7b1d4e6f8a»&promo=1",
        "Idempotency-Key: 9f8e7d6c5b4a39281706",
        "Access-Control-Allow-Credentials: true",
    ];
    check(&examples, |redactor, line| {
        let mut headers = Vec::from_iter(line.split_once(": ").map(|(name, value)| (name.into(), value.into())));
        redactor.headers(&mut headers);
        format!("{}: {}", headers[0].0, headers[0].1)
    });
}

#[test]
fn a_command_loses_its_credentials_even_within_a_shell() {
    let examples = [
        "curl|-u|bob:«tea»|-H|Cookie: sid=«abc»|--header=X-Api-Key: «abc»|http://a.test/",
        "sh|-c|curl --user bob:«tea» -H 'Authorization: Bearer «abc»' && echo done",
        "env|API_TOKEN=«abc»|agent|--api-key|«abc»|--max-tokens|5000|--password=«x y»",
    ];
    check(&examples, |redactor, line| {
        redactor
            .command(&line.split('|').map(Into::into).collect::<Vec<_>>())
            .join("|")
    });
}

#[test]
fn markers_tell_values_apart_and_a_number_becomes_one() {
    let sent = r#"{"pin":1234,"again":{"pin":"1234"},"otp":4321,"q":"{\"cvc\":999}"}"#;
    assert_eq!(
        body(&Redactor::default(), sent, "application/json", Flow::Sent),
        r#"{"pin":"REDACTED_1","again":{"pin":"REDACTED_1"},"otp":"REDACTED_2","q":"{\"cvc\":\"REDACTED_3\"}"}"#
    );
}

#[test]
fn settings_add_names_and_exempt_them() {
    let redactor = Redactor::new(Names::new(&["badge_no".into()], &["page-token".into()]), 0);
    let received = r#"{"staffBadgeNo":"Blue","nextPageToken":"abc123","token":"abc124"}"#;
    assert_eq!(
        body(&redactor, received, "", Flow::Received),
        r#"{"staffBadgeNo":"REDACTED_1","nextPageToken":"abc123","token":"REDACTED_2"}"#
    );
}

#[test]
fn binary_content_keeps_its_length() {
    let redactor = Redactor::default();
    redactor.learn("s3cr3t-value");
    redactor.learn("k3y5");
    for (given, expected) in [
        (
            &b"\xff\x0cs3cr3t-value\x04k3y5"[..],
            &b"\xff\x0c__REDACTED_1\x04REDA"[..],
        ),
        (
            b"\0\x24{\"token\":\"abcdefghij12\",\"pin\":1234}",
            b"\0\x24{\"token\":\"__REDACTED_3\",\"pin\":   0}",
        ),
    ] {
        assert_eq!(&**redactor.body(given, None, Flow::Sent), expected);
    }
}

#[test]
fn a_typed_password_is_found_in_other_spellings_but_its_first_half_is_not() {
    let redactor = Redactor::default();
    let password = "password <&\"1";
    for end in 1..=password.len() {
        redactor.learn_typed(&password[..end], Typed::Secret, &["p".into()]);
    }
    let shown = redactor.text(r#"password%20%3C%26%221 password+%3C%26%221 password <&\"1 password <"#);
    assert_eq!(unnumbered(&shown), "REDACTED REDACTED REDACTED password <");
    assert_eq!(unnumbered(&body(&redactor, "p=abc", "", Flow::Sent)), "p=REDACTED");
    assert!(!redactor.has_ordinary_word());
}

#[test]
fn a_credential_is_not_forgotten_for_the_many_that_came_after_it() {
    let redactor = Redactor::default();
    redactor.headers(&mut vec![("Set-Cookie".into(), "sid=9f8e7d6c5b4a39281706".into())]);
    let signed: Vec<_> = (0..3000)
        .map(|at| format!("https://a.test/{at}?sig=0f3a9c77e2b04d13{at}x"))
        .collect();
    let cleaned = body(&redactor, &serde_json::json!(signed).to_string(), "", Flow::Received);
    assert!(!cleaned.contains("0f3a9c77"));
    assert_eq!(
        redactor.text("/9f8e7d6c5b4a39281706/0f3a9c77e2b04d130x"),
        "/REDACTED_1/REDACTED_2"
    );
}

#[test]
fn a_token_goes_from_the_path_of_a_link_that_lets_its_holder_in() {
    let examples = [
        "https://a.test/reset-password/«Zk81hQp0x7Lm2»?lang=en",
        "Open /accounts/reset/MQ/«c8x0a1-9f8e7d6c5b4a39281706f5e4d3c2b1a0»/ today.",
        r#"{"link":"https:\/\/a.test\/invite\/«0b9e4f6a-3c1d-4e7b-9a55-2f8d6c1e0a47»"}"#,
        "/email/verify/42/«9f8e7d6c5b4a3928». /passwords/«9f8e7d6c5b4a3929»/edit",
        "/help/reset-guides/how-to-reset-2fa-in-v2 /confirmation/order-20261231-0042",
        "/reset-password/done /invites/1042/accept /verify/step2 /css/reset/9f8e7d6c5b4a3928.css /posts/9f8e7d6c5b4a3928",
    ];
    check_bodies("", Flow::Received, &examples);
}

#[test]
fn a_column_is_judged_by_its_header() {
    let examples = [
        "name,password,plan\r\nann,«Marzipan»,pro\r\n\"Bo, b\",\"«a \"\"b\"\", c»\",free\r\ncy,none,free",
        "\u{feff}API key;owner\n«9f8e7d»;ann1\n",
        "symbol\ttoken\tpass\nE\tUSDC\t12\n",
        "<table><thead><tr><td></td><th>Id<th><a>Password</a> ▲</thead><tr><td colspan=2>a1b2c3<td><b>«x9y8z7»</b> <a>reveal</a></table>a1b2",
        "<table><tr><th>Token<th>Pass<th>Password<tr><td>wstETH<td>12/15<td>2026-12-31<tr><td>«9f8e7d6c5b»<td>95%<td>sk_****1a2b</table>",
        "<table><thead><tr><th>Key<th>User<th>Made</thead><tbody><tr><th><a>«0a1b2c3d4e5f60718293»</a><td>ann<td>now<tr><th>MAX_RETRIES_PER_HOUR_2<td><td></table>",
        "<table><tr><th>Host<td>db1<tr><th>Client secret<td>«x9y8z7»<tr><th>Password<td>Never changed</table>",
        "<dl><dt>User<dd>ann1<dt>Token<dd>«x9y8z7»</dl>",
        "<div role=grid><div role=row><div role=columnheader>Name</div><div role=columnheader><div>Token</div></div></div>\
         <div role=row><div role=gridcell>ci1</div><div role=gridcell><div></div><div>«x9y8z7»</div></div></div></div>a1b2",
    ];
    check_bodies("", Flow::Received, &examples);
}

#[test]
fn a_flat_payload_loses_the_values_that_its_secret_names_point_at() {
    // The index 150 is long enough to pass for a secret under `password`, but must be left alone.
    let far = format!(r#"[{{"password":150}},{}"«x9y8z7»"]"#, "0,".repeat(149));
    let examples = [
        r#"[["ShallowReactive",1],{"refreshToken":2,"id":4,"gone":-1},["Ref",3],"«x9y8z7»","a1b2c3"]"#,
        r#"{"type":"success","data":"[{\"recoveryCodes\":1},[2,3],\"«ab-12»\",\"«cd-34»\"]"}"#,
        r#"[{"_1":2,"_3":4},"apiKey","«x9y8z7»","name","a1b2c3"]"#,
        r#"[{"pin":"«1234»"},"a1b2c3"]"#,
        &far,
    ];
    check_bodies("", Flow::Received, &examples);
}

#[test]
fn a_short_typed_secret_goes_as_a_whole_word() {
    let redactor = Redactor::default();
    for typed in ["9041", "ab12cd", "monkey", "admin"] {
        redactor.learn_typed(typed, Typed::Secret, &[]);
    }
    let shown = redactor.text("9041 19041 3.9041 #9041 /ab12cd/ xab12cd monkey, monkeys /admin");
    assert_eq!(
        unnumbered(&shown),
        "REDACTED 19041 3.9041 #9041 /REDACTED/ xab12cd REDACTED, monkeys /admin"
    );
    let script = body(
        &redactor,
        "wait(9041, monkey, 'ab12cd')",
        "text/javascript",
        Flow::Received,
    );
    assert_eq!(unnumbered(&script), "wait(9041, monkey, 'REDACTED')");
}

#[test]
fn a_variable_with_a_secrets_name_is_known_unless_it_holds_ordinary_data() {
    let secret =
        "DEPLOY_TOKEN=dpl-55 PGPASSWORD=swordfish STRIPE_KEY=9f8e7d6c5b4a39281706 ADMIN_PIN=731904 DB_PASS=t3a";
    let ordinary = "PWD=/nowhere/x8Yt3q MAX_TOKENS=128000 SHOW_SECRET=true SECRET=8080 DB_PASSWORD=shop DB_USER=shop \
        TOKEN_HOST=auth1.shop.test NEXT_PUBLIC_API_KEY=0f3a9c77e2b04d13aa51 JWT_SECRET=secret TOKEN_URL=http://a1.test/b2";
    let pairs = |list: &'static str| list.split_whitespace().filter_map(|pair| pair.split_once('='));
    let all = pairs(secret)
        .chain(pairs(ordinary))
        .chain([("DATABASE_URL", "postgres://ann:plum-jam-77@db/shop")]);
    let redactor = Redactor::default();
    let variables = Vec::from_iter(all.map(|(name, value)| (name.into(), value.into())));
    environment::learn(&variables, &Names::default(), &redactor.known);
    let shown = |list| unnumbered(&redactor.text(&Vec::from_iter(pairs(list).map(|(_, value)| value)).join(" ")));
    assert_eq!(shown(secret), "REDACTED REDACTED REDACTED REDACTED t3a");
    assert!(!shown(ordinary).contains("REDACTED"), "{}", shown(ordinary));
    assert_eq!(unnumbered(&redactor.text("plum-jam-77")), "REDACTED");
}

#[test]
fn a_page_keeps_its_lines_when_a_secret_spans_several() {
    let key = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC";
    let page =
        |one: &str| format!("<script>\n  -----BEGIN PRIVATE KEY-----\n  {one}\n  {one}\n  -----END\n</script>\n");
    assert_eq!(*Redactor::default().page(&page(key)).0, page("REDACTED"));
}

#[test]
fn a_secret_that_is_spread_over_several_texts_goes_from_each() {
    let redactor = Redactor::default();
    redactor.learn_typed("1234", Typed::Secret, &[]);
    redactor.learn("ab12cd34ef56");
    let page = |texts: &[&str], field: &str| {
        let boxes: String = texts.iter().map(|text| format!("<b>\n  {text}\n</b>\n")).collect();
        let (redacted, _) = redactor.page(&(boxes + field));
        let texts = redacted.lines().filter(|line| !line.starts_with('<'));
        texts.map(str::trim).collect::<Vec<_>>().join(" ")
    };
    let masked_field = "<input value=\"REDACTED\">\n";
    assert_eq!(
        page(&["Code", "1", "2", "-", "3", "4", "Go"], masked_field),
        "Code REDACTED REDACTED - REDACTED REDACTED Go"
    );
    assert_eq!(page(&["1", "2", "3", "4", "Next"], ""), "1 2 3 4 Next");
    assert_eq!(page(&["ab12", "cd34", "ef56"], ""), "REDACTED REDACTED REDACTED");
    assert_eq!(page(&["ab12", "cd34", "ef57"], ""), "ab12 cd34 ef57");
}

#[test]
fn an_address_in_a_sign_in_cookie_is_not_removed_from_other_places() {
    let redactor = Redactor::new(Names::new(&[], &[]), 0);
    let cookie = "authjs.callback-url=http%3A%2F%2Flocalhost%3A39281; Path=/";
    redactor.headers(&mut vec![("Set-Cookie".into(), cookie.into())]);
    let address = "http://localhost:39281/invoices";
    assert_eq!(redactor.text(address), address);
}
