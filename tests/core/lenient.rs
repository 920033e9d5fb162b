//! What lenient mode repairs, and what it leaves alone.

use serde_json::json;
use tool_core::{ErrorKind, Outcome, Registry, RepairKind};

use crate::support::{call, echoing, holding, kind, only, paths, result, send};
use crate::{case_tools, cases, type_tools};

fn repairs(outcome: &Outcome) -> Vec<(&str, RepairKind)> {
    outcome
        .repairs()
        .iter()
        .map(|repair| (repair.path(), repair.kind()))
        .collect()
}

#[test]
fn each_repair_is_listed_with_its_path() {
    let registry = cases::registry().lenient();
    let sent = r#"{"items":"[{\"sku\":\"A1\",\"quantity\":\"2\"}]","payment":{"last4":"1\u000a2","type":"CARD"}}"#;
    let outcome = call(
        &registry,
        " functions.Create_Order<|end|>",
        &format!("```JSON\r\n{}\r\n```\n", sent.replace(r"\u000a", "\r\n")),
    );
    let expected = json!({ "items": [{ "sku": "A1", "quantity": 2 }], "payment": { "type": "card", "last4": "1\r\n2" } });
    assert_eq!(result(&outcome), expected);
    let expected = [
        ("", RepairKind::ToolName),
        ("", RepairKind::CodeFence),
        ("", RepairKind::RawLineBreak),
        ("/items", RepairKind::EncodedJson),
        ("/items/0/quantity", RepairKind::QuotedScalar),
        ("/payment/type", RepairKind::EnumCase),
    ];
    assert_eq!(repairs(&outcome), expected);
}

#[test]
fn placeholders_stand_for_an_optional_that_cannot_be_that_string() {
    let registry = cases::registry().lenient();
    let outcome = call(
        &registry,
        "get_weather",
        r#"{"city":"null","unit":"","days":"null"}"#,
    );
    assert_eq!(
        result(&outcome),
        json!({ "city": "null", "unit": null, "days": 3 })
    );
    assert_eq!(
        repairs(&outcome),
        [
            ("/unit", RepairKind::Placeholder),
            ("/days", RepairKind::Placeholder)
        ]
    );
    assert_eq!(paths(&call(&registry, "update", r#"{"id":""}"#)), ["/id"]);
    let sent = json!({ "list": ["null"], "array": [true, true], "set": [], "tuple": r#"["a",1]"# });
    assert_eq!(
        result(&send(
            &only(type_tools::collections::tool()).lenient(),
            sent
        ))[0],
        json!([null])
    );
}

#[test]
fn nothing_is_guessed() {
    let registry = cases::registry().lenient();
    for id in ["007", "7 apples", "0x7", "1,000", "[7]", "7.5", r#"\"7\""#] {
        assert_eq!(
            paths(&call(&registry, "update", &format!(r#"{{"id":"{id}"}}"#))),
            ["/id"],
            "{id}"
        );
    }
    assert_eq!(
        paths(&call(
            &registry,
            "update",
            r#"{"id":1,"dry_run":"yes","note":7}"#
        )),
        ["/dry_run", "/note"]
    );
    assert_eq!(
        paths(&call(
            &registry,
            "restock",
            r#"{"stock":"{\"a\":1","tags":"a"}"#
        )),
        ["/stock", "/tags"]
    );
    assert_eq!(
        kind(&call(&registry, "ping", "```json\n{}")),
        ErrorKind::InvalidJson
    );
    assert_eq!(
        kind(&call(&registry, "ping", "Sure: ```json\n{}\n```")),
        ErrorKind::InvalidJson
    );
    assert_eq!(
        kind(&call(&registry, "update", "```json\n{\"id\":1\n```")),
        ErrorKind::Truncated
    );
}

#[test]
fn a_repair_with_two_readings_is_not_made() {
    let twins = Registry::new([
        case_tools::ping::tool(),
        case_tools::ping::tool().renamed("Ping"),
    ])
    .unwrap()
    .lenient();
    assert_eq!(kind(&call(&twins, "PING", "{}")), ErrorKind::UnknownTool);
    let cased = echoing(&holding(json!({ "enum": ["mb", "MB"] })))
        .unwrap()
        .lenient();
    assert_eq!(paths(&send(&cased, json!({ "v": "Mb" }))), ["/v"]);
    let pair = |a: &str, b: &str| json!({ "type": "array", "prefixItems": [{ "type": a }, { "type": b }] });
    let either = echoing(&holding(
        json!({ "anyOf": [pair("integer", "string"), pair("string", "integer")] }),
    ))
    .unwrap()
    .lenient();
    assert_eq!(
        kind(&send(&either, json!({ "v": ["1", "2"] }))),
        ErrorKind::InvalidArguments
    );
    assert_eq!(
        result(&send(&either, json!({ "v": ["1", "x"] }))),
        json!({ "v": [1, "x"] })
    );
}

#[test]
fn a_value_that_fits_as_it_is_stays_as_it_is() {
    let outcome = send(
        &only(type_tools::enums::tool()).lenient(),
        json!({ "d": "7" }),
    );
    assert_eq!(
        (&result(&outcome)[3], repairs(&outcome)),
        (&json!("7"), vec![])
    );
}
