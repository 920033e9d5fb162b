//! A [`OnceStore`] in a file.

use std::collections::HashSet;
use std::path::Path;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant, SystemTime};
use std::{fmt, io, thread};

use futures_channel::oneshot;
use rusqlite::{Connection, ErrorCode, OptionalExtension, TransactionBehavior};

use super::{Claim, HEARTBEAT, OnceStore, PRESUMED_DEAD, Receipt};
use crate::dispatch::BoxError;
use crate::platform::BoxFuture;

/// How long to wait for another process's write.
const BUSY_TIMEOUT: Duration = Duration::from_secs(30);

/// A taken key has no receipt, and its `alive_until` moves on for as long as its process lives.
/// Without `fullfsync`, macOS leaves a write in the drive's cache.
const SCHEMA: &str = "
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL;
    PRAGMA fullfsync = ON;
    CREATE TABLE IF NOT EXISTS tool_core_once (
        key TEXT PRIMARY KEY NOT NULL,
        alive_until INTEGER,
        expires_at INTEGER,
        receipt TEXT
    );
    CREATE INDEX IF NOT EXISTS tool_core_once_expiry ON tool_core_once (expires_at);
";

/// A [`OnceStore`] in an SQLite file, which outlasts a restart and is safe between the processes of one machine.
///
/// A key is on disk before its tool runs. The store has a thread of its own, so it never blocks an executor and needs
/// no particular one. Cloning is cheap.
///
/// ```no_run
/// # use tool_core::{Registry, SqliteStore, tools};
/// let registry = Registry::new(tools![])?.once_store(SqliteStore::open("once.db")?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct SqliteStore {
    commands: Sender<Command>,
}

type Command = Box<dyn FnOnce(&mut Database) + Send>;

impl SqliteStore {
    /// Opens the database, or creates it. It may hold your own tables too: this adds the table `tool_core_once`, and
    /// turns on write-ahead logging.
    ///
    /// # Errors
    ///
    /// If the file cannot be opened or written, or is not a database.
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        let connection = connect(path.as_ref()).map_err(io::Error::other)?;
        let database = Database {
            connection,
            taken: HashSet::new(),
        };
        let (commands, receiver) = mpsc::channel();
        thread::Builder::new()
            .name("tool-core-sqlite".into())
            .spawn(move || database.serve(&receiver))?;
        Ok(Self { commands })
    }

    /// Queues the query at once, whether or not the future is awaited.
    fn query<T: Send + 'static>(
        &self,
        query: impl FnOnce(&mut Database) -> rusqlite::Result<T> + Send + 'static,
    ) -> BoxFuture<'static, Result<T, BoxError>> {
        let (sender, receiver) = oneshot::channel();
        // If the thread is gone, the sender is dropped, and the receiver gives an error.
        let _ = self.commands.send(Box::new(move |database| {
            let _ = sender.send(query(database));
        }));
        Box::pin(async move { Ok(receiver.await??) })
    }
}

fn connect(path: &Path) -> rusqlite::Result<Connection> {
    let connection = Connection::open(path)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    let started = Instant::now();
    loop {
        // When two processes set up a new file, SQLite fails one of them at once rather than risk a deadlock.
        let Err(error) = connection.execute_batch(SCHEMA) else {
            return Ok(connection);
        };
        let is_busy = error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy);
        if !is_busy || started.elapsed() > BUSY_TIMEOUT {
            return Err(error);
        }
        thread::sleep(Duration::from_millis(10));
    }
}

struct Database {
    connection: Connection,
    /// The keys of this store's calls that are under way.
    taken: HashSet<String>,
}

