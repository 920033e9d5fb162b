//! Properties over random input, with the `jsonschema` crate as the oracle.

use std::cell::Cell;

use jsonschema::Validator;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::TestCaseResult;
use serde_json::{Value, json};
use tool_core::{ErrorKind, Outcome, Problem, Provider, Registry, ToolError};

use crate::random::{self, Values, check};
use crate::support::{call, echoing, holding, only, parameters, result, send};
use crate::{cases, type_tools};

/// Counts the cases that reach a point, so that a property cannot pass by never getting there.
#[derive(Default)]
struct Counter(Cell<usize>);

impl Counter {
    fn add(&self) {
        self.0.set(self.0.get() + 1);
    }

    #[track_caller]
    fn assert_at_least(&self, least: usize, what: &str) {
        assert!(self.0.get() >= least, "only {} {what}", self.0.get());
    }
}

#[derive(Default)]
struct Coverage {
    accepted: Counter,
    refused: Counter,
    /// Values on which the advertised schema had to give the oracle's own verdict.
    compared_with_advertised: Counter,
    unsatisfiable: Counter,
}

impl Coverage {
    fn count(&self, outcome: &Outcome) {
        match outcome.error() {
            None => self.accepted.add(),
            Some(_) => self.refused.add(),
        }
    }
}

fn oracle(schema: &Value) -> Validator {
    let options = jsonschema::options().should_validate_formats(true);
    options.build(schema).unwrap()
}

fn has_null_member(value: &Value) -> bool {
    match value {
        Value::Object(members) => members
            .values()
            .any(|one| one.is_null() || has_null_member(one)),
        Value::Array(items) => items.iter().any(has_null_member),
        _ => false,
    }
}

