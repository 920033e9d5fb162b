//! The context type of a dispatch entry.

use proc_macro2::TokenStream;
use quote::quote;

use crate::model::Tool;
use crate::syntax::{is_unsized, rename_lifetimes};

pub struct Context {
    /// What goes after the name of the function that makes the entry.
    pub generics: TokenStream,
    pub ty: TokenStream,
}

impl Context {
    /// The type that one of these tools names. If none does, it is any type that gives each tool its `&dyn Trait`.
    pub fn of<'a>(tools: impl IntoIterator<Item = &'a Tool>) -> Self {
        let mut bounds = Vec::new();
        for context in tools.into_iter().filter_map(Tool::context_type) {
            let ty = rename_lifetimes(context, "static");
            if !is_unsized(context) {
                let generics = quote!();
                return Self { generics, ty };
            }
            bounds.push(quote!(::core::convert::AsRef<#ty> + 'static));
        }
        Self {
            generics: quote!(<__ToolContext: #(#bounds)+*>),
            ty: quote!(__ToolContext),
        }
    }
}
