//! The style sheets in a run: files, `<style>` elements, and the modules by which Vite serves them.

use std::collections::{HashMap, HashSet};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use regex::regex;
use sourcemap::DecodedMap;
use url::Url;

use crate::diff::tree::Tree;
use crate::run::{Run, header};

const MAX_SHEET_BYTES: u64 = 8 << 20;

pub(super) struct Sheet {
    /// Absent if no file is known.
    pub(super) name: Option<String>,
    pub(super) text: String,
    loading: Loading,
    /// How many lines of its file come before it.
    first_line: usize,
    map: Option<DecodedMap>,
}

/// How a page comes to use a sheet.
enum Loading {
    Linked(Url),
    Inline,
    Scripted,
}

impl Sheet {
    /// `line` and `column` count from 0.
    pub(super) fn place(&self, line: u32, column: u32) -> Option<String> {
        let token = self.map.as_ref().and_then(|map| map.lookup_token(line, column));
        match token.and_then(|token| Some((token.get_source()?, token.get_src_line()))) {
            Some((file, line)) => {
                Some(format!("{}:{}", file.rsplit("../").next().unwrap_or(file), u64::from(line) + 1))
            }
            None => Some(format!("{}:{}", self.name.as_ref()?, self.first_line + line as usize + 1)),
        }
    }
}

/// A source map is followed if it is embedded, or if the run happens to hold it.
pub(super) fn recorded(run: &Run) -> Vec<Sheet> {
    let (mut bodies, mut wanted) = (HashMap::new(), Vec::new());
    for exchange in run.exchanges().into_iter().flatten().flatten() {
        let (Ok(url), Some(name)) = (Url::parse(&exchange.url), exchange.response_body.and_then(|body| body.sha256))
        else {
            continue;
        };
        let kind = header(&exchange.response_headers, "content-type").unwrap_or_default();
        let is_module =
            kind.contains("javascript") && ["css", "less", "sass", "styl"].iter().any(|it| url.as_str().contains(it));
        if bodies.insert(url.clone(), name).is_none() && (is_module || kind.contains("css") || kind.contains("html")) {
            wanted.push((url, is_module, kind.contains("html")));
        }
    }
    let read = |url: &Url| run.body_start(bodies.get(url)?, MAX_SHEET_BYTES).ok();
    let mut sheets = Vec::new();
    for (url, is_module, is_page) in wanted {
        let body = String::from_utf8_lossy(&read(&url).unwrap_or_default()).into_owned();
        let name = Some(url.path().trim_start_matches('/')).filter(|path| !path.is_empty()).unwrap_or("the page");
        let mut add = |text: String, loading, first_line| {
            let map =
                map_address(&text).and_then(|address| embedded_map(address).or_else(|| read(&url.join(address).ok()?)));
            sheets.push(Sheet {
                name: Some(name.into()),
                loading,
                map: map.and_then(|map| sourcemap::decode_slice(&map).ok()),
                text,
                first_line,
            });
        };
        if is_page {
            let (mut line, mut counted) = (0, 0);
            let style_element = regex!(r"(?is)<style[^>]*>(.*?)</style");
            for text in style_element.captures_iter(&body).filter_map(|found| found.get(1)) {
                line += body[std::mem::replace(&mut counted, text.start())..text.start()].matches('\n').count();
                add(text.as_str().into(), Loading::Inline, line);
            }
        } else if is_module {
            let vite_module = regex!(r#"(?m)^const __vite__css = (".*")"#);
            vite_module
                .captures(&body)
                .and_then(|found| serde_json::from_str(&found[1]).ok())
                .into_iter()
                .for_each(|text| add(text, Loading::Scripted, 0));
        } else {
            add(body, Loading::Linked(url.clone()), 0);
        }
    }
    sheets
}

/// Those that the page links, those that these import, and those whose text it holds.
pub(super) fn used_by<'a>(recorded: &'a [Sheet], page: &Tree, page_url: Option<&Url>) -> Vec<&'a Sheet> {
    let files = || {
        recorded
            .iter()
            .filter_map(|sheet| if let Loading::Linked(url) = &sheet.loading { Some((url, sheet)) } else { None })
    };
    // A page may have changed its address since it followed a relative link.
    let linked = |base: Option<&Url>, link: &str| {
        let (exact, path) =
            (base.and_then(|base| base.join(link).ok()), link.split('?').next()?.trim_start_matches(['.', '/']));
        files()
            .find(|(url, _)| Some(*url) == exact.as_ref())
            .or_else(|| files().find(|(url, _)| url.as_str().contains(path)))
    };
    let links = page.nodes.iter().filter(|node| {
        node.line.tag == "link" && node.line.text_of("rel").is_some_and(|rel| rel.contains("stylesheet"))
    });
    let direct: Vec<_> = links.filter_map(|node| linked(page_url, node.line.text_of("href")?)).collect();
    let import = regex!(r#"@import\s*(?:url\()?["']?([^"')\s;]+)"#);
    let imports = |&(url, sheet): &(&'a Url, &'a Sheet)| {
        import.captures_iter(&sheet.text).filter_map(move |found| linked(Some(url), &found[1]))
    };
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    let inline: HashSet<_> = in_page(page).iter().map(|sheet| squeezed(&sheet.text)).collect();
    let others = recorded.iter().filter(|sheet| match sheet.loading {
        Loading::Linked(_) => false,
        Loading::Inline => inline.contains(&squeezed(&sheet.text)),
        Loading::Scripted => true,
    });
    direct.iter().flat_map(imports).chain(direct.iter().copied()).map(|(_, sheet)| sheet).chain(others).collect()
}

/// The DOM file does not keep a sheet's empty lines, so only a map can give these a place.
pub(super) fn in_page(page: &Tree) -> Vec<Sheet> {
    let sheet = |element| {
        let text =
            page.children(element).filter_map(|line| page.nodes[line].line.text_of("")).collect::<Vec<_>>().join("\n");
        let map = map_address(&text)
            .filter(|_| !text.contains('\n'))
            .and_then(|address| sourcemap::decode_slice(&embedded_map(address)?).ok());
        Sheet { name: None, loading: Loading::Inline, text, first_line: 0, map }
    };
    (0..page.nodes.len()).filter(|&node| page.nodes[node].line.tag == "style").map(sheet).collect()
}

/// The source map that a `data:` address holds.
pub(crate) fn embedded_map(address: &str) -> Option<Vec<u8>> {
    BASE64_STANDARD.decode(address.strip_prefix("data:")?.split_once("base64,")?.1).ok()
}

fn map_address(sheet: &str) -> Option<&str> {
    Some(regex!(r"/\*# sourceMappingURL=(\S+?)\s*\*/").captures(sheet)?.get(1)?.as_str())
}
