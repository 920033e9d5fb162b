//! Telling the model that a decision changed its arguments, without what middleware put into them.

use serde_json::Value;

use super::{Call, Limits, Outcome};
use crate::excerpt;

/// The least of the edited arguments that a result repeats.
const NOTE_BYTES: usize = 16 << 10;

/// The keys that lead from the root of the arguments to one value.
pub(super) type Place = Vec<String>;

/// Where the arguments that middleware `passed` on differ from those that the model `wrote`. They may hold a token.
pub(super) fn added_places(wrote: &str, passed: &str) -> Vec<Place> {
    let mut places = Vec::new();
    if wrote != passed {
        collect(
            &parse(wrote),
            &parse(passed),
            &mut Place::new(),
            &mut places,
        );
    }
    places
}

fn collect(wrote: &Value, passed: &Value, place: &mut Place, places: &mut Vec<Place>) {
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
fn without(arguments: &str, places: &[Place]) -> Option<String> {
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
    /// Tells the model what ran. The history keeps the call as the model wrote it.
    pub(super) fn note_edit(&mut self, edited: &Call, added: &[Place], limits: &Limits) {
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
