//! Merging registries one by one.

use tool_core::{Registry, tool, tools};

use crate::support::call;

#[tool(description = "Echoes.")]
fn echo(cents: u64) -> u64 {
    cents
}

fn names(registry: &Registry) -> Vec<&str> {
    registry.tools().iter().map(tool_core::Tool::name).collect()
}

#[tokio::test]
async fn a_line_of_merges_keeps_its_order() {
    let one = Registry::new(tools![echo]).unwrap();
    let mut all = one.clone();
    for server in 0..100 {
        all = all.merge_prefixed(&format!("s{server}_"), &one).unwrap();
    }
    assert_eq!(names(&all)[..3], ["echo", "s0_echo", "s1_echo"]);
    assert_eq!(all.dispatch(&call("s99_echo", 7)).await.content(), "7");
}

#[test]
fn a_shortened_name_ends_in_the_crc_32_of_the_whole() {
    let one = Registry::new(tools![echo]).unwrap();
    for length in 61..200 {
        let prefix = "p".repeat(length);
        let checksum = crc32fast::hash(format!("{prefix}echo").as_bytes());
        let merged = one.merge_prefixed(&prefix, &one).unwrap();
        assert_eq!(
            names(&merged)[1],
            format!("{}_{checksum:08x}", &prefix[..55])
        );
    }
}

#[test]
fn merges_from_one_registry_do_not_see_each_other() {
    let one = Registry::new(tools![echo]).unwrap();
    let base = one.merge_prefixed("a_", &one).unwrap();
    let left = base.merge_prefixed("b_", &one).unwrap();
    let right = base.merge_prefixed("c_", &one).unwrap();
    let right = right.merge_prefixed("b_", &one).unwrap();
    assert_eq!(names(&base), ["echo", "a_echo"]);
    assert_eq!(names(&left), ["echo", "a_echo", "b_echo"]);
    assert_eq!(names(&right), ["echo", "a_echo", "c_echo", "b_echo"]);

    // A merge that fails leaves none of its names behind.
    let clashing = Registry::new([echo::tool().renamed("new"), echo::tool()]).unwrap();
    assert_eq!(left.merge(&clashing).unwrap_err().tool(), "echo");
    assert_eq!(
        names(&left.merge(&clashing.only(["new"]).unwrap()).unwrap())[3],
        "new"
    );
}
