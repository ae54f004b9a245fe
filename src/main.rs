//! The `ambit` binary: transports, the command line and the config. Tool logic lives in `ambit-tools`.

mod cli;
mod config;
mod http;
mod install;
mod mcp;
mod reference;
mod settings_text;

fn main() -> std::process::ExitCode {
    ambit_sandbox::tune_allocator();
    cli::run()
}
