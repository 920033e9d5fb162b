//! Reading `#[tool(..)]`, `#[arg(..)]`, `#[toolbox(..)]` and doc comments.

use darling::FromMeta;
use darling::ast::NestedMeta;
use darling::util::{Override, SpannedValue, WithOriginal};
use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::visit_mut::VisitMut;
use syn::{Attribute, Expr, Ident, LitStr, Meta, Path, Token, parse_quote};

use crate::errors::{Errors, choices};
use crate::syntax::{KeepPrecedence, string_literal};

/// An option's value, with the syntax that an error can point at.
pub type Written<T> = WithOriginal<T, Meta>;

/// An option's expression. A string stays a string, whereas darling reads a quoted `Expr` as code.
pub struct Value(pub Expr);

impl FromMeta for Value {
    fn from_expr(expr: &Expr) -> darling::Result<Self> {
        let mut expr = expr.clone();
        KeepPrecedence.visit_expr_mut(&mut expr);
        Ok(Self(expr))
    }
}

impl ToTokens for Value {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        self.0.to_tokens(tokens);
    }
}

#[derive(Default, FromMeta)]
pub struct ToolOptions {
    pub description: Option<Value>,
    pub name: Option<Value>,
    pub title: Option<Value>,
    pub show_errors: Option<bool>,
    pub read_only: Option<bool>,
    pub idempotent: Option<bool>,
    pub destructive: Option<bool>,
    pub confirm: Option<bool>,
    pub once: Option<bool>,
    pub ends_run: Option<bool>,
    pub timeout: Option<Written<Value>>,
    pub strict: Option<bool>,
    #[darling(multiple, rename = "example")]
    pub examples: Vec<Value>,
    #[darling(rename = "crate")]
    pub krate: Option<Path>,
}

/// darling lists the valid options only if there are fewer than ten.
const TOOL_OPTIONS: &[&str] = &[
    "confirm",
    "crate",
    "description",
    "destructive",
    "ends_run",
    "example",
    "idempotent",
    "name",
    "once",
    "read_only",
    "show_errors",
    "strict",
    "timeout",
    "title",
];

#[derive(Default, FromMeta)]
pub struct ToolboxOptions {
    pub name: Option<Ident>,
    #[darling(rename = "crate")]
    pub krate: Option<Path>,
}

#[derive(Default, FromMeta)]
pub struct ArgOptions {
    pub range: Option<Written<Range>>,
    pub length: Option<Written<Length>>,
    pub pattern: Option<Written<Value>>,
    pub format: Option<Written<Value>>,
    pub default: Option<SpannedValue<Override<Value>>>,
    pub rename: Option<LitStr>,
    pub validate: Option<Path>,
    pub flatten: Option<Written<()>>,
}

#[derive(FromMeta)]
pub struct Range {
    pub min: Option<Value>,
    pub max: Option<Value>,
}

#[derive(FromMeta)]
pub struct Length {
    pub min: Option<Value>,
    pub max: Option<Value>,
    pub equal: Option<Value>,
}

impl ToolOptions {
    pub fn read(tokens: TokenStream, errors: &mut Errors) -> Self {
        let mut items = split(tokens, errors);
        items.retain(|item| errors.handle(check_known(item)).is_some());
        read_valid(items, errors)
    }
}

fn check_known(item: &NestedMeta) -> syn::Result<()> {
    let path = match item {
        NestedMeta::Meta(meta) => meta.path(),
        NestedMeta::NameValueInvalidExpr(_) => return Ok(()),
        NestedMeta::Lit(text) => {
            let message = "this needs an option's name; write `description = ` before it";
            return Err(syn::Error::new_spanned(text, message));
        }
    };
    let name = path.to_token_stream().to_string();
    let advice = match name.as_str() {
        known if TOOL_OPTIONS.contains(&known) => return Ok(()),
        // rmcp, rig and swiftide have these.
        "annotations" => "write `read_only`, `idempotent` or `title = ..` in its place".into(),
        "param" | "params" => "describe a parameter with a `///` comment on it".into(),
        "required" => "a parameter is required unless it is an `Option` or has a default".into(),
        "input_schema" | "output_schema" => "remove it, since the types give the schema".into(),
        _ => choices(&name, TOOL_OPTIONS),
    };
    let message = format!("unknown option `{name}`; {advice}");
    Err(syn::Error::new_spanned(path, message))
}

impl ToolboxOptions {
    pub fn read(tokens: TokenStream, errors: &mut Errors) -> Self {
        read_valid(split(tokens, errors), errors)
    }
}

impl ArgOptions {
    /// Reads all the `#[arg(..)]` attributes of a parameter as one list.
    pub fn read(attributes: &[Attribute], errors: &mut Errors) -> Self {
        let mut items = Vec::new();
        for attribute in named(attributes, "arg") {
            if let Some(list) = errors.handle(attribute.meta.require_list()) {
                items.extend(split(list.tokens.clone(), errors));
            }
        }
        read_valid(items, errors)
    }
}

fn split(tokens: TokenStream, errors: &mut Errors) -> Vec<NestedMeta> {
    let items = NestedMeta::parse_meta_list(tokens);
    errors.handle(items).unwrap_or_default()
}

