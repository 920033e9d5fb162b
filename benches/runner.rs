//! The runner's own time: for one turn with one call, for reading a long result, and for a reply's text.
//!
//! Run with `cargo bench --bench runner`. A `Script` writes each request's body, as any real transport must. The bare
//! transport writes none, which leaves what the loop itself adds.

#[path = "common/timing.rs"]
#[expect(dead_code, reason = "each run here needs a setup that is not timed")]
mod timing;

use std::hint::black_box;
use std::sync::Mutex;
use std::time::Instant;

use serde_json::{Value, json};
use timing::now;
use tool_core::conversation::Part;
use tool_core::runner::{Budget, Report, Run};
use tool_core::transport::{Listener, Transport, TransportError};
use tool_core::{
    BoxFuture, Conversation, Provider, Registry, Reply, Request, Runner, Script, Tool, tool, tools,
};

const ARGUMENTS: &str = r#"{"order":"A17"}"#;

#[tool(description = "Look up where an order is.", read_only)]
fn track(order: &str) -> String {
    format!("{order} has shipped.")
}

#[tool(description = "Read the build's log.", read_only)]
fn log(lines: usize) -> String {
    "   Compiling a crate, as usual, 100 bytes at a time: nothing here is of any interest to the reader.\n"
        .repeat(lines)
        + "error[E0308]: mismatched types"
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

fn reply(block: &Value) -> Reply {
    let body = json!({ "content": [block] }).to_string();
    Reply::parse(Provider::Anthropic, body.as_bytes()).unwrap()
}

fn call(number: usize, name: &str, arguments: &str) -> Reply {
    let id = format!("call_{number}");
    let input: Value = arguments.parse().unwrap();
    reply(&json!({ "type": "tool_use", "id": id, "name": name, "input": input }))
}

fn bare(calls: usize) -> Bare {
    let mut replies = vec![reply(&json!({ "type": "text", "text": "It has shipped." }))];
    replies.extend((0..calls).map(|number| call(number, "track", ARGUMENTS)));
    Bare(Mutex::new(replies))
}

fn script(calls: usize) -> Script {
    (0..calls)
        .fold(Script::new(Provider::OpenAiChat), |script, _| {
            script.call("track", ARGUMENTS)
        })
        .text("It has shipped.")
}

fn asked() -> Conversation {
    let mut conversation = Conversation::new();
    conversation.user("Where is order A17?");
    conversation
}

fn last_results(conversation: &Conversation) -> Vec<&str> {
    let parts = conversation.turns().next_back().unwrap().parts();
    let results = parts.filter_map(|part| match part {
        Part::Call(_, result) => Some(result.text()),
        _ => None,
    });
    results.collect()
}

fn micros<T>(routine: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    let output = black_box(routine());
    (output, start.elapsed().as_secs_f64() * 1e6)
}

fn best_of(rounds: usize, time: impl Fn() -> f64) -> f64 {
    (0..rounds).map(|_| time()).fold(f64::MAX, f64::min)
}

fn awaited(run: Run<'_>) -> Report {
    now(run.into_future()).unwrap()
}

fn stepped(mut run: Run<'_>) -> Report {
    loop {
        if let Some(report) = now(run.step()).unwrap() {
            return report;
        }
        black_box(run.conversation());
    }
}

/// The best time of a turn in microseconds, over runs of so many turns. The last turn of each is the answer.
fn per_turn<T: Transport + 'static>(
    turns: u16,
    transport: fn(usize) -> T,
    drive: fn(Run<'_>) -> Report,
) -> f64 {
    let registry = Registry::new(tools![track]).unwrap();
    let budget = Budget {
        max_turns: turns.into(),
        max_repeated_turns: usize::MAX,
        ..Budget::default()
    };
    best_of(10_000 / budget.max_turns, || {
        let transport = transport(budget.max_turns - 1);
        let runner = Runner::new(transport, "a-model", registry.clone()).budget(budget);
        let mut conversation = asked();
        let (report, time) = micros(|| drive(runner.run(&mut conversation)));
        assert!(report.answer().is_some());
        time / f64::from(turns)
    })
}

fn turns() {
    println!("Turns: the loop alone, step by step, and with the body");
    for turns in [1, 2, 16, 1000] {
        let alone = per_turn(turns, bare, awaited);
        let in_steps = per_turn(turns, bare, stepped);
        let with_body = per_turn(turns, script, awaited);
        println!("{turns:>6} {alone:>10.2} µs {in_steps:>10.2} µs {with_body:>10.2} µs");
    }
}

/// The step in which the model calls `read_result` on a log of so many lines, and is given `expected`.
fn read_result(registry: &Registry, lines: usize, arguments: &Value, expected: &str) -> f64 {
    best_of(20, || {
        let replies = vec![
            call(2, "read_result", &arguments.to_string()),
            call(1, "log", &json!({ "lines": lines }).to_string()),
        ];
        let runner = Runner::new(Bare(Mutex::new(replies)), "a-model", registry.clone());
        let runner = runner.page_results(8000);
        let mut conversation = asked();
        let mut run = runner.run(&mut conversation);
        now(run.step()).unwrap();
        let (_, time) = micros(|| now(run.step()).unwrap());
        assert!(last_results(run.conversation())[0].contains(expected));
        time
    })
}

fn paging() {
    println!("A step with `read_result`: a page, exact text, and a regular expression");
    let page = json!({ "call_id": "call_1", "offset": 1000 });
    let exact = json!({ "call_id": "call_1", "pattern": "error[E0308]" });
    let expression = json!({ "call_id": "call_1", "pattern": r"E\d+\]" });
    for (lines, hidden) in [(100, 0), (10_000, 0), (100_000, 0), (100, 1000)] {
        let others = (0..hidden).map(|number| track::tool().renamed(&format!("track_{number}")));
        let registry = Registry::new(others.chain([log::tool()])).unwrap();
        let registry = registry.searchable(|tool| tool.name() != "log");
        let page = read_result(&registry, lines, &page, "Go on from offset");
        let exact = read_result(&registry, lines, &exact, "mismatched");
        let expression = read_result(&registry, lines, &expression, "mismatched");
        let label = format!("{} KB, {hidden} hidden tools", lines / 10);
        println!("{label:<28} {page:>10.1} µs {exact:>10.1} µs {expression:>10.1} µs");
    }
}

/// The step in which a lenient registry reads this reply, and finds so many calls in it.
fn read_text(text: &str, calls: usize, is_streamed: bool) -> f64 {
    let registry = Registry::new(tools![track]).unwrap().lenient();
    best_of(10, || {
        let script = Script::new(Provider::OpenAiChat).text(text);
        let runner = Runner::new(script, "a-model", registry.clone());
        let runner = runner.request(move |request| request.stream(is_streamed));
        let mut conversation = asked();
        let mut run = runner.run(&mut conversation).on_event(|event| {
            black_box(event);
        });
        let (_, time) = micros(|| now(run.step()).unwrap());
        assert_eq!(last_results(run.conversation()).len(), calls);
        time
    })
}

fn texts() {
    println!("A step with a reply of text: whole, and streamed by a `Script` in 4-byte fragments");
    for bytes in [100, 10_000, 100_000] {
        let filled = |text: &str| text.repeat(bytes / text.len());
        let order = filled("A17 B42 ");
        let json = json!({ "name": "track", "arguments": { "order": order } });
        let tags =
            format!("<function=track>\n<parameter=order>\n{order}\n</parameter>\n</function>");
        let cases = [
            (
                "A call in JSON",
                1,
                format!("<tool_call>\n{json}\n</tool_call>"),
            ),
            (
                "A call in tags",
                1,
                format!("<tool_call>\n{tags}\n</tool_call>"),
            ),
            (
                "An answer in prose",
                0,
                filled("It has shipped, and is on its way. "),
            ),
            (
                "An answer in HTML",
                0,
                filled("<li><b>A17</b> has shipped.</li>\n"),
            ),
        ];
        for (label, calls, text) in cases {
            let whole = read_text(&text, calls, false);
            let streamed = read_text(&text, calls, true);
            println!("{label:<20} {bytes:>7} {whole:>10.1} µs {streamed:>10.1} µs");
        }
    }
}

/// A typed answer of so many items, and a request of so many turns that is refused once for no known cause.
fn answers_and_refusals() {
    println!("Items or turns: a typed answer, and a step with one refusal");
    for count in [1, 100, 1000] {
        let arguments = json!({ "value": vec!["A17"; count] }).to_string();
        let typed = best_of(20, || {
            let submit = Tool::output::<Vec<String>>("submit", "Gives the orders.");
            let script = Script::new(Provider::OpenAiChat).call("submit", &arguments);
            let runner = Runner::new(script, "m", Registry::new([submit]).unwrap());
            let mut conversation = asked();
            micros(|| {
                awaited(runner.run(&mut conversation))
                    .output::<Vec<String>>()
                    .unwrap()
            })
            .1
        });

        let registry = Registry::new(tools![track]).unwrap();
        let mut history = asked();
        for number in 0..count {
            let reply = call(number, "track", ARGUMENTS);
            let outcomes = now(registry.dispatch_all(reply.calls()));
            history.push(reply, outcomes).unwrap();
        }
        let refused = best_of(20, || {
            let refusal = TransportError::new("No.").with_status(400);
            let script = Script::new(Provider::OpenAiChat)
                .error(refusal)
                .text("Done.");
            let runner = Runner::new(script, "m", registry.clone());
            let mut conversation = history.clone();
            micros(|| awaited(runner.run(&mut conversation))).1
        });
        println!("{count:>6} {typed:>10.1} µs {refused:>10.1} µs");
    }
}

fn main() {
    turns();
    answers_and_refusals();
    paging();
    texts();
}
