//! What depends on a Redis server's settings and life. Each test starts a server of its own.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use tokio::net::TcpStream;
use tokio::process::{Child, Command};
use tokio::time::sleep;
use tool_core::{Claim, OnceStore, RedisStore};

fn free_port() -> u16 {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.local_addr().unwrap().port()
}

/// Starts a server in `folder`. Its `settings` name the `port` that it listens on.
async fn start(folder: &Path, port: u16, settings: &str) -> Child {
    let mut server = Command::new("redis-server");
    server
        .args(["--bind", "127.0.0.1"])
        .args(settings.split(' '));
    let server = server.current_dir(folder).stdout(Stdio::null());
    let mut server = server.kill_on_drop(true).spawn().unwrap();
    while TcpStream::connect(("127.0.0.1", port)).await.is_err() {
        assert!(server.try_wait().unwrap().is_none(), "{settings}");
        sleep(Duration::from_millis(20)).await;
    }
    server
}

#[tokio::test]
#[ignore = "needs the program redis-server"]
async fn a_server_that_would_forget_is_refused_unless_that_is_accepted() {
    for (settings, advice) in [
        ("--appendonly no", "appendonly yes"),
        (
            "--appendonly yes --maxmemory-policy volatile-lru",
            "noeviction",
        ),
    ] {
        let (folder, port) = (tempfile::tempdir().unwrap(), free_port());
        let _server = start(folder.path(), port, &format!("--port {port} {settings}")).await;
        let url = format!("redis://127.0.0.1:{port}");
        let error = RedisStore::connect(&url).await.unwrap_err().to_string();
        assert!(error.contains(advice), "{error}");
        let store = RedisStore::connect_accepting_loss(&url).await.unwrap();
        assert_eq!(store.claim("key").await.unwrap(), Claim::Won);
    }
}

#[tokio::test]
#[ignore = "needs the program redis-server"]
async fn a_receipt_and_a_release_outlast_an_outage() {
    let (folder, port) = (tempfile::tempdir().unwrap(), free_port());
    let settings = format!("--port {port} --appendonly yes --appendfsync always");
    let mut server = start(folder.path(), port, &settings).await;
    let store = RedisStore::connect(&format!("redis://127.0.0.1:{port}"))
        .await
        .unwrap();
    for key in ["paid", "dropped", "freed"] {
        assert_eq!(store.claim(key).await.unwrap(), Claim::Won);
    }

    server.kill().await.unwrap();
    drop(store.finish("dropped", "unknown", None));
    let restart = async {
        sleep(Duration::from_secs(3)).await;
        start(folder.path(), port, &settings).await
    };
    let (finished, released, _server) = tokio::join!(
        store.finish("paid", "receipt", None),
        store.release("freed"),
        restart
    );
    finished.unwrap();
    released.unwrap();
    assert_eq!(
        store.read("paid").await.unwrap(),
        Some(Claim::Finished("receipt".into()))
    );
    assert_eq!(store.read("freed").await.unwrap(), None);
    let dropped = async {
        while store.read("dropped").await.unwrap() == Some(Claim::Pending) {
            sleep(Duration::from_millis(50)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(30), dropped)
        .await
        .unwrap();
}

#[tokio::test]
#[ignore = "needs the programs redis-server and openssl"]
async fn tls_works_with_a_certificate_that_the_system_trusts() {
    // Roots are read from the environment, which a test can set only for a copy of this program.
    if let Ok(url) = std::env::var("TOOL_CORE_TEST_TLS_URL") {
        let store = RedisStore::connect(&url).await.unwrap();
        return assert_eq!(store.claim("key").await.unwrap(), Claim::Won);
    }
    let (folder, port) = (tempfile::tempdir().unwrap(), free_port());
    let request = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=test \
                   -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE";
    let mut openssl = Command::new("openssl");
    let made = openssl
        .args(request.split(' '))
        .current_dir(&folder)
        .output();
    assert!(made.await.unwrap().status.success());
    let settings = format!(
        "--port 0 --tls-port {port} --tls-cert-file cert.pem --tls-key-file key.pem --tls-auth-clients no --appendonly yes"
    );
    let _server = start(folder.path(), port, &settings).await;

    let url = format!("rediss://127.0.0.1:{port}");
    assert!(RedisStore::connect(&url).await.is_err());
    let mut copy = Command::new(std::env::current_exe().unwrap());
    copy.args(["--ignored", "tls_works"]);
    copy.env("TOOL_CORE_TEST_TLS_URL", url);
    copy.env("SSL_CERT_FILE", folder.path().join("cert.pem"));
    let printed = String::from_utf8(copy.output().await.unwrap().stdout).unwrap();
    assert!(printed.contains(" 1 passed"), "{printed}");
}
