//! Compiles the code in the README and the manual as tests.
#![cfg(all(doctest, feature = "full"))]

macro_rules! pages {
    ($($(#[$gate:meta])* $name:ident: $path:literal,)*) => {$(
        $(#[$gate])*
        #[doc = include_str!($path)]
        mod $name {}
    )*};
}

pages! {
    #[cfg(feature = "http")] readme: "../README.md",
    architecture: "../docs/architecture.md",
    caching: "../docs/caching.md",
    conversations: "../docs/conversations.md",
    glossary: "../docs/glossary.md",
    #[cfg(feature = "http")] hosts: "../docs/hosts.md",
    many_tools: "../docs/many-tools.md",
    #[cfg(feature = "mcp")] mcp: "../docs/mcp.md",
    middleware: "../docs/middleware.md",
    open_models: "../docs/open-models.md",
    performance: "../docs/performance.md",
    providers: "../docs/providers.md",
    results: "../docs/results.md",
    safety: "../docs/safety.md",
    streaming: "../docs/streaming.md",
    #[cfg(feature = "http")] testing: "../docs/testing.md",
    the_loop: "../docs/loop.md",
    tools: "../docs/tools.md",
    troubleshooting: "../docs/troubleshooting.md",
    validation: "../docs/validation.md",
    #[cfg(feature = "sqlite")] walkthrough: "../docs/walkthrough.md",
}
