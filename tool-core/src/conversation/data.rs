//! An application's own data on a turn or a result.

use serde_json::Value;

/// The text of a JSON value, or empty. As text it is stored exactly, and its depth cannot keep a conversation from
/// opening.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct ApplicationData(pub(super) String);

impl ApplicationData {
    pub(super) fn new(value: Option<&Value>) -> Self {
        Self(value.map(Value::to_string).unwrap_or_default())
    }

    pub(super) fn value(&self) -> Option<Value> {
        serde_json::from_str(&self.0).ok()
    }
}
