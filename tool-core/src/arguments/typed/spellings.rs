//! Keys and set items that differ as text and are one value: paths, IP addresses and UUIDs.

use std::net::{Ipv6Addr, SocketAddr};
use std::path::{Path, PathBuf};

use crate::arguments::Problem;
use crate::arguments::cursor::Cursor;
use crate::arguments::normal::{Style, repeats};
use crate::arguments::tape::GroupForm;
use crate::schema::{NodeId, Spelling};

/// Refuses a map or a set that would keep only one of two members. `root` was validated against `node`.
pub(super) fn check(root: Cursor, node: NodeId) -> Result<(), Problem> {
    if root.model().declared.readings.spellings.is_empty() {
        return Ok(());
    }
    let respelled = respelled(root, node);
    let style = Style {
        respelled: &respelled,
        ..Style::CANONICAL
    };
    for group in root.descendants().filter(|group| group.len() > 1) {
        let noun = match group.form() {
            Some(GroupForm::Set) => "item",
            Some(GroupForm::Object | GroupForm::Pairs) => "key",
            _ => continue,
        };
        let first = respelled.partition_point(|&(at, _)| at < group.at);
        if !respelled
            .get(first)
            .is_some_and(|&(at, _)| group.contains(at))
        {
            continue;
        }
        let members: Vec<Cursor> = group.heads().collect();
        let identities: Vec<String> = members.iter().map(|member| member.to_json(style)).collect();
        if let Some(&later) = repeats(&identities).first() {
            let message = format!("counts as the same as an earlier {noun}; send each once");
            return Err(Problem::new(root.path_to(members[later].at), &message));
        }
    }
    Ok(())
}

/// The position and the usual spelling of each string that was sent in another. Sorted.
fn respelled(root: Cursor, node: NodeId) -> Vec<(usize, String)> {
    let model = root.model();
    let mut respelled = Vec::new();
    let mut add = |string: Cursor, node: NodeId| {
        let text = string.text()?;
        let spellings = model.declared.readings.spellings.get(&node)?;
        let usual = spellings.iter().find_map(|spelling| match spelling {
            Spelling::Path => path(text),
            Spelling::Parsed => uuid(text).or_else(|| address(text)),
        })?;
        (usual != text).then(|| respelled.push((string.at, usual)))
    };
    for (value, node) in root.descendants().zip(root.nodes_from(node)) {
        if let Some(map) = value.node().filter(|_| value.is_object()) {
            for key in value.heads().filter(|key| key.field().is_none()) {
                add(key, map);
            }
        } else if let Some(node) = node.filter(|_| value.text().is_some()) {
            let mut alternatives = model.alternatives(vec![node]).into_iter();
            alternatives.find_map(|node| add(value, node));
        }
    }
    respelled.sort_unstable();
    respelled
}

fn path(text: &str) -> Option<String> {
    let components: PathBuf = Path::new(text).components().collect();
    components.into_os_string().into_string().ok()
}

fn uuid(text: &str) -> Option<String> {
    let bare = text.trim_start_matches("urn:uuid:");
    let digits = bare.trim_matches(['{', '}']).replace('-', "");
    let is_uuid = digits.len() == 32 && digits.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_uuid.then(|| digits.to_ascii_lowercase())
}

fn address(text: &str) -> Option<String> {
    match text.parse::<Ipv6Addr>() {
        Ok(address) => Some(address.to_string()),
        Err(_) => Some(text.parse::<SocketAddr>().ok()?.to_string()),
    }
}
