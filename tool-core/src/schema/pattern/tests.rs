use super::*;

#[track_caller]
fn assert_sorts(source: &str, matching: &[&str], others: &[&str]) {
    let pattern = Pattern::new(source).unwrap();
    for text in matching {
        assert!(pattern.search(text).is_match, "{source} on {text:?}");
    }
    for text in others {
        assert!(!pattern.search(text).is_match, "{source} on {text:?}");
    }
}

#[test]
fn shorthand_classes_are_those_of_ecma_262() {
    assert_sorts(r"^\d\w$", &["1a"], &["١a", "1é", "1a\n"]);
    assert_sorts(r"^\D\W$", &["١é"], &["1é", "١a"]);
    assert_sorts(r"^[^\W\d]$", &["a"], &["1", "é"]);
    assert_sorts(r"^\S+$", &["é"], &["a\u{A0}b", "a\u{FEFF}"]);
    assert_sorts(r"^[\s\S][^\s]$", &["\né"], &["a\u{2003}"]);
    assert_sorts(r"\ba\b", &["éaé", "a"], &["ba"]);
    assert_sorts(r"a\B", &["ab"], &["aé"]);
    assert_sorts("^.$", &["🌧"], &["\r", "\u{2028}"]);
}

#[test]
fn unicode_properties() {
    assert_sorts(r"^[\p{L}\p{N} _-]+$", &["Zürich 東京 ٣"], &["a!"]);
    assert_sorts(r"^\p{Script=Greek}\P{L}$", &["α1"], &["a1", "αα"]);
    assert_sorts(r"^\p{Extended_Pictographic}$", &["🌧"], &["a"]);
}

#[test]
fn punctuation_that_only_the_engine_finds_special() {
    assert_sorts(r"^[a&&[.]\/\<$", &["&/<", "[/<", "./<"], &["b/<"]);
    assert_sorts(r"^[\w-.]+{a}$", &["a-b.c{a}"], &["a/{a}"]);
    assert_sorts("^[a-c-_]$", &["b", "-", "_"], &["^", "d"]);
    assert_sorts("^[+--]$", &[","], &["."]);
    assert_sorts("^[^-a]$", &["_"], &["-", "a"]);
    assert_sorts(r"^[\b]\cJ\0[^]$", &["\u{8}\n\0\n"], &["b\n\0\n"]);
}

#[test]
fn escaped_code_points() {
    assert_sorts(r"^[\x41-\u0043]\u{1F327}$", &["B🌧"], &["D🌧"]);
    assert_sorts(r"^\uD83C\uDF27+$", &["🌧🌧"], &["a"]);
}

#[test]
fn inline_flags() {
    assert_sorts("(?i)^abc$", &["AbC"], &["abd"]);
    assert_sorts("(?is)^a.$", &["A\n"], &["b\n"]);
}

#[test]
fn look_aheads_at_the_start() {
    let source = r"^(?!\.)(?!.*\.\.)(?=.*[@)])[a-z.@]+$";
    assert_sorts(source, &["a.b@c"], &[".a@c", "a..b@c", "abc"]);
}

#[test]
fn a_bad_pattern_is_refused_without_compiling() {
    for source in ["(", "a(?!b)", "^(?!a)b|c", r"(a)\1", r"\p{Nope}", "[z-a]"] {
        assert!(Pattern::new(source).is_err(), "{source}");
    }
    assert!(Pattern::new("((a{1000}){1000}){1000}").is_err());
}

#[test]
fn the_first_search_compiles() {
    let pattern = Pattern::new(r"^\p{L}{1,255}$").unwrap();
    assert!(pattern.parts[0].automaton.get().is_none());
    assert!(pattern.search("é").is_match);
    assert!(pattern.parts[0].automaton.get().is_some());
}

#[test]
fn long_text_costs_nothing_extra() {
    let pattern = Pattern::new(r"^[\s\S]*[a-z]{1,100}$").unwrap();
    let search = pattern.search(&"some words\n and more".repeat(20_000));
    assert!(search.is_match);
    assert_eq!(search.extra_work, 0);
}
