//! The tools, and the guards around them. The tenant comes from the request, so the model cannot choose it.

use std::path::Path;
use std::sync::Arc;

use tool_core::serde_json::json;
use tool_core::{
    BoxError, BoxFuture, Call, Decision, Next, Outcome, Registry, SqliteStore, Tool, ToolError,
    tool, tools,
};

use super::database::Database;

/// Sample data: each tenant with the tools of its plan.
pub const PLANS: [(&str, &[&str]); 2] = [
    ("teas", &["find_order", "pick_order", "refund"]),
    ("books", &["find_order", "pick_order"]),
];

/// Sample data: a tenant, an order, and how it was paid.
const ORDERS: [[&str; 3]; 2] = [
    ["teas", "A17", "4250 cents by card 4242424242424242"],
    ["books", "B42", "900 cents by card 5555555555554444"],
];

pub struct Tenant {
    pub name: &'static str,
    pub database: Arc<Database>,
}

#[tool(description = "Look up how an order was paid.", read_only)]
fn find_order(#[context] tenant: &Tenant, order_id: &str) -> Result<&'static str, ToolError> {
    let order = ORDERS
        .iter()
        .find(|[owner, id, _]| *owner == tenant.name && *id == order_id);
    let [.., payment] = order.ok_or_else(|| ToolError::failed("There is no such order."))?;
    Ok(payment)
}

#[tool(description = "Refund an order, wholly or in part.", confirm, once)]
fn refund(#[context] tenant: &Tenant, order_id: &str, cents: u32) -> Result<String, ToolError> {
    find_order(tenant, order_id)?;
    let row = (tenant.name, order_id, cents);
    let inserted = tenant
        .database
        .connection()
        .execute("INSERT INTO refunds VALUES (?, ?, ?)", row);
    inserted.map_err(ToolError::internal)?;
    Ok(format!("Refunded {cents} cents."))
}

pub fn registry(database: &Path) -> Result<Registry<Tenant>, BoxError> {
    let description = "Let the customer pick one of their orders on the screen.";
    let pick_order = Tool::external("pick_order", description, json!({ "type": "object" }))?;
    let tools = tools![find_order, refund, ..[pick_order.for_context()]];
    Ok(Registry::with_context(tools)?
        .identity(|tenant: &Tenant| tenant.name.to_owned())
        .once_store(SqliteStore::open(database)?)
        .approver_fn(|_, _| Decision::Defer)
        .wrap(audit_and_redact))
}

fn audit_and_redact<'a>(
    call: &'a Call,
    tenant: &'a Tenant,
    next: Next<'a, Tenant>,
) -> BoxFuture<'a, Outcome> {
    Box::pin(async move {
        let outcome = next.run(call).await;
        let row = [tenant.name, call.name(), call.arguments(), outcome.status()];
        let query = "INSERT INTO audit VALUES (?, ?, ?, ?)";
        if let Err(error) = tenant.database.connection().execute(query, row) {
            eprintln!("a call was not audited: {error}");
        }
        outcome.redact(hide_card_numbers)
    })
}

fn hide_card_numbers(text: &str) -> String {
    let mut hidden = text.to_owned();
    for number in text.split(|c: char| !c.is_ascii_digit()) {
        if number.len() >= 13 {
            hidden = hidden.replace(number, "[card]");
        }
    }
    hidden
}
