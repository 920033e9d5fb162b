//! Another MCP server's tools as ours.

mod connection;
mod define;
mod error;
mod listing;
mod names;
mod process;
mod progress;
mod response;
pub(super) mod results;
mod transport;

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use rmcp::transport::IntoTransport;
use rmcp::{Peer, RoleClient};
use tokio::process::Command;

use self::connection::Connection;
use self::define::Definer;
pub use self::error::ConnectError;
use self::error::brief;
use self::names::Namer;
use self::process::Transcript;
use super::lines::Lines;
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
#[derive(Clone, Copy, Debug)]
pub struct Import {
    timeout: Duration,
    trusts_hints: bool,
    starts_with_initialize: bool,
}

/// The tools of a server, and the reasons why any others could not be imported.
#[derive(Debug)]
#[non_exhaustive]
pub struct Imported<C = ()> {
    /// In the server's order. They keep the connection open.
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
    /// # Errors
    ///
    /// If the server cannot be started, or does not give its whole list in time.
    pub async fn spawn<C>(self, command: &mut Command) -> Result<Imported<C>, ConnectError> {
        process::limit_environment(command);
        self.in_time(async {
            match self.spawn_once(command).await {
                Err(ConnectError::ClosedAtDiscovery) => {
                    self.start_with_initialize().spawn_once(command).await
                }
                imported => imported,
            }
        })
        .await
    }

    /// Connects over any rmcp transport and imports the tools. The connection closes when the last one is dropped.
    ///
    /// # Errors
    ///
    /// If the server does not give its whole list in time.
    pub async fn connect<C, E, A>(
        self,
        transport: impl IntoTransport<RoleClient, E, A>,
    ) -> Result<Imported<C>, ConnectError>
    where
        E: Error + Send + Sync + 'static,
    {
        self.in_time(async {
            let connection = Connection::open(transport, self.starts_with_initialize).await?;
            self.import(connection, None).await
        })
        .await
    }

    /// Imports the tools over a connection that you made and keep open. Their progress goes to its handler.
    ///
    /// # Errors
    ///
    /// As [`connect`](Self::connect).
    pub async fn from_peer<C>(self, peer: &Peer<RoleClient>) -> Result<Imported<C>, ConnectError> {
        self.in_time(self.import(Connection::borrowed(peer), None))
            .await
    }

    async fn spawn_once<C>(self, command: &mut Command) -> Result<Imported<C>, ConnectError> {
        let transcript = Transcript::new();
        let pipes = process::spawn(command, transcript.clone());
        let (output, input) = pipes.map_err(ConnectError::failed)?;
        let transport = Lines::new(output, input, response::parse);
        let connection = Connection::open(transport, self.starts_with_initialize).await?;
        self.import(connection, Some(transcript)).await
    }

    async fn in_time<T>(
        self,
        import: impl Future<Output = Result<T, ConnectError>>,
    ) -> Result<T, ConnectError> {
        let imported = tokio::time::timeout(self.timeout, import).await;
        imported.unwrap_or(Err(ConnectError::Timeout(self.timeout)))
    }

    async fn import<C>(
        self,
        connection: Connection,
        transcript: Option<Transcript>,
    ) -> Result<Imported<C>, ConnectError> {
        let entries = listing::fetch(&connection.peer).await?;
        let mut definer = Definer {
            import: self,
            connection: Arc::new(connection),
            namer: Namer::new(&entries),
            task_tools: transcript
                .map(Transcript::into_task_tools)
                .unwrap_or_default(),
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
