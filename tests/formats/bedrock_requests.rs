//! Requests to Bedrock Converse.

use serde_json::{Value, json};
use tool_core::Provider::Bedrock;
use tool_core::provider::{Effort, ToolChoice};
use tool_core::{
    Content, Conversation, Document, Image, Outcome, Registry, Request, Runner, Script, ToolError,
};

use crate::bedrock_replies::{body, tool_use};
use crate::support::{PNG, answered, asked, judged, parse, push, registry, request};

const CLAUDE: &str = "us.anthropic.claude-sonnet-4-5-20250929-v1:0";
const NEW_CLAUDE: &str = "global.anthropic.claude-opus-5-5";
const NOVA: &str = "us.amazon.nova-2-lite-v1:0";
const PIXTRAL: &str = "us.mistral.pixtral-large-2502-v1:0";
const LLAMA: &str = "meta.llama3-3-70b-instruct-v1:0";

fn sent(model: &str, conversation: &Conversation) -> Value {
    judged(&request(Bedrock, model, conversation))
}

/// A question and one call with this result.
fn called(result: &Content) -> Conversation {
    let mut conversation = asked();
    let reply = parse(Bedrock, &body(&json!([tool_use("abcDEF123")]), "tool_use"));
    push(&mut conversation, reply, result);
    conversation
}

/// Each message as its role and the kinds of its blocks.
fn outline(body: &Value) -> Vec<String> {
    let describe = |message: &Value| {
        let blocks = message["content"].as_array().unwrap().iter();
        let kinds = blocks.map(|block| block.as_object().unwrap().keys().next().unwrap().as_str());
        format!(
            "{}: {}",
            message["role"].as_str().unwrap(),
            kinds.collect::<Vec<_>>().join(" ")
        )
    };
    body["messages"]
        .as_array()
        .unwrap()
        .iter()
        .map(describe)
        .collect()
}

fn uncached(model: &str, conversation: &Conversation) -> Value {
    judged(&request(Bedrock, model, conversation).cache(false))
}

#[test]
fn an_unknown_model_gets_only_what_every_model_takes() {
    let mut conversation = called(&Content::text("2"));
    conversation.system("Be brief.");
    let request = request(
        Bedrock,
        "arn:aws:bedrock:us-east-1:1:application-inference-profile/x",
        &conversation,
    );
    let n = json!({ "type": "integer", "minimum": 0, "maximum": 255 });
    let schema = json!({ "type": "object", "properties": { "n": n }, "required": ["n"], "additionalProperties": false });
    let spec = json!({ "name": "add", "description": "Adds one to a number.", "inputSchema": { "json": schema } });
    let result = json!({ "toolUseId": "abcDEF123", "content": [{ "text": "2" }] });
    let expected = json!({
        "system": [{ "text": "Be brief." }],
        "messages": [
            { "role": "user", "content": [{ "text": "Go." }] },
            { "role": "assistant", "content": [tool_use("abcDEF123")] },
            { "role": "user", "content": [{ "toolResult": result }] },
        ],
        "inferenceConfig": { "maxTokens": 9, "temperature": 0.5 },
        "toolConfig": { "tools": [{ "toolSpec": spec }] },
    });
    assert_eq!(
        judged(&request.max_tokens(9).temperature(0.5).stream(true)),
        expected
    );
}

#[test]
fn only_a_claude_that_has_strict_mode_there_gets_it() {
    let cases = [
        (CLAUDE, true),
        ("anthropic.claude-opus-4-1-20250805-v1:0", false),
        (NOVA, false),
    ];
    for (model, is_strict) in cases {
        let spec = &sent(model, &asked())["toolConfig"]["tools"][0]["toolSpec"];
        assert_eq!(
            spec.get("strict"),
            is_strict.then_some(&json!(true)),
            "{model}"
        );
        // Strict mode refuses bounds.
        assert_eq!(
            spec["inputSchema"]["json"]["properties"]["n"]["maximum"].is_null(),
            is_strict
        );
    }
}

#[test]
fn the_prompt_and_the_last_two_requests_ends_are_cached() {
    let mut conversation = called(&Content::text("2"));
    conversation.system("Be brief.");
    let reply = parse(Bedrock, &body(&json!([tool_use("b")]), "tool_use"));
    push(&mut conversation, reply, &Content::text("3"));

    let body = sent(CLAUDE, &conversation);
    assert_eq!(
        body["system"][1],
        json!({ "cachePoint": { "type": "default" } })
    );
    let marked = ["assistant: toolUse", "user: toolResult cachePoint"];
    assert_eq!(
        outline(&body),
        [&["user: text"][..], &marked, &marked].concat()
    );

    let points = |body: Value| body.to_string().matches("cachePoint").count();
    assert_eq!(points(sent(NOVA, &conversation)), 2);
    assert_eq!(points(sent(LLAMA, &conversation)), 0);
    assert_eq!(points(uncached(CLAUDE, &conversation)), 0);
}

