//! Random sequences of messages, replies, faults, edits and restarts, checked against a model of the rules.
//!
//! Each seed gives one sequence, and `PROPTEST_CASES` says how many are tried.

mod rules;
mod world;

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::task::{Context, Waker};

use fastrand::Rng;
use tool_core::conversation::{Part, Role};
use tool_core::{Conversation, Decision, Deferred, Provider, Runner, Script};

use self::rules::{Payment, Rules};
use self::world::{Fault, LARGE, Shared};
use crate::chat::reopened;

/// What one approved call and one more call may ask of a store that reads by claiming.
const MAX_STORE_REQUESTS: usize = 12;

struct Saved {
    conversation: Conversation,
    rules: Rules,
    /// How many payments had happened.
    payments: usize,
}

#[derive(Default)]
struct Simulation {
    world: Shared,
    conversation: Conversation,
    rules: Rules,
    payments: Vec<Payment>,
    saved: Vec<Saved>,
    /// The ids of the deferred calls whose denial was recorded.
    denied: HashSet<String>,
    /// What was done, to show when a check fails.
    log: Vec<String>,
    new_calls: usize,
    allowed_repeats: usize,
}

impl Simulation {
    fn act(&mut self, rng: &mut Rng) {
        let is_answered = self.rules.turns.last().is_none_or(|turn| turn.is_answer);
        match rng.u8(..20) {
            0 => self.restart(rng.usize(..self.saved.len())),
            1 => self.truncate(rng.usize(..=self.rules.turns.len())),
            2 => self.save(),
            3 if rng.bool() => self.lose_the_store(),
            4..=5 => self.write(),
            _ if is_answered => self.write(),
            6..=10 => self.step(None, rng.u8(..4) > 0, fault(rng)),
            _ => self.step(Some(rng.u64(1..=LARGE)), rng.u8(..4) > 0, fault(rng)),
        }
    }

    /// An application stores a conversation after each message and each edit.
    fn write(&mut self) {
        self.log.push("write".into());
        self.conversation.user("Pay.");
        self.rules.user_writes(self.log.len());
        self.save();
    }

    fn truncate(&mut self, len: usize) {
        if len < self.rules.turns.len() {
            self.log.push(format!("truncate to {len}"));
            self.conversation.truncate(len);
            let request = self.rules.request;
            self.rules.truncate(len);
            // An earlier request goes on in the present scope, which the copies from its own time cannot know.
            if self.rules.request != request {
                self.saved.clear();
            }
            self.save();
        }
    }

    fn save(&mut self) {
        self.log.push(format!("save {}", self.saved.len()));
        self.saved.push(Saved {
            conversation: reopened(&self.conversation),
            rules: self.rules.clone(),
            payments: self.payments.len(),
        });
    }

    fn restart(&mut self, position: usize) {
        self.log.push(format!("restart from {position}"));
        let saved = &self.saved[position];
        let doubtful = std::mem::take(&mut self.rules.doubtful);
        self.conversation = reopened(&saved.conversation);
        self.rules = saved.rules.clone();
        self.rules.doubtful.extend(doubtful);
        self.rules.lose(&self.payments[saved.payments..]);
    }

    /// A restart on a store in memory. What neither it nor the conversation has is beyond any rule.
    fn lose_the_store(&mut self) {
        let has_restarted = self.log.iter().any(|done| done.starts_with("restart"));
        if self.conversation.waiting().next().is_none() && !has_restarted {
            self.log.push("lose the store".into());
            self.world.lock().keys.clear();
            self.saved.clear();
            self.save();
        }
    }

    /// Decides the call that waits, and lets the model pay this amount and ship, or else answer.
    fn step(&mut self, cents: Option<u64>, allow: bool, fault: Fault) {
        self.log
            .push(format!("step {cents:?}, allow: {allow}, {fault:?}"));
        let waiting = self.conversation.waiting().next().cloned();
        let waiting_at = self
            .conversation
            .turns()
            .rposition(|turn| turn.role() == Role::Model);
        let due = match &waiting {
            Some(call) => Some(LARGE).filter(|_| allow && !self.denied.contains(call.id())),
            None => cents.filter(|&cents| cents != LARGE),
        };
        let due = due.filter(|_| fault == Fault::None);
        let must_run = due.filter(|&cents| self.rules.is_new(cents));
        let must_settle = due.filter(|&cents| self.rules.may_repeat(cents));

        let decision = if allow {
            Decision::Allow
        } else {
            Decision::deny("No.")
        };
        self.run(cents, waiting.as_ref().map(|call| (call, decision)), fault);
        let paid = self.check_payments();
        if let Some(call) = &waiting {
            assert!(
                !(paid.contains(&LARGE) && self.denied.contains(call.id())),
                "a denied call ran"
            );
            if !allow && fault == Fault::None {
                self.denied.insert(call.id().to_owned());
            } else if fault != Fault::None && !paid.contains(&LARGE) {
                // A denial or an unknown outcome may be on record for it.
                self.rules.doubtful.insert(LARGE);
            }
        }
        if let Fault::Crash(_) = fault {
            return self.restart(self.saved.len() - 1);
        }

        self.read_results(waiting.and(waiting_at));
        if let Some(cents) = must_run {
            assert!(paid.contains(&cents), "a new request did not run");
            self.new_calls += 1;
        }
        if let Some(cents) = must_settle {
            assert!(
                !self.rules.is_unknown(cents),
                "a permitted repeat did not run"
            );
            self.allowed_repeats += usize::from(paid.contains(&cents));
        }
        let has_shipped = self.world.lock().shipments > 0;
        if let Some(cents) = cents.filter(|&cents| cents != LARGE && paid.contains(&cents)) {
            assert!(
                !(has_shipped && self.rules.is_unknown(cents)),
                "shipped after an unknown payment"
            );
        }
    }

