//! Telling a listener what is new in a draft. The formats only fill the draft, so they all report alike.

use super::draft::{BlockKind, Draft, DraftBlock};
use super::fields::Fields;
use super::ids::made_up_id;
use super::think::ThinkSplitter;
use crate::provider::Progress;
use crate::text::prefix;

/// A listener may copy the id with each fragment, so a server must not be able to make it long.
const MAX_ID_BYTES: usize = 512;

pub(crate) type Listen<'a> = dyn FnMut(Progress<'_>) + 'a;

/// What a listener has been told of one block.
#[derive(Debug, Default)]
pub(crate) struct Reported {
    /// How much of the text, the reasoning or the arguments.
    length: usize,
    detail: Option<Box<Detail>>,
}

#[derive(Debug)]
enum Detail {
    /// Only the reply's first text can begin with a `<think>` block.
    FirstText {
        splitter: ThinkSplitter,
        reasoning_length: usize,
    },
    Call {
        index: usize,
        id: String,
        fields: Fields,
    },
    ProviderTool,
}

#[derive(Debug, Default)]
pub(crate) struct DraftReporter {
    calls: usize,
    calls_without_id: usize,
    has_seen_text: bool,
    has_reported_text: bool,
    has_seen_end: bool,
}

impl DraftReporter {
    /// Reports the blocks that have changed since the last time.
    pub(crate) fn report_changes(&mut self, draft: &mut Draft, listen: &mut Listen<'_>) {
        if draft.ended && !self.has_seen_end {
            self.has_seen_end = true;
            return self.report_rest(draft, listen);
        }
        for position in draft.changed.drain(..) {
            if let Some(block) = draft.blocks.get_mut(position) {
                self.block(block, false, listen);
            }
        }
    }

    /// Also reports what was held back in case more would follow.
    pub(crate) fn report_rest(&mut self, draft: &mut Draft, listen: &mut Listen<'_>) {
        draft.changed.clear();
        for block in &mut draft.blocks {
            self.block(block, true, listen);
        }
    }

    /// Reports an answer that seemed to be reasoning until the reply ended, since its block was never closed.
    pub(crate) fn report_answer(&self, text: &str, listen: &mut Listen<'_>) {
        if !self.has_reported_text && !text.is_empty() {
            listen(Progress::Text(text));
        }
    }

    fn block(&mut self, block: &mut DraftBlock, is_whole: bool, listen: &mut Listen<'_>) {
        match block.kind {
            BlockKind::Text => self.text(block, is_whole, listen),
            BlockKind::Call => self.call(block, is_whole, listen),
            BlockKind::Reasoning => {
                if let Some(more) = unreported(&block.text, &mut block.reported.length) {
                    listen(Progress::Reasoning(more));
                }
            }
            BlockKind::Opaque if !block.name.is_empty() && block.reported.detail.is_none() => {
                block.reported.detail = Some(Box::new(Detail::ProviderTool));
                listen(Progress::ProviderTool {
                    id: &block.id,
                    name: &block.name,
                });
            }
            BlockKind::Opaque | BlockKind::Refusal => {}
        }
    }

    fn text(&mut self, block: &mut DraftBlock, is_whole: bool, listen: &mut Listen<'_>) {
        if !self.has_seen_text && !block.text.is_empty() {
            self.has_seen_text = true;
            block.reported.detail = Some(Box::new(Detail::FirstText {
                splitter: ThinkSplitter::default(),
                reasoning_length: 0,
            }));
        }
        let mut answer = block.text.as_str();
        if let Some(Detail::FirstText {
            splitter,
            reasoning_length,
        }) = block.reported.detail.as_deref_mut()
        {
            splitter.read(&block.text, is_whole);
            if let Some(more) = unreported(splitter.reasoning(&block.text), reasoning_length) {
                listen(Progress::Reasoning(more));
            }
            answer = splitter.answer(&block.text);
        }
        if let Some(more) = unreported(answer, &mut block.reported.length) {
            self.has_reported_text = true;
            listen(Progress::Text(more));
        }
    }

    fn call(&mut self, block: &mut DraftBlock, is_whole: bool, listen: &mut Listen<'_>) {
        if block.reported.detail.is_none() && !block.name.is_empty() {
            self.announce(block, listen);
        }
        let arguments = match &mut block.snapshots {
            Some(snapshots) if is_whole => {
                snapshots.finish(&mut block.text);
                &block.text
            }
            Some(snapshots) => snapshots.settled(&block.text),
            None => &block.text,
        };
        let Some(Detail::Call { index, id, fields }) = block.reported.detail.as_deref_mut() else {
            return;
        };
        let Some(fragment) = unreported(arguments, &mut block.reported.length) else {
            return;
        };
        let index = *index;
        listen(Progress::Arguments {
            index,
            id,
            fragment,
        });
        fields.push(fragment, |pointer, text| {
            listen(Progress::Field {
                index,
                id,
                pointer,
                text,
            });
        });
    }

    fn announce(&mut self, block: &mut DraftBlock, listen: &mut Listen<'_>) {
        let mut id = prefix(&block.id, MAX_ID_BYTES).to_owned();
        if id.is_empty() {
            // The finished reply numbers such calls in the same way.
            id = made_up_id(self.calls_without_id);
            self.calls_without_id += 1;
        }
        listen(Progress::Call {
            index: self.calls,
            id: &id,
            name: &block.name,
        });
        block.reported.detail = Some(Box::new(Detail::Call {
            index: self.calls,
            id,
            fields: Fields::default(),
        }));
        self.calls += 1;
    }
}

/// The end of the text that has not been reported, which then counts as reported.
fn unreported<'a>(text: &'a str, reported: &mut usize) -> Option<&'a str> {
    let more = text.get(*reported..).filter(|more| !more.is_empty())?;
    *reported = text.len();
    Some(more)
}
