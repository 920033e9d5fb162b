//! A lead analyst who puts questions to a researcher, who writes SQL. The lead ends in a typed finding.

use std::sync::Mutex;

use rusqlite::Connection;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::types::ValueRef;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use tool_core::runner::{Budget, Report};
use tool_core::transport::Transport;
use tool_core::{BoxError, CallInfo, Conversation, Registry, Runner, Tool, ToolError, tool, tools};

const MAX_ROWS: usize = 200;
/// A query is stopped after so many steps of SQLite's machine.
const MAX_STEPS: i32 = 10_000_000;

const SHOP: &str = "
    CREATE TABLE orders (id INTEGER PRIMARY KEY, region TEXT, cents INTEGER);
    INSERT INTO orders VALUES (1, 'north', 1200), (2, 'south', 800), (3, 'north', 4300);";

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
pub struct Finding {
    /// One sentence that answers the question.
    pub summary: String,
    /// The figure that it rests on.
    pub cents: i64,
}

/// A database that can only be read, and in which no query runs for long.
fn open_shop() -> rusqlite::Result<Connection> {
    let database = Connection::open_in_memory()?;
    database.execute_batch(SHOP)?;
    database.authorizer(Some(|context: AuthContext<'_>| match context.action {
        AuthAction::Select | AuthAction::Read { .. } | AuthAction::Function { .. } => {
            Authorization::Allow
        }
        _ => Authorization::Deny,
    }))?;
    database.progress_handler(MAX_STEPS, Some(|| true))?;
    Ok(database)
}

/// What the tools of both models share.
struct Desk {
    database: Mutex<Connection>,
    researcher: Runner<Self>,
}

#[tool(
    description = "Runs one SQLite SELECT on orders(id, region, cents).",
    read_only,
    show_errors
)]
fn query(#[context] desk: &Desk, sql: &str) -> Result<Vec<Vec<Value>>, BoxError> {
    let database = desk.database.lock().map_err(|_| "the database is closed")?;
    let mut statement = database.prepare(sql)?;
    let columns = 0..statement.column_count();
    let rows = statement.query_map([], |row| {
        columns
            .clone()
            .map(|column| row.get_ref(column).map(cell))
            .collect()
    })?;
    let rows: Vec<_> = rows.take(MAX_ROWS + 1).collect::<Result<_, _>>()?;
    if rows.len() > MAX_ROWS {
        return Err(
            format!("There are over {MAX_ROWS} rows. Aggregate them, or add a LIMIT.").into(),
        );
    }
    Ok(rows)
}

fn cell(value: ValueRef<'_>) -> Value {
    match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => number.into(),
        ValueRef::Real(number) => number.into(),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => String::from_utf8_lossy(bytes).into(),
    }
}

#[tool(
    description = "Asks a researcher one question about the orders.",
    read_only
)]
async fn research(
    #[context] desk: &Desk,
    #[call] call: &CallInfo,
    question: &str,
) -> Result<String, ToolError> {
    let mut conversation = Conversation::new();
    conversation.user(question);
    let run = desk
        .researcher
        .run_with(desk, &mut conversation)
        .bill_to(call);
    let report = run.await.map_err(ToolError::internal)?;
    let no_answer =
        || ToolError::failed(format!("The researcher has no answer: {}.", report.ending));
    report.answer().map(str::to_owned).ok_or_else(no_answer)
}

/// Answers a question with the first model, or with the second if the first fails.
pub async fn analyse(
    first: (impl Transport + Clone + 'static, &str),
    second: (impl Transport + Clone + 'static, &str),
    question: &str,
) -> Result<Report, BoxError> {
    let runner = |registry| {
        Runner::new(first.0.clone(), first.1, registry).fallback(second.0.clone(), second.1)
    };
    let desk = Desk {
        database: Mutex::new(open_shop()?),
        researcher: runner(Registry::with_context(tools![query])?),
    };

    let submit =
        Tool::output::<Finding>("submit", "Gives the finding, once the figures are known.");
    let budget = Budget {
        max_tokens: Some(50_000),
        ..Budget::default()
    };
    let lead = runner(Registry::with_context([research::tool(), submit])?).budget(budget);

    let mut conversation = Conversation::new();
    conversation.user(question);
    Ok(lead.run_with(&desk, &mut conversation).await?)
}