    fn run(&mut self, cents: Option<u64>, decision: Option<(&Deferred, Decision)>, fault: Fault) {
        let script = Script::new(Provider::OpenAiChat);
        let script = match cents {
            Some(cents) => {
                script.calls(&[("pay", &format!(r#"{{"cents":{cents}}}"#)), ("ship", "{}")])
            }
            None => script.text("Done."),
        };
        let runner = Runner::new(script, "a-model", world::registry(&self.world));
        let mut world = self.world.lock();
        (world.fault, world.store_requests, world.shipments) = (fault, 0, 0);
        drop(world);

        let mut run = runner.run_with(&self.world, &mut self.conversation);
        if let Some((call, decision)) = decision {
            run = run.decide(call, decision);
        }
        let mut step = Box::pin(run.step());
        let polls = match fault {
            Fault::Drop(polls) | Fault::Crash(polls) => polls,
            _ => 1000,
        };
        let mut context = Context::from_waker(Waker::noop());
        let has_ended = (0..polls).any(|_| step.as_mut().poll(&mut context).is_ready());
        assert!(has_ended || polls < 1000, "a step hangs");
        self.world.lock().is_dead = matches!(fault, Fault::Crash(_));
        drop(step);
        self.world.lock().is_dead = false;
        self.world.notice_stranded_keys();
    }

    /// Gives the amounts that the last step paid.
    fn check_payments(&mut self) -> Vec<u64> {
        let world = &mut *self.world.lock();
        assert!(
            world.store_requests <= MAX_STORE_REQUESTS,
            "{} requests to the store",
            world.store_requests
        );
        let mut paid = Vec::new();
        for (cents, key) in world.payments.drain(..) {
            let request = self.rules.request;
            let payment = Payment {
                request,
                cents,
                key,
            };
            self.rules.check(&payment, &self.payments);
            self.payments.push(payment);
            paid.push(cents);
        }
        if std::mem::take(&mut world.has_stranded) {
            let unpaid = (1..=LARGE).filter(|cents| !paid.contains(cents));
            self.rules.doubtful.extend(unpaid);
        }
        paid
    }

    /// Tells the rules of the new turns, and of the one that waited.
    fn read_results(&mut self, waited: Option<usize>) {
        let new = self.rules.turns.len()..self.conversation.turns().len();
        for position in waited.into_iter().chain(new) {
            let turn = self.conversation.turns().nth(position).unwrap();
            let first_call = turn.parts().find_map(|part| match part {
                Part::Call(call, result) => Some((call, result)),
                _ => None,
            });
            if position == self.rules.turns.len() {
                self.rules.add_turn(first_call.is_none());
            }
            if let Some((call, result)) = first_call {
                let arguments: serde_json::Value = call.arguments().parse().unwrap();
                self.rules.read(
                    position,
                    arguments["cents"].as_u64().unwrap(),
                    result.text(),
                );
            }
        }
    }
}

fn fault(rng: &mut Rng) -> Fault {
    match rng.u8(..24) {
        0 => Fault::Unavailable,
        1 => Fault::Declined,
        2 => Fault::HandlerError,
        3 => Fault::HandlerPanic,
        4 => Fault::MiddlewareError,
        5 => Fault::MiddlewarePanic,
        6 => Fault::Outage(rng.usize(1..6)),
        7 | 8 => Fault::Drop(rng.usize(1..10)),
        9 | 10 => Fault::Crash(rng.usize(1..10)),
        _ => Fault::None,
    }
}

#[test]
fn an_effect_happens_once_whatever_goes_wrong() {
    let cases = std::env::var("PROPTEST_CASES").map_or(500, |cases| cases.parse().unwrap());
    let mut new_calls = 0;
    let mut allowed_repeats = 0;
    for seed in 0..cases {
        let mut rng = Rng::with_seed(seed);
        let mut simulation = Simulation::default();
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            simulation.write();
            (0..40).for_each(|_| simulation.act(&mut rng));
        }));
        assert!(
            outcome.is_ok(),
            "seed {seed}:\n{}",
            simulation.log.join("\n")
        );
        new_calls += simulation.new_calls;
        allowed_repeats += simulation.allowed_repeats;
    }
    // Rules that never ask for a call would be kept by running none.
    assert!(new_calls > 0 && allowed_repeats > 0);
    println!("{new_calls} new calls and {allowed_repeats} repeats had to run");
}
