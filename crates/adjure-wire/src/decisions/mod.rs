//! OpenAI's Decisions protocol. A server reaches its side through [`Call`](crate::Call).

mod client;
mod input;
mod server;

pub use client::{read_reply, write_request};
pub(crate) use server::{Labels, read_request, write_reply};
