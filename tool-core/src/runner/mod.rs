//! The loop: send, read, run the calls, answer each, send again.
//!
//! A [`Runner`] holds the settings. Each [`Run`] takes turns through an `Exchange`, which owns the retries and the
//! [`Ledger`], over a [`Transport`].

mod approval;
mod ask;
mod budget;
mod diagnosis;
mod ending;
mod error;
mod exchange;
mod extract;
#[cfg(feature = "http")]
mod http;
mod ledger;
mod prices;
mod probe;
mod run;
mod script;
mod settings;
mod transport;
mod written;

pub use budget::{Budget, Limit};
pub use diagnosis::{Diagnosis, Finding, FindingKind};
pub use ending::{Ending, Report};
pub use error::{RunError, RunErrorKind};
pub use exchange::Event;
pub use extract::Extracted;
#[cfg(feature = "http")]
pub use http::{Http, HttpBuilder};
pub use ledger::{Attempt, Ledger, RetryReason, Total};
pub use prices::Prices;
pub use probe::{Probe, Verdict};
#[cfg(feature = "http")]
pub use reqwest;
pub use run::Run;
pub use script::Script;
pub use settings::Runner;
pub use transport::{Listener, Transport, TransportError};
