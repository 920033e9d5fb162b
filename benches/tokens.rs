//! A simulated bill for the input of recorded tasks: searchable tools and paged results, against offering every tool.
//!
//! Run with `TOOL_CORE_CORPUS=FOLDER cargo bench --bench tokens`. It fails if a goal is missed. Bytes stand for tokens,
//! and docs/performance.md has the method.
#![expect(clippy::cast_precision_loss, reason = "the counts are small")]

#[path = "common/corpus.rs"]
mod corpus;

use std::collections::HashSet;

use corpus::{Step, Task};
use serde_json::{Value, json};
use tool_core::runner::Budget;
use tool_core::{
    Call, Content, Conversation, Ending, Outcome, Provider, Registry, Reply, Request, Runner,
    Script,
};

const PAGE_BYTES: usize = 8_000;
const CACHED_PRICE: f64 = 0.1;

struct Model {
    provider: Provider,
    name: &'static str,
    /// The price of a byte that the previous request did not have.
    fresh_price: f64,
    goal: f64,
}

const MODELS: [Model; 3] = [
    Model {
        provider: Provider::Anthropic,
        name: "claude-sonnet-5",
        fresh_price: 1.25,
        goal: 0.2,
    },
    Model {
        provider: Provider::OpenAiResponses,
        name: "gpt-5.6",
        fresh_price: 1.0,
        goal: 0.2,
    },
    Model {
        provider: Provider::OpenAiChat,
        name: "gpt-4.1",
        fresh_price: 1.0,
        goal: 0.4,
    },
];

#[tokio::main(flavor = "current_thread")]
async fn main() {
    if !corpus::is_present() {
        return;
    }
    let all = corpus::registry(&corpus::tools("livemcp"));
    let searchable = all.searchable(|_| true);
    let tasks = corpus::tasks("livemcp");

    println!(
        "| Billed input | Every tool | Searchable | Share | With a search for each tool that was missed |"
    );
    println!("|---|--:|--:|--:|--:|");
    let mut meets_goals = true;
    for model in &MODELS {
        let mut every_tool = 0.0;
        let mut recorded = 0.0;
        let mut completed = 0.0;
        for task in &tasks {
            every_tool += bill_with_every_tool(model, &all, task);
            recorded += bill_with_search(model, &searchable, &task.steps).await;
            let steps = with_missed_searches(&searchable, task).await;
            completed += bill_with_search(model, &searchable, &steps).await;
        }
        println!(
            "| {} | {:.1} MB | {:.1} MB | {:.3} | {:.3} |",
            model.provider,
            every_tool / 1e6,
            recorded / 1e6,
            recorded / every_tool,
            completed / every_tool,
        );
        meets_goals &= recorded / every_tool <= model.goal;
    }
    assert!(meets_goals, "the goals are 0.2, 0.2 and 0.4");
}

/// Every tool is offered and already cached, so the task needs none of its searches.
fn bill_with_every_tool(model: &Model, registry: &Registry, task: &Task) -> f64 {
    let mut conversation = first_message();
    let write = |conversation: &Conversation| {
        serde_json::to_value(Request::new(
            model.provider,
            model.name,
            conversation,
            registry,
        ))
        .unwrap()
    };
    let mut bodies = vec![write(&conversation)];
    for (number, step) in task.steps.iter().enumerate() {
        if let Step::Call { result_bytes, .. } = step {
            let reply = reply_for(number, step);
            let result = log_of((*result_bytes).min(PAGE_BYTES));
            let outcome = Outcome::new(&reply.calls()[0], Ok(result));
            conversation.push(reply, vec![outcome]).unwrap();
            bodies.push(write(&conversation));
        }
    }
    bill(model, &bodies, prompt(&bodies[0]))
}

/// The steps go through a runner, which starts with nothing cached.
async fn bill_with_search(model: &Model, registry: &Registry, steps: &[Step]) -> f64 {
    let mut script = Script::new(model.provider);
    for (number, step) in steps.iter().enumerate() {
        script = script.reply(reply_for(number, step));
    }
    let script = script.text("Done.");
    let registry = registry.clone().wrap(|call, (), next| {
        Box::pin(async move {
            match recorded_size(call) {
                Some(bytes) => Outcome::new(call, Ok(log_of(bytes))),
                None => next.run(call).await,
            }
        })
    });
    let budget = Budget {
        max_turns: steps.len() + 1,
        ..Budget::default()
    };
    let runner = Runner::new(script.clone(), model.name, registry)
        .page_results(PAGE_BYTES)
        .budget(budget);
    let report = runner.run(&mut first_message()).await.unwrap();
    assert!(
        matches!(report.ending, Ending::Answer(_)),
        "{:?}",
        report.ending
    );
    bill(model, &script.requests(), String::new())
}

