//! Reading objects.

use jiter::Peek;

use super::arrays::Member;
use super::{Fail, ReadResult, Reader, Validity};
use crate::arguments::tape::{GroupForm, Token};
use crate::json::RESERVED_PREFIX;
use crate::schema::{Field, FieldId, Kind, NodeId, ObjectRule, Origin, Others, Shortcuts, wording};

const REPEATED: &str = "repeated key; send each once";

/// What an object had besides the fields that have a shortcut. Most have nothing, and never make one.
#[derive(Default)]
struct Unusual {
    /// Which of the other fields it had, by their positions.
    fields: Vec<bool>,
    /// How many of those are required.
    required: usize,
    free_keys: Vec<Member>,
}

/// What is known of the object that is being read.
struct EntryTally<'r> {
    shortcuts: &'r Shortcuts,
    /// One bit for each field that has a shortcut and has not come yet.
    awaited: u64,
    /// How many entries the handler gets, which leaves out each null that stands for an absent field.
    len: usize,
    unusual: Option<Box<Unusual>>,
}

impl EntryTally<'_> {
    /// Marks the field at this position, and says whether it was new.
    fn insert(&mut self, index: usize, field: &Field) -> bool {
        if let Some(shortcut) = self.shortcuts.fields.get(index) {
            let is_new = self.awaited & shortcut.bit != 0;
            self.awaited &= !shortcut.bit;
            return is_new;
        }
        let Unusual {
            fields, required, ..
        } = &mut **self.unusual.get_or_insert_default();
        fields.resize(fields.len().max(index + 1), false);
        let is_new = !std::mem::replace(&mut fields[index], true);
        *required += usize::from(is_new && field.required);
        is_new
    }
}

impl Reader<'_, '_> {
    /// Reads an object's entries in any order. The position stays in a local variable while they are plain.
    pub(super) fn object(&mut self, node: NodeId, rule: &ObjectRule) -> ReadResult {
        let shortcuts = self.model.shortcuts(node);
        let mut source = self.source;
        let mut more = source.enter(b'}')?;
        let start = self.open()?;
        let mut validity = Validity::VALID;
        let mut tally = EntryTally {
            shortcuts,
            awaited: shortcuts.all,
            len: 0,
            unusual: None,
        };
        while more {
            tally.len += 1;
            if let Some(field) = source.eat_key(&shortcuts.fields, tally.awaited) {
                tally.awaited &= !field.bit;
                let peek = source.peek()?;
                if let Some(rest) = self.plain_entry(field, peek, source) {
                    source = rest;
                } else {
                    self.source = source;
                    validity.add(self.field(rule, field.id, None, &mut tally.len))?;
                    source = self.source;
                }
            } else {
                self.source = source;
                validity.add(self.entry_by_name(rule, &mut tally))?;
                source = self.source;
            }
            more = source.more(b'}')?;
        }
        self.source = source;
        self.close(start, GroupForm::Object, node, tally.len);
        let has_required = tally.awaited & shortcuts.required == 0;
        if has_required && shortcuts.required_is_enough && tally.unusual.is_none() {
            return validity.0;
        }
        self.check_whole(rule, start, tally, validity)
    }

    #[inline(never)]
    fn check_whole(
        &mut self,
        rule: &ObjectRule,
        start: usize,
        mut tally: EntryTally,
        mut validity: Validity,
    ) -> ReadResult {
        let with_shortcut = (tally.shortcuts.required & !tally.awaited).count_ones() as usize;
        let others = tally.unusual.as_ref().map_or(0, |unusual| unusual.required);
        if with_shortcut + others < rule.required {
            validity.add(self.missing(rule, &mut tally))?;
        }
        if let Some(unusual) = &tally.unusual {
            validity.add(self.repeated_keys(&unusual.free_keys))?;
        }
        validity.add(self.check_count(rule.count, tally.len, "key"))?;
        validity.0?;
        rule.choices
            .as_ref()
            .map_or(Ok(()), |choices| self.check_choices(choices, start))
    }

    /// Reads an entry whose key is free, unknown or repeated, is spelled unusually, or has no shortcut.
    #[inline(never)]
    fn entry_by_name(&mut self, rule: &ObjectRule, tally: &mut EntryTally) -> ReadResult {
        if self.source.peek()? != Peek::String {
            return Err(Fail::Halt);
        }
        self.push_string()?;
        self.source.colon()?;
        let Some(index) = rule.names.find(self.last_text()) else {
            return self.other_entry(rule, &mut tally.unusual.get_or_insert_default().free_keys);
        };
        let id = rule.fields.start + index;
        let field = &self.model.fields[id];
        // A path into the call uses the name that was sent.
        let is_alias = *field.name != *self.last_text();
        let alias = self.model.alias(&field.name).filter(|_| is_alias);
        self.tape.tokens.pop();
        if !tally.insert(index, field) {
            tally.len -= 1;
            let problem = self.problem_at(alias.unwrap_or(&field.name), &|_| REPEATED.into());
            return self.skip_after(problem);
        }
        self.field(rule, id, alias, &mut tally.len)
    }

