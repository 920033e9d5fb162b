//! Random edits, steps, drops and decisions. Whatever happens, the conversation can be stored and sent.

#[path = "../provider/judges.rs"]
mod judges;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use tool_core::transport::TransportError;
use tool_core::{
    Content, Conversation, Decision, Event, Image, Provider, Reply, Request, Runner, Script,
};

use crate::support::{
    A17, B42, Shop, asked, overloaded, poll_times, registry, reply, restarted, results,
};

/// A PNG of one pixel.
const PIXEL: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==";
const TEXTS: &[&str] = &["Go on.", "", " \n", "“Héllo” \\ \"🌧\"\r\n"];
const TOOLS: &[&str] = &["track", "ship", "charge", "refund", "refund", "fly"];
const ARGUMENTS: &[&str] = &[A17, A17, B42, r#"{ "order_id": "none" }"#, "{", ""];

#[derive(Clone, Debug)]
enum Action {
    User(&'static str),
    Screenshot,
    Assistant(&'static str),
    System(&'static str),
    Truncate(usize),
    ReplaceStart(usize),
    ShortenResults,
    Restart,
    Run(Plan),
}

#[derive(Clone, Debug)]
struct Plan {
    provider: Provider,
    is_streamed: bool,
    replies: Vec<Response>,
    /// One for each waiting call, as far as they go.
    decisions: Vec<Option<Decision>>,
    steps: Vec<Step>,
}

#[derive(Clone, Debug)]
enum Response {
    Text(&'static str),
    Calls(Vec<(&'static str, &'static str)>),
    SignedCall(&'static str),
    Overloaded,
    Refusal,
}

#[derive(Clone, Debug)]
enum Step {
    Whole,
    DroppedAfter { polls: usize },
    Typed(&'static str),
    Offer(&'static str),
}

fn responses() -> impl Strategy<Value = Response> {
    let call = (select(TOOLS), select(ARGUMENTS));
    prop_oneof![
        2 => select(TEXTS).prop_map(Response::Text),
        5 => prop::collection::vec(call, 1..4).prop_map(Response::Calls),
        2 => select(TOOLS).prop_map(Response::SignedCall),
        1 => select(&[Response::Overloaded, Response::Refusal]),
    ]
}

fn plans() -> impl Strategy<Value = Plan> {
    let decisions = vec![
        Decision::Allow,
        Decision::deny("No."),
        Decision::edit(json!({ "order_id": "C3" })),
        Decision::edit(json!({ "order_id": 3 })),
        Decision::answer(Content::text("Done by hand.")),
    ];
    let step = prop_oneof![
        4 => Just(Step::Whole),
        3 => (1..10_usize).prop_map(|polls| Step::DroppedAfter { polls }),
        1 => select(TEXTS).prop_map(Step::Typed),
        1 => select(&TOOLS[..4]).prop_map(Step::Offer),
    ];
    let parts = (
        select(Provider::ALL),
        any::<bool>(),
        prop::collection::vec(responses(), 1..5),
        prop::collection::vec(prop::option::weighted(0.8, select(decisions)), 0..4),
        prop::collection::vec(step, 1..5),
    );
    parts.prop_map(|(provider, is_streamed, replies, decisions, steps)| Plan {
        provider,
        is_streamed,
        replies,
        decisions,
        steps,
    })
}

fn actions() -> impl Strategy<Value = Vec<Action>> {
    let action = prop_oneof![
        8 => plans().prop_map(Action::Run),
        2 => select(TEXTS).prop_map(Action::User),
        1 => select(TEXTS).prop_map(Action::Assistant),
        1 => select(TEXTS).prop_map(Action::System),
        1 => (0..8_usize).prop_map(Action::Truncate),
        1 => (0..6_usize).prop_map(Action::ReplaceStart),
        2 => select(vec![Action::Screenshot, Action::ShortenResults, Action::Restart]),
    ];
    prop::collection::vec(action, 1..12)
}

fn signed_call(tool: &str) -> Reply {
    let thinking = json!({ "type": "thinking", "thinking": "Hm.", "signature": "c2lnbmVk" });
    let call = json!({ "type": "tool_use", "id": "toolu_1", "name": tool, "input": { "order_id": "A17" } });
    let body = json!({ "content": [thinking, call], "stop_reason": "tool_use" });
    reply(Provider::Anthropic, &body)
}

fn script(plan: &Plan) -> Script {
    let mut script = Script::new(plan.provider);
    for response in &plan.replies {
        script = match response {
            Response::Text(text) => script.text(text),
            Response::Calls(calls) => script.calls(calls),
            Response::SignedCall(tool) => script.reply(signed_call(tool)),
            Response::Overloaded => script.error(overloaded()),
            Response::Refusal => script.error(TransportError::new("Bad request.")),
        };
    }
    script
}

async fn run(plan: &Plan, conversation: &mut Conversation) {
    let script = script(plan);
    let is_streamed = plan.is_streamed;
    let runner = Runner::new(script.clone(), "m", registry())
        .request(move |request| request.stream(is_streamed));
    let shop = Shop::default();
    let waiting: Vec<_> = conversation.waiting().cloned().collect();
    let mut unfinished = 0;
    let mut approvals = 0;

    let mut run = runner.run_with(&shop, conversation);
    run = run.on_event(|event| match event {
        Event::Started(_) => unfinished += 1,
        Event::Finished(_) => unfinished -= 1,
        _ => {}
    });
    for (call, decision) in waiting.iter().zip(&plan.decisions) {
        if let Some(decision) = decision {
            approvals += usize::from(matches!(decision, Decision::Allow | Decision::Edit(_)));
            run = run.decide(call, decision.clone());
        }
    }
    for step in &plan.steps {
        match step {
            Step::Whole => drop(run.step().await),
            Step::DroppedAfter { polls } => drop(poll_times(*polls, run.step()).await),
            Step::Typed(text) => run.conversation_mut().user(*text),
            Step::Offer(tool) => run.offer(registry().only([tool]).unwrap()),
        }
        assert_eq!(&restarted(run.conversation()), run.conversation());
    }
    drop(run);

    assert_eq!(unfinished, 0);
    let effects = shop.done();
    let kept = results(conversation).concat();
    assert!(effects.iter().all(|effect| kept.contains(effect)));
    let refunds = effects.iter().filter(|effect| effect.starts_with("refund"));
    assert!(refunds.count() <= approvals);
    if let Some(body) = script.requests().last() {
        save_for_judge(plan.provider, body);
    }
}

async fn apply(action: &Action, conversation: &mut Conversation) {
    match action {
        Action::User(text) => conversation.user(*text),
        Action::Screenshot => conversation.user(Image::from_base64("image/png", PIXEL)),
        Action::Assistant(text) => conversation.assistant(*text),
        Action::System(text) => conversation.system(*text),
        Action::Truncate(len) => drop(conversation.truncate(*len)),
        Action::ReplaceStart(count) => drop(conversation.replace_start(*count, "A summary.")),
        Action::ShortenResults => drop(conversation.shorten_results(20)),
        Action::Restart => *conversation = restarted(conversation),
        Action::Run(plan) => run(plan, conversation).await,
    }
}

fn body(provider: Provider, conversation: &Conversation) -> Value {
    json!(Request::new(provider, "m", conversation, &registry()))
}

/// Saves a body under a name of its own.
fn save_for_judge(provider: Provider, body: &Value) {
    let text = body.to_string();
    let name = format!("random-run-{:08x}", crc32fast::hash(text.as_bytes()));
    judges::save_body(provider, &name, &text);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 96,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_conversation_is_always_stored_whole_and_valid_to_send(actions in actions()) {
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        let mut conversation = asked("Go.");
        for action in &actions {
            runtime.block_on(apply(action, &mut conversation));
            results(&conversation);
        }

        let reopened = restarted(&conversation);
        prop_assert_eq!(json!(reopened), json!(conversation));
        for &provider in Provider::ALL {
            let sent = body(provider, &conversation);
            prop_assert_eq!(&body(provider, &reopened), &sent);
            save_for_judge(provider, &sent);
        }
    }
}
