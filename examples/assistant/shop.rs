//! A small shop's tools, on sample data.

use schemars::JsonSchema;
use serde::Serialize;
use tool_core::{Tool, ToolError, tool, tools};

#[derive(Clone, Copy, Serialize, JsonSchema)]
struct Order {
    id: &'static str,
    status: &'static str,
    total_cents: u32,
}

const ORDERS: [Order; 2] = [
    Order {
        id: "A17",
        status: "shipped",
        total_cents: 4250,
    },
    Order {
        id: "B42",
        status: "processing",
        total_cents: 1299,
    },
];

#[derive(Serialize, JsonSchema)]
struct Weather {
    city: &'static str,
    sky: &'static str,
    celsius: i8,
}

const WEATHER: [Weather; 3] = [
    Weather {
        city: "Paris",
        sky: "sunny",
        celsius: 21,
    },
    Weather {
        city: "London",
        sky: "rainy",
        celsius: 14,
    },
    Weather {
        city: "Tokyo",
        sky: "cloudy",
        celsius: 18,
    },
];

/// Everything that the shop offers to a model.
pub fn tools() -> Vec<Tool> {
    tools![get_order_status, get_weather, refund_order]
}

#[tool(
    description = "Get the status of an order. Call this whenever the user asks about an order.",
    read_only
)]
fn get_order_status(
    /// The order's id, as the user gave it.
    order_id: String,
) -> Result<Order, ToolError> {
    find_order(&order_id)
}

#[tool(
    description = "Get the current weather in a city. Call this rather than answering from memory.",
    read_only
)]
fn get_weather(
    /// The city's name in English.
    #[arg(length(min = 1, max = 80))]
    city: &str,
) -> Result<Weather, ToolError> {
    let weather = WEATHER
        .into_iter()
        .find(|weather| weather.city.eq_ignore_ascii_case(city.trim()));
    weather.ok_or_else(|| ToolError::failed("The sample data has only Paris, London and Tokyo."))
}

#[tool(
    description = "Refund an order in full. Call this only when the user asks for a refund.",
    confirm
)]
fn refund_order(
    /// The order's id, as the user gave it.
    order_id: &str,
) -> Result<Order, ToolError> {
    Ok(Order {
        status: "refunded",
        ..find_order(order_id)?
    })
}

fn find_order(id: &str) -> Result<Order, ToolError> {
    let order = ORDERS
        .into_iter()
        .find(|order| order.id.eq_ignore_ascii_case(id.trim()));
    order.ok_or_else(|| {
        ToolError::failed("There is no order with this id. Ask the user to check it.")
    })
}
