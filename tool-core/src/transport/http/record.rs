//! Writing each attempt to a file, from which a `Replay` answers.

use std::fs::{File, OpenOptions};
use std::io::{self, Write as _};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use serde_json::Value;

use super::secrets::Secrets;
use crate::Request;
use crate::transport::TransportError;
use crate::transport::replay::entry::{self, Bytes, Entry, VERSION};

pub(super) struct Recorder(Mutex<File>);

impl Recorder {
    /// Empties the file. Lines are appended, so that several transports can share it.
    pub(super) fn create(path: &Path) -> Result<Self, TransportError> {
        let file = File::create(path).and_then(|_| OpenOptions::new().append(true).open(path));
        Ok(Self(Mutex::new(
            file.map_err(|error| not_recorded(&error))?,
        )))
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
        let mut shown = sent.clone();
        hide_in(&mut shown, secrets);
        let text = String::from_utf8_lossy(&response);
        let hidden = secrets.hide(&text);
        if hidden != text {
            response = hidden.into_bytes();
        }
        let entry = Entry {
            version: VERSION,
            provider: request.provider().to_string(),
            host: request.host.clone().map(|host| host.0),
            digest: (shown != sent).then(|| entry::digest(&sent)),
            request: shown,
            response: Bytes::new(response),
            error: error.cloned(),
        };
        let line = serde_json::to_string(&entry).expect("an entry serializes") + "\n";
        let mut file = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        file.write_all(line.as_bytes())
            .map_err(|error| not_recorded(&error))
    }
}

/// A tool's result may quote a key, as one that lists the environment does.
fn hide_in(value: &mut Value, secrets: &Secrets) {
    match value {
        Value::String(text) => *text = secrets.hide(text),
        Value::Array(items) => items.iter_mut().for_each(|item| hide_in(item, secrets)),
        Value::Object(members) => members
            .values_mut()
            .for_each(|member| hide_in(member, secrets)),
        _ => {}
    }
}

fn not_recorded(error: &io::Error) -> TransportError {
    TransportError::new(format_args!("the recording cannot be written: {error}"))
}
