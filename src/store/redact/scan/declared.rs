//! Reads records that keep a value's name in another field, as `{"name": "password", "value": …}`,
//! `<input name="password" value="…">` and `["Authorization", …]` do.

use crate::store::redact::fields::purpose_of;
use crate::store::redact::formats::{Content, Node};
use crate::store::redact::names::{Names, Secrecy, is_in};

/// The fields in which a record says what its value is.
const NAME_FIELDS: &str = "name key field header label id property attribute variable parameter param fieldname \
    parametername parameterkey autocomplete aria-label placeholder";
/// The fields in which a record keeps that value.
const VALUE_FIELDS: &str = "value values val default defaultvalue parametervalue stringvalue";
/// The values of `type` that mean a secret, in HTML, in settings and in AWS's parameter store.
const SECRET_TYPES: &str = "password secret securestring";
/// The input types whose value is set by the page's author and not entered by a user.
const FIXED_INPUT_TYPES: &str = "checkbox radio submit button reset";

pub(super) fn is_value_field(name: &str) -> bool {
    is_in(VALUE_FIELDS, name)
}

/// Treats a list of two items as a name and a value, and returns the name's secrecy. The list may be just two words,
/// such as `["password", "email"]`, so the result is at most [`Secrecy::Likely`].
pub(super) fn by_pair(text: &str, items: &[Node<'_>], names: &Names) -> Secrecy {
    if let [first, _] = items
        && let Some(name) = first.written(text)
    {
        return judge(name, names).min(Secrecy::Likely);
    }
    Secrecy::None
}

/// Returns the secrecy that a record's other fields, or a tag's attributes, imply for its value.
pub(super) fn by_fields(text: &str, fields: &[Node<'_>], names: &Names) -> Secrecy {
    let type_field = fields.iter().find(|field| field.name.eq_ignore_ascii_case("type"));
    let stated_type = type_field.and_then(|field| field.written(text)).unwrap_or_default();
    if is_in(SECRET_TYPES, stated_type) {
        return Secrecy::Password;
    }
    if is_in(FIXED_INPUT_TYPES, stated_type) || !fields.iter().any(could_be_the_value) {
        return Secrecy::None;
    }

    let role_field = fields.iter().find(|field| field.name == "role");
    let role = role_field.and_then(|field| field.written(text)).unwrap_or_default();
    let mut secrecy = Secrecy::None;
    for field in fields.iter().filter(|field| is_in(NAME_FIELDS, &field.name)) {
        let Some(mut name) = field.written(text) else {
            continue;
        };
        if field.name == "autocomplete" {
            name = purpose_of(role, name);
        }
        secrecy = secrecy.max(judge(name, names));
    }
    secrecy
}

fn could_be_the_value(field: &Node<'_>) -> bool {
    let is_element_text = field.name.is_empty() || matches!(field.content, Content::Cell { .. });
    let is_meta_content = field.name == "content";
    is_element_text || is_meta_content || is_value_field(&field.name)
}

/// Classifies a declared name. Weak names such as `code` and `key` are too common in data to count.
fn judge(name: &str, names: &Names) -> Secrecy {
    match names.judge(name) {
        None | Some(Secrecy::Parameter) => Secrecy::None,
        Some(secrecy) => secrecy,
    }
}
