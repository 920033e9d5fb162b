use rig_agent::agent::{DispatchAction, DispatchEvent, OutcomeAction, OutcomeEvent};
use rig_agent::tool::{DynamicTool, ToolExecutionError, ToolResult};
use rig_agent::{AgentBuilder, AgentHook, HookContext};
use rig_core::completion::{CompletionResponse, FinishReason::Length};
use tool_core::{BoxError, Call, Registry};

pub fn add_tools(mut agent: AgentBuilder, registry: &Registry) -> Result<AgentBuilder, BoxError> {
    for tool in registry.tools() {
        let (registry, name) = (registry.clone(), tool.name().to_owned());
        let (key, text) = (tool.name().try_into()?, tool.description());
        agent = agent.dynamic_tool(DynamicTool::new(key, text, tool.schema(), move |json| {
            let (registry, call) = (registry.clone(), Call::new("", &name, json.to_string()));
            Box::pin(async move {
                let outcome = registry.dispatch(&call).await;
                match outcome.error() {
                    None => Ok(outcome.content().into()),
                    Some(_) => Err(ToolExecutionError::other(outcome.content())),
                }
            })
        }));
    }
    Ok(agent.add_hook(HoldBack))
}

struct HoldBack;

#[derive(Clone, PartialEq)]
struct HeldTurn(usize);

impl AgentHook for HoldBack {
    async fn on_outcome(&self, run: &HookContext, event: OutcomeEvent<'_>) -> OutcomeAction {
        let has_failed = event.tool_result().is_some_and(ToolResult::is_error);
        let is_cut = |reply: &CompletionResponse| reply.finish_reason() == Some(Length);
        if event.completion().is_some_and(is_cut) || has_failed {
            run.scratchpad().insert(HeldTurn(event.turn));
        }
        OutcomeAction::Proceed
    }

    async fn on_dispatch(&self, run: &HookContext, event: DispatchEvent<'_>) -> DispatchAction {
        if run.scratchpad().get() == Some(HeldTurn(event.turn)) {
            return DispatchAction::skip("Not run: an earlier call failed, or the reply was cut.");
        }
        DispatchAction::Proceed
    }
}
