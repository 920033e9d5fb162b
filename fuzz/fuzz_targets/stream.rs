//! A stream gives the same reply however it is split, and that reply can be stored and sent to every provider.
//! The first byte picks the provider, and the second the size of a chunk.
#![no_main]

use tool_core::Provider;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [provider, chunk, body @ ..] = input else {
        return;
    };
    let provider = Provider::ALL[usize::from(*provider) % Provider::ALL.len()];
    tool_core_fuzz::check_stream(provider, body, usize::from(*chunk) + 1);
});
