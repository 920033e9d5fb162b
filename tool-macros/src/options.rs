//! Reading `#[tool(..)]` and doc comments.

use proc_macro2::TokenStream;
use quote::quote;
use syn::meta::ParseNestedMeta;
use syn::parse::Parser;
use syn::{Attribute, Expr, ExprLit, Ident, Lit, LitBool, LitStr, Meta, Path, Token};

use crate::errors::{option_name, set_once, unknown_option};

const KNOWN: &str = "`description`, `name`, `read_only`, `idempotent`, `confirm`, `once`, `timeout`, `strict` or `crate`";

#[derive(Default)]
pub struct Options {
    pub description: Option<Expr>,
    pub name: Option<LitStr>,
    /// The switches that were given, each with its value.
    pub switches: Vec<(Ident, bool)>,
    pub timeout: Option<Expr>,
    pub krate: Option<Path>,
}

impl Options {
    /// After an error, the options before it are still set.
    pub fn parse(&mut self, tokens: TokenStream) -> syn::Result<()> {
        let parser = syn::meta::parser(|meta| match option_name(&meta).as_str() {
            "description" => set_once(&mut self.description, &meta, meta.value()?.parse()?),
            "name" => set_once(&mut self.name, &meta, meta.value()?.parse()?),
            "timeout" => set_once(&mut self.timeout, &meta, meta.value()?.parse()?),
            "crate" => set_once(&mut self.krate, &meta, path_value(&meta)?),
            "read_only" | "idempotent" | "confirm" | "once" | "strict" => {
                let name = meta.path.require_ident()?;
                let mut earlier = self
                    .switches
                    .iter()
                    .any(|(known, _)| known == name)
                    .then_some(());
                let is_on = !meta.input.peek(Token![=]) || meta.value()?.parse::<LitBool>()?.value;
                self.switches.push((name.clone(), is_on));
                set_once(&mut earlier, &meta, ())
            }
            _ => Err(unknown_option(&meta, KNOWN)),
        });
        parser.parse2(tokens)
    }
}

/// A path, bare or in quotes as serde has it.
pub fn path_value(meta: &ParseNestedMeta) -> syn::Result<Path> {
    let value = meta.value()?;
    if value.peek(LitStr) {
        value.parse::<LitStr>()?.parse()
    } else {
        value.parse()
    }
}

pub fn string_literal(expr: &Expr) -> Option<&LitStr> {
    match expr {
        Expr::Lit(ExprLit {
            lit: Lit::Str(text),
            ..
        }) => Some(text),
        Expr::Group(group) => string_literal(&group.expr),
        _ => None,
    }
}

/// The doc comment as a `&str` constant, if it has any text. A line may be an `include_str!`.
pub fn doc_text(attributes: &[Attribute]) -> Option<TokenStream> {
    let docs = attributes
        .iter()
        .filter_map(|attribute| match &attribute.meta {
            Meta::NameValue(doc) if doc.path.is_ident("doc") => Some(&doc.value),
            _ => None,
        });
    let (mut lines, mut has_text) = (Vec::new(), false);
    for doc in docs {
        let text = string_literal(doc).map(LitStr::value);
        has_text |= text.as_ref().is_none_or(|text| !text.trim().is_empty());
        lines.push(text.map_or_else(
            || quote!(#doc),
            |text| {
                let text = text.strip_prefix(' ').unwrap_or(&text).trim_end();
                quote!(#text)
            },
        ));
    }
    let (first, rest) = lines.split_first().filter(|_| has_text)?;
    Some(quote!(::core::concat!(#first #(, "\n", #rest)*)))
}
