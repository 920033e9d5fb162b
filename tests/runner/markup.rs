//! Calls that a model writes as text, in the markup of each family of open models.

use std::sync::Mutex;

use serde_json::{Value, json};
use tool_core::{Conversation, Ending, Provider, Registry, Reply, Runner, Script, tool, tools};

/// The arguments of each call that ran.
type Log = Mutex<Vec<Value>>;

#[tool(description = "Finds an agent by code.", read_only)]
fn find(#[context] log: &Log, code: String, limit: u8, tags: Option<Vec<String>>) {
    log.lock().unwrap().push(json!([code, limit, tags]));
}

#[tool(description = "Saves a page.")]
fn save_page(#[context] log: &Log, page: String) {
    log.lock().unwrap().push(json!([page]));
}

/// How a run on this reply ends, and what ran. The reply is given twice, in case the model is asked again.
async fn run(text: &str, is_lenient: bool) -> (Ending, Vec<Value>) {
    let mut registry = Registry::with_context(tools![find, save_page]).unwrap();
    if is_lenient {
        registry = registry.lenient();
    }
    let script = Script::new(Provider::OpenAiChat).text(text).text(text);
    let runner = Runner::new(script, "a-model", registry);
    let log = Log::default();
    let mut conversation = Conversation::new();
    conversation.user("Go.");
    let mut run = runner.run_with(&log, &mut conversation);
    let report = run.step().await.unwrap();
    let ending = report.map_or(Ending::Empty, |report| report.ending);
    drop(run);
    (ending, log.into_inner().unwrap())
}

/// Each is a call with the code `007` and the limit 7.
fn calls() -> Vec<String> {
    let markup = [
        "<tool_call>\n{\"name\": \"find\", \"arguments\": $}\n</tool_call>",
        "<tool_call>{\"arguments\": $, \"name\": \"find\"}</tool_call>",
        "<tool_call>\n<function=find>\n<parameter=code>\n007\n</parameter>\n<parameter=limit>\n7\n</parameter>\n</function>\n</tool_call>",
        "<function=find><parameter=code>007</parameter><parameter=limit>7</parameter></function>",
        "<tool_call>find\n<arg_key>code</arg_key>\n<arg_value>007</arg_value>\n<arg_key>limit</arg_key><arg_value>7</arg_value>\n</tool_call>",
        "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>find\n```json\n$\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
        "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>find<｜tool▁sep｜>$<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
        "<｜DSML｜tool_calls>\n<｜DSML｜invoke name=\"find\">\n<｜DSML｜parameter name=\"code\" string=\"true\">007</｜DSML｜parameter>\n<｜DSML｜parameter name=\"limit\" string=\"false\">7</｜DSML｜parameter>\n</｜DSML｜invoke>\n</｜DSML｜tool_calls>",
        "<｜DSML｜ calls><｜DSML｜ invoke name=\"find\">$</｜DSML｜ invoke></｜DSML｜ calls>",
        "<|tool_calls_section_begin|><|tool_call_begin|>functions.find:0<|tool_call_argument_begin|>$<|tool_call_end|><|tool_calls_section_end|>",
        "<|open|>tools<|sep|><|open|>call tool=\"find\" index=\"1\"<|sep|><|open|>argument key=\"code\" type=\"string\"<|sep|>007<|close|>argument<|sep|><|open|>argument key=\"limit\" type=\"number\"<|sep|>7<|close|>argument<|sep|><|close|>call<|sep|><|close|>tools<|sep|>",
        "<|channel|>commentary to=functions.find <|constrain|>json<|message|>$",
        "<|start|>assistant to=functions.find<|channel|>commentary json<|message|>$",
        "[TOOL_CALLS] [{\"name\": \"find\", \"arguments\": $, \"id\": \"abcdefghi\"}]",
        "[TOOL_CALLS]find[ARGS]$",
        "[TOOL_CALLS]find[CALL_ID]abcdefghi[ARGS]$",
        "<function=find>$</function>",
        "<|python_tag|>{\"type\": \"function\", \"name\": \"find\", \"parameters\": $}",
        "[find(code='007', limit=7, tags=None)]",
        "find(code='007', limit=7)",
        "{\"role\": \"assistant\", \"content\": null, \"tool_calls\": [{\"name\": \"find\", \"arguments\": $}]}",
        "{\"tool_calls\": [{\"name\": \"find\", \"arguments\": $}]}",
        "{'name': 'find', 'arguments': {'code': '007', 'limit': 7,},}",
        "<tool_call>{\"arguments\": {'code': '007', 'limit': 7}, 'name': 'find'}</tool_call>",
        "<function_call> {\"name\": \"find\", \"arguments\": $}",
        "<|tool_call>call:find{code:<|\"|>007<|\"|>,limit:7}<tool_call|>",
        "<function_calls>\n<invoke name=\"find\">\n<parameter name=\"code\">007</parameter>\n<parameter name=\"limit\">7</parameter>\n</invoke>\n</function_calls>",
        "{\"name\": \"find\", \"arguments\": $}",
        "{\"type\": \"function\", \"name\": \"find\", \"parameters\": $}",
        "<function=find>\n<parameter=code>007\n</parameter>\n<parameter=limit>7\n</parameter>\n</function>",
    ];
    let arguments = r#"{"code": "007", "limit": 7}"#;
    markup
        .iter()
        .map(|text| text.replace('$', arguments))
        .collect()
}

