//! Tools that end a run, and typed answers.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tool_core::provider::ToolChoice;
use tool_core::runner::{Limit, Report};
use tool_core::{
    Call, Content, Conversation, Decision, Ending, Outcome, Provider, Registry, Runner, Script,
    Tool, tool,
};

use crate::support::{A17, Shop, asked, gists, registry, restarted, script, texts};

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
struct Accept {
    #[schemars(range(max = 100))]
    score: u8,
    id: Option<u128>,
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
struct Reject {
    score: u8,
}

const NINE: &str = r#"{"score":9}"#;
const TOO_HIGH: &str = r#"{"score":200}"#;
const ACCEPTED: Option<Accept> = Some(Accept { score: 9, id: None });

#[tool(description = "Hands the customer over to billing.", ends_run)]
fn hand_over() -> &'static str {
    "Handed over."
}

fn accept() -> Tool<Shop> {
    Tool::output::<Accept>("accept", "Accepts the claim.")
}

fn runner(script: &Script, tools: impl IntoIterator<Item = Tool<Shop>>) -> Runner<Shop> {
    let added = Registry::with_context(tools).unwrap();
    Runner::new(
        script.clone(),
        "claude-sonnet-5",
        registry().merge(&added).unwrap(),
    )
}

async fn run(runner: &Runner<Shop>) -> (Report, Conversation) {
    let mut conversation = asked("Go.");
    let report = runner
        .run_with(&Shop::default(), &mut conversation)
        .await
        .unwrap();
    (report, conversation)
}

#[tokio::test]
async fn a_tool_ends_the_run_and_later_calls_do_not_start() {
    let calls = [
        ("track", A17),
        ("hand_over", "{}"),
        ("track", A17),
        ("ship", A17),
    ];
    let script = script().calls(&calls).text("Hello again.");
    let runner = runner(&script, [hand_over::tool().read_only()]);
    let (report, conversation) = run(&runner).await;
    assert!(matches!(&report.ending, Ending::Tool(outcome) if outcome.content() == "Handed over."));
    assert_eq!(
        (report.ledger.successes(), report.output::<Value>()),
        (1, None)
    );
    assert_eq!(
        gists(&conversation),
        ["tracked A17", "Handed over.", "interrupted", "interrupted"]
    );
    assert_eq!(
        serde_json::from_value::<Ending>(json!(report.ending)).unwrap(),
        report.ending
    );

    let mut conversation = restarted(&conversation);
    conversation.user("I am back.");
    let report = runner
        .run_with(&Shop::default(), &mut conversation)
        .await
        .unwrap();
    assert_eq!(report.answer(), Some("Hello again."));
}

#[tokio::test]
async fn an_ending_tool_ends_the_request_for_once_calls() {
    let calls = [("charge", A17), ("hand_over", "{}")];
    let runner = runner(&script().calls(&calls).calls(&calls), [hand_over::tool()]);
    let (shop, mut conversation) = (Shop::default(), Conversation::new());
    for _ in 0..2 {
        conversation.user("Charge A17.");
        drop(runner.run_with(&shop, &mut conversation).await.unwrap());
    }
    assert_eq!(shop.done(), ["charged A17"; 2]);
}

#[tokio::test]
async fn an_answer_does_not_overtake_a_call_that_waits() {
    let script = script().calls(&[("refund", A17), ("accept", NINE)]);
    let (report, conversation) = run(&runner(&script, [accept()])).await;
    assert!(matches!(report.ending, Ending::Approval(_)));
    assert_eq!(gists(&conversation)[1], "interrupted");
}

