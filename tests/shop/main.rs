//! The tests that an application keeps for its own tools.

use tool_core::{Provider, Registry, tool, tools};

#[tool(description = "Look up where an order is.", read_only)]
fn track(order: &str) -> String {
    format!("{order} has shipped.")
}

#[test]
fn the_tools_array_is_unchanged() {
    let registry = Registry::new(tools![track]).unwrap();
    insta::assert_snapshot!("tools", registry.definitions(Provider::Anthropic));
}

#[test]
fn compile_errors() {
    trybuild::TestCases::new().compile_fail("tests/shop/mistakes/*.rs");
}
