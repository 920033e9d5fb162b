use super::*;

fn written(source: &str, support: Patterns) -> Option<String> {
    Pattern::new(source).unwrap().written_for(support)
}

#[test]
fn a_simple_pattern_is_written_as_it_is() {
    for source in [r"\S", r"^[\w-]{1,100}?\.(?:a|\u00e9)$", r"[-\d]\-\x41"] {
        assert_eq!(written(source, Patterns::Simple).unwrap(), source);
    }
}

#[test]
fn what_engines_disagree_on_is_not_simple() {
    let sources = [
        r"^\p{L}$",
        r"\ba",
        "^(?!a)",
        "(?i)a",
        "(?<name>a)",
        "a{101}",
        r"[\w-.]",
        "[^]",
        "[[:alpha:]]",
        r"\u{1F327}",
        "a**",
    ];
    for source in sources {
        assert_eq!(written(source, Patterns::Simple), None, "{source}");
        assert_eq!(written(source, Patterns::Any).unwrap(), source);
    }
}

#[test]
fn a_grammar_gets_the_same_language_without_shorthands() {
    let cases = [
        ("^[a-z]+$", "^[a-z]+$"),
        (r"^AS\d{2}(?:-\w+)?$", "^AS[0-9]{2}(-[A-Za-z0-9_]+)?$"),
        (r"^[\d\.\-]\/\.a\.?$", r"^[0-9.\x2D]/\.a[.]?$"),
        ("^é+$", "^[é]+$"),
    ];
    for (source, expected) in cases {
        assert_eq!(written(source, Patterns::Grammar).unwrap(), expected);
    }
}

#[test]
fn a_grammar_gets_nothing_that_it_would_misread() {
    let sources = [
        "",
        r"\S",
        "^a",
        "a$",
        r"^a\$",
        "^a$|^b$",
        "^a|b$",
        "^(^a)$",
        r"^\s$",
        "^a+?$",
        r#"^["a]$"#,
        r"^\\$",
        "^a]$",
    ];
    for source in sources {
        assert_eq!(written(source, Patterns::Grammar), None, "{source}");
    }
}