    /// Reads the value of a field, which was sent under its name or else under `alias`.
    ///
    /// A null that stands for an absent field is taken off the object's `len`, and leaves nothing on the tape.
    #[inline(never)]
    fn field(
        &mut self,
        rule: &ObjectRule,
        id: FieldId,
        alias: Option<&str>,
        len: &mut usize,
    ) -> ReadResult {
        let notes = self.report.len();
        let result = self.field_value(rule, id, len);
        if self.report.len() > notes {
            let key = alias.unwrap_or(&self.model.fields[id].name);
            self.report.locate(notes, key);
        }
        result
    }

    #[inline]
    fn field_value(&mut self, rule: &ObjectRule, id: FieldId, len: &mut usize) -> ReadResult {
        let field = &self.model.fields[id];
        let peek = self.source.peek()?;
        if field.null_is_absent && !self.mode.literal {
            if peek == Peek::Null {
                *len -= 1;
                self.report.changes += 1;
                return self.source.null();
            }
            if peek == Peek::String
                && self.mode.lenient
                && self.skip_placeholder(field.slot.node)?
            {
                *len -= 1;
                return Ok(());
            }
        }
        if let Some(keys) = rule.keys {
            let checked = self.key(keys, &field.name);
            if checked.is_err() {
                return self.skip_after(checked);
            }
            self.tape.tokens.pop();
        }
        self.tape.push(Token::field(id));
        self.entry_value(field.slot.node, peek)
    }

    /// Only here can one item stand for a list. In a list of lists, `[1, 2]` could be one list or two.
    #[inline(always)]
    fn entry_value(&mut self, node: NodeId, peek: Peek) -> ReadResult {
        if self.mode.lenient && self.repair_single_item(node, peek)? {
            return Ok(());
        }
        self.value(node, peek)
    }

    /// An entry that is not a field. Its key is last on the tape.
    fn other_entry(&mut self, rule: &ObjectRule, free_keys: &mut Vec<Member>) -> ReadResult {
        let at = self.tape.tokens.len() - 1;
        let notes = self.report.len();
        let sent = self.tape.tokens[at];
        let result = self.free_value(rule, at, free_keys);
        if self.report.len() > notes {
            self.tape.push(sent);
            let key = self.last_text().to_owned();
            self.tape.tokens.pop();
            self.report.locate(notes, &key);
        }
        result
    }

    fn free_value(
        &mut self,
        rule: &ObjectRule,
        at: usize,
        free_keys: &mut Vec<Member>,
    ) -> ReadResult {
        let node = match &rule.others {
            Others::Allowed(slot) => Some(slot.node),
            Others::Unlisted if self.mode.literal => None,
            _ => return self.refuse_entry(&|this| unknown_field(rule, this.last_text())),
        };
        if self.model.origin == Origin::Rust && self.last_text().starts_with(RESERVED_PREFIX) {
            return self.refuse_entry(&|_| "this key is reserved".into());
        }
        let peek = self.source.peek()?;
        if let Some(keys) = rule.keys {
            let key = self.last_text().to_owned();
            self.tape.tokens.pop();
            let checked = self.key(keys, &key);
            if checked.is_err() {
                return self.skip_after(checked);
            }
        }
        free_keys.push((free_keys.len(), at));
        if let Some(node) = node {
            return self.entry_value(node, peek);
        }
        self.tape.open();
        self.skip()
    }

    /// Checks a key as if it were a value, which puts it on the tape.
    #[inline(never)]
    fn key(&mut self, node: NodeId, key: &str) -> ReadResult {
        let digits = key.strip_prefix('-').unwrap_or(key);
        let is_integer = digits == "0"
            || (digits.starts_with(|c| matches!(c, '1'..='9')) && digits.parse::<u128>().is_ok());
        let mode = self.mode.strict();
        if is_integer
            && self.model.origin == Origin::Rust
            && matches!(self.model.kind(node), Kind::Number(_))
        {
            self.nested(key, node, mode)
        } else {
            self.nested(&serde_json::Value::from(key).to_string(), node, mode)
        }
    }

    #[cold]
    fn refuse_entry(&mut self, message: &dyn Fn(&Self) -> String) -> ReadResult {
        let problem = self.problem(message);
        self.skip_after(problem)
    }

    #[cold]
    fn missing(&mut self, rule: &ObjectRule, tally: &mut EntryTally) -> ReadResult {
        let fields = self.model.fields_of(rule);
        let mut validity = Validity::VALID;
        self.report.spend(fields.len())?;
        for (index, field) in fields.iter().enumerate() {
            if !field.required || !tally.insert(index, field) {
                continue;
            }
            let message = |this: &Self| {
                format!(
                    "missing field; expected {}",
                    wording::expected(this.model, field.slot.node)
                )
            };
            validity.add(self.problem_at(&field.name, &message))?;
        }
        validity.0
    }

    fn repeated_keys(&mut self, keys: &[Member]) -> ReadResult {
        let mut validity = Validity::VALID;
        for (_, at) in self.repeats(keys)? {
            let key = self.view().at(at).key().into_owned();
            validity.add(self.problem_at(&key, &|_| REPEATED.into()))?;
        }
        validity.0
    }
}

fn unknown_field(rule: &ObjectRule, key: &str) -> String {
    match rule.names.suggest(key) {
        Some(nearest) => format!("unknown field; did you mean {nearest}?"),
        None if rule.fields.is_empty() => "unknown field; there are none here".into(),
        None => format!(
            "unknown field; the fields are {}",
            wording::list(&mut rule.names.iter())
        ),
    }
}
