//! Approvals, `once`, deadlines and middleware, through a registry and through a runner.

mod approvals;
mod deadlines;
mod decisions;
mod dropped;
mod handlers;
mod identity;
mod lifetimes;
mod merging;
mod middleware;
mod model;
mod once;
mod requests;
mod secrets;
mod support;
mod unknown;
