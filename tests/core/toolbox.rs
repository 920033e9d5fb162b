//! Tools as methods.

use std::fmt::Display;
use std::sync::Arc;

use tool_core::{Call, Registry, tool, toolbox, tools};

use crate::case_tools::ping;
use crate::support::{Journal, call, paths};

struct Shop<T> {
    name: T,
    journal: Journal,
}

#[toolbox]
impl<T: Display + Sync> Shop<T> {
    const MOST: u8 = 9;

    /// Buys some.
    #[tool]
    async fn buy(&self, #[arg(range(max = Self::MOST))] count: u8) -> String {
        self.note(count);
        format!("{count} from {}", self.name)
    }

    #[tool(description = "Needs no instance.", name = "hours")]
    fn opening_hours() -> &'static str {
        "9 to 5"
    }

    #[cfg(not(test))]
    #[tool(description = "Compiled out.")]
    fn gone(&self, missing: NoSuchType) {}

    fn note(&self, count: u8) {
        self.journal.write(count);
    }
}

#[toolbox(name = "staff_tools")]
impl<T> Shop<T> {
    #[tool(description = "Lists the sales.", read_only)]
    fn sales(&self, #[context] user: &String) -> String {
        format!("{user}: {:?}", self.journal.entries())
    }
}

fn shop() -> Arc<Shop<&'static str>> {
    Arc::new(Shop {
        name: "the kiosk",
        journal: Journal::default(),
    })
}

#[test]
fn methods_mix_with_functions() {
    let registry = Registry::new(tools![ping, ..shop().tools()]).unwrap();
    assert_eq!(
        registry
            .tools()
            .iter()
            .map(tool_core::Tool::name)
            .collect::<Vec<_>>(),
        ["ping", "buy", "hours"]
    );
    assert_eq!(
        call(&registry, "buy", r#"{"count":2}"#).content(),
        "2 from the kiosk"
    );
    assert_eq!(
        paths(&call(&registry, "buy", r#"{"count":10}"#)),
        ["/count"]
    );
    assert_eq!(call(&registry, "hours", "").content(), "9 to 5");
}

#[tokio::test]
async fn several_blocks_share_the_instance() {
    let shop = shop();
    let registry = Registry::with_context(tools![..shop.tools(), ..shop.staff_tools()]).unwrap();
    shop.buy(1).await;
    let calls = [
        Call::new("1", "buy", r#"{"count":2}"#),
        Call::new("2", "sales", "{}"),
    ];
    assert_eq!(
        registry.dispatch_all_with(&"ada".to_owned(), &calls).await[1].content(),
        r#"ada: ["1", "2"]"#
    );
}

#[test]
fn a_tool_may_be_conditional_and_describe_its_instance() {
    struct Store(u8);

    #[toolbox]
    impl Store {
        #[cfg_attr(all(test, not(any())), inline, tool(description = format!("Holds {}.", self.0)))]
        fn size(&self, #[arg(default = 1)] times: u8) -> u8 {
            self.0 * times
        }

        #[cfg_attr(not(test), tool(description = "Is no tool here.", name = "size"))]
        fn plain(&self, #[arg(default = 1)] more: u8) -> u8 {
            self.0 + more
        }
    }

    let store = Arc::new(Store(7));
    let registry = Registry::new(store.tools()).unwrap();
    assert_eq!(registry.tools().len(), 1);
    assert_eq!(registry.tools()[0].description(), "Holds 7.");
    assert_eq!(call(&registry, "size", "{}").content(), "7");
    assert_eq!(store.plain(1), 8);
}
