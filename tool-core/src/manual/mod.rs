//! The manual: a walkthrough, and a page for each task.
//!
//! | To | Read |
//! |---|---|
//! | Begin | [`walkthrough`], [`glossary`] |
//! | Write tools | [`tools`], [`results`], [`validation`], [`testing`] |
//! | Control what runs | [`safety`], [`middleware`] |
//! | Run a model | [`the_loop`], [`streaming`], [`conversations`], [`many_tools`], [`caching`] |
//! | Reach a model or a server | [`hosts`], [`open_models`], [`providers`], [`mcp`] |
//! | Look further | [`troubleshooting`], [`performance`], [`architecture`] |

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
    glossary: "glossary.md",
    hosts: "hosts.md",
    many_tools: "many-tools.md",
    mcp: "mcp.md",
    middleware: "middleware.md",
    open_models: "open-models.md",
    performance: "performance.md",
    providers: "providers.md",
    results: "results.md",
    safety: "safety.md",
    streaming: "streaming.md",
    testing: "testing.md",
    the_loop: "loop.md",
    tools: "tools.md",
    troubleshooting: "troubleshooting.md",
    validation: "validation.md",
    walkthrough: "walkthrough.md",
}
