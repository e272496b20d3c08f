//! Holds the source to the layers in `docs/architecture.md`, and keeps its files from importing each other in circles.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use syn::visit::{self, Visit};

/// These take no time from the clock and do no I/O, so that their tests need neither.
const PURE: [&str; 2] = ["policy", "record::steps"];
const IMPURE: [&str; 6] = ["clock", "browser", "::tokio", "::std::fs", "::std::process", "::std::thread"];

/// Each file's module path, such as `record::steps`, with the full paths that its code names. Another crate's
/// paths begin with `::`. Tests are left out.
type Source = BTreeMap<String, BTreeSet<String>>;

#[test]
fn imports_run_down_the_layers() {
    assert_eq!(imports_against(&layers(), &source()), [""; 0], "see the layers in docs/architecture.md");
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    assert_eq!(circles(&source()), [""; 0], "move what they share to a file of its own");
}

#[test]
fn the_pure_modules_touch_neither_the_clock_nor_the_world() {
    let source = source();
    for pure in PURE {
        let paths: Vec<_> =
            source.iter().filter(|(file, _)| is_within(file, pure)).flat_map(|(_, paths)| paths).collect();
        assert!(!paths.is_empty(), "{pure} is gone");
        assert_eq!(paths.iter().find(|path| IMPURE.iter().any(|impure| is_within(path, impure))), None, "in {pure}");
    }
}

#[test]
fn an_import_against_the_layers_is_found_however_it_is_written() {
    let layers = ["cli", "gate", "run"].map(String::from);
    let found = |file: &str, code: &str| {
        let files = [("cli", "use crate::gate::Gate;"), ("gate", "use crate::run::Run;"), (file, code)];
        imports_against(&layers, &files.map(|(file, code)| (file.to_owned(), paths_in(file, code))).into())
    };
    for code in [
        "use crate::cli::Global;",
        "use crate::{run::Step, cli as front};",
        "use super::super::cli::*;",
        "fn main() { crate::cli::main() }",
        "fn main() { println!(\"{}\", [crate::cli::ERROR][0]) }",
    ] {
        assert_eq!(found("gate::holds", code), ["gate::holds imports cli"], "{code}");
    }
    assert_eq!(found("gate::holds", "use crate::run::Run; #[cfg(test)] mod tests { use crate::cli::Cli; }"), [""; 0]);
    assert_eq!(found("film", ""), ["film is in no layer"]);
}

#[test]
fn a_circle_is_found_through_a_parent_too() {
    let files =
        [("diff", "mod dom; use dom::Tree;"), ("diff::dom", "use super::Options;"), ("cli", "use crate::diff;")];
    let source = files.map(|(file, code)| (file.to_owned(), paths_in(file, code))).into();
    assert_eq!(circles(&source), ["diff → diff::dom → diff"]);
}

/// The modules in the second column of the table of layers, from the top and from the left.
fn layers() -> Vec<String> {
    let table = include_str!("../docs/architecture.md").lines().skip_while(|line| !line.starts_with("| layer |"));
    let cells = table.take_while(|line| line.starts_with('|')).filter_map(|row| row.split('|').nth(2));
    cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).map(String::from).collect()
}

fn imports_against(layers: &[String], source: &Source) -> Vec<String> {
    let rank = |path: &str| layers.iter().position(|module| is_within(path, module));
    let mut faults = BTreeSet::new();
    for (file, paths) in source {
        match rank(file) {
            Some(own) => {
                let above = paths.iter().filter_map(|path| rank(path)).filter(|imported| *imported < own);
                faults.extend(above.map(|imported| format!("{file} imports {}", layers[imported])));
            }
            None => drop(faults.insert(format!("{file} is in no layer"))),
        }
    }
    faults.into_iter().collect()
}

