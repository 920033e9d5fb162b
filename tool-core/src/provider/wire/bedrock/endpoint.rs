//! Where Bedrock Converse listens. The URL and the variables are those of botocore.

use crate::provider::Request;
use crate::provider::host::{Cloud, Host};
use crate::provider::wire::common::endpoint::{
    Endpoint, KeyHeader, Route, Variables, host_label, not_served,
};

const NO_REGION: &str = "there is no region for bedrock: set AWS_REGION, or use `Host::aws`";

pub(super) fn find(host: Option<&Host>, variable: Variables) -> Result<Endpoint, String> {
    let region = match host {
        None => variable("AWS_REGION").or_else(|| variable("AWS_DEFAULT_REGION")),
        Some(Host(Cloud::Aws { region })) => Some(region.clone()),
        Some(other) => return not_served(other),
    };
    let base_url = match &region {
        Some(region) => {
            let region = host_label("region", region)?;
            Ok(format!("https://bedrock-runtime.{region}.amazonaws.com"))
        }
        None => Err(NO_REGION),
    };
    Ok(Endpoint {
        base_url,
        base_url_variable: Some("AWS_ENDPOINT_URL_BEDROCK_RUNTIME"),
        version: None,
        path: "model",
        route,
        key_variables: &["AWS_BEARER_TOKEN_BEDROCK"],
        key_header: KeyHeader::Bearer,
        headers: &[],
    })
}

fn route<'a>(request: &'a Request<'_>) -> Route<'a> {
    let operation = if request.is_streamed() {
        "converse-stream"
    } else {
        "converse"
    };
    Route {
        segments: vec![request.model(), operation],
        ..Route::default()
    }
}
