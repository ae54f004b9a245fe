use super::{CommitRow, Subject};
use crate::arguments::given;
use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::registry::{Tool, ToolSet};
use crate::reply::{Reply, joined};
use ambit_git::Error;
use ambit_text::counted;
use regex::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const USUAL_LIMIT: usize = 20;

pub struct GitLog;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    path: Option<String>,
    /// Branch, commit or A..B
    revision: Option<String>,
    /// Text or regex in the message
    grep: Option<String>,
    author: Option<String>,
    /// Default 20
    limit: Option<usize>,
    offset: Option<usize>,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Output {
    commits: Vec<Row>,
    offset: usize,
    next_offset: Option<usize>,
    /// Known only when the walk reached the end.
    total: Option<usize>,
    /// Why older commits may be lacking.
    note: Option<String>,
    #[serde(skip)]
    place: String,
    #[serde(skip)]
    noun: &'static str,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Row {
    #[serde(flatten)]
    commit: CommitRow,
    renamed_from: Option<String>,
}

impl Row {
    fn render(&self) -> String {
        let renamed = self.renamed_from.as_ref().map(|from| format!(" (renamed from {from})"));
        format!("{}{}", self.commit, renamed.unwrap_or_default())
    }
}

impl Tool for GitLog {
    const NAME: &'static str = "git_log";
    const SET: ToolSet = ToolSet::Git;
    const DESCRIPTION: &'static str = "Commits of a repository, folder or file, newest first.";
    const EXAMPLE: &'static str = "src/main.rs --limit 5";
    type Input = Input;
    type Output = Output;

    fn run(context: &Context, input: Input) -> Result<Output> {
        let subject = Subject::open(context, input.path.as_deref())?;
        let repository = &subject.repository;
        let (offset, limit) = (input.offset.unwrap_or(0), input.limit.unwrap_or(USUAL_LIMIT).max(1));
        let mut output = Output { offset, noun: "commit", place: subject.place(), ..Output::default() };
        if input.revision.is_none() && repository.head()?.commit.is_none() {
            return Ok(Output { total: Some(0), ..output });
        }
        let revisions = repository.revisions(input.revision.as_deref().unwrap_or_default())?;
        let (mut budget, mut passed) = (context.budget(), 0);
        let [grep, author] = [&input.grep, &input.author].map(|wanted| given(wanted).map(as_regex_or_text).transpose());
        let (grep, author) = (grep?, author?);
        let holds = |text: &str, wanted: &Option<Regex>| wanted.as_ref().is_none_or(|wanted| wanted.is_match(text));
        let is_filtered = grep.is_some() || author.is_some();
        if is_filtered {
            output.noun = "matching commit";
        }
        let mut has_history = false;
        let walked = repository.log(&revisions, |logged| {
            has_history = true;
            if passed >= offset || is_filtered {
                let commit = repository.commit(logged.id)?;
                if !holds(&commit.message, &grep) || !holds(&commit.author, &author) {
                    return Ok(true);
                } else if passed < offset {
                    passed += 1;
                    return Ok(true);
                }
                let commit = CommitRow::new(repository, &commit);
                let row =
                    Row { commit, renamed_from: logged.renamed_from.map(|path| repository.shown(&path, false).0) };
                if output.commits.len() == limit || !(budget.spend(row.render().len() + 1) || passed == offset) {
                    output.next_offset = Some(passed);
                    return Ok(false);
                }
                output.commits.push(row);
            }
            passed += 1;
            Ok(true)
        });
        match walked {
            Err(error @ (Error::Stopped | Error::Missing { .. })) if !output.commits.is_empty() => {
                output.note = Some(format!("Older commits were not looked at: {error}."));
            }
            Err(error) => return Err(error.into()),
            Ok(()) if output.next_offset.is_some() => {}
            Ok(()) => {
                output.total = Some(passed);
                output.note = repository.is_shallow().then(|| "This shallow clone lacks older history.".to_owned());
                if !has_history {
                    subject.check_is_known(context)?;
                }
            }
        }
        Ok(output)
    }
}

/// `fix(ui)`, `[bot]` and `C++` are meant as text, and `fix|bug` as a regex.
fn as_regex_or_text(wanted: &str) -> Result<Regex> {
    let build = |pattern: &str| RegexBuilder::new(pattern).case_insensitive(true).multi_line(true).build();
    let is_regex =
        wanted.starts_with('^') || wanted.ends_with('$') || ["|", "\\", ".*"].iter().any(|sign| wanted.contains(sign));
    let regex = is_regex.then(|| build(wanted).ok()).flatten();
    regex.map_or_else(|| build(&regex::escape(wanted)), Ok).map_err(|_| Failure::usage("grep or author is too long"))
}

impl Reply for Output {
    fn render(&self) -> String {
        let ending = match (self.next_offset, self.total) {
            (Some(next), _) => format!("There are older commits. Continue with offset={next}."),
            (None, Some(0)) => format!("No {}s{}", self.noun, self.place),
            (None, Some(total)) => format!("{}{} in all.", counted(total, self.noun), self.place),
            (None, None) => String::new(),
        };
        joined("\n", self.commits.iter().map(Row::render).chain([ending]).chain(self.note.clone()))
    }
}
