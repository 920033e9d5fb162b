//! Reading the JSON Schema Test Suite.

use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::{Value, json};

/// The groups of each draft from 4 on, from the suite's folder `tests`, which `TOOL_CORE_SUITE` names.
pub fn all_groups() -> Vec<Value> {
    let suite = PathBuf::from(env::var_os("TOOL_CORE_SUITE").unwrap());
    let drafts = ["draft4", "draft6", "draft7", "draft2019-09", "draft2020-12"];
    drafts
        .iter()
        .flat_map(|draft| groups(&suite.join(draft)))
        .collect()
}

/// The groups in the files of a folder, each with a schema and its tests.
pub fn groups(folder: &Path) -> Vec<Value> {
    let mut groups = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_file() {
            let text = fs::read(path).unwrap();
            groups.extend(serde_json::from_slice::<Vec<Value>>(&text).unwrap());
        }
    }
    groups
}

/// The schema as the parameter `v`. An `$id` keeps its references to `#` pointing at itself.
pub fn as_parameter(schema: &Value) -> Value {
    let mut schema = schema.clone();
    if let Some(keywords) = schema.as_object_mut() {
        keywords.entry("$id").or_insert("urn:example:case".into());
    }
    json!({ "type": "object", "properties": { "v": schema }, "required": ["v"] })
}
