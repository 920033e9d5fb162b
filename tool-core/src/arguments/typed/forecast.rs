//! What serde should do with the untagged enums in a value, as far as the schema can tell.
//!
//! serde gives a value to the first variant that it can build. It knows nothing of a `pattern` or a `range`, so that
//! can be a variant whose constraints the value breaks. The type may also enforce them itself, as a UUID does.
//! Only the errors that serde makes tell which happened, so this lists the errors to look for.

use std::collections::HashMap;

use crate::arguments::cursor::Cursor;
use crate::arguments::normal::repeats;
use crate::arguments::reader;
use crate::arguments::tape::Token;
use crate::schema::{ArrayRule, JsonType, Kind, Model, NodeId, ObjectRule, Others, Route, Union};

/// How many tokens serde may read in all, besides [`STEPS_PER_TOKEN`] for each token of the value.
const STEPS: usize = 1 << 18;
const STEPS_PER_TOKEN: usize = 128;

/// serde copies a value before it tries variants on it. Copying this many tokens takes as long as one step.
const COPIED_PER_STEP: usize = 8;

/// Room for the errors that the schema does not predict, such as those of a flattened `Option`.
const SPARE_FAILURES: usize = 1024;

#[derive(Default)]
pub(super) struct Forecast {
    /// In the order of the tape.
    pub(super) choices: Vec<Choice>,
    cost: Cost,
    tokens: usize,
}

/// One value of an untagged enum that serde could give to another variant than the validator did.
pub(super) struct Choice {
    pub(super) union: NodeId,
    pub(super) at: usize,
    /// One for each earlier variant that only a constraint rules out.
    pub(super) earlier: Vec<Breach>,
    /// Whether the errors of the whole value show that those variants failed, in place of the errors at each breach.
    /// A variant with several breaches fails at any one of them. An untagged enum inside it makes harmless errors.
    pub(super) is_judged_whole: bool,
    /// The breach of the first such later variant. serde gets there if the right one refuses the value.
    pub(super) later: Option<Breach>,
    /// Whether an earlier variant may take the value in a form that its schema does not show:
    /// an object through an alias, or a list as the tag and the fields of an enum.
    pub(super) has_rival: bool,
    /// The earlier variants that only the object's keys rule out, so that an alias could let one take it.
    pub(super) key_rivals: Vec<NodeId>,
}

/// A value that has a node's shape and breaks its constraints.
#[derive(Clone, Copy)]
pub(super) struct Breach {
    pub(super) at: usize,
    pub(super) node: NodeId,
}

impl Forecast {
    pub(super) fn of(value: Cursor, node: NodeId) -> Self {
        let mut walk = Walk {
            model: value.model(),
            attempts: HashMap::new(),
            choices: Vec::new(),
        };
        let cost = walk.attempt(node, value).cost;
        walk.find_choices(node, value);
        Self {
            choices: walk.choices,
            cost,
            tokens: value.token().size(),
        }
    }

