//! Finding the lines of a result that match a model's pattern.

use std::fmt::Write as _;

use memchr::memmem::Finder;

use crate::schema::{Pattern, PatternSearch};
use crate::text::prefix;

/// A longer line, such as compact JSON, is shown in windows of this size around its matches.
const WINDOW_BYTES: usize = 320;

/// The matches from `start` on, each on a line after its offset, in `room` bytes and a last line on how to go on.
pub(super) fn grep(text: &str, start: usize, pattern: &str, room: usize) -> Result<String, String> {
    let mut matcher = Matcher::new(pattern)?;
    let mut found = String::new();
    let mut line_start = start;
    for whole_line in text[start..].split_inclusive('\n') {
        let line = whole_line.trim_end_matches(['\r', '\n']);
        let mut searched = 0;
        let mut shown = 0;
        matcher.ends = [Some(0); 2];
        while let Some(match_end) = matcher.find_end(line, searched)? {
            if match_end >= shown {
                let window = window(line, match_end);
                shown = window.end;
                let offset = line_start + window.start;
                let entry = format!("{offset}: {}\n", &line[window]);
                if found.len() + entry.len() > room {
                    let _ = write!(
                        found,
                        "[There are more matches. Go on from offset {offset}.]"
                    );
                    return Ok(found);
                }
                found.push_str(&entry);
            }
            if shown == line.len() {
                break;
            }
            // The next match may begin inside this window. After an empty match, the search skips to the window's end.
            let next = prefix(line, match_end).len();
            searched = if next > searched { next } else { shown };
        }
        line_start += whole_line.len();
    }
    if found.is_empty() {
        return match matcher.expression {
            Ok(_) => Ok(format!("[Nothing matches from offset {start} on.]")),
            Err(reason) => Err(format!(
                "The result does not have this text, and it is not a usable regular expression: {reason}."
            )),
        };
    }
    Ok(found + "[There are no more matches.]")
}

/// The part of a line to show for a match that ends at `match_end`.
fn window(line: &str, match_end: usize) -> std::ops::Range<usize> {
    if line.len() <= WINDOW_BYTES {
        return 0..line.len();
    }
    let start = prefix(line, match_end.saturating_sub(WINDOW_BYTES / 2)).len();
    start..start + prefix(&line[start..], WINDOW_BYTES).len()
}

/// A pattern matches as exact text and as a regular expression, since models write both `error[E0308]` and `a|b`.
struct Matcher<'a> {
    exact: Finder<'a>,
    expression: Result<Pattern, String>,
    extra_work: usize,
    /// Where the next match of each kind ends in this line, so that one kind is not sought anew for each of the other.
    ends: [Option<usize>; 2],
}

impl<'a> Matcher<'a> {
    fn new(pattern: &'a str) -> Result<Self, String> {
        if pattern.contains('\n') {
            return Err(
                "A pattern is matched within one line. Leave out the line break.".to_owned(),
            );
        }
        Ok(Self {
            exact: Finder::new(pattern),
            expression: Pattern::new(pattern),
            extra_work: 0,
            ends: [None; 2],
        })
    }

    /// Where the first match in `line` ends, from `start` on.
    fn find_end(&mut self, line: &str, start: usize) -> Result<Option<usize>, String> {
        let rest = &line[start..];
        let is_passed = |end: Option<usize>| end.is_some_and(|end| end <= start);
        if is_passed(self.ends[0]) {
            let found = self.exact.find(rest.as_bytes());
            self.ends[0] = found.map(|at| start + at + self.exact.needle().len());
        }
        if is_passed(self.ends[1]) {
            self.ends[1] = self.expression_end(rest)?.map(|end| start + end);
        }
        Ok(self.ends.into_iter().flatten().min())
    }

    fn expression_end(&mut self, text: &str) -> Result<Option<usize>, String> {
        let Ok(expression) = &self.expression else {
            return Ok(None);
        };
        let search = expression.search(text);
        self.extra_work = self.extra_work.saturating_add(search.extra_work);
        if self.extra_work > PatternSearch::MAX_WORK {
            return Err("This pattern takes too long. Use a simpler one.".to_owned());
        }
        Ok(search.is_match.then_some(search.end))
    }
}

#[cfg(test)]
mod tests {
    use super::grep;

    #[test]
    fn text_that_spans_lines_is_not_reported_as_missing() {
        let error = grep("one\ntwo\n", 0, "one\ntwo", 1_000).unwrap_err();
        assert!(error.contains("within one line"), "{error}");
    }
}
