//! What the user wrote, as tools and parameters. It keeps their syntax, so that the checks can point at it.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{
    Attribute, FnArg, ImplItem, ItemImpl, LitStr, Pat, PatType, Path, ReturnType, Signature, Type,
    parse_quote,
};

use crate::attributes::{self, ArgOptions, ToolOptions, ToolboxOptions};
use crate::errors::Errors;
use crate::items::{Function, ImplBlock, Member};
use crate::syntax::{future_output, string_literal, ungrouped, wrapped_in};

/// An `impl` block with `#[toolbox]`. A method's attribute cannot see its block, so the block's reads each method.
pub struct Toolbox {
    pub options: ToolboxOptions,
    pub block: ItemImpl,
    pub tools: Vec<Tool>,
    /// Whether a method's signature cannot be read.
    pub is_unfinished: bool,
}

impl Toolbox {
    pub fn new(options: TokenStream, parsed: ImplBlock, errors: &mut Errors) -> Self {
        let options = ToolboxOptions::read(options, errors);
        let mut tools = Vec::new();
        let mut block = parsed.header;
        let mut is_unfinished = false;
        for member in parsed.members {
            match member {
                Member::Method(mut method) => {
                    if let Some(attribute) = attributes::take_from_method(&mut method.attributes) {
                        let mut tool = Tool::new(attribute.options, &mut method, errors);
                        tool.cfgs.extend(attribute.cfg);
                        tools.push(tool);
                    }
                    block
                        .items
                        .push(ImplItem::Verbatim(method.into_token_stream()));
                }
                Member::Unfinished(mut method) => {
                    is_unfinished |= attributes::take_from_method(&mut method.attributes).is_some();
                    block
                        .items
                        .push(ImplItem::Verbatim(method.into_token_stream()));
                }
                Member::Other(item) => block.items.push(*item),
            }
        }
        Self {
            options,
            block,
            tools,
            is_unfinished,
        }
    }

    /// The path of `tool_core`, if the block or one of its tools gives it.
    pub fn crate_path(&self) -> Option<&Path> {
        let mut of_tools = self.tools.iter().flat_map(|tool| &tool.options.krate);
        self.options.krate.as_ref().or_else(|| of_tools.next())
    }
}

pub struct Tool {
    pub options: ToolOptions,
    pub has_bad_options: bool,
    pub doc_comment: Option<TokenStream>,
    pub signature: Signature,
    pub parameters: Vec<Parameter>,
    pub cfgs: Vec<Attribute>,
}

impl Tool {
    /// Reads a function or a method, and leaves it as rustc should see it.
    pub fn new(options: TokenStream, function: &mut Function, errors: &mut Errors) -> Self {
        let Function {
            attributes,
            signature,
            ..
        } = function;
        let earlier_errors = errors.len();
        let options = ToolOptions::read(options, errors);
        let has_bad_options = errors.len() > earlier_errors;

        let doc_comment = attributes::doc_text(attributes);
        let mut parameters = Vec::new();
        for input in &mut signature.inputs {
            if let FnArg::Typed(input) = input {
                parameters.push(Parameter::new(input, errors));
            }
        }
        // A tool's signature is its schema, so advice to change it does not apply.
        let allowed_lints = parse_quote! {
            #[allow(clippy::needless_pass_by_value, clippy::too_many_arguments, clippy::unnecessary_wraps, clippy::unused_async)]
        };
        // Later attributes win, so the user's own `expect` or `deny` still holds.
        attributes.insert(0, allowed_lints);
        Self {
            options,
            has_bad_options,
            doc_comment,
            signature: signature.clone(),
            parameters,
            cfgs: attributes::named(attributes, "cfg").cloned().collect(),
        }
    }

    /// The name that the model sees, unless an expression gives it.
    pub fn literal_name(&self) -> Option<LitStr> {
        let ident = &self.signature.ident;
        match &self.options.name {
            Some(name) => string_literal(&name.0).cloned(),
            None => Some(LitStr::new(&ident.unraw().to_string(), ident.span())),
        }
    }

    pub fn return_type(&self) -> Option<&Type> {
        match &self.signature.output {
            ReturnType::Type(_, output) => Some(output),
            ReturnType::Default => None,
        }
    }

    /// Whether it is written `async` or with `impl Future`. Any other future is known only by its type.
    pub fn is_async(&self) -> bool {
        self.signature.asyncness.is_some() || self.return_type().and_then(future_output).is_some()
    }

    pub fn parameters_from(&self, source: Source) -> impl Iterator<Item = &Parameter> {
        self.parameters
            .iter()
            .filter(move |parameter| parameter.source == source)
    }

    /// The type of the `#[context]` parameter without its `&`.
    pub fn context_type(&self) -> Option<&Type> {
        self.parameters_from(Source::Context).next()?.referent()
    }
}

pub struct Parameter {
    pub source: Source,
    pub options: ArgOptions,
    /// The doc comment, and `#[arg]`, `#[context]` and `#[call]`.
    pub attributes: Vec<Attribute>,
    /// The parameter without those.
    pub input: PatType,
}

/// Where a parameter's value comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Model,
    Context,
    Call,
}

impl Source {
    /// The source that this attribute marks, unless it is not a mark.
    pub fn marked_by(attribute: &Attribute) -> Option<Self> {
        let name = attribute.path().get_ident()?.to_string();
        match name.as_str() {
            "context" => Some(Self::Context),
            "call" => Some(Self::Call),
            _ => None,
        }
    }
}

impl Parameter {
    fn new(input: &mut PatType, errors: &mut Errors) -> Self {
        let attributes = attributes::take_from_parameter(&mut input.attrs);
        let marked = attributes.iter().find_map(Source::marked_by);
        Self {
            source: marked.unwrap_or(Source::Model),
            options: ArgOptions::read(&attributes, errors),
            attributes,
            input: input.clone(),
        }
    }

    /// The name that the model sees. Only errors of definition show a flattened parameter's.
    pub fn name(&self) -> LitStr {
        let own_name = || LitStr::new(&self.rust_name(), self.input.pat.span());
        self.options.rename.clone().unwrap_or_else(own_name)
    }

    /// A parameter that is a pattern has no name, so its type stands in for one.
    pub fn rust_name(&self) -> String {
        match &*self.input.pat {
            Pat::Ident(pattern) => pattern.ident.unraw().to_string(),
            _ => self.input.ty.to_token_stream().to_string().replace(' ', ""),
        }
    }

    /// A pattern has no name to show the model, and rmcp's `Parameters<T>` stands for all the arguments.
    pub fn is_flattened(&self) -> bool {
        let is_unnamed = !matches!(*self.input.pat, Pat::Ident(_))
            || wrapped_in("Parameters", &self.input.ty).is_some();
        self.options.flatten.is_some() || (is_unnamed && self.options.rename.is_none())
    }

    /// The type behind the `&`, if the parameter is a reference.
    pub fn referent(&self) -> Option<&Type> {
        match ungrouped(&self.input.ty) {
            Type::Reference(reference) => Some(&reference.elem),
            _ => None,
        }
    }
}
