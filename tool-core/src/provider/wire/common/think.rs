//! The `<think>` block with which open models begin their text, if the server has no reasoning parser.

use std::ops::Range;

const OPEN: &str = "<think>";
const CLOSE: &str = "</think>";
/// The second pair is Nova's.
const TAGS: [(&str, &str); 2] = [(OPEN, CLOSE), ("<thinking>", "</thinking>")];

/// Divides growing text into reasoning and an answer, reading each byte once.
#[derive(Debug, Default)]
pub(crate) struct ThinkSplitter {
    state: ThinkState,
    /// How much of the text has been read.
    position: usize,
    reasoning: Range<usize>,
    /// The tag that ends the block.
    close: &'static str,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum ThinkState {
    #[default]
    BeforeBlock,
    InBlock,
    AfterBlock,
    InAnswer,
}

impl ThinkSplitter {
    /// Reads what is new in the text. Unless `is_whole`, an end that may be half a tag is left for later.
    pub(crate) fn read(&mut self, text: &str, is_whole: bool) {
        while let Some(rest) = text.get(self.position..) {
            let before = self.state;
            match self.state {
                ThinkState::BeforeBlock => self.open(rest, is_whole),
                ThinkState::InBlock => self.think(rest, is_whole),
                ThinkState::AfterBlock => {
                    if !self.skip_space(rest).is_empty() {
                        self.state = ThinkState::InAnswer;
                    }
                }
                ThinkState::InAnswer => {}
            }
            if self.state == before {
                return;
            }
        }
    }

    /// The reasoning so far, without the tags and the white space inside them.
    pub(crate) fn reasoning<'a>(&self, text: &'a str) -> &'a str {
        text.get(self.reasoning.clone()).unwrap_or_default()
    }

    /// The answer so far, which is all of the text if there is no block.
    pub(crate) fn answer<'a>(&self, text: &'a str) -> &'a str {
        match self.state {
            ThinkState::InAnswer => text.get(self.position..).unwrap_or_default(),
            _ => "",
        }
    }

    /// Takes a block that was never closed as the answer.
    pub(crate) fn answer_with_open_block(&mut self) {
        if self.state == ThinkState::InBlock && !self.reasoning.is_empty() {
            self.position = self.reasoning.start;
            self.reasoning = 0..0;
            self.state = ThinkState::InAnswer;
        }
    }

    /// Takes the text before a lone `</think>` as reasoning, since some templates write the opening tag themselves
    /// (vllm-project/vllm#17144). That holds only if an answer or a call follows, so that no reply is left empty.
    pub(crate) fn think_until_lone_tag(&mut self, text: &str, has_calls: bool) {
        let Some((before, after)) = text.split_once(CLOSE).filter(|_| self.position == 0) else {
            return;
        };
        if is_mentioned(before, after) || (after.trim().is_empty() && !has_calls) {
            return;
        }
        self.close = CLOSE;
        self.state = ThinkState::InBlock;
        self.read(text, true);
    }

    fn skip_space<'a>(&mut self, rest: &'a str) -> &'a str {
        let trimmed = rest.trim_start();
        self.position += rest.len() - trimmed.len();
        trimmed
    }

    fn open(&mut self, rest: &str, is_whole: bool) {
        let rest = self.skip_space(rest);
        if let Some((open, close)) = TAGS.iter().find(|(open, _)| rest.starts_with(open)) {
            self.position += open.len();
            self.close = close;
            self.state = ThinkState::InBlock;
        } else if is_whole || !TAGS.iter().any(|(open, _)| open.starts_with(rest)) {
            self.position = 0;
            self.state = ThinkState::InAnswer;
        }
    }

    fn think(&mut self, rest: &str, is_whole: bool) {
        let close = rest.find(self.close);
        let half_tag = rest
            .rfind('<')
            .filter(|&at| !is_whole && self.close.starts_with(&rest[at..]));
        let piece = &rest[..close.or(half_tag).unwrap_or(rest.len())];
        if !piece.trim().is_empty() {
            if self.reasoning.is_empty() {
                self.reasoning.start = self.position + piece.len() - piece.trim_start().len();
            }
            self.reasoning.end = self.position + piece.trim_end().len();
        }
        self.position += piece.len();
        if close.is_some() {
            self.position += self.close.len();
            self.state = ThinkState::AfterBlock;
        }
    }
}

/// Whether a closing tag between these texts is part of what they say: in code, in quotes or within a sentence.
fn is_mentioned(before: &str, after: &str) -> bool {
    let line = before.rsplit('\n').next().unwrap_or(before);
    let is_odd = |text: &str, mark: &str| text.matches(mark).count() % 2 == 1;
    let is_in_code = is_odd(before, "```")
        || is_odd(before, "~~~")
        || is_odd(line, "`")
        || line.starts_with("    ");
    let is_quoted = is_odd(line, "\"") || line.ends_with(['`', '\'', '(', '[', '*', '“', '>']);
    let follows_word = line.ends_with(' ') && !line.trim_end().ends_with(['.', '!', '?']);
    let is_announced = before.trim_end().ends_with(':') && !after.starts_with("\n\n");
    let opens_answer =
        |c: char| (c.is_alphanumeric() && !c.is_lowercase()) || "#*-<[{`\"".contains(c);
    let goes_on =
        !after.starts_with("\n\n") && after.trim_start().starts_with(|c| !opens_answer(c));
    before.contains(OPEN)
        || after.contains(CLOSE)
        || is_in_code
        || is_quoted
        || follows_word
        || is_announced
        || goes_on
}
