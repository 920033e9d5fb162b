//! Keeping what middleware put into a call's arguments, such as a token, from the model.

use serde_json::Value;

use super::{Call, Limits, Outcome};
use crate::arguments::pointer_step;
use crate::excerpt;

/// The least of the edited arguments that a result repeats.
const NOTE_BYTES: usize = 16 << 10;

/// The keys that lead from the root of the arguments to one value.
pub(super) type KeyPath = Vec<String>;

/// Where the arguments that middleware `passed` on differ from those that the model `wrote`. They may hold a token.
pub(super) fn added_places(wrote: &str, passed: &str) -> Vec<KeyPath> {
    let mut places = Vec::new();
    if wrote != passed {
        collect(
            &parse(wrote),
            &parse(passed),
            &mut KeyPath::new(),
            &mut places,
        );
    }
    places
}

fn collect(wrote: &Value, passed: &Value, place: &mut KeyPath, places: &mut Vec<KeyPath>) {
    match (wrote, passed) {
        _ if wrote == passed => {}
        (Value::Object(_), Value::Object(members)) => {
            for (key, member) in members {
                place.push(key.clone());
                collect(&wrote[key], member, place, places);
                place.pop();
            }
        }
        _ => places.push(place.clone()),
    }
}

/// The arguments without the values at these places, unless that leaves nothing.
fn without(arguments: &str, places: &[KeyPath]) -> Option<String> {
    if places.is_empty() {
        return Some(arguments.to_owned());
    }
    let mut arguments = parse(arguments);
    for place in places {
        let (last, path) = place.split_last()?;
        let parent = (path.iter()).try_fold(&mut arguments, |value, key| value.get_mut(key));
        if let Some(Value::Object(members)) = parent {
            members.retain(|key, _| key != last);
        }
    }
    Some(arguments.to_string())
}

fn parse(arguments: &str) -> Value {
    serde_json::from_str(arguments).unwrap_or_default()
}

impl Outcome {
    /// Rewords the problems that would quote a value at one of these places.
    pub(super) fn hide_problems_at(&mut self, added: &[KeyPath], limits: &Limits) {
        let Some(mut error) = self.error().cloned() else {
            return;
        };
        for place in added {
            let pointer: String = place.iter().map(|key| pointer_step(key)).collect();
            for problem in error.problems_mut() {
                // If the model's own text was no object, nothing tells its values from the added ones.
                let below = problem.path().strip_prefix(&pointer);
                if below.is_some_and(|below| below.is_empty() || below.starts_with('/')) {
                    problem.reword("the value that the application put here is not valid");
                }
            }
        }
        limits.fail(self, error);
    }

    /// Tells the model what ran. The history keeps the call as the model wrote it.
    pub(super) fn note_edit(&mut self, edited: &Call, added: &[KeyPath], limits: &Limits) {
        if self.is_waiting() {
            return;
        }
        let note = match without(edited.arguments(), added) {
            Some(arguments) => {
                // This grows with the limit, so that middleware sees the note uncut.
                let arguments =
                    excerpt::cut(&arguments, NOTE_BYTES.max(limits.max_result_bytes / 16));
                format!("\n[The arguments were changed on approval, to {arguments}]")
            }
            None => "\n[The arguments were changed on approval.]".to_owned(),
        };
        if let Some(error) = self.error() {
            let mut error = error.clone();
            error.message_mut().push_str(&note);
            limits.fail(self, error);
        } else {
            self.content.text += &note;
            self.content.json = false;
        }
    }
}
