//! Finding out what serde does with one value, by building again with poison in its place.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::audit::too_costly;
use super::failures::{self, Cause, Error, Failure, Run};
use super::forecast::Forecast;
use crate::arguments::Problem;
use crate::arguments::cursor::Cursor;
use crate::arguments::tape::Token;
use crate::schema::Kind;
use crate::text::prefix;

/// How many tokens and errors the probes of one value may take, besides [`FUEL_PER_TOKEN`] for each of its tokens.
const FUEL: usize = 1 << 19;
const FUEL_PER_TOKEN: usize = 512;

/// Away from its target, a pruned probe keeps only this much of a string.
const KEPT_BYTES: usize = 256;

/// Copying this many bytes of a string costs as much as one token.
const BYTES_PER_TOKEN: usize = 64;

/// Builds a value and drops it.
type BuildFn<'b, 'a> = dyn Fn(Cursor<'_, 'a>) -> Result<(), Error> + 'b;

/// The user's type, as far as probes need it.
#[derive(Clone, Copy)]
pub(super) struct Builder<'b, 'a> {
    pub(super) build: &'b BuildFn<'b, 'a>,
}

/// How much of the whole value a probe keeps around its target.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    /// Each list and map keeps one member, so that a probe's cost does not grow with their length.
    Pruned,
    /// Also pruned, and a tuple or a list that must have several items ends with the target.
    Isolated,
    /// Also isolated, with poison after the target, so that no error about a missing item is taken for the target's.
    Fenced,
    Whole,
}

/// Two builds that differ only in that the second has poison.
pub(super) struct Comparison {
    pub(super) plain: Run,
    pub(super) poisoned: Run,
}

impl Comparison {
    /// An error, of those that `select` takes, that the poisoned build made less often than the plain one.
    pub(super) fn vanished(&self, select: fn(&Cause) -> bool) -> Option<&Cause> {
        let count = |run: &Run, cause: &Cause| {
            let failures = run.failures().iter();
            failures.filter(|failure| failure.cause == *cause).count()
        };
        let causes = self.plain.failures().iter().map(|failure| &failure.cause);
        // Counting is quadratic, and the error that explains a loss is among the last.
        let mut last = causes.filter(|cause| select(cause)).rev().take(64);
        last.find(|cause| count(&self.poisoned, cause) < count(&self.plain, cause))
    }
}

/// What serde does with one value.
#[derive(Default)]
pub(super) struct Reading {
    /// What each type that tries to read the value expects to find there.
    pub(super) readers: Vec<String>,
    /// The errors from when the value is first read. No other value has caused them.
    pub(super) failures: Vec<Failure>,
}

pub(super) struct Prober<'p, 'a> {
    root: Cursor<'p, 'a>,
    builder: Builder<'p, 'a>,
    max_failures: usize,
    fuel: usize,
    /// One for each token, from the root's on. It is filled when it is first needed.
    places: Vec<Place>,
}

impl<'p, 'a> Prober<'p, 'a> {
    pub(super) fn new(root: Cursor<'p, 'a>, forecast: &Forecast, builder: Builder<'p, 'a>) -> Self {
        Self {
            root,
            builder,
            max_failures: forecast.max_failures().unwrap_or_default(),
            fuel: FUEL.saturating_add(root.token().size().saturating_mul(FUEL_PER_TOKEN)),
            places: Vec::new(),
        }
    }

    pub(super) fn compare(&mut self, target: usize, extent: Extent) -> Result<Comparison, Problem> {
        Ok(Comparison {
            plain: self.run(target, extent, Change::None)?,
            poisoned: self.run(target, extent, Change::Poison)?,
        })
    }

    /// Like [`compare`](Self::compare), but the object keeps its entry, and gets the key again with poison.
    pub(super) fn compare_repeated(
        &mut self,
        key: Cursor,
        extent: Extent,
    ) -> Result<Comparison, Problem> {
        let object = self.parent(key.at);
        Ok(Comparison {
            plain: self.run(object, extent, Change::None)?,
            poisoned: self.run(object, extent, Change::Entry([key.token(), Token::Poison]))?,
        })
    }

