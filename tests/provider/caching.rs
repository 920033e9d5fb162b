//! Asking for the cache, and keeping it while the tools change.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use tool_core::Provider::{self, Anthropic, OpenAiChat, OpenAiResponses};
use tool_core::provider::{Host, ToolChoice};
use tool_core::{Conversation, Registry, Request, Runner, Script, tool, tools};

use crate::support::{hello, history_of, judged, parse, registry, save_body, scripted};

#[tool(description = "Reads a file.", read_only)]
fn read() {}

#[tool(description = "Writes a file.")]
fn write() {}

#[tool(description = "Sends an email.")]
fn email() {}

fn all() -> Registry {
    Registry::new(tools![read, write, email]).unwrap()
}

fn searchable() -> Registry {
    all().searchable(|tool| tool.name() != "read")
}

fn tool_names(tools: &Value) -> Vec<&str> {
    let tools = tools.as_array().unwrap().iter();
    tools
        .map(|tool| {
            tool.get("function").unwrap_or(tool)["name"]
                .as_str()
                .unwrap()
        })
        .collect()
}

/// Checks that each request has the tools and the whole history of the one before it.
fn assert_each_extends_the_last(bodies: &[Value]) {
    for pair in bodies.windows(2) {
        assert_eq!(pair[0]["tools"], pair[1]["tools"]);
        assert!(
            history_of(&pair[1]).starts_with(history_of(&pair[0])),
            "{}\n{}",
            pair[0],
            pair[1]
        );
    }
}

#[test]
fn claude_is_asked_to_cache_when_tools_are_offered() {
    let mut conversation = hello();
    conversation.system("Be brief.");
    let marks = |name, request: &Request<'_>| {
        judged(name, request)
            .to_string()
            .matches("cache_control")
            .count()
    };

    let request = Request::new(Anthropic, "claude-opus-5-5", &conversation, &registry());
    let body = judged("cache", &request);
    assert_eq!(body["cache_control"], json!({ "type": "ephemeral" }));
    assert_eq!(
        body["system"][0]["cache_control"],
        json!({ "type": "ephemeral" })
    );
    assert_eq!(marks("cache-off", &request.clone().cache(false)), 0);
    assert_eq!(
        marks(
            "cache-own",
            &request.extra("cache_control", json!({ "type": "ephemeral", "ttl": "1h" }))
        ),
        1
    );

    let no_tools = Registry::new(Vec::new()).unwrap();
    let request = Request::new(Anthropic, "claude-opus-5-5", &conversation, &no_tools);
    assert_eq!(marks("cache-no-tools", &request), 0);
    assert_eq!(marks("cache-on", &request.cache(true)), 2);
}

#[test]
fn without_a_system_prompt_the_last_tool_that_is_not_deferred_is_marked() {
    let marked = |name, request: Request<'_>| -> Vec<bool> {
        let body = judged(name, &request);
        let tools = body["tools"].as_array().unwrap().iter();
        tools
            .map(|tool| tool["cache_control"] == json!({ "type": "ephemeral" }))
            .collect()
    };
    let conversation = hello();
    let request = |registry| Request::new(Anthropic, "claude-opus-5-5", &conversation, &registry);

    assert_eq!(marked("mark", request(all())), [false, false, true]);
    assert_eq!(
        marked("mark-deferred", request(searchable())),
        [false, true, false, false]
    );
    assert_eq!(marked("mark-off", request(all()).cache(false)), [false; 3]);
    assert_eq!(
        marked("mark-prompt", request(all()).extra("system", "Be brief.")),
        [false; 3]
    );

    let search = json!([{ "type": "web_search_20250305", "name": "web_search" }]);
    assert_eq!(
        marked("mark-extra", request(all()).extra("tools", search)),
        [false, false, true, false]
    );
}

#[test]
fn on_responses_the_system_prompt_comes_first() {
    let mut conversation = hello();
    conversation.system("Be brief.");
    let body = judged(
        "system",
        &Request::new(OpenAiResponses, "gpt-6.2-sol", &conversation, &registry()),
    );
    assert_eq!(
        body["input"][0],
        json!({ "role": "system", "content": "Be brief." })
    );
    assert_eq!(body.get("instructions"), None);
}

