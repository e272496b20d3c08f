//! Finds the style sheets in a run: files, `<style>` elements, and the modules by which Vite serves them.

use std::collections::{BTreeSet, HashMap, HashSet};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use regex::regex;
use sourcemap::DecodedMap;
use url::Url;

use crate::compare::traffic::content;
use crate::compare::tree::Tree;
use crate::model::media_type;
use crate::model::run::header;
use crate::store::run::Run;

/// Only this much of a response is read.
const MAX_SHEET_BYTES: u64 = 8 << 20;
/// A script with one of these in its address may be a style sheet that Vite has wrapped in a module.
const STYLE_EXTENSIONS: [&str; 4] = ["css", "less", "sass", "styl"];

pub(super) struct Sheet {
    /// The path of the file that the sheet is in, if that is known.
    pub(super) name: Option<String>,
    pub(super) text: String,
    loading: Loading,
    /// How many lines of its file come before the sheet.
    lines_before: usize,
    source_map: Option<DecodedMap>,
    /// Whether a tool has written the text, from a file of this name that says something else.
    is_compiled: bool,
}

/// How a page loads a sheet.
enum Loading {
    /// A `<link>` or an `@import` names this address.
    Linked(Url),
    /// The sheet is the text of a `<style>` element.
    Inline,
    /// A script adds the sheet.
    Scripted,
}

/// What to do with a sheet that a script of the run carries, and that is in no `<style>` of the page. It may be adopted
/// by the page, or belong to another page.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Doubtful {
    Included,
    LeftOut,
}

impl Sheet {
    /// Returns `file:line` for a position in the sheet, by its source map if it has one. The arguments count from 0.
    pub(super) fn source_of(&self, line: u32, column: u32) -> Option<String> {
        if let Some(map) = &self.source_map
            && let Some(token) = map.lookup_token(line, column)
            && let Some(path) = token.get_source()
        {
            let file = path.rsplit("../").next().unwrap_or(path);
            return Some(format!("{file}:{}", u64::from(token.get_src_line()) + 1));
        }
        let file = self.name.as_ref()?;
        // A dev server compiles a sheet and serves it under the name of its source, whose lines are then other ones.
        if self.is_compiled {
            return Some(file.clone());
        }
        Some(format!("{file}:{}", self.lines_before + line as usize + 1))
    }
}

/// Returns every sheet in the run's responses. A source map is followed if it is embedded, or if the run has it.
pub(super) fn recorded(run: &Run) -> Vec<Sheet> {
    let mut bodies = Bodies {
        run,
        digests: HashMap::new(),
    };
    let mut containers = Vec::new();
    for exchange in run.exchanges().into_iter().flatten().flatten() {
        // If the origin was redacted, the sheet can still be found by its path.
        let with_any_origin = |_| Url::parse(&format!("http://{}", exchange.url));
        let Ok(url) = Url::parse(&exchange.url).or_else(with_any_origin) else {
            continue;
        };
        let Some(digest) = exchange.response_body.and_then(|body| body.sha256) else {
            continue;
        };
        // Only the first response from each URL is listed, but the last one's body is what is read.
        let is_first_response = bodies.digests.insert(url.clone(), digest).is_none();
        let content_type = header(&exchange.response_headers, "content-type").unwrap_or_default();
        if is_first_response && let Some(container) = Container::of(&url, content_type) {
            containers.push((url, container));
        }
    }

    let mut sheets = Vec::new();
    for (url, container) in containers {
        let body = String::from_utf8_lossy(&bodies.read(&url).unwrap_or_default()).into_owned();
        match container {
            Container::File => sheets.push(bodies.sheet(&url, body, Loading::Linked(url.clone()))),
            Container::Page => sheets.extend(bodies.style_elements(&url, &body)),
            Container::Module => {
                if let Some(text) = sheet_in_vite_module(&body) {
                    sheets.push(bodies.sheet(&url, text, Loading::Scripted));
                }
            }
        }
    }
    sheets
}