#[test]
fn without_a_prompt_claudes_tools_get_a_point() {
    let last_tool = |body: Value| {
        body["toolConfig"]["tools"]
            .as_array()
            .unwrap()
            .last()
            .cloned()
    };
    let point = Some(json!({ "cachePoint": { "type": "default" } }));
    let mut conversation = asked();
    assert_eq!(last_tool(sent(CLAUDE, &conversation)), point);
    assert_ne!(last_tool(sent(NOVA, &conversation)), point);
    assert_ne!(last_tool(uncached(CLAUDE, &conversation)), point);
    conversation.system("Be brief.");
    assert_ne!(last_tool(sent(CLAUDE, &conversation)), point);
}

#[test]
fn each_tool_choice_has_its_form() {
    let conversation = called(&Content::text("2"));
    let with = |model, choice| {
        judged(
            &request(Bedrock, model, &conversation)
                .tool_choice(choice)
                .unwrap(),
        )
    };
    let cases = [
        (ToolChoice::Auto, json!({ "auto": {} })),
        (ToolChoice::Required, json!({ "any": {} })),
        (
            ToolChoice::Named("add".to_owned()),
            json!({ "tool": { "name": "add" } }),
        ),
    ];
    for (choice, expected) in cases {
        assert_eq!(with(NOVA, choice)["toolConfig"]["toolChoice"], expected);
    }

    let claude = with(CLAUDE, ToolChoice::None);
    assert_eq!(
        claude["toolConfig"],
        sent(CLAUDE, &conversation)["toolConfig"]
    );
    assert_eq!(
        claude["additionalModelRequestFields"],
        json!({ "tool_choice": { "type": "none" } })
    );
    let nova = with(NOVA, ToolChoice::None);
    assert_eq!(
        nova["toolConfig"]["tools"][0]["toolSpec"]["name"],
        "no_tool"
    );
}

#[test]
fn a_history_with_calls_lists_a_tool_even_if_none_is_offered() {
    let empty = Registry::new(Vec::new()).unwrap();
    let config = |conversation| {
        judged(&Request::new(Bedrock, NOVA, &conversation, &empty))["toolConfig"].take()
    };
    assert_eq!(config(asked()), Value::Null);
    assert_eq!(
        config(called(&Content::text("2")))["tools"][0]["toolSpec"]["name"],
        "no_tool"
    );
}

#[test]
fn roles_alternate_from_the_user() {
    let mut conversation = Conversation::new();
    conversation.assistant("Welcome.");
    conversation.assistant("Ask away.");
    conversation.user("Hello.");
    conversation.user("Anyone?");
    assert_eq!(
        outline(&sent(LLAMA, &conversation)),
        [
            "user: text",
            "assistant: text",
            "user: text",
            "assistant: text",
            "user: text text"
        ]
    );
}

#[test]
fn results_share_a_message_only_where_the_model_allows() {
    let mut conversation = called(&Content::text(""));
    conversation.user("And then?");
    assert_eq!(
        outline(&uncached(CLAUDE, &conversation))[2..],
        ["user: toolResult text"]
    );
    assert_eq!(
        outline(&sent(LLAMA, &conversation))[2..],
        ["user: toolResult", "assistant: text", "user: text"]
    );
}

#[test]
fn an_error_has_a_status_only_where_the_model_takes_one() {
    let reply = parse(Bedrock, &body(&json!([tool_use("a")]), "tool_use"));
    let outcome = Outcome::new(&reply.calls()[0], Err(ToolError::failed("No.")));
    let mut conversation = asked();
    conversation.push(reply, vec![outcome]).unwrap();
    let status = |model| {
        sent(model, &conversation)["messages"][2]["content"][0]["toolResult"]["status"].take()
    };
    assert_eq!(status(NOVA), "error");
    assert_eq!(status("writer.palmyra-x5-v1:0"), Value::Null);
}

#[test]
fn a_results_image_goes_where_the_model_can_see_it() {
    let conversation =
        called(&Content::text("Here.").with_image(Image::from_base64("image/png", PNG)));
    let image = json!({ "image": { "format": "png", "source": { "bytes": PNG } } });

    let claude = sent(CLAUDE, &conversation);
    assert_eq!(
        claude["messages"][2]["content"][0]["toolResult"]["content"][1],
        image
    );
    let pixtral = sent(PIXTRAL, &conversation);
    assert_eq!(
        outline(&pixtral)[2..],
        ["user: toolResult", "assistant: text", "user: text image"]
    );
    let text_only = sent("amazon.nova-micro-v1:0", &conversation).to_string();
    assert!(text_only.contains("left out") && !text_only.contains(PNG));
}

