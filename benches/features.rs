//! Each feature of the registry through its public interface, at three sizes, and then hostile input.
//!
//! Run with `cargo bench --bench features`. The last column is near 10 where time grows linearly.

#[path = "common/timing.rs"]
mod timing;

use std::hint::black_box;
use std::time::Instant;

use serde_json::{Map, Value, json};
use timing::{best, now};
use tool_core::{Call, Decision, ErrorKind, Provider, Registry, Tool, tool};

type Routine = Box<dyn Fn()>;

fn row(label: &str, sizes: [usize; 3], make: impl Fn(usize) -> Routine) {
    let routines = sizes.map(make);
    let [small, large, larger] = best(routines.each_ref().map(|routine| &**routine));
    let sizes = sizes.map(|size| size.to_string()).join(" / ");
    println!(
        "| {label} | {sizes} | {small:.2} | {large:.1} | {larger:.1} | {:.1} |",
        larger / large
    );
}

fn named(name: &str, schema: &Value) -> Tool {
    let schema = json!({ "type": "object", "properties": { "v": schema }, "required": ["v"] });
    Tool::dynamic(name, "A tool for timing.", schema, |_| async { "" }).unwrap()
}

fn holding(schema: &Value) -> Registry {
    Registry::new([named("t", schema)]).unwrap()
}

fn sending(registry: Registry, name: &str, value: &Value, expected: Option<ErrorKind>) -> Routine {
    let call = Call::new("1", name, json!({ "v": value }).to_string());
    assert_eq!(
        now(registry.dispatch(&call))
            .error()
            .map(tool_core::ToolError::kind),
        expected
    );
    Box::new(move || drop(black_box(now(registry.dispatch(&call)))))
}

fn list(label: &str, lenient: bool, items: &Value, item: impl Fn(usize) -> Value) {
    row(label, [1, 1000, 10_000], |size| {
        let registry = holding(&json!({ "type": "array", "items": items }));
        sending(
            if lenient {
                registry.lenient()
            } else {
                registry
            },
            "t",
            &(0..size).map(&item).collect(),
            None,
        )
    });
}

fn validation() {
    list("Integers", false, &json!({ "type": "integer" }), |n| {
        json!(n)
    });
    list(
        "Quoted integers, repaired",
        true,
        &json!({ "type": "integer" }),
        |n| json!(n.to_string()),
    );
    list(
        "Floats",
        false,
        &json!({ "type": "number", "minimum": 0 }),
        |_| json!(12.5),
    );
    list(
        "Strings with a pattern",
        false,
        &json!({ "type": "string", "pattern": "^[A-Z]+-[0-9]+$" }),
        |n| json!(format!("SKU-{n}")),
    );
    list(
        "Dates and times",
        false,
        &json!({ "type": "string", "format": "date-time" }),
        |_| json!("2030-01-31T09:30:00Z"),
    );
    let values: Vec<_> = (0..1000).map(|n| format!("value_{n}")).collect();
    list(
        "Values of an enum of 1,000",
        false,
        &json!({ "enum": values }),
        |n| json!(values[n % 1000]),
    );
    let variants = |tagged: bool| {
        let variant = |n: usize| {
            let key = format!("field_{n}");
            let kind = if tagged {
                json!({ "const": key })
            } else {
                json!({ "type": "string" })
            };
            json!({ "type": "object", "properties": { "kind": kind, &key: { "type": "integer" } }, "required": ["kind", key] })
        };
        json!({ "anyOf": (0..10).map(variant).collect::<Value>() })
    };
    let variant =
        |n: usize| json!({ "kind": format!("field_{}", n % 10), format!("field_{}", n % 10): n });
    list(
        "Values of a tagged union of 10",
        false,
        &variants(true),
        variant,
    );
    list(
        "Values of an untagged union of 10",
        false,
        &variants(false),
        variant,
    );
    let line = "今天巴黎的天气晴朗，气温二十一度，适合外出散步。\n";
    row("Lines of Chinese in a string", [1, 1000, 10_000], |size| {
        let registry = holding(&json!({ "type": "string" }));
        sending(registry, "t", &json!(line.repeat(size)), None)
    });
    row("Items of a set", [1, 1000, 10_000], |size| {
        sending(
            holding(&json!({ "uniqueItems": true })),
            "t",
            &(0..size).collect(),
            None,
        )
    });
    let keyed = |size: usize, value: &Value| {
        (0..size)
            .map(|n| (format!("field_{n}"), value.clone()))
            .collect::<Map<_, _>>()
    };
    row("Fields of one object", [4, 400, 4000], |size| {
        sending(
            holding(&json!({ "properties": keyed(size, &json!({ "type": "integer" })) })),
            "t",
            &keyed(size, &json!(1)).into(),
            None,
        )
    });
    row("Unknown keys, refused", [1, 1000, 10_000], |size| {
        let registry = holding(&json!({ "properties": { "field": {} } }));
        sending(
            registry,
            "t",
            &keyed(size, &json!(1)).into(),
            Some(ErrorKind::InvalidArguments),
        )
    });
}

#[tool(description = "A tool for timing.", read_only)]
fn search(
    #[arg(length(max = 80))] v: &str,
    limit: Option<u8>,
    #[arg(default)] tags: Vec<String>,
) -> usize {
    v.len() + usize::from(limit.unwrap_or(0)) + tags.len()
}

