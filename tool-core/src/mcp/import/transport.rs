//! What has to be done to messages before rmcp's client sees them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rmcp::RoleClient;
use rmcp::model::{
    ClientJsonRpcMessage, ClientRequest, GetMeta as _, JsonRpcMessage, RequestParamsMeta as _,
    ServerJsonRpcMessage, ServerNotification,
};
use rmcp::transport::Transport;

use super::progress::Subscribers;
use super::results;

/// A transport that takes progress reports out of what it receives, and salvages malformed results.
pub(super) struct Intercepted<T> {
    pub(super) inner: T,
    pub(super) subscribers: Arc<Subscribers>,
    pub(super) has_ended: Arc<AtomicBool>,
}

impl<T: Transport<RoleClient>> Transport<RoleClient> for Intercepted<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        mut message: ClientJsonRpcMessage,
    ) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        // rmcp gives each request a token of its own, which would replace the subscription's.
        if let JsonRpcMessage::Request(request) = &mut message
            && let ClientRequest::CallToolRequest(call) = &request.request
            && let Some(token) = call.params.progress_token()
        {
            request.request.get_meta_mut().set_progress_token(token);
        }
        self.inner.send(message)
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        loop {
            let Some(mut message) = self.inner.receive().await else {
                self.has_ended.store(true, Ordering::Relaxed);
                return None;
            };
            if let JsonRpcMessage::Response(response) = &mut message {
                results::salvage(&mut response.result);
            }
            if let JsonRpcMessage::Notification(notification) = &message
                && let ServerNotification::ProgressNotification(report) = &notification.notification
            {
                self.subscribers.notify(&report.params);
            } else {
                return Some(message);
            }
        }
    }

    fn close(&mut self) -> impl Future<Output = Result<(), T::Error>> + Send {
        self.inner.close()
    }
}
