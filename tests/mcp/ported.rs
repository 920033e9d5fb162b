//! One source, served by rmcp's attributes and by ours.

use rmcp::ServiceExt as _;
use serde_json::{Value, json};
use tool_core::Registry;
use tool_core::mcp::Server;

use crate::support::{Line, call, error, serve};

/// The server's source. `$block` is the attribute on its `impl` block, and `$shown` is what a tool that writes its
/// errors for the model adds to its options.
macro_rules! notebook {
    ($block:meta; $($shown:ident)?) => {
        use std::pin::Pin;
        use std::sync::Mutex;

        use rmcp::handler::server::wrapper::Parameters;
        use rmcp::model::{CallToolResult, ContentBlock, IntoContents};
        use rmcp::{ErrorData, Json};
        use schemars::JsonSchema;
        use serde::{Deserialize, Serialize};
        use serde_json::json;

        #[derive(Deserialize, JsonSchema)]
        struct Draft {
            /// What to remember.
            text: String,
            #[serde(default)]
            times: Option<usize>,
        }

        #[derive(Deserialize, JsonSchema)]
        #[serde(rename_all = "camelCase")]
        struct Position {
            note_index: usize,
        }

        #[derive(Serialize, JsonSchema)]
        struct Note {
            text: String,
        }

        struct Missing;

        impl IntoContents for Missing {
            fn into_contents(self) -> Vec<ContentBlock> {
                vec![ContentBlock::text("It is missing.")]
            }
        }

        #[derive(Default)]
        pub struct Notebook(Mutex<Vec<String>>);

        #[$block]
        impl Notebook {
            fn at(&self, position: &Position) -> Option<String> {
                self.0.lock().unwrap().get(position.note_index).cloned()
            }

            #[tool(description = "Adds a note.", title = "Add a note")]
            fn add(&self, Parameters(Draft { text, times }): Parameters<Draft>) -> String {
                let mut notes = self.0.lock().unwrap();
                notes.push(text.repeat(times.unwrap_or(1)));
                format!("There are {} notes.", notes.len())
            }

            /// Reads a note.
            #[tool]
            async fn read(&self, Parameters(position): Parameters<Position>) -> Result<CallToolResult, ErrorData> {
                tokio::task::yield_now().await;
                Ok(match self.at(&position) {
                    Some(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
                    None => CallToolResult::error(vec![ContentBlock::text("No such note.")]),
                })
            }

            #[tool(name = "get-note", description = "Gives a note as data.")]
            async fn get(&self, params: Parameters<Position>) -> Result<Json<Note>, ErrorData> {
                tokio::task::yield_now().await;
                let text = self.at(&params.0).ok_or(ErrorData::invalid_params("Too far.", None))?;
                Ok(Json(Note { text }))
            }

            #[tool(description = "Shouts a note.", $($shown)?)]
            fn shout(&self, Parameters(position): Parameters<Position>) -> Result<String, String> {
                let text = self.at(&position).ok_or("Nothing to shout.")?;
                Ok(text.to_uppercase())
            }

            #[tool(description = "Finds a note.")]
            fn find(&self, Parameters(position): Parameters<Position>) -> Result<ContentBlock, Missing> {
                self.at(&position).map(ContentBlock::text).ok_or(Missing)
            }

            #[tool(description = "Counts the notes.")]
            fn count(&self) -> CallToolResult {
                CallToolResult::structured(json!({ "count": self.0.lock().unwrap().len() }))
            }

            #[tool(description = "Draws the cover.")]
            fn cover() -> CallToolResult {
                let image = ContentBlock::image("AAAA", "image/png");
                CallToolResult::success(vec![ContentBlock::text("The cover."), image])
            }

            #[tool(description = "Joins the notes.")]
            fn join(&self) -> Pin<Box<dyn Future<Output = String> + Send + '_>> {
                Box::pin(async { self.0.lock().unwrap().join(" ") })
            }
        }
    };
}

mod theirs {
    use rmcp::{ServerHandler, tool, tool_handler, tool_router};

    notebook!(tool_router;);

    #[tool_handler]
    impl ServerHandler for Notebook {}
}

mod ours {
    use tool_core::{tool, toolbox};

    notebook!(toolbox; show_errors);
}

fn serve_both() -> (Line, Line) {
    let (theirs, transport) = Line::pair();
    tokio::spawn(async move {
        let running = theirs::Notebook::default().serve(transport).await;
        running.unwrap().waiting().await
    });
    let tools = std::sync::Arc::new(ours::Notebook::default()).tools();
    let (ours, _) = serve(Server::new(Registry::new(tools).unwrap()));
    (theirs, ours)
}

fn sorted_keys(object: &Value) -> Vec<&String> {
    let mut keys: Vec<_> = object
        .as_object()
        .into_iter()
        .flat_map(|all| all.keys())
        .collect();
    keys.sort();
    keys
}

#[tokio::test]
async fn both_list_the_same_tools() {
    let (mut theirs, mut ours) = serve_both();
    let (theirs, ours) = (theirs.list().await, ours.list().await);
    let theirs = theirs["tools"].as_array().unwrap();
    let ours = ours["tools"].as_array().unwrap();
    assert_eq!((theirs.len(), ours.len()), (8, 8));
    for their in theirs {
        let our = ours
            .iter()
            .find(|our| our["name"] == their["name"])
            .unwrap();
        for member in [
            "/title",
            "/description",
            "/inputSchema/required",
            "/inputSchema/properties/text/description",
        ] {
            assert_eq!(our.pointer(member), their.pointer(member), "{our}");
        }
        for schema in ["inputSchema", "outputSchema"] {
            let keys = [our, their].map(|tool| sorted_keys(&tool[schema]["properties"]));
            assert_eq!(keys[0], keys[1], "{our}");
        }
    }
}

#[tokio::test]
async fn the_same_arguments_give_the_same_results() {
    let (mut theirs, mut ours) = serve_both();
    let (second, tenth) = (json!({ "noteIndex": 1 }), json!({ "noteIndex": 9 }));
    for (name, arguments) in [
        ("add", &json!({ "text": "tea" })),
        ("add", &json!({ "text": "ha", "times": 2 })),
        ("read", &second),
        ("get-note", &second),
        ("shout", &second),
        ("find", &second),
        ("count", &json!({})),
        ("cover", &json!({})),
        ("join", &json!({})),
    ] {
        let their = theirs.call(name, arguments.clone()).await;
        let our = ours.call(name, arguments.clone()).await;
        assert_eq!(their["isError"], false, "{name}");
        for member in ["content", "structuredContent", "isError"] {
            assert_eq!(our[member], their[member], "{name}");
        }
    }
    for name in ["read", "shout", "find"] {
        let their = theirs.call(name, tenth.clone()).await;
        let our = ours.call(name, tenth.clone()).await;
        assert_eq!(their["isError"], true, "{name}");
        assert_eq!(error(&our)["message"], their["content"][0]["text"]);
    }
    let their = theirs.ask(call(0, "get-note", &tenth)).await;
    let our = ours.call("get-note", tenth).await;
    assert_eq!(error(&our)["message"], their["error"]["message"]);
}
