//! The glue for one tool. Behaviour is ordinary code in `tool-core`.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, Ident, Path};

use crate::errors::Errors;
use crate::function::{EMPTY_DESCRIPTION, Function, Tool};
use crate::options::string_literal;
use crate::parameter::{Argument, DefaultValue, Parameter, widened};
use crate::toolbox;

pub fn free_function(options: TokenStream, item: TokenStream) -> TokenStream {
    if toolbox::is_handled(&options) {
        return item;
    }
    let mut errors = Errors::default();
    let Ok(mut function) = syn::parse2::<Function>(item.clone()) else {
        let message =
            "`#[tool]` goes on a function; for methods, also put `#[toolbox]` on the `impl` block";
        let error = syn::Error::new(Span::call_site(), message).into_compile_error();
        return quote!(#error #item);
    };
    let tool = Tool::extract(
        options,
        &function.attributes,
        &mut function.signature,
        &mut errors,
    );
    if let Some(receiver) = function.signature.receiver() {
        errors.add(
            receiver,
            "a method is a tool only in a toolbox; put `#[toolbox]` on its `impl` block",
        );
        let errors = errors.into_tokens();
        return quote!(#errors #function);
    }

    let (ident, visibility) = (&tool.ident, &function.visibility);
    let krate = crate_path(tool.options.krate.as_ref());
    let (generics, context) = context_type(tool.context());
    let body = if errors.count() == 0 {
        let (prelude, entry) = (
            prelude(&krate),
            entry(&tool, &quote!(#ident), &quote!(__tool::Arc::new(()))),
        );
        // A literal was checked already. A method's constant may need `Self`, so that waits for registration.
        let check = tool.options.description.iter().filter(|given| string_literal(given).is_none()).map(|given| {
            quote_spanned!(given.span()=> const _: () = ::core::assert!(!__tool::is_blank(#given), #EMPTY_DESCRIPTION);)
        });
        quote!(#prelude #(#check)* #entry)
    } else {
        quote!(::core::unreachable!())
    };
    let errors = errors.into_tokens();
    // A braced struct lives in the type namespace alone, so it can share the function's name.
    quote! {
        #errors
        #function

        #[doc(hidden)]
        #[allow(non_camel_case_types, dead_code)]
        #visibility struct #ident {}

        impl #ident {
            /// The dispatch entry of this tool.
            #[must_use]
            #[allow(deprecated, dead_code, private_interfaces, unused_qualifications, clippy::all, clippy::pedantic, clippy::nursery)]
            #visibility fn tool #generics() -> #krate::Tool<#context> {
                #body
            }
        }
    }
}

pub fn crate_path(given: Option<&Path>) -> TokenStream {
    given.map_or_else(|| quote!(::tool_core), |path| quote!(#path))
}

/// A tool without a context fits every registry, so it is generic.
pub fn context_type(context: Option<&TokenStream>) -> (TokenStream, TokenStream) {
    context.map_or_else(
        || (quote!(<__ToolContext>), quote!(__ToolContext)),
        |ty| (quote!(), ty.clone()),
    )
}

pub fn prelude(krate: &TokenStream) -> TokenStream {
    quote! {
        use #krate::__private as __tool;
        #[allow(unused_imports)]
        use #krate::__private::probes::*;
    }
}

/// An expression of type `Tool<_>`. `instance` is the `Arc` that a method's `self` comes from.
pub fn entry(tool: &Tool, callee: &TokenStream, instance: &TokenStream) -> TokenStream {
    let Tool {
        options,
        name,
        description,
        ..
    } = tool;
    let switches = options
        .switches
        .iter()
        .map(|(switch, is_on)| quote!(#switch: #is_on));
    let timeout = options.timeout.iter();
    let described = tool
        .parameters
        .iter()
        .filter_map(|parameter| match parameter {
            Parameter::Argument(argument) => Some(describe(argument)),
            _ => None,
        });
    let register = tool.context().map_or_else(
        || quote!(plain),
        |context| quote!(contextual::<_, #context>),
    );
    let start = start(tool, callee);
    quote! {
        __tool::Declaration {
            name: #name,
            description: #description,
            manner: __tool::Manner { #(#switches,)* #(timeout: __tool::Some(#timeout),)* ..__tool::Manner::DEFAULT },
            parameters: |__tool_parameters| { #(#described)* },
        }
        .#register(#instance, #start)
    }
}

/// Statements that add one parameter to the schema.
fn describe(argument: &Argument) -> TokenStream {
    let Argument { name, ty, .. } = argument;
    let probe = quote!((&&__tool::Probe::<#ty>::NEW));
    let (mut checks, mut calls) = (Vec::new(), Vec::new());
    let mut check = |function: &str, span: Span| {
        let function = Ident::new(function, span);
        checks.push(
            quote_spanned!(span=> __tool::#function((&&__tool::Probe::<#ty>::NEW).__tool_class());),
        );
    };
    calls.extend(
        argument
            .description
            .iter()
            .map(|text| quote!(with("description", #text))),
    );
    if let Some(range) = &argument.range {
        check("range", range.span);
        calls.extend(
            range
                .min
                .iter()
                .map(widened)
                .map(|min| quote!(with("minimum", #min))),
        );
        calls.extend(
            range
                .max
                .iter()
                .map(widened)
                .map(|max| quote!(with("maximum", #max))),
        );
    }
    if let Some(length) = &argument.length {
        check("length", length.span);
        calls.extend(
            length
                .min
                .iter()
                .map(widened)
                .map(|min| quote!(length("min", #min))),
        );
        calls.extend(
            length
                .max
                .iter()
                .map(widened)
                .map(|max| quote!(length("max", #max))),
        );
    }
    for (keyword, given) in [("pattern", &argument.pattern), ("format", &argument.format)] {
        if let Some((span, value)) = given {
            check("text", *span);
            calls.push(quote!(with(#keyword, #value)));
        }
    }
    calls.extend(
        argument
            .default
            .iter()
            .map(default_fn)
            .map(|default| quote!(default(#probe.__tool_show(#default)))),
    );
    calls.extend(argument.flatten.map(|_| quote!(flatten())));
    quote!(#(#checks)* __tool_parameters.add::<#ty>(#name) #(.#calls)*;)
}

fn default_fn(default: &DefaultValue) -> TokenStream {
    match default {
        DefaultValue::OfType(span) => quote_spanned!(*span=> __tool::Default::default),
        // So that `default = "text"` also works for a `String`.
        DefaultValue::Given(text) if string_literal(text).is_some() => {
            quote_spanned!(text.span()=> || __tool::Into::into(#text))
        }
        DefaultValue::Given(literal @ Expr::Lit(_)) => {
            quote_spanned!(literal.span()=> || __tool::Literal::into_default(#literal))
        }
        DefaultValue::Given(value) => quote!(|| #value),
    }
}

/// The closure that builds the arguments, and then the handler's future.
fn start(tool: &Tool, callee: &TokenStream) -> TokenStream {
    let (mut builds, mut required) = (Vec::new(), vec![format_ident!("__tool_context")]);
    let mut passed: Vec<_> = tool
        .has_receiver
        .then(|| quote!(__tool_self))
        .into_iter()
        .collect();
    for (position, parameter) in tool.parameters.iter().enumerate() {
        let local = format_ident!("__tool_{position}");
        match parameter {
            Parameter::Context(_) => passed.push(quote!(__tool_context)),
            Parameter::Call(span) => {
                builds.push(quote!(let #local = __tool_call.info();));
                let mut local = local.clone();
                local.set_span(local.span().located_at(*span));
                passed.push(quote_spanned!(*span=> &#local));
            }
            Parameter::Argument(argument) => {
                builds.push(build(argument, &local));
                passed.push(quote!(#local));
                required.push(local);
            }
        }
    }
    let wait = tool.is_async.then(|| quote!(.await));
    let [output, value, error, max_bytes] = ["output", "value", "error", "max_bytes"]
        .map(|name| format_ident!("__tool_{name}", span = tool.output_span));
    let convert = quote_spanned! {tool.output_span=>
        match (&&__tool::Probe::of(&#output)).__tool_shape().split(#output) {
            __tool::Ok(#value) => (&&&__tool::Probe::of(&#value)).__tool_value().convert(#value, #max_bytes),
            __tool::Err(#error) => (&&&__tool::Probe::of(&#error)).__tool_error().convert(#error),
        }
    };
    let run = quote!(let #output = #callee(#(#passed),*) #wait; #convert);
    let future = quote_spanned!(tool.ident.span()=> __tool::Box::pin(async move { #run }));
    quote! {
        |__tool_self, __tool_call, __tool_context| {
            #(#builds)*
            #(let __tool::Some(#required) = #required else { return __tool::None };)*
            let #max_bytes = __tool_call.max_result_bytes;
            __tool::Some(#future)
        }
    }
}

/// Statements that leave the parameter's value, or `None`, in `local`.
fn build(argument: &Argument, local: &Ident) -> TokenStream {
    let ty = &argument.ty;
    let take = match (&argument.default, argument.flatten) {
        (_, Some(_)) => quote!(take_flattened(__tool_call)),
        (Some(default), _) => {
            let default = default_fn(default);
            quote!(take_or(__tool_call, #default))
        }
        _ => quote!(take(__tool_call)),
    };
    // A closure, so that a `fn(&str)` can check a `String`.
    let validate = argument.validate.iter().map(|validate| {
        let closure = quote_spanned!(validate.span()=> |__tool_value| #validate(__tool_value));
        quote!(let #local = __tool_call.arguments.check(#local, #closure);)
    });
    quote!(let #local = <#ty as __tool::Readable>::#take; #(#validate)*)
}