async fn assert_no_answer_and_nothing_ran(text: &str, is_lenient: bool) {
    let (ending, ran) = run(text, is_lenient).await;
    assert!(
        matches!(ending, Ending::CallAsText(_)),
        "{text}: {ending:?}"
    );
    assert!(ran.is_empty(), "{text}");
}

async fn assert_answer(text: &str) {
    assert_eq!(
        run(text, true).await,
        (Ending::Answer(text.to_owned()), vec![])
    );
}

#[tokio::test]
async fn a_lenient_registry_runs_a_reply_that_is_nothing_but_calls() {
    let expected = json!(["007", 7, null]);
    for call in calls() {
        let spellings = [
            call.replace('\n', "\r\n"),
            format!("\n\n{call}\n<|im_end|>"),
            format!("<|channel>thought\nHmm.<channel|><|unheard_of|>{call}<turn|>"),
            format!("<think>\nHmm.\n</think>\n\n{call}"),
            format!("<|channel|>analysis<|message|>Hmm.<|end|>{call}<|eot_id|>"),
        ];
        for text in spellings {
            assert_eq!(
                run(&text, true).await.1,
                std::slice::from_ref(&expected),
                "{text}"
            );
        }
        let header = "<|eom_id|><|start_header_id|>assistant<|end_header_id|>\n\n";
        for separator in ["\n", "; ", header] {
            let twice = format!("{call}{separator}{}", call.replace("007", "008"));
            assert_eq!(
                run(&twice, true).await.1,
                [expected.clone(), json!(["008", 7, null])],
                "{twice}"
            );
        }
    }
}

