//! Collecting every mistake before giving up.

use std::fmt::Display;

use proc_macro2::TokenStream;
use quote::ToTokens;

/// These are syn's errors, because on stable Rust one of darling's underlines only a single token.
#[derive(Default)]
pub struct Errors(Vec<syn::Error>);

impl Errors {
    pub fn add(&mut self, tokens: impl ToTokens, message: impl Display) {
        self.0.push(syn::Error::new_spanned(tokens, message));
    }

    pub fn push(&mut self, error: syn::Error) {
        self.0.push(error);
    }

    /// Returns the value, or records the error.
    pub fn handle<T>(&mut self, result: syn::Result<T>) -> Option<T> {
        result.map_err(|error| self.push(error)).ok()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }
}

impl ToTokens for Errors {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(self.0.iter().map(syn::Error::to_compile_error));
    }
}

/// What to write in place of an unknown word: the nearest of the known ones, or all of them if none is near.
pub fn choices(word: &str, known: &[&str]) -> String {
    let scored = known
        .iter()
        .map(|one| (strsim::jaro_winkler(&word.to_lowercase(), one), one));
    match scored.max_by(|left, right| left.0.total_cmp(&right.0)) {
        Some((likeness, nearest)) if likeness > 0.8 => format!("did you mean `{nearest}`?"),
        _ => format!("write one of `{}`", known.join("`, `")),
    }
}
