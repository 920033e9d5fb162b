//! `pattern`: ECMA-262 syntax on a linear-time engine.

use regex_lite::{Regex, RegexBuilder};

/// What `\s` means in ECMA-262, and its complement, as the inside of a class. The engine's own `\s` is ASCII only.
const SPACE: &str = r"\t-\r \xA0\x{1680}\x{2000}-\x{200A}\x{2028}\x{2029}\x{202F}\x{205F}\x{3000}\x{FEFF}";
const NOT_SPACE: &str = concat!(
    r"\x00-\x08\x0E-\x1F!-\x9F\xA1-\x{167F}\x{1681}-\x{1FFF}\x{200B}-\x{2027}\x{202A}-\x{202E}\x{2030}-\x{205E}",
    r"\x{2060}-\x{2FFF}\x{3001}-\x{FEFE}\x{FF00}-\x{10FFFF}",
);

/// Compiled sizes in bytes, tried in turn. The first that fits says how much work one character can be.
const SIZES: [usize; 6] = [1 << 10, 1 << 12, 1 << 14, 1 << 16, 1 << 18, 1 << 20];

#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    pub(crate) source: Box<str>,
    regex: Regex,
    /// The most work that one byte of text can cause, in the validator's unit: reading a byte again.
    pub(crate) cost_per_byte: usize,
}

impl Pattern {
    pub(super) fn new(source: &str) -> Result<Self, String> {
        let translated = translate(source);
        let mut failure = String::new();
        for size in SIZES {
            match RegexBuilder::new(&translated).size_limit(size).build() {
                Ok(regex) => return Ok(Self { source: source.into(), regex, cost_per_byte: size >> 7 }),
                Err(error) => failure = error.to_string(),
            }
        }
        Err(failure)
    }

    pub(crate) fn matches(&self, text: &str) -> bool {
        self.regex.is_match(text)
    }

    /// Whether a provider's constrained decoder can be trusted with it: Anthropic's refuses word boundaries and
    /// large counts, and inline flags are not ECMA-262.
    pub(super) fn is_simple(&self) -> bool {
        let source = &*self.source;
        let large_count = source.split('{').skip(1).any(|rest| {
            rest.split('}').take(1).flat_map(|counts| counts.split(',')).any(|n| n.parse().is_ok_and(|n: u64| n > 100))
        });
        let special_group = source.split("(?").skip(1).any(|rest| !rest.starts_with(':'));
        !(large_count || special_group || [r"\b", r"\B", r"\A", r"\z"].iter().any(|escape| source.contains(escape)))
    }
}

/// Rewrites what the engine reads differently from ECMA-262.
fn translate(source: &str) -> String {
    let dot_is_ecma = !source.contains("(?s");
    let mut out = String::with_capacity(source.len());
    let mut in_class = false;
    let mut rest = source;
    while let Some(first) = rest.chars().next() {
        let escaped = rest[first.len_utf8()..].chars().next().filter(|_| first == '\\');
        let length = match first {
            '[' if in_class && rest.starts_with("[:") => rest.find(":]").map_or(1, |end| end + 2),
            '[' if !in_class && rest.starts_with("[^]") => 3,
            _ => first.len_utf8() + escaped.map_or(0, char::len_utf8),
        };
        let (piece, after) = rest.split_at(length);
        match (piece, in_class) {
            (r"\s", true) => out.push_str(SPACE),
            (r"\S", true) => out.push_str(NOT_SPACE),
            (r"\s", false) => out.extend(["[", SPACE, "]"]),
            (r"\S", false) => out.extend(["[", NOT_SPACE, "]"]),
            (".", false) if dot_is_ecma => out.push_str(r"[^\n\r\x{2028}\x{2029}]"),
            ("[^]", false) => out.push_str("(?s:.)"),
            ("[" | "&" | "~", true) => out.extend(["\\", piece]),
            (r"\<" | r"\>", _) => out.push_str(&piece[1..]),
            _ => out.push_str(piece),
        }
        in_class = if in_class { piece != "]" } else { piece == "[" };
        rest = after;
    }
    out
}
