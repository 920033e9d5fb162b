//! A server that runs as a child process.

use std::collections::HashSet;
use std::ffi::OsString;
use std::process::Stdio;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;
use std::{env, io};

use serde_json::Value;
use tokio::io::AsyncRead;
use tokio::process::{ChildStdin, Command};
use tokio::sync::oneshot;
use tokio_util::io::InspectReader;

use super::listing;

/// How long a server may take to exit once its input is closed.
const EXIT_TIME: Duration = Duration::from_secs(3);

/// What MCP's Python and TypeScript SDKs pass to a server (`DEFAULT_INHERITED_ENV_VARS` in each).
const INHERITED: &[&str] = if cfg!(windows) {
    &[
        "APPDATA",
        "COMSPEC",
        "HOMEDRIVE",
        "HOMEPATH",
        "LOCALAPPDATA",
        "PATH",
        "PATHEXT",
        "PROCESSOR_ARCHITECTURE",
        "PROGRAMDATA",
        "PROGRAMFILES",
        "PROGRAMFILES(X86)",
        "PROGRAMW6432",
        "SYSTEMDRIVE",
        "SYSTEMROOT",
        "TEMP",
        "USERNAME",
        "USERPROFILE",
        "WINDIR",
    ]
} else {
    &["HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER"]
};

/// Keeps the rest of this process's environment from the server, since it can hold keys.
pub(super) fn limit_environment(command: &mut Command) {
    // An old bash runs a value that looks like a function, so the SDKs leave those out.
    let is_plain = |value: &OsString| !value.as_encoded_bytes().starts_with(b"()");
    let inherited = INHERITED
        .iter()
        .map(|name| (name.into(), env::var_os(name).filter(is_plain)));
    let own = command.as_std().get_envs();
    let own = own.map(|(name, value)| (name.to_owned(), value.map(OsString::from)));
    let variables: Vec<(OsString, _)> = inherited.chain(own).collect();
    command.env_clear();
    for (name, value) in variables {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
}

/// Starts the server, and returns its output and its input. It is ended when those are dropped.
pub(super) fn spawn(
    command: &mut Command,
    transcript: Transcript,
) -> io::Result<(impl AsyncRead + Send + Unpin + 'static, ChildStdin)> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.kill_on_drop(true).spawn()?;
    let input = child.stdin.take().expect("it was piped");
    let output = child.stdout.take().expect("it was piped");

    let (in_use, dropped) = oneshot::channel::<()>();
    tokio::spawn(async move {
        let _ = dropped.await;
        let _ = tokio::time::timeout(EXIT_TIME, child.wait()).await;
    });
    let output = InspectReader::new(output, move |bytes| {
        let _lives_as_long_as_the_reader = &in_use;
        transcript.append(bytes);
    });
    Ok((output, input))
}

/// What a server wrote until its tools were listed.
///
/// rmcp drops the member `execution` when it reads a tool, so only these bytes say which tools need tasks.
#[derive(Clone)]
pub(super) struct Transcript(Arc<Mutex<Option<Vec<u8>>>>);

impl Transcript {
    pub(super) fn new() -> Self {
        Self(Arc::new(Mutex::new(Some(Vec::new()))))
    }

    fn append(&self, bytes: &[u8]) {
        if let Some(kept) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner)
            && kept.len() < 2 * listing::MAX_BYTES
        {
            kept.extend_from_slice(bytes);
        }
    }

    /// Ends the recording, and gives the names of the listed tools that run only as tasks.
    pub(super) fn into_task_tools(self) -> HashSet<String> {
        let kept = self.0.lock().unwrap_or_else(PoisonError::into_inner).take();
        let mut names = HashSet::new();
        for line in kept.unwrap_or_default().split(|&byte| byte == b'\n') {
            let message: Value = serde_json::from_slice(line).unwrap_or_default();
            let entries = message["result"]["tools"].as_array().into_iter().flatten();
            for entry in entries.filter(|entry| listing::needs_tasks(entry)) {
                names.extend(entry["name"].as_str().map(str::to_owned));
            }
        }
        names
    }
}
