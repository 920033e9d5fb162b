//! The server as an rmcp handler. Tools go to the registry, and all else to the application's own handler.

#![expect(
    deprecated,
    reason = "older clients still subscribe and set a level of logging"
)]

use std::borrow::Cow;
use std::sync::Arc;

use rmcp::model::{self, ProtocolVersion, ServerConfig, SubscriptionFilter};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde::Serialize;

use super::flow::Ticket;
use super::handler::refuse;
use super::lanes::ToolInfo;
use super::{Server, default_name};
use crate::BoxFuture;

type Request = RequestContext<RoleServer>;
type Notice = NotificationContext<RoleServer>;
type Answer<'a, T> = BoxFuture<'a, Result<T, ErrorData>>;
type Page = Option<model::PaginatedRequestParams>;

/// It offers nothing, and answers as rmcp does by default.
pub(super) struct NoHandler;

impl ServerHandler for NoHandler {}

impl<C: Send + Sync + 'static> Server<C> {
    /// Serves the resources, prompts and whatever else an rmcp handler offers, beside the registry's tools. The
    /// handler's own tools are neither listed nor called.
    ///
    /// Its requests pass the same checks of `Host` and `Origin` as calls do, and 256 of one kind run at once. After the
    /// handshake they also pass [`per_request`](Self::per_request), which notifications do not. Except in `listen`, the
    /// handler finds that context in `context.extensions`, as an `Arc<C>`. Its name and its instructions are used unless
    /// you set others.
    ///
    /// Over HTTP there are no sessions, so the handler can notify a client only while it answers that client's request.
    #[must_use]
    pub fn with_handler(self, handler: impl ServerHandler) -> Self {
        let mut theirs = handler.get_info();
        self.set(|settings| {
            let info = &mut settings.info;
            theirs.capabilities.tools = info.capabilities.tools.take();
            info.capabilities = theirs.capabilities;
            info.instructions = info.instructions.take().or(theirs.instructions);
            if info.server_info == default_name() {
                info.server_info = theirs.server_info;
            }
            settings.existing = Arc::new(handler);
        })
    }

    /// Lets a request through the application's check of its caller, and within the limits that a call has.
    async fn pass_on<'a, P: Serialize, T>(
        &self,
        method: &str,
        params: P,
        mut request: Request,
        answer: impl FnOnce(P, Request) -> Answer<'a, T>,
        measure: fn(&T) -> usize,
    ) -> Result<T, ErrorData> {
        let ticket = Ticket::take(&mut request);
        let context = self.context(request.clone()).await.map_err(refuse)?;
        request.extensions.insert(context);
        let id_bytes = json_bytes(&request.id);
        let bytes = id_bytes + json_bytes(&params) + json_bytes(&request.meta);
        let entering = self.0.lanes.enter(ToolInfo::of_method(method), bytes);
        let _slots = entering.await.map_err(refuse)?;
        if let Some(ticket) = &ticket {
            ticket.release_request();
        }
        let response = answer(params, request).await;
        if let Some(ticket) = &ticket {
            let bytes = id_bytes + response.as_ref().map_or_else(json_bytes, measure);
            ticket.reserve_response(bytes).await;
        }
        response
    }
}

fn json_bytes(value: &impl Serialize) -> usize {
    serde_json::to_vec(value).map_or(0, |json| json.len())
}

