//! Reading arrays, and the forms that stand for tuples and maps.

use serde_json::Value;

use super::{Reader, Step, Verdict};
use crate::arguments::tape::Form;
use crate::schema::{ArrayRule, NodeId, ObjectRule, Origin, wording};

/// An item or a key: its index in what the model sent, and its place on the tape.
pub(super) type Member = (usize, usize);

impl Reader<'_, '_> {
    pub(super) fn array(&mut self, rule: &ArrayRule) -> Step {
        let (start, mut more) = self.open(b']')?;
        let (mut verdict, mut len, mut members) = (Verdict(Ok(())), 0, Vec::new());
        while more {
            let at = self.tape.tokens.len();
            let item = self.item(len, rule.item(len));
            if rule.unique && item.is_ok() {
                members.push((len, at));
            }
            verdict.add(item)?;
            len += 1;
            more = self.source.more(b']')?;
        }
        self.levels += 1;
        let is_set = rule.unique && self.model.origin == Origin::Rust;
        self.tape
            .close(start, if is_set { Form::Set } else { Form::Array }, len);
        verdict.add(self.check_count(rule.count, len, "item"))?;
        if rule.unique {
            for (index, _) in self.repeats(&members)? {
                verdict.add(self.problem_at(&index.to_string(), &|_| {
                    "repeats an earlier item; send each once".into()
                }))?;
            }
        }
        verdict.0?;
        rule.choices
            .as_ref()
            .map_or(Ok(()), |choices| self.check_choices(choices, start))
    }

    #[inline(always)]
    fn item(&mut self, index: usize, node: NodeId) -> Step {
        let (peek, notes) = (self.source.peek()?, self.report.len());
        let step = self.value(node, peek);
        if self.report.len() > notes {
            self.report.locate(notes, &index.to_string());
        }
        step
    }

    /// A map, sent as a list of `{"key", "value"}`.
    pub(super) fn pairs(&mut self, rule: &ObjectRule) -> Step {
        let (start, mut more) = self.open(b']')?;
        let (mut verdict, mut len, mut keys) = (Verdict(Ok(())), 0, Vec::new());
        while more && let Some(pair) = rule.pair {
            let at = self.tape.tokens.len();
            let item = self.item(len, pair);
            if item.is_ok() {
                self.tape.keep_values_in_order(at);
                keys.push((len, at));
            }
            verdict.add(item)?;
            len += 1;
            more = self.source.more(b']')?;
        }
        self.levels += 1;
        self.tape.close(start, Form::Pairs, len);
        for (index, _) in self.repeats(&keys)? {
            let notes = self.report.len();
            let repeat =
                self.problem_at("key", &|_| "repeats an earlier key; send each once".into());
            self.report.locate(notes, &index.to_string());
            verdict.add(repeat)?;
        }
        verdict.add(self.check_count(rule.count, len, "item"))?;
        verdict.0
    }

    /// A tuple, sent as an object with the keys "0", "1" and so on.
    pub(super) fn positional(&mut self, rule: &ArrayRule) -> Step {
        let start = self.tape.open();
        rule.positional
            .map_or(Ok(()), |object| self.value(object, jiter::Peek::Object))?;
        self.tape.keep_values_in_order(start + 1);
        self.tape.close(start, Form::Array, rule.prefix.len());
        Ok(())
    }

    /// The members that equal an earlier one, in order.
    pub(super) fn repeats(&mut self, members: &[Member]) -> Step<Vec<Member>> {
        if members.len() < 2 {
            return Ok(Vec::new());
        }
        let document = self.document();
        let identities: Vec<_> = members
            .iter()
            .map(|&(_, at)| document.at(at).identity())
            .collect();
        let mut is_repeat = vec![false; members.len()];
        let mut order: Vec<usize> = (0..members.len()).collect();
        order.sort_by_key(|&position| &identities[position]);
        for pair in order.windows(2) {
            is_repeat[pair[1]] = identities[pair[0]] == identities[pair[1]];
        }
        let repeats = (0..members.len())
            .filter(|&position| is_repeat[position])
            .map(|position| members[position])
            .collect();
        let compared = identities.iter().map(|(_, text)| 4 * text.len()).sum();
        self.report.spend(compared).map(|()| repeats)
    }

    /// An `enum` or `const` of whole arrays or objects.
    #[cold]
    pub(super) fn check_choices(&mut self, choices: &[Value], start: usize) -> Step {
        self.report
            .spend(choices.len().saturating_mul(self.tape.tokens.len() - start))?;
        if choices
            .iter()
            .any(|choice| self.document().at(start).equals(choice))
        {
            return Ok(());
        }
        self.problem(&|_| {
            format!(
                "expected {}",
                wording::one_of(&mut choices.iter().map(Value::to_string))
            )
        })
    }
}
