//! `ambit install`, `uninstall` and `doctor`.

mod clients;
mod config_file;
pub mod doctor;
mod handshake;
mod json;
mod toml;

use crate::cli::{complain, existing_folder, print_styled, style, working_folder};
use crate::config::{Config, parse_tool_sets};
use ambit_sandbox::{Policy, client_config, places};
use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ArgMatches, Args, Command, FromArgMatches, ValueHint};
use clients::{CLIENTS, Client};
use config_file::{ConfigFile, ENTRY_NAME, Launch};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

#[derive(Args)]
struct Target {
    /// The assistant's program
    #[arg(ignore_case = true, value_parser = client_parser())]
    client: &'static Client,
    /// Use the working folder's config in place of your own
    #[arg(long)]
    project: bool,
}

#[derive(Args)]
struct Options {
    #[command(flatten)]
    target: Target,
    /// Folders to serve. Default: those in Ambit's config; else for claude-code, codex and gemini whichever project
    /// they are started in, and for the others the working folder
    #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
    folders: Vec<PathBuf>,
    /// Print the entry, and change nothing
    #[arg(long)]
    print: bool,
    /// Offer no tool that changes anything
    #[arg(long)]
    read_only: bool,
    /// Also serve this folder, for reading only
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    read_only_dir: Vec<PathBuf>,
    /// Ask before each change
    #[arg(long)]
    confirm: bool,
    /// Tool sets to offer, as for serve
    #[arg(long, value_name = "SET,…", value_parser = |list: &str| parse_tool_sets(list.split(',')).map(|_| list.to_owned()))]
    tools: Option<String>,
}

fn client_parser() -> impl TypedValueParser<Value = &'static Client> {
    let named = |name: String| CLIENTS.iter().find(|client| client.name.eq_ignore_ascii_case(&name)).ok_or("unknown");
    PossibleValuesParser::new(CLIENTS.iter().map(|client| client.name)).try_map(named)
}

pub fn install_command() -> Command {
    Options::augment_args(Command::new("install")).about("Add Ambit to an assistant's config").after_help(
        "Examples:\n  ambit install claude-code\n  ambit install claude-desktop ~/src/app ~/Documents\n  \
         ambit install cursor --project --read-only\n  ambit install zed ~/notes --print",
    )
}

pub fn uninstall_command() -> Command {
    Target::augment_args(Command::new("uninstall"))
        .about("Take Ambit out of an assistant's config")
        .after_help("Examples:\n  ambit uninstall codex\n  ambit uninstall vscode --project")
}

pub fn install(matches: &ArgMatches, config: &Config) -> Result<ExitCode> {
    let options = Options::from_arg_matches(matches)?;
    let path = options.target.path()?;
    let names_config = matches.contains_id("config");
    report(add_entry(&options, &path, config, names_config))
}

pub fn uninstall(matches: &ArgMatches) -> Result<ExitCode> {
    let target = Target::from_arg_matches(matches)?;
    report(remove_entry(&target, &target.path()?))
}

/// Trouble past the arguments is a failure, not bad usage.
fn report(outcome: Result<String>) -> Result<ExitCode> {
    match outcome {
        Ok(text) => print_styled(&text).map(|()| ExitCode::SUCCESS),
        Err(error) => {
            complain(&format!("error: {error:#}"));
            Ok(ExitCode::FAILURE)
        }
    }
}

impl Target {
    fn path(&self) -> Result<PathBuf> {
        if !self.project {
            return (self.client.user_file)().context("there is no home folder");
        }
        let title = self.client.title;
        let relative = self.client.project_file.with_context(|| format!("{title} has no settings for one project"))?;
        Ok(places::absolute(&working_folder()?.join(relative)))
    }

    fn read(&self, path: &Path) -> Result<ConfigFile> {
        // A project may be a stranger's, and its links must not steer a write.
        let real = places::real_as_far_as_it_exists;
        if self.project && !real(path).starts_with(real(&working_folder()?)) {
            bail!("{} is a link out of the project; nothing was changed", path.display());
        }
        ConfigFile::read(self.client, path).map_err(|error| {
            anyhow!(
                "{error:#}\nhint: {} cannot use it either. Mend it and try again; nothing was changed",
                self.client.title
            )
        })
    }
}

