use super::facts::Facts;
use super::imports::{Hub, ImportGraph};
use super::layout::FolderFacts;
use super::tree::ProjectTree;
use super::{abridged, labelled};
use crate::context::Context;
use crate::failure::Result;
use crate::git::{Activity, activity};
use crate::registry::{Tool, ToolSet};
use crate::reply::{Reply, joined};
use crate::search::Skipped;
use ambit_manifests::{Command, Problem};
use ambit_text::{counted, one_line};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const HUBS_SHOWN: usize = 8;
const FOLDERS_SHOWN: usize = 25;

pub struct AnalyzeProject;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    path: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Output {
    path: String,
    #[serde(flatten)]
    facts: Facts,
    most_imported: Vec<Hub>,
    git: Option<Activity>,
    problems: Vec<Problem>,
    skipped: Skipped,
}

impl Tool for AnalyzeProject {
    const NAME: &'static str = "analyze_project";
    const SET: ToolSet = ToolSet::Project;
    const DESCRIPTION: &'static str = "Start here. A project's purpose, languages, frameworks, layout, entry points, build and test commands, core files and docs.";
    const EXAMPLE: &'static str = "~/src/app";
    type Input = Input;
    type Output = Output;

    fn run(context: &Context, input: Input) -> Result<Output> {
        let (tree, _) = ProjectTree::around(context, input.path.as_deref())?;
        let mut facts = Facts::gather(context, &tree)?;
        let graph = ImportGraph::of(&tree, &facts.survey.packages);
        let mut most_imported = graph.hubs(&tree, HUBS_SHOWN);
        let mut problems = std::mem::take(&mut facts.survey.problems);
        problems.extend(graph.problems);
        let Facts { layout, members, entry_points, guides, .. } = &mut facts;
        (layout.iter_mut().map(|folder| &mut folder.path))
            .chain(members.iter_mut().map(|member| &mut member.path))
            .chain(entry_points.iter_mut().filter(|entry| entry.is_file).map(|entry| &mut entry.target))
            .chain(guides.readme.iter_mut().chain(&mut guides.license_file).chain(&mut guides.docs))
            .chain(guides.agent_instructions.iter_mut().chain(&mut guides.continuous_integration))
            .chain(most_imported.iter_mut().map(|hub| &mut hub.path))
            .chain(problems.iter_mut().map(|problem| &mut problem.path))
            .for_each(|path| *path = tree.shown(path));
        let skipped = tree.skipped();
        Ok(Output {
            path: tree.start.shown(),
            facts,
            most_imported,
            git: activity(context, &tree.start),
            problems,
            skipped,
        })
    }
}

/// A title with its rows indented below it, or nothing.
fn block(title: &str, rows: impl IntoIterator<Item = String>) -> String {
    let rows = joined("\n  ", rows);
    if rows.is_empty() { rows } else { format!("{title}:\n  {rows}") }
}

fn folder_row(folder: &FolderFacts) -> String {
    let head = joined(" ", [&folder.path, &folder.files.to_string(), folder.language.unwrap_or_default()]);
    let head = joined(", source in ", [Some(head), folder.within.clone()].into_iter().flatten());
    let subfolders = folder.subfolders.iter().map(|(name, files)| format!("{name} {files}"));
    let more = (folder.more_subfolders > 0).then(|| format!("{} more", folder.more_subfolders));
    joined(": ", [head, joined(", ", subfolders.chain(more))])
}

fn command_row(commands: &[Command]) -> String {
    let described = commands.iter().map(|command| {
        let runs = command.runs.as_ref().map(|runs| format!(" (runs {})", one_line(runs, 70)));
        format!("`{}`{}", command.line, runs.unwrap_or_default())
    });
    labelled(commands[0].purpose.label(), joined(", ", described))
}

