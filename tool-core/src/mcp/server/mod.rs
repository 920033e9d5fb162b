//! A registry as an MCP server.

mod call_message;
mod caller;
mod flow;
mod handler;
mod http;
mod lanes;
mod numbers;
mod progress;
mod results;
mod schemas;
mod threads;
mod transport;
mod upload;

use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use rmcp::model::{Implementation, ServerCapabilities, ServerConfig};
use rmcp::service::{QuitReason, ServerInitializeError};
use rmcp::transport::StreamableHttpServerConfig;

pub use self::caller::Caller;
use self::flow::Throttled;
pub use self::http::HttpService;
use self::lanes::Lanes;
pub use self::transport::ServerTransport;
use crate::{BoxError, BoxFuture, Deferred, Registry, ToolError};

/// Offers a [`Registry`] to MCP clients. Every call passes the registry's validation and guards. Cloning is cheap.
///
/// ```no_run
/// use tool_core::mcp::Server;
/// use tool_core::{Registry, tool, tools};
///
/// #[tool(description = "Add two numbers.", read_only)]
/// fn add(a: i32, b: i32) -> i64 {
///     i64::from(a) + i64::from(b)
/// }
///
/// # async fn example() -> Result<(), tool_core::BoxError> {
/// Server::new(Registry::new(tools![add])?).serve_stdio().await?;
/// # Ok(()) }
/// ```
pub struct Server<C = ()>(Arc<ServerSettings<C>>);

struct ServerSettings<C> {
    registry: Registry<C>,
    context: ContextSource<C>,
    view: Option<Arc<ViewHook<C>>>,
    on_deferred: Option<Arc<DeferredHook<C>>>,
    info: ServerConfig,
    http: StreamableHttpServerConfig,
    shutdown_grace: Duration,
    lanes: Arc<Lanes>,
}

enum ContextSource<C> {
    Fixed(Arc<C>),
    PerRequest(Arc<ContextHook<C>>),
}

type ContextHook<C> = dyn Fn(Caller) -> BoxFuture<'static, Result<C, ToolError>> + Send + Sync;
type ViewHook<C> = dyn Fn(&Registry<C>, &C) -> Registry<C> + Send + Sync;
type DeferredHook<C> =
    dyn for<'a> Fn(&'a Deferred, &'a C) -> BoxFuture<'a, Result<(), BoxError>> + Send + Sync;

impl Server {
    /// A server for tools that take no context.
    pub fn new(registry: Registry) -> Self {
        Self::with_context(registry, ())
    }
}

