//! Results for a history that the application keeps itself.

use serde_json::Value;

use super::Provider;
use super::binding::Author;
use super::wire::common::json::Json;
use super::wire::common::results::ResultView;
use super::wire::common::view::Viewer;
use crate::dispatch::Outcome;

impl Provider {
    /// The messages that answer one reply's calls, to append to a history that you keep yourself.
    ///
    /// Ids are unchanged. A file that the provider cannot take is replaced by a note to the model.
    ///
    /// ```
    /// use tool_core::{Call, Content, Outcome, Provider, serde_json::json};
    ///
    /// let outcome = Outcome::new(&Call::new("call_1", "get_weather", "{}"), Ok(Content::text("Sunny")));
    /// let expected = json!({ "role": "tool", "tool_call_id": "call_1", "content": "Sunny" });
    /// assert_eq!(Provider::OpenAiChat.results(&[outcome]), [expected]);
    /// ```
    pub fn results(self, outcomes: &[Outcome]) -> Vec<Value> {
        if outcomes.is_empty() {
            return Vec::new();
        }
        let mut viewer = Viewer::for_application(self);
        let results =
            outcomes.iter().map(|outcome| {
                let call = viewer.call(outcome.call(), Author::Same);
                ResultView::new(&call, outcome.content().into(), outcome.error().is_some())
                    .with_files(outcome.images(), outcome.documents(), &mut viewer.media)
            });
        let messages = (self.wire().results)(results.collect());
        messages.iter().map(Json::to_value).collect()
    }
}
