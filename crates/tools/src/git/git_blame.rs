use super::{CommitRow, Subject};
use crate::arguments::given;
use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::registry::{Tool, ToolSet};
use crate::reply::{Reply, joined};
use ambit_sandbox::Kind;
use ambit_text::{clip, counted};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

const LONGEST_LINE: usize = 500;

pub struct GitBlame;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Input {
    path: String,
    start_line: Option<usize>,
    end_line: Option<usize>,
    /// As of this commit
    revision: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Output {
    total_lines: usize,
    groups: Vec<Group>,
    next_start_line: Option<usize>,
    #[serde(skip)]
    end_line: Option<usize>,
}

/// Lines that follow one another and have the same commit.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Group {
    start_line: usize,
    /// Absent for lines that are not committed.
    commit: Option<CommitRow>,
    /// The commit is where a shallow clone ends, so the lines may be older.
    may_be_older: bool,
    lines: Vec<String>,
    /// An earlier group has described the commit.
    #[serde(skip)]
    is_repeat: bool,
}

impl Group {
    fn heading(&self) -> String {
        let commit = match &self.commit {
            None => "not committed".to_owned(),
            Some(commit) if self.is_repeat => commit.id.clone(),
            Some(commit) if self.may_be_older => format!("{commit} (or older: the clone is shallow)"),
            Some(commit) => commit.to_string(),
        };
        match self.lines.len() {
            0 | 1 => format!("{} {commit}", self.start_line),
            count => format!("{}-{} {commit}", self.start_line, self.start_line + count - 1),
        }
    }
}

impl Tool for GitBlame {
    const NAME: &'static str = "git_blame";
    const SET: ToolSet = ToolSet::Git;
    const DESCRIPTION: &'static str = "A file's lines, grouped by the commit that last changed them.";
    const EXAMPLE: &'static str = "src/main.rs --start-line 10 --end-line 40";
    type Input = Input;
    type Output = Output;

    fn run(context: &Context, input: Input) -> Result<Output> {
        let revision = given(&input.revision);
        let subject = match revision {
            Some(revision) => Subject::as_of(context, &input.path, revision)?,
            None => Subject::open(context, Some(&input.path))?,
        };
        if subject.info.is_some_and(|info| info.kind == Kind::Folder) {
            return Err(Failure::new(format!("{} is a folder", subject.path.shown())).hint("git_log shows its history"));
        }
        let repository = &subject.repository;
        let blame = match revision {
            Some(revision) => repository.blame_at(repository.revision(revision)?)?,
            None => {
                subject.check_is_known(context)?;
                repository.blame(subject.info.is_some())?
            }
        };
        let total_lines = blame.text.lines().count();
        let (start, end) = (input.start_line.unwrap_or(1).max(1), input.end_line.unwrap_or(usize::MAX));
        if end < start {
            return Err(Failure::usage("endLine is before startLine"));
        } else if start > total_lines.max(1) {
            return Err(Failure::new(format!("{} has only {}", subject.path.shown(), counted(total_lines, "line"))));
        }
        let wanted = blame.text.lines().take(end).skip(start - 1).map(|line| clip(line, LONGEST_LINE));
        // No more lines are traced than a reply could hold.
        let lines = context.budget().fill(wanted, |line| line.len() + 1);
        let commits = blame.trace(start - 1..start - 1 + lines.len())?;
        let (mut budget, mut groups) = (context.budget(), Vec::<Group>::new());
        let (mut described, mut next) = (HashMap::new(), start);
        for run in commits.chunk_by(|a, b| a == b) {
            let mut group =
                Group { start_line: next, commit: None, may_be_older: false, lines: Vec::new(), is_repeat: true };
            if let Some(id) = run[0] {
                if let std::collections::hash_map::Entry::Vacant(new) = described.entry(id) {
                    new.insert(CommitRow::new(repository, &repository.commit(id)?));
                    group.is_repeat = false;
                }
                (group.commit, group.may_be_older) = (described.get(&id).cloned(), repository.is_cut_off(id));
            }
            // With room for the range's end.
            if !budget.spend(group.heading().len() + 9) && !groups.is_empty() {
                break;
            }
            let fitting = lines[next - start..][..run.len()].iter().take_while(|line| {
                let is_taken = budget.spend(line.len() + 2) || next == start;
                next += usize::from(is_taken);
                is_taken
            });
            group.lines = fitting.map(|line| line.to_string()).collect();
            let is_whole = group.lines.len() == run.len();
            groups.extend((!group.lines.is_empty()).then_some(group));
            if !is_whole {
                break;
            }
        }
        let next_start_line = (next <= end.min(total_lines)).then_some(next);
        Ok(Output { total_lines, groups, next_start_line, end_line: input.end_line })
    }
}

impl Reply for Output {
    fn render(&self) -> String {
        let Some(first) = self.groups.first() else { return "The file is empty.".to_owned() };
        let groups = self.groups.iter().map(|group| format!("{}\n {}", group.heading(), group.lines.join("\n ")));
        let ending = self.next_start_line.map(|next| {
            let end = self.end_line.map(|end| format!(", endLine={end}")).unwrap_or_default();
            let shown = format!("{}-{} of {}", first.start_line, next - 1, self.total_lines);
            format!("Showing lines {shown}. Continue with startLine={next}{end}.")
        });
        joined("\n", groups.chain(ending))
    }
}
