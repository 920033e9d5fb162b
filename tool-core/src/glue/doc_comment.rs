//! What the model reads of a function's doc comment.

/// The headings, in lower case, of the section that describes the parameters.
const ARGUMENT_SECTIONS: &[&str] = &["args", "arguments", "parameters", "params"];
/// The sections that speak to a Rust programmer.
const LEFT_OUT_SECTIONS: &[&str] = &["errors", "example", "examples", "panics", "safety"];
/// The words after a fence with which rustdoc still takes the block for Rust.
const DOCTEST_WORDS: &[&str] = &[
    "compile_fail",
    "edition",
    "ignore",
    "no_run",
    "rust",
    "should_panic",
    "standalone_crate",
    "test_harness",
];
/// What stands between a parameter's name and its description.
const SEPARATORS: [char; 4] = ['-', ':', '–', '—'];

pub(super) struct DocComment {
    prose: String,
    arguments: Vec<Argument>,
}

/// An item of the list under `# Arguments`.
struct Argument {
    names: Vec<String>,
    is_claimed: bool,
    /// Its lines after the first keep their indentation, since they may be a list of a struct's fields.
    lines: Vec<String>,
}

#[derive(Clone, Copy)]
enum DocSection {
    Description,
    Arguments,
    LeftOut,
}

impl DocComment {
    pub(super) fn read(comment: &str) -> Self {
        let mut kept = Vec::new();
        let mut listed = Vec::new();
        let mut section = DocSection::Description;
        let mut section_level = 0;
        let mut arguments = Vec::new();
        for (line, is_code) in without_doctests(comment) {
            if !is_code && let Some((level, title)) = heading(line) {
                let is_subsection =
                    level > section_level && !matches!(section, DocSection::Description);
                if !is_subsection {
                    arguments.extend(read_list(listed.drain(..), &mut kept));
                    section = DocSection::titled(title);
                    section_level = level;
                }
                if !matches!(section, DocSection::Description) {
                    continue;
                }
            }
            match section {
                DocSection::Description => kept.push(line),
                DocSection::Arguments => listed.push(line),
                DocSection::LeftOut => {}
            }
        }
        arguments.extend(read_list(listed, &mut kept));
        // What was taken out leaves blank lines side by side.
        kept.dedup_by(|line, previous| line.is_empty() && previous.is_empty());
        Self {
            prose: kept.join("\n"),
            arguments,
        }
    }

    /// What the list says of a parameter or a field, in an item of its own or else in a list inside one.
    pub(super) fn claim(&mut self, name: &str) -> Option<String> {
        let own = |item: &Argument| item.is_about(name).then(|| item.text());
        let inner = |item: &Argument| item.parts().iter().find_map(own);
        let items = || self.arguments.iter().enumerate();
        let (position, text) = items()
            .find_map(|(position, item)| Some((position, own(item)?)))
            .or_else(|| items().find_map(|(position, item)| Some((position, inner(item)?))))?;
        self.arguments[position].is_claimed = true;
        Some(text).filter(|text| !text.is_empty())
    }

    /// The prose, and then the items that nothing has claimed, so that no text is lost.
    pub(super) fn description(self) -> String {
        let mut description = self.prose;
        for item in self.arguments.iter().filter(|item| !item.is_claimed) {
            let (names, text) = (item.names.join(", "), item.text());
            description = format!("{}\n\n{names}: {text}", description.trim_end());
        }
        description
    }
}

impl DocSection {
    fn titled(title: &str) -> Self {
        let title = title.trim_matches([' ', ':', '#']).to_lowercase();
        if ARGUMENT_SECTIONS.contains(&&*title) {
            Self::Arguments
        } else if LEFT_OUT_SECTIONS.contains(&&*title) {
            Self::LeftOut
        } else {
            Self::Description
        }
    }
}

impl Argument {
    /// Case and the marks between words do not count, since `rename_all` changes them.
    fn is_about(&self, name: &str) -> bool {
        let bare = |name: &str| {
            let letters = name.replace(['_', '-'], "").to_lowercase();
            (name.starts_with('_'), letters)
        };
        self.names.iter().any(|own| bare(own) == bare(name))
    }

    fn text(&self) -> String {
        let lines: Vec<&str> = self.lines.iter().map(|line| line.trim()).collect();
        lines.join("\n").trim().to_owned()
    }

    /// The items of a list inside this one.
    fn parts(&self) -> Vec<Self> {
        let lines = self.lines.iter().skip(1).map(String::as_str);
        read_list(lines, &mut Vec::new())
    }