    /// After how many errors a build is broken off. `None` means that it would take too long to start one.
    pub(super) fn max_failures(&self) -> Option<usize> {
        let allowed = STEPS.saturating_add(self.tokens.saturating_mul(STEPS_PER_TOKEN));
        if self.cost.worst_steps <= allowed {
            Some(allowed)
        } else if self.cost.steps <= allowed && cfg!(panic = "unwind") {
            // The build is quick unless a type refuses a value, so it is stopped soon after that happens.
            Some(2 * self.cost.failures + SPARE_FAILURES)
        } else {
            None
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Cost {
    /// The tokens that serde reads if each type takes what its schema allows.
    steps: usize,
    /// The tokens that it reads if it has to try every variant.
    worst_steps: usize,
    /// The variants that it tries in vain.
    failures: usize,
}

impl Cost {
    fn of(steps: usize) -> Self {
        Self {
            steps,
            worst_steps: steps,
            failures: 0,
        }
    }

    fn add(&mut self, other: Self) {
        self.steps = self.steps.saturating_add(other.steps);
        self.worst_steps = self.worst_steps.saturating_add(other.worst_steps);
        self.failures = self.failures.saturating_add(other.failures);
    }
}

/// Whether serde can build a type from a value, from best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Exact,
    /// It can, by ignoring some keys.
    Lossy,
    /// It can, unless the type enforces a constraint.
    BreaksConstraint,
    /// It can, if the enum has `#[serde(other)]` or an alias for this name.
    UnknownName,
    Refused,
}

#[derive(Clone, Copy)]
struct Attempt {
    fit: Fit,
    breach: Option<Breach>,
    has_more_breaches: bool,
    has_untagged: bool,
    cost: Cost,
}

impl Attempt {
    fn new(fit: Fit) -> Self {
        Self {
            fit,
            breach: None,
            has_more_breaches: false,
            has_untagged: false,
            cost: Cost::of(1),
        }
    }

    fn breaching(fit: Fit, node: NodeId, value: Cursor) -> Self {
        Self {
            breach: Some(Breach { at: value.at, node }),
            ..Self::new(fit)
        }
    }

    /// Takes in the attempt on one member of an array or an object.
    fn add(&mut self, member: Self) {
        // serde all but surely stops at an unknown name, so what follows one costs nothing.
        if self.fit < Fit::UnknownName {
            self.cost.add(member.cost);
        }
        self.has_untagged |= member.has_untagged;
        self.has_more_breaches |= member.has_more_breaches;
        self.has_more_breaches |= self.breach.is_some() && member.breach.is_some();
        if member.fit > self.fit {
            self.fit = member.fit;
            self.breach = member.breach;
        }
    }
}

struct Walk<'m> {
    model: &'m Model,
    /// For each union and the position of an array or an object. Without it, this too would take exponential time.
    attempts: HashMap<(NodeId, usize), Attempt>,
    choices: Vec<Choice>,
}

impl Walk<'_> {
    fn find_choices(&mut self, node: NodeId, value: Cursor) {
        if !value.is_null() {
            self.find_choice(node, value);
        }
        for (member, node) in value.members() {
            if let Some(node) = node {
                self.find_choices(node, member);
            }
        }
    }

    fn find_choice(&mut self, node: NodeId, value: Cursor) {
        let Kind::Union(union) = self.model.kind(node) else {
            return;
        };
        let branches = candidates(union, value);
        let attempts: Vec<Attempt> = branches
            .iter()
            .map(|&branch| self.attempt(branch, value))
            .collect();
        let Some(winner) = attempts.iter().position(|one| one.fit == Fit::Exact) else {
            return;
        };
        let earlier = &attempts[..winner];
        let mut choice = Choice {
            union: node,
            at: value.at,
            earlier: Vec::new(),
            is_judged_whole: earlier.iter().any(|one| one.has_more_breaches)
                && !earlier.iter().any(|one| one.has_untagged),
            later: attempts[winner..].iter().find_map(|one| one.breach),
            has_rival: false,
            key_rivals: Vec::new(),
        };
        let sent_tag = branches
            .iter()
            .find_map(|&branch| self.tag_sent(branch, value));
        for (&branch, attempt) in branches.iter().zip(earlier) {
            // An enum whose last variants are untagged does not try the variants that its tag rules out.
            if sent_tag.is_some_and(|tag| self.fixed_value(branch, tag).is_some())
                && self.tag_sent(branch, value).is_none()
            {
                continue;
            }
            choice.earlier.extend(attempt.breach);
            if attempt.fit == Fit::Refused && self.shared_fields_fit(branch, value) {
                choice.key_rivals.push(branch);
            }
            let is_enum = matches!(self.model.kind(branch), Kind::Union(_));
            let is_readable = value.is_object() || (value.form().is_some() && is_enum);
            choice.has_rival |= is_readable && self.model.takes(branch, JsonType::Object);
        }
        let is_open = !choice.earlier.is_empty() || choice.later.is_some() || choice.has_rival;
        if union.is_any_of && is_open {
            self.choices.push(choice);
        }
        self.find_choice(branches[winner], value);
    }

