//! What runs cost, and the limits on that.

use serde::Deserialize;
use serde_json::json;
use tool_core::provider::Stop;
use tool_core::runner::{Budget, Ledger, Limit, Prices, RetryReason, RunErrorKind};
use tool_core::{Ending, Provider, Script};

use crate::support::{A17, Shop, asked, overloaded, reply, runner, script};

fn prices() -> Prices {
    Prices::per_million(2.0, 10.0)
}

fn assert_near(actual: f64, expected: f64) {
    assert!(
        (actual - expected).abs() < 1e-12,
        "{actual} is not {expected}"
    );
}

#[tokio::test]
async fn three_hundred_tasks_with_58_always_empty_take_358_attempts() {
    let task = |script: Script, n| {
        if n % 5 == 0 && n < 290 {
            script.text("").text("")
        } else {
            script.text("Done.")
        }
    };
    let script = (0..300).fold(script().usage(1000, 100), task);
    let runner = runner(&script).prices(prices());
    let mut recorded = Ledger::new();
    let mut summed = Ledger::new();
    for _ in 0..300 {
        summed += &runner
            .run_with(&Shop::default(), &mut asked("Go."))
            .record(&mut recorded)
            .await
            .unwrap()
            .ledger;
    }
    assert_eq!(summed, recorded);
    assert_eq!(script.requests().len(), 358);
    assert_eq!(summed.attempts().len(), 358);
    assert_eq!(summed.retries(), 58);
    assert_eq!(summed.runs(), 300);
    assert_eq!(summed.successes(), 242);
    assert_eq!(summed.input_tokens().exact(), Some(358_000));
    assert_near(
        summed.cost_per_success().unwrap().exact().unwrap(),
        358.0 * 0.003 / 242.0,
    );
    assert_near(summed.retry_share().unwrap(), 58.0 / 358.0);
    assert!(
        summed
            .to_string()
            .ends_with("cost: 1.074000, per success: 0.004438, on retries: 16.2%"),
        "{summed}"
    );
}

#[tokio::test]
async fn failed_attempts_are_entered_and_missing_usage_is_not_zero() {
    let runner = runner(
        &script()
            .error(overloaded())
            .text("")
            .usage(1000, 100)
            .text("Done."),
    )
    .prices(prices());
    let ledger = runner
        .run_with(&Shop::default(), &mut asked("Go."))
        .await
        .unwrap()
        .ledger;
    let entries: Vec<_> = ledger
        .attempts()
        .iter()
        .map(|attempt| (attempt.result.clone(), attempt.retry))
        .collect();
    let error = Some(RetryReason::Error);
    let empty = Some(RetryReason::Empty);
    assert_eq!(
        entries,
        [
            (Err(overloaded()), None),
            (Ok(Stop::Empty), error),
            (Ok(Stop::Answer), empty)
        ]
    );
    assert_eq!(ledger.attempts()[2].finish_reason.as_deref(), Some("stop"));
    assert_eq!(ledger.cost().exact(), None);
    assert_eq!(ledger.cost().missing, 2);
    assert!(
        ledger
            .to_string()
            .contains("tokens in: at least 1000 (cached: unknown)"),
        "{ledger}"
    );
}

#[tokio::test]
async fn cached_tokens_have_prices_of_their_own_and_none_is_built_in() {
    let usage = json!({ "input_tokens": 100, "cache_read_input_tokens": 1000, "cache_creation_input_tokens": 400,
        "output_tokens": 50, "output_tokens_details": { "thinking_tokens": 30 } });
    let reply = reply(
        Provider::Anthropic,
        &json!({ "content": [{ "type": "text", "text": "Hi." }], "usage": usage }),
    );
    assert_near(
        prices()
            .cached(0.2)
            .cache_write(2.5)
            .cost(reply.usage())
            .unwrap(),
        (200.0 + 200.0 + 1000.0 + 500.0) / 1e6,
    );

    let ledger = runner(&script().reply(reply))
        .run_with(&Shop::default(), &mut asked("Go."))
        .await
        .unwrap()
        .ledger;
    assert_eq!(ledger.cached_tokens().exact(), Some(1000));
    assert_eq!(ledger.reasoning_tokens().exact(), Some(30));
    assert_eq!(ledger.cost().exact(), None);
    assert_eq!(ledger.retry_share(), None);
}

