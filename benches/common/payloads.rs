//! The calls that dispatch is timed on.

use serde_json::{Value, json};

/// A label, a tool's name and its argument text, with fields in the schema's order, as models write them.
pub fn payloads() -> [(&'static str, &'static str, String); 5] {
    [
        (
            "33-byte call",
            "get_weather",
            r#"{"city":"Paris","unit":"celsius"}"#.into(),
        ),
        ("order of 3", "create_order", order(3)),
        ("order of 1,000", "create_order", order(1000)),
        ("4 KiB file", "write_file", file(4 << 10)),
        ("256 KiB file", "write_file", file(256 << 10)),
    ]
}

fn order(items: usize) -> String {
    let items: Vec<_> = (0..items)
        .map(|n| format!(r#"{{"sku":"SKU-{n:05}","quantity":{}}}"#, n % 100 + 1))
        .collect();
    let customer =
        r#"{"name":"Sample Customer","address":{"street":"12 Sample Street","zip":"75001"}}"#;
    let payment = r#"{"type":"invoice","po_number":"PO-2041","net_days":30}"#;
    format!(
        r#"{{"customer":{customer},"items":[{}],"payment":{payment}}}"#,
        items.join(",")
    )
}

/// Real source code, with its line breaks and quotes.
fn file(bytes: usize) -> String {
    let source: String = include_str!("shop.rs")
        .chars()
        .cycle()
        .take(bytes)
        .collect();
    format!(
        r#"{{"path":{},"content":{}}}"#,
        json!("src/main.rs"),
        Value::from(source)
    )
}
