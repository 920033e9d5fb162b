//! The types and handler bodies that every route shares, written as a user would: no `deny_unknown_fields`.
#![allow(dead_code, reason = "each route uses a part")]

use std::sync::atomic::{AtomicU64, Ordering};

use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    Celsius,
    Fahrenheit,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct Customer {
    pub name: String,
    pub address: Address,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct Address {
    pub street: String,
    pub zip: Option<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct Item {
    pub sku: String,
    #[schemars(range(min = 1, max = 100))]
    pub quantity: u32,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Payment {
    Card { last4: String },
    Invoice { po_number: String, net_days: u32 },
    Cash,
}

#[derive(Default)]
pub struct Db(AtomicU64);

pub fn weather(city: &str, unit: Option<Unit>) -> String {
    format!("{city}: 21 {unit:?}")
}

pub fn order(db: &Db, customer: &Customer, items: &[Item], payment: &Payment) -> String {
    db.0.fetch_add(1, Ordering::Relaxed);
    let units: u64 = items.iter().map(|item| u64::from(item.quantity)).sum();
    format!("ordered {units} units for {} by {payment:?}", customer.name)
}

pub fn write(path: &str, content: &str) -> String {
    format!("wrote {} bytes to {path}", content.len())
}
