//! How to set up, build, test and run a project. Each command rests on a file that the project has.

mod managers;
mod runners;

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::Serialize;

use crate::files::{Files, ReadText};
use crate::model::Package;
use crate::paths::{below, inside, join};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Purpose {
    /// Fetches dependencies or configures the build.
    Setup,
    Build,
    Install,
    Run,
    Test,
    Lint,
}

impl Purpose {
    pub fn label(self) -> &'static str {
        match self {
            Self::Setup => "setup",
            Self::Build => "build",
            Self::Install => "install",
            Self::Run => "run",
            Self::Test => "test",
            Self::Lint => "lint",
        }
    }
}

/// What scripts and targets for each purpose are usually called, likeliest first.
const TASK_NAMES: [(Purpose, &[&str]); 5] = [
    (Purpose::Setup, &["setup", "bootstrap", "deps"]),
    (Purpose::Build, &["build", "compile"]),
    (Purpose::Run, &["dev", "start", "run", "serve"]),
    (Purpose::Test, &["test", "tests", "test:unit", "test-unit"]),
    (Purpose::Lint, &["lint", "typecheck", "check", "phpstan"]),
];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Command {
    pub purpose: Purpose,
    /// For a POSIX shell, in the folder that was surveyed.
    pub line: String,
    /// What a script or target runs in turn, where that is known.
    pub runs: Option<String>,
}

/// The commands for the project in `scope`, by purpose. `packages` come most important first, and `paths` is sorted.
/// Those of `lead`'s ecosystem come before those of build systems and task runners.
pub fn commands(
    scope: &str,
    paths: &[&str],
    packages: &[&Package],
    lead: Option<&Package>,
    read: ReadText<'_>,
) -> Vec<Command> {
    let files = Files::new(read, paths);
    let mut found: Vec<(&Package, Command)> = Vec::new();
    let mut commands = Vec::new();
    for package in packages {
        let mut place = Place { files: &files, paths, scope, folder: package.folder(), commands: Vec::new() };
        managers::add(&mut place, package, packages);
        // What a workspace does for all of its members need not be said for each.
        let is_covered = |command: &Command| {
            found.iter().any(|(other, earlier)| {
                let is_above =
                    other.folder() != package.folder() && package.workspace.as_deref() == Some(other.folder());
                is_above && other.ecosystem == package.ecosystem && earlier.purpose == command.purpose
            })
        };
        place.commands.retain(|command| !is_covered(command));
        found.extend(place.commands.into_iter().map(|command| (*package, command)));
    }
    let mut root = Place { files: &files, paths, scope, folder: scope, commands: Vec::new() };
    runners::add(&mut root);
    let leader = lead.map(|package| package.ecosystem);
    let (leading, others): (Vec<_>, Vec<_>) = found.into_iter().partition(|(it, _)| Some(it.ecosystem) == leader);
    let [leading, others] = [leading, others].map(|list| list.into_iter().map(|(_, command)| command));
    let mut seen = std::collections::HashSet::new();
    commands.extend(leading.chain(root.commands).chain(others).filter(|command| seen.insert(command.line.clone())));
    commands.sort_by_key(|command| command.purpose);
    commands
}

/// One folder of the project, and the commands found for it.
struct Place<'a> {
    files: &'a Files<'a>,
    paths: &'a [&'a str],
    scope: &'a str,
    folder: &'a str,
    commands: Vec<Command>,
}

impl<'a> Place<'a> {
    fn has(&self, file: &str) -> bool {
        self.paths.binary_search(&join(self.folder, file).as_str()).is_ok()
    }

    /// The files below this folder, relative to it.
    fn files_below(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let folder = self.folder;
        below(self.paths, folder).iter().filter_map(move |path| inside(folder, path))
    }

    fn text(&self, file: &str) -> Option<std::rc::Rc<str>> {
        self.has(file).then(|| self.files.text(&join(self.folder, file)))?
    }

    fn add(&mut self, purpose: Purpose, line: impl AsRef<str>) -> &mut Command {
        let line = match inside(self.scope, self.folder).unwrap_or_default() {
            "" => line.as_ref().to_owned(),
            folder => format!("cd {} && {}", shell_word(folder), line.as_ref()),
        };
        self.commands.push(Command { purpose, line, runs: None });
        self.commands.last_mut().expect("just pushed")
    }

    /// For each purpose, adds the likeliest of the tasks that `find` knows. `find` gives what a task runs.
    fn add_tasks(&mut self, runner: &str, find: impl Fn(&str) -> Option<String>) {
        for (purpose, names) in TASK_NAMES {
            if let Some((name, runs)) = names.iter().find_map(|name| Some((name, find(name)?))) {
                self.add(purpose, format!("{runner} {name}")).runs = Some(runs).filter(|runs| !runs.is_empty());
            }
        }
    }
}

/// A name from the project as one word of a command, and never as an option or as more commands.
fn shell_word(text: &str) -> Cow<'_, str> {
    if text.starts_with('-') {
        Cow::Owned(shell_word(&format!("./{text}")).into_owned())
    } else if text.chars().all(|c| c.is_alphanumeric() || "_-./:@+".contains(c)) {
        Cow::Borrowed(text)
    } else {
        Cow::Owned(format!("'{}'", text.replace('\'', r"'\''")))
    }
}
