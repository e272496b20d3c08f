//! Decides whether a form field contains a secret. The script in the page only reports facts about the field.

use serde::Deserialize;

use super::names::{Names, Secrecy};

/// The facts about a form field. A missing attribute is an empty string.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct FieldFacts {
    #[serde(rename = "type")]
    pub(crate) input_type: String,
    pub(crate) role: String,
    pub(crate) autocomplete: String,
    pub(crate) name: String,
    pub(crate) id: String,
    /// The field's name as a user sees it, such as the text of its `<label>`.
    pub(crate) label: String,
    /// Whether it was a password field earlier, since a "show password" button changes the field's type. Also true if a
    /// person typed in it during a hand-over, while they controlled the browser.
    pub(crate) was_password: bool,
    pub(crate) group: Option<FieldGroup>,
}

/// A row of inputs that share one code or number, such as one input for each digit of a one-time code.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct FieldGroup {
    /// The values of all the boxes, joined.
    pub(crate) value: String,
    /// The labels and the identifying attributes of all the boxes, and the group's own heading.
    pub(crate) names: Vec<String>,
    pub(crate) has_password: bool,
}

/// How sure we are that a field contains a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FieldSecrecy {
    Ordinary,
    /// Only its `name`, `id` or `autocomplete` suggests a secret, and such an identifier may mean something else.
    Suspected,
    /// It is a password field, or its label or its group names a secret.
    Certain,
}

pub(super) fn judge(field: &FieldFacts, names: &Names) -> FieldSecrecy {
    let purpose = purpose_of(&field.role, &field.autocomplete);
    let is_for_password =
        field.input_type.eq_ignore_ascii_case("password") || field.was_password || purpose.contains("password");
    let is_in_secret_group = field.group.as_ref().is_some_and(|group| is_secret_group(group, names));
    if is_for_password || is_in_secret_group || names.is_secret(&field.label) {
        return FieldSecrecy::Certain;
    }
    let identifiers = [field.name.as_str(), &field.id, purpose];
    if identifiers.into_iter().any(|name| names.is_secret(name)) {
        return FieldSecrecy::Suspected;
    }
    FieldSecrecy::Ordinary
}

/// A row of small inputs is so often a code that any mention of a secret is enough, as in "Enter OTP character 1".
fn is_secret_group(group: &FieldGroup, names: &Names) -> bool {
    let mentions_secret = |name: &String| names.judge(name) >= Some(Secrecy::Likely);
    group.has_password || group.names.iter().any(mentions_secret)
}

/// Returns a field's `autocomplete` value, unless it is `new-password` on a combobox. Comboboxes use that only to stop
/// the browser's autofill from covering their own list.
pub(super) fn purpose_of<'a>(role: &str, autocomplete: &'a str) -> &'a str {
    if role == "combobox" && autocomplete == "new-password" {
        ""
    } else {
        autocomplete
    }
}
