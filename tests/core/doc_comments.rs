//! What the model reads of a function's doc comment.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use tool_core::{CallInfo, Tool, tool};

/// The description of each parameter, or `-`.
fn descriptions(tool: &Tool) -> Vec<String> {
    let schema = tool.schema();
    let mut properties: Vec<_> = schema["properties"].as_object().unwrap().iter().collect();
    properties.sort_by_key(|(name, _)| *name);
    let text = |property: &Value| property["description"].as_str().unwrap_or("-").to_owned();
    properties.iter().map(|(_, one)| text(one)).collect()
}

#[test]
fn sections_for_programmers_are_left_out() {
    /// Finds a city.
    ///
    /// ```
    /// # fn hidden() {}
    /// assert!(true);
    /// ```
    ///
    /// ```text
    /// # Errors
    /// ```
    ///
    /// # Errors
    ///
    /// If the database is down.
    ///
    /// ## Retrying
    ///
    /// Is up to the caller.
    ///
    /// # Returns
    ///
    /// Its id.
    ///
    /// ~~~rust,no_run
    /// find();
    /// ~~~
    ///
    /// ## Panics
    /// Never.
    /// # Safety
    /// Safe.
    /// # Examples:
    /// Call it.
    #[tool]
    fn find() {}

    assert_eq!(
        find::tool::<()>().description(),
        "Finds a city.\n\n```text\n# Errors\n```\n\n# Returns\n\nIts id."
    );
}

#[test]
fn arguments_describe_parameters_in_any_style_of_list() {
    /// Takes many.
    ///
    /// # Arguments
    ///
    /// * `a` - A dash,
    ///   on two lines.
    /// - `b`: A colon,
    /// not indented.
    /// + c – No quotes.
    /// * **d**: Bold.
    /// * **e:** Bolder.
    /// * `f` (optional) No separator.
    /// * `g`, `h` - Shared.
    /// * `i: u8` - One of:
    ///   * `a` - the first
    /// * `call` - The host's.
    ///
    /// 1. `j` - -1 for none.
    ///
    /// `k` - No bullet.
    ///
    /// All of them are small.
    #[tool]
    #[expect(unused_variables, clippy::many_single_char_names)]
    fn many(
        a: u8,
        b: u8,
        c: u8,
        d: u8,
        e: u8,
        f: u8,
        g: u8,
        h: u8,
        i: u8,
        j: i8,
        k: u8,
        #[call] call: &CallInfo,
    ) {
    }

    let tool = many::tool();
    assert_eq!(
        descriptions(&tool),
        [
            "A dash,\non two lines.",
            "A colon,\nnot indented.",
            "No quotes.",
            "Bold.",
            "Bolder.",
            "(optional) No separator.",
            "Shared.",
            "Shared.",
            "One of:\n* `a` - the first",
            "-1 for none.",
            "No bullet.",
        ]
    );
    assert_eq!(tool.description(), "Takes many.\n\nAll of them are small.");
}

#[test]
fn a_wrapped_line_that_looks_like_an_item_is_kept() {
    /// Finds.
    ///
    /// # Arguments
    ///
    /// city: The name of a
    /// well-known city.
    /// Default: Oslo, which is
    /// up-to-date.
    #[tool]
    fn find(city: String) -> String {
        city
    }

    assert_eq!(
        descriptions(&find::tool()),
        ["The name of a\nwell-known city.\nDefault: Oslo, which is\nup-to-date."]
    );
}

#[test]
fn an_item_that_names_no_parameter_stays_in_the_description() {
    #[derive(Deserialize, JsonSchema)]
    #[serde(rename_all = "camelCase")]
    struct Query {
        sort_order: String,
    }

    /// Sorts.
    ///
    /// # Arguments
    /// * `sort_order` - One of:
    /// * `asc` - smallest first
    #[tool]
    fn sort(#[arg(flatten)] query: Query) -> String {
        query.sort_order
    }

    let tool = sort::tool();
    assert_eq!(descriptions(&tool), ["One of:"]);
    assert_eq!(tool.description(), "Sorts.\n\nasc: smallest first");
}

#[test]
fn the_nearest_description_wins() {
    /// The type's.
    #[derive(Deserialize, JsonSchema)]
    enum Unit {
        Celsius,
    }

    /// For programmers.
    ///
    /// # Parameters
    /// * `a` - Overruled.
    /// * `type` - By its Rust name.
    /// * `c` - By the model's name.
    #[tool(description = "For the model.")]
    #[expect(unused_variables)]
    fn convert(
        /// Its own.
        a: u8,
        #[arg(rename = "b")] r#type: Unit,
        #[arg(rename = "c")] other: u8,
        d: Unit,
    ) {
    }

    let tool = convert::tool();
    assert_eq!(
        descriptions(&tool),
        [
            "Its own.",
            "By its Rust name.",
            "By the model's name.",
            "The type's."
        ]
    );
    assert_eq!(tool.description(), "For the model.");
}

#[test]
fn arguments_describe_the_fields_of_a_flattened_struct() {
    #[derive(Deserialize, JsonSchema)]
    struct Query {
        /// Its own.
        a: u8,
        b: u8,
        c: u8,
    }

    /// Adds.
    ///
    /// # Arguments
    ///
    /// * `a` - Overruled.
    /// * `b` - Listed.
    /// * `query` - The numbers:
    ///   * `c` - Nested.
    #[tool]
    fn add(#[arg(flatten)] query: Query) -> u8 {
        query.a + query.b + query.c
    }

    let tool = add::tool();
    assert_eq!(descriptions(&tool), ["Its own.", "Listed.", "Nested."]);
    assert_eq!(tool.description(), "Adds.");
}
