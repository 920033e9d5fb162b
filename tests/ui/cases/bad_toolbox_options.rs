use std::sync::Arc;

use tool_core::{Registry, tool, toolbox};

struct Shop;

#[toolbox(nmae = "admin_tools", crate = 1)]
impl Shop {
    #[tool(description = "Does a thing.", readonly)]
    fn act(&self) {}
}

fn main() {
    let _ = Registry::new(Arc::new(Shop).tools());
}
