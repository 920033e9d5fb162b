//! Calls of kinds that the client is to run and that no registry has, such as `custom_tool_call`.
//!
//! The API refuses a call that is replayed without its output. The shapes are those of openai-python's
//! `types/responses/response_input_item_param.py`.

use std::collections::HashSet;

use crate::provider::wire::common::json::{Json, Object, object};
use crate::provider::wire::common::view::PartView;

const NOT_RUN: &str = "This call was not run: the application does not run tools of this kind.";

/// The outputs for a turn's unanswered calls, or `None` if one is of a kind whose output cannot report a failure.
pub(super) fn outputs(parts: &[PartView<'_>]) -> Option<Vec<Json<'static>>> {
    let items = || parts.iter().filter_map(opaque);
    let kind_of = |item: &Object<'_>| item.string("type").unwrap_or_default();

    // A call that the server ran itself has its output in the same turn.
    let given = items().filter(|item| kind_of(item).ends_with("_output"));
    let answered: HashSet<String> = given.filter_map(|item| item.string("call_id")).collect();

    let mut outputs = Vec::new();
    for item in items() {
        let kind = kind_of(item);
        let id = match kind.as_str() {
            "mcp_approval_request" => item.string("id"),
            call if call.ends_with("_call") => item.string("call_id"),
            _ => None,
        };
        if let Some(id) = id.filter(|id| !answered.contains(id)) {
            outputs.push(failure(&kind, id)?.into());
        }
    }
    Some(outputs)
}

fn opaque<'p, 'a>(part: &'p PartView<'a>) -> Option<&'p Object<'a>> {
    match part {
        PartView::Opaque(item) => Some(item),
        _ => None,
    }
}

fn failure(kind: &str, id: String) -> Option<Object<'static>> {
    let output = match kind {
        "custom_tool_call" => {
            object! { "type": "custom_tool_call_output", "call_id": id, "output": NOT_RUN }
        }
        "apply_patch_call" => {
            object! { "type": "apply_patch_call_output", "call_id": id, "status": "failed", "output": NOT_RUN }
        }
        "shell_call" => {
            let outcome = object! { "type": "exit", "exit_code": 1_u32 };
            let output = object! { "stdout": "", "stderr": NOT_RUN, "outcome": outcome };
            object! { "type": "shell_call_output", "call_id": id, "output": [output] }
        }
        "tool_search_call" => {
            object! { "type": "tool_search_output", "call_id": id, "execution": "client", "tools": Vec::new() }
        }
        "mcp_approval_request" => {
            object! { "type": "mcp_approval_response", "approval_request_id": id, "approve": false }
        }
        _ => return None,
    };
    Some(output)
}
