//! Keeping a session open for a server's tools.

use std::sync::Arc;
use std::time::Duration;

use rmcp::model::CallToolRequestParams;
use serde_json::Value;
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::error::brief;
use super::session::{Failure, Session, not_run};
use super::{ConnectError, listing};
use crate::{BoxFuture, CallInfo, Content, ErrorKind, ToolError};

/// The pause after a new session that answered nothing. It doubles with each further one.
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const MAX_PAUSE: Duration = Duration::from_secs(30);

/// A call sits out a pause of up to this long. Otherwise it is told when to come back.
const MAX_WAIT: Duration = Duration::from_secs(1);

/// A longer time could overflow the clock.
const MAX_PATIENCE: Duration = Duration::from_secs(24 * 60 * 60);

/// Starts a child again, or opens a new session.
pub(super) type Open = Box<dyn FnMut() -> BoxFuture<'static, Result<Session, ConnectError>> + Send>;

pub(super) enum Connection {
    /// The application gave the transport, so there is no way to make another.
    Given(Box<Session>),
    Own {
        reopener: Arc<Mutex<Reopener>>,
        /// Half of a call's deadline. A call that met its deadline here would count as one that may have run.
        patience: Duration,
    },
}

pub(super) struct Reopener {
    session: Arc<Session>,
    open: Open,
    timeout: Duration,
    /// When the last attempt to open a session ended.
    attempted: Instant,
    /// Why it failed.
    failure: Option<ToolError>,
    /// How long after it the next may begin.
    pause: Duration,
}

impl Connection {
    pub(super) fn new(session: Session, open: Option<Open>, timeout: Duration) -> Self {
        let Some(open) = open else {
            return Self::Given(Box::new(session));
        };
        let reopener = Reopener {
            session: Arc::new(session),
            open,
            timeout,
            attempted: Instant::now(),
            failure: None,
            pause: Duration::ZERO,
        };
        Self::Own {
            reopener: Arc::new(Mutex::new(reopener)),
            patience: (timeout / 2).min(MAX_PATIENCE),
        }
    }

    /// Dropping this future tells the server to cancel the call.
    pub(super) async fn call(
        &self,
        name: &str,
        arguments: Value,
        info: CallInfo,
    ) -> Result<Content, ToolError> {
        let arguments = rmcp::model::object(arguments);
        let mut params = CallToolRequestParams::new(name.to_owned()).with_arguments(arguments);
        let (reopener, deadline) = match self {
            Self::Given(session) if session.is_over() => return Err(closed()),
            Self::Given(session) => return Ok(session.call(&mut params, &info).await?),
            Self::Own { reopener, patience } => (reopener, Instant::now() + *patience),
        };
        let session = live_session(reopener, deadline).await?;
        match session.call(&mut params, &info).await {
            Err(Failure::Stale) => session.give_up(),
            answered => return Ok(answered?),
        }
        let session = live_session(reopener, deadline).await?;
        Ok(session.call(&mut params, &info).await?)
    }
}

/// Calls that find the session dead together share one attempt to replace it.
async fn live_session(
    reopener: &Arc<Mutex<Reopener>>,
    deadline: Instant,
) -> Result<Arc<Session>, ToolError> {
    let asked = Instant::now();
    let waiting = async {
        let mut reopener = reopener.clone().lock_owned().await;
        if !reopener.session.is_over() {
            return Ok(reopener.session.clone());
        }
        if let Some(failure) = &reopener.failure
            && reopener.attempted > asked
        {
            return Err(failure.clone());
        }
        // A task of its own lets a slow server finish starting after this call has given up.
        let reopening = tokio::spawn(async move { reopener.reopen().await });
        reopening.await.unwrap_or_else(|_| Err(down()))
    };
    let session = timeout_at(deadline, waiting).await;
    session.unwrap_or_else(|_| Err(down()))
}

impl Reopener {
    async fn reopen(&mut self) -> Result<Arc<Session>, ToolError> {
        let was_working = self.failure.is_none() && self.session.has_answered();
        if was_working || self.attempted.elapsed() > 2 * MAX_PAUSE {
            self.pause = Duration::ZERO;
        }
        let wait = self.pause.saturating_sub(self.attempted.elapsed());
        if wait > MAX_WAIT {
            let error = self.failure.clone().unwrap_or_else(down);
            let delay = error.retry_after().unwrap_or_default().max(wait);
            return Err(error.with_retry_after(delay));
        }
        sleep(wait).await;

        tracing::warn!(target: "tool_core", "the connection to an MCP server has ended, and is opened again");
        let opened = timeout(self.timeout, listed((self.open)())).await;
        let opened = opened.unwrap_or(Err(ConnectError::Timeout(self.timeout)));
        let opened = opened.map(Arc::new).map_err(not_opened);
        self.attempted = Instant::now();
        self.failure = opened.as_ref().err().cloned();
        let asked_for = self.failure.as_ref().and_then(ToolError::retry_after);
        let pause = (2 * self.pause).max(asked_for.unwrap_or_default());
        self.pause = pause.clamp(FIRST_PAUSE, MAX_PAUSE);
        self.session = opened?;
        Ok(self.session.clone())
    }
}

async fn listed(
    opening: BoxFuture<'static, Result<Session, ConnectError>>,
) -> Result<Session, ConnectError> {
    let session = opening.await?;
    // The tools stay as they were imported, but rmcp learns from the list which arguments also travel as headers.
    listing::fetch(&session.peer).await?;
    Ok(session)
}

/// Whatever went wrong, the call has not been sent.
fn not_opened(cause: ConnectError) -> ToolError {
    tracing::warn!(target: "tool_core", reason = %brief(&cause), "an MCP server could not be reached again");
    let error = match ToolError::find_in(&cause) {
        Some(refusal) if refusal.kind() != ErrorKind::Interrupted => refusal,
        other => match other.and_then(|error| error.retry_after()) {
            Some(delay) => down().with_retry_after(delay),
            None => down(),
        },
    };
    error.with_source(cause)
}

fn down() -> ToolError {
    not_run("is down")
}

fn closed() -> ToolError {
    not_run("is no longer connected").with_retryable(false)
}
