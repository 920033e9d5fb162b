//! Signing a request with AWS Signature Version 4.

use std::time::SystemTime;

use aws_credential_types::Credentials;
use aws_sigv4::http_request::{self, SignableBody, SignableRequest, SigningSettings};
use aws_sigv4::sign::v4::SigningParams;
use tool_core::BoxError;
use tool_core::reqwest::{Body, Request};

/// Adds the signature's headers to a request that is otherwise finished.
pub fn sign(
    request: &mut Request,
    credentials: Credentials,
    region: &str,
    time: SystemTime,
) -> Result<(), BoxError> {
    let identity = credentials.into();
    let params = SigningParams::builder()
        .identity(&identity)
        .region(region)
        .name("bedrock")
        .time(time)
        .settings(SigningSettings::default())
        .build()?;

    let mut headers = Vec::new();
    for (name, value) in request.headers() {
        headers.push((name.as_str(), value.to_str()?));
    }
    let body = request.body().and_then(Body::as_bytes).unwrap_or_default();
    let signable = SignableRequest::new(
        request.method().as_str(),
        request.url().as_str(),
        headers.into_iter(),
        SignableBody::Bytes(body),
    )?;

    let (instructions, _) = http_request::sign(signable, &params.into())?.into_parts();
    let (signed_headers, _) = instructions.into_parts();
    for header in signed_headers {
        let value = header.value().parse()?;
        request.headers_mut().insert(header.name(), value);
    }
    Ok(())
}
