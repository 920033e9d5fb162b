//! `page_results` and `read_result`, through a runner.

use std::fmt::Write as _;

use serde_json::{Value, json};
use tool_core::{Conversation, Decision, Limits, Provider, Registry, Runner, Script, Tool};

use crate::support::{
    answer, asked, calling, office, plain, push_result, reopened, results, strings_in,
};

const PAGE: usize = 1_000;

fn log(lines: usize) -> String {
    let mut log = String::new();
    for line in 0..lines {
        writeln!(log, "línea {line}: compiling").unwrap();
    }
    log + "error[E0308]: mismatched types"
}

fn building(lines: usize) -> Registry {
    let handler = move |_: Value| std::future::ready(log(lines));
    Registry::new([
        Tool::dynamic("build", "Builds.", json!({ "type": "object" }), handler).unwrap(),
    ])
    .unwrap()
}

/// What `read_result` answers in a new runner, after the conversation was stored.
async fn read_on(provider: Provider, conversation: &Conversation, arguments: &Value) -> String {
    let script = Script::new(provider)
        .reply(calling("reading", "read_result", arguments))
        .text("Done.");
    let mut conversation = reopened(conversation);
    answer(
        Runner::new(script, "m", office())
            .page_results(PAGE)
            .run(&mut conversation),
    )
    .await;
    let text = results(&conversation).last().unwrap().text().to_owned();
    assert!(text.len() <= PAGE, "{text}");
    text
}

async fn read(text: &str, mut arguments: Value) -> String {
    let mut conversation = asked("Build it.");
    push_result(&mut conversation, "call_1", text);
    arguments["call_id"] = json!("call_1");
    read_on(Provider::OpenAiChat, &conversation, &arguments).await
}

/// Splits an answer into its content and the offset to go on from.
fn split_footer(answer: &str) -> (&str, Option<usize>) {
    let (content, footer) = answer.rsplit_once("\n[").unwrap();
    let next = footer
        .split_once("from offset ")
        .map(|(_, rest)| rest.trim_end_matches(".]").parse().unwrap());
    (content, next)
}

#[tokio::test]
async fn the_model_sees_both_ends_and_the_conversation_keeps_everything() {
    let whole = log(20_000);
    assert!(whole.len() > Limits::default().max_result_bytes);
    for &provider in Provider::ALL {
        let script = Script::new(provider).call("build", "{}").text("It failed.");
        let mut conversation = asked("Build it.");
        answer(
            Runner::new(script.clone(), "m", building(20_000))
                .page_results(PAGE)
                .run(&mut conversation),
        )
        .await;
        assert!(results(&conversation)[0].text() == whole);

        let requests = script.requests();
        assert!(
            strings_in(&requests[0]).contains(&"read_result"),
            "{provider}"
        );
        let strings = strings_in(&requests[1]);
        let shown = strings
            .iter()
            .find(|text| text.starts_with("línea 0:"))
            .unwrap();
        assert!(
            shown.len() <= PAGE && shown.ends_with("mismatched types"),
            "{shown}"
        );
        assert!(shown.contains(&format!("{} bytes", whole.len())), "{shown}");
    }
}

#[tokio::test]
async fn a_limit_that_the_application_set_still_holds() {
    let limits = Limits {
        max_result_bytes: 5_000,
        ..Limits::default()
    };
    let script = Script::new(Provider::OpenAiChat)
        .call("build", "{}")
        .text("It failed.");
    let mut conversation = asked("Build it.");
    answer(
        Runner::new(script, "m", building(1_000).limits(limits))
            .page_results(PAGE)
            .run(&mut conversation),
    )
    .await;
    assert!(results(&conversation)[0].text().len() <= 5_000);
}

