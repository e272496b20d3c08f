//! `check`: prints what the policy would decide for one request, without sending it or making any DNS query.

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use hyper::header::{CONTENT_TYPE, HeaderName, HeaderValue};
use hyper::{HeaderMap, Method};
use serde::Serialize;
use url::Url;

use crate::cli::commands::global::Global;
use crate::config::{Options, Settings};
use crate::guard::{Names, entry_on, journal_entry};
use crate::model::policy::{BodyFacts, Decision, DownloadedFile, Effect, Facts, MESSAGE, Policy, Request};
use crate::model::run::{self, JournalEntry, Kind};
use crate::system::terminal::{BOLD, GREEN, RED, print_json, printable, warn};

#[derive(clap::Args)]
#[command(mut_args = hide_unless_guarding)]
pub(in crate::cli::commands) struct Check {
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

/// The result of a check, which `--json` prints as it is.
#[derive(Serialize)]
struct Finding<'a> {
    method: &'a str,
    url: &'a str,
    kind: Kind,
    /// The decision when no person is watching the run.
    decision: run::Decision,
    /// Whether the request would be held, so that a person in `webwitness watch` could approve it.
    held: bool,
    reason: &'a str,
    rule: Option<&'a str>,
    /// The flag, or the file and line, that defined the rule.
    source: Option<&'a str>,
    operation: Option<&'a str>,
    /// The change to the settings that would allow the request.
    remedy: Option<&'a str>,
}

/// A decision, with the entry that a run would write to its guard log for it.
struct Judgement {
    entry: JournalEntry,
    decision: Decision,
}

/// The request or browser action that the command line describes.
struct Subject<'a> {
    /// An HTTP method or the name of an action, in upper case.
    method: String,
    url: Url,
    headers: HeaderMap,
    body: &'a [u8],
}

impl Check {
    /// Prints the decision, and returns a failure unless the request would go through.
    pub(super) fn execute(self, global: &Global) -> Result<ExitCode> {
        let settings = Settings::load(&self.options)?;
        let subject = Subject {
            method: self.parse_method()?,
            url: self.parse_url()?,
            headers: self.parse_headers()?,
            body: self.data.as_deref().unwrap_or_default().as_bytes(),
        };
        let Judgement { entry, decision } = subject.judge(&settings.policy);
        for warning in settings.warnings() {
            warn(&warning);
        }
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
        Ok(if entry.decision.went_through() {
            ExitCode::SUCCESS
        } else {
            ExitCode::FAILURE
        })
    }

    fn parse_method(&self) -> Result<String> {
        let method = self.method.trim().to_ascii_uppercase();
        ensure!(
            method.parse::<Method>().is_ok(),
            "{:?} is not a method; write, say, POST and then the URL",
            self.method
        );
        Ok(method)
    }

    /// An address without a scheme is taken to be `http`.
    fn parse_url(&self) -> Result<Url> {
        let text = self.url.trim();
        let has_scheme = text
            .split_once("://")
            .is_some_and(|(scheme, _)| !scheme.contains(['/', '?']));
        let parsed = if has_scheme {
            Url::parse(text)
        } else {
            Url::parse(&format!("http://{text}"))
        };
        match parsed {
            Ok(url) if matches!(url.scheme(), "http" | "https" | "ws" | "wss") && !text.starts_with('/') => Ok(url),
            _ => bail!("{text:?} is not a web address; write one such as http://localhost:3000/api/cart"),
        }
    }

    fn parse_headers(&self) -> Result<HeaderMap> {
        let mut headers = HeaderMap::new();
        for text in &self.header {
            let (name, value) =
                parse_header(text).with_context(|| format!("{text:?} is not a header; write 'Name: value'"))?;
            headers.append(name, value);
        }
        let body = self.data.as_deref().unwrap_or_default();
        let looks_like_json = body.trim_start().starts_with(['{', '[']);
        if looks_like_json {
            headers
                .entry(CONTENT_TYPE)
                .or_insert(HeaderValue::from_static("application/json"));
        }
        Ok(headers)
    }
}

