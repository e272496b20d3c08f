//! What a body's `Content-Type` says about how to redact it.
//!
//! Types are recognised by the words in them, so that vendor types and malformed headers are covered too.

use mime::Mime;

const TEXT_WORDS: [&str; 5] = ["text/", "json", "script", "form", "multipart"];
/// Types with these words are usually text, but are not sure to be.
const DOCUMENT_WORDS: [&str; 3] = ["xml", "yaml", "graphql"];
const ASSET_WORDS: [&str; 8] = [
    "javascript",
    "ecmascript",
    "css",
    "image/",
    "font",
    "audio/",
    "video/",
    "wasm",
];

/// The value of a `Content-Type` header, in lower case. It is empty for a body that has none.
pub(super) struct MediaType(String);

impl MediaType {
    pub(super) fn new(content_type: Option<&str>) -> Self {
        Self(content_type.unwrap_or_default().to_ascii_lowercase())
    }

    pub(super) fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether the body is surely text. Text stores no lengths or offsets, so a replacement need not keep the length.
    pub(super) fn is_text(&self) -> bool {
        has_any(&self.0, &TEXT_WORDS)
    }

    /// Whether the body is worth parsing even if it is not valid UTF-8.
    pub(super) fn is_document(&self) -> bool {
        self.is_text() || has_any(&self.0, &DOCUMENT_WORDS)
    }

    /// Whether the body is code or media, which could break if values were redacted because of their names.
    pub(super) fn is_asset(&self) -> bool {
        if !has_any(&self.0, &ASSET_WORDS) || self.0.contains("multipart") {
            return false;
        }
        // Assets are redacted less, so a match in a parameter, as in `name=fonts.json`, must not count.
        match self.0.parse::<Mime>() {
            Ok(parsed) => has_any(parsed.essence_str(), &ASSET_WORDS),
            Err(_) => true,
        }
    }
}

fn has_any(media_type: &str, words: &[&str]) -> bool {
    words.iter().any(|word| media_type.contains(word))
}
