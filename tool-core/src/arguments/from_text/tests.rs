use serde_json::json;

use super::*;

fn typed(name: &str, text: &str) -> Option<String> {
    let schema = json!({ "properties": {
        "code": { "type": "string" },
        "count": { "type": "integer" },
        "tags": { "type": "array" },
        "unit": { "enum": ["c", "1"] },
        "note": { "type": ["string", "null"] },
        "any": {},
    } });
    from_text(&Model::from_json(&schema).unwrap(), [(name, text)])
}

#[test]
fn the_schema_types_each_value() {
    for (name, text, json) in [
        ("code", "007", r#""007""#),
        ("code", " 7\n", r#"" 7\n""#),
        ("code", r#""a""#, r#""\"a\"""#),
        ("code", "[1]", r#""[1]""#),
        ("count", " 7\n", "7"),
        ("count", "007", r#""007""#),
        ("count", "null", "null"),
        ("tags", "[1, 2]", "[1, 2]"),
        ("unit", "1", r#""1""#),
        ("unit", r#""c""#, r#""c""#),
        ("any", "word", r#""word""#),
        ("unknown", "7", r#""7""#),
    ] {
        assert_eq!(typed(name, text), Some(format!(r#"{{"{name}":{json}}}"#)));
    }
}

#[test]
fn a_value_with_two_readings_is_not_typed() {
    assert_eq!(typed("note", "null"), None);
    assert_eq!(typed("any", "7"), None);
}
