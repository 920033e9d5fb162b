//! What is emitted beside errors.
//!
//! The user's item is kept and the dispatch entry gets a stub, so that code which uses either gives no second error.

use proc_macro2::TokenStream;
use quote::quote;

use crate::attributes::ToolOptions;
use crate::errors::Errors;
use crate::expand;
use crate::expand::context::Context;
use crate::items::{Function, Unfinished};
use crate::model::{Tool, Toolbox};
use crate::syntax::find_word;

/// For an attribute on the wrong kind of item, or on one that cannot be parsed.
pub fn unparsed(item: &TokenStream, error: syn::Error) -> TokenStream {
    let error = error.into_compile_error();
    quote!(#error #item)
}

pub fn function(function: &Function, tool: &Tool, errors: &Errors) -> TokenStream {
    // An `impl` block cannot hold the entry's struct.
    if function.sign_of_impl_block().is_some() {
        return quote!(#errors #function);
    }
    let name = &tool.signature.ident;
    let krate = tool.options.krate.as_ref();
    let context = Context::of([tool]);
    let items = expand::entry_items(name, &function.visibility, krate, &context, &stub());
    quote!(#errors #function #items)
}

/// No error is added to the one that rustc gives for the signature.
pub fn unfinished(function: &Unfinished, options: TokenStream) -> TokenStream {
    if find_word("self", function).is_some() {
        return quote!(#function);
    }
    let krate = ToolOptions::read(options, &mut Errors::default()).krate;
    let Unfinished {
        name, visibility, ..
    } = function;
    let items = expand::entry_items(name, visibility, krate.as_ref(), &Context::of([]), &stub());
    quote!(#function #items)
}

pub fn toolbox(toolbox: &Toolbox, errors: &Errors) -> TokenStream {
    let items = expand::toolbox_items(toolbox, &quote!(), &stub());
    quote!(#errors #items)
}

/// This fails to build if it is ever used, which can happen only if rustc reads a signature that syn does not.
fn stub() -> TokenStream {
    quote!(const { ::core::panic!("a tool's signature cannot be read") })
}
