//! Small questions about Rust syntax, which every stage asks.

use proc_macro2::{Group, Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{
    Expr, ExprLit, GenericArgument, Ident, Lit, LitStr, PathArguments, PathSegment, Type,
    TypeParamBound, UnOp,
};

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

/// The value of a literal number, perhaps with a minus sign.
pub fn number_literal(expr: &Expr) -> Option<f64> {
    match expr {
        Expr::Lit(literal) => match &literal.lit {
            Lit::Int(integer) => integer.base10_parse().ok(),
            Lit::Float(float) => float.base10_parse().ok(),
            _ => None,
        },
        Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => {
            Some(-number_literal(&unary.expr)?)
        }
        _ => None,
    }
}

/// The type without its parentheses, or the invisible group that it gets from `macro_rules!`.
pub fn ungrouped(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => ungrouped(&group.elem),
        Type::Paren(parenthesized) => ungrouped(&parenthesized.elem),
        _ => ty,
    }
}

/// The last word of the type's path, such as `Vec` for `std::vec::Vec<u8>`.
pub fn type_name(ty: &Type) -> Option<String> {
    Some(last_segment(ty)?.ident.to_string())
}

/// The `T` of a type that is written `wrapper<T>`.
pub fn wrapped_in<'a>(wrapper: &str, ty: &'a Type) -> Option<&'a Type> {
    let segment = last_segment(ty).filter(|segment| segment.ident == wrapper)?;
    match first_argument(segment)? {
        GenericArgument::Type(inner) => Some(inner),
        _ => None,
    }
}

/// The `T` of a type that is written `impl Future<Output = T>`.
pub fn future_output(ty: &Type) -> Option<&Type> {
    let Type::ImplTrait(opaque) = ungrouped(ty) else {
        return None;
    };
    let future = opaque.bounds.iter().find_map(|bound| match bound {
        TypeParamBound::Trait(bound) => bound
            .path
            .segments
            .last()
            .filter(|last| last.ident == "Future"),
        _ => None,
    })?;
    match first_argument(future)? {
        GenericArgument::AssocType(output) => Some(&output.ty),
        _ => None,
    }
}

fn last_segment(ty: &Type) -> Option<&PathSegment> {
    match ungrouped(ty) {
        Type::Path(named) => named.path.segments.last(),
        _ => None,
    }
}

fn first_argument(segment: &PathSegment) -> Option<&GenericArgument> {
    match &segment.arguments {
        PathArguments::AngleBracketed(arguments) => arguments.args.first(),
        _ => None,
    }
}

/// Whether the type is written as a trait object, a slice or `str`.
pub fn is_unsized(ty: &Type) -> bool {
    matches!(ungrouped(ty), Type::TraitObject(_) | Type::Slice(_))
        || type_name(ty).is_some_and(|name| name == "str")
}

/// Whether the type can be written as a type argument, which neither `impl Trait` nor `!` can.
pub fn is_nameable(ty: &Type) -> bool {
    find_word("impl", ty).is_none() && !matches!(ungrouped(ty), Type::Never(_))
}

/// This word, anywhere in these tokens.
pub fn find_word(word: &str, tokens: impl ToTokens) -> Option<Ident> {
    let mut tokens = tokens.into_token_stream().into_iter();
    tokens.find_map(|token| match token {
        TokenTree::Ident(ident) if ident == word => Some(ident),
        TokenTree::Group(group) => find_word(word, group.stream()),
        _ => None,
    })
}

/// Replaces each lifetime but `'static` with `'_`, because the function's own lifetimes are not in scope in the glue.
pub fn elide_lifetimes(tokens: impl ToTokens) -> TokenStream {
    rename_lifetimes(tokens, "_")
}

/// Gives this name to each lifetime but `'static`.
pub fn rename_lifetimes(tokens: impl ToTokens, new_name: &str) -> TokenStream {
    let mut renamed = Vec::new();
    for token in tokens.into_token_stream() {
        let follows_quote =
            matches!(renamed.last(), Some(TokenTree::Punct(punct)) if punct.as_char() == '\'');
        renamed.push(match token {
            TokenTree::Ident(name) if follows_quote && name != "static" => {
                Ident::new(new_name, name.span()).into()
            }
            TokenTree::Group(group) => {
                let inner = rename_lifetimes(group.stream(), new_name);
                let mut copy = Group::new(group.delimiter(), inner);
                copy.set_span(group.span());
                copy.into()
            }
            other => other,
        });
    }
    renamed.into_iter().collect()
}

/// Moves the tokens that the macro made to `place`. They are known by being on its attribute's line.
///
/// rustc checks a function again if the distances between its tokens have changed, as those to the attribute on an `impl`
/// block do after any edit above the method.
pub fn placed_at(place: Span, tokens: TokenStream) -> TokenStream {
    let attribute_line = Span::call_site().unwrap().line();
    let moved = tokens.into_iter().map(|mut token| {
        let mut span = token.span();
        if span.unwrap().line() == attribute_line {
            span = span.located_at(place);
        }
        if let TokenTree::Group(group) = &token {
            token = Group::new(group.delimiter(), placed_at(place, group.stream())).into();
        }
        token.set_span(span);
        token
    });
    moved.collect()
}

/// Whether the expression is a literal, perhaps with a minus sign.
pub fn is_literal(expr: &Expr) -> bool {
    match expr {
        Expr::Lit(_) => true,
        Expr::Unary(unary) => matches!(unary.op, UnOp::Neg(_)) && is_literal(&unary.expr),
        _ => false,
    }
}
