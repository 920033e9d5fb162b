//! From an entry in a server's list to a [`Tool`].

use std::sync::Arc;

use serde_json::Value;

use super::connection::Connection;
use super::names::Namer;
use super::{Import, listing};
use crate::dispatch::{Handler, Method};
use crate::schema::Model;
use crate::{DefinitionError, Tool};

pub(super) struct Definer<'a> {
    pub(super) import: &'a Import,
    pub(super) connection: Arc<Connection>,
    pub(super) namer: Namer<'a>,
}

impl<'a> Definer<'a> {
    pub(super) fn define<C>(&mut self, entry: &'a Value) -> Result<Tool<C>, DefinitionError> {
        let Some(remote) = entry["name"].as_str() else {
            return Err(DefinitionError::new("", "the server gave it no name"));
        };
        let Some(name) = self.namer.name(remote) else {
            return Err(DefinitionError::new(remote, "the server lists it twice"));
        };
        let Some(schema) = entry.get("inputSchema") else {
            return Err(DefinitionError::new(remote, "it has no input schema"));
        };
        if listing::needs_tasks(entry) {
            let message = "it runs only as an MCP task, and tasks are not supported";
            return Err(DefinitionError::new(remote, message));
        }

        // A description is optional in MCP, so a title or the name stands in for it.
        let title = text(&entry["title"]).or(text(&entry["annotations"]["title"]));
        let description = text(&entry["description"])
            .or(title)
            .or(text(&entry["name"]));
        let description = description.unwrap_or(&name);
        let model = Model::from_imported(schema);
        let mut tool = Tool::from_model(&name, description, model, self.handler(remote));
        tool.check()?;
        if let Some(title) = title {
            tool = tool.titled(title);
        }
        // Even a call with side effects has a deadline, since a silent server must not hold up the application for good.
        let tool = tool.timeout(self.import.timeout);
        if self.import.trusts_hints {
            Ok(with_hints(tool, &entry["annotations"]))
        } else {
            Ok(tool)
        }
    }

    fn handler<C>(&self, remote: &str) -> Handler<C> {
        let target = Arc::new(RemoteTool {
            connection: self.connection.clone(),
            name: remote.to_owned(),
        });
        Handler::plain(Method(target, |target, arguments, launch| {
            let arguments = arguments.to_value();
            launch.with(move |invocation, ()| {
                let RemoteTool { connection, name } = target;
                Some(Box::pin(connection.call(
                    name,
                    arguments,
                    invocation.info(),
                )))
            })
        }))
    }
}

struct RemoteTool {
    connection: Arc<Connection>,
    name: String,
}

fn text(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.trim().is_empty())
}

/// In MCP's `ToolAnnotations`, `destructiveHint` is true by default, and the other two are false.
fn with_hints<C>(mut tool: Tool<C>, hints: &Value) -> Tool<C> {
    if hints["readOnlyHint"] == true {
        return tool.read_only();
    }
    if hints["destructiveHint"] == false {
        tool = tool.destructive(false);
    } else {
        tool = tool.confirm();
    }
    if hints["idempotentHint"] == true {
        tool = tool.idempotent();
    }
    tool
}
