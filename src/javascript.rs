//! Joins our JavaScript modules into one script, for a page that cannot fetch them.

use regex::Regex;

/// Their imports are left out, so their top-level names must differ.
pub(crate) fn joined(modules: &[&str]) -> String {
    let imports = Regex::new(r"(?m)^import [^;]*;\n").expect("the pattern is valid");
    imports.replace_all(&modules.concat(), "").into_owned()
}
