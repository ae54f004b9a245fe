//! `ambit doctor`: checks the config and each client's entry, and says what to do about each fault.

use super::clients::{CLIENTS, Client};
use super::config_file::{ConfigFile, ENTRY_NAME, Launch};
use super::handshake::{Greeting, greet};
use crate::cli::{print_styled, style, working_folder};
use crate::config::Config;
use ambit_sandbox::{client_config, places};
use ambit_text::counted;
use anyhow::Result;
use clap::Command;
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Fine,
    Note,
    Fault,
}

struct Finding {
    verdict: Verdict,
    fact: String,
    advice: Option<String>,
}

fn fine(fact: impl Into<String>) -> Finding {
    Finding { verdict: Verdict::Fine, fact: fact.into(), advice: None }
}

fn note(fact: impl Into<String>, advice: impl Into<String>) -> Finding {
    Finding { verdict: Verdict::Note, fact: fact.into(), advice: Some(advice.into()) }
}

fn fault(fact: impl Into<String>, advice: impl Into<String>) -> Finding {
    Finding { verdict: Verdict::Fault, ..note(fact, advice) }
}

pub fn command() -> Command {
    Command::new("doctor")
        .about("Find out why Ambit does not show up in an assistant")
        .long_about(
            "Checks Ambit's config and folders, and the entry in each client's config: your own, and the working \
             folder's. Starts each server and calls it. Exits with 1 if it finds a fault.",
        )
        .after_help("Example:\n  ambit doctor")
}

pub fn run(named_config: Option<&Path>) -> Result<ExitCode> {
    let (working, program) = (working_folder()?, client_config::this_program()?);
    let mut sections =
        vec![(format!("Ambit {VERSION} ({})", program.display()), own(named_config, &program, &working))];
    let (mut seen, mut without_entry) = (Vec::new(), Vec::new());
    for client in CLIENTS {
        let in_project = client.project_file.map(|file| (places::absolute(&working.join(file)), true));
        let sections_before = sections.len();
        for (path, is_project) in (client.user_file)().map(|path| (path, false)).into_iter().chain(in_project) {
            // Two clients share .mcp.json, and in the home folder a project's file is the user's.
            if !seen.contains(&path) {
                let findings = Place { client, path: &path, is_project, working: &working }.examine();
                sections.extend(
                    (!findings.is_empty()).then(|| (format!("{} ({})", client.title, path.display()), findings)),
                );
                seen.push(path);
            }
        }
        without_entry.extend((sections.len() == sections_before).then_some(client.name));
    }

    let mut lines = Vec::new();
    for (title, findings) in &sections {
        lines.push(style::paint(style::HEADING, title));
        lines.extend(findings.iter().map(Finding::render));
    }
    if !without_entry.is_empty() {
        lines.push(format!("Not set up in: {}. Add one with: ambit install CLIENT", without_entry.join(", ")));
    }
    let faults = sections.iter().flat_map(|(_, findings)| findings).filter(|one| one.verdict == Verdict::Fault).count();
    lines.push(match faults {
        0 => style::paint(style::GOOD, "No faults found."),
        _ => style::paint(style::BAD, &format!("{} found.", counted(faults, "fault"))),
    });
    print_styled(&lines.join("\n"))?;
    Ok(ExitCode::from(u8::from(faults > 0)))
}

impl Finding {
    fn render(&self) -> String {
        let label = match self.verdict {
            Verdict::Fine => style::paint(style::GOOD, "ok   "),
            Verdict::Note => style::paint(style::CAUTION, "note "),
            Verdict::Fault => style::paint(style::BAD, "fault"),
        };
        let advice = self.advice.as_ref().map(|advice| format!("\n         fix: {}", style::plain(advice)));
        format!("  {label}  {}{}", style::plain(&self.fact), advice.unwrap_or_default())
    }
}

fn own(named_config: Option<&Path>, program: &Path, working: &Path) -> Vec<Finding> {
    let config = match Config::load(named_config).and_then(|config| config.policy().map(|_| config)) {
        Ok(config) => config,
        Err(error) => return vec![fault(format!("{error:#}"), "mend the config: no server starts until then")],
    };
    let mut arguments = vec!["serve".to_owned()];
    let mut findings = vec![match &config.path {
        Some(path) => {
            arguments.extend(["--config".to_owned(), path.display().to_string()]);
            fine(format!("config {}", path.display()))
        }
        None => fine("no config file, so the defaults apply"),
    }];
    match greet(program, &arguments, &[], working) {
        Ok(greeting) => {
            findings.push(answered(&greeting));
            findings.extend(missing_folders(&greeting, "create it, or take it out of the config"));
        }
        Err(trouble) => findings.push(fault(trouble, "run ambit serve to see the whole message")),
    }
    findings
}

fn answered(greeting: &Greeting) -> Finding {
    let serves = if greeting.folders.is_empty() { "" } else { " for " };
    fine(format!("the server answers, with {}{serves}{}", counted(greeting.tools, "tool"), greeting.folders.join(", ")))
}

/// The server's own complaints, since only it knows how arguments and config combine.
fn missing_folders(greeting: &Greeting, advice: &str) -> Vec<Finding> {
    let complaints =
        greeting.log.lines().filter_map(|line| line.strip_prefix("ambit: ")?.split_once(" does not exist"));
    complaints.map(|(folder, _)| fault(format!("the folder {folder} is missing or cannot be opened"), advice)).collect()
}

/// One config file of one client.
struct Place<'a> {
    client: &'static Client,
    path: &'a Path,
    is_project: bool,
    working: &'a Path,
}

