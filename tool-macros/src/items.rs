//! Parsing the item that an attribute is on.

use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::discouraged::Speculative;
use syn::parse::{Parse, ParseStream, Parser};
use syn::visit_mut::VisitMut;
use syn::{Attribute, Ident, ImplItem, ItemImpl, Signature, Token, Visibility, token};

use crate::syntax::{KeepPrecedence, find_word};

/// A function whose body stays tokens, which is cheaper and survives unfinished code.
pub struct Function {
    pub attributes: Vec<Attribute>,
    pub visibility: Visibility,
    pub signature: Signature,
    pub body: TokenTree,
}

impl Function {
    /// The `self` or `Self` that shows that the function stands in an `impl` block.
    pub fn sign_of_impl_block(&self) -> Option<TokenStream> {
        if let Some(receiver) = self.signature.receiver() {
            return Some(receiver.to_token_stream());
        }
        // An item in the body has a `Self` of its own.
        let keywords = ["enum", "impl", "struct", "trait"];
        let has_items = keywords
            .iter()
            .any(|word| find_word(word, &self.body).is_some());
        let in_body = find_word("Self", &self.body).filter(|_| !has_items);
        let sign = find_word("Self", &self.signature).or(in_body)?;
        Some(sign.into_token_stream())
    }
}

impl Parse for Function {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let mut function = Self {
            attributes: input.call(Attribute::parse_outer)?,
            visibility: input.parse()?,
            signature: input.parse()?,
            body: input.parse()?,
        };
        KeepPrecedence.visit_signature_mut(&mut function.signature);
        Ok(function)
    }
}

impl ToTokens for Function {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        for attribute in &self.attributes {
            attribute.to_tokens(tokens);
        }
        self.visibility.to_tokens(tokens);
        self.signature.to_tokens(tokens);
        self.body.to_tokens(tokens);
    }
}

/// A function whose signature cannot be read, as while it is being typed. rustc says what is wrong with it.
pub struct Unfinished {
    pub attributes: Vec<Attribute>,
    pub visibility: Visibility,
    pub name: Ident,
    tokens: Vec<TokenTree>,
}

impl Parse for Unfinished {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let attributes = input.call(Attribute::parse_outer)?;
        let visibility = input.parse()?;
        let asyncness: Option<Token![async]> = input.parse()?;
        let keyword: Token![fn] = input.parse()?;
        let name = input.parse()?;
        let mut tokens = Vec::from_iter(quote!(#asyncness #keyword #name));
        while !input.is_empty() && !input.peek(token::Brace) {
            tokens.push(match input.parse()? {
                TokenTree::Group(group) => without_attributes(&group).into(),
                other => other,
            });
        }
        tokens.extend(input.parse::<Option<TokenTree>>()?);
        Ok(Self {
            attributes,
            visibility,
            name,
            tokens,
        })
    }
}

/// rustc would refuse a parameter's `#[arg]` and its doc comment too.
fn without_attributes(parameters: &Group) -> Group {
    let mut kept = TokenStream::new();
    let mut tokens = parameters.stream().into_iter();
    while let Some(token) = tokens.next() {
        match token {
            TokenTree::Punct(punct) if punct.as_char() == '#' => drop(tokens.next()),
            other => kept.extend([other]),
        }
    }
    let mut copy = Group::new(parameters.delimiter(), kept);
    // rustc drops the repeat of an error only if it is at the same place, which is often the closing parenthesis.
    copy.set_span(parameters.span_close());
    copy
}

impl ToTokens for Unfinished {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        for attribute in &self.attributes {
            attribute.to_tokens(tokens);
        }
        self.visibility.to_tokens(tokens);
        tokens.extend(self.tokens.iter().cloned());
    }
}

/// An `impl` block whose methods are read as [`Function`]s. syn would refuse it whole over a slip in one body.
pub struct ImplBlock {
    /// The block without its items.
    pub header: ItemImpl,
    pub members: Vec<Member>,
}

pub enum Member {
    Method(Box<Function>),
    Unfinished(Box<Unfinished>),
    Other(Box<ImplItem>),
}

impl ImplBlock {
    pub fn read(item: TokenStream) -> syn::Result<Self> {
        let misplaced =
            || syn::Error::new(Span::call_site(), "`#[toolbox]` goes on an `impl` block");
        let mut tokens: Vec<TokenTree> = item.into_iter().collect();
        let Some(TokenTree::Group(braces)) = tokens.pop() else {
            return Err(misplaced());
        };
        let mut empty = Group::new(Delimiter::Brace, TokenStream::new());
        empty.set_span(braces.span());
        let mut header: ItemImpl =
            syn::parse2(quote!(#(#tokens)* #empty)).map_err(|_| misplaced())?;
        KeepPrecedence.visit_item_impl_mut(&mut header);

        let mut members = Vec::new();
        let read_members = |input: ParseStream| {
            header.attrs.extend(input.call(Attribute::parse_inner)?);
            while !input.is_empty() {
                members.push(input.parse()?);
            }
            Ok(())
        };
        read_members.parse2(braces.stream())?;
        Ok(Self { header, members })
    }
}

impl Parse for Member {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let ahead = input.fork();
        if let Ok(method) = ahead.parse() {
            input.advance_to(&ahead);
            return Ok(Self::Method(method));
        }
        if input.fork().parse::<Unfinished>().is_ok() {
            return input.parse().map(Self::Unfinished);
        }
        let mut item: Box<ImplItem> = input.parse()?;
        KeepPrecedence.visit_impl_item_mut(&mut item);
        Ok(Self::Other(item))
    }
}
