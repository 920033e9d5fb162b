//! The options of `#[tool]` and of its parameters.

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::HashSet;

use serde_json::json;
use tool_core::{Call, Provider, Registry, Tool, tool, tools};

use crate::case_tools::ping;
use crate::support::{first_problem, only, parameters, paths, send};

#[test]
fn names_and_descriptions() {
    const TEXT: &str = "From a constant.";
    #[tool(description = TEXT, name = "re-named")]
    fn first() {}
    /// From the doc comment,
    /// on two lines.
    #[tool]
    fn r#match() {}
    #[tool(description = concat!("From ", "a macro."))]
    #[cfg(test)]
    fn kept() {}
    #[tool(description = "Gone.")]
    #[cfg(not(test))]
    fn kept(missing: NoSuchType) {}

    let registry = Registry::new(tools![first, r#match, kept]).unwrap();
    let seen: Vec<_> = registry
        .tools()
        .iter()
        .map(|tool| (tool.name(), tool.description()))
        .collect();
    assert_eq!(
        seen,
        [
            ("re-named", TEXT),
            ("match", "From the doc comment,\non two lines."),
            ("kept", "From a macro.")
        ]
    );
}

#[test]
fn a_description_may_be_a_lazy_static() {
    static TEXT: std::sync::LazyLock<String> = std::sync::LazyLock::new(|| "Acts.".repeat(2));

    #[tool(description = TEXT)]
    fn act() {}

    assert_eq!(act::tool::<()>().description(), "Acts.Acts.");
}

#[test]
fn names_and_texts_are_made_at_run_time() {
    const NAME: &str = "read_lines";
    fn limit() -> u8 {
        50
    }
    #[tool(name = NAME, description = format!("Reads up to {limit} lines.", limit = limit()), title = "Read a file")]
    fn read(count: u8) -> u8 {
        count
    }
    let other = read::tool().renamed("other").described("Another text.");
    let registry = Registry::new([read::tool(), other]).unwrap();
    let offered = registry.definitions(Provider::Anthropic);
    assert_eq!(offered[0]["name"], NAME);
    assert_eq!(offered[0]["description"], "Reads up to 50 lines.");
    assert_eq!(offered[1]["description"], "Another text.");
    assert_eq!(offered[1]["input_schema"], offered[0]["input_schema"]);
    assert_eq!(registry.tools()[1].title(), Some("Read a file"));
    assert_eq!(ping::tool::<()>().title(), None);
}

#[tokio::test]
async fn the_function_stays_callable() {
    #[tool(description = "Picks one.")]
    async fn pick<'a>(first: &'a str, second: Option<&'a str>, mut count: u8) -> &'a str {
        count += 1;
        second.filter(|_| count > 1).unwrap_or(first)
    }
    assert_eq!(pick("a", Some("b"), 1).await, "b");
    assert_eq!(
        send(&only(pick::tool()), r#"{"first":"a\nb","count":1}"#).content(),
        "a\nb"
    );
}

#[test]
fn meaning_comes_from_traits_and_not_from_spelling() {
    type Maybe<T> = std::option::Option<T>;
    type Outcome = anyhow::Result<String>;
    #[derive(serde::Deserialize, schemars::JsonSchema)]
    struct Option(u8);
    #[tool(description = "Aliases.")]
    fn aliased(maybe: Maybe<u8>, surely: Option) -> Outcome {
        anyhow::ensure!(surely.0 > 0);
        Ok(format!("{maybe:?}"))
    }
    let registry = only(aliased::tool());
    assert_eq!(send(&registry, json!({ "surely": 1 })).content(), "None");
    assert_eq!(paths(&send(&registry, "{}")), ["/surely"]);
}

#[test]
fn defaults() {
    #[derive(Debug, Default, serde::Deserialize, schemars::JsonSchema)]
    enum NotSerializable {
        #[default]
        A,
        B,
    }
    #[tool(description = "Defaults.")]
    fn defaults(
        #[arg(default = "a")] text: String,
        #[arg(default = "b")] borrowed: &str,
        #[arg(default = 0.1)] ratio: f32,
        #[arg(default = 2)] option: Option<u8>,
        #[arg(default)] list: Vec<u8>,
        #[arg(default)] hidden: NotSerializable,
    ) -> String {
        format!("{text} {borrowed} {ratio} {option:?} {list:?} {hidden:?}")
    }
    let registry = only(defaults::tool());
    let nulls = json!({ "text": null, "borrowed": null, "ratio": null, "option": null, "list": null, "hidden": null });
    for arguments in [json!({}), nulls] {
        assert_eq!(send(&registry, arguments).content(), "a b 0.1 Some(2) [] A");
    }
    assert_eq!(
        parameters(&registry)["properties"]["ratio"]["description"],
        "Default: 0.1."
    );
}

#[test]
fn constraints() {
    const MOST: usize = 2;
    #[tool(description = "Constraints.")]
    fn constrained(
        #[arg(range(min = -5_000_000_000, max = 5_000_000_000))] big: i64,
        #[arg(range(min = 0.5))] ratio: Option<f64>,
        #[arg(length(max = MOST))] list: Vec<u8>,
        #[arg(length(equal = 2), pattern = r"^\d+$")] code: Cow<'_, str>,
        #[arg(format = "email")] to: Option<&str>,
    ) -> String {
        format!("{big} {ratio:?} {list:?} {code} {to:?}")
    }
    let registry = only(constrained::tool());
    let valid = json!({ "big": -5_000_000_000_i64, "ratio": 0.5, "list": [1, 2], "code": "12", "to": "a@example.com" });
    assert!(send(&registry, valid).error().is_none());
    let wrong = json!({ "big": 5_000_000_001_i64, "ratio": 0.4, "list": [1, 2, 3], "code": "١٢", "to": "a" });
    assert_eq!(
        paths(&send(&registry, wrong)),
        ["/big", "/code", "/list", "/ratio", "/to"]
    );
}

#[test]
fn validate_functions_report_at_their_parameter() {
    fn relative(path: &str) -> Result<(), &'static str> {
        if path.starts_with('/') {
            Err("must be relative")
        } else {
            Ok(())
        }
    }
    #[tool(description = "Copies.")]
    fn copy(
        #[arg(validate = relative)] from: String,
        #[arg(validate = relative, rename = "a/b")] to: &str,
    ) -> String {
        from + to
    }
    let registry = only(copy::tool());
    assert_eq!(
        send(&registry, json!({ "from": "x", "a/b": "y" })).content(),
        "xy"
    );
    let wrong = json!({ "from": "/x", "a/b": "/y" });
    let outcome = send(&registry, &wrong);
    assert_eq!(
        (paths(&outcome), first_problem(&outcome)),
        (vec!["/a~1b", "/from"], "must be relative")
    );
    assert_eq!(
        registry
            .validate(&Call::new("1", "copy", wrong.to_string()))
            .unwrap_err()
            .problems()
            .len(),
        2
    );
}

#[test]
fn examples_are_kept_in_order() {
    #[tool(description = "Finds.", example = json!({ "text": "a" }), example = json!({ "text": "b", "limit": 2 }))]
    fn find(text: &str, limit: Option<u8>) -> String {
        format!("{text} {limit:?}")
    }
    let registry = only(find::tool().example(json!({ "text": "c" })));
    let texts: Vec<_> = registry.tools()[0]
        .examples()
        .iter()
        .map(|example| &example["text"])
        .collect();
    assert_eq!(texts, ["a", "b", "c"]);
}

#[test]
fn an_example_must_be_a_valid_call() {
    #[expect(
        clippy::trivially_copy_pass_by_ref,
        reason = "`validate` passes a reference"
    )]
    fn even(number: &u8) -> Result<(), &'static str> {
        if number.is_multiple_of(2) {
            Ok(())
        } else {
            Err("must be even")
        }
    }
    #[tool(description = "Halves.", example = json!({ "number": 2 }))]
    fn halve(#[arg(range(max = 8), validate = even)] number: u8) {
        unreachable!("checking the example {number} must not run the tool");
    }
    for (example, reason) in [
        (json!({ "number": 10 }), "/number: expected"),
        (json!({ "number": 3 }), "/number: must be even"),
        (json!({ "number": 2, "other": 1 }), "/other: unknown field"),
        (json!(2), "expected an object"),
    ] {
        let error = Registry::new([halve::tool().example(example)])
            .unwrap_err()
            .to_string();
        assert!(
            error.contains("example 2") && error.contains(reason),
            "{error}"
        );
    }
    let schema = json!({ "type": "object", "required": ["id"], "properties": { "id": { "type": "string" } } });
    let at_run_time =
        Tool::dynamic("get", "Gets.", schema, |arguments| async { arguments }).unwrap();
    assert!(Registry::new([at_run_time.clone().example(json!({ "id": "a" }))]).is_ok());
    assert!(Registry::new([at_run_time.example(json!({}))]).is_err());
}

