//! The macros of `tool-core`. Use them through that crate.
//!
//! Each stage has a file. `items` parses the item, `attributes` reads the options, `model` holds what the user wrote,
//! `checks` and `values` refuse misuse, and `expand` emits the glue. After an error `fallback` emits stubs, so that one
//! mistake gives one error.

mod attributes;
mod checks;
mod errors;
mod expand;
mod fallback;
mod items;
mod list;
mod model;
mod syntax;
mod values;

use proc_macro::TokenStream;
use proc_macro2::Span;
use syn::parse_macro_input;

use crate::errors::Errors;
use crate::items::{Function, ImplBlock, Unfinished};
use crate::list::List;
use crate::model::{Tool, Toolbox};

/// Makes a function a tool, with a strict schema, a validator and the dispatch entry `name::tool()`.
///
/// The function may be `async`, return a future, or neither, and stays callable. It gives a string, a `Content`, any
/// `Serialize` type, or a `Result` of one.
///
/// | Option | Meaning |
/// |---|---|
/// | `description = EXPR` | Any string, such as a `format!(..)`. Falls back to the doc comment. |
/// | `name = EXPR` | The name that the model sees. Default: the function's. |
/// | `title = EXPR` | A name for people, which an MCP client may show. |
/// | `ends_run` | Its success ends a run, and the later calls of that reply do not start. |
/// | `show_errors` | The model reads the `Display` of the function's errors. |
/// | `read_only`, `idempotent` | A repeat does no harm; `read_only` calls also overlap. |
/// | `destructive = false` | Tells an MCP client that it only adds, and neither deletes nor overwrites. |
/// | `confirm` | Runs only with an approval. |
/// | `once` | Runs at most once for equal arguments in one scope. |
/// | `timeout = EXPR` | A `Duration` after which the handler is dropped. A plain `fn` cannot have one. |
/// | `example = json!({ .. })` | Arguments that show the model a good call. It may be repeated, and is validated. |
/// | `strict = false` | Allows a type that a strict schema cannot describe. Calls are still validated. |
/// | `crate = PATH` | The path of `tool_core`, if it is renamed or re-exported. |
///
/// | On a parameter | Meaning |
/// |---|---|
/// | `/// text` | Its description. An item under `# Arguments` in the function's doc comment does as well. |
/// | `#[arg(range(min = .., max = ..))]` | Bounds on a number. |
/// | `#[arg(length(min = .., max = ..))]`, `length(equal = ..)` | Bounds on a string, a list or a map. |
/// | `#[arg(pattern = "..")]`, `#[arg(format = "..")]` | Constraints on a string. |
/// | `#[arg(default)]`, `#[arg(default = EXPR)]` | The value if it is absent or null. |
/// | `#[arg(rename = "..")]` | The name that the model sees. |
/// | `#[arg(validate = PATH)]` | A `fn(&T) -> Result<(), impl Display>`. The model reads its error. |
/// | `#[arg(flatten)]` | A struct whose fields become the tool's parameters. A pattern or a `Parameters<T>` implies it. |
/// | `#[context] app: &App` | Comes from the application, through `dispatch_with`. A `&dyn Trait` takes any context that is `AsRef` of it. |
/// | `#[call] call: &CallInfo` | The call's id and idempotency key. |
#[proc_macro_attribute]
pub fn tool(options: TokenStream, item: TokenStream) -> TokenStream {
    let options = options.into();
    if attributes::is_in_toolbox(&options) {
        return item;
    }
    let Ok(mut function) = syn::parse::<Function>(item.clone()) else {
        if let Ok(function) = syn::parse::<Unfinished>(item.clone()) {
            return fallback::unfinished(&function, options).into();
        }
        let message =
            "`#[tool]` goes on a function; for methods, also put `#[toolbox]` on the `impl` block";
        let error = syn::Error::new(Span::call_site(), message);
        return fallback::unparsed(&item.into(), error).into();
    };
    let mut errors = Errors::default();
    let tool = Tool::new(options, &mut function, &mut errors);
    checks::function(&function, &tool, &mut errors);
    if errors.is_empty() {
        expand::function(&function, &tool).into()
    } else {
        fallback::function(&function, &tool, &errors).into()
    }
}

/// Makes the `#[tool]` methods of an `impl` block tools of one shared instance.
///
/// It adds the method `tools(self: &Arc<Self>) -> Vec<Tool<_>>`. A second block of the same type names its own, as in
/// `#[toolbox(name = "admin_tools")]`. `crate = PATH` is as on `#[tool]`.
#[proc_macro_attribute]
pub fn toolbox(options: TokenStream, item: TokenStream) -> TokenStream {
    let block = match ImplBlock::read(item.clone().into()) {
        Ok(block) => block,
        Err(error) => return fallback::unparsed(&item.into(), error).into(),
    };
    let mut errors = Errors::default();
    let toolbox = Toolbox::new(options.into(), block, &mut errors);
    checks::toolbox(&toolbox, &mut errors);
    if errors.is_empty() && !toolbox.is_unfinished {
        expand::toolbox(&toolbox).into()
    } else {
        fallback::toolbox(&toolbox, &errors).into()
    }
}

/// A `Vec<Tool<_>>` of `#[tool]` functions. `..EXPR` adds any other tools: `tools![get_weather, ..shop.tools()]`.
#[proc_macro]
pub fn tools(list: TokenStream) -> TokenStream {
    let list = parse_macro_input!(list with List::parse_terminated);
    list::expand(&list).into()
}
