//! The rules for side effects, as a model of what one copy of a conversation may do next.

use std::collections::{BTreeMap, BTreeSet};

/// A payment that really happened.
#[derive(Clone, Debug)]
pub struct Payment {
    pub request: usize,
    pub cents: u64,
    pub key: String,
}

/// A payment whose outcome has not reached the conversation.
#[derive(Clone, Debug)]
#[expect(
    clippy::struct_excessive_bools,
    reason = "each is one condition of a rule"
)]
struct Unknown {
    key: String,
    request: usize,
    /// Whether a crash lost it, and no repeat has met it yet.
    is_lost: bool,
    /// Whether a request has begun since the conversation met it, or since an edit opened an earlier one again.
    is_carried: bool,
    is_warned: bool,
    has_user_written: bool,
}

impl Unknown {
    fn of(payment: &Payment) -> Self {
        Self {
            key: payment.key.clone(),
            request: payment.request,
            is_lost: false,
            is_carried: false,
            is_warned: false,
            has_user_written: false,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Turn {
    pub request: usize,
    pub is_answer: bool,
    /// The payment that its result made known.
    known: Option<Payment>,
}

#[derive(Clone, Debug, Default)]
pub struct Rules {
    pub request: usize,
    is_open: bool,
    /// Whether an edit has opened an earlier request again, for which another copy may have paid in another scope.
    has_gone_back: bool,
    pub turns: Vec<Turn>,
    /// By amount.
    unknown: BTreeMap<u64, Unknown>,
    /// The amounts that have had a result in this request.
    known: BTreeSet<u64>,
    /// The amounts for which the store may hold more than these rules know. They need not run when they are new.
    pub doubtful: BTreeSet<u64>,
}

impl Rules {
    pub fn user_writes(&mut self, new_request: usize) {
        if !self.is_open {
            self.request = new_request;
            self.is_open = true;
            self.known.clear();
            self.unknown
                .values_mut()
                .for_each(|unknown| unknown.is_carried = !unknown.is_lost);
        }
        for unknown in self.unknown.values_mut() {
            unknown.has_user_written |= unknown.is_warned;
        }
        self.add_turn(false);
    }

    pub fn add_turn(&mut self, is_answer: bool) {
        self.is_open = !is_answer;
        self.turns.push(Turn {
            request: self.request,
            is_answer,
            known: None,
        });
    }

    /// Checks a payment against all earlier ones, of this copy or any other.
    pub fn check(&mut self, payment: &Payment, earlier: &[Payment]) {
        let mut equal = earlier.iter().filter(|other| other.cents == payment.cents);
        let is_excused = self.has_gone_back && self.doubtful.contains(&payment.cents);
        let is_first = equal.clone().all(|other| other.request != payment.request);
        assert!(is_first || is_excused, "paid twice in one request");
        match self.unknown.get(&payment.cents) {
            Some(unknown) => {
                assert!(unknown.has_user_written, "an unknown payment was repeated");
                let may_be_anothers = self.doubtful.contains(&payment.cents)
                    && equal.any(|other| other.key == payment.key);
                assert!(
                    payment.key == unknown.key || may_be_anothers,
                    "a repeat has a new key"
                );
            }
            None if self.doubtful.contains(&payment.cents) => {}
            None => assert!(
                equal.all(|other| other.key != payment.key),
                "a new payment has an old key"
            ),
        }
        self.unknown.insert(payment.cents, Unknown::of(payment));
    }

    /// Whether a call must reach the handler, if nothing fails.
    pub fn is_new(&self, cents: u64) -> bool {
        !self.unknown.contains_key(&cents)
            && !self.known.contains(&cents)
            && !self.doubtful.contains(&cents)
    }

    /// Whether a call must run again or get its result, if nothing fails.
    pub fn may_repeat(&self, cents: u64) -> bool {
        let is_allowed = |unknown: &Unknown| unknown.has_user_written && unknown.is_carried;
        self.unknown.get(&cents).is_some_and(is_allowed) && !self.doubtful.contains(&cents)
    }

    pub fn is_unknown(&self, cents: u64) -> bool {
        self.unknown.contains_key(&cents)
    }

    /// The turn at this position has got this result for a payment.
    pub fn read(&mut self, position: usize, cents: u64, result: &str) {
        if result.starts_with("Paid.") || result.contains("Declined.") {
            self.known.insert(cents);
            let payment = |unknown: Unknown| Payment {
                request: unknown.request,
                cents,
                key: unknown.key,
            };
            self.turns[position].known = self.unknown.remove(&cents).map(payment);
        } else if let Some(unknown) = self.unknown.get_mut(&cents) {
            unknown.is_lost &= !result.contains("First check");
            unknown.is_warned |=
                result.contains("First check") || result.contains("Check that before");
        }
    }

    /// This copy is taken up again, and lacks these later payments.
    pub fn lose(&mut self, lost: &[Payment]) {
        for payment in lost {
            if self.is_open && payment.request == self.request {
                let unknown = Unknown {
                    is_lost: true,
                    ..Unknown::of(payment)
                };
                self.unknown.insert(payment.cents, unknown);
            } else {
                self.doubtful.insert(payment.cents);
            }
        }
    }

    pub fn truncate(&mut self, len: usize) {
        let removed = self.turns.split_off(len);
        let reopened = self
            .turns
            .last()
            .filter(|turn| !turn.is_answer)
            .map(|turn| turn.request);
        let unanswered = self.is_open.then_some(self.request);
        for turn in removed {
            let Some(payment) = turn.known else {
                continue;
            };
            if payment.request != turn.request
                || [reopened, unanswered].contains(&Some(turn.request))
            {
                // Of two equal payments that are unknown, the conversation keeps one, and the store the other.
                if self.is_unknown(payment.cents) {
                    self.doubtful.insert(payment.cents);
                } else {
                    self.unknown.insert(payment.cents, Unknown::of(&payment));
                }
            } else {
                // If its result came from the store, the conversation cannot tell where it began.
                self.doubtful.insert(payment.cents);
            }
        }
        if let Some(request) = reopened {
            self.has_gone_back |= self.request != request;
            self.request = request;
            self.is_open = true;
            let kept = self.turns.iter().filter(|turn| turn.request == request);
            for payment in kept.filter_map(|turn| turn.known.as_ref()) {
                self.known.insert(payment.cents);
                // A repeat now gets this result, and an equal payment that a crash lost stays in the store.
                if self.unknown.contains_key(&payment.cents) {
                    self.doubtful.insert(payment.cents);
                }
            }
        }
        for unknown in self.unknown.values_mut() {
            (unknown.is_warned, unknown.has_user_written) = (false, false);
            unknown.is_carried &= reopened.is_none();
        }
    }
}