#[tokio::test]
async fn pages_add_up_to_the_whole_text() {
    let whole = "é日😀".repeat(400);
    let mut pages = String::new();
    let mut next = Some(0);
    while let Some(offset) = next {
        let answer = read(&whole, json!({ "offset": offset })).await;
        let page;
        (page, next) = split_footer(&answer);
        pages.push_str(page);
    }
    assert_eq!(pages, whole);
    assert!(
        read(&whole, json!({ "offset": 3, "pattern": null }))
            .await
            .starts_with("日😀")
    );
}

#[tokio::test]
async fn a_pattern_is_exact_text_or_an_expression() {
    let whole = log(200);
    let last_line = whole.rfind("error").unwrap();
    for pattern in ["error[E0308]", r"^(warning|error)\[", "types$"] {
        let found = read(&whole, json!({ "pattern": pattern })).await;
        assert_eq!(
            found,
            format!("{last_line}: error[E0308]: mismatched types\n[There are no more matches.]")
        );
    }
    assert_eq!(
        read(&whole, json!({ "pattern": "linking" })).await,
        "[Nothing matches from offset 0 on.]"
    );
    assert!(
        read(&whole, json!({ "pattern": "(" }))
            .await
            .contains("not a usable regular expression")
    );
}

#[tokio::test]
async fn every_match_is_reached_in_many_lines_or_in_one() {
    for separator in ["\n", "\r\n", ","] {
        let records = (0..300).map(|number| format!(r#"{{"id":"A{number}Z","text":"ééééééééé"}}"#));
        let whole = records.collect::<Vec<_>>().join(separator);
        let mut found = String::new();
        let mut next = Some(0);
        while let Some(offset) = next {
            let answer = read(&whole, json!({ "pattern": r"A\d*7Z", "offset": offset })).await;
            let matches;
            (matches, next) = split_footer(&answer);
            found.push_str(matches);
        }
        for number in (7..300).step_by(10) {
            assert!(
                found.contains(&format!("A{number}Z")),
                "{number} in {found}"
            );
        }
    }
}

#[tokio::test]
async fn a_match_is_found_across_the_edge_of_a_window() {
    let whole = format!("key_1{}key_2{}", " ".repeat(312), " ".repeat(900));
    assert!(
        read(&whole, json!({ "pattern": r"key_\d" }))
            .await
            .contains("key_2")
    );
    assert!(
        read(&whole, json!({ "pattern": "x*" }))
            .await
            .contains("There are more matches")
    );
    let found = read("one\ntwo\nthree", json!({ "pattern": "two\nthree" })).await;
    assert!(found.contains("within one line"), "{found}");
}

#[tokio::test]
async fn the_id_in_each_notice_reads_that_result_on_every_provider() {
    let mut conversation = asked("Read them.");
    for (id, word) in [
        ("call_0", "first"),
        ("call_0", "second"),
        ("functions.read:2", "third"),
        ("", "fourth"),
    ] {
        push_result(&mut conversation, id, format!("{word} ").repeat(500));
    }
    for &provider in Provider::ALL {
        let script = Script::new(provider).text("Done.");
        answer(
            Runner::new(script.clone(), "m", office())
                .page_results(PAGE)
                .run(&mut conversation.clone()),
        )
        .await;
        let request = &script.requests()[0];
        let mut shown = strings_in(request);
        shown.retain(|text| text.contains("with call_id"));
        assert_eq!(shown.len(), 4);
        for text in shown {
            let id = text.split('"').nth(1).unwrap();
            let page = read_on(provider, &conversation, &json!({ "call_id": id })).await;
            assert_eq!(page[..20], text[..20], "{provider}");
        }
    }
}

#[tokio::test]
async fn a_conversation_cannot_read_anothers_result() {
    let script = Script::new(Provider::OpenAiChat)
        .call("build", "{}")
        .call("read_result", r#"{"call_id":"call_1"}"#)
        .text("Done.")
        .call("read_result", r#"{"call_id":"call_1"}"#)
        .text("Done.");
    let runner = Runner::new(script, "m", building(200)).page_results(PAGE);
    let mut own = asked("Build it.");
    answer(runner.run(&mut own)).await;
    assert!(results(&own)[1].text().starts_with("línea 0"));

    let mut other = asked("Read it.");
    answer(runner.run(&mut other)).await;
    assert!(results(&other)[0].text().contains("No one result"));
}

#[tokio::test]
async fn a_bad_offset_is_an_error_that_the_model_can_mend() {
    for offset in [json!(6), json!(u64::MAX)] {
        let error = read("short", json!({ "offset": offset })).await;
        assert!(
            error.contains("has 5 bytes") && error.contains(r#""retryable":true"#),
            "{error}"
        );
    }
}

#[tokio::test]
async fn reading_goes_through_the_guards_and_stays_on_offer() {
    let mut conversation = asked("Read it.");
    push_result(&mut conversation, "earlier", log(200));
    let script = Script::new(Provider::OpenAiChat)
        .call("read_result", r#"{"call_id":"earlier"}"#)
        .text("Done.");
    let runner = Runner::new(script, "m", office()).page_results(PAGE);

    let mut run = runner.run(&mut conversation);
    run.offer(
        office()
            .searchable(|_| true)
            .policy_fn(|_, ()| Decision::Defer),
    );
    run.step().await.unwrap();
    let call = run.conversation().waiting().next().unwrap().clone();
    answer(run.decide(&call, Decision::Allow)).await;
    assert!(results(&conversation)[1].text().starts_with("línea 0"));
}

#[tokio::test]
async fn a_tool_of_the_applications_keeps_the_name_read_result() {
    let theirs = Registry::new([plain("read_result", "Reads a lab result.")]).unwrap();
    for is_offered_later in [false, true] {
        let mut conversation = asked("Read it.");
        push_result(&mut conversation, "earlier", "The text.");
        let calls = [
            ("read_result", "{}"),
            ("read_result_2", r#"{"call_id":"earlier"}"#),
        ];
        let script = Script::new(Provider::OpenAiChat)
            .calls(&calls)
            .text("Done.");
        let first = if is_offered_later {
            office()
        } else {
            theirs.clone()
        };
        let runner = Runner::new(script, "m", first)
            .page_results(9_000)
            .page_results(PAGE);
        let mut run = runner.run(&mut conversation);
        if is_offered_later {
            run.offer(theirs.clone());
        }
        answer(run).await;
        assert_eq!(results(&conversation)[1].text(), "ran read_result");
        assert!(results(&conversation)[2].text().starts_with("The text."));
    }
}

#[tokio::test]
async fn a_handle_outlasts_edits_and_a_repeated_id_reads_nothing() {
    let mut conversation = asked("Read them.");
    for word in ["first", "second", "third"] {
        push_result(&mut conversation, "call_0", format!("{word} ").repeat(500));
    }
    let script = Script::new(Provider::OpenAiChat).text("Done.");
    let runner = Runner::new(script.clone(), "m", office()).page_results(PAGE);
    answer(runner.run(&mut conversation.clone())).await;
    let request = &script.requests()[0];
    let notice = strings_in(request)
        .into_iter()
        .find(|text| text.starts_with("second"));
    let handle = notice.unwrap().split('"').nth(1).unwrap();

    conversation.replace_start(2, "Summary.");
    for (id, start) in [(handle, "second"), ("call_0", r#"{"error""#)] {
        let page = read_on(
            Provider::OpenAiChat,
            &conversation,
            &json!({ "call_id": id }),
        )
        .await;
        assert!(page.starts_with(start), "{page}");
    }
}

#[tokio::test]
async fn a_pattern_means_the_same_whatever_the_result_holds() {
    let found = read(
        "$ make | grep 'warning|error'\nfine\nerror: it broke\n",
        json!({ "pattern": "warning|error" }),
    )
    .await;
    assert!(
        found.contains("it broke") && !found.contains("fine"),
        "{found}"
    );
}
