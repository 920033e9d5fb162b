//! The `tools` field of a request.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use serde::{Serialize, Serializer};
use serde_json::Value;

use super::Planner;
use crate::dispatch::RenderedTools;
use crate::json::JsonNode;
use crate::provider::model_rules::ModelRules;
use crate::{Provider, Registry};

/// The value of a request's `tools` field. It is rendered once, and its bytes are the same on every run.
///
/// Serialize it, print it, or look into it as a [`Value`]. Cloning is cheap.
#[derive(Clone, Debug)]
pub struct Definitions(pub(super) Arc<RenderedTools>);

impl Definitions {
    pub(crate) fn of<C>(registry: &Registry<C>, provider: Provider) -> Self {
        Planner::new(provider, &ModelRules::UNKNOWN, false).list(registry.listing())
    }

    pub(crate) fn json(&self) -> &str {
        self.0.json.get()
    }

    /// The JSON text of each element of the list.
    pub(crate) fn entries(&self) -> Vec<&str> {
        let entries = JsonNode::unindexed(self.json()).items();
        entries.map(JsonNode::raw).collect()
    }

    /// The names of the tools, in order.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.names.iter().map(|name| &**name)
    }
}

impl Deref for Definitions {
    type Target = Value;

    fn deref(&self) -> &Value {
        self.0.value.get_or_init(|| {
            serde_json::from_str(self.0.json.get()).expect("registration checks the depth")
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
