//! Tools that are defined at run time.

use serde_json::{Map, Value, json};
use tool_core::provider::LintKind;
use tool_core::{Call, Content, ErrorKind, Provider, Registry, Tool, ToolError};

use crate::support::{echoing, holding, kind, only, parameters, paths, result, send};

#[track_caller]
fn sorts(schema: Value, valid: &Value, invalid: &Value) {
    let registry = echoing(&holding(schema)).unwrap();
    for value in valid.as_array().unwrap() {
        assert_eq!(&result(&send(&registry, json!({ "v": value })))["v"], value);
    }
    for value in invalid.as_array().unwrap() {
        assert_eq!(
            kind(&send(&registry, json!({ "v": value }))),
            ErrorKind::InvalidArguments,
            "{value}"
        );
    }
}

#[test]
fn schemas_as_people_write_them() {
    sorts(
        json!({ "type": ["integer", "string"], "minimum": 2, "minLength": 2 }),
        &json!([2, "ab"]),
        &json!([1, "a", 2.5, null]),
    );
    sorts(
        json!({ "maximum": 1 }),
        &json!([1, "text", null, { "a": [2] }]),
        &json!([1.5]),
    );
    sorts(
        json!({ "enum": [1, "a", null, [1], { "a": false }] }),
        &json!([1, "a", null, [1], { "a": false }]),
        &json!([true, [true], { "a": 0 }]),
    );
    sorts(
        json!({ "const": false }),
        &json!([false]),
        &json!([true, 0]),
    );
    sorts(
        json!({ "multipleOf": 0.01, "exclusiveMinimum": 0 }),
        &json!([0.07, 19.99, 3]),
        &json!([0, 0.075]),
    );
    sorts(
        json!({ "minimum": 1, "exclusiveMinimum": true }),
        &json!([2]),
        &json!([1]),
    );
    sorts(
        json!({ "type": "integer", "format": "int32" }),
        &json!([-2_147_483_648_i64]),
        &json!([2_147_483_648_i64]),
    );
    sorts(
        json!({ "type": "string", "enum": ["a"], "nullable": true }),
        &json!(["a", null]),
        &json!(["b"]),
    );
    sorts(
        json!({ "items": [{ "type": "string" }], "additionalItems": false }),
        &json!([[], ["a"]]),
        &json!([[1], ["a", "b"]]),
    );
    sorts(
        json!({ "uniqueItems": true }),
        &json!([[1, "1", true, [1, 2], [2, 1]]]),
        &json!([[1, 1.0], [{ "a": 1, "b": 2 }, { "b": 2, "a": 1 }]]),
    );
    sorts(
        json!({ "propertyNames": { "maxLength": 1 }, "minProperties": 1 }),
        &json!([{ "a": 1 }]),
        &json!([{}, { "ab": 1 }]),
    );
    sorts(
        json!({ "oneOf": [{ "type": "integer" }, { "minimum": 2 }] }),
        &json!([1, 2.5]),
        &json!([3, 1.5]),
    );
    sorts(
        json!({ "$id": "#/v", "anyOf": [{ "not": {} }, { "format": "byte" }] }),
        &json!(["AA=="]),
        &json!(["A"]),
    );
    sorts(
        json!({ "items": false }),
        &json!([[]]),
        &json!([[null], [1]]),
    );
}

#[test]
fn an_object_that_lists_properties_is_closed_unless_it_says_otherwise() {
    let extra = json!([{ "a": 1, "b": 2 }]);
    sorts(
        json!({ "properties": { "a": {} } }),
        &json!([{ "a": 1 }, {}]),
        &extra,
    );
    sorts(
        json!({ "properties": { "a": {} }, "additionalProperties": true }),
        &extra,
        &json!([]),
    );
    sorts(json!({ "type": "object" }), &extra, &json!([[]]));
    sorts(
        json!({ "allOf": [{ "properties": { "a": {} } }, { "properties": { "b": {} } }] }),
        &extra,
        &json!([{ "c": 1 }]),
    );
    // Closing the branches must not make a value valid that fits both of them.
    sorts(
        json!({ "oneOf": [{ "properties": { "a": {} } }, { "properties": { "b": {} } }] }),
        &json!([]),
        &json!([{ "a": 1 }]),
    );
}

