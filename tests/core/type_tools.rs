//! Tools over every family of Rust type. Each echoes its typed arguments.
#![allow(clippy::many_single_char_names)]

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;
use std::num::{NonZeroI32, NonZeroU8};

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, Utc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tool_core::{Tool, tool, tools};

pub fn all() -> Vec<Tool> {
    tools![
        narrow,
        wide,
        texts,
        structs,
        enums,
        collections,
        maps,
        calculate,
        search,
        mixed
    ]
}

#[tool(description = "Narrow numbers.")]
pub fn narrow(a: i8, b: u8, c: i16, d: u16, e: NonZeroU8, f: NonZeroI32, g: f32) -> Value {
    json!([a, b, c, d, e, f, g])
}

#[tool(description = "Wide numbers.")]
pub fn wide(a: i32, b: u32, c: i64, d: u64, e: i128, f: u128, g: usize, h: f64) -> String {
    format!("{a} {b} {c} {d} {e} {f} {g} {h}")
}

#[tool(description = "Strings with a form.")]
pub fn texts(
    letter: char,
    at: DateTime<Utc>,
    day: NaiveDate,
    local: NaiveDateTime,
    clock: NaiveTime,
    id: uuid::Uuid,
    link: url::Url,
    host: IpAddr,
) -> Value {
    json!([letter, at, day, local, clock, id, link, host])
}

/// A stock code.
#[derive(Debug, Deserialize, Serialize, JsonSchema)]
pub struct Sku(String);

#[derive(Debug, Deserialize, Serialize, JsonSchema)]
pub struct Page {
    #[serde(default = "ten")]
    #[schemars(range(min = 1, max = 50))]
    limit: u32,
    cursor: Option<String>,
}

fn ten() -> u32 {
    10
}

#[derive(Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Line {
    #[schemars(length(min = 2, max = 4))]
    stock_code: Sku,
    #[serde(default)]
    is_gift: bool,
    #[serde(flatten)]
    page: Page,
}

#[tool(description = "Structs.")]
pub fn structs(
    line: Line,
    spare: Option<Line>,
    title: String,
    properties: bool,
    r#type: u8,
) -> Value {
    json!({ "line": line, "spare": spare, "title": title, "properties": properties, "type": r#type })
}

#[derive(Debug, Deserialize, Serialize, JsonSchema)]
pub enum External {
    /// Nothing at all.
    Unit,
    Other,
    Newtype(u8),
    Tuple(u8, String),
    Struct {
        flag: bool,
    },
}

#[derive(Debug, Deserialize, Serialize, JsonSchema)]
#[serde(tag = "kind")]
pub enum Internal {
    /// No content.
    Unit,
    Newtype(Page),
    Struct {
        counts: BTreeMap<u8, bool>,
        pair: (u8, f64),
    },
}

#[derive(Debug, Deserialize, Serialize, JsonSchema)]
#[serde(tag = "t", content = "c")]
pub enum Adjacent {
    Unit,
    Newtype(String),
    Tuple(u8, u8),
}

#[derive(Debug, Deserialize, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Untagged {
    Number(u8),
    Text(String),
    Both { x: u8, y: u8 },
    One { x: u8 },
    List(Vec<u8>),
}

#[tool(description = "Enums.")]
pub fn enums(
    a: Option<External>,
    b: Option<Internal>,
    c: Option<Adjacent>,
    d: Option<Untagged>,
) -> Value {
    json!([a, b, c, d])
}

#[tool(description = "Lists, arrays, sets and tuples.")]
pub fn collections(
    list: Vec<Option<u8>>,
    array: [bool; 2],
    set: BTreeSet<u8>,
    tuple: (String, u8),
) -> Value {
    json!([list, array, set, tuple])
}

#[derive(Debug, Deserialize, Serialize, JsonSchema, PartialEq, Eq, PartialOrd, Ord)]
pub enum Size {
    Small,
    Large,
}

#[tool(description = "Maps.")]
pub fn maps(
    #[arg(length(max = 2))] names: BTreeMap<String, Vec<u8>>,
    ids: BTreeMap<i16, String>,
    sizes: BTreeMap<Size, u8>,
) -> Value {
    json!([names, ids, sizes])
}

#[derive(Debug, Deserialize, Serialize, JsonSchema)]
#[serde(tag = "op", rename_all = "snake_case")]
pub enum Expression {
    Number {
        value: i8,
    },
    Add {
        left: Box<Expression>,
        right: Option<Box<Expression>>,
    },
}

#[tool(description = "A recursive enum.")]
pub fn calculate(
    /// What to work out.
    expression: Expression,
) -> Value {
    json!(expression)
}

#[tool(description = "A flattened parameter.")]
pub fn search(
    query: &str,
    #[arg(flatten)] page: Page,
    #[arg(rename = "max-age")] max_age: Option<u8>,
) -> Value {
    json!([query, page, max_age])
}

#[derive(Debug, Deserialize, Serialize, JsonSchema)]
pub struct Tagged {
    name: String,
    #[serde(flatten)]
    rest: Adjacent,
}

#[tool(description = "An enum flattened into a struct.")]
pub fn mixed(item: Tagged) -> Value {
    json!(item)
}