/// The recorded searches went to another ranker. This adds a search by name before each call that ours did not load.
async fn with_missed_searches(registry: &Registry, task: &Task) -> Vec<Step> {
    let mut steps = Vec::new();
    let mut found = HashSet::new();
    for step in &task.steps {
        match step {
            Step::Search { search } => found.extend(loaded_by(registry, search).await),
            Step::Call { call, .. } if !found.contains(call) => {
                steps.push(Step::Search {
                    search: call.clone(),
                });
                found.extend(loaded_by(registry, call).await);
            }
            Step::Call { .. } => {}
        }
        steps.push(step.clone());
    }
    steps
}

async fn loaded_by(registry: &Registry, query: &str) -> Vec<String> {
    let call = Call::new(
        "call_0",
        "search_tools",
        json!({ "query": query }).to_string(),
    );
    let outcome = registry.dispatch(&call).await;
    // A search that finds nothing answers with a sentence.
    serde_json::from_str(outcome.content()).unwrap_or_default()
}

fn first_message() -> Conversation {
    let mut conversation = Conversation::new();
    conversation.user("Do the task.");
    conversation
}

/// The recording has no arguments, so a call carries the size of its result in their place.
fn reply_for(number: usize, step: &Step) -> Reply {
    let (name, arguments) = match step {
        Step::Search { search } => ("search_tools", json!({ "query": search })),
        Step::Call { call, result_bytes } => (
            call.as_str(),
            json!({ "step": number, "result_bytes": result_bytes }),
        ),
    };
    let function = json!({ "name": name, "arguments": arguments.to_string() });
    let message =
        json!({ "tool_calls": [{ "id": format!("call_{number}"), "function": function }] });
    let body = json!({ "choices": [{ "message": message }] });
    Reply::parse(Provider::OpenAiChat, body.to_string().as_bytes()).unwrap()
}

fn recorded_size(call: &Call) -> Option<usize> {
    let arguments: Value = serde_json::from_str(call.arguments()).ok()?;
    arguments["result_bytes"].as_u64()?.try_into().ok()
}

fn log_of(bytes: usize) -> Content {
    Content::text("word ".chars().cycle().take(bytes).collect::<String>())
}

fn bill(model: &Model, bodies: &[Value], mut cached: String) -> f64 {
    let mut total = 0.0;
    for body in bodies {
        let prompt = prompt(body);
        let pairs = prompt.bytes().zip(cached.bytes());
        let shared = pairs.take_while(|(new, old)| new == old).count();
        total += shared as f64 * CACHED_PRICE + (prompt.len() - shared) as f64 * model.fresh_price;
        cached = prompt;
    }
    total
}

/// What the model reads, in order: the tools that are not deferred, and then the history.
fn prompt(body: &Value) -> String {
    let tools = items(&body["tools"]);
    let loaded = tools.iter().filter(|tool| tool["defer_loading"] != true);
    let history = items(&body["messages"]).iter().chain(items(&body["input"]));
    loaded
        .chain(history)
        .map(|item| as_read(item, tools).to_string())
        .collect()
}

/// A reference counts as the deferred tool that it names, and a cache mark is no part of the prompt.
fn as_read(value: &Value, tools: &[Value]) -> Value {
    match value {
        Value::Object(_) if value["type"] == "tool_reference" => {
            let name = value.get("tool_name").unwrap_or(&value["name"]);
            tools
                .iter()
                .find(|tool| tool["name"] == *name)
                .unwrap()
                .clone()
        }
        Value::Object(members) => {
            let members = members.iter().filter(|(key, _)| *key != "cache_control");
            members
                .map(|(key, member)| (key.clone(), as_read(member, tools)))
                .collect()
        }
        Value::Array(items) => items.iter().map(|item| as_read(item, tools)).collect(),
        _ => value.clone(),
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
