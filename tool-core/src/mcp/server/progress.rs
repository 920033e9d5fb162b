//! Sending a tool's progress to a client that asked for it.

use rmcp::model::{ProgressNotificationParam, ProgressToken};
use rmcp::service::RequestContext;
use rmcp::{Peer, RoleServer};
use tokio::sync::mpsc;

use crate::Registry;
use crate::mcp::MAX_PROGRESS_BYTES;
use crate::text::shorten;

/// How many reports of one call wait for a slow client. Further ones are dropped, so that the tool never waits.
const MAX_QUEUED: usize = 256;

pub(super) struct ProgressSender {
    peer: Peer<RoleServer>,
    token: ProgressToken,
}

impl ProgressSender {
    pub(super) fn if_asked_for(request: &RequestContext<RoleServer>) -> Option<Self> {
        Some(Self {
            token: request.meta.get_progress_token()?,
            peer: request.peer.clone(),
        })
    }

    pub(super) fn token_bytes(&self) -> usize {
        self.token.0.to_string().len()
    }

    /// A view of the registry whose tools report here, and the queue of their reports.
    pub(super) fn listen_to<C>(self, registry: &Registry<C>) -> (Registry<C>, ProgressQueue) {
        let (queue, queued) = mpsc::channel(MAX_QUEUED);
        let reports = ProgressQueue {
            sender: self,
            queued,
            end: queue.clone(),
        };
        let reporting = registry.on_progress(move |_, message| {
            let message = shorten(message, MAX_PROGRESS_BYTES).into_owned();
            let _ = queue.try_send(Some(message));
        });
        (reporting, reports)
    }

    async fn send(&self, count: u32, message: String) {
        // MCP requires a number that grows with each report.
        let report = ProgressNotificationParam::new(self.token.clone(), count.into());
        // This fails only if the client has cancelled or left, and the call may have to go on.
        let _ = self
            .peer
            .notify_progress(report.with_message(message))
            .await;
    }
}

pub(super) struct ProgressQueue {
    sender: ProgressSender,
    queued: mpsc::Receiver<Option<String>>,
    /// `None` ends the reports. The channel may never close, since a tool can keep its `CallInfo`.
    end: mpsc::Sender<Option<String>>,
}

impl ProgressQueue {
    /// Sends the reports while `work` runs. All are sent before this returns, so none follows the result.
    pub(super) async fn send_during<T>(mut self, work: impl Future<Output = T>) -> T {
        let working = async {
            let output = work.await;
            let _ = self.end.send(None).await;
            output
        };
        let sending = async {
            let mut count = 0_u32;
            while let Some(Some(message)) = self.queued.recv().await {
                count = count.saturating_add(1);
                self.sender.send(count, message).await;
            }
        };
        let (output, ()) = tokio::join!(working, sending);
        output
    }
}
