//! What is particular to Redis.

use redis::AsyncTypedCommands;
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
