//! Tests of the real binary. They are one program, since each would otherwise link everything again.
#![cfg(unix)]
#![allow(clippy::disallowed_methods)]

mod arguments;
mod calls;
mod changes;
mod code;
mod command_line;
mod documents;
mod git;
mod http;
mod index;
mod install;
mod leaks;
mod listing;
mod paths;
mod project;
mod protocol;
mod reading;
mod resources;
mod search;
mod support;
mod tasks;
mod terminal;
