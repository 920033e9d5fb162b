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
    if failure.has_code(&["ServiceQuotaExceededException"]) {
        Some(Cause::Exhausted)
    } else if failure.has_code(&["ThrottlingException", "ModelNotReadyException"]) {
        Some(Cause::Busy)
    } else {
        None
    }
}
