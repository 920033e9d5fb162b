//! Any history that can be imported can be stored and sent to every provider.
#![no_main]

use serde_json::Value;
use tool_core::{Conversation, Provider};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Ok(messages) = serde_json::from_slice::<Value>(input) else {
        return;
    };
    for provider in [Provider::OpenAiChat, Provider::Mistral] {
        if let Ok(conversation) = Conversation::import(provider, &messages) {
            tool_core_fuzz::check_conversation(&conversation);
        }
    }
});
