//! Each mistake gives one compile error, on the user's own token. `TRYBUILD=overwrite` rewrites the expected output.

#[test]
#[rustversion::attr(not(stable(1.95)), ignore = "the expected output is Rust 1.95's")]
fn compile_errors() {
    trybuild::TestCases::new().compile_fail("tests/ui/cases/*.rs");
}
