//! From a place in what the browser ran, to the place in what the developer wrote.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;
use sourcemap::DecodedMap;
use url::Url;

use crate::diff::embedded_map;
use crate::driver::Page;
use crate::run::{Run, header, sha256};

const MAX_KEPT: usize = 16;
const MAX_FRAMES: usize = 8;

static FRAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(https?://[^\s()]+):(\d+):(\d+)").expect("the pattern is valid"));

/// Those that have been looked for, by the file that each belongs to.
#[derive(Default)]
pub(crate) struct SourceMaps(HashMap<String, Option<DecodedMap>>);

impl SourceMaps {
    /// An error's text, with the frames of its stack mapped, and those past the first few left out.
    /// `t` is when it was thrown, since the script may have been edited and loaded again.
    pub(crate) async fn mapped(&mut self, text: &str, t: u64, run: &Run, page: Option<&Page>) -> String {
        let (mut lines, mut frames) = (Vec::new(), 0);
        let scripts = scripts_in(text, t, run);
        for line in text.lines() {
            let is_frame = line.trim_start().starts_with("at ");
            frames += usize::from(is_frame);
            if is_frame && frames > MAX_FRAMES {
                continue;
            }
            let mapped = async {
                let place = FRAME.captures(line).filter(|_| is_frame)?;
                let ((hash, stated), file) = (scripts.get(&place[1])?, Url::parse(&place[1]).ok()?);
                if !self.0.contains_key(hash) {
                    let address = stated.clone().or_else(|| named_in(&run.body_start(hash, u64::MAX).ok()?));
                    self.load(hash, Some(&file), address.as_deref(), page).await;
                }
                let [row, column] = [2, 3].map(|group| place[group].parse::<u32>().unwrap_or(1).saturating_sub(1));
                let (source, row, column) = self.look_up(hash, Some(&file), row, column)?;
                Some(line.replace(&place[0], &format!("{source}:{row}:{column}")))
            };
            lines.push(mapped.await.unwrap_or_else(|| line.into()));
        }
        lines.join("\n")
    }

    /// The file and line of a style sheet's rule. `row` and `column` count from 0.
    pub(super) async fn of_rule(
        &mut self,
        page: &Page,
        file: Option<&Url>,
        address: &str,
        row: u32,
        column: u32,
    ) -> Option<String> {
        let key = sha256(format!("{file:?} {address}").as_bytes());
        if !self.0.contains_key(&key) {
            self.load(&key, file, Some(address), Some(page)).await;
        }
        self.look_up(&key, file, row, column).map(|(source, row, _)| format!("{source}:{row}"))
    }

    async fn load(&mut self, key: &str, file: Option<&Url>, address: Option<&str>, page: Option<&Page>) {
        let content = async {
            if let Some(map) = embedded_map(address?) {
                return Some(map);
            }
            // Any other request could be blocked, and fail the run for what the app never did.
            let url = file?
                .join(address?)
                .ok()
                .filter(|url| Some(url.origin()) == file.map(Url::origin) && url.path().ends_with(".map"))?;
            page.filter(|page| !page.connection.is_guest())?.fetch(&url).await.ok()
        };
        let map = content.await.and_then(|json| sourcemap::decode_slice(&json).ok());
        if self.0.len() >= MAX_KEPT {
            self.0.clear();
        }
        self.0.insert(key.into(), map);
    }

    /// The file, and the line and column from 1.
    fn look_up(&self, key: &str, file: Option<&Url>, row: u32, column: u32) -> Option<(String, u64, u64)> {
        let token = self.0.get(key)?.as_ref()?.lookup_token(row, column).filter(|token| token.get_dst_line() == row)?;
        let source = token.get_source()?;
        // Vite names only the file, which lies where it was served from.
        let beside = file.filter(|_| !source.contains('/')).and_then(|file| file.join(source).ok());
        let source = match &beside {
            Some(url) => url.path().trim_start_matches('/'),
            None => source.rsplit("./").next().unwrap_or(source),
        };
        Some((source.into(), u64::from(token.get_src_line()) + 1, u64::from(token.get_src_col()) + 1))
    }
}

/// For each script that the text names: its body's hash, and the map that its headers name.
fn scripts_in(text: &str, t: u64, run: &Run) -> HashMap<String, (String, Option<String>)> {
    let named = Vec::from_iter(FRAME.captures_iter(text).map(|place| place[1].to_owned()));
    let exchanges = (!named.is_empty()).then(|| run.exchanges().ok()).flatten().into_iter().flatten().flatten();
    let loaded = exchanges.filter(|it| it.t <= t && it.status == Some(200) && named.contains(&it.url));
    let script = |it: crate::run::Exchange| {
        let stated = header(&it.response_headers, "sourcemap").map(str::to_owned);
        Some((it.url, (it.response_body?.sha256?, stated)))
    };
    loaded.filter_map(script).collect()
}

fn named_in(script: &[u8]) -> Option<String> {
    const MARK: &[u8] = b"# sourceMappingURL=";
    let rest = &script[memchr::memmem::rfind(script, MARK)? + MARK.len()..];
    Some(String::from_utf8_lossy(rest.split(u8::is_ascii_whitespace).next()?).into())
}
