//! Tools that are defined at run time.

use std::borrow::Borrow;
use std::sync::Arc;

use serde_json::Value;

use super::{CallInfo, DefinitionError, DynamicOutput, Handler, Method, Tool};
use crate::platform::{BoxFuture, MaybeSend, MaybeSync};
use crate::schema::Model;

impl Tool {
    /// A tool from a JSON Schema (draft 7 or 2020-12) and a closure, with the same validator and guards as any other.
    ///
    /// An object that lists properties is closed unless it says otherwise. A null for an optional property that is
    /// not nullable is dropped, and `2.0` for an integer arrives as `2`. Defaults are not filled in. For a registry
    /// with a context, add [`for_context`](Self::for_context), or use [`dynamic_with`](Self::dynamic_with).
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
    /// If the name is illegal, the description is empty, the schema has a standard keyword that cannot be enforced, or
    /// no call can fit the schema. An unknown keyword or format is only a [lint](crate::Registry::lint).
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
        let method = Method(Arc::new(handler), |handler, arguments, launch| {
            let arguments = arguments.to_value();
            launch.with(move |invocation, ()| {
                let max_bytes = invocation.max_result_bytes;
                Some(Box::pin(async move {
                    handler(arguments).await.into_content(max_bytes)
                }))
            })
        });
        Self::from_schema(name, description, schema, Handler::plain(method))
    }

    /// A tool that somebody else carries out, such as the user's browser. Its calls are validated and guarded here,
    /// and then wait for a [`Decision::answer`](crate::Decision::answer).
    ///
    /// ```
    /// use tool_core::serde_json::json;
    /// use tool_core::{Call, Decision, Registry, Tool};
    ///
    /// # async fn example() -> Result<(), tool_core::DefinitionError> {
    /// let pick_file = Tool::external("pick_file", "Lets the user pick a file.", json!({ "type": "object" }))?;
    /// let registry = Registry::new([pick_file])?;
    ///
    /// let waiting = registry.dispatch(&Call::new("call_1", "pick_file", "{}")).await;
    /// let outcome = registry.resume(waiting.deferred().unwrap(), Decision::answer("notes.txt")).await;
    /// assert_eq!(outcome.content(), "notes.txt");
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    ///
    /// As [`dynamic`](Self::dynamic).
    pub fn external(
        name: impl AsRef<str>,
        description: impl AsRef<str>,
        schema: impl Borrow<Value>,
    ) -> Result<Self, DefinitionError> {
        Self::from_schema(name, description, schema, Handler::external())
    }
}

impl<C> Tool<C> {
    /// Like [`dynamic`](Tool::dynamic), for a closure that also takes the context and the [`CallInfo`].
    ///
    /// ```
    /// use tool_core::serde_json::json;
    /// use tool_core::Tool;
    ///
    /// struct User { name: String }
    ///
    /// let schema = json!({ "type": "object" });
    /// let tool = Tool::dynamic_with("whoami", "Names the user.", schema, |_arguments, user: &User, call| {
    ///     Box::pin(async move {
    ///         call.progress("Looking it up.");
    ///         user.name.clone()
    ///     })
    /// })?;
    /// # Ok::<(), tool_core::DefinitionError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`dynamic`](Tool::dynamic).
    pub fn dynamic_with<F, O>(
        name: impl AsRef<str>,
        description: impl AsRef<str>,
        schema: impl Borrow<Value>,
        handler: F,
    ) -> Result<Self, DefinitionError>
    where
        C: MaybeSync + 'static,
        F: for<'a> Fn(Value, &'a C, &'a CallInfo) -> BoxFuture<'a, O>
            + MaybeSend
            + MaybeSync
            + 'static,
        O: DynamicOutput,
    {
        let method = Method(Arc::new(handler), |handler, arguments, launch| {
            let arguments = arguments.to_value();
            launch.with(move |invocation, context| {
                let max_bytes = invocation.max_result_bytes;
                let info = invocation.info();
                Some(Box::pin(async move {
                    let output = handler(arguments, context, &info).await;
                    output.into_content(max_bytes)
                }))
            })
        });
        Self::from_schema(name, description, schema, Handler::contextual(method))
    }

    fn from_schema(
        name: impl AsRef<str>,
        description: impl AsRef<str>,
        schema: impl Borrow<Value>,
        handler: Handler<C>,
    ) -> Result<Self, DefinitionError> {
        let model = Model::from_json(schema.borrow());
        let tool = Self::from_model(name.as_ref(), description.as_ref(), model, handler);
        tool.check()?;
        Ok(tool)
    }
}
