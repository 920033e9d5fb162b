//! One route. A client posts a message or a decision, and gets the run's events as they happen.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use axum::extract::{Path, State};
use axum::http::header::AUTHORIZATION;
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use axum::response::sse::{self, Sse};
use axum::routing::post;
use axum::{Json, Router};
use serde::Deserialize;
use tokio::sync::mpsc::{self, UnboundedSender};
use tokio_stream::wrappers::UnboundedReceiverStream;
use tool_core::transport::Transport;
use tool_core::{BoxError, Decision, Ending, Runner};

use super::database::Database;
use super::shop::{self, PLANS, Tenant};

struct Service {
    /// Each tenant with a runner that offers its tools.
    tenants: HashMap<&'static str, (Tenant, Runner<Tenant>)>,
    /// The conversations that have a run under way. A second run would overwrite the first one's turns.
    busy: Mutex<HashSet<(&'static str, String)>>,
}

/// `call` is the id of a waiting call, from the event that ended the last run.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Posted {
    Message { text: String },
    Approve { call: String },
    Deny { call: String, reason: String },
    Answer { call: String, text: String },
}

type Events = UnboundedSender<Result<sse::Event, axum::Error>>;

pub fn router(
    transport: impl Transport + 'static,
    model: &str,
    path: &std::path::Path,
) -> Result<Router, BoxError> {
    let transport = Arc::new(transport);
    let database = Arc::new(Database::open(path)?);
    let registry = shop::registry(path)?;
    let mut tenants = HashMap::new();
    for (name, tools) in PLANS {
        let runner = Runner::new(transport.clone(), model, registry.only(tools)?);
        let runner = runner.request(|request| request.stream(true));
        let database = database.clone();
        tenants.insert(name, (Tenant { name, database }, runner));
    }
    let busy = Mutex::default();
    let router = Router::new().route("/conversations/{id}", post(handle));
    Ok(router.with_state(Arc::new(Service { tenants, busy })))
}

async fn handle(
    State(service): State<Arc<Service>>,
    Path(id): Path<String>,
    headers: HeaderMap,
    Json(posted): Json<Posted>,
) -> Result<impl IntoResponse, StatusCode> {
    let tenant = service
        .authenticate(&headers)
        .ok_or(StatusCode::UNAUTHORIZED)?;
    if !service.busy.lock().unwrap().insert((tenant, id.clone())) {
        return Err(StatusCode::CONFLICT);
    }
    let (events, receiver) = mpsc::unbounded_channel();
    // axum drops a handler when its client disconnects. In a task of its own, a refund is never stopped midway.
    tokio::spawn(async move {
        let last = match service.run(tenant, &id, posted, &events).await {
            Ok(ending) => sse::Event::default().event("ending").json_data(ending),
            Err(error) => {
                eprintln!("a run of {tenant} failed: {error}");
                Ok(sse::Event::default().event("error").data("The run failed."))
            }
        };
        service.busy.lock().unwrap().remove(&(tenant, id));
        let _ = events.send(last);
    });
    Ok(Sse::new(UnboundedReceiverStream::new(receiver)))
}

impl Service {
    /// Stands in for your authentication: the token is the tenant's name.
    fn authenticate(&self, headers: &HeaderMap) -> Option<&'static str> {
        let header = headers.get(AUTHORIZATION)?.to_str().ok()?;
        let (tenant, _) = self.tenants.get(header.strip_prefix("Bearer ")?)?;
        Some(tenant.name)
    }

    async fn run(
        &self,
        tenant: &str,
        id: &str,
        posted: Posted,
        events: &Events,
    ) -> Result<Ending, BoxError> {
        let (tenant, runner) = &self.tenants[tenant];
        let mut conversation = tenant.database.load(tenant.name, id)?;
        let decided = match posted {
            Posted::Message { text } => {
                conversation.user(text);
                // After a crash, the stored message is how a repeated `once` call is recognised.
                tenant.database.save(tenant.name, id, &conversation)?;
                None
            }
            Posted::Approve { call } => Some((call, Decision::Allow)),
            Posted::Deny { call, reason } => Some((call, Decision::deny(reason))),
            Posted::Answer { call, text } => Some((call, Decision::answer(text))),
        };

        let mut run = runner
            .run_with(tenant, &mut conversation)
            .on_event(|event| {
                let _ = events.send(sse::Event::default().json_data(event));
            });
        if let Some((call_id, decision)) = decided {
            let call = run
                .conversation()
                .waiting()
                .find(|call| call.id() == call_id)
                .cloned();
            run = run.decide(&call.ok_or("the call is not waiting")?, decision);
        }
        loop {
            let stepped = run.step().await;
            tenant.database.save(tenant.name, id, run.conversation())?;
            if let Some(report) = stepped? {
                return Ok(report.ending);
            }
        }
    }
}
