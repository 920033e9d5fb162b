//! A [`OnceStore`] that replicas share.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;
use std::{fmt, io};

use redis::aio::{ConnectionManager, ConnectionManagerConfig};
use redis::{Client, Cmd, RedisResult};
use tokio::runtime::Handle;

use super::receipt::UNKNOWN;
use super::{Claim, HEARTBEAT, OnceStore, PRESUMED_DEAD};
use crate::dispatch::{BoxError, key};
use crate::platform::BoxFuture;

/// The client's defaults of half a second and a second are too short for a large receipt or a distant server.
const TIMEOUT: Duration = Duration::from_secs(10);

/// A finished key holds this and its receipt.
const FINISHED: &str = "finished:";
/// A taken key holds this, the id of the store that took it, a colon and a random number.
const PENDING: &str = "pending:";

/// Takes the key for a token, unless that token was withdrawn. It gives what the key held before.
const CLAIM: &str = "
    if redis.call('EXISTS', KEYS[2]) == 1 then return false end
    return redis.call('SET', KEYS[1], ARGV[1], 'NX', 'GET')";

/// Undoes a claim. It may still be on its way over an earlier connection, so its token is refused for a day.
const WITHDRAW: &str = "
    if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end
    redis.call('SET', KEYS[2], '', 'EX', 86400)";

/// How many withdrawals wait for the server to be back. The keys of further ones may stay taken, which is the safe side.
const MAX_WITHDRAWALS: usize = 10_000;

/// A [`OnceStore`] on Redis 7 or later, for replicas on several machines. It runs on tokio. Cloning is cheap.
///
/// A key that Redis forgets lets a call run again. Set `maxmemory-policy noeviction`, `appendonly yes` and
/// `appendfsync always`, and mind that a failover can lose the latest writes. All keys start with `tool-core:`.
///
/// ```no_run
/// # use tool_core::{RedisStore, Registry, tools};
/// # async fn example() -> Result<(), Box<dyn std::error::Error>> {
/// let store = RedisStore::connect("redis://127.0.0.1:6379").await?;
/// let registry = Registry::new(tools![])?.once_store(store);
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct RedisStore(Arc<Replica>);

struct Replica {
    connection: ConnectionManager,
    runtime: Handle,
    id: String,
    /// The commands that undo failed claims, until the server has confirmed them.
    withdrawals: Mutex<Vec<Cmd>>,
}

impl RedisStore {
    /// Connects to the server at this URL. After a lost connection, the store connects again by itself.
    ///
    /// # Errors
    ///
    /// If the URL is not valid, or the server cannot be reached.
    pub async fn connect(url: &str) -> io::Result<Self> {
        let client = Client::open(url).map_err(io::Error::other)?;
        let config = ConnectionManagerConfig::new()
            .set_connection_timeout(Some(TIMEOUT))
            .set_response_timeout(Some(TIMEOUT))
            .set_number_of_retries(2);
        let connection = ConnectionManager::new_with_config(client, config).await;
        connection.map(Self::new).map_err(io::Error::other)
    }

    /// A store on a connection that you have set up with the `redis` crate, such as one with certificates of its own.
    ///
    /// # Panics
    ///
    /// Outside a tokio runtime.
    pub fn new(connection: ConnectionManager) -> Self {
        let replica = Arc::new(Replica {
            connection,
            runtime: Handle::current(),
            id: key::random(),
            withdrawals: Mutex::default(),
        });
        replica.runtime.spawn(beat(Arc::downgrade(&replica)));
        Self(replica)
    }
}

/// Tells other replicas that this one's calls are still under way, until the store is dropped.
async fn beat(replica: Weak<Replica>) {
    loop {
        tokio::time::sleep(HEARTBEAT).await;
        let Some(replica) = replica.upgrade() else {
            return;
        };
        // After missed beats, repeats are told that the outcome is unknown, which is the safe side.
        let _ = replica.execute(replica.sign_of_life()).await;
        replica.runtime.spawn(replica.clone().send_withdrawals());
    }
}

impl Replica {
    async fn claim(self: &Arc<Self>, key: &str) -> RedisResult<Claim> {
        let token = format!("{PENDING}{}:{}", self.id, key::random());
        let earlier = match self.set_if_free(key, &token).await {
            Ok(earlier) => earlier,
            Err(error) => {
                // The server may have taken the key although its answer was lost, or may take it yet.
                self.withdraw(key, &token);
                return Err(error);
            }
        };
        let Some(earlier) = earlier else {
            return Ok(Claim::Won);
        };
        if let Some(receipt) = earlier.strip_prefix(FINISHED) {
            return Ok(Claim::Finished(receipt.to_owned()));
        }
        // The example store of release 0.1.0 wrote an empty string, which names no replica.
        let token = earlier.strip_prefix(PENDING).unwrap_or_default();
        match token.split_once(':') {
            Some((replica, _)) if !self.is_alive(replica).await? => {
                Ok(Claim::Finished(UNKNOWN.to_owned()))
            }
            _ => Ok(Claim::Pending),
        }
    }