    /// Both builds make the same errors until they come to the target, so its own start where the two differ.
    pub(super) fn reading(&mut self, target: usize) -> Result<Reading, Problem> {
        let has_decoys = self
            .root
            .view
            .at(target)
            .descendants()
            .any(Cursor::is_poison);
        let mut reading = Reading::default();
        // Pruning can make a type fail before it comes to the target.
        for extent in [Extent::Isolated, Extent::Whole] {
            let Comparison {
                mut plain,
                poisoned,
            } = self.compare(target, extent)?;
            let pairs = plain.failures().iter().zip(poisoned.failures());
            let shared = pairs
                .take_while(|(one, other)| one.cause == other.cause)
                .count();
            for failure in poisoned.recording.failures.into_iter().skip(shared) {
                if let Cause::Poison(expected) = failure.cause {
                    reading.readers.push(expected);
                }
            }
            if reading.readers.is_empty() {
                continue;
            }
            if extent == Extent::Isolated && plain.failures().len() > shared {
                plain = self.run(target, Extent::Fenced, Change::None)?;
            }
            // Poison that is no decoy stands for what follows the target.
            let is_own =
                |failure: &Failure| has_decoys || !matches!(failure.cause, Cause::Poison(_));
            let failures = plain.recording.failures.into_iter().skip(shared);
            reading.failures = failures.take_while(is_own).collect();
            break;
        }
        Ok(reading)
    }

    fn run(&mut self, target: usize, extent: Extent, change: Change) -> Result<Run, Problem> {
        let mut input = ProbeInput {
            tokens: Vec::new(),
            target,
            extent,
            change,
        };
        input.value(self.root, &self.steps_to(target));
        let view = self.root.view.document.view_of(&input.tokens);
        let run = failures::record(view.at(0), self.max_failures, &mut |value| {
            // A `Deserialize` may unwrap a result that only poison can turn into an error.
            let build = AssertUnwindSafe(|| (self.builder.build)(value));
            catch_unwind(build)
                .unwrap_or_else(|_| Err(Error::unrecorded(&"the probe was broken off")))
        });
        let texts = view.at(0).descendants().filter_map(Cursor::text);
        let bytes: usize = texts.map(str::len).sum();
        let spent = input.tokens.len() + bytes / BYTES_PER_TOKEN + run.failures().len();
        self.fuel = self.fuel.checked_sub(spent).ok_or_else(too_costly)?;
        Ok(run)
    }

    /// The array or object that holds this value or key.
    pub(super) fn parent(&mut self, at: usize) -> usize {
        self.place(at).parent
    }

    fn place(&mut self, at: usize) -> Place {
        let start = self.root.at;
        if self.places.is_empty() {
            let root = Place {
                parent: start,
                member: start,
            };
            self.places = vec![root; self.root.token().size()];
            for group in self.root.descendants() {
                for (index, child) in group.children().enumerate() {
                    let follows_key = group.is_object() && index % 2 == 1;
                    self.places[child.at - start] = Place {
                        parent: group.at,
                        member: child.at - usize::from(follows_key),
                    };
                }
            }
        }
        self.places[at - start]
    }

    /// The places on the way down to the target.
    fn steps_to(&mut self, mut target: usize) -> Vec<Place> {
        let mut steps = Vec::new();
        while target != self.root.at {
            let place = self.place(target);
            steps.push(place);
            target = place.parent;
        }
        steps.reverse();
        steps
    }
}

/// Where a value or a key stands.
#[derive(Clone, Copy)]
struct Place {
    parent: usize,
    /// Where its item or its entry starts.
    member: usize,
}

