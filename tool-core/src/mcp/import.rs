//! Another MCP server's tools as ours.

use std::error::Error;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use rmcp::model::{CallToolRequestParams, ProtocolVersion};
use rmcp::service::RunningService;
use rmcp::transport::IntoTransport;
use rmcp::{ClientLifecycleMode, Peer, RoleClient, ServiceError};
use serde_json::Value;

use super::blocks;
use super::listing::{self, Namer};
use crate::text::{OneLine, shorten};
use crate::{BoxError, Content, DefinitionError, Tool, ToolError};

/// Turns an MCP server's tools into [`Tool`]s, so that validation and guards apply before a call leaves.
///
/// ```no_run
/// use tool_core::Registry;
/// use tool_core::mcp::Import;
/// use tool_core::mcp::rmcp::transport::TokioChildProcess;
///
/// # async fn example() -> Result<(), tool_core::BoxError> {
/// let server = TokioChildProcess::new(tokio::process::Command::new("./file-server"))?;
/// let registry = Registry::new(Import::new().connect(server).await?.all()?)?;
/// # Ok(()) }
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Import {
    timeout: Duration,
    trusts_hints: bool,
}

/// The tools of a server, and the reasons why any others could not be imported.
#[derive(Debug)]
#[non_exhaustive]
pub struct Imported<C = ()> {
    /// In the server's order. They keep the connection open.
    pub tools: Vec<Tool<C>>,
    /// One for each tool that was left out, such as for a schema that cannot be enforced. Each is also logged.
    pub skipped: Vec<DefinitionError>,
}

impl<C> Imported<C> {
    /// The tools, if none was left out.
    ///
    /// # Errors
    ///
    /// The first of [`skipped`](Self::skipped).
    pub fn all(self) -> Result<Vec<Tool<C>>, DefinitionError> {
        self.skipped.into_iter().next().map_or(Ok(self.tools), Err)
    }
}

impl Default for Import {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(60),
            trusts_hints: false,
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
    ///
    /// A server that lies can then have its calls repeated, and pass a policy that allows read-only tools.
    #[must_use]
    pub fn trust_hints(self) -> Self {
        Self {
            trusts_hints: true,
            ..self
        }
    }

    /// Connects over any rmcp transport and imports the tools. The connection closes when the last one is dropped.
    ///
    /// # Errors
    ///
    /// If the server does not give its whole list in time.
    pub async fn connect<C, E, A>(
        self,
        transport: impl IntoTransport<RoleClient, E, A>,
    ) -> Result<Imported<C>, ImportError>
    where
        E: Error + Send + Sync + 'static,
    {
        let preferred_versions = vec![ProtocolVersion::V_2026_07_28];
        let lifecycle = ClientLifecycleMode::Auto {
            preferred_versions,
            legacy_version: None,
        };
        self.in_time(Box::pin(async {
            let service = rmcp::serve_client_with_lifecycle((), transport, lifecycle)
                .await
                .map_err(ImportError::failed)?;
            self.import(Connection {
                peer: service.peer().clone(),
                _service: Some(service),
            })
            .await
        }))
        .await
    }

    /// Imports the tools over a connection that you made and keep open.
    ///
    /// # Errors
    ///
    /// As [`connect`](Self::connect).
    pub async fn from_peer<C>(self, peer: &Peer<RoleClient>) -> Result<Imported<C>, ImportError> {
        self.in_time(self.import(Connection {
            peer: peer.clone(),
            _service: None,
        }))
        .await
    }

    async fn in_time<T>(
        self,
        import: impl Future<Output = Result<T, ImportError>>,
    ) -> Result<T, ImportError> {
        tokio::time::timeout(self.timeout, import)
            .await
            .map_err(|_| ImportError::Timeout(self.timeout))?
    }

