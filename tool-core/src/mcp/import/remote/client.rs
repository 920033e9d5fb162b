//! The HTTP client behind rmcp's transport.
//!
//! rmcp's own loses the status of a 400, 401, 403 or 503 in some responses, and only that says whether a call ran.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;

use futures_util::{StreamExt as _, TryStreamExt as _};
use http_body_util::{BodyExt as _, Limited};
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue, RETRY_AFTER};
use reqwest::{Body, Method, Response};
use rmcp::ErrorData;
use rmcp::model::{
    ClientJsonRpcMessage, ClientRequest, ErrorCode, JsonRpcMessage, ServerJsonRpcMessage,
    ServerResult,
};
use rmcp::transport::common::client_side_sse::BoxedSseResponse;
use rmcp::transport::streamable_http_client::{
    HttpStatusError, StreamableHttpClient, StreamableHttpPostResponse as Posted,
};
use sse_stream::SseStream;

use super::HttpError;
use super::endpoint::Endpoint;
use crate::mcp::import::{response, results};
use crate::net::Secrets;

/// The limit on one response, whether it is JSON or a stream of events.
const MAX_BODY_BYTES: usize = 16 << 20;

/// A server that answers with one of these has read the call, and so has not refused its session.
const ABOUT_THE_CALL: [ErrorCode; 2] = [ErrorCode::INVALID_PARAMS, ErrorCode::INTERNAL_ERROR];

const SESSION_ID: HeaderName = HeaderName::from_static("mcp-session-id");
const LAST_EVENT_ID: HeaderName = HeaderName::from_static("last-event-id");

#[derive(Clone)]
pub(super) struct Client(pub(super) Arc<Endpoint>);

impl StreamableHttpClient for Client {
    type Error = reqwest::Error;

    async fn post_message(
        &self,
        _: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        _: Option<String>,
        protocol: HashMap<HeaderName, HeaderValue>,
    ) -> Result<Posted, HttpError> {
        let mut headers = headers(protocol, session.as_deref())?;
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        let body = serde_json::to_vec(&message)?;
        let (response, secrets) = self.0.send(Method::POST, headers, body).await?;
        let status = response.status();
        let retry_after = header(&response, &RETRY_AFTER);
        let refused = HttpStatusError::new(status.as_u16(), retry_after).into();
        let request = match message {
            JsonRpcMessage::Request(request) => request,
            _ if status.is_success() => return Ok(Posted::Accepted),
            _ => return Err(refused),
        };
        if status.is_success() {
            return read_success(response, secrets).await;
        }
        if matches!(status.as_u16(), 401 | 403 | 429 | 503) {
            return Err(refused);
        }

        let error = match read_json(response, &secrets).await {
            // A result shows that the call ran, whatever the status says.
            Some(result @ JsonRpcMessage::Response(_)) => return Ok(Posted::Json(result, None)),
            Some(JsonRpcMessage::Error(message)) => Some(message.error),
            _ => None,
        };
        let is_about_session = session.is_some() && matches!(status.as_u16(), 400 | 404);
        let is_discovery = matches!(request.request, ClientRequest::DiscoverRequest(_));
        let error = match error {
            Some(error) if ABOUT_THE_CALL.contains(&error.code) => error,
            _ if is_about_session => return Err(HttpError::SessionExpired),
            Some(error) => error,
            // An error of the protocol makes rmcp go on with `initialize`, as an older server needs.
            None if is_discovery => ErrorData::invalid_request(refused.to_string(), None),
            None => return Err(refused),
        };
        let message = JsonRpcMessage::error(error, Some(request.id));
        Ok(Posted::Json(message, None))
    }

