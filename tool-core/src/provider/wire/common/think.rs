//! The `<think>` block with which open models begin their text, if the server has no reasoning parser.

use std::ops::Range;

const OPEN: &str = "<think>";
const CLOSE: &str = "</think>";

/// Divides growing text into reasoning and an answer, reading each byte once.
#[derive(Debug, Default)]
pub(crate) struct ThinkSplitter {
    state: ThinkState,
    /// How much of the text has been read.
    position: usize,
    reasoning: Range<usize>,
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

    fn skip_space<'a>(&mut self, rest: &'a str) -> &'a str {
        let trimmed = rest.trim_start();
        self.position += rest.len() - trimmed.len();
        trimmed
    }

    fn open(&mut self, rest: &str, is_whole: bool) {
        let rest = self.skip_space(rest);
        if rest.starts_with(OPEN) {
            self.position += OPEN.len();
            self.state = ThinkState::InBlock;
        } else if is_whole || !OPEN.starts_with(rest) {
            self.position = 0;
            self.state = ThinkState::InAnswer;
        }
    }

    fn think(&mut self, rest: &str, is_whole: bool) {
        let close = rest.find(CLOSE);
        let half_tag = rest
            .rfind('<')
            .filter(|&at| !is_whole && CLOSE.starts_with(&rest[at..]));
        let piece = &rest[..close.or(half_tag).unwrap_or(rest.len())];
        if !piece.trim().is_empty() {
            if self.reasoning.is_empty() {
                self.reasoning.start = self.position + piece.len() - piece.trim_start().len();
            }
            self.reasoning.end = self.position + piece.trim_end().len();
        }
        self.position += piece.len();
        if close.is_some() {
            self.position += CLOSE.len();
            self.state = ThinkState::AfterBlock;
        }
    }
}
