//! How a request reaches a model.
//!
//! A [`Transport`] sends one [`Request`] and reads its [`Reply`]. A [`Runner`](crate::Runner) is built on one, and does
//! the retrying.
//!
//! | Transport | For |
//! |---|---|
//! | `Http`, with the feature `http` | A provider's own API, a cloud that serves its models, a relay or a local server |
//! | [`Script`] | Tests. It gives the replies that you list, and keeps the requests. |
//! | [`Replay`] | Tests. It answers from a recording of a real model. |
//! | Your own | Another HTTP client or async runtime. The trait needs two methods. |
//!
//! A box holds whichever of them a program chooses at run time:
//!
//! ```
//! use tool_core::transport::Transport;
//! use tool_core::{Provider, Registry, Runner, Script, tools};
//!
//! let transport: Box<dyn Transport> = Box::new(Script::new(Provider::ALL[0]).text("Hello."));
//! let runner = Runner::new(transport, "a-model", Registry::new(tools![])?);
//! # Ok::<(), tool_core::DefinitionError>(())
//! ```

mod error;
#[cfg(feature = "http")]
mod http;
mod refusal;
mod replay;
mod script;

use std::sync::Arc;

pub use self::error::TransportError;
#[cfg(feature = "http")]
pub use self::http::{Http, HttpBuilder};
pub(crate) use self::replay::NOT_RECORDED;
pub use self::replay::Replay;
pub use self::script::Script;
use crate::platform::{BoxFuture, MaybeSend, MaybeSync};
use crate::provider::{Host, Progress};
use crate::{Provider, Reply, Request};

/// Sends one request and reads its reply. It makes one attempt: the runner retries, so that the ledger misses none.
///
/// [`Script`] is one for tests, and the feature `http` adds `Http`.
///
/// ```
/// use tool_core::transport::{Listener, Transport, TransportError};
/// use tool_core::{BoxFuture, Provider, Reply, Request, serde_json};
///
/// # async fn post(_: Vec<u8>) -> std::io::Result<Vec<u8>> { Ok(Vec::new()) }
/// struct Gateway(Provider);
///
/// impl Transport for Gateway {
///     fn provider(&self) -> Provider {
///         self.0
///     }
///
///     fn send<'a>(
///         &'a self,
///         request: &'a Request<'a>,
///         _: &'a mut dyn Listener,
///     ) -> BoxFuture<'a, Result<Reply, TransportError>> {
///         Box::pin(async move {
///             let body = serde_json::to_vec(request).map_err(TransportError::new)?;
///             let response = post(body).await.map_err(|error| TransportError::new(error).with_retryable(true))?;
///             Ok(request.read(&response)?)
///         })
///     }
/// }
/// ```
pub trait Transport: MaybeSend + MaybeSync {
    /// The format in which requests are written.
    fn provider(&self) -> Provider;

    /// The cloud that it sends to, if any. A runner writes its requests as that cloud takes them.
    fn host(&self) -> Option<Host> {
        None
    }

    /// Sends the request. If the reply is streamed, `listener` hears of each piece.
    fn send<'a>(
        &'a self,
        request: &'a Request<'a>,
        listener: &'a mut dyn Listener,
    ) -> BoxFuture<'a, Result<Reply, TransportError>>;
}

/// Makes a pointer to a transport a transport.
macro_rules! forward_transport {
    ($pointer:ident) => {
        impl<T: Transport + ?Sized> Transport for $pointer<T> {
            fn provider(&self) -> Provider {
                T::provider(self)
            }

            fn host(&self) -> Option<Host> {
                T::host(self)
            }

            fn send<'a>(
                &'a self,
                request: &'a Request<'a>,
                listener: &'a mut dyn Listener,
            ) -> BoxFuture<'a, Result<Reply, TransportError>> {
                T::send(self, request, listener)
            }
        }
    };
}

forward_transport!(Arc);
forward_transport!(Box);

/// A closure that hears of a stream's [`Progress`]. Hand it to [`ReplyStream::push_with`](crate::provider::ReplyStream::push_with).
pub trait Listener: FnMut(Progress<'_>) + MaybeSend {}

impl<F: FnMut(Progress<'_>) + MaybeSend> Listener for F {}
