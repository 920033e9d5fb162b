//! Compiles the code in the README and the manual as tests.
#![cfg(doctest)]

macro_rules! pages {
    ($($(#[$gate:meta])* $name:ident: $path:literal,)*) => {$(
        $(#[$gate])*
        #[doc = include_str!($path)]
        mod $name {}
    )*};
}

pages! {
    readme: "../README.md",
    tools: "../docs/tools.md",
    results: "../docs/results.md",
    validation: "../docs/validation.md",
    providers: "../docs/providers.md",
    caching: "../docs/caching.md",
    safety: "../docs/safety.md",
    middleware: "../docs/middleware.md",
    #[cfg(feature = "http")] the_loop: "../docs/loop.md",
    #[cfg(feature = "http")] hosts: "../docs/hosts.md",
    streaming: "../docs/streaming.md",
    conversations: "../docs/conversations.md",
    many_tools: "../docs/many-tools.md",
    troubleshooting: "../docs/troubleshooting.md",
    #[cfg(feature = "mcp")] mcp: "../docs/mcp.md",
}