fn add_entry(options: &Options, path: &Path, config: &Config, names_config: bool) -> Result<String> {
    let client = options.target.client;
    let running = client_config::this_program().context("cannot find Ambit's own file")?;
    let lasting = client_config::lasting_place().filter(|_| client_config::is_in_cache(&running));
    let folders = folders_to_name(options, config)?;
    let launch = Launch {
        command: as_argument(lasting.as_ref().unwrap_or(&running))?,
        arguments: serve_arguments(options, &folders, config, names_config)?,
    };
    if options.print {
        let copy = lasting.map(|copy| format!(", and would copy the program to {}", copy.display()));
        complain(&format!("Without --print, Ambit would put this in {}{}", path.display(), copy.unwrap_or_default()));
        return config_file::with_entry(client, "", &launch).map(|entry| style::plain(entry.trim()));
    }

    let file = options.target.read(path)?;
    if file.entry().is_some_and(is_remote) {
        bail!(
            "the entry {ENTRY_NAME} in {} connects to a server over HTTP\nhint: rename it, or remove it with ambit uninstall",
            path.display()
        );
    }
    if let Some(lasting) = &lasting {
        client_config::copy_program(&running, lasting)
            .with_context(|| format!("cannot copy Ambit out of its cache to {}", lasting.display()))?;
    }
    let before = file.entry().and_then(Launch::of);
    let is_current = before.as_ref() == Some(&launch);
    if !is_current {
        file.set_entry(&launch)?;
    }

    let headline = match &before {
        _ if is_current => format!("Ambit is already set up in {}.", client.title),
        Some(_) => format!("Updated Ambit in {}.", client.title),
        None => format!("Added Ambit to {}.", client.title),
    };
    let line_of = |launch: &Launch| format!("{} {}", launch.command, launch.arguments.join(" "));
    let facts = [
        Some(("file", path.display().to_string())),
        Some(("runs", line_of(&launch))),
        before.as_ref().filter(|_| !is_current).map(|before| ("ran before", line_of(before))),
        Some(("serves", served(options, &folders, config))),
    ];
    let rows: Vec<Vec<String>> =
        facts.into_iter().flatten().map(|(name, fact)| vec![format!("  {name}"), fact]).collect();
    let next = format!("{} If it does not show up, run: ambit doctor", client.next_step);
    Ok([style::paint(style::GOOD, &headline), style::table(&rows, |_, _| style::PLAIN), style::plain(&next)].join("\n"))
}

fn is_remote(entry: &serde_json::Value) -> bool {
    ["url", "httpUrl"].iter().any(|key| entry.get(key).is_some())
}

fn has_folders(config: &Config) -> bool {
    !config.folders.is_empty() || !config.read_only_folders.is_empty()
}

/// Empty where the server finds its folders by itself.
fn folders_to_name(options: &Options, config: &Config) -> Result<Vec<PathBuf>> {
    let target = &options.target;
    let finds_its_own = !target.project && (has_folders(config) || target.client.starts_in_project);
    if !options.folders.is_empty() || !options.read_only_dir.is_empty() || finds_its_own {
        return options.folders.iter().map(|folder| lasting_name_of_folder(folder)).collect();
    }
    let working = working_folder()?;
    if Policy::is_too_broad_to_serve(&working) {
        bail!(
            "{} is too much to serve unasked\nhint: name the folders, as in: ambit install {} ~/Documents",
            working.display(),
            target.client.name
        );
    }
    Ok(vec![working])
}

fn lasting_name_of_folder(named: &Path) -> Result<PathBuf> {
    let path = existing_folder(named)?;
    // `app/../notes` would stop working when `app` goes.
    Ok(if path.iter().any(|name| name == "..") { places::real_as_far_as_it_exists(&path) } else { path })
}

fn as_argument(path: &Path) -> Result<String> {
    let text = path.to_str().with_context(|| format!("{} is not valid text, which a config needs", path.display()))?;
    ensure!(!text.contains("${"), "clients would take the ${{…}} in {text} for a variable");
    Ok(text.to_owned())
}

fn serve_arguments(options: &Options, folders: &[PathBuf], config: &Config, names_config: bool) -> Result<Vec<String>> {
    let mut arguments = vec!["serve".to_owned()];
    for folder in folders {
        arguments.push(as_argument(folder)?);
    }
    for folder in &options.read_only_dir {
        arguments.extend(["--read-only-dir".to_owned(), as_argument(&lasting_name_of_folder(folder)?)?]);
    }
    arguments.extend(options.read_only.then(|| "--read-only".to_owned()));
    arguments.extend(options.confirm.then(|| "--confirm".to_owned()));
    arguments.extend(options.tools.iter().flat_map(|sets| ["--tools".to_owned(), sets.clone()]));
    // A config that the server failed to find would take its deny rules with it.
    if let Some(path) = &config.path
        && (names_config || client_config::config_folder_depends_on_shell())
    {
        arguments.extend(["--config".to_owned(), as_argument(path)?]);
    }
    Ok(arguments)
}

fn served(options: &Options, folders: &[PathBuf], config: &Config) -> String {
    let writable = folders.iter().map(|folder| folder.display().to_string());
    let readable = options.read_only_dir.iter().map(|folder| format!("{} (read-only)", folder.display()));
    let named = writable.chain(readable).collect::<Vec<_>>().join(", ");
    match named.as_str() {
        "" if has_folders(config) => "the folders in Ambit's config".to_owned(),
        "" => format!("whichever project {} is started in", options.target.client.title),
        _ => named,
    }
}

fn remove_entry(target: &Target, path: &Path) -> Result<String> {
    let file = target.read(path)?;
    if file.entry().is_none() {
        return Ok(style::plain(&format!("{} has no entry {ENTRY_NAME}; nothing was changed.", path.display())));
    }
    file.remove_entry()?;
    Ok(style::plain(&format!("Removed Ambit from {} ({}).", target.client.title, path.display())))
}
