//! Small questions about Rust syntax, which every stage asks.

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Expr, ExprLit, Ident, Lit, LitStr, Type, UnOp};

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

/// A type that came through `macro_rules!` is wrapped in an invisible group.
pub fn ungrouped(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => ungrouped(&group.elem),
        _ => ty,
    }
}

/// Whether the type is written as a trait object or a slice.
pub fn is_unsized(ty: &Type) -> bool {
    match ungrouped(ty) {
        Type::Paren(parenthesized) => is_unsized(&parenthesized.elem),
        Type::TraitObject(_) | Type::Slice(_) => true,
        _ => false,
    }
}

/// The keyword of an `impl Trait` anywhere in these tokens.
pub fn find_impl(tokens: impl ToTokens) -> Option<Ident> {
    let mut tokens = tokens.into_token_stream().into_iter();
    tokens.find_map(|token| match token {
        TokenTree::Ident(ident) if ident == "impl" => Some(ident),
        TokenTree::Group(group) => find_impl(group.stream()),
        _ => None,
    })
}

/// Replaces each lifetime but `'static` with `'_`, because the function's own lifetimes are not in scope in the glue.
pub fn elide_lifetimes(tokens: impl ToTokens) -> TokenStream {
    let mut elided = Vec::new();
    for token in tokens.into_token_stream() {
        let follows_quote =
            matches!(elided.last(), Some(TokenTree::Punct(punct)) if punct.as_char() == '\'');
        elided.push(match token {
            TokenTree::Ident(name) if follows_quote && name != "static" => {
                Ident::new("_", name.span()).into()
            }
            TokenTree::Group(group) => {
                let mut copy = Group::new(group.delimiter(), elide_lifetimes(group.stream()));
                copy.set_span(group.span());
                copy.into()
            }
            other => other,
        });
    }
    elided.into_iter().collect()
}

/// Whether the expression is a literal, perhaps with a minus sign.
pub fn is_literal(expr: &Expr) -> bool {
    match expr {
        Expr::Lit(_) => true,
        Expr::Unary(unary) => matches!(unary.op, UnOp::Neg(_)) && is_literal(&unary.expr),
        Expr::Group(group) => is_literal(&group.expr),
        _ => false,
    }
}
