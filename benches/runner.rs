//! The runner's own time for one turn with one call, in a short run and in one of 1,000 turns.
//!
//! Run with `cargo bench --bench runner`. A `Script` writes each request's body, as any real transport must. The bare
//! transport writes none, which leaves what the loop itself adds.

use std::hint::black_box;
use std::pin::pin;
use std::sync::Mutex;
use std::task::{Context, Poll, Waker};
use std::time::Instant;

use tool_core::{
    BoxFuture, Budget, Conversation, Listener, Provider, Registry, Reply, Request, Runner, Script,
    Transport, TransportError, tool, tools,
};

const ARGUMENTS: &str = r#"{"order":"A17"}"#;

#[tool(description = "Look up where an order is.", read_only)]
fn track(order: &str) -> String {
    format!("{order} has shipped.")
}

/// Gives its replies from the last to the first.
struct Bare(Mutex<Vec<Reply>>);

impl Transport for Bare {
    fn provider(&self) -> Provider {
        Provider::OpenAiChat
    }

    fn send<'a>(
        &'a self,
        _: &'a Request<'a>,
        _: &'a mut dyn Listener,
    ) -> BoxFuture<'a, Result<Reply, TransportError>> {
        Box::pin(async { Ok(self.0.lock().unwrap().pop().unwrap()) })
    }
}

fn bare(calls: usize) -> Bare {
    let parse = |body: &str| Reply::parse(Provider::Anthropic, body.as_bytes()).unwrap();
    let call = |n| {
        format!(
            r#"{{"content":[{{"type":"tool_use","id":"call_{n}","name":"track","input":{ARGUMENTS}}}]}}"#
        )
    };
    let answer = parse(r#"{"content":[{"type":"text","text":"It has shipped."}]}"#);
    Bare(Mutex::new(
        [answer]
            .into_iter()
            .chain((0..calls).map(|n| parse(&call(n))))
            .collect(),
    ))
}

fn script(calls: usize) -> Script {
    (0..calls)
        .fold(Script::new(Provider::OpenAiChat), |script, _| {
            script.call("track", ARGUMENTS)
        })
        .text("It has shipped.")
}

/// The best time of a turn in microseconds, over runs of so many turns. The last turn of each is the answer.
fn per_turn<T: Transport + 'static>(turns: u32, transport: fn(usize) -> T) -> f64 {
    let registry = Registry::new(tools![track]).unwrap();
    let budget = Budget {
        max_turns: turns as usize,
        max_repeated_turns: usize::MAX,
        ..Budget::default()
    };
    let time = |_| {
        let runner =
            Runner::new(transport(turns as usize - 1), "a-model", registry.clone()).budget(budget);
        let mut conversation = Conversation::new();
        conversation.user("Where is order A17?");
        let start = Instant::now();
        let polled = pin!(runner.run(&mut conversation).into_future())
            .poll(&mut Context::from_waker(Waker::noop()));
        let elapsed = start.elapsed();
        assert!(matches!(black_box(polled), Poll::Ready(Ok(report)) if report.answer().is_some()));
        elapsed.as_secs_f64() * 1e6 / f64::from(turns)
    };
    (0..10_000 / turns).map(time).fold(f64::MAX, f64::min)
}

fn main() {
    println!(
        "{:>6} {:>16} {:>16}",
        "turns", "loop alone", "with the body"
    );
    for turns in [1, 2, 16, 1000] {
        println!(
            "{turns:>6} {:>13.2} µs {:>13.2} µs",
            per_turn(turns, bare),
            per_turn(turns, script)
        );
    }
}
