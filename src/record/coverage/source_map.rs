//! What was measured of one source file, and how a source map leads to it.

use std::collections::BTreeMap;

use sourcemap::{DecodedMap, SourceMap};
use url::Url;

use super::loading::Loaded;

/// A file that a script or a style sheet was made from.
pub(super) struct Source<T> {
    /// A path or an address that ends as the file's own path does.
    pub(super) name: String,
    /// The file as it was when the browser's copy was made, if that is known.
    pub(super) text: Option<String>,
    /// What was measured at each line, counted from 0.
    pub(super) lines: BTreeMap<u32, T>,
}

impl Loaded {
    pub(super) fn source_map(&self) -> Option<SourceMap> {
        match sourcemap::decode_slice(self.map.as_ref()?).ok()? {
            DecodedMap::Regular(map) => Some(map),
            DecodedMap::Index(index) => index.flatten().ok(),
            DecodedMap::Hermes(_) => None,
        }
    }

    /// Gives each source of the map the lines that are listed under its index. Packages are left out.
    pub(super) fn sources<T>(&self, map: &SourceMap, lines: BTreeMap<u32, BTreeMap<u32, T>>) -> Vec<Source<T>> {
        let mut sources = Vec::new();
        for (index, lines) in lines {
            let Some(name) = map.get_source(index).filter(|name| !name.contains("node_modules")) else {
                continue;
            };
            // Vite lists only the file's name. Its folder is the one that the script was served from.
            let resolved = Url::parse(&self.url)
                .and_then(|url| url.join(name))
                .ok()
                .filter(|_| !name.contains('/'));
            sources.push(Source {
                name: resolved.map_or(name.to_owned(), String::from),
                text: map.get_source_contents(index).map(String::from),
                lines,
            });
        }
        sources
    }
}

/// The offset at which each line begins, in the UTF-16 units that browsers and source maps count in.
pub(super) fn line_starts(units: &[u16]) -> Vec<usize> {
    let breaks = units.iter().enumerate().filter(|(_, unit)| **unit == u16::from(b'\n'));
    [0].into_iter().chain(breaks.map(|(offset, _)| offset + 1)).collect()
}
