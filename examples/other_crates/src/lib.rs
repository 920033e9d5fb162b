//! The programs of `docs/other-crates.md`. Each module is one of its blocks, letter for letter.

pub mod from_rig;
pub mod from_rmcp;
pub mod with_async_openai;
pub mod with_genai;
pub mod with_rig;
