//! One session with a server: its handshake, its calls, and what its failures mean.

use std::error::Error;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, DEFAULT_MRTR_MAX_ROUNDS, ErrorCode,
    InputRequiredResult, ProtocolVersion, RequestParamsMeta as _,
};
use rmcp::service::{ClientInitializeError, RunningService};
use rmcp::transport::{DynamicTransportError, IntoTransport};
use rmcp::{ClientLifecycleMode, Peer, RoleClient, ServiceError};

use super::process::Process;
use super::progress::Subscribers;
use super::transport::Intercepted;
use super::{ConnectError, results};
use crate::{CallInfo, Content, ErrorKind, ToolError};

/// The pause before a call is continued with the state that the server sent.
const PAUSE_BETWEEN_ROUNDS: Duration = Duration::from_millis(100);

pub(super) struct Session {
    pub(super) peer: Peer<RoleClient>,
    pub(super) process: Option<Process>,
    has_ended: Arc<AtomicBool>,
    has_answered: AtomicBool,
    /// A connection that the application made has neither, since its own handler gets the reports.
    subscribers: Option<Arc<Subscribers>>,
    /// Dropping it closes the connection.
    _service: Option<RunningService<RoleClient, ()>>,
}

pub(super) enum Failure {
    /// The session was over before the call reached it, so the call may go to another.
    Stale,
    Other(ToolError),
}

impl Session {
    pub(super) async fn open<E, A>(
        transport: impl IntoTransport<RoleClient, E, A>,
        starts_with_initialize: bool,
    ) -> Result<Self, ConnectError>
    where
        E: Error + Send + Sync + 'static,
    {
        let lifecycle = if starts_with_initialize {
            ClientLifecycleMode::Initialize
        } else {
            ClientLifecycleMode::Auto {
                preferred_versions: vec![ProtocolVersion::V_2026_07_28],
                legacy_version: None,
            }
        };
        let subscribers = Arc::<Subscribers>::default();
        let has_ended = Arc::<AtomicBool>::default();
        let transport = Intercepted {
            inner: transport.into_transport(),
            subscribers: subscribers.clone(),
            has_ended: has_ended.clone(),
        };
        let opened = Box::pin(rmcp::serve_client_with_lifecycle((), transport, lifecycle)).await;
        let service = opened.map_err(|error| from_handshake(error, starts_with_initialize))?;
        Ok(Self {
            peer: service.peer().clone(),
            process: None,
            has_ended,
            has_answered: AtomicBool::new(false),
            subscribers: Some(subscribers),
            _service: Some(service),
        })
    }

    pub(super) fn borrowed(peer: &Peer<RoleClient>) -> Self {
        Self {
            peer: peer.clone(),
            process: None,
            has_ended: Arc::default(),
            has_answered: AtomicBool::new(false),
            subscribers: None,
            _service: None,
        }
    }

    /// rmcp hears late of an end, and a call that was sent meanwhile would count as one that may have run.
    pub(super) fn is_over(&self) -> bool {
        self.has_ended.load(Ordering::Relaxed)
            || self.peer.is_transport_closed()
            || self.process.as_ref().is_some_and(Process::has_exited)
    }

    /// Keeps new calls from it. Those that are under way go on.
    pub(super) fn give_up(&self) {
        self.has_ended.store(true, Ordering::Relaxed);
    }

    pub(super) fn has_answered(&self) -> bool {
        self.has_answered.load(Ordering::Relaxed)
    }

    pub(super) fn began_with_initialize(&self) -> bool {
        let info = self.peer.peer_info();
        info.is_some_and(|info| info.protocol_version.has_initialize())
    }

    pub(super) async fn call(
        &self,
        params: &mut CallToolRequestParams,
        info: &CallInfo,
    ) -> Result<Content, Failure> {
        let subscription = self.subscribers.as_ref().map(|all| all.add(info.clone()));
        if let Some(subscription) = &subscription {
            params.set_progress_token(subscription.token.clone());
        }
        for round in 0..DEFAULT_MRTR_MAX_ROUNDS {
            let response = self.peer.call_tool_once(params.clone()).await;
            if matches!(response, Ok(_) | Err(ServiceError::McpError(_))) {
                self.has_answered.store(true, Ordering::Relaxed);
            }
            match response {
                Ok(CallToolResponse::Complete(result)) => return Ok(results::to_content(result)?),
                Ok(CallToolResponse::InputRequired(request)) => {
                    params.request_state = Some(state_to_continue_with(request)?);
                }
                Ok(_) => return Err(unfinished("the server answered with a task").into()),
                // The refusal of a later round does not undo the earlier ones.
                Err(ServiceError::TransportSend(error)) if round == 0 => {
                    return Err(from_transport(error));
                }
                Err(error) => return Err(from_service(error).into()),
            }
            tokio::time::sleep(PAUSE_BETWEEN_ROUNDS).await;
        }
        Err(unfinished("the server kept asking to continue the call").into())
    }
}

impl From<ToolError> for Failure {
    fn from(error: ToolError) -> Self {
        Self::Other(error)
    }
}

impl From<Failure> for ToolError {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Stale => not_run("refused the request"),
            Failure::Other(error) => error,
        }
    }
}

pub(super) fn not_run(why: &str) -> ToolError {
    ToolError::unavailable(format!(
        "This tool's server {why}, so the call did not run."
    ))
}

/// A server that asks only to be sent its state again needs nothing from a person.
fn state_to_continue_with(request: InputRequiredResult) -> Result<String, ToolError> {
    let asks_for_input = request
        .input_requests
        .is_some_and(|asked| !asked.is_empty());
    match request.request_state {
        Some(state) if !asks_for_input => Ok(state),
        _ => Err(unfinished(
            "the server asked for input, which nobody can give here",
        )),
    }
}

fn unfinished(cause: &'static str) -> ToolError {
    ToolError::unknown_outcome().with_source(cause)
}

fn from_service(error: ServiceError) -> ToolError {
    match error {
        // This code is about the model's own input. The text of any other can hold the server's secrets.
        ServiceError::McpError(error) if error.code == ErrorCode::INVALID_PARAMS => {
            ToolError::new(ErrorKind::InvalidArguments, error.message)
        }
        ServiceError::McpError(_) => ToolError::internal(error),
        _ => ToolError::unknown_outcome().with_source(error),
    }
}

/// What it means for a request that it could not be sent.
pub(super) fn from_transport(error: DynamicTransportError) -> Failure {
    let cause = error.error;
    #[cfg(feature = "http")]
    let cause = match cause.downcast() {
        Ok(http) => return super::remote::to_failure(*http),
        Err(other) => other,
    };
    match cause.downcast_ref().map(io::Error::kind) {
        Some(io::ErrorKind::BrokenPipe) => Failure::Stale,
        _ => ToolError::unknown_outcome().with_source(cause).into(),
    }
}

fn from_handshake(error: ClientInitializeError, started_with_initialize: bool) -> ConnectError {
    let (error, follows_discovery) = match error {
        ClientInitializeError::LegacyFallbackFailed { fallback, .. } => (*fallback, true),
        error => (error, false),
    };
    match error {
        ClientInitializeError::ConnectionClosed(_) if !started_with_initialize => {
            ConnectError::ClosedAtDiscovery
        }
        ClientInitializeError::TransportError { error, .. } => {
            if follows_discovery && error.error.is::<io::Error>() {
                ConnectError::ClosedAtDiscovery
            } else {
                ConnectError::unsent(from_transport(error))
            }
        }
        error => ConnectError::failed(error),
    }
}
