//! One search, and the seam at which an application ranks it.

use std::collections::HashSet;
use std::fmt;

use super::library::Library;
use crate::dispatch::InView;
use crate::platform::{BoxFuture, MaybeSend, MaybeSync};

/// Ranks tools in place of the built-in keyword search. Set it with [`Registry::ranker`](crate::Registry::ranker).
///
/// A ranker gives the names of tools, best first. Names outside the caller's view are dropped, and a tool that the
/// query names exactly is put first. A closure `|search: &Search| -> Vec<String>` is a ranker.
pub trait Ranker: MaybeSend + MaybeSync {
    /// Ranks without waiting. [`Registry::search`](crate::Registry::search) calls this.
    ///
    /// The default is the built-in ranking, for a ranker that has only [`rank_async`](Self::rank_async).
    fn rank(&self, search: &Search<'_>) -> Vec<String> {
        search.by_keywords(search.limit())
    }

    /// Ranks for the model's `search_tools`. Implement this to ask a service, such as one for embeddings.
    ///
    /// The default calls [`rank`](Self::rank).
    fn rank_async<'a>(&'a self, search: &'a Search<'a>) -> BoxFuture<'a, Vec<String>> {
        Box::pin(std::future::ready(self.rank(search)))
    }
}

impl<F: Fn(&Search<'_>) -> Vec<String> + MaybeSend + MaybeSync> Ranker for F {
    fn rank(&self, search: &Search<'_>) -> Vec<String> {
        self(search)
    }
}

/// The built-in ranker.
pub(super) struct ByKeywords;

impl Ranker for ByKeywords {}

/// What a [`Ranker`] is asked.
pub struct Search<'a> {
    pub(super) library: &'a Library,
    pub(super) in_view: &'a dyn InView,
    pub(super) query: &'a str,
    pub(super) limit: usize,
}

impl<'a> Search<'a> {
    /// What the caller looks for. If the model wrote it, it is not to be trusted.
    pub fn query(&self) -> &'a str {
        self.query
    }

    /// How many tools are wanted.
    pub fn limit(&self) -> usize {
        self.limit
    }

    /// The name and the description of each tool that this caller may find.
    pub fn tools(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        let entries = self.library.entries().iter();
        let in_view = entries.filter(|entry| (self.in_view)(&entry.name));
        in_view.map(|entry| (&*entry.name, entry.description()))
    }

    /// The built-in ranking, to combine with another or to fall back on.
    pub fn by_keywords(&self, limit: usize) -> Vec<String> {
        let names = self.library.rank(self.query, limit, self.in_view);
        names.into_iter().map(str::to_owned).collect()
    }

    /// The result of the search, given what a ranker said.
    pub(super) fn finish(&self, ranked: Vec<String>) -> Vec<String> {
        let exact = self.library.named(self.query).into_iter();
        let mut names: Vec<_> = exact.map(str::to_owned).chain(ranked).collect();
        let mut seen = HashSet::new();
        names.retain(|name| (self.in_view)(name) && seen.insert(name.clone()));
        names.truncate(self.limit);
        names
    }
}

impl fmt::Debug for Search<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Search")
            .field("query", &self.query)
            .field("limit", &self.limit)
            .finish_non_exhaustive()
    }
}
