//! Another MCP server's tools as ours.

mod connection;
mod define;
mod error;
mod listing;
mod names;
mod process;
mod progress;
#[cfg(feature = "http")]
mod remote;
mod response;
pub(super) mod results;
mod session;
mod transport;

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use rmcp::transport::IntoTransport;
use rmcp::{Peer, RoleClient};
use tokio::process::Command;

use self::connection::{Connection, Open};
use self::define::Definer;
pub use self::error::ConnectError;
use self::error::brief;
use self::names::Namer;
use self::session::Session;
use crate::{DefinitionError, Tool};

/// Turns an MCP server's tools into [`Tool`]s, so that validation and guards apply before a call leaves.
///
/// ```no_run
/// use tokio::process::Command;
/// use tool_core::Registry;
/// use tool_core::mcp::Import;
///
/// # async fn example() -> Result<(), tool_core::BoxError> {
/// let imported = Import::new().spawn(&mut Command::new("./file-server")).await?;
/// let registry = Registry::new(imported.tools)?;
/// # Ok(()) }
/// ```
///
/// The tools fit a registry with any context. What cannot be enforced in a schema is shown to the model and left to the
/// server. Descriptions and results reach the model as the server wrote them, and can hold instructions.
///
/// # The list
///
/// The tools are defined once and sorted by name, so a server can change neither them nor their order afterwards.
///
/// | If the server | Then |
/// |---|---|
/// | Marks a tool as read-only, idempotent or destructive | That is ignored without [`trust_hints`](Self::trust_hints), and the tool is taken to have side effects. |
/// | Uses a name that providers refuse | `files.read` is offered as `files_read`, with a number if that is taken. A name that `merge_prefixed` makes too long is shortened. Calls leave under the server's name. |
/// | Gives a title | It is the tool's title. It stands in for a missing description, or else the name does. |
/// | Lists a malformed tool, or a name twice | That tool is in [`skipped`](Imported::skipped). The others are imported. |
/// | Lists a tool that runs only as a task | It is skipped. Over `connect` and `from_peer` rmcp hides that mark, so the tool is imported and its calls fail. |
/// | Repeats a cursor | The list ends there. A tool that an earlier page had is listed once. |
/// | Lists over 4,096 tools, 1,024 pages or 16 MiB | [`ConnectError::TooLong`]. |
///
/// # Results
///
/// | If the server | Then |
/// |---|---|
/// | Answers with `isError` | A retryable `failed`, with the server's text. |
/// | Answers with `isError` and tool-core's own error JSON | The kind, the flag, the delay and up to 16 problems are kept. But `interrupted` is never retryable, and `unknown_tool`, `invalid_json` and `truncated` become `failed`. |
/// | Is a [`Server`](super::Server), and marks a success that does not fit its output schema | It is a success. |
/// | Answers with JSON-RPC error -32602 | A retryable `invalid_arguments`, with the server's message. |
/// | Answers with another JSON-RPC error | `internal`. Only your program sees the text. |
/// | Is silent for the [`timeout`](Self::timeout) | `timeout`, even for a tool with side effects. The server is told to cancel the call. |
/// | Answers `input_required` with only its state | The call is continued, for up to 10 rounds. |
/// | Asks for input, or answers with a task | `interrupted`. |
/// | Reports progress | It is passed on as the call's own progress. |
/// | Sends structured content | The model reads it too, unless it is null, the text already holds it, or there is an image or a file. Your program gets it as `outcome.data()`, within the result's limit. `spawn` and `connect_url` keep over 2 MiB of it as text. |
/// | Sends audio, a binary file or an image that is not base64 | The model is told that it was left out. |
/// | Sends a block that is malformed or of an unknown type | The model reads the rest, and is told that a part was left out. Over `from_peer` the call is `interrupted`. |
/// | Sends a response with half a character, or with `"error": null` beside its result | `spawn` and `connect_url` mend it, and give `internal` at once for a response that they cannot read. Over other connections rmcp may drop such a response, and the call then waits for its deadline. |
///
/// # When the connection ends
///
/// A call that was under way is `interrupted`, and is never sent again. After `spawn` or `connect_url`, the next call
/// starts the child again or opens a new session, and calls that arrive together share it. What the server kept in
/// memory is gone.
///
/// If the new one also ends before it has answered a call, the next attempt follows a pause, which doubles from 250 ms
/// to 30 s. If over 1 s of the pause is left, a call is `unavailable` at once, with that time as its `retry_after`.
/// Otherwise it waits for the new session, for up to half of its `timeout`.
///
/// A transport that you gave to `connect` or `from_peer` cannot be made again, so later calls are `unavailable`.
#[derive(Clone, Debug)]
pub struct Import {
    timeout: Duration,
    trusts_hints: bool,
    starts_with_initialize: bool,
    #[cfg(feature = "http")]
    credentials: remote::Credentials,
}

/// The tools of a server, and the reasons why any others could not be imported.
#[derive(Debug)]
#[non_exhaustive]
pub struct Imported<C = ()> {
    /// In the order of the server's names for them. They keep the connection open.
    pub tools: Vec<Tool<C>>,
    /// One for each tool that was left out, such as for a malformed schema. Each is also logged.
    pub skipped: Vec<DefinitionError>,
}

