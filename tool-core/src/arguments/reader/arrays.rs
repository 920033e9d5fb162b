//! Reading arrays, and the forms that stand for tuples and maps.

use serde_json::Value;

use super::{ReadResult, Reader, Validity};
use crate::arguments::normal::{Identity, repeats};
use crate::arguments::tape::GroupForm;
use crate::schema::{ArrayRule, NodeId, ObjectRule, Origin, same_value, wording};

/// How many times each byte counts as read when members are compared.
const COMPARISON_COST: usize = 4;

/// An item or a key: its index in what the model sent, and its place on the tape.
pub(super) type Member = (usize, usize);

impl Reader<'_, '_> {
    pub(super) fn array(&mut self, node: NodeId, rule: &ArrayRule) -> ReadResult {
        let start = self.open()?;
        let mut more = self.source.enter(b']')?;
        let mut validity = Validity::VALID;
        let mut len = 0;
        let mut members = Vec::new();
        while more {
            let at = self.tape.tokens.len();
            let item = self.item(len, rule.item(len));
            if rule.unique && item.is_ok() {
                members.push((len, at));
            }
            validity.add(item)?;
            len += 1;
            more = self.source.more(b']')?;
        }
        let is_set = rule.unique && self.model.origin == Origin::Rust;
        let form = if is_set {
            GroupForm::Set
        } else {
            GroupForm::Array
        };
        self.close(start, form, node, len);
        validity.add(self.check_count(rule.count, len, "item"))?;
        if rule.unique {
            for (index, _) in self.repeats(&members)? {
                validity.add(self.problem_at(&index.to_string(), &|_| {
                    "repeats an earlier item; send each once".into()
                }))?;
            }
        }
        validity.0?;
        rule.choices
            .as_ref()
            .map_or(Ok(()), |choices| self.check_choices(choices, start))
    }

    #[inline(always)]
    fn item(&mut self, index: usize, node: NodeId) -> ReadResult {
        let peek = self.source.peek()?;
        let notes = self.report.len();
        let result = self.value(node, peek);
        if self.report.len() > notes {
            self.report.locate(notes, &index.to_string());
        }
        result
    }

    /// A map, sent as a list of `{"key", "value"}`.
    pub(super) fn pairs(&mut self, node: NodeId, rule: &ObjectRule) -> ReadResult {
        let start = self.open()?;
        let mut more = self.source.enter(b']')?;
        let mut validity = Validity::VALID;
        let mut len = 0;
        let mut keys = Vec::new();
        while more && let Some(pair) = rule.pair {
            let at = self.tape.tokens.len();
            let item = self.item(len, pair);
            if item.is_ok() {
                self.tape.keep_values_in_order(at);
                keys.push((len, at));
            }
            validity.add(item)?;
            len += 1;
            more = self.source.more(b']')?;
        }
        self.close(start, GroupForm::Pairs, node, len);
        for (index, _) in self.repeats(&keys)? {
            let notes = self.report.len();
            let repeat =
                self.problem_at("key", &|_| "repeats an earlier key; send each once".into());
            self.report.locate(notes, &index.to_string());
            validity.add(repeat)?;
        }
        validity.add(self.check_count(rule.count, len, "item"))?;
        validity.0
    }

    /// A tuple, sent as an object with the keys "0", "1" and so on.
    pub(super) fn positional(&mut self, node: NodeId, rule: &ArrayRule) -> ReadResult {
        let start = self.tape.open();
        if let Some(object) = rule.positional {
            self.value(object, jiter::Peek::Object)?;
        }
        self.tape.keep_values_in_order(start + 1);
        self.tape
            .close(start, GroupForm::Array, node, rule.prefix.len());
        Ok(())
    }

    /// The members that equal an earlier one, in order.
    pub(super) fn repeats(&mut self, members: &[Member]) -> ReadResult<Vec<Member>> {
        if members.len() < 2 {
            return Ok(Vec::new());
        }
        let view = self.view();
        let identities: Vec<_> = members
            .iter()
            .map(|&(_, at)| view.at(at).identity())
            .collect();
        let repeats = repeats(&identities);
        let compared_bytes: usize = identities.iter().map(Identity::len).sum();
        self.report.spend(COMPARISON_COST * compared_bytes)?;
        Ok(repeats.iter().map(|&later| members[later]).collect())
    }

    /// An `enum` or `const` of whole arrays or objects.
    #[cold]
    pub(super) fn check_choices(&mut self, choices: &[Value], start: usize) -> ReadResult {
        self.report
            .spend(choices.len().saturating_mul(self.tape.tokens.len() - start))?;
        let sent = self.view().at(start).to_value();
        if choices.iter().any(|choice| same_value(choice, &sent)) {
            return Ok(());
        }
        let expected = || wording::one_of(&mut choices.iter().map(Value::to_string));
        self.problem(&|_| format!("expected {}", expected()))
    }
}
