//! A crate whose only dependency is tool-core, under the name `llm`. `.ci/ecosystem` builds it outside the checkout.

use std::pin::pin;
use std::task::{Context, Poll, Waker};

use llm::{Call, ErrorKind, Outcome, Registry, tool, tools};

#[derive(llm::serde::Deserialize, llm::schemars::JsonSchema)]
#[serde(crate = "llm::serde")]
#[schemars(crate = "llm::schemars")]
struct Item {
    #[schemars(range(max = 9))]
    quantity: u32,
}

#[tool(description = "Count the items.", crate = llm)]
async fn count(items: Vec<Item>) -> u32 {
    items.iter().map(|item| item.quantity).sum()
}

/// Its future is not `Send`, as no future that awaits JavaScript is.
#[cfg(target_family = "wasm")]
#[tool(description = "Wait with an `Rc` in hand.", read_only, crate = llm)]
async fn wait(#[context] page: &std::rc::Rc<u32>) -> u32 {
    let held = page.clone();
    std::future::ready(()).await;
    *held
}

fn dispatch(arguments: &str) -> Outcome {
    let (registry, call) = (Registry::new(tools![count]).unwrap(), Call::new("call_1", "count", arguments));
    let Poll::Ready(outcome) = pin!(registry.dispatch(&call)).poll(&mut Context::from_waker(Waker::noop())) else {
        panic!("this tool never waits");
    };
    outcome
}

fn main() {
    #[cfg(target_family = "wasm")]
    drop(Registry::with_context(tools![wait]).unwrap().dispatch_with(&0.into(), &Call::new("call_1", "wait", "{}")));

    assert_eq!(dispatch(r#"{"items":[{"quantity":2},{"quantity":3}]}"#).content(), "5");
    assert_eq!(dispatch(r#"{"items":[{"quantity":10}]}"#).error().unwrap().kind(), ErrorKind::InvalidArguments);
    println!("the tool ran");
}
