//! Providers' errors, the scripted model, and the formats of Bedrock and Gemini Interactions. Nothing here uses a network.

mod bedrock_models;
mod bedrock_replies;
mod bedrock_requests;
mod corpus;
mod errors;
mod event_stream;
mod interactions;
#[path = "../provider/judges.rs"]
mod judges;
mod script;
mod support;
