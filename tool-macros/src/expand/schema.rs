//! The code that describes a tool's parameters and its result.

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Ident, LitInt, Meta};

use super::{default_fn, timing};
use crate::attributes::{ArgOptions, Value, doc_text};
use crate::model::{Parameter, Source, Tool};
use crate::syntax::{elide_lifetimes, future_output, is_nameable};

/// The closure that adds each of the model's parameters to the schema.
pub fn parameters(tool: &Tool) -> TokenStream {
    let statements = tool.parameters_from(Source::Model).map(parameter);
    let parameters = tool.parameters.iter();
    let hidden = parameters.filter(|parameter| parameter.source != Source::Model);
    let hidden = hidden.map(Parameter::rust_name);
    quote!(|__tool_parameters| { #(#statements)* #(__tool_parameters.hide(#hidden);)* })
}

/// An expression of type `Output`.
pub fn output(tool: &Tool) -> TokenStream {
    let output = tool.return_type().map(|ty| future_output(ty).unwrap_or(ty));
    let Some(output) = output.filter(|output| is_nameable(output)) else {
        return quote!(__tool::Output::UNKNOWN);
    };
    let output = elide_lifetimes(output);
    let mut type_of = quote!(__tool::TypeOf::<#output>::NEW);
    if !tool.is_async() {
        let timing = timing(tool);
        type_of = quote!(#timing.output_type(#type_of));
    }
    quote!((&&&&(&&#type_of).__tool_shape().result_type(#type_of)).__tool_output())
}

fn parameter(parameter: &Parameter) -> TokenStream {
    let name = parameter.name();
    let rust_name = parameter.rust_name();
    let ty = elide_lifetimes(&parameter.input.ty);
    let assertions = assert_constraints_fit(&parameter.options, &ty);

    let mut calls =
        vec![quote!(serializable((&&__tool::TypeOf::<#ty>::NEW).__tool_writer().is_some()))];
    if let Some(description) = doc_text(&parameter.attributes) {
        calls.push(quote!(with("description", #description)));
    }
    calls.extend(constraints(&parameter.options));
    if let Some(default) = default_fn(parameter) {
        calls.push(quote!(default((&&__tool::TypeOf::<#ty>::NEW).__tool_show(#default))));
    }
    if parameter.is_flattened() {
        calls.push(quote!(flatten()));
    }
    quote! {
        #assertions
        __tool_parameters.add::<#ty>(#name, #rust_name) #(.#calls)*;
    }
}

/// The calls that put a parameter's constraints in its schema.
fn constraints(options: &ArgOptions) -> Vec<TokenStream> {
    let mut calls = Vec::new();
    if let Some(range) = &options.range {
        let range = &range.parsed;
        if let Some(min) = range.min.as_ref().map(widened) {
            calls.push(quote!(with("minimum", #min)));
        }
        if let Some(max) = range.max.as_ref().map(widened) {
            calls.push(quote!(with("maximum", #max)));
        }
    }
    if let Some(length) = &options.length {
        let length = &length.parsed;
        let equal = length.equal.as_ref();
        if let Some(min) = length.min.as_ref().or(equal).map(widened) {
            calls.push(quote!(length("min", #min)));
        }
        if let Some(max) = length.max.as_ref().or(equal).map(widened) {
            calls.push(quote!(length("max", #max)));
        }
    }
    if let Some(pattern) = &options.pattern {
        let pattern = &pattern.parsed;
        calls.push(quote!(with("pattern", #pattern)));
    }
    if let Some(format) = &options.format {
        let format = &format.parsed;
        calls.push(quote!(with("format", #format)));
    }
    calls
}

/// Statements that fail to compile, at the option's name, if a constraint is on the wrong kind of type.
fn assert_constraints_fit(options: &ArgOptions, ty: &TokenStream) -> TokenStream {
    let mut assertions = TokenStream::new();
    let mut assert = |function: &str, option: &Meta| {
        let span = option.path().span();
        let function = Ident::new(function, span);
        assertions.extend(quote_spanned! {span=>
            __tool::#function((&&__tool::TypeOf::<#ty>::NEW).__tool_class());
        });
    };
    if let Some(range) = &options.range {
        assert("range", &range.original);
    }
    if let Some(length) = &options.length {
        assert("length", &length.original);
    }
    for option in options.pattern.iter().chain(&options.format) {
        assert("text", &option.original);
    }
    assertions
}

/// An expression made only of unsuffixed integers would be an `i32`, in which `1 << 31` wraps. It becomes an `i128`.
fn widened(bound: &Value) -> TokenStream {
    let tokens = bound.to_token_stream();
    widen_integers(tokens.clone()).unwrap_or(tokens)
}

/// `None` if the tokens hold anything but operators and unsuffixed integers.
fn widen_integers(tokens: TokenStream) -> Option<TokenStream> {
    let mut widened = TokenStream::new();
    for token in tokens {
        match token {
            TokenTree::Punct(operator) => operator.to_tokens(&mut widened),
            TokenTree::Group(group) => {
                let inner = widen_integers(group.stream())?;
                Group::new(group.delimiter(), inner).to_tokens(&mut widened);
            }
            other => {
                let integer: LitInt = syn::parse2(other.into()).ok()?;
                if !integer.suffix().is_empty() {
                    return None;
                }
                let suffixed = format!("{}i128", integer.base10_digits());
                LitInt::new(&suffixed, integer.span()).to_tokens(&mut widened);
            }
        }
    }
    Some(widened)
}
