//! Showing a model less of a call and its result than the conversation keeps.

use std::borrow::Cow;
use std::fmt::Write as _;

use super::{Conversation, ToolResult};
use crate::dispatch::{Call, Document, ErrorKind, Image, ToolError};
use crate::excerpt::Excerpt;

/// The least that is shown of a result. It leaves room for the notice and a few lines, and short errors stay whole.
pub(crate) const MIN_SHOWN_BYTES: usize = 512;

/// An image is billed by its area and not its bytes, at roughly the tokens of this much text.
const IMAGE_BYTES: usize = 6_000;

/// The most that is shown of the arguments of a call that was refused.
const MAX_REFUSED_BYTES: usize = 32 << 10;

/// What of each call can be shortened.
#[derive(Clone, Copy)]
pub(crate) enum Shorten<'a> {
    Results(Option<&'a Paging>),
    Arguments,
}

impl Shorten<'_> {
    /// About how many bytes this takes in a request.
    fn size(self, call: &Call, result: &ToolResult) -> usize {
        match self {
            Self::Results(paging) => result.size(paging),
            Self::Arguments => call.arguments().len().min(result.argument_limit(call)),
        }
    }
}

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
        self.shorten(Shorten::Results(None), max_bytes)
    }

    /// Undoes [`shorten_results`](Self::shorten_results) and whatever a runner has shortened, as for a model with a
    /// larger context.
    pub fn restore_results(&mut self) {
        self.edit_results(|_, result, _| {
            let limits = [
                result.shown_bytes.take(),
                result.shown_argument_bytes.take(),
            ];
            limits != [None, None]
        });
    }

    /// The size of all results, or of all arguments, in a request.
    pub(crate) fn shown_bytes(&self, what: Shorten<'_>) -> usize {
        let sizes = self.sizes_by_age(what);
        sizes.iter().map(|&(size, _)| size).sum()
    }

    /// How much of that could be left out.
    pub(crate) fn spare_bytes(&self, what: Shorten<'_>) -> usize {
        let sizes = self.sizes_by_age(what);
        sizes
            .iter()
            .map(|&(size, _)| size.saturating_sub(MIN_SHOWN_BYTES))
            .sum()
    }

    pub(crate) fn shorten(&mut self, what: Shorten<'_>, max_bytes: usize) -> bool {
        let sizes = self.sizes_by_age(what);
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
        self.edit_results(|call, result, age| {
            let allowance = allowance(level, age);
            let is_too_long = what.size(call, result) > allowance;
            let limit = match what {
                Shorten::Results(_) => &mut result.shown_bytes,
                Shorten::Arguments => &mut result.shown_argument_bytes,
            };
            if is_too_long {
                *limit = Some(allowance);
            }
            is_too_long
        })
    }

    /// Each size in a request, and its call's age, which is 1 in the last turn.
    fn sizes_by_age(&self, what: Shorten<'_>) -> Vec<(usize, u64)> {
        let mut sizes = Vec::new();
        for (turn, age) in self.turns.iter().rev().zip(1..) {
            sizes.extend(
                turn.calls()
                    .map(|(call, result)| (what.size(call, result), age)),
            );
        }
        sizes
    }

    /// Gives `edit` each call and its age. `edit` says whether it changed the result, and this whether any changed.
    fn edit_results(&mut self, mut edit: impl FnMut(&Call, &mut ToolResult, u64) -> bool) -> bool {
        let mut first_changed = None;
        for ((position, turn), age) in self.turns.iter_mut().enumerate().rev().zip(1..) {
            for (call, result) in turn.calls_mut() {
                if edit(call, result, age) {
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
    /// What a request carries of this result.
    pub(crate) fn shown(&self, paging: Option<&Paging>) -> Shown<'_> {
        let max_bytes = self.text_limit(paging);
        let attachments = self.images.len() + self.documents.len();
        if !self.is_shortened() || attachments == 0 {
            return Shown {
                text: self.excerpt(max_bytes, paging),
                images: &self.images,
                documents: &self.documents,
            };
        }
        let notice = format!("\n[{attachments} attachment(s) left out to save space.]");
        let text = self.excerpt(max_bytes.saturating_sub(notice.len()), paging);
        Shown {
            text: Cow::Owned(text.into_owned() + &notice),
            images: &[],
            documents: &[],
        }
    }

    /// How many bytes of its call's arguments a request carries.
    pub(crate) fn argument_limit(&self, call: &Call) -> usize {
        let limit = self.shown_argument_bytes.unwrap_or(usize::MAX);
        if call.arguments().len() > MAX_REFUSED_BYTES && self.is_refusal() {
            return limit.min(MAX_REFUSED_BYTES);
        }
        limit
    }

    /// Whether its call was turned away for how it was written, and so had no effect.
    pub(crate) fn is_refusal(&self) -> bool {
        use ErrorKind::{InvalidArguments, InvalidJson, TooLarge, Truncated, UnknownTool};
        let error = self
            .is_error
            .then(|| ToolError::from_rendered(&self.text))
            .flatten();
        matches!(
            error.map(|error| error.kind()),
            Some(InvalidArguments | InvalidJson | TooLarge | Truncated | UnknownTool)
        )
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

    /// What a notice calls it. Providers reuse ids, and edits move calls, so this comes from the text alone.
    pub(crate) fn handle(&self) -> String {
        format!(
            "r{:08x}{:x}",
            crc32fast::hash(self.text.as_bytes()),
            self.text.len()
        )
    }

    /// The text, or its head and its tail around a notice of what is missing and how to read it.
    fn excerpt(&self, max_bytes: usize, paging: Option<&Paging>) -> Cow<'_, str> {
        let total = self.text.len();
        if total <= max_bytes {
            return Cow::Borrowed(&self.text);
        }
        let reader = paging.map(|paging| (&paging.tool, self.handle()));
        let notice = |missing: usize, offset: usize| {
            let mut notice = format!(
                "\n[This result has {total} bytes. {missing} are left out here to save space"
            );
            if let Some((tool, handle)) = &reader {
                let _ = write!(
                    notice,
                    "; {tool} has them, with call_id \"{handle}\" from offset {offset}"
                );
            }
            notice + ".]\n"
        };
        let longest_notice = notice(total, total).len();
        let ends = Excerpt::new(&self.text, max_bytes.saturating_sub(longest_notice));
        Cow::Owned([ends.head, &notice(ends.missing, ends.head.len()), ends.tail].concat())
    }
}
