//! `pattern`: ECMA-262 syntax on an engine that never backtracks.

mod lexer;
mod portable;
#[cfg(test)]
mod tests;
mod translate;
mod work;

use std::sync::{Arc, OnceLock};

use regex_automata::Input;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson::{NFA, WhichCaptures};
use regex_automata::util::pool::Pool;
use regex_syntax::hir::{Class, Hir, HirKind};
use regex_syntax::utf8::Utf8Sequences;

/// The most transitions that a compiled pattern may have. It allows `.{40000}` or `\p{L}{600}`.
const MAX_SIZE: usize = 2 << 20;
/// The room for the states that searches build as they go.
const CACHE_BYTES: usize = 2 << 20;
/// An ordinary search never fills the cache. One that fills it this often would otherwise run for seconds.
const MAX_CACHE_FILLS: usize = 64;

#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    pub(crate) source: Arc<str>,
    /// Each look-ahead at the start, and then the rest of the pattern.
    parts: Arc<[Clause]>,
    /// At least the number of transitions that it has once it is compiled.
    pub(super) size: usize,
}

/// The result of matching a text.
pub(crate) struct PatternSearch {
    pub(crate) is_match: bool,
    /// Where the earliest match ends, if there is one.
    pub(crate) end: usize,
    /// The work beyond reading the text once, in bytes. It is `usize::MAX` if the search was given up.
    pub(crate) extra_work: usize,
}

#[derive(Debug)]
struct Clause {
    syntax: Hir,
    /// False for a negative look-ahead.
    must_match: bool,
    /// Compiling takes up to milliseconds, and most tools of a large catalogue are never called.
    automaton: OnceLock<Option<DFA>>,
    caches: Pool<Option<Cache>>,
}

impl Pattern {
    /// Checks the pattern's syntax and size. The first search compiles it.
    pub(crate) fn new(source: &str) -> Result<Self, String> {
        let mut parts = Vec::new();
        let mut size: usize = 0;
        for (translated, must_match) in translate::parts(source) {
            let syntax = regex_syntax::parse(&translated).map_err(|error| reason(&error))?;
            size = size.saturating_add(compiled_size(&syntax));
            if size > MAX_SIZE {
                return Err("it is too large; bound a length with `maxLength`".into());
            }
            if syntax.properties().look_set().contains_word_unicode() {
                return Err("word boundaries are only those of ASCII".into());
            }
            parts.push(Clause {
                syntax,
                must_match,
                automaton: OnceLock::new(),
                caches: Pool::new(|| None),
            });
        }
        Ok(Self {
            source: source.into(),
            parts: parts.into(),
            size,
        })
    }

    pub(crate) fn search(&self, text: &str) -> PatternSearch {
        let mut whole = PatternSearch {
            is_match: true,
            end: 0,
            extra_work: 0,
        };
        for part in self.parts.iter() {
            let search = part.search(text).unwrap_or(PatternSearch::GIVEN_UP);
            whole.extra_work = whole.extra_work.saturating_add(search.extra_work);
            whole.end = search.end;
            whole.is_match = search.is_match && whole.extra_work <= PatternSearch::MAX_WORK;
            if !whole.is_match {
                break;
            }
        }
        whole
    }
}

impl PatternSearch {
    /// At this rate, the longest search that is not given up spends the whole of one call's budget.
    const WORK_PER_FILL: usize = CACHE_BYTES / 4;
    pub(crate) const MAX_WORK: usize = MAX_CACHE_FILLS * Self::WORK_PER_FILL;
    const GIVEN_UP: Self = Self {
        is_match: false,
        end: 0,
        extra_work: usize::MAX,
    };
}

impl Clause {
    fn search(&self, text: &str) -> Option<PatternSearch> {
        let automaton = self.automaton.get_or_init(|| compile(&self.syntax));
        let automaton = automaton.as_ref()?;
        let mut pooled = self.caches.get();
        let cache = pooled.get_or_insert_with(|| automaton.create_cache());

        let found = automaton.try_search_fwd(cache, &Input::new(text).earliest(true));
        let fills = cache.clear_count();
        if fills > 0 {
            // The next search must count from zero.
            *pooled = None;
        }
        let found = found.ok()?;
        Some(PatternSearch {
            is_match: found.is_some() == self.must_match,
            end: found.map_or(0, |found| found.offset()),
            extra_work: fills * PatternSearch::WORK_PER_FILL,
        })
    }
}

/// Builds a lazy DFA. `meta::Regex` would also build a reverse one, and falls back to an engine that cannot be stopped.
fn compile(syntax: &Hir) -> Option<DFA> {
    let nfa = NFA::compiler()
        .configure(NFA::config().which_captures(WhichCaptures::None))
        .build_from_hir(syntax)
        .ok()?;
    let config = DFA::config().minimum_cache_clear_count(Some(MAX_CACHE_FILLS));
    let least_capacity = config.get_minimum_cache_capacity(&nfa).ok()?;
    DFA::builder()
        .configure(config.cache_capacity(least_capacity + CACHE_BYTES))
        .build_from_nfa(nfa)
        .ok()
}

/// The cause alone. The whole error quotes the translated pattern, which its author would not recognize.
fn reason(error: &regex_syntax::Error) -> String {
    match error {
        regex_syntax::Error::Parse(error) => error.kind().to_string(),
        regex_syntax::Error::Translate(error) => error.kind().to_string(),
        _ => "it is not a regular expression".into(),
    }
}

/// An upper bound on the transitions that this compiles to. A count copies what it repeats.
fn compiled_size(syntax: &Hir) -> usize {
    match syntax.kind() {
        HirKind::Empty | HirKind::Look(_) => 1,
        HirKind::Literal(literal) => literal.0.len(),
        HirKind::Class(Class::Bytes(class)) => 1 + class.ranges().len(),
        HirKind::Class(Class::Unicode(class)) => {
            let sequences = class
                .iter()
                .flat_map(|range| Utf8Sequences::new(range.start(), range.end()));
            1 + sequences.map(|bytes| bytes.len()).sum::<usize>()
        }
        HirKind::Capture(capture) => compiled_size(&capture.sub),
        HirKind::Repetition(repetition) => {
            let copies = repetition.max.unwrap_or(repetition.min).max(1);
            let one_copy = compiled_size(&repetition.sub).saturating_add(2);
            one_copy.saturating_mul(copies as usize)
        }
        HirKind::Concat(parts) | HirKind::Alternation(parts) => parts
            .iter()
            .map(compiled_size)
            .fold(1, usize::saturating_add),
    }
}