    async fn import<C>(self, connection: Connection) -> Result<Imported<C>, ImportError> {
        let entries = listing::fetch(&connection.peer).await?;
        let connection = Arc::new(connection);
        let (mut imported, mut namer) = (
            Imported {
                tools: Vec::new(),
                skipped: Vec::new(),
            },
            Namer::new(&entries),
        );
        for entry in &entries {
            // Lets the deadline end a list of costly schemas.
            tokio::task::yield_now().await;
            match self.tool(entry, &mut namer, &connection) {
                Ok(tool) => imported.tools.push(tool),
                Err(error) => {
                    tracing::warn!(target: "tool_core", reason = %brief(&error), "an MCP tool was not imported");
                    imported.skipped.push(error);
                }
            }
        }
        Ok(imported)
    }

    fn tool<'a, C>(
        self,
        entry: &'a Value,
        namer: &mut Namer<'a>,
        connection: &Arc<Connection>,
    ) -> Result<Tool<C>, DefinitionError> {
        let remote = entry["name"]
            .as_str()
            .ok_or_else(|| DefinitionError::new("", "the server gave it no name"))?;
        let name = namer
            .name(remote)
            .ok_or_else(|| DefinitionError::new(remote, "the server lists it twice"))?;
        let schema = entry
            .get("inputSchema")
            .ok_or_else(|| DefinitionError::new(remote, "it has no input schema"))?;
        let hints = &entry["annotations"];
        let texts = [&entry["description"], &entry["title"], &hints["title"]]
            .into_iter()
            .filter_map(Value::as_str);
        let description = texts
            .chain([remote])
            .find(|text| !text.trim().is_empty())
            .unwrap_or(&name);

        let (connection, remote) = (connection.clone(), remote.to_owned());
        let handler = move |arguments| connection.clone().call(remote.clone(), arguments);
        // Even a call with side effects has a deadline here, since a silent server must not hold up the host for good.
        let mut tool = Tool::dynamic(&name, description, schema, handler)?
            .for_context()
            .timeout(self.timeout);
        let says = |hint| self.trusts_hints && hints[hint] == true;
        if says("readOnlyHint") {
            tool = tool.read_only();
        } else if says("destructiveHint") {
            tool = tool.confirm();
        }
        Ok(if says("idempotentHint") {
            tool.idempotent()
        } else {
            tool
        })
    }
}

struct Connection {
    peer: Peer<RoleClient>,
    /// Dropping it closes the connection.
    _service: Option<RunningService<RoleClient, ()>>,
}

impl Connection {
    /// Dropping this future tells the server to cancel the call.
    async fn call(self: Arc<Self>, name: String, arguments: Value) -> Result<Content, ToolError> {
        if self.peer.is_transport_closed() {
            let message =
                "The connection to this tool's server is closed, so the call did not run.";
            return Err(ToolError::unavailable(message).with_retryable(false));
        }
        let params =
            CallToolRequestParams::new(name).with_arguments(rmcp::model::object(arguments));
        match self.peer.call_tool(params).await {
            Ok(result) => blocks::to_content(result),
            Err(error @ ServiceError::McpError(_)) => Err(ToolError::internal(error)),
            Err(error) => Err(ToolError::interrupted().with_source(error)),
        }
    }
}

/// Why a server's tools could not be listed.
#[derive(Debug)]
#[non_exhaustive]
pub enum ImportError {
    /// The handshake and the import together took longer than this.
    Timeout(Duration),
    /// The list is over 4096 tools, 1024 pages or 16 MiB.
    TooLong,
    /// The connection failed, or the server answered with an error or with nonsense.
    Failed(BoxError),
}

impl ImportError {
    pub(super) fn failed(cause: impl Into<BoxError>) -> Self {
        Self::Failed(cause.into())
    }
}

impl fmt::Display for ImportError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Timeout(timeout) => {
                write!(f, "the MCP server did not list its tools in {timeout:?}")
            }
            Self::TooLong => {
                f.write_str("the MCP server's list is over 4096 tools, 1024 pages or 16 MiB")
            }
            Self::Failed(cause) => {
                write!(f, "the MCP server did not list its tools: {}", brief(cause))
            }
        }
    }
}

impl Error for ImportError {}

/// One short line, for an error that holds a server's text.
fn brief(error: &dyn fmt::Display) -> String {
    OneLine(&shorten(&error.to_string(), 512)).to_string()
}