    /// Whether the variant is a struct that allows the object's value for each field that both have.
    fn shared_fields_fit(&mut self, variant: NodeId, object: Cursor) -> bool {
        let model = self.model;
        let Kind::Object(rule) = model.kind(variant) else {
            return false;
        };
        if !object.is_object() || matches!(rule.others, Others::Allowed(_)) {
            return false;
        }
        object.entries().all(|(key, value)| {
            let Some(position) = rule.names.find(&key.key()) else {
                return true;
            };
            let node = model.fields_of(rule)[position].slot.node;
            self.attempt(node, value).fit == Fit::Exact
        })
    }

    /// The key under which the value has the one string that this variant allows there.
    fn tag_sent<'a>(&self, variant: NodeId, value: Cursor<'_, 'a>) -> Option<&'a str> {
        value.object_rule()?;
        value.entries().find_map(|(key, sent)| {
            let key = key.text()?;
            (sent.text()? == self.fixed_value(variant, key)?).then_some(key)
        })
    }

    /// The one string that a variant allows under this key.
    fn fixed_value(&self, variant: NodeId, key: &str) -> Option<&str> {
        let Kind::Object(object) = self.model.kind(variant) else {
            return None;
        };
        let field = &self.model.fields_of(object)[object.names.find(key)?];
        let Kind::String(rule) = self.model.kind(field.slot.node) else {
            return None;
        };
        let names = rule.choices.as_ref()?;
        (names.len() == 1).then(|| names.get(0))
    }

    fn attempt(&mut self, node: NodeId, value: Cursor) -> Attempt {
        match (self.model.kind(node), value.token()) {
            (_, Token::Poison) => Attempt::new(Fit::Refused),
            (Kind::Any(_), token) => Attempt {
                cost: Cost::of(token.size()),
                ..Attempt::new(Fit::Exact)
            },
            (Kind::Union(union), Token::Group { .. }) => {
                if let Some(&known) = self.attempts.get(&(node, value.at)) {
                    return known;
                }
                let attempt = self.union(union, value);
                self.attempts.insert((node, value.at), attempt);
                attempt
            }
            (Kind::Union(union), _) => self.union(union, value),
            (Kind::Object(rule), _) if value.is_object() => self.object(node, rule, value),
            (Kind::Array(rule), Token::Group { .. }) if !value.is_object() => {
                self.array(node, rule, value)
            }
            _ => self.scalar(node, value),
        }
    }

    fn union(&mut self, union: &Union, value: Cursor) -> Attempt {
        let mut best = Attempt::new(Fit::Refused);
        let mut cost = Cost::of(1 + value.token().size() / COPIED_PER_STEP);
        for branch in candidates(union, value) {
            let attempt = self.attempt(branch, value);
            if best.fit == Fit::Exact {
                cost.worst_steps = cost.worst_steps.saturating_add(attempt.cost.worst_steps);
            } else {
                cost.add(attempt.cost);
                cost.failures = cost
                    .failures
                    .saturating_add((attempt.fit != Fit::Exact).into());
            }
            if attempt.fit < best.fit {
                best = attempt;
            }
        }
        let kinds = union
            .branches
            .iter()
            .map(|branch| self.model.kind(branch.node));
        let variants = kinds.filter(|kind| !matches!(kind, Kind::Null));
        best.has_untagged |= union.is_any_of && variants.count() > 1;
        // An enum with a tag goes straight to one variant.
        if union.is_any_of || best.fit == Fit::Refused {
            best.cost = cost;
        }
        best
    }

