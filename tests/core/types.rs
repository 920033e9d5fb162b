//! Each family of Rust type: what it takes, what it refuses, and where the problem is said to be.

use serde_json::{Value, json};
use tool_core::Registry;

use crate::support::{first_problem, only, paths, result, send};
use crate::type_tools::{
    calculate, collections, enums, maps, mixed, narrow, search, structs, texts, wide,
};

/// Each wrong value, put in place of the valid one, must be the only problem.
#[track_caller]
fn refuses_each(registry: &Registry, valid: &Value, wrong: &[(&str, Value)]) {
    assert!(
        send(registry, valid).error().is_none(),
        "{}",
        send(registry, valid).content()
    );
    for (path, value) in wrong {
        let mut arguments = valid.clone();
        *arguments.pointer_mut(path).unwrap() = value.clone();
        assert_eq!(paths(&send(registry, arguments)), [*path], "{value}");
    }
}

#[test]
fn narrow_numbers_keep_to_their_width() {
    let valid = json!({ "a": -128, "b": 255, "c": -32768, "d": 65535, "e": 1, "f": -1, "g": 3.402_823_5e38 });
    let wrong = [
        ("/a", -129),
        ("/b", 256),
        ("/b", -1),
        ("/c", 32768),
        ("/d", 65536),
        ("/e", 0),
        ("/f", 0),
    ];
    let mut wrong = wrong.map(|(path, value)| (path, json!(value))).to_vec();
    wrong.extend([
        ("/g", json!(3.5e38)),
        ("/b", json!(true)),
        ("/b", json!(0.5)),
    ]);
    refuses_each(&only(narrow::tool()), &valid, &wrong);
}

