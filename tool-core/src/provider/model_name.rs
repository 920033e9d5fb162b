//! Reading a model's name, and finding its row in the table.

use super::models::{Row, TABLE};

/// A major and a minor number.
type Version = (u8, u8);

const LATEST: Version = (u8::MAX, 0);
/// A higher number is a version without its dot, as in Azure's `gpt-35-turbo`.
const MAX_MAJOR: u8 = 19;
/// No line of the table has more words, with its version.
const MAX_WORDS: usize = 6;

/// A name from its family's word on. `claude-4.5-sonnet` and `claude-sonnet-4-5` read alike.
struct ModelName<'a> {
    /// The words apart from the version.
    line: Vec<&'a str>,
    /// Zero if the name has none.
    version: Version,
}

impl<'a> ModelName<'a> {
    fn new(words: &[&'a str]) -> Self {
        let mut line: Vec<_> = words.iter().copied().take(MAX_WORDS).collect();
        // A version follows the family or its tier. A later number is part of a date, or a host's revision.
        let found = (1..=2).find_map(|at| Some((at, version(line.get(at..)?)?)));
        let Some((at, (version, length))) = found else {
            let version = (0, 0);
            return Self { line, version };
        };
        line.drain(at..at + length);
        Self { line, version }
    }
}

/// The version that these words start with, and how many of them it takes.
fn version(words: &[&str]) -> Option<(Version, usize)> {
    let first = *words.first()?;
    if first == "latest" {
        return Some((LATEST, 1));
    }
    let major = number(first.strip_prefix('v').unwrap_or(first))?;
    let minor = words.get(1).and_then(|word| number(word));
    let length = 1 + usize::from(minor.is_some());
    (major <= MAX_MAJOR).then_some(((major, minor.unwrap_or(0)), length))
}

/// A date has more digits or a leading zero, and a size ends in a letter.
fn number(word: &str) -> Option<u8> {
    match word.as_bytes() {
        [_] | [b'1'..=b'9', _] => word.parse().ok(),
        _ => None,
    }
}

/// Splits at all punctuation, and before the number in `qwen3`, but not in `o3`.
fn words(name: &str) -> Vec<&str> {
    let mut words = Vec::new();
    for word in name.split(|c: char| !c.is_ascii_alphanumeric()) {
        match word.find(|c: char| c.is_ascii_digit()) {
            Some(at @ 2..) => words.extend([&word[..at], &word[at..]]),
            _ => words.push(word),
        }
    }
    words
}

/// The name without a relay's path, and without what the owner of a fine-tune has added.
fn base(model: &str) -> &str {
    let name = model.rsplit('/').next().unwrap_or(model);
    match name.strip_prefix("ft:") {
        Some(tuned) => tuned.split(':').next().unwrap_or(tuned),
        None => name.split(".ft-").next().unwrap_or(name),
    }
}

/// Of the longest line that the name has, the newest row that is not newer than the model.
pub(super) fn find_row(model: &str) -> Option<&'static Row> {
    let name = base(model).to_ascii_lowercase();
    let words = words(&name);
    let mut found = (0..words.len())
        .flat_map(|start| rows_for(&words[start..]))
        .peekable();
    // A name can mention several families, as `deepseek-r1-distill-llama-70b` does. The first is its own.
    let family = found.peek()?.0.rules.family;
    let of_family = found.filter(|(row, _)| row.rules.family == family);
    let (row, _) = of_family.max_by_key(|(_, known)| (known.line.len(), known.version))?;
    Some(row)
}

/// The rows whose line starts these words, and whose version is not above theirs.
fn rows_for(name: &[&str]) -> Vec<(&'static Row, ModelName<'static>)> {
    let model = ModelName::new(name);
    let starts_alike = |known: &&&str| known.split('-').next() == name.first().copied();
    let mut found = Vec::new();
    for row in TABLE {
        for known in row.names.iter().filter(starts_alike) {
            let known = ModelName::new(&words(known));
            if model.line.starts_with(&known.line) && known.version <= model.version {
                found.push((row, known));
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::{TABLE, find_row};

    fn assert_rows(cases: &[(&str, &str)]) {
        for (model, name) in cases {
            assert!(find_row(model).unwrap().names.contains(name), "{model}");
        }
    }

    #[test]
    fn a_name_is_read_however_a_host_spells_it() {
        assert_rows(&[
            ("anthropic/claude-opus-5.5", "claude-5-5"),
            ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", "claude-4-5"),
            ("anthropic/claude-4.7-opus", "claude-4-7"),
            ("claude-5-sonnet", "claude-sonnet-5"),
            ("claude-3-5-haiku-latest", "claude-haiku-3-5"),
            ("prod-GPT-5.6", "gpt-5-6"),
            ("gemma4:31b", "gemma-4"),
            ("deepseek.v3.2", "deepseek-v3-2"),
            ("mistral.pixtral-large-2502-v1:0", "pixtral"),
            ("deepseek-r1-distill-llama-70b", "deepseek-r1-distill"),
            ("/llama.cpp/Qwen3-8B-claude-distill.gguf", "qwen"),
        ]);
        for model in [
            "",
            "my-deployment",
            "photo1",
            "ollama",
            "MiniCPM-o-4",
            "模型",
        ] {
            assert!(find_row(model).is_none(), "{model}");
        }
    }

    #[test]
    fn a_version_gets_the_newest_row_of_its_line_at_or_below_it() {
        assert_rows(&[
            ("gpt-7", "gpt-6"),
            ("gpt-5.10", "gpt-5-6"),
            ("gpt-5.7-pro", "gpt-5-2-pro"),
            ("gpt-5.6-sol", "gpt-5-6"),
            ("gpt-6.2-sol", "gpt-6-1-sol"),
            ("claude-opus-5-8", "claude-5-5"),
            ("claude-sonnet-5-2", "claude-sonnet-5"),
            ("claude-fable-6", "claude-fable-5-1"),
            ("gemini-4-flash", "gemini-3-flash"),
            ("mistral-large-latest", "mistral-large-4"),
        ]);
    }

    #[test]
    fn dates_and_sizes_are_not_versions() {
        assert_rows(&[
            ("claude-sonnet-4@20250514", "claude-3-7"),
            ("claude-opus-4-20250514", "claude-3-7"),
            ("gpt-5-2025-08-07", "gpt-5"),
            ("gpt-5-08-07", "gpt-5"),
            ("gpt-4-1106-preview", "gpt"),
            ("gpt-35-turbo", "gpt"),
            ("openai.gpt-oss-120b-1:0", "gpt-oss"),
            ("gemma-7b", "gemma"),
            ("glm-5-9b", "glm"),
            ("mistral-large-2407-v5", "mistral"),
        ]);
    }

    #[test]
    fn only_the_base_of_a_fine_tune_counts() {
        assert_rows(&[
            ("ft:gpt-4o:acme:claude-like:id", "gpt-4o"),
            ("ft:gpt-5:6:pro:id", "gpt-5"),
        ]);
        for model in ["ft:davinci-002:acme:claude:id", "phi-4.ft-1a-gpt-5"] {
            assert!(find_row(model).is_none(), "{model}");
        }
    }

    #[test]
    fn no_name_hides_another() {
        for name in TABLE.iter().flat_map(|row| row.names) {
            assert_rows(&[(name, name)]);
        }
    }
}
