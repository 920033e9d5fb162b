//! The turns that a request sends.

use std::collections::HashSet;

use super::checksum::Checksum;
use super::json::Json;
use super::legal;
use super::results::ResultView;
use super::view::{PartView, TurnView, Viewer};
use crate::conversation::turn::{Body, Role, ToolResult, Turn};
use crate::provider::Request;
use crate::provider::binding::{Author, Binding};
use crate::provider::request::ToolChange;

/// How many of one turn's refused calls are sent. A model that is stuck may write thousands.
const MAX_REFUSED_CALLS: usize = 32;

/// The turns that a request sends. The first is a user's turn. So is the last, unless it has results,
/// or was paused by this provider.
pub(crate) fn turns<'a>(request: &'a Request<'_>) -> Vec<TurnView<'a>> {
    History::of(request).turns
}

/// The token with which the provider resumes the conversation's last turn, if it paused that turn and gave one.
///
/// A request that has one must be the paused request again, so the paused turns are removed from `turns`.
pub(crate) fn take_continuation<'a>(
    request: &'a Request<'_>,
    key: &str,
    turns: &mut Vec<TurnView<'a>>,
) -> Option<Json<'a>> {
    let last = request.conversation.turns.last()?;
    let goes_on = request.nudge.is_some() || !request.asides.is_empty();
    if !last.paused || goes_on || request.author_of(last) == Author::Other {
        return None;
    }
    let token = legal::native(&last.native).take(key)?;
    while turns.pop_if(|turn| turn.paused).is_some() {}
    Some(token)
}

pub(crate) struct History<'a> {
    request: &'a Request<'a>,
    viewer: Viewer<'a>,
    pub(super) turns: Vec<TurnView<'a>>,
    /// The deferred tools whose definitions the model has been shown.
    loaded: HashSet<&'a str>,
    /// The changes to the tools that have no place in the history yet.
    tool_changes: &'a [ToolChange],
    /// Covers all that is sent so far, if the model's reasoning is bound to that.
    checksum: Option<Checksum>,
}

impl<'a> History<'a> {
    pub(crate) fn of(request: &'a Request<'_>) -> Self {
        let turns = &request.conversation.turns;
        let mut history = Self {
            request,
            viewer: Viewer::new(request.provider, &request.rules, turns),
            turns: Vec::with_capacity(turns.len() + 1),
            loaded: HashSet::new(),
            tool_changes: &request.late_tools.changes,
            checksum: request
                .features()
                .binds_reasoning
                .then(|| Checksum::of_preamble(request)),
        };
        for (position, turn) in turns
            .iter()
            .chain(&request.asides)
            .chain(&request.nudge)
            .enumerate()
        {
            history.add(position, turn);
        }
        history.end();
        history
    }

    /// The checksum of all that the next reply's reasoning is bound to.
    pub(crate) fn checksum(&self) -> Option<u32> {
        self.checksum.as_ref().map(Checksum::value)
    }

    fn add(&mut self, position: usize, turn: &'a Turn) {
        let author = self.request.author_of(turn);
        let Some(mut view) = self.viewer.turn(turn, author) else {
            return;
        };
        if turn.role == Role::Model {
            // The request that this turn answered ended in the same way, and so stays a prefix of this one.
            let last = self.turns.last();
            if last.is_none_or(|last| !last.awaits_model() && !last.paused) {
                self.push(TurnView::go_on());
            }
            self.place_tool_changes(position);
            if self
                .checksum()
                .is_some_and(|checksum| !Binding::holds(turn, checksum))
            {
                view.drop_reasoning();
            }
            view.results = self.results(position, turn, &view);
            drop_surplus_refusals(turn, &mut view);
        }
        self.push(view);
    }

    /// Some models refuse a history that ends with their own text, as the table of models says. Others would continue
    /// that text, or say nothing.
    fn end(&mut self) {
        let last_written = self.request.conversation.turns.last();
        let is_paused = last_written.is_some_and(|turn| turn.paused);
        let resumes =
            |last: &TurnView<'_>| is_paused && last.paused && last.author != Author::Other;
        if !self
            .turns
            .last()
            .is_some_and(|last| last.awaits_model() || resumes(last))
        {
            self.push(TurnView::go_on());
        }
        self.place_tool_changes(usize::MAX);
    }

    fn results(
        &mut self,
        position: usize,
        turn: &'a Turn,
        view: &TurnView<'a>,
    ) -> Vec<ResultView<'a>> {
        let results =
            turn.blocks
                .iter()
                .enumerate()
                .filter_map(|(index, block)| match &block.body {
                    Body::Call(call, result) => Some((index, call, result)),
                    _ => None,
                });
        let mut views = Vec::new();
        for (call, (block, written, result)) in view.calls().zip(results) {
            let shown = result.shown(self.request.paging.as_ref());
            let mut view = ResultView::new(call, shown.text, result.is_error).with_files(
                shown.images,
                shown.documents,
                &mut self.viewer.media,
            );
            view.found_tools = self.request.late_tools.found_by(position, block);
            self.loaded
                .extend(view.found_tools.iter().map(|name| &**name));
            if let Some(definition) = self.unseen_definition(written.name(), result) {
                view.add_line(&format!("[This is the tool's definition: {definition}]"));
            }
            views.push(view);
        }
        views
    }

    /// Only a search's result can load a deferred tool, so a model that calls one wrongly by name is shown it as text.
    fn unseen_definition(&mut self, name: &'a str, result: &ToolResult) -> Option<&'a str> {
        if !result.is_error || self.loaded.contains(name) {
            return None;
        }
        let mut entries = self.request.tools.entries().iter();
        let entry = entries.find(|entry| entry.is_deferred && *entry.name == *name)?;
        (result.is_refusal() && self.loaded.insert(name)).then_some(&entry.json)
    }

    /// Puts the changes that were made up to this turn of the conversation just before the model speaks.
    fn place_tool_changes(&mut self, position: usize) {
        let Some(last) = self.turns.last_mut().filter(|last| last.awaits_model()) else {
            return;
        };
        let count = self
            .tool_changes
            .partition_point(|change| change.position <= position);
        let (due, later) = self.tool_changes.split_at(count);
        last.tool_changes = due;
        self.tool_changes = later;
        if let Some(checksum) = &mut self.checksum {
            checksum.add_tool_changes(due);
        }
    }

    fn push(&mut self, turn: TurnView<'a>) {
        if let Some(checksum) = &mut self.checksum {
            checksum.add_turn(&turn);
        }
        self.turns.push(turn);
    }
}

/// Leaves out the refused calls of a turn after the first few, and tells the model how many there were.
fn drop_surplus_refusals(turn: &Turn, view: &mut TurnView<'_>) {
    if view.results.len() <= MAX_REFUSED_CALLS {
        return;
    }
    let mut refusals = 0;
    let mut is_kept = Vec::new();
    for (_, result) in turn.calls() {
        let is_refusal = result.is_refusal();
        refusals += usize::from(is_refusal);
        is_kept.push(!is_refusal || refusals <= MAX_REFUSED_CALLS);
    }
    if refusals <= MAX_REFUSED_CALLS {
        return;
    }
    let mut keeps = is_kept.iter();
    view.parts
        .retain(|part| !matches!(part, PartView::Call(..)) || keeps.next() == Some(&true));
    let mut keeps = is_kept.iter();
    view.results.retain(|_| keeps.next() == Some(&true));
    if let Some(last) = view.results.last_mut() {
        let count = refusals - MAX_REFUSED_CALLS;
        last.add_line(&format!(
            "[{count} more calls of this reply were refused and did not run. They are left out.]"
        ));
    }
}
