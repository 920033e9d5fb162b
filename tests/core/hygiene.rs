//! The expansion depends on nothing in the user's scope.

use std::sync::Arc;

use tool_core::{tool, toolbox};

use crate::support::{only, send};

mod reexport {
    pub use tool_core as renamed;
}

#[no_implicit_prelude]
#[deny(
    warnings,
    missing_copy_implementations,
    missing_debug_implementations,
    missing_docs,
    unused_qualifications,
    unused_results,
    clippy::pedantic,
    clippy::shadow_reuse
)]
pub mod shadowed {
    //! Every usual name means something else here.

    #[allow(dead_code, non_camel_case_types)]
    mod names {
        pub struct Box;
        pub struct Default;
        pub struct Err;
        pub struct Into;
        pub struct None;
        pub struct Ok;
        pub struct Option;
        pub struct Result;
        pub struct Some;
        pub struct String;
        pub struct Vec;
        pub mod core {}
        pub mod std {}
        pub mod tool_core {}
    }
    #[allow(unused_imports, clippy::wildcard_imports)]
    use self::names::*;

    /// A parameter may have the function's name.
    #[::tool_core::tool(crate = crate::hygiene::reexport::renamed, read_only, timeout = ::core::time::Duration::MAX)]
    pub async fn double(
        #[arg(range(max = 9), default)] double: u8,
        #[arg(default = "x")] tool: &str,
    ) -> u8 {
        if tool.is_empty() { 0 } else { double * 2 }
    }

    /// The user's own lint attributes hold.
    #[::tool_core::tool(crate = crate::hygiene::reexport::renamed)]
    #[expect(clippy::unused_async)]
    pub async fn idle() {}

    macro_rules! define {
        () => {
            /// Lints ask nothing of its struct.
            #[::tool_core::tool(crate = crate::hygiene::reexport::renamed)]
            pub fn made() {}
        };
    }
    define!();

    /// The list.
    #[must_use]
    pub fn list() -> ::std::vec::Vec<::tool_core::Tool> {
        ::tool_core::tools![double]
    }
}

#[test]
fn a_shadowed_prelude_and_another_crate_path() {
    assert_eq!(
        send(&only(shadowed::list().remove(0)), r#"{"double":4}"#).content(),
        "8"
    );
}

#[test]
fn use_brings_the_function_and_its_entry() {
    use shadowed::double as twice;
    drop(twice(1, ""));
    assert_eq!(only(twice::tool()).tools()[0].name(), "double");
}

#[test]
fn an_expression_from_macro_rules_keeps_its_precedence() {
    macro_rules! define {
        ($sum:expr, $negative:literal) => {
            #[tool(description = "Takes a list.")]
            fn function(
                #[arg(range(min = $negative, max = $sum * 2), default = $sum * 2)] number: i8,
                #[arg(default = $negative)] optional: Option<i8>,
                #[arg(default)] list: [u8; $sum * 2],
            ) -> String {
                format!("{number} {optional:?} {}", list.len())
            }

            struct Methods;

            #[toolbox]
            impl Methods {
                const DOUBLE: u8 = $sum * 2;

                #[tool(description = "Multiplies.")]
                fn method() -> [u8; 2] {
                    [$sum * 2, Self::DOUBLE]
                }
            }
        };
    }
    define!(1 + 2, -1);

    let schema = function::tool().schema();
    assert_eq!(schema["properties"]["number"]["maximum"], 6);
    let outcome = send(&only(function::tool()), "{}");
    assert_eq!(outcome.content(), "6 Some(-1) 6");
    let method = Arc::new(Methods).tools().remove(0);
    assert_eq!(send(&only(method), "{}").content(), "[6,6]");
}

/// syn cannot parse this body, just as it cannot one that is half typed.
#[test]
fn a_methods_body_is_left_to_the_compiler() {
    macro_rules! define {
        ($statement:stmt, $result:expr) => {
            struct Methods;

            #[toolbox]
            impl Methods {
                #[tool(description = "Counts.")]
                fn method() -> u8 {
                    $statement
                    $result
                }
            }
        };
    }
    define!(let count = 3, count + 1);

    let method = Arc::new(Methods).tools().remove(0);
    assert_eq!(send(&only(method), "{}").content(), "4");
}
