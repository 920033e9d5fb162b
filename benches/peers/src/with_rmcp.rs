//! The three tools in rmcp.

use rmcp::handler::server::{router::tool::ToolRouter, tool::ToolCallContext, wrapper::Parameters};
use rmcp::model::{CallToolRequestParams, CallToolResponse, JsonObject, NumberOrString};
use rmcp::service::{RequestContext, RunningService, serve_directly};
use rmcp::{RoleServer, ServerHandler, tool, tool_handler, tool_router};
use std::sync::Arc;

use crate::shop::{Db, order, weather, write};
use crate::with_serde::{OrderArgs, WeatherArgs, WriteArgs};

#[derive(Clone)]
pub struct Shop {
    db: Arc<Db>,
    pub router: ToolRouter<Self>,
}

#[tool_router(vis = "pub")]
impl Shop {
    #[tool(description = "Current weather for a city")]
    async fn get_weather(&self, Parameters(a): Parameters<WeatherArgs>) -> String {
        weather(&a.city, a.unit)
    }

    #[tool(description = "Create an order")]
    async fn create_order(&self, Parameters(a): Parameters<OrderArgs>) -> String {
        order(&self.db, &a.customer, &a.items, &a.payment)
    }

    #[tool(description = "Write a file")]
    async fn write_file(&self, Parameters(a): Parameters<WriteArgs>) -> String {
        write(&a.path, &a.content)
    }
}

#[tool_handler(router = self.router)]
impl ServerHandler for Shop {}

pub struct Route {
    pub shop: Shop,
    running: RunningService<RoleServer, Shop>,
    _other_end: tokio::io::DuplexStream,
}

impl Route {
    /// Must be called inside a tokio runtime.
    pub fn new() -> Self {
        // A call needs a RequestContext, which needs a Peer, whose constructor is pub(crate):
        // start an idle server on an in-memory pipe only to obtain one.
        let shop = Shop {
            db: Arc::default(),
            router: Shop::tool_router(),
        };
        let (ours, _other_end) = tokio::io::duplex(64);
        Self {
            running: serve_directly(shop.clone(), ours, None),
            shop,
            _other_end,
        }
    }

    /// rmcp's fastest route by name, which has no JSON-RPC framing and does not validate.
    pub async fn dispatch(&self, name: &str, args: &str) -> String {
        let args: JsonObject = match serde_json::from_str(args) {
            Ok(a) => a,
            Err(e) => return format!("{e}"),
        };
        let params = CallToolRequestParams::new(name.to_owned()).with_arguments(args);
        let rc = RequestContext::new(NumberOrString::Number(1), self.running.peer().clone());
        match self
            .shop
            .router
            .call(ToolCallContext::new(&self.shop, params, rc))
            .await
        {
            Ok(CallToolResponse::Complete(r)) => r
                .content
                .first()
                .and_then(|c| c.as_text())
                .map(|t| t.text.clone())
                .unwrap_or_default(),
            Ok(other) => format!("{other:?}"),
            Err(e) => format!("[protocol error {}] {}", e.code.0, e.message),
        }
    }
}
