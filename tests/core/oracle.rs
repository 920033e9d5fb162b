//! Properties over random input, with the `jsonschema` crate as the oracle.

use fastrand::Rng;
use serde_json::{Value, json};
use tool_core::{ErrorKind, Provider, Registry};

use crate::support::{call, echoing, holding, only, parameters, result, send};
use crate::{cases, random, type_tools};

/// `SEEDS=100000` searches for longer.
fn seeds(default: u64) -> impl Iterator<Item = (u64, Rng)> {
    (0..std::env::var("SEEDS").map_or(default, |seeds| seeds.parse().unwrap()))
        .map(|seed| (seed, Rng::with_seed(seed)))
}

fn has_null_member(value: &Value) -> bool {
    match value {
        Value::Object(members) => members
            .values()
            .any(|member| member.is_null() || has_null_member(member)),
        Value::Array(items) => items.iter().any(has_null_member),
        _ => false,
    }
}

#[test]
fn run_time_schemas_agree_with_the_oracle() {
    let (mut accepted, mut refused) = (0, 0);
    for (seed, mut rng) in seeds(1500) {
        let states_closure = seed % 2 == 0;
        let schema = holding(random::schema(&mut rng, 2, states_closure));
        let registry = match echoing(&schema) {
            Ok(registry) => registry,
            Err(error)
                if error.to_string().contains("too large")
                    || error.to_string().contains("too deeply") =>
            {
                continue;
            }
            Err(error) => panic!("{error}: {schema}"),
        };
        let (oracle, lenient) = (
            jsonschema::validator_for(&schema).unwrap(),
            registry.clone().lenient(),
        );
        // A second `multipleOf` on one value is advertised in words, which the oracle cannot read.
        let advertised = Some(registry.tools()[0].schema())
            .filter(|schema| !schema.to_string().contains("description"));
        let advertised = jsonschema::validator_for(advertised.as_ref().unwrap_or(&schema)).unwrap();
        for _ in 0..12 {
            let sent = json!({ "v": random::value_for(&mut rng, &schema["properties"]["v"], &schema, 4, 6) });
            let (strictly, leniently) = (send(&registry, &sent), send(&lenient, &sent));
            let case = format!("seed {seed}: {sent} for {schema}: {}", strictly.content());
            // A null for an optional that cannot be null is the one value that we take and the oracle does not.
            if states_closure && !has_null_member(&sent) {
                assert_eq!(strictly.error().is_none(), oracle.is_valid(&sent), "{case}");
                assert_eq!(advertised.is_valid(&sent), oracle.is_valid(&sent), "{case}");
            }
            if strictly.error().is_none() {
                assert_eq!(
                    (leniently.content(), leniently.repairs()),
                    (strictly.content(), &[][..]),
                    "{case}"
                );
                accepted += 1;
            } else {
                assert!(!strictly.error().unwrap().problems().is_empty(), "{case}");
                refused += 1;
            }
            if leniently.error().is_none() {
                assert!(
                    oracle.is_valid(&result(&leniently)),
                    "the handler got {} in {case}",
                    leniently.content()
                );
            }
        }
    }
    assert!(
        accepted > 3000 && refused > 3000,
        "{accepted} accepted, {refused} refused"
    );
}

fn rust_tools() -> Vec<Registry> {
    cases::registry()
        .tools()
        .iter()
        .cloned()
        .chain(type_tools::all())
        .map(only)
        .collect()
}