    /// Gives what the key held before. It has no expiry: if this process dies, the call may have taken effect.
    async fn set_if_free(&self, key: &str, token: &str) -> RedisResult<Option<String>> {
        let mut pipeline = redis::pipe();
        pipeline.add_command(self.sign_of_life()).ignore();
        pipeline.add_command(script(CLAIM, key, token));
        let (earlier,) = pipeline.query_async(&mut self.connection.clone()).await?;
        Ok(earlier)
    }

    fn withdraw(self: &Arc<Self>, key: &str, token: &str) {
        self.queue(script(WITHDRAW, key, token));
        self.runtime.spawn(self.clone().send_withdrawals());
    }

    /// Stops at the first failure. The next beat tries again.
    async fn send_withdrawals(self: Arc<Self>) {
        loop {
            let Some(withdrawal) = self.withdrawals().pop() else {
                return;
            };
            if self.execute(withdrawal.clone()).await.is_err() {
                return self.queue(withdrawal);
            }
        }
    }

    fn queue(&self, withdrawal: Cmd) {
        let mut withdrawals = self.withdrawals();
        if withdrawals.len() < MAX_WITHDRAWALS {
            withdrawals.push(withdrawal);
        }
    }

    fn withdrawals(&self) -> MutexGuard<'_, Vec<Cmd>> {
        self.withdrawals
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    async fn is_alive(&self, replica: &str) -> RedisResult<bool> {
        let exists = Cmd::exists(alive_key(replica));
        exists.query_async(&mut self.connection.clone()).await
    }

    fn sign_of_life(&self) -> Cmd {
        Cmd::set_ex(alive_key(&self.id), "", PRESUMED_DEAD.as_secs())
    }

    fn execute(&self, command: Cmd) -> BoxFuture<'static, Result<(), BoxError>> {
        let mut connection = self.connection.clone();
        Box::pin(async move { Ok(command.exec_async(&mut connection).await?) })
    }
}

/// Runs `source` on a key, the mark that says that `token` was withdrawn, and that token.
fn script(source: &str, key: &str, token: &str) -> Cmd {
    let key = once_key(key);
    // The braces keep both keys on one shard, as a script requires.
    let mark = format!("tool-core:withdrawn:{{{key}}}:{token}");
    let mut command = redis::cmd("EVAL");
    command.arg(source).arg(2).arg(key).arg(mark).arg(token);
    command
}

fn once_key(key: &str) -> String {
    format!("tool-core:once:{key}")
}

fn alive_key(replica: &str) -> String {
    format!("tool-core:alive:{replica}")
}

fn store_receipt(key: &str, receipt: &str, keep: Option<Duration>) -> Cmd {
    let mut set = Cmd::set(once_key(key), [FINISHED, receipt].concat());
    // A time that is too long for Redis to count is for good, and it refuses a time of zero.
    if let Some(keep) = keep.filter(|keep| keep.as_secs() <= u32::MAX.into()) {
        set.arg("PX").arg((keep.as_millis() + 1).to_string());
    }
    set
}

impl OnceStore for RedisStore {
    fn claim<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Result<Claim, BoxError>> {
        Box::pin(async move { Ok(self.0.claim(key).await?) })
    }

    fn finish<'a>(
        &'a self,
        key: &'a str,
        receipt: &'a str,
        keep: Option<Duration>,
    ) -> BoxFuture<'a, Result<(), BoxError>> {
        self.0.execute(store_receipt(key, receipt, keep))
    }

    fn release<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Result<(), BoxError>> {
        self.0.execute(Cmd::del(once_key(key)))
    }

    fn abandon(&self, key: &str, receipt: &str, keep: Option<Duration>) {
        let storing = self.0.execute(store_receipt(key, receipt, keep));
        self.0.runtime.spawn(storing);
    }

    fn spawn(&self, task: BoxFuture<'static, ()>) -> Option<BoxFuture<'static, ()>> {
        self.0.runtime.spawn(task);
        None
    }
}

/// It leaves out the connection, whose URL can hold a password.
impl fmt::Debug for RedisStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RedisStore").finish_non_exhaustive()
    }
}
