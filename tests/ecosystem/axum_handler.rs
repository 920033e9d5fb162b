//! Each request's user decides what is offered and what a tool sees.

#[path = "../../examples/axum_server.rs"]
#[expect(dead_code, reason = "its `main`")]
mod example;

use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

/// The response's body, or its status if that is not 200.
async fn request(route: &str, token: &str, body: &str) -> Result<Value, u16> {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let mut stream = TcpStream::connect(listener.local_addr().unwrap())
        .await
        .unwrap();
    tokio::spawn(axum::serve(listener, example::router().unwrap()).into_future());
    let request = format!(
        "{route} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nAuthorization: Bearer {token}\r\n\
         Content-Type: application/json\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    );
    stream.write_all(request.as_bytes()).await.unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).await.unwrap();
    match response[9..12].parse().unwrap() {
        200 => Ok(serde_json::from_str(response.split_once("\r\n\r\n").unwrap().1).unwrap()),
        status => Err(status),
    }
}

async fn call(token: &str, name: &str, arguments: &str) -> String {
    let body = json!({ "id": "call_1", "name": name, "arguments": arguments }).to_string();
    request("POST /calls", token, &body).await.unwrap()[0]["content"]
        .as_str()
        .unwrap()
        .to_owned()
}

#[tokio::test]
async fn the_user_comes_from_the_request_alone() {
    assert_eq!(
        call("customer", "my_orders", "{}").await,
        r#"["A17","B42"]"#
    );
    assert_eq!(call("staff", "my_orders", "{}").await, r#"["C03"]"#);
    assert!(
        call("customer", "my_orders", r#"{"user":{"id":2}}"#)
            .await
            .contains("invalid_arguments")
    );
    assert_eq!(request("GET /tools", "nobody", "").await, Err(401));
}

#[tokio::test]
async fn a_tool_that_is_not_offered_does_not_run() {
    for (token, offered, answer) in [
        ("customer", 1, "unknown_tool"),
        ("staff", 2, "User 2 cancelled A17."),
    ] {
        assert_eq!(
            request("GET /tools", token, "")
                .await
                .unwrap()
                .as_array()
                .unwrap()
                .len(),
            offered
        );
        assert!(
            call(token, "cancel_order", r#"{"order_id":"A17"}"#)
                .await
                .contains(answer)
        );
    }
}