/// Reports each bad option and keeps the others, so that they are still checked and one mistake causes no second.
fn read_valid<T: FromMeta + Default>(items: Vec<NestedMeta>, errors: &mut Errors) -> T {
    if let Ok(options) = T::from_list(&items) {
        return options;
    }
    let mut options = T::default();
    let mut valid = Vec::new();
    for item in items {
        valid.push(item);
        match T::from_list(&valid) {
            Ok(so_far) => options = so_far,
            Err(mistakes) => {
                // An option that is valid alone can only be at odds with an earlier one.
                let is_repeat = T::from_list(valid.pop().as_slice()).is_ok();
                for mistake in syn::Error::from(mistakes) {
                    errors.push(with_advice(mistake, is_repeat));
                }
            }
        }
    }
    options
}

/// Says what to write where darling only names the fault.
fn with_advice(error: syn::Error, is_repeat: bool) -> syn::Error {
    let without_value = Value::from_word().err().map(|known| known.to_string());
    let advice = if is_repeat {
        "this option is given twice; remove one"
    } else if Some(error.to_string()) == without_value {
        "this option needs a value; write `= ..` or `(..)` after it"
    } else {
        return error;
    };
    syn::Error::new(error.span(), advice)
}

pub fn named<'a>(attributes: &'a [Attribute], name: &str) -> impl Iterator<Item = &'a Attribute> {
    attributes
        .iter()
        .filter(move |attribute| attribute.path().is_ident(name))
}

/// Removes the attributes that rustc would refuse on a parameter, and returns them.
pub fn take_from_parameter(attributes: &mut Vec<Attribute>) -> Vec<Attribute> {
    let is_ours = |attribute: &mut Attribute| {
        let names = ["arg", "context", "call", "doc"];
        names.iter().any(|name| attribute.path().is_ident(name))
    };
    attributes.extract_if(.., is_ours).collect()
}

/// A method's `#[tool]`.
pub struct ToolAttribute {
    pub options: TokenStream,
    /// The condition of the `#[cfg_attr]` that it stands in, as a `#[cfg]`.
    pub cfg: Option<Attribute>,
}

/// Takes the options out of a method's `#[tool]`, if it has one.
///
/// The attribute itself stays, so that its import counts as used. It gets a mark on which it does nothing.
pub fn take_from_method(attributes: &mut [Attribute]) -> Option<ToolAttribute> {
    attributes.iter_mut().find_map(|attribute| {
        if attribute.path().is_ident("cfg_attr") {
            return take_from_cfg_attr(attribute);
        }
        let options = take_options(&mut attribute.meta)?;
        Some(ToolAttribute { options, cfg: None })
    })
}

/// rustc resolves a method's `#[cfg_attr]` only after the block's attribute has run.
fn take_from_cfg_attr(attribute: &mut Attribute) -> Option<ToolAttribute> {
    let Meta::List(list) = &mut attribute.meta else {
        return None;
    };
    let mut tokens = list.tokens.clone().into_iter();
    let is_comma =
        |token: &TokenTree| matches!(token, TokenTree::Punct(punct) if punct.as_char() == ',');
    let condition: TokenStream = (&mut tokens).take_while(|token| !is_comma(token)).collect();
    let parser = Punctuated::<Meta, Token![,]>::parse_terminated;
    let mut inner = parser.parse2(tokens.collect()).ok()?;
    let options = inner.iter_mut().find_map(take_options)?;
    list.tokens = quote!(#condition, #inner);
    let cfg = Some(parse_quote!(#[cfg(#condition)]));
    Some(ToolAttribute { options, cfg })
}

fn take_options(meta: &mut Meta) -> Option<TokenStream> {
    let path = meta.path();
    if path.segments.last()?.ident != "tool" {
        return None;
    }
    let options = match &*meta {
        Meta::List(list) => list.tokens.clone(),
        _ => TokenStream::new(),
    };
    *meta = parse_quote!(#path(__in_toolbox));
    Some(options)
}

/// Whether these options are the mark that [`take_from_method`] leaves.
pub fn is_in_toolbox(options: &TokenStream) -> bool {
    options.to_string() == "__in_toolbox"
}

/// The doc comment as a `&str` constant, if it has any text. A line may be an `include_str!`.
pub fn doc_text(attributes: &[Attribute]) -> Option<TokenStream> {
    let mut lines = Vec::new();
    let mut has_text = false;
    for attribute in named(attributes, "doc") {
        let Meta::NameValue(doc) = &attribute.meta else {
            continue;
        };
        if let Some(literal) = string_literal(&doc.value) {
            let line = without_stars(literal.value());
            let line = line.strip_prefix(' ').unwrap_or(&line).trim_end();
            has_text |= !line.is_empty();
            lines.push(quote!(#line));
        } else {
            let expression = &doc.value;
            has_text = true;
            lines.push(quote!(#expression));
        }
    }
    if !has_text {
        return None;
    }
    let (first, rest) = lines.split_first()?;
    Some(quote!(::core::concat!(#first #(, "\n", #rest)*)))
}

/// Removes the column of stars from a `/** .. */` comment, if each line after its first has one.
fn without_stars(comment: String) -> String {
    let mut lines = comment.trim_end().lines();
    let mut text = lines.next().unwrap_or_default().to_owned();
    for line in lines {
        // A star with no space before it is an item of a list.
        let is_indented = line.starts_with([' ', '\t']);
        match line.trim_start().strip_prefix('*') {
            Some(rest) if is_indented => {
                text.push('\n');
                text += rest.strip_prefix(' ').unwrap_or(rest);
            }
            _ => return comment,
        }
    }
    text
}
