//! Reading one parameter and its attributes.

use proc_macro2::{Group, Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::meta::ParseNestedMeta;
use syn::spanned::Spanned;
use syn::{Attribute, Expr, Ident, LitInt, LitStr, Pat, PatType, Path, Token, Type};

use crate::errors::{Errors, option_name, set_once, unknown_option};
use crate::options::{doc_text, path_value, string_literal};

const KNOWN: &str =
    "`range`, `length`, `pattern`, `format`, `default`, `rename`, `validate` or `flatten`";

pub enum Parameter {
    /// From the model.
    Argument(Box<Argument>),
    /// From the host, with the type behind the reference.
    Context(TokenStream),
    /// `&CallInfo`.
    Call(Span),
}

#[derive(Default)]
pub struct Argument {
    pub name: Option<LitStr>,
    /// With every lifetime elided.
    pub ty: TokenStream,
    pub description: Option<TokenStream>,
    pub range: Option<Bounds>,
    pub length: Option<Bounds>,
    pub pattern: Option<(Span, Expr)>,
    pub format: Option<(Span, Expr)>,
    pub default: Option<DefaultValue>,
    pub validate: Option<Path>,
    pub flatten: Option<Span>,
}

pub struct Bounds {
    pub span: Span,
    pub min: Option<Expr>,
    pub max: Option<Expr>,
}

pub enum DefaultValue {
    OfType(Span),
    Given(Expr),
}

impl Parameter {
    /// Takes our attributes and the doc comment off the parameter, since rustc would refuse them.
    pub fn extract(input: &mut PatType, errors: &mut Errors) -> Option<Self> {
        let is_ours = |attribute: &Attribute| {
            ["arg", "context", "call", "doc"]
                .iter()
                .any(|name| attribute.path().is_ident(name))
        };
        let ours: Vec<_> = input
            .attrs
            .extract_if(.., |attribute| is_ours(attribute))
            .collect();
        errors.keep(Self::read(input, &ours))
    }

    fn read(input: &PatType, attributes: &[Attribute]) -> syn::Result<Self> {
        let named = |name: &'static str| {
            attributes
                .iter()
                .filter(move |attribute| attribute.path().is_ident(name))
        };
        let refuse =
            |tokens: &dyn ToTokens, message: &str| Err(syn::Error::new_spanned(tokens, message));
        if let Some(cfg) = input
            .attrs
            .iter()
            .find(|attribute| attribute.path().is_ident("cfg"))
        {
            return refuse(
                cfg,
                "`#[cfg]` on a tool's parameter is not supported; put it on the whole function",
            );
        }
        let reference = match ungrouped(&input.ty) {
            Type::Reference(reference) if reference.mutability.is_some() => {
                return refuse(
                    &input.ty,
                    "a tool cannot take `&mut`; take the value, or for shared state a `#[context]` that holds a `Mutex`",
                );
            }
            Type::Reference(reference) => Some(&reference.elem),
            _ => None,
        };
        if let Some(keyword) = find_impl(input.ty.to_token_stream()) {
            return refuse(
                &keyword,
                "a tool's parameter cannot be `impl Trait`, which has no schema; name a concrete type",
            );
        }
        let mut from_host = named("context").chain(named("call"));
        if let Some(marker) = from_host.next() {
            marker.meta.require_path_only()?;
            if let Some(other) = from_host.chain(named("arg")).next() {
                return refuse(
                    other,
                    "this parameter comes from the host, so it takes no other attribute; remove this one",
                );
            }
            return match reference {
                None => refuse(
                    &input.ty,
                    "this parameter is borrowed from the host; write `&` before its type",
                ),
                Some(_) if marker.path().is_ident("call") => Ok(Self::Call(input.ty.span())),
                Some(held)
                    if matches!(
                        ungrouped(held),
                        Type::TraitObject(_) | Type::Paren(_) | Type::Slice(_)
                    ) =>
                {
                    refuse(
                        held,
                        "a context has a known size; put this in a `Box` or an `Arc`, or in a struct of your own",
                    )
                }
                Some(held) => Ok(Self::Context(held.to_token_stream())),
            };
        }

        let mut argument = Argument {
            ty: elide(input.ty.to_token_stream()),
            description: doc_text(attributes),
            ..Argument::default()
        };
        named("arg").try_for_each(|attribute| {
            attribute.parse_nested_meta(|meta| argument.read_option(&meta))
        })?;
        if let Some(span) = argument.flatten.filter(|_| argument.has_field_options()) {
            return Err(syn::Error::new(
                span,
                "`flatten` goes only with `validate`; put the other options on the struct's fields",
            ));
        }
        let own_name = match &*input.pat {
            Pat::Ident(pattern) if pattern.subpat.is_none() => pattern.ident.unraw().to_string(),
            _ if argument.flatten.is_some() => input.ty.to_token_stream().to_string(),
            _ => {
                return refuse(
                    &input.pat,
                    "the model needs a name for this parameter; write `name: Type`, and take it apart in the body",
                );
            }
        };
        argument
            .name
            .get_or_insert_with(|| LitStr::new(&own_name, input.pat.span()));
        Ok(Self::Argument(Box::new(argument)))
    }
}

