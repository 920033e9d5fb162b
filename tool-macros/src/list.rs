//! `tools![..]`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::parse::{ParseStream, Parser};
use syn::spanned::Spanned;
use syn::{Expr, Path, Token};

pub fn expand(list: TokenStream) -> syn::Result<TokenStream> {
    let steps = (|input: ParseStream| input.parse_terminated(step, Token![,]))
        .parse2(list)?
        .into_iter();
    Ok(quote! {{
        #[allow(unused_mut)]
        let mut __tool_list = ::std::vec::Vec::new();
        #(#steps)*
        __tool_list
    }})
}

fn step(input: ParseStream) -> syn::Result<TokenStream> {
    if input.parse::<Option<Token![..]>>()?.is_some() {
        let tools: Expr = input.parse()?;
        return Ok(quote!(::core::iter::Extend::extend(&mut __tool_list, #tools);));
    }
    let function: Path = input.parse()?;
    if !input.is_empty() && !input.peek(Token![,]) {
        return Err(input.error(
            "expected the name of a `#[tool]` function; write `..` before any other tools",
        ));
    }
    let tool = quote_spanned!(function.span()=> #function::tool());
    Ok(quote!(__tool_list.push(#tool);))
}
