//! Which type reads a map's keys, or a string in a set. The schema calls a path or a UUID key a plain string.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::value::{BoolDeserializer, Error};

use super::samples::Sample;
use super::{Enclosing, Survey};
use crate::arguments::tape::Token;
use crate::arguments::typed::Until;
use crate::arguments::typed::failures::ErrorCause;
use crate::schema::{Kind, NodeId, Spelling};

/// Unlike poison, this passes as a key through a struct to its flattened map.
const NO_STRING: Token = Token::Bool(true);

impl Survey<'_> {
    pub(super) fn read_string(&mut self, node: NodeId, around: Enclosing) {
        self.read_spelling(node, vec![NO_STRING], around);
    }

    pub(super) fn read_keys(&mut self, map: NodeId, around: Enclosing) {
        let model = self.model;
        let keys = model.object(map).and_then(|rule| rule.keys);
        if !keys.is_some_and(|keys| matches!(model.kind(keys), Kind::Number(_))) {
            let sample = self.prober.samples.with_key(map, NO_STRING);
            self.read_spelling(map, sample, around);
        }
    }

    /// A type is known by refusing the sample in the same words as it does on its own.
    fn read_spelling(&mut self, node: NodeId, sample: Sample, around: Enclosing) {
        // The first to refuse it may be a wrong variant.
        let until = if around.rival {
            Until::End
        } else {
            Until::Poison
        };
        let run = self.prober.run(&self.route, sample, until);
        let paths = [refusal_of::<PathBuf>(), refusal_of::<&Path>()];
        let texts = [refusal_of::<String>(), refusal_of::<&str>()];
        let mut spellings = Vec::new();
        let refusals = run
            .failures
            .iter()
            .filter(|one| one.cause == ErrorCause::Poison);
        for failure in refusals {
            if paths.contains(&failure.message) {
                spellings.push(Spelling::Path);
            } else if !texts.contains(&failure.message) {
                spellings.push(Spelling::Parsed);
            }
        }
        if !run.has(ErrorCause::Poison) {
            spellings = vec![Spelling::Parsed, Spelling::Path];
        }
        if !spellings.is_empty() {
            self.readings.spellings.insert(node, spellings);
        }
    }
}

fn refusal_of<'de, T: Deserialize<'de>>() -> String {
    let refused = T::deserialize(BoolDeserializer::<Error>::new(true)).err();
    refused.map(|error| error.to_string()).unwrap_or_default()
}
