//! What middleware, policies and each store add to a small call.
//!
//! Run with `cargo bench --features sqlite,redis --bench guards`. Redis is timed if `TOOL_CORE_REDIS_URL` is set.

#[path = "common/timing.rs"]
mod timing;

use std::cell::Cell;
use std::hint::black_box;

use tokio::runtime::Runtime;
use tool_core::{Call, Decision, MemoryStore, OnceStore, Registry, tool, tools};

#[tool(description = "Doubles a number.")]
fn double(n: u64) -> u64 {
    2 * n
}

#[tool(description = "Repeats a text.")]
fn echo(n: u64, text: &str) -> String {
    format!("{n}: {text}")
}

fn layers() {
    let plain = Registry::new(tools![double]).unwrap();
    let wrapped = plain.clone().wrap(|call, (), next| next.run(call));
    let guarded = plain.clone().policy_fn(|_, ()| Decision::Allow);
    let call = Call::new("call_1", "double", r#"{"n":21}"#);
    let run = |registry: &Registry| {
        let outcome = timing::now(registry.dispatch(black_box(&call)));
        assert_eq!(outcome.content(), "42");
    };
    let times = timing::best([&|| run(&plain), &|| run(&wrapped), &|| run(&guarded)]);
    for (label, time) in ["No guard", "One middleware", "One policy"]
        .iter()
        .zip(times)
    {
        println!("{label:<28} {time:>12.3} µs");
    }
}

fn store(label: &str, runtime: &Runtime, store: impl OnceStore + 'static) {
    let registry = Registry::new([double::tool().once(), echo::tool().once()]).unwrap();
    let registry = registry
        .once_store(store)
        .scoped(fastrand::u64(..).to_string());
    let count = Cell::new(0);
    for bytes in [0, 10_000, 100_000] {
        let text = "a".repeat(bytes);
        let run = |n: u64| {
            let call = match bytes {
                0 => Call::new("call_1", "double", format!(r#"{{"n":{n}}}"#)),
                _ => Call::new("call_1", "echo", format!(r#"{{"n":{n},"text":"{text}"}}"#)),
            };
            let outcome = runtime.block_on(registry.dispatch(&call));
            assert!(outcome.error().is_none());
        };
        let first = || run(count.replace(count.get() + 1));
        let [first, repeat] = timing::best([&first, &|| run(0)]);
        println!(
            "{label:<28} {first:>12.3} µs, and a repeat {repeat:.3} µs, with {bytes} bytes of text"
        );
    }
}

fn main() {
    layers();
    let runtime = Runtime::new().unwrap();
    store("`once` in memory", &runtime, MemoryStore::new(1 << 30));
    #[cfg(feature = "sqlite")]
    {
        let folder = tempfile::tempdir().unwrap();
        let sqlite = tool_core::SqliteStore::open(folder.path().join("once.db"));
        store("`once` in SQLite", &runtime, sqlite.unwrap());
    }
    #[cfg(feature = "redis")]
    if let Ok(url) = std::env::var("TOOL_CORE_REDIS_URL") {
        let redis = runtime.block_on(tool_core::RedisStore::connect(&url));
        store("`once` in Redis", &runtime, redis.unwrap());
    }
}
