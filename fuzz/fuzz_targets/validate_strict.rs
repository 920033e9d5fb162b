//! No text panics the validator, and what it takes is JSON.
#![no_main]

use tool_core_fuzz::{TOOLS, call, dispatch};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let call = call(input);
    if dispatch(&TOOLS, &call).error().is_none() && !call.arguments().trim().is_empty() {
        serde_json::from_str::<serde::de::IgnoredAny>(call.arguments()).unwrap();
    }
});
