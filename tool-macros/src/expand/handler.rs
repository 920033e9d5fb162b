//! The code that builds a call's arguments, calls the function, and converts what it returns.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Ident, ReturnType};

use super::default_fn;
use crate::model::{Parameter, Source, Tool};
use crate::syntax::elide_lifetimes;

/// A closure of type `Start`.
pub fn start(tool: &Tool, callee: &TokenStream) -> TokenStream {
    let mut takes = Vec::new();
    let mut required = Vec::new();
    let mut infos = Vec::new();
    let mut arguments = Vec::new();
    if tool.signature.receiver().is_some() {
        arguments.push(quote!(__tool_self));
    }
    for (position, parameter) in tool.parameters.iter().enumerate() {
        let mut local = format_ident!("__tool_{position}");
        match parameter.source {
            Source::Model => {
                takes.push(take(parameter, &local));
                arguments.push(quote!(#local));
                required.push(local);
            }
            Source::Context => arguments.push(quote!(__tool_context)),
            Source::Call => {
                infos.push(quote!(let #local = __tool_call.info();));
                // If the type is not `&CallInfo`, the error points at it.
                let span = parameter.input.ty.span();
                local.set_span(local.span().located_at(span));
                arguments.push(quote_spanned!(span=> &#local));
            }
        }
    }
    let run = run(tool, &quote!(#callee(#(#arguments),*)));
    // Every argument is taken before any is missed, so that the model hears of all its mistakes at once.
    quote! {
        |__tool_self, __tool_arguments, __tool_launch| {
            #(#takes)*
            #(let __tool::Some(#required) = #required else { return __tool::None };)*
            __tool_launch.with(move |__tool_call, __tool_context| {
                #(#infos)*
                #run
            })
        }
    }
}

/// Statements that leave the parameter's value, or `None`, in `local`.
fn take(parameter: &Parameter, local: &Ident) -> TokenStream {
    let ty = elide_lifetimes(&parameter.input.ty);
    let writer = quote!((&&__tool::TypeOf::<#ty>::NEW).__tool_writer());
    let take = if parameter.is_flattened() {
        quote!(take_flattened(__tool_arguments, #writer))
    } else if let Some(default) = default_fn(parameter) {
        quote!(take_or(__tool_arguments, #default, #writer))
    } else {
        quote!(take(__tool_arguments, #writer))
    };
    let mut statements = quote!(let #local = <#ty as __tool::Readable>::#take;);
    if let Some(validate) = &parameter.options.validate {
        // The closure lets a `fn(&str)` check a `String`.
        let closure = quote_spanned!(validate.span()=> |__tool_value| #validate(__tool_value));
        statements.extend(quote!(let #local = __tool_arguments.check(#local, #closure);));
    }
    statements
}

/// Makes the call. A plain function runs at once, which saves boxing a future.
fn run(tool: &Tool, call: &TokenStream) -> TokenStream {
    let name_span = tool.signature.ident.span();
    // If the return type does not fit, the error points at it.
    let output_span = match &tool.signature.output {
        ReturnType::Type(_, output) => output.span(),
        ReturnType::Default => name_span,
    };
    let output = Ident::new("__tool_output", output_span);
    let max_bytes = Ident::new("__tool_max_bytes", output_span);
    let convert = convert(&output, &max_bytes, output_span);
    let read_max_bytes = quote!(let #max_bytes = __tool_call.max_result_bytes;);
    if tool.signature.asyncness.is_some() {
        let mut parameters = tool.parameters.iter();
        // The function borrows its `CallInfo`, and its output may too, so a block has to own that.
        let future = if parameters.any(|parameter| matches!(parameter.source, Source::Call)) {
            quote_spanned!(name_span=> {
                #read_max_bytes
                async move { let #output = #call.await; #convert }
            })
        } else {
            quote!(__tool::Converting::new(#call, __tool_call.max_result_bytes, |#output, #max_bytes| #convert))
        };
        let future = quote_spanned!(name_span=> __tool::Box::pin(#future));
        quote!(__tool::Some(#future))
    } else {
        quote! {
            #read_max_bytes
            let #output = #call;
            let __tool_result = #convert;
            __tool_call.finish(__tool_result)
        }
    }
}

/// An expression of type `Result<Content, ToolError>`.
fn convert(output: &Ident, max_bytes: &Ident, span: Span) -> TokenStream {
    quote_spanned! {span=>
        match (&&__tool::TypeOf::of(&#output)).__tool_shape().split(#output) {
            __tool::Ok(__tool_value) => {
                (&&&__tool::TypeOf::of(&__tool_value)).__tool_value().convert(__tool_value, #max_bytes)
            }
            __tool::Err(__tool_error) => {
                (&&&__tool::TypeOf::of(&__tool_error)).__tool_error().convert(__tool_error)
            }
        }
    }
}