#[tokio::test]
async fn limits_on_tokens_and_cost_stop_the_next_request() {
    let tokens = Budget {
        max_tokens: Some(2200),
        ..Budget::default()
    };
    let cost = |max| Budget {
        max_cost: Some(max),
        ..Budget::default()
    };
    let cases = [
        (tokens, script().usage(1000, 100), Limit::Tokens, 2),
        (tokens, script().usage(u64::MAX, u64::MAX), Limit::Tokens, 1),
        (cost(0.007), script().usage(1000, 100), Limit::Cost, 3),
        (cost(f64::NAN), script().usage(1000, 100), Limit::Cost, 0),
        (tokens, script(), Limit::UnknownUsage, 1),
    ];
    for (budget, script, limit, requests) in cases {
        let script = (0..9).fold(script, |script, _| script.call("track", A17));
        let runner = runner(&script).budget(budget).prices(prices());
        let report = runner
            .run_with(&Shop::default(), &mut asked("Go."))
            .await
            .unwrap();
        assert_eq!(report.ending, Ending::Limit(limit));
        assert_eq!(script.requests().len(), requests);
    }

    let error = runner(&script())
        .budget(cost(1.0))
        .run_with(&Shop::default(), &mut asked("Go."))
        .await
        .unwrap_err();
    assert!(matches!(error.kind(), RunErrorKind::Setup(message) if message.contains("prices")));
}

#[tokio::test]
async fn the_hit_rate_shows_a_broken_cache() {
    let cached = |read: u64, written: u64| {
        let usage = json!({ "input_tokens": 0, "output_tokens": 0,
            "cache_read_input_tokens": read, "cache_creation_input_tokens": written });
        let call = json!({ "type": "tool_use", "id": "t", "name": "track", "input": { "order_id": "A17" } });
        reply(
            Provider::Anthropic,
            &json!({ "content": [call], "usage": usage }),
        )
    };
    let budget = Budget {
        max_turns: 2,
        ..Budget::default()
    };
    for (second, rate, written, cost) in [
        (cached(1000, 0), 0.5, 1000, 2700.0),
        (cached(0, 1000), 0.0, 2000, 5000.0),
    ] {
        let script = script().reply(cached(0, 1000)).reply(second);
        let prices = prices().cached(0.2).cache_write(2.5);
        let runner = runner(&script).budget(budget).prices(prices);
        let shop = Shop::default();
        let report = runner.run_with(&shop, &mut asked("Go.")).await.unwrap();

        assert_eq!(report.ledger.cache_hit_rate(), Some(rate));
        assert_eq!(report.ledger.cache_write_tokens().exact(), Some(written));
        assert_near(report.ledger.cost().known, cost / 1e6);
        assert!(report.ledger.to_string().contains("cache hit rate: "));
    }
    assert_eq!(Ledger::new().cache_hit_rate(), None);
}

#[tokio::test]
async fn a_ledger_and_an_ending_can_be_stored() {
    let script = script()
        .usage(1000, 100)
        .error(overloaded())
        .call("refund", A17);
    let runner = runner(&script).prices(prices());
    let shop = Shop::default();
    let report = runner.run_with(&shop, &mut asked("Go.")).await.unwrap();

    let stored = json!(report.ledger);
    assert_eq!(stored["attempts"][1]["usage"]["input_tokens"], 1000);
    assert_eq!(stored["attempts"][1]["retry"], "error");
    assert_eq!(Ledger::deserialize(stored).unwrap(), report.ledger);

    let stored = json!(report.ending);
    assert_eq!(stored["type"], "approval");
    assert_eq!(Ending::deserialize(stored).unwrap(), report.ending);
    let limit = json!({ "type": "limit", "value": "repeated_turn" });
    assert_eq!(json!(Ending::Limit(Limit::RepeatedTurn)), limit);
}