impl Argument {
    fn read_option(&mut self, meta: &ParseNestedMeta) -> syn::Result<()> {
        let span = meta.path.span();
        match option_name(meta).as_str() {
            "range" => set_once(&mut self.range, meta, Bounds::read(meta, "`min` or `max`")?),
            "length" => set_once(
                &mut self.length,
                meta,
                Bounds::read(meta, "`min`, `max` or `equal`")?,
            ),
            "pattern" => set_once(
                &mut self.pattern,
                meta,
                (span, checked_pattern(meta.value()?.parse()?)?),
            ),
            "format" => set_once(&mut self.format, meta, (span, meta.value()?.parse()?)),
            "default" if meta.input.peek(Token![=]) => set_once(
                &mut self.default,
                meta,
                DefaultValue::Given(meta.value()?.parse()?),
            ),
            "default" => set_once(&mut self.default, meta, DefaultValue::OfType(span)),
            "rename" => match meta.value()?.parse::<LitStr>()? {
                name if name.value().is_empty() => Err(syn::Error::new_spanned(
                    name,
                    "the name is empty; write one",
                )),
                name => set_once(&mut self.name, meta, name),
            },
            "validate" => set_once(&mut self.validate, meta, path_value(meta)?),
            "flatten" => set_once(&mut self.flatten, meta, span),
            _ => Err(unknown_option(meta, KNOWN)),
        }
    }

    fn has_field_options(&self) -> bool {
        let Self {
            name,
            range,
            length,
            pattern,
            format,
            default,
            ..
        } = self;
        name.is_some()
            || range.is_some()
            || length.is_some()
            || pattern.is_some()
            || format.is_some()
            || default.is_some()
    }
}

impl Bounds {
    fn read(meta: &ParseNestedMeta, known: &str) -> syn::Result<Self> {
        let mut bounds = Self {
            span: meta.path.span(),
            min: None,
            max: None,
        };
        meta.parse_nested_meta(|inner| match option_name(&inner).as_str() {
            "min" => set_once(&mut bounds.min, &inner, inner.value()?.parse()?),
            "max" => set_once(&mut bounds.max, &inner, inner.value()?.parse()?),
            "equal" if meta.path.is_ident("length") => {
                let length: Expr = inner.value()?.parse()?;
                set_once(&mut bounds.min, &inner, length.clone())?;
                set_once(&mut bounds.max, &inner, length)
            }
            _ => Err(unknown_option(&inner, known)),
        })?;
        // Constants are compared at registration.
        let value = |bound: &Option<Expr>| bound.as_ref().and_then(literal_number);
        match value(&bounds.min).zip(value(&bounds.max)) {
            Some((min, max)) if min > max => Err(syn::Error::new_spanned(
                &bounds.min,
                "`min` is above `max`, so no value fits; swap them",
            )),
            _ => Ok(bounds),
        }
    }
}

fn literal_number(expr: &Expr) -> Option<f64> {
    expr.to_token_stream()
        .to_string()
        .replace([' ', '_'], "")
        .parse()
        .ok()
}

/// An expression made only of unsuffixed integers would be an `i32`, and `1 << 31` would wrap.
pub fn widened(bound: &Expr) -> TokenStream {
    fn widen(tokens: TokenStream) -> Option<TokenStream> {
        let widened = tokens.into_iter().map(|token| match token {
            TokenTree::Punct(_) => Some(token),
            TokenTree::Group(group) => {
                Some(Group::new(group.delimiter(), widen(group.stream())?).into())
            }
            other => {
                let integer = syn::parse2::<LitInt>(other.into())
                    .ok()
                    .filter(|integer| integer.suffix().is_empty())?;
                Some(
                    LitInt::new(&format!("{}i128", integer.base10_digits()), integer.span())
                        .token()
                        .into(),
                )
            }
        });
        widened.collect()
    }
    widen(bound.to_token_stream()).unwrap_or_else(|| bound.to_token_stream())
}

fn checked_pattern(pattern: Expr) -> syn::Result<Expr> {
    // Look-aheads at the start are split off, and checked, at registration.
    let source = string_literal(&pattern)
        .map(LitStr::value)
        .filter(|source| !source.starts_with("^(?=") && !source.starts_with("^(?!"));
    let Some(Err(why)) = source.map(|source| regex_lite::Regex::new(&source)) else {
        return Ok(pattern);
    };
    Err(syn::Error::new_spanned(
        pattern,
        format!("this pattern cannot be enforced: {why}; rewrite it, or use `validate`"),
    ))
}

/// A type that came through `macro_rules!` is wrapped in an invisible group.
fn ungrouped(ty: &Type) -> &Type {
    if let Type::Group(group) = ty {
        ungrouped(&group.elem)
    } else {
        ty
    }
}

fn find_impl(tokens: TokenStream) -> Option<Ident> {
    tokens.into_iter().find_map(|token| match token {
        TokenTree::Ident(ident) if ident == "impl" => Some(ident),
        TokenTree::Group(group) => find_impl(group.stream()),
        _ => None,
    })
}

/// The function's own lifetimes are not in scope in the glue.
fn elide(tokens: TokenStream) -> TokenStream {
    let mut after_quote = false;
    let elided = tokens.into_iter().map(|token| {
        let is_lifetime = std::mem::replace(
            &mut after_quote,
            matches!(&token, TokenTree::Punct(punct) if punct.as_char() == '\''),
        );
        match token {
            TokenTree::Ident(name) if is_lifetime && name != "static" => {
                Ident::new("_", name.span()).into()
            }
            TokenTree::Group(group) => {
                let mut elided = Group::new(group.delimiter(), elide(group.stream()));
                elided.set_span(group.span());
                elided.into()
            }
            other => other,
        }
    });
    elided.collect()
}
