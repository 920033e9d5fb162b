//! Checking a function's signature, and the model of a tool that comes of it.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::spanned::Spanned;
use syn::{
    Attribute, FnArg, GenericParam, Ident, LitStr, ReceiverKind, ReturnType, Safety, Signature,
    Visibility,
};

use crate::errors::Errors;
use crate::options::{Options, doc_text, string_literal};
use crate::parameter::Parameter;

/// A function whose body stays tokens, which is cheaper and survives unfinished code.
pub struct Function {
    pub attributes: Vec<Attribute>,
    pub visibility: Visibility,
    pub signature: Signature,
    pub body: TokenStream,
}

impl Parse for Function {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        Ok(Self {
            attributes: input.call(Attribute::parse_outer)?,
            visibility: input.parse()?,
            signature: input.parse()?,
            body: input.parse()?,
        })
    }
}

impl ToTokens for Function {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let Self {
            attributes,
            visibility,
            signature,
            body,
        } = self;
        let allowed = allowed_lints();
        tokens.extend(quote!(#(#attributes)* #allowed #visibility #signature #body));
    }
}

/// A tool's signature is its schema, so advice to change it does not apply.
pub fn allowed_lints() -> Attribute {
    syn::parse_quote!(#[allow(clippy::needless_pass_by_value, clippy::too_many_arguments, clippy::unnecessary_wraps, clippy::unused_async)])
}

pub struct Tool {
    pub options: Options,
    pub ident: Ident,
    pub name: LitStr,
    pub description: TokenStream,
    pub is_async: bool,
    pub has_receiver: bool,
    pub parameters: Vec<Parameter>,
    /// Where to point if the return type does not fit.
    pub output_span: Span,
}

impl Tool {
    /// Strips the signature of our attributes, and adds every mistake to `errors`.
    pub fn extract(
        tokens: TokenStream,
        attributes: &[Attribute],
        signature: &mut Signature,
        errors: &mut Errors,
    ) -> Self {
        let mut options = Options::default();
        let options_are_whole = errors.keep(options.parse(tokens)).is_some();
        let ident = signature.ident.clone();
        let name = options
            .name
            .clone()
            .unwrap_or_else(|| LitStr::new(&ident.unraw().to_string(), ident.span()));
        check_name(&name, errors);
        check_signature(signature, errors);

        let description = options
            .description
            .as_ref()
            .map(ToTokens::to_token_stream)
            .or_else(|| doc_text(attributes));
        if description.is_none() && options_are_whole {
            errors
                .add(&ident, "the model needs a description; write `#[tool(description = \"..\")]`, or a doc comment");
        }
        if let Some(blank) = options
            .description
            .as_ref()
            .and_then(string_literal)
            .filter(|text| text.value().trim().is_empty())
        {
            errors.add(blank, EMPTY_DESCRIPTION);
        }

        let typed = signature.inputs.iter_mut().filter_map(|input| match input {
            FnArg::Typed(typed) => Some(typed),
            FnArg::Receiver(_) => None,
        });
        let parameters: Vec<_> = typed
            .filter_map(|input| Parameter::extract(input, errors))
            .collect();
        check_parameters(&parameters, errors);

        let output_span = if let ReturnType::Type(_, output) = &signature.output {
            output.span()
        } else {
            ident.span()
        };
        let (is_async, has_receiver) = (
            signature.asyncness.is_some(),
            signature.receiver().is_some(),
        );
        let description = description.unwrap_or_default();
        Self {
            options,
            ident,
            name,
            description,
            is_async,
            has_receiver,
            parameters,
            output_span,
        }
    }

    /// The type of the `#[context]` parameter, without its `&`.
    pub fn context(&self) -> Option<&TokenStream> {
        self.parameters.iter().find_map(|parameter| {
            if let Parameter::Context(ty) = parameter {
                Some(ty)
            } else {
                None
            }
        })
    }
}

pub const EMPTY_DESCRIPTION: &str =
    "the description is empty; say what the tool does and when to call it";

/// The rule that fits every provider.
fn check_name(name: &LitStr, errors: &mut Errors) {
    let text = name.value();
    let is_legal = text.len() <= 64
        && text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text
            .bytes()
            .all(|b| b.is_ascii_alphanumeric() || b == b'_' || b == b'-');
    if !is_legal {
        let message = "a tool's name has 1 to 64 ASCII letters, digits, `_` or `-`, and starts with a letter or `_`";
        errors.add(name, format!("{message}; choose one with `name = \"..\"`"));
    }
}

fn check_signature(signature: &Signature, errors: &mut Errors) {
    if let Some(generic) = signature
        .generics
        .params
        .iter()
        .find(|generic| !matches!(generic, GenericParam::Lifetime(_)))
    {
        errors.add(
            generic,
            "a tool cannot be generic, since it has one schema; name a concrete type",
        );
    }
    if let Safety::Unsafe(keyword) = &signature.safety {
        errors
            .add(keyword, "a tool cannot be `unsafe`, since a model calls it; check the conditions in a safe function");
    }
    match signature
        .receiver()
        .map(|receiver| (receiver, &receiver.kind))
    {
        None | Some((_, ReceiverKind::Reference(_, _, None))) => {}
        Some((receiver, _)) => {
            errors.add(
                receiver,
                "calls share the instance; take `&self`, and keep what changes in a `Mutex` or an atomic",
            );
        }
    }
}

fn check_parameters(parameters: &[Parameter], errors: &mut Errors) {
    let (mut names, mut has_context) = (Vec::new(), false);
    for parameter in parameters {
        match parameter {
            Parameter::Context(ty) if std::mem::replace(&mut has_context, true) => {
                errors.add(
                    ty,
                    "a tool has one `#[context]`; put everything that it needs in one struct",
                );
            }
            Parameter::Argument(argument) if argument.flatten.is_none() => {
                let name = argument
                    .name
                    .as_ref()
                    .map(LitStr::value)
                    .unwrap_or_default();
                if names.contains(&name) {
                    errors.add(
                        &argument.name,
                        format!("two parameters are named `{name}`; rename one"),
                    );
                }
                names.push(name);
            }
            _ => {}
        }
    }
}
