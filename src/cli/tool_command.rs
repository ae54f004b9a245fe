//! Every tool as a subcommand, derived from its schema.

use super::terminal::Look;
use super::waiting::accompany;
use super::{BAD_USAGE, complain, print, print_styled};
use crate::config::{Config, check_reply_bytes};
use ambit_sandbox::{Access, Interruption, Sandbox, Stop, places, shown_path};
use ambit_tools::{Call, Caller, Declaration, Effect, Outcome, Settings, ToolSet, Workspace, declarations};
use anyhow::{Context, Result, ensure};
use clap::{Arg, ArgAction, ArgMatches, Command, ValueHint, value_parser};
use serde_json::{Map, Value};
use std::io::{IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// The arguments that name paths, which the user thereby allows.
const PATH_ARGUMENTS: &[&str] = &["path", "paths", "source", "destination", "outputPath"];

/// The arguments for which `-` stands for standard input.
const INPUT_ARGUMENTS: &[&str] = &["content", "edits", "paths"];
const LONGEST_INPUT: u64 = 64_000_000;

/// Help for the arguments that a schema leaves bare, since a model needs none and would pay for it.
const USUAL_HELP: &[(&str, &str)] = &[
    ("path", "A file or folder"),
    ("offset", "Skip this many rows, to continue a cut reply"),
    ("includeIgnored", "Also what .gitignore and the built-in rules leave out"),
    ("includeHidden", "Also dotfiles"),
    ("startLine", "The first line, counted from 1"),
    ("endLine", "The last line"),
    ("lineNumbers", "Number the lines"),
    ("sheet", "Only this sheet of a workbook"),
    ("ignoreCase", "Match either letter case"),
    ("wholeWord", "Match only whole words"),
    ("literal", "Take the pattern as plain text"),
    ("multiline", "Let a match span lines"),
    ("overwrite", "Replace what is there"),
    ("append", "Add to the end of the file"),
    ("recursive", "Also what a folder holds"),
    ("source", "The file or folder as it is now"),
    ("content", "The text"),
    ("edits", "JSON, as in [{\"oldText\": \"a\", \"newText\": \"b\"}]"),
    ("staged", "The changes that are staged for the next commit"),
    ("args", "More arguments, if the task allows them"),
    ("dryRun", "Show the diff, and change nothing"),
];

pub fn kebab_case(name: &str) -> String {
    let mut kebab = String::new();
    for character in name.chars() {
        kebab.push_str(if character.is_ascii_uppercase() { "-" } else { "" });
        kebab.push(if character == '_' { '-' } else { character.to_ascii_lowercase() });
    }
    kebab
}

fn properties(tool: &Declaration) -> impl Iterator<Item = (&String, &Value)> {
    tool.input_schema().get("properties").and_then(Value::as_object).into_iter().flatten()
}

/// An argument that is positional also has its flag, under this other id.
fn flag_id(name: &str) -> String {
    format!("--{name}")
}

pub fn command(tool: &'static Declaration) -> Command {
    let name = kebab_case(tool.name);
    let positionals = tool
        .positional
        .iter()
        .filter_map(|wanted| properties(tool).find(|(name, _)| name == wanted))
        .map(|(name, property)| {
            let positional = described(Arg::new(name), name, property)
                .value_name(kebab_case(name).to_uppercase())
                .conflicts_with(flag_id(name));
            if property["type"] == "array" { positional.num_args(1..) } else { positional.allow_negative_numbers(true) }
        });
    let flags = properties(tool).map(|(name, property)| {
        let flag = described(Arg::new(flag_id(name)), name, property)
            .long(kebab_case(name))
            .hide(tool.positional.contains(&name.as_str()));
        let flag = if kebab_case(name) == *name { flag } else { flag.alias(name) };
        match property["type"].as_str() {
            Some("boolean") => {
                flag.num_args(0..=1).require_equals(true).default_missing_value("true").value_name("BOOL")
            }
            Some("integer") => flag.value_name("N"),
            Some("array") => flag.action(ArgAction::Append).allow_hyphen_values(true).value_name("VALUE"),
            _ => flag.allow_hyphen_values(true).value_name("VALUE"),
        }
    });
    let root =
        Arg::new("root").long("root").value_name("DIR").action(ArgAction::Append).value_parser(value_parser!(PathBuf));
    let reply_bytes = Arg::new("reply-bytes")
        .long("reply-bytes")
        .value_name("N")
        .value_parser(|text: &str| check_reply_bytes(text.parse()?));
    Command::new(&name)
        .about(tool.description)
        .aliases(
            tool.aliases
                .iter()
                .chain([&tool.name])
                .flat_map(|alias| [alias.to_string(), kebab_case(alias)])
                .filter(|alias| *alias != name)
                .collect::<std::collections::BTreeSet<_>>(),
        )
        .after_help(format!("Example:\n  ambit {name} {}", tool.example))
        .args(positionals)
        .args(flags)
        .arg(Arg::new("json").long("json").action(ArgAction::SetTrue).help("Print the data as one JSON object"))
        .arg(root.help("Touch only this folder, and start relative paths there"))
        .arg(reply_bytes.help("The most to print before the reply is cut"))
}

fn described(argument: Arg, name: &str, property: &Value) -> Arg {
    let choices = property["enum"]
        .as_array()
        .map(|choices| choices.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(", "));
    let usual = || USUAL_HELP.iter().find(|(known, _)| *known == name).map(|(_, help)| *help);
    let from_input = INPUT_ARGUMENTS.contains(&name).then_some("With -, read from standard input");
    let parts = [choices.as_deref(), property["description"].as_str().or_else(usual), from_input];
    let help: Vec<&str> = parts.into_iter().flatten().map(|part| part.trim_end_matches('.')).collect();
    let argument = argument.help(help.join(". "));
    if PATH_ARGUMENTS.contains(&name) { argument.value_hint(ValueHint::AnyPath) } else { argument }
}

/// All values go in as strings: the dispatcher's coercion gives them their types.
fn arguments(tool: &Declaration, matches: &ArgMatches) -> Map<String, Value> {
    let given = |(name, _): (&String, &Value)| {
        let values = |id: &str| matches.try_get_many::<String>(id).ok().flatten();
        let mut values: Vec<Value> =
            values(name).or_else(|| values(&flag_id(name)))?.map(|value| value.as_str().into()).collect();
        Some((name.clone(), if values.len() == 1 { values.remove(0) } else { values.into() }))
    };
    properties(tool).filter_map(given).collect()
}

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
    let working = std::env::current_dir().context("the working folder is gone")?;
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
