use rmcp::handler::server::wrapper::Parameters;
use tool_core::{tool, toolbox};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Sum {
    a: i32,
    b: i32,
}

pub struct Calculator;

#[toolbox] // Was `#[tool_router]`.
impl Calculator {
    #[tool(description = "Add two numbers.", read_only, show_errors)]
    fn add(Parameters(sum): Parameters<Sum>) -> Result<i32, String> {
        sum.a.checked_add(sum.b).ok_or("Too large.".into())
    }
}
