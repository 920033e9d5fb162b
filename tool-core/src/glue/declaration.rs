//! From what the macro wrote down about a function to a [`Tool`].

use std::sync::Arc;

use super::doc_comment::{Argument, DocComment};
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
        let doc_comment = DocComment::read(self.doc_comment);
        let description = self.description.unwrap_or(&doc_comment.description);
        let model = self.model(doc_comment.arguments, &handler);
        let options = Options {
            output_schema: self.output.schema,
            ..self.options
        };
        Tool::from_model(self.name, description, model, handler).with_options(options)
    }

    fn model(
        &self,
        documented: Vec<Argument>,
        builder: &dyn Builder,
    ) -> Result<Model, SchemaError> {
        self.output.check(self.options.show_errors)?;
        let mut parameters = Parameters {
            added: Vec::new(),
            documented,
        };
        (self.parameters)(&mut parameters);
        let mut model = Model::from_parameters(parameters.added)?;
        describe_fields(&mut model, &parameters.documented);
        check_model(model, self.options.strict, builder)
    }
}

/// The function that makes one method's tool.
type Entry<S, C> = fn(&Arc<S>) -> Tool<C>;

/// The tools of a toolbox.
pub fn entries<S, C>(instance: &Arc<S>, entries: &[Entry<S, C>]) -> Vec<Tool<C>> {
    entries.iter().map(|entry| entry(instance)).collect()
}

/// Lets `# Arguments` describe what has no description yet, such as a renamed parameter or a flattened struct's field.
fn describe_fields(model: &mut Model, documented: &[Argument]) {
    let parts: Vec<Argument> = documented.iter().flat_map(Argument::parts).collect();
    for id in model.parameters.iter().cloned().flatten() {
        let field = &mut model.fields[id];
        if field.slot.description.is_none() {
            let text = text_for(&field.name, documented).or_else(|| text_for(&field.name, &parts));
            field.slot.description = text.map(Arc::from);
        }
    }
}

fn text_for(name: &str, documented: &[Argument]) -> Option<String> {
    let mut arguments = documented.iter();
    let argument = arguments.find(|argument| argument.names.iter().any(|own| own == name))?;
    Some(argument.text()).filter(|text| !text.is_empty())
}

pub struct Parameters {
    added: Vec<Parameter>,
    documented: Vec<Argument>,
}

impl Parameters {
    /// The model sees `name`, and the doc comment uses `rust_name`.
    pub fn add<T: Described>(&mut self, name: &'static str, rust_name: &str) -> &mut Parameter {
        self.push(name, rust_name, T::schema)
    }

    /// The part of [`add`](Self::add) that is compiled once for all types.
    fn push(&mut self, name: &'static str, rust_name: &str, schema: SchemaFn) -> &mut Parameter {
        let mut parameter = Parameter::new(name, schema);
        if let Some(text) = text_for(rust_name, &self.documented) {
            parameter.with("description", text);
        }
        let position = self.added.len();
        self.added.push(parameter);
        &mut self.added[position]
    }
}
