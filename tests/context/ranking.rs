//! `Registry::search`, and what `search_tools` answers.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;
use tool_core::provider::LintKind;
use tool_core::search::{Ranker, Search};
use tool_core::{BoxFuture, Call, Provider, Registry, Tool};

use crate::support::{office, plain, search_tools, with_properties};

fn best<'a>(registry: &'a Registry, query: &str) -> Vec<&'a str> {
    registry
        .search(query, 5)
        .into_iter()
        .map(Tool::name)
        .collect()
}

fn offered(registry: &Registry) -> Vec<String> {
    let definitions = registry.definitions(Provider::OpenAiChat);
    definitions.names().map(str::to_owned).collect()
}

#[test]
fn the_best_match_is_first_and_others_are_left_out() {
    let registry = office();
    assert_eq!(
        best(&registry, "creating calendar events"),
        ["create_event", "delete_event"]
    );
    assert_eq!(
        best(&registry, "I would like to pay the employees"),
        ["pay_salary"]
    );
    assert_eq!(registry.search("event", 1).len(), 1);
    assert_eq!(registry.search("event", usize::MAX).len(), 2);
    assert!(registry.search("create_event", 0).is_empty());
    for query in ["", " ", "the", "quantum teleportation"] {
        assert!(best(&registry, query).is_empty(), "{query}");
    }
}

#[test]
fn parameters_are_searched_at_any_depth() {
    let unit =
        json!({ "type": "string", "enum": ["celsius", "kelvin"], "description": "The scale." });
    let nested = json!({ "type": "object", "properties": { "targetUnit": unit } });
    let convert = with_properties(
        "convert",
        "Converts.",
        &json!({ "jobs": { "type": "array", "items": nested } }),
    );
    let registry = Registry::new([plain("ping", "Answers."), convert]).unwrap();
    for query in ["job", "units", "kelvin", "scale"] {
        assert_eq!(best(&registry, query), ["convert"], "{query}");
    }
}

#[test]
fn any_language_is_searched() {
    let cases = [
        ("查询指定城市的天气预报", "明天的天气"),
        ("カレンダーに予定を追加します", "予定の追加"),
        ("고객에게 이메일을 보냅니다", "이메일 보내기"),
        ("ค้นหาร้านอาหารใกล้เคียง", "ร้านอาหาร"),
        ("Возвращает список заказов клиента", "ЗАКАЗЫ"),
        ("Erstellt eine Reisekostenabrechnung", "Abrechnungen"),
        ("Réserve un hôtel", "hotels a reserver"),
        ("Traduce documentos jurídicos", "documento juridico"),
        ("تحويل العملات بسعر اليوم", "عملات"),
        ("रेलगाड़ी का टिकट खरीदें", "टिकट"),
    ];
    let tools = cases.iter().enumerate();
    let tools = tools.map(|(number, (description, _))| plain(&format!("t{number}"), description));
    let registry = Registry::new(tools).unwrap();
    for (number, (_, query)) in cases.iter().enumerate() {
        assert_eq!(
            best(&registry, query).first(),
            Some(&&*format!("t{number}")),
            "{query}"
        );
    }
}

#[test]
fn an_exact_name_wins() {
    let registry = Registry::new([
        plain("get_user_user", "Get user. Get a user, any user."),
        plain("getUser", "Looks somebody up."),
        plain(
            "get_user",
            "An unrelated and long description of many other things.",
        ),
        plain("do", "Acts."),
    ])
    .unwrap();
    assert_eq!(best(&registry, "get_user")[..2], ["get_user", "getUser"]);
    assert_eq!(best(&registry, " GET USER\n")[2], "get_user_user");
    assert_eq!(
        best(&registry, "call `get_user` for the user")[0],
        "get_user"
    );
    assert_eq!(best(&registry, "do"), ["do"]);
    assert!(!best(&registry, "how do I get a user").contains(&"do"));
}

#[test]
fn a_narrow_view_finds_its_tools_behind_many_better_ones() {
    let better = (0..200).map(|number| plain(&format!("report_{number}"), "A report."));
    let registry =
        Registry::new(better.chain([plain("last", "Prints a report, among other things.")]))
            .unwrap();
    assert_eq!(best(&registry, "report")[0], "report_0");
    assert_eq!(best(&registry.only(["last"]).unwrap(), "report"), ["last"]);
}