/// Returns the hash of each response that is a style sheet.
pub(super) fn file_hashes(run: &Run) -> BTreeSet<String> {
    let exchanges = run.exchanges().into_iter().flatten().flatten();
    exchanges
        .filter(content::is_style_sheet)
        .filter_map(|exchange| exchange.response_body?.sha256)
        .collect()
}

/// Picks the recorded sheets that `page` uses: the ones that it links, the ones that those import, and the ones in its
/// `<style>` elements.
pub(super) fn used_by<'a>(
    recorded: &'a [Sheet],
    page: &Tree,
    page_url: Option<&Url>,
    doubtful: Doubtful,
) -> Vec<&'a Sheet> {
    let mut linked = Vec::new();
    for node in &page.nodes {
        if node.line.tag == "link"
            && node.line.text_of("rel").is_some_and(|rel| rel.contains("stylesheet"))
            && let Some(href) = node.line.text_of("href")
        {
            linked.extend(find_file(recorded, page_url, href));
        }
    }

    // An imported sheet comes before the one that imports it in the cascade.
    let mut used = Vec::new();
    for sheet in &linked {
        for import in regex!(r#"@import\s*(?:url\()?["']?([^"')\s;]+)"#).captures_iter(&sheet.text) {
            used.extend(find_file(recorded, url_of(sheet), &import[1]));
        }
    }
    used.extend(linked);

    let inline_texts: HashSet<String> = in_page(page)
        .iter()
        .map(|sheet| without_whitespace(&sheet.text))
        .collect();
    used.extend(recorded.iter().filter(|sheet| match sheet.loading {
        Loading::Linked(_) => false,
        Loading::Scripted if doubtful == Doubtful::Included => true,
        Loading::Inline | Loading::Scripted => inline_texts.contains(&without_whitespace(&sheet.text)),
    }));
    used
}

/// Returns the sheets in the `<style>` elements of a DOM file.
///
/// A DOM file drops a sheet's empty lines, so its line numbers are unreliable. Source lines are available only through
/// a source map, and only if the sheet is on one line.
pub(super) fn in_page(page: &Tree) -> Vec<Sheet> {
    let mut sheets = Vec::new();
    for (element, node) in page.nodes.iter().enumerate() {
        if node.line.tag != "style" {
            continue;
        }
        let lines: Vec<&str> = page
            .children(element)
            .filter_map(|child| page.nodes[child].line.text_of(""))
            .collect();
        let text = lines.join("\n");
        let map_json = if text.contains('\n') {
            None
        } else {
            source_map_address(&text).and_then(embedded_map)
        };
        sheets.push(Sheet {
            name: None,
            text,
            loading: Loading::Inline,
            lines_before: 0,
            is_compiled: false,
            source_map: map_json.and_then(|json| sourcemap::decode_slice(&json).ok()),
        });
    }
    sheets
}

/// Decodes the source map in a `data:` address.
pub(crate) fn embedded_map(address: &str) -> Option<Vec<u8>> {
    let (_, encoded) = address.strip_prefix("data:")?.split_once("base64,")?;
    BASE64_STANDARD.decode(encoded).ok()
}

/// A kind of response that can have style sheets in it.
enum Container {
    /// The response is a style sheet.
    File,
    /// The response is HTML, which can have `<style>` elements.
    Page,
    /// The response is a script, which can be a sheet that Vite has wrapped.
    Module,
}

impl Container {
    fn of(url: &Url, content_type: &str) -> Option<Self> {
        let names_a_sheet = || {
            STYLE_EXTENSIONS
                .iter()
                .any(|extension| url.as_str().contains(extension))
        };
        match media_type::parse(content_type)?.subtype().as_str() {
            "css" => Some(Self::File),
            "html" | "xhtml" => Some(Self::Page),
            "javascript" | "x-javascript" if names_a_sheet() => Some(Self::Module),
            _ => None,
        }
    }
}

