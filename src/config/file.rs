//! Defines the keys of `webwitness.toml` and its schema, and reads the file with errors that point at a line.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeArray, DeTable, DeValue};

use super::values::{ForeignBrowsers, MissingBaseline, Timers};
use crate::model::policy::{Preset, closest};

pub(crate) const FILE_NAME: &str = "webwitness.toml";
const MAX_FILE_BYTES: u64 = 4 << 20;

/// Settings for webwitness. Flags add to these lists and override these values.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(title = "webwitness.toml")]
pub(super) struct Keys {
    /// A suffix for each run's timestamped id.
    pub(super) name: Option<String>,
    /// The run's whole id. An existing run is never overwritten.
    pub(super) run_id: Option<String>,
    /// What fails a run: blocked (the default), console-error, http-error, diff, changed, broken; or none.
    pub(super) fail_on: Vec<Text>,
    /// A run to diff against at the end, or "git:BRANCH" for the runs of the commit where HEAD left that branch.
    pub(super) baseline: Option<String>,
    /// What happens when fail_on needs a baseline and there is nothing to compare with.
    pub(super) missing_baseline: Option<MissingBaseline>,
    /// Hosts blocked for every method. "!HOST" is an exception.
    pub(super) production: Vec<Text>,
    /// Rules for what is let through, such as "POST(localhost:3000/api/*)".
    pub(super) allow: Vec<Text>,
    /// Rules for what is held for a person.
    pub(super) ask: Vec<Text>,
    /// Rules for what is blocked.
    pub(super) deny: Vec<Text>,
    /// Rules for what is discarded without failing the run.
    pub(super) drop: Vec<Text>,
    /// Lets writes through, but never to production.
    pub(super) allow_mutations: bool,
    /// Rules for what may reach a production host.
    pub(super) allow_production: Vec<Text>,
    /// Holds requests to production for a person, in place of blocking them.
    pub(super) ask_production: bool,
    /// What happens where no rule matches.
    pub(super) preset: Option<Preset>,
    /// Endpoints, as HOST/PATH, whose requests are classed by their GraphQL operation.
    pub(super) graphql: Vec<Text>,
    /// Seconds to hold what needs approval, even when no one is watching yet.
    #[schemars(extend("type" = ["number", "string"]))]
    pub(super) wait_approval: Option<Text>,
    /// A program that is asked about what needs approval. It reads the request as JSON, and exits with 0 to allow it.
    pub(super) approver: Option<Text>,
    /// Refuses every host that is not loopback, before any DNS look-up.
    pub(super) loopback_only: bool,
    /// What happens to an automated browser that the command starts and that is not the run's own.
    pub(super) foreign_browsers: Option<ForeignBrowsers>,
    /// Foreign browsers to leave running, such as a PDF renderer: text in the command line of one, or of what starts it.
    pub(super) spare_browsers: Vec<Text>,
    /// On Linux, gives the command a network whose only way out is the guard.
    pub(super) isolate: bool,
    /// Addresses for names, as NAME=IP, in place of DNS.
    pub(super) resolve: Vec<Text>,
    /// PEM files of further certificates to trust.
    pub(super) upstream_ca: Vec<PathBuf>,
    /// Hosts whose certificates are not verified.
    pub(super) insecure_upstream: Vec<Text>,
    /// An HTTP proxy through which origins are reached.
    pub(super) upstream_proxy: Option<Text>,
    /// How many seconds an origin may take to begin its answer. The default is 120.
    #[schemars(extend("type" = ["number", "string"]))]
    pub(super) upstream_timeout: Option<Text>,
    /// Judges all of the command's own requests, and not only by production and deny.
    pub(super) proxy_env: bool,
    /// Hosts, as HOST[:PORT], that the command always reaches unread, such as its model's API.
    pub(super) passthrough: Vec<Text>,
    /// A run whose record answers in place of the network.
    pub(super) replay: Option<String>,
    /// A run whose record answers all but documents, scripts, styles and other assets.
    pub(super) replay_data: Option<String>,
    /// Records which lines of the pages' scripts and style sheets ran.
    pub(super) coverage: bool,
    /// A shell command that `rerun` runs first, to put the app's data back.
    pub(super) reset: Option<String>,
    /// Rules for what goes to the network despite replay.
    pub(super) live: Vec<Text>,
    /// Where the pages' clock starts: a date, an RFC 3339 time, "now" or "real". By default it is frozen at the real time.
    pub(super) clock: Option<Text>,
    /// How the pages' timers fire.
    pub(super) timers: Option<Timers>,
    /// The seed of Math.random. By default it is 0, or fresh if a write can reach a server.
    pub(super) seed: Option<u64>,
    /// Seeds crypto.getRandomValues and randomUUID too.
    pub(super) seed_crypto: bool,
    /// Leaves clock, randomness and animations alone.
    pub(super) no_freeze: bool,
    /// The Chromium or Chrome executable.
    pub(super) browser: Option<PathBuf>,
    /// Shows the browser's window.
    pub(super) headed: bool,
    /// A folder that keeps the browser's profile between runs.
    pub(super) profile: Option<PathBuf>,
    /// Environment variables whose values are redacted wherever they turn up.
    pub(super) redact_env: Vec<String>,
    /// More names of keys, fields and headers whose values are redacted, in any casing.
    pub(super) redact_names: Vec<String>,
    /// Names that say nothing secret of their values, though they seem to.
    pub(super) redact_except: Vec<String>,
    /// CSS selectors of elements to paint out of screenshots.
    pub(super) mask: Vec<String>,
    /// The folders that uploads may come from. By default the project and the temporary folder.
    pub(super) upload_dirs: Option<Vec<PathBuf>>,
    /// How much one upload may hold, in bytes or as "1 GiB". By default 100 MiB, and 50 MiB in one file.
    #[schemars(extend("type" = ["integer", "string"]))]
    pub(super) max_upload_size: Option<Text>,
    /// How many files one upload may hold. By default 20.
    pub(super) max_upload_files: Option<usize>,
    /// How much of a request's body is stored, in bytes or as "1 MiB" (the default).
    #[schemars(extend("type" = ["integer", "string"]))]
    pub(super) max_request_body: Option<Text>,
    /// How much of a response's body is stored, in bytes or as "32 MiB" (the default).
    #[schemars(extend("type" = ["integer", "string"]))]
    pub(super) max_response_body: Option<Text>,
    /// How many tabs the MCP server's browser may have open. By default 10.
    pub(super) max_tabs: Option<std::num::NonZeroUsize>,
    /// CSS selectors of elements that diffs pass over.
    pub(super) ignore_selectors: Vec<String>,
    /// Regular expressions for text that diffs pass over.
    pub(super) ignore_patterns: Vec<Text>,
    /// Where push and pull keep runs, and where a "git:" baseline is looked for.
    pub(super) store: Option<String>,
}

