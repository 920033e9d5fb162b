//! Timing routines side by side.

use std::pin::pin;
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

/// The best time of each routine in microseconds, taken in turns so that noise falls on all alike.
pub fn best<const N: usize>(routines: [&dyn Fn(); N]) -> [f64; N] {
    let time = |routine: &dyn Fn(), runs: u32| {
        let start = Instant::now();
        (0..runs).for_each(|_| routine());
        start.elapsed()
    };
    let runs = routines.map(|routine| {
        routine();
        (0..20)
            .map(|power| 1 << power)
            .find(|&runs| time(routine, runs) > Duration::from_millis(1))
    });
    let mut best = [f64::MAX; N];
    let started = Instant::now();
    for round in 0..100 {
        for ((routine, runs), best) in routines.iter().zip(runs).zip(&mut best) {
            let runs = runs.unwrap_or(1 << 20);
            *best = best.min(time(routine, runs).as_secs_f64() * 1e6 / f64::from(runs));
        }
        if round >= 4 && started.elapsed() > Duration::from_secs(1) {
            break;
        }
    }
    best
}

/// The output of a future that never waits, so that no executor is timed.
#[allow(dead_code, reason = "not every benchmark has futures")]
pub fn now<T>(future: impl Future<Output = T>) -> T {
    match pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(output) => output,
        Poll::Pending => panic!("the future waited"),
    }
}
