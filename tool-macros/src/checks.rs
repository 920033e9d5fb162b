//! The mistakes that can be seen without knowing any types. Each message says what to write instead.

use std::collections::HashSet;

use quote::ToTokens;
use syn::{GenericParam, ReceiverKind, Safety, Signature, Type};

use crate::attributes::{ArgOptions, Value, named};
use crate::errors::Errors;
use crate::model::{Parameter, Source, Tool, Toolbox};
use crate::syntax::{find_impl, is_unsized, string_literal, ungrouped};

pub const EMPTY_DESCRIPTION: &str =
    "the description is empty; say what the tool does and when to call it";

pub fn function(tool: &Tool, errors: &mut Errors) {
    check_tool(tool, errors);
    if let Some(receiver) = tool.signature.receiver() {
        let message = "a method is a tool only in a toolbox; put `#[toolbox]` on its `impl` block";
        errors.add(receiver, message);
    }
}

pub fn toolbox(toolbox: &Toolbox, errors: &mut Errors) {
    for tool in &toolbox.tools {
        check_tool(tool, errors);
    }
    if toolbox.tools.is_empty() {
        let message = "this toolbox has no tools; put `#[tool]` on a method";
        errors.add(&toolbox.block.self_ty, message);
    }
}

fn check_tool(tool: &Tool, errors: &mut Errors) {
    check_name(tool, errors);
    check_description(tool, errors);
    check_timeout(tool, errors);
    check_signature(&tool.signature, errors);
    for parameter in &tool.parameters {
        errors.handle(check_parameter(parameter));
        check_flatten(&parameter.options, errors);
        check_rename(&parameter.options, errors);
        check_bounds(&parameter.options, errors);
        check_pattern(&parameter.options, errors);
    }
    check_one_context(tool, errors);
    check_distinct_names(tool, errors);
}

/// A name must be one that every provider takes.
fn check_name(tool: &Tool, errors: &mut Errors) {
    let name = tool.name();
    let text = name.value();
    let is_legal_char = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    let is_legal = text.len() <= 64
        && text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text.chars().all(is_legal_char);
    if !is_legal {
        let message = "a tool's name has 1 to 64 ASCII letters, digits, `_` or `-`, and starts with a letter or `_`; \
                       choose one with `name = \"..\"`";
        errors.add(name, message);
    }
}

fn check_description(tool: &Tool, errors: &mut Errors) {
    // A bad option may be a misspelt description, and that is already reported.
    if tool.description.is_none() && !tool.has_bad_options {
        let message = "the model needs a description; write `#[tool(description = \"..\")]`, or a doc comment";
        errors.add(&tool.signature.ident, message);
    }
    if let Some(description) = &tool.options.description
        && let Some(literal) = string_literal(&description.0)
        && literal.value().trim().is_empty()
    {
        errors.add(literal, EMPTY_DESCRIPTION);
    }
}

fn check_timeout(tool: &Tool, errors: &mut Errors) {
    if let Some(timeout) = &tool.options.timeout
        && tool.signature.asyncness.is_none()
    {
        let message = "`timeout` cannot stop a plain `fn`; write `async fn` and await the blocking work on another \
                       thread, as with `tokio::task::spawn_blocking`, or remove `timeout`";
        errors.add(timeout.original.path(), message);
    }
}

fn check_signature(signature: &Signature, errors: &mut Errors) {
    let mut generics = signature.generics.params.iter();
    if let Some(generic) = generics.find(|generic| !matches!(generic, GenericParam::Lifetime(_))) {
        let message = "a tool cannot be generic, since it has one schema; name a concrete type";
        errors.add(generic, message);
    }
    if let Safety::Unsafe(keyword) = &signature.safety {
        let message = "a tool cannot be `unsafe`, since a model calls it; check the conditions in a safe function";
        errors.add(keyword, message);
    }
    if let Some(receiver) = signature.receiver()
        && !matches!(receiver.kind, ReceiverKind::Reference(_, _, None))
    {
        let message = "calls share the instance; take `&self`, and keep what changes in a `Mutex` or an atomic";
        errors.add(receiver, message);
    }
}

/// Gives only the first mistake in a parameter's form, since mending it often mends the next.
fn check_parameter(parameter: &Parameter) -> syn::Result<()> {
    let input = &parameter.input;
    if let Some(cfg) = named(&input.attrs, "cfg").next() {
        let message =
            "`#[cfg]` on a tool's parameter is not supported; put it on the whole function";
        return refuse(cfg, message);
    }
    if let Type::Reference(reference) = ungrouped(&input.ty)
        && reference.mutability.is_some()
    {
        let message = "a tool cannot take `&mut`; take the value, or for shared state a `#[context]` that holds a `Mutex`";
        return refuse(&input.ty, message);
    }
    if let Some(keyword) = find_impl(&input.ty) {
        let message =
            "a tool's parameter cannot be `impl Trait`, which has no schema; name a concrete type";
        return refuse(keyword, message);
    }
    if parameter.source != Source::Model {
        return check_host_parameter(parameter);
    }
    if parameter.name().is_none() {
        let message = "the model needs a name for this parameter; write `name: Type`, and take it apart in the body";
        return refuse(&input.pat, message);
    }
    Ok(())
}

