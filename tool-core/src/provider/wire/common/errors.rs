//! How a provider reports failures.

/// Lower-case parts of the provider's error codes.
pub(crate) struct ErrorShapes {
    /// The same request can succeed later.
    pub(crate) transient: &'static [&'static str],
    /// No retry can succeed, whatever the status says.
    pub(crate) permanent: &'static [&'static str],
}
