//! `check`: the policy's decision on one request, with nothing sent or looked up.

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use hyper::header::{CONTENT_TYPE, HeaderName, HeaderValue};
use hyper::{HeaderMap, Method};
use serde::Serialize;
use url::Url;

use crate::cli::global::Global;
use crate::config::{Options, Settings};
use crate::gate::{Names, entry_on, journal_entry};
use crate::policy::{BodyFacts, Decision, DownloadedFile, Effect, Facts, MESSAGE, Policy, Request};
use crate::run::{self, JournalEntry, Kind};
use crate::terminal::{BOLD, GREEN, RED, print_json, printable, warn};

#[derive(clap::Args)]
#[command(mut_args = hide_unless_guarding)]
pub(in crate::cli) struct Check {
    /// An HTTP method; or navigate, upload, download, evaluate, or message for a WebSocket's
    method: String,
    /// Such as http://localhost:3000/api/cart
    url: String,
    /// A header of the request, as 'Name: value'
    #[arg(long, short = 'H')]
    header: Vec<String>,
    /// The request's body; JSON or a form, unless a header says otherwise
    #[arg(long, short, value_name = "BODY")]
    data: Option<String>,
    #[command(flatten)]
    options: Options,
}

/// What `--json` prints.
#[derive(Serialize)]
struct Finding<'a> {
    method: &'a str,
    url: &'a str,
    kind: Kind,
    /// As it would be with no one watching.
    decision: run::Decision,
    /// A person could approve it.
    held: bool,
    reason: &'a str,
    rule: Option<&'a str>,
    /// The flag, or the file and line, that gave the rule.
    source: Option<&'a str>,
    operation: Option<&'a str>,
    remedy: Option<&'a str>,
}

impl Check {
    pub(super) fn execute(self, global: &Global) -> Result<ExitCode> {
        let settings = Settings::load(&self.options)?;
        let (entry, decision) = self.judge(&settings.policy)?;
        settings.warnings().iter().for_each(|warning| warn(warning));
        let finding = Finding {
            method: &entry.method,
            url: &entry.url,
            kind: entry.kind,
            decision: entry.decision,
            held: decision.effect == Effect::Hold,
            reason: &entry.reason,
            rule: entry.rule.as_deref(),
            source: decision.source.as_ref().map(|source| &*source.name),
            operation: entry.operation.as_deref(),
            remedy: entry.remedy.as_deref(),
        };
        if global.json {
            print_json(&finding)?;
        } else {
            finding.print()?;
        }
        Ok(if entry.decision.went_through() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    fn judge(&self, policy: &Policy) -> Result<(JournalEntry, Decision)> {
        let method = self.method.trim().to_ascii_uppercase();
        ensure!(
            method.parse::<Method>().is_ok(),
            "{:?} is not a method; write, say, POST and then the URL",
            self.method
        );
        let (url, mut headers) = (self.url()?, self.headers()?);
        let body = self.data.as_deref().unwrap_or_default().as_bytes();
        let action = |kind, decision| (journal_entry(&method, url.as_str(), kind, None, &decision), decision);
        let fetched = |headers: &HeaderMap, method| {
            let request = Request { body: BodyFacts::Whole(body), ..Request::bare(method, &url, headers) };
            decide(&request, Facts::of(&request, policy), policy)
        };
        Ok(match method.as_str() {
            "UPLOAD" => action(Kind::Write, policy.decide_upload(&url)),
            "EVALUATE" => action(Kind::Write, policy.decide_evaluation(&url)),
            "DOWNLOAD" => match fetched(&headers, "GET") {
                (_, decision) if decision.effect != Effect::Allow => action(Kind::Read, decision),
                _ => {
                    let name = url.path().rsplit('/').next().unwrap_or_default();
                    action(Kind::Read, policy.decide_download(&url, DownloadedFile { name, ..Default::default() }))
                }
            },
            "NAVIGATE" => {
                headers.insert("sec-fetch-mode", HeaderValue::from_static("navigate"));
                headers.entry("sec-fetch-dest").or_insert(HeaderValue::from_static("document"));
                action(Kind::Read, fetched(&headers, "GET").1)
            }
            MESSAGE => {
                let request = Request::bare(MESSAGE, &url, &headers);
                match (fetched(&headers, "GET").1, Facts::of_message(&request, body, policy)) {
                    (opening, _) if opening.effect > Effect::Hold => action(Kind::Write, opening),
                    (_, Some(facts)) => decide(&request, facts, policy),
                    (_, None) => action(Kind::Read, Decision::new(Effect::Allow, "a heartbeat or hot reload")),
                }
            }
            method => fetched(&headers, method),
        })
    }

    fn url(&self) -> Result<Url> {
        let text = self.url.trim();
        let has_scheme = text.split_once("://").is_some_and(|(scheme, _)| !scheme.contains(['/', '?']));
        let url = Url::parse(&if has_scheme { text.into() } else { format!("http://{text}") }).ok();
        url.filter(|url| matches!(url.scheme(), "http" | "https" | "ws" | "wss") && !text.starts_with('/'))
            .with_context(|| format!("{text:?} is not a web address; write one such as http://localhost:3000/api/cart"))
    }

    fn headers(&self) -> Result<HeaderMap> {
        let mut headers = HeaderMap::new();
        for text in &self.header {
            let parsed = text.split_once(':').and_then(|(name, value)| {
                name.trim().parse::<HeaderName>().ok().zip(value.trim().parse::<HeaderValue>().ok())
            });
            let (name, value) = parsed.with_context(|| format!("{text:?} is not a header; write 'Name: value'"))?;
            headers.append(name, value);
        }
        if self.data.as_ref().is_some_and(|body| body.trim_start().starts_with(['{', '['])) {
            headers.entry(CONTENT_TYPE).or_insert(HeaderValue::from_static("application/json"));
        }
        Ok(headers)
    }
}

impl Finding<'_> {
    fn print(&self) -> Result<()> {
        let mut out = anstream::stdout();
        let colour = if self.decision.went_through() { GREEN } else { RED };
        writeln!(out, "{colour}{BOLD}{}{BOLD:#} {} {}", self.decision, self.method, printable(self.url))?;
        let rows = [
            ("why", Some(self.reason)),
            ("rule", self.rule),
            ("from", self.source),
            ("operation", self.operation),
            ("approval", self.held.then_some("held for a person while `webwitness watch` is open")),
            ("to allow it", self.remedy),
        ];
        for (label, value) in rows.into_iter().filter_map(|(label, value)| Some((label, value?))) {
            writeln!(out, "  {label:12} {}", printable(value))?;
        }
        Ok(())
    }
}

fn decide(request: &Request<'_>, mut facts: Facts, policy: &Policy) -> (JournalEntry, Decision) {
    Names::default().inform(&mut facts, request, policy);
    let decision = policy.decide(&facts, &[]);
    (entry_on(request, &facts, &decision), decision)
}

/// Every flag of `run` is accepted, so that its command line can be pasted; the help shows those that matter here.
fn hide_unless_guarding(argument: clap::Arg) -> clap::Arg {
    let matters =
        argument.get_help_heading().is_none_or(|heading| heading == "Guard") || argument.get_id() == "resolve";
    argument.hide(!matters)
}
