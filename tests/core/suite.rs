//! The JSON Schema Test Suite, through `Tool::dynamic`.

use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::{Value, json};

use crate::support::{echoing, holding, send};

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
fn as_parameter(schema: &Value) -> Value {
    let mut schema = schema.clone();
    if let Some(keywords) = schema.as_object_mut() {
        keywords.entry("$id").or_insert("urn:example:case".into());
    }
    holding(schema)
}

#[test]
#[ignore = "needs the suite's folder `tests` in $TOOL_CORE_SUITE"]
fn no_invalid_value_runs() {
    let suite = PathBuf::from(env::var_os("TOOL_CORE_SUITE").unwrap());
    let mut ran = Vec::new();
    let mut refused = 0;
    let mut valid = 0;
    let mut accepted = 0;
    for draft in ["draft4", "draft6", "draft7", "draft2019-09", "draft2020-12"] {
        for group in groups(&suite.join(draft)) {
            let nested = echoing(&as_parameter(&group["schema"]));
            let at_root = echoing(&group["schema"]);
            for case in group["tests"].as_array().unwrap() {
                let data = &case["data"];
                let mut outcomes = Vec::new();
                if let Ok(registry) = &nested {
                    outcomes.push(send(registry, json!({ "v": data })));
                }
                if let Ok(registry) = &at_root
                    && data.is_object()
                {
                    outcomes.push(send(registry, data));
                }
                for outcome in outcomes {
                    match (case["valid"] == true, outcome.error()) {
                        (false, None) => {
                            ran.push(format!("{draft}, {}: {data}", group["description"]));
                        }
                        (false, Some(_)) => refused += 1,
                        (true, error) => {
                            valid += 1;
                            accepted += usize::from(error.is_none());
                        }
                    }
                }
            }
        }
    }
    println!(
        "{refused} invalid values were refused, and {accepted} of {valid} valid ones were taken"
    );
    assert!(ran.is_empty(), "{ran:#?}");
    assert!(refused > 1000);
    // The rest have a key that an object does not list, or break a `format`, which the suite does not enforce.
    assert!(accepted * 10 > valid * 9);
}
