//! Loops that are stuck, and loops that are not.

use std::sync::atomic::{AtomicU8, Ordering};

use tool_core::runner::Limit;
use tool_core::{Content, Ending, Image, Registry, Runner, Script, ToolError, tool, tools};

use crate::support::{A17, B42, Shop, asked, runner, script};

fn repeat(mut script: Script, times: usize, calls: &[(&str, &str)]) -> Script {
    for _ in 0..times {
        script = script.calls(calls);
    }
    script
}

async fn ending(script: &Script) -> Ending {
    let runner = runner(script);
    let shop = Shop::default();
    let mut conversation = asked("Go.");
    let report = runner.run_with(&shop, &mut conversation).await.unwrap();
    report.ending
}

/// Whether each request told the model that it repeats itself.
fn notices(script: &Script) -> Vec<bool> {
    let requests = script.requests().into_iter();
    requests
        .map(|body| body.to_string().contains("the same results"))
        .collect()
}

#[tokio::test]
async fn the_model_is_told_after_three_equal_turns_and_stopped_after_five() {
    let script = repeat(script(), 16, &[("ship", A17)]);
    assert_eq!(ending(&script).await, Ending::Limit(Limit::RepeatedTurn));
    assert_eq!(notices(&script), [false, false, false, true, true]);
}

#[tokio::test]
async fn the_order_of_the_calls_makes_no_difference() {
    let mut script = script();
    for _ in 0..3 {
        script = script
            .calls(&[("track", A17), ("track", B42)])
            .calls(&[("track", B42), ("track", A17)]);
    }
    assert_eq!(ending(&script).await, Ending::Limit(Limit::RepeatedTurn));
}

#[tokio::test]
async fn turns_that_alternate_are_stuck_too() {
    let calls = [("track", A17), ("track", B42), ("ship", A17)];
    for period in [2, 3] {
        let mut script = script();
        for &(tool, arguments) in calls[..period].iter().cycle().take(16) {
            script = script.call(tool, arguments);
        }
        assert_eq!(ending(&script).await, Ending::Limit(Limit::RepeatedTurn));
        let expected = [vec![false; 3 * period], vec![true; 2 * period]].concat();
        assert_eq!(notices(&script), expected);
    }
}

#[tokio::test]
async fn a_failure_that_alternates_with_another_call_is_stuck() {
    let mut script = script();
    for _ in 0..8 {
        script = script.call("track", "{}").call("track", A17);
    }
    assert_eq!(ending(&script).await, Ending::Limit(Limit::RepeatedFailure));
    assert_eq!(script.requests().len(), 6);
}

#[tokio::test]
async fn one_call_between_others_that_differ_is_progress() {
    let mut script = script();
    for number in 0..7 {
        let other = format!(r#"{{"order_id":"C{number}"}}"#);
        script = script.call("track", A17).call("track", &other);
    }
    let script = script.text("Done.");
    assert_eq!(ending(&script).await, Ending::Answer("Done.".into()));
    assert!(!notices(&script).contains(&true));
}

#[tokio::test]
async fn arguments_that_differ_only_in_their_shape_are_other_calls() {
    let values = [
        "[[1],2]",
        "[[1,2]]",
        "[1,[2]]",
        "[12]",
        r#"["12"]"#,
        "[12] x",
    ];
    for pair in values.windows(2) {
        let mut script = script();
        for value in [pair[0], pair[0], pair[1]] {
            script = script.call("track", &format!(r#"{{"order_id":{value}}}"#));
        }
        let script = script.text("Done.");
        assert_eq!(ending(&script).await, Ending::Answer("Done.".into()));
    }
}

#[tokio::test]
async fn the_same_failure_ends_a_run_however_it_is_spelled() {
    let script = script()
        .call("track", r#"{"a":1,"b":2}"#)
        .call("track", r#"{ "b": 2, "a": 1 }"#)
        .call("track", "{\r\n\"a\":1,\"b\":2}");
    assert_eq!(ending(&script).await, Ending::Limit(Limit::RepeatedFailure));
    assert_eq!(notices(&script), [false, false, true]);
}

#[tokio::test]
async fn another_call_resets_the_count() {
    let failure = ("track", r#"{"order_id":"none"}"#);
    let script = repeat(script(), 4, &[("ship", A17)]);
    let script = repeat(script, 2, &[failure, failure, failure]);
    let script = repeat(script, 2, &[failure, ("ship", B42)]);
    let script = repeat(script, 4, &[("ship", A17)]).text("Done.");
    assert_eq!(ending(&script).await, Ending::Answer("Done.".into()));
}

#[tokio::test]
async fn a_users_message_resets_the_count() {
    let runner = runner(&repeat(script(), 8, &[("track", A17)]));
    let shop = Shop::default();
    let mut conversation = asked("Go.");
    let mut run = runner.run_with(&shop, &mut conversation);
    for _ in 0..8 {
        assert!(run.step().await.unwrap().is_none());
        run.conversation_mut().user("Look again.");
    }
}

#[tokio::test]
async fn another_result_resets_the_count() {
    #[tool(description = "Run the tests, of which fewer fail each time.")]
    fn test(#[context] left: &AtomicU8) -> Result<(), ToolError> {
        let failures = left.fetch_sub(1, Ordering::Relaxed);
        Err(ToolError::failed(format!("{failures} tests failed.")))
    }

    #[tool(description = "Take a screenshot, which differs each time.")]
    fn look(#[context] left: &AtomicU8) -> Content {
        let pixel = left.fetch_sub(1, Ordering::Relaxed);
        Content::text("The screen.").with_image(Image::new("image/png", [pixel]))
    }

    for tool in ["test", "look"] {
        let script = repeat(script(), 8, &[(tool, "{}")]).text("Done.");
        let registry = Registry::with_context(tools![test, look]).unwrap();
        let runner = Runner::new(script.clone(), "m", registry);
        let left = AtomicU8::new(9);
        let report = runner.run_with(&left, &mut asked("Go.")).await.unwrap();
        assert_eq!(report.answer(), Some("Done."));
        assert!(!notices(&script).contains(&true));
    }
}

#[tokio::test]
async fn numbers_that_differ_only_in_their_last_digit_are_no_repeat() {
    #[tool_core::tool(description = "Marks a record.")]
    fn mark(id: u128) -> bool {
        id > 0
    }

    let ids = (0..8).map(|step| format!(r#"{{"id":{}}}"#, (1_u128 << 64) + step));
    let model = ids
        .fold(script(), |model, arguments| model.call("mark", &arguments))
        .text("Done.");
    let registry = tool_core::Registry::new(tool_core::tools![mark]).unwrap();
    let report = tool_core::Runner::new(model, "m", registry)
        .run(&mut asked("Go."))
        .await
        .unwrap();
    assert_eq!(report.answer(), Some("Done."));
}
