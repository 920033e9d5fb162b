//! What a provider is told about the tools.
