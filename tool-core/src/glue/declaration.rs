//! From what the macro wrote down about a function to a [`Tool`].

use std::sync::Arc;

use super::doc_comment::DocComment;
use super::{Described, Options, Output, SchemaFn};
use crate::Tool;
use crate::arguments::Builder;
use crate::dispatch::{Handler, Method, Start, check_model};
use crate::platform::{MaybeSend, MaybeSync};
use crate::schema::{Model, Parameter, SchemaError};

/// The parts of a tool that are the same for a function and a method.
pub struct Declaration<'a> {
    pub name: &'a str,
    /// Without one, the doc comment describes the tool.
    pub description: Option<&'a str>,
    pub doc_comment: &'a str,
    pub options: Options,
    pub output: Output,
    pub parameters: fn(&mut Parameters),
}

impl Declaration<'_> {
    pub fn without_context<S: MaybeSend + MaybeSync + 'static, C>(
        self,
        instance: Arc<S>,
        start: Start<S, ()>,
    ) -> Tool<C> {
        self.with_handler(Handler::plain(Method(instance, start)))
    }

    pub fn with_context<S: MaybeSend + MaybeSync + 'static, C: 'static>(
        self,
        instance: Arc<S>,
        start: Start<S, C>,
    ) -> Tool<C> {
        self.with_handler(Handler::contextual(Method(instance, start)))
    }

    fn with_handler<C>(self, handler: Handler<C>) -> Tool<C> {
        let mut parameters = Parameters {
            added: Vec::new(),
            doc_comment: DocComment::read(self.doc_comment),
        };
        (self.parameters)(&mut parameters);
        let model = self.model(parameters.added, &mut parameters.doc_comment, &handler);
        let documented = parameters.doc_comment.description();
        let description = self.description.unwrap_or(&documented);
        let options = Options {
            output_schema: self.output.schema,
            ..self.options
        };
        Tool::from_model(self.name, description, model, handler).with_options(options)
    }

    fn model(
        &self,
        parameters: Vec<Parameter>,
        doc_comment: &mut DocComment,
        builder: &dyn Builder,
    ) -> Result<Model, SchemaError> {
        self.output.check(self.options.show_errors)?;
        let mut model = Model::from_parameters(parameters)?;
        describe_fields(&mut model, doc_comment);
        check_model(model, self.options.strict, builder)
    }
}

/// The function that makes one method's tool.
type MakeTool<S, C> = fn(&Arc<S>) -> Tool<C>;

/// The tools of a toolbox.
pub fn entries<S, C>(instance: &Arc<S>, entries: &[MakeTool<S, C>]) -> Vec<Tool<C>> {
    entries.iter().map(|entry| entry(instance)).collect()
}

/// Lets `# Arguments` describe what has no description yet, such as a renamed parameter or a flattened struct's field.
fn describe_fields(model: &mut Model, doc_comment: &mut DocComment) {
    for id in model.parameters.iter().cloned().flatten() {
        let field = &mut model.fields[id];
        let text = doc_comment.claim(&field.name);
        if field.slot.description.is_none() {
            field.slot.description = text.map(Arc::from);
        }
    }
}

pub struct Parameters {
    added: Vec<Parameter>,
    doc_comment: DocComment,
}

impl Parameters {
    /// The model sees `name`, and the doc comment uses `rust_name`.
    pub fn add<T: Described>(&mut self, name: &'static str, rust_name: &str) -> &mut Parameter {
        self.push(name, rust_name, T::schema)
    }

    /// Keeps from the model what the doc comment says of a parameter that the application gives.
    pub fn hide(&mut self, rust_name: &str) {
        self.doc_comment.claim(rust_name);
    }

    /// The part of [`add`](Self::add) that is compiled once for all types.
    fn push(&mut self, name: &'static str, rust_name: &str, schema: SchemaFn) -> &mut Parameter {
        let mut parameter = Parameter::new(name, schema);
        if let Some(text) = self.doc_comment.claim(rust_name) {
            parameter.with("description", text);
        }
        let position = self.added.len();
        self.added.push(parameter);
        &mut self.added[position]
    }
}