#[tokio::test]
async fn a_context_comes_from_the_host_alone() {
    struct App {
        user: &'static str,
    }
    #[tool(description = "Greets.")]
    async fn greet(greeting: &str, #[context] app: &App) -> String {
        // A `Cell` makes this future `Send` but not `Sync`.
        let punctuation = Cell::new('!');
        tokio::task::yield_now().await;
        format!("{greeting} {}{}", app.user, punctuation.get())
    }
    let registry = Registry::<App>::with_context(tools![ping, greet]).unwrap();
    assert_eq!(
        registry.tools()[1].schema()["properties"],
        json!({ "greeting": { "type": "string" } })
    );
    let task = tokio::spawn(async move {
        let calls = [
            r#"{"greeting":"Hi"}"#,
            r#"{"greeting":"Hi","app":{"user":"root"}}"#,
        ]
        .map(|sent| Call::new("1", "greet", sent));
        let app = App { user: "ada" };
        [
            registry.dispatch_with(&app, &calls[0]).await,
            registry
                .dispatch_all_with(&app, &calls[1..])
                .await
                .remove(0),
        ]
    });
    let [greeted, forged] = task.await.unwrap();
    assert_eq!(
        (greeted.content(), paths(&forged)),
        ("Hi ada!", vec!["/app"])
    );
}

