//! Random histories that cross from any format to any other.

use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use tool_core::{Call, Conversation, Provider, Reply, Request};

use crate::shapes::{Paired, checked_calls, has_arguments_as_text};
use crate::support::{answer, body, hello, parse, registry, save_for_judge, scripted};

/// A reply, and what the application does before and after it.
#[derive(Clone, Debug)]
struct Step {
    user: Option<&'static str>,
    provider: Provider,
    text: &'static str,
    calls: Vec<ScriptedCall>,
    is_cut: bool,
    answers_backwards: bool,
}

#[derive(Clone, Debug)]
struct ScriptedCall {
    id: String,
    name: String,
    arguments: String,
    is_answered: bool,
}

fn one_of(choices: &[&str]) -> impl Strategy<Value = String> + use<> {
    select(
        choices
            .iter()
            .map(|choice| (*choice).to_owned())
            .collect::<Vec<_>>(),
    )
}

fn call(provider: Provider) -> impl Strategy<Value = ScriptedCall> {
    let long = "x".repeat(200);
    let deep = format!(r#"{{"a":{}{}}}"#, "[".repeat(300), "]".repeat(300));
    let ids = [
        "",
        "null",
        "call_0",
        "call_98660886",
        "call_98660887",
        "abcDEF123",
        "noid00000",
        "f.g:0",
        "é\n",
        &long,
    ];
    let names = ["add", "", "a b", "9lives", "functions.add", "天気", &long];
    let mut arguments = vec![
        "{}",
        r#"{"n":1}"#,
        "null",
        "[1]",
        r#"{"n":1e999}"#,
        r#"{"a":1,"a":2}"#,
        r#"{"s":"\ud83d"}"#,
        &deep,
    ];
    if has_arguments_as_text(provider) {
        arguments.extend(["", r#"{"n":"#, "{}{}"]);
    }
    let fields = (
        one_of(&ids),
        one_of(&names),
        one_of(&arguments),
        prop::bool::weighted(0.75),
    );
    fields.prop_map(|(id, name, arguments, is_answered)| ScriptedCall {
        id,
        name,
        arguments,
        is_answered,
    })
}

fn step() -> impl Strategy<Value = Step> {
    select(Provider::ALL).prop_flat_map(|provider| {
        let user = prop::option::of(select(&["More.", ""][..]));
        let text = select(&["", " \n", "Hello."][..]);
        let fields = (
            user,
            text,
            vec(call(provider), 0..4),
            prop::bool::weighted(0.2),
            any::<bool>(),
        );
        fields.prop_map(move |(user, text, calls, is_cut, answers_backwards)| Step {
            user,
            provider,
            text,
            calls,
            is_cut,
            answers_backwards,
        })
    })
}

impl Step {
    fn reply(&self) -> Reply {
        let calls: Vec<_> = self
            .calls
            .iter()
            .map(|call| [&*call.id, &call.name, &call.arguments])
            .collect();
        parse(
            self.provider,
            &scripted(self.provider, self.text, &calls, self.is_cut),
        )
    }

    /// Adds the step to the conversation, and to `results` the text of each call's result, if it gets one.
    fn apply(&self, conversation: &mut Conversation, results: &mut Vec<Option<String>>) {
        if let Some(text) = self.user {
            conversation.user(text);
        }
        let reply = self.reply();
        // Outcomes of calls that are equal in everything can be told apart only by their order.
        let key = |call: &Call| [call.id(), call.name(), call.arguments()].map(str::to_owned);
        let keys: HashSet<_> = reply.calls().iter().map(key).collect();
        let are_distinct = keys.len() == reply.calls().len();

        let mut outcomes = Vec::new();
        for (call, scripted) in reply.calls().iter().zip(&self.calls) {
            if scripted.is_answered || !are_distinct {
                let text = format!("result {}", results.len());
                outcomes.push(answer(call, &text));
                results.push(Some(text));
            } else {
                results.push(None);
            }
        }
        if self.answers_backwards && are_distinct {
            outcomes.reverse();
        }
        conversation.push(reply, outcomes).unwrap();
    }
}

fn has_result(call: &Paired, expected: Option<&String>) -> bool {
    match expected {
        Some(text) => call.result == *text,
        None => call.result.contains("\"interrupted\""),
    }
}

static SAVED: AtomicUsize = AtomicUsize::new(0);

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_history_is_legal_for_every_provider(steps in vec(step(), 1..7)) {
        let mut conversation = hello();
        let mut results = Vec::new();
        let mut earlier: Vec<Vec<Paired>> = Provider::ALL.iter().map(|_| Vec::new()).collect();
        for step in &steps {
            step.apply(&mut conversation, &mut results);
            for (&provider, earlier) in Provider::ALL.iter().zip(&mut earlier) {
                let calls = checked_calls(provider, &body(provider, "m", &conversation));
                prop_assert!(calls.starts_with(earlier), "an id changed as the history grew");
                prop_assert_eq!(calls.len(), results.len());
                for (call, expected) in calls.iter().zip(&results) {
                    prop_assert!(has_result(call, expected.as_ref()), "{call:?} is not {expected:?}");
                }
                *earlier = calls;
            }
        }
        checked_calls(Provider::Mistral, &body(Provider::OpenAiChat, "mistralai/devstral", &conversation));

        let stored = serde_json::to_value(&conversation).unwrap();
        prop_assert_eq!(&serde_json::from_value::<Conversation>(stored).unwrap(), &conversation);

        let name = format!("random-{}", SAVED.fetch_add(1, Ordering::Relaxed));
        for &provider in Provider::ALL {
            save_for_judge(provider, &name, &Request::new(provider, "m", &conversation, &registry()));
        }
    }
}
