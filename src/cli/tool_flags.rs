//! Every tool as a subcommand, with flags derived from its schema.

use crate::config::check_reply_bytes;
use ambit_tools::Declaration;
use clap::{Arg, ArgAction, ArgMatches, Command, ValueHint, value_parser};
use serde_json::{Map, Value};
use std::path::PathBuf;

/// The arguments that name paths, which the user thereby allows.
pub const PATH_ARGUMENTS: &[&str] = &["path", "paths", "source", "destination", "outputPath"];

/// The arguments for which `-` stands for standard input.
pub const INPUT_ARGUMENTS: &[&str] = &["content", "edits", "paths"];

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
pub fn arguments(tool: &Declaration, matches: &ArgMatches) -> Map<String, Value> {
    let given = |(name, _): (&String, &Value)| {
        let values = |id: &str| matches.try_get_many::<String>(id).ok().flatten();
        let mut values: Vec<Value> =
            values(name).or_else(|| values(&flag_id(name)))?.map(|value| value.as_str().into()).collect();
        Some((name.clone(), if values.len() == 1 { values.remove(0) } else { values.into() }))
    };
    properties(tool).filter_map(given).collect()
}
