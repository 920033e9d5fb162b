//! Answering requests from a recording.

mod difference;
pub(super) mod entry;

use std::str::FromStr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use serde::de::Error;
use serde_json::Value;

use self::difference::Difference;
use self::entry::{Entry, Heading, VERSION};
use super::{Listener, Transport, TransportError};
use crate::platform::BoxFuture;
use crate::provider::Host;
use crate::{Provider, Reply, Request};

/// The code of the error for a request that a recording lacks.
pub(crate) const NOT_RECORDED: &str = "not_recorded";

/// A transport that answers from what `HttpBuilder::record` wrote, for testing an agent offline.
///
/// It finds the response by the request, so runs may come in any order. A request that was recorded several times gets
/// those responses in turn, and then the last one again. One that was not recorded fails with the first place where it
/// differs from the nearest. Clones share their place.
///
/// Open a recording with `Replay::open`, under the feature `http`, or [parse](str::parse) its text.
#[derive(Clone, Debug)]
pub struct Replay {
    provider: Provider,
    host: Option<Host>,
    /// The first request that was not recorded. A sub-agent's miss shows only as a later one of its caller's.
    first_miss: Arc<OnceLock<String>>,
    /// Each with how often its request has come, if it is the first that has that request.
    entries: Arc<[(Entry, AtomicUsize)]>,
}

#[cfg(feature = "http")]
impl Replay {
    /// Reads the recording in a file.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, or is no recording of one provider.
    pub fn open(path: impl AsRef<std::path::Path>) -> Result<Self, TransportError> {
        let path = path.as_ref();
        let in_file = |error: &dyn std::fmt::Display| {
            TransportError::new(format_args!("{}: {error}", path.display()))
        };
        let text = std::fs::read_to_string(path).map_err(|error| in_file(&error))?;
        text.parse().map_err(|error| in_file(&error))
    }
}

impl FromStr for Replay {
    type Err = TransportError;

    fn from_str(recording: &str) -> Result<Self, TransportError> {
        let values = serde_json::Deserializer::from_str(recording.trim_start_matches('\u{feff}'));
        let mut lines = Lines::default();
        for (value, number) in values.into_iter().zip(1..) {
            let read = value.and_then(|value| lines.add(value));
            read.map_err(|error| TransportError::new(format_args!("entry {number}: {error}")))?;
        }
        let Heading { provider, host, .. } = lines
            .heading
            .ok_or_else(|| TransportError::new("the recording is empty"))?;
        Ok(Self {
            provider: provider.parse().map_err(TransportError::new)?,
            host: host.map(Host),
            first_miss: Arc::default(),
            entries: lines.entries.into(),
        })
    }
}

#[derive(Default)]
struct Lines {
    heading: Option<Heading>,
    entries: Vec<(Entry, AtomicUsize)>,
}

impl Lines {
    fn add(&mut self, line: Value) -> serde_json::Result<()> {
        if self.heading.is_some() && line.get("version").is_none() {
            self.entries
                .push((serde_json::from_value(line)?, AtomicUsize::new(0)));
            return Ok(());
        }
        if line["version"] != VERSION {
            return Err(Error::custom(format_args!(
                "its format version is not {VERSION}, which this release reads"
            )));
        }
        let heading = serde_json::from_value(line)?;
        if self.heading.as_ref().is_some_and(|first| *first != heading) {
            return Err(Error::custom(
                "the recording has several providers or hosts; give each a file of its own",
            ));
        }
        self.heading = Some(heading);
        Ok(())
    }
}

impl Replay {
    fn find(&self, request: &Value) -> Result<&Entry, TransportError> {
        let digest = Some(entry::digest(request));
        let is_same =
            |(entry, _): &&(Entry, _)| entry.request == *request || entry.digest == digest;
        let same: Vec<_> = self.entries.iter().filter(is_same).collect();
        if let Some((_, count)) = same.first() {
            let turn = count.fetch_add(1, Ordering::Relaxed);
            return Ok(&same[turn.min(same.len() - 1)].0);
        }
        let differences = self
            .entries
            .iter()
            .rev()
            .map(|(entry, _)| Difference::between(request, &entry.request));
        let nearest = differences.max_by_key(|difference| difference.likeness);
        let how = nearest.map_or("the recording has no requests".to_owned(), |nearest| {
            nearest.to_string()
        });
        let mut message = format!("this request was not recorded: {how}");
        let first = self.first_miss.get_or_init(|| how.clone());
        if *first != how {
            message.extend(["; nor was an earlier one: ", first]);
        }
        Err(TransportError::new(message).with_code(NOT_RECORDED))
    }

    fn answer(
        &self,
        request: &Request<'_>,
        listener: &mut dyn Listener,
    ) -> Result<Reply, TransportError> {
        let request = request.as_sent_to(self.host());
        let entry = self.find(&entry::describe(&request)?)?;
        let body = entry.response.decode()?;
        let reply = if request.is_streamed() {
            let mut stream = request.read_stream().with_max_bytes(usize::MAX);
            stream
                .push_with(&body, &mut *listener)
                .and_then(|()| stream.finish_with(listener))
        } else {
            request.read(&body)
        };
        match &entry.error {
            Some(error) => Err(error.clone()),
            None => Ok(reply?),
        }
    }
}

impl Transport for Replay {
    fn provider(&self) -> Provider {
        self.provider
    }

    fn host(&self) -> Option<Host> {
        self.host.clone()
    }

    fn send<'a>(
        &'a self,
        request: &'a Request<'a>,
        listener: &'a mut dyn Listener,
    ) -> BoxFuture<'a, Result<Reply, TransportError>> {
        Box::pin(async move { self.answer(request, listener) })
    }
}
