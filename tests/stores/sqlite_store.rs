//! What is particular to SQLite.

use std::sync::Barrier;
use std::{fs, thread};

use tool_core::SqliteStore;

#[test]
fn many_can_create_one_file_at_the_same_time() {
    let folder = tempfile::tempdir().unwrap();
    let barrier = Barrier::new(8);
    thread::scope(|threads| {
        for _ in 0..8 {
            threads.spawn(|| {
                barrier.wait();
                SqliteStore::open(folder.path().join("once.db")).unwrap();
            });
        }
    });
}

#[test]
fn a_file_that_is_no_database_is_refused_and_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("notes.txt");
    let notes = "These are notes, and they are long enough to be taken for a header.";
    fs::write(&path, notes).unwrap();
    let error = SqliteStore::open(&path).unwrap_err();
    assert!(error.to_string().contains("not a database"), "{error}");
    assert_eq!(fs::read_to_string(path).unwrap(), notes);
    assert!(SqliteStore::open(folder.path().join("no/such/folder.db")).is_err());
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn cancelled_calls_start_no_threads_and_free_their_keys() {
    use std::task::{Context, Waker};

    use crate::support::{Place, call};

    let folder = tempfile::tempdir().unwrap();
    let place = Place::new("sqlite", folder.path());
    let registry = place.registry().await;
    // While another process writes, every claim has to wait.
    let other = rusqlite::Connection::open(folder.path().join("once.db")).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    for order in 0..1000 {
        let call = call("pay", order, 0);
        let mut dispatch = Box::pin(registry.dispatch_with(&place, &call));
        let poll = dispatch
            .as_mut()
            .poll(&mut Context::from_waker(Waker::noop()));
        assert!(poll.is_pending());
    }
    // The other tests of this program have threads too.
    assert!(fs::read_dir("/proc/self/task").unwrap().count() < 200);

    other.execute_batch("COMMIT").unwrap();
    let outcome = registry.dispatch_with(&place, &call("pay", 999, 0)).await;
    assert_eq!(outcome.status(), "ok");
}
