//! What differs between the models on Bedrock.

use serde_json::{Value, json};
use tool_core::Provider::Bedrock;
use tool_core::provider::Effort;
use tool_core::transport::TransportError;
use tool_core::{Event, Registry, Request, Runner, Script};

use crate::support::{answered, asked, heard, judged, parse, registry, request};

const NOVA: &str = "us.amazon.nova-pro-v1:0";
const LLAMA: &str = "us.meta.llama4-scout-17b-instruct-v1:0";

#[test]
fn each_maker_has_its_own_field_for_the_effort() {
    let flat = |effort| json!({ "reasoning_effort": effort });
    let cases = [
        ("openai.gpt-oss-120b-1:0", Effort::Max, flat("high")),
        ("openai.gpt-oss-120b-1:0", Effort::None, flat("low")),
        ("deepseek.v3.2", Effort::Low, flat("high")),
        ("zai.glm-4.7", Effort::None, flat("none")),
        ("zai.glm-5.3", Effort::Max, flat("max")),
        (
            "us.openai.gpt-5.6-sol",
            Effort::Low,
            json!({ "reasoning": { "effort": "low" } }),
        ),
        (
            "qwen.qwen3-32b-v1:0",
            Effort::Max,
            json!({ "reasoning_config": "high" }),
        ),
        ("us.deepseek.r1-v1:0", Effort::High, Value::Null),
        (LLAMA, Effort::High, Value::Null),
    ];
    for (model, effort, fields) in cases {
        let body = judged(&request(Bedrock, model, &asked()).effort(effort));
        assert_eq!(body["additionalModelRequestFields"], fields, "{model}");
        assert_eq!(body.get("outputConfig"), None, "{model}");
    }
}

#[test]
fn two_versions_of_opus_have_no_strict_mode() {
    for (version, is_strict) in [("4-6-v1", true), ("4-7", false), ("4-8", false)] {
        let model = format!("us.anthropic.claude-opus-{version}");
        let body = judged(&request(Bedrock, &model, &asked()));
        let strict = &body["toolConfig"]["tools"][0]["toolSpec"]["strict"];
        assert_eq!(*strict == true, is_strict, "{model}");
    }
}

#[test]
fn llama_is_streamed_only_without_tools() {
    let no_tools = Registry::new(Vec::new()).unwrap();
    let is_streamed = |model, conversation, registry| {
        Request::new(Bedrock, model, conversation, registry)
            .stream(true)
            .is_streamed()
    };
    let call = json!({ "toolUse": { "toolUseId": "a", "name": "add", "input": {} } });
    let called = answered(parse(Bedrock, &reply(&call)));
    let (asked, tools) = (asked(), registry());
    assert!(is_streamed(NOVA, &asked, &tools));
    assert!(is_streamed(LLAMA, &asked, &no_tools));
    assert!(!is_streamed(LLAMA, &asked, &tools));
    assert!(!is_streamed(LLAMA, &called, &no_tools));
}

#[tokio::test]
async fn observers_hear_llama_although_it_is_not_streamed() {
    let script = Script::new(Bedrock)
        .call("add", r#"{"n":1}"#)
        .text("It is 2.");
    let runner = Runner::new(script, LLAMA, registry()).request(|request| request.stream(true));
    let mut texts = Vec::new();
    let mut conversation = asked();
    let run = runner.run(&mut conversation).on_event(|event| {
        if let Event::Text(text) = event {
            texts.push(text.to_owned());
        }
    });
    assert_eq!(run.await.unwrap().answer(), Some("It is 2."));
    assert_eq!(texts, ["It is 2."]);
}

fn reply(block: &Value) -> Value {
    let message = json!({ "role": "assistant", "content": [block] });
    json!({ "output": { "message": message }, "stopReason": "end_turn" })
}

#[test]
fn novas_leading_block_is_reasoning_and_goes_back_as_it_came() {
    let block = json!({ "text": "<thinking>I know this already.</thinking>\n\nDone." });
    let body = reply(&block);
    let reply = parse(Bedrock, &body);
    assert_eq!(
        (&*reply.reasoning(), reply.text()),
        ("I know this already.", "Done.")
    );
    assert_eq!(heard(Bedrock, body.to_string().as_bytes()).text, "Done.");
    let sent = judged(&request(Bedrock, NOVA, &answered(reply)).cache(false));
    assert_eq!(sent["messages"][1]["content"], json!([block]));
}

#[tokio::test]
async fn a_call_that_nova_wrote_badly_is_asked_for_again() {
    let failure = |message: &str| {
        let headers = [("x-amzn-errortype", "ModelErrorException")];
        TransportError::from_response(
            424,
            headers,
            json!({ "message": message }).to_string().as_bytes(),
        )
    };
    assert!(!failure("The model failed.").retryable());
    let bad_call = failure(
        "Model produced invalid sequence as part of ToolUse. Please refer to the model tool use troubleshooting guide.",
    );
    let script = Script::new(Bedrock).error(bad_call).text("Done.");
    let runner = Runner::new(script.clone(), NOVA, registry());
    let report = runner.run(&mut asked()).await.unwrap();
    assert_eq!(report.answer(), Some("Done."));
    assert!(
        script.requests()[1]
            .to_string()
            .contains("refused your last tool call")
    );
}
