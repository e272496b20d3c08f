//! Joins our JavaScript modules into one script, for a page that cannot fetch them.

use regex::Regex;

/// Their imports are left out, so their top-level names must differ.
pub(crate) fn joined(modules: &[&str]) -> String {
    let imports = Regex::new(r"(?m)^import [^;]*;\n").expect("the pattern is valid");
    imports.replace_all(&modules.concat(), "").into_owned()
}

/// An expression whose value holds the functions that they export.
pub(crate) fn library(modules: &[&str]) -> String {
    let (source, exports) =
        (joined(modules), Regex::new(r"(?m)^export ((?:async )?function (\w+))?").expect("the pattern is valid"));
    let names: Vec<_> = exports.captures_iter(&source).filter_map(|found| Some(found.get(2)?.as_str())).collect();
    format!("(() => {{{}\nreturn {{{}}}; }})()", exports.replace_all(&source, "$1"), names.join(","))
}
