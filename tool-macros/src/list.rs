//! `tools![..]`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Expr, Path, Token};

pub type List = Punctuated<Item, Token![,]>;

pub enum Item {
    /// The name of a `#[tool]` function.
    Function(Path),
    /// `..EXPR`, for any other tools.
    Spread(Box<Expr>),
}

impl Parse for Item {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        if input.parse::<Option<Token![..]>>()?.is_some() {
            return input.parse().map(Self::Spread);
        }
        let function = input.parse()?;
        if !input.is_empty() && !input.peek(Token![,]) {
            let message =
                "expected the name of a `#[tool]` function; write `..` before any other tools";
            return Err(input.error(message));
        }
        Ok(Self::Function(function))
    }
}

pub fn expand(list: &List) -> TokenStream {
    let statements = list.iter().map(|item| match item {
        Item::Function(function) => {
            let tool = quote_spanned!(function.span()=> #function::tool());
            quote!(__tool_list.push(#tool);)
        }
        Item::Spread(tools) => quote!(::core::iter::Extend::extend(&mut __tool_list, #tools);),
    });
    quote! {{
        #[allow(unused_mut)]
        let mut __tool_list = ::std::vec::Vec::new();
        #(#statements)*
        __tool_list
    }}
}