    /// Reads the likes of ``* `city` - text``, `- **city**: text` and ``1. `from`, `to` (optional) text``.
    fn starting_at(line: &str) -> Option<Self> {
        let after_bullet = without_bullet(line);
        let mut rest = after_bullet.unwrap_or(line.trim_start());
        let is_quoted = rest.starts_with(['`', '*']);
        let mut names = Vec::new();
        loop {
            let (name, after) = split_name(rest)?;
            names.push(name.to_owned());
            rest = after.trim_start();
            match rest.strip_prefix([',', '/']) {
                Some(next) => rest = next.trim_start(),
                None => break,
            }
        }
        let (remark, rest) = match rest.strip_prefix('(').and(rest.find(')')) {
            Some(end) => rest.split_at(end + 1),
            None => ("", rest),
        };
        let rest = rest.trim_start();
        let is_item = match rest.strip_prefix(SEPARATORS) {
            Some(_) if is_quoted => true,
            // Prose starts a line with `well-known`, `https://` or `Note:` too.
            Some(text) => {
                let is_apart = text.chars().next().is_none_or(char::is_whitespace);
                is_apart && !names[0].starts_with(char::is_uppercase)
            }
            None => is_quoted && after_bullet.is_some(),
        };
        // A colon may stand inside the bold type, as in `**city:** text`.
        let text = rest.trim_start_matches(SEPARATORS);
        let text = text.strip_prefix("** ").unwrap_or(text).trim_start();
        is_item.then(|| Self {
            names,
            is_claimed: false,
            lines: vec![format!("{remark} {text}")],
        })
    }
}

/// The items among these lines. The lines that belong to no item go to `prose`.
fn read_list<'a>(
    lines: impl IntoIterator<Item = &'a str>,
    prose: &mut Vec<&'a str>,
) -> Vec<Argument> {
    let mut arguments: Vec<Argument> = Vec::new();
    // This is the indentation of the last item, for as long as a line can continue it.
    let mut open_at = None;
    let mut follows_blank = false;
    for line in lines {
        let is_blank = line.trim().is_empty();
        let indentation = line.len() - line.trim_start().len();
        let is_inside = open_at.is_some_and(|open_at| is_blank || indentation > open_at);
        let is_wrapped = open_at.is_some() && !follows_blank && without_bullet(line).is_none();
        follows_blank = is_blank;
        if !is_inside && let Some(argument) = Argument::starting_at(line) {
            arguments.push(argument);
            open_at = Some(indentation);
        } else if let Some(last) = arguments.last_mut().filter(|_| is_inside || is_wrapped) {
            last.lines.push(line.to_owned());
        } else {
            prose.push(line);
            open_at = None;
        }
    }
    arguments
}

fn without_bullet(line: &str) -> Option<&str> {
    let (bullet, rest) = line.trim_start().split_once(' ')?;
    let number = bullet.strip_suffix(['.', ')']);
    let is_number = number.is_some_and(|number| number.parse::<u8>().is_ok());
    (is_number || matches!(bullet, "*" | "-" | "+")).then_some(rest.trim_start())
}

/// The name at the start of the text, without the marks around it, and what follows.
fn split_name(text: &str) -> Option<(&str, &str)> {
    let bare = text.trim_start_matches(['`', '*']);
    let (name, rest) = if text[..text.len() - bare.len()].contains('`') {
        bare.split_once('`')?
    } else {
        let end = bare.find(|c: char| !c.is_alphanumeric() && c != '_');
        bare.split_at(end.unwrap_or(bare.len()))
    };
    // The quotes may also hold a type, as in `city: &str`.
    let name = name.split(':').next().filter(|name| !name.is_empty())?;
    Some((name.trim_start_matches("r#"), rest.trim_start_matches('*')))
}

fn heading(line: &str) -> Option<(usize, &str)> {
    let (marks, title) = line.trim_start().split_once(' ')?;
    let is_heading = marks.bytes().all(|mark| mark == b'#');
    is_heading.then_some((marks.len(), title))
}

/// The lines outside Rust's code blocks, each with whether it is in a block of another language.
fn without_doctests(comment: &str) -> Vec<(&str, bool)> {
    let mut kept = Vec::new();
    let mut lines = comment.lines();
    while let Some(line) = lines.next() {
        let Some((fence, language)) = split_fence(line) else {
            kept.push((line, false));
            continue;
        };
        let mut block = vec![line];
        for line in lines.by_ref() {
            block.push(line);
            if line.trim_start().starts_with(fence) {
                break;
            }
        }
        if !is_rust(language) {
            kept.extend(block.into_iter().map(|line| (line, true)));
        }
    }
    kept
}

fn split_fence(line: &str) -> Option<(&str, &str)> {
    let line = line.trim();
    let language = line.trim_start_matches(['`', '~']);
    let fence = &line[..line.len() - language.len()];
    (fence.len() >= 3 && !language.contains('`')).then_some((fence, language))
}

fn is_rust(language: &str) -> bool {
    let first = language.trim().split([',', ' ']).next().unwrap_or_default();
    first.is_empty() || DOCTEST_WORDS.iter().any(|word| first.starts_with(word))
}
