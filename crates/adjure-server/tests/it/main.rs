//! The server over real sockets, with a real ledger and a scripted model.

mod access;
mod connections;
mod harness;
mod limits;
mod pages;
mod protocols;
mod records;
mod status;
