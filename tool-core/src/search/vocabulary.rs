//! The terms of an index, and which of them resemble a word.
//!
//! Each script is stemmed as one language. Terms that share most of their letters stand in for stemming in the others,
//! and also match the parts of a compound such as `Wettervorhersage` or `airquality`.

use std::borrow::Cow;
use std::collections::HashMap;

use deunicode::deunicode_char;
use frostem::{Algorithm, Stemmer};

use super::words::is_unspaced;

pub(super) type TermId = usize;

/// Four letters in a row. A space stands before a word's first letter.
type Gram = [u8; 4];

#[derive(Default)]
pub(super) struct Vocabulary {
    /// Each word as it was written, so that it is stemmed once.
    by_word: HashMap<Box<str>, TermId>,
    by_stem: HashMap<Box<str>, TermId>,
    by_gram: HashMap<Gram, Vec<TermId>>,
    /// For each term, how many grams it has.
    gram_counts: Vec<usize>,
}

impl Vocabulary {
    pub(super) fn len(&self) -> usize {
        self.gram_counts.len()
    }

    /// The term of a word, which is added if it is new.
    pub(super) fn insert(&mut self, word: &str) -> TermId {
        if let Some(&term) = self.by_word.get(word) {
            return term;
        }
        let stem = stem(word);
        let term = self.find(&stem).unwrap_or_else(|| self.insert_stem(&stem));
        self.by_word.insert(word.into(), term);
        term
    }

    fn insert_stem(&mut self, stem: &str) -> TermId {
        let term = self.len();
        let grams = grams(stem);
        self.gram_counts.push(grams.len());
        for gram in grams {
            self.by_gram.entry(gram).or_default().push(term);
        }
        self.by_stem.insert(stem.into(), term);
        term
    }

    pub(super) fn find(&self, stem: &str) -> Option<TermId> {
        self.by_stem.get(stem).copied()
    }

    /// The stem's own term and those that resemble it, each with its Dice coefficient, which is at most 1.
    ///
    /// Two terms resemble each other if they share several grams, and most of the shorter one's.
    #[expect(clippy::cast_precision_loss, reason = "a word has few grams")]
    pub(super) fn similar(&self, stem: &str) -> Vec<(TermId, f32)> {
        let grams = grams(stem);
        let lists = grams.iter().filter_map(|gram| self.by_gram.get(gram));
        let mut hits: Vec<TermId> = lists.flatten().copied().collect();
        hits.sort_unstable();

        let own_term = self.find(stem);
        let mut similar = Vec::new();
        if let Some(term) = own_term {
            similar.push((term, 1.0));
        }
        for hits_of_term in hits.chunk_by(TermId::eq) {
            let term = hits_of_term[0];
            let shared = hits_of_term.len();
            let shorter = grams.len().min(self.gram_counts[term]);
            if shared >= 2 && shared * 2 > shorter && Some(term) != own_term {
                let both = grams.len() + self.gram_counts[term];
                similar.push((term, 2.0 * shared as f32 / both as f32));
            }
        }
        similar
    }
}

/// A word's stem, in ASCII unless its script is unspaced. The script decides the language.
pub(super) fn stem(word: &str) -> Cow<'_, str> {
    let language = match word.chars().next().unwrap_or_default() {
        '\u{0400}'..='\u{04FF}' => Algorithm::Russian,
        '\u{0600}'..='\u{06FF}' => Algorithm::Arabic,
        '\u{0900}'..='\u{097F}' => Algorithm::Hindi,
        first if is_unspaced(first) => return Cow::Borrowed(word),
        _ => Algorithm::English,
    };
    let stem = Stemmer::new(language).stem(word);
    if stem.is_ascii() {
        return stem;
    }
    stem.chars().filter_map(deunicode_char).collect()
}

/// The distinct grams of a stem. Numbers and the pairs of unspaced scripts have none, since they match only whole.
fn grams(stem: &str) -> Vec<Gram> {
    if !stem.is_ascii() || stem.starts_with(|first: char| first.is_ascii_digit()) {
        return Vec::new();
    }
    let padded = [b" ", stem.as_bytes()].concat();
    let windows = padded.windows(size_of::<Gram>());
    let mut grams: Vec<Gram> = windows.filter_map(|gram| gram.try_into().ok()).collect();
    grams.sort_unstable();
    grams.dedup();
    grams
}
