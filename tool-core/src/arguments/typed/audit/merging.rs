//! Keys and set items that a type of the user's own takes for equal, such as names that it turns to lower case.
//!
//! No trait tells how many members a collection has. But if the parameter can be printed, each member adds its own
//! length to the text, so a text that is too short shows that one was lost.

use std::hash::{DefaultHasher, Hasher};

use crate::arguments::Problem;
use crate::arguments::cursor::Cursor;
use crate::arguments::typed::probe::{Change, Extent, Prober};

/// The first of these keys or items that serde merges with an earlier one.
pub(super) fn find_repeat<'v, 'a: 'v>(
    members: impl Iterator<Item = Cursor<'v, 'a>>,
    prober: &mut Prober,
) -> Result<Option<usize>, Problem> {
    let mut letters = String::new();
    let mut classes: Vec<(u64, usize)> = members
        .filter_map(|member| Some((class_of(member, &mut letters)?, member.at)))
        .collect();
    classes.sort_unstable();
    for class in classes.chunk_by(|one, other| one.0 == other.0) {
        if class.len() > 1 {
            let members: Vec<usize> = class.iter().map(|&(_, at)| at).collect();
            if let Some(repeat) = repeat_among(&members, prober)? {
                return Ok(Some(repeat));
            }
        }
    }
    Ok(None)
}

/// The same number for members that could be equal: strings with the same letters and digits, and all structs.
///
/// Gathering the letters in one buffer saves a third of the instructions of hashing each.
fn class_of(member: Cursor, letters: &mut String) -> Option<u64> {
    if member.form().is_some() {
        return Some(0);
    }
    let text = member.text().filter(|_| member.field().is_none())?;
    letters.clear();
    for letter in text.chars().filter(|c| c.is_alphanumeric()) {
        if letter.is_ascii() {
            letters.push(letter.to_ascii_lowercase());
        } else {
            letters.extend(letter.to_lowercase());
        }
    }
    let mut hasher = DefaultHasher::new();
    hasher.write(letters.as_bytes());
    Some(hasher.finish())
}

fn repeat_among(members: &[usize], prober: &mut Prober) -> Result<Option<usize>, Problem> {
    let group = prober.parent(members[0]);
    let mut length_with =
        |members: &[usize]| prober.printed_length(group, Extent::Pruned, Change::Members(members));
    let Some(empty) = length_with(&[])? else {
        return Ok(None);
    };
    let Some(first_two) = length_with(&members[..2])? else {
        return Ok(None);
    };
    // What the text would measure with the first one, two, three.. members, if nothing stood between them.
    let mut sums = Vec::new();
    for &member in members {
        match length_with(&[member])? {
            Some(alone) if alone > empty => {
                sums.push(sums.last().unwrap_or(&empty) + alone - empty);
            }
            // The text does not show the members.
            _ => return Ok(None),
        }
    }
    let Some(separator) = first_two.checked_sub(sums[1]) else {
        return Ok(Some(members[1]));
    };
    let mut loses_one = |count: usize| -> Result<bool, Problem> {
        let expected = sums[count - 1] + (count - 1) * separator;
        let printed = length_with(&members[..count])?;
        Ok(printed.is_some_and(|printed| printed < expected))
    };
    if !loses_one(members.len())? {
        return Ok(None);
    }
    // The first `whole` members all arrive, and the first `short` do not.
    let mut whole = 2;
    let mut short = members.len();
    while short - whole > 1 {
        let middle = whole.midpoint(short);
        if loses_one(middle)? {
            short = middle;
        } else {
            whole = middle;
        }
    }
    Ok(Some(members[short - 1]))
}
