//! Lenient mode takes all that strict mode does, with the same result, and repairs exactly when strict mode refuses.
#![no_main]

use tool_core_fuzz::{TOOLS, call, dispatch};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let call = call(input);
    let strict = dispatch(&TOOLS, &call);
    let lenient = dispatch(&TOOLS.clone().lenient(), &call);
    if strict.error().is_none() {
        assert_eq!(
            (lenient.content(), lenient.repairs()),
            (strict.content(), &[][..])
        );
    } else if lenient.error().is_none() {
        assert!(!lenient.repairs().is_empty());
    }
});
