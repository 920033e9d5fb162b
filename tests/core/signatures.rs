//! Patterns, whole types as the arguments, futures, and contexts that are trait objects.

use std::collections::BTreeMap;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use tool_core::{
    BoxFuture, Call, CallInfo, Decision, ErrorKind, Provider, Registry, ToolError, tool, toolbox,
    tools,
};

use crate::case_tools::ping;
use crate::support::{call, kind, only, paths, result, send};

#[derive(Deserialize, Serialize, JsonSchema)]
struct Parameters<T>(T);

#[derive(Deserialize, JsonSchema)]
struct Span {
    from: u8,
    to: u8,
}

#[test]
fn a_parameter_without_a_name_is_flattened() {
    #[tool(description = "Takes it apart.")]
    fn fields(Span { from, to }: Span) -> u8 {
        to - from
    }
    #[tool(description = "Unwraps it.")]
    fn unwrapped(Parameters(span): Parameters<Span>) -> u8 {
        span.to - span.from
    }
    #[tool(description = "Names the wrapper.")]
    fn wrapper(params: self::Parameters<Span>) -> u8 {
        params.0.to - params.0.from
    }
    #[tool(description = "Ignores it.")]
    fn ignored(_: Span, #[arg(default = 3)] result: u8) -> u8 {
        result
    }
    let registry = Registry::new(tools![fields, unwrapped, wrapper, ignored]).unwrap();
    for tool in registry.tools() {
        let outcome = call(&registry, tool.name(), r#"{"to":5,"from":2}"#);
        assert_eq!(outcome.content(), "3");
        let outcome = call(&registry, tool.name(), r#"{"from":2,"till":5}"#);
        assert_eq!(paths(&outcome), ["/till", "/to"]);
    }
}

#[test]
fn rename_gives_a_pattern_a_name() {
    #[tool(description = "Adds.")]
    fn add(
        #[arg(rename = "point")] (x, y): (u8, u8),
        #[arg(rename = "span")] Parameters(span): Parameters<Span>,
    ) -> u8 {
        x + y + span.to
    }
    let arguments = json!({ "point": [1, 2], "span": { "from": 0, "to": 4 } });
    assert_eq!(send(&only(add::tool()), arguments).content(), "7");
}

macro_rules! echoing {
    ($type:ty) => {{
        #[tool(description = "Echoes.", strict = false)]
        fn echo(Parameters(all): Parameters<$type>) -> $type {
            all
        }
        echo::tool()
    }};
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(tag = "action", rename_all = "snake_case")]
enum Action {
    List,
    Add {
        #[schemars(length(min = 1))]
        text: String,
        #[serde(default)]
        rank: u8,
    },
}

#[test]
fn a_tagged_enum_is_all_the_arguments() {
    let registry = only(echoing!(Action));
    for valid in [
        json!({ "action": "list" }),
        json!({ "text": "a", "rank": 2, "action": "add" }),
    ] {
        assert_eq!(result(&send(&registry, &valid)), valid);
    }
    for (invalid, path) in [
        (json!({ "action": "add", "text": "" }), "/text"),
        (json!({ "action": "list", "text": "a" }), "/text"),
        (json!({ "action": "drop" }), "/action"),
    ] {
        assert_eq!(paths(&send(&registry, invalid)), [path]);
    }
    let offered = &registry.definitions(Provider::Anthropic)[0]["input_schema"];
    assert_eq!(offered["type"], "object");
    assert_eq!(
        offered["properties"]["action"]["enum"],
        json!(["list", "add"])
    );
}

#[test]
fn other_enums_are_all_the_arguments_if_each_variant_is_an_object() {
    #[derive(Deserialize, Serialize, JsonSchema)]
    enum Shape {
        Circle { radius: u8 },
        Square(u8),
    }
    #[derive(Deserialize, Serialize, JsonSchema)]
    struct Request {
        id: u8,
        #[serde(flatten)]
        action: Action,
    }
    #[derive(Deserialize, Serialize, JsonSchema)]
    enum WithUnit {
        Square(u8),
        Dot,
    }
    for (tool, valid) in [
        (echoing!(Shape), json!({ "Circle": { "radius": 1 } })),
        (echoing!(Request), json!({ "id": 1, "action": "list" })),
    ] {
        assert_eq!(result(&send(&only(tool), &valid)), valid);
    }
    assert!(Registry::new([echoing!(WithUnit)]).is_err());
}

#[tokio::test]
async fn guards_see_an_enum_with_its_defaults() {
    let tool = echoing!(Action).once().confirm();
    let registry = only(tool).scoped("chat").approver(|call, ()| {
        assert_eq!(call.arguments()["rank"], 0);
        Box::pin(async { Decision::Allow })
    });
    let first = Call::new("1", "echo", r#"{"action":"add","text":"a"}"#);
    let second = Call::new("2", "echo", r#"{"rank":0,"text":"a","action":"add"}"#);
    assert_eq!(result(&registry.dispatch(&first).await)["text"], "a");
    assert!(registry.dispatch(&second).await.is_repeat());
}

#[test]
fn a_map_is_all_the_arguments() {
    #[derive(Deserialize, Serialize, JsonSchema)]
    struct Labelled {
        id: u8,
        #[serde(flatten)]
        labels: BTreeMap<String, bool>,
    }
    let free = json!({ "id": 1, "any": [{ "thing": null }] });
    let outcome = send(&only(echoing!(Map<String, Value>)), &free);
    assert_eq!(result(&outcome), free);

    for (tool, valid, invalid) in [
        (
            echoing!(BTreeMap<String, u8>),
            json!({ "a": 1, "b": 2 }),
            json!({ "a": 300 }),
        ),
        (
            echoing!(Labelled),
            json!({ "a": true, "id": 1, "b": false }),
            json!({ "id": 1, "a": 1 }),
        ),
    ] {
        let registry = only(tool);
        assert_eq!(result(&send(&registry, &valid)), valid);
        assert_eq!(paths(&send(&registry, invalid)), ["/a"]);
        assert!(send(&registry, "[]").error().is_some());
        let offered = &registry.definitions(Provider::OpenAiChat)[0]["function"];
        assert_eq!(offered["parameters"]["type"], "object");
        assert!(offered["parameters"]["additionalProperties"].is_object());
    }
}

#[tokio::test]
#[expect(clippy::manual_async_fn)]
async fn a_function_may_return_a_future() {
    type Reply<'a> = BoxFuture<'a, Result<String, ToolError>>;

    #[tool(description = "Is opaque.")]
    fn opaque(text: &str) -> impl Future<Output = String> + Send {
        async move {
            tokio::task::yield_now().await;
            text.to_owned()
        }
    }
    #[tool(description = "Is boxed.")]
    fn boxed(text: String) -> Pin<Box<dyn Future<Output = String> + Send>> {
        Box::pin(async move {
            tokio::task::yield_now().await;
            text
        })
    }
    #[tool(description = "Has an alias, and borrows its call.")]
    fn aliased<'a>(text: &'a str, #[call] call: &'a CallInfo) -> Reply<'a> {
        Box::pin(async move {
            tokio::task::yield_now().await;
            assert_eq!(call.id(), "1");
            Ok(text.to_owned())
        })
    }
    let registry = Registry::new(tools![opaque, boxed, aliased]).unwrap();
    for tool in registry.tools() {
        let call = Call::new("1", tool.name(), r#"{"text":"a"}"#);
        assert_eq!(registry.dispatch(&call).await.content(), "a");
    }
}

#[tokio::test]
async fn a_returned_future_has_a_deadline() {
    #[tool(description = "Never ends.", timeout = Duration::from_millis(1))]
    fn wait() -> std::future::Pending<u8> {
        std::future::pending()
    }
    let call = Call::new("1", "wait", "{}");
    let outcome = only(wait::tool()).dispatch(&call).await;
    assert_eq!(kind(&outcome), ErrorKind::Timeout);
}

#[test]
fn a_plain_function_may_return_what_is_not_send() {
    #[tool(description = "Gives its call's id.")]
    fn own_id(#[call] call: &CallInfo) -> Result<&str, Box<dyn std::error::Error>> {
        Ok(call.id())
    }
    assert_eq!(send(&only(own_id::tool()), "{}").content(), "call_1");
}

trait Files: Send + Sync {
    fn read(&self) -> &str;
}

impl Files for &'static str {
    fn read(&self) -> &str {
        self
    }
}

#[tool(description = "Reads.")]
async fn read(#[context] files: &dyn Files, #[call] call: &CallInfo) -> String {
    tokio::task::yield_now().await;
    format!("{} {}", files.read(), call.id())
}

#[tokio::test]
async fn a_trait_object_comes_from_a_context_that_holds_it() {
    let call = Call::new("1", "read", "{}");
    let shared = Registry::<Arc<dyn Files>>::with_context(tools![read, ping]).unwrap();
    let files: Arc<dyn Files> = Arc::new("a");
    assert_eq!(shared.dispatch_with(&files, &call).await.content(), "a 1");
    assert_eq!(shared.tools()[0].schema()["properties"], json!({}));

    let boxed = Registry::with_context([read::tool().described("Other.")]).unwrap();
    let files: Box<dyn Files> = Box::new("b");
    assert_eq!(boxed.dispatch_with(&files, &call).await.content(), "b 1");
}

#[tokio::test]
async fn a_context_of_your_own_serves_tools_that_take_its_parts() {
    struct App(&'static str, Vec<u8>);
    impl AsRef<dyn Files> for App {
        fn as_ref(&self) -> &(dyn Files + 'static) {
            &self.0
        }
    }
    impl AsRef<[u8]> for App {
        fn as_ref(&self) -> &[u8] {
            &self.1
        }
    }

    struct Methods;

    #[toolbox]
    impl Methods {
        #[tool(description = "Takes one part.")]
        fn text<'a>(#[context] files: &'a (dyn Files + 'a)) -> &'a str {
            files.read()
        }

        #[tool(description = "Takes another.")]
        fn bytes(#[context] bytes: &[u8]) -> usize {
            bytes.len()
        }
    }

    #[toolbox(name = "mixed_tools")]
    impl Methods {
        #[tool(description = "Takes a part.")]
        fn part(#[context] files: &dyn Files) -> &str {
            files.read()
        }

        #[tool(description = "Takes the whole.")]
        fn whole(#[context] app: &App) -> u8 {
            app.1[0]
        }
    }

    let methods = Arc::new(Methods);
    let all = tools![..methods.tools(), ..methods.mixed_tools(), read];
    let registry = Registry::with_context(all).unwrap();
    let calls = ["text", "bytes", "part", "whole"].map(|name| Call::new(name, name, "{}"));
    let outcomes = registry.dispatch_all_with(&App("a", vec![7]), &calls).await;
    let contents: Vec<_> = outcomes.iter().map(tool_core::Outcome::content).collect();
    assert_eq!(contents, ["a", "1", "a", "7"]);
}
