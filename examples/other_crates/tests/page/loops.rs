//! What holds in each crate's loop, and what the page says is lost there.

use serde_json::Value;
use tool_core::{Decision, Provider};

use crate::bank::Bank;
use crate::clients::Client::{AsyncOpenAi, Genai, Rig};
use crate::clients::{Client, rig_agent};
use crate::model::{Model, calls};

const DEBIT: (&str, &str) = ("debit", r#"{"cents":5}"#);
const CREDIT: (&str, &str) = ("credit", r#"{"cents":5}"#);

struct Run {
    answer: Option<String>,
    effects: Vec<String>,
    results: Vec<String>,
}

async fn run(client: Client, replies: Vec<Value>) -> Run {
    println!("With {client:?}");
    let (bank, registry) = Bank::open();
    let registry = registry.approver_fn(|_, ()| Decision::Defer);
    let model = Model::start(replies).await;
    let answer = client.ask(&model, &registry).await;
    Run {
        answer: answer.inspect_err(|error| println!("{error}")).ok(),
        effects: bank.effects(),
        results: model.results(),
    }
}

#[tokio::test]
async fn the_model_is_offered_the_tools() {
    for client in Client::ALL {
        let (_, registry) = Bank::open();
        let model = Model::start(Vec::new()).await;
        client.ask(&model, &registry).await.unwrap();
        let tools = &model.last_request()["tools"];
        if client == AsyncOpenAi {
            assert_eq!(registry.definitions(Provider::OpenAiChat), *tools);
            continue;
        }
        for (index, tool) in registry.tools().iter().enumerate() {
            let function = &tools[index]["function"];
            assert_eq!(function["name"], tool.name());
            assert_eq!(function["description"], tool.description());
            assert_eq!(function["parameters"], tool.schema());
            assert_ne!(function["strict"], true);
        }
    }
}

#[tokio::test]
async fn side_effects_keep_their_order() {
    for client in Client::ALL {
        let run = run(client, vec![calls(&[DEBIT, CREDIT])]).await;
        assert_eq!(run.answer.unwrap(), "Done.");
        assert_eq!(run.effects, ["debit 5", "credit 5"]);
        assert_eq!(run.results, ["debit_0: Debited.", "credit_1: Credited."]);
    }
}

#[tokio::test]
async fn concurrency_in_rig_loses_the_order() {
    let (bank, registry) = Bank::open();
    let model = Model::start(vec![calls(&[DEBIT, CREDIT])]).await;
    let agent = rig_agent(&model, &registry);
    agent.prompt("Go.").tool_concurrency(2).await.unwrap();
    assert_eq!(bank.effects(), ["credit 5", "debit 5"]);
}

#[tokio::test]
async fn an_unknown_outcome_holds_back_the_rest_of_its_reply_only() {
    for client in Client::ALL {
        let replies = vec![calls(&[("wire", "{}"), CREDIT]), calls(&[DEBIT])];
        let run = run(client, replies).await;
        assert_eq!(run.effects, ["wire", "debit 5"]);
        assert!(run.results[0].contains("The bank did not answer."));
        assert!(run.results[1].contains("an earlier"));
    }
}

#[tokio::test]
async fn a_deferred_call_holds_back_the_rest_of_its_reply() {
    for client in Client::ALL {
        let run = run(client, vec![calls(&[("close", "{}"), CREDIT])]).await;
        assert!(run.effects.is_empty());
        assert!(run.results[0].contains(r#""kind":"denied""#));
        assert!(run.results[1].contains("an earlier"));
    }
}

#[tokio::test]
async fn invalid_arguments_are_refused_and_hold_back_only_in_rig() {
    for client in Client::ALL {
        let run = run(client, vec![calls(&[("debit", r#"{"cents":0}"#), CREDIT])]).await;
        assert!(run.results[0].contains(r#""kind":"invalid_arguments""#));
        let expected: &[&str] = if client == Rig { &[] } else { &["credit 5"] };
        assert_eq!(run.effects, expected);
    }
}

#[tokio::test]
async fn a_once_tool_runs_once_in_a_scope() {
    for client in Client::ALL {
        let (bank, registry) = Bank::open();
        let registry = registry.scoped(format!("{client:?}"));
        let model = Model::start(vec![calls(&[("charge", "{}"), ("charge", "{}")])]).await;
        client.ask(&model, &registry).await.unwrap();
        assert_eq!(bank.effects(), ["charge"]);
    }
}

#[tokio::test]
async fn a_repeated_key_is_refused_only_with_async_openai() {
    for client in Client::ALL {
        let reply = calls(&[("credit", r#"{"cents":1,"cents":900}"#)]);
        let run = run(client, vec![reply]).await;
        if client == AsyncOpenAi {
            assert!(run.effects.is_empty());
            assert!(run.results[0].contains("cents"));
        } else {
            assert_eq!(run.effects, ["credit 900"]);
        }
    }
}

#[tokio::test]
async fn broken_json_ends_the_run_only_in_genai() {
    for client in Client::ALL {
        let run = run(client, vec![calls(&[("credit", r#"{"cents":5"#)])]).await;
        assert!(run.effects.is_empty());
        assert_eq!(run.answer.is_none(), client == Genai);
    }
}

#[tokio::test]
async fn an_unknown_tool_ends_the_run_only_in_rig() {
    for client in Client::ALL {
        let run = run(client, vec![calls(&[("credti", "{}")])]).await;
        assert_eq!(run.answer.is_none(), client == Rig);
    }
}

#[tokio::test]
async fn a_call_at_the_token_limit_does_not_run() {
    for client in Client::ALL {
        let mut reply = calls(&[CREDIT]);
        reply["finish_reason"] = "length".into();
        let run = run(client, vec![reply]).await;
        assert!(run.effects.is_empty());
        assert_eq!(run.answer.is_none(), client == Genai);
    }
}

#[tokio::test]
async fn a_filtered_reply_runs_nothing() {
    for client in Client::ALL {
        let mut reply = calls(&[CREDIT]);
        reply["finish_reason"] = "content_filter".into();
        assert!(run(client, vec![reply]).await.effects.is_empty());
    }
}

#[tokio::test]
async fn a_model_that_never_answers_is_stopped() {
    for client in Client::ALL {
        let run = run(client, vec![calls(&[CREDIT]); 20]).await;
        assert_eq!(run.answer, None);
        assert_eq!(run.effects.len(), 8);
    }
}

#[tokio::test]
async fn rig_hides_the_call_id_and_no_loop_sends_images() {
    for client in Client::ALL {
        let (bank, registry) = Bank::open();
        let model = Model::start(vec![calls(&[("statement", "{}")])]).await;
        client.ask(&model, &registry).await.unwrap();
        let id = if client == Rig { "" } else { "statement_0" };
        assert_eq!(bank.effects(), [format!("statement for {id:?}")]);
        assert!(model.results()[0].starts_with("statement_0: Here."));
        assert!(!model.last_request().to_string().contains("base64"));
    }
}