impl Database {
    /// Runs commands until the last clone of the store is dropped.
    fn serve(mut self, commands: &Receiver<Command>) {
        let mut last_beat = Instant::now();
        loop {
            match commands.recv_timeout(HEARTBEAT.saturating_sub(last_beat.elapsed())) {
                Ok(command) => command(&mut self),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
            if last_beat.elapsed() >= HEARTBEAT {
                // After missed beats, repeats are told that the outcome is unknown, which is the safe side.
                let _ = self.beat();
                last_beat = Instant::now();
            }
        }
    }

    fn beat(&mut self) -> rusqlite::Result<()> {
        let transaction = self.connection.transaction()?;
        for key in &self.taken {
            transaction
                .prepare_cached("UPDATE tool_core_once SET alive_until = ?2 WHERE key = ?1")?
                .execute((key, millis_in(PRESUMED_DEAD)))?;
        }
        transaction.commit()
    }

    fn claim(&mut self, key: &str) -> rusqlite::Result<Claim> {
        let transaction = self
            .connection
            .transaction_with_behavior(TransactionBehavior::Immediate)?;
        let now = millis_in(Duration::ZERO);
        if let Some(taken) = read(&transaction, key, now)? {
            return Ok(taken);
        }
        transaction
            .prepare_cached("DELETE FROM tool_core_once WHERE expires_at <= ?1")?
            .execute([now])?;
        transaction
            .prepare_cached("INSERT INTO tool_core_once (key, alive_until) VALUES (?1, ?2)")?
            .execute((key, millis_in(PRESUMED_DEAD)))?;
        transaction.commit()?;
        self.taken.insert(key.to_owned());
        Ok(Claim::Won)
    }

    fn finish(&mut self, key: &str, receipt: &str, keep: Option<Duration>) -> rusqlite::Result<()> {
        self.taken.remove(key);
        // `REPLACE` would delete the row and insert it again, so that a call would write eight pages and not six.
        self.connection
            .prepare_cached(
                "INSERT INTO tool_core_once (key, receipt, expires_at) VALUES (?1, ?2, ?3)
                 ON CONFLICT (key) DO UPDATE SET receipt = ?2, expires_at = ?3, alive_until = NULL",
            )?
            .execute((key, receipt, keep.map(millis_in)))?;
        Ok(())
    }

    fn release(&mut self, key: &str) -> rusqlite::Result<()> {
        self.taken.remove(key);
        self.connection
            .prepare_cached("DELETE FROM tool_core_once WHERE key = ?1")?
            .execute([key])?;
        Ok(())
    }
}

fn read(connection: &Connection, key: &str, now: i64) -> rusqlite::Result<Option<Claim>> {
    let row: Option<(Option<String>, Option<bool>)> = connection
        .prepare_cached(
            "SELECT receipt, alive_until > ?2 FROM tool_core_once
             WHERE key = ?1 AND (expires_at IS NULL OR expires_at > ?2)",
        )?
        .query_row((key, now), |row| row.try_into())
        .optional()?;
    Ok(row.map(|row| match row {
        (Some(receipt), _) => Claim::Finished(receipt),
        (None, Some(true)) => Claim::Pending,
        (None, _) => Claim::Finished(Receipt::UNKNOWN.to_owned()),
    }))
}

/// The answer to a claim. If nobody takes it, because the call was dropped, a key that it won is freed.
struct Untaken {
    claim: Option<Claim>,
    key: String,
    store: SqliteStore,
}

impl Drop for Untaken {
    fn drop(&mut self) {
        if self.claim == Some(Claim::Won) {
            drop(self.store.release(&self.key));
        }
    }
}

/// The time that is `delay` from now, in milliseconds since 1970.
fn millis_in(delay: Duration) -> i64 {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    let millis = now.saturating_add(delay).as_millis();
    millis.try_into().unwrap_or(i64::MAX)
}

impl OnceStore for SqliteStore {
    fn claim<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Result<Claim, BoxError>> {
        let key = key.to_owned();
        let store = self.clone();
        let answer = self.query(move |database| {
            let claim = Some(database.claim(&key)?);
            Ok(Untaken { claim, key, store })
        });
        Box::pin(async move { Ok(answer.await?.claim.take().expect("it is taken only here")) })
    }

    fn finish<'a>(
        &'a self,
        key: &'a str,
        receipt: &'a str,
        keep: Option<Duration>,
    ) -> BoxFuture<'a, Result<(), BoxError>> {
        let key = key.to_owned();
        let receipt = receipt.to_owned();
        self.query(move |database| database.finish(&key, &receipt, keep))
    }

    fn release<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Result<(), BoxError>> {
        let key = key.to_owned();
        self.query(move |database| database.release(&key))
    }

    fn read<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Result<Option<Claim>, BoxError>> {
        let key = key.to_owned();
        self.query(move |database| read(&database.connection, &key, millis_in(Duration::ZERO)))
    }
}

impl fmt::Debug for SqliteStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SqliteStore").finish_non_exhaustive()
    }
}
