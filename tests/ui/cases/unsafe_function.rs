use tool_core::tool;

#[tool(description = "Does a thing.")]
unsafe fn act() {}

fn main() {}
