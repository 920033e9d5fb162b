//! A registry as an MCP server.

use std::borrow::Cow;
use std::pin::pin;
use std::sync::Arc;
use std::{fmt, io};

use rmcp::handler::server::common::reject_cursor;
use rmcp::model::{
    self, CacheScope, CallToolRequestParams, CallToolResponse, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, ToolAnnotations,
};
use rmcp::service::{QuitReason, RequestContext, ServerInitializeError};
use rmcp::transport::{IntoTransport, StreamableHttpServerConfig};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use tokio::sync::Semaphore;

use super::{Caller, blocks, http, numbers};
use crate::{BoxError, BoxFuture, Call, Deferred, ErrorKind, Outcome, Registry, Tool, ToolError};

/// How many calls run at once, on one connection or one HTTP endpoint.
const MAX_RUNNING: u16 = 1024;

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
pub struct Server<C = ()>(pub(super) Arc<Settings<C>>);

pub(super) struct Settings<C> {
    registry: Registry<C>,
    context: Source<C>,
    view: Option<Arc<View<C>>>,
    on_deferred: Option<Arc<Keep<C>>>,
    info: ServerConfig,
    pub(super) http: StreamableHttpServerConfig,
    running: Arc<Semaphore>,
}

enum Source<C> {
    Fixed(Arc<C>),
    PerRequest(Arc<Build<C>>),
}

