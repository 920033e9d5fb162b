//! What the transport takes from the environment. Each test sets its variables in a process of its own.

use std::env;
use std::process::Command;

use tool_core::provider::Host;
use tool_core::{Http, Provider, reqwest};

use crate::server::{KEY, Response, Server, fail};

const CHILD: &str = "TOOL_CORE_TEST_CHILD";

/// Each provider, and the variable of its key.
const KEYS: [(Provider, &str); 7] = [
    (Provider::OpenAiChat, "OPENAI_API_KEY"),
    (Provider::OpenAiResponses, "OPENAI_API_KEY"),
    (Provider::Anthropic, "ANTHROPIC_API_KEY"),
    (Provider::Mistral, "MISTRAL_API_KEY"),
    (Provider::Gemini, "GEMINI_API_KEY"),
    (Provider::GeminiInteractions, "GOOGLE_API_KEY"),
    (Provider::Bedrock, "AWS_BEARER_TOKEN_BEDROCK"),
];

/// Whether this is a process of the test's own, with only these variables. If not, it runs the test in one.
pub async fn is_in_process(variables: &[(&str, &str)]) -> bool {
    if env::var_os(CHILD).is_some() {
        return true;
    }
    let test = std::thread::current().name().unwrap().to_owned();
    let mut child = Command::new(env::current_exe().unwrap());
    child.args(["--exact", &test]).env_clear().env(CHILD, "1");
    child.envs(variables.iter().copied());
    // Windows opens no socket without this.
    child.envs(env::vars_os().filter(|(name, _)| name.eq_ignore_ascii_case("SystemRoot")));

    let waiting = tokio::task::spawn_blocking(move || child.output());
    let output = waiting.await.unwrap().unwrap();
    let output = String::from_utf8_lossy(&output.stdout);
    assert!(output.contains("1 passed"), "{output}");
    false
}

fn every_key() -> Vec<(&'static str, &'static str)> {
    KEYS.iter().map(|(_, variable)| (*variable, KEY)).collect()
}

async fn refusing() -> Server {
    Server::start([Response::error(401, "Who are you?")]).await
}

#[tokio::test]
async fn default_urls_are_the_providers_own() {
    if !is_in_process(&[("AWS_DEFAULT_REGION", "eu-west-1")]).await {
        return;
    }
    let urls = [
        "https://api.openai.com/v1",
        "https://api.openai.com/v1",
        "https://api.anthropic.com/v1",
        "https://api.mistral.ai/v1",
        "https://generativelanguage.googleapis.com/v1beta",
        "https://generativelanguage.googleapis.com/v1beta",
        "https://bedrock-runtime.eu-west-1.amazonaws.com/",
    ];
    for ((provider, _), url) in KEYS.into_iter().zip(urls) {
        let http = Http::builder(provider).key(KEY).build().unwrap();
        assert_eq!(http.base_url(), url);
    }
}

#[tokio::test]
async fn a_missing_key_names_its_variable() {
    if !is_in_process(&[("MISTRAL_API_KEY", " "), ("AWS_REGION", "us-east-1")]).await {
        return;
    }
    assert_eq!(KEYS.len(), Provider::ALL.len());
    for (provider, variable) in KEYS {
        let error = Http::new(provider).unwrap_err().to_string();
        assert!(error.contains(variable), "{error}");
    }
}

#[tokio::test]
async fn a_host_takes_its_own_key_and_not_the_providers() {
    let variables = [
        ("OPENAI_API_KEY", KEY),
        ("ANTHROPIC_API_KEY", KEY),
        ("AWS_BEARER_TOKEN_BEDROCK", KEY),
    ];
    if !is_in_process(&variables).await {
        return;
    }
    // Building sends nothing, and succeeds only where the key is meant for the address.
    let build = |provider, host| Http::builder(provider).host(host).build();
    Http::new(Provider::OpenAiChat).unwrap();
    build(Provider::Bedrock, Host::aws("us-east-1")).unwrap();

    let error = build(Provider::OpenAiChat, Host::azure("shop")).unwrap_err();
    assert!(error.message().contains("AZURE_OPENAI_API_KEY"), "{error}");
    let error = build(Provider::Anthropic, Host::vertex("shop", "global")).unwrap_err();
    assert!(error.message().contains("`.prepare(..)`"), "{error}");
}

#[tokio::test]
async fn a_missing_region_is_named() {
    if !is_in_process(&every_key()).await {
        return;
    }
    let error = Http::new(Provider::Bedrock).unwrap_err().to_string();
    assert!(error.contains("AWS_REGION"), "{error}");
}

#[tokio::test]
async fn the_environments_key_goes_to_no_other_host_and_the_refusal_says_so() {
    if !is_in_process(&every_key()).await {
        return;
    }
    for (provider, variable) in KEYS {
        let server = refusing().await;
        let http = Http::builder(provider).base_url(server.url());
        let error = fail(http).await.to_string();
        assert!(error.contains(variable), "{error}");
        assert!(error.contains("`.key(..)`"), "{error}");
        assert!(!server.only_request().head.contains(KEY));
    }
}

