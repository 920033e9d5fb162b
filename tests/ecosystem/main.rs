//! The examples that join tool-core to other crates, each against a server on loopback.

#[cfg(feature = "with-axum")]
mod axum_handler;
#[cfg(feature = "with-async-openai")]
mod openai_client;
