//! Compiles the code in the README and the manual as tests.
#![cfg(doctest)]

// The README's first program must run on the core alone.
#[doc = include_str!("../README.md")]
mod readme {}

// Its second needs `http`, so it is ignored there and compiled here. `tests/manual.rs` checks that the two are equal.
#[cfg(feature = "http")]
#[doc = concat!("```no_run\n", include_str!("readme_loop.rs"), "```")]
mod readme_loop {}

macro_rules! pages {
    ($($(#[$gate:meta])* $name:ident: $path:literal,)*) => {$(
        #[cfg(feature = "full")]
        $(#[$gate])*
        #[doc = include_str!($path)]
        mod $name {}
    )*};
}

// `examples/other_crates` tests the programs of other-crates.md, which need other crates.
pages! {
    architecture: "../docs/architecture.md",
    caching: "../docs/caching.md",
    conversations: "../docs/conversations.md",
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
    validation: "../docs/validation.md",
    #[cfg(feature = "sqlite")] walkthrough: "../docs/walkthrough.md",

    arguments: "../docs/reference/arguments.md",
    calls: "../docs/reference/calls.md",
    glossary: "../docs/reference/glossary.md",
    requests: "../docs/reference/requests.md",
    runs: "../docs/reference/runs.md",
    schemas: "../docs/reference/schemas.md",
    troubleshooting: "../docs/reference/troubleshooting.md",
}
