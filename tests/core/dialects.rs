//! What single providers refuse in a schema, and how each such rule is still shown and enforced.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tool_core::{Decision, Provider, Registry, tool};

use crate::support::{echoing, holding, only, parameters, paths, result, send};
use crate::type_tools;

fn anthropic(registry: &Registry) -> Value {
    registry.definitions(Provider::Anthropic)[0]["input_schema"].clone()
}

fn gemini(registry: &Registry) -> Value {
    registry.definitions(Provider::Gemini)[0]["functionDeclarations"][0]["parametersJsonSchema"]
        .clone()
}

/// The property names of an object's schema, sorted.
fn keys(schema: &Value) -> Vec<&str> {
    let properties = schema["properties"].as_object().unwrap();
    let mut keys: Vec<&str> = properties.keys().map(String::as_str).collect();
    keys.sort_unstable();
    keys
}

fn object_of(names: &[&str]) -> Value {
    let properties: Value = names
        .iter()
        .map(|&name| (name, json!({ "type": "integer" })))
        .collect();
    json!({ "type": "object", "properties": properties, "required": names })
}

#[test]
fn anthropic_gets_plain_keys_at_any_depth_and_the_handler_the_originals() {
    let rows = json!({ "type": "array", "items": object_of(&["filter[name]"]) });
    let registry =
        echoing(&json!({ "properties": { "$top": { "type": "integer" }, "rows": rows } })).unwrap();
    let schema = anthropic(&registry);
    assert_eq!(keys(&schema), ["rows", "top"]);
    assert_eq!(
        schema["properties"]["rows"]["items"]["required"],
        json!(["filter_name"])
    );
    assert_eq!(keys(&parameters(&registry)), ["$top", "rows"]);

    let original = json!({ "$top": 1, "rows": [{ "filter[name]": 2 }] });
    let aliased = json!({ "top": 1, "rows": [{ "filter_name": 2 }] });
    assert_eq!(result(&send(&registry, &aliased)), original);
    assert_eq!(result(&send(&registry, &original)), original);
    assert_eq!(paths(&send(&registry, json!({ "top": "x" }))), ["/top"]);
    assert_eq!(paths(&send(&registry, json!({ "$top": "x" }))), ["/$top"]);
    assert_eq!(paths(&send(&registry, r#"{"top":1,"$top":2}"#)), ["/$top"]);
}

#[test]
fn aliases_are_legal_and_never_collide() {
    let long_a = "x".repeat(70) + "a";
    let long_b = "x".repeat(70) + "b";
    let names = [
        "top", "$top", "@top", "a b", "a/b", "名前", "住所", "", &long_a, &long_b,
    ];
    let registry = echoing(&object_of(&names)).unwrap();
    let schema = anthropic(&registry);
    assert_eq!(keys(&schema).len(), names.len());
    for key in keys(&schema) {
        let is_legal = |byte: u8| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte);
        assert!(
            (1..=64).contains(&key.len()) && key.bytes().all(is_legal),
            "{key}"
        );
    }
    assert!(schema.to_string().contains(r#"Stands for \"名前\"."#));

    let aliases = schema["required"].as_array().unwrap().iter();
    let sent: Value = aliases.map(|key| key.as_str().unwrap()).zip(0..).collect();
    let expected: Value = names.into_iter().zip(0..).collect();
    assert_eq!(result(&send(&registry, sent)), expected);
}

#[test]
fn a_free_key_is_not_taken_for_an_alias() {
    let mut schema = object_of(&["$top"]);
    schema["additionalProperties"] = true.into();
    let sent = json!({ "$top": 1, "top": 2, "_top": 3 });
    assert_eq!(result(&send(&echoing(&schema).unwrap(), &sent)), sent);
}

#[test]
fn an_alias_finds_its_branch_of_a_union() {
    let tagged = |tag| json!({ "type": "object", "properties": { "@type": { "const": tag } }, "required": ["@type"] });
    let registry = echoing(&holding(json!({ "oneOf": [tagged("a"), tagged("b")] }))).unwrap();
    let outcome = send(&registry, json!({ "v": { "type": "b" } }));
    assert_eq!(result(&outcome), json!({ "v": { "@type": "b" } }));

    let keyed = |key| {
        let mut branch = object_of(&[key]);
        branch["additionalProperties"] = false.into();
        branch
    };
    let registry = echoing(&json!({ "oneOf": [keyed("$gt"), keyed("$lt")] })).unwrap();
    assert_eq!(keys(&anthropic(&registry)), ["gt", "lt"]);
    assert_eq!(
        result(&send(&registry, json!({ "lt": 1 }))),
        json!({ "$lt": 1 })
    );
}

#[test]
fn the_approver_of_a_rust_tool_sees_the_original_key() {
    #[tool(description = "Lists rows.", confirm)]
    fn list(#[arg(rename = "$top")] top: u8) -> u8 {
        top
    }
    let seen = Arc::new(Mutex::new(Value::Null));
    let record = seen.clone();
    let registry = only(list::tool()).approver_fn(move |call, ()| {
        *record.lock().unwrap() = call.arguments();
        Decision::Allow
    });
    assert_eq!(keys(&anthropic(&registry)), ["top"]);
    assert_eq!(result(&send(&registry, json!({ "top": 3 }))), 3);
    assert_eq!(*seen.lock().unwrap(), json!({ "$top": 3 }));
}

#[test]
fn chat_completions_gets_only_what_a_grammar_takes() {
    let cases = [
        (
            json!({ "pattern": r"\S" }),
            json!({ "description": r"Pattern: \S" }),
            " ".into(),
        ),
        (
            json!({ "pattern": r"^\d{2}$" }),
            json!({ "pattern": "^[0-9]{2}$" }),
            "1".into(),
        ),
        (
            json!({ "maxLength": 1999 }),
            json!({ "maxLength": 1999 }),
            "a".repeat(2000),
        ),
        (
            json!({ "maxLength": 2000 }),
            json!({ "description": "At most 2000 characters." }),
            "a".repeat(2001),
        ),
    ];
    for (mut written, mut shown, invalid) in cases {
        written["type"] = "string".into();
        shown["type"] = "string".into();
        // The second tool has a free object, so it is not strict.
        for extra in [json!({ "type": "null" }), json!({ "type": "object" })] {
            let registry =
                echoing(&json!({ "properties": { "v": written, "w": extra }, "required": ["v"] }))
                    .unwrap();
            assert_eq!(parameters(&registry)["properties"]["v"], shown);
            #[cfg(feature = "full")]
            assert_eq!(parameters_for_gpt(&registry)["properties"]["v"], written);
            assert_eq!(paths(&send(&registry, json!({ "v": invalid }))), ["/v"]);
        }
    }
}

#[cfg(feature = "full")]
fn parameters_for_gpt(registry: &tool_core::Registry) -> Value {
    let conversation = tool_core::Conversation::new();
    let request = tool_core::Request::new(
        Provider::OpenAiResponses,
        "gpt-5.6",
        &conversation,
        registry,
    );
    json!(request)["tools"][0]["parameters"].take()
}

#[test]
fn gemini_gets_no_loop_through_required_fields() {
    let registry = only(type_tools::calculate::tool());
    let schema = gemini(&registry);
    assert_eq!(schema["required"], json!(["expression"]));
    let sum = &schema["$defs"]["Expression"]["anyOf"][1];
    assert_eq!(sum["required"], json!(["op"]));
    assert_eq!(sum["properties"]["left"]["description"], "Required.");
    let outcome = send(&registry, json!({ "expression": { "op": "add" } }));
    assert_eq!(paths(&outcome), ["/expression/left"]);
}

#[test]
fn gemini_gets_no_loop_through_a_list_that_needs_an_item() {
    let list = json!({ "type": "array", "items": { "$ref": "#/properties/v" }, "minItems": 1 });
    let registry = echoing(&holding(json!({ "anyOf": [{ "type": "string" }, list] }))).unwrap();
    let schema = gemini(&registry).to_string();
    assert!(
        !schema.contains("minItems") && schema.contains("At least 1 item."),
        "{schema}"
    );
    assert_eq!(paths(&send(&registry, json!({ "v": [[]] }))), ["/v/0"]);
}

#[test]
fn a_nullable_one_of_is_shown_as_nullable() {
    // pydantic writes this for an optional union whose tags have defaults.
    let pet = |tag| json!({ "type": "object", "properties": { "kind": { "const": tag, "default": tag } } });
    let pets = json!({ "oneOf": [pet("cat"), pet("dog")] });
    let registry = echoing(&holding(json!({ "anyOf": [pets, { "type": "null" }] }))).unwrap();
    let null = json!({ "v": null });
    assert_eq!(result(&send(&registry, &null)), null);
    let standalone = registry.tools()[0].schema();
    for schema in [standalone, parameters(&registry), anthropic(&registry)] {
        assert!(jsonschema::is_valid(&schema, &null), "{schema}");
        assert!(!jsonschema::is_valid(&schema, &json!({ "v": {} })));
    }
}

#[test]
fn a_tuple_has_items_that_allow_each_position() {
    let tuple = |items: Value| json!({ "type": "array", "prefixItems": items, "items": false });
    let point = tuple(json!([{ "type": "number", "maximum": 90 }, { "type": "number" }]));
    let registry = echoing(&holding(tuple(json!([{ "enum": ["a"] }, point])))).unwrap();
    let shown = &parameters(&registry)["properties"]["v"];
    let numbers = json!({ "type": "array", "items": { "type": "number" } });
    assert_eq!(
        shown["items"],
        json!({ "anyOf": [{ "type": "string" }, numbers] })
    );
    assert_eq!(shown["prefixItems"][1]["items"], numbers["items"]);
    assert!(jsonschema::is_valid(shown, &json!(["a", [1, 2]])));
    assert!(!jsonschema::is_valid(shown, &json!(["a", [1, 2], "a"])));

    let nested = (0..30).fold(point, |inner, _| tuple(json!([inner])));
    let registry = echoing(&holding(nested)).unwrap();
    assert!(parameters(&registry).to_string().len() < 20_000);
}

#[test]
fn openai_gets_choices_with_a_quote_or_a_line_break_in_words() {
    for choices in [json!(["12\"", "1m"]), json!(["\n", ","])] {
        let registry = echoing(&holding(json!({ "enum": choices }))).unwrap();
        let function = &registry.definitions(Provider::OpenAiChat)[0]["function"];
        assert_eq!(function["strict"], true);
        assert_eq!(
            function["parameters"]["properties"]["v"],
            json!({ "type": "string", "description": format!("One of {choices}.") })
        );
        assert_eq!(anthropic(&registry)["properties"]["v"]["enum"], choices);
        assert_eq!(paths(&send(&registry, json!({ "v": "12" }))), ["/v"]);
    }
}

#[test]
fn choices_at_the_root_are_in_words() {
    let registry = echoing(&json!({ "enum": [{ "a": 1 }] })).unwrap();
    let schema = parameters(&registry);
    assert_eq!(schema.get("enum"), None);
    assert_eq!(schema["description"], r#"One of [{"a":1}]."#);
    assert_eq!(paths(&send(&registry, json!({ "a": 2 }))), [""]);
}

#[test]
fn the_free_values_of_a_map_keep_their_description() {
    let map = json!({ "type": "object", "additionalProperties": { "description": "A setting." } });
    let registry = echoing(&holding(map.clone())).unwrap();
    assert_eq!(parameters(&registry)["properties"]["v"], map);
}

#[test]
fn an_alias_means_the_same_in_any_order_of_properties() {
    let shown = |names| anthropic(&echoing(&object_of(names)).unwrap())["properties"].clone();
    let properties = shown(&["date<", "date>", "price>="]);
    assert_eq!(properties, shown(&["price>=", "date>", "date<"]));
    assert_eq!(properties.get("date"), None);
    assert_eq!(
        properties["price"]["description"],
        r#"Stands for "price>="."#
    );
}
