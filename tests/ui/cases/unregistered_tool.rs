#![deny(dead_code)]

use tool_core::{Registry, tool, tools};

#[tool(description = "Does a thing.")]
pub(crate) async fn act() {}

#[tool(description = "Does another.")]
async fn registered() {}

#[tool(description = "Is only called.")]
pub(crate) fn called() {}

fn main() {
    called();
    let _ = Registry::new(tools![registered]);
}