#[tokio::test]
async fn an_answer_that_was_edited_on_approval_is_the_edited_one() {
    let reject = Tool::output::<Reject>("reject", "Rejects the claim.").confirm();
    let runner = runner(&script().call("reject", r#"{"score":1}"#), [reject]);
    let (report, mut conversation) = run(&runner).await;
    let Ending::Approval(calls) = report.ending else {
        panic!("{report:?}")
    };
    let shop = Shop::default();
    let run = runner.run_with(&shop, &mut conversation);
    let report = run
        .decide(&calls[0], Decision::edit(json!({ "score": 9 })))
        .await
        .unwrap();
    assert_eq!(report.output::<Value>(), Some(json!({ "score": 9 })));
}

#[tokio::test]
async fn a_typed_answer_after_one_tool_takes_two_requests_that_share_their_start() {
    let wide = format!(r#"{{"score":9,"id":{}}}"#, u128::MAX);
    let script = Script::new(Provider::Anthropic)
        .call("track", A17)
        .call("accept", &wide);
    let (report, _) = run(&runner(&script, [accept()])).await;
    assert_eq!(
        report.output(),
        Some(Accept {
            score: 9,
            id: Some(u128::MAX)
        })
    );

    let [first, mut second] = script.requests().try_into().unwrap();
    second["messages"].as_array_mut().unwrap().truncate(1);
    assert_eq!(first, second);
}

#[tokio::test]
async fn prose_is_corrected_and_json_is_taken_for_a_call() {
    let script = script()
        .text("It scores nine.")
        .text(TOO_HIGH)
        .text(&format!("```json\n{NINE}\n```"));
    let (report, conversation) = run(&runner(&script, [accept()])).await;
    assert_eq!((report.output(), report.ledger.retries()), (ACCEPTED, 2));
    assert_eq!(
        (texts(&conversation), gists(&conversation)),
        (vec!["Go."], vec!["Received.".to_owned()])
    );

    let [first, _, last] = script.requests().try_into().unwrap();
    assert_eq!(first["tools"], last["tools"]);
    assert_eq!(last["messages"][1]["content"], "It scores nine.");
    assert!(last["messages"][4].to_string().contains("/score"));
}

#[tokio::test]
async fn corrections_are_bounded() {
    let prose = (0..4).fold(script(), |script, _| script.text("Nine."));
    let (report, _) = run(&runner(&prose, [accept()])).await;
    assert_eq!(
        (
            report.answer(),
            report.ledger.successes(),
            prose.requests().len()
        ),
        (Some("Nine."), 0, 3)
    );

    let invalid = script()
        .text("Nine.")
        .call("accept", TOO_HIGH)
        .call("accept", "{}")
        .call("accept", NINE);
    let (report, _) = run(&runner(&invalid, [accept()])).await;
    assert_eq!(report.ending, Ending::Limit(Limit::Corrections));
}

#[tokio::test]
async fn prose_is_an_answer_where_calls_are_forbidden() {
    let runner = runner(&script().text("A summary."), [accept()]);
    let (shop, mut conversation) = (Shop::default(), asked("Summarize."));
    let report = runner
        .run_with(&shop, &mut conversation)
        .tool_choice(ToolChoice::None)
        .await
        .unwrap();
    assert_eq!(
        (report.answer(), report.ledger.successes()),
        (Some("A summary."), 1)
    );
}

#[tokio::test]
async fn several_output_tools_are_a_choice_that_is_never_guessed() {
    let tools = [
        accept(),
        Tool::output::<Reject>("reject", "Rejects the claim."),
    ];
    let (report, _) = run(&runner(&script().text(NINE).call("reject", NINE), tools)).await;
    assert_eq!(report.ledger.retries(), 1);
    assert_eq!(
        (report.output::<Accept>(), report.output()),
        (None, Some(Reject { score: 9 }))
    );
}

#[test]
fn the_registry_refuses_a_bad_output_tool() {
    let error =
        Registry::new([Tool::output::<Accept>("no good", "Accepts the claim.")]).unwrap_err();
    assert_eq!(error.tool(), "no good");
}

#[tokio::test]
async fn a_run_does_not_end_past_a_read_that_waits_or_a_question() {
    let tools = registry()
        .merge(&Registry::with_context([accept()]).unwrap())
        .unwrap();
    let deferring = tools.clone().policy_fn(|call, _| match call.tool().name() {
        "track" => Decision::Defer,
        _ => Decision::Allow,
    });
    let script = script().calls(&[("track", A17), ("accept", NINE)]);
    let (report, conversation) = run(&Runner::new(script.clone(), "m", deferring)).await;
    assert!(matches!(report.ending, Ending::Approval(_)));
    assert_eq!(gists(&conversation)[1], "interrupted");

    let script = script.calls(&[("ask_user", r#"{"question":"Which?"}"#), ("accept", NINE)]);
    let (report, _) = run(&Runner::new(script, "m", tools).ask_user().unwrap()).await;
    assert_eq!(
        (report.output::<Accept>(), report.ending),
        (None, Ending::Question("Which?".into()))
    );
}

#[tokio::test]
async fn an_output_tool_is_never_hidden() {
    let tools = registry()
        .merge(&Registry::with_context([accept()]).unwrap())
        .unwrap();
    let script = script().text("Nine.").call("accept", NINE);
    let (report, _) = run(&Runner::new(script, "m", tools.searchable(|_| true))).await;
    assert_eq!(report.output(), ACCEPTED);
}

#[tokio::test]
async fn prose_that_the_budget_leaves_uncorrected_is_no_answer() {
    let budget = tool_core::runner::Budget {
        max_tokens: Some(100),
        ..Default::default()
    };
    let (report, _) =
        run(&runner(&script().usage(200, 0).text("Nine."), [accept()]).budget(budget)).await;
    assert_eq!(report.ending, Ending::Limit(Limit::Tokens));
}

#[tokio::test]
async fn middleware_neither_loses_an_answer_nor_makes_one_up() {
    let tools = registry()
        .merge(&Registry::with_context([accept()]).unwrap())
        .unwrap();
    let aliasing = tools.clone().wrap(|call, _, next| {
        Box::pin(async move {
            let name = if call.name() == "agree" {
                "accept"
            } else {
                call.name()
            };
            next.run(&Call::new(call.id(), name, call.arguments()))
                .await
        })
    });
    let script = script().calls(&[("agree", NINE), ("ship", A17)]);
    let (report, conversation) = run(&Runner::new(script.clone(), "m", aliasing)).await;
    assert_eq!(
        (report.output(), &*gists(&conversation)[1]),
        (ACCEPTED, "interrupted")
    );

    let answering = tools
        .wrap(|call, _, _| Box::pin(async { Outcome::new(call, Ok(Content::text("Cached."))) }));
    let script = script.call("accept", TOO_HIGH).call("accept", NINE);
    let (report, _) = run(&Runner::new(script, "m", answering)).await;
    assert_eq!(report.output(), ACCEPTED);
}