    fn object(&mut self, node: NodeId, rule: &ObjectRule, object: Cursor) -> Attempt {
        let mut whole = Attempt::new(Fit::Exact);
        let mut required = 0;
        for (key, value) in object.entries() {
            let position = key.text().and_then(|name| rule.names.find(name));
            if let Some(position) = position {
                let field = &self.model.fields_of(rule)[position];
                required += usize::from(field.required);
                whole.add(self.attempt(field.slot.node, value));
            } else {
                whole.add(self.other_entry(rule, key, value));
            }
            if whole.fit == Fit::Refused {
                return whole;
            }
        }
        if required < rule.required {
            whole.add(Attempt::new(Fit::Refused));
        } else if !rule.count.allows(object.len()) {
            whole.add(Attempt::breaching(Fit::BreaksConstraint, node, object));
        }
        whole
    }

    fn other_entry(&mut self, rule: &ObjectRule, key: Cursor, value: Cursor) -> Attempt {
        let slot = match &rule.others {
            Others::Allowed(slot) => slot,
            Others::Unlisted if value.is_poison() => return Attempt::new(Fit::Exact),
            Others::Unlisted => return Attempt::new(Fit::Lossy),
            Others::Refused => return Attempt::new(Fit::Refused),
        };
        let mut entry = match rule.keys {
            Some(keys) => self.attempt(keys, key),
            None if key.text().is_some() => Attempt::new(Fit::Exact),
            None => Attempt::new(Fit::Refused),
        };
        entry.add(self.attempt(slot.node, value));
        entry
    }

    fn array(&mut self, node: NodeId, rule: &ArrayRule, array: Cursor) -> Attempt {
        let mut whole = Attempt::new(Fit::Exact);
        for (index, item) in array.children().enumerate() {
            whole.add(self.attempt(rule.item(index), item));
            if whole.fit == Fit::Refused {
                return whole;
            }
        }
        let has_repeats = || {
            let identities: Vec<_> = array.children().map(Cursor::identity).collect();
            !repeats(&identities).is_empty()
        };
        if !rule.count.allows(array.len()) || (rule.unique && has_repeats()) {
            whole.add(Attempt::breaching(Fit::BreaksConstraint, node, array));
        }
        whole
    }

    fn scalar(&self, node: NodeId, value: Cursor) -> Attempt {
        let is_valid = || reader::read_value(self.model, node, &value.normalized()).is_ok();
        let fits = match (self.model.kind(node), value.token(), value.text()) {
            (Kind::Null, Token::Null, _) => true,
            (Kind::Bool(only), Token::Bool(sent), _) => only.is_none_or(|only| only == sent),
            (Kind::Number(rule), Token::Float(_), _) if rule.integer => {
                return Attempt::new(Fit::Refused);
            }
            (Kind::Number(rule), Token::Integer(sent), _) if rule.integer => {
                rule.allows_integer(sent)
            }
            (Kind::Number(_), Token::Integer(_) | Token::Float(_) | Token::Wide(_), _) => {
                is_valid()
            }
            (Kind::String(rule), _, Some(text)) => {
                if rule
                    .choices
                    .as_ref()
                    .is_some_and(|names| names.find(text).is_none())
                {
                    return Attempt::breaching(Fit::UnknownName, node, value);
                }
                rule.is_bare() || is_valid()
            }
            _ => return Attempt::new(Fit::Refused),
        };
        if fits {
            Attempt::new(Fit::Exact)
        } else {
            Attempt::breaching(Fit::BreaksConstraint, node, value)
        }
    }
}

/// The branches that serde may try on a value, in order.
fn candidates(union: &Union, value: Cursor) -> Vec<NodeId> {
    if !union.is_any_of
        && value.is_object()
        && let Route::Tagged(tag, table) = union.route(JsonType::Object)
        && let Some((_, name)) = value
            .entries()
            .find(|(key, _)| key.text() == Some(&tag.name))
        && let Some(position) = name.text().and_then(|name| table.names.find(name))
    {
        return vec![table.branches[position]];
    }
    union.branches.iter().map(|branch| branch.node).collect()
}
