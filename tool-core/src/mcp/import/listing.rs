//! Reading the list of an untrusted server's tools.

use std::collections::HashSet;

use rmcp::model::{ClientRequest, ListToolsRequest, PaginatedRequestParams};
use rmcp::{Peer, RoleClient, ServiceError};
use serde_json::Value;

use super::ConnectError;
use super::session::from_transport;

const MAX_PAGES: usize = 1024;
const MAX_TOOLS: usize = 4096;
const MAX_BYTES: usize = 16 << 20;

/// Every entry, in the order of their names. A server's own order can change, and would then break a provider's cache.
pub(super) async fn fetch(peer: &Peer<RoleClient>) -> Result<Vec<Value>, ConnectError> {
    let mut entries = fetch_pages(peer).await?;
    entries.sort_by(|one, other| one["name"].as_str().cmp(&other["name"].as_str()));
    Ok(entries)
}

/// The entries are JSON, since rmcp's typed list would lose a whole page over one malformed entry.
async fn fetch_pages(peer: &Peer<RoleClient>) -> Result<Vec<Value>, ConnectError> {
    let mut entries = Vec::new();
    let mut bytes = 0;
    let mut cursor = None;
    let mut followed = HashSet::new();
    let mut seen = HashSet::new();
    for _ in 0..MAX_PAGES {
        let mut page = fetch_page(peer, cursor).await?;
        bytes += page.to_string().len();
        let Some(Value::Array(listed)) = page.get_mut("tools") else {
            return Err(ConnectError::failed("its answer has no list of tools"));
        };
        // Some servers end with an empty cursor, and start over when they are given it.
        listed.retain(|entry| !seen.contains(entry));
        seen.extend(listed.iter().cloned());
        entries.append(listed);
        if entries.len() > MAX_TOOLS || bytes > MAX_BYTES {
            break;
        }
        cursor = match page["nextCursor"].take() {
            Value::String(next) if followed.insert(next.clone()) => Some(next),
            Value::String(_) | Value::Null => return Ok(entries),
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
    let page = match peer.send_request(request).await {
        Err(ServiceError::TransportSend(error)) => {
            return Err(ConnectError::unsent(from_transport(error)));
        }
        answered => answered.map_err(ConnectError::failed)?,
    };
    serde_json::to_value(page).map_err(ConnectError::failed)
}

/// Whether an entry says that its tool runs only as a task, which revision 2025-11-25 allows.
pub(super) fn needs_tasks(entry: &Value) -> bool {
    let places = [&entry["execution"], &entry["_meta"]["execution"]];
    places
        .iter()
        .any(|place| place["taskSupport"] == "required")
}
