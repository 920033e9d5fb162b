//! Going on with another model, and one budget for runs inside runs.

use tool_core::runner::{Budget, Fallback, Limit, Prices, RetryReason};
use tool_core::transport::TransportError;
use tool_core::{CallInfo, Ending, Provider, Registry, Runner, Script, tool, tools};

use crate::support::{A17, Shop, asked, runner, script};

fn spent() -> TransportError {
    TransportError::new("The quota is used up.")
}

fn limited(max_tokens: u64) -> Budget {
    Budget {
        max_tokens: Some(max_tokens),
        max_repeated_turns: 99,
        ..Budget::default()
    }
}

#[tokio::test]
async fn the_next_model_goes_on_with_its_own_prices_and_settings() {
    let first = script()
        .usage(1_000_000, 0)
        .call("ship", A17)
        .error(spent())
        .text("Back.");
    let second = script().error(spent());
    let third = Script::new(Provider::Gemini)
        .usage(1_000_000, 0)
        .call("track", A17)
        .text("Done.");
    let own = Fallback::new(third.clone(), "third").prices(Prices::per_million(10.0, 0.0));
    let runner = runner(&first).fallback(second.clone(), "second");
    let runner = runner.fallback_with(own.request(|request| request.max_tokens(7)));
    let runner = runner
        .prices(Prices::per_million(1.0, 0.0))
        .request(|request| request.temperature(0.5));

    let (shop, mut conversation) = (Shop::default(), asked("Go."));
    let report = runner.run_with(&shop, &mut conversation).await.unwrap();
    assert_eq!((report.answer(), shop.done().len()), (Some("Done."), 2));
    let attempts = report.ledger.attempts().iter();
    let attempts: Vec<_> = attempts
        .map(|attempt| (&*attempt.model, attempt.retry, attempt.cost))
        .collect();
    let fell_back = Some(RetryReason::Fallback);
    let expected = [
        ("m", None, Some(1.0)),
        ("m", None, None),
        ("second", fell_back, None),
        ("third", fell_back, Some(10.0)),
        ("third", None, Some(10.0)),
    ];
    assert_eq!(attempts, expected);
    assert_eq!(second.requests()[0]["temperature"], 0.5);
    assert_eq!(
        third.requests()[0]["generationConfig"],
        serde_json::json!({ "maxOutputTokens": 7 })
    );

    let report = runner.run_with(&shop, &mut asked("More.")).await.unwrap();
    assert_eq!(report.answer(), Some("Back."));
}

#[tokio::test]
async fn a_fallback_gets_only_what_is_left_of_the_budget() {
    let first = script().usage(60, 0).call("track", A17).error(spent());
    let second = script().usage(60, 0).call("ship", A17).text("Done.");
    let runner = runner(&first)
        .fallback(second, "second")
        .budget(limited(100));
    let report = runner
        .run_with(&Shop::default(), &mut asked("Go."))
        .await
        .unwrap();
    assert_eq!(report.ending, Ending::Limit(Limit::Tokens));
}

/// A runner for each depth.
struct Team(Vec<Runner<Self>>);

#[tool(description = "Asks a helper.", read_only)]
async fn delegate(#[context] team: &Team, #[call] call: &CallInfo, depth: usize) -> String {
    tokio::task::yield_now().await;
    let Some(runner) = team.0.get(depth) else {
        return "Nobody is left.".to_owned();
    };
    let report = runner
        .run_with(team, &mut asked("Help."))
        .bill_to(call)
        .await;
    report.unwrap().ending.to_string()
}

#[tokio::test]
async fn billed_runs_keep_their_callers_limit_at_any_depth_and_in_parallel() {
    let delegating = |depth: usize| {
        let arguments = format!(r#"{{"depth":{}}}"#, depth + 1);
        let calls = [("delegate", &*arguments); 4];
        let script = (0..99).fold(script().usage(900, 100), |script, _| script.calls(&calls));
        let registry = Registry::with_context(tools![delegate]).unwrap();
        Runner::new(script, format!("depth {depth}"), registry)
    };
    let team = Team(vec![
        delegating(0).budget(limited(10_000)),
        delegating(1),
        delegating(2),
    ]);
    let report = team.0[0].run_with(&team, &mut asked("Go.")).await.unwrap();
    assert_eq!(report.ending, Ending::Limit(Limit::Tokens));

    let attempts = report.ledger.attempts();
    assert_eq!(attempts.len(), 10);
    assert!(attempts.iter().any(|attempt| attempt.model == "depth 2"));
    assert!(
        attempts
            .iter()
            .all(|attempt| attempt.is_nested == (attempt.model != "depth 0"))
    );
}
