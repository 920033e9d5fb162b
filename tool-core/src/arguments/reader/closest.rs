//! Choosing the branch whose problems are reported, for a value that fits none of a union's.

use super::source::SourceText;
use super::{Fail, ReadResult, Reader};
use crate::arguments::syntax;
use crate::schema::{JsonType, Kind, NodeId, Others};

/// A right value of an enum is most likely a tag, so it outweighs a few keys that branches share.
const CHOICE_POINTS: usize = 4;

impl<'j> Reader<'_, 'j> {
    /// The first of the branches that the next value resembles most. Neither spacing nor the order of keys counts.
    pub(super) fn closest(&mut self, branches: &[NodeId]) -> ReadResult<NodeId> {
        let mut closest = branches[0];
        let mut most = 0;
        for &branch in branches {
            for node in self.model.alternatives(vec![branch]) {
                let mut scout = self.source;
                let points = self.likeness(&mut scout, node, self.levels)?;
                self.report.spend(self.source.left() - scout.left())?;
                if points > most {
                    (closest, most) = (branch, points);
                }
            }
        }
        Ok(closest)
    }

    /// Steps over a value. It gives a point for each key that the node knows, and for each part of the right type.
    fn likeness(
        &self,
        scout: &mut SourceText<'j>,
        node: NodeId,
        levels: usize,
    ) -> ReadResult<usize> {
        let json_type = syntax::type_of(scout.peek()?);
        let node = self.model.only_branch(node, json_type);
        let below = levels.checked_sub(1).ok_or(Fail::Halt);
        let mut points = usize::from(self.model.takes(node, json_type));
        match (self.model.kind(node), json_type) {
            (Kind::Object(rule), JsonType::Object) => {
                let mut more = scout.enter(b'}')?;
                while more {
                    let key = scout.string(self.text)?;
                    scout.colon()?;
                    points += match (rule.field(&key), &rule.others) {
                        (Some(id), _) => {
                            1 + self.likeness(scout, self.model.node_of(id), below?)?
                        }
                        (None, Others::Allowed(slot)) => self.likeness(scout, slot.node, below?)?,
                        (None, _) => scout.skip(below?).map(|()| 0)?,
                    };
                    more = scout.more(b'}')?;
                }
            }
            (Kind::Array(rule), JsonType::Array) => {
                let mut more = scout.enter(b']')?;
                let mut index = 0;
                while more {
                    points += self.likeness(scout, rule.item(index), below?)?;
                    index += 1;
                    more = scout.more(b']')?;
                }
            }
            (Kind::String(rule), JsonType::String) => {
                let text = scout.string(self.text)?;
                if rule
                    .choices
                    .as_ref()
                    .is_some_and(|choices| choices.find(&text).is_some())
                {
                    points += CHOICE_POINTS;
                }
            }
            _ => scout.skip(levels)?,
        }
        Ok(points)
    }
}
