//! Views and merges of registries.

use tool_core::{Decision, ErrorKind, Provider, Registry, Tool};

use crate::cases::registry;
use crate::support::{call, kind};

fn offered(registry: &Registry) -> Vec<String> {
    registry
        .definitions(Provider::Gemini)
        .names()
        .map(str::to_owned)
        .collect()
}

#[test]
fn a_tool_outside_a_subset_is_not_offered_suggested_or_run() {
    let all = registry().lenient();
    assert_eq!(offered(&all).len(), 6);
    for subset in [
        all.filter(Tool::is_read_only),
        all.only(["ping", "get_weather", "ping"]).unwrap(),
    ] {
        assert_eq!(offered(&subset), ["get_weather", "ping"]);
        assert!(call(&subset, "Ping", "{}").error().is_none());
        for name in ["update", "Update", "updat"] {
            let outcome = call(&subset, name, r#"{"id":1}"#);
            assert_eq!(kind(&outcome), ErrorKind::UnknownTool);
            assert!(
                outcome
                    .error()
                    .unwrap()
                    .message()
                    .ends_with("Call one of: ping, get_weather."),
                "{}",
                outcome.content()
            );
        }
    }
    assert_eq!(all.only(["pong"]).unwrap_err().tool(), "pong");
}

#[test]
fn registries_merge_with_a_prefix() {
    let pings = registry().only(["ping"]).unwrap();
    assert!(pings.merge(&pings).is_err());
    assert!(pings.merge_prefixed("eu.", &pings).is_err());
    let merged = pings.merge_prefixed("eu_", &pings).unwrap();
    assert_eq!(offered(&merged), ["ping", "eu_ping"]);
    assert_eq!(call(&merged, "eu_ping", "").content(), "{}");
}

#[test]
fn a_merge_never_drops_a_policy() {
    let guarded = registry().policy(|_, ()| Box::pin(async { Decision::deny("No.") }));
    assert!(
        registry()
            .merge_prefixed("x_", &guarded)
            .unwrap_err()
            .to_string()
            .contains("merge first")
    );
    assert_eq!(
        kind(&call(
            &guarded.merge_prefixed("x_", &registry()).unwrap(),
            "x_ping",
            ""
        )),
        ErrorKind::Denied
    );
}
