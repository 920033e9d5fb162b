//! One suite for all the stores, with racing processes and killed ones for those that last.
//!
//! The tests on Redis are ignored by default. They need a server of their own at `TOOL_CORE_REDIS_URL`, and
//! the programs `redis-server` and `openssl`.

#[cfg(any(feature = "sqlite", feature = "redis"))]
mod processes;
#[cfg(feature = "redis")]
mod redis_server;
#[cfg(feature = "redis")]
mod redis_store;
#[cfg(feature = "sqlite")]
mod sqlite_store;
mod suite;
mod support;
#[cfg(all(feature = "full", any(feature = "sqlite", feature = "redis")))]
mod upgrade;

/// Makes a test of each named function, for the store at `$place`.
macro_rules! tests {
    ($place:expr, $condition:meta, $module:ident: $($test:ident),+) => {$(
        #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
        #[$condition]
        async fn $test() {
            let folder = tempfile::tempdir().unwrap();
            crate::$module::$test(&crate::support::Place::new($place, folder.path())).await;
        }
    )+};
}

macro_rules! suite {
    ($place:expr, $condition:meta) => {
        tests!(
            $place, $condition, suite:
            a_key_is_taken_finished_and_released,
            only_a_finished_key_expires,
            racing_calls_run_once,
            a_repeat_gets_the_whole_result,
            an_approval_is_spent_by_its_first_decision,
            a_dropped_call_is_unknown,
            a_call_dropped_at_any_point_leaves_no_key_taken
        );
    };
}

#[cfg(any(feature = "sqlite", feature = "redis"))]
macro_rules! lasting_suite {
    ($place:expr, $condition:meta) => {
        suite!($place, $condition);
        tests!(
            $place, $condition, processes:
            racing_processes_run_each_call_and_each_approval_once,
            a_call_whose_process_was_killed_is_unknown,
            a_slow_call_in_a_living_process_is_waited_for,
            what_the_first_release_stored_still_holds
        );
        #[cfg(feature = "full")]
        tests!($place, $condition, upgrade: what_the_second_release_left_half_done_goes_on);
    };
}

mod memory {
    suite!("memory", cfg(test));
}

#[cfg(feature = "sqlite")]
mod sqlite {
    lasting_suite!("sqlite", cfg(test));
}

#[cfg(feature = "redis")]
mod redis {
    lasting_suite!(
        "redis",
        ignore = "needs a Redis server at TOOL_CORE_REDIS_URL"
    );
}
