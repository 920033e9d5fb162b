//! A catalog's tools as they are sent, kept so that each format is rendered once.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use serde_json::Value;
use serde_json::value::RawValue;

/// The tools in one wire format.
#[derive(Debug)]
pub(crate) struct RenderedTools {
    pub(crate) names: Vec<Box<str>>,
    pub(crate) json: Box<RawValue>,
    /// `json` parsed, if somebody has looked into it.
    pub(crate) value: OnceLock<Value>,
}

/// The formats that have been asked for, by name.
#[derive(Default)]
pub(super) struct RenderedCache(Mutex<Vec<(Box<str>, Arc<RenderedTools>)>>);

impl RenderedCache {
    pub(super) fn get_or_render(
        &self,
        format: &str,
        render: impl FnOnce() -> RenderedTools,
    ) -> Arc<RenderedTools> {
        let mut formats = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, rendered)) = formats.iter().find(|(name, _)| **name == *format) {
            return rendered.clone();
        }
        let rendered = Arc::new(render());
        formats.push((format.into(), rendered.clone()));
        rendered
    }
}
