//! rmcp's types as what a tool returns.

use serde_json::{Value, json};
use tool_core::mcp::rmcp::model::{CallToolResult, ContentBlock};
use tool_core::mcp::rmcp::{ErrorData, Json};
use tool_core::{Call, ErrorKind, Outcome, Registry, Tool, ToolError, tool};

const SECRET: &str = "hunter2";

async fn run(tool: Tool) -> Outcome {
    let call = Call::new("1", tool.name(), "{}");
    Registry::new([tool]).unwrap().dispatch(&call).await
}

macro_rules! returning {
    ($type:ty: $output:expr $(, $option:ident)?) => {{
        #[tool(description = "Returns.", $($option)?)]
        fn returns() -> $type {
            $output
        }
        returns::tool()
    }};
}

async fn failure(tool: Tool) -> (ErrorKind, String) {
    let outcome = run(tool).await;
    assert!(!outcome.content().contains(SECRET));
    let error = outcome.error().unwrap();
    (error.kind(), error.message().to_owned())
}

fn no() -> Vec<ContentBlock> {
    vec![ContentBlock::text("No.")]
}

#[tokio::test]
#[expect(clippy::result_large_err, reason = "rmcp takes such an error")]
async fn what_rmcp_sends_as_a_failure_is_one() {
    let missing = || ErrorData::resource_not_found("No.", None);
    let schema = json!({ "type": "object" });
    let result = Tool::dynamic("a", "A.", &schema, |_| async {
        CallToolResult::error(no())
    });
    let data = Tool::dynamic("a", "A.", &schema, move |_| async move {
        Err::<Json<u8>, _>(missing())
    });
    for tool in [
        returning!(CallToolResult: CallToolResult::error(no())),
        returning!(Result<u8, CallToolResult>: Err(CallToolResult::success(no()))),
        returning!(ErrorData: ErrorData::invalid_request("No.", None)),
        returning!(Result<u8, ToolError>: Err(ErrorData::invalid_request("No.", None).into())),
        returning!(Result<u8, tool_core::BoxError>: Err(ErrorData::invalid_request("No.", None).into())),
        returning!(Result<u8, ErrorData>: Err(ErrorData::internal_error("No.", None)), show_errors),
        result.unwrap(),
        data.unwrap(),
    ] {
        assert_eq!(failure(tool).await, (ErrorKind::Failed, "No.".into()));
    }
}

#[tokio::test]
async fn invalid_params_keep_their_data() {
    let tool =
        returning!(Result<u8, ErrorData>: Err(ErrorData::invalid_params("No.", Some(json!([1])))));
    assert_eq!(
        failure(tool).await,
        (ErrorKind::InvalidArguments, "No.\n[1]".into())
    );
}

#[tokio::test]
async fn what_nobody_marked_stays_private() {
    for tool in [
        returning!(Result<u8, ErrorData>: Err(ErrorData::internal_error(SECRET, None))),
        returning!(Result<CallToolResult, String>: Err(SECRET.into())),
        returning!(Json<Vec<Result<u8, String>>>: Json(vec![Err(SECRET.into())])),
    ] {
        assert_eq!(failure(tool).await.0, ErrorKind::Internal);
    }
}

#[tokio::test]
async fn structured_content_beside_a_caption_is_kept() {
    let outcome = run(returning!(CallToolResult: {
        let mut result = CallToolResult::success(vec![ContentBlock::text("Found.")]);
        result.structured_content = Some(json!({ "id": 1 }));
        result
    }))
    .await;
    assert_eq!(outcome.content(), "Found.\n{\"id\":1}");
    assert_eq!(outcome.data(), Some(&json!({ "id": 1 })));
}

#[tokio::test]
async fn the_feature_changes_no_other_type() {
    assert_eq!(
        run(returning!((): ())).await.content(),
        Value::Null.to_string()
    );
}

/// This takes the way of every `CallToolResult` where the feature is off.
#[test]
fn a_result_that_would_be_sent_as_data_is_refused() {
    let tool = returning!(Option<CallToolResult>: None);
    let error = Registry::new([tool]).unwrap_err().to_string();
    assert!(error.contains("`CallToolResult` would lose"), "{error}");
}