/// A value that is parsed later, with its place in the file.
#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
#[schemars(inline, description = "")]
pub(super) struct Text(#[schemars(with = "String")] pub(super) Spanned<String>);

/// A settings file's text, which is kept so that an error can name a line.
pub(super) struct SettingsFile {
    pub(super) path: PathBuf,
    pub(super) text: String,
    /// The byte offset of each line feed in `text`.
    line_ends: Vec<usize>,
}

/// Returns the JSON Schema of the file.
pub(crate) fn schema() -> serde_json::Value {
    schemars::schema_for!(Keys).to_value()
}

impl SettingsFile {
    pub(super) fn read(path: &Path) -> Result<Self> {
        let unreadable = || format!("cannot read the settings in {}", path.display());
        ensure!(
            path.metadata().with_context(unreadable)?.is_file(),
            "{}: it is not a plain file",
            unreadable()
        );
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
            .with_context(unreadable)?;
        ensure!(
            bytes.len() as u64 <= MAX_FILE_BYTES,
            "{}: it is over the limit of {} MiB",
            unreadable(),
            MAX_FILE_BYTES >> 20
        );
        let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
        let text = text.with_context(|| format!("{}: it is not UTF-8; save it with that encoding", unreadable()))?;
        let line_ends = text.match_indices('\n').map(|(offset, _)| offset).collect();
        Ok(Self {
            path: path.into(),
            text,
            line_ends,
        })
    }

    /// Parses the file. A key may be spelt with hyphens, as its flag is, or with underscores.
    pub(super) fn keys(&self) -> Result<Keys> {
        let with_line_number =
            |error: toml::de::Error| self.error(error.span().map_or(0, |span| span.start), error.message());
        let mut table = DeTable::parse(&self.text).map_err(with_line_number)?;
        let schema = schema();
        for (key, value) in std::mem::take(table.get_mut()) {
            let span = key.span();
            let name = key.get_ref().replace('-', "_");
            let Some(property) = schema["properties"].get(&name) else {
                return Err(self.error(span.start, &unknown_key_message(key.get_ref(), &schema)));
            };
            let normal_key = Spanned::new(span.clone(), name.clone().into());
            let value = Spanned::new(value.span(), coerce_to_declared_type(value, &property["type"]));
            let earlier_value = table.get_mut().insert(normal_key, value);
            if earlier_value.is_some() {
                return Err(self.error(span.start, &format!("{name} is set twice, in two spellings; keep one")));
            }
        }
        Keys::deserialize(toml::de::Deserializer::from(table)).map_err(with_line_number)
    }

    /// Returns the number of the line that contains the byte at `offset`, counting from 1.
    pub(super) fn line_at(&self, offset: usize) -> usize {
        self.line_ends.partition_point(|end| *end < offset) + 1
    }

    /// Makes an error of the form `PATH:LINE: message`, for the line that contains the byte at `offset`.
    pub(super) fn error(&self, offset: usize, message: &str) -> anyhow::Error {
        anyhow!("{}:{}: {message}", self.path.display(), self.line_at(offset))
    }
}

fn unknown_key_message(key: &str, schema: &serde_json::Value) -> String {
    let known = schema["properties"]
        .as_object()
        .into_iter()
        .flat_map(|properties| properties.keys());
    match closest(key, known.map(String::as_str)) {
        Some(word) => format!("{key:?} is not a setting; did you mean {word:?}?"),
        None => {
            format!("{key:?} is not a setting; settings are named as the flags of `webwitness run`, with no [sections]")
        }
    }
}

/// Converts `value` to the type that the schema declares, where the meaning is clear. For example, `deny = "x"` becomes
/// `deny = ["x"]`, and `wait_approval = 30` becomes the string `"30"`, which is parsed later.
fn coerce_to_declared_type<'a>(value: Spanned<DeValue<'a>>, declared: &serde_json::Value) -> DeValue<'a> {
    let accepts = |kind: &str| {
        declared == kind
            || declared
                .as_array()
                .is_some_and(|kinds| kinds.iter().any(|declared_kind| declared_kind == kind))
    };
    match value.get_ref() {
        DeValue::String(_) if accepts("array") => DeValue::Array([value].into_iter().collect::<DeArray<'_>>()),
        DeValue::Datetime(time) if accepts("string") => DeValue::String(time.to_string().into()),
        DeValue::Integer(number) if accepts("string") => DeValue::String(number.to_string().into()),
        DeValue::Float(number) if accepts("string") => DeValue::String(number.to_string().into()),
        _ => value.into_inner(),
    }
}
