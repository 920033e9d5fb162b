//! The manual: a walkthrough, a guide for each task, and a reference.
//!
//! | To | Read |
//! |---|---|
//! | Begin | [`walkthrough`] |
//! | Write tools | [`tools`], [`results`], [`validation`], [`testing`] |
//! | Control what runs | [`safety`], [`middleware`] |
//! | Run a model | [`the_loop`], [`streaming`], [`conversations`], [`many_tools`], [`caching`] |
//! | Reach a model or a server | [`hosts`], [`open_models`], [`providers`], [`mcp`] |
//! | Move from rmcp or rig, or use tools in another client | [`other_crates`] |
//! | Look up a rule, a symptom or a term | [`reference`](mod@reference) |
//! | Look further | [`performance`], [`architecture`] |

// A page defines its links as paths to other files. The first definition of a link wins, so `links.md` comes first.
macro_rules! pages {
    ($($name:ident: $file:literal,)*) => {$(
        #[doc = concat!(include_str!("links.md"), "\n", include_str!(concat!("../../docs/", $file)))]
        pub mod $name {}
    )*};
}

pages! {
    architecture: "architecture.md",
    caching: "caching.md",
    conversations: "conversations.md",
    hosts: "hosts.md",
    many_tools: "many-tools.md",
    mcp: "mcp.md",
    middleware: "middleware.md",
    open_models: "open-models.md",
    other_crates: "other-crates.md",
    performance: "performance.md",
    providers: "providers.md",
    results: "results.md",
    safety: "safety.md",
    streaming: "streaming.md",
    testing: "testing.md",
    the_loop: "loop.md",
    tools: "tools.md",
    validation: "validation.md",
    walkthrough: "walkthrough.md",
}

/// The rules and edge cases that span several items.
pub mod reference {
    pages! {
        arguments: "reference/arguments.md",
        calls: "reference/calls.md",
        glossary: "reference/glossary.md",
        requests: "reference/requests.md",
        runs: "reference/runs.md",
        schemas: "reference/schemas.md",
        troubleshooting: "reference/troubleshooting.md",
    }
}
