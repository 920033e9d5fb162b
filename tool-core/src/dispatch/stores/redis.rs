//! A [`OnceStore`] that replicas share.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;
use std::{fmt, io};

use redis::aio::{ConnectionManager, ConnectionManagerConfig};
use redis::{Client, Cmd, ConnectionAddr, InfoDict, RedisError, RedisResult, RetryMethod};
use rustls::crypto::aws_lc_rs;
use tokio::runtime::Handle;
use tokio::sync::Semaphore;

use super::{Claim, HEARTBEAT, OnceStore, PRESUMED_DEAD, Receipt};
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

/// How many writes wait for the server to be back, and for how many beats. The keys of others stay taken, which is
/// the safe side.
const MAX_WAITING_WRITES: usize = 10_000;
const MAX_RETRIES: usize = 3600;

/// A [`OnceStore`] on Redis 7 or later, for replicas on several machines. It runs on tokio. Cloning is cheap.
///
/// A key that Redis forgets lets a call run again, so it needs `maxmemory-policy noeviction` and `appendonly yes`. Add
/// `appendfsync always` to outlast a power cut, and mind that a failover can lose the latest writes. All keys start
/// with `tool-core:`.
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
    /// The token of each key that this store has taken and not settled.
    tokens: Mutex<HashMap<String, String>>,
    waiting_writes: Semaphore,
}

impl RedisStore {
    /// Connects to the server at this `redis://` or `rediss://` URL. After a lost connection, the store connects
    /// again by itself.
    ///
    /// # Errors
    ///
    /// If the URL is not valid, the server cannot be reached, or it would evict keys or forget them in a restart.
    pub async fn connect(url: &str) -> io::Result<Self> {
        let store = Self::connect_accepting_loss(url).await?;
        let info: InfoDict = store
            .0
            .query(&redis::cmd("INFO"))
            .await
            .map_err(io::Error::other)?;
        let has = |name, value: &str| info.get::<String>(name).is_some_and(|set| set == value);
        let risk = if !has("maxmemory_policy", "noeviction") {
            "may evict keys: set `maxmemory-policy noeviction`"
        } else if !has("aof_enabled", "1") {
            "may forget keys in a restart: set `appendonly yes`"
        } else {
            return Ok(store);
        };
        Err(io::Error::other(format!(
            "a `once` call could run twice, since this Redis server {risk}, or use `RedisStore::connect_accepting_loss`"
        )))
    }

    /// Like [`connect`](Self::connect), for any server. A `once` call or an approval whose key it loses may run again.
    ///
    /// # Errors
    ///
    /// If the URL is not valid, or the server cannot be reached.
    pub async fn connect_accepting_loss(url: &str) -> io::Result<Self> {
        let client = Client::open(url).map_err(io::Error::other)?;
        if matches!(
            client.get_connection_info().addr(),
            ConnectionAddr::TcpTls { .. }
        ) {
            // rustls panics if a program links two providers and has chosen neither. This keeps one that was chosen.
            let _ = aws_lc_rs::default_provider().install_default();
        }
        let config = ConnectionManagerConfig::new()
            .set_connection_timeout(Some(TIMEOUT))
            .set_response_timeout(Some(TIMEOUT))
            .set_number_of_retries(2);
        let connection = ConnectionManager::new_with_config(client, config).await;
        connection.map(Self::new).map_err(io::Error::other)
    }

    /// A store on a connection that you have set up with the `redis` crate, such as one with certificates of its own.
    /// The server's settings are not checked.
    ///
    /// # Panics
    ///
    /// Outside a tokio runtime.
    pub fn new(connection: ConnectionManager) -> Self {
        let replica = Arc::new(Replica {
            connection,
            runtime: Handle::current(),
            id: key::random(),
            tokens: Mutex::default(),
            waiting_writes: Semaphore::new(MAX_WAITING_WRITES),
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
        let _: RedisResult<()> = replica.query(&replica.sign_of_life()).await;
    }
}

/// A claim without an answer. The server may have taken the key all the same, or may take it yet.
struct Unanswered<'a> {
    replica: &'a Arc<Replica>,
    key: &'a str,
    token: Option<String>,
}

impl Drop for Unanswered<'_> {
    fn drop(&mut self) {
        if let Some(token) = &self.token {
            drop(self.replica.write(script(WITHDRAW, self.key, token)));
        }
    }
}

