//! How many of the tools that a task needs are among the best five of its searches, beside two other methods.
//!
//! Run with `TOOL_CORE_CORPUS=FOLDER cargo bench --bench search_recall`. It fails if a goal is missed.
#![expect(clippy::cast_precision_loss, reason = "the counts are small")]

#[path = "common/corpus.rs"]
mod corpus;

use std::collections::{HashMap, HashSet};

use corpus::{Listed, Step, Task};

const CATALOGUES: [&str; 2] = ["livemcp", "metatool"];
const BEST: usize = 5;

fn main() {
    if !corpus::is_present() {
        return;
    }
    println!("| Found | tool-core | Shared words | Plain BM25 |\n|---|--:|--:|--:|");
    let mut means = [1.0; 3];
    for catalogue in CATALOGUES {
        let tools = corpus::tools(catalogue);
        let tasks = corpus::tasks(catalogue);
        let registry = corpus::registry(&tools);
        let shared_words = SharedWords::new(&tools);
        let bm25 = PlainBm25::new(&tools);
        let recalls = [
            recall(&tasks, |query| {
                registry
                    .search(query, BEST)
                    .iter()
                    .map(|tool| tool.name())
                    .collect()
            }),
            recall(&tasks, |query| best(&tools, &shared_words.scores(query))),
            recall(&tasks, |query| best(&tools, &bm25.scores(query))),
        ];
        print_row(catalogue, recalls);
        for (mean, recall) in means.iter_mut().zip(recalls) {
            *mean *= recall.powf(1.0 / CATALOGUES.len() as f64);
        }
    }
    print_row("Geometric mean", means);

    let over_shared_words = means[0] / means[1];
    let over_bm25 = means[0] / means[2];
    println!("| Ours over theirs | | {over_shared_words:.2} | {over_bm25:.2} |");
    assert!(
        over_shared_words >= 2.0 && over_bm25 >= 1.15,
        "the goals are 2 and 1.15"
    );
}

fn print_row(title: &str, recalls: [f64; 3]) {
    let cells = recalls.map(|recall| format!("{:.1}%", recall * 100.0));
    println!("| {title} | {} |", cells.join(" | "));
}

/// The share of all needed tools that one of their task's searches finds.
fn recall<'a>(tasks: &[Task], search: impl Fn(&str) -> Vec<&'a str>) -> f64 {
    let mut needed = 0;
    let mut hits = 0;
    for task in tasks {
        let mut found = HashSet::new();
        for step in &task.steps {
            if let Step::Search { search: query } = step {
                found.extend(search(query));
            }
        }
        needed += task.tools.len();
        hits += task
            .tools
            .iter()
            .filter(|name| found.contains(name.as_str()))
            .count();
    }
    hits as f64 / needed as f64
}

fn best<'a>(tools: &'a [Listed], scores: &[f64]) -> Vec<&'a str> {
    let mut matches: Vec<usize> = (0..tools.len())
        .filter(|&tool| scores[tool] > 0.0)
        .collect();
    matches.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    matches
        .iter()
        .take(BEST)
        .map(|&tool| tools[tool].name.as_str())
        .collect()
}

fn runs(text: &str) -> impl Iterator<Item = &str> {
    let runs = text.split(|character: char| !character.is_alphanumeric());
    runs.filter(|run| !run.is_empty())
}

/// The method of `keywords_search` in pydantic-ai 2.85: the words that a name and a description share with the query.
struct SharedWords(Vec<HashSet<String>>);

impl SharedWords {
    fn new(tools: &[Listed]) -> Self {
        let texts = tools
            .iter()
            .map(|tool| format!("{} {}", tool.name, tool.description));
        Self(texts.map(|text| Self::words(&text)).collect())
    }

    /// Latin letters and digits are split from other scripts.
    fn words(text: &str) -> HashSet<String> {
        let is_latin = |character: &char| *character < '\u{250}';
        let mut words = HashSet::new();
        for run in runs(&text.to_lowercase()) {
            let characters: Vec<char> = run.chars().collect();
            let parts = characters.chunk_by(|a, b| is_latin(a) == is_latin(b));
            words.extend(parts.map(String::from_iter));
        }
        words
    }

    fn scores(&self, query: &str) -> Vec<f64> {
        let query = Self::words(query);
        self.0
            .iter()
            .map(|words| words.intersection(&query).count() as f64)
            .collect()
    }
}

/// The method of `BM25SearchTransform` in fastmcp 4.2: BM25 over a tool's whole text, with camel case split.
struct PlainBm25 {
    counts: Vec<HashMap<String, f64>>,
    lengths: Vec<f64>,
}

impl PlainBm25 {
    const K1: f64 = 1.5;
    const B: f64 = 0.75;

    fn new(tools: &[Listed]) -> Self {
        let mut all_counts = Vec::new();
        let mut lengths = Vec::new();
        for tool in tools {
            let text = tool.text();
            let mut words = Self::words(&text);
            for split in runs(&text).filter_map(split_camel_case) {
                words.extend(Self::words(&split));
            }
            lengths.push(words.len() as f64);
            let mut counts = HashMap::new();
            for word in words {
                *counts.entry(word).or_default() += 1.0;
            }
            all_counts.push(counts);
        }
        Self {
            counts: all_counts,
            lengths,
        }
    }

    fn words(text: &str) -> Vec<String> {
        let words = runs(text).filter(|run| run.chars().count() > 1);
        words.map(str::to_lowercase).collect()
    }

    fn scores(&self, query: &str) -> Vec<f64> {
        let tool_count = self.counts.len() as f64;
        let mean_length = self.lengths.iter().sum::<f64>() / tool_count;
        let mut scores = vec![0.0; self.counts.len()];
        for word in Self::words(query) {
            let with_word = self
                .counts
                .iter()
                .filter(|counts| counts.contains_key(&word))
                .count() as f64;
            let rarity = ((tool_count - with_word + 0.5) / (with_word + 0.5)).ln_1p();
            for (tool, counts) in self.counts.iter().enumerate() {
                let count = counts.get(&word).copied().unwrap_or_default();
                let dilution = 1.0 - Self::B + Self::B * self.lengths[tool] / mean_length;
                scores[tool] += rarity * count * (Self::K1 + 1.0) / (count + Self::K1 * dilution);
            }
        }
        scores
    }
}

/// The word with a space between its camel-case parts, if it has several.
fn split_camel_case(word: &str) -> Option<String> {
    let mut split = String::new();
    for (position, character) in word.char_indices() {
        let starts_part = matches!(
            word.as_bytes()[position.saturating_sub(1)..],
            [b'a'..=b'z' | b'0'..=b'9', b'A'..=b'Z', ..] | [b'A'..=b'Z', b'A'..=b'Z', b'a'..=b'z', b'a'..=b'z', ..]
        );
        if position > 0 && starts_part {
            split.push(' ');
        }
        split.push(character);
    }
    (split != word).then_some(split)
}
