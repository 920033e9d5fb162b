//! The three tools in rig.

use rig_agent::{rig_tool, tool::ToolSet};
use rig_core::tool::{ToolContext, ToolExecutionError as E};
use std::sync::Arc;

use crate::shop::{Customer, Db, Item, Payment, Unit, order, weather, write};

#[rig_tool(description = "Current weather for a city")]
pub async fn get_weather(
    /// City name
    city: String,
    unit: Option<Unit>,
) -> Result<String, E> {
    Ok(weather(&city, unit))
}

#[rig_tool(description = "Create an order")]
pub async fn create_order(
    #[rig(context)] ctx: &mut ToolContext,
    customer: Customer,
    items: Vec<Item>,
    payment: Payment,
) -> Result<String, E> {
    let db = ctx
        .scope::<Db>()
        .ok_or_else(|| E::other("no Db in scope"))?;
    Ok(order(&db, &customer, &items, &payment))
}

#[rig_tool(description = "Write a file")]
pub async fn write_file(path: String, content: String) -> Result<String, E> {
    Ok(write(&path, &content))
}

pub struct Route {
    pub set: ToolSet,
    db: Arc<Db>,
}

impl Route {
    pub fn new() -> Self {
        let mut set = ToolSet::default();
        set.add_tool(GetWeather);
        set.add_tool(CreateOrder);
        set.add_tool(WriteFile);
        Self {
            set,
            db: Arc::default(),
        }
    }

    /// rig's fastest route by name, which does not validate.
    pub async fn dispatch(&self, name: &str, text: &str) -> String {
        let mut context = ToolContext::new().with_scope(self.db.clone());
        self.set
            .execute(name, text, &mut context)
            .await
            .output()
            .render()
    }
}
