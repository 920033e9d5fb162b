//! The tool `search_tools`, through which a model finds hidden tools.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::{Value, json};

use super::library::{Library, is_identifier};
use super::topics::topics;
use super::{Ranker, Search};
use crate::dispatch::{Purpose, Tool, name};

const NAME: &str = "search_tools";

/// Each tool that is found is paid for in every later request.
const LIMIT: usize = 5;

/// A query that names tools gets them all, up to this many.
const MAX_NAMED: usize = 20;

const NOTHING: &str = "No tool matches. Try other keywords.";

/// The search of one view of a registry.
struct Searcher {
    library: Library,
    ranker: Arc<dyn Ranker>,
    hidden: HashSet<Box<str>>,
}

pub(super) fn search_tool(library: Library, hidden: &[&str], ranker: Arc<dyn Ranker>) -> Tool {
    // The library also has the tools that a view left out, so every view gives the tool the same name.
    let is_taken = |name: &str| library.entries().iter().any(|tool| *tool.name == *name);
    let name = name::unused(NAME, is_taken);
    let searcher = Arc::new(Searcher {
        library,
        ranker,
        hidden: hidden.iter().map(|&name| name.into()).collect(),
    });
    let handler = move |arguments: Value| {
        let searcher = searcher.clone();
        async move {
            let query = arguments["query"].as_str().unwrap_or_default();
            searcher.answer(query).await
        }
    };
    let query = json!({ "type": "string", "description": "Keywords for one thing to do, or a tool's name." });
    let schema =
        json!({ "type": "object", "properties": { "query": query }, "required": ["query"] });
    let tool = Tool::dynamic(&name, description(hidden), schema, handler);
    let mut tool = tool.expect("the name and the schema are ours").read_only();
    tool.definition.purpose = Purpose::Search;
    tool
}

fn description(hidden: &[&str]) -> String {
    let purpose = "Finds more tools, and loads the best matches so that you can call them. \
        Search before you conclude that no tool fits.";
    let topics = topics(hidden.iter().copied());
    if topics.is_empty() {
        return purpose.to_owned();
    }
    format!("{purpose} There are tools for: {topics}.")
}

impl Searcher {
    async fn answer(&self, query: &str) -> String {
        let hidden = &self.hidden;
        let mut wanted = self
            .library
            .named(query)
            .into_iter()
            .collect::<HashSet<_>>();
        wanted.retain(|&name| hidden.contains(name));
        let search = Search {
            library: &self.library,
            in_view: &|name: &str| hidden.contains(name),
            query,
            limit: wanted.len().clamp(LIMIT, MAX_NAMED),
        };
        // A model that asks for one tool by its name needs no others loaded beside it.
        let name = query.trim();
        if is_identifier(name) && hidden.contains(name) {
            return json!([name]).to_string();
        }
        let ranked = self.ranker.rank_async(&search).await;
        let names = search.finish(ranked);
        if names.is_empty() {
            return NOTHING.to_owned();
        }
        if wanted.len() > MAX_NAMED {
            return format!(
                "{}\nOne search loads at most {MAX_NAMED} tools. Search again for the others.",
                json!(names)
            );
        }
        json!(names).to_string()
    }
}
