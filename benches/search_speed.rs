//! The time of one search among 1,000 and 10,000 tools, beside the `bm25` crate on the same texts.
//!
//! Run with `TOOL_CORE_CORPUS=FOLDER cargo bench --features with-bm25 --bench search_speed`.
#![expect(clippy::cast_precision_loss, reason = "the counts are small")]

#[path = "common/corpus.rs"]
mod corpus;
#[path = "common/timing.rs"]
mod timing;

use std::hint::black_box;
use std::time::Instant;

use bm25::{Language, SearchEngineBuilder};
use corpus::{Listed, Step};

fn main() {
    if !corpus::is_present() {
        return;
    }
    let steps = corpus::tasks("livemcp")
        .into_iter()
        .flat_map(|task| task.steps);
    let queries: Vec<String> = steps
        .filter_map(|step| match step {
            Step::Search { search } => Some(search),
            Step::Call { .. } => None,
        })
        .take(32)
        .collect();

    println!("| Tools | Search | bm25's | Theirs over ours | Index | bm25's | Index's memory |");
    println!("|--:|--:|--:|--:|--:|--:|--:|");
    // Nothing is freed between the rows, so that each index takes fresh memory.
    let mut kept = Vec::new();
    for count in [1_000, 10_000] {
        let tools = repeated(count);
        let registry = corpus::registry(&tools);

        let memory_before = resident_kib();
        let started = Instant::now();
        registry.search("index", 5);
        let our_build = started.elapsed();
        let memory = resident_kib().zip(memory_before);
        let memory = memory.map_or("unknown".to_owned(), |(after, before)| {
            format!("{} KiB", after.saturating_sub(before))
        });

        let texts: Vec<String> = tools.iter().map(Listed::text).collect();
        let started = Instant::now();
        let engine = SearchEngineBuilder::<u32>::with_corpus(Language::English, texts).build();
        let their_build = started.elapsed();

        let search_all = |search: &dyn Fn(&str) -> usize| {
            for query in &queries {
                black_box(search(query));
            }
        };
        let times = timing::best([
            &|| search_all(&|query| registry.search(query, 5).len()),
            &|| search_all(&|query| engine.search(query, 5).len()),
        ]);
        let [ours, theirs] = times.map(|time| time / queries.len() as f64);
        let ratio = theirs / ours;
        println!(
            "| {count} | {ours:.0} µs | {theirs:.0} µs | {ratio:.1} | {our_build:.0?} | {their_build:.0?} | {memory} |"
        );
        kept.push((tools, registry, engine));
    }
}

/// The catalogue over and over, with a number on each name.
fn repeated(count: usize) -> Vec<Listed> {
    let catalogue = corpus::tools("livemcp");
    let mut tools: Vec<Listed> = catalogue.into_iter().cycle().take(count).collect();
    for (number, tool) in tools.iter_mut().enumerate() {
        tool.name = format!("{:.58}_{number}", tool.name);
    }
    tools
}

/// The memory of this process, on Linux.
fn resident_kib() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status
        .lines()
        .find_map(|line| line.strip_prefix("VmRSS:"))?;
    line.split_whitespace().next()?.parse().ok()
}
