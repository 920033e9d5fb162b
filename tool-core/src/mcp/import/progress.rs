//! Passing a server's progress on to the call that it belongs to.
//!
//! This is done in the transport. rmcp would hand each report to a task of its own, so that they could arrive out of
//! order or after the result.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rmcp::model::{NumberOrString, ProgressNotificationParam, ProgressToken};

use crate::CallInfo;
use crate::mcp::MAX_PROGRESS_BYTES;
use crate::text::shorten;

/// The calls of one connection that are under way.
#[derive(Default)]
pub(super) struct Subscribers {
    by_token: Mutex<HashMap<ProgressToken, CallInfo>>,
    count: AtomicU64,
}

/// A call hears of its progress until this is dropped.
pub(super) struct Subscription<'a> {
    subscribers: &'a Subscribers,
    pub(super) token: ProgressToken,
}

impl Subscribers {
    pub(super) fn add(&self, call: CallInfo) -> Subscription<'_> {
        let number = self.count.fetch_add(1, Ordering::Relaxed);
        let token = ProgressToken(NumberOrString::String(format!("call-{number}").into()));
        self.lock().insert(token.clone(), call);
        Subscription {
            subscribers: self,
            token,
        }
    }

    pub(super) fn notify(&self, report: &ProgressNotificationParam) {
        let Some(call) = self.lock().get(&report.progress_token).cloned() else {
            return;
        };
        match (&report.message, report.total) {
            (Some(message), _) => call.progress(shorten(message, MAX_PROGRESS_BYTES)),
            (None, Some(total)) => call.progress(format!("{} of {total}", report.progress)),
            (None, None) => call.progress(report.progress.to_string()),
        }
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<ProgressToken, CallInfo>> {
        self.by_token.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Subscription<'_> {
    fn drop(&mut self) {
        self.subscribers.lock().remove(&self.token);
    }
}
