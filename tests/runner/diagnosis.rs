//! Why no tool was called.

use serde_json::{Value, json};
use tool_core::diagnostics::FindingKind::{
    CallAsText, ChoiceIgnored, ChoiceOfNone, MissingArgument, NoTools, PromptDeniesTools,
    ThinDescription, TooManyTools, Unfinished,
};
use tool_core::diagnostics::{Diagnosis, FindingKind, Verdict};
use tool_core::provider::ToolChoice;
use tool_core::{Provider, Registry, Request, Runner, Tool};

use crate::support::{A17, Shop, asked, chat, registry, runner, script};

const WRITTEN: &str = "```json\n{\"name\": \"track\", \"arguments\": {\"order_id\": \"A17\"}}\n```";

/// Each finding's kind, and whether it is a guess. A guess must be worded as one.
fn kinds(diagnosis: &Diagnosis) -> Vec<(FindingKind, bool)> {
    for finding in diagnosis.findings() {
        let text = finding.to_string();
        let claim = text.split(". ").next().unwrap();
        assert_eq!(
            claim.contains(" may ") || claim.contains(" seems "),
            finding.is_guess(),
            "{text}"
        );
    }
    diagnosis
        .findings()
        .iter()
        .map(|finding| (finding.kind(), finding.is_guess()))
        .collect()
}

async fn diagnose(
    runner: Runner<Shop>,
    system: &str,
    choice: ToolChoice,
) -> Vec<(FindingKind, bool)> {
    let mut conversation = asked("Where is my order?");
    conversation.system(system);
    let report = runner
        .run_with(&Shop::default(), &mut conversation)
        .tool_choice(choice)
        .await
        .unwrap();
    kinds(&report.diagnosis.unwrap())
}

#[tokio::test]
async fn the_request_is_examined() {
    let says = |registry| Runner::new(script().text("It is on its way."), "m", registry);
    assert_eq!(
        diagnose(
            says(registry()),
            "Use your tools. Do not guess.",
            ToolChoice::Auto
        )
        .await,
        []
    );
    assert_eq!(
        diagnose(says(registry().filter(|_| false)), "", ToolChoice::Required).await,
        [(NoTools, false)]
    );
    assert_eq!(
        diagnose(says(registry()), "", ToolChoice::None).await,
        [(ChoiceOfNone, false)]
    );
    let stray = says(registry()).request(|request| request.extra("tool_choice", "none"));
    assert_eq!(
        diagnose(stray, "", ToolChoice::Auto).await,
        [(ChoiceOfNone, false)]
    );
    assert_eq!(
        diagnose(says(registry()), "", ToolChoice::Required).await,
        [(ChoiceIgnored, false)]
    );
    for denial in [
        "Be kind. You have NO  tools.",
        "You don’t have access to any tools",
        "You cannot use tools!",
    ] {
        assert_eq!(
            diagnose(says(registry()), denial, ToolChoice::Auto).await,
            [(PromptDeniesTools, true)],
            "{denial}"
        );
    }
}

#[tokio::test]
async fn the_reply_is_examined() {
    let cases: [(&str, &[_]); 7] = [
        (WRITTEN, &[(CallAsText, false)]),
        (&format!("Let me look.\n{WRITTEN}"), &[(CallAsText, true)]),
        ("track(order_id=\"A17\")", &[(CallAsText, false)]),
        ("What is your order number?", &[(MissingArgument, true)]),
        (
            "Sure. Please give me the orderId.",
            &[(MissingArgument, true)],
        ),
        (
            "I can track an order (soundtrack(s) too). Anything else?",
            &[],
        ),
        ("", &[(Unfinished, false)]),
    ];
    for (text, expected) in cases {
        assert_eq!(
            diagnose(
                runner(&script().text(text).text(text)),
                "",
                ToolChoice::Auto
            )
            .await,
            expected,
            "{text}"
        );
    }
}

#[test]
fn the_definitions_are_examined_without_a_runner() {
    let tool = |n| {
        let description = if n == 0 {
            "Stuff."
        } else {
            "Does one of the many things that can be done."
        };
        Tool::dynamic(
            format!("t{n}"),
            description,
            json!({ "type": "object" }),
            |value: Value| async { value },
        )
        .unwrap()
    };
    let registry = Registry::new((0..21).map(tool)).unwrap();
    let conversation = asked("Go.");
    let request = Request::new(Provider::Mistral, "m", &conversation, &registry);
    let diagnosis = registry.diagnose(&request, &chat(&json!({ "content": "No" }), "length"));
    assert_eq!(
        kinds(&diagnosis),
        [
            (Unfinished, false),
            (TooManyTools, true),
            (ThinDescription, true)
        ]
    );
}

#[tokio::test]
async fn a_probe_says_where_the_fault_is() {
    let cases = [
        (
            script().text("No idea.").call("track", A17),
            Verdict::Prompt,
        ),
        (
            script().text("No idea.").call("track", "{}"),
            Verdict::Definition,
        ),
        (
            script().text("No idea.").call("ship", A17),
            Verdict::Definition,
        ),
        (
            script().text("No idea.").text("Still none."),
            Verdict::Definition,
        ),
        (script().text("No idea.").text(WRITTEN), Verdict::Server),
        (script().text("No idea.").text(""), Verdict::Inconclusive),
    ];
    for (script, verdict) in cases {
        let runner = runner(&script);
        let mut conversation = asked("Where is A17?");
        let _ = runner
            .run_with(&Shop::default(), &mut conversation)
            .await
            .unwrap();
        assert_eq!(
            runner.probe(&conversation, "track").await.unwrap().verdict,
            verdict
        );

        let [first, mut probe] = script.requests().try_into().unwrap();
        let order = probe["messages"].as_array_mut().unwrap().pop().unwrap();
        assert!(
            order["content"]
                .as_str()
                .unwrap()
                .starts_with("Call the tool track")
        );
        assert_eq!(probe, first);
        assert!(
            runner
                .probe(&conversation, "fly")
                .await
                .unwrap_err()
                .to_string()
                .contains("not among the tools")
        );
    }
}
