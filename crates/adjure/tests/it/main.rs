//! Tests of the library as its users call it.

mod back_ends;
mod handoff;
mod learn;
mod pydantic_ai;
mod scripted_server;
mod typed;
