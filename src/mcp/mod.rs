//! The Model Context Protocol, for clients of both eras.

mod approval;
mod resources;
mod server;
mod stdio;
mod subscriptions;
mod tools;
mod work;

pub use server::Server;
pub use stdio::{serve_stdio, wait_for_cancelled_calls};
