//! Reading what a server or a model says in prose.

/// The words of a sentence or a name in lower case, with a space on each side of each.
pub(crate) fn words(text: &str) -> String {
    let mut words = String::from(' ');
    let mut previous = ' ';
    for c in text.chars().chain([' ']) {
        let is_camel_hump = previous.is_lowercase() && c.is_uppercase();
        if (is_camel_hump || !c.is_alphanumeric()) && !words.ends_with(' ') {
            words.push(' ');
        }
        if c.is_alphanumeric() {
            words.extend(c.to_lowercase());
        }
        previous = c;
    }
    words
}
