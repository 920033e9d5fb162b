//! What is particular to SQLite.

use std::sync::Barrier;
use std::{fs, thread};

use tool_core::{OnceStore, SqliteStore};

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

#[test]
fn a_database_in_memory_does_not_pass_for_a_lasting_one() {
    for path in [":memory:", ""] {
        assert!(SqliteStore::open(path).unwrap().instance_id().is_some());
    }
}
