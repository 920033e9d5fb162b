//! A `OnceStore` on Redis 7 or later, so that a `once` tool runs once across replicas and restarts.
//!
//! Run this twice, and the second run gets the first one's receipt:
//!
//! ```text
//! TOOL_CORE_REDIS_URL=redis://127.0.0.1:6379 cargo run --features with-redis --example redis_once
//! ```
//!
//! A key that Redis forgets lets a call run again. Set `maxmemory-policy noeviction`, `appendonly yes` and
//! `appendfsync always`, and mind that a failover can lose the latest writes.

use std::time::Duration;

use redis::aio::ConnectionManager;
use tool_core::{BoxError, BoxFuture, Call, Claim, OnceStore, Registry, tool, tools};

/// A taken key holds an empty string, and a finished one this mark and its receipt.
const FINISHED: &str = "finished:";

#[derive(Clone)]
pub(crate) struct RedisStore(pub(crate) ConnectionManager);

impl RedisStore {
    pub(crate) async fn connect(url: &str) -> Result<Self, BoxError> {
        Ok(Self(
            redis::Client::open(url)?.get_connection_manager().await?,
        ))
    }
}

fn command(name: &str, key: &str) -> redis::Cmd {
    let mut command = redis::cmd(name);
    command.arg(format!("tool-core:once:{key}"));
    command
}

impl OnceStore for RedisStore {
    fn claim<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Result<Claim, BoxError>> {
        Box::pin(async move {
            // One atomic step. There is no expiry: if this process dies, nobody knows whether the call took effect.
            let earlier: Option<String> = command("SET", key)
                .arg("")
                .arg("NX")
                .arg("GET")
                .query_async(&mut self.0.clone())
                .await?;
            Ok(
                match earlier
                    .as_deref()
                    .map(|earlier| earlier.strip_prefix(FINISHED))
                {
                    None => Claim::Won,
                    Some(None) => Claim::Pending,
                    Some(Some(receipt)) => Claim::Finished(receipt.to_owned()),
                },
            )
        })
    }

    fn finish<'a>(
        &'a self,
        key: &'a str,
        receipt: &'a str,
        keep: Option<Duration>,
    ) -> BoxFuture<'a, Result<(), BoxError>> {
        let mut set = command("SET", key);
        set.arg([FINISHED, receipt].concat());
        // A time too long for Redis to count is for good.
        if let Some(seconds) = keep.and_then(|keep| u32::try_from(keep.as_secs()).ok()) {
            set.arg("EX").arg(u64::from(seconds) + 1);
        }
        Box::pin(async move { Ok(set.exec_async(&mut self.0.clone()).await?) })
    }

    fn release<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Result<(), BoxError>> {
        Box::pin(async move { Ok(command("DEL", key).exec_async(&mut self.0.clone()).await?) })
    }

    fn abandon(&self, key: &str, receipt: &str, keep: Option<Duration>) {
        let (store, key, receipt) = (self.clone(), key.to_owned(), receipt.to_owned());
        // If this fails the key stays taken, which is the safe side.
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            runtime.spawn(async move { store.finish(&key, &receipt, keep).await });
        }
    }
}

#[tool(description = "Buy an item.", once)]
fn buy(item: &str) -> String {
    format!("Process {} bought {item}.", std::process::id())
}

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let url = std::env::var("TOOL_CORE_REDIS_URL")
        .map_err(|_| "set TOOL_CORE_REDIS_URL to a Redis server's URL")?;
    let registry = Registry::new(tools![buy])?.once_store(RedisStore::connect(&url).await?);
    let call = Call::new("call_1", "buy", r#"{"item":"a kettle"}"#);
    println!(
        "{}",
        registry
            .scoped("user 1, conversation 1, turn 1")
            .dispatch(&call)
            .await
            .content()
    );
    Ok(())
}
