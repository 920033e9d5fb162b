//! Reading objects.

use std::iter::once;

use jiter::Peek;

use super::arrays::Member;
use super::{Fail, ReadResult, Reader, Validity};
use crate::arguments::is_reserved_key;
use crate::arguments::tape::{GroupForm, Token};
use crate::schema::{Field, FieldId, Kind, NodeId, ObjectRule, Origin, Others, wording};

const REPEATED: &str = "repeated key; send each once";

/// The keys of an object with more fields are looked up by name.
const MAX_COMPARED_LABELS: usize = 16;

/// What is known of the object that is being read.
struct EntryTally {
    /// One bit for each of the first 64 fields that was read.
    seen: u64,
    /// How many entries the handler gets, which leaves out each null that stands for an absent field.
    len: usize,
    validity: Validity,
}

/// Which fields an object had. Only one with over 64 fields allocates.
struct Seen {
    first: u64,
    later: Vec<bool>,
    /// How many of them are required.
    required: usize,
}

impl Seen {
    /// Marks a field, and says whether it was new.
    #[inline]
    fn insert(&mut self, index: usize) -> bool {
        if let Some(later) = index.checked_sub(64) {
            self.later.resize(self.later.len().max(later + 1), false);
            return !std::mem::replace(&mut self.later[later], true);
        }
        let is_new = self.first & (1 << index) == 0;
        self.first |= 1 << index;
        is_new
    }
}

/// A key that names a field.
#[derive(Clone, Copy)]
struct FieldKey {
    index: usize,
    /// Whether it is the field's alias, which a path into the call must then use too.
    is_alias: bool,
}

impl Reader<'_, '_> {
    /// Reads entries for as long as they keep to the schema's order, as models do, and leaves the others to
    /// [`rest_of_object`](Self::rest_of_object).
    ///
    /// No key can repeat here, and the position stays in a local variable.
    pub(super) fn object(&mut self, node: NodeId, rule: &ObjectRule) -> ReadResult {
        let shortcuts = &rule.shortcuts;
        let mut source = self.source;
        let mut more = source.enter(b'}')?;
        let start = self.open()?;
        let mut tally = EntryTally {
            seen: 0,
            len: 0,
            validity: Validity::VALID,
        };
        if more {
            for field in &shortcuts.fields {
                if !source.eat_label(&field.key) {
                    if shortcuts.required & field.bit == 0 {
                        continue;
                    }
                    break;
                }
                tally.seen |= field.bit;
                tally.len += 1;
                let peek = source.peek()?;
                if let Some(rest) = self.plain_entry(field, peek, source) {
                    source = rest;
                } else {
                    self.source = source;
                    let result = self.field(rule, field.id, None, &mut tally.len);
                    tally.validity.add(result)?;
                    source = self.source;
                }
                if !source.more(b'}')? {
                    more = false;
                    break;
                }
            }
        }
        self.source = source;
        let has_required = tally.seen & shortcuts.required == shortcuts.required;
        if more || !has_required || !shortcuts.required_is_enough {
            return self.rest_of_object(node, rule, start, tally, more);
        }
        self.close(start, GroupForm::Object, node, tally.len);
        tally.validity.0
    }

    /// Reads the entries after those in the schema's order, and checks the object as a whole.
    #[inline(never)]
    fn rest_of_object(
        &mut self,
        node: NodeId,
        rule: &ObjectRule,
        start: usize,
        mut tally: EntryTally,
        mut more: bool,
    ) -> ReadResult {
        let mut seen = Seen {
            first: tally.seen,
            later: Vec::new(),
            required: (tally.seen & rule.shortcuts.required).count_ones() as usize,
        };
        let mut free_keys = Vec::new();
        let mut expected = (u64::BITS - tally.seen.leading_zeros()) as usize;
        while more {
            let result = if let Some(key) = self.find_key(rule, expected)? {
                expected = key.index + 1;
                self.known_entry(rule, key, &mut seen, &mut tally.len)
            } else {
                tally.len += 1;
                self.other_entry(rule, &mut free_keys)
            };
            tally.validity.add(result)?;
            more = self.source.more(b'}')?;
        }
        self.close(start, GroupForm::Object, node, tally.len);

        let mut validity = tally.validity;
        if seen.required < rule.required {
            validity.add(self.missing(self.model.fields_of(rule), seen))?;
        }
        if free_keys.len() > 1 {
            validity.add(self.repeated_keys(&free_keys))?;
        }
        validity.add(self.check_count(rule.count, tally.len, "key"))?;
        validity.0?;
        rule.choices
            .as_ref()
            .map_or(Ok(()), |choices| self.check_choices(choices, start))
    }

    /// Reads a key, and gives its field. Any other key is left on the tape. The field at `expected` is tried first.
    fn find_key(&mut self, rule: &ObjectRule, expected: usize) -> ReadResult<Option<FieldKey>> {
        // Comparing a few labels takes half the instructions of reading the key and looking it up.
        let field_count = rule.fields.len();
        let others = if field_count <= MAX_COMPARED_LABELS {
            0..field_count
        } else {
            0..0
        };
        for index in once(expected).chain(others) {
            if let Some(field) = rule.shortcuts.fields.get(index)
                && self.source.eat_label(&field.key)
            {
                let is_alias = false;
                return Ok(Some(FieldKey { index, is_alias }));
            }
        }
        if self.source.peek()? != Peek::String {
            return Err(Fail::Halt);
        }
        self.push_string()?;
        self.source.colon()?;
        let Some(index) = rule.names.find(self.last_text()) else {
            return Ok(None);
        };
        let is_alias = rule.names.get(index) != self.last_text();
        self.tape.tokens.pop();
        Ok(Some(FieldKey { index, is_alias }))
    }

    #[inline]
    fn known_entry(
        &mut self,
        rule: &ObjectRule,
        key: FieldKey,
        seen: &mut Seen,
        len: &mut usize,
    ) -> ReadResult {
        let id = rule.fields.start + key.index;
        let field = &self.model.fields[id];
        let alias = key
            .is_alias
            .then(|| self.model.alias(&field.name))
            .flatten();
        if !seen.insert(key.index) {
            let problem = self.problem_at(alias.unwrap_or(&field.name), &|_| REPEATED.into());
            return self.skip_after(problem);
        }
        seen.required += usize::from(field.required);
        *len += 1;
        let peek = self.source.peek()?;
        if let Some(shortcut) = rule.shortcuts.fields.get(key.index)
            && let Some(rest) = self.plain_entry(shortcut, peek, self.source)
        {
            self.source = rest;
            return Ok(());
        }
        self.field(rule, id, alias, len)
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
    #[inline(never)]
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
        if self.model.origin == Origin::Rust && is_reserved_key(self.last_text()) {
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
    fn missing(&mut self, fields: &[Field], mut seen: Seen) -> ReadResult {
        let mut validity = Validity::VALID;
        self.report.spend(fields.len())?;
        for (index, field) in fields.iter().enumerate() {
            if !field.required || !seen.insert(index) {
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