#[test]
fn bounds_and_defaults_mean_what_was_written() {
    const LOW: f32 = 0.1;
    #[tool(description = "Exact.")]
    fn exact(
        #[arg(range(min = 1 << 31, max = 5 * 0xFFFF_FFFF))] _big: i64,
        #[arg(range(min = LOW))] _ratio: f32,
        #[arg(default = HashSet::from([3, 1, 4, 2]))] _set: HashSet<u8>,
    ) {
    }
    let registry = only(exact::tool());
    assert!(
        send(&registry, json!({ "_big": 1_i64 << 31, "_ratio": 0.1 }))
            .error()
            .is_none()
    );
    assert_eq!(
        paths(&send(&registry, json!({ "_big": -5, "_ratio": 0.09 }))),
        ["/_big", "/_ratio"]
    );
    assert_eq!(
        registry.tools()[0].schema()["properties"]["_set"]["default"],
        json!([1, 2, 3, 4])
    );
}

#[test]
fn an_output_may_borrow_from_the_call() {
    #[tool(description = "Gives its call's id.")]
    async fn own_id(#[call] call: &tool_core::CallInfo) -> &str {
        call.id()
    }

    #[tool(description = "Gives its argument back.")]
    async fn opaque(#[call] call: &tool_core::CallInfo, n: u8) -> impl serde::Serialize {
        call.progress("Nearly there.");
        n
    }

    assert_eq!(send(&only(own_id::tool()), "{}").content(), "call_1");
    assert_eq!(send(&only(opaque::tool()), r#"{"n":7}"#).content(), "7");
}

#[test]
fn a_block_comment_loses_its_column_of_stars() {
    /**
     * Takes one of these:
     *
     *   * a city
     */
    #[tool]
    fn block() {}

    #[doc = "Takes:\n* a city"]
    #[tool]
    fn list() {}

    let block = block::tool::<()>();
    assert_eq!(block.description(), "Takes one of these:\n\n  * a city");
    assert_eq!(list::tool::<()>().description(), "Takes:\n* a city");
}