fn registries() {
    let sizes = [3, 1000, 10_000];
    let build = |size: usize| {
        Registry::new((0..size).map(|n| search::tool().renamed(&format!("search_shelf_{n}"))))
            .unwrap()
    };
    row("Tools: building the registry", sizes, |size| {
        Box::new(move || drop(black_box(build(size))))
    });
    row("Defining a tool with a union as its root", sizes, |size| {
        let branch = |n: usize| {
            let properties =
                json!({ "kind": { "const": format!("kind_{n}") }, "v": { "type": "string" } });
            json!({ "type": "object", "properties": properties, "required": ["kind"] })
        };
        let schema = json!({ "oneOf": (0..size).map(branch).collect::<Value>() });
        Box::new(move || {
            let tool = Tool::dynamic("t", "A tool for timing.", &schema, |_| async { "" });
            let registry = Registry::new([tool.unwrap()]).unwrap();
            black_box(registry.definitions(Provider::Anthropic));
        })
    });
    row("Tools: one call", sizes, |size| {
        sending(build(size), "search_shelf_2", &json!("tea"), None)
    });
    row("Tools: suggesting a name", sizes, |size| {
        sending(
            build(size),
            "find_shelf",
            &json!(""),
            Some(ErrorKind::UnknownTool),
        )
    });
    row(
        "Tools: a subset and its first `definitions`",
        sizes,
        |size| {
            let registry = build(size);
            Box::new(move || {
                let subset = registry.filter(|_| true);
                black_box(subset.definitions(Provider::Anthropic));
            })
        },
    );
    row("Tools: `definitions` again", sizes, |size| {
        let registry = build(size);
        Box::new(move || drop(black_box(registry.definitions(Provider::OpenAiChat))))
    });
    let text = |size: usize| json!("a".repeat(size));
    let sizes = [10, 10_000, 100_000];
    row("Bytes through a policy", sizes, |size| {
        sending(
            holding(&json!(true)).policy(|_, ()| Box::pin(async { Decision::Allow })),
            "t",
            &text(size),
            None,
        )
    });
    row("Bytes of a `once` repeat", sizes, |size| {
        sending(
            Registry::new([named("t", &json!(true)).once()])
                .unwrap()
                .scoped("s"),
            "t",
            &text(size),
            None,
        )
    });
    row("Calls in `dispatch_all`", [1, 12, 120], |size| {
        let registry = build(1);
        let calls = vec![Call::new("1", "search_shelf_0", r#"{"v":"tea"}"#); size];
        Box::new(move || drop(black_box(now(registry.dispatch_all(&calls)))))
    });
}

fn hostile() {
    let keys: Vec<_> = (0..200_000).map(|n| format!(r#""key_{n}":1"#)).collect();
    let branch = |key: &str| json!({ "properties": { "v": { "$ref": "#/properties/v" }, key: {} }, "required": [key] });
    let unions = named(
        "unions",
        &json!({ "type": "object", "oneOf": [branch("a"), branch("b"), branch("c")] }),
    );
    let pattern = named("pattern", &json!({ "pattern": "[ab]*a[ab]{40}c" }));
    let noise: String = std::iter::repeat_with(|| if fastrand::bool() { 'a' } else { 'b' })
        .take(4_000_000)
        .collect();
    let cases = [
        (
            "40 MB of arguments",
            "search".to_owned(),
            format!(r#"{{"v":"{}"}}"#, "a".repeat(40_000_000)),
        ),
        (
            "500,000 levels",
            "search".to_owned(),
            format!(r#"{{"v":{}"#, "[".repeat(500_000)),
        ),
        (
            "200,000 unknown keys",
            "search".to_owned(),
            format!("{{{}}}", keys.join(",")),
        ),
        ("A 1 MB tool name", "a".repeat(1_000_000), "{}".to_owned()),
        (
            "4 MB inside 60 nested unions",
            "unions".to_owned(),
            format!(
                r#"{}{{"c":[{}0]}}{},"x":1}}"#,
                r#"{"v":"#.repeat(60),
                "0,".repeat(2_000_000),
                r#","c":1}"#.repeat(59)
            ),
        ),
        (
            "4 MB against a costly pattern",
            "pattern".to_owned(),
            json!({ "v": noise }).to_string(),
        ),
    ];
    let registry = Registry::new([search::tool(), unions, pattern])
        .unwrap()
        .lenient();
    println!("\n| Hostile input | Error | Its bytes | ms |\n|---|---|--:|--:|");
    for (label, name, arguments) in cases {
        let started = Instant::now();
        let outcome = now(registry.dispatch(&Call::new("1", name, arguments)));
        let milliseconds = started.elapsed().as_secs_f64() * 1e3;
        let kind = outcome.error().unwrap().kind();
        println!(
            "| {label} | `{kind}` | {} | {milliseconds:.1} |",
            outcome.content().len()
        );
    }
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))
        .unwrap_or("not known on this system");
    println!("\nPeak memory, inputs included: {}\n", peak.trim());
}

fn main() {
    // First, so that the peak of memory is its own.
    hostile();
    println!("| | Sizes | µs | µs | µs | Growth |\n|---|---|--:|--:|--:|--:|");
    validation();
    registries();
}
