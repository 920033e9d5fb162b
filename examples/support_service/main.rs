//! A support service for several shops, on axum. Each shop's own backend is the client.
//!
//! ```text
//! cargo run --features http,sqlite,with-axum --example support_service -- PROVIDER MODEL DATABASE [BASE_URL]
//! ```
//!
//! It serves on loopback, and prints a request to try.

mod database;
mod service;
mod shop;

use std::path::Path;

use tokio::net::TcpListener;
use tool_core::{BoxError, Http};

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [provider, model, database, base_url @ ..] = &arguments[..] else {
        return Err("usage: support_service PROVIDER MODEL DATABASE [BASE_URL]".into());
    };
    let mut http = Http::builder(provider.parse()?);
    if let [url] = base_url {
        http = http.base_url(url);
    }
    let router = service::router(http.build()?, model, Path::new(database))?;

    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}/conversations/1", listener.local_addr()?);
    let body = r#"{"type":"message","text":"Please refund order A17."}"#;
    println!("curl {url} -H 'Authorization: Bearer teas' --json '{body}'");
    Ok(axum::serve(listener, router).await?)
}
