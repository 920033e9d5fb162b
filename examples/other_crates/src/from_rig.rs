use tool_core::{ToolError, tool};

#[tool(description = "Divide two numbers.", read_only)] // Was `#[rig_tool]`.
pub fn divide(a: u32, #[arg(default = 2)] b: u32) -> Result<u32, ToolError> {
    a.checked_div(b).ok_or(ToolError::failed("`b` is zero."))
}
