//! The loop: send, read, run the calls, answer each, send again.
//!
//! A [`Runner`] holds the settings. Each [`Run`] takes turns through an `Exchange`, which owns the retries and the
//! [`Ledger`], over a [`Transport`](crate::Transport).

mod approval;
mod ask;
mod budget;
mod diagnosis;
mod ending;
mod error;
mod exchange;
mod extract;
mod ledger;
mod prices;
mod probe;
mod run;
mod settings;
mod written;

pub use budget::{Budget, Limit};
pub use diagnosis::{Diagnosis, Finding, FindingKind};
pub use ending::{Ending, Report};
pub use error::{RunError, RunErrorKind};
pub use exchange::Event;
pub use extract::Extracted;
pub use ledger::{Attempt, Ledger, RetryReason, Total};
pub use prices::Prices;
pub use probe::{Probe, Verdict};
pub use run::Run;
pub use settings::Runner;