#[test]
fn wide_integers_are_exact() {
    let registry = only(wide::tool());
    let with = |[c, d, e, f]: [&str; 4]| {
        send(
            &registry,
            format!(r#"{{"a":-0,"b":1e2,"c":{c},"d":{d},"e":{e},"f":{f},"g":12.50e1,"h":1}}"#),
        )
    };
    let ends = [
        i64::MIN.to_string(),
        u64::MAX.to_string(),
        i128::MIN.to_string(),
        u128::MAX.to_string(),
    ];
    assert_eq!(
        with([&ends[0], &ends[1], &ends[2], &ends[3]]).content(),
        format!("0 100 {} 125 1", ends.join(" "))
    );
    assert_eq!(
        with([
            "9007199254740993.0",
            "0e999999999999999999999",
            "1e38",
            "100e-2"
        ])
        .content(),
        format!("0 100 9007199254740993 0 1{} 1 125 1", "0".repeat(38))
    );
    let past = [
        "9223372036854775808",
        "1.00000000000000000001",
        "-170141183460469231731687303715884105729",
        "1e39",
    ];
    assert_eq!(paths(&with(past)), ["/c", "/d", "/e", "/f"]);
}

#[test]
fn floats_never_become_infinite() {
    let arguments = |h: &str| format!(r#"{{"a":0,"b":0,"c":0,"d":0,"e":0,"f":0,"g":0,"h":{h}}}"#);
    let registry = only(wide::tool());
    assert_eq!(paths(&send(&registry, arguments("1e999"))), ["/h"]);
    assert_eq!(paths(&send(&registry, arguments(&"9".repeat(400)))), ["/h"]);
    assert!(
        send(&registry, arguments("100000000000000000000"))
            .content()
            .ends_with(" 100000000000000000000")
    );
}

#[test]
fn strings_with_a_form() {
    let valid = json!({
        "letter": "é", "at": "2030-01-31T09:30:00+01:00", "day": "2028-02-29", "local": "2030-01-31T09:30:00.5",
        "clock": "09:30:00", "id": "2eb8aa08-aa98-11ea-b4aa-73b441d16380", "link": "https://example.com/a", "host": "::1",
    });
    let wrong = [
        ("/letter", "ab"),
        ("/letter", ""),
        ("/at", "2030-01-31T09:30:00"),
        ("/day", "2030-02-29"),
        ("/clock", "9:30"),
        ("/local", "2030-01-31T09:30:00Z"),
        ("/id", "2eb8aa08aa9811eab4aa73b441d16380"),
        ("/link", "/a"),
        ("/host", "x"),
        // A URI that the url crate refuses, so the problem comes from its `Deserialize`.
        ("/link", "http://"),
    ];
    refuses_each(
        &only(texts::tool()),
        &valid,
        &wrong.map(|(path, value)| (path, json!(value))),
    );
}

#[test]
fn structs_with_renames_defaults_and_flattening() {
    let registry = only(structs::tool());
    let line = json!({ "stockCode": "A1", "isGift": null, "limit": null, "cursor": null });
    let valid = json!({ "line": line, "spare": null, "title": "t", "properties": true, "type": 1 });
    let filled = json!({ "stockCode": "A1", "isGift": false, "limit": 10, "cursor": null });
    assert_eq!(result(&send(&registry, &valid))["line"], filled);
    // The first is a constraint on a newtype, which schemars drops behind a `$ref`.
    let wrong = [
        ("/line/stockCode", json!("A")),
        ("/line/limit", json!(51)),
        ("/spare", json!(["A1"])),
        ("/title", json!(null)),
    ];
    refuses_each(&registry, &valid, &wrong);
    let misspelt =
        json!({ "line": { "stock_code": "A1" }, "title": "t", "properties": true, "type": 1 });
    let outcome = send(&registry, misspelt);
    assert_eq!(paths(&outcome), ["/line/stockCode", "/line/stock_code"]);
    assert_eq!(
        first_problem(&outcome),
        "unknown field; did you mean stockCode?"
    );
}

#[test]
fn every_enum_representation_round_trips() {
    let registry = only(enums::tool());
    let values = [
        json!(["Unit", "Other", { "Newtype": 1 }, { "Tuple": [1, "x"] }, { "Struct": { "flag": true } }]),
        json!([{ "kind": "Unit" }, { "limit": 2, "cursor": "c", "kind": "Newtype" }, { "kind": "Struct", "counts": { "7": true }, "pair": [1, 1.5] }]),
        json!([{ "t": "Unit" }, { "c": "x", "t": "Newtype" }, { "t": "Tuple", "c": [1, 2] }]),
        json!([1, "1", { "x": 1, "y": 2 }, { "x": 1 }, [1, 2]]),
    ];
    for (position, (name, values)) in ["a", "b", "c", "d"].into_iter().zip(values).enumerate() {
        for value in values.as_array().unwrap() {
            assert_eq!(
                &result(&send(&registry, json!({ name: value })))[position],
                value
            );
        }
    }
}

#[test]
fn enums_refuse_what_serde_would_let_through() {
    let registry = only(enums::tool());
    for (arguments, path) in [
        (json!({ "a": { "Unit": null } }), "/a/Unit"),
        (
            json!({ "a": { "Newtype": 1, "Struct": { "flag": true } } }),
            "/a/Struct",
        ),
        (json!({ "a": {} }), "/a"),
        (json!({ "b": ["Unit"] }), "/b"),
        (json!({ "b": { "kind": "Unit", "limit": 1 } }), "/b/limit"),
        (json!({ "b": { "limit": 1 } }), "/b/kind"),
        (json!({ "b": { "kind": 1 } }), "/b/kind"),
        (json!({ "c": { "c": [1, 300], "t": "Tuple" } }), "/c/c/1"),
        (json!({ "d": { "x": 1, "y": 2, "z": 3 } }), "/d/z"),
        (json!({ "d": true }), "/d"),
    ] {
        assert_eq!(paths(&send(&registry, &arguments)), [path], "{arguments}");
    }
    assert_eq!(
        paths(&send(
            &registry,
            r#"{"b":{"kind":"Unit","kind":"Newtype"}}"#
        )),
        ["/b/kind"]
    );
    let outcome = send(&registry, json!({ "b": { "kind": "Unt" } }));
    assert_eq!(
        first_problem(&outcome),
        r#"expected one of "Unit", "Newtype", "Struct", got "Unt"; did you mean "Unit"?"#
    );
}

#[test]
fn stand_ins_work_inside_an_enum_that_serde_buffers() {
    let sent = json!({ "b": { "pair": { "1": 2, "0": 1 }, "counts": [{ "value": true, "key": 7 }], "kind": "Struct" } });
    assert_eq!(
        result(&send(&only(enums::tool()), sent))[1],
        json!({ "kind": "Struct", "counts": { "7": true }, "pair": [1, 2.0] })
    );
}

#[test]
fn lists_arrays_sets_and_tuples() {
    let registry = only(collections::tool());
    let valid =
        json!({ "list": [1, null], "array": [true, false], "set": [2, 1], "tuple": ["a", 1] });
    assert_eq!(
        result(&send(&registry, &valid)),
        json!([[1, null], [true, false], [1, 2], ["a", 1]])
    );
    let wrong = [
        ("/list/0", json!("1")),
        ("/array", json!([true])),
        ("/set/1", json!(2.0)),
        ("/tuple", json!(["a", 1, 2])),
        ("/tuple/1", json!("b")),
    ];
    refuses_each(&registry, &valid, &wrong);

    let positional =
        json!({ "list": [], "array": [true, true], "set": [], "tuple": { "1": 1, "0": "a" } });
    assert_eq!(result(&send(&registry, &positional))[3], json!(["a", 1]));
    refuses_each(&registry, &positional, &[("/tuple/1", json!(-1))]);
}

#[test]
fn maps_as_objects_and_as_pairs() {
    let registry = only(maps::tool());
    let expected = json!([{ "a": [1], "b": [] }, { "-1": "x" }, { "Small": 1 }]);
    let objects =
        json!({ "names": expected[0], "ids": expected[1], "sizes": { "Small": 1, "Large": null } });
    let names = json!([{ "key": "a", "value": [1] }, { "value": [], "key": "b" }]);
    let pairs =
        json!({ "names": names, "ids": [{ "key": -1, "value": "x" }], "sizes": expected[2] });
    assert_eq!(result(&send(&registry, &objects)), expected);
    assert_eq!(result(&send(&registry, &pairs)), expected);
    refuses_each(
        &registry,
        &objects,
        &[("/names", json!({ "a": [], "b": [], "c": [] }))],
    );
    // 40000 is past `i16`, which only the key's own `Deserialize` knows.
    let wrong = [
        ("/names/1/key", json!("a")),
        ("/names/0/value/0", json!(256)),
        ("/ids/0/key", json!(40000)),
    ];
    refuses_each(&registry, &pairs, &wrong);
    let outcome = send(
        &registry,
        r#"{"names":{"a":[],"\u0061":[]},"ids":{"1":"x","01":"y","x":"z"},"sizes":{"Huge":1}}"#,
    );
    assert_eq!(
        paths(&outcome),
        ["/ids/01", "/ids/x", "/names/a", "/sizes/Huge"]
    );
}

#[test]
fn recursion() {
    let number = json!({ "op": "number", "value": 1 });
    let valid = json!({ "expression": { "op": "add", "left": { "op": "add", "left": number, "right": number }, "right": null } });
    let registry = only(calculate::tool());
    assert_eq!(result(&send(&registry, &valid)), valid["expression"]);
    refuses_each(
        &registry,
        &valid,
        &[("/expression/left/right/value", json!(128))],
    );
}

#[test]
fn a_flattened_parameter_shares_the_top_level() {
    let registry = only(search::tool());
    let valid = json!({ "cursor": "c", "max-age": 1, "query": "q", "limit": 5 });
    assert_eq!(
        result(&send(&registry, &valid)),
        json!(["q", { "limit": 5, "cursor": "c" }, 1])
    );
    assert_eq!(
        result(&send(&registry, json!({ "query": "q" }))),
        json!(["q", { "limit": 10, "cursor": null }, null])
    );
    refuses_each(&registry, &valid, &[("/limit", json!(0))]);
    assert_eq!(
        paths(&send(&registry, json!({ "query": "q", "page": {} }))),
        ["/page"]
    );
}

#[test]
fn an_enum_flattened_into_a_struct_is_closed_as_a_whole() {
    let registry = only(mixed::tool());
    let item = json!({ "name": "n", "t": "Newtype", "c": "x" });
    assert_eq!(result(&send(&registry, json!({ "item": item }))), item);
    assert_eq!(
        paths(&send(
            &registry,
            json!({ "item": { "t": "Unit", "c": "x" } })
        )),
        ["/item/c", "/item/name"]
    );
}

#[test]
fn spacing_line_ends_escapes_and_key_order_make_no_difference() {
    let registry = only(search::tool());
    let odd = "\r\n {\t\"\\u006cimit\" : 5.0 ,\r\n \"query\":\"\\u0071\" }\r\n";
    assert_eq!(
        result(&send(&registry, odd)),
        result(&send(&registry, r#"{"query":"q","limit":5}"#))
    );
}
