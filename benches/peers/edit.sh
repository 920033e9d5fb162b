#!/usr/bin/env bash
# What a developer waits for with a block of 200 methods, in tool-core and in rmcp: a check after an edit, and a start.
set -euo pipefail
peers=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/src/bin" && cd "$work"
{
    printf '[package]\nname = "edit"\nedition = "2024"\n[dependencies]\n'
    echo "tool-core = { path = \"$peers/../../tool-core\" }"
    grep -E '^(rmcp|schemars|serde|serde_json) ' "$peers/Cargo.toml"
} >Cargo.toml

fields='city: String, days: u32, note: Option<String>'
method() {
    echo "#[tool(description = \"Tool $1\")]"
    echo "async fn tool$1(&self, $2) -> String {"
    echo "    format!(\"$1: {city} {days} {note:?}\")"
    echo '}'
}
# A program that prints how long it takes to define its tools and to write their list as JSON.
main() {
    echo "fn main() { let start = std::time::Instant::now(); let tools = $1;"
    echo '    assert!(serde_json::to_string(&tools).unwrap().contains("Tool 200"));'
    echo '    println!("{:.1} ms", start.elapsed().as_secs_f64() * 1e3); }'
}
{
    echo 'use tool_core::{tool, toolbox}; struct S; #[toolbox] impl S {'
    for n in {1..200}; do method "$n" "$fields"; done
    echo '}'
    main 'tool_core::Registry::new(std::sync::Arc::new(S).tools()).unwrap().definitions(tool_core::Provider::OpenAiChat)'
} >src/bin/with_tool_core.rs
{
    for n in {1..200}; do echo "#[derive(serde::Deserialize, schemars::JsonSchema)] struct A$n { $fields }"; done
    echo 'use rmcp::{handler::server::wrapper::Parameters, tool, tool_router}; struct S; #[tool_router] impl S {'
    for n in {1..200}; do method "$n" "Parameters(A$n { city, days, note }): Parameters<A$n>"; done
    echo '}'
    main 'S::tool_router().list_all()'
} >src/bin/with_rmcp.rs
cargo check --quiet --bins

# Lengthens a string in one method's body, and prints the median of five checks.
check() {
    local TIMEFORMAT='%U %S'
    for _ in {1..5}; do
        sed -i.old "s/(\"$2: /&x/" "src/bin/$1.rs"
        { time cargo check --quiet --offline --bin "$1" 2>&3; } 3>&2 2>&1
    done | awk '{ printf "%.2f s\n", $1 + $2 }' | sort -n | sed -n 3p
}

# The median of nine starts of a debug build.
start() {
    for _ in {1..9}; do cargo run --quiet --offline --bin "$1"; done | sort -n | sed -n 5p
}

echo '| | tool-core | rmcp |'
echo '|---|--:|--:|'
for n in 1 100 200; do
    echo "| A check after an edit in method $n | $(check with_tool_core $n) | $(check with_rmcp $n) |"
done
echo "| A start | $(start with_tool_core) | $(start with_rmcp) |"
