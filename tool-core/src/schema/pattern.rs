//! `pattern`: ECMA-262 syntax on a linear-time engine.

use regex_lite::{Regex, RegexBuilder};

/// What `\s` means in ECMA-262, and its complement, as the inside of a class. The engine's own `\s` is ASCII only.
const SPACE: &str =
    r"\t-\r \xA0\x{1680}\x{2000}-\x{200A}\x{2028}\x{2029}\x{202F}\x{205F}\x{3000}\x{FEFF}";
const NOT_SPACE: &str = concat!(
    r"\x00-\x08\x0E-\x1F!-\x9F\xA1-\x{167F}\x{1681}-\x{1FFF}\x{200B}-\x{2027}\x{202A}-\x{202E}\x{2030}-\x{205E}",
    r"\x{2060}-\x{2FFF}\x{3001}-\x{FEFE}\x{FF00}-\x{10FFFF}",
);

const MAX_COMPILED_BYTES: usize = 2 << 20;

#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    pub(crate) source: Box<str>,
    /// Each with whether it must match. All but the last are look-aheads.
    regexes: Vec<(Regex, bool)>,
    /// About the most work that one byte of text can cause, in the validator's unit: reading a byte again.
    pub(crate) cost_per_byte: usize,
    /// About how many bytes it takes, compiled.
    pub(super) size: usize,
}

/// One unit of a pattern's syntax: a character, an escape, a count, or the opening of a look-ahead.
#[derive(Clone, Copy)]
struct Piece<'a> {
    text: &'a str,
    in_class: bool,
}

impl Pattern {
    pub(super) fn new(source: &str) -> Result<Self, String> {
        let pieces = pieces(source);
        let mut pattern = Self {
            source: source.into(),
            regexes: Vec::new(),
            cost_per_byte: 0,
            size: 0,
        };
        for (part, must_match) in split_look_aheads(&pieces) {
            let (live, states) = states(&part);
            let regex = RegexBuilder::new(&translate(&part))
                .size_limit(MAX_COMPILED_BYTES)
                .build();
            pattern
                .regexes
                .push((regex.map_err(|error| error.to_string())?, must_match));
            pattern.cost_per_byte = pattern.cost_per_byte.saturating_add(live.div_ceil(2));
            pattern.size += states.saturating_mul(64).min(MAX_COMPILED_BYTES);
            if pattern.size > 2 * MAX_COMPILED_BYTES {
                return Err("it is too large".into());
            }
        }
        Ok(pattern)
    }

    pub(crate) fn matches(&self, text: &str) -> bool {
        self.regexes
            .iter()
            .all(|(regex, must_match)| regex.is_match(text) == *must_match)
    }

    /// Whether a provider's constrained decoder can be trusted with it. None takes look-aheads, Anthropic's refuses
    /// word boundaries and large counts, and inline flags are not ECMA-262.
    pub(super) fn is_simple(&self) -> bool {
        let is_special = |piece: &Piece| {
            matches!(piece.text, r"\b" | r"\B" | r"\A" | r"\z") || count(piece.text) > Some(100)
        };
        !pieces(&self.source).iter().any(is_special)
            && self
                .source
                .split("(?")
                .skip(1)
                .all(|rest| rest.starts_with(':'))
    }
}

fn pieces(source: &str) -> Vec<Piece<'_>> {
    let (mut pieces, mut in_class, mut rest) = (Vec::new(), false, source);
    while let Some(first) = rest.chars().next() {
        // The limit keeps a pattern of many braces linear.
        let through = |end: &str| {
            crate::text::prefix(rest, 24)
                .find(end)
                .map(|at| at + end.len())
        };
        let length = match first {
            '\\' if [r"\x{", r"\u{"].iter().any(|open| rest.starts_with(open)) => through("}"),
            '\\' => rest[1..]
                .chars()
                .next()
                .map(|escaped| 1 + escaped.len_utf8()),
            '[' if in_class && rest.starts_with("[:") => through(":]"),
            '[' | '('
                if !in_class
                    && ["[^]", "(?=", "(?!"]
                        .iter()
                        .any(|whole| rest.starts_with(whole)) =>
            {
                Some(3)
            }
            '{' if !in_class => through("}").filter(|&end| count(&rest[..end]).is_some()),
            _ => None,
        };
        let (text, after) = rest.split_at(length.unwrap_or(first.len_utf8()));
        pieces.push(Piece { text, in_class });
        in_class = if in_class { text != "]" } else { text == "[" };
        rest = after;
    }
    pieces
}

