//! Approvals, `once`, deadlines and middleware, through a registry and through a runner.

mod approvals;
#[cfg(feature = "full")]
mod chat;
mod deadlines;
mod decisions;
mod dropped;
mod handlers;
mod identity;
mod lifetimes;
mod merging;
mod middleware;
#[cfg(feature = "full")]
mod model;
mod once;
#[cfg(feature = "full")]
mod requests;
mod secrets;
mod support;
#[cfg(feature = "full")]
mod unknown;