/// The bodies of a run's responses, by address.
struct Bodies<'a> {
    run: &'a Run,
    /// The SHA-256 digest under which the last response from each address is stored.
    digests: HashMap<Url, String>,
}

impl Bodies<'_> {
    fn read(&self, url: &Url) -> Option<Vec<u8>> {
        self.run.body_start(self.digests.get(url)?, MAX_SHEET_BYTES).ok()
    }

    /// Makes a sheet of `text`, which came in the response from `url`.
    fn sheet(&self, url: &Url, text: String, loading: Loading) -> Sheet {
        let name = match url.path().trim_start_matches('/') {
            "" => "the page",
            path => path,
        };
        Sheet {
            name: Some(name.to_owned()),
            source_map: self.source_map(url, &text),
            is_compiled: matches!(loading, Loading::Scripted) && !is_as_written(name, &text),
            text,
            loading,
            lines_before: 0,
        }
    }

    fn source_map(&self, url: &Url, sheet_text: &str) -> Option<DecodedMap> {
        let address = source_map_address(sheet_text)?;
        let json = embedded_map(address).or_else(|| self.read(&url.join(address).ok()?))?;
        sourcemap::decode_slice(&json).ok()
    }

    /// Makes a sheet of each `<style>` element in `html`, which is the response from `url`.
    fn style_elements(&self, url: &Url, html: &str) -> Vec<Sheet> {
        let elements = regex!(r"(?is)<style[^>]*>(.*?)</style").captures_iter(html);
        let mut sheets = Vec::new();
        let mut lines_before = 0;
        let mut counted_to = 0;
        for text in elements.filter_map(|element| element.get(1)) {
            lines_before += html[counted_to..text.start()].matches('\n').count();
            counted_to = text.start();
            let sheet = self.sheet(url, text.as_str().to_owned(), Loading::Inline);
            sheets.push(Sheet { lines_before, ..sheet });
        }
        sheets
    }
}

/// Whether the lines of a sheet that a dev server made from the file `name` are those of that file. They are not if a
/// preprocessor or Tailwind has expanded it.
fn is_as_written(name: &str, text: &str) -> bool {
    name.ends_with(".css") && !text.contains("tailwindcss") && !text.contains("--tw-")
}

/// Extracts the CSS from the string literal that Vite's dev server puts in a module.
fn sheet_in_vite_module(script: &str) -> Option<String> {
    let found = regex!(r#"(?m)^const __vite__css = (".*")"#).captures(script)?;
    serde_json::from_str(&found[1]).ok()
}

/// Finds the recorded file that `link` names, in a page or a sheet whose address is `base`.
fn find_file<'a>(recorded: &'a [Sheet], base: Option<&Url>, link: &str) -> Option<&'a Sheet> {
    if let Some(url) = base.and_then(|base| base.join(link).ok())
        && let Some(sheet) = recorded.iter().find(|sheet| url_of(sheet) == Some(&url))
    {
        return Some(sheet);
    }
    // The page's URL may have changed since it loaded a relative link, so fall back to matching the path.
    let path = link.split('?').next()?.trim_start_matches(['.', '/']);
    recorded
        .iter()
        .find(|sheet| url_of(sheet).is_some_and(|url| url.as_str().contains(path)))
}

/// Returns the address of a sheet that is a file of its own.
fn url_of(sheet: &Sheet) -> Option<&Url> {
    match &sheet.loading {
        Loading::Linked(url) => Some(url),
        Loading::Inline | Loading::Scripted => None,
    }
}

fn source_map_address(sheet_text: &str) -> Option<&str> {
    let comment = regex!(r"/\*# sourceMappingURL=(\S+?)\s*\*/").captures(sheet_text)?;
    Some(comment.get(1)?.as_str())
}

fn without_whitespace(text: &str) -> String {
    text.split_whitespace().collect()
}
