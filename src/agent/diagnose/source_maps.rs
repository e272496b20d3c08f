//! Uses source maps to translate a position in a served script or style sheet to the original source file.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;
use sourcemap::DecodedMap;
use url::Url;

use crate::agent::driver::Page;
use crate::compare::embedded_map;
use crate::model::run::header;
use crate::store::run::{Run, sha256};

/// The cache is emptied when it reaches this many maps.
const MAX_CACHED_MAPS: usize = 16;
/// How many frames of a stack are shown.
const MAX_STACK_FRAMES: usize = 8;

/// Matches a location in a stack trace, such as `https://shop.test/app.js:12:5`.
static STACK_LOCATION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?<url>https?://[^\s()]+):(?<line>\d+):(?<column>\d+)").expect("the pattern is valid")
});

/// A cache of source maps.
#[derive(Default)]
pub(crate) struct SourceMaps {
    /// The key is a hash that identifies the generated file. `None` means that its map could not be loaded.
    by_hash: HashMap<String, Option<DecodedMap>>,
}

/// A position in a file that the browser loaded. Both numbers count from 0.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Position {
    pub(super) line: u32,
    pub(super) column: u32,
}

/// A position in an original source file. Both numbers count from 1.
struct OriginalPosition {
    file: String,
    line: u64,
    column: u64,
}

/// A script as the run recorded it.
struct RecordedScript {
    body_hash: String,
    /// The value of its `SourceMap` response header.
    map_address: Option<String>,
}

impl SourceMaps {
    /// Returns an error's text with the first [`MAX_STACK_FRAMES`] stack frames source-mapped and the rest dropped.
    /// `thrown_at` is the error's timestamp in the run. It selects the right version of a script that was edited and
    /// reloaded.
    pub(crate) async fn mapped(&mut self, text: &str, thrown_at: u64, run: &Run, page: Option<&Page>) -> String {
        let scripts = scripts_named_in(text, thrown_at, run);
        let mut lines = Vec::new();
        let mut frames = 0;
        for line in text.lines() {
            let is_frame = line.trim_start().starts_with("at ");
            if !is_frame {
                lines.push(line.to_owned());
                continue;
            }
            frames += 1;
            if frames <= MAX_STACK_FRAMES {
                let mapped = self.map_frame(line, &scripts, run, page).await;
                lines.push(mapped.unwrap_or_else(|| line.to_owned()));
            }
        }
        lines.join("\n")
    }

    /// Returns the original file and line of a style sheet's rule, such as `src/app.scss:12`.
    pub(super) async fn source_of_rule(
        &mut self,
        page: &Page,
        sheet: Option<&Url>,
        map_address: &str,
        position: Position,
    ) -> Option<String> {
        let hash = sha256(format!("{sheet:?} {map_address}").as_bytes());
        if !self.by_hash.contains_key(&hash) {
            let map = load_map(sheet, map_address, Some(page)).await;
            self.remember(&hash, map);
        }
        let OriginalPosition { file, line, .. } = self.look_up(&hash, sheet, position)?;
        Some(format!("{file}:{line}"))
    }

    /// Rewrites the location in one line of a stack trace. Returns `None` if it cannot be mapped.
    async fn map_frame(
        &mut self,
        frame: &str,
        scripts: &HashMap<String, RecordedScript>,
        run: &Run,
        page: Option<&Page>,
    ) -> Option<String> {
        let location = STACK_LOCATION.captures(frame)?;
        let script = scripts.get(&location["url"])?;
        let url = Url::parse(&location["url"]).ok()?;
        if !self.by_hash.contains_key(&script.body_hash) {
            let map = match script.find_map_address(run) {
                Some(address) => load_map(Some(&url), &address, page).await,
                None => None,
            };
            self.remember(&script.body_hash, map);
        }
        // Stack traces count lines and columns from 1, and source maps from 0.
        let from_zero = |number: &str| number.parse::<u32>().unwrap_or(1).saturating_sub(1);
        let position = Position {
            line: from_zero(&location["line"]),
            column: from_zero(&location["column"]),
        };
        let OriginalPosition { file, line, column } = self.look_up(&script.body_hash, Some(&url), position)?;
        Some(frame.replace(&location[0], &format!("{file}:{line}:{column}")))
    }

