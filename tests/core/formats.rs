//! String formats and patterns.

use std::env;
use std::path::PathBuf;

use serde_json::{Value, json};
use tool_core::ErrorKind;

use crate::suite;
use crate::support::{echoing, holding, kind, send};

fn accepts(schema: &Value, text: &Value) -> bool {
    let registry = echoing(&holding(schema.clone())).unwrap();
    send(&registry, json!({ "v": text })).error().is_none()
}

#[track_caller]
fn sorts(keyword: &str, value: &str, valid: &[&str], invalid: &[&str]) {
    for (texts, expected) in [(valid, true), (invalid, false)] {
        for text in texts {
            assert_eq!(
                accepts(&json!({ keyword: value }), &json!(text)),
                expected,
                "{value}: {text:?}"
            );
        }
    }
}

#[test]
fn each_format() {
    sorts(
        "format",
        "date",
        &["2000-02-29"],
        &["1900-02-29", "2030-4-01", "2030-04-31", "2030-04-01\n"],
    );
    sorts(
        "format",
        "time",
        &["07:15:00.25+05:30", "05:29:60+05:30"],
        &["07:15:00", "07:15:60Z", "07:15:00.Z", "é+"],
    );
    sorts(
        "format",
        "date-time",
        &["2031-05-04t07:15:00z"],
        &["2031-05-04 07:15:00Z", "2031-05-04"],
    );
    sorts(
        "format",
        "duration",
        &["P3W", "P2MT5M"],
        &["P", "P1DT", "P3D1M", "P1Y5D", "PT1.5H", "Pé"],
    );
    sorts(
        "format",
        "email",
        &["a+b@example.org", r#""a\"b"@[10.0.0.1]"#],
        &["a@", "a.@example.org", r#""a"b"@example.org"#],
    );
    sorts(
        "format",
        "hostname",
        &["db-1.internal"],
        &["db_1", "db-.internal", "db..internal"],
    );
    sorts("format", "ipv4", &["10.0.0.1"], &["10.0.0.01", "10.0.1"]);
    sorts("format", "ipv6", &["2001:db8::1"], &["2001:db8::1::2"]);
    sorts(
        "format",
        "uuid",
        &["0f0e0d0c-0B0A-4908-8706-050403020100"],
        &["0f0e0d0c0b0a49088706050403020100"],
    );
    sorts(
        "format",
        "uri",
        &["s3://u:p@[::1]:9/a%20b?c#d", "urn:a:b"],
        &["a/b", "s3://h/a b", "s3://h/%2", "s3://h:x"],
    );
    sorts(
        "format",
        "uri-reference",
        &["../a?b", "urn:a:b", ""],
        &["a b", "1:2"],
    );
}

#[test]
fn a_pattern_is_not_anchored_and_knows_unicode() {
    sorts("pattern", "b", &["abc"], &["ac"]);
    sorts("pattern", r"^\p{Lu}\d$", &["É1"], &["é1", "É١"]);
}

#[test]
#[ignore = "takes minutes in a debug build; run it with --release"]
fn a_costly_pattern_takes_a_page_of_text_and_gives_up_on_a_megabyte() {
    let lines = json!({ "pattern": r"^(.{1,100}\n?){1,100}$" });
    assert!(accepts(&lines, &json!("a".repeat(8192))));

    // Nearly every position in this text needs a new state of about a thousand parts.
    let registry = echoing(&holding(json!({ "pattern": "a[ab]{2000}c" }))).unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    let text: String = (0..1_000_000)
        .map(|_| if random.bool() { 'a' } else { 'b' })
        .collect();
    assert_eq!(
        kind(&send(&registry, json!({ "v": text }))),
        ErrorKind::TooLarge
    );
}

#[test]
#[ignore = "needs the JSON Schema Test Suite's cases in $TOOL_CORE_CORPUS"]
fn the_test_suites_cases() {
    let mut checked = 0;
    let corpus = PathBuf::from(env::var_os("TOOL_CORE_CORPUS").unwrap());
    for group in suite::files::groups(&corpus.join("formats")) {
        // What a Punycode label decodes to is not checked, which is the one difference.
        let is_punycode = group["description"].as_str().unwrap().contains("punycode");
        for case in group["tests"].as_array().unwrap() {
            let expected = case["valid"] == true || is_punycode;
            assert_eq!(accepts(&group["schema"], &case["data"]), expected, "{case}");
            checked += 1;
        }
    }
    assert!(checked > 400);
}
