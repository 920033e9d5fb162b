//! Parsing the item that an attribute is on.

use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream, Parser};
use syn::visit_mut::VisitMut;
use syn::{Attribute, ImplItem, ItemImpl, Signature, Visibility};

use crate::syntax::KeepPrecedence;

/// A function whose body stays tokens, which is cheaper and survives unfinished code.
pub struct Function {
    pub attributes: Vec<Attribute>,
    pub visibility: Visibility,
    pub signature: Signature,
    pub body: TokenTree,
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

/// An `impl` block whose methods are read as [`Function`]s. syn would refuse it whole over a slip in one body.
pub struct ImplBlock {
    /// The block without its items.
    pub header: ItemImpl,
    pub members: Vec<Member>,
}

pub enum Member {
    Method(Box<Function>),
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
        if input.fork().parse::<Function>().is_ok() {
            return input.parse().map(Self::Method);
        }
        let mut item: Box<ImplItem> = input.parse()?;
        KeepPrecedence.visit_impl_item_mut(&mut item);
        Ok(Self::Other(item))
    }
}
