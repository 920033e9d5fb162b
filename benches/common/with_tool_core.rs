//! The three tools in tool-core, with its default guards.

use tool_core::{Call, Registry, tool, tools};

use crate::shop::{Customer, Db, Item, Payment, Unit, order, weather, write};

#[tool(description = "Current weather for a city", read_only)]
async fn get_weather(
    /// City name
    city: &str,
    unit: Option<Unit>,
) -> String {
    weather(city, unit)
}

#[tool(description = "Create an order")]
async fn create_order(
    #[context] db: &Db,
    customer: Customer,
    items: Vec<Item>,
    payment: Payment,
) -> String {
    order(db, &customer, &items, &payment)
}

#[tool(description = "Write a file")]
async fn write_file(path: &str, content: &str) -> String {
    write(path, content)
}

pub struct Route {
    pub registry: Registry<Db>,
    db: Db,
}

impl Route {
    pub fn new() -> Self {
        Self {
            registry: Registry::with_context(tools![get_weather, create_order, write_file])
                .unwrap(),
            db: Db::default(),
        }
    }

    pub async fn dispatch(&self, name: &str, text: &str) -> String {
        self.dispatch_call(&call(name, text)).await
    }

    /// The part that is timed. A `Call` comes ready from a reply, as the other routes' name and text do.
    pub async fn dispatch_call(&self, call: &Call) -> String {
        let outcome = self.registry.dispatch_with(&self.db, call).await;
        outcome.into_content()
    }
}

pub fn call(name: &str, text: &str) -> Call {
    Call::new("call_0123456789abcdefghijklmn", name, text)
}
