//! Reads a `Content-Type` header as leniently as browsers and servers do.

use mime::Mime;

/// Parses a `Content-Type` header. Returns `None` if it names no media type.
///
/// The `mime` crate refuses the whole header for a stray space, or for a parameter that lacks the quotes it needs, as
/// `boundary=--=_Part` does. Such a header is tidied and parsed again.
pub(crate) fn parse(content_type: &str) -> Option<Mime> {
    if let Ok(media_type) = content_type.parse() {
        return Some(media_type);
    }
    let mut fields = content_type.split(';');
    let essence = fields.next()?.trim();
    let mut tidied = essence.to_owned();
    for (name, value) in fields.filter_map(|field| field.split_once('=')) {
        tidied += &format!("; {}=\"{}\"", name.trim(), value.trim().trim_matches('"'));
    }
    tidied.parse().or_else(|_| essence.parse()).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_untidy_header_keeps_its_type_and_its_parameters() {
        assert_eq!(parse("Text/CSS ; charset=utf-8;").unwrap().essence_str(), "text/css");
        let multipart = parse("multipart/form-data; boundary=--=_Part/7").unwrap();
        assert_eq!(multipart.get_param(mime::BOUNDARY).unwrap().as_str(), "--=_Part/7");
        assert_eq!(parse(""), None);
    }
}
