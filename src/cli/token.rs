//! `ambit token`.

use super::{existing_folder, print};
use crate::http::tokens::{Grant, TokenFile};
use ambit_sandbox::{Access, places, shown_path};
use anyhow::Result;
use clap::{ArgMatches, Command, FromArgMatches, Subcommand};
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(Subcommand)]
enum Action {
    /// Make a token and print it, this once
    Add {
        /// Who it is for. The audit log and the undo history show this name
        name: String,
        /// Let it change files and run tasks. Default: read-only
        #[arg(long)]
        write: bool,
        /// Limit it to this folder; may be repeated. Default: all that the server serves
        #[arg(long, value_name = "DIR")]
        folder: Vec<PathBuf>,
    },
    /// Show each token's name, access, date and folders
    List,
    /// End a token's access, also on running servers
    Revoke { name: String },
}

pub fn command() -> Command {
    Action::augment_subcommands(Command::new("token"))
        .about("Manage the bearer tokens for serve --http")
        .after_help("Examples:\n  ambit token add ci --folder ~/src/app\n  ambit token revoke ci")
        .subcommand_required(true)
        .arg_required_else_help(true)
}

pub fn run(matches: &ArgMatches) -> Result<ExitCode> {
    let file = TokenFile::usual()?;
    match Action::from_arg_matches(matches)? {
        Action::Add { name, write, folder } => {
            // The real place is stored, so that pointing a link elsewhere later does not move the token's access.
            let real = |named: &PathBuf| Ok(places::real_as_far_as_it_exists(&existing_folder(named)?));
            let folders = folder.iter().map(real).collect::<Result<_>>()?;
            let (grant, token) = file.add(&name, write, folders)?;
            print(&format!("{token}\n"))?;
            eprintln!("Added {name}: {} access to {}. The token cannot be shown again.", access(&grant), reach(&grant));
        }
        Action::List => {
            let grants = file.grants()?;
            let width = grants.iter().map(|grant| grant.name.len()).max().unwrap_or_default();
            let row =
                |one: &Grant| format!("{:width$}  {:10}  {}  {}\n", one.name, access(one), one.created, reach(one));
            print(&grants.iter().map(row).collect::<String>())?;
            if grants.is_empty() {
                eprintln!("There are no tokens. Make one: ambit token add NAME");
            }
        }
        Action::Revoke { name } => {
            file.revoke(&name)?;
            eprintln!("Revoked {name}.");
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn access(grant: &Grant) -> &'static str {
    if grant.access() == Access::ReadWrite { "read-write" } else { "read-only" }
}

fn reach(grant: &Grant) -> String {
    let folders: Vec<String> = grant.folders.iter().map(|folder| shown_path(folder)).collect();
    if folders.is_empty() { "all served folders".to_owned() } else { folders.join(", ") }
}
