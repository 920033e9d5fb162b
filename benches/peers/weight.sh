#!/usr/bin/env bash
# Build times and crate counts of tool-core and its peers. Each library gets a fresh crate with tokio.
#
# Usage: weight.sh [LIBRARY..]   (default: tool_core_alone tool_core rmcp rig)
set -euo pipefail
benches=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
libraries=("$@")
[ $# -gt 0 ] || libraries=(tool_core_alone tool_core rmcp rig)

dependencies() {
    case $1 in
    tool_core) echo "tool-core = { path = \"$benches/../tool-core\" }" ;;
    tool_core_alone) echo "tool-core = { path = \"$benches/../tool-core\", default-features = false }" ;;
    *) grep "^$1[ -]" "$benches/peers/Cargo.toml" ;;
    esac
    grep -E '^(schemars|serde|serde_json) ' "$benches/peers/Cargo.toml"
    echo 'tokio = { version = "1", features = ["macros", "rt"] }'
}

three_tools() {
    local route=$benches/peers/src/with_${1%_alone}.rs
    [ -f "$route" ] || route=$benches/common/with_${1%_alone}.rs
    echo '#![allow(dead_code)]'
    echo "#[path = \"$benches/common/shop.rs\"] mod shop; #[path = \"$route\"] mod route;"
    [ "$1" != rmcp ] || echo "#[path = \"$benches/common/with_serde.rs\"] mod with_serde;"
    echo '#[tokio::main(flavor = "current_thread")] async fn main() {
        println!("{}", route::Route::new().dispatch("get_weather", r#"{"city":"Paris"}"#).await); }'
}

many_tools() {
    local n fields='city: String, days: u32, note: Option<String>' body='format!("{city} {days} {note:?}")'
    case $1 in
    tool_core*)
        for n in {1..200}; do echo "#[tool_core::tool(description = \"Tool $n\")] async fn tool$n($fields) -> String { $body }"; done
        echo "fn main() { tool_core::Registry::new(tool_core::tools![$(printf 'tool%s,' {1..200})]).unwrap(); }"
        ;;
    rmcp)
        for n in {1..200}; do echo "#[derive(serde::Deserialize, schemars::JsonSchema)] struct A$n { $fields }"; done
        echo 'use rmcp::{handler::server::wrapper::Parameters, tool, tool_router}; struct S; #[tool_router] impl S {'
        for n in {1..200}; do
            echo "#[tool(description = \"Tool $n\")]"
            echo "async fn tool$n(&self, Parameters(A$n { city, days, note }): Parameters<A$n>) -> String { $body }"
        done
        echo '} fn main() { assert_eq!(S::tool_router().list_all().len(), 200); }'
        ;;
    rig)
        for n in {1..200}; do
            echo "#[rig_agent::rig_tool(description = \"Tool $n\")]"
            echo "async fn tool$n($fields) -> Result<String, rig_core::tool::ToolExecutionError> { Ok($body) }"
        done
        echo "fn main() { let mut set = rig_agent::tool::ToolSet::default(); $(printf 'set.add_tool(Tool%s);' {1..200}) }"
        ;;
    esac
}

# Prints the wall time, and in brackets the processor time.
build() {
    local TIMEFORMAT='%1R s (%1U s)'
    { time cargo build --quiet --offline --ignore-rust-version 2>&3; } 3>&2 2>&1
}

echo '| | Cold debug build, 3 tools | Crates | Rebuild, 200 tools | Rebuild after one edit |'
echo '|---|--:|--:|--:|--:|'
for library in "${libraries[@]}"; do
    mkdir -p "$work/$library/src" && cd "$work/$library"
    { printf '[package]\nname = "weight"\nedition = "2024"\n[dependencies]\n' && dependencies "$library"; } >Cargo.toml
    # A path dependency would be compiled incrementally, which one from a registry is not.
    printf '[profile.dev.package."*"]\nincremental = false\n' >>Cargo.toml
    three_tools "$library" >src/main.rs
    cargo fetch --quiet
    cold=$(build)
    crates=$(($(cargo tree --edges normal,build --prefix none | cut -d' ' -f1,2 | sort -u | wc -l) - 1))
    many_tools "$library" >src/main.rs
    many=$(build)
    sed -i.old 's/"Tool 100"/"Tool one hundred"/' src/main.rs
    echo "| ${library//_/-} | $cold | $crates | $many | $(build) |"
done
