//! No part of a secret gets past a redactor, or from middleware to the model.

use serde_json::{Value, json};
use tool_core::{Call, Content, Decision, Limits, Outcome, Registry, Tool, ToolError};

use crate::support::fresh_scope;

const SECRET: &str = "sk-ZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZ";

fn returning(result: Result<Content, ToolError>) -> Registry {
    let handler = move |_| std::future::ready(result.clone());
    let tool = Tool::dynamic("read", "Reads.", json!({ "type": "object" }), handler);
    let registry = Registry::new([tool.unwrap().once()]).unwrap();
    registry.scoped(fresh_scope())
}

fn redacting(registry: Registry, secret: &'static str) -> Registry {
    registry.wrap(move |call, (), next| {
        Box::pin(async move {
            next.run(call)
                .await
                .redact(|text| text.replace(secret, "*"))
        })
    })
}

async fn read(registry: &Registry) -> Outcome {
    registry.dispatch(&Call::new("1", "read", "{}")).await
}

#[tokio::test]
async fn a_result_or_an_error_is_cut_after_it_was_redacted() {
    let limits = Limits {
        max_result_bytes: 400,
        max_error_bytes: 400,
        ..Limits::default()
    };
    for shift in 0..SECRET.len() {
        let text = "a".repeat(shift) + &SECRET.repeat(1000);
        for result in [Ok(Content::text(&text)), Err(ToolError::failed(&text))] {
            let registry = redacting(returning(result), SECRET).limits(limits);
            for outcome in [read(&registry).await, read(&registry).await] {
                assert!(outcome.is_cut() && outcome.content().len() <= 400);
                assert!(!format!("{outcome:?}").contains('Z'), "{outcome:?}");
            }
        }
    }
}

#[tokio::test]
async fn what_is_too_long_even_for_middleware_loses_the_edges_of_its_cut() {
    // The redactor shrinks this so much that the edges would be within the limit.
    let text = SECRET.repeat(1 << 19);
    let limits = Limits {
        max_result_bytes: 1 << 20,
        ..Limits::default()
    };
    let registry = returning(Ok(Content::text(&text))).limits(limits);
    let outcome = read(&redacting(registry, SECRET)).await;
    assert!(outcome.is_cut() && outcome.content().starts_with("****"));
    assert!(!outcome.content().contains(['Z', 'k']));
    assert_eq!(outcome.content().matches("were cut here").count(), 1);
}

#[tokio::test]
async fn the_data_is_redacted_at_any_depth() {
    let data = json!({ "cards": [{ "number": format!("Visa {SECRET}") }], SECRET: 1 });
    let registry = returning(Ok(Content::text(SECRET).with_data(data)));
    let outcome = read(&redacting(registry, SECRET)).await;
    assert_eq!(outcome.content(), "*");
    assert_eq!(
        outcome.data(),
        Some(&json!({ "cards": [{ "number": "Visa *" }], "*": 1 }))
    );
}

#[tokio::test]
async fn a_secret_that_json_escapes_is_redacted() {
    let key = "BEGIN \"KEY\"\nZZZZ";
    let text = json!({ "path": "C:\\", "key": key }).to_string();
    let nested = json!({ "body": text }).to_string();
    for result in [
        Ok(Content::text(&text).with_data(&*text)),
        Ok(Content::text(nested)),
        Ok(Content::text(format!("A 5\" disk: {text}"))),
        Err(ToolError::failed(key)),
        Err(ToolError::failed(&text)),
    ] {
        let outcome = read(&redacting(returning(result), key)).await;
        assert!(!format!("{outcome:?}").contains('Z'), "{outcome:?}");
        assert!(outcome.content().contains('*'));
    }
}

#[tokio::test]
async fn data_counts_towards_the_limit() {
    let limit = Limits::default().max_result_bytes;
    let with = |text: usize, data: usize| {
        returning(Ok(
            Content::text("a".repeat(text)).with_data("b".repeat(data))
        ))
    };
    for (text, data) in [(10, limit), (limit * 2 / 3, limit * 2 / 3)] {
        let outcome = read(&with(text, data)).await;
        assert_eq!((outcome.content().len(), outcome.data()), (text, None));
        assert!(outcome.is_cut());
    }
    let outcome = read(&with(2 * limit, 1000)).await;
    assert!(outcome.data().is_some() && outcome.content().len() + 1000 <= limit);
}

#[tokio::test]
async fn the_note_about_an_edit_leaves_out_what_middleware_put_in() {
    let schema = json!({ "type": "object", "additionalProperties": true });
    let pay = Tool::dynamic("pay", "Pays.", schema, |_| async { "Paid." }).unwrap();
    let registry = Registry::new([pay.confirm()])
        .unwrap()
        .wrap(|call, (), next| {
            let mut arguments: Value = call.arguments().parse().unwrap();
            arguments["order"]["token"] = json!(SECRET);
            next.run(&Call::new(call.id(), call.name(), arguments.to_string()))
        });
    let lower = |mut arguments: Value| {
        arguments["order"]["cents"] = json!(4);
        Decision::edit(arguments)
    };
    let call = Call::new("1", "pay", r#"{"order":{"cents":5}}"#);

    let at_once = registry
        .clone()
        .approver_fn(move |call, ()| lower(call.arguments()));
    let deferring = registry.approver_fn(|_, ()| Decision::Defer);
    let waiting = deferring.dispatch(&call).await;
    let deferred = serde_json::from_value(json!(waiting.deferred())).unwrap();
    let edit = lower(waiting.deferred().unwrap().arguments().parse().unwrap());
    for outcome in [
        at_once.dispatch(&call).await,
        deferring.resume(&deferred, edit).await,
    ] {
        assert_eq!(
            outcome.content(),
            "Paid.\n[The arguments were changed on approval, to {\"order\":{\"cents\":4}}]"
        );
    }
}

#[tokio::test]
async fn a_problem_does_not_quote_what_middleware_put_in() {
    let properties = json!({ "token": { "type": "integer" }, "cents": { "type": "integer" } });
    let schema = json!({ "type": "object", "properties": properties });
    let pay = Tool::dynamic("pay", "Pays.", schema, |_| async { "Paid." }).unwrap();
    let registry = Registry::new([pay]).unwrap().wrap(|call, (), next| {
        let arguments = json!({ "cents": "five", "token": SECRET });
        next.run(&Call::new(call.id(), call.name(), arguments.to_string()))
    });
    let outcome = registry
        .dispatch(&Call::new("1", "pay", r#"{"cents":"five"}"#))
        .await;
    assert!(outcome.content().contains("five") && !format!("{outcome:?}").contains('Z'));
}
