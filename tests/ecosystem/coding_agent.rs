//! The coding agent, with a scripted model and a user who answers what the screen shows.

#[path = "../../examples/coding_agent/agent.rs"]
mod agent;
#[path = "../../examples/coding_agent/project.rs"]
mod project;

use std::collections::VecDeque;
use std::fs;
use std::path::Path;
use std::sync::{Arc, Mutex};

use agent::Input::{self, Interrupt};
use tool_core::{Provider, Script};

fn line(text: &str) -> Input {
    Input::Line(text.to_owned())
}

/// Starts the agent, gives each input once its cue is on the screen, and returns all that was shown.
async fn session(folder: &Path, script: &Arc<Script>, cues: Vec<(&str, Input)>) -> String {
    let project = project::Project::open(&folder.join("project")).unwrap();
    let agent =
        agent::Agent::new(script.clone(), "a-model", project, &folder.join("state")).unwrap();
    let (keyboard, mut inputs) = tokio::sync::mpsc::unbounded_channel();
    let cues = Mutex::new(VecDeque::from(cues));
    let shown = Mutex::new(String::new());
    let screen = |text: &str| {
        *shown.lock().unwrap() += text;
        let mut cues = cues.lock().unwrap();
        if cues.front().is_some_and(|(cue, _)| text.contains(cue)) {
            keyboard.send(cues.pop_front().unwrap().1).unwrap();
        }
    };
    let chat = agent.chat(&mut inputs, &screen);
    let ended = tokio::time::timeout(std::time::Duration::from_secs(60), chat).await;
    assert!(matches!(ended, Ok(Ok(()))), "{ended:?} after {shown:?}");
    shown.into_inner().unwrap()
}

fn folder() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir_all(folder.path().join("project/src")).unwrap();
    fs::write(folder.path().join("project/src/a.txt"), "Helo\n").unwrap();
    fs::write(folder.path().join("secret.txt"), "Helo SECRET").unwrap();
    folder
}

fn last_request(script: &Script) -> String {
    script.requests().last().unwrap().to_string()
}

#[tokio::test]
async fn an_edit_is_previewed_and_approved_with_changes_after_a_restart() {
    let folder = folder();
    let script = Script::new(Provider::OpenAiChat)
        .calls(&[
            ("grep", r#"{"text":"Helo"}"#),
            ("read", r#"{"path":"../secret.txt"}"#),
        ])
        .call(
            "edit",
            r#"{"path":"src/a.txt","old":"Helo","new":"Hello\nthere"}"#,
        )
        .text("Fixed.");
    let script = Arc::new(script);

    let cues = vec![("> ", line("Fix the typo.")), ("Allow edit", Interrupt)];
    let shown = session(folder.path(), &script, cues).await;
    assert!(shown.contains("[edit] Hello\nthere"), "{shown}");
    assert!(last_request(&script).contains("src/a.txt:1: Helo"));
    assert!(!last_request(&script).contains("SECRET"));

    let changed = line(r#"{"path":"src/a.txt","old":"Helo","new":"Hello"}"#);
    let shown = session(
        folder.path(),
        &script,
        vec![("Allow edit", changed), ("> ", Interrupt)],
    )
    .await;
    assert!(shown.contains("Fixed."), "{shown}");
    let content = fs::read_to_string(folder.path().join("project/src/a.txt"));
    assert_eq!(content.unwrap(), "Hello\n");
}

#[cfg(unix)]
#[tokio::test]
async fn a_command_shows_live_output_and_can_be_stopped_and_typed_over() {
    let folder = folder();
    let script = Script::new(Provider::OpenAiChat)
        .call("run", r#"{"command":"echo one; echo two; exec sleep 600"}"#)
        .text("I will use the quick tests.");
    let script = Arc::new(script);

    let cues = vec![
        ("> ", line("Run the tests.")),
        ("Allow run", line("y")),
        ("| one", line("Those are slow.")),
        ("| two", Interrupt),
        ("> ", Interrupt),
    ];
    assert!(
        session(folder.path(), &script, cues)
            .await
            .contains("[stopped]")
    );

    session(
        folder.path(),
        &script,
        vec![("> ", line("Go on.")), ("> ", Interrupt)],
    )
    .await;
    let sent = last_request(&script);
    let positions = ["Run the tests.", "interrupted", "Those are slow.", "Go on."]
        .map(|text| sent.find(text).unwrap());
    assert!(positions.is_sorted(), "{sent}");
}
