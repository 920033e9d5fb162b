use std::collections::BTreeMap;

use schemars::JsonSchema;

use super::*;
use crate::schema::Parameter;

#[derive(JsonSchema)]
#[expect(dead_code, reason = "only its schema is used")]
struct Order {
    #[serde(rename = "$top")]
    top: u8,
    note: Option<String>,
    stock: Option<BTreeMap<u8, (bool, String)>>,
}

fn reshaped(dialect: &Dialect, order: &Value) -> Value {
    let parameter = Parameter::new("order", Order::json_schema);
    let model = Model::from_parameters(vec![parameter]).unwrap();
    reshape(&model, dialect, &json!({ "order": order }))["order"].take()
}

#[test]
fn either_form_becomes_the_dialects_own() {
    let plain = json!({ "$top": 1, "stock": { "7": [true, "a"] } });
    let entry = json!({ "key": 7, "value": { "0": true, "1": "a" } });
    let strict = json!({ "$top": 1, "note": null, "stock": [entry] });
    for written in [&plain, &strict] {
        assert_eq!(reshaped(&Dialect::PLAIN, written), plain);
        assert_eq!(reshaped(&Dialect::STRICT, written), strict);
    }
}

#[test]
fn keys_are_those_of_the_dialect() {
    let dialect = Dialect {
        plain_keys: true,
        ..Dialect::PLAIN
    };
    assert_eq!(
        reshaped(&dialect, &json!({ "$top": 1 })),
        json!({ "top": 1 })
    );
}
