//! Reading a response into a reply or an error.

use std::ops::Deref;
use std::time::Duration;

use reqwest::header::{LOCATION, RETRY_AFTER};
use reqwest::{Response, StatusCode};

use super::{Inner, Key, connection_error};
use crate::net::{self, origin};
use crate::provider::Stop;
use crate::transport::{Listener, TransportError};
use crate::{Reply, Request};

/// How much of the body of a failed response is read.
const ERROR_BODY_BYTES: usize = 64 << 10;

/// A response whose body is being read.
pub(super) struct Body<'a> {
    pub(super) response: Response,
    /// All of it that has come, if it is recorded.
    pub(super) seen: Option<&'a mut Vec<u8>>,
}

impl<'a> Body<'a> {
    async fn chunk(&mut self) -> reqwest::Result<Option<impl Deref<Target = [u8]> + use<'a>>> {
        let chunk = self.response.chunk().await?;
        if let Some((seen, chunk)) = self.seen.as_mut().zip(chunk.as_ref()) {
            seen.extend_from_slice(chunk);
        }
        Ok(chunk)
    }
}

impl Inner {
    pub(super) async fn read(
        &self,
        mut body: Body<'_>,
        request: &Request<'_>,
        listener: &mut dyn Listener,
    ) -> Result<Reply, TransportError> {
        if !body.response.status().is_success() {
            let mut bytes = Vec::new();
            // The start of a body that breaks off or never ends says more than the error of reading it would.
            let _ = read_body(&mut body, ERROR_BODY_BYTES, &mut bytes).await;
            return match request.read(&bytes) {
                // Gemini Interactions gives a blocked reply the form of an error.
                Ok(reply) if reply.stop() == Stop::Refused => Ok(reply),
                _ => Err(self.refusal(&body.response, &bytes)),
            };
        }
        let result = if request.is_streamed() {
            self.read_stream(&mut body, request, listener).await
        } else {
            self.read_whole(&mut body, request).await
        };
        result.map_err(|error| error.with_status(body.response.status().as_u16()))
    }

    async fn read_whole(
        &self,
        body: &mut Body<'_>,
        request: &Request<'_>,
    ) -> Result<Reply, TransportError> {
        let mut bytes = Vec::new();
        read_body(body, self.max_body_bytes, &mut bytes).await?;
        Ok(request.read(&bytes)?)
    }

    async fn read_stream(
        &self,
        body: &mut Body<'_>,
        request: &Request<'_>,
        listener: &mut dyn Listener,
    ) -> Result<Reply, TransportError> {
        let mut stream = request.read_stream().with_max_bytes(self.max_body_bytes);
        let mut bytes = 0_usize;
        // A server may hold the connection open after its last event.
        while !stream.is_closed() {
            let chunk = match body.chunk().await {
                Ok(Some(chunk)) => chunk,
                Ok(None) => break,
                // A reply that has its terminal signal is whole, however the connection ended.
                Err(error) => {
                    return stream.finish_with(listener).map_err(|unfinished| {
                        connection_error(error, body.response.url()).with_usage(unfinished.usage())
                    });
                }
            };
            bytes = bytes.saturating_add(chunk.len());
            if bytes > self.max_body_bytes {
                let usage = match stream.finish() {
                    Ok(reply) => reply.usage(),
                    Err(error) => error.usage(),
                };
                return Err(too_large(self.max_body_bytes).with_usage(usage));
            }
            stream.push_with(&chunk, &mut *listener)?;
        }
        Ok(stream.finish_with(listener)?)
    }

    /// The error for a status of failure.
    fn refusal(&self, response: &Response, body: &[u8]) -> TransportError {
        let status = response.status().as_u16();
        let mut error = TransportError::from_response(status, response.headers(), body);
        // Only here is there a clock, which a date needs.
        if let Some(delay) = error.retry_after().or_else(|| retry_after(response)) {
            error = error.with_retry_after(delay);
        }
        match self.advice(response) {
            Some(advice) => error.with_advice(&advice),
            None => error,
        }
    }

    fn advice(&self, response: &Response) -> Option<String> {
        match response.status() {
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => match &self.key {
                Key::Missing(advice) if self.prepare.is_none() => Some(advice.clone()),
                _ => None,
            },
            StatusCode::NOT_FOUND => Some(format!(
                "check the model's name, and that the base URL ends before /{}",
                self.endpoint.path
            )),
            status if status.is_redirection() => {
                let location = response.headers().get(LOCATION)?.to_str().ok()?;
                let target = response.url().join(location).ok()?;
                Some(format!(
                    "the redirect to {} was not followed; change the base URL if you trust it",
                    origin(&target)
                ))
            }
            _ => None,
        }
    }
}

/// Reads into `bytes`, which keeps what has come if reading fails.
async fn read_body(
    body: &mut Body<'_>,
    max_bytes: usize,
    bytes: &mut Vec<u8>,
) -> Result<(), TransportError> {
    loop {
        match body.chunk().await {
            Ok(Some(chunk)) => bytes.extend_from_slice(&chunk),
            Ok(None) => return Ok(()),
            Err(error) => return Err(connection_error(error, body.response.url())),
        }
        if bytes.len() > max_bytes {
            return Err(too_large(max_bytes));
        }
    }
}

fn too_large(max_bytes: usize) -> TransportError {
    TransportError::new(format_args!(
        "the response is larger than {max_bytes} bytes"
    ))
}

fn retry_after(response: &Response) -> Option<Duration> {
    net::retry_after(response.headers().get(RETRY_AFTER)?.to_str().ok()?)
}
