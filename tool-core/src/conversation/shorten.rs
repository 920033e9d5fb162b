//! Showing a model less of a result than the conversation keeps.

use std::borrow::Cow;
use std::fmt::Write as _;

use serde_json::Value;

use super::{Conversation, ToolResult};
use crate::dispatch::{Document, Image};
use crate::excerpt::Excerpt;

/// The least that is shown of a result. It leaves room for the notice and a few lines, and short errors stay whole.
pub(crate) const MIN_SHOWN_BYTES: usize = 512;

/// An image is billed by its area and not its bytes, at roughly the tokens of this much text.
const IMAGE_BYTES: usize = 6_000;

/// How a request pages long results.
#[derive(Clone, Debug)]
pub(crate) struct Paging {
    /// How much of one result is shown.
    pub(crate) bytes: usize,
    /// The name of the tool that reads the rest.
    pub(crate) tool: String,
}

/// What a request carries of a result.
pub(crate) struct Shown<'a> {
    pub(crate) text: Cow<'a, str>,
    pub(crate) images: &'a [Image],
    pub(crate) documents: &'a [Document],
}

impl Conversation {
    /// Shortens the tools' results in later requests, until together they take at most `max_bytes`.
    ///
    /// The oldest and largest lose the most. Each keeps its head and its tail, at least 512 bytes in all, with a notice
    /// of what is missing. A shortened result is sent without its attachments; an image counts as 6,000 bytes. The
    /// conversation still holds every result whole, and remembers what was shortened when it is stored.
    ///
    /// It returns whether anything changed. A change costs the provider's cache from that result on, so shorten rarely
    /// and by much. A [`Runner`](crate::Runner) does this by itself when a request overflows the model's context.
    pub fn shorten_results(&mut self, max_bytes: usize) -> bool {
        self.shorten_paged_results(max_bytes, None)
    }

    /// Undoes [`shorten_results`](Self::shorten_results), as for a model with a larger context.
    pub fn restore_results(&mut self) {
        self.edit_results(|result, _| result.shown_bytes.take().is_some());
    }

    /// The size of all results in a request.
    pub(crate) fn shown_bytes(&self, paging: Option<&Paging>) -> usize {
        let sizes = self.sizes_by_age(paging);
        sizes.iter().map(|&(size, _)| size).sum()
    }

    pub(crate) fn can_shorten(&self, paging: Option<&Paging>) -> bool {
        let sizes = self.sizes_by_age(paging);
        sizes.iter().any(|&(size, _)| size > MIN_SHOWN_BYTES)
    }

    pub(crate) fn shorten_paged_results(
        &mut self,
        max_bytes: usize,
        paging: Option<&Paging>,
    ) -> bool {
        let sizes = self.sizes_by_age(paging);
        let fits = |level| {
            let shortened = sizes
                .iter()
                .map(|&(size, age)| size.min(allowance(level, age)));
            shortened.sum::<usize>() <= max_bytes
        };
        // The highest level that fits is found one bit at a time.
        let mut level = 0;
        for bit in (0..u64::BITS).rev() {
            if fits(level | 1 << bit) {
                level |= 1 << bit;
            }
        }
        self.edit_results(|result, age| {
            let allowance = allowance(level, age);
            let is_too_long = result.size(paging) > allowance;
            if is_too_long {
                result.shown_bytes = Some(allowance);
            }
            is_too_long
        })
    }

    /// Each result's size in a request, and its age, which is 1 in the last turn.
    fn sizes_by_age(&self, paging: Option<&Paging>) -> Vec<(usize, u64)> {
        let mut sizes = Vec::new();
        for (turn, age) in self.turns.iter().rev().zip(1..) {
            sizes.extend(turn.calls().map(|(_, result)| (result.size(paging), age)));
        }
        sizes
    }

    /// Gives `edit` each result and its age. `edit` says whether it changed the result, and this whether any changed.
    fn edit_results(&mut self, mut edit: impl FnMut(&mut ToolResult, u64) -> bool) -> bool {
        let mut first_changed = None;
        for ((position, turn), age) in self.turns.iter_mut().enumerate().rev().zip(1..) {
            for (_, result) in turn.calls_mut() {
                if edit(result, age) {
                    first_changed = Some(position);
                }
            }
        }
        if let Some(position) = first_changed {
            self.mark_prefix_changed(position + 1);
        }
        first_changed.is_some()
    }
}

/// How much a result may take. It falls with the square of the age, so what the model works on now goes last.
fn allowance(level: u64, age: u64) -> usize {
    let bytes = usize::try_from(level / age.saturating_mul(age)).unwrap_or(usize::MAX);
    bytes.max(MIN_SHOWN_BYTES)
}

impl ToolResult {
    /// What a request carries of this result, whose call has the id `call_id` there.
    pub(crate) fn shown(&self, call_id: &str, paging: Option<&Paging>) -> Shown<'_> {
        let max_bytes = self.text_limit(paging);
        let attachments = self.images.len() + self.documents.len();
        if !self.is_shortened() || attachments == 0 {
            return Shown {
                text: excerpt(&self.text, max_bytes, call_id, paging),
                images: &self.images,
                documents: &self.documents,
            };
        }
        let notice = format!("\n[{attachments} attachment(s) left out to save space.]");
        let text = excerpt(
            &self.text,
            max_bytes.saturating_sub(notice.len()),
            call_id,
            paging,
        );
        Shown {
            text: Cow::Owned(text.into_owned() + &notice),
            images: &[],
            documents: &[],
        }
    }

    fn text_limit(&self, paging: Option<&Paging>) -> usize {
        let page_bytes = paging.map_or(usize::MAX, |paging| paging.bytes);
        page_bytes.min(self.shown_bytes.unwrap_or(usize::MAX))
    }

    /// About how many bytes it takes in a request.
    fn size(&self, paging: Option<&Paging>) -> usize {
        let text = self.text.len().min(self.text_limit(paging));
        if self.is_shortened() {
            return text;
        }
        let documents: usize = self
            .documents
            .iter()
            .map(|document| document.base64().len())
            .sum();
        text + documents + self.images.len() * IMAGE_BYTES
    }
}

/// `text`, or its head and its tail around a notice of what is missing and how to read it.
fn excerpt<'a>(
    text: &'a str,
    max_bytes: usize,
    call_id: &str,
    paging: Option<&Paging>,
) -> Cow<'a, str> {
    if text.len() <= max_bytes {
        return Cow::Borrowed(text);
    }
    let total = text.len();
    let notice = |missing: usize, offset: usize| {
        let mut notice =
            format!("\n[This result has {total} bytes. {missing} are left out here to save space");
        if let Some(Paging { tool, .. }) = paging {
            let call_id = Value::from(call_id);
            let _ = write!(
                notice,
                "; {tool} has them, with call_id {call_id} from offset {offset}"
            );
        }
        notice + ".]\n"
    };
    let longest_notice = notice(total, total).len();
    let ends = Excerpt::new(text, max_bytes.saturating_sub(longest_notice));
    Cow::Owned([ends.head, &notice(ends.missing, ends.head.len()), ends.tail].concat())
}
