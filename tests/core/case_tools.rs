//! The tools that `data/arguments.jsonl` calls. Each echoes its typed arguments.
use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tool_core::tool;

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    /// Degrees Celsius.
    Celsius,
    Fahrenheit,
}

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct Item {
    #[schemars(regex(pattern = "^[A-Z][0-9]+$"))]
    sku: String,
    #[schemars(range(min = 1, max = 100))]
    quantity: u32,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Payment {
    Card { last4: String },
    Invoice { po_number: String, net_days: u8 },
    Cash,
}

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct Node {
    title: String,
    children: Vec<Node>,
}

#[tool(description = "Forecast for a city.", read_only)]
pub async fn get_weather(
    /// City name.
    #[arg(length(min = 1, max = 8))]
    city: &str,
    unit: Option<Unit>,
    #[arg(range(min = 1, max = 14), default = 3)] days: u8,
) -> Value {
    json!({ "city": city, "unit": unit, "days": days })
}

#[tool(description = "Place an order.")]
pub async fn create_order(#[arg(length(min = 1))] items: Vec<Item>, payment: Payment) -> Value {
    json!({ "items": items, "payment": payment })
}

#[tool(description = "Update a record.")]
pub async fn update(
    id: u64,
    ratio: Option<f32>,
    dry_run: Option<bool>,
    note: Option<String>,
) -> Value {
    json!({ "id": id, "ratio": ratio, "dry_run": dry_run, "note": note })
}

#[tool(description = "Set stock levels and tags.")]
pub async fn restock(stock: BTreeMap<String, u8>, tags: BTreeSet<String>) -> Value {
    json!({ "stock": stock, "tags": tags })
}

#[tool(description = "Save an outline.")]
pub async fn outline(tree: Node) -> Value {
    json!({ "tree": tree })
}

#[tool(description = "Check that the service is up.", read_only)]
pub async fn ping() -> Value {
    json!({})
}
