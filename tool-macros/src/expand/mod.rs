//! The items that the attributes emit. They are only glue, and behaviour is ordinary code in `tool-core`.

mod handler;
mod schema;

use darling::util::Override;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Ident, Path, Type, Visibility};

use crate::checks::EMPTY_DESCRIPTION;
use crate::items::Function;
use crate::model::{Parameter, Tool, Toolbox};
use crate::syntax::{is_literal, string_literal};

pub fn function(function: &Function, tool: &Tool) -> TokenStream {
    let ident = &tool.signature.ident;
    let prelude = prelude(tool.options.krate.as_ref());
    let assertion = assert_description(tool);
    let entry = entry(tool, &quote!(#ident), &quote!(__tool::Arc::new(())));
    function_items(function, tool, &quote!(#prelude #assertion #entry))
}

pub fn toolbox(toolbox: &Toolbox) -> TokenStream {
    let prelude = prelude(toolbox.crate_path());
    let owner = if let Some((path, _)) = &toolbox.block.trait_ {
        quote!(<Self as #path>)
    } else {
        quote!(Self)
    };
    let pushes = toolbox.tools.iter().map(|tool| {
        let ident = &tool.signature.ident;
        let cfgs = &tool.cfgs;
        let instance = quote!(__tool::Arc::clone(self));
        let entry = entry(tool, &quote!(#owner::#ident), &instance);
        quote!(#(#cfgs)* __tool_list.push(#entry);)
    });
    let body = quote! {
        #prelude
        let mut __tool_list = __tool::Vec::new();
        #(#pushes)*
        __tool_list
    };
    toolbox_items(toolbox, &body)
}

/// The function, and `function::tool()` with this body.
pub fn function_items(function: &Function, tool: &Tool, body: &TokenStream) -> TokenStream {
    let ident = &tool.signature.ident;
    let visibility = match &function.visibility {
        // With a `pub` from the user's `macro_rules!`, lints would ask them to derive `Debug` on the struct.
        Visibility::Public(_) => quote!(pub),
        other => other.to_token_stream(),
    };
    let krate = crate_path(tool.options.krate.as_ref());
    let (generics, context) = context_generics(tool.context_type());
    let allowed_lints = allowed_lints();
    // A braced struct lives in the type namespace alone, so it can share the function's name.
    quote! {
        #function

        #[doc(hidden)]
        #[allow(non_camel_case_types, dead_code)]
        #visibility struct #ident {}

        impl #ident {
            /// The dispatch entry of this tool.
            #[must_use]
            #allowed_lints
            #visibility fn tool #generics() -> #krate::Tool<#context> {
                #body
            }
        }
    }
}

/// The `impl` block, and its method `tools()` with this body.
pub fn toolbox_items(toolbox: &Toolbox, body: &TokenStream) -> TokenStream {
    let block = &toolbox.block;
    let self_type = &block.self_ty;
    let (impl_generics, _, where_clause) = block.generics.split_for_impl();
    let default_name = Ident::new("tools", Span::call_site());
    let name = toolbox.options.name.as_ref().unwrap_or(&default_name);
    let krate = crate_path(toolbox.crate_path());
    let (generics, context) = context_generics(toolbox.context_type());
    let allowed_lints = allowed_lints();
    quote! {
        #block

        impl #impl_generics #self_type #where_clause {
            /// The dispatch entries of this block's tools, which share this instance.
            #[must_use]
            #allowed_lints
            pub fn #name #generics(self: &#krate::__private::Arc<Self>) -> #krate::__private::Vec<#krate::Tool<#context>>
            where
                Self: #krate::MaybeSend + #krate::MaybeSync + 'static,
            {
                #body
            }
        }
    }
}

fn allowed_lints() -> TokenStream {
    quote! {
        #[allow(deprecated, unused, private_interfaces, unused_qualifications, clippy::all, clippy::pedantic, clippy::nursery)]
    }
}

fn crate_path(given: Option<&Path>) -> TokenStream {
    given.map_or_else(|| quote!(::tool_core), ToTokens::to_token_stream)
}

/// The generics of an entry, and its context type. A tool without a context fits every registry, so it is generic.
fn context_generics(context: Option<&Type>) -> (TokenStream, TokenStream) {
    match context {
        Some(context) => (quote!(), quote!(#context)),
        None => (quote!(<__ToolContext>), quote!(__ToolContext)),
    }
}

fn prelude(krate: Option<&Path>) -> TokenStream {
    let krate = crate_path(krate);
    quote! {
        use #krate::__private as __tool;
        use #krate::__private::specializations::*;
    }
}

/// Makes an empty constant a compile error. A method's constant may need `Self`, so that one waits for registration.
fn assert_description(tool: &Tool) -> Option<TokenStream> {
    let description = &tool.options.description.as_ref()?.0;
    if string_literal(description).is_some() {
        return None;
    }
    Some(quote_spanned! {description.span()=>
        const _: () = ::core::assert!(!__tool::is_blank(#description), #EMPTY_DESCRIPTION);
    })
}

/// An expression of type `Tool<_>`. `instance` is the `Arc` that a method's `self` comes from.
fn entry(tool: &Tool, callee: &TokenStream, instance: &TokenStream) -> TokenStream {
    let name = tool.name();
    let description = &tool.description;
    let options = options(tool);
    let parameters = schema::parameters(tool);
    let examples = &tool.options.examples;
    let into_tool = if let Some(context) = tool.context_type() {
        quote!(with_context::<_, #context>)
    } else {
        quote!(without_context)
    };
    let start = handler::start(tool, callee);
    quote! {
        __tool::Declaration {
            name: #name,
            description: #description,
            options: #options,
            parameters: #parameters,
        }
        .#into_tool(#instance, #start)
        #(.example(#examples))*
    }
}

fn options(tool: &Tool) -> TokenStream {
    let options = &tool.options;
    let switches = [
        (quote!(read_only), options.read_only),
        (quote!(idempotent), options.idempotent),
        (quote!(confirm), options.confirm),
        (quote!(once), options.once),
        (quote!(strict), options.strict),
    ];
    let mut fields = Vec::new();
    for (field, given) in switches {
        if let Some(is_on) = given {
            fields.push(quote!(#field: #is_on));
        }
    }
    if let Some(timeout) = &options.timeout {
        let timeout = &timeout.parsed;
        fields.push(quote!(timeout: __tool::Some(#timeout)));
    }
    let blocking = tool.signature.asyncness.is_none();
    let output_schema = schema::output(tool);
    quote! {
        __tool::Options {
            #(#fields,)*
            blocking: #blocking,
            output_schema: #output_schema,
            ..__tool::Options::DEFAULT
        }
    }
}

/// The function that gives a parameter's default, if it has one.
fn default_fn(parameter: &Parameter) -> Option<TokenStream> {
    let default = parameter.options.default.as_ref()?;
    let Override::Explicit(value) = &**default else {
        return Some(quote_spanned!(default.span()=> __tool::Default::default));
    };
    let value = &value.0;
    // The conversions let `"text"` stand for a `String`, and `3` for a `Some(3)`.
    Some(if string_literal(value).is_some() {
        quote_spanned!(value.span()=> || __tool::Into::into(#value))
    } else if is_literal(value) {
        quote_spanned!(value.span()=> || __tool::Literal::into_default(#value))
    } else {
        quote!(|| #value)
    })
}
