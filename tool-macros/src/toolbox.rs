//! `#[toolbox]`: a method's attribute cannot see its `impl`, so this one drives the same code for each.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::parse::Parser;
use syn::{Attribute, Ident, ImplItem, ImplItemFn, ItemImpl, LitStr, Meta, Path, parse_quote};

use crate::errors::{Errors, option_name, set_once, unknown_option};
use crate::expand::{context_type, crate_path, entry, prelude};
use crate::function::Tool;
use crate::options::path_value;

/// Replaces the options of a method's `#[tool]`. The attribute itself stays, so that its import is used.
const HANDLED: &str = "__in_toolbox";

pub fn is_handled(options: &TokenStream) -> bool {
    options.to_string() == HANDLED
}

pub fn expand(options: TokenStream, item: &TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let Ok(mut block) = syn::parse2::<ItemImpl>(item.clone()) else {
        let error = syn::Error::new(Span::call_site(), "`#[toolbox]` goes on an `impl` block")
            .into_compile_error();
        return quote!(#error #item);
    };
    let (mut name, mut krate) = (None::<Ident>, None::<Path>);
    let parser = syn::meta::parser(|meta| match option_name(&meta).as_str() {
        "name" => set_once(&mut name, &meta, meta.value()?.parse::<LitStr>()?.parse()?),
        "crate" => set_once(&mut krate, &meta, path_value(&meta)?),
        _ => Err(unknown_option(&meta, "`name` or `crate`")),
    });
    errors.keep(parser.parse2(options));

    let methods = block.items.iter_mut().filter_map(|item| {
        if let ImplItem::Fn(method) = item {
            Some(method)
        } else {
            None
        }
    });
    let tools: Vec<_> = methods
        .filter_map(|method| extract(method, &mut errors))
        .collect();
    if tools.is_empty() {
        errors.add(
            &block.self_ty,
            "this toolbox has no tools; put `#[tool]` on a method",
        );
    }

    let krate = crate_path(krate.as_ref().or_else(|| {
        tools
            .iter()
            .find_map(|(tool, _)| tool.options.krate.as_ref())
    }));
    let owner = block
        .trait_
        .as_ref()
        .map_or_else(|| quote!(Self), |(path, _)| quote!(<Self as #path>));
    let pushes = tools
        .iter()
        .filter(|_| errors.count() == 0)
        .map(|(tool, cfgs)| {
            let ident = &tool.ident;
            let entry = entry(
                tool,
                &quote!(#owner::#ident),
                &quote!(__tool::Arc::clone(self)),
            );
            quote!(#(#cfgs)* __tool_list.push(#entry);)
        });
    let pushes: TokenStream = pushes.collect();
    let (generics, context) = context_type(tools.iter().find_map(|(tool, _)| tool.context()));
    let (impl_generics, _, where_clause) = block.generics.split_for_impl();
    let (self_ty, prelude, errors) = (&block.self_ty, prelude(&krate), errors.into_tokens());
    let name = name.unwrap_or_else(|| Ident::new("tools", Span::call_site()));
    quote! {
        #errors
        #block

        impl #impl_generics #self_ty #where_clause {
            /// The dispatch entries of this block's tools, which share this instance.
            #[must_use]
            #[allow(deprecated, unused, private_interfaces, unused_qualifications, clippy::all, clippy::pedantic, clippy::nursery)]
            pub fn #name #generics(self: &#krate::__private::Arc<Self>) -> #krate::__private::Vec<#krate::Tool<#context>>
            where
                Self: #krate::MaybeSend + #krate::MaybeSync + 'static,
            {
                #prelude
                let mut __tool_list = __tool::Vec::new();
                #pushes
                __tool_list
            }
        }
    }
}

/// The method's tool and its `#[cfg]` attributes, if it has `#[tool]`.
fn extract(method: &mut ImplItemFn, errors: &mut Errors) -> Option<(Tool, Vec<Attribute>)> {
    let is_tool = |attribute: &&mut Attribute| {
        attribute
            .path()
            .segments
            .last()
            .is_some_and(|last| last.ident == "tool")
    };
    let attribute = method.attrs.iter_mut().find(is_tool)?;
    let options = if let Meta::List(list) = &attribute.meta {
        list.tokens.clone()
    } else {
        TokenStream::new()
    };
    let (path, handled) = (attribute.path(), Ident::new(HANDLED, Span::call_site()));
    attribute.meta = parse_quote!(#path(#handled));
    let tool = Tool::extract(options, &method.attrs, &mut method.sig, errors);
    let cfgs = method
        .attrs
        .iter()
        .filter(|attribute| attribute.path().is_ident("cfg"))
        .cloned()
        .collect();
    method.attrs.push(crate::function::allowed_lints());
    Some((tool, cfgs))
}