#[test]
fn empty_properties_are_a_free_object_below_the_root() {
    let empty = json!({ "type": "object", "properties": {} });
    sorts(
        empty.clone(),
        &json!([{}, { "replicas": { "min": 1 } }]),
        &json!([[]]),
    );
    let closed = json!({ "properties": {}, "additionalProperties": false });
    sorts(closed, &json!([{}]), &json!([{ "a": 1 }]));
    let registry = echoing(&empty).unwrap();
    assert_eq!(paths(&send(&registry, json!({ "a": 1 }))), ["/a"]);
}

#[test]
fn the_members_of_an_all_of_share_their_properties() {
    let closed = |name: &str, schema: Value| json!({ "properties": { name: schema }, "additionalProperties": false });
    let a = closed("a", json!({ "type": "integer" }));
    let b = closed("b", json!({}));
    let c = closed("c", json!({}));
    let both = json!([{ "a": 1, "b": 2 }]);
    let wrong = json!([{ "a": "x" }, { "a": 1, "d": 1 }]);
    sorts(json!({ "allOf": [a, b] }), &both, &wrong);
    sorts(json!({ "allOf": [a, { "anyOf": [b, c] }] }), &both, &wrong);
    sorts(
        json!({ "allOf": [a], "properties": { "b": {} } }),
        &both,
        &wrong,
    );
    sorts(
        json!({ "allOf": [a, b], "additionalProperties": false }),
        &both,
        &wrong,
    );
    sorts(
        json!({ "allOf": [closed("x", a.clone()), closed("x", b.clone())] }),
        &json!([{ "x": both[0] }]),
        &json!([{ "x": { "d": 1 } }]),
    );
    // Without an `allOf`, a closed branch means what it says.
    let either = json!({ "properties": { "a": {}, "b": {} }, "oneOf": [a, b] });
    sorts(either, &json!([{ "a": 1 }]), &both);
}

#[test]
fn a_tool_that_no_call_can_satisfy_is_refused() {
    for schema in [
        json!(false),
        json!({ "type": "integer", "exclusiveMinimum": 1, "exclusiveMaximum": 2 }),
        json!({ "type": "string", "minLength": 2, "maxLength": 1 }),
        json!({ "type": "integer", "enum": ["1"] }),
        json!({ "allOf": [{ "type": "string" }, { "type": "null" }] }),
        json!({ "type": "array", "items": false, "minItems": 1 }),
        json!({ "type": "object", "required": ["a"], "additionalProperties": false }),
        holding(json!({ "$ref": "#/properties/v" })),
    ] {
        let error = echoing(&holding(schema.clone())).unwrap_err().to_string();
        assert!(
            error.contains("#/properties/v") && error.contains("no call"),
            "{error}"
        );
        // Where it is optional, a call can leave it out.
        echoing(&json!({ "properties": { "v": schema } })).unwrap();
    }
}

#[test]
fn an_unknown_keyword_or_format_is_an_annotation_and_a_lint() {
    let schema = json!({ "type": "string", "maxlength": 1, "format": "cuid2", "x-order": 1, "description": "An id." });
    let registry = echoing(&holding(schema)).unwrap();
    assert_eq!(result(&send(&registry, json!({ "v": "ab" })))["v"], "ab");
    assert_eq!(
        parameters(&registry)["properties"]["v"],
        json!({ "type": "string", "description": "An id. Format: cuid2." })
    );
    let report = registry.lint(Provider::OpenAiChat);
    let unknown = report
        .lints()
        .iter()
        .filter(|lint| lint.kind() == LintKind::UnknownKeyword);
    assert_eq!(unknown.count(), 2, "{report}");
    for word in ["#/properties/v", "maxlength", "cuid2"] {
        assert!(report.to_string().contains(word), "{report}");
    }
}

