//! Finding what a `$ref` leads to. Nothing is ever fetched.

use std::collections::HashMap;
use std::ptr;

use serde_json::Value;

use super::keywords::{self, Keywords};
use crate::text::Echo;

pub(super) struct References<'s> {
    pub(super) document: &'s Value,
    /// Built for the first reference.
    index: Option<Index<'s>>,
}

/// The names in a document. A resource is the document itself, or a schema in it that has an `$id`.
#[derive(Default)]
struct Index<'s> {
    /// The resource around each schema that has a `$ref`.
    resource_around: HashMap<*const Keywords, &'s Value>,
    resources: Lookup<'s, &'s str>,
    anchors: Lookup<'s, (*const Value, &'s str)>,
    /// The entries of every `$defs` and `definitions`, at any depth.
    definitions: Lookup<'s, &'s str>,
}

/// A name that is given to two different schemas has `None`.
type Lookup<'s, Name> = HashMap<Name, Option<&'s Value>>;

impl<'s> References<'s> {
    pub(super) fn new(document: &'s Value) -> Self {
        Self {
            document,
            index: None,
        }
    }

    /// The target of the reference in `holder`. The error is the whole message.
    ///
    /// A schema that was pasted into another keeps its references and takes its definitions along. So if `by_name` is
    /// set, a pointer that leads nowhere stands for the one definition whose name it ends in.
    pub(super) fn resolve(
        &mut self,
        holder: &Keywords,
        reference: &str,
        by_name: bool,
    ) -> Result<&'s Value, String> {
        let document = self.document;
        let index = self.index.get_or_insert_with(|| Index::of(document));
        let (id, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let resource = if id.is_empty() {
            let around = index.resource_around.get(&ptr::from_ref(holder));
            Some(around.copied().unwrap_or(document))
        } else {
            index.resources.get(id).copied().flatten()
        };
        let Some(resource) = resource else {
            return Err(format!(
                "the `$ref` {} is not local, and nothing is fetched; copy it into `$defs`",
                Echo(reference)
            ));
        };

        let fragment = percent_decode(fragment).unwrap_or_else(|| fragment.to_owned());
        let mut target = index.find(resource, &fragment);
        if target.is_none() && by_name {
            let name = fragment.rsplit('/').next().unwrap_or_default();
            let definition = index.definitions.get(name).copied().flatten();
            target = document.pointer(&fragment).or(definition);
        }
        let is_schema = |target: &&Value| target.is_object() || target.is_boolean();
        target.filter(is_schema).ok_or_else(|| {
            format!(
                "the `$ref` {} does not lead to a part of this schema",
                Echo(reference)
            )
        })
    }
}

impl<'s> Index<'s> {
    fn of(document: &'s Value) -> Self {
        let mut index = Self::default();
        let mut pending = vec![(document, document)];
        while let Some((schema, mut resource)) = pending.pop() {
            let Value::Object(keywords) = schema else {
                continue;
            };
            let text = |keyword| keywords.get(keyword).and_then(Value::as_str);
            let full_id = text("$id").unwrap_or_default();
            // Draft 7 writes an anchor as the fragment of an `$id`.
            let (id, old_anchor) = full_id.split_once('#').unwrap_or((full_id, ""));
            if !id.is_empty() {
                resource = schema;
                add(&mut index.resources, id, schema);
            }
            let anchor = text("$anchor").unwrap_or(old_anchor);
            if !anchor.is_empty() {
                add(
                    &mut index.anchors,
                    (ptr::from_ref(resource), anchor),
                    schema,
                );
            }
            if keywords.contains_key("$ref") {
                let holder = ptr::from_ref(keywords);
                index.resource_around.insert(holder, resource);
            }
            for keyword in ["$defs", "definitions"] {
                for (name, definition) in schema[keyword].as_object().into_iter().flatten() {
                    add(&mut index.definitions, name, definition);
                }
            }
            let inside = keywords::subschemas(keywords).into_iter();
            pending.extend(inside.map(|subschema| (subschema, resource)));
        }
        index
    }

    /// What a JSON Pointer or an anchor names in a resource.
    fn find(&self, resource: &'s Value, fragment: &str) -> Option<&'s Value> {
        if fragment.is_empty() || fragment.starts_with('/') {
            return resource.pointer(fragment);
        }
        let anchors: &Lookup<'s, (*const Value, &str)> = &self.anchors;
        *anchors.get(&(ptr::from_ref(resource), fragment))?
    }
}

fn add<'s, Name: Eq + std::hash::Hash>(
    lookup: &mut Lookup<'s, Name>,
    name: Name,
    schema: &'s Value,
) {
    let known = lookup.entry(name).or_insert(Some(schema));
    if known.is_some_and(|known| !ptr::eq(known, schema) && known != schema) {
        *known = None;
    }
}

fn percent_decode(text: &str) -> Option<String> {
    let mut parts = text.split('%');
    let mut bytes = parts.next()?.as_bytes().to_vec();
    for part in parts {
        let (hex, rest) = part.split_at_checked(2)?;
        bytes.push(u8::from_str_radix(hex, 16).ok()?);
        bytes.extend(rest.bytes());
    }
    String::from_utf8(bytes).ok()
}
