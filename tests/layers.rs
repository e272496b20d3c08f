//! Checks that imports follow the layers in `docs/architecture.md`, and that no files import each other in a cycle.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use syn::visit::{self, Visit};

/// These modules must not read the clock or do I/O, so that their tests need neither.
const PURE: [&str; 4] = ["model::policy", "model::layout", "model::locator", "record::steps"];
/// The modules and crates that the `PURE` modules must not use.
const IMPURE: [&str; 6] = [
    "system::clock",
    "record::browser",
    "::tokio",
    "::std::fs",
    "::std::process",
    "::std::thread",
];

/// Maps each file's module path, such as `record::steps`, to the absolute paths that its code refers to. Paths into
/// other crates begin with `::`. Test code is left out.
type Source = BTreeMap<String, BTreeSet<String>>;

#[test]
fn imports_run_down_the_layers() {
    assert_eq!(
        layer_violations(&layers(), &source()),
        [""; 0],
        "see the layers in docs/architecture.md"
    );
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    assert_eq!(cycles(&source()), [""; 0], "move what they share to a file of its own");
}

#[test]
fn the_pure_modules_touch_neither_the_clock_nor_the_world() {
    let source = source();
    for pure in PURE {
        let paths: Vec<_> = source
            .iter()
            .filter(|(file, _)| is_within(file, pure))
            .flat_map(|(_, paths)| paths)
            .collect();
        assert!(!paths.is_empty(), "{pure} is gone");
        assert_eq!(
            paths
                .iter()
                .find(|path| IMPURE.iter().any(|impure| is_within(path, impure))),
            None,
            "in {pure}"
        );
    }
}

#[test]
fn an_import_against_the_layers_is_found_however_it_is_written() {
    let layers = ["cli", "gate", "run"].map(String::from);
    let found = |file: &str, code: &str| {
        let files = [
            ("cli", "use crate::gate::Gate;"),
            ("gate", "use crate::run::Run;"),
            (file, code),
        ];
        layer_violations(
            &layers,
            &files.map(|(file, code)| (file.to_owned(), paths_in(file, code))).into(),
        )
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
    assert_eq!(
        found(
            "gate::holds",
            "use crate::run::Run; #[cfg(test)] mod tests { use crate::cli::Cli; }"
        ),
        [""; 0]
    );
    assert_eq!(found("film", ""), ["film is in no layer"]);
}

#[test]
fn a_circle_is_found_through_a_parent_too() {
    let files = [
        ("diff", "mod dom; use dom::Tree;"),
        ("diff::dom", "use super::Options;"),
        ("cli", "use crate::diff;"),
    ];
    let source = files.map(|(file, code)| (file.to_owned(), paths_in(file, code))).into();
    assert_eq!(cycles(&source), ["diff → diff::dom → diff"]);
}

/// Reads the layers from the table of folders in `docs/architecture.md`, highest first. The submodules in a row's last
/// column are layers too, ranked from left to right and above their folder.
fn layers() -> Vec<String> {
    let table = include_str!("../docs/architecture.md")
        .lines()
        .skip_while(|line| !line.starts_with("| folder |"));
    let names_in = |cell: &'static str| cell.split('`').skip(1).step_by(2);
    let mut layers = Vec::new();
    for row in table.take_while(|line| line.starts_with('|')) {
        let cells = Vec::from_iter(row.split('|'));
        for folder in names_in(cells[1]) {
            layers.extend(names_in(cells[3]).map(|part| format!("{folder}::{part}")));
            layers.push(folder.to_owned());
        }
    }
    layers
}

/// Describes each import of a higher layer by a lower one, and each file that belongs to no layer.
fn layer_violations(layers: &[String], source: &Source) -> Vec<String> {
    let rank = |path: &str| layers.iter().position(|module| is_within(path, module));
    let mut violations = BTreeSet::new();
    for (file, paths) in source {
        match rank(file) {
            Some(own) => {
                let above = paths
                    .iter()
                    .filter_map(|path| rank(path))
                    .filter(|imported| *imported < own);
                violations.extend(above.map(|imported| format!("{file} imports {}", layers[imported])));
            }
            None => drop(violations.insert(format!("{file} is in no layer"))),
        }
    }
    violations.into_iter().collect()
}

/// Finds import cycles by depth-first search, and formats each as `a → b → a`.
fn cycles(source: &Source) -> Vec<String> {
    fn walk<'a>(source: &'a Source, stack: &mut Vec<&'a str>, seen: &mut BTreeSet<&'a str>, found: &mut Vec<String>) {
        let file = stack[stack.len() - 1];
        // The keys are sorted, so the last match is the most deeply nested module.
        let file_of = |path: &String| source.keys().rfind(|file| is_within(path, file)).map(String::as_str);
        for next in source[file]
            .iter()
            .filter_map(file_of)
            .filter(|next| *next != file)
            .collect::<BTreeSet<_>>()
        {
            if let Some(start) = stack.iter().position(|earlier| *earlier == next) {
                found.push(format!("{} → {next}", stack[start..].join(" → ")));
            } else if seen.insert(next) {
                stack.push(next);
                walk(source, stack, seen, found);
                stack.pop();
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

/// Whether `path` is `module` itself or something inside it.
fn is_within(path: &str, module: &str) -> bool {
    path.strip_prefix(module)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
}

/// Parses every Rust file under `src`, except the crate roots and the test modules.
fn source() -> Source {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let (mut source, mut folders) = (Source::new(), vec![root.clone()]);
    while let Some(folder) = folders.pop() {
        for path in folder
            .read_dir()
            .expect("src can be listed")
            .flatten()
            .map(|entry| entry.path())
        {
            let module = path
                .strip_prefix(&root)
                .unwrap_or(&path)
                .with_extension("")
                .to_string_lossy()
                .replace('/', "::");
            if ["main", "lib"].contains(&module.as_str()) || module.ends_with("::tests") {
                continue;
            } else if path.is_dir() {
                folders.push(path);
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                source.insert(
                    module.clone(),
                    paths_in(&module, &std::fs::read_to_string(path).expect("it is text")),
                );
            }
        }
    }
    source
}

/// Returns the absolute paths that `code`, the source of `module`, refers to.
fn paths_in(module: &str, code: &str) -> BTreeSet<String> {
    let file = syn::parse_file(code).expect("it is Rust");
    let child = |item: &syn::Item| {
        if let syn::Item::Mod(child) = item {
            Some(child.ident.to_string())
        } else {
            None
        }
    };
    let mut paths = PathCollector {
        module,
        children: file.items.iter().filter_map(child).collect(),
        found: BTreeSet::new(),
    };
    paths.visit_file(&file);
    paths.found
}

/// A syntax visitor that collects the paths that one file refers to.
struct PathCollector<'a> {
    module: &'a str,
    /// The submodules that the file declares. A path that starts with one is relative to `module`.
    children: Vec<String>,
    found: BTreeSet<String>,
}

impl PathCollector<'_> {
    /// Resolves a path as it is written in the file to an absolute one, and records it.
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

    /// Records every path in a `use` tree. `path` is the prefix that leads to `tree`.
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

impl Visit<'_> for PathCollector<'_> {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_tree(Vec::new(), &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.add(
                &path
                    .segments
                    .iter()
                    .map(|segment| segment.ident.to_string())
                    .collect::<Vec<_>>(),
            );
        }
        visit::visit_path(self, path);
    }

    /// `syn` does not parse a macro's arguments, so their text is searched for paths.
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

    /// Skips visibilities, because the path in `pub(in crate::store)` is not an import.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}
}
