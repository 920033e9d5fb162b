//! The catalogues of tools and their tasks, from the folder that `TOOL_CORE_CORPUS` names.
#![allow(dead_code, reason = "each benchmark reads what it needs")]

use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tool_core::{Registry, Tool};

const VARIABLE: &str = "TOOL_CORE_CORPUS";

#[derive(Clone, Deserialize)]
pub struct Listed {
    pub name: String,
    pub description: String,
    pub schema: Value,
}

impl Listed {
    /// The name, the description, and each parameter's name and description.
    pub fn text(&self) -> String {
        let mut texts = vec![self.name.as_str(), &self.description];
        for (name, property) in self.schema["properties"].as_object().into_iter().flatten() {
            texts.push(name);
            texts.extend(property["description"].as_str());
        }
        texts.join(" ")
    }
}

#[derive(Deserialize)]
pub struct Task {
    /// The tools that the task needs.
    pub tools: Vec<String>,
    pub steps: Vec<Step>,
}

#[derive(Clone, Deserialize)]
#[serde(untagged)]
pub enum Step {
    Search { search: String },
    Call { call: String, result_bytes: usize },
}

/// Says so if there is no corpus, which a plain `cargo bench` does not have.
pub fn is_present() -> bool {
    let is_present = std::env::var_os(VARIABLE).is_some();
    if !is_present {
        println!("Skipped: set {VARIABLE} to the corpus's folder.");
    }
    is_present
}

pub fn tools(catalogue: &str) -> Vec<Listed> {
    read(&format!("{catalogue}-tools.jsonl"))
}

pub fn tasks(catalogue: &str) -> Vec<Task> {
    read(&format!("{catalogue}-tasks.jsonl"))
}

/// A registry of these tools. One whose schema `Tool::dynamic` refuses is reported and left out.
pub fn registry(tools: &[Listed]) -> Registry {
    let mut defined = Vec::new();
    for tool in tools {
        match Tool::dynamic(
            &tool.name,
            &tool.description,
            &tool.schema,
            std::future::ready,
        ) {
            Ok(tool) => defined.push(tool),
            Err(error) => eprintln!("left out: {error}"),
        }
    }
    Registry::new(defined).unwrap()
}

fn read<T: DeserializeOwned>(file: &str) -> Vec<T> {
    let corpus = std::env::var_os(VARIABLE).unwrap();
    let text = std::fs::read_to_string(Path::new(&corpus).join("search").join(file)).unwrap();
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}
