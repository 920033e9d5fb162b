//! No run-time schema panics lowering, rendering or the validator. The input is a schema, a line break, and arguments.
#![no_main]

use serde_json::Value;
use tool_core::{Call, Provider, Registry, Tool};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (schema, arguments) = input.split_once('\n').unwrap_or((input, ""));
    let Ok(schema) = serde_json::from_str::<Value>(schema) else {
        return;
    };
    let Ok(tool) = Tool::dynamic("echo", "Echoes.", schema, |arguments| async { arguments }) else {
        return;
    };
    assert!(tool.schema().is_object());
    let registry = Registry::new([tool]).unwrap().lenient();
    assert!(
        Provider::ALL
            .iter()
            .all(|&provider| registry.definitions(provider).is_array())
    );
    tool_core_fuzz::dispatch(&registry, &Call::new("1", "echo", arguments));
});
