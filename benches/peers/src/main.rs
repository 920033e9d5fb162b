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

use std::hint::black_box;
use std::sync::Arc;

use rig_core::completion::ToolDefinition;
use rig_core::providers::openai::responses_api::ResponsesToolDefinition;
use timing::{best, now};

type Dispatch<'a> = &'a dyn Fn(&str, &str) -> String;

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
    let mut means = [1.0; 7];
    for (label, name, text) in &payloads::payloads() {
        assert!(
            routes
                .iter()
                .all(|route| route(name, text) == routes[0](name, text)),
            "the routes disagree on {label}"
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
        means
            .iter_mut()
            .zip(ratios)
            .for_each(|(mean, ratio)| *mean *= ratio.powf(1.0 / 5.0));
        println!("| {label} | {ours:.2} µs | {} |", cells(ratios));
    }
    println!("| Geometric mean | | {} |", cells(means));

    println!("\n| Reaches the handler | tool-core | rmcp | rig |\n|---|---|---|---|");
    let order = &payloads::payloads()[1].2;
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

fn cells(ratios: [f64; 7]) -> String {
    ratios.map(|ratio| format!("{ratio:.2}")).join(" | ")
}
