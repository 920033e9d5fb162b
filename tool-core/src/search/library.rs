//! The tools that a registry and its views search among.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::iter;
use std::sync::{Arc, OnceLock};

use super::index::Index;
use crate::dispatch::{Definition, InView, Listing};

/// Views share one library, so that an application can filter a registry for each request without building an index.
pub(super) struct Library {
    listing: Arc<Listing>,
    indexes: Arc<Indexes>,
}

#[derive(Default)]
struct Indexes {
    by_words: OnceLock<Index>,
    /// The tools' positions by their [`folded`] names.
    by_name: OnceLock<HashMap<String, Vec<usize>>>,
}

impl Library {
    pub(super) fn of(listing: &Arc<Listing>) -> Self {
        Self {
            listing: listing.clone(),
            indexes: listing.derived(),
        }
    }

    /// The tools that a search can find.
    pub(super) fn entries(&self) -> &[Definition] {
        let tools = &self.listing.tools;
        &tools[..tools.len() - usize::from(self.listing.has_search)]
    }

    /// The names of the best matches by keywords, best first. Of equal matches, the earlier tool is first.
    pub(super) fn rank(&self, query: &str, limit: usize, in_view: &dyn InView) -> Vec<&str> {
        let index = self
            .indexes
            .by_words
            .get_or_init(|| Index::new(self.entries()));
        // Sorting every match would cost more than scoring it. The bits of positive floats are in their order.
        let rank = |(tool, score): (usize, f32)| (score.to_bits(), Reverse(tool));
        let mut matches: BinaryHeap<_> = index.matches(query).into_iter().map(rank).collect();
        let ranked = iter::from_fn(|| matches.pop());
        let names = ranked.map(|(_, Reverse(tool))| &*self.entries()[tool].name);
        names.filter(|name| in_view(name)).take(limit).collect()
    }

    /// The tools that the query names: in any spelling if it has only names, and among other words as an identifier.
    pub(super) fn named<'a>(&'a self, query: &str) -> Vec<&'a str> {
        let query = query.trim();
        let mut names = self.spelled_like(query);
        if let Some(position) = names.iter().position(|&name| name == query) {
            let exact = names.remove(position);
            names.insert(0, exact);
        }
        let pieces = query.split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-');
        let pieces = pieces.filter(|piece| !piece.is_empty());
        let is_list = query.is_ascii()
            && pieces
                .clone()
                .all(|piece| !self.spelled_like(piece).is_empty());
        for piece in pieces.filter(|piece| is_list || is_identifier(piece)) {
            let mut alike = self.spelled_like(piece).into_iter();
            let first = alike.clone().next().filter(|_| is_list);
            names.extend(alike.find(|&name| name == piece).or(first));
        }
        names
    }

    fn spelled_like(&self, text: &str) -> Vec<&str> {
        let by_name = self.indexes.by_name.get_or_init(|| {
            let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
            for (position, entry) in self.entries().iter().enumerate() {
                by_name
                    .entry(folded(&entry.name))
                    .or_default()
                    .push(position);
            }
            by_name
        });
        let positions = by_name.get(&folded(text)).into_iter().flatten();
        positions.map(|&tool| &*self.entries()[tool].name).collect()
    }
}

/// `getWeather`, `get_weather` and `get weather` fold to one text.
fn folded(name: &str) -> String {
    let letters = name.chars().filter(|letter| letter.is_alphanumeric());
    letters.map(|letter| letter.to_ascii_lowercase()).collect()
}

/// Whether this cannot be an ordinary word. A tool named `search` is not meant by every query with that word.
pub(super) fn is_identifier(piece: &str) -> bool {
    let has_inner_capital = piece.bytes().skip(1).any(|byte| byte.is_ascii_uppercase());
    has_inner_capital || piece.contains(['_', '-'])
}
