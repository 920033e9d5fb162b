//! What a server can serve one client over.

use std::error::Error;
use std::io;

use rmcp::RoleServer;
use rmcp::transport::{
    IntoTransport, Transport, TransportAdapterIdentity, async_rw, sink_stream, worker,
};
use tokio::io::{AsyncRead, AsyncWrite};

use super::call_message::CallMessage;
use crate::mcp::lines::Lines;

/// What [`Server::serve`](super::Server::serve) takes: all that rmcp's [`IntoTransport`] does.
///
/// A stream of bytes, or a pair of a reader and a writer, has a message on each line. The server reads its calls
/// itself, which is faster and validates their arguments exactly as the client wrote them. Any other transport hands
/// over messages that rmcp has parsed. `A` is rmcp's marker for the kind of transport, and is inferred.
pub trait ServerTransport<E, A> {
    #[doc(hidden)]
    fn open(self) -> impl Transport<RoleServer, Error = E> + 'static;
}

impl<R, W> ServerTransport<io::Error, async_rw::TransportAdapterAsyncRW> for (R, W)
where
    R: AsyncRead + Send + Unpin + 'static,
    W: AsyncWrite + Send + Unpin + 'static,
{
    fn open(self) -> impl Transport<RoleServer, Error = io::Error> + 'static {
        Lines::new(self.0, self.1, |line| {
            CallMessage::parse(line)?.into_request()
        })
    }
}

impl<S> ServerTransport<io::Error, async_rw::TransportAdapterAsyncCombinedRW> for S
where
    S: AsyncRead + AsyncWrite + Send + 'static,
{
    fn open(self) -> impl Transport<RoleServer, Error = io::Error> + 'static {
        tokio::io::split(self).open()
    }
}

macro_rules! parsed_by_rmcp {
    ($($marker:ty),*) => {$(
        impl<T, E> ServerTransport<E, $marker> for T
        where
            T: IntoTransport<RoleServer, E, $marker>,
            E: Error + Send + Sync + 'static,
        {
            fn open(self) -> impl Transport<RoleServer, Error = E> + 'static {
                self.into_transport()
            }
        }
    )*};
}

parsed_by_rmcp!(
    TransportAdapterIdentity,
    sink_stream::TransportAdapterSinkStream,
    sink_stream::TransportAdapterAsyncCombinedRW,
    worker::WorkerAdapter
);