/// rmcp's trait cannot be an object, so each method that is passed on is named once here. A response that is an
/// enum names the variant that holds its content.
macro_rules! passed_on {
    (
        requests { $($request:ident($params:ty) -> $result:ty $(as $complete:path)?;)* }
        notices { $($notice:ident($($value:ident: $type:ty)?);)* }
    ) => {
        pub(super) trait Existing: Send + Sync {
            fn initialize(&self, params: model::InitializeRequestParams, request: Request) -> Answer<'_, ServerConfig>;
            fn versions(&self) -> Cow<'static, [ProtocolVersion]>;
            fn filter(&self, requested: &SubscriptionFilter) -> Option<SubscriptionFilter>;
            fn listen(&self, subscription: SubscriptionContext) -> Answer<'_, ()>;
            $(fn $request(&self, params: $params, request: Request) -> Answer<'_, $result>;)*
            $(fn $notice(&self, $($value: $type,)? notice: Notice) -> BoxFuture<'_, ()>;)*
        }

        impl<H: ServerHandler> Existing for H {
            fn initialize(&self, params: model::InitializeRequestParams, request: Request) -> Answer<'_, ServerConfig> {
                Box::pin(ServerHandler::initialize(self, params, request))
            }
            fn versions(&self) -> Cow<'static, [ProtocolVersion]> {
                self.supported_protocol_versions()
            }
            fn filter(&self, requested: &SubscriptionFilter) -> Option<SubscriptionFilter> {
                self.accepted_subscription_filter(requested)
            }
            fn listen(&self, subscription: SubscriptionContext) -> Answer<'_, ()> {
                Box::pin(ServerHandler::listen(self, subscription))
            }
            $(fn $request(&self, params: $params, request: Request) -> Answer<'_, $result> {
                Box::pin(ServerHandler::$request(self, params, request))
            })*
            $(fn $notice(&self, $($value: $type,)? notice: Notice) -> BoxFuture<'_, ()> {
                Box::pin(ServerHandler::$notice(self, $($value,)? notice))
            })*
        }

        // The futures are boxed because rmcp copies them several times as it spawns a request's task. With the box in
        // `Throttled::send`, that saves about 5,000 instructions a call.
        impl<C: Send + Sync + 'static> ServerHandler for Server<C> {
            fn get_info(&self) -> ServerConfig {
                self.0.info.clone()
            }
            fn list_tools(&self, page: Page, request: Request) -> impl Future<Output = Result<model::ListToolsResult, ErrorData>> {
                Box::pin(self.list(page, request))
            }
            fn call_tool(&self, params: model::CallToolRequestParams, request: Request) -> impl Future<Output = Result<model::CallToolResponse, ErrorData>> {
                Box::pin(self.call(params, request))
            }
            async fn initialize(&self, params: model::InitializeRequestParams, request: Request) -> Result<ServerConfig, ErrorData> {
                let agreed = self.0.existing.initialize(params, request).await?;
                Ok(self.0.info.clone().with_protocol_version(agreed.protocol_version))
            }
            fn supported_protocol_versions(&self) -> Cow<'static, [ProtocolVersion]> {
                self.0.existing.versions()
            }
            fn accepted_subscription_filter(&self, requested: &SubscriptionFilter) -> Option<SubscriptionFilter> {
                self.0.existing.filter(requested)
            }
            fn listen(&self, subscription: SubscriptionContext) -> impl Future<Output = Result<(), ErrorData>> {
                let (filter, request) = (subscription.requested().clone(), subscription.request_context().clone());
                let answer = |_, _| self.0.existing.listen(subscription);
                Box::pin(self.pass_on("/listen", filter, request, answer, json_bytes))
            }
            $(fn $request(&self, params: $params, request: Request) -> impl Future<Output = Result<$result, ErrorData>> {
                let answer = |params, request| self.0.existing.$request(params, request);
                let measure = |response: &$result| {
                    $(let $complete(response) = response else { return 0 };)?
                    json_bytes(response)
                };
                Box::pin(self.pass_on(concat!("/", stringify!($request)), params, request, answer, measure))
            })*
            $(fn $notice(&self, $($value: $type,)? notice: Notice) -> impl Future<Output = ()> {
                self.0.existing.$notice($($value,)? notice)
            })*
        }
    };
}

passed_on! {
    requests {
        complete(model::CompleteRequestParams) -> model::CompleteResult;
        set_level(model::SetLevelRequestParams) -> ();
        get_prompt(model::GetPromptRequestParams) -> model::GetPromptResponse as model::GetPromptResponse::Complete;
        list_prompts(Page) -> model::ListPromptsResult;
        list_resources(Page) -> model::ListResourcesResult;
        list_resource_templates(Page) -> model::ListResourceTemplatesResult;
        read_resource(model::ReadResourceRequestParams) -> model::ReadResourceResponse as model::ReadResourceResponse::Complete;
        read_resource_directory(model::ReadResourceDirectoryRequestParams) -> model::ReadResourceDirectoryResult;
        subscribe(model::SubscribeRequestParams) -> ();
        unsubscribe(model::UnsubscribeRequestParams) -> ();
        list_skills(Page) -> model::ListSkillsResult;
        get_skill(model::GetSkillRequestParams) -> model::GetSkillResult;
        on_custom_request(model::CustomRequest) -> model::CustomResult;
    }
    notices {
        on_cancelled(params: model::CancelledNotificationParam);
        on_progress(params: model::ProgressNotificationParam);
        on_initialized();
        on_roots_list_changed();
        on_custom_notification(params: model::CustomNotification);
    }
}
