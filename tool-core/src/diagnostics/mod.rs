//! Finding out why a model does not call a tool.
//!
//! | Question | Ask | It costs |
//! |---|---|---|
//! | Are the definitions easy for a model to use? | [`Registry::lint`](crate::Registry::lint), in a test | No request |
//! | Why did this reply call nothing? | [`Report::diagnosis`](crate::runner::Report::diagnosis), or [`Registry::diagnose`](crate::Registry::diagnose) | No request |
//! | Is the prompt, the definition or the server at fault? | [`Runner::probe`](crate::Runner::probe) | One request |
//!
//! ```
//! # use tool_core::runner::RunError;
//! # use tool_core::{Conversation, Runner};
//! # async fn example(runner: Runner, mut conversation: Conversation) -> Result<(), RunError> {
//! let report = runner.run(&mut conversation).await?;
//! if let Some(diagnosis) = &report.diagnosis {
//!     eprintln!("{diagnosis}");
//!     eprintln!("{}", runner.probe(&conversation, "track").await?);
//! }
//! # Ok(()) }
//! ```

mod probe;

pub use self::probe::{Probe, Verdict};
pub use crate::runner::diagnosis::{Diagnosis, Finding, FindingKind};
