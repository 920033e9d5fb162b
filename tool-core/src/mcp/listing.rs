//! Reading the list of an untrusted server's tools, and giving each a name that every provider takes.

use std::collections::HashSet;
use std::ops::RangeFrom;

use rmcp::model::{ClientRequest, ListToolsRequest, PaginatedRequestParams};
use rmcp::{Peer, RoleClient};
use serde_json::Value;

use super::ImportError;

const MAX_PAGES: usize = 1024;
const MAX_TOOLS: usize = 4096;
const MAX_BYTES: usize = 16 << 20;
const MAX_NAME_BYTES: usize = 64;

/// Every entry of every page, as JSON. rmcp's typed list would lose a whole page over one malformed entry.
pub(super) async fn fetch(peer: &Peer<RoleClient>) -> Result<Vec<Value>, ImportError> {
    let (mut entries, mut bytes, mut cursor) = (Vec::new(), 0, None);
    for _ in 0..MAX_PAGES {
        let request =
            ListToolsRequest::with_param(PaginatedRequestParams::default().with_cursor(cursor));
        let page = peer
            .send_request(ClientRequest::ListToolsRequest(request))
            .await
            .map_err(ImportError::failed)?;
        let mut page = serde_json::to_value(page).map_err(ImportError::failed)?;
        bytes += page.to_string().len();
        let listed = page.get_mut("tools").and_then(Value::as_array_mut);
        entries
            .append(listed.ok_or_else(|| ImportError::failed("its answer has no list of tools"))?);
        if entries.len() > MAX_TOOLS || bytes > MAX_BYTES {
            break;
        }
        cursor = match page["nextCursor"].take() {
            Value::Null => return Ok(entries),
            Value::String(next) => Some(next),
            _ => return Err(ImportError::failed("its cursor is not a string")),
        };
    }
    Err(ImportError::TooLong)
}

/// Hands out each name once. A name that is legal as it is can go only to the tool that has it.
pub(super) struct Namer<'a> {
    listed: HashSet<&'a str>,
    asked: HashSet<&'a str>,
    made: HashSet<String>,
    /// Never restarted, so that thousands of like names take linear time.
    suffixes: RangeFrom<usize>,
}

impl<'a> Namer<'a> {
    pub(super) fn new(entries: &'a [Value]) -> Self {
        let listed = entries
            .iter()
            .filter_map(|entry| entry["name"].as_str())
            .collect();
        Self {
            listed,
            asked: HashSet::new(),
            made: HashSet::new(),
            suffixes: 2..,
        }
    }

    /// `None` if the server listed this name before.
    pub(super) fn name(&mut self, remote: &'a str) -> Option<String> {
        if !self.asked.insert(remote) {
            return None;
        }
        let plain = legal(remote, "");
        if plain == remote {
            return Some(plain);
        }
        let numbered = self
            .suffixes
            .by_ref()
            .map(|number| legal(remote, &format!("_{number}")));
        let is_free =
            |name: &String| !self.listed.contains(name.as_str()) && !self.made.contains(name);
        let name = std::iter::once(plain).chain(numbered).find(is_free)?;
        self.made.insert(name.clone());
        Some(name)
    }
}

fn legal(name: &str, suffix: &str) -> String {
    let lead = (name.is_empty() || name.starts_with(|c: char| c.is_ascii_digit() || c == '-'))
        .then_some('_');
    let rest = name.chars().map(|c| {
        if c.is_ascii_alphanumeric() || c == '-' {
            c
        } else {
            '_'
        }
    });
    lead.into_iter()
        .chain(rest)
        .take(MAX_NAME_BYTES - suffix.len())
        .chain(suffix.chars())
        .collect()
}
