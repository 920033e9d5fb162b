//! Back-pressure. rmcp reads requests and queues responses without a limit, so a client that sends and never reads
//! would fill the memory.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rmcp::RoleServer;
use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, GetExtensions as _, JsonRpcMessage, RequestId,
    ServerJsonRpcMessage,
};
use rmcp::service::RequestContext;
use rmcp::transport::Transport;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::caller::take_extension;

/// How many requests of one stream are read before their calls have started.
const MAX_WAITING: usize = 32;

/// The memory that the unwritten responses of one stream may take.
const MAX_UNWRITTEN_BYTES: u32 = 16 << 20;

/// What rmcp's tasks and channels take for any response.
const RESPONSE_OVERHEAD_BYTES: usize = 2 << 10;

/// The share of a transport's memory that one request holds. It travels in the request's extensions.
#[derive(Clone)]
pub(super) struct Ticket(Arc<Permits>);

struct Permits {
    /// Held until the call has started, and its lane counts it.
    for_request: Mutex<Option<OwnedSemaphorePermit>>,
    /// Held until the response is written.
    for_response: OnceLock<OwnedSemaphorePermit>,
    /// HTTP has none, since a connection has one response at a time.
    unwritten: Option<Arc<Semaphore>>,
}

impl Ticket {
    pub(super) fn new(permit: OwnedSemaphorePermit, unwritten: Option<Arc<Semaphore>>) -> Self {
        Self(Arc::new(Permits {
            for_request: Mutex::new(Some(permit)),
            for_response: OnceLock::new(),
            unwritten,
        }))
    }

    /// Takes it out of the request, which an application's context may keep for any length of time.
    ///
    /// There is none if the application passed the server to rmcp itself.
    pub(super) fn take(request: &mut RequestContext<RoleServer>) -> Option<Self> {
        take_extension(request)
    }

    /// Lets the transport read another request in this one's place.
    pub(super) fn release_request(&self) {
        let held = self.0.for_request.lock();
        *held.unwrap_or_else(PoisonError::into_inner) = None;
    }

    /// Waits until there is room for a response of this size.
    pub(super) async fn reserve_response(&self, bytes: usize) {
        if let Some(unwritten) = &self.0.unwritten {
            let bytes = bytes.saturating_add(RESPONSE_OVERHEAD_BYTES);
            let bytes = u32::try_from(bytes).unwrap_or(u32::MAX);
            let reserving = unwritten
                .clone()
                .acquire_many_owned(bytes.min(MAX_UNWRITTEN_BYTES));
            if let Ok(permit) = reserving.await {
                self.0.for_response.get_or_init(|| permit);
            }
        }
        self.release_request();
    }
}

/// A transport that stops reading while too many requests wait or too much is unwritten.
pub(super) struct Throttled<T> {
    inner: T,
    waiting: Arc<Semaphore>,
    unwritten: Arc<Semaphore>,
    unanswered: HashMap<RequestId, Ticket>,
}

impl<T> Throttled<T> {
    pub(super) fn new(inner: T) -> Self {
        Self {
            inner,
            waiting: Arc::new(Semaphore::new(MAX_WAITING)),
            unwritten: Arc::new(Semaphore::new(MAX_UNWRITTEN_BYTES as usize)),
            unanswered: HashMap::new(),
        }
    }
}

impl<T: Transport<RoleServer>> Transport<RoleServer> for Throttled<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        let answered = match &message {
            JsonRpcMessage::Response(response) => Some(&response.id),
            JsonRpcMessage::Error(error) => error.id.as_ref(),
            _ => None,
        };
        let ticket = answered.and_then(|id| self.unanswered.remove(id));
        // Unboxed, the future below would hold the message twice, and spawning copies it several times.
        let writing = Box::pin(self.inner.send(message));
        async move {
            let written = writing.await;
            drop(ticket);
            written
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        // The semaphore is fair, so this waits for as long as any response is waiting for room.
        drop(self.unwritten.acquire().await);
        let permit = self.waiting.clone().acquire_owned().await.ok()?;
        let mut message = self.inner.receive().await?;
        match &mut message {
            JsonRpcMessage::Request(request) => {
                let ticket = Ticket::new(permit, Some(self.unwritten.clone()));
                request.request.extensions_mut().insert(ticket.clone());
                self.unanswered.insert(request.id.clone(), ticket);
            }
            // rmcp sends no response to a request that was cancelled.
            JsonRpcMessage::Notification(message) => {
                if let ClientNotification::CancelledNotification(cancelled) = &message.notification
                    && let Some(id) = &cancelled.params.request_id
                {
                    self.unanswered.remove(id);
                }
            }
            _ => {}
        }
        Some(message)
    }

    fn close(&mut self) -> impl Future<Output = Result<(), T::Error>> + Send {
        self.inner.close()
    }
}
