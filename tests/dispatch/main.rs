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
mod once;
mod support;
mod unknown;