type Build<C> = dyn Fn(Caller) -> BoxFuture<'static, Result<C, ToolError>> + Send + Sync;
type View<C> = dyn Fn(&Registry<C>, &C) -> Registry<C> + Send + Sync;
type Keep<C> =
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
        Self::from_source(registry, Source::Fixed(Arc::new(context)))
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
        Self::from_source(
            registry,
            Source::PerRequest(Arc::new(move |caller| Box::pin(context(caller)))),
        )
    }

    fn from_source(registry: Registry<C>, context: Source<C>) -> Self {
        let info = ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(
                env!("CARGO_PKG_NAME"),
                env!("CARGO_PKG_VERSION"),
            ));
        let running = Arc::new(Semaphore::new(MAX_RUNNING.into()));
        Self(Arc::new(Settings {
            registry,
            context,
            view: None,
            on_deferred: None,
            info,
            http: http::config(),
            running,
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
    pub fn on_deferred<F>(self, keep: F) -> Self
    where
        F: for<'a> Fn(&'a Deferred, &'a C) -> BoxFuture<'a, Result<(), BoxError>>
            + Send
            + Sync
            + 'static,
    {
        self.set(|settings| settings.on_deferred = Some(Arc::new(keep)))
    }

    /// Serves one client over standard input and output, as [`serve`](Self::serve) does. Print nothing else there.
    ///
    /// # Errors
    ///
    /// As [`serve`](Self::serve).
    pub async fn serve_stdio(self) -> io::Result<()> {
        self.serve(rmcp::transport::io::stdio_pipes()).await
    }

    /// Serves one client over any rmcp transport, until it has left and its calls have ended.
    ///
    /// # Errors
    ///
    /// If the handshake fails.
    pub async fn serve<T, E, A>(self, transport: T) -> io::Result<()>
    where
        T: IntoTransport<RoleServer, E, A>,
        E: std::error::Error + Send + Sync + 'static,
    {
        // A count of its own, so that shutting down leaves alone the clones that serve other clients.
        let server =
            self.set(|settings| settings.running = Arc::new(Semaphore::new(MAX_RUNNING.into())));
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
    pub async fn shut_down(&self) {
        let _all = self.0.running.acquire_many(MAX_RUNNING.into()).await;
        self.0.running.close();
    }

    pub(super) fn set(self, change: impl FnOnce(&mut Settings<C>)) -> Self {
        let old = &*self.0;
        let mut settings = Settings {
            registry: old.registry.clone(),
            context: match &old.context {
                Source::Fixed(context) => Source::Fixed(context.clone()),
                Source::PerRequest(build) => Source::PerRequest(build.clone()),
            },
            view: old.view.clone(),
            on_deferred: old.on_deferred.clone(),
            info: old.info.clone(),
            http: old.http.clone(),
            running: old.running.clone(),
        };
        change(&mut settings);
        Self(Arc::new(settings))
    }

    /// The registry and the context that answer this request.
    async fn admit(
        &self,
        request: RequestContext<RoleServer>,
    ) -> Result<(Cow<'_, Registry<C>>, Arc<C>), ToolError> {
        let Settings {
            registry,
            context,
            view,
            ..
        } = &*self.0;
        let context = match context {
            Source::Fixed(context) => context.clone(),
            Source::PerRequest(build) => {
                Arc::new(build(Caller(request)).await.inspect_err(log_hidden_cause)?)
            }
        };
        Ok((
            view.as_ref().map_or(Cow::Borrowed(registry), |view| {
                Cow::Owned(view(registry, &context))
            }),
            context,
        ))
    }

    async fn answer(
        &self,
        call: &Call,
        request: RequestContext<RoleServer>,
    ) -> Result<Outcome, ToolError> {
        let busy = |_| {
            ToolError::unavailable("The server is busy or shutting down, so this call did not run.")
        };
        let _running = self.0.running.try_acquire().map_err(busy)?;
        let cancellation = request.ct.clone();
        let admitted = cancellation.run_until_cancelled(self.admit(request)).await;
        let (registry, context) = admitted.ok_or_else(ToolError::interrupted)??;
        let tool = || {
            registry
                .tools()
                .iter()
                .find(|tool| tool.name() == call.name())
        };

        let mut dispatch = pin!(registry.dispatch_with(&context, call));
        let outcome = match cancellation.run_until_cancelled(&mut dispatch).await {
            Some(outcome) => outcome,
            None if tool().is_some_and(Tool::is_idempotent) => return Err(ToolError::interrupted()),
            // Dropping it could stop it between a debit and a credit.
            None => dispatch.await,
        };
        if let Some(error) = outcome
            .error()
            .filter(|error| error.kind() == ErrorKind::UnknownTool && tool().is_none())
        {
            return Err(error.clone());
        }
        if let Some(deferred) = outcome.deferred() {
            self.keep(deferred, &context).await?;
        }
        Ok(outcome)
    }

    async fn keep(&self, deferred: &Deferred, context: &C) -> Result<(), ToolError> {
        let Some(keep) = &self.0.on_deferred else {
            let advice = "a deferred call was denied, since nothing stores it: set `Server::on_deferred(..)`";
            tracing::warn!(target: "tool_core", tool = deferred.tool(), "{advice}");
            return Err(ToolError::denied(
                "This call needs an approval, and nobody can give one here.",
            ));
        };
        let message = "This call did not run: it could not be put up for approval.";
        let kept = keep(deferred, context).await;
        kept.map_err(|cause| ToolError::unavailable(message).with_source(cause))
            .inspect_err(log_hidden_cause)
    }
}

impl<C: Send + Sync + 'static> ServerHandler for Server<C> {
    fn get_info(&self) -> ServerConfig {
        self.0.info.clone()
    }

    async fn list_tools(
        &self,
        page: Option<PaginatedRequestParams>,
        request: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        reject_cursor(page.as_ref())?;
        let (registry, _) = self
            .admit(request)
            .await
            .map_err(|error| match error.kind() {
                ErrorKind::Internal => {
                    ErrorData::internal_error("The tools could not be listed.", None)
                }
                _ => ErrorData::invalid_request(error.message().to_owned(), None),
            })?;
        // The list may depend on who asks.
        let tools =
            ListToolsResult::with_all_items(registry.tools().iter().map(describe).collect());
        Ok(tools.with_ttl_ms(0).with_cache_scope(CacheScope::Private))
    }

    async fn call_tool(
        &self,
        params: CallToolRequestParams,
        request: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let arguments = params.arguments.unwrap_or_default();
        let text = numbers::to_text(&arguments)
            .map_err(|_| ErrorData::invalid_params("Unreadable arguments.", None))?;
        let call = Call::new(request.id.to_string(), &params.name, text);
        let outcome = match self.answer(&call, request).await {
            Ok(outcome) => outcome,
            Err(error) if error.kind() == ErrorKind::UnknownTool => {
                return Err(ErrorData::invalid_params(error.message().to_owned(), None));
            }
            Err(error) => Outcome::new(&call, Err(error)),
        };
        let is_invalid = outcome
            .error()
            .is_some_and(|error| error.kind() == ErrorKind::InvalidArguments);
        let mut result = blocks::from_outcome(outcome);
        if is_invalid && arguments.values().any(numbers::may_be_rounded) {
            result.content.push(ContentBlock::text(
                "Only an integer of up to 64 bits, in plain digits, arrives exactly.",
            ));
        }
        Ok(result.into())
    }
}

fn describe<C>(tool: &Tool<C>) -> model::Tool {
    // Clients ask their user before a call unless it is read-only, and warn if it is destructive.
    let is_harmless = tool.is_read_only() && !tool.needs_confirmation();
    let mut hints = ToolAnnotations::new()
        .read_only(is_harmless)
        .idempotent(tool.is_idempotent());
    hints.destructive_hint =
        (tool.is_read_only() || tool.needs_confirmation()).then_some(!is_harmless);
    model::Tool::new(
        tool.name().to_owned(),
        tool.description().to_owned(),
        model::object(tool.schema()),
    )
    .annotate(hints)
}

/// The cause can hold credentials, and the host's own hook has seen it.
fn log_hidden_cause(error: &ToolError) {
    if error.source().is_some() {
        tracing::warn!(target: "tool_core", kind = error.kind().as_str(), "a hook of the MCP server failed");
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
