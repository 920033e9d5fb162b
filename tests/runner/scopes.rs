//! The scope in which a `once` tool runs.

use serde_json::json;
use tool_core::{Conversation, Provider, Registry, Runner};

use crate::support::{A17, Shop, asked, registry, restarted, script};

/// How many charges go through when the model asks for the same one twice in each of these conversations.
async fn charges(
    registry: Registry<Shop>,
    conversations: impl IntoIterator<Item = Conversation>,
) -> usize {
    let shop = Shop::default();
    for mut conversation in conversations {
        let script = script()
            .call("charge", A17)
            .call("charge", A17)
            .text("Done.");
        let runner = Runner::new(script, "m", registry.clone())
            .ask_user()
            .unwrap();
        let report = runner.run_with(&shop, &mut conversation).await.unwrap();
        assert!(report.answer().is_some());
    }
    shop.done().len()
}

fn then(conversation: &Conversation, message: &str) -> Conversation {
    let mut conversation = conversation.clone();
    conversation.user(message);
    conversation
}

#[tokio::test]
async fn equal_conversations_of_two_users_share_no_scope() {
    assert_eq!(charges(registry(), [asked("Pay."), asked("Pay.")]).await, 2);
    let mut template = asked("An example.");
    template.assistant("Its answer.");
    let template = restarted(&template);
    assert_eq!(
        charges(
            registry(),
            [then(&template, "Pay."), then(&template, "Pay.")]
        )
        .await,
        2
    );
    let import = || {
        Conversation::import(
            Provider::OpenAiChat,
            &json!([{ "role": "user", "content": "Pay." }]),
        )
        .unwrap()
    };
    assert_eq!(charges(registry(), [import(), import()]).await, 2);
    let by_hand = json!({ "version": 1, "turns": [{ "role": "user", "parts": [{ "type": "text", "text": "Pay." }] }] });
    let read = || serde_json::from_value(by_hand.clone()).unwrap();
    assert_eq!(charges(registry(), [read(), read()]).await, 2);
}

#[tokio::test]
async fn a_stored_conversation_keeps_its_scope_until_the_model_has_answered() {
    let imported = Conversation::import(
        Provider::OpenAiChat,
        &json!([{ "role": "user", "content": "Pay." }]),
    )
    .unwrap();
    for stored in [asked("Pay."), imported] {
        assert_eq!(
            charges(
                registry(),
                [restarted(&stored), restarted(&stored), stored.clone()]
            )
            .await,
            1
        );
        // This copy lacks the first charge, as after a crash, so the model is given that one's result.
        assert_eq!(charges(registry(), [then(&stored, "Again.")]).await, 0);
    }
}

#[tokio::test]
async fn the_applications_own_scope_holds() {
    assert_eq!(
        charges(
            registry().scoped("invoice 7"),
            [asked("Pay."), asked("Pay again.")]
        )
        .await,
        1
    );
}
