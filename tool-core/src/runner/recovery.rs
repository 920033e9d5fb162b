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
    /// The additions that are left out because an error named them.
    named: Additions,
    /// Those that are left out for this run only, since nothing says that the server always refuses them.
    suspected: Additions,
    /// Those that were left out to no avail.
    cleared: Additions,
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
            named: Vec::new(),
            suspected: Vec::new(),
            cleared: Vec::new(),
            shortened: None,
            overflows: 0,
            max_overflows,
            refusals: 0,
            first_refusal: None,
        }
    }

    /// The request as it is to be sent next.
    pub(super) fn request(&self) -> Request<'_> {
        let mut request = self.request.clone().without(&self.left_out());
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
        if !error.is_about_the_request() {
            return Err(error);
        }
        let remaining = self.remaining_additions(&error);
        let named = Addition::named_in(&error.complaint(), &remaining);
        let (harmless, guarded): (Additions, Additions) = named
            .into_iter()
            .partition(|addition| addition.is_dispensable());

        if error.is_context_overflow() {
            // Our own limit on the reply can be what does not fit, and a complaint can only sound like an overflow.
            if !harmless.is_empty() && self.suspected.is_empty() && self.cleared.is_empty() {
                self.suspected = harmless;
                return Ok(RetryReason::Refused);
            }
            if !self.can_shorten() {
                return Err(error);
            }
            // Providers do not say reliably by how much a request is too long, so each retry cuts twice as hard.
            self.overflows += 1;
            self.shorten(self.overflows, self.overflows == self.max_overflows);
            return Ok(RetryReason::Overflow);
        }

        self.refusals += 1;
        let first = self
            .first_refusal
            .get_or_insert_with(|| error.clone())
            .clone();
        if self.refusals == MAX_TRIES || (harmless.is_empty() && !error.is_invalid_request()) {
            return Err(if error.is_invalid_request() {
                first
            } else {
                error
            });
        }
        if self.refusals > 1 && error.message() == first.message() {
            // What was left out on suspicion was not the cause.
            self.cleared.append(&mut self.suspected);
        }
        self.next_guess(remaining, harmless, guarded).ok_or(first)
    }

    /// The additions that have not been tried. One that the server still complains of, though it is gone, comes back.
    fn remaining_additions(&mut self, error: &TransportError) -> Additions {
        let innocent = Addition::named_in(&error.complaint(), &self.left_out());
        self.named.retain(|addition| !innocent.contains(addition));
        self.suspected
            .retain(|addition| !innocent.contains(addition));
        self.cleared.extend(innocent);
        let mut remaining = self.request.additions();
        remaining.retain(|addition| {
            !self.left_out().contains(addition) && !self.cleared.contains(addition)
        });
        remaining
    }

    /// Leaves out what the error named, or else all that is harmless. The last try does all that may help.
    fn next_guess(
        &mut self,
        mut remaining: Additions,
        harmless: Additions,
        guarded: Additions,
    ) -> Option<RetryReason> {
        remaining.retain(|addition| addition.is_dispensable() && !harmless.contains(addition));
        let is_last_try =
            self.refusals + 1 == MAX_TRIES || (harmless.is_empty() && remaining.is_empty());
        let has_news = !harmless.is_empty() || !guarded.is_empty();
        let has_guess = has_news || !remaining.is_empty();
        if is_last_try || harmless.is_empty() {
            self.suspected.extend(remaining);
        }
        self.named.extend(harmless);
        if is_last_try {
            self.named.extend(guarded);
        }
        if is_last_try && !has_news && self.is_suspiciously_long() {
            // There may be no other try, so this cuts to an eighth.
            self.shorten(3, false);
            return Some(RetryReason::Overflow);
        }
        has_guess.then_some(RetryReason::Refused)
    }

    fn left_out(&self) -> Additions {
        [&self.named[..], &self.suspected].concat()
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
        let mut news = self.left_out();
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
        (self.left_out(), self.shortened)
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
