//! Argument text to result text, beside a bare `serde_json::from_str` that validates nothing.
//!
//! Run with `cargo bench --bench dispatch`. `benches/peers` compares with other libraries.

#[path = "common/payloads.rs"]
mod payloads;
#[path = "common/shop.rs"]
mod shop;
#[path = "common/timing.rs"]
mod timing;
#[path = "common/with_serde.rs"]
mod with_serde;
#[path = "common/with_tool_core.rs"]
mod with_tool_core;

use std::hint::black_box;

fn main() {
    let (route, db) = (with_tool_core::Route::new(), shop::Db::default());
    println!(
        "{:<16} {:>13} {:>13} {:>11}",
        "", "tool-core", "bare serde", "ours/theirs"
    );
    for (label, name, text) in payloads::payloads() {
        let call = with_tool_core::call(name, &text);
        let ours = || timing::now(route.dispatch_call(black_box(&call)));
        let bare = || with_serde::dispatch(&db, black_box(name), black_box(&text));
        assert_eq!(timing::now(route.dispatch(name, &text)), bare());
        let [ours, bare] = timing::best([&|| drop(black_box(ours())), &|| drop(black_box(bare()))]);
        println!(
            "{label:<16} {ours:>10.3} µs {bare:>10.3} µs {:>11.2}",
            ours / bare
        );
    }
}