impl<C: Send + Sync + 'static> Server<C> {
    /// A server whose calls all get this context.
    pub fn with_context(registry: Registry<C>, context: C) -> Self {
        Self::from_source(registry, ContextSource::Fixed(Arc::new(context)))
    }

    /// A server that builds a context for each request to list or call tools. An error refuses the request.
    ///
    /// ```
    /// # use tool_core::{Registry, ToolError, mcp::Server, tools};
    /// # struct User;
    /// # async fn sign_in(_: &str) -> Option<User> { None }
    /// # let registry = Registry::<User>::with_context(tools![])?;
    /// let server = Server::per_request(registry, |caller| async move {
    ///     let token = caller.header("authorization").unwrap_or_default();
    ///     sign_in(token).await.ok_or_else(|| ToolError::denied("Sign in first."))
    /// });
    /// # Ok::<(), tool_core::DefinitionError>(())
    /// ```
    pub fn per_request<F, R>(registry: Registry<C>, context: F) -> Self
    where
        F: Fn(Caller) -> R + Send + Sync + 'static,
        R: Future<Output = Result<C, ToolError>> + Send + 'static,
    {
        let hook: Arc<ContextHook<C>> = Arc::new(move |caller| Box::pin(context(caller)));
        Self::from_source(registry, ContextSource::PerRequest(hook))
    }

    fn from_source(registry: Registry<C>, context: ContextSource<C>) -> Self {
        let capabilities = ServerCapabilities::builder().enable_tools().build();
        let name = Implementation::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION"));
        Self(Arc::new(ServerSettings {
            registry,
            context,
            view: None,
            on_deferred: None,
            info: ServerConfig::new(capabilities).with_server_info(name),
            http: http::config(),
            shutdown_grace: Duration::from_secs(30),
            lanes: Arc::default(),
        }))
    }

    /// Sets the name and the version that clients show.
    #[must_use]
    pub fn named(self, name: &str, version: &str) -> Self {
        self.set(|settings| settings.info.server_info = Implementation::new(name, version))
    }

    /// Sets advice on using these tools, which a client may add to its prompt.
    #[must_use]
    pub fn instructions(self, instructions: impl Into<String>) -> Self {
        self.set(|settings| settings.info.instructions = Some(instructions.into()))
    }

    /// Answers each request from a view of the registry: the [tools](Registry::filter) that this caller may see, or
    /// the [scope](Registry::scoped) without which a `once` tool does not run.
    #[must_use]
    pub fn view(
        self,
        view: impl Fn(&Registry<C>, &C) -> Registry<C> + Send + Sync + 'static,
    ) -> Self {
        self.set(|settings| settings.view = Some(Arc::new(view)))
    }

    /// Sets the hook that stores a deferred call, for you to [resume](Registry::resume) later. Once it has
    /// succeeded, the client is told that the call is waiting. Without a hook, such a call is denied.
    #[must_use]
    pub fn on_deferred<F>(self, store: F) -> Self
    where
        F: for<'a> Fn(&'a Deferred, &'a C) -> BoxFuture<'a, Result<(), BoxError>>
            + Send
            + Sync
            + 'static,
    {
        self.set(|settings| settings.on_deferred = Some(Arc::new(store)))
    }

    /// Sets how long [shutting down](Self::shut_down) waits for calls with side effects: 30 s by default.
    #[must_use]
    pub fn shutdown_grace(self, grace: Duration) -> Self {
        self.set(|settings| settings.shutdown_grace = grace)
    }

    /// Serves one client over standard input and output, as [`serve`](Self::serve) does. Print nothing else there.
    ///
    /// # Errors
    ///
    /// As [`serve`](Self::serve).
    pub async fn serve_stdio(self) -> io::Result<()> {
        self.serve(rmcp::transport::io::stdio_pipes()).await
    }

    /// Serves one client over a socket, a pair of a reader and a writer, or any other rmcp transport, until it has
    /// left. Then it [shuts down](Self::shut_down).
    ///
    /// # Errors
    ///
    /// If the handshake fails.
    pub async fn serve<T, E, A>(self, transport: T) -> io::Result<()>
    where
        T: ServerTransport<E, A>,
        E: std::error::Error + Send + Sync + 'static,
    {
        // It gets lanes of its own, so that shutting down leaves alone the clones that serve other clients.
        let server = self.set(|settings| settings.lanes = Arc::default());
        let transport = Throttled::new(transport.open());
        let ended = match Box::pin(rmcp::serve_server(server.clone(), transport)).await {
            Ok(service) => match service.waiting().await {
                Ok(QuitReason::JoinError(error)) | Err(error) => Err(io::Error::other(error)),
                Ok(_) => Ok(()),
            },
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(io::Error::other(error)),
        };
        server.shut_down().await;
        ended
    }

    /// Refuses new calls, and waits for those that are running. Await this on a clone before an HTTP server's
    /// process exits, so that no handler is stopped midway.
    ///
    /// It waits 1 s for calls that are safe to repeat, and the [grace](Self::shutdown_grace) for any other.
    pub async fn shut_down(&self) {
        self.0.lanes.close(self.0.shutdown_grace).await;
    }

    fn set(self, change: impl FnOnce(&mut ServerSettings<C>)) -> Self {
        let old = &*self.0;
        let mut settings = ServerSettings {
            registry: old.registry.clone(),
            context: match &old.context {
                ContextSource::Fixed(context) => ContextSource::Fixed(context.clone()),
                ContextSource::PerRequest(hook) => ContextSource::PerRequest(hook.clone()),
            },
            view: old.view.clone(),
            on_deferred: old.on_deferred.clone(),
            info: old.info.clone(),
            http: old.http.clone(),
            shutdown_grace: old.shutdown_grace,
            lanes: old.lanes.clone(),
        };
        change(&mut settings);
        Self(Arc::new(settings))
    }
}

impl<C> Clone for Server<C> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<C> fmt::Debug for Server<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server")
            .field("registry", &self.0.registry)
            .finish_non_exhaustive()
    }
}
