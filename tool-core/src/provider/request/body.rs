//! Writing a request out, and refusing one that its provider is sure to refuse.

use serde::{Serialize, Serializer, ser};
use serde_json::Value;

use super::Request;
use crate::provider::wire::common::features::Features;
use crate::provider::wire::common::json::Json;
use crate::provider::{Effort, Host};
use crate::text::Echo;

impl Serialize for Request<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let body = self.body().map_err(ser::Error::custom)?;
        body.serialize(serializer)
    }
}

impl Request<'_> {
    /// The body as JSON.
    ///
    /// # Errors
    ///
    /// If the model is known to refuse the settings.
    pub fn to_json(&self) -> Result<Vec<u8>, serde_json::Error> {
        serde_json::to_vec(self)
    }

    /// The HTTP headers that this body needs, besides those of every request to its provider. `Http` sends them.
    ///
    /// There are none unless you set an [extra](Self::extra) field that is in beta, or a run's tools have changed.
    pub fn headers(&self) -> Vec<(&'static str, String)> {
        (self.provider.wire().headers)(self)
    }

    /// The request as a transport writes it that sends to this host, and sends its headers too.
    pub(crate) fn as_sent_to(&self, host: Option<Host>) -> Self {
        let mut request = self.clone();
        request.host = host;
        request.sends_headers = true;
        request.settled()
    }

    fn body(&self) -> Result<Json<'_>, String> {
        self.check()?;
        let mut body = (self.provider.wire().body)(self)?;
        for (field, value) in &self.extra {
            body.overlay(field, value);
        }
        Ok(body.into())
    }

    fn check(&self) -> Result<(), String> {
        if self
            .temperature
            .is_some_and(|temperature| !temperature.is_finite())
        {
            return Err("the temperature must be a finite number".to_owned());
        }
        if self.has_tools() && self.forces_call() && self.refuses_forced_call() {
            let model = Echo(&self.model);
            return Err(format!(
                "{model} cannot be forced to call a tool while it thinks; use `ToolChoice::Auto`, and ask for the call in the prompt"
            ));
        }
        Ok(())
    }

    /// Fails if the API takes fewer tools. Such a body can still be written, to be measured or sent to another server.
    pub(crate) fn check_tool_count(&self) -> Result<(), String> {
        let count = self.tools.names().len();
        let limit = self.features().max_tools;
        if count > limit {
            return Err(format!(
                "{count} tools are offered, and {} takes at most {limit}; hide some with `Registry::searchable`, or offer a subset",
                self.provider
            ));
        }
        Ok(())
    }

    pub(crate) fn features(&self) -> Features {
        (self.provider.wire().features)(&self.rules)
    }

    /// The conversation's system prompt and the application's additions to it, unless they are blank.
    pub(crate) fn system_prompt(&self) -> Option<&str> {
        Some(&*self.system).filter(|prompt| !prompt.trim().is_empty())
    }

    /// The effort that the application asked for, as the model takes it.
    pub(crate) fn nearest_effort(&self) -> Option<Effort> {
        self.effort?.nearest_in(self.rules.efforts)
    }

    /// The last value that the application gave for an extra field.
    pub(crate) fn extra_field(&self, name: &str) -> Option<&Value> {
        let (_, value) = self.extra.iter().rfind(|(field, _)| field == name)?;
        Some(value)
    }

    /// Whether the extra fields have this key at any depth.
    pub(crate) fn extras_have_key(&self, key: &str) -> bool {
        self.extra
            .iter()
            .any(|(field, value)| field == key || has_key(value, key))
    }
}

fn has_key(value: &Value, key: &str) -> bool {
    match value {
        Value::Object(members) => members
            .iter()
            .any(|(name, value)| name == key || has_key(value, key)),
        Value::Array(items) => items.iter().any(|item| has_key(item, key)),
        _ => false,
    }
}
