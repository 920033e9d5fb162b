//! The larger examples, each against a scripted model or a server on loopback.

#[cfg(feature = "sqlite")]
mod coding_agent;
#[cfg(feature = "with-async-openai")]
mod openai_client;
#[cfg(all(feature = "http", feature = "sqlite", feature = "with-axum"))]
mod support_service;
