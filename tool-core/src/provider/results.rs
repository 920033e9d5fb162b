//! Results for a history that the host keeps itself.

use serde_json::Value;

use super::Provider;
use super::models::ModelRules;
use super::wire::common::json::Json;
use super::wire::common::results::ResultView;
use crate::dispatch::Outcome;

impl Provider {
    /// The messages that answer one reply's calls, to append to a history that you keep yourself.
    ///
    /// Ids are unchanged. An image that the provider cannot take is replaced by a note to the model.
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
        let wire = self.wire();
        let model = &ModelRules::UNKNOWN;
        let results = outcomes.iter().map(|outcome| ResultView {
            id: wire.id_rule(model).original(outcome.call().id()).into(),
            name: wire.name_rule().legalize(outcome.call().name()),
            text: outcome.content().into(),
            images: outcome.images(),
            is_error: outcome.error().is_some(),
        });
        let messages = wire.results(results.collect(), model);
        messages.iter().map(Json::to_value).collect()
    }
}
