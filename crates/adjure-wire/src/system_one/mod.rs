//! The System One protocol. A server reaches its side through [`Call`](crate::Call).

mod client;
mod server;

pub use client::{Dialect, read_reply, write_request};
pub(crate) use server::{read_request, write_reply};

use adjure_core::{Content, Kind};

/// Every description in a question's criteria.
fn descriptions(kind: &mut Kind) -> Vec<&mut Content> {
    match kind {
        Kind::Noul { yes, no } => yes.iter_mut().chain(no).collect(),
        Kind::Choice(options) => options.values_mut().flatten().collect(),
        Kind::Score(levels) => levels.iter_mut().collect(),
        Kind::Text => Vec::new(),
    }
}