fn git_row(git: &Activity) -> String {
    let busiest = joined(", ", git.busiest.iter().map(|file| format!("{} {}", file.path, file.commits)));
    let busiest = labelled(&format!("changed most in the last {}", counted(git.commits, "commit")), busiest);
    joined("; ", [labelled("Branch", one_line(&git.branch, 100)), busiest])
}

impl Reply for Output {
    fn render(&self) -> String {
        let Self { facts, .. } = self;
        let guides = &facts.guides;
        let title = joined(" ", [&facts.name].into_iter().chain(&facts.version));
        // The README mostly repeats a description that is a whole sentence.
        let is_terse = facts.description.as_ref().is_some_and(|description| description.len() < 40);
        let languages =
            facts.languages.iter().map(|language| format!("{} {:.0}%", language.name, language.share.max(1.0)));
        let size = format!(
            "{}, {} of code outside tests and examples",
            counted(facts.files, "file"),
            counted(facts.code_lines, "line")
        );
        let frameworks = |are_tools: bool| {
            let chosen = facts.frameworks.iter().filter(|framework| framework.is_tool == are_tools);
            joined(
                ", ",
                chosen.map(|it| {
                    one_line(
                        &joined(" ", [it.name].into_iter().chain(it.version.as_deref().filter(|_| !are_tools))),
                        60,
                    )
                }),
            )
        };
        let more_folders = facts
            .layout
            .len()
            .checked_sub(FOLDERS_SHOWN)
            .filter(|more| *more > 0)
            .map(|more| format!("and {more} more"));
        let members = facts.members.iter().map(|member| match member.path.trim_end_matches('/').rsplit('/').next() {
            Some(folder) if member.name.rsplit(['/', ':', '.']).next() == Some(folder) => member.path.clone(),
            _ => format!("{} ({})", member.path, member.name),
        });
        let entry_points = facts.entry_points.iter().map(|entry| match &entry.command {
            Some(command) => format!("{} (command {command})", entry.target),
            None => entry.target.clone(),
        });
        let hubs = self
            .most_imported
            .iter()
            .map(|hub| joined(": ", [format!("{} {}", hub.path, hub.importers), hub.symbols.join(", ")]));
        let or_none = |text: String| if text.is_empty() { "none".to_owned() } else { text };
        let commands_title =
            if self.path == "." { "Commands".to_owned() } else { format!("Commands, in {}", self.path) };
        joined(
            "\n",
            [
                joined(": ", [&title, facts.purpose().unwrap_or_default()]),
                labelled("The README says", facts.introduction.as_deref().filter(|_| is_terse).unwrap_or_default()),
                joined(": ", [size, abridged(languages, 6)]),
                joined(
                    "; ",
                    [
                        labelled("Requires", facts.requires.join(", ")),
                        labelled(
                            "License",
                            facts.license.as_deref().or(guides.license_file.as_deref()).unwrap_or_default(),
                        ),
                    ],
                ),
                labelled("Built on", frameworks(false)),
                labelled("Tools", frameworks(true)),
                block(&commands_title, facts.commands.chunk_by(|a, b| a.purpose == b.purpose).map(command_row)),
                labelled("Entry points", joined(", ", entry_points)),
                block("Layout (files)", facts.layout.iter().take(FOLDERS_SHOWN).map(folder_row).chain(more_folders)),
                labelled("Packages", abridged(members, 12)),
                block("Most imported (importers outside tests: most used names)", hubs),
                self.git.as_ref().map(git_row).unwrap_or_default(),
                labelled("Docs", or_none(abridged(guides.readme.iter().chain(&guides.docs), 10))),
                labelled("Agent instructions", or_none(abridged(&guides.agent_instructions, 8))),
                labelled("CI", guides.continuous_integration.join(", ")),
                labelled(
                    "Manifests that could not be read",
                    abridged(self.problems.iter().map(|it| one_line(&it.to_string(), 200)), 3),
                ),
                self.skipped.sentence("Not looked at"),
            ],
        )
    }
}
