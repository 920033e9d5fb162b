//! The macros of `tool-core`. Use them through that crate.
//!
//! Each stage has a file: `options` and `parameter` read attributes, `function` checks a signature and builds the
//! model, and `expand` emits glue. Whatever goes wrong, the user's item is emitted too, so one mistake is one error.

mod errors;
mod expand;
mod function;
mod list;
mod options;
mod parameter;
mod toolbox;

use proc_macro::TokenStream;

/// Makes a function a tool, with a strict schema, a validator and the dispatch entry `name::tool()`.
///
/// The function may be `async` or not, and stays callable. It returns a string, a `Content`, any `Serialize` type,
/// or a `Result` of one.
///
/// | Option | Meaning |
/// |---|---|
/// | `description = EXPR` | Any `&str` constant. Falls back to the doc comment. |
/// | `name = ".."` | The name that the model sees. Default: the function's. |
/// | `read_only`, `idempotent` | A repeat does no harm; `read_only` calls also overlap. |
/// | `confirm` | Runs only with an approval. |
/// | `once` | Runs at most once for equal arguments in one scope. |
/// | `timeout = EXPR` | A `Duration` after which the handler is dropped. |
/// | `strict = false` | Allows a type that a strict schema cannot describe. Calls are still validated. |
/// | `crate = PATH` | The path of `tool_core`, if it is renamed or re-exported. |
///
/// | On a parameter | Meaning |
/// |---|---|
/// | `/// text` | Its description. |
/// | `#[arg(range(min = .., max = ..))]` | Bounds on a number. |
/// | `#[arg(length(min = .., max = ..))]`, `length(equal = ..)` | Bounds on a string, a list or a map. |
/// | `#[arg(pattern = "..")]`, `#[arg(format = "..")]` | Constraints on a string. |
/// | `#[arg(default)]`, `#[arg(default = EXPR)]` | The value if it is absent or null. |
/// | `#[arg(rename = "..")]` | The name that the model sees. |
/// | `#[arg(validate = PATH)]` | A `fn(&T) -> Result<(), impl Display>`. The model reads its error. |
/// | `#[arg(flatten)]` | A struct whose fields become the tool's parameters. |
/// | `#[context] app: &App` | Comes from the host, through `dispatch_with`. |
/// | `#[call] call: &CallInfo` | The call's id and idempotency key. |
#[proc_macro_attribute]
pub fn tool(options: TokenStream, item: TokenStream) -> TokenStream {
    expand::free_function(options.into(), item.into()).into()
}

/// Makes the `#[tool]` methods of an `impl` block tools of one shared instance.
///
/// It adds the method `tools(self: &Arc<Self>) -> Vec<Tool<_>>`. A second block of the same type names its own, as in
/// `#[toolbox(name = "admin_tools")]`. `crate = PATH` is as on `#[tool]`.
#[proc_macro_attribute]
pub fn toolbox(options: TokenStream, item: TokenStream) -> TokenStream {
    toolbox::expand(options.into(), &item.into()).into()
}

/// A `Vec<Tool<_>>` of `#[tool]` functions. `..EXPR` adds any other tools: `tools![get_weather, ..shop.tools()]`.
#[proc_macro]
pub fn tools(list: TokenStream) -> TokenStream {
    list::expand(list.into())
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}
