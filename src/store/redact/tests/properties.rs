//! Tests of redaction on generated documents, in which formats are nested within one another.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::*;

/// A format in which one named value can be encoded, and from which it can be parsed back.
#[derive(Clone, Copy, Debug)]
enum Layer {
    Json,
    JsonLines,
    Pair,
    Form,
    Address,
    Multipart,
    Events,
    Xml,
    Html,
    Yaml,
    Base64,
}

impl Layer {
    /// Encodes a named value. `depth` keeps the boundaries of nested multipart bodies distinct.
    fn wrap(self, name: &str, value: &str, depth: usize) -> String {
        let form = || {
            url::form_urlencoded::Serializer::new(String::new())
                .append_pair(name, value)
                .finish()
        };
        let object = json!({ name: value, "n": 1 });
        let markup = html_escape::encode_double_quoted_attribute(value);
        match self {
            Self::Json => object.to_string(),
            Self::JsonLines => format!("{{\"n\":0}}\n{object}"),
            Self::Pair => json!({ "name": name, "value": value }).to_string(),
            Self::Form => form() + "&n=1",
            Self::Address => format!("https://a.test/?n=1&{}", form()),
            Self::Multipart => {
                format!(
                    "--{depth}edge\r\nContent-Disposition: form-data; name=\"{name}\"\r\n\r\n{value}\r\n--{depth}edge--"
                )
            }
            Self::Events => format!("event: a\ndata: {object}\n\n"),
            Self::Xml => format!("<a><{name} n=\"1\">{markup}</{name}></a>"),
            Self::Html => format!("<p><input name=\"{name}\" value=\"{markup}\">"),
            Self::Yaml => format!("n: 1\n{name}: {}\n", json!(value)),
            Self::Base64 => BASE64_STANDARD.encode(object.to_string()),
        }
    }

    /// The inverse of `wrap`. Returns `None` if the text does not parse.
    fn unwrap(self, name: &str, text: &str, depth: usize) -> Option<String> {
        let field =
            |object: &str, name: &str| Some(serde_json::from_str::<Value>(object).ok()?[name].as_str()?.to_owned());
        let parameter = |query: &str| {
            url::form_urlencoded::parse(query.as_bytes())
                .find(|(key, _)| key == name)
                .map(|(_, value)| value.into())
        };
        let between = |start: &str, end: &str| Some(text.split_once(start)?.1.rsplit_once(end)?.0);
        let markup =
            |escaped: &str| (!escaped.contains(['"', '<'])).then(|| html_escape::decode_html_entities(escaped).into());
        match self {
            Self::Json => field(text, name),
            Self::JsonLines => field(text.lines().nth(1)?, name),
            Self::Pair => field(text, "value"),
            Self::Form => parameter(text),
            Self::Address => parameter(url::Url::parse(text).ok()?.query()?),
            Self::Multipart => between("\r\n\r\n", &format!("\r\n--{depth}edge--")).map(Into::into),
            Self::Events => field(between("data: ", "\n\n")?, name),
            Self::Xml => markup(between("n=\"1\">", &format!("</{name}></a>"))?),
            Self::Html => markup(between(" value=\"", "\">")?),
            Self::Yaml => serde_json::from_str(text.split_once(&format!("\n{name}: "))?.1).ok(),
            Self::Base64 => field(str::from_utf8(&BASE64_STANDARD.decode(text).ok()?).ok()?, name),
        }
    }
}

/// Generates one to four formats to nest.
fn stacks() -> impl Strategy<Value = Vec<Layer>> {
    use Layer::*;
    prop::collection::vec(
        prop::sample::select(
            &[
                Json, JsonLines, Pair, Form, Address, Multipart, Events, Xml, Html, Yaml, Base64,
            ][..],
        ),
        1..=4,
    )
}

/// Wraps a value in each layer in turn. The first layer is the innermost, and only it uses `name`.
fn wrapped(stack: &[Layer], name: &str, value: &str) -> String {
    let wrap = |value: String, (depth, layer): (usize, &Layer)| {
        layer.wrap(if depth == 0 { name } else { "next" }, &value, depth)
    };
    stack.iter().enumerate().fold(value.into(), wrap)
}

fn unwrapped(stack: &[Layer], name: &str, text: String) -> Option<String> {
    stack.iter().enumerate().try_rfold(text, |text, (depth, layer)| {
        layer.unwrap(if depth == 0 { name } else { "next" }, &text, depth)
    })
}

fn flows() -> impl Strategy<Value = Flow> {
    prop::sample::select(&[Flow::Sent, Flow::Received][..])
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(400) })]

    #[test]
    fn a_secret_in_any_stack_of_formats_becomes_a_marker_and_all_still_parses(
        stack in stacks(),
        name in "password|newPasswordRepeat|client_secret|X-Api-Key|accessToken|OTP_CODE",
        secret in "[a-z]{3}[0-9][a-zA-Z0-9&=\"<%+/é]{4,20}",
        flow in flows(),
    ) {
        let cleaned = body(&Redactor::default(), &wrapped(&stack, &name, &secret), "", flow);
        prop_assert_eq!(unwrapped(&stack, &name, cleaned.clone()), Some("REDACTED_1".into()), "{}", cleaned);
    }

    #[test]
    fn a_document_with_no_secret_comes_out_byte_for_byte(
        stack in stacks(),
        name in "title|author|token_type|passwordHint|keyboard|postcode",
        value in "[a-zA-Z0-9 &\"<%+/é-]{0,30}",
        flow in flows(),
    ) {
        let text = wrapped(&stack, &name, &value);
        prop_assert_eq!(body(&Redactor::default(), &text, "", flow), text);
    }

    #[test]
    fn a_known_secret_never_survives_whatever_surrounds_it(
        pieces in prop::collection::vec(r#"token|"|\\|:|=|\{|\[|\]|%22|%C3|<script>|</script>|<input |>|é|&| |\n|--a|data:|\?code|s3cr3t-value"#, 0..30),
    ) {
        let redactor = Redactor::default();
        redactor.learn("s3cr3t-value");
        for media_type in ["text/html", "application/json", "application/yaml", "image/png"] {
            prop_assert!(!body(&redactor, &pieces.concat(), media_type, Flow::Sent).contains("s3cr3t-value"));
        }
    }
}