fn check_host_parameter(parameter: &Parameter) -> syn::Result<()> {
    let attributes = &parameter.attributes;
    let mut marks = attributes
        .iter()
        .filter(|attribute| Source::marked_by(attribute).is_some());
    if let Some(mark) = marks.next() {
        mark.meta.require_path_only()?;
    }
    if let Some(other) = marks.chain(named(attributes, "arg")).next() {
        let message =
            "this parameter comes from the host, so it takes no other attribute; remove this one";
        return refuse(other, message);
    }
    let Some(referent) = parameter.referent() else {
        let message = "this parameter is borrowed from the host; write `&` before its type";
        return refuse(&parameter.input.ty, message);
    };
    if parameter.source == Source::Context && is_unsized(referent) {
        let message = "a context has a known size; put this in a `Box` or an `Arc`, or in a struct of your own";
        return refuse(referent, message);
    }
    Ok(())
}

fn refuse(tokens: impl ToTokens, message: &str) -> syn::Result<()> {
    Err(syn::Error::new_spanned(tokens, message))
}

fn check_flatten(options: &ArgOptions, errors: &mut Errors) {
    let has_field_options = options.rename.is_some()
        || options.range.is_some()
        || options.length.is_some()
        || options.pattern.is_some()
        || options.format.is_some()
        || options.default.is_some();
    if let Some(flatten) = &options.flatten
        && has_field_options
    {
        let message =
            "`flatten` goes only with `validate`; put the other options on the struct's fields";
        errors.add(&flatten.original, message);
    }
}

fn check_rename(options: &ArgOptions, errors: &mut Errors) {
    if let Some(name) = &options.rename
        && name.value().is_empty()
    {
        errors.add(name, "the name is empty; write one");
    }
}

fn check_bounds(options: &ArgOptions, errors: &mut Errors) {
    if let Some(range) = &options.range {
        let range = &range.parsed;
        check_order(range.min.as_ref(), range.max.as_ref(), errors);
    }
    if let Some(written) = &options.length {
        let length = &written.parsed;
        check_order(length.min.as_ref(), length.max.as_ref(), errors);
        if length.equal.is_some() && (length.min.is_some() || length.max.is_some()) {
            let message = "`equal` sets both bounds; remove it, or `min` and `max`";
            errors.add(&written.original, message);
        }
    }
}

/// Only literals can be compared here. Constants are compared when the tool is registered.
fn check_order(min: Option<&Value>, max: Option<&Value>, errors: &mut Errors) {
    if let Some(lowest) = min.and_then(literal_number)
        && let Some(highest) = max.and_then(literal_number)
        && lowest > highest
    {
        errors.add(min, "`min` is above `max`, so no value fits; swap them");
    }
}

fn literal_number(expr: &Value) -> Option<f64> {
    let text = expr.to_token_stream().to_string();
    text.replace([' ', '_'], "").parse().ok()
}

fn check_pattern(options: &ArgOptions, errors: &mut Errors) {
    let Some(pattern) = &options.pattern else {
        return;
    };
    let Some(literal) = string_literal(&pattern.parsed.0) else {
        return;
    };
    if let Some(why) = pattern_mistake(&literal.value()) {
        let message =
            format!("this pattern cannot be enforced: {why}; rewrite it, or use `validate`");
        errors.add(literal, message);
    }
}

/// A mistake that is certain. The parser also refuses spellings of ECMA-262 that the library translates, so whatever
/// else it finds is left for when the tool is registered.
fn pattern_mistake(source: &str) -> Option<String> {
    use regex_syntax::ast::ErrorKind;

    let error = regex_syntax::ast::parse::Parser::new()
        .parse(source)
        .err()?;
    let starts_with_look_ahead = source.starts_with("^(?=") || source.starts_with("^(?!");
    match error.kind() {
        ErrorKind::UnsupportedLookAround if !starts_with_look_ahead => {
            Some("look-around is not supported".into())
        }
        ErrorKind::UnsupportedBackreference if !source.contains(r"\0") => {
            Some(error.kind().to_string())
        }
        ErrorKind::ClassUnclosed if !source.contains(']') => Some(error.kind().to_string()),
        ErrorKind::ClassRangeInvalid
        | ErrorKind::GroupUnclosed
        | ErrorKind::GroupUnopened
        | ErrorKind::RepetitionCountInvalid => Some(error.kind().to_string()),
        _ => None,
    }
}

fn check_one_context(tool: &Tool, errors: &mut Errors) {
    for extra in tool.parameters_from(Source::Context).skip(1) {
        let message = "a tool has one `#[context]`; put everything that it needs in one struct";
        errors.add(extra.referent().unwrap_or(&extra.input.ty), message);
    }
}

fn check_distinct_names(tool: &Tool, errors: &mut Errors) {
    let mut seen = HashSet::new();
    for parameter in tool.parameters_from(Source::Model) {
        if !parameter.is_flattened()
            && let Some(name) = parameter.name()
            && !seen.insert(name.value())
        {
            let message = format!("two parameters are named `{}`; rename one", name.value());
            errors.add(name, message);
        }
    }
}
