//! The validators that jsonschema generates at compile time. They need each schema as a literal.

use serde_json::Value;

/// Declares a validator, and keeps its schema so that it can be compared with what schemars generates.
macro_rules! compiled {
    ($name:ident, $schema:literal) => {
        pub const $name: Compiled = {
            #[jsonschema_with_macros::validator(schema = $schema, draft = Draft202012)]
            struct Generated;

            Compiled {
                schema: $schema,
                is_valid: Generated::is_valid,
            }
        };
    };
}

pub struct Compiled {
    pub schema: &'static str,
    pub is_valid: fn(&Value) -> bool,
}

compiled!(
    WEATHER,
    r##"{
      "type": "object", "additionalProperties": false, "required": ["city"],
      "properties": {
        "city": { "type": "string", "description": "City name" },
        "unit": { "anyOf": [{ "$ref": "#/$defs/Unit" }, { "type": "null" }] }
      },
      "$defs": { "Unit": { "type": "string", "enum": ["celsius", "fahrenheit"] } }
    }"##
);

compiled!(
    ORDER,
    r##"{
      "type": "object", "additionalProperties": false, "required": ["customer", "items", "payment"],
      "properties": {
        "customer": { "$ref": "#/$defs/Customer" },
        "items": { "type": "array", "items": { "$ref": "#/$defs/Item" } },
        "payment": { "$ref": "#/$defs/Payment" }
      },
      "$defs": {
        "Address": {
          "type": "object", "additionalProperties": false, "required": ["street"],
          "properties": { "street": { "type": "string" }, "zip": { "type": ["string", "null"] } }
        },
        "Customer": {
          "type": "object", "additionalProperties": false, "required": ["name", "address"],
          "properties": { "name": { "type": "string" }, "address": { "$ref": "#/$defs/Address" } }
        },
        "Item": {
          "type": "object", "additionalProperties": false, "required": ["sku", "quantity"],
          "properties": {
            "sku": { "type": "string" },
            "quantity": { "type": "integer", "format": "uint32", "minimum": 1, "maximum": 100 }
          }
        },
        "Payment": { "oneOf": [
          {
            "type": "object", "additionalProperties": false, "required": ["type", "last4"],
            "properties": { "type": { "type": "string", "const": "card" }, "last4": { "type": "string" } }
          },
          {
            "type": "object", "additionalProperties": false, "required": ["type", "po_number", "net_days"],
            "properties": {
              "type": { "type": "string", "const": "invoice" },
              "po_number": { "type": "string" },
              "net_days": { "type": "integer", "format": "uint32", "minimum": 0 }
            }
          },
          {
            "type": "object", "additionalProperties": false, "required": ["type"],
            "properties": { "type": { "type": "string", "const": "cash" } }
          }
        ] }
      }
    }"##
);

compiled!(
    WRITE,
    r#"{
      "type": "object", "additionalProperties": false, "required": ["path", "content"],
      "properties": { "path": { "type": "string" }, "content": { "type": "string" } }
    }"#
);
