//! Runs a tool's subcommand, and prints the reply.

use super::terminal::Look;
use super::tool_flags::{INPUT_ARGUMENTS, PATH_ARGUMENTS, arguments, kebab_case};
use super::waiting::accompany;
use super::{BAD_USAGE, complain, print, print_styled, working_folder};
use crate::config::Config;
use ambit_sandbox::{Access, Interruption, Sandbox, Stop, places, shown_path};
use ambit_tools::{Call, Caller, Effect, Outcome, Settings, ToolSet, Workspace, declarations};
use anyhow::{Context, Result, ensure};
use clap::ArgMatches;
use serde_json::{Map, Value};
use std::io::{IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

const LONGEST_INPUT: u64 = 64_000_000;

/// Puts standard input in place of a `-`: text as it is, and paths one to a line.
fn fill_from_input(arguments: &mut Map<String, Value>) -> Result<()> {
    let mut wanting =
        arguments.iter_mut().filter(|(name, value)| INPUT_ARGUMENTS.contains(&name.as_str()) && **value == "-");
    let Some((name, value)) = wanting.next() else { return Ok(()) };
    let mut bytes = Vec::new();
    std::io::stdin().take(LONGEST_INPUT + 1).read_to_end(&mut bytes).context("cannot read standard input")?;
    ensure!(
        bytes.len() as u64 <= LONGEST_INPUT,
        "standard input is longer than the limit of {} MB",
        LONGEST_INPUT / 1_000_000
    );
    *value = match name.as_str() {
        "content" => {
            String::from_utf8(bytes).context("standard input is not UTF-8 text; copy-file copies any file")?.into()
        }
        "paths" => ambit_text::decode(&bytes).text.lines().filter(|line| !line.is_empty()).collect(),
        _ => serde_json::from_str(&ambit_text::decode(&bytes).text).context("standard input is not JSON")?,
    };
    Ok(())
}

/// The working folder, and the folder of each path that the user names outside it.
fn folders_for(arguments: &mut Map<String, Value>) -> Result<Vec<PathBuf>> {
    let working = working_folder()?;
    let mut folders = vec![working.clone()];
    let values =
        arguments.iter_mut().filter(|(name, _)| PATH_ARGUMENTS.contains(&name.as_str())).map(|(_, value)| value);
    let named =
        values.flat_map(|value| if let Value::Array(items) = value { items.iter_mut().collect() } else { vec![value] });
    for value in named {
        let Some(path) = value.as_str().filter(|text| !text.is_empty()).map(|text| places::absolute(Path::new(text)))
        else {
            continue;
        };
        let real = places::real_as_far_as_it_exists(&path);
        if !real.starts_with(&working) {
            // The folder of the name, for moving or deleting it, and the folder of what the name leads to.
            let beside = places::real_as_far_as_it_exists(path.parent().unwrap_or(&path));
            let wanted = [places::nearest_folder(&real), places::nearest_folder(&beside)];
            folders.extend(wanted.into_iter().filter(|folder| !folder.starts_with(&working)));
            *value = shown_path(&path.file_name().map_or(real, |name| beside.join(name))).into();
        }
    }
    Ok(folders)
}

pub fn run(name: &str, matches: &ArgMatches, config: Config) -> Result<ExitCode> {
    let tool = declarations().iter().find(|tool| kebab_case(tool.name) == name).context("no such tool")?;
    let mut arguments = arguments(tool, matches);
    fill_from_input(&mut arguments)?;
    let folders = match matches.get_many::<PathBuf>("root") {
        Some(roots) => roots.cloned().collect(),
        None => folders_for(&mut arguments)?,
    };
    let folders = config.keep_read_only(folders.into_iter().map(|folder| (folder, Access::ReadWrite)).collect());
    let caller = Caller::new(None, Sandbox::new(folders, config.policy()?), config.read_only);
    let from_config = config.settings();
    let reply_bytes = matches.get_one("reply-bytes").copied().unwrap_or(from_config.reply_bytes);
    // Whoever types the command has chosen the tool and agreed to the change.
    let workspace =
        Workspace::new(Settings { tool_sets: ToolSet::ALL.into(), confirm: false, reply_bytes, ..from_config });

    let wants_json = matches.get_flag("json");
    let look = std::io::stdout().is_terminal().then(|| Look::of(tool.name));
    let wants_data = wants_json || look.is_some_and(Look::needs_data);
    // A call that only reads can simply die at Ctrl-C. Any other must first end its children or finish its write.
    let interruption = (tool.effect != Effect::Reads).then(Interruption::hold_back).transpose()?;
    let stop = Stop::default();
    let outcome = accompany(&stop, interruption.as_ref(), |on_progress| {
        let (caller, stop) = (&caller, stop.clone());
        workspace.call(Call { tool: tool.name, arguments, caller, stop, wants_data, approved: None, on_progress })
    });
    let shown = show(&outcome, wants_json, look);
    interruption.into_iter().for_each(Interruption::let_through);
    shown.map(|()| ExitCode::from(if outcome.is_bad_usage { BAD_USAGE } else { u8::from(outcome.is_error) }))
}

fn show(Outcome { text, data, is_failure, .. }: &Outcome, wants_json: bool, look: Option<Look>) -> Result<()> {
    let data = data.as_ref().unwrap_or(&Value::Null);
    match look {
        Some(_) if wants_json => print_styled(&ambit_text::terminal_safe(&format!("{data:#}"))),
        None if wants_json => print(&format!("{data}\n")),
        _ if *is_failure => {
            complain(text);
            Ok(())
        }
        Some(look) => print_styled(&look.draw(text, data)),
        None => print(&format!("{text}{}", if text.ends_with('\n') { "" } else { "\n" })),
    }
}
