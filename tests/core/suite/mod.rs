//! The JSON Schema Test Suite, through `Tool::dynamic`.

pub mod files;

use serde_json::json;

use self::files::{all_groups, as_parameter};
use crate::support::{echoing, send};

#[test]
#[ignore = "needs the suite's folder `tests` in $TOOL_CORE_SUITE"]
fn no_invalid_value_runs() {
    let mut ran = Vec::new();
    let mut refused = 0;
    let mut valid = 0;
    let mut accepted = 0;
    for group in all_groups() {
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
                        ran.push(format!("{}: {data}", group["description"]));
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
    println!(
        "{refused} invalid values were refused, and {accepted} of {valid} valid ones were taken"
    );
    assert!(ran.is_empty(), "{ran:#?}");
    assert!(refused > 1000);
    // The rest have a key that an object does not list, or break a `format`, which the suite does not enforce.
    assert!(accepted * 10 > valid * 9);
}