#[test]
fn whatever_fits_an_advertised_schema_deserializes() {
    // What these tools' schemas say in words, or leave to the type's width: sets, map keys, formats, `NonZero`, signs.
    let stricter = [
        "restock",
        "collections",
        "maps",
        "texts",
        "narrow",
        "wide",
        "update",
        "enums",
    ];
    let mut accepted = 0;
    for registry in rust_tools() {
        let tool = &registry.tools()[0];
        for schema in [parameters(&registry), tool.schema()] {
            let oracle = jsonschema::validator_for(&schema).unwrap();
            for (seed, mut rng) in seeds(300) {
                let slips = !stricter.contains(&tool.name());
                let sent =
                    random::value_for(&mut rng, &schema, &schema, 12, if slips { 15 } else { 255 });
                let outcome = send(&registry, &sent);
                let problems = outcome.error().map_or(&[][..], |error| error.problems());
                let in_words = |problem: &tool_core::Problem| {
                    ["repeats", "expected a", "invalid value: integer"]
                        .iter()
                        .any(|words| problem.message().starts_with(words))
                        && !slips
                };
                if oracle.is_valid(&sent) {
                    assert!(
                        problems.iter().all(in_words),
                        "seed {seed}: {sent}: {}",
                        outcome.content()
                    );
                    accepted += usize::from(outcome.error().is_none());
                }
                assert!(
                    outcome
                        .error()
                        .is_none_or(|error| error.kind() == ErrorKind::InvalidArguments),
                    "{sent}"
                );
            }
        }
    }
    assert!(accepted > 4000, "{accepted}");
}

/// Our verdict on a Rust tool is the oracle's on its plain schema, once nulls for optionals are dropped.
#[test]
fn rust_schemas_agree_with_the_oracle() {
    fn without_nulls(value: &Value) -> Value {
        match value {
            Value::Object(members) => members
                .iter()
                .filter(|(_, v)| !v.is_null())
                .map(|(k, v)| (k, without_nulls(v)))
                .collect(),
            Value::Array(items) => items.iter().map(without_nulls).collect(),
            other => other.clone(),
        }
    }
    let (mut accepted, mut refused) = (0, 0);
    let compared = [
        "get_weather",
        "create_order",
        "outline",
        "structs",
        "calculate",
        "search",
        "mixed",
        "collections",
    ];
    for registry in rust_tools()
        .into_iter()
        .filter(|registry| compared.contains(&registry.tools()[0].name()))
    {
        let schema = registry.tools()[0].schema();
        let oracle = jsonschema::validator_for(&schema).unwrap();
        for (seed, mut rng) in seeds(1000) {
            let sent = without_nulls(&random::value_for(&mut rng, &schema, &schema, 12, 20));
            let outcome = send(&registry, &sent);
            assert_eq!(
                outcome.error().is_none(),
                oracle.is_valid(&sent),
                "seed {seed}: {sent}: {}",
                outcome.content()
            );
            *if outcome.error().is_none() {
                &mut accepted
            } else {
                &mut refused
            } += 1;
        }
    }
    assert!(
        accepted > 1500 && refused > 1500,
        "{accepted} accepted, {refused} refused"
    );
}

#[test]
fn mangled_text_never_panics_and_lenient_takes_all_that_strict_does() {
    let (strict, lenient) = (cases::registry(), cases::registry().lenient());
    let rows: Vec<_> = cases::rows().collect();
    for (_, mut rng) in seeds(20_000) {
        let row = &rows[rng.usize(..rows.len())];
        let (tool, text) = (
            row["tool"].as_str().unwrap(),
            random::mangled(&mut rng, row["arguments"].as_str().unwrap()),
        );
        let (strictly, leniently) = (call(&strict, tool, &text), call(&lenient, tool, &text));
        for outcome in [&strictly, &leniently] {
            assert!(
                outcome.error().is_none_or(tool_core::ToolError::retryable),
                "{text}: {}",
                outcome.content()
            );
        }
        if strictly.error().is_none() {
            assert_eq!(leniently.content(), strictly.content(), "{text}");
            assert!(
                text.trim().is_empty()
                    || serde_json::from_str::<serde::de::IgnoredAny>(&text).is_ok(),
                "{text}"
            );
        }
    }
}

#[test]
fn every_rendering_of_a_random_schema_is_a_schema() {
    for (seed, mut rng) in seeds(200) {
        let Ok(registry) = echoing(&holding(random::schema(&mut rng, 2, false))) else {
            continue;
        };
        for schema in [
            parameters(&registry),
            registry.definitions(Provider::Anthropic)[0]["input_schema"].clone(),
        ] {
            assert!(
                jsonschema::validator_for(&schema).is_ok(),
                "seed {seed}: {schema}"
            );
        }
    }
}