/// What a probe does to its target.
#[derive(Clone, Copy)]
enum Change {
    None,
    Poison,
    /// Adds an entry, whose key and value are one token each.
    Entry([Token; 2]),
}

/// The tokens that one probe builds from.
struct ProbeInput {
    tokens: Vec<Token>,
    target: usize,
    extent: Extent,
    change: Change,
}

impl ProbeInput {
    /// `steps` lead to the target, if it is inside this value.
    fn value(&mut self, value: Cursor, steps: &[Place]) {
        if value.at == self.target {
            return self.target(value);
        }
        let start = self.tokens.len();
        self.tokens.push(match self.extent {
            Extent::Whole => value.token(),
            _ => shortened(value),
        });
        if value.form().is_none() {
            return;
        }
        let step = steps.first().filter(|step| step.parent == value.at);
        let further = if step.is_some() { &steps[1..] } else { &[] };
        let own = step.map(|step| step.member);
        if let Some(own) = own
            && matches!(self.extent, Extent::Isolated | Extent::Fenced)
            && !value.is_object()
            && !can_keep_one(value)
        {
            let len = self.items_up_to(value, own, further);
            return self.close(start, len);
        }
        let members = self.members(value, own);
        for &member in &members {
            let first = value.view.at(member);
            self.value(first, further);
            if value.is_object() {
                self.value(first.next(), further);
            }
        }
        self.close(start, members.len());
    }

    /// Copies the item that holds the target, with those before it in a tuple. Gives the number of items written.
    fn items_up_to(&mut self, array: Cursor, own: usize, steps: &[Place]) -> usize {
        let mut len = 1;
        if is_tuple(array) {
            for earlier in array.children().take_while(|item| item.at < own) {
                self.value(earlier, &[]);
                len += 1;
            }
        }
        self.value(array.view.at(own), steps);
        if self.extent == Extent::Fenced && len < array.len() {
            self.tokens.push(Token::Poison);
            len += 1;
        }
        len
    }

    fn target(&mut self, value: Cursor) {
        match self.change {
            Change::None => self.tokens.extend_from_slice(value.tokens()),
            Change::Poison => self.tokens.push(Token::Poison),
            Change::Entry(entry) => {
                let start = self.tokens.len();
                self.tokens.extend_from_slice(value.tokens());
                self.tokens.extend(entry);
                self.close(start, value.len() + 1);
            }
        }
    }

    fn close(&mut self, start: usize, len: usize) {
        self.tokens[start] = self.tokens[start].resized(len, self.tokens.len() - start);
    }

    /// Where the items or entries to copy start. `own` is the one that holds the target.
    fn members(&self, group: Cursor, own: Option<usize>) -> Vec<usize> {
        let mut all = group.heads().map(|head| head.at);
        if self.extent != Extent::Whole && can_keep_one(group) {
            return own.or_else(|| all.next()).into_iter().collect();
        }
        let mut members: Vec<usize> = all.collect();
        if group.is_object()
            && let Some(own) = own
        {
            // The target's entry comes last, so that the poison hides no error of another entry.
            members.retain(|&member| member != own);
            members.push(own);
        }
        members
    }
}

/// A value's token, cut short if it is a long string.
fn shortened(value: Cursor) -> Token {
    let kept = prefix(value.text().unwrap_or_default(), KEPT_BYTES);
    value.token().cut_to(kept.len())
}

fn is_tuple(array: Cursor) -> bool {
    let kind = array.node().map(|node| array.model().kind(node));
    matches!(kind, Some(Kind::Array(rule)) if !rule.prefix.is_empty())
}

/// Whether this is a list or a map that its schema allows to have one member.
fn can_keep_one(group: Cursor) -> bool {
    match group.node().map(|node| group.model().kind(node)) {
        Some(Kind::Array(rule)) => rule.prefix.is_empty() && rule.count.allows(1),
        Some(Kind::Object(rule)) => rule.fields.is_empty() && rule.count.allows(1),
        _ => true,
    }
}
