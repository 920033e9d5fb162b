//! A child process that dies, and is started again.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use tempfile::TempDir;
use tokio::process::Command;
use tool_core::mcp::Import;
use tool_core::{ErrorKind, Registry};

use crate::import::{call, entry, kind};
use crate::spawn::server;

/// Each start adds its process id to a file. `pid` answers with that id, and `crash` notes its run and is killed.
const SERVER: &str = r#"
    echo $$ >>"$STARTS"
    [ ! -e broken ] || exit 1
    [ ! -e slow ] || sleep 1.5
    echo started >&2
    answer() { printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$1"; }
    while read -r line; do
        id=${line#*'"id":'}
        id=${id%%,*}
        case $line in
            *'"initialize"'*) answer "$HELLO" ;;
            *tools/list*) answer "$LIST" ;;
            *'"crash"'*) echo ran >>crashes; kill -9 $$ ;;
            *tools/call*) answer '{"content":[{"type":"text","text":"'$$'"}]}' ;;
        esac
    done"#;

/// The processes that one command has started.
pub struct Starts(TempDir);

impl Starts {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn file(&self) -> PathBuf {
        self.0.path().join("starts")
    }

    pub fn count(&self) -> usize {
        self.read("starts").lines().count()
    }

    /// Blocks until the process is dead, so that the runtime has no chance to notice.
    pub fn kill_last(&self) {
        // A zombie that is marked `l` still has threads.
        let script = r#"kill -9 "$0"; while ps -o stat= -p "$0" | grep -q -e '^ *[^Z ]' -e l; do sleep 0.01; done"#;
        let mut command = std::process::Command::new("sh");
        command.args(["-c", script, &self.last()]);
        assert!(command.status().unwrap().success());
    }

    fn last(&self) -> String {
        self.read("starts").lines().last().unwrap().to_owned()
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn command(&self) -> Command {
        let mut command = server(SERVER, &[entry("pid"), entry("crash")]);
        command.current_dir(&self.0).env("STARTS", self.file());
        command.stderr(fs::File::create(self.0.path().join("log")).unwrap());
        command
    }

    async fn import(&self, import: Import) -> Registry {
        let mut command = self.command();
        let import = import.start_with_initialize();
        let importing = tokio::spawn(async move { import.spawn(&mut command).await });
        Registry::new(importing.await.unwrap().unwrap().tools).unwrap()
    }
}

#[tokio::test]
async fn a_call_that_was_under_way_is_not_repeated_and_the_next_one_has_a_new_child() {
    let starts = Starts::new();
    let registry = starts.import(Import::new()).await;
    let lost = call(&registry, "crash").await;
    assert_eq!(kind(&lost), Some(ErrorKind::Interrupted));
    assert!(!lost.error().unwrap().retryable());
    assert_eq!(starts.count(), 1);

    assert_eq!(call(&registry, "pid").await.content(), starts.last());
    assert_eq!(starts.read("crashes"), "ran\n");
    assert_eq!(starts.read("log"), "started\nstarted\n");
}

#[tokio::test]
async fn calls_that_find_the_child_dead_share_one_new_one() {
    let starts = Starts::new();
    let registry = starts.import(Import::new()).await;
    for count in 2..8 {
        starts.kill_last();
        let pid = || call(&registry, "pid");
        let outcomes: [_; 3] = tokio::join!(pid(), pid(), pid()).into();
        for outcome in outcomes {
            assert_eq!(outcome.content(), starts.last());
        }
        assert_eq!(starts.count(), count);
    }
}

#[tokio::test]
async fn the_pause_grows_while_it_keeps_dying() {
    let starts = Starts::new();
    let registry = starts.import(Import::new()).await;
    let broken = starts.0.path().join("broken");
    fs::write(&broken, "").unwrap();
    starts.kill_last();
    for (count, pause) in (2..).zip([0, 200, 450, 950]) {
        let began = Instant::now();
        let (one, other) = tokio::join!(call(&registry, "pid"), call(&registry, "pid"));
        assert_eq!(
            [kind(&one), kind(&other)],
            [Some(ErrorKind::Unavailable); 2]
        );
        assert!(began.elapsed() >= Duration::from_millis(pause / 2));
        assert_eq!(starts.count(), count);
    }

    fs::remove_file(broken).unwrap();
    let refused = call(&registry, "pid").await;
    let delay = refused.error().unwrap().retry_after().unwrap();
    assert!(delay >= Duration::from_secs(1) && starts.count() == 5);
    tokio::time::sleep(delay).await;
    assert_eq!(call(&registry, "pid").await.content(), starts.last());
}

#[tokio::test]
async fn a_call_that_gives_up_on_a_slow_start_did_not_run() {
    let starts = Starts::new();
    let import = Import::new().timeout(Duration::from_millis(2800));
    let registry = starts.import(import).await;
    fs::write(starts.0.path().join("slow"), "").unwrap();
    starts.kill_last();
    let early = call(&registry, "pid").await;
    assert_eq!(kind(&early), Some(ErrorKind::Unavailable));
    assert_eq!(call(&registry, "pid").await.content(), starts.last());
    assert_eq!(starts.count(), 2);
}

#[tokio::test]
async fn a_command_can_be_used_again() {
    let starts = Starts::new();
    let mut command = starts.command();
    for count in [1, 2] {
        let import = Import::new().start_with_initialize();
        let imported = import.spawn::<()>(&mut command).await.unwrap();
        assert_eq!((imported.tools.len(), starts.count()), (2, count));
    }
}
