//! Handing request bodies to the providers' SDKs. The tests of the formats and of the runner include this file too.

use tool_core::Provider;

/// Saves a request body for the providers' SDKs to judge, if `TOOL_CORE_JUDGE_OUT` names a folder.
pub fn save_body(provider: Provider, name: &str, body: &str) {
    if let Some(folder) = std::env::var_os("TOOL_CORE_JUDGE_OUT") {
        let folder = std::path::Path::new(&folder).join(provider.as_str());
        std::fs::create_dir_all(&folder).unwrap();
        // A relay's marks for Claude's cache are not in OpenAI's SDK.
        let body = match provider {
            Provider::OpenAiChat => &body.replace(r#","cache_control":{"type":"ephemeral"}"#, ""),
            _ => body,
        };
        std::fs::write(folder.join(format!("{name}.json")), body).unwrap();
    }
}
