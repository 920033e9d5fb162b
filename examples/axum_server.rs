//! Tools behind an axum handler, with each request's user as the context. The model cannot choose whose orders it sees.
//!
//! `cargo run --features with-axum --example axum_server` serves on loopback, and prints a request to try.

use axum::extract::{FromRequestParts, State};
use axum::http::header::AUTHORIZATION;
use axum::http::request::Parts;
use axum::http::{HeaderValue, StatusCode};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::Value;
use tokio::net::TcpListener;
use tool_core::{
    BoxError, Call, DefinitionError, Definitions, Provider, Registry, ToolError, tool, tools,
};

const PROVIDER: Provider = Provider::OpenAiChat;

/// Sample data: each order with its owner.
const ORDERS: [(&str, u32); 3] = [("A17", 1), ("B42", 1), ("C03", 2)];

struct User {
    id: u32,
    is_staff: bool,
}

/// Stands in for your authentication.
impl<S: Sync> FromRequestParts<S> for User {
    type Rejection = StatusCode;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Result<Self, StatusCode> {
        match request
            .headers
            .get(AUTHORIZATION)
            .map(HeaderValue::as_bytes)
        {
            Some(b"Bearer customer") => Ok(Self {
                id: 1,
                is_staff: false,
            }),
            Some(b"Bearer staff") => Ok(Self {
                id: 2,
                is_staff: true,
            }),
            _ => Err(StatusCode::UNAUTHORIZED),
        }
    }
}

#[tool(description = "List the user's own orders.", read_only)]
fn my_orders(#[context] user: &User) -> Vec<&'static str> {
    ORDERS
        .into_iter()
        .filter(|&(_, owner)| owner == user.id)
        .map(|(id, _)| id)
        .collect()
}

#[tool(description = "Cancel any customer's order.")]
fn cancel_order(#[context] user: &User, order_id: &str) -> Result<String, ToolError> {
    let (id, _) = ORDERS
        .iter()
        .find(|(id, _)| *id == order_id)
        .ok_or_else(|| ToolError::failed("No such order."))?;
    Ok(format!("User {} cancelled {id}.", user.id))
}

/// What this user's model is offered, which is also all that it can run.
fn offered(registry: &Registry<User>, user: &User) -> Registry<User> {
    registry.filter(|tool| user.is_staff || tool.is_read_only())
}

async fn list(State(registry): State<Registry<User>>, user: User) -> Json<Definitions> {
    Json(offered(&registry, &user).definitions(PROVIDER))
}

#[derive(Deserialize)]
struct Posted {
    id: String,
    name: String,
    /// JSON text, as the model wrote it.
    arguments: String,
}

async fn call(
    State(registry): State<Registry<User>>,
    user: User,
    Json(posted): Json<Posted>,
) -> Result<Json<Vec<Value>>, StatusCode> {
    let call = Call::new(posted.id, posted.name, posted.arguments);
    // axum drops a handler when its client disconnects. In a task of its own, a tool is never stopped midway.
    let running =
        tokio::spawn(async move { offered(&registry, &user).dispatch_with(&user, &call).await });
    let outcome = running
        .await
        .map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)?;
    Ok(Json(PROVIDER.results(&[outcome])))
}

pub(crate) fn router() -> Result<Router, DefinitionError> {
    let registry = Registry::with_context(tools![my_orders, cancel_order])?;
    Ok(Router::new()
        .route("/tools", get(list))
        .route("/calls", post(call))
        .with_state(registry))
}

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let body = r#"{"id":"call_1","name":"my_orders","arguments":"{}"}"#;
    println!(
        "curl http://{}/calls -H 'Authorization: Bearer customer' --json '{body}'",
        listener.local_addr()?
    );
    Ok(axum::serve(listener, router()?).await?)
}