impl Subject<'_> {
    fn judge(&self, policy: &Policy) -> Judgement {
        match self.method.as_str() {
            "UPLOAD" => self.action(Kind::Write, policy.decide_upload(&self.url)),
            "EVALUATE" => self.action(Kind::Write, policy.decide_evaluation(&self.url)),
            "DOWNLOAD" => self.judge_download(policy),
            "NAVIGATE" => self.judge_navigation(policy),
            MESSAGE => self.judge_websocket_message(policy),
            method => self.judge_request(method, &self.headers, policy),
        }
    }

    /// A download must be allowed twice: as a request, and then as a file.
    fn judge_download(&self, policy: &Policy) -> Judgement {
        let request = self.judge_request("GET", &self.headers, policy);
        if request.decision.effect != Effect::Allow {
            return self.action(Kind::Read, request.decision);
        }
        let file = DownloadedFile {
            name: self.url.path().rsplit('/').next().unwrap_or_default(),
            ..Default::default()
        };
        self.action(Kind::Read, policy.decide_download(&self.url, file, false))
    }

    /// A navigation is judged as a GET with the `Sec-Fetch-*` headers that a browser sends for one.
    fn judge_navigation(&self, policy: &Policy) -> Judgement {
        let mut headers = self.headers.clone();
        headers.insert("sec-fetch-mode", HeaderValue::from_static("navigate"));
        headers
            .entry("sec-fetch-dest")
            .or_insert(HeaderValue::from_static("document"));
        let request = self.judge_request("GET", &headers, policy);
        self.action(Kind::Read, request.decision)
    }

    /// A message is judged only if the handshake that opens its WebSocket is not blocked outright.
    fn judge_websocket_message(&self, policy: &Policy) -> Judgement {
        let handshake = self.judge_request("GET", &self.headers, policy);
        if handshake.decision.effect > Effect::Hold {
            return self.action(Kind::Write, handshake.decision);
        }
        let request = Request::bare(MESSAGE, &self.url, &self.headers);
        match Facts::of_message(&request, self.body, policy) {
            Some(facts) => decide(&request, facts, policy),
            None => self.action(Kind::Read, Decision::new(Effect::Allow, "a heartbeat or hot reload")),
        }
    }

    fn judge_request(&self, method: &str, headers: &HeaderMap, policy: &Policy) -> Judgement {
        let request = Request {
            body: BodyFacts::Whole(self.body),
            ..Request::bare(method, &self.url, headers)
        };
        decide(&request, Facts::of(&request, policy), policy)
    }

    /// Pairs a decision with a log entry whose method is the action's name, such as `DOWNLOAD`, and not `GET`.
    fn action(&self, kind: Kind, decision: Decision) -> Judgement {
        let entry = journal_entry(&self.method, self.url.as_str(), kind, None, &decision);
        Judgement { entry, decision }
    }
}

impl Finding<'_> {
    fn print(&self) -> Result<()> {
        let mut out = anstream::stdout();
        let colour = if self.decision.went_through() { GREEN } else { RED };
        writeln!(
            out,
            "{colour}{BOLD}{}{BOLD:#} {} {}",
            self.decision,
            self.method,
            printable(self.url)
        )?;
        let approval = self
            .held
            .then_some("held for a person while `webwitness watch` is open");
        let rows = [
            ("why", Some(self.reason)),
            ("rule", self.rule),
            ("from", self.source),
            ("operation", self.operation),
            ("approval", approval),
            ("to allow it", self.remedy),
        ];
        for (label, value) in rows {
            if let Some(value) = value {
                writeln!(out, "  {label:12} {}", printable(value))?;
            }
        }
        Ok(())
    }
}

/// Decides as the guard of a new run would, before any person has approved anything.
fn decide(request: &Request<'_>, mut facts: Facts, policy: &Policy) -> Judgement {
    Names::default().inform(&mut facts, request, policy);
    let decision = policy.decide(&facts, &[]);
    let entry = entry_on(request, &facts, &decision);
    Judgement { entry, decision }
}

fn parse_header(text: &str) -> Option<(HeaderName, HeaderValue)> {
    let (name, value) = text.split_once(':')?;
    let name = name.trim().parse().ok()?;
    let value = value.trim().parse().ok()?;
    Some((name, value))
}

/// Every flag of `run` is accepted, so that its command line can be pasted; the help shows those that matter here.
fn hide_unless_guarding(argument: clap::Arg) -> clap::Arg {
    let matters =
        argument.get_help_heading().is_none_or(|heading| heading == "Guard") || argument.get_id() == "resolve";
    argument.hide(!matters)
}
