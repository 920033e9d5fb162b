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

mod entry;
mod found;
mod index;
mod library;
mod ranker;
mod tool;
mod topics;
mod vocabulary;
mod words;

use std::sync::{Arc, OnceLock};

use self::entry::Entry;
pub(crate) use self::found::{Found, found};
use self::library::Library;
use self::ranker::Keywords;
pub use self::ranker::{Ranker, Search};
use crate::dispatch::{Registry, Tool};

/// When a tool is offered to the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Visibility {
    Always,
    OnceFound,
    /// It is the tool that finds the others. A catalog has one exactly when it has hidden tools.
    Search,
}

/// What a catalog keeps for searches.
#[derive(Clone, Default)]
pub(crate) struct SearchState {
    library: OnceLock<Arc<Library>>,
    ranker: Option<Arc<dyn Ranker>>,
}

impl SearchState {
    /// The state for a catalog that joins two others. It needs an index of its own.
    pub(crate) fn merged(&self, other: &Self) -> Self {
        Self {
            library: OnceLock::new(),
            ranker: self.ranker.clone().or_else(|| other.ranker.clone()),
        }
    }

    /// Replaces the search tool among `tools` with one that finds just the hidden ones of these.
    pub(crate) fn renew_search_tool<C>(&self, tools: &mut Vec<Tool<C>>) {
        remove_search_tool(tools);
        // It is made even if nothing is hidden, so that views which search or hide later still share one index.
        let library = self.library(tools).clone();
        let hidden = tools.iter().filter(|tool| tool.is_hidden());
        let hidden: Vec<&str> = hidden.map(Tool::name).collect();
        if hidden.is_empty() {
            return;
        }
        // The library also has the tools that a view left out, so every view gives the tool the same name.
        let is_taken = |name: &str| library.entries().iter().any(|entry| *entry.name == *name);
        let name = free_name(tool::NAME, is_taken);
        let search_tool = tool::search_tool(&name, &hidden, library, self.ranker());
        tools.push(search_tool);
    }

    fn library<C>(&self, tools: &[Tool<C>]) -> &Arc<Library> {
        self.library
            .get_or_init(|| Arc::new(Library::new(tools.iter().map(Entry::new).collect())))
    }

    fn ranker(&self) -> Arc<dyn Ranker> {
        self.ranker.clone().unwrap_or_else(|| Arc::new(Keywords))
    }
}

/// Leaves the host's own tools. Each catalog makes its own search tool.
pub(crate) fn remove_search_tool<C>(tools: &mut Vec<Tool<C>>) {
    tools.retain(|tool| tool.visibility != Visibility::Search);
}

/// The name for a built-in tool: `wanted`, or `wanted_2` if one of the host's tools has that name, and so on.
pub(crate) fn free_name(wanted: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut name = wanted.to_owned();
    let mut number = 1;
    while is_taken(&name) {
        number += 1;
        name = format!("{wanted}_{number}");
    }
    name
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
        let state = self.search_state();
        let tools = self.tools();
        let search = Search {
            library: state.library(tools),
            in_view: &|name: &str| self.position(name).is_some(),
            query,
            limit,
        };
        let ranked = state.ranker().rank(&search);
        let positions = search
            .finish(&ranked)
            .into_iter()
            .filter_map(|name| self.position(name));
        positions.map(|position| &tools[position]).collect()
    }

    /// Hides the tools that `hide` accepts, and offers the tool `search_tools` through which the model finds them.
    ///
    /// A [`Request`](crate::Request) offers a hidden tool once its conversation shows that the tool was found. Hiding
    /// saves tokens and is not a permission: a hidden tool that is called by name runs. To keep a tool from a caller,
    /// use [`filter`](Self::filter).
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
        let mut tools = self.tools().to_vec();
        remove_search_tool(&mut tools);
        for tool in &mut tools {
            tool.visibility = if hide(tool) {
                Visibility::OnceFound
            } else {
                Visibility::Always
            };
        }
        self.with_checked_tools(tools, self.search_state().clone())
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
        let tools = self.tools().to_vec();
        let search = SearchState {
            library: self.search_state().library.clone(),
            ranker: Some(Arc::new(ranker)),
        };
        self.with_checked_tools(tools, search)
    }
}
