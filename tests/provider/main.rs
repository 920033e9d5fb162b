//! Replies, streams, histories and requests, for every provider.

mod binding;
mod caching;
mod crossing;
mod histories;
mod hosts;
mod import;
mod judges;
mod live;
mod media;
mod models;
mod open_models;
mod pairs;
mod reasoning;
mod recordings;
mod replies;
mod requests;
mod sending;
mod shapes;
mod stored;
mod streams;
mod support;
mod syntax;
