//! Reading the bodies of HTTP requests within one limit on memory for all of them.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, HttpBody as _};
use axum::http::StatusCode;
use http_body_util::BodyExt as _;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

/// rmcp's own limit on a body.
const MAX_BODY_BYTES: u32 = 4 << 20;

/// What the bodies that are being read, or whose calls have not started, may take together.
const MAX_TOTAL_BYTES: usize = 16 << 20;

/// A body of up to this size never waits for room, so that stalled uploads cannot hold up ordinary calls.
const SMALL_BODY_BYTES: usize = 32 << 10;

/// How long a body may take to arrive, with its wait for room.
const MAX_UPLOAD_TIME: Duration = Duration::from_secs(30);

/// How long an upload may pause while it holds room that another may need.
const MAX_PAUSE_WHEN_FULL: Duration = Duration::from_millis(500);

#[derive(Clone)]
pub(super) struct Uploads {
    room: Arc<Semaphore>,
}

pub(super) struct Upload {
    pub(super) bytes: Vec<u8>,
    /// Only a large body has one.
    pub(super) permit: Option<OwnedSemaphorePermit>,
}

impl Uploads {
    pub(super) fn new() -> Self {
        Self {
            room: Arc::new(Semaphore::new(MAX_TOTAL_BYTES)),
        }
    }

    pub(super) async fn read(&self, body: Body) -> Result<Upload, StatusCode> {
        let read = timeout(MAX_UPLOAD_TIME, self.read_frames(body)).await;
        read.unwrap_or(Err(StatusCode::REQUEST_TIMEOUT))
    }

    async fn read_frames(&self, body: Body) -> Result<Upload, StatusCode> {
        let declared = body.size_hint().upper().unwrap_or(MAX_BODY_BYTES.into());
        let most = u32::try_from(declared).unwrap_or(u32::MAX);
        if most > MAX_BODY_BYTES {
            return Err(StatusCode::PAYLOAD_TOO_LARGE);
        }
        let mut body = pin!(body);
        let mut upload = Upload {
            bytes: Vec::new(),
            permit: None,
        };
        loop {
            let frame = match timeout(MAX_PAUSE_WHEN_FULL, body.frame()).await {
                Ok(Some(frame)) => frame.map_err(|_| StatusCode::BAD_REQUEST)?,
                Ok(None) => return Ok(upload),
                Err(_) if upload.permit.is_some() && self.is_awaited() => {
                    return Err(StatusCode::REQUEST_TIMEOUT);
                }
                Err(_) => continue,
            };
            let Some(data) = frame.data_ref() else {
                continue;
            };
            let size = upload.bytes.len() + data.len();
            if size > most as usize {
                return Err(StatusCode::PAYLOAD_TOO_LARGE);
            }
            // All of its room is taken at once, so that two uploads never wait for each other.
            if size > SMALL_BODY_BYTES && upload.permit.is_none() {
                upload.permit = Some(self.reserve(most).await?);
                upload
                    .bytes
                    .reserve_exact(most as usize - upload.bytes.len());
            }
            upload.bytes.extend_from_slice(data);
        }
    }

    async fn reserve(&self, bytes: u32) -> Result<OwnedSemaphorePermit, StatusCode> {
        let reserved = self.room.clone().acquire_many_owned(bytes).await;
        reserved.map_err(|_| StatusCode::SERVICE_UNAVAILABLE)
    }

    /// Whether an upload may be waiting. The semaphore hands whatever is free to the first that waits.
    fn is_awaited(&self) -> bool {
        self.room.available_permits() == 0
    }
}
