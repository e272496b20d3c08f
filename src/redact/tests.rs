//! Every secret here is made up. In an example, `«…»` stands round what must go, and all else must stay.

mod properties;

use super::*;
use crate::run::without_marker_numbers;

const JWT_START: &str = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiI0MiJ9";

fn body(redactor: &Redactor, text: &str, media_type: &str, flow: Flow) -> String {
    String::from_utf8_lossy(&redactor.body(text.as_bytes(), Some(media_type), flow)).into_owned()
}

fn unnumbered(text: &str) -> String {
    String::from_utf8_lossy(&without_marker_numbers(text.as_bytes())).into_owned()
}

/// Requires each example to lose what is marked, and then to be left as it is by a second pass.
fn check(examples: &[&str], redact: impl Fn(&Redactor, &str) -> String) {
    let wrong = examples.iter().filter_map(|example| {
        let expected = regex::Regex::new("(?s)«.*?»").unwrap().replace_all(example, "REDACTED");
        let once = redact(&Redactor::default(), &example.replace(['«', '»'], ""));
        let twice = redact(&Redactor::default(), &once);
        (unnumbered(&once) != expected || twice != once).then(|| format!("{example}\n  gave {once}\n  then {twice}\n"))
    });
    let wrong: String = wrong.collect();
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
    let (key, token) = ("MIIEvQIBADANBgkqhkiG9w0BAQEFAASC".repeat(2), ["ghp", &"a1B2".repeat(9)].join("_"));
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
        "Cookie: build=release-2026.12.26; theme=dark; u=«9f8e7d6c»; _app_session=«tea»",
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
    check(&examples, |redactor, line| redactor.command(&line.split('|').map(Into::into).collect::<Vec<_>>()).join("|"));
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
        (&b"\xff\x0cs3cr3t-value\x04k3y5"[..], &b"\xff\x0c__REDACTED_1\x04REDA"[..]),
        (b"\0\x24{\"token\":\"abcdefghij12\",\"pin\":1234}", b"\0\x24{\"token\":\"__REDACTED_3\",\"pin\":   0}"),
    ] {
        assert_eq!(&**redactor.body(given, None, Flow::Sent), expected);
    }
}

#[test]
fn a_typed_password_is_found_in_other_spellings_but_its_first_half_is_not() {
    let (redactor, password) = (Redactor::default(), "password <&\"1");
    (1..=password.len()).for_each(|end| redactor.learn_typed(&password[..end], &["p".into()]));
    let shown = redactor.text(r#"password%20%3C%26%221 password+%3C%26%221 password <&\"1 password <"#);
    assert_eq!(unnumbered(&shown), "REDACTED REDACTED REDACTED password <");
    assert_eq!(unnumbered(&body(&redactor, "p=abc", "", Flow::Sent)), "p=REDACTED");
    assert!(!redactor.has_ordinary_word());
}

#[test]
fn a_credential_is_not_forgotten_for_the_many_that_came_after_it() {
    let redactor = Redactor::default();
    redactor.headers(&mut vec![("Set-Cookie".into(), "sid=9f8e7d6c5b4a39281706".into())]);
    let signed: Vec<_> = (0..3000).map(|at| format!("https://a.test/{at}?sig=0f3a9c77e2b04d13{at}x")).collect();
    let cleaned = body(&redactor, &serde_json::json!(signed).to_string(), "", Flow::Received);
    assert!(!cleaned.contains("0f3a9c77"));
    assert_eq!(redactor.text("/9f8e7d6c5b4a39281706/0f3a9c77e2b04d130x"), "/REDACTED_1/REDACTED_2");
}
