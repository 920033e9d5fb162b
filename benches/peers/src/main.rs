//! Argument text to result text in tool-core and its peers, in one process and in turns.

#[path = "../../common/payloads.rs"]
mod payloads;
#[path = "../../common/shop.rs"]
mod shop;
#[path = "../../common/timing.rs"]
mod timing;
mod with_jsonschema;
mod with_jsonschema_macros;
mod with_rig;
mod with_rmcp;
#[path = "../../common/with_serde.rs"]
mod with_serde;
#[path = "../../common/with_tool_core.rs"]
mod with_tool_core;

use std::borrow::Cow;
use std::hint::black_box;
use std::sync::Arc;

use rig_core::completion::ToolDefinition;
use rig_core::providers::openai::responses_api::ResponsesToolDefinition;
use serde_json::Value;
use timing::{best, now};

type Dispatch<'a> = &'a dyn Fn(&str, &str) -> String;
type Respell = fn(&str) -> Cow<'_, str>;

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let ours = with_tool_core::Route::new();
    let by_hand = with_jsonschema::Route::new();
    let rmcp = with_rmcp::Route::new();
    let rig = with_rig::Route::new();
    let db = shop::Db::default();
    let routes: [Dispatch; 7] = [
        &|name, text| now(ours.dispatch(name, text)),
        &|name, text| now(by_hand.dispatch_tree(name, text)),
        &|name, text| now(by_hand.dispatch_text(name, text)),
        &|name, text| now(by_hand.dispatch_compiled(name, text)),
        &|name, text| now(rmcp.dispatch(name, text)),
        &|name, text| now(rig.dispatch(name, text)),
        &|name, text| with_serde::dispatch(&db, name, text),
    ];

    println!(
        "| Their time over ours | tool-core | jsonschema: `Value` | text | macro | its fastest | rmcp | rig | bare serde |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|--:|--:|");
    let payloads = payloads::payloads();
    let spellings: [(&str, Respell); 4] = [
        ("compact", |text| text.into()),
        ("with spaces", |text| {
            let spaced = text.replace(r#"":"#, r#"": "#);
            spaced.replace(r#",""#, r#", ""#).into()
        }),
        ("with sorted keys", |text| sorted(text).to_string().into()),
        ("sorted and indented", |text| {
            format!("{:#}", sorted(text)).into()
        }),
    ];
    for (spelling, respell) in spellings {
        let mut rows = Vec::new();
        for (label, name, text) in &payloads {
            let (time, ratios) = compare(&ours, routes, name, &respell(text));
            println!("| {label}, {spelling} | {time:.2} µs | {} |", cells(ratios));
            rows.push(ratios);
        }
        println!("| Geometric mean, {spelling} | | {} |", cells(means(&rows)));
    }

    println!("\n| Reaches the handler | tool-core | rmcp | rig |\n|---|---|---|---|");
    let order = &payloads[1].2;
    for (mistake, right, wrong) in [
        (
            "An unknown field",
            r#""quantity":1"#,
            r#""quantity":1,"dryRun":true"#,
        ),
        (
            "An array for a struct",
            r#"{"sku":"SKU-00000","quantity":1}"#,
            r#"["SKU-00000",1]"#,
        ),
        (
            "5000 for a range of 1 to 100",
            r#""quantity":1"#,
            r#""quantity":5000"#,
        ),
    ] {
        let ran = [0, 4, 5].map(|route| {
            routes[route]("create_order", &order.replace(right, wrong)).starts_with("ordered")
        });
        println!(
            "| {mistake} | {} |",
            ran.map(|ran| if ran { "yes" } else { "no" }).join(" | ")
        );
    }

    let strict = |tool: &Arc<ToolDefinition>| {
        ResponsesToolDefinition::function(
            tool.name.to_string(),
            &tool.description,
            tool.parameters.clone(),
        )
        .with_strict()
    };
    let theirs = serde_json::to_string(
        &rig.set
            .tool_definitions()
            .iter()
            .map(strict)
            .collect::<Vec<_>>(),
    )
    .unwrap();
    let ours = ours
        .registry
        .definitions(tool_core::Provider::OpenAiResponses)
        .to_string();
    println!(
        "\nThe strict tools array for OpenAI Responses: {} bytes in tool-core, {} in rig.",
        ours.len(),
        theirs.len()
    );
}

/// Our time in microseconds, and each peer's time over it. The first route is ours.
fn compare(
    ours: &with_tool_core::Route,
    routes: [Dispatch; 7],
    name: &str,
    text: &str,
) -> (f64, [f64; 7]) {
    let answer = routes[0](name, text);
    assert!(
        routes.iter().all(|route| route(name, text) == answer),
        "the routes disagree on a call of {name}"
    );
    let timed =
        routes.map(|route| move || drop(black_box(route(black_box(name), black_box(text)))));
    let call = with_tool_core::call(name, text);
    let with_ready_call = || drop(black_box(now(ours.dispatch_call(black_box(&call)))));
    let mut routines = timed.each_ref().map(|routine| routine as &dyn Fn());
    routines[0] = &with_ready_call;
    let [ours, tree, text, compiled, rmcp, rig, bare] = best(routines);
    let fastest = tree.min(text).min(compiled);
    let ratios = [tree, text, compiled, fastest, rmcp, rig, bare].map(|theirs| theirs / ours);
    (ours, ratios)
}

/// The geometric mean of each column.
fn means(rows: &[[f64; 7]]) -> [f64; 7] {
    std::array::from_fn(|column| {
        let product: f64 = rows.iter().map(|row| row[column]).product();
        product.powf(1.0 / rows.len() as f64)
    })
}

fn sorted(text: &str) -> Value {
    let mut value: Value = serde_json::from_str(text).unwrap();
    value.sort_all_objects();
    value
}

fn cells(ratios: [f64; 7]) -> String {
    ratios.map(|ratio| format!("{ratio:.2}")).join(" | ")
}
