//! The items that the attributes emit. They are only glue, and behaviour is ordinary code in `tool-core`.

pub mod context;
mod handler;
mod schema;

use darling::util::Override;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Ident, Path, Visibility, parse_quote};

use self::context::Context;
use crate::checks::NEEDS_TOOLBOX;
use crate::items::Function;
use crate::model::{Parameter, Tool, Toolbox};
use crate::syntax::{elide_lifetimes, is_literal, is_nameable, placed_at, string_literal};

pub fn function(function: &Function, tool: &Tool) -> TokenStream {
    let ident = &tool.signature.ident;
    let krate = tool.options.krate.as_ref();
    let prelude = prelude(krate);
    let entry = entry(tool, &quote!(#ident), &quote!(__tool::Arc::new(())));
    let body = quote!(#prelude #entry);
    let context = Context::of([tool]);
    let items = entry_items(ident, &function.visibility, krate, &context, &body);
    let placement = assert_outside_impl(ident);
    quote!(#function #items #placement)
}

/// Names the fix for an associated function without `Self`, which the macro cannot tell from a free one.
///
/// A constant of an `impl` block is not in scope by its bare name, so there the pattern is a variable and matches.
fn assert_outside_impl(function: &Ident) -> TokenStream {
    let name = format_ident!("__outside_impl_{}", function, span = Span::call_site());
    let allowed_lints = allowed_lints();
    quote! {
        #allowed_lints
        #[allow(non_upper_case_globals, irrefutable_let_patterns)]
        const #name: bool = {
            const _: () = if let #name = true { ::core::panic!(#NEEDS_TOOLBOX) };
            false
        };
    }
}

/// Each method's entry is a function of its own, so that after an edit rustc checks only the one that changed.
pub fn toolbox(toolbox: &Toolbox) -> TokenStream {
    let krate = crate_path(toolbox.crate_path());
    let owner = if let Some((path, _)) = &toolbox.block.trait_ {
        quote!(<Self as #path>)
    } else {
        quote!(Self)
    };
    let mut entries = TokenStream::new();
    let mut listed = TokenStream::new();
    for tool in &toolbox.tools {
        let ident = &tool.signature.ident;
        let name = format_ident!(
            "__{}_{}",
            list_name(toolbox),
            ident,
            span = Span::call_site()
        );
        let cfgs = &tool.cfgs;
        let Context { generics, ty } = Context::of([tool]);
        let entry = entry(
            tool,
            &quote!(#owner::#ident),
            &quote!(__tool::Arc::clone(self)),
        );
        let function = quote! {
            #(#cfgs)*
            fn #name #generics(self: &__tool::Arc<Self>) -> #krate::Tool<#ty> {
                #entry
            }
        };
        entries.extend(placed_at(ident.span(), function));
        // If the method's context does not fit the others', the error points at its name.
        listed.extend(quote_spanned!(ident.span()=> #(#cfgs)* Self::#name,));
    }
    let body = quote!(__tool::entries(self, &[#listed]));
    toolbox_items(toolbox, &entries, &body)
}

/// `function::tool()` with this body.
pub fn entry_items(
    ident: &Ident,
    visibility: &Visibility,
    krate: Option<&Path>,
    context: &Context,
    body: &TokenStream,
) -> TokenStream {
    // With the user's own tokens at their start, lints would take these items for the user's.
    let visibility = match visibility {
        Visibility::Public(_) => quote!(pub),
        Visibility::Restricted(restricted) => {
            let (keyword, path) = (&restricted.in_token, &restricted.path);
            quote!(pub(#keyword #path))
        }
        Visibility::Inherited => quote!(),
    };
    let krate = crate_path(krate);
    let Context { generics, ty } = context;
    let allowed_lints = allowed_lints();
    // A braced struct lives in the type namespace alone, so it can share the function's name.
    quote! {
        #[doc(hidden)]
        #[allow(non_camel_case_types)]
        #visibility struct #ident {}

        impl #ident {
            /// The dispatch entry of this tool.
            #[must_use]
            #allowed_lints
            #visibility fn tool #generics() -> #krate::Tool<#ty> {
                #body
            }
        }
    }
}

/// The `impl` block, and another with these entries and the method `tools()` with this body.
pub fn toolbox_items(toolbox: &Toolbox, entries: &TokenStream, body: &TokenStream) -> TokenStream {
    let block = &toolbox.block;
    let self_type = &block.self_ty;
    let krate = crate_path(toolbox.crate_path());
    let mut block_generics = block.generics.clone();
    let is_shareable = parse_quote!(Self: #krate::MaybeSend + #krate::MaybeSync + 'static);
    block_generics
        .make_where_clause()
        .predicates
        .push(is_shareable);
    let (impl_generics, _, where_clause) = block_generics.split_for_impl();
    let name = list_name(toolbox);
    let Context { generics, ty } = Context::of(&toolbox.tools);
    let allowed_lints = allowed_lints();
    let prelude = prelude(toolbox.crate_path());
    quote! {
        #block

        #allowed_lints
        const _: () = {
            #prelude

            impl #impl_generics #self_type #where_clause {
                #entries

                /// The dispatch entries of this block's tools, which share this instance.
                #[must_use]
                pub fn #name #generics(self: &__tool::Arc<Self>) -> __tool::Vec<#krate::Tool<#ty>> {
                    #body
                }
            }
        };
    }
}

fn list_name(toolbox: &Toolbox) -> Ident {
    let name = toolbox.options.name.clone();
    name.unwrap_or_else(|| Ident::new("tools", Span::call_site()))
}

/// `dead_code` is not among them, since allowing it would count as a use of the user's function.
fn allowed_lints() -> TokenStream {
    quote! {
        #[allow(
            deprecated, non_snake_case, private_bounds, private_interfaces, unreachable_code, unused_braces,
            unused_imports, unused_mut, unused_parens, unused_qualifications, unused_variables,
            clippy::all, clippy::pedantic, clippy::nursery
        )]
    }
}

fn crate_path(given: Option<&Path>) -> TokenStream {
    given.map_or_else(|| quote!(::tool_core), ToTokens::to_token_stream)
}

fn prelude(krate: Option<&Path>) -> TokenStream {
    let krate = crate_path(krate);
    quote! {
        use #krate::__private as __tool;
        use #krate::__private::specializations::*;
    }
}

/// An expression of type `Tool<_>`. `instance` is the `Arc` that a method's `self` comes from.
fn entry(tool: &Tool, callee: &TokenStream, instance: &TokenStream) -> TokenStream {
    let name = match &tool.options.name {
        Some(name) => quote!(&(#name)),
        None => tool.literal_name().into_token_stream(),
    };
    let description = if let Some(description) = &tool.options.description {
        quote!(__tool::Some(&(#description)))
    } else {
        quote!(__tool::None)
    };
    let doc_comment = tool.doc_comment.clone().unwrap_or_else(|| quote!(""));
    let options = options(tool);
    let output = schema::output(tool);
    let parameters = schema::parameters(tool);
    let title = tool.options.title.iter();
    let destructive = tool.options.destructive.iter();
    let examples = &tool.options.examples;
    let into_tool = if tool.context_type().is_some() {
        let context = Context::of([tool]).ty;
        quote!(with_context::<_, #context>)
    } else {
        quote!(without_context)
    };
    let start = handler::start(tool, callee);
    quote! {
        __tool::Declaration {
            name: #name,
            description: #description,
            doc_comment: #doc_comment,
            options: #options,
            output: #output,
            parameters: #parameters,
        }
        .#into_tool(#instance, #start)
        #(.titled(#title))*
        #(.destructive(#destructive))*
        #(.example(#examples))*
    }
}

/// An expression that says whether a call of the function gives a future: `Later` or `Now`.
fn timing(tool: &Tool) -> TokenStream {
    if tool.is_async() {
        return quote!(__tool::Later);
    }
    let Some(output) = tool.return_type().filter(|output| is_nameable(output)) else {
        return quote!(__tool::Now);
    };
    let output = elide_lifetimes(output);
    quote!((&&__tool::TypeOf::<#output>::NEW).__tool_timing())
}

fn options(tool: &Tool) -> TokenStream {
    let options = &tool.options;
    let switches = [
        (quote!(read_only), options.read_only),
        (quote!(idempotent), options.idempotent),
        (quote!(confirm), options.confirm),
        (quote!(once), options.once),
        (quote!(ends_run), options.ends_run),
        (quote!(strict), options.strict),
        (quote!(show_errors), options.show_errors),
    ];
    let mut fields = Vec::new();
    for (field, given) in switches {
        if let Some(is_on) = given {
            fields.push(quote!(#field: #is_on));
        }
    }
    let timing = timing(tool);
    if let Some(timeout) = &options.timeout {
        // If the function cannot be stopped, the error points at the option.
        let span = timeout.original.path().span();
        let assertion = quote_spanned! {span=>
            let __tool_timing = #timing;
            __tool::Stoppable::can_stop(__tool_timing);
        };
        let timeout = &timeout.parsed;
        fields.push(quote!(timeout: { #assertion __tool::Some(#timeout) }));
    }
    quote! {
        __tool::Options {
            #(#fields,)*
            blocking: #timing.is_blocking(),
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
