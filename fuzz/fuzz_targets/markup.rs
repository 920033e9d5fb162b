//! A reply's text never panics the parser of calls that are written as text, and only a lenient registry runs one.
#![no_main]

use tool_core::{Conversation, Event, Provider, Registry, Runner, Script};
use tool_core_fuzz::{TOOLS, check_conversation, now};

/// Takes one step on a model that keeps writing this text, and gives the number of calls that started.
fn step(registry: Registry, text: &str) -> usize {
    let script = Script::new(Provider::OpenAiChat).text(text).text(text);
    let runner = Runner::new(script, "a-model", registry);
    let mut conversation = Conversation::new();
    conversation.user("Hello.");
    let mut started = 0;
    let mut run = runner.run(&mut conversation).on_event(|event| {
        started += usize::from(matches!(event, Event::Started(_)));
    });
    now(run.step()).unwrap();
    drop(run);
    check_conversation(&conversation);
    started
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    assert_eq!(step(TOOLS.clone(), text), 0);
    step(TOOLS.clone().lenient(), text);
});
