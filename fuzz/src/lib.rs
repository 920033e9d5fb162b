//! What the fuzz targets share.

#[path = "../../tests/core/case_tools.rs"]
mod case_tools;
#[path = "../../benches/common/timing.rs"]
#[allow(dead_code)]
mod timing;
#[path = "../../tests/core/type_tools.rs"]
mod type_tools;

use std::sync::LazyLock;

use serde_json::Value;
use tool_core::provider::ReplyStream;
use tool_core::{Call, Conversation, Outcome, Provider, Registry, Reply, Request, tools};

use self::case_tools::{create_order, get_weather, outline, ping, restock, update};
pub use self::timing::now;

pub static TOOLS: LazyLock<Registry> = LazyLock::new(|| {
    Registry::new(tools![
        get_weather,
        create_order,
        update,
        restock,
        outline,
        ping,
        ..type_tools::all()
    ])
    .unwrap()
});

/// The input is a tool's name, a space, and the arguments.
pub fn call(input: &str) -> Call {
    let (name, arguments) = input.split_once(' ').unwrap_or((input, ""));
    Call::new("1", name, arguments)
}

/// Dispatches, and checks what holds of every outcome.
pub fn dispatch(registry: &Registry, call: &Call) -> Outcome {
    let outcome = now(registry.dispatch(call));
    if let Some(error) = outcome.error() {
        assert!(error.retryable(), "{error}: {:?}", error.source());
        assert!(outcome.content().len() <= 4096);
        serde_json::from_str::<Value>(outcome.content()).unwrap();
    }
    outcome
}

/// A conversation must survive storage, and render as JSON for every provider.
pub fn check_conversation(conversation: &Conversation) {
    let stored = serde_json::to_string(conversation).unwrap();
    assert_eq!(
        &serde_json::from_str::<Conversation>(&stored).unwrap(),
        conversation
    );
    let no_tools = TOOLS.filter(|_| false);
    for &provider in Provider::ALL {
        let body = serde_json::to_vec(&Request::new(provider, "a-model", conversation, &no_tools))
            .unwrap();
        serde_json::from_slice::<Value>(&body).unwrap();
    }
}

/// Checks that a body gives the same reply in chunks as it does whole, and that its conversation is sound.
pub fn check_stream(provider: Provider, body: &[u8], chunk_bytes: usize) {
    let read = |size: usize| {
        let mut stream = ReplyStream::new(provider);
        body.chunks(size)
            .try_for_each(|chunk| stream.push(chunk))
            .ok()?;
        stream.finish().ok()
    };
    let whole = read(usize::MAX);
    let split = read(chunk_bytes);
    let parts = |reply: &Reply| {
        (
            reply.calls().to_vec(),
            reply.text().to_owned(),
            reply.stop(),
            reply.messages(),
        )
    };
    assert_eq!(whole.as_ref().map(parts), split.as_ref().map(parts));

    for reply in whole.into_iter().chain(Reply::parse(provider, body)) {
        let mut conversation = Conversation::new();
        conversation.user("Hello.");
        conversation.push(reply, Vec::new()).unwrap();
        check_conversation(&conversation);
    }
}
