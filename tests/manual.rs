//! Every page of the manual is listed, and its links work both on a forge and in rustdoc.

use std::collections::BTreeMap;
use std::fs;

const RUSTDOC_LINKS: &str = include_str!("../tool-core/src/manual/links.md");

/// The text of each page, by its file's name.
fn pages() -> BTreeMap<String, String> {
    let mut pages = BTreeMap::new();
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/docs")).unwrap() {
        let entry = entry.unwrap();
        let text = fs::read_to_string(entry.path()).unwrap();
        pages.insert(entry.file_name().into_string().unwrap(), text);
    }
    assert!(!pages.is_empty());
    pages
}

/// The lines outside blocks of code, without their inline code.
fn prose(page: &str) -> String {
    let outside_blocks: String = page.split("```").step_by(2).collect();
    outside_blocks.split('`').step_by(2).collect()
}

/// What stands between each `start` and the next `end`.
fn between<'a>(text: &'a str, start: &'a str, end: char) -> impl Iterator<Item = &'a str> {
    let rests = text.split(start).skip(1);
    rests.filter_map(move |rest| rest.split(end).next())
}

fn has_heading(page: &str, anchor: &str) -> bool {
    let mut headings = page.lines().filter(|line| line.starts_with("##"));
    headings.any(|heading| {
        let mut words = heading.to_lowercase();
        words.retain(|letter| letter.is_alphanumeric() || " -_".contains(letter));
        words.trim().replace(' ', "-") == anchor
    })
}

#[test]
fn every_page_is_listed_and_tested() {
    let lists = [
        ("README.md", include_str!("../README.md")),
        ("src/lib.rs", include_str!("../src/lib.rs")),
        ("rustdoc", include_str!("../tool-core/src/manual/mod.rs")),
    ];
    for file in pages().keys() {
        for (name, list) in lists {
            assert!(list.contains(file), "{name} does not list {file}");
        }
    }
}

#[test]
fn inline_links_stay_on_their_page() {
    for (file, page) in pages() {
        for target in between(&prose(&page), "](", ')') {
            match target.strip_prefix('#') {
                Some(anchor) => assert!(has_heading(&page, anchor), "{file}: no {target}"),
                None => assert!(
                    target.starts_with("https://"),
                    "{file}: write the link to {target} in the reference style"
                ),
            }
        }
    }
}

#[test]
fn links_between_pages_are_defined_for_a_forge_and_for_rustdoc() {
    let pages = pages();
    for (file, page) in &pages {
        for label in between(&prose(page), "][", ']') {
            let (name, fragment) = label.split_at(label.find('#').unwrap_or(label.len()));
            let target = pages.get(&format!("{name}.md"));
            let target = target.unwrap_or_else(|| panic!("{file}: no page for {label}"));
            if let Some(anchor) = fragment.strip_prefix('#') {
                assert!(has_heading(target, anchor), "{file}: no {label}");
            }

            let definition = format!("[{label}]: {name}.md{fragment}");
            let is_defined = page.lines().any(|line| line == definition);
            assert!(is_defined, "{file}: add {definition}");
            let is_overridden = RUSTDOC_LINKS.contains(&format!("[{label}]: crate::manual::"));
            assert!(is_overridden, "add {label} to manual/links.md");
        }
    }
}
