//! Tools that are defined at run time.

use std::borrow::Borrow;
use std::sync::Arc;

use serde_json::Value;

use super::{DefinitionError, DynamicOutput, Handler, Method, Running, Tool};
use crate::platform::{MaybeSend, MaybeSync};

impl Tool {
    /// A tool from a JSON Schema (draft 7 or 2020-12) and a closure, with the same validator and guards as any other.
    ///
    /// An object that lists properties is closed unless it says otherwise. A null for an optional property that is
    /// not nullable is dropped, and `2.0` for an integer arrives as `2`. Defaults are not filled in. For a registry
    /// with a context, add [`for_context`](Self::for_context).
    ///
    /// ```
    /// use tool_core::serde_json::{Value, json};
    /// use tool_core::{Registry, Tool};
    ///
    /// let schema = json!({ "type": "object", "properties": { "n": { "type": "integer" } }, "required": ["n"] });
    /// let echo = Tool::dynamic("echo", "Repeat a number.", schema, |arguments: Value| async move { arguments })?;
    /// let registry = Registry::new([echo.read_only()])?;
    /// # Ok::<(), tool_core::DefinitionError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the name is illegal, the description is empty, or the schema has a keyword that cannot be enforced.
    pub fn dynamic<F, R>(
        name: impl AsRef<str>,
        description: impl AsRef<str>,
        schema: impl Borrow<Value>,
        handler: F,
    ) -> Result<Self, DefinitionError>
    where
        F: Fn(Value) -> R + MaybeSend + MaybeSync + 'static,
        R: Future<Output: DynamicOutput> + MaybeSend,
    {
        let handler = Handler::plain(Method(Arc::new(handler), |handler, invocation, context| {
            let (document, max_bytes) =
                (invocation.arguments.document, invocation.max_result_bytes);
            // The closure may act before its first await, so it is called only once every guard has passed.
            context.map(|()| {
                Box::pin(async move { handler(document.to_value()).await.into_content(max_bytes) })
                    as Running
            })
        }));
        let tool = Self::from_schema(
            name.as_ref(),
            description.as_ref(),
            schema.borrow(),
            handler,
        );
        tool.check().map(|()| tool)
    }
}
