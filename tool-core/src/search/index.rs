//! The built-in ranker: BM25F over the stems of each tool's name, description and parameters.
//!
//! The method is that of Robertson and Zaragoza, "The Probabilistic Relevance Framework: BM25 and Beyond".

#![expect(
    clippy::cast_precision_loss,
    reason = "counts of words and tools only weigh scores"
)]

use super::vocabulary::{TermId, Vocabulary, stem};
use super::words::for_each_word;
use crate::dispatch::Definition;

/// BM25's `k1`, at its usual value: how soon repeats of a word stop counting.
const SATURATION: f32 = 1.2;
/// BM25's `b`, at its usual value: how much a long text dilutes its words.
const DILUTION: f32 = 0.75;
/// A model writes the query, and each distinct word costs a pass over the tools that have it.
const MAX_QUERY_TERMS: usize = 256;

pub(super) struct Index {
    vocabulary: Vocabulary,
    /// For each term, the tools that have it.
    postings: Vec<Vec<Posting>>,
    tool_count: usize,
}

#[derive(Clone, Copy)]
struct Posting {
    tool: usize,
    weight: f32,
}

/// A tool's score while a query is read.
#[derive(Clone, Copy, Default)]
struct Score {
    total: f32,
    /// The word of the query that last matched the tool, and its best match so far.
    word: usize,
    best: f32,
}

/// The texts of a tool that are weighed apart.
#[derive(Clone, Copy)]
enum Section {
    Name,
    Description,
    Parameters,
}

impl Section {
    const ALL: [Self; 3] = [Self::Name, Self::Description, Self::Parameters];

    fn for_each_text(self, tool: &Definition, mut visit: impl FnMut(&str)) {
        match self {
            Self::Name => visit(&tool.name),
            Self::Description => visit(tool.description()),
            Self::Parameters => tool.model().for_each_text(visit),
        }
    }
}

impl Index {
    pub(super) fn new(entries: &[Definition]) -> Self {
        let mut vocabulary = Vocabulary::default();
        let texts =
            Section::ALL.map(|section| SectionTerms::new(section, entries, &mut vocabulary));
        let mut postings = vec![Vec::<Posting>::new(); vocabulary.len()];

        for tool in 0..entries.len() {
            for text in &texts {
                let weight = text.weight_of_a_word(tool);
                for &term in &text.terms[tool] {
                    match postings[term].last_mut() {
                        Some(posting) if posting.tool == tool => posting.weight += weight,
                        _ => postings[term].push(Posting { tool, weight }),
                    }
                }
            }
        }
        for posting in postings.iter_mut().flatten() {
            posting.weight /= posting.weight + SATURATION;
        }
        Self {
            vocabulary,
            postings,
            tool_count: entries.len(),
        }
    }

    /// The positions of the tools that match the query, each with its score, in no order.
    pub(super) fn matches(&self, query: &str) -> Vec<(usize, f32)> {
        let mut scores = vec![Score::default(); self.tool_count];
        for (word, (stem, repeats)) in stems_of(query).into_iter().enumerate() {
            let own_term = self.vocabulary.find(&stem);
            let own_rarity = own_term.map_or(f32::MAX, |term| self.rarity(term));
            for (term, similarity) in self.vocabulary.similar(&stem) {
                // A rare relative of a common word must not count for more than the word itself.
                let factor = repeats * similarity * self.rarity(term).min(own_rarity);
                for posting in &self.postings[term] {
                    scores[posting.tool].add(word, factor * posting.weight);
                }
            }
        }
        let totals = scores.iter().map(|score| score.total).enumerate();
        totals.filter(|&(_, total)| total > 0.0).collect()
    }

    /// The inverse document frequency.
    fn rarity(&self, term: TermId) -> f32 {
        let with_term = self.postings[term].len() as f32;
        let without_term = self.tool_count as f32 - with_term;
        ((without_term + 0.5) / (with_term + 0.5)).ln_1p()
    }
}

impl Score {
    /// Of the terms that resemble one word of the query, only the best counts.
    fn add(&mut self, word: usize, score: f32) {
        if self.word != word {
            self.word = word;
            self.best = 0.0;
        }
        if score > self.best {
            self.total += score - self.best;
            self.best = score;
        }
    }
}

/// The stems of a query and how often each occurs. Their order is fixed, so that sums round the same way each time.
fn stems_of(query: &str) -> Vec<(String, f32)> {
    let mut stems: Vec<(String, f32)> = Vec::new();
    for_each_word(query, &mut |word| {
        if stems.len() == MAX_QUERY_TERMS {
            return;
        }
        let stem = stem(word);
        match stems.binary_search_by(|(known, _)| known.as_str().cmp(&stem)) {
            Ok(position) => stems[position].1 += 1.0,
            Err(position) => stems.insert(position, (stem.into_owned(), 1.0)),
        }
    });
    stems
}

/// One section of every tool, as terms.
struct SectionTerms {
    section: Section,
    terms: Vec<Vec<TermId>>,
    mean_length: f32,
}

impl SectionTerms {
    fn new(section: Section, entries: &[Definition], vocabulary: &mut Vocabulary) -> Self {
        let mut terms = Vec::with_capacity(entries.len());
        for entry in entries {
            let mut of_tool = Vec::new();
            section.for_each_text(entry, |text| {
                for_each_word(text, &mut |word| of_tool.push(vocabulary.insert(word)));
            });
            terms.push(of_tool);
        }
        let total_length: usize = terms.iter().map(Vec::len).sum();
        Self {
            section,
            terms,
            mean_length: total_length as f32 / entries.len() as f32,
        }
    }

    fn weight_of_a_word(&self, tool: usize) -> f32 {
        let weight = match self.section {
            Section::Name => 3.0,
            Section::Description => 1.0,
            Section::Parameters => 0.4,
        };
        let relative_length = self.terms[tool].len() as f32 / self.mean_length;
        weight / (1.0 - DILUTION + DILUTION * relative_length)
    }
}
