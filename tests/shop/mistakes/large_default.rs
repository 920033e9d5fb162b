use tool_core::tool;

#[tool(description = "Refund an order.")]
fn refund(#[arg(range(max = 500), default = 900)] _cents: u32) {}

fn main() {}
