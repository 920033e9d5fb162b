//! A store of each kind, and a bank whose payments every process can count.

use std::fs::{self, OpenOptions};
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tool_core::{Call, Decision, MemoryStore, OnceStore, Outcome, Registry, tool, tools};

/// A kind of store, and a folder that belongs to one test.
#[derive(Clone)]
pub struct Place {
    pub kind: String,
    pub folder: PathBuf,
}

impl Place {
    pub fn new(kind: &str, folder: &Path) -> Self {
        Self {
            kind: kind.to_owned(),
            folder: folder.to_owned(),
        }
    }

    #[allow(clippy::unused_async, reason = "only Redis waits")]
    pub async fn open(&self) -> Arc<dyn OnceStore> {
        match &*self.kind {
            "memory" => Arc::new(MemoryStore::default()),
            #[cfg(feature = "sqlite")]
            "sqlite" => {
                Arc::new(tool_core::SqliteStore::open(self.folder.join("once.db")).unwrap())
            }
            #[cfg(feature = "redis")]
            "redis" => Arc::new(tool_core::RedisStore::connect(&redis_url()).await.unwrap()),
            other => panic!("no store is called {other}"),
        }
    }

    /// A name that no other test uses, since all share one Redis server.
    pub fn name(&self) -> String {
        self.folder.display().to_string()
    }

    /// `pay` runs once for each order, and `refund` waits for an approval.
    pub async fn registry(&self) -> Registry<Self> {
        let refund = pay_out::tool().renamed("refund").confirm();
        Registry::with_context(tools![..[pay_out::tool().renamed("pay").once(), refund]])
            .unwrap()
            .approver_fn(|_, _| Decision::Defer)
            .once_store(self.open().await)
            .scoped(self.name())
    }

    /// The orders for which the handler has begun, in any process.
    pub fn payments(&self) -> Vec<u32> {
        let text = fs::read_to_string(self.folder.join("payments")).unwrap_or_default();
        text.lines().map(|line| line.parse().unwrap()).collect()
    }

    pub async fn wait_for_payments(&self, count: usize) {
        eventually(|| self.payments().len() >= count).await;
    }
}

#[cfg(feature = "redis")]
pub fn redis_url() -> String {
    std::env::var("TOOL_CORE_REDIS_URL").expect("TOOL_CORE_REDIS_URL")
}

pub async fn eventually(condition: impl Fn() -> bool) {
    let waiting = async {
        while !condition() {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(120), waiting)
        .await
        .unwrap();
}

#[tool(description = "Pays for an order, which takes a while.")]
async fn pay_out(#[context] place: &Place, order: u32, millis: u64) -> String {
    let mut options = OpenOptions::new();
    let file = options
        .create(true)
        .append(true)
        .open(place.folder.join("payments"));
    file.unwrap()
        .write_all(format!("{order}\n").as_bytes())
        .unwrap();
    tokio::time::sleep(Duration::from_millis(millis)).await;
    format!("receipt {order} of process {}", std::process::id())
}

pub const FOREVER: u64 = 3_600_000;

pub fn call(tool: &str, order: u32, millis: u64) -> Call {
    Call::new(
        "call_1",
        tool,
        format!(r#"{{"order":{order},"millis":{millis}}}"#),
    )
}

/// The result without the notice that a repeat has.
pub fn receipt(outcome: &Outcome) -> &str {
    outcome.content().lines().next().unwrap()
}

#[track_caller]
pub fn assert_unknown(outcome: &Outcome) {
    assert!(outcome.is_repeat(), "{outcome:?}");
    assert!(
        outcome.content().contains("outcome is unknown"),
        "{outcome:?}"
    );
    assert!(!outcome.error().unwrap().retryable());
}
