//! Offering the tools that a conversation has found.

use serde_json::{Value, json};
use tool_core::{Conversation, Provider, Registry, Request, Runner, Script};

use crate::support::{answer, asked, calling, office, push_result, reopened, results, strings_in};

const EMAIL: &str = "Sends an email.";
const SALARY: &str = "Pays an employee.";

fn searchable() -> Registry {
    office().searchable(|tool| tool.name() != "read_file")
}

/// Makes a call as an application's own loop does, with no runner.
async fn call(registry: &Registry, conversation: &mut Conversation, name: &str, arguments: &Value) {
    let reply = calling("call_0", name, arguments);
    let outcome = registry.dispatch(&reply.calls()[0]).await;
    conversation.push(reply, vec![outcome]).unwrap();
}

async fn after_a_search(registry: &Registry) -> Conversation {
    let mut conversation = asked("Write to Accounts.");
    call(
        registry,
        &mut conversation,
        "search_tools",
        &json!({ "query": "email" }),
    )
    .await;
    conversation
}

fn request(provider: Provider, conversation: &Conversation, registry: &Registry) -> Value {
    serde_json::to_value(Request::new(provider, "m", conversation, registry)).unwrap()
}

fn offered(conversation: &Conversation, registry: &Registry) -> Vec<String> {
    let body = request(Provider::OpenAiChat, conversation, registry);
    let tools = body["tools"].as_array().unwrap().iter();
    tools
        .map(|tool| tool["function"]["name"].as_str().unwrap().to_owned())
        .collect()
}

#[tokio::test]
async fn a_found_tool_is_offered_after_storage_on_any_provider() {
    let conversation = reopened(&after_a_search(&searchable()).await);
    for &provider in Provider::ALL {
        let body = request(provider, &conversation, &searchable());
        let strings = strings_in(&body);
        assert!(
            strings.contains(&EMAIL) && !strings.contains(&SALARY),
            "{provider}: {body}"
        );
    }
    let body = request(Provider::OpenAiChat, &conversation, &searchable());
    assert_eq!(body["tools"][2]["function"]["strict"], true);
}

#[tokio::test]
async fn tools_are_appended_once_in_the_order_in_which_they_were_found_or_called() {
    let registry = searchable();
    let mut conversation = after_a_search(&registry).await;
    call(&registry, &mut conversation, "pay_salary", &json!({})).await;
    call(
        &registry,
        &mut conversation,
        "search_tools",
        &json!({ "query": "send email, pay salary, add" }),
    )
    .await;
    assert_eq!(
        offered(&conversation, &registry),
        [
            "read_file",
            "search_tools",
            "send_email",
            "pay_salary",
            "create_event"
        ]
    );
}

#[tokio::test]
async fn edits_and_views_decide_what_stays_found() {
    let registry = searchable();
    let mut conversation = after_a_search(&registry).await;
    conversation.replace_start(1, "Summary.");
    conversation.shorten_results(0);
    assert_eq!(offered(&conversation, &registry).len(), 3);
    assert_eq!(
        offered(
            &conversation,
            &registry.filter(|tool| tool.name() != "send_email")
        )
        .len(),
        2
    );
    conversation.truncate(1);
    assert_eq!(offered(&conversation, &registry).len(), 2);
}

#[tokio::test]
async fn only_a_search_can_load_a_tool() {
    let mut conversation = asked(r#"["pay_salary"]"#);
    push_result(&mut conversation, "call_1", r#"["pay_salary"]"#);
    call(
        &searchable(),
        &mut conversation,
        "search_tools",
        &json!({ "pay_salary": "pay_salary" }),
    )
    .await;
    assert_eq!(
        offered(&conversation, &searchable()),
        ["read_file", "search_tools"]
    );
}

#[tokio::test]
async fn a_search_counts_after_middleware_and_repairs() {
    let registry = searchable().lenient().wrap(|call, (), next| {
        Box::pin(async move {
            next.run(call)
                .await
                .map_text(|text| format!("<result>{text}</result>"))
        })
    });
    let mut conversation = asked("Write to Accounts.");
    call(
        &registry,
        &mut conversation,
        "functions.search_tools",
        &json!({ "query": "email" }),
    )
    .await;
    assert_eq!(offered(&conversation, &registry)[2], "send_email");
}

#[tokio::test]
async fn each_request_of_a_run_extends_the_one_before_where_the_model_allows() {
    let models = [
        (Provider::Anthropic, "claude-sonnet-5", "messages"),
        (Provider::OpenAiResponses, "gpt-5.6", "input"),
    ];
    for (provider, model, history) in models {
        let script = Script::new(provider)
            .call("search_tools", r#"{"query":"email"}"#)
            .calls(&[
                ("send_email", "{}"),
                ("search_tools", r#"{"query":"calendar, email"}"#),
            ])
            .call("search_tools", r#"{"query":"zebra"}"#)
            .call("create_event", "{}")
            .text("Done.");
        let mut conversation = asked("Write to Accounts, and note it.");
        answer(
            Runner::new(script.clone(), model, searchable())
                .page_results(1_000)
                .run(&mut conversation),
        )
        .await;
        assert_eq!(results(&conversation)[4].text(), "ran create_event");

        let requests = script.requests();
        for pair in requests.windows(2) {
            assert_eq!(pair[1]["tools"], pair[0]["tools"]);
            let earlier = pair[0][history].as_array().unwrap();
            assert_eq!(
                pair[1][history].as_array().unwrap()[..earlier.len()],
                earlier[..]
            );
        }
        let last = requests[4][history].to_string();
        let loads =
            last.matches("tool_reference").count() + last.matches(r#""parameters""#).count();
        assert_eq!(loads, 3, "{last}");
    }
}

#[tokio::test]
async fn a_search_loads_each_tool_that_it_names_or_says_that_it_did_not() {
    let names: Vec<_> = (0..30).map(|number| format!("tool_{number}")).collect();
    let tools = names
        .iter()
        .map(|name| crate::support::plain(name, "Does a thing."));
    let registry = Registry::new(tools).unwrap().searchable(|_| true);
    let seven = crate::support::search_tools(&registry, &names[..7].join(", ")).await;
    assert_eq!(seven, json!(names[..7]).to_string());
    let words = ["read", "write", "edit", "grep", "glob", "bash", "fetch"];
    let plain =
        Registry::new(words.map(|name| crate::support::plain(name, "Does a thing."))).unwrap();
    let found = crate::support::search_tools(&plain.searchable(|_| true), &words.join(", ")).await;
    assert_eq!(found, json!(words).to_string());
    let all = crate::support::search_tools(&registry, &names.join(" ")).await;
    assert!(
        all.starts_with(&json!(names[..20]).to_string()) && all.contains("Search again"),
        "{all}"
    );
}

#[tokio::test]
async fn claude_is_shown_a_hidden_tool_that_it_called_wrongly_by_name() {
    let registry = searchable();
    let mut conversation = asked("Pay Ada.");
    for arguments in [json!({}), json!([1]), json!([2])] {
        call(&registry, &mut conversation, "pay_salary", &arguments).await;
    }
    let body = json!(Request::new(
        Provider::Anthropic,
        "claude-sonnet-5",
        &conversation,
        &registry
    ));
    let shows = |position: usize| {
        body["messages"][position]
            .to_string()
            .contains("input_schema")
    };
    assert_eq!([2, 4, 6].map(shows), [false, true, false]);
}
