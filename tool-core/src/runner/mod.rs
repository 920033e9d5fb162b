//! The loop around a model: send the conversation, run the calls in the reply, answer each one, and send again.
//!
//! A [`Runner`] holds the settings, and serves any number of conversations. A [`Run`] takes one conversation to an
//! [`Ending`]. Await it, or [step](Run::step) through it to act between requests.
//!
//! ```
//! use tool_core::transport::Transport;
//! use tool_core::{Conversation, Registry, Runner, tool, tools};
//!
//! #[tool(description = "Look up where an order is.", read_only)]
//! fn track(order: &str) -> String {
//!     format!("{order} has shipped.")
//! }
//!
//! async fn example(model: impl Transport + 'static) -> Result<(), Box<dyn std::error::Error>> {
//!     let runner = Runner::new(model, "a-model", Registry::new(tools![track])?);
//!
//!     let mut conversation = Conversation::new();
//!     conversation.user("Where is order A17?");
//!     let report = runner.run(&mut conversation).await?;
//!     println!("{:?}", report.answer());
//!     Ok(())
//! }
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Bound what a run spends | [`Budget`], [`Prices`] |
//! | Show a run as it goes | [`Run::on_event`], [`Event`] |
//! | Approve, change or answer a waiting call | [`Run::decide`] |
//! | See what it cost | [`Ledger`] |
//! | Get a typed value | [`Tool::output`](crate::Tool::output), [`Runner::extract`] |
//! | Go on with another model | [`Runner::fallback`] |
//! | Learn why no tool was called | [`diagnostics`](crate::diagnostics) |

mod account;
mod ask;
mod budget;
mod calls;
mod decisions;
pub(crate) mod diagnosis;
mod ending;
mod error;
mod event;
mod exchange;
mod extract;
mod fallback;
mod grep;
mod inbox;
mod ledger;
mod meter;
mod output;
mod owned;
mod paging;
mod prices;
mod received;
mod recovery;
mod run;
mod settings;
mod spans;
mod step;
mod streak;
mod success;

pub use budget::{Budget, Limit};
pub use ending::{Ending, Report};
pub use error::{RunError, RunErrorKind};
pub use event::Event;
pub(crate) use exchange::Exchange;
pub use extract::{Extracted, Extraction};
pub use fallback::Fallback;
pub use ledger::{Attempt, Ledger, RetryReason, Total};
pub use owned::OwnedEvent;
pub use prices::Prices;
pub(crate) use received::Received;
pub use run::Run;
pub use settings::Runner;
