//! Tells what kind of content a response has, by its media type.

use crate::model::run::{Exchange, header};

pub(in crate::compare) fn is_picture_or_font(exchange: &Exchange) -> bool {
    let media_type = media_type(exchange);
    media_type.contains("image/") || media_type.contains("font")
}

pub(in crate::compare) fn is_script(exchange: &Exchange) -> bool {
    media_type(exchange).contains("javascript")
}

pub(in crate::compare) fn is_style_sheet(exchange: &Exchange) -> bool {
    media_type(exchange).starts_with("text/css")
}

pub(super) fn media_type(exchange: &Exchange) -> String {
    header(&exchange.response_headers, "content-type")
        .unwrap_or_default()
        .to_ascii_lowercase()
}
