//! Finding tools by keywords, and hiding them from the model until it finds them.
//!
//! Every tool's definition is part of every request. [`Registry::searchable`] offers the model one tool, `search_tools`,
//! in place of the many that it seldom needs. [`Registry::search`] runs the same search for your program.
//!
//! ```
//! use tool_core::{Registry, tool, tools};
//!
//! #[tool(description = "Adds an event to the calendar.")]
//! fn create_event(title: &str) -> String {
//!     format!("Added {title}.")
//! }
//!
//! let registry = Registry::new(tools![create_event])?.searchable(|_| true);
//! assert_eq!(registry.search("calendar", 5)[0].name(), "create_event");
//! # Ok::<(), tool_core::DefinitionError>(())
//! ```
//!
//! The search needs no network or model. To rank in another way, such as by embeddings, implement [`Ranker`]. The
//! manual's page on [many tools](crate::manual::many_tools) shows both.

mod index;
mod library;
mod ranker;
mod tool;
mod topics;
mod vocabulary;
mod words;

use std::sync::Arc;

use self::library::Library;
use self::ranker::ByKeywords;
pub use self::ranker::{Ranker, Search};
use crate::dispatch::{Finder, InView, Listing, Purpose, Registry, Tool};

/// Finds tools with this ranker.
struct RankedBy(Arc<dyn Ranker>);

impl Finder for RankedBy {
    fn find(
        &self,
        all: &Arc<Listing>,
        in_view: &dyn InView,
        query: &str,
        limit: usize,
    ) -> Vec<String> {
        let search = Search {
            library: &Library::of(all),
            in_view,
            query,
            limit,
        };
        search.finish(self.0.rank(&search))
    }

    fn tool(&self, all: &Arc<Listing>, hidden: &[&str]) -> Tool {
        tool::search_tool(Library::of(all), hidden, self.0.clone())
    }
}

fn default_finder() -> Arc<dyn Finder> {
    Arc::new(RankedBy(Arc::new(ByKeywords)))
}

impl<C> Registry<C> {
    /// The tools that best match `query`, best first, and at most `limit` of them. Hidden tools are among them.
    ///
    /// It reads names, descriptions and parameters, in any language, and a tool that the query names exactly is first.
    /// It needs no network or model. The first search builds an index, which this registry and its views share.
    ///
    /// ```
    /// use tool_core::{Registry, tool, tools};
    ///
    /// #[tool(description = "Adds an event to the calendar.")]
    /// fn create_event(title: &str) {}
    ///
    /// #[tool(description = "Sends an email.")]
    /// fn send_email(to: &str, text: &str) {}
    ///
    /// let registry = Registry::new(tools![create_event, send_email])?;
    /// assert_eq!(registry.search("sending emails", 5)[0].name(), "send_email");
    /// # Ok::<(), tool_core::DefinitionError>(())
    /// ```
    pub fn search(&self, query: &str, limit: usize) -> Vec<&Tool<C>> {
        let finder = self.finder().cloned().unwrap_or_else(default_finder);
        let in_view = |name: &str| self.position(name).is_some();
        let names = finder.find(self.source(), &in_view, query, limit);
        let positions = names.iter().filter_map(|name| self.position(name));
        positions.map(|position| &self.tools()[position]).collect()
    }

    /// Hides the tools that `hide` accepts, and offers the tool `search_tools` through which the model finds them.
    ///
    /// A [`Request`](crate::Request) offers a hidden tool once its conversation shows that the tool was found. Hiding
    /// saves tokens and is not a permission: a hidden tool that is called by name runs. To keep a tool from a caller,
    /// use [`filter`](Self::filter). An output tool is never hidden.
    ///
    /// ```
    /// use tool_core::{Call, Provider, Registry, tool, tools};
    ///
    /// #[tool(description = "Sends an email.")]
    /// fn send_email(to: &str, text: &str) {}
    ///
    /// # async fn example() -> Result<(), tool_core::DefinitionError> {
    /// let registry = Registry::new(tools![send_email])?.searchable(|_| true);
    /// assert!(registry.definitions(Provider::OpenAiChat).names().eq(["search_tools"]));
    ///
    /// let outcome = registry.dispatch(&Call::new("call_1", "search_tools", r#"{"query":"email"}"#)).await;
    /// assert_eq!(outcome.content(), r#"["send_email"]"#);
    /// # Ok(()) }
    /// ```
    #[must_use]
    pub fn searchable(&self, mut hide: impl FnMut(&Tool<C>) -> bool) -> Self {
        let finder = default_finder();
        let mut tools = self.tools().to_vec();
        for tool in tools
            .iter_mut()
            .filter(|tool| matches!(tool.purpose, Purpose::Plain | Purpose::Hidden(_)))
        {
            tool.definition.purpose = if hide(tool) {
                Purpose::Hidden(finder.clone())
            } else {
                Purpose::Plain
            };
        }
        self.with_checked_tools(tools)
    }

    /// Replaces the built-in ranking, for [`search`](Self::search) and for `search_tools`.
    ///
    /// ```
    /// use tool_core::search::Search;
    /// use tool_core::{Registry, tools};
    ///
    /// let registry = Registry::new(tools![])?.ranker(|search: &Search| {
    ///     let mut names = search.by_keywords(50);
    ///     names.sort_by_key(|name| name.starts_with("legacy_"));
    ///     names
    /// });
    /// # Ok::<(), tool_core::DefinitionError>(())
    /// ```
    #[must_use]
    pub fn ranker(&self, ranker: impl Ranker + 'static) -> Self {
        self.with_finder(Arc::new(RankedBy(Arc::new(ranker))))
    }
}
