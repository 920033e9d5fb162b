//! A server that runs as a child process.

use std::ffi::OsString;
use std::process::Stdio;
use std::sync::{Arc, Weak};
use std::time::Duration;
use std::{env, mem};

use tokio::process::{Child, Command};
use tokio::sync::{Mutex, oneshot};
use tokio_util::io::InspectReader;

use super::session::Session;
use super::{ConnectError, response};
use crate::BoxFuture;
use crate::mcp::lines::Lines;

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

/// Takes the command itself, since a server that is started again must have its user, its hooks and its standard error.
/// Those cannot be read, so what is left in its place has all but them.
pub(super) fn take(command: &mut Command) -> Command {
    let original = command.as_std();
    let mut copy = Command::new(original.get_program());
    copy.args(original.get_args());
    if let Some(folder) = original.get_current_dir() {
        copy.current_dir(folder);
    }
    for (name, value) in original.get_envs() {
        copy.envs(value.map(|value| (name, value)));
    }
    mem::replace(command, copy)
}

/// Starts the server, which is ended when its session is.
pub(super) fn start(
    command: &mut Command,
    starts_with_initialize: bool,
) -> BoxFuture<'static, Result<Session, ConnectError>> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let child = command.kill_on_drop(true).spawn();
    Box::pin(async move {
        let mut child = child.map_err(ConnectError::failed)?;
        let input = child.stdin.take().expect("it was piped");
        let output = child.stdout.take().expect("it was piped");
        let child = Arc::new(Mutex::new(child));
        let process = Process(Arc::downgrade(&child));

        let (in_use, dropped) = oneshot::channel::<()>();
        tokio::spawn(async move {
            let _ = dropped.await;
            let _ = tokio::time::timeout(EXIT_TIME, child.lock().await.wait()).await;
        });
        let output = InspectReader::new(output, move |_| {
            let _lives_as_long_as_the_reader = &in_use;
        });
        let transport = Lines::new(output, input, response::parse);
        let mut session = Session::open(transport, starts_with_initialize).await?;
        // A launcher may have exited, and left its pipes to the server.
        session.process = Some(process).filter(|process| !process.has_exited());
        Ok(session)
    })
}

/// Only the task that ends a child owns it.
pub(super) struct Process(Weak<Mutex<Child>>);

impl Process {
    pub(super) fn has_exited(&self) -> bool {
        let Some(child) = self.0.upgrade() else {
            return true;
        };
        let status = child.try_lock().map(|mut child| child.try_wait());
        !matches!(status, Ok(Ok(None)))
    }
}
