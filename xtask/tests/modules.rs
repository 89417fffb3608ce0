//! Inside each crate, sibling modules do not import each other in a cycle, and no `if` hides in a filter.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use syn::visit::{self, Visit};

/// The names of a module or an item, starting from the crate's root or from where it is written.
type ItemPath = Vec<String>;

/// What one file mentions, without its inline test module.
#[derive(Default)]
struct Mentions {
    imports: Vec<ItemPath>,
    others: Vec<ItemPath>,
}

impl Mentions {
    fn import(&mut self, mut path: ItemPath, tree: &syn::UseTree) {
        match tree {
            syn::UseTree::Path(step) => {
                path.push(step.ident.to_string());
                self.import(path, &step.tree);
            }
            syn::UseTree::Group(group) => group.items.iter().for_each(|tree| self.import(path.clone(), tree)),
            syn::UseTree::Name(syn::UseName { ident }) | syn::UseTree::Rename(syn::UseRename { ident, .. }) => {
                path.push(ident.to_string());
                self.imports.push(path);
            }
            syn::UseTree::Glob(_) => self.imports.push(path),
        }
    }
}

impl Visit<'_> for Mentions {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.import(Vec::new(), &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.others.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        }
        visit::visit_path(self, path);
    }

    fn visit_item_mod(&mut self, _: &syn::ItemMod) {}
}

struct Crate(BTreeMap<ItemPath, Mentions>);

impl Crate {
    fn new(files: impl IntoIterator<Item = (PathBuf, String)>) -> Self {
        let mut modules = BTreeMap::new();
        for (file, text) in files {
            let mut path: ItemPath = file.with_extension("").iter().map(|name| name.display().to_string()).collect();
            path.pop_if(|name| ["mod", "lib", "main"].contains(&name.as_str()));
            let mut mentions = Mentions::default();
            mentions.visit_file(&syn::parse_file(&text).unwrap());
            modules.insert(path, mentions);
        }
        Self(modules)
    }

    /// The module that `path` leads to when it is written in `from`. A name that a module only imports is followed on.
    fn resolve(&self, from: &[String], path: &[String]) -> Option<ItemPath> {
        let mut module = from.to_vec();
        for (index, name) in path.iter().enumerate() {
            let child = [&module[..], std::slice::from_ref(name)].concat();
            match name.as_str() {
                "crate" => module.clear(),
                "super" => _ = module.pop(),
                "self" => {}
                _ if self.0.contains_key(&child) => module = child,
                _ if index == 0 => return None,
                _ => {
                    let import = self.0[&module].imports.iter().find(|&it| it.last() == Some(name) && it != path);
                    return import.map_or(Some(module.clone()), |import| self.resolve(&module, import));
                }
            }
        }
        Some(module)
    }

    /// The modules that lie on a cycle. A module counts together with those below it.
    fn cycles(&self) -> Vec<String> {
        let mut edges = BTreeSet::new();
        for (from, mentions) in &self.0 {
            for to in mentions.imports.iter().chain(&mentions.others).filter_map(|path| self.resolve(from, path)) {
                if let Some(depth) = from.iter().zip(&to).position(|(from, to)| from != to) {
                    edges.insert((from[..=depth].join("::"), to[..=depth].join("::")));
                }
            }
        }
        // An edge that nothing leads to, or that leads nowhere, is on no cycle.
        loop {
            let (sources, targets): (BTreeSet<_>, BTreeSet<_>) = edges.iter().cloned().unzip();
            if sources == targets {
                return sources.into_iter().collect();
            }
            edges.retain(|(from, to)| targets.contains(from) && sources.contains(to));
        }
    }
}

/// Each crate's `src` folder, with its files but for those of unit tests.
fn sources() -> Vec<(PathBuf, Vec<(PathBuf, String)>)> {
    let packages = cargo_metadata::MetadataCommand::new().no_deps().exec().unwrap().packages;
    let read = |folder: &Path| {
        let pattern = format!("{}/**/*.rs", glob::Pattern::escape(folder.to_str().unwrap()));
        let files = glob::glob(&pattern).unwrap().map(Result::unwrap).filter(|file| !file.ends_with("tests.rs"));
        files.map(|file| (file.strip_prefix(folder).unwrap().into(), fs::read_to_string(&file).unwrap())).collect()
    };
    let folders = packages.iter().map(|package| package.manifest_path.with_file_name("src").into_std_path_buf());
    folders.map(|folder| (folder.clone(), read(&folder))).collect()
}

#[test]
fn no_modules_import_each_other() {
    for (folder, files) in sources() {
        assert!(!files.is_empty());
        assert_eq!(Crate::new(files).cycles(), [""; 0], "in `{}`", folder.display());
    }
}

#[test]
fn a_cycle_through_a_re_export_is_found() {
    let files = [
        ("lib.rs", "pub use a::A;"),
        ("a.rs", "use crate::b::{self, deep}; pub struct A;"),
        ("b/mod.rs", "use std::fmt;"),
        ("b/deep.rs", "fn f(_: crate::A) {}"),
        ("c.rs", "use super::A;"),
    ];
    assert_eq!(Crate::new(files.map(|(file, text)| (file.into(), text.into()))).cycles(), ["a", "b"]);
}

#[test]
fn no_filter_ignores_its_item() {
    for (folder, files) in sources() {
        for (file, text) in files {
            assert!(!text.contains(".filter(|_|"), "write an `if` in `{}`", folder.join(file).display());
        }
    }
}
