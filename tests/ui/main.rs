//! Each mistake gives one compile error, on the user's own token. `TRYBUILD=overwrite` rewrites the expected output.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

const CASES: &str = "tests/ui/cases";

// `rustversion` comes first, because `#[test]` does not see an `ignore` that is added after it.
#[rustversion::attr(not(stable(1.95)), ignore = "the expected output is Rust 1.95's")]
#[test]
fn compile_errors() {
    trybuild::TestCases::new().compile_fail(format!("{CASES}/*.rs"));
}

/// Other compilers word their errors differently, so there it is only checked that each case fails.
///
/// trybuild accepts any wording only under `TRYBUILD=overwrite`. So this test runs itself again with that variable, on
/// copies of the cases.
#[rustversion::attr(stable(1.95), ignore = "`compile_errors` checks this and the wording")]
#[test]
fn compile_errors_in_any_wording() {
    if let Some(copies) = env::var_os("TOOL_CORE_UI_COPIES") {
        trybuild::TestCases::new().compile_fail(Path::new(&copies).join("*.rs"));
        return;
    }
    let copies = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    for entry in fs::read_dir(CASES).unwrap() {
        let entry = entry.unwrap();
        fs::copy(entry.path(), copies.path().join(entry.file_name())).unwrap();
    }
    let run = Command::new(env::current_exe().unwrap())
        .args(["compile_errors_in_any_wording", "--include-ignored"])
        .env("TOOL_CORE_UI_COPIES", copies.path())
        .env("TRYBUILD", "overwrite")
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&run.stderr);
    assert!(run.status.success(), "{report}");
    assert!(report.contains("unknown_option.rs"), "no case was compiled");
}
