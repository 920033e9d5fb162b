//! Opening a connection to a server, and calling its tools.

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, DEFAULT_MRTR_MAX_ROUNDS, ErrorCode,
    InputRequiredResult, ProtocolVersion, RequestParamsMeta as _,
};
use rmcp::service::{ClientInitializeError, RunningService};
use rmcp::transport::IntoTransport;
use rmcp::{ClientLifecycleMode, Peer, RoleClient, ServiceError};
use serde_json::Value;

use super::progress::Subscribers;
use super::transport::Intercepted;
use super::{ConnectError, results};
use crate::{CallInfo, Content, ErrorKind, ToolError};

/// The pause before a call is continued with the state that the server sent.
const PAUSE_BETWEEN_ROUNDS: Duration = Duration::from_millis(100);

pub(super) struct Connection {
    pub(super) peer: Peer<RoleClient>,
    /// A connection that the application made has neither, since its own handler gets the reports.
    subscribers: Option<Arc<Subscribers>>,
    /// Dropping it closes the connection.
    _service: Option<RunningService<RoleClient, ()>>,
}

impl Connection {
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
        let transport = Intercepted {
            inner: transport.into_transport(),
            subscribers: subscribers.clone(),
        };
        match Box::pin(rmcp::serve_client_with_lifecycle((), transport, lifecycle)).await {
            Ok(service) => Ok(Self {
                peer: service.peer().clone(),
                subscribers: Some(subscribers),
                _service: Some(service),
            }),
            Err(error) if !starts_with_initialize && is_hang_up(&error) => {
                Err(ConnectError::ClosedAtDiscovery)
            }
            Err(error) => Err(ConnectError::failed(error)),
        }
    }

    pub(super) fn borrowed(peer: &Peer<RoleClient>) -> Self {
        Self {
            peer: peer.clone(),
            subscribers: None,
            _service: None,
        }
    }

    /// Dropping this future tells the server to cancel the call.
    pub(super) async fn call(
        &self,
        name: &str,
        arguments: Value,
        info: CallInfo,
    ) -> Result<Content, ToolError> {
        if self.peer.is_transport_closed() {
            let message =
                "The connection to this tool's server is closed, so the call did not run.";
            return Err(ToolError::unavailable(message).with_retryable(false));
        }
        let arguments = rmcp::model::object(arguments);
        let mut params = CallToolRequestParams::new(name.to_owned()).with_arguments(arguments);
        let subscription = self.subscribers.as_ref().map(|all| all.add(info));
        if let Some(subscription) = &subscription {
            params.set_progress_token(subscription.token.clone());
        }
        for _ in 0..DEFAULT_MRTR_MAX_ROUNDS {
            let response = self.peer.call_tool_once(params.clone()).await;
            match response.map_err(from_service_error)? {
                CallToolResponse::Complete(result) => return results::to_content(result),
                CallToolResponse::InputRequired(request) => {
                    params.request_state = Some(state_to_continue_with(request)?);
                }
                _ => return Err(unfinished("the server answered with a task")),
            }
            tokio::time::sleep(PAUSE_BETWEEN_ROUNDS).await;
        }
        Err(unfinished("the server kept asking to continue the call"))
    }
}

/// Whether the server left before any answer, or right after it refused `server/discover`.
fn is_hang_up(error: &ClientInitializeError) -> bool {
    match error {
        ClientInitializeError::ConnectionClosed(_) => true,
        ClientInitializeError::LegacyFallbackFailed { fallback, .. } => {
            is_hang_up(fallback)
                || matches!(**fallback, ClientInitializeError::TransportError { .. })
        }
        _ => false,
    }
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

fn from_service_error(error: ServiceError) -> ToolError {
    match error {
        // This code is about the model's own input. The text of any other can hold the server's secrets.
        ServiceError::McpError(error) if error.code == ErrorCode::INVALID_PARAMS => {
            ToolError::new(ErrorKind::InvalidArguments, error.message)
        }
        ServiceError::McpError(_) => ToolError::internal(error),
        _ => ToolError::unknown_outcome().with_source(error),
    }
}
