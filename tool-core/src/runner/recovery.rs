//! Sending a request in another form, when a server has refused it as it was.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::RetryReason;
use crate::conversation::{Conversation, Shorten};
use crate::provider::{Addition, Request};
use crate::transport::TransportError;

/// How often a request is sent while it is refused for no known cause.
const MAX_TRIES: u32 = 3;
/// A shorter conversation fits any model's context.
const SHORT_BYTES: usize = 8 << 10;

pub(super) type Additions = Vec<&'static Addition>;

/// What a runner has learnt of its server. Its clones share this.
#[derive(Default)]
pub(super) struct Lessons {
    refused: Mutex<Additions>,
    /// The bytes of the longest conversation that was accepted.
    accepted_bytes: AtomicUsize,
}

impl Lessons {
    /// The additions that an error has named.
    pub(super) fn refused(&self) -> MutexGuard<'_, Additions> {
        self.refused.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The changes with which one request is being tried. None is kept unless it works.
pub(super) struct Recovery<'a> {
    request: &'a Request<'a>,
    lessons: &'a Lessons,
    left_out: Additions,
    /// Those of them that an error named.
    named: Additions,
    /// A copy of the conversation that shows the model less.
    shortened: Option<Conversation>,
    overflows: u32,
    max_overflows: u32,
    refusals: u32,
    first_refusal: Option<TransportError>,
}

impl<'a> Recovery<'a> {
    pub(super) fn new(request: &'a Request<'a>, lessons: &'a Lessons, max_overflows: u32) -> Self {
        Self {
            request,
            lessons,
            left_out: Vec::new(),
            named: Vec::new(),
            shortened: None,
            overflows: 0,
            max_overflows,
            refusals: 0,
            first_refusal: None,
        }
    }

    /// The request as it is to be sent next.
    pub(super) fn request(&self) -> Request<'_> {
        let mut request = self.request.clone().without(&self.left_out);
        request.conversation = self.conversation();
        request
    }

    /// Whether an overflow would be met with a shorter request.
    pub(super) fn can_shorten(&self) -> bool {
        let spare = |what| self.conversation().spare_bytes(what);
        self.overflows < self.max_overflows && spare(self.results()) + spare(Shorten::Arguments) > 0
    }

    /// Chooses the next form of the request, or gives the error to fail with.
    pub(super) fn after(&mut self, error: TransportError) -> Result<RetryReason, TransportError> {
        if error.is_context_overflow() && self.can_shorten() {
            // Providers do not say reliably by how much a request is too long, so each retry cuts twice as hard.
            self.overflows += 1;
            self.shorten(self.overflows, self.overflows == self.max_overflows);
            return Ok(RetryReason::Overflow);
        }
        if !error.is_unexplained_refusal() {
            return Err(error);
        }
        self.refusals += 1;
        let first = self
            .first_refusal
            .get_or_insert_with(|| error.clone())
            .clone();
        if self.refusals == MAX_TRIES {
            return Err(first);
        }
        self.after_refusal(&error).ok_or(first)
    }

    fn after_refusal(&mut self, error: &TransportError) -> Option<RetryReason> {
        let mut remaining = self.request.additions();
        remaining.retain(|addition| !self.left_out.contains(addition));
        let complaint = error.complaint();
        // If the server still complains of what is gone, its words meant something else.
        self.named
            .retain(|addition| !addition.is_named_in(&complaint));
        let named = remaining
            .iter()
            .find(|addition| addition.is_named_in(&complaint))
            .copied();
        self.named.extend(named);
        self.left_out.extend(named);

        let is_last_try = self.refusals + 1 == MAX_TRIES;
        if named.is_some() && !is_last_try {
            return Some(RetryReason::Refused);
        }
        // Such a status has other causes nearly always, such as a key or the model's name.
        if named.is_none() && matches!(error.status(), Some(403 | 404)) {
            return None;
        }
        remaining.retain(|addition| Some(*addition) != named && addition.is_dispensable());
        self.left_out.extend(&remaining);
        let has_changed = named.is_some() || !remaining.is_empty();
        if named.is_none() && (is_last_try || !has_changed) && self.is_suspiciously_long() {
            if !has_changed {
                // It was refused without them too, so they are not the cause.
                self.left_out.clone_from(&self.named);
            }
            // There may be no other try, so this cuts to an eighth.
            self.shorten(3, false);
            return Some(RetryReason::Overflow);
        }
        has_changed.then_some(RetryReason::Refused)
    }

    fn is_suspiciously_long(&self) -> bool {
        let accepted = self.lessons.accepted_bytes.load(Ordering::Relaxed);
        self.can_shorten() && self.bytes() > SHORT_BYTES.max(accepted.saturating_mul(2))
    }

    /// Halves the results so many times. Arguments are cut too only if that would gain little, or as the last resort.
    fn shorten(&mut self, halvings: u32, is_last_resort: bool) {
        let results = self.results();
        let mut copy = self
            .shortened
            .take()
            .unwrap_or_else(|| self.request.conversation.copy_to_send());
        let gains_little = copy.spare_bytes(results) < copy.spare_bytes(Shorten::Arguments) / 8;
        let arguments = (gains_little || is_last_resort).then_some(Shorten::Arguments);
        for what in [results].into_iter().chain(arguments) {
            copy.shorten(what, copy.shown_bytes(what).unbounded_shr(halvings));
        }
        self.shortened = Some(copy);
    }

    /// Learns from the request that was accepted. Gives what the run has to go on with.
    pub(super) fn succeed(self) -> (Additions, Option<Conversation>) {
        self.lessons
            .accepted_bytes
            .fetch_max(self.bytes(), Ordering::Relaxed);
        let mut refused = self.lessons.refused();
        let mut news = self.left_out.clone();
        // Another run may have learnt the same meanwhile, and has warned of it.
        news.retain(|addition| !refused.contains(addition));
        refused.extend(self.named.iter().filter(|addition| news.contains(addition)));
        drop(refused);
        if !news.is_empty() {
            let settings: Vec<_> = news
                .iter()
                .map(|addition| format!("profile.{} = false;", addition.name))
                .collect();
            tracing::warn!(
                target: "tool_core",
                "the server refused a request, and took it with less; to spare the retry, set `request.profile(|profile| {{ {} }})`",
                settings.join(" ")
            );
        }
        if self.shortened.is_some() {
            tracing::info!(target: "tool_core", "the request was too long, so the conversation is now sent shortened");
        }
        (self.left_out, self.shortened)
    }

    fn conversation(&self) -> &Conversation {
        self.shortened.as_ref().unwrap_or(self.request.conversation)
    }

    fn results(&self) -> Shorten<'a> {
        Shorten::Results(self.request.paging.as_ref())
    }

    /// About how much of the conversation is sent.
    fn bytes(&self) -> usize {
        let conversation = self.conversation();
        let texts = conversation
            .turns()
            .flat_map(|turn| turn.texts().map(str::len));
        texts.sum::<usize>()
            + conversation.shown_bytes(self.results())
            + conversation.shown_bytes(Shorten::Arguments)
    }
}
