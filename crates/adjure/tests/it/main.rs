//! Tests of the library as its users call it.

mod back_ends;
mod handoff;
mod scripted_server;
