//! The stored forms of a [`Deferred`].
//!
//! A format such as bincode has no field names, and cannot tell where a struct ends. So the version comes first and
//! says which fields follow, and none of them is ever skipped.

use std::fmt;

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::ser::SerializeStruct;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Deferred, FORMAT_VERSION, KeyPath, Keys};

const FIELDS: &[&str] = &[
    "version",
    "id",
    "call_id",
    "call_name",
    "call_arguments",
    "tool",
    "arguments",
    "scope",
    "expires_at_ms",
    "issuer",
    "owner",
    "after",
    "is_edited",
    "is_external",
    "keys",
    "added",
];
const FIELDS_IN_VERSION_1: usize = 8;
const FIELDS_IN_VERSION_2: usize = 14;

impl Serialize for Deferred {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let len = match self.version {
            1 => FIELDS_IN_VERSION_1,
            2 => FIELDS_IN_VERSION_2,
            _ => FIELDS.len(),
        };
        let mut fields = serializer.serialize_struct("Deferred", len)?;
        fields.serialize_field("version", &self.version)?;
        fields.serialize_field("id", &self.id)?;
        fields.serialize_field("call_id", &self.call_id)?;
        fields.serialize_field("call_name", &self.call_name)?;
        fields.serialize_field("call_arguments", &self.call_arguments)?;
        fields.serialize_field("tool", &self.tool)?;
        fields.serialize_field("arguments", &self.arguments)?;
        fields.serialize_field("scope", &self.scope)?;
        if self.version > 1 {
            fields.serialize_field("expires_at_ms", &self.expires_at_ms)?;
            // Nothing reads this field, but a format without names needs its place.
            fields.serialize_field("issuer", &None::<String>)?;
            fields.serialize_field("owner", &self.owner)?;
            fields.serialize_field("after", &self.after)?;
            fields.serialize_field("is_edited", &self.is_edited)?;
            fields.serialize_field("is_external", &self.is_external)?;
        }
        if self.version > 2 {
            fields.serialize_field("keys", &self.keys)?;
            fields.serialize_field("added", &self.added)?;
        }
        fields.end()
    }
}

impl<'de> Deserialize<'de> for Deferred {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_struct("Deferred", FIELDS, DeferredVisitor)
    }
}

struct DeferredVisitor;

impl<'de> Visitor<'de> for DeferredVisitor {
    type Value = Deferred;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a deferred call")
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<Deferred, A::Error> {
        ByName::deserialize(MapAccessDeserializer::new(fields))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut fields: A) -> Result<Deferred, A::Error> {
        let mut deferred = Deferred {
            version: check_version(next(&mut fields)?)?,
            id: next(&mut fields)?,
            call_id: next(&mut fields)?,
            call_name: next(&mut fields)?,
            call_arguments: next(&mut fields)?,
            tool: next(&mut fields)?,
            arguments: next(&mut fields)?,
            scope: next(&mut fields)?,
            expires_at_ms: None,
            owner: None,
            after: Vec::new(),
            is_edited: false,
            is_external: false,
            keys: None,
            added: Vec::new(),
        };
        if deferred.version > 1 {
            deferred.expires_at_ms = next(&mut fields)?;
            let _issuer: Option<String> = next(&mut fields)?;
            deferred.owner = next(&mut fields)?;
            deferred.after = next(&mut fields)?;
            deferred.is_edited = next(&mut fields)?;
            deferred.is_external = next(&mut fields)?;
        }
        if deferred.version > 2 {
            deferred.keys = next(&mut fields)?;
            deferred.added = next(&mut fields)?;
        }
        Ok(deferred)
    }
}

fn next<'de, A: SeqAccess<'de>, T: Deserialize<'de>>(fields: &mut A) -> Result<T, A::Error> {
    let field = fields.next_element()?;
    field.ok_or_else(|| de::Error::custom("this deferred call ends early"))
}

/// Reads any version from a format with field names.
#[derive(Deserialize)]
#[serde(remote = "Deferred")]
struct ByName {
    #[serde(deserialize_with = "known_version")]
    version: u64,
    id: String,
    call_id: String,
    call_name: String,
    call_arguments: String,
    tool: String,
    arguments: String,
    scope: Option<String>,
    expires_at_ms: Option<u64>,
    owner: Option<String>,
    #[serde(default)]
    after: Vec<String>,
    #[serde(default)]
    is_edited: bool,
    #[serde(default)]
    is_external: bool,
    keys: Option<Box<Keys>>,
    #[serde(default)]
    added: Vec<KeyPath>,
}

fn known_version<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
    check_version(u64::deserialize(deserializer)?)
}

fn check_version<E: de::Error>(version: u64) -> Result<u64, E> {
    if (1..=FORMAT_VERSION).contains(&version) {
        return Ok(version);
    }
    Err(E::custom(format_args!(
        "this deferred call has format version {version}, and this release of tool-core reads versions 1 to {FORMAT_VERSION}"
    )))
}
