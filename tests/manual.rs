//! Every page of the manual is listed, its links work both on a forge and in rustdoc, and what it shows is tested.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const RUSTDOC_LINKS: &str = include_str!("../tool-core/src/manual/links.md");

/// The text of a file, by its path in the repository.
fn read(path: &str) -> String {
    fs::read_to_string(Path::new(ROOT).join(path)).unwrap()
}

/// The text of each page, by its path under `docs/`.
fn pages() -> BTreeMap<String, String> {
    let mut pages = BTreeMap::new();
    for folder in ["", "reference/"] {
        for entry in fs::read_dir(format!("{ROOT}/docs/{folder}")).unwrap() {
            let file = format!("{folder}{}", entry.unwrap().file_name().display());
            if file != "reference" {
                let text = read(&format!("docs/{file}"));
                pages.insert(file, text);
            }
        }
    }
    assert!(!pages.is_empty());
    pages
}

/// How the page `from` names the page `to` in a link.
fn relative(from: &str, to: &str) -> String {
    match (
        from.starts_with("reference/"),
        to.strip_prefix("reference/"),
    ) {
        (false, _) => to.to_owned(),
        (true, Some(neighbour)) => neighbour.to_owned(),
        (true, None) => format!("../{to}"),
    }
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

            let definition = format!("[{label}]: {}.md{fragment}", relative(file, name));
            let is_defined = page.lines().any(|line| line == definition);
            assert!(is_defined, "{file}: add {definition}");
            let is_overridden = RUSTDOC_LINKS.contains(&format!("[{label}]: crate::manual::"));
            assert!(is_overridden, "add {label} to manual/links.md");
        }
    }
}

/// rustdoc cannot test these blocks where they stand, so each is a copy of a file that is tested.
#[test]
fn ignored_programs_are_copies_of_tested_files() {
    let copies = [
        ("README.md", "src/readme_loop.rs"),
        ("docs/testing.md", "tests/shop/main.rs"),
        ("docs/testing.md", "tests/shop/mistakes/large_default.rs"),
        (
            "docs/testing.md",
            "tests/shop/mistakes/large_default.stderr",
        ),
    ];
    for (page, file) in copies {
        let block = format!("\n{}```", read(file));
        assert!(read(page).contains(&block), "{page} differs from {file}");
    }
}