#[test]
fn titles_of_choices_and_examples_reach_the_model() {
    let titled = |value: Value, title: &str| json!({ "const": value, "title": title });
    for (schema, words) in [
        (
            json!({ "oneOf": [titled(json!("p1"), "Urgent"), titled(json!("p2"), "Later")] }),
            "p1: Urgent",
        ),
        (
            json!({ "anyOf": [titled(json!(1), "Urgent"), titled(json!(2), "Later")] }),
            "Urgent",
        ),
        (
            json!({ "enum": ["p1", "p2"], "enumNames": ["Urgent", "Later"] }),
            "p2: Later",
        ),
        (json!({ "type": "integer", "example": 42 }), "Example: 42"),
        (
            json!({ "description": "A count.", "anyOf": [{ "type": "integer", "examples": [42] }, { "type": "null" }] }),
            "Examples: [42]",
        ),
    ] {
        let registry = echoing(&holding(schema)).unwrap();
        for &provider in Provider::ALL {
            let shown = registry.definitions(provider).to_string();
            assert!(shown.contains(words), "no {words}: {shown}");
        }
    }
}

#[test]
fn the_bounds_of_a_safe_integer_are_enforced_and_not_shown() {
    let safe = (1_i64 << 53) - 1;
    let registry = echoing(&holding(
        json!({ "type": "integer", "minimum": -safe, "maximum": safe }),
    ))
    .unwrap();
    assert_eq!(
        parameters(&registry)["properties"]["v"],
        json!({ "type": "integer" })
    );
    assert_eq!(result(&send(&registry, json!({ "v": safe })))["v"], safe);
    assert_eq!(paths(&send(&registry, json!({ "v": safe + 1 }))), ["/v"]);
}