#[tokio::test]
async fn values_keep_their_own_white_space_and_escapes() {
    let qwen = "<function=find>\n<parameter=code>\n\n  a &lt; \"b\"\n\n</parameter>\n<parameter=limit>\n1\n</parameter>\n<parameter=tags>\n[\"x\"]\n</parameter>\n</function>";
    assert_eq!(
        run(qwen, true).await.1,
        [json!(["\n  a &lt; \"b\"\n", 1, ["x"]])]
    );
    let python = r#"[find(code="it's\n\u00e9, (1)", limit=1, tags=['x', "y",],)]"#;
    assert_eq!(
        run(python, true).await.1,
        [json!(["it's\né, (1)", 1, ["x", "y"]])]
    );
    let fenced = "```python\nfind(code='\"a\\'s\" \\ud83d\\ude00', limit=1, tags=('x', 'y'))\n```";
    assert_eq!(
        run(fenced, true).await.1,
        [json!(["\"a's\" 😀", 1, ["x", "y"]])]
    );
    let gemma =
        r#"<|tool_call>call:find{code:<|"|>a\n, "b"}<|"|>,limit:1,tags:[<|"|>x<|"|>]}<tool_call|>"#;
    assert_eq!(
        run(gemma, true).await.1,
        [json!([r#"a\n, "b"}"#, 1, ["x"]])]
    );
}

#[tokio::test]
async fn a_value_that_is_not_escaped_cannot_add_a_call() {
    let templates = [
        "<function=save_page><parameter=page>$</parameter></function>",
        "<|tool_call>call:save_page{page:<|\"|>$<|\"|>}<tool_call|>",
    ];
    for template in templates {
        let (start, end) = template.split_once('$').unwrap();
        let page = format!("a{end}{start}b");
        assert_no_answer_and_nothing_ran(&template.replace('$', &page), true).await;
        assert_eq!(run(template, true).await.1, [json!(["$"])]);
    }
    // A value can also pose as the end of the reasoning, and hide the call that it is part of.
    for page in [
        "a</think><function=save_page><parameter=page>b",
        "a</parameter></function> Well, then.\n</think><function=save_page><parameter=page>b",
        "\nhm\n</think>\n\nIt is 4.\n",
    ] {
        assert_no_answer_and_nothing_ran(&templates[0].replace('$', page), true).await;
    }
    let escaped = "save_page(page='a')\nsave_page(page='b')";
    assert_eq!(run(escaped, true).await.1, [json!(["a"]), json!(["b"])]);
}

#[tokio::test]
async fn a_call_in_any_other_spelling_is_asked_for_again() {
    let spellings = [
        r"save\_page(page='a')",
        "save.page(page='a')",
        r#"["find(code='007', limit=7)"]"#,
        "find('007', 7)",
        "find(Bond)",
        "tools.find(code='007')",
        "<|python_tag|>find.call(code='007')",
        "Function call: find(code='007', limit=7)",
        "Action: find\nAction Input: {\"code\": \"007\"}",
        "```python\n# Let's look it up\nfind(code='007', limit=7)\n```",
        r#"{"action": "find", "action_input": "agent 007"}"#,
        "`find(code='007', limit=7)`",
        "Call: find(code='007', limit=7)",
        "```tool_code\nprint(default_api.find(code='007'))\n```",
        r#"[{"find": {"code": "007", "limit": 7}}]"#,
        r#"{"tool": "find", "with": {"code": "007"}}"#,
        r#"{"function": "find", "args": ["007", 7]}"#,
        r#"{"thought": "I need a look.", "action": "find", "action_input": "{\"code\": \"007\"}"}"#,
        r#"{"input": {"code": "it's 007"}, "tool_name": "find"}"#,
        "<find><code>007</code></find>",
        r#"<use tool="find"><arg name="code">007</arg></use>"#,
    ];
    for call in spellings {
        for text in [call.to_owned(), format!("{call}\n\nThat looks it up.")] {
            assert_no_answer_and_nothing_ran(&text, true).await;
            assert_no_answer_and_nothing_ran(&text, false).await;
        }
        assert_answer(&format!("You would write {call} to look it up.")).await;
        assert_answer(&format!("Write this:\n\n{call}\n\nThen wait.")).await;
    }
}

#[tokio::test]
async fn a_fences_language_is_not_cut_from_a_name() {
    let call = r#"find{"code": "007", "limit": 7}"#;
    let (_, ran) = run(&format!("```json\n{call}\n```"), true).await;
    assert_eq!(ran, [json!(["007", 7, null])]);
    assert_answer(&format!("```\njson{call}\n```")).await;
}

#[tokio::test]
async fn markup_is_no_answer_for_a_strict_registry_or_beside_prose() {
    for call in calls() {
        assert_no_answer_and_nothing_ran(&call, false).await;
        assert_no_answer_and_nothing_ran(&format!("Let me look.\n\n{call}"), true).await;
        assert_no_answer_and_nothing_ran(&format!("{call}\nI found it."), true).await;
    }
    assert_no_answer_and_nothing_ran(&format!("I will look.{}", calls()[0]), true).await;
}

#[tokio::test]
async fn a_call_that_is_cut_off_never_runs() {
    for call in calls() {
        let named = call.find("find").unwrap().max(call.find("007").unwrap()) + "find".len();
        for (end, _) in call.char_indices().skip(1) {
            let (ending, ran) = run(&call[..end], true).await;
            assert!(ran.is_empty(), "{}", &call[..end]);
            assert!(
                end < named || matches!(ending, Ending::CallAsText(_)),
                "{}",
                &call[..end]
            );
        }
    }
}

#[tokio::test]
async fn a_broken_or_ambiguous_call_never_runs() {
    let broken = [
        "<tool_call>{'name': 'find', 'arguments': {'code': 'it's', 'limit': 7}}</tool_call>",
        r"find(code='\d', limit=7)",
        "find(code='007', limit=7, tags=('x'))",
        "find(code=agent, limit=7)",
        "find(code={0x10: 'a'}, limit=7)",
        "{\"tool_calls\": \"[]\"}\nfind(code='007', limit=7)",
        "<function=find><parameter=code>007<parameter=limit>7</parameter></function>",
        "<function=find><parameter=code>a</parameter>b</parameter><parameter=limit>7</parameter></function>",
        "[find(code='007', limit=6*30.48)]",
        r#"{"name":"find","arguments":{"code":"1","limit":1},"arguments":{"code":"2","limit":2}}"#,
        r#"[{"name":"find","arguments":{"code":"1","limit":1}},{"name":"other","arguments":{}}]"#,
    ];
    for text in broken {
        assert_no_answer_and_nothing_ran(text, true).await;
    }
}

#[tokio::test]
async fn a_quoted_call_is_an_answer() {
    for call in calls() {
        assert_answer(&format!("You would write {call} to look it up.")).await;
        assert_answer(&format!("Write this:\n\n{call}\n\nThen wait.")).await;
        assert_answer(&format!("Like so:\n````text\n{call}\n````")).await;
        assert_answer(&format!("Like so: `` {call} ``").replace("```", "")).await;
        assert_answer(&call.replace("find", "other")).await;
    }
    let answers = [
        "find is a tool that I can call.",
        "Qwen wraps a call to find in <tool_call> tags",
        "[find](https://example.com) has the manual.",
        r#"{"name": "find", "age": 7}"#,
        r#"{"name": "find", "description": "A tool.", "parameters": {}}"#,
        r#"{"name": "find", "description": "A tool.", "parameters": {"properties": {"code": {}}}}"#,
        r#"[{"code": "007", "find": "yes"}, {"code": "008", "find": "no"}]"#,
        r#"{"answer": "You could try find(code='007') first."}"#,
        r#"["find", "save_page"]"#,
        r#"{"code": "007", "find": "yes"}"#,
        "`find(code='007')` would look it up.",
        "> find(code='007')",
        "Sorry, find() only covers agents.",
        "Done: save_page(page='a') succeeded.",
        "See here.\n\n[Bond](https://example.com/find?code=007)",
        "| tool | arguments |\n|---|---|\n| find | code |",
        "I'd try find(code='007')",
        "可以试试：find(code='007')，然后等待。",
        "Tools:\nfind(code, limit)\nsave_page(page)",
        "```python\ndef find(code='007'):\n    pass\n```",
        "```js\ndb.agents.find({code: '007'})\n```",
        r#"<form name="find"><input name="code"></form>"#,
    ];
    for text in answers {
        assert_answer(text).await;
    }
}

#[tokio::test]
async fn hostile_markup_ends_quickly() {
    for piece in [
        "<tool_call>",
        "[",
        "{\"a\":\n",
        "<function=x><parameter=a>",
        "`",
        "[x(a=[",
        "<",
        "<|a|>",
        "find(",
        "x(a='\n",
        "[a] b c\n",
    ] {
        assert_answer(&format!("Look:\n{}", piece.repeat(20_000))).await;
    }
    assert_answer(&format!(
        "{}{}x",
        "find,".repeat(1_000),
        "{".repeat(1 << 20)
    ))
    .await;
    for piece in ["```x{}", "<|start|>assistant[x(a="] {
        assert_answer(&piece.repeat(5_000)).await;
    }
}

#[tokio::test]
#[ignore = "needs TOOL_CORE_CORPUS"]
async fn no_recorded_answer_is_taken_for_a_call() {
    let folder = std::env::var("TOOL_CORE_CORPUS").unwrap();
    let corpus = std::fs::read_to_string(format!("{folder}/replies.jsonl")).unwrap();
    let rows: Vec<Value> = corpus
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();

    // Every tool that any recording calls is offered.
    let calls = rows
        .iter()
        .filter_map(|row| row["expect"]["calls"].as_array())
        .flatten();
    let names: std::collections::BTreeSet<_> =
        calls.map(|call| call["name"].as_str().unwrap()).collect();
    let tools = names.iter().filter_map(|name| {
        tool_core::Tool::dynamic(name, "A tool.", json!({ "type": "object" }), async |_| "").ok()
    });
    let registry = Registry::new(tools).unwrap().lenient();

    let mut answers = 0;
    for row in &rows {
        let text = row["expect"]["text"].as_str().unwrap_or_default();
        let body = json!({ "choices": [{ "message": { "content": text } }] }).to_string();
        let reply = Reply::parse(Provider::OpenAiChat, body.as_bytes()).unwrap();
        if row["expect"]["calls"] != json!([]) || reply.text().trim().is_empty() {
            continue;
        }
        let script = Script::new(Provider::OpenAiChat).text(text);
        let mut conversation = Conversation::new();
        conversation.user("Go.");
        let runner = Runner::new(script, "a-model", registry.clone());
        let report = runner.run(&mut conversation).await.unwrap();
        assert_eq!(report.ending, Ending::Answer(reply.text().to_owned()));
        answers += 1;
    }
    assert!(answers > 100, "{answers}");
}