    /// Resumes a response that broke off. The stream for a server's own news is not opened, since nothing reads it.
    async fn get_stream(
        &self,
        _: Arc<str>,
        session: Option<Arc<str>>,
        last_event_id: Option<String>,
        _: Option<String>,
        protocol: HashMap<HeaderName, HeaderValue>,
    ) -> Result<BoxedSseResponse, HttpError> {
        // This error makes rmcp end the call as interrupted. After most others it would keep trying until the deadline.
        let give_up = HttpError::ServerDoesNotSupportSse;
        let Some(last_event_id) = last_event_id.and_then(|id| id.try_into().ok()) else {
            return Err(give_up);
        };
        let mut headers = headers(protocol, session.as_deref())?;
        headers.insert(LAST_EVENT_ID, last_event_id);
        match self.0.send(Method::GET, headers, Vec::new()).await {
            Ok((response, secrets)) if is_stream(&response) => Ok(events(response, secrets)),
            _ => Err(give_up),
        }
    }

    async fn delete_session(
        &self,
        _: Arc<str>,
        session: Arc<str>,
        _: Option<String>,
        protocol: HashMap<HeaderName, HeaderValue>,
    ) -> Result<(), HttpError> {
        let headers = headers(protocol, Some(&session))?;
        self.0.send(Method::DELETE, headers, Vec::new()).await?;
        Ok(())
    }
}

fn headers(
    protocol: HashMap<HeaderName, HeaderValue>,
    session: Option<&str>,
) -> io::Result<HeaderMap> {
    let mut headers = HeaderMap::from_iter(protocol);
    let accepted = HeaderValue::from_static("application/json, text/event-stream");
    headers.insert(ACCEPT, accepted);
    if let Some(session) = session {
        headers.insert(SESSION_ID, session.try_into().map_err(io::Error::other)?);
    }
    Ok(headers)
}

fn header(response: &Response, name: &HeaderName) -> Option<String> {
    let value = response.headers().get(name)?;
    value.to_str().ok().map(str::to_owned)
}

fn is_stream(response: &Response) -> bool {
    let media_type = header(response, &CONTENT_TYPE).unwrap_or_default();
    response.status().is_success() && media_type.to_lowercase().starts_with("text/event-stream")
}

async fn read_success(response: Response, secrets: Secrets) -> Result<Posted, HttpError> {
    let session = header(&response, &SESSION_ID);
    if is_stream(&response) {
        return Ok(Posted::Sse(events(response, secrets), session));
    }
    match read_json(response, &secrets).await {
        Some(message) => Ok(Posted::Json(message, session)),
        None => Err(HttpError::UnexpectedServerResponse(
            "it is not a whole MCP message of up to 16 MiB".into(),
        )),
    }
}

async fn read_json(response: Response, secrets: &Secrets) -> Option<ServerJsonRpcMessage> {
    let body = Limited::new(Body::from(response), MAX_BODY_BYTES);
    read(&body.collect().await.ok()?.to_bytes(), secrets)
}

/// rmcp takes events as text, so each message is written again after it has been read here.
fn events(response: Response, secrets: Secrets) -> BoxedSseResponse {
    let body = Limited::new(Body::from(response), MAX_BODY_BYTES).map_err(io::Error::other);
    let events = SseStream::new(body).map_ok(move |mut event| {
        let message = event.data.and_then(|data| read(data.as_bytes(), &secrets));
        event.data = message.and_then(|message| serde_json::to_string(&message).ok());
        event
    });
    events.boxed()
}

/// One message. If it is an error, the credentials that it repeats are hidden.
fn read(json: &[u8], secrets: &Secrets) -> Option<ServerJsonRpcMessage> {
    let mut message = response::parse(json)?;
    let is_error = match &mut message {
        JsonRpcMessage::Response(response) => {
            results::salvage(&mut response.result);
            matches!(&response.result, ServerResult::CallToolResult(result) if result.is_error == Some(true))
        }
        other => matches!(other, JsonRpcMessage::Error(_)),
    };
    if !is_error {
        return Some(message);
    }
    let hidden = secrets.hide_whole(&serde_json::to_string(&message).ok()?);
    response::parse(hidden.as_bytes())
}
