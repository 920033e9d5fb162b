//! A stream gives the same reply however it is split, and that reply can be stored and sent to every provider.
//! The first byte picks the provider, and the second the size of a chunk.
#![no_main]

use tool_core::{Conversation, Provider, Reply, ReplyError, ReplyStream};

fn read(provider: Provider, body: &[u8], chunk: usize) -> Result<Reply, ReplyError> {
    let mut stream = ReplyStream::new(provider);
    body.chunks(chunk)
        .try_for_each(|bytes| stream.push(bytes))?;
    stream.finish()
}

fn history(reply: Reply) -> Conversation {
    let mut conversation = Conversation::new();
    conversation.user("Hello.");
    conversation.push(reply, Vec::new()).unwrap();
    conversation
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [provider, chunk, body @ ..] = input else {
        return;
    };
    let provider = Provider::ALL[usize::from(*provider) % Provider::ALL.len()];
    let [whole, split] =
        [usize::MAX, usize::from(*chunk) + 1].map(|chunk| read(provider, body, chunk).ok());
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
        tool_core_fuzz::check_conversation(&history(reply));
    }
});
