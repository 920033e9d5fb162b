//! The examples that join tool-core to other crates, each against a server on loopback.

#[cfg(feature = "axum")]
mod axum_handler;
#[cfg(feature = "async-openai")]
mod openai_client;
#[cfg(feature = "redis")]
mod redis_store;
