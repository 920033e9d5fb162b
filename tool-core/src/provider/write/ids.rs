//! Call ids.

use crate::provider::Provider;

/// The id as its provider wrote it. Gemini pairs calls that it gave no id by their order, so there it stays empty.
pub(super) fn unchanged(provider: Provider, id: &str) -> &str {
    if provider == Provider::Gemini && id.len() == 9 && id.starts_with("noid") { "" } else { id }
}