impl Replica {
    /// The key has no expiry: if this process dies, the call may have taken effect.
    async fn claim(self: &Arc<Self>, key: &str) -> RedisResult<Claim> {
        let token = format!("{PENDING}{}:{}", self.id, key::random());
        let mut pipeline = redis::pipe();
        pipeline.add_command(self.sign_of_life()).ignore();
        pipeline.add_command(script(CLAIM, key, &token));
        let mut claim = Unanswered {
            replica: self,
            key,
            token: Some(token),
        };
        let (earlier,): (Option<String>,) =
            pipeline.query_async(&mut self.connection.clone()).await?;
        let token = claim.token.take();
        if let Some(earlier) = earlier {
            return self.interpret(&earlier).await;
        }
        self.tokens()
            .extend(token.map(|token| (key.to_owned(), token)));
        Ok(Claim::Won)
    }

    async fn read(&self, key: &str) -> RedisResult<Option<Claim>> {
        let value: Option<String> = self.query(&Cmd::get(once_key(key))).await?;
        match value {
            Some(value) => self.interpret(&value).await.map(Some),
            None => Ok(None),
        }
    }

    /// What the value of a taken key means.
    async fn interpret(&self, value: &str) -> RedisResult<Claim> {
        if let Some(receipt) = value.strip_prefix(FINISHED) {
            return Ok(Claim::Finished(receipt.to_owned()));
        }
        // The example store of release 0.1.0 wrote an empty string, which names no replica.
        let token = value.strip_prefix(PENDING).unwrap_or_default();
        match token.split_once(':') {
            Some((replica, _)) if !self.is_alive(replica).await? => {
                Ok(Claim::Finished(Receipt::UNKNOWN.to_owned()))
            }
            _ => Ok(Claim::Pending),
        }
    }

    /// Sends a command that is safe to repeat until the server has confirmed it, whether or not the future is awaited.
    fn write(self: &Arc<Self>, command: Cmd) -> BoxFuture<'static, Result<(), BoxError>> {
        let replica = self.clone();
        let task = self.runtime.spawn(async move {
            let mut result = replica.query(&command).await;
            let place = replica.waiting_writes.try_acquire();
            for _ in 0..MAX_RETRIES {
                let may_pass =
                    |error: &RedisError| !matches!(error.retry_method(), RetryMethod::NoRetry);
                if place.is_err() || !result.as_ref().is_err_and(may_pass) {
                    break;
                }
                tokio::time::sleep(HEARTBEAT).await;
                result = replica.query(&command).await;
            }
            result
        });
        Box::pin(async move { Ok(task.await??) })
    }

    async fn is_alive(&self, replica: &str) -> RedisResult<bool> {
        Ok(replica == self.id || self.query(&Cmd::exists(alive_key(replica))).await?)
    }

    fn sign_of_life(&self) -> Cmd {
        Cmd::set_ex(alive_key(&self.id), "", PRESUMED_DEAD.as_secs())
    }

    async fn query<T: redis::FromRedisValue>(&self, command: &Cmd) -> RedisResult<T> {
        command.query_async(&mut self.connection.clone()).await
    }

    fn tokens(&self) -> MutexGuard<'_, HashMap<String, String>> {
        self.tokens.lock().unwrap_or_else(PoisonError::into_inner)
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
        self.0.tokens().remove(key);
        self.0.write(store_receipt(key, receipt, keep))
    }

    fn release<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Result<(), BoxError>> {
        // A write may arrive twice, and the token keeps it from freeing another call's claim.
        let token = self.0.tokens().remove(key).unwrap_or_default();
        self.0.write(script(WITHDRAW, key, &token))
    }

    fn read<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Result<Option<Claim>, BoxError>> {
        Box::pin(async move { Ok(self.0.read(key).await?) })
    }
}

/// It leaves out the connection, whose URL can hold a password.
impl fmt::Debug for RedisStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RedisStore").finish_non_exhaustive()
    }
}
