//! The repairs of lenient mode that change the arguments as a whole, which are then read again.

use super::{ReadOptions, read_text};
use crate::arguments::problem::pointer_step;
use crate::arguments::tape::Tape;
use crate::arguments::{Refusal, Repair, RepairKind, syntax};
use crate::schema::Model;

/// The key under which a provider's own format holds the arguments, and which models repeat.
const WRAPPER: &str = "arguments";

/// Reads `input` again after it was refused. If no repair applies, the refusal stands.
#[cold]
pub(super) fn repair_whole(
    model: &Model,
    input: &str,
    refusal: Refusal,
    settings: ReadOptions,
    tape: &mut Tape,
) -> Result<(), Refusal> {
    let read = |text: &str, tape: &mut Tape| {
        let text = syntax::or_empty_object(text);
        read_text(model, model.root, input, text, settings, tape)
    };
    let is_broken = matches!(refusal, Refusal::InvalidJson(_));
    let mut result = Err(refusal);
    let mut kinds = Vec::new();

    let mut text = input;
    if is_broken && let Some(inside) = syntax::unfence(text) {
        text = inside;
        kinds.push(RepairKind::CodeFence);
    }
    let escaped = syntax::escape_line_breaks(text).filter(|_| is_broken);
    if let Some(escaped) = &escaped {
        text = escaped;
        kinds.push(RepairKind::RawLineBreak);
    }
    if !kinds.is_empty() {
        result = read(text, tape);
    }

    if matches!(result, Err(Refusal::Problems(_)))
        && !lists_wrapper(model)
        && let Some(inside) = syntax::sole_value(text, WRAPPER, settings.max_depth)
    {
        kinds.push(RepairKind::ArgumentsWrapper);
        result = read(inside, tape);
        locate_in_wrapper(&mut result, &mut tape.repairs);
    }
    tape.repairs.splice(..0, kinds.into_iter().map(Repair::new));
    result
}

fn lists_wrapper(model: &Model) -> bool {
    let mut roots = model.alternatives(vec![model.root]).into_iter();
    roots.any(|root| model.object(root).is_some_and(|rule| rule.has(WRAPPER)))
}

/// Makes paths point into what the model sent.
fn locate_in_wrapper(result: &mut Result<(), Refusal>, repairs: &mut [Repair]) {
    let step = pointer_step(WRAPPER);
    for repair in repairs {
        repair.path.insert_str(0, &step);
    }
    if let Err(Refusal::Problems(problems)) = result {
        for problem in problems {
            problem.path.insert_str(0, &step);
        }
    }
}
