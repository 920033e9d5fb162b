//! Runs the programs of `docs/other-crates.md`, against a scripted model on loopback.

mod bank;
mod clients;
mod loops;
mod model;
mod moving;

#[test]
fn the_blocks_of_the_page_are_the_modules() {
    let page = include_str!("../../../../docs/other-crates.md");
    let blocks: Vec<_> = page.split("```").skip(1).step_by(2).collect();
    let modules = [
        include_str!("../../src/from_rmcp.rs"),
        include_str!("../../src/from_rig.rs"),
        include_str!("../../src/with_rig.rs"),
        include_str!("../../src/with_genai.rs"),
        include_str!("../../src/with_async_openai.rs"),
    ];
    assert_eq!(blocks.len(), modules.len());
    for (block, module) in blocks.into_iter().zip(modules) {
        assert_eq!(block, format!("rust\n{module}"));
    }
}
