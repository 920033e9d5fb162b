//! What lenient mode repairs, and what it leaves alone.

use serde_json::{Value, json};
use tool_core::{ErrorKind, Outcome, Registry, RepairKind, tool};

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

#[tool(description = "Finds things.")]
fn find(
    q: &str,
    limit: Option<u8>,
    exact: Option<bool>,
    tags: Option<Vec<String>>,
    rows: Option<Vec<Vec<u8>>>,
) -> Value {
    json!({ "q": q, "limit": limit, "exact": exact, "tags": tags, "rows": rows })
}

/// What `find` gets for one parameter that is sent with this text, and the repair that was made.
#[track_caller]
fn repaired(name: &str, text: &str) -> (Value, RepairKind) {
    let others = if name == "q" { "" } else { r#""q":"x","# };
    let arguments = format!(r#"{{{others}"{name}":{text}}}"#);
    let strict = only(find::tool());
    assert_eq!(paths(&send(&strict, &arguments)).len(), 1);
    let outcome = send(&strict.lenient(), &arguments);
    let value = result(&outcome)[name].take();
    let [repair] = outcome.repairs() else {
        panic!("{:?}", outcome.repairs());
    };
    assert_eq!(repair.path(), format!("/{name}"));
    (value, repair.kind())
}

#[test]
fn a_number_or_a_boolean_for_a_string_is_its_exact_text() {
    for text in ["1.10", "123456789012345678901234567890", "true"] {
        assert_eq!(repaired("q", text), (json!(text), RepairKind::ValueAsText));
    }
    let registry = only(find::tool()).lenient();
    for value in [json!(null), json!(["Oslo", "Rome"]), json!({ "port": 80 })] {
        assert_eq!(paths(&send(&registry, json!({ "q": value }))), ["/q"]);
    }
    let either = echoing(&holding(json!({ "type": ["string", "integer"] }))).unwrap();
    assert_eq!(paths(&send(&either.lenient(), r#"{"v":1.5}"#)), ["/v"]);
    let short = echoing(&holding(json!({ "type": "string", "maxLength": 2 }))).unwrap();
    assert_eq!(paths(&send(&short.lenient(), r#"{"v":123}"#)), ["/v"]);
}

#[test]
fn one_valid_item_stands_for_a_list() {
    assert_eq!(
        repaired("tags", r#""dark red""#),
        (json!(["dark red"]), RepairKind::SingleItem)
    );
    let order = r#"{"items":{"sku":"A1","quantity":2},"payment":{"type":"cash"}}"#;
    let outcome = call(&cases::registry().lenient(), "create_order", order);
    assert_eq!(
        result(&outcome)["items"],
        json!([{ "sku": "A1", "quantity": 2 }])
    );

    let registry = only(find::tool()).lenient();
    for text in [r#"["a","b""#, "['a']", "a, b", "a\nb", "a]", "('a')"] {
        assert_eq!(
            paths(&send(&registry, json!({ "q": "x", "tags": text }))),
            ["/tags"],
            "{text}"
        );
    }
    assert_eq!(paths(&send(&registry, r#"{"q":"x","tags":7}"#)), ["/tags"]);
    assert_eq!(
        paths(&send(&registry, r#"{"q":"x","rows":[1,2]}"#)),
        ["/rows/0", "/rows/1"]
    );
}

#[test]
fn pythons_literals_are_read_where_a_string_is_not_allowed() {
    assert_eq!(
        repaired("limit", r#""None""#),
        (Value::Null, RepairKind::Placeholder)
    );
    assert_eq!(
        repaired("tags", r#""None""#),
        (Value::Null, RepairKind::Placeholder)
    );
    assert_eq!(
        repaired("exact", r#""True""#),
        (json!(true), RepairKind::PythonBool)
    );
    assert_eq!(
        repaired("exact", r#""False""#),
        (json!(false), RepairKind::PythonBool)
    );
    let registry = only(find::tool()).lenient();
    assert_eq!(result(&send(&registry, r#"{"q":"None"}"#))["q"], "None");
    assert_eq!(
        paths(&send(&registry, r#"{"q":"x","limit":"True"}"#)),
        ["/limit"]
    );
}

#[test]
fn a_sole_arguments_key_is_unwrapped() {
    let registry = only(find::tool()).lenient();
    let outcome = send(&registry, r#"{ "arguments": {"q":"x","limit":"2"} }"#);
    assert_eq!(result(&outcome)["limit"], 2);
    assert_eq!(
        repairs(&outcome),
        [
            ("", RepairKind::ArgumentsWrapper),
            ("/arguments/limit", RepairKind::QuotedScalar)
        ]
    );
    assert_eq!(
        result(&send(&registry, json!({ "arguments": r#"{"q":"x"}"# })))["q"],
        "x"
    );
    assert_eq!(
        paths(&send(&registry, r#"{"arguments":{}}"#)),
        ["/arguments/q"]
    );
    assert_eq!(
        paths(&send(&registry, r#"{"arguments":{"q":"x"},"limit":1}"#)),
        ["/arguments", "/q"]
    );

    let own = json!({ "properties": { "q": {}, "arguments": {} }, "required": ["q"] });
    assert_eq!(
        paths(&send(
            &echoing(&own).unwrap().lenient(),
            r#"{"arguments":{"q":1}}"#
        )),
        ["/q"]
    );
}

#[test]
fn a_fence_may_name_any_language() {
    let registry = only(find::tool()).lenient();
    for (start, end) in [
        ("```", "```"),
        ("```json", "```"),
        ("``` tool_call \r\n", "\n```"),
        ("````json\n", "\n````"),
    ] {
        assert_eq!(
            result(&send(&registry, format!(r#"{start}{{"q":"```"}}{end}"#)))["q"],
            "```"
        );
    }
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
        paths(&call(&registry, "update", r#"{"id":1,"dry_run":"yes"}"#)),
        ["/dry_run"]
    );
    assert_eq!(
        paths(&call(
            &registry,
            "restock",
            r#"{"stock":"{\"a\":1","tags":"[a"}"#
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
