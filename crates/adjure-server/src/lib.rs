//! Adjure's HTTP server: the two public protocols, decisions, records and the review pages.
//!
//! Fill in a [`Config`], [`bind`](Server::bind) a [`Server`], and [`run`](Server::run) it until a
//! future of your choice ends. The handlers are thin: the work is done by the `adjure` crate.

mod access;
mod app;
mod connection;
mod error;
mod keys;
mod models;
mod observe;
mod pages;
mod payload;
mod routes;
mod server;

pub use app::{App, Config, DEFAULT_MAX_BODY_BYTES};
pub use connection::Patience;
pub use error::{ApiError, StartError};
pub use keys::{Key, Keys, KeysError, Permission, Role};
pub use server::Server;
