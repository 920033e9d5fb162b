//! Replies, streams, histories and requests, for every provider.

mod histories;
mod import;
mod live;
mod open_models;
mod pairs;
mod recordings;
mod replies;
mod requests;
mod stored;
mod streams;
mod support;
