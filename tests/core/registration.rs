//! What cannot be expressed or enforced is refused when the registry is built.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use tool_core::{Registry, tool, tools};

use crate::case_tools::ping;

/// Defines a tool with these parameters, and checks that registering it fails with all of these words.
macro_rules! refused {
    ($name:ident($($parameters:tt)*) => $($words:literal),*) => {
        mod $name {
            #![allow(unused)]
            use super::*;

            #[tool(description = "Never registered.", name = "flawed")]
            fn flawed($($parameters)*) {}

            #[test]
            fn is_refused() {
                let error = Registry::new(tools![flawed]).unwrap_err().to_string();
                for word in ["flawed", $($words),*] {
                    assert!(error.contains(word), "no {word:?} in: {error}");
                }
            }
        }
    };
}

macro_rules! types {
    ($($item:item)*) => {$(
        #[derive(Deserialize, JsonSchema)]
        #[allow(dead_code)]
        $item
    )*};
}

types! {
    struct Name(String);
    struct Count(u8);
    struct Wrap<T> { inner: T }
    struct Open { id: u8, #[serde(flatten)] rest: BTreeMap<String, u8> }
    struct Lookahead { #[schemars(regex(pattern = "a(?!x)"))] code: String }
    struct Phone { #[schemars(extend("format" = "phone"))] number: String }
    struct Contains { #[schemars(extend("contains" = { "const": 1 }))] list: Vec<u8> }
    #[serde(untagged)] enum Shadowed { Short { a: u8 }, Long { a: u8, b: u8 } }
    struct Short { id: u8 }
    struct Long { id: u8, dry_run: bool }
    struct Filter { name: Option<String> }
    #[serde(untagged)] enum Either<A, B> { First(A), Second(B) }
    #[serde(tag = "type")] enum Buffered { Big { amount: u128 }, Empty }
    struct ManyValues { #[schemars(extend("enum" = (0..1001).collect::<Vec<_>>()))] code: u32 }
}

type Five<T> = Wrap<Wrap<Wrap<Wrap<Wrap<T>>>>>;
const LOW: u8 = 1;
const HIGH: u8 = 9;
// What the macro can see is a compile error, so these hide it.
type Byte = u8;
type List = Vec<u8>;
const COLOUR: &str = "colour";
const INT32: &str = "int32";

refused!(free_value(data: Wrap<Vec<Value>>) => "data.inner[]", "strict = false");
refused!(flattened_map(data: Open) => "data", "free keys");
refused!(range_on_a_newtype_of_string(#[arg(range(max = 1))] name: Name) => "name", "write `length`");
refused!(length_on_a_newtype_of_number(#[arg(length(max = 1))] count: Count) => "count", "write `range`");
refused!(length_on_a_struct(#[arg(length(max = 1))] data: Wrap<u8>) => "data", "`length` needs");
refused!(pattern_on_a_newtype_of_number(#[arg(pattern = "1")] count: Option<Count>) => "count", "need a string");
refused!(range_wider_than_the_type(#[arg(range(max = 1000))] count: Byte) => "count", "wider");
refused!(constants_out_of_order(#[arg(range(min = HIGH, max = LOW))] count: u8) => "count", "minimum is above");
refused!(default_out_of_range(#[arg(range(min = 1), default)] count: u8) => "count", "default");
refused!(unknown_format(#[arg(format = COLOUR)] shade: String) => "shade", "colour", "date-time");
refused!(numeric_format_on_a_string(#[arg(format = INT32)] id: String) => "id", "format");
refused!(nested_unknown_format(data: Phone) => "data.number", "phone");
refused!(nested_lookahead(data: Lookahead) => "data.code", "pattern");
refused!(nested_unknown_keyword(data: Contains) => "data.list", "contains");
refused!(flatten_on_a_list(#[arg(flatten)] list: List) => "list", "struct");
refused!(pattern_of_a_newtype(Name(name): Name) => "at `Name`", "name: Type");
refused!(flattened_map_beside_a_parameter(id: u8, #[arg(flatten)] rest: BTreeMap<String, u8>) => "rest", "all the arguments");
refused!(strict_map_as_all_arguments(#[arg(flatten)] all: BTreeMap<String, u8>) => "strict = false");
refused!(strict_enum_as_all_arguments(#[arg(flatten)] all: Either<Long, Wrap<u8>>) => "strict = false");
refused!(flatten_repeats_a_name(inner: u8, #[arg(flatten)] data: Wrap<u8>) => "inner", "already");
refused!(variant_that_serde_never_reaches(data: Shadowed) => "data", "\"b\"", "deny_unknown_fields");
refused!(items_that_serde_would_misread(data: Either<Vec<Short>, Vec<Long>>) => "data", "dry_run");
refused!(field_that_serde_would_misread(data: Either<Wrap<Short>, Wrap<Long>>) => "data", "dry_run");
refused!(list_that_serde_would_take_for_a_struct(data: Either<Short, Vec<u8>>) => "data", "a list");
refused!(map_that_serde_would_take_for_a_struct(data: Either<Filter, BTreeMap<String, String>>) => "data", "entries");
refused!(integer_that_serde_cannot_buffer(data: Buffered) => "data", "amount");
refused!(too_many_levels(data: Five<Five<u8>>) => "data.inner.inner", "10 levels");
refused!(too_many_enum_values(data: ManyValues) => "data.code", "1000 enum values");

#[test]
fn a_name_is_used_once() {
    let error = Registry::new(tools![ping, ping]).unwrap_err();
    assert_eq!(error.tool(), "ping");
    assert!(error.to_string().contains("two tools"));
}

#[test]
fn every_bad_tool_is_reported_at_once() {
    let illegal = ping::tool().renamed("9");
    let silent = ping::tool().renamed("silent").described(" ");
    let error = Registry::new([illegal, ping::tool(), silent, ping::tool()]).unwrap_err();
    assert_eq!(error.tool(), "9");
    assert_eq!(error.tools().collect::<Vec<_>>(), ["9", "silent", "ping"]);
    let text = error.to_string();
    let lines: Vec<_> = text.lines().collect();
    assert!(lines[1].contains("description is empty"), "{text}");
    assert!(lines[2].contains("two tools"), "{text}");
}

/// The macro cannot ask the library, so it has a list of its own.
#[test]
fn the_macro_knows_the_formats_that_are_enforced() {
    #[tool(description = "Never registered.")]
    fn flawed(#[arg(format = COLOUR)] _shade: String) {}
    let error = Registry::new(tools![flawed]).unwrap_err().to_string();
    let words = error[error.find("date-time").unwrap()..].split(", ");
    let mut enforced: Vec<_> = words.filter(|word| !word.contains(' ')).collect();
    enforced.sort_unstable();

    let source = include_str!("../../tool-macros/src/values.rs");
    let list = source.split_once("const FORMATS").unwrap().1;
    let list = list.split_once("];").unwrap().0;
    let known: Vec<_> = list.split('"').skip(1).step_by(2).collect();
    assert_eq!(known, enforced, "{error}");
}

#[test]
fn untagged_enums_that_serde_reads_rightly_are_taken() {
    #[tool(description = "Takes them.")]
    fn fine(
        _a: Either<Short, Vec<Short>>,
        _b: Either<Vec<Long>, Vec<Short>>,
        _c: Either<Vec<u8>, Short>,
    ) {
    }
    Registry::new(tools![fine]).unwrap();
}

#[test]
fn once_needs_to_know_each_default() {
    #[tool(description = "Has a default that cannot be serialized.")]
    fn pay(#[arg(default = Count(1))] _count: Count) {}
    Registry::new([pay::tool()]).unwrap();
    assert!(
        Registry::new([pay::tool().once()])
            .unwrap_err()
            .to_string()
            .contains("`Serialize`")
    );
}
