//! The command line.

mod help;
mod serve;
pub mod style;
mod terminal;
mod token;
mod tool_command;
mod tool_flags;
mod waiting;

use crate::config::Config;
use crate::install;
use ambit_sandbox::places;
use ambit_tools::declarations;
use anyhow::{Context, Result, ensure};
use clap::{Arg, ArgMatches, Command, value_parser};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

pub use tool_flags::kebab_case;

const BAD_USAGE: u8 = 2;

/// Building every tool's arguments takes time that `serve` and a single tool need not spend.
fn command(only: Option<&str>) -> Command {
    let config = Arg::new("config").long("config").value_name("FILE").value_parser(value_parser!(PathBuf)).global(true);
    let own = [
        install::install_command(),
        install::uninstall_command(),
        install::doctor::command(),
        serve::command().after_help(help::SERVE_EXAMPLES),
        token::command(),
        help::completions_command(),
        help::man_command(),
        Command::new("worker").hide(true),
        Command::new("reference").hide(true),
    ];
    let names_own = own.iter().any(|command| Some(command.get_name()) == only);
    let named = declarations().iter().find(|tool| Some(kebab_case(tool.name).as_str()) == only);
    let tools = declarations().iter().filter(|tool| !names_own && named.is_none_or(|named| named.name == tool.name));
    Command::new("ambit")
        .version(env!("CARGO_PKG_VERSION"))
        .about(env!("CARGO_PKG_DESCRIPTION"))
        .subcommand_required(true)
        .arg_required_else_help(true)
        .max_term_width(120)
        .after_help(help::EXAMPLES)
        .arg(config.help("Read this config in place of the usual one").display_order(900))
        .subcommands(own)
        .subcommands(tools.map(tool_flags::command))
}

pub fn run() -> ExitCode {
    let first = std::env::args_os().nth(1);
    let first = first.as_ref().and_then(|first| first.to_str());
    let asks_for_overview = first.is_none_or(|first| ["-h", "--help", "help"].contains(&first));
    let matches =
        if asks_for_overview { help::with_grouped_overview(command(None)) } else { command(first) }.get_matches();
    let Some((name, matches)) = matches.subcommand() else { return ExitCode::from(BAD_USAGE) };
    run_subcommand(name, matches).unwrap_or_else(|error| {
        complain(&format!("error: {error:#}"));
        ExitCode::from(BAD_USAGE)
    })
}

fn run_subcommand(name: &str, matches: &ArgMatches) -> Result<ExitCode> {
    let named_config = matches.get_one::<PathBuf>("config").map(PathBuf::as_path);
    let config = || Config::load(named_config);
    match name {
        "install" => install::install(matches, &config()?),
        "uninstall" => install::uninstall(matches),
        "doctor" => install::doctor::run(named_config),
        "completions" => help::print_completions(matches, &command(None)).map(|()| ExitCode::SUCCESS),
        "man" => help::print_man_page(&command(None)).map(|()| ExitCode::SUCCESS),
        "serve" => serve::run(matches, config()?),
        "token" => token::run(matches),
        "worker" => Ok(ambit_tools::run_worker()),
        "reference" => print(&crate::reference::page()).map(|()| ExitCode::SUCCESS),
        tool => tool_command::run(tool, matches, config()?),
    }
}

pub fn working_folder() -> Result<PathBuf> {
    std::env::current_dir().context("the working folder is gone")
}

/// A folder that the user named, made absolute.
pub fn existing_folder(named: &Path) -> Result<PathBuf> {
    let path = places::absolute(named);
    ensure!(places::is_folder(&path), "{} does not exist or is not a folder", path.display());
    Ok(path)
}

fn print(text: &str) -> Result<()> {
    write_all(std::io::stdout().lock(), text)
}

/// Lines made with [`style`]. Their colours are dropped in a pipe and under `NO_COLOR`.
pub fn print_styled(lines: &str) -> Result<()> {
    write_all(anstream::stdout().lock(), &format!("{}\n", lines.strip_suffix('\n').unwrap_or(lines)))
}

/// A reader that has seen enough, as `head` has, is no error.
fn write_all(mut output: impl Write, text: &str) -> Result<()> {
    match output.write_all(text.as_bytes()).and_then(|()| output.flush()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// Writes to stderr, with `error:` and `hint:` picked out.
pub fn complain(text: &str) {
    let line = |line: &str| {
        let labels = [("error:", style::BAD.bold()), ("hint:", style::ACCENT.bold())];
        let labelled = |(label, look)| Some(style::paint(look, label) + &style::plain(line.strip_prefix(label)?));
        labels.into_iter().find_map(labelled).unwrap_or_else(|| style::plain(line)) + "\n"
    };
    let _ = write_all(anstream::stderr().lock(), &ambit_text::redact(text).lines().map(line).collect::<String>());
}
