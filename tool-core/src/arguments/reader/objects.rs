//! Reading objects.

use jiter::Peek;

use super::arrays::Member;
use super::{Mode, Reader, Step, Verdict};
use crate::arguments::tape::Form;
use crate::schema::{Field, FieldId, Kind, NodeId, ObjectRule, Origin, Others, wording};

const REPEATED: &str = "repeated key; send each once";

/// serde_json reads an object with such a key as something else, if its cargo features say so.
const RESERVED_KEY: &str = "$serde_json::private::";

/// Which fields an object had. Only an object with over 64 fields allocates.
struct Seen(u64, Vec<u64>);

impl Seen {
    /// Marks a field, and says whether it was new.
    #[inline]
    fn insert(&mut self, index: usize) -> bool {
        let word = if index < 64 { &mut self.0 } else { self.high_word(index / 64) };
        let is_new = *word & 1 << (index % 64) == 0;
        *word |= 1 << (index % 64);
        is_new
    }

    fn high_word(&mut self, position: usize) -> &mut u64 {
        self.1.resize(self.1.len().max(position), 0);
        &mut self.1[position - 1]
    }
}

impl Reader<'_, '_> {
    pub(super) fn object(&mut self, rule: &ObjectRule) -> Step {
        let start = self.open()?;
        let fields = self.model.fields_of(rule);
        let (mut verdict, mut seen, mut free_keys) = (Verdict(Ok(())), Seen(0, Vec::new()), Vec::new());
        let (mut len, mut required, mut expected) = (0, 0, 0);
        let mut next = self.report.parsed(self.json.known_object())?;
        while let Some(key) = next {
            // Models keep to the schema's order, so the next field is tried first.
            let in_order = fields.get(expected).is_some_and(|field| *field.name == *key);
            if let Some(index) = if in_order { Some(expected) } else { rule.names.find(key) } {
                let (field, notes) = (&fields[index], self.report.len());
                let step = if seen.insert(index) {
                    required += usize::from(field.required);
                    self.field(rule, field, rule.fields.start + index, &mut len)
                } else {
                    self.refuse_entry(&|_| REPEATED.into())
                };
                if self.report.len() > notes {
                    self.report.locate(notes, &field.name);
                }
                verdict.add(step)?;
                expected = index + 1;
            } else {
                let at = self.tape.tokens.len();
                self.tape.push_text(key, self.input);
                verdict.add(self.other_entry(rule, at, &mut free_keys))?;
                len += 1;
            }
            next = self.report.parsed(self.json.next_key())?;
        }
        self.levels += 1;
        self.tape.close(start, Form::Object, len);
        if required < rule.required {
            verdict.add(self.missing(fields, seen))?;
        }
        if !free_keys.is_empty() {
            verdict.add(self.repeated_keys(&free_keys))?;
        }
        verdict.add(self.check_count(rule.count, len, "key"))?;
        verdict.0?;
        rule.choices.as_ref().map_or(Ok(()), |choices| self.check_choices(choices, start))
    }

    #[inline]
    fn field(&mut self, rule: &ObjectRule, field: &Field, id: FieldId, len: &mut usize) -> Step {
        let peek = self.peek()?;
        if field.null_is_absent && !self.mode.literal {
            if peek == Peek::Null {
                self.report.changes += 1;
                return self.skip(peek);
            }
            if peek == Peek::String && self.mode.lenient && self.skip_placeholder(field.slot.node)? {
                return Ok(());
            }
        }
        if let Some(keys) = rule.keys {
            let checked = self.key(keys, &field.name);
            if checked.is_err() {
                return self.skip_after(checked, peek);
            }
            self.tape.tokens.pop();
        }
        *len += 1;
        self.tape.push_field(id);
        self.value(field.slot.node, peek)
    }

    /// An entry that is not a field. Its key is on the tape, at `at`.
    fn other_entry(&mut self, rule: &ObjectRule, at: usize, free_keys: &mut Vec<Member>) -> Step {
        let (notes, sent) = (self.report.len(), self.tape.tokens[at]);
        let step = self.other_value(rule, at, free_keys);
        if self.report.len() > notes {
            self.tape.push(sent);
            let key = self.last_text().to_owned();
            self.tape.tokens.pop();
            self.report.locate(notes, &key);
        }
        step
    }

    fn other_value(&mut self, rule: &ObjectRule, at: usize, free_keys: &mut Vec<Member>) -> Step {
        let node = match &rule.others {
            Others::Allowed(slot) => Some(slot.node),
            Others::Unlisted if self.mode.literal => None,
            _ => return self.refuse_entry(&|this| unknown_field(rule, this.last_text())),
        };
        if self.model.origin == Origin::Rust && self.last_text().starts_with(RESERVED_KEY) {
            return self.refuse_entry(&|_| "this key is reserved".into());
        }
        let peek = self.peek()?;
        if let Some(keys) = rule.keys {
            let key = self.last_text().to_owned();
            self.tape.tokens.pop();
            let checked = self.key(keys, &key);
            if checked.is_err() {
                return self.skip_after(checked, peek);
            }
        }
        free_keys.push((free_keys.len(), at));
        if let Some(node) = node {
            return self.value(node, peek);
        }
        self.tape.open();
        self.skip(peek)
    }

    /// Checks a key as if it were a value, which puts it on the tape.
    fn key(&mut self, node: NodeId, key: &str) -> Step {
        let digits = key.strip_prefix('-').unwrap_or(key);
        let is_integer =
            digits == "0" || (digits.starts_with(|c| matches!(c, '1'..='9')) && digits.parse::<u128>().is_ok());
        let mode = Mode { lenient: false, ..self.mode };
        if is_integer && self.model.origin == Origin::Rust && matches!(self.model.kind(node), Kind::Number(_)) {
            self.nested(key, node, mode)
        } else {
            self.nested(&serde_json::Value::from(key).to_string(), node, mode)
        }
    }

    #[cold]
    fn refuse_entry(&mut self, message: &dyn Fn(&Self) -> String) -> Step {
        let problem = self.problem(message);
        let peek = self.peek()?;
        self.skip_after(problem, peek)
    }

    #[cold]
    fn missing(&mut self, fields: &[Field], mut seen: Seen) -> Step {
        let mut verdict = Verdict(Ok(()));
        self.report.spend(fields.len())?;
        for (_, field) in fields.iter().enumerate().filter(|(index, field)| field.required && seen.insert(*index)) {
            let message =
                |this: &Self| format!("missing field; expected {}", wording::expected(this.model, field.slot.node));
            verdict.add(self.problem_at(&field.name, &message))?;
        }
        verdict.0
    }

    fn repeated_keys(&mut self, keys: &[Member]) -> Step {
        let mut verdict = Verdict(Ok(()));
        for (_, at) in self.repeats(keys)? {
            let key = self.document().at(at).key().into_owned();
            verdict.add(self.problem_at(&key, &|_| REPEATED.into()))?;
        }
        verdict.0
    }
}

fn unknown_field(rule: &ObjectRule, key: &str) -> String {
    match rule.names.suggest(key) {
        Some(nearest) => format!("unknown field; did you mean {nearest}?"),
        None if rule.fields.is_empty() => "unknown field; there are none here".into(),
        None => format!("unknown field; the fields are {}", wording::list(&mut rule.names.iter())),
    }
}
