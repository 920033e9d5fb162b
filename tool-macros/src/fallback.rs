//! What is emitted beside errors.
//!
//! The user's item is kept and the dispatch entry gets a stub, so that code which uses either gives no second error.

use proc_macro2::TokenStream;
use quote::quote;

use crate::errors::Errors;
use crate::expand;
use crate::items::Function;
use crate::model::{Tool, Toolbox};

/// For an attribute on the wrong kind of item, or on one that cannot be parsed.
pub fn unparsed(item: &TokenStream, error: syn::Error) -> TokenStream {
    let error = error.into_compile_error();
    quote!(#error #item)
}

pub fn function(function: &Function, tool: &Tool, errors: &Errors) -> TokenStream {
    // An `impl` block cannot hold the entry's struct.
    if tool.signature.receiver().is_some() {
        return quote!(#errors #function);
    }
    let items = expand::function_items(function, tool, &quote!(::core::unreachable!()));
    quote!(#errors #items)
}

pub fn toolbox(toolbox: &Toolbox, errors: &Errors) -> TokenStream {
    let items = expand::toolbox_items(toolbox, &quote!(::core::unreachable!()));
    quote!(#errors #items)
}
