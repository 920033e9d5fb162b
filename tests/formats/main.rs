//! Providers' errors and the scripted model. Nothing here uses a network.

mod errors;
mod script;