    fn remember(&mut self, hash: &str, map: Option<DecodedMap>) {
        if self.by_hash.len() >= MAX_CACHED_MAPS {
            self.by_hash.clear();
        }
        self.by_hash.insert(hash.into(), map);
    }

    /// Maps a position using the cached map under `hash`. `url` is the address of the generated file.
    fn look_up(&self, hash: &str, url: Option<&Url>, position: Position) -> Option<OriginalPosition> {
        let map = self.by_hash.get(hash)?.as_ref()?;
        let token = map.lookup_token(position.line, position.column)?;
        // `lookup_token` returns the nearest earlier mapping, which is meaningless if it is on another line.
        if token.get_dst_line() != position.line {
            return None;
        }
        Some(OriginalPosition {
            file: source_path(token.get_source()?, url),
            line: u64::from(token.get_src_line()) + 1,
            column: u64::from(token.get_src_col()) + 1,
        })
    }
}

impl RecordedScript {
    /// Returns the map's URL from the `SourceMap` header, or else from the script's last `sourceMappingURL` comment.
    fn find_map_address(&self, run: &Run) -> Option<String> {
        const COMMENT: &[u8] = b"# sourceMappingURL=";
        if let Some(address) = &self.map_address {
            return Some(address.clone());
        }
        let body = run.body_start(&self.body_hash, u64::MAX).ok()?;
        let start = memchr::memmem::rfind(&body, COMMENT)? + COMMENT.len();
        let address = body[start..].split(u8::is_ascii_whitespace).next()?;
        Some(String::from_utf8_lossy(address).into())
    }
}

/// Decodes the map at `address`, which is a `data:` URL or is relative to `file`.
async fn load_map(file: Option<&Url>, address: &str, page: Option<&Page>) -> Option<DecodedMap> {
    let json = match embedded_map(address) {
        Some(json) => json,
        None => fetch_map(file?, address, page?).await?,
    };
    sourcemap::decode_slice(&json).ok()
}

/// Fetches a map, if it is a `.map` file of the same origin as `file`. The guard could block any other request, and
/// the run would then fail for something that the app never did.
async fn fetch_map(file: &Url, address: &str, page: &Page) -> Option<Vec<u8>> {
    let url = file.join(address).ok()?;
    let is_safe = url.origin() == file.origin() && url.path().ends_with(".map");
    if !is_safe || page.connection.is_guest() {
        return None;
    }
    page.fetch(&url).await.ok()
}

/// Turns an entry of a map's `sources` into a project-relative path. `url` is the address of the generated file.
fn source_path(source: &str, url: Option<&Url>) -> String {
    // Vite lists only the file name. The source is then in the folder that the generated file was served from.
    if !source.contains('/')
        && let Some(url) = url
        && let Ok(beside) = url.join(source)
    {
        return beside.path().trim_start_matches('/').into();
    }
    // Other bundlers list paths such as `../../src/app.js` or `webpack://app/./src/app.js`.
    source.rsplit("./").next().unwrap_or(source).into()
}

/// Finds the recorded scripts that a stack trace mentions, keyed by URL. Each is the last version that was loaded
/// before `thrown_at`.
fn scripts_named_in(text: &str, thrown_at: u64, run: &Run) -> HashMap<String, RecordedScript> {
    let urls: Vec<_> = STACK_LOCATION
        .captures_iter(text)
        .map(|location| location["url"].to_owned())
        .collect();
    let mut scripts = HashMap::new();
    if urls.is_empty() {
        return scripts;
    }
    let Ok(exchanges) = run.exchanges() else {
        return scripts;
    };
    for exchange in exchanges.flatten() {
        let is_wanted = exchange.t <= thrown_at && exchange.status == Some(200) && urls.contains(&exchange.url);
        if is_wanted && let Some(body_hash) = exchange.response_body.and_then(|body| body.sha256) {
            let map_address = header(&exchange.response_headers, "sourcemap").map(str::to_owned);
            scripts.insert(exchange.url, RecordedScript { body_hash, map_address });
        }
    }
    scripts
}
