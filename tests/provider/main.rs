//! Replies, streams, histories and requests, for every provider.

mod histories;
mod import;
mod pairs;
mod recordings;
mod replies;
mod requests;
mod stored;
mod streams;
mod support;
