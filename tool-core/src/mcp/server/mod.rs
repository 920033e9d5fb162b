//! A registry as an MCP server.

mod call_message;
mod caller;
mod existing;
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
use self::existing::{Existing, NoHandler};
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
///
/// It is also an [`rmcp::ServerHandler`]. To add resources or prompts, see [`with_handler`](Self::with_handler).
///
/// # What a client sees
///
/// | Here | Over MCP |
/// |---|---|
/// | Parameters, examples | `inputSchema` in plain JSON Schema, with closed objects. |
/// | A return type that is `JsonSchema` | `outputSchema`. Before 2026-07-28 only an object has one. |
/// | `title` | `title`, on the tool and in its annotations. |
/// | `read_only`, `idempotent`, `destructive` | `readOnlyHint`, `idempotentHint`, `destructiveHint`. |
/// | `confirm` | Never `readOnlyHint`, so that a client asks its user. Also `destructiveHint`, unless `destructive = false`. |
/// | A serialized result | JSON text, and the same value as `structuredContent`. Before 2026-07-28 only an object is structured. |
/// | A string | Text alone. |
/// | A result that was cut, holds NaN, or was changed by middleware | Text alone. If the tool has an `outputSchema`, the result is structured if it still fits. If not, it has `isError` and a note that the call succeeded, because the official clients discard a success that does not fit. An [`Import`](super::Import) reads it as a success. |
/// | Images, documents | Image blocks and embedded resources, after the text. The data from `with_data` is not sent. |
/// | `call.progress(..)` | A progress notification, if the request has a progress token. |
/// | Invalid arguments, or any other `ToolError` | A result with `isError`, whose text is the error JSON. The cause of an `internal` error is never sent. |
/// | An unknown tool | JSON-RPC error -32602, which names the nearest tools. |
///
/// Middleware from [`Registry::wrap`] sees every call, and what it redacts in the text is redacted in
/// `structuredContent` too.
///
/// # Tools written for rmcp
///
/// | In rmcp | Here |
/// |---|---|
/// | `Parameters<T>` | The same. An enum or a map as `T`, or a `Value` in a field, may need `strict = false`. For a bare `Value`, write `Map<String, Value>`. |
/// | `annotations(..)` | `read_only`, `idempotent`, `destructive`, `confirm` and `title` |
/// | `RequestContext` and other extractors | `#[context]`, built from the [`Caller`], and `#[call]` |
/// | `Json<T>` | `T` as JSON, with its `outputSchema` |
/// | `CallToolResult`, `ContentBlock`, a type that is `IntoContents` | It is read as an [imported result](super::Import#results) is: texts are joined, images are kept, and the model is told of any other file. With `isError`, or in an `Err`, it is `failed`. |
/// | `structuredContent` | It is served again if the text is that value. Otherwise it follows the text, as JSON. |
/// | `ErrorData` | A result with `isError`, its message and its data: `invalid_arguments` for invalid params, and otherwise `failed`. An `internal_error` stays private unless the tool has `show_errors`. |
/// | `Err(String)` | It stays private unless the tool has `show_errors`. |
///
/// These return types need the feature `mcp`, and the version of rmcp that is [`mcp::rmcp`](super::rmcp). Without the
/// feature, `Json<T>` does not compile, and a registry refuses a tool that returns a `CallToolResult`, or an `ErrorData`
/// without `show_errors`.
///
/// # Cancellation
///
/// When a client cancels or disconnects, a `read_only` or `idempotent` handler is dropped. Any other call that has begun
/// runs to its end, through the approver if it is waiting there, and its result is discarded. A handler that can stop
/// safely may watch `caller.request().ct`.
///
/// Over HTTP, only closing the request's connection cancels. A client of a revision before 2026-07-28 sends
/// `notifications/cancelled` instead, which cannot be matched to a call without a session, so its call runs on.
///
/// # Limits
///
/// Calls run as they arrive, with no order among them. A plain `fn` runs on a thread of its own, so it may block. An
/// `async fn` runs on your runtime, which is faster, and must not block.
///
/// | Limit | Value | Past it |
/// |---|---|---|
/// | Calls of one tool at once | 256, or 64 of a plain `fn`. Each 32 KiB of arguments counts as one more `async` call. | The call waits for 1 s, and is then refused as `unavailable`. Other tools go on. |
/// | Responses that the client of a stream has not read | 16 MiB | The server stops reading that client's requests until it reads. |
/// | One line of a stream | 16 MiB | The request is refused. |
/// | One HTTP body | 4 MiB, within 30 s | Status 413 or 408. |
/// | HTTP bodies over 32 KiB, together | 16 MiB | Further ones wait. While they do, an upload that pauses for 0.5 s gets status 408. |
/// | Connections to `serve_http` | 512 | Idle ones are closed, and further ones wait. |
/// | Time that a client of `serve_http` sends no request or reads nothing | 10 s | The connection is closed. |
/// | Integers in `structuredContent` | 64 bits | The result is not structured. Return such numbers as strings. |
pub struct Server<C = ()>(Arc<ServerSettings<C>>);

struct ServerSettings<C> {
    registry: Registry<C>,
    context: ContextSource<C>,
    view: Option<Arc<ViewHook<C>>>,
    on_deferred: Option<Arc<DeferredHook<C>>>,
    existing: Arc<dyn Existing>,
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

    /// A server that builds a context for each request after the handshake. An error refuses the request.
    ///
    /// A refusal is an MCP error with HTTP status 200. To answer 401, as OAuth clients expect, put a middleware in front
    /// of [`http_service`](Self::http_service).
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
        Self(Arc::new(ServerSettings {
            registry,
            context,
            view: None,
            on_deferred: None,
            existing: Arc::new(NoHandler),
            info: ServerConfig::new(capabilities).with_server_info(default_name()),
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
    ///
    /// A `once` call without a scope gets `internal`, and the log says why. [`Registry::identity`] also gives it one, as
    /// does serving `registry.scoped(..)` to a single user.
    #[must_use]
    pub fn view(
        self,
        view: impl Fn(&Registry<C>, &C) -> Registry<C> + Send + Sync + 'static,
    ) -> Self {
        self.set(|settings| settings.view = Some(Arc::new(view)))
    }

    /// Sets the hook that stores a deferred call, for you to [resume](Registry::resume) later. Once it has
    /// succeeded, the client is told that the call is waiting. The result of `resume` goes to you, not to the client.
    ///
    /// Without a hook, such a call is denied, with a warning in the log.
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
    /// Over a transport that gives parsed messages and not bytes, rmcp has read the arguments before the registry does.
    /// Of a repeated key it keeps the last value, and it rounds an integer beyond 64 bits, which an integer parameter
    /// then refuses.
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
            existing: old.existing.clone(),
            info: old.info.clone(),
            http: old.http.clone(),
            shutdown_grace: old.shutdown_grace,
            lanes: old.lanes.clone(),
        };
        change(&mut settings);
        Self(Arc::new(settings))
    }
}

fn default_name() -> Implementation {
    Implementation::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION"))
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