#[test]
fn a_tagged_union_at_the_root_keeps_its_tags_defaults_and_descriptions() {
    let branch = |tag: &str, name: &str, about: &str| {
        let properties =
            json!({ "kind": { "const": tag }, name: { "type": "integer", "default": 5 } });
        json!({ "properties": properties, "required": ["kind"], "description": about })
    };
    let branches = [
        branch("circle", "radius", "A round one."),
        branch("square", "side", "A square one."),
    ];
    let schema = parameters(&echoing(&json!({ "oneOf": branches })).unwrap());
    assert_eq!(
        schema["properties"]["kind"]["enum"],
        json!(["circle", "square"])
    );
    assert_eq!(schema["properties"]["side"]["default"], 5);
    assert_eq!(schema["required"], json!(["kind"]));
    let description = schema["description"].as_str().unwrap();
    assert!(
        description.contains(r#"["kind=circle"]: A round one."#),
        "{description}"
    );
}

#[test]
fn a_root_union_may_have_ten_thousand_branches() {
    let branch = |n: usize| {
        let properties = json!({ "kind": { "const": format!("k{n}") }, "n": { "type": "integer", "maximum": n } });
        json!({ "properties": properties, "required": ["kind"] })
    };
    let registry =
        echoing(&json!({ "oneOf": (0..10_000).map(branch).collect::<Value>() })).unwrap();
    assert_eq!(
        result(&send(&registry, json!({ "kind": "k9999", "n": 9999 })))["n"],
        9999
    );
    assert_eq!(
        paths(&send(&registry, json!({ "kind": "k1", "n": 2 }))),
        ["/n"]
    );
}

#[test]
fn references_by_id_and_by_anchor() {
    let number = json!({ "$anchor": "number", "type": "integer" });
    let node = json!({
        "$id": "Node",
        "properties": { "a": { "$ref": "#/$defs/n" }, "b": { "$ref": "#number" }, "next": { "$ref": "Node" } },
        "$defs": { "n": number },
    });
    sorts(
        node,
        &json!([{ "a": 1, "next": { "b": 2 } }]),
        &json!([{ "a": "x" }, { "next": { "b": "x" } }]),
    );
}

#[test]
fn the_handler_gets_a_value_that_fits_its_schema() {
    let properties = json!({ "n": { "type": "integer" }, "gone": { "type": "string" }, "kept": { "type": ["string", "null"] } });
    let registry = echoing(&json!({ "properties": properties, "required": ["n"] })).unwrap();
    assert_eq!(
        send(&registry, r#"{"n":1e2,"gone":null}"#).content(),
        r#"{"n":100}"#
    );
    assert_eq!(
        result(&send(
            &registry,
            r#"{"n":18446744073709551615,"kept":null}"#
        )),
        json!({ "n": u64::MAX, "kept": null })
    );
    assert_eq!(
        paths(&send(&registry, r#"{"n":18446744073709551616}"#)),
        ["/n"]
    );
}

#[test]
fn local_references() {
    let schema = json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "definitions": { "a/b c": { "type": "integer" } },
        "properties": { "n": { "$ref": "#/definitions/a~1b%20c" }, "next": { "$ref": "#" } },
    });
    let registry = echoing(&schema).unwrap();
    assert_eq!(
        paths(&send(
            &registry,
            json!({ "n": 1, "next": { "next": { "n": "x" } } })
        )),
        ["/next/next/n"]
    );
}

#[test]
fn what_cannot_be_enforced_is_refused_by_name_and_path() {
    for (schema, named) in [
        (json!({ "not": { "type": "null" } }), "not"),
        (
            json!({ "default": (0..122).fold(json!(1), |inner, _| json!([inner])) }),
            "default",
        ),
        (json!({ "pattern": "^(?!a)b|c" }), "pattern"),
        (json!({ "if": {}, "then": {} }), "if"),
        (
            json!({ "patternProperties": { "a": {} } }),
            "patternProperties",
        ),
        (
            json!({ "unevaluatedProperties": false }),
            "unevaluatedProperties",
        ),
        (json!({ "contains": {} }), "contains"),
        (json!({ "minimum": "1" }), "minimum"),
        (json!({ "type": "dict" }), "type"),
        (json!({ "pattern": r"(a)\1" }), "pattern"),
        (
            json!({ "$ref": "https://example.com/schema.json" }),
            "nothing is fetched",
        ),
        (json!({ "$ref": "#/nowhere" }), "$ref"),
        (json!({ "$ref": "#/properties/v" }), "leads back to itself"),
        (
            json!({ "anyOf": [{ "$ref": "#/properties/v" }, { "type": "null" }] }),
            "its own branch",
        ),
    ] {
        let error = echoing(&holding(schema)).unwrap_err().to_string();
        assert!(
            error.contains("#/properties/v") && error.contains(named),
            "{error}"
        );
    }
    assert!(
        echoing(&json!({ "type": "string" }))
            .unwrap_err()
            .to_string()
            .contains("object")
    );
    assert!(Tool::dynamic("a.b", "Text.", json!({}), |_| async { "" }).is_err());
    assert!(Tool::dynamic("a", " ", json!({}), |_| async { "" }).is_err());
}

#[test]
fn an_applicationile_schema_is_refused_or_stays_small() {
    let reference = |n: usize| json!({ "$ref": format!("#/$defs/d{n}") });
    let with = |mut schema: Value, definitions: Map<String, Value>| {
        schema["$defs"] = definitions.into();
        echoing(&schema)
    };
    // Written out in full, this has 2^40 properties.
    let mut doubling: Map<_, _> = (0..40)
        .map(|n| {
            (
                format!("d{n}"),
                json!({ "type": "object", "properties": { "a": reference(n + 1), "b": reference(n + 1) } }),
            )
        })
        .collect();
    doubling.insert("d40".into(), json!({ "type": "null" }));
    let registry = with(holding(reference(0)), doubling).unwrap();
    assert!(
        Provider::ALL
            .iter()
            .all(|&provider| registry.definitions(provider).to_string().len() < 20_000)
    );

    // Each link is lowered near the top, and the chain is still 2,000 deep.
    let mut chain: Map<_, _> = (1..2000)
        .map(|n| {
            (
                format!("d{n}"),
                json!({ "type": "array", "items": reference(n - 1) }),
            )
        })
        .collect();
    chain.insert("d0".into(), json!({ "type": "null" }));
    let every_link: Map<_, _> = (0..2000)
        .map(|n| (format!("p{n:04}"), reference(n)))
        .collect();
    assert!(
        with(json!({ "properties": every_link }), chain)
            .unwrap()
            .definitions(Provider::Gemini)
            .is_array()
    );

    let choice = |n: usize| json!({ "anyOf": [{ "minimum": n }, { "maximum": n }] });
    assert!(
        echoing(&holding(
            json!({ "allOf": (0..60).map(choice).collect::<Vec<_>>() })
        ))
        .is_err()
    );
    assert!(echoing(&(0..200).fold(json!({}), |inner, _| holding(inner))).is_err());
    assert!(echoing(&holding(json!({ "pattern": "((a{1000}){1000}){1000}" }))).is_err());
}

#[test]
fn a_large_definition_is_not_repeated_at_each_use() {
    let address =
        json!({ "type": "object", "properties": { "city": { "description": "x".repeat(2000) } } });
    let used = |times: usize| {
        let uses = (0..times).map(|n| (format!("p{n}"), json!({ "$ref": "#/$defs/address" })));
        let schema =
            json!({ "properties": uses.collect::<Value>(), "$defs": { "address": address } });
        parameters(&echoing(&schema).unwrap())
    };
    assert!(used(3).get("$defs").is_none());
    assert!(used(100).to_string().len() < 8000);
}

#[test]
fn a_standalone_schema_keeps_its_layout() {
    let address = json!({ "type": "object", "properties": { "city": { "type": "string" } }, "additionalProperties": false });
    let schema = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "type": "object",
        "properties": { "address": { "$ref": "#/$defs/address" } },
        "additionalProperties": false,
        "$defs": { "address": address },
    });
    assert_eq!(echoing(&schema).unwrap().tools()[0].schema(), schema);
}

