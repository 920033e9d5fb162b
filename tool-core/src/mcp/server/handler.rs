//! Answering `tools/list` and `tools/call`.

use std::borrow::Cow;
use std::pin::pin;
use std::sync::Arc;

use rmcp::handler::server::common::reject_cursor;
use rmcp::model::{
    CacheScope, CallToolRequestParams, CallToolResponse, ContentBlock, ListToolsResult,
    PaginatedRequestParams,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer};
use tokio::sync::OwnedSemaphorePermit;
use tokio_util::sync::CancellationToken;

use super::caller::take_extension;
use super::flow::Ticket;
use super::lanes::ToolInfo;
use super::progress::ProgressSender;
use super::schemas::{ResultSchema, describe};
use super::threads::on_thread;
use super::{Caller, ContextSource, Server, numbers, results};
use crate::{Call, Deferred, ErrorKind, Outcome, Registry, ToolError};

/// About what the entry of one tool takes in memory, as a `Value`.
const LISTED_TOOL_BYTES: usize = 16 << 10;

struct Answer {
    outcome: Outcome,
    /// MCP answers such a call with an error of the protocol, and not with a result.
    is_unknown_tool: bool,
    output_schema: Option<ResultSchema>,
    /// The call's room in its lane, which it keeps until there is room for its response.
    slots: Option<OwnedSemaphorePermit>,
}

impl<C: Send + Sync + 'static> Server<C> {
    pub(super) async fn list(
        &self,
        page: Option<PaginatedRequestParams>,
        mut request: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        reject_cursor(page.as_ref())?;
        let is_legacy = is_legacy(&request);
        let ticket = Ticket::take(&mut request);
        let id_bytes = request.id.to_string().len();
        let context = self.context(request).await.map_err(refuse)?;
        let registry = self.registry(&context);
        let tools = registry.tools();
        if let Some(ticket) = ticket {
            ticket
                .reserve_response(id_bytes + tools.len() * LISTED_TOOL_BYTES)
                .await;
        }
        // Tools are found through a conversation, and MCP has none. So the hidden tools are listed, and the search is not.
        let listed = tools.iter().filter(|tool| !tool.is_search());
        let list =
            ListToolsResult::with_all_items(listed.map(|tool| describe(tool, is_legacy)).collect());
        // The list may depend on who asks, so it must not be cached.
        Ok(list.with_ttl_ms(0).with_cache_scope(CacheScope::Private))
    }

    pub(super) async fn call(
        &self,
        params: CallToolRequestParams,
        mut request: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let (call, may_be_rounded) = take_call(params, &mut request)?;
        let ticket = Ticket::take(&mut request);
        let cancellation = request.ct.clone();
        let answer = self.answer(&call, request, ticket.as_ref()).await;
        let answer = answer.unwrap_or_else(|error| Answer {
            is_unknown_tool: error.kind() == ErrorKind::UnknownTool,
            outcome: Outcome::new(&call, Err(error)),
            output_schema: None,
            slots: None,
        });
        if let Some(ticket) = ticket {
            let reserving = ticket.reserve_response(results::memory_for(&answer.outcome));
            if cancellation.run_until_cancelled(reserving).await.is_none() {
                return Err(ErrorData::internal_error(
                    "The request was cancelled.",
                    None,
                ));
            }
        }
        drop(answer.slots);

        let error = answer.outcome.error();
        if answer.is_unknown_tool
            && let Some(error) = error
        {
            return Err(ErrorData::invalid_params(error.message().to_owned(), None));
        }
        let kind = error.map(ToolError::kind);
        let mut result = results::from_outcome(answer.outcome, answer.output_schema);
        if may_be_rounded && kind == Some(ErrorKind::InvalidArguments) {
            let advice = "Only an integer of up to 64 bits, in plain digits, arrives exactly.";
            result.content.push(ContentBlock::text(advice));
        }
        Ok(result.into())
    }

    pub(super) async fn context(
        &self,
        request: RequestContext<RoleServer>,
    ) -> Result<Arc<C>, ToolError> {
        match &self.0.context {
            ContextSource::Fixed(context) => Ok(context.clone()),
            ContextSource::PerRequest(hook) => {
                let cancellation = request.ct.clone();
                let building = cancellation.run_until_cancelled(hook(Caller(request)));
                let context = building.await.ok_or_else(ToolError::unknown_outcome)?;
                context.map(Arc::new).inspect_err(log_hidden_cause)
            }
        }
    }

    fn registry(&self, context: &C) -> Cow<'_, Registry<C>> {
        match &self.0.view {
            Some(view) => Cow::Owned(view(&self.0.registry, context)),
            None => Cow::Borrowed(&self.0.registry),
        }
    }

    async fn answer(
        &self,
        call: &Call,
        request: RequestContext<RoleServer>,
        ticket: Option<&Ticket>,
    ) -> Result<Answer, ToolError> {
        let cancellation = request.ct.clone();
        let is_legacy = is_legacy(&request);
        let progress = ProgressSender::if_asked_for(&request);
        let context = self.context(request).await?;
        let registry = self.registry(&context);
        let tool = registry.find(call.name());
        let info = ToolInfo::of(tool);
        // The client chooses the length of each of these, and they are all kept while the call runs.
        let call_bytes = call.id().len() + call.name().len() + call.arguments().len();
        let token_bytes = progress.as_ref().map_or(0, ProgressSender::token_bytes);
        let slots = self.0.lanes.enter(info, call_bytes + token_bytes).await?;
        if let Some(ticket) = ticket {
            ticket.release_request();
        }

        let job = ServedCall {
            call: call.clone(),
            context: context.clone(),
            cancellation,
            is_idempotent: info.is_idempotent,
            is_blocking: info.is_blocking,
        };
        let outcome = match progress {
            Some(progress) => Box::pin(job.run_with_progress(&registry, progress)).await?,
            None => job.run(&registry).await?,
        };
        if let Some(deferred) = outcome.deferred() {
            self.store(deferred, &context).await?;
        }
        let kind = outcome.error().map(ToolError::kind);
        Ok(Answer {
            outcome,
            is_unknown_tool: tool.is_none() && kind == Some(ErrorKind::UnknownTool),
            output_schema: tool.and_then(|tool| ResultSchema::of(tool, is_legacy)),
            slots: Some(slots),
        })
    }

    async fn store(&self, deferred: &Deferred, context: &C) -> Result<(), ToolError> {
        let Some(store) = &self.0.on_deferred else {
            let advice = "a deferred call was denied, since nothing stores it: set `Server::on_deferred(..)`";
            tracing::warn!(target: "tool_core", tool = deferred.tool(), "{advice}");
            let message = "This call needs an approval, and nobody can give one here.";
            return Err(ToolError::denied(message));
        };
        let Err(cause) = store(deferred, context).await else {
            return Ok(());
        };
        let message = "This call did not run: it could not be put up for approval.";
        let error = ToolError::unavailable(message).with_source(cause);
        log_hidden_cause(&error);
        Err(error)
    }
}

