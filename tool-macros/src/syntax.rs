//! Small questions about Rust syntax, which every stage asks.

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprLit, Ident, Lit, LitStr, Type, UnOp};

/// Removes the invisible groups around expressions that came through `macro_rules!`.
///
/// rustc ignores such a group in a macro's output, so `$sum * 2` would become `a + b * 2`. Without the group, syn prints
/// the parentheses that are needed.
pub struct KeepPrecedence;

impl VisitMut for KeepPrecedence {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        if let Expr::Group(group) = expr
            && group.attrs.is_empty()
        {
            *expr = std::mem::replace(&mut group.expr, Expr::PLACEHOLDER);
        }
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
        _ => false,
    }
}
