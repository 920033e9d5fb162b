//! Splitting names, descriptions and queries into words, in any script.

use deunicode::deunicode_char;

use crate::text::prefix;

/// A longer word is a hash or an encoded blob, and its start is enough to match it.
const MAX_WORD_BYTES: usize = 64;

/// Calls `visit` with each word of `text` that can tell tools apart.
///
/// Words of scripts that use spaces arrive in lower case, and Latin ones without accents. `getHTTPStatus` gives
/// `get`, `http`, `status` and `gethttpstatus`. Other scripts give their pairs of characters.
pub(super) fn for_each_word(text: &str, visit: &mut dyn FnMut(&str)) {
    let mut spaced = String::new();
    let mut previous_unspaced = None;
    for (start, character) in text.char_indices() {
        if is_unspaced(character) {
            finish_word(&mut spaced, visit);
            let end = start + character.len_utf8();
            if let Some(previous) = previous_unspaced {
                visit(&text[previous..end]);
            }
            if is_ideograph(character) {
                visit(&text[start..end]);
            }
            previous_unspaced = Some(start);
            continue;
        }
        previous_unspaced = None;
        if character.is_ascii_alphanumeric() {
            spaced.push(character);
            continue;
        }
        let ascii = deunicode_char(character).unwrap_or(" ");
        if !character.is_alphanumeric() {
            // A combining accent transliterates to nothing, and does not end the word that it stands in.
            if !ascii.is_empty() || character.is_control() {
                finish_word(&mut spaced, visit);
            }
        } else if is_latin(character) {
            spaced.push_str(ascii);
        } else {
            spaced.extend(character.to_lowercase());
        }
    }
    finish_word(&mut spaced, visit);
}

/// Visits a word and its camel-case parts, and empties it.
fn finish_word(word: &mut String, visit: &mut dyn FnMut(&str)) {
    let starts: Vec<usize> = (1..word.len())
        .filter(|&position| starts_part(word.as_bytes(), position))
        .collect();
    word.make_ascii_lowercase();
    let mut visit_if_useful = |word: &str| {
        if !word.is_empty() && !is_stop_word(word) {
            visit(prefix(word, MAX_WORD_BYTES));
        }
    };
    let mut start = 0;
    for end in starts {
        visit_if_useful(&word[start..end]);
        start = end;
    }
    visit_if_useful(&word[start..]);
    if start > 0 {
        visit_if_useful(word);
    }
    word.clear();
}

/// Whether a part of a camel-case word starts here. The `s` of `URLs` does not make a part.
fn starts_part(word: &[u8], position: usize) -> bool {
    if !word[position].is_ascii_uppercase() {
        return false;
    }
    if !word[position - 1].is_ascii_uppercase() {
        return true;
    }
    matches!(word[position + 1..], [b'a'..=b'z', b'a'..=b'z', ..])
}

/// Accented and full-width Latin letters, which have a plain form in ASCII.
fn is_latin(character: char) -> bool {
    matches!(character, '\u{00C0}'..='\u{024F}' | '\u{1E00}'..='\u{1EFF}' | '\u{FF10}'..='\u{FF5A}')
}

/// Whether spaces do not mark the words of this character's script. Korean joins its particles to its words.
pub(super) fn is_unspaced(character: char) -> bool {
    let is_in_block = matches!(
        character,
        '\u{0E00}'..='\u{0EFF}' // Thai and Lao
        | '\u{1000}'..='\u{109F}' // Myanmar
        | '\u{1780}'..='\u{17FF}' // Khmer
        | '\u{3040}'..='\u{30FF}' // Hiragana and Katakana
        | '\u{AC00}'..='\u{D7AF}' // Hangul
    );
    is_in_block || is_ideograph(character)
}

/// One Chinese character can be a whole word.
fn is_ideograph(character: char) -> bool {
    matches!(character, '\u{3400}'..='\u{9FFF}' | '\u{20000}'..='\u{323AF}')
}

/// English words that say nothing of a tool.
///
/// The usual lists also have `on`, `off`, `up`, `down`, `in` and `out`, which tell `turn_on` from `turn_off`.
#[rustfmt::skip]
fn is_stop_word(word: &str) -> bool {
    matches!(
        word,
        "a" | "about" | "am" | "an" | "and" | "any" | "are" | "as" | "at" | "be" | "been" | "but" | "by" | "can"
        | "could" | "d" | "did" | "do" | "does" | "for" | "from" | "had" | "has" | "have" | "he" | "her" | "his"
        | "how" | "i" | "if" | "into" | "is" | "it" | "its" | "just" | "ll" | "m" | "me" | "my" | "of" | "or"
        | "our" | "please" | "re" | "s" | "she" | "should" | "so" | "some" | "such" | "t" | "than" | "that" | "the"
        | "their" | "them" | "then" | "there" | "these" | "they" | "this" | "those" | "to" | "ve" | "very" | "was"
        | "we" | "were" | "what" | "when" | "where" | "which" | "while" | "who" | "why" | "will" | "with"
        | "would" | "you" | "your"
    )
}

#[cfg(test)]
mod tests {
    use super::for_each_word;

    fn words(text: &str) -> String {
        let mut words = Vec::new();
        for_each_word(text, &mut |word| words.push(word.to_owned()));
        words.join(" ")
    }

    #[test]
    fn names_are_split() {
        assert_eq!(words("getHTTPStatus"), "get http status gethttpstatus");
        assert_eq!(words("list-all_URLs"), "list all urls");
        assert_eq!(words("Turn the light off."), "turn light off");
    }

    #[test]
    fn spellings_of_one_word_are_equal() {
        assert_eq!(
            words("Météo Me\u{301}te\u{301}o ｍｅｔｅｏ"),
            "meteo meteo meteo"
        );
        assert_eq!(words("ЖУРНАЛ"), words("журнал"));
        assert_eq!(words("ΨΥΧΗ"), words("ψυχη"));
    }

    #[test]
    fn unspaced_scripts_give_pairs() {
        assert_eq!(words("查询PDF，天"), "查 查询 询 pdf 天");
        assert_eq!(words("날씨를"), "날씨 씨를");
    }
}
