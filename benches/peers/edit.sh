#!/usr/bin/env bash
# The processor time of `cargo check` after one edit to a block of 200 methods, with tool-core and with rmcp.
set -euo pipefail
peers=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/src/bin" && cd "$work"
{
    printf '[package]\nname = "edit"\nedition = "2024"\n[dependencies]\n'
    echo "tool-core = { path = \"$peers/../../tool-core\" }"
    grep -E '^(rmcp|schemars|serde) ' "$peers/Cargo.toml"
} >Cargo.toml

fields='city: String, days: u32, note: Option<String>'
method() {
    echo "#[tool(description = \"Tool $1\")]"
    echo "async fn tool$1(&self, $2) -> String {"
    echo "    format!(\"$1: {city} {days} {note:?}\")"
    echo '}'
}
{
    echo 'use tool_core::{tool, toolbox}; struct S; #[toolbox] impl S {'
    for n in {1..200}; do method "$n" "$fields"; done
    echo '} fn main() { tool_core::Registry::new(std::sync::Arc::new(S).tools()).unwrap(); }'
} >src/bin/with_tool_core.rs
{
    for n in {1..200}; do echo "#[derive(serde::Deserialize, schemars::JsonSchema)] struct A$n { $fields }"; done
    echo 'use rmcp::{handler::server::wrapper::Parameters, tool, tool_router}; struct S; #[tool_router] impl S {'
    for n in {1..200}; do method "$n" "Parameters(A$n { city, days, note }): Parameters<A$n>"; done
    echo '} fn main() { assert_eq!(S::tool_router().list_all().len(), 200); }'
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

echo '| The edit is in | tool-core | rmcp |'
echo '|---|--:|--:|'
for n in 1 100 200; do
    echo "| Method $n | $(check with_tool_core $n) | $(check with_rmcp $n) |"
done
