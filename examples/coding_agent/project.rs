//! The tools. Those that take a path cannot leave the project's folder. A command can, so each needs an approval.

use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;
use std::{fs, io};

use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::Command;
use tool_core::{CallInfo, Tool, ToolError, tool, tools};

const MAX_OUTPUT_BYTES: u64 = 8 << 20;

pub struct Project {
    root: PathBuf,
}

impl Project {
    pub fn open(root: &Path) -> io::Result<Self> {
        let root = root.canonicalize()?;
        Ok(Self { root })
    }

    pub fn contains(&self, canonical: &Path) -> bool {
        canonical.starts_with(&self.root)
    }

    /// Follows `..` and links first. The error is the same for a missing file, so it tells nothing about the outside.
    fn resolve(&self, path: &str) -> Result<PathBuf, ToolError> {
        match self.root.join(path).canonicalize() {
            Ok(path) if self.contains(&path) => Ok(path),
            _ => Err(ToolError::failed(format!("The project has no {path:?}."))),
        }
    }
}

pub fn tools() -> Vec<Tool<Project>> {
    tools![read, grep, edit, run]
}

#[tool(description = "Read a text file of the project.", read_only)]
fn read(#[context] project: &Project, path: &str) -> Result<String, ToolError> {
    Ok(fs::read_to_string(project.resolve(path)?)?)
}

#[tool(
    description = "List the lines in the project that contain a text.",
    read_only
)]
fn grep(
    #[context] project: &Project,
    #[arg(length(min = 1))] text: &str,
) -> Result<String, ToolError> {
    let mut matches = String::new();
    let mut folders = vec![PathBuf::new()];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(project.root.join(&folder))? {
            let entry = entry?;
            let path = folder.join(entry.file_name());
            // A link is neither a folder nor a file here, so none is followed.
            let kind = entry.file_type()?;
            if kind.is_dir() && entry.file_name() != ".git" {
                folders.push(path);
            } else if kind.is_file() {
                let content = fs::read_to_string(entry.path()).unwrap_or_default();
                for (number, line) in (1..).zip(content.lines()) {
                    if line.contains(text) {
                        let _ = writeln!(matches, "{}:{number}: {line}", path.display());
                    }
                }
            }
        }
    }
    Ok(matches)
}

#[tool(
    description = "Replace one piece of text in a file of the project.",
    confirm
)]
fn edit(
    #[context] project: &Project,
    path: &str,
    /// The text to replace. It must stand in the file exactly once.
    old: &str,
    new: &str,
) -> Result<&'static str, ToolError> {
    let path = project.resolve(path)?;
    let content = fs::read_to_string(&path)?;
    let count = content.matches(old).count();
    if count != 1 {
        let message = format!("The old text stands {count} times in the file.");
        return Err(ToolError::failed(message).with_retryable(true));
    }
    fs::write(path, content.replacen(old, new, 1))?;
    Ok("Replaced.")
}

#[tool(
    description = "Run a shell command in the project's folder.",
    confirm,
    timeout = Duration::from_secs(600)
)]
async fn run(
    #[context] project: &Project,
    #[call] call: &CallInfo,
    command: &str,
) -> Result<String, ToolError> {
    let mut child = Command::new("sh")
        .args(["-c", &format!("exec 2>&1\n{command}")])
        .current_dir(&project.root)
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .kill_on_drop(true)
        .spawn()?;
    let stdout = child.stdout.take().expect("it is piped");
    let mut lines = BufReader::new(stdout.take(MAX_OUTPUT_BYTES)).split(b'\n');
    let mut output = String::new();
    while let Some(line) = lines.next_segment().await? {
        let line = String::from_utf8_lossy(&line);
        call.progress(&line);
        let _ = writeln!(output, "{line}");
    }
    // A command that still writes is ended by the closed pipe.
    drop(lines);
    Ok(format!("{output}{}", child.wait().await?))
}
