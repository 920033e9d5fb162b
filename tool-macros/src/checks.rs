//! The mistakes that can be seen without knowing any types. Each message says what to write instead.

use std::collections::HashSet;

use quote::ToTokens;
use syn::{GenericParam, ReceiverKind, Safety, Signature, Type};

use crate::attributes::{ArgOptions, named};
use crate::errors::Errors;
use crate::items::Function;
use crate::model::{Parameter, Source, Tool, Toolbox};
use crate::syntax::{find_word, string_literal, type_name, ungrouped, wrapped_in};
use crate::values;

/// The standard types, besides numbers, that have no named fields.
const WITHOUT_FIELDS: &[&str] = &[
    "BTreeSet", "HashSet", "Option", "PathBuf", "String", "Vec", "VecDeque", "bool", "char", "str",
];

const EMPTY_DESCRIPTION: &str =
    "the description is empty; say what the tool does and when to call it";

pub const NEEDS_TOOLBOX: &str =
    "a method is a tool only in a toolbox; put `#[toolbox]` on its `impl` block";

pub fn function(function: &Function, tool: &Tool, errors: &mut Errors) {
    check_tool(tool, errors);
    if let Some(sign) = function.sign_of_impl_block() {
        errors.add(sign, NEEDS_TOOLBOX);
    }
}

pub fn toolbox(toolbox: &Toolbox, errors: &mut Errors) {
    for tool in &toolbox.tools {
        check_tool(tool, errors);
    }
    check_distinct_tools(&toolbox.tools, errors);
    if toolbox.tools.is_empty() && !toolbox.is_unfinished {
        let message = "this toolbox has no tools; put `#[tool]` on a method";
        errors.add(&toolbox.block.self_ty, message);
    }
}

/// Tools under different `#[cfg]`s may share a name.
fn check_distinct_tools(tools: &[Tool], errors: &mut Errors) {
    let mut seen = HashSet::new();
    for tool in tools {
        if let Some(name) = tool.literal_name()
            && !seen.insert((name.value(), &tool.cfgs))
        {
            let message = format!("two tools are named `{}`; rename one", name.value());
            errors.add(name, message);
        }
    }
}

fn check_tool(tool: &Tool, errors: &mut Errors) {
    check_name(tool, errors);
    check_description(tool, errors);
    check_signature(&tool.signature, errors);
    for parameter in &tool.parameters {
        errors.handle(check_parameter(parameter));
        check_flatten(parameter, errors);
        check_rename(&parameter.options, errors);
        values::check(parameter, errors);
    }
    check_one_context(tool, errors);
    check_distinct_names(tool, errors);
}

/// A name must be one that every provider takes.
fn check_name(tool: &Tool, errors: &mut Errors) {
    let Some(name) = tool.literal_name() else {
        return;
    };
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
    let is_described = tool.options.description.is_some() || tool.doc_comment.is_some();
    if !is_described && !tool.has_bad_options {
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
    if let Some(keyword) = find_word("impl", &input.ty) {
        let message =
            "a tool's parameter cannot be `impl Trait`, which has no schema; name a concrete type";
        return refuse(keyword, message);
    }
    if parameter.source != Source::Model {
        return check_application_parameter(parameter);
    }
    if parameter.referent().is_some_and(is_trait_object) {
        let message = "the model cannot send a `dyn Trait`; if it comes from your program, write `#[context]` before it";
        return refuse(&input.ty, message);
    }
    if parameter.is_flattened() && has_no_fields(&input.ty) {
        if let Some(flatten) = &parameter.options.flatten {
            let message = "`flatten` needs a struct, a map or a tagged enum; remove it";
            return refuse(&flatten.original, message);
        }
        let message = "the model needs a name for this parameter; write `name: Type`, and take it apart in the body";
        return refuse(input, message);
    }
    Ok(())
}

fn has_no_fields(ty: &Type) -> bool {
    if let Some(inner) = wrapped_in("Parameters", ty) {
        return has_no_fields(inner);
    }
    match ungrouped(ty) {
        Type::Array(_) | Type::Slice(_) | Type::Tuple(_) => true,
        Type::Reference(reference) => has_no_fields(&reference.elem),
        _ => type_name(ty).is_some_and(|name| {
            WITHOUT_FIELDS.contains(&&*name) || values::width_of(&name).is_some()
        }),
    }
}

fn is_trait_object(ty: &Type) -> bool {
    matches!(ungrouped(ty), Type::TraitObject(_))
}

fn check_application_parameter(parameter: &Parameter) -> syn::Result<()> {
    let attributes = &parameter.attributes;
    let mut marks = attributes
        .iter()
        .filter(|attribute| Source::marked_by(attribute).is_some());
    if let Some(mark) = marks.next() {
        mark.meta.require_path_only()?;
    }
    if let Some(other) = marks.chain(named(attributes, "arg")).next() {
        let message = "this parameter comes from the application, so it takes no other attribute; remove this one";
        return refuse(other, message);
    }
    if parameter.referent().is_none() {
        let message = "this parameter is borrowed from the application; write `&` before its type";
        return refuse(&parameter.input.ty, message);
    }
    Ok(())
}

fn refuse(tokens: impl ToTokens, message: &str) -> syn::Result<()> {
    Err(syn::Error::new_spanned(tokens, message))
}

fn check_flatten(parameter: &Parameter, errors: &mut Errors) {
    let options = &parameter.options;
    let has_field_options = options.rename.is_some()
        || options.range.is_some()
        || options.length.is_some()
        || options.pattern.is_some()
        || options.format.is_some()
        || options.default.is_some();
    if !has_field_options || !parameter.is_flattened() || has_no_fields(&parameter.input.ty) {
        return;
    }
    if let Some(flatten) = &options.flatten {
        let message =
            "`flatten` goes only with `validate`; put the other options on the struct's fields";
        errors.add(&flatten.original, message);
    } else {
        let message = "this parameter is flattened, so it takes only `validate`; put the other options on the struct's fields";
        errors.add(&parameter.input.pat, message);
    }
}

fn check_rename(options: &ArgOptions, errors: &mut Errors) {
    if let Some(name) = &options.rename
        && name.value().is_empty()
    {
        errors.add(name, "the name is empty; write one");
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
        let name = parameter.name();
        if !parameter.is_flattened() && !seen.insert(name.value()) {
            let message = format!("two parameters are named `{}`; rename one", name.value());
            errors.add(name, message);
        }
    }
}