fn circles(source: &Source) -> Vec<String> {
    fn walk<'a>(source: &'a Source, trail: &mut Vec<&'a str>, seen: &mut BTreeSet<&'a str>, found: &mut Vec<String>) {
        let file = trail[trail.len() - 1];
        let file_of = |path: &String| source.keys().rfind(|file| is_within(path, file)).map(String::as_str);
        for next in source[file].iter().filter_map(file_of).filter(|next| *next != file).collect::<BTreeSet<_>>() {
            if let Some(start) = trail.iter().position(|earlier| *earlier == next) {
                found.push(format!("{} → {next}", trail[start..].join(" → ")));
            } else if seen.insert(next) {
                trail.push(next);
                walk(source, trail, seen, found);
                trail.pop();
            }
        }
    }
    let (mut seen, mut found) = (BTreeSet::new(), Vec::new());
    for file in source.keys() {
        if seen.insert(file.as_str()) {
            walk(source, &mut vec![file], &mut seen, &mut found);
        }
    }
    found
}

fn is_within(path: &str, module: &str) -> bool {
    path.strip_prefix(module).is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
}

fn source() -> Source {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let (mut source, mut folders) = (Source::new(), vec![root.clone()]);
    while let Some(folder) = folders.pop() {
        for path in folder.read_dir().expect("src can be listed").flatten().map(|entry| entry.path()) {
            let module =
                path.strip_prefix(&root).unwrap_or(&path).with_extension("").to_string_lossy().replace('/', "::");
            if module == "main" || module.ends_with("::tests") {
                continue;
            } else if path.is_dir() {
                folders.push(path);
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                source.insert(module.clone(), paths_in(&module, &std::fs::read_to_string(path).expect("it is text")));
            }
        }
    }
    source
}

fn paths_in(module: &str, code: &str) -> BTreeSet<String> {
    let file = syn::parse_file(code).expect("it is Rust");
    let child = |item: &syn::Item| if let syn::Item::Mod(child) = item { Some(child.ident.to_string()) } else { None };
    let mut paths = Paths { module, children: file.items.iter().filter_map(child).collect(), found: BTreeSet::new() };
    paths.visit_file(&file);
    paths.found
}

struct Paths<'a> {
    module: &'a str,
    children: Vec<String>,
    found: BTreeSet<String>,
}

impl Paths<'_> {
    fn add(&mut self, written: &[String]) {
        let is_relative = ["self", "super"].contains(&written[0].as_str()) || self.children.contains(&written[0]);
        let mut full = match written[0].as_str() {
            _ if is_relative => self.module.split("::").collect(),
            "crate" => Vec::new(),
            _ => vec![""],
        };
        for segment in written {
            match segment.as_str() {
                "super" => drop(full.pop()),
                "crate" | "self" => {}
                name => full.push(name),
            }
        }
        self.found.insert(full.join("::"));
    }

    fn add_tree(&mut self, mut path: Vec<String>, tree: &syn::UseTree) {
        match tree {
            syn::UseTree::Path(step) => {
                path.push(step.ident.to_string());
                self.add_tree(path, &step.tree);
            }
            syn::UseTree::Group(group) => group.items.iter().for_each(|tree| self.add_tree(path.clone(), tree)),
            syn::UseTree::Name(syn::UseName { ident }) | syn::UseTree::Rename(syn::UseRename { ident, .. }) => {
                path.push(ident.to_string());
                self.add(&path);
            }
            syn::UseTree::Glob(_) => self.add(&path),
        }
    }
}

impl Visit<'_> for Paths<'_> {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_tree(Vec::new(), &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.add(&path.segments.iter().map(|segment| segment.ident.to_string()).collect::<Vec<_>>());
        }
        visit::visit_path(self, path);
    }

    /// A macro's arguments are only tokens.
    fn visit_macro(&mut self, call: &syn::Macro) {
        let text = call.tokens.to_string().replace(" :: ", "::");
        let words = text.split(|character: char| !(character.is_alphanumeric() || "_:".contains(character)));
        for path in words.filter(|word| word.contains("::")) {
            self.add(&path.split("::").map(String::from).collect::<Vec<_>>());
        }
    }

    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        if module.ident != "tests" {
            visit::visit_item_mod(self, module);
        }
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}
}
