//! Bedrock with AWS credentials in place of a bearer token. Each attempt is signed just before it is sent.
//!
//! It reads `AWS_REGION`, `AWS_ACCESS_KEY_ID`, `AWS_SECRET_ACCESS_KEY` and, if it is set, `AWS_SESSION_TOKEN`.
//!
//! ```text
//! cargo run --features with-sigv4 --example bedrock_sigv4 -- MODEL_ID
//! ```

mod sign;

use std::env;
use std::time::SystemTime;

use aws_credential_types::Credentials;
use tool_core::provider::Host;
use tool_core::{BoxError, Conversation, Http, Provider, Registry, Runner, tool, tools};

#[tool(description = "Look up where an order is, by its id.", read_only)]
fn track(order: &str) -> String {
    format!("{order} has shipped.")
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), BoxError> {
    let model = env::args().nth(1).ok_or("usage: bedrock_sigv4 MODEL_ID")?;
    let region = required("AWS_REGION")?;
    let credentials = Credentials::new(
        required("AWS_ACCESS_KEY_ID")?,
        required("AWS_SECRET_ACCESS_KEY")?,
        env::var("AWS_SESSION_TOKEN").ok(),
        None,
        "environment",
    );

    let http = Http::builder(Provider::Bedrock)
        .host(Host::aws(&region))
        .prepare(move |request| {
            let credentials = credentials.clone();
            let region = region.clone();
            // For credentials that expire, await a provider from the crate `aws-config` in this block.
            Box::pin(async move { sign::sign(request, credentials, &region, SystemTime::now()) })
        })
        .build()?;

    let runner = Runner::new(http, model, Registry::new(tools![track])?);
    let mut conversation = Conversation::new();
    conversation.user("Where is order A17?");
    let report = runner.run(&mut conversation).await?;
    println!("{:?}", report.ending);
    Ok(())
}

fn required(variable: &str) -> Result<String, String> {
    env::var(variable).map_err(|_| format!("set {variable}"))
}