/// The larger number of a `{min,max}`.
fn count(text: &str) -> Option<usize> {
    let numbers = text.strip_prefix('{')?.strip_suffix('}')?;
    numbers
        .trim_end_matches(',')
        .splitn(2, ',')
        .try_fold(0, |_, number| number.parse().ok())
}

/// Look-aheads that stand right after `^`, as in many patterns for addresses, are patterns of their own.
fn split_look_aheads<'a>(pieces: &[Piece<'a>]) -> Vec<(Vec<Piece<'a>>, bool)> {
    let piece = |text| Piece {
        text,
        in_class: false,
    };
    let anchored =
        |inside: &[Piece<'a>]| [&[piece("^"), piece("(?:")], inside, &[piece(")")]].concat();
    let (mut parts, mut rest) = (
        Vec::new(),
        if is_anchored(pieces) {
            &pieces[1..]
        } else {
            &[]
        },
    );
    while let Some(open) = rest
        .first()
        .filter(|open| matches!(open.text, "(?=" | "(?!"))
        && let Some(close) = outermost(rest).next()
    {
        parts.push((anchored(&rest[1..close]), open.text == "(?="));
        rest = &rest[close + 1..];
    }
    parts.push((
        if parts.is_empty() {
            pieces.to_vec()
        } else {
            anchored(rest)
        },
        true,
    ));
    parts
}

/// The positions of the pieces after which no group or class is open.
fn outermost(pieces: &[Piece]) -> impl Iterator<Item = usize> {
    let mut depth = 0isize;
    pieces
        .iter()
        .enumerate()
        .filter(|(_, piece)| !piece.in_class)
        .filter_map(move |(position, piece)| {
            depth += isize::from(piece.text.starts_with('(')) - isize::from(piece.text == ")");
            (depth == 0).then_some(position)
        })
}

fn is_anchored(pieces: &[Piece]) -> bool {
    pieces.first().is_some_and(|first| first.text == "^")
        && outermost(pieces).all(|position| pieces[position].text != "|")
}

/// About how many of the engine's states can be live at once, and how many there are. A count copies what it repeats,
/// but while matching can reach it at only one offset, only one of the copies is live.
fn states(pieces: &[Piece]) -> (usize, usize) {
    let (mut live, mut all, mut groups) = (1usize, 1usize, Vec::new());
    let (mut last, mut floats) = (1, !is_anchored(pieces));
    for piece in pieces.iter().filter(|piece| !piece.in_class) {
        match (piece.text, count(piece.text)) {
            (_, Some(count)) => {
                let copies = count.saturating_mul(last);
                (all, live) = (
                    all.saturating_add(copies),
                    live.saturating_add(if floats { copies } else { 0 }),
                );
                floats |= piece.text.contains(',');
            }
            ("*" | "+" | "?" | "|", _) => floats = true,
            (")", _) => last = all - groups.pop().unwrap_or(0),
            (open, _) if open.starts_with('(') => groups.push(all),
            _ => (live, all, last) = (live.saturating_add(1), all.saturating_add(1), 1),
        }
    }
    (live, all)
}

/// Rewrites what the engine reads differently from ECMA-262.
fn translate(pieces: &[Piece]) -> String {
    let dot_takes_all = pieces
        .windows(3)
        .any(|three| three.iter().map(|piece| piece.text).eq(["(", "?", "s"]));
    let is_set = |position: Option<usize>| {
        position.and_then(|at| pieces.get(at)).is_some_and(|piece| {
            matches!(piece.text, r"\d" | r"\w" | r"\s" | r"\D" | r"\W" | r"\S")
        })
    };
    let mut out = String::new();
    for (at, piece) in pieces.iter().enumerate() {
        match (piece.text, piece.in_class) {
            (r"\s", true) => out.push_str(SPACE),
            (r"\S", true) => out.push_str(NOT_SPACE),
            (r"\s", false) => out.extend(["[", SPACE, "]"]),
            (r"\S", false) => out.extend(["[", NOT_SPACE, "]"]),
            (".", false) if !dot_takes_all => out.push_str(r"[^\n\r\x{2028}\x{2029}]"),
            ("[^]", false) => out.push_str("(?s:.)"),
            ("-", true) if is_set(at.checked_sub(1)) || is_set(Some(at + 1)) => out.push_str(r"\-"),
            ("[" | "&" | "~", true) | ("{", false) => out.extend(["\\", piece.text]),
            (r"\<" | r"\>", _) => out.push_str(&piece.text[1..]),
            (r"\0", _) => out.push_str(r"\x00"),
            (text, _) => out.push_str(text),
        }
    }
    out
}
