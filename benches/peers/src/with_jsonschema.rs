//! The three tools by hand, with schemars and jsonschema, on each of its three routes.

use std::collections::HashMap;
use std::pin::Pin;
use std::sync::Arc;

use jsonschema::Validator;
use jsonschema::json::JsonText;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::shop::{Db, order, weather, write};
use crate::with_jsonschema_macros::{Compiled, ORDER, WEATHER, WRITE};
use crate::with_serde::{OrderArgs, WeatherArgs, WriteArgs};

type Started = serde_json::Result<Pin<Box<dyn Future<Output = String> + Send>>>;

struct Entry {
    tree_validator: Validator,
    text_validator: Validator<JsonText>,
    compiled: Compiled,
    from_tree: Box<dyn Fn(Value) -> Started>,
    from_text: Box<dyn Fn(&str) -> Started>,
}

pub struct Route(HashMap<&'static str, Entry>);

fn close_object(schema: &mut Schema) {
    if schema.get("type").is_some_and(|name| name == "object")
        && schema.get("additionalProperties").is_none()
    {
        schema.insert("additionalProperties".into(), false.into());
    }
}

fn entry<A: DeserializeOwned + JsonSchema, F: Future<Output = String> + Send + 'static>(
    compiled: Compiled,
    handler: impl Fn(A) -> F + Clone + 'static,
) -> Entry {
    let settings = SchemaSettings::draft2020_12().with_transform(RecursiveTransform(close_object));
    let mut schema = settings.into_generator().into_root_schema_for::<A>();
    schema.remove("$schema");
    schema.remove("title");
    let schema = schema.to_value();
    assert_eq!(schema, compiled.schema.parse::<Value>().unwrap());
    let twin = handler.clone();
    Entry {
        tree_validator: jsonschema::validator_for(&schema).unwrap(),
        text_validator: jsonschema::options_for::<JsonText>()
            .build(&schema)
            .unwrap(),
        compiled,
        from_tree: Box::new(move |tree| Ok(Box::pin(handler(serde_json::from_value(tree)?)))),
        from_text: Box::new(move |text| Ok(Box::pin(twin(serde_json::from_str(text)?)))),
    }
}

impl Route {
    pub fn new() -> Self {
        let db = Arc::new(Db::default());
        let create_order = move |a: OrderArgs| {
            let db = db.clone();
            async move { order(&db, &a.customer, &a.items, &a.payment) }
        };
        Self(HashMap::from([
            (
                "get_weather",
                entry(
                    WEATHER,
                    |a: WeatherArgs| async move { weather(&a.city, a.unit) },
                ),
            ),
            ("create_order", entry(ORDER, create_order)),
            (
                "write_file",
                entry(
                    WRITE,
                    |a: WriteArgs| async move { write(&a.path, &a.content) },
                ),
            ),
        ]))
    }

    /// Parses into a `Value`, validates that, and deserializes from it.
    pub async fn dispatch_tree(&self, name: &str, text: &str) -> String {
        let tool = &self.0[name];
        let tree = serde_json::from_str(text).unwrap();
        assert!(tool.tree_validator.is_valid(&tree));
        (tool.from_tree)(tree).unwrap().await
    }

    /// The same, with a validator that was generated at compile time.
    pub async fn dispatch_compiled(&self, name: &str, text: &str) -> String {
        let tool = &self.0[name];
        let tree = serde_json::from_str(text).unwrap();
        assert!((tool.compiled.is_valid)(&tree));
        (tool.from_tree)(tree).unwrap().await
    }

    /// Indexes the text, validates that, and deserializes from the text.
    pub async fn dispatch_text(&self, name: &str, text: &str) -> String {
        let tool = &self.0[name];
        assert!(
            tool.text_validator
                .is_valid(JsonText::parse(text.as_bytes()).unwrap().root())
        );
        (tool.from_text)(text).unwrap().await
    }
}
