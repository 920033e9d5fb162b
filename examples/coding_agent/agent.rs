//! The loop between the person at the terminal and the model.

use std::path::{Path, PathBuf};
use std::pin::pin;
use std::{fs, io};

use tokio::sync::mpsc::UnboundedReceiver;
use tool_core::provider::Progress;
use tool_core::runner::Run;
use tool_core::transport::Transport;
use tool_core::{
    BoxError, Conversation, Decision, Deferred, Ending, Event, Registry, Runner, SqliteStore,
    serde_json,
};

use super::project::{self, Project};

const SYSTEM_PROMPT: &str =
    "You are a coding agent. Look at the project with your tools before you answer.";

pub enum Input {
    Line(String),
    Interrupt,
}

pub type Screen<'a> = dyn Fn(&str) + Sync + 'a;

pub struct Agent {
    runner: Runner<Project>,
    project: Project,
    saved: PathBuf,
}

impl Agent {
    pub fn new(
        transport: impl Transport + 'static,
        model: &str,
        project: Project,
        state: &Path,
    ) -> Result<Self, BoxError> {
        fs::create_dir_all(state)?;
        if project.contains(&state.canonicalize()?) {
            return Err("the model could change a state folder inside the project".into());
        }
        let registry = Registry::with_context(project::tools())?
            .approver_fn(|_, _| Decision::Defer)
            .once_store(SqliteStore::open(state.join("approvals.db"))?);
        Ok(Self {
            runner: Runner::new(transport, model, registry).request(|request| request.stream(true)),
            project,
            saved: state.join("conversation.json"),
        })
    }

    /// Goes on until the input ends, or the user interrupts at a prompt.
    pub async fn chat(
        &self,
        inputs: &mut UnboundedReceiver<Input>,
        screen: &Screen<'_>,
    ) -> Result<(), BoxError> {
        let mut conversation = self.load()?;
        loop {
            let waiting = conversation.waiting().next().cloned();
            screen(&waiting.as_ref().map_or("\n> ".to_owned(), question));
            let Some(Input::Line(line)) = inputs.recv().await else {
                return Ok(());
            };
            if waiting.is_none() {
                conversation.user(&line);
                self.save(&conversation)?;
            }
            let mut run = self.runner.run_with(&self.project, &mut conversation);
            if let Some(call) = &waiting {
                run = run.decide(call, decision(&line));
            }
            let run = run.on_event(|event| show(event, screen));
            self.work(run, inputs, screen).await?;
        }
    }

    /// Steps through a run. After each step it passes on what was typed meanwhile, and saves the conversation.
    async fn work(
        &self,
        mut run: Run<'_, Project>,
        inputs: &mut UnboundedReceiver<Input>,
        screen: &Screen<'_>,
    ) -> io::Result<()> {
        loop {
            let mut typed = Vec::new();
            let stepped = unless_interrupted(run.step(), inputs, &mut typed).await;
            for line in &typed {
                run.conversation_mut().user(line);
            }
            self.save(run.conversation())?;
            match stepped {
                None => screen("\n[stopped]"),
                Some(Err(error)) => screen(&format!("\n[{error}]")),
                Some(Ok(Some(report))) if typed.is_empty() => match report.ending {
                    Ending::Answer(_) | Ending::Approval(_) => {}
                    ending => screen(&format!("\n[{ending}]")),
                },
                Some(Ok(_)) => continue,
            }
            return Ok(());
        }
    }

    fn load(&self) -> io::Result<Conversation> {
        if self.saved.exists() {
            return Ok(serde_json::from_slice(&fs::read(&self.saved)?)?);
        }
        let mut conversation = Conversation::new();
        conversation.system(SYSTEM_PROMPT);
        Ok(conversation)
    }

    /// Renaming is atomic, so a crash cannot leave half a file.
    fn save(&self, conversation: &Conversation) -> io::Result<()> {
        let draft = self.saved.with_extension("new");
        fs::write(&draft, serde_json::to_vec(conversation)?)?;
        fs::rename(draft, &self.saved)
    }
}

/// Awaits `work` and collects the lines that are typed meanwhile. An interrupt drops it, which cancels it.
async fn unless_interrupted<T>(
    work: impl Future<Output = T>,
    inputs: &mut UnboundedReceiver<Input>,
    typed: &mut Vec<String>,
) -> Option<T> {
    let mut work = pin!(work);
    loop {
        tokio::select! {
            biased;
            Some(input) = inputs.recv() => match input {
                Input::Line(line) => typed.push(line),
                Input::Interrupt => return None,
            },
            output = &mut work => return Some(output),
        }
    }
}

fn question(call: &Deferred) -> String {
    let tool = call.tool();
    let arguments = call.arguments();
    format!("\nAllow {tool} {arguments}? Type y, other arguments as JSON, or why not: ")
}

fn decision(answer: &str) -> Decision {
    if answer.trim().eq_ignore_ascii_case("y") {
        return Decision::Allow;
    }
    match serde_json::from_str(answer) {
        Ok(arguments) => Decision::edit(arguments),
        Err(_) => Decision::deny(format!("The user said no: {answer}")),
    }
}

fn show(event: Event<'_>, screen: &Screen<'_>) {
    match event {
        Event::Drafting(Progress::Call { name, .. }) => screen(&format!("\n[{name}] ")),
        // The new text of an edit is shown while the model writes it.
        Event::Text(text)
        | Event::Drafting(Progress::Field {
            pointer: "/new",
            text,
            ..
        }) => screen(text),
        Event::Progress { message, .. } => screen(&format!("\n| {message}")),
        Event::Finished(outcome) => screen(&format!("\n[{}]\n", outcome.status())),
        _ => {}
    }
}
