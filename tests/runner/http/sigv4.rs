//! The signing of the example `bedrock_sigv4`.

#[path = "../../../examples/bedrock_sigv4/sign.rs"]
mod example;

use std::time::{Duration, UNIX_EPOCH};

use aws_credential_types::Credentials;
use tool_core::{Provider, Registry, Runner};

use crate::server::{Response, Server};
use crate::support::asked;

/// What the `SigV4Auth` of botocore 1.45.11 gives for the same request, credentials and time.
const AUTHORIZATION: &str = "AWS4-HMAC-SHA256 Credential=AKIDEXAMPLE/20270101/us-east-1/bedrock/aws4_request, \
    SignedHeaders=content-type;host;x-amz-date;x-amz-security-token, \
    Signature=6acdd0183765ac0f47be7441f536b8b652e2de02babe9e01c699bbfac7d1493d";

#[tokio::test]
async fn a_request_arrives_with_the_signature_that_botocore_gives_it() {
    let server = Server::start([Response::error(403, "Unknown: example-session-token")]).await;
    let http = server
        .client(Provider::Bedrock)
        .base_url(server.url().trim_end_matches("/v1"))
        // The host is signed, so it must not hold the server's port.
        .header("host", "bedrock.localhost")
        .prepare(|request| {
            let token = Some("example-session-token".to_owned());
            let credentials =
                Credentials::new("AKIDEXAMPLE", "example-secret", token, None, "test");
            let time = UNIX_EPOCH + Duration::from_secs(1_798_761_600);
            Box::pin(async move { example::sign(request, credentials, "us-east-1", time) })
        });
    let registry = Registry::new(Vec::new()).unwrap();
    let runner = Runner::new(http.build().unwrap(), "us.amazon.nova-micro-v1:0", registry);
    let error = runner.run(&mut asked("Go.")).await.unwrap_err();
    assert_eq!(error.to_string(), "HTTP 403: Unknown: [hidden]");

    let request = server.only_request();
    assert_eq!(
        request.target(),
        "/model/us.amazon.nova-micro-v1%3A0/converse"
    );
    assert_eq!(
        request.body,
        r#"{"messages":[{"role":"user","content":[{"text":"Go."}]}]}"#
    );
    assert_eq!(request.header("x-amz-date"), Some("20270101T000000Z"));
    assert_eq!(request.header("authorization"), Some(AUTHORIZATION));
}
