//! What is particular to Redis.

use std::time::Duration;

use redis::AsyncTypedCommands;
use redis::aio::ConnectionManagerConfig;
use tokio::io::{AsyncReadExt, AsyncWriteExt, copy_bidirectional};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::sleep;
use tool_core::{Claim, OnceStore, RedisStore};

use crate::support::redis_url;

#[tokio::test]
#[ignore = "needs a Redis server at TOOL_CORE_REDIS_URL"]
async fn keys_of_the_first_releases_example_are_read_and_written_alike() {
    let client = redis::Client::open(redis_url()).unwrap();
    let mut connection = client.get_connection_manager().await.unwrap();
    let store = RedisStore::new(connection.clone());
    let key = format!("{:064x}", fastrand::u128(..));
    let stored_key = format!("tool-core:once:{key}");

    connection.set(&stored_key, "").await.unwrap();
    assert_eq!(store.claim(&key).await.unwrap(), Claim::Pending);
    connection.set(&stored_key, "finished:paid").await.unwrap();
    assert_eq!(
        store.claim(&key).await.unwrap(),
        Claim::Finished("paid".into())
    );

    store.finish(&key, "refunded", None).await.unwrap();
    assert_eq!(
        connection.get(&stored_key).await.unwrap().unwrap(),
        "finished:refunded"
    );
}

#[tokio::test]
async fn an_error_does_not_show_the_password() {
    let error = RedisStore::connect("redis://:hunter2@127.0.0.1:port")
        .await
        .unwrap_err();
    assert!(!format!("{error} {error:?}").contains("hunter2"));
}

/// Passes bytes both ways until the client sends `key`, and gives the bytes that have it without passing them on.
async fn hold_back(client: &mut TcpStream, server: &mut TcpStream, key: &str) -> Vec<u8> {
    loop {
        let mut request = Vec::with_capacity(4096);
        let mut answer = Vec::new();
        tokio::select! {
            _ = client.read_buf(&mut request) => {}
            _ = server.read_buf(&mut answer) => {}
        }
        if String::from_utf8_lossy(&request).contains(key) {
            return request;
        }
        server.write_all(&request).await.unwrap();
        client.write_all(&answer).await.unwrap();
    }
}

#[tokio::test]
#[ignore = "needs a Redis server at TOOL_CORE_REDIS_URL"]
async fn a_failed_claim_leaves_the_key_free_whenever_it_reaches_the_server() {
    let direct = redis::Client::open(redis_url()).unwrap();
    let address = direct.get_connection_info().addr().to_string();
    for arrives_during_outage in [true, false] {
        let key = format!("{:064x}", fastrand::u128(..));
        let proxy = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let client = redis::Client::open(format!("redis://{}", proxy.local_addr().unwrap()));
        let config = ConnectionManagerConfig::new().set_number_of_retries(0);
        let claiming = async {
            let connection = client
                .unwrap()
                .get_connection_manager_with_config(config)
                .await;
            let store = RedisStore::new(connection.unwrap());
            assert!(store.claim(&key).await.is_err());
            store
        };
        let mut first = TcpStream::connect(&address).await.unwrap();
        let breaking =
            async { hold_back(&mut proxy.accept().await.unwrap().0, &mut first, &key).await };
        let (store, claim) = tokio::join!(claiming, breaking);

        if arrives_during_outage {
            first.write_all(&claim).await.unwrap();
        }
        // The first attempts to connect again get no answer.
        sleep(Duration::from_secs(2)).await;
        let address = address.clone();
        tokio::spawn(async move {
            while let Ok((mut client, _)) = proxy.accept().await {
                let mut server = TcpStream::connect(&address).await.unwrap();
                tokio::spawn(async move { copy_bidirectional(&mut client, &mut server).await });
            }
        });
        sleep(Duration::from_secs(4)).await;
        if !arrives_during_outage {
            first.write_all(&claim).await.unwrap();
            first.read_u8().await.unwrap();
        }
        assert_eq!(store.claim(&key).await.unwrap(), Claim::Won);
    }
}
