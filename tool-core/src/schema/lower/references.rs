//! Finding what a `$ref` leads to. Nothing is ever fetched.

use std::collections::HashMap;
use std::ptr;

use serde_json::Value;

use super::keywords::{self, Keywords};
use crate::text::Echo;

#[derive(Default)]
pub(super) struct References<'s> {
    pub(super) document: &'s Value,
    /// Built for the first reference.
    index: Option<NameIndex<'s>>,
}

/// The names in a document. A resource is the document itself, or a schema in it that has an `$id`.
#[derive(Default)]
struct NameIndex<'s> {
    /// The resource around each schema that has a `$ref`.
    resource_around: HashMap<*const Keywords, &'s Value>,
    resources: Lookup<'s, &'s str>,
    anchors: Lookup<'s, (*const Value, &'s str)>,
}

/// A name that is given to two different schemas has `None`.
pub(super) type Lookup<'s, Name> = HashMap<Name, Option<&'s Value>>;

impl<'s> References<'s> {
    /// The target of the reference in `holder`. The error is the whole message.
    pub(super) fn resolve(
        &mut self,
        holder: &Keywords,
        reference: &str,
    ) -> Result<&'s Value, String> {
        let shown = Echo(reference);
        let Some((resource, fragment)) = self.locate(holder, reference) else {
            return Err(format!(
                "the `$ref` {shown} is not local, and nothing is fetched; copy it into `$defs`"
            ));
        };
        let target = self.index().find(resource, &fragment);
        let target = target.filter(|target| keywords::is_schema(target));
        target.ok_or_else(|| format!("the `$ref` {shown} does not lead to a part of this schema"))
    }

    /// The resource that a reference names, if the document has it, and the pointer or the anchor in that.
    pub(super) fn locate(
        &mut self,
        holder: &Keywords,
        reference: &str,
    ) -> Option<(&'s Value, String)> {
        let (id, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let resource = if id.is_empty() {
            let around = self.index().resource_around.get(&ptr::from_ref(holder));
            around.copied().unwrap_or(self.document)
        } else {
            (*self.index().resources.get(id)?)?
        };
        let fragment = percent_decode(fragment).unwrap_or_else(|| fragment.to_owned());
        Some((resource, fragment))
    }

    fn index(&mut self) -> &NameIndex<'s> {
        self.index
            .get_or_insert_with(|| NameIndex::of(self.document))
    }
}

impl<'s> NameIndex<'s> {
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
                let name = (ptr::from_ref(resource), anchor);
                add(&mut index.anchors, name, schema);
            }
            if keywords.contains_key("$ref") {
                let holder = ptr::from_ref(keywords);
                index.resource_around.insert(holder, resource);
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

pub(super) fn add<'s, Name: Eq + std::hash::Hash>(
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
