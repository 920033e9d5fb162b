//! The library's top-level modules use each other in one direction only.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use proc_macro2::{TokenStream, TokenTree};

const SOURCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tool-core/src");

/// For each module, the modules that it uses.
type Uses = BTreeMap<String, BTreeSet<String>>;

/// The names that code takes from the crate's root, in a module that is `depth` steps below it. Docs do not count.
fn root_names(code: TokenStream, depth: usize, names: &mut BTreeSet<String>) {
    let tokens: Vec<_> = code.into_iter().collect();
    let mut steps_up = 0;
    for (position, token) in tokens.iter().enumerate() {
        match token {
            TokenTree::Group(group) => root_names(group.stream(), depth, names),
            TokenTree::Ident(word) if word == "crate" => steps_up = depth,
            TokenTree::Ident(word) if word == "super" => steps_up += 1,
            TokenTree::Punct(mark) if mark.as_char() == ':' => continue,
            _ => steps_up = 0,
        }
        if steps_up == depth
            && let Some(next) = tokens.get(position + 3)
        {
            names.extend(first_segments(next));
            steps_up = 0;
        }
    }
}

/// The start of a path, or of each path in braces.
fn first_segments(token: &TokenTree) -> Vec<String> {
    let TokenTree::Group(group) = token else {
        return vec![token.to_string()];
    };
    let tokens: Vec<_> = group.stream().into_iter().collect();
    let paths = tokens.split(|token| token.to_string() == ",");
    paths
        .filter_map(<[_]>::first)
        .map(ToString::to_string)
        .collect()
}

fn root_names_under(path: &Path, depth: usize, names: &mut BTreeSet<String>) {
    if path.is_dir() {
        for entry in fs::read_dir(path).unwrap() {
            let path = entry.unwrap().path();
            let steps_down = usize::from(!path.ends_with("mod.rs"));
            root_names_under(&path, depth + steps_down, names);
        }
    } else if path.extension().is_some_and(|extension| extension == "rs") {
        let code = fs::read_to_string(path).unwrap();
        root_names(code.parse().unwrap(), depth, names);
    }
}

/// The module of each name that the root re-exports.
fn homes() -> BTreeMap<String, String> {
    let root = fs::read_to_string(format!("{SOURCE}/lib.rs")).unwrap();
    let mut homes = BTreeMap::from([("__private".to_owned(), "glue".to_owned())]);
    for statement in root.split("\npub use ").skip(1) {
        let (statement, _) = statement.split_once(';').unwrap();
        let Some((module, names)) = statement.split_once("::") else {
            continue;
        };
        for name in names.split([',', '{', '}']) {
            homes.insert(name.trim().to_owned(), module.to_owned());
        }
    }
    homes
}

fn uses() -> Uses {
    let homes = homes();
    let mut uses = Uses::new();
    for entry in fs::read_dir(SOURCE).unwrap() {
        let path = entry.unwrap().path();
        let module = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let mut names = BTreeSet::new();
        root_names_under(&path, 1, &mut names);
        let modules = names.iter().map(|name| homes.get(name).unwrap_or(name));
        let others = modules.filter(|used| **used != module).cloned().collect();
        uses.insert(module, others);
    }
    uses
}

/// The modules that are left once those at either end of a line of uses have been taken away, again and again.
fn tangled(mut uses: Uses) -> Vec<String> {
    loop {
        let remaining: BTreeSet<_> = uses.keys().cloned().collect();
        let in_use: BTreeSet<_> = uses.values().flatten().cloned().collect();
        uses.retain(|module, used| in_use.contains(module) && !used.is_disjoint(&remaining));
        if uses.len() == remaining.len() {
            return uses.into_keys().collect();
        }
    }
}

#[test]
fn no_module_is_in_a_circle() {
    assert_eq!(tangled(uses()), [""; 0]);
}

#[test]
fn a_circle_would_be_found() {
    let mut uses = uses();
    let mut names = BTreeSet::new();
    root_names(
        "use super::super::{search::Ranker};".parse().unwrap(),
        2,
        &mut names,
    );
    uses.get_mut("dispatch").unwrap().extend(names);
    assert!(tangled(uses).contains(&"search".to_owned()));
}