#[test]
fn documents_get_legal_names_some_text_and_a_message_without_results() {
    let pdf = |bytes: &[u8]| Document::new("application/pdf", bytes).with_name("Q3  report_é.pdf");
    let mut conversation = called(&Content::text("2"));
    conversation.user(
        Content::text("")
            .with_document(pdf(b"%PDF"))
            .with_document(pdf(b"%PDF")),
    );

    let body = sent(CLAUDE, &conversation);
    assert_eq!(
        outline(&body)[3..],
        ["assistant: text", "user: document document text cachePoint"]
    );
    let expected =
        json!({ "name": "Q3 report pdf (2)", "format": "pdf", "source": { "bytes": "JVBERg==" } });
    assert_eq!(body["messages"][4]["content"][1]["document"], expected);

    let mut conversation = Conversation::new();
    let mut message = Content::text("Read these.").with_document(pdf(&vec![0; 4_600_000]));
    for _ in 0..6 {
        message = message.with_document(pdf(b"%PDF"));
    }
    conversation.user(message);
    let body = sent(NOVA, &conversation).to_string();
    assert_eq!(body.matches("\"document\"").count(), 5);
    assert_eq!(body.matches("left out").count(), 2);
}

#[test]
fn effort_is_a_budget_or_a_level_as_the_model_takes_it() {
    let conversation = asked();
    let with_effort =
        |model| judged(&request(Bedrock, model, &conversation).effort(Effort::Medium));

    let old = with_effort(CLAUDE);
    let thinking = json!({ "type": "enabled", "budget_tokens": 8192 });
    assert_eq!(old["additionalModelRequestFields"]["thinking"], thinking);
    assert_eq!(old["inferenceConfig"]["maxTokens"], 64_000);
    let older = with_effort("us.anthropic.claude-sonnet-4-20250514-v1:0");
    assert_eq!(older["additionalModelRequestFields"]["thinking"], thinking);
    assert_eq!(older["inferenceConfig"]["maxTokens"], 8192 + 4096);
    assert_eq!(
        with_effort(NEW_CLAUDE)["outputConfig"],
        json!({ "effort": "medium" })
    );
    assert_eq!(with_effort(NOVA), sent(NOVA, &conversation));
}

fn thought(signature: Option<&str>) -> Value {
    let mut text = json!({ "text": "Hm." });
    if let Some(signature) = signature {
        text["signature"] = signature.into();
    }
    json!([{ "reasoningContent": { "reasoningText": text } }, tool_use("a")])
}

#[test]
fn reasoning_goes_back_to_its_family_while_its_prefix_holds() {
    let mut conversation = asked();
    let response = body(&thought(Some("SIGNED")), "tool_use").to_string();
    let reply = request(Bedrock, NEW_CLAUDE, &conversation)
        .read(response.as_bytes())
        .unwrap();
    push(&mut conversation, reply, &Content::text("2"));

    assert_eq!(
        sent(NEW_CLAUDE, &conversation)["messages"][1]["content"],
        thought(Some("SIGNED"))
    );
    assert_eq!(outline(&sent(NOVA, &conversation))[1], "assistant: toolUse");
    conversation.system("Another prompt.");
    assert_eq!(
        outline(&sent(NEW_CLAUDE, &conversation))[1],
        "assistant: toolUse"
    );
}

#[test]
fn unsigned_reasoning_is_not_sent_to_claude() {
    let conversation = answered(parse(Bedrock, &body(&thought(None), "tool_use")));
    assert_eq!(
        outline(&sent(CLAUDE, &conversation))[1],
        "assistant: toolUse"
    );
    assert_eq!(
        sent("moonshotai.kimi-k2.5", &conversation)["messages"][1]["content"][0],
        thought(None)[0]
    );
}

#[tokio::test]
async fn a_value_is_extracted_by_structured_output_where_no_call_can_be_forced() {
    #[derive(Debug, PartialEq, serde::Deserialize, schemars::JsonSchema)]
    struct City {
        name: String,
    }
    let script = Script::new(Bedrock).text(r#"{"name":"Oslo"}"#);
    let runner = Runner::new(script.clone(), NEW_CLAUDE, registry());
    let extracted = runner.extract::<City>(&asked()).await.unwrap();
    assert_eq!(extracted.value.name, "Oslo");

    let format = &script.requests()[0]["outputConfig"]["textFormat"];
    assert_eq!(format["type"], "json_schema");
    let schema = format["structure"]["jsonSchema"]["schema"]
        .as_str()
        .unwrap();
    assert_eq!(
        serde_json::from_str::<Value>(schema).unwrap()["required"],
        json!(["name"])
    );
}