/// One call, with all that it needs to move to another thread.
struct ServedCall<C> {
    call: Call,
    context: Arc<C>,
    cancellation: CancellationToken,
    is_idempotent: bool,
    is_blocking: bool,
}

impl<C: Send + Sync + 'static> ServedCall<C> {
    async fn run_with_progress(
        self,
        registry: &Registry<C>,
        progress: ProgressSender,
    ) -> Result<Outcome, ToolError> {
        let (reporting, reports) = progress.listen_to(registry);
        reports.send_during(self.run(&reporting)).await
    }

    async fn run(self, registry: &Registry<C>) -> Result<Outcome, ToolError> {
        if !self.is_blocking {
            return self.dispatch(registry).await;
        }
        let registry = registry.clone();
        on_thread(Box::pin(async move { self.dispatch(&registry).await })).await?
    }

    async fn dispatch(&self, registry: &Registry<C>) -> Result<Outcome, ToolError> {
        // The client may have given up while the call waited for room.
        if self.cancellation.is_cancelled() {
            return Err(ToolError::unknown_outcome());
        }
        let dispatch = pin!(registry.dispatch_with(&self.context, &self.call));
        if !self.is_idempotent {
            // Dropping the call could stop it between a debit and a credit.
            return Ok(dispatch.await);
        }
        let outcome = self.cancellation.run_until_cancelled(dispatch).await;
        outcome.ok_or_else(ToolError::unknown_outcome)
    }
}

/// Whether the client speaks a revision before 2026-07-28, in which only an object can be a structured result.
fn is_legacy(request: &RequestContext<RoleServer>) -> bool {
    let version = request.protocol_version();
    version.is_none_or(|version| version.has_initialize())
}

/// The call that a request makes, and whether rmcp may have rounded a number in it.
fn take_call(
    params: CallToolRequestParams,
    request: &mut RequestContext<RoleServer>,
) -> Result<(Call, bool), ErrorData> {
    if let Some(as_written) = take_extension::<Call>(request) {
        return Ok((as_written, false));
    }
    let arguments = numbers::to_text(params.arguments.unwrap_or_default())
        .map_err(|_| ErrorData::invalid_params("Unreadable arguments.", None))?;
    let call = Call::new(request.id.to_string(), &params.name, arguments.text);
    Ok((call, arguments.may_be_rounded))
}

#[expect(clippy::needless_pass_by_value, reason = "it is passed to `map_err`")]
pub(super) fn refuse(error: ToolError) -> ErrorData {
    if error.kind() == ErrorKind::Internal {
        ErrorData::internal_error("The request could not be answered.", None)
    } else {
        ErrorData::invalid_request(error.message().to_owned(), None)
    }
}

/// Logs that a hook failed, but not why. The cause can hold credentials, and the application's own hook has seen it.
fn log_hidden_cause(error: &ToolError) {
    if error.source().is_some() {
        tracing::warn!(target: "tool_core", kind = error.kind().as_str(), "a hook of the MCP server failed");
    }
}
