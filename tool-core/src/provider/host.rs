//! The clouds that serve other companies' formats.

/// A cloud that serves a provider's format at an address of its own, and with its own kind of key.
///
/// Give it to `HttpBuilder::host`, or to [`Request::host`](super::Request::host) if you send requests yourself. The
/// manual's page on hosts says which formats each cloud serves.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Host(pub(crate) Cloud);

/// Recordings store it, so its names may never change.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Cloud {
    Azure { resource: String },
    Vertex { project: String, location: String },
    Aws { region: String },
}

impl Host {
    /// The Azure resource of this name. A request's model is the name of one of its deployments.
    pub fn azure(resource: impl Into<String>) -> Self {
        Self(Cloud::Azure {
            resource: resource.into(),
        })
    }

    /// Vertex AI, for a project and a location such as `global` or `us-east5`.
    pub fn vertex(project: impl Into<String>, location: impl Into<String>) -> Self {
        Self(Cloud::Vertex {
            project: project.into(),
            location: location.into(),
        })
    }

    /// An AWS region, such as `us-east-1`.
    pub fn aws(region: impl Into<String>) -> Self {
        Self(Cloud::Aws {
            region: region.into(),
        })
    }

    /// The service that must have written a signature for this host to take it. Conversations store this.
    pub(crate) fn origin(&self) -> String {
        match &self.0 {
            // Each resource encrypts reasoning with a key of its own (openai/codex#3573).
            Cloud::Azure { resource } => format!("azure:{}", resource.to_ascii_lowercase()),
            _ => self.cloud_name().to_owned(),
        }
    }

    /// The name of the constructor. Conversations store it, so it may never change.
    pub(crate) fn cloud_name(&self) -> &'static str {
        match self.0 {
            Cloud::Azure { .. } => "azure",
            Cloud::Vertex { .. } => "vertex",
            Cloud::Aws { .. } => "aws",
        }
    }
}
