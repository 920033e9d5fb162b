//! Collecting every mistake before giving up.

use std::fmt::Display;

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::meta::ParseNestedMeta;

#[derive(Default)]
pub struct Errors(Vec<syn::Error>);

impl Errors {
    pub fn add(&mut self, tokens: impl ToTokens, message: impl Display) {
        self.0.push(syn::Error::new_spanned(tokens, message));
    }

    pub fn keep<T>(&mut self, result: syn::Result<T>) -> Option<T> {
        result.map_err(|error| self.0.push(error)).ok()
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn into_tokens(self) -> TokenStream {
        self.0
            .into_iter()
            .map(syn::Error::into_compile_error)
            .collect()
    }
}

/// Sets an option that may be given once.
pub fn set_once<T>(slot: &mut Option<T>, meta: &ParseNestedMeta, value: T) -> syn::Result<()> {
    match slot.replace(value) {
        None => Ok(()),
        Some(_) => Err(syn::Error::new_spanned(
            &meta.path,
            "this option is given twice; remove one",
        )),
    }
}

pub fn option_name(meta: &ParseNestedMeta) -> String {
    meta.path.to_token_stream().to_string()
}

pub fn unknown_option(meta: &ParseNestedMeta, known: &str) -> syn::Error {
    syn::Error::new_spanned(
        &meta.path,
        format!("unknown option `{}`; expected {known}", option_name(meta)),
    )
}