/// The members of an `allOf` share their properties here, which the specification does not let a closed one do.
fn may_share_properties(schema: &Value) -> bool {
    let text = schema.to_string();
    text.contains("allOf") && text.contains(r#""additionalProperties":false"#)
}

/// A run-time schema, and arguments for it.
#[derive(Clone, Debug)]
struct Case {
    schema: Value,
    states_closure: bool,
    calls: Vec<Value>,
}

fn run_time_cases() -> impl Strategy<Value = Case> {
    let with_closure = |stated| (random::schema(2, stated).prop_map(holding), Just(stated));
    prop_oneof![with_closure(true), with_closure(false)].prop_flat_map(
        |(schema, states_closure)| {
            let value = Values::new(&schema, 6).near(&schema["properties"]["v"], 4);
            let arguments = value.prop_map(|value| json!({ "v": value }));
            vec(arguments, 12).prop_map(move |calls| Case {
                schema: schema.clone(),
                states_closure,
                calls,
            })
        },
    )
}

#[test]
fn run_time_schemas_agree_with_the_oracle() {
    let coverage = Coverage::default();
    check(1000, run_time_cases(), |case| match echoing(&case.schema) {
        Ok(registry) => compare_verdicts(&case, &registry, &coverage),
        Err(error) => check_refusal(&case, &error.to_string(), &coverage),
    });
    coverage.accepted.assert_at_least(2000, "accepted");
    coverage.refused.assert_at_least(2000, "refused");
    let compared = &coverage.compared_with_advertised;
    compared.assert_at_least(2000, "compared with the advertised schema");
    coverage.unsatisfiable.assert_at_least(20, "unsatisfiable");
}

/// A well-formed schema may be refused only for its size, or because no call fits it.
fn check_refusal(case: &Case, error: &str, coverage: &Coverage) -> TestCaseResult {
    if error.contains("too large") || error.contains("too deeply") {
        return Ok(());
    }
    prop_assert!(error.contains("no call can fit"), "{error}");
    coverage.unsatisfiable.add();
    if case.states_closure {
        let oracle = oracle(&case.schema);
        for sent in &case.calls {
            prop_assert!(!oracle.is_valid(sent), "{sent} fits, but: {error}");
        }
    }
    Ok(())
}

fn compare_verdicts(case: &Case, strict: &Registry, coverage: &Coverage) -> TestCaseResult {
    let lenient = strict.clone().lenient();
    let written = oracle(&case.schema);
    let advertised_schema = strict.tools()[0].schema();
    let advertised = oracle(&advertised_schema);
    // A second `multipleOf` or `pattern` on one value is advertised in words, which the oracle cannot read.
    let has_words = advertised_schema.to_string().contains("description");
    let follows_specification = !may_share_properties(&case.schema);

    for sent in &case.calls {
        let strictly = send(strict, sent);
        let leniently = send(&lenient, sent);
        let is_accepted = strictly.error().is_none();
        let context = format!("{sent}: {}", strictly.content());
        coverage.count(&strictly);

        // A null for an optional that cannot be null is the one value that is taken though the schema refuses it.
        if case.states_closure && !has_null_member(sent) {
            if follows_specification {
                prop_assert_eq!(is_accepted, written.is_valid(sent), "{}", context);
            }
            if has_words {
                prop_assert!(!is_accepted || advertised.is_valid(sent), "{context}");
            } else {
                prop_assert_eq!(is_accepted, advertised.is_valid(sent), "{}", context);
                coverage.compared_with_advertised.add();
            }
        }
        if let Some(error) = strictly.error() {
            prop_assert!(!error.problems().is_empty(), "{context}");
        } else {
            prop_assert_eq!(leniently.content(), strictly.content());
            prop_assert!(leniently.repairs().is_empty(), "{context}");
        }
        if leniently.error().is_none() && follows_specification {
            let received = result(&leniently);
            prop_assert!(written.is_valid(&received), "{received} from {sent}");
        }
    }
    Ok(())
}

fn rust_tools() -> Vec<Registry> {
    let mut tools = cases::registry().tools().to_vec();
    tools.extend(type_tools::all());
    tools.into_iter().map(only).collect()
}

/// Whether a problem is with a rule that a schema gives only in words or leaves to the type, and that the value at
/// its path does break.
fn breaks_a_rule_in_words(problem: &Problem, sent: &Value) -> bool {
    let Some(value) = sent.pointer(problem.path()) else {
        return false;
    };
    let message = problem.message();
    let (parent, key) = problem.path().rsplit_once('/').unwrap();
    if message.starts_with("repeats an earlier item") {
        return occurrences(sent.pointer(parent).unwrap(), |item| item, value) > 1;
    }
    if message.starts_with("repeats an earlier key") {
        let (list, _) = parent.rsplit_once('/').unwrap();
        return occurrences(sent.pointer(list).unwrap(), |entry| &entry["key"], value) > 1;
    }
    let is_in_integer_map = parent.ends_with("/ids") || parent.ends_with("/counts");
    if is_in_integer_map && message.starts_with("expected an integer") {
        return key.parse::<i64>().is_err();
    }
    let is_key_of_integer_map =
        key == "key" && (parent.contains("/ids/") || parent.contains("/counts/"));
    if is_key_of_integer_map && message.starts_with("invalid value: integer") {
        return value
            .as_f64()
            .is_some_and(|key| !(0.0..=255.0).contains(&key));
    }
    if message.starts_with("expected an integer from 0 to ") {
        return value.as_f64().is_some_and(|number| number < 0.0);
    }
    if message.starts_with("expected an integer, not 0") {
        return *value == 0;
    }
    let has_format_in_words = ["/local", "/clock", "/link", "/host"].contains(&problem.path());
    has_format_in_words && random::FORMATTED.iter().all(|(_, valid)| value != valid)
}

/// How many items of a list have this value as the given part. 2 and 2.0 are the same.
fn occurrences(list: &Value, part: fn(&Value) -> &Value, value: &Value) -> usize {
    let is_same =
        |other: &&Value| *other == value || (value.is_number() && other.as_f64() == value.as_f64());
    list.as_array()
        .unwrap()
        .iter()
        .map(part)
        .filter(is_same)
        .count()
}

#[test]
fn whatever_fits_an_advertised_schema_deserializes() {
    for registry in rust_tools() {
        let tool = &registry.tools()[0];
        for schema in [parameters(&registry), tool.schema()] {
            let oracle = oracle(&schema);
            let coverage = Coverage::default();
            check(200, Values::new(&schema, 25).near(&schema, 12), |sent| {
                let outcome = send(&registry, &sent);
                coverage.count(&outcome);
                let Some(error) = outcome.error() else {
                    return Ok(());
                };
                prop_assert_eq!(error.kind(), ErrorKind::InvalidArguments);
                if oracle.is_valid(&sent) {
                    for problem in error.problems() {
                        let is_excused = breaks_a_rule_in_words(problem, &sent);
                        prop_assert!(is_excused, "{}: {problem:?}", tool.name());
                    }
                }
                Ok(())
            });
            let what = format!("accepted by {}", tool.name());
            coverage.accepted.assert_at_least(10, &what);
        }
    }
}

fn without_nulls(value: Value) -> Value {
    match value {
        Value::Object(mut members) => {
            members.retain(|_, member| !member.is_null());
            let cleaned = members
                .into_iter()
                .map(|(key, member)| (key, without_nulls(member)));
            cleaned.collect()
        }
        Value::Array(items) => items.into_iter().map(without_nulls).collect(),
        other => other,
    }
}

/// The verdict on a Rust tool is the oracle's on its plain schema, once nulls for optionals are dropped.
#[test]
fn rust_schemas_agree_with_the_oracle() {
    let without_rules_in_words = [
        "get_weather",
        "create_order",
        "outline",
        "structs",
        "calculate",
        "search",
        "mixed",
        "collections",
    ];
    let coverage = Coverage::default();
    for registry in rust_tools() {
        let tool = &registry.tools()[0];
        if !without_rules_in_words.contains(&tool.name()) {
            continue;
        }
        let schema = tool.schema();
        let oracle = oracle(&schema);
        let calls = Values::new(&schema, 20).near(&schema, 12);
        check(500, calls.prop_map(without_nulls), |sent| {
            let outcome = send(&registry, &sent);
            coverage.count(&outcome);
            let is_accepted = outcome.error().is_none();
            prop_assert_eq!(is_accepted, oracle.is_valid(&sent), "{}", outcome.content());
            Ok(())
        });
    }
    coverage.accepted.assert_at_least(750, "accepted");
    coverage.refused.assert_at_least(750, "refused");
}

#[test]
fn mangled_text_never_panics_and_lenient_takes_all_that_strict_does() {
    let strict = cases::registry();
    let lenient = cases::registry().lenient();
    let calls = select(cases::rows().collect::<Vec<_>>()).prop_flat_map(|row| {
        let tool = row["tool"].as_str().unwrap().to_owned();
        (
            Just(tool),
            random::mangled(row["arguments"].as_str().unwrap()),
        )
    });
    let coverage = Coverage::default();
    check(10_000, calls, |(tool, text)| {
        let strictly = call(&strict, &tool, &text);
        let leniently = call(&lenient, &tool, &text);
        coverage.count(&strictly);
        for outcome in [&strictly, &leniently] {
            let is_retryable = outcome.error().is_none_or(ToolError::retryable);
            prop_assert!(is_retryable, "{}", outcome.content());
        }
        if strictly.error().is_none() {
            prop_assert_eq!(leniently.content(), strictly.content());
            let is_json = serde_json::from_str::<serde::de::IgnoredAny>(&text).is_ok();
            prop_assert!(is_json || text.trim().is_empty());
        }
        Ok(())
    });
    coverage.accepted.assert_at_least(100, "accepted");
}

#[test]
fn every_rendering_of_a_random_schema_is_a_schema() {
    let rendered = Counter::default();
    check(200, random::schema(2, false).prop_map(holding), |schema| {
        let Ok(registry) = echoing(&schema) else {
            return Ok(());
        };
        let anthropic = registry.definitions(Provider::Anthropic);
        let gemini = registry.definitions(Provider::Gemini);
        for rendering in [
            &parameters(&registry),
            &anthropic[0]["input_schema"],
            &gemini[0]["functionDeclarations"][0]["parametersJsonSchema"],
        ] {
            prop_assert_eq!(&rendering["type"], "object");
            prop_assert!(jsonschema::validator_for(rendering).is_ok(), "{rendering}");
        }
        rendered.add();
        Ok(())
    });
    rendered.assert_at_least(140, "of 200 schemas were rendered");
}
