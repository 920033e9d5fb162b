//! Taking a token or a word from the start of a text.

/// Longer than any tool's name, and than any sensible parameter's.
pub(super) const MAX_WORD_BYTES: usize = 256;

pub(super) fn strip_token<'a>(text: &'a str, token: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(token.len())?;
    start.eq_ignore_ascii_case(token).then_some(rest)
}

/// Splits the text after the characters that a name can have.
pub(super) fn split_word(text: &str) -> (&str, &str) {
    let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-".contains(byte);
    let length = text
        .bytes()
        .take(MAX_WORD_BYTES)
        .take_while(in_word)
        .count();
    text.split_at(length)
}
