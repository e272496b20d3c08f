//! Joins our JavaScript modules into one script, for a page that cannot fetch them.

use regex::regex;

/// Their imports are left out, so their top-level names must differ.
pub(crate) fn joined(modules: &[&str]) -> String {
    let imports = regex!(r"(?m)^import [^;]*;\n");
    imports.replace_all(&modules.concat(), "").into_owned()
}

/// An expression whose value holds the functions that they export.
pub(crate) fn library(modules: &[&str]) -> String {
    let (source, exports) = (joined(modules), regex!(r"(?m)^export ((?:async )?function (\w+))?"));
    let names: Vec<_> = exports.captures_iter(&source).filter_map(|found| Some(found.get(2)?.as_str())).collect();
    format!("(() => {{{}\nreturn {{{}}}; }})()", exports.replace_all(&source, "$1"), names.join(","))
}
