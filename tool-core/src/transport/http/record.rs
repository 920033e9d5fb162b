//! Writing each attempt to a file, from which a `Replay` answers.

use std::fmt::Display;
use std::fs::{File, OpenOptions};
use std::io::Write as _;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use serde::Serialize;

use crate::net::Secrets;
use crate::provider::{Host, Provider, Request};
use crate::transport::TransportError;
use crate::transport::replay::entry::{self, Bytes, Entry, Heading, VERSION};

pub(super) struct Recorder(Mutex<File>);

impl Recorder {
    /// Empties the file. Lines are appended, so that several transports can share it.
    pub(super) fn create(
        path: &Path,
        provider: Provider,
        host: Option<Host>,
    ) -> Result<Self, TransportError> {
        let file = File::create(path).and_then(|_| OpenOptions::new().append(true).open(path));
        let recorder = Self(Mutex::new(file.map_err(|error| {
            not_recorded(format_args!("{}: {error}", path.display()))
        })?));
        recorder.write(&Heading {
            version: VERSION,
            provider: provider.to_string(),
            host: host.map(|host| host.0),
        })?;
        Ok(recorder)
    }

    pub(super) fn add(
        &self,
        request: &Request<'_>,
        mut response: Vec<u8>,
        error: Option<&TransportError>,
        secrets: &Secrets,
    ) -> Result<(), TransportError> {
        // A request that cannot be written was never sent.
        let Ok(sent) = entry::describe(request) else {
            return Ok(());
        };
        // A tool's result may quote a key, as one that lists the environment does.
        let shown = serde_json::from_str(&secrets.hide_keys(&sent.to_string())).unwrap_or_default();
        let text = String::from_utf8_lossy(&response);
        // The body of a failure is not read again, so it may lose any piece of a secret.
        let has_failed = error
            .and_then(TransportError::status)
            .is_some_and(|status| status >= 300);
        let hidden = if has_failed {
            secrets.hide(&text)
        } else {
            secrets.hide_keys(&text)
        };
        if hidden != text {
            response = hidden.into_bytes();
        }
        self.write(&Entry {
            digest: (shown != sent).then(|| entry::digest(&sent)),
            request: shown,
            response: Bytes::new(response),
            error: error.cloned(),
        })
    }

    fn write(&self, line: &impl Serialize) -> Result<(), TransportError> {
        let line = serde_json::to_string(line).expect("a line serializes") + "\n";
        let mut file = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        file.write_all(line.as_bytes()).map_err(not_recorded)
    }
}

fn not_recorded(error: impl Display) -> TransportError {
    TransportError::new(format_args!("the recording cannot be written: {error}"))
}
