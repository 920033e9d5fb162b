//! The handler gets what was validated, on the types where serde alone would give it something else.

use std::fmt::Display;

use tool_core::Registry;

use crate::support::{paths, send};

/// Derives what a parameter needs, and what the tests need to see the value that was built.
macro_rules! types {
    ($($item:item)*) => {$(
        #[derive(Debug, serde::Deserialize, serde::Serialize, schemars::JsonSchema)]
        $item
    )*};
}

/// A registry whose one tool takes `v` of this type, and gives its `Debug` text.
macro_rules! taking {
    ($type:ty) => {{
        #[tool_core::tool(description = "Shows its argument.", strict = false)]
        fn show(v: $type) -> String {
            format!("{v:?}")
        }
        crate::support::only(show::tool())
    }};
}

/// Why a registry refuses a tool that takes `v` of this type.
macro_rules! undefinable {
    ($type:ty) => {{
        #[tool_core::tool(description = "Is never called.", strict = false)]
        fn show(v: $type) -> String {
            format!("{v:?}")
        }
        let refused = tool_core::Registry::new([show::tool()]).unwrap_err();
        refused.to_string()
    }};
}

mod builds;
mod defaults;
mod flatten;
mod nulls;
mod order;
mod round_trip;
mod untagged;
mod values;

types! {
    /// Its schema is a plain string, so only its `Deserialize` can refuse one.
    #[serde(try_from = "String")]
    struct Iban(String);
}

impl TryFrom<String> for Iban {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if text.starts_with("DE") {
            Ok(Self(text))
        } else {
            Err("not a German IBAN")
        }
    }
}

/// What the handler got for this `v`.
#[track_caller]
fn built(registry: &Registry, v: impl Display) -> String {
    let outcome = send(registry, format!(r#"{{"v":{v}}}"#));
    assert!(outcome.error().is_none(), "{}", outcome.content());
    outcome.content().to_owned()
}

/// The one problem with this `v`, as its path and its message.
#[track_caller]
fn refusal(registry: &Registry, v: impl Display) -> String {
    let outcome = send(registry, format!(r#"{{"v":{v}}}"#));
    assert_eq!(paths(&outcome).len(), 1, "{}", outcome.content());
    let problem = &outcome.error().unwrap().problems()[0];
    format!("{}: {}", problem.path(), problem.message())
}

/// The path of the one problem with this `v`.
#[track_caller]
fn refused_at(registry: &Registry, v: impl Display) -> String {
    let refusal = refusal(registry, v);
    refusal.split_once(": ").unwrap().0.to_owned()
}
