//! The argument structs that most routes need, and a bare `serde_json::from_str` with a `match`. Nothing is validated.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::shop::{Customer, Db, Item, Payment, Unit, order, weather, write};

#[derive(Deserialize, JsonSchema)]
pub struct WeatherArgs {
    /// City name
    pub city: String,
    pub unit: Option<Unit>,
}

#[derive(Deserialize, JsonSchema)]
pub struct OrderArgs {
    pub customer: Customer,
    pub items: Vec<Item>,
    pub payment: Payment,
}

#[derive(Deserialize, JsonSchema)]
pub struct WriteArgs {
    pub path: String,
    pub content: String,
}

#[allow(dead_code, reason = "the build-time benchmark needs only the structs")]
pub fn dispatch(db: &Db, name: &str, text: &str) -> String {
    let result = match name {
        "get_weather" => serde_json::from_str(text).map(|a: WeatherArgs| weather(&a.city, a.unit)),
        "create_order" => serde_json::from_str(text)
            .map(|a: OrderArgs| order(db, &a.customer, &a.items, &a.payment)),
        "write_file" => serde_json::from_str(text).map(|a: WriteArgs| write(&a.path, &a.content)),
        _ => return format!("unknown tool {name}"),
    };
    result.unwrap_or_else(|error| error.to_string())
}
