//! Storing a conversation, and opening what any release stored.

mod format;
mod read;
mod version_1;
mod version_2;
mod write;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::Value;

use super::Conversation;

/// The version that is written. Every earlier one is read.
const VERSION: u32 = 3;

impl Serialize for Conversation {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        write::conversation(self).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Conversation {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // The version may come last, and must be known before anything else is judged.
        let stored = Value::deserialize(deserializer)?;
        open(stored).map_err(de::Error::custom)
    }
}

fn open(stored: Value) -> Result<Conversation, String> {
    let version = version_of(&stored)?;
    let scopes = version_2::Scopes::of(&stored)?;
    let mut conversation = read::conversation(stored)?;
    if version == 1 {
        version_1::migrate(&mut conversation);
    }
    if version <= 2 {
        version_2::migrate(&mut conversation, scopes);
    }
    Ok(conversation)
}

fn version_of(stored: &Value) -> Result<u32, String> {
    let Some(version) = stored.get("version") else {
        let message = "not a stored conversation: it has no `version`; \
            `Conversation::import` reads a list of chat messages";
        return Err(message.to_owned());
    };
    if !version.is_number() {
        return Err("a stored conversation's `version` must be a number".to_owned());
    }
    // Some stores hold every number as a float.
    let known = (1..=VERSION).find(|&known| version.as_f64() == Some(known.into()));
    known.ok_or_else(|| {
        format!("unknown conversation format version {version}; this release reads versions 1 to {VERSION}")
    })
}