#[test]
fn every_kind_of_output() {
    macro_rules! given {
        ($output:expr) => {
            send(
                &only(
                    Tool::dynamic("t", "Gives.", json!({}), |_: Value| async { $output }).unwrap(),
                ),
                "{}",
            )
        };
    }
    assert_eq!(given!(String::from("a")).content(), "a");
    assert_eq!(given!(Content::text("a")).content(), "a");
    assert_eq!(given!(Ok::<_, ToolError>(json!([1]))).content(), "[1]");
    assert_eq!(
        kind(&given!(Err::<Value, _>(ToolError::failed("No.")))),
        ErrorKind::Failed
    );
    assert_eq!(
        kind(&given!(Err::<Value, _>(String::from("private")))),
        ErrorKind::Internal
    );
}

#[tokio::test]
async fn it_joins_a_registry_with_a_context() {
    let tool = Tool::dynamic("t", "Gives.", json!({}), |_| async { "a" }).unwrap();
    let registry = Registry::<u8>::with_context([tool.for_context()]).unwrap();
    assert_eq!(
        registry
            .dispatch_with(&1, &Call::new("1", "t", ""))
            .await
            .content(),
        "a"
    );
}

#[test]
fn an_object_is_checked_alike_wherever_it_leaves_the_order_of_its_schema() {
    let names: Vec<String> = (0..70).map(|index| format!("f{index:02}")).collect();
    let mut schema = json!({ "type": "object", "properties": {}, "required": ["f01", "f66"] });
    for name in &names {
        schema["properties"][name] = json!({ "type": "integer" });
    }
    let registry = echoing(&schema).unwrap();
    let tool = registry.tools()[0].name();
    let problem_paths = |keys: &[&str]| -> Vec<String> {
        let entries: Vec<String> = keys.iter().map(|key| format!(r#""{key}":1"#)).collect();
        let call = tool_core::Call::new("1", tool, format!("{{{}}}", entries.join(",")));
        match registry.validate(&call) {
            Ok(validated) => {
                assert_eq!(validated.arguments().as_object().unwrap().len(), keys.len());
                Vec::new()
            }
            Err(error) => {
                let problems = error.problems().iter();
                problems.map(|problem| problem.path().to_owned()).collect()
            }
        }
    };

    let all: Vec<&str> = names.iter().map(String::as_str).collect();
    assert!(problem_paths(&all).is_empty());
    assert!(problem_paths(&["f01", "f05", "f66"]).is_empty());
    assert!(problem_paths(&["f01", "f05", "f00", "f66"]).is_empty());
    assert_eq!(problem_paths(&["f01", "f05"]), ["/f66"]);
    assert_eq!(problem_paths(&["f00", "f05", "f66"]), ["/f01"]);
    for repeated in ["f00", "f63", "f64", "f69"] {
        let keys = [&all[..], &[repeated]].concat();
        assert_eq!(problem_paths(&keys), [format!("/{repeated}")]);
    }
}

#[test]
fn a_name_that_serde_json_keeps_for_itself_is_refused() {
    let key = "$serde_json::private::RawValue";
    let define = |schema| Tool::<()>::dynamic("t", "A tool.", &schema, |_| async { "" });
    for property in [
        json!({ "properties": { key: {} } }),
        json!({ "const": { key: 1 } }),
    ] {
        let error = define(json!({ "properties": { "v": property } })).unwrap_err();
        assert!(error.to_string().contains("keeps for itself"), "{error}");
    }
    let tool = define(json!({ "additionalProperties": true })).unwrap();
    let error = Registry::new([tool.example(json!({ key: 1 }))]).unwrap_err();
    assert!(error.to_string().contains("keeps for itself"), "{error}");
}

#[test]
fn the_branch_that_is_blamed_does_not_depend_on_spacing_or_order() {
    let object = |properties| json!({ "type": "object", "properties": properties });
    let (integer, string) = (
        json!({ "type": "integer", "maximum": 9 }),
        json!({ "type": "string" }),
    );
    let branches = [
        object(json!({ "a": integer, "b": integer })),
        object(json!({ "a": integer, "c": string })),
        object(json!({ "k": { "const": "one" }, "n": integer })),
        object(json!({ "k": { "enum": ["two", "three"] }, "n": string })),
    ];
    let lists = branches
        .clone()
        .map(|items| json!({ "type": "array", "items": items }));
    let schema = object(json!({ "v": { "anyOf": branches }, "list": { "anyOf": lists } }));
    let registry = echoing(&schema).unwrap();
    for (first, second, blamed) in [
        (r#""a":1"#, r#""c":5"#, "c"),
        (r#""a":300"#, r#""c":"s""#, "a"),
        (r#""k":"one""#, r#""n":"x""#, "n"),
        (r#""k":"two""#, r#""n":1"#, "n"),
    ] {
        let value = format!("{{{first},{second}}}");
        for value in [
            value.replace(':', ": "),
            value,
            format!("{{{second},{first}}}"),
        ] {
            let outcome = send(&registry, format!(r#"{{"v":{value},"list":[{value}]}}"#));
            assert_eq!(
                paths(&outcome),
                [format!("/list/0/{blamed}"), format!("/v/{blamed}")],
                "{value}"
            );
        }
    }
}

#[test]
fn a_wrong_tag_has_the_path_that_was_sent() {
    let branch = |name| json!({ "properties": { "$k": { "const": name } }, "required": ["$k"] });
    let union = json!({ "type": "object", "oneOf": [branch("a"), branch("b")] });
    let registry = echoing(&holding(union)).unwrap();
    assert_eq!(paths(&send(&registry, r#"{"v":{"k":"z"}}"#)), ["/v/k"]);
    assert_eq!(paths(&send(&registry, r#"{"v":{"$k":"z"}}"#)), ["/v/$k"]);
}
