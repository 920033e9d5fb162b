//! The loop, on scripted models and against HTTP servers on loopback.

mod approvals;
mod cancellation;
mod decisions;
mod diagnosis;
mod endings;
mod events;
mod extraction;
#[cfg(feature = "http")]
mod http;
#[cfg(feature = "http")]
mod keys;
mod ledger;
#[cfg(feature = "http")]
mod live;
mod markup;
mod nested;
mod random;
mod recovery;
mod retries;
mod scopes;
#[cfg(feature = "http")]
mod server;
mod steps;
mod stuck;
mod support;
