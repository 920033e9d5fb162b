//! Reading the list of an untrusted server's tools.

use rmcp::model::{ClientRequest, ListToolsRequest, PaginatedRequestParams};
use rmcp::{Peer, RoleClient};
use serde_json::Value;

use super::ConnectError;

const MAX_PAGES: usize = 1024;
const MAX_TOOLS: usize = 4096;
pub(super) const MAX_BYTES: usize = 16 << 20;

/// Every entry of every page, as JSON. rmcp's typed list would lose a whole page over one malformed entry.
pub(super) async fn fetch(peer: &Peer<RoleClient>) -> Result<Vec<Value>, ConnectError> {
    let mut entries = Vec::new();
    let mut bytes = 0;
    let mut cursor = None;
    let mut first_page = None;
    for _ in 0..MAX_PAGES {
        let is_cursor_empty = cursor.as_deref() == Some("");
        let mut page = fetch_page(peer, cursor).await?;
        let text = page.to_string();
        // MCP makes an empty cursor a cursor like any other. Some servers end with one, and start over when given it.
        if is_cursor_empty && first_page.as_ref() == Some(&text) {
            return Ok(entries);
        }
        bytes += text.len();
        first_page.get_or_insert(text);
        let Some(Value::Array(listed)) = page.get_mut("tools") else {
            return Err(ConnectError::failed("its answer has no list of tools"));
        };
        entries.append(listed);
        if entries.len() > MAX_TOOLS || bytes > MAX_BYTES {
            break;
        }
        cursor = match page["nextCursor"].take() {
            Value::Null => return Ok(entries),
            Value::String(next) => Some(next),
            _ => return Err(ConnectError::failed("its cursor is not a string")),
        };
    }
    Err(ConnectError::TooLong)
}

async fn fetch_page(
    peer: &Peer<RoleClient>,
    cursor: Option<String>,
) -> Result<Value, ConnectError> {
    let params = PaginatedRequestParams::default().with_cursor(cursor);
    let request = ClientRequest::ListToolsRequest(ListToolsRequest::with_param(params));
    let page = peer
        .send_request(request)
        .await
        .map_err(ConnectError::failed)?;
    serde_json::to_value(page).map_err(ConnectError::failed)
}

/// Whether an entry says that its tool runs only as a task, which revision 2025-11-25 allows.
pub(super) fn needs_tasks(entry: &Value) -> bool {
    entry["execution"]["taskSupport"] == "required"
}
