//! The real binary, over real sockets on loopback.
//!
//! With `TEST_POSTGRES_URL` set, every server keeps its library in PostgreSQL. The ignored tests need more than
//! Rust; `docs/development.md` says how to run them.
#![cfg(unix)]
#![allow(clippy::unwrap_used)]

mod access;
mod animations;
mod command_line;
mod creatures;
mod isolated;
mod output;
mod samples;
mod stop;
mod storage;
mod streams;
mod support;
