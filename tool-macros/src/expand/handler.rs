//! The code that builds a call's arguments, calls the function, and converts what it returns.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::Ident;
use syn::spanned::Spanned;

use super::{default_fn, timing};
use crate::model::{Parameter, Source, Tool};
use crate::syntax::{elide_lifetimes, is_unsized, rename_lifetimes};

/// A closure of type `Start`.
pub fn start(tool: &Tool, callee: &TokenStream) -> TokenStream {
    let mut takes = Vec::new();
    let mut required = Vec::new();
    let mut borrows = Vec::new();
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
            Source::Context if parameter.referent().is_some_and(is_unsized) => {
                let ty = rename_lifetimes(parameter.referent(), "static");
                borrows.push(quote!(let #local = __tool::AsRef::<#ty>::as_ref(__tool_context);));
                arguments.push(quote!(#local));
            }
            Source::Context => arguments.push(quote!(__tool_context)),
            Source::Call => {
                borrows.push(quote!(let #local = __tool_call.info();));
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
                #(#borrows)*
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

/// Makes the call, and gives its future or its result.
fn run(tool: &Tool, call: &TokenStream) -> TokenStream {
    let name_span = tool.signature.ident.span();
    // If the return type does not fit, the error points at it.
    let output_span = tool.return_type().map_or(name_span, Spanned::span);
    let convert = convert(tool, output_span);
    let timing = timing(tool);
    let strategy = Ident::new("__tool_timing", output_span);
    let arguments = quote!(#call, __tool_max_bytes, #convert);
    let mut future = quote_spanned!(output_span=> #strategy.start(#arguments));
    // The function borrows its `CallInfo`, and its output may too, so a block has to own that.
    if tool.parameters_from(Source::Call).next().is_some() {
        future = quote_spanned!(name_span=> async move { #future.await });
    }
    // Only where the future is boxed in the glue does rustc say which `await` makes it not `Send`.
    let finish = if tool.is_async() {
        let boxed = quote_spanned!(name_span=> __tool::Box::pin(#future));
        quote!(__tool::Some(#boxed))
    } else {
        let invocation = quote!(__tool_call);
        quote_spanned!(output_span=> __tool::Drives::drive(#strategy, #future, #invocation))
    };
    quote! {
        let #strategy = #timing;
        let __tool_max_bytes = __tool_call.max_result_bytes;
        #finish
    }
}

/// A closure from the function's output to a `Result<Content, ToolError>`.
fn convert(tool: &Tool, span: Span) -> TokenStream {
    let shows_errors = tool.options.show_errors.unwrap_or(false);
    let body = quote_spanned! {span=>
        match (&&__tool::TypeOf::of(&__tool_output)).__tool_shape().split(__tool_output) {
            __tool::Ok(__tool_value) => {
                let __tool_strategy = (&&&__tool::TypeOf::of(&__tool_value)).__tool_value();
                __tool::Converts::convert(__tool_strategy, __tool_value, __tool_room, #shows_errors)
            }
            __tool::Err(__tool_error) => {
                use __tool::NothingAttached as _;
                __tool::Err(__tool::Reports::report(
                    (&&&&&__tool::TypeOf::of(&__tool_error)).__tool_error(),
                    __tool_error.downcast_ref::<__tool::ToolError>().cloned(),
                    __tool_error,
                    #shows_errors,
                ))
            }
        }
    };
    let parameters = quote_spanned!(span=> __tool_output, __tool_room);
    quote!(|#parameters| #body)
}