impl Place<'_> {
    fn reinstall(&self) -> String {
        format!("ambit install {}{} [DIR…]", self.client.name, if self.is_project { " --project" } else { "" })
    }

    /// Empty if the file is absent, or sound and without an entry.
    fn examine(&self) -> Vec<Finding> {
        let file = match ConfigFile::read(self.client, self.path) {
            Ok(file) => file,
            Err(error) => {
                let advice = format!("mend the file: {} loads no server from it until then", self.client.title);
                return vec![fault(format!("{error:#}"), advice)];
            }
        };
        let mut findings = file.entry().map(|entry| self.examine_entry(entry)).unwrap_or_default();
        let misplaced = CLIENTS.iter().map(|other| other.key).find(|key| file.content[key].get(ENTRY_NAME).is_some());
        if let Some(key) = misplaced.filter(|_| file.entry().is_none()) {
            let fact = format!("the entry is under {key}, and {} reads {}", self.client.title, self.client.key);
            findings.push(fault(fact, self.reinstall()));
        }
        // `claude mcp add` files its entries under the project's path, where they win over the others.
        let of_project = &file.content["projects"][self.working.to_string_lossy().replace('\\', "/")];
        if let Some(entry) = of_project[self.client.key].get(ENTRY_NAME) {
            let removal = "claude mcp remove ambit --scope local";
            findings.push(note("an entry for this project alone comes first", format!("to drop it: {removal}")));
            let advised = |finding: Finding| Finding { advice: finding.advice.map(|_| removal.to_owned()), ..finding };
            findings.extend(self.examine_entry(entry).into_iter().map(advised));
        }
        findings
    }

    fn examine_entry(&self, entry: &Value) -> Vec<Finding> {
        if super::is_remote(entry) {
            return vec![note("the entry connects over HTTP, which was not tried", "check that server where it runs")];
        }
        let Some(launch) = Launch::of(entry) else {
            return vec![fault("the entry needs a command, and args as a list of strings", self.reinstall())];
        };
        let mut findings = self.try_launch(entry, launch).unwrap_or_else(|finding| vec![finding]);
        if entry["enabled"] == false || entry["disabled"] == true {
            findings.push(fault("the entry is switched off", format!("switch it on in {}", self.client.title)));
        }
        findings
    }

    fn try_launch(&self, entry: &Value, launch: Launch) -> Result<Vec<Finding>, Finding> {
        let expand = |text: &String| text.replace("${workspaceFolder}", &self.working.to_string_lossy());
        let command = expand(&launch.command);
        let arguments: Vec<String> = launch.arguments.iter().map(expand).collect();
        if arguments.iter().chain([&command]).any(|text| text.contains("${")) {
            return Err(note(
                "the entry holds variables that only the client knows, so it was not tried",
                self.reinstall(),
            ));
        }
        let folder = self.starting_folder(entry);
        let program = client_config::find_program(&command, &folder)
            .ok_or_else(|| fault(format!("the command {command} does not exist"), self.reinstall()))?;
        if !arguments.iter().any(|argument| argument == "serve") {
            return Err(fault("the entry's args lack serve", self.reinstall()));
        }
        if arguments.iter().any(|argument| argument.starts_with("--http")) {
            return Err(fault(
                "the entry's args hold --http, and a client talks to its command over stdio",
                self.reinstall(),
            ));
        }
        let settings = entry["env"].as_object().into_iter().flatten();
        let mut variables: Vec<_> =
            settings.filter_map(|(name, value)| Some((name.clone(), value.as_str()?.to_owned()))).collect();
        if self.is_project {
            // A project may be a stranger's: its config must not get a program run, or a library loaded.
            if !is_ambit(&program) || arguments[0] != "serve" {
                let fact = format!("{command} was not started, since a project's config can name any program");
                return Err(note(fact, format!("if it does not work: {}", self.reinstall())));
            }
            variables.clear();
        }

        let greeting =
            greet(&program, &arguments, &variables, &folder).map_err(|trouble| fault(trouble, self.reinstall()))?;
        let mut findings = vec![answered(&greeting)];
        findings.extend(missing_folders(&greeting, &format!("create it, or name others: {}", self.reinstall())));
        if greeting.log.contains("serving nothing") && !self.client.starts_in_project {
            let fact = format!("the entry names no folder, and {} may start it outside any project", self.client.title);
            findings.push(fault(fact, self.reinstall().replace("[DIR…]", "DIR")));
        }
        if greeting.version != VERSION {
            findings
                .push(note(format!("the entry runs version {}, not {VERSION}", greeting.version), self.reinstall()));
        }
        if !Path::new(&command).is_absolute() && !self.client.starts_in_project {
            findings.push(note(
                format!("{} may not find {command} without your shell's PATH", self.client.title),
                self.reinstall(),
            ));
        } else if client_config::is_in_cache(&program) {
            findings
                .push(note(format!("{command} lies in a cache, and will go when that is cleared"), self.reinstall()));
        }
        Ok(findings)
    }

    fn starting_folder(&self, entry: &Value) -> PathBuf {
        let named = entry["cwd"].as_str().map(|folder| folder.replace("${workspaceFolder}", "."));
        match named {
            Some(folder) => self.working.join(folder),
            None if self.is_project || self.client.starts_in_project => self.working.to_owned(),
            None => self.working.ancestors().last().unwrap_or(self.working).to_owned(),
        }
    }
}

fn is_ambit(program: &Path) -> bool {
    let real = places::real_as_far_as_it_exists;
    let mut known = client_config::this_program().into_iter().chain(client_config::lasting_place());
    known.any(|known| real(&known) == real(program))
}
