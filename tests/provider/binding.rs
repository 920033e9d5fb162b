//! A stand-in for Claude that signs its thinking with all that came before it, and checks each signature sent back.

use std::hash::{DefaultHasher, Hash, Hasher};

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use tool_core::Provider::Anthropic;
use tool_core::{Conversation, Registry, Request};

use crate::support::{answer, hello, history_of, registry};

#[derive(Clone, Debug)]
enum Action {
    Answer,
    Call,
    User(&'static str),
    Assistant,
    System(&'static str),
    Nudge,
    SwitchTools,
    Truncate(usize),
    ReplaceStart(usize),
    ShortenResults,
    RestoreResults,
}

fn growth() -> impl Strategy<Value = Action> {
    let actions = [
        Action::Answer,
        Action::Call,
        Action::User("More."),
        Action::User(""),
        Action::Assistant,
    ];
    prop::sample::select(actions.to_vec())
}

fn any_action() -> impl Strategy<Value = Action> {
    let changes = [
        Action::System("A."),
        Action::System("B."),
        Action::Nudge,
        Action::SwitchTools,
        Action::ShortenResults,
        Action::RestoreResults,
    ];
    prop_oneof![
        6 => growth(),
        2 => prop::sample::select(changes.to_vec()),
        1 => (0..8_usize).prop_map(Action::Truncate),
        1 => (0..4_usize).prop_map(Action::ReplaceStart),
    ]
}

/// The signature of thinking that follows the first `count` messages.
fn signature(body: &Value, count: usize) -> String {
    let prefix = json!([body["system"], body["tools"], history_of(body)[..count]]);
    let mut hasher = DefaultHasher::new();
    prefix.to_string().hash(&mut hasher);
    hasher.finish().to_string()
}

struct Session {
    conversation: Conversation,
    has_tools: bool,
    replies: usize,
}

impl Session {
    fn request(&self, nudge: Option<&str>) -> Request<'_> {
        let tools = if self.has_tools {
            registry()
        } else {
            Registry::new(Vec::new()).unwrap()
        };
        let request = Request::new(Anthropic, "claude-opus-5-5", &self.conversation, &tools);
        match nudge {
            Some(text) => request.nudge(text),
            None => request,
        }
    }

    /// The next request's body, and how much thinking it has, after checking every signature in it.
    fn checked_request(&self, nudge: Option<&str>) -> (Value, usize) {
        let body = serde_json::to_value(self.request(nudge)).unwrap();
        let mut count = 0;
        for (position, message) in history_of(&body).iter().enumerate() {
            if let Some(sent) = message["content"][0]["signature"].as_str() {
                assert_eq!(
                    sent,
                    signature(&body, position),
                    "message {position} of {body}"
                );
                count += 1;
            }
        }
        (body, count)
    }

    fn reply(&mut self, block: &Value, nudge: Option<&str>) {
        let (body, _) = self.checked_request(nudge);
        let signature = signature(&body, history_of(&body).len());
        let thinking = json!({ "type": "thinking", "thinking": "Hm.", "signature": signature });
        let response = json!({ "content": [thinking, block] }).to_string();
        // A request that is written only to be measured must not be taken for the one that was sent.
        self.request(Some("Unsent.")).to_json().unwrap();
        let request = self.request(nudge);
        let reply = if self.replies.is_multiple_of(2) {
            request.read(response.as_bytes()).unwrap()
        } else {
            let mut stream = request.read_stream();
            stream.push(response.as_bytes()).unwrap();
            stream.finish().unwrap()
        };
        let outcomes = reply
            .calls()
            .iter()
            .map(|call| answer(call, &"long ".repeat(200)))
            .collect();
        self.conversation.push(reply, outcomes).unwrap();
        self.replies += 1;
    }

    fn apply(&mut self, action: &Action) {
        let text = json!({ "type": "text", "text": "Done. " });
        let call = json!({ "type": "tool_use", "id": "toolu_1", "name": "add", "input": {} });
        match *action {
            Action::Answer => self.reply(&text, None),
            Action::Call => self.reply(&call, None),
            Action::Nudge => self.reply(&call, Some("Answer.")),
            Action::User(text) => self.conversation.user(text),
            Action::Assistant => self.conversation.assistant("Noted."),
            Action::System(prompt) => self.conversation.system(prompt),
            Action::SwitchTools => self.has_tools = !self.has_tools,
            Action::Truncate(count) => _ = self.conversation.truncate(count),
            Action::ReplaceStart(count) => _ = self.conversation.replace_start(count, "Summary."),
            Action::ShortenResults => _ = self.conversation.shorten_results(600),
            Action::RestoreResults => self.conversation.restore_results(),
        }
    }

    fn after(actions: &[Action]) -> Self {
        let mut session = Self {
            conversation: hello(),
            has_tools: true,
            replies: 0,
        };
        for action in actions {
            session.apply(action);
        }
        session
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn no_edit_makes_thinking_go_back_after_another_prefix(actions in vec(any_action(), 1..16)) {
        Session::after(&actions).checked_request(None);
    }

    #[test]
    fn a_history_that_only_grows_keeps_all_of_its_thinking(actions in vec(growth(), 1..12)) {
        let session = Session::after(&actions);
        prop_assert_eq!(session.checked_request(None).1, session.replies);
    }
}