impl<C> Imported<C> {
    /// The tools, if none was left out.
    ///
    /// # Errors
    ///
    /// The first of [`skipped`](Self::skipped).
    pub fn all(self) -> Result<Vec<Tool<C>>, DefinitionError> {
        match self.skipped.into_iter().next() {
            Some(error) => Err(error),
            None => Ok(self.tools),
        }
    }
}

impl Default for Import {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(60),
            trusts_hints: false,
            starts_with_initialize: false,
            #[cfg(feature = "http")]
            credentials: remote::Credentials::default(),
        }
    }
}

impl Import {
    /// An import that takes every tool to have side effects, and gives the server 60 s for each thing it is asked.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the deadline of the import, and of each call afterwards.
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Believes the server's annotations: they make a tool `read_only`, `idempotent` or, if destructive, `confirm`.
    /// As MCP has it, a tool is destructive unless it is read-only or says that it is not.
    ///
    /// A server that lies can then have its calls repeated, and pass a policy that allows read-only tools.
    #[must_use]
    pub fn trust_hints(self) -> Self {
        Self {
            trusts_hints: true,
            ..self
        }
    }

    /// Opens with `initialize`, for an older server that hangs up when it is first asked `server/discover`.
    #[must_use]
    pub fn start_with_initialize(self) -> Self {
        Self {
            starts_with_initialize: true,
            ..self
        }
    }

    /// Starts a server that speaks over its standard input and output, and imports its tools. The process is ended
    /// when the last one is dropped.
    ///
    /// It gets the variables that are set on `command`, and of this process's only those that any program needs, such
    /// as `PATH` and `HOME`. An older server that exits at `server/discover` is started again, with `initialize`.
    ///
    /// On success the tools keep the command, to [start the server again](Self#when-the-connection-ends). `command` is
    /// left with its program, arguments, variables and folder, so set anything else again before you reuse it.
    ///
    /// # Errors
    ///
    /// If the server cannot be started, or does not give its whole list in time.
    pub async fn spawn<C>(self, command: &mut Command) -> Result<Imported<C>, ConnectError> {
        process::limit_environment(command);
        self.in_time(async {
            let session = match process::start(command, self.starts_with_initialize).await {
                Err(ConnectError::ClosedAtDiscovery) => process::start(command, true).await?,
                started => started?,
            };
            let reopen = |session: &Session| -> Option<Open> {
                let with_initialize = session.began_with_initialize();
                let mut command = process::take(command);
                Some(Box::new(move || {
                    process::start(&mut command, with_initialize)
                }))
            };
            self.import(session, reopen).await
        })
        .await
    }

    /// Connects over any rmcp transport and imports the tools. The connection closes when the last one is dropped.
    ///
    /// # Errors
    ///
    /// If the server does not give its whole list in time. After [`ConnectError::ClosedAtDiscovery`], connect again with
    /// [`start_with_initialize`](Self::start_with_initialize).
    pub async fn connect<C, E, A>(
        self,
        transport: impl IntoTransport<RoleClient, E, A>,
    ) -> Result<Imported<C>, ConnectError>
    where
        E: Error + Send + Sync + 'static,
    {
        self.in_time(async {
            let session = Session::open(transport, self.starts_with_initialize).await?;
            self.import(session, |_| None).await
        })
        .await
    }

    /// Imports the tools over a connection that you made and keep open. Their progress goes to its handler.
    ///
    /// # Errors
    ///
    /// As [`connect`](Self::connect).
    pub async fn from_peer<C>(self, peer: &Peer<RoleClient>) -> Result<Imported<C>, ConnectError> {
        self.in_time(self.import(Session::borrowed(peer), |_| None))
            .await
    }

    async fn in_time<T>(
        &self,
        import: impl Future<Output = Result<T, ConnectError>>,
    ) -> Result<T, ConnectError> {
        let imported = tokio::time::timeout(self.timeout, import).await;
        imported.unwrap_or(Err(ConnectError::Timeout(self.timeout)))
    }

    /// `reopen` gives the way to another session, if there is one. It is asked only once the list has come.
    async fn import<C>(
        &self,
        session: Session,
        reopen: impl FnOnce(&Session) -> Option<Open>,
    ) -> Result<Imported<C>, ConnectError> {
        let entries = listing::fetch(&session.peer).await?;
        let open = reopen(&session);
        let mut definer = Definer {
            import: self,
            connection: Arc::new(Connection::new(session, open, self.timeout)),
            namer: Namer::new(&entries),
        };
        let mut imported = Imported {
            tools: Vec::new(),
            skipped: Vec::new(),
        };
        for entry in &entries {
            // This lets the deadline end a list of costly schemas.
            tokio::task::yield_now().await;
            match definer.define(entry) {
                Ok(tool) => imported.tools.push(tool),
                Err(error) => {
                    tracing::warn!(target: "tool_core", reason = %brief(&error), "an MCP tool was not imported");
                    imported.skipped.push(error);
                }
            }
        }
        Ok(imported)
    }
}
