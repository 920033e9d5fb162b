//! Cutting the middle out of a long text.
//!
//! Both ends are kept, because a log's first lines say what ran and its last lines say how it ended.

use std::borrow::Cow;
use std::fmt;

use crate::text::prefix;

/// How much is taken from each side of a cut, where a secret may have been split.
const MARGIN_BYTES: usize = 16 << 10;
const NOTICE_END: &str = " bytes were cut here.]\n";

/// `text`, or its head and its tail around a notice of how much is missing.
///
/// The result fits in `max_bytes`, unless the notice alone does not.
pub(crate) fn cut(text: &str, max_bytes: usize) -> Cow<'_, str> {
    if text.len() <= max_bytes {
        return Cow::Borrowed(text);
    }
    let room = max_bytes.saturating_sub(notice_bytes(text.len()));
    let shortened = Excerpt::new(text, room).to_string();
    if shortened.len() < text.len() {
        Cow::Owned(shortened)
    } else {
        Cow::Borrowed(text)
    }
}

/// Takes more out of a text that was cut before: a margin on each side of its notice, and what is over `max_bytes`.
pub(crate) fn widen_cut(text: &mut String, max_bytes: usize) {
    let Some(earlier) = Excerpt::parse(text) else {
        return;
    };
    let whole = (earlier.head.len() + earlier.tail.len()).saturating_add(earlier.missing);
    let room = max_bytes.saturating_sub(notice_bytes(whole));
    let kept = |end: &str| (end.len() - MARGIN_BYTES.min(end.len() / 2)).min(room / 2);
    let head = head(earlier.head, kept(earlier.head));
    let tail = tail(earlier.tail, kept(earlier.tail));
    let missing = whole - head.len() - tail.len();
    *text = Excerpt {
        head,
        tail,
        missing,
    }
    .to_string();
}

/// The most that the notice adds to an excerpt of a text of this size.
pub(crate) fn notice_bytes(text_bytes: usize) -> usize {
    let notice = Excerpt {
        head: "",
        tail: "",
        missing: text_bytes,
    };
    notice.to_string().len()
}

/// The two ends of a text. It is displayed with a notice between them.
pub(crate) struct Excerpt<'a> {
    pub(crate) head: &'a str,
    pub(crate) tail: &'a str,
    /// The number of bytes between the two.
    pub(crate) missing: usize,
}

impl<'a> Excerpt<'a> {
    /// Ends that take at most `room` bytes together.
    ///
    /// Each gives up as much as half of its share to stop between lines, JSON values or words.
    pub(crate) fn new(text: &'a str, room: usize) -> Self {
        let head = head(text, room / 2);
        let rest = &text[head.len()..];
        let tail = tail(rest, room - head.len());
        Self {
            head,
            tail,
            missing: rest.len() - tail.len(),
        }
    }

    /// Reads one that was displayed.
    fn parse(text: &'a str) -> Option<Self> {
        let (before, tail) = text.split_once(NOTICE_END)?;
        let (head, missing) = before.rsplit_once("\n[")?;
        let missing = missing.parse().ok()?;
        Some(Self {
            head,
            tail,
            missing,
        })
    }
}

impl fmt::Display for Excerpt<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let head = self.head.strip_suffix('\n').unwrap_or(self.head);
        let Self { tail, missing, .. } = self;
        write!(f, "{head}\n[{missing}{NOTICE_END}{tail}")
    }
}

/// The longest end of `text` that fits in `max` bytes.
fn suffix(text: &str, max: usize) -> &str {
    let earliest = text.len().saturating_sub(max);
    let start = (earliest..text.len()).find(|&start| text.is_char_boundary(start));
    &text[start.unwrap_or(text.len())..]
}

/// A start of `text` that fits in `room`, and ends at the best boundary in the second half of that.
pub(crate) fn head(text: &str, room: usize) -> &str {
    let start = prefix(text, room);
    let mut finder = BoundaryFinder::new(start, *b"[{", *b"]}");
    let best = (0..start.len())
        .filter_map(|position| finder.boundary_after(position))
        .filter(|boundary| boundary.offset >= start.len() / 2)
        .max_by_key(|boundary| boundary.kind);
    &start[..best.map_or(start.len(), |boundary| boundary.offset)]
}

/// An end of `text` that fits in `room`, and starts at the best boundary in the first half of that.
fn tail(text: &str, room: usize) -> &str {
    let end = suffix(text, room);
    let mut finder = BoundaryFinder::new(end, *b"]}", *b"[{");
    let best = (0..end.len())
        .rev()
        .filter_map(|position| finder.boundary_after(position))
        .filter(|boundary| boundary.offset <= end.len() / 2)
        .max_by_key(|boundary| boundary.kind);
    &end[best.map_or(0, |boundary| boundary.offset)..]
}

/// A place where a text can be cut.
struct Boundary {
    offset: usize,
    kind: BoundaryKind,
}

/// From the worst place to the best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum BoundaryKind {
    Word,
    /// After a `\n` in a JSON string.
    EscapedLine,
    /// After a comma between JSON values. The number is higher between records than between their fields.
    Value(isize),
    Line,
}

/// Reads inward from one end of a text, since only there is it known that no JSON string is open.
struct BoundaryFinder<'a> {
    bytes: &'a [u8],
    /// The brackets that lead into a value in the direction of reading.
    entering: [u8; 2],
    leaving: [u8; 2],
    in_string: bool,
    height: isize,
}

impl<'a> BoundaryFinder<'a> {
    fn new(text: &'a str, entering: [u8; 2], leaving: [u8; 2]) -> Self {
        Self {
            bytes: text.as_bytes(),
            entering,
            leaving,
            in_string: false,
            height: 0,
        }
    }

    fn boundary_after(&mut self, position: usize) -> Option<Boundary> {
        let byte = self.bytes[position];
        if byte == b'"' && !is_escaped(self.bytes, position) {
            self.in_string = !self.in_string;
        } else if !self.in_string && self.entering.contains(&byte) {
            self.height -= 1;
        } else if !self.in_string && self.leaving.contains(&byte) {
            self.height += 1;
        }
        let kind = match byte {
            b'\n' => BoundaryKind::Line,
            b',' if !self.in_string => BoundaryKind::Value(self.height),
            b'n' if is_escaped(self.bytes, position) => BoundaryKind::EscapedLine,
            b' ' | b',' => BoundaryKind::Word,
            _ => return None,
        };
        Some(Boundary {
            offset: position + 1,
            kind,
        })
    }
}

fn is_escaped(bytes: &[u8], position: usize) -> bool {
    let before = bytes[..position].iter().rev();
    let backslashes = before.take_while(|&&byte| byte == b'\\').count();
    backslashes % 2 == 1
}
