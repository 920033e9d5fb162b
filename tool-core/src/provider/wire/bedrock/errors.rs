//! How Bedrock reports failures, as pydantic-ai's `_model_errors.py` reads them.

use crate::provider::wire::common::errors::{Cause, ErrorShapes, Failure};

pub(super) const ERRORS: ErrorShapes = ErrorShapes {
    cause,
    server_faults: &[
        "internalserver",
        "modelstreamerror",
        "modeltimeout",
        "serviceunavailable",
    ],
    retry_after: |_| None,
    code_header: Some("x-amzn-errortype"),
    choice_names: &["toolchoice"],
};

fn cause(failure: &Failure<'_>) -> Option<Cause> {
    // Nova fails so when it writes a call badly (AWS's page on troubleshooting Nova's tool calls).
    if failure.says(&["invalid sequence as part of tooluse"]) {
        Some(Cause::BadCall)
    } else if failure.has_code(&["ServiceQuotaExceededException"]) {
        Some(Cause::Exhausted)
    } else if failure.has_code(&["ThrottlingException", "ModelNotReadyException"]) {
        Some(Cause::Busy)
    } else {
        None
    }
}
