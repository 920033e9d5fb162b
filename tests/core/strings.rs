//! A string in arguments is read exactly as `serde_json` reads it.

use tool_core::{ErrorKind, tool};

use crate::support::{kind, only, send};

#[tool(description = "Gives its argument back.")]
fn echo(v: &str) -> &str {
    v
}

/// Pieces of a string as they stand in JSON text. Some are broken, or are right only beside another.
const PIECES: [&str; 24] = [
    "",
    "a",
    "é",
    "晴",
    "😀",
    r"\n",
    r"\\",
    r#"\""#,
    r"\/",
    r"\b\f\r\t",
    r"\u0000",
    r"\u00E9",
    r"\uffff",
    r"\ud83d",
    r"\uDE00",
    r"\u+123",
    r"\u12",
    r"\u12é",
    r"\x41",
    r"\é",
    r"\",
    "\"",
    "\n",
    "\u{7f}",
];

#[track_caller]
fn assert_agrees(registry: &tool_core::Registry, inside: &str) {
    let json = format!("\"{inside}\"");
    let outcome = send(registry, format!(r#"{{"v":{json}}}"#));
    if let Ok(expected) = serde_json::from_str::<String>(&json) {
        assert!(outcome.error().is_none(), "{json}");
        assert_eq!(outcome.content(), expected);
    } else {
        let is_broken = matches!(
            kind(&outcome),
            ErrorKind::InvalidJson | ErrorKind::Truncated
        );
        assert!(is_broken, "{json}: {}", outcome.content());
    }
}

#[test]
fn every_character_at_every_position() {
    let registry = only(echo::tool());
    // Long text is scanned in blocks, and its end in words.
    let long_end = "z".repeat(64);
    for before in 0..80 {
        let start = "x".repeat(before);
        for character in ('\0'..='\u{7f}').chain(['é', '\u{a2}', '\u{71c}']) {
            assert_agrees(&registry, &format!("{start}{character}z"));
            assert_agrees(&registry, &format!(r"\n{start}{character}z"));
            assert_agrees(&registry, &format!(r"\n{start}{character}{long_end}"));
        }
    }
}

#[test]
fn every_run_of_three_pieces() {
    let registry = only(echo::tool());
    for first in PIECES {
        for second in PIECES {
            for third in PIECES {
                assert_agrees(&registry, &[first, second, third].concat());
            }
        }
    }
}
