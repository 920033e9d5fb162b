//! What came of a call.

use super::{Call, Content, Image, ToolError};

/// What came of a call: a result or an error, ready to send to the model.
#[derive(Clone, Debug)]
pub struct Outcome {
    call: Call,
    content: Content,
    error: Option<ToolError>,
}

impl Outcome {
    /// The answer to a call that the host handled itself.
    pub fn new(call: &Call, result: Result<Content, ToolError>) -> Self {
        let (content, error) = match result {
            Ok(content) => (content, None),
            Err(mut error) => (Content::text(error.render(4096)), Some(error)),
        };
        Self { call: call.clone(), content, error }
    }

    /// The call that this answers.
    pub fn call(&self) -> &Call {
        &self.call
    }

    /// The text that the model reads: the result, or the error as JSON.
    pub fn content(&self) -> &str {
        &self.content.text
    }

    /// The images that go with the text.
    pub fn images(&self) -> &[Image] {
        &self.content.images
    }

    /// The error, if the call gave no result.
    pub fn error(&self) -> Option<&ToolError> {
        self.error.as_ref()
    }
}