#[tokio::test]
async fn a_base_url_in_the_environment_gets_the_key_beside_it() {
    let server = refusing().await;
    let url = server.url();
    let origin = url.trim_end_matches("/v1");
    let variables = [
        ("OPENAI_API_KEY", "openai-key\r\n"),
        ("OPENAI_BASE_URL", &url),
        ("ANTHROPIC_API_KEY", "anthropic-key"),
        ("ANTHROPIC_BASE_URL", origin),
        ("GEMINI_API_KEY", "gemini-key"),
        ("GOOGLE_GEMINI_BASE_URL", &format!("{url}/")),
        ("AWS_BEARER_TOKEN_BEDROCK", "bedrock-key"),
        ("AWS_ENDPOINT_URL_BEDROCK_RUNTIME", origin),
    ];
    let expected = [
        (
            Provider::OpenAiChat,
            "/v1/chat/completions",
            "authorization",
            "Bearer openai-key",
        ),
        (
            Provider::Anthropic,
            "/v1/messages",
            "x-api-key",
            "anthropic-key",
        ),
        (
            Provider::Gemini,
            "/v1/models/m:generateContent",
            "x-goog-api-key",
            "gemini-key",
        ),
        (
            Provider::Bedrock,
            "/model/m/converse",
            "authorization",
            "Bearer bedrock-key",
        ),
    ];
    if is_in_process(&variables).await {
        for (provider, ..) in expected {
            let base_url = Http::new(provider).unwrap().base_url().to_owned();
            assert!(base_url.starts_with("http://127.0.0.1:"), "{base_url}");
            fail(Http::builder(provider)).await;
        }
        return;
    }
    let received = server.received();
    assert_eq!(received.len(), expected.len());
    for (request, (_, target, header, key)) in received.iter().zip(expected) {
        assert_eq!(request.target(), target);
        assert_eq!(request.header(header), Some(key));
    }
}

#[tokio::test]
async fn the_variables_key_stays_below_the_variables_path() {
    let server = refusing().await;
    let ours = format!("{}/ours", server.url());
    if is_in_process(&[("OPENAI_API_KEY", KEY), ("OPENAI_BASE_URL", &ours)]).await {
        let ours = env::var("OPENAI_BASE_URL").unwrap();
        for url in [format!("{ours}/"), ours.replace("ours", "theirs")] {
            fail(Http::builder(Provider::OpenAiChat).base_url(url)).await;
        }
        return;
    }
    let received = server.received();
    assert!(received[0].head.contains(KEY));
    assert!(!received[1].head.contains(KEY));
}

#[tokio::test]
async fn the_environments_key_is_not_sent_in_the_clear() {
    let server = refusing().await;
    let url = server.url().replace("127.0.0.1", "relay.test");
    if is_in_process(&[("ANTHROPIC_API_KEY", KEY), ("ANTHROPIC_BASE_URL", &url)]).await {
        // The name looks like another machine's, and this client resolves it to the test's server.
        let client = reqwest::Client::builder().resolve("relay.test", ([127, 0, 0, 1], 0).into());
        let error = fail(Http::builder(Provider::Anthropic).client(client)).await;
        let error = error.to_string();
        assert!(
            error.contains("ANTHROPIC_API_KEY is not sent unencrypted"),
            "{error}"
        );
        return;
    }
    assert!(!server.only_request().head.contains(KEY));
}

#[tokio::test]
async fn the_environments_key_does_not_follow_prepare_to_another_origin() {
    let first = refusing().await;
    let url = first.url();
    if !is_in_process(&[("OPENAI_API_KEY", KEY), ("OPENAI_BASE_URL", &url)]).await {
        return assert_eq!(first.received(), []);
    }
    let other = refusing().await;
    let port = other.port;
    let http = Http::builder(Provider::OpenAiChat).prepare(move |request| {
        assert!(request.headers().contains_key("authorization"));
        request.url_mut().set_port(Some(port)).unwrap();
        Box::pin(async { Ok(()) })
    });
    fail(http).await;
    assert_eq!(other.only_request().header("authorization"), None);
}

#[tokio::test]
async fn no_proxy_sees_a_request_for_loopback() {
    let proxy = Server::start([Response::error(400, "The proxy saw it.")]).await;
    let url = proxy.url();
    if !is_in_process(&[
        ("http_proxy", &url),
        ("HTTP_PROXY", &url),
        ("ALL_PROXY", &url),
    ])
    .await
    {
        return assert_eq!(proxy.received(), []);
    }
    let server = refusing().await;
    let http = || server.client(Provider::OpenAiChat);
    fail(http()).await;
    fail(http().client(reqwest::Client::builder())).await;
    assert_eq!(server.received().len(), 2);
}

#[tokio::test]
async fn a_machine_without_ca_certificates_has_a_transport() {
    let empty = tempfile::tempdir().unwrap();
    let empty = empty.path().to_str().unwrap();
    if !is_in_process(&[("SSL_CERT_DIR", empty)]).await {
        return;
    }
    if cfg!(target_os = "linux") {
        assert!(reqwest::Client::builder().build().is_err());
    }
    Http::builder(Provider::Anthropic).key(KEY).build().unwrap();

    let server = refusing().await;
    let http = || server.client(Provider::OpenAiChat);
    fail(http()).await;
    fail(http().client(reqwest::Client::builder())).await;
    assert_eq!(server.received().len(), 2);
}
