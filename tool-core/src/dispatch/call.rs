//! A tool call as the model wrote it.

use std::fmt;
use std::sync::Arc;

/// A tool call as the model wrote it. Nothing in it is trusted yet. Cloning is cheap.
///
/// ```
/// let call = tool_core::Call::new("call_1", "get_weather", r#"{"city":"Paris"}"#);
/// assert_eq!(call.name(), "get_weather");
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Call(Arc<Parts>);

#[derive(PartialEq, Eq)]
struct Parts {
    /// The id, the name and the arguments, in one allocation.
    text: String,
    id_end: usize,
    name_end: usize,
    integrity: Integrity,
}

/// What the reply that held a call says about running it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Integrity {
    Whole,
    /// The last call of a reply that was cut at the token limit.
    Truncated,
    /// The provider refused, filtered or discarded the reply.
    Blocked,
}

impl Call {
    /// A call with the provider's id, the tool's name and the arguments as JSON text.
    pub fn new(id: impl AsRef<str>, name: impl AsRef<str>, arguments: impl AsRef<str>) -> Self {
        Self::with_integrity(
            id.as_ref(),
            name.as_ref(),
            arguments.as_ref(),
            Integrity::Whole,
        )
    }

    #[inline]
    pub(crate) fn with_integrity(
        id: &str,
        name: &str,
        arguments: &str,
        integrity: Integrity,
    ) -> Self {
        let mut text = String::with_capacity(id.len() + name.len() + arguments.len());
        text.push_str(id);
        text.push_str(name);
        text.push_str(arguments);
        Self(Arc::new(Parts {
            text,
            id_end: id.len(),
            name_end: id.len() + name.len(),
            integrity,
        }))
    }

    /// Marks the call as cut off at the token limit, so that it never runs.
    ///
    /// For applications that read replies themselves: do this to the last call of such a reply.
    #[must_use]
    pub fn truncated(self) -> Self {
        Self::with_integrity(
            self.id(),
            self.name(),
            self.arguments(),
            Integrity::Truncated,
        )
    }

    /// The id that pairs this call with its result.
    #[inline]
    pub fn id(&self) -> &str {
        &self.0.text[..self.0.id_end]
    }

    /// The tool's name as the model spelled it.
    #[inline]
    pub fn name(&self) -> &str {
        &self.0.text[self.0.id_end..self.0.name_end]
    }

    /// The exact text of the arguments, which may not be JSON.
    #[inline]
    pub fn arguments(&self) -> &str {
        &self.0.text[self.0.name_end..]
    }

    /// Whether the reply hit its token limit at this call. Such a call never runs.
    pub fn is_truncated(&self) -> bool {
        self.integrity() == Integrity::Truncated
    }

    #[inline]
    pub(crate) fn integrity(&self) -> Integrity {
        self.0.integrity
    }
}

impl fmt::Debug for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Call")
            .field("id", &self.id())
            .field("name", &self.name())
            .field("arguments", &self.arguments())
            .field("integrity", &self.integrity())
            .finish()
    }
}