/// The requests of a conversation in which the model searches, calls what it found, and searches again.
async fn searches(provider: Provider, model: &str) -> Vec<Value> {
    let registry = searchable();
    let mut conversation = hello();
    let calls = [
        ["a", "search_tools", r#"{"query":"email"}"#],
        ["b", "email", "{}"],
        ["c", "search_tools", r#"{"query":"write"}"#],
    ];
    let write = |step: usize, conversation: &Conversation| {
        judged(
            &format!("search-{step}"),
            &Request::new(provider, model, conversation, &registry),
        )
    };
    let mut bodies = vec![write(0, &conversation)];
    for call in calls {
        let reply = parse(provider, &scripted(provider, "", &[call], false));
        let outcomes = registry.dispatch_all(reply.calls()).await;
        conversation.push(reply, outcomes).unwrap();
        bodies.push(write(bodies.len(), &conversation));
    }
    bodies
}

#[tokio::test]
async fn claude_loads_found_tools_by_reference() {
    let bodies = searches(Anthropic, "claude-sonnet-4-5").await;
    assert_each_extends_the_last(&bodies);
    let tools = &bodies[0]["tools"];
    assert_eq!(
        tool_names(tools),
        ["read", "search_tools", "write", "email"]
    );
    assert_eq!(
        [0, 1, 2, 3].map(|at| tools[at]["defer_loading"] == true),
        [false, false, true, true]
    );
    let result = &bodies[1]["messages"][2]["content"][0];
    assert_eq!(
        result["content"],
        json!([{ "type": "tool_reference", "tool_name": "email" }])
    );
}

#[tokio::test]
async fn responses_gets_found_tools_as_items() {
    let bodies = searches(OpenAiResponses, "gpt-5.6").await;
    assert_each_extends_the_last(&bodies);
    assert_eq!(tool_names(&bodies[0]["tools"]), ["read", "search_tools"]);
    let items = history_of(&bodies[3])
        .iter()
        .filter(|item| item["type"] == "additional_tools");
    let added: Vec<_> = items.map(|item| tool_names(&item["tools"])).collect();
    assert_eq!(added, [["email"], ["write"]]);
    assert_eq!(bodies[1]["input"][3]["tools"][0]["strict"], true);
}

#[tokio::test]
async fn elsewhere_found_tools_are_appended() {
    let targets = [
        (OpenAiChat, "gpt-4o"),
        (Anthropic, "house-model"),
        (OpenAiResponses, "openai/gpt-5.6"),
    ];
    for (provider, model) in targets {
        let bodies = searches(provider, model).await;
        assert_eq!(tool_names(&bodies[0]["tools"]), ["read", "search_tools"]);
        assert_eq!(
            tool_names(&bodies[3]["tools"]),
            ["read", "search_tools", "email", "write"]
        );
    }
}

#[test]
fn a_chosen_tool_is_in_the_list_even_if_it_is_hidden() {
    let conversation = hello();
    for (provider, model) in [
        (Anthropic, "claude-sonnet-4-5"),
        (OpenAiResponses, "gpt-5.4"),
    ] {
        let request = Request::new(provider, model, &conversation, &searchable());
        let body = judged(
            "chosen",
            &request
                .tool_choice(ToolChoice::Named("email".into()))
                .unwrap(),
        );
        assert_eq!(
            tool_names(&body["tools"]),
            ["read", "search_tools", "email"]
        );
    }
}

/// The requests of a run that is offered these tools, one set for each step.
async fn offers(provider: Provider, model: &str, sets: &[&[&str]]) -> Vec<Value> {
    let only = |set: &[&str]| all().only(set.iter().copied()).unwrap();
    let mut script = Script::new(provider);
    for (step, _) in sets.iter().enumerate() {
        script = script.call("read", &format!("{{{}}}", " ".repeat(step)));
    }
    let runner = Runner::new(script.clone(), model, only(sets[0]));
    let mut conversation = hello();
    let mut run = runner.run(&mut conversation);
    for set in sets {
        run.offer(only(set));
        run.step().await.unwrap();
    }
    let bodies = script.requests();
    for (step, body) in bodies.iter().enumerate() {
        save_body(
            provider,
            &format!("offer-{step}-{model}"),
            &body.to_string(),
        );
    }
    bodies
}

const SETS: &[&[&str]] = &[&["read", "write"], &["read", "email"], &["read", "write"]];

#[tokio::test]
async fn claude_is_told_of_a_runs_new_tools() {
    let bodies = offers(Anthropic, "claude-opus-5-5", SETS).await;
    assert_each_extends_the_last(&bodies);
    let changes = |body: &Value| history_of(body).last().unwrap()["content"].clone();
    let change =
        |kind, name| json!({ "type": kind, "tool": { "type": "tool_reference", "name": name } });
    assert_eq!(changes(&bodies[1])[0], change("tool_removal", "write"));
    assert_eq!(
        changes(&bodies[1])[1]["tool"]["definition"]["name"],
        "email"
    );
    assert_eq!(
        changes(&bodies[2]),
        json!([
            change("tool_removal", "email"),
            change("tool_addition", "write")
        ])
    );
}

#[tokio::test]
async fn claude_on_vertex_is_told_of_changes_only_by_reference() {
    let only = |set: &[&str]| all().only(set.iter().copied()).unwrap();
    let script = Script::new(Anthropic)
        .call("read", "{}")
        .call("read", "{ }")
        .text("Done.");
    let runner = Runner::new(script.clone(), "claude-opus-5-5", all());
    let runner = runner.request(|request| request.host(Host::vertex("shop", "global")));
    let mut conversation = hello();
    let mut run = runner.run(&mut conversation);
    for set in [&["read", "write"][..], &["read"], &["read", "email"]] {
        run.offer(only(set));
        run.step().await.unwrap();
    }
    let bodies = script.requests();
    assert_eq!(tool_names(&bodies[1]["tools"]), ["read", "write"]);
    assert!(bodies[1].to_string().contains("tool_removal"));
    assert_eq!(tool_names(&bodies[2]["tools"]), ["read", "email"]);
    assert!(!bodies[2].to_string().contains("tool_addition"));
}

#[tokio::test]
async fn responses_is_told_of_a_runs_new_tools() {
    let bodies = offers(OpenAiResponses, "gpt-5.6", SETS).await;
    assert_each_extends_the_last(&bodies);
    assert_eq!(bodies[0].get("tool_choice"), None);
    assert_eq!(
        tool_names(&history_of(&bodies[1]).last().unwrap()["tools"]),
        ["email"]
    );
    assert_eq!(
        tool_names(&bodies[1]["tool_choice"]["tools"]),
        ["read", "email"]
    );
    assert_eq!(
        tool_names(&bodies[2]["tool_choice"]["tools"]),
        ["read", "write"]
    );
}

#[tokio::test]
async fn other_models_get_a_runs_new_tools_as_the_list() {
    for (provider, model) in [
        (Anthropic, "claude-sonnet-5"),
        (OpenAiResponses, "gpt-5.4"),
        (OpenAiChat, "m"),
    ] {
        let bodies = offers(provider, model, SETS).await;
        assert_eq!(tool_names(&bodies[1]["tools"]), ["read", "email"]);
    }
}

/// Adds the type and the keys of each object in `value` that has one of these types.
fn collect_shapes(value: &Value, types: &[&str], shapes: &mut BTreeSet<Vec<String>>) {
    if let Some(kind) = value["type"].as_str().filter(|kind| types.contains(kind)) {
        let mut shape: Vec<_> = value.as_object().unwrap().keys().cloned().collect();
        shape.sort();
        shape.push(kind.to_owned());
        shapes.insert(shape);
    }
    let members = value
        .as_object()
        .into_iter()
        .flat_map(|members| members.values());
    for inner in members.chain(value.as_array().into_iter().flatten()) {
        collect_shapes(inner, types, shapes);
    }
}

#[tokio::test]
#[ignore = "needs TOOL_CORE_CORPUS"]
async fn late_tools_have_the_shapes_that_providers_accepted() {
    let types = [
        "tool_reference",
        "tool_addition",
        "additional_tools",
        "allowed_tools",
    ];
    let folder = std::env::var("TOOL_CORE_CORPUS").unwrap();
    let rows = std::fs::read_to_string(format!("{folder}/accepted-requests.jsonl")).unwrap();
    let mut accepted = BTreeSet::new();
    for row in rows.lines() {
        let row: Value = serde_json::from_str(row).unwrap();
        collect_shapes(&row["body"], &types, &mut accepted);
    }

    let mut written = BTreeSet::new();
    for (provider, model) in [(Anthropic, "claude-opus-5-5"), (OpenAiResponses, "gpt-5.6")] {
        let bodies = [
            searches(provider, model).await,
            offers(provider, model, SETS).await,
        ];
        collect_shapes(&json!(bodies), &types, &mut written);
    }
    assert_eq!(written, accepted);
}