#[tokio::test]
async fn a_caller_never_finds_a_tool_outside_their_view() {
    let eager = |_: &Search| vec!["pay_salary".to_owned(), "no_such_tool".to_owned()];
    for registry in [office(), office().ranker(eager)] {
        let registry = registry.searchable(|_| true);
        assert_eq!(search_tools(&registry, "salary").await, r#"["pay_salary"]"#);

        let filtered = registry.filter(|tool| tool.name() != "pay_salary");
        let named = registry.only(["send_email"]).unwrap();
        for view in [filtered, named] {
            assert!(best(&view, "pay_salary").is_empty());
            assert!(
                search_tools(&view, "pay_salary")
                    .await
                    .starts_with("No tool matches.")
            );
            let definitions = view.definitions(Provider::Anthropic).to_string();
            assert!(!definitions.contains("pay") && !definitions.contains("salary"));
        }
    }
}

struct Remote;

impl Ranker for Remote {
    fn rank_async<'a>(&'a self, search: &'a Search<'a>) -> BoxFuture<'a, Vec<String>> {
        Box::pin(async move {
            tokio::task::yield_now().await;
            let tools = search
                .tools()
                .filter(|(_, description)| description.contains("calendar"));
            tools
                .flat_map(|(name, _)| [name.to_owned(), name.to_owned()])
                .collect()
        })
    }
}

#[tokio::test]
async fn an_application_can_rank() {
    let registry = office().searchable(|_| true).ranker(Remote);
    assert_eq!(
        search_tools(&registry, "meeting").await,
        r#"["create_event","delete_event"]"#
    );
    assert_eq!(
        search_tools(&registry, "use send_email").await,
        r#"["send_email","create_event","delete_event"]"#
    );
    assert_eq!(
        search_tools(&registry, "send_email").await,
        r#"["send_email"]"#
    );
    assert_eq!(best(&registry, "disk"), ["read_file"]);

    let registry = office().ranker(|_: &Search| vec!["send_email".to_owned()]);
    assert_eq!(best(&registry, "disk"), ["send_email"]);
}

#[tokio::test]
async fn hidden_tools_are_not_listed_and_still_run() {
    let registry = office().searchable(|tool| tool.name() != "read_file");
    assert_eq!(offered(&registry), ["read_file", "search_tools"]);
    let description = registry.tools().last().unwrap().description();
    assert!(
        description.ends_with("There are tools for: event, pay, send."),
        "{description}"
    );

    let outcome = registry
        .dispatch(&Call::new("call_1", "send_email", "{}"))
        .await;
    assert_eq!(outcome.content(), "ran send_email");
    assert_eq!(
        offered(&registry.only(["read_file"]).unwrap()),
        ["read_file"]
    );
    assert_eq!(offered(&registry.searchable(|_| false)).len(), 5);
}

#[test]
fn hidden_tools_are_not_too_many() {
    let tools = (0..200).map(|number| plain(&format!("report_{number}"), "Prints a report."));
    let registry = Registry::new(tools).unwrap();
    let has_too_many = |registry: &Registry| {
        let report = registry.lint(Provider::OpenAiChat);
        report
            .lints()
            .iter()
            .any(|lint| lint.kind() == LintKind::TooManyTools)
    };
    assert!(has_too_many(&registry));
    assert!(!has_too_many(&registry.searchable(|_| true)));
}

#[tokio::test]
async fn merged_registries_have_one_search() {
    let hidden = office().searchable(|_| true);
    let merged = hidden.merge_prefixed("eu_", &hidden).unwrap();
    assert_eq!(offered(&merged), ["search_tools"]);
    assert_eq!(
        search_tools(&merged, "salary").await,
        r#"["pay_salary","eu_pay_salary"]"#
    );
}

#[tokio::test]
async fn a_tool_of_the_applications_keeps_the_name_search_tools() {
    let theirs = Registry::new([plain("search_tools", "Searches a hardware shop.")]).unwrap();
    let registry = office().searchable(|_| true).merge(&theirs).unwrap();
    assert_eq!(offered(&registry), ["search_tools", "search_tools_2"]);
    let call = Call::new("call_1", "search_tools_2", r#"{"query":"email"}"#);
    assert_eq!(
        registry.dispatch(&call).await.content(),
        r#"["send_email"]"#
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(64) })]

    #[test]
    fn any_text_finds_the_tool_that_it_describes(text in "\\PC{0,40}") {
        let description = format!("{text} zebra");
        let registry = Registry::new([plain("other", "Nothing."), plain("wanted", &description)]).unwrap();
        prop_assert_eq!(best(&registry, &description)[0], "wanted");
    }
}

/// A view with an index of its own would find the two words equally rare, and put the earlier tool first.
#[tokio::test]
async fn views_share_an_index_whichever_searches_first() {
    let registry = || {
        let tools = [("a", "Mail."), ("b", "Fax."), ("c", "Mail.")];
        Registry::new(tools.map(|(name, description)| plain(name, description))).unwrap()
    };
    let view = |registry: &Registry| registry.only(["a", "b"]).unwrap();

    let searched = registry();
    assert_eq!(best(&searched, "mail fax"), ["b", "a", "c"]);
    assert_eq!(best(&view(&searched), "mail fax"), ["b", "a"]);
    assert_eq!(best(&view(&registry()), "mail fax"), ["b", "a"]);

    let hidden = view(&registry()).searchable(|_| true);
    let call = Call::new("1", "search_tools", r#"{"query":"mail fax"}"#);
    assert_eq!(hidden.dispatch(&call).await.content(), r#"["b","a"]"#);
}
