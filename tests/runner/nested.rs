//! Tools that ask a model themselves.

use std::time::Duration;

use tool_core::runner::{Budget, Limit, Prices, Report, RunError};
use tool_core::{CallInfo, Ending, Provider, Registry, Runner, Script, tool, tools};

use crate::support::asked;

#[tool(description = "Never finish.")]
async fn hang() {
    std::future::pending::<()>().await;
}

#[tool(description = "Ask a colleague, and hand in the bill afterwards.")]
async fn consult(#[context] inner: &Runner, #[call] call: &CallInfo) -> Result<(), RunError> {
    let report = inner.run(&mut asked("Help.")).await?;
    call.add_ledger(&report.ledger);
    Ok(())
}

#[tool(description = "Ask a colleague who bills by the request.", timeout = Duration::from_secs(1))]
async fn delegate(#[context] inner: &Runner, #[call] call: &CallInfo) -> Result<(), RunError> {
    let _ = inner.run(&mut asked("Help.")).bill_to(call).await?;
    Ok(())
}

fn model(tokens: u64) -> Script {
    Script::new(Provider::OpenAiChat).usage(tokens, 0)
}

async fn run(tool: &str, inner: Script, budget: Budget) -> Report {
    let inner = Runner::new(inner, "m", Registry::new(tools![hang]).unwrap());
    let registry = Registry::with_context(tools![consult, delegate]).unwrap();
    let outer = Runner::new(model(10).call(tool, "{}").text("Done."), "m", registry)
        .prices(Prices::per_million(1.0, 1.0))
        .budget(budget);
    outer.run_with(&inner, &mut asked("Go.")).await.unwrap()
}

fn max_tokens(tokens: u64) -> Budget {
    Budget {
        max_tokens: Some(tokens),
        ..Budget::default()
    }
}

#[tokio::test]
async fn a_nested_runs_tokens_count_against_the_callers_limit() {
    for tool in ["consult", "delegate"] {
        let report = run(tool, model(1000).text("Sure."), max_tokens(500)).await;
        assert_eq!(report.ending, Ending::Limit(Limit::Tokens));

        let report = run(tool, model(1000).text("Sure."), max_tokens(5000)).await;
        assert_eq!(report.ledger.input_tokens().exact(), Some(1020));
        assert_eq!(report.ledger.runs(), 1);
        assert_eq!(report.ledger.successes(), 1);
    }
}

#[tokio::test]
async fn a_nested_run_is_billed_even_if_its_tool_times_out() {
    let report = run("delegate", model(1000).call("hang", "{}"), max_tokens(500)).await;
    assert_eq!(report.ending, Ending::Limit(Limit::Tokens));
}

#[tokio::test]
async fn a_nested_run_without_prices_cannot_slip_under_a_limit_on_cost() {
    let budget = Budget {
        max_cost: Some(1.0),
        ..Budget::default()
    };
    let report = run("delegate", model(1000).text("Sure."), budget).await;
    assert_eq!(report.ending, Ending::Limit(Limit::UnknownUsage));
}
