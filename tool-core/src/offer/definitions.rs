//! The `tools` field of a request.

use std::fmt;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use serde::{Serialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;

use super::{Planner, Provider};
use crate::dispatch::Registry;

/// The value of a request's `tools` field. It is rendered once, and its bytes are the same on every run.
///
/// Serialize it, print it, or look into it as a [`Value`]. Cloning is cheap.
#[derive(Clone, Debug)]
pub struct Definitions(Arc<ToolList>);

#[derive(Debug)]
struct ToolList {
    entries: Vec<ListEntry>,
    json: Box<RawValue>,
    /// `json` parsed, if somebody has looked into it.
    value: OnceLock<Value>,
}

/// One tool of a list.
#[derive(Debug)]
pub(crate) struct ListEntry {
    pub(crate) name: Arc<str>,
    pub(crate) json: String,
    pub(crate) is_deferred: bool,
}

impl<C> Registry<C> {
    /// The tools in this provider's format, in strict mode wherever it can take them.
    ///
    /// Providers refuse an empty list, so with no tools leave the field out, as a `Request` does.
    ///
    /// ```
    /// # use tool_core::{Provider, Registry, serde_json::json, tool, tools};
    /// #[tool(description = "Check that the service is up.")]
    /// fn ping() {}
    ///
    /// let registry = Registry::new(tools![ping])?;
    /// let body = json!({ "model": "a-model", "tools": registry.definitions(Provider::OpenAiChat) });
    /// assert_eq!(body["tools"][0]["function"]["strict"], true);
    /// # Ok::<(), tool_core::DefinitionError>(())
    /// ```
    pub fn definitions(&self, provider: Provider) -> Definitions {
        Planner::new(provider, provider.tool_style()).list(self.listing())
    }
}

impl Definitions {
    pub(crate) fn new(provider: Provider, entries: Vec<ListEntry>) -> Self {
        let texts: Vec<_> = entries.iter().map(|entry| &*entry.json).collect();
        let json = (provider.tool_format().list)(&texts.join(","));
        Self(Arc::new(ToolList {
            entries,
            json: RawValue::from_string(json).expect("made of JSON"),
            value: OnceLock::new(),
        }))
    }

    pub(crate) fn json(&self) -> &str {
        self.0.json.get()
    }

    pub(crate) fn entries(&self) -> &[ListEntry] {
        &self.0.entries
    }

    /// The names of the tools, in order.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.entries().iter().map(|entry| &*entry.name)
    }
}

impl Deref for Definitions {
    type Target = Value;

    fn deref(&self) -> &Value {
        self.0.value.get_or_init(|| {
            serde_json::from_str(self.json()).expect("registration checks that it can be read")
        })
    }
}

impl Serialize for Definitions {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.json.serialize(serializer)
    }
}

/// Compact JSON, or indented with `{:#}`.
impl fmt::Display for Definitions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if f.alternate() {
            Value::fmt(self, f)
        } else {
            f.write_str(self.json())
        }
    }
}

impl PartialEq for Definitions {
    fn eq(&self, other: &Self) -> bool {
        self.json() == other.json()
    }
}

impl PartialEq<Value> for Definitions {
    fn eq(&self, other: &Value) -> bool {
        **self == *other
    }
}

impl From<Definitions> for Value {
    fn from(definitions: Definitions) -> Self {
        (*definitions).clone()
    }
}
