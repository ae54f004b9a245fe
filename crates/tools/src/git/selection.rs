//! Which two sides the arguments of `git_diff` ask to compare.

use super::{CommitRow, live};
use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::reply::joined;
use ambit_git::{Change, Difference, Local, ObjectId, Repository, Revisions, State};
use ambit_text::{clip, one_line};

/// More than this in one new folder are build output that nothing ignores yet, and would bury the real changes.
const MOST_UNTRACKED: usize = 200;

#[derive(Default)]
pub struct Selection {
    pub changes: Vec<Change>,
    /// Such as `staged `, to stand before `changes`.
    pub kind: &'static str,
    pub commit: Option<CommitRow>,
    /// The commit's message after its subject.
    pub body: Option<String>,
    pub note: Option<String>,
}

pub fn select(context: &Context, repository: &Repository, revision: Option<&str>, staged: bool) -> Result<Selection> {
    if staged {
        if revision.is_some_and(|revision| revision.contains("..")) {
            return Err(Failure::usage("staged compares the index with one commit, not with a range"));
        }
        let commit = revision.map(|revision| repository.revision(revision)).transpose()?.or(repository.head()?.commit);
        let changes = repository.staged(commit, &*repository.index(None)?)?;
        return Ok(Selection { changes, kind: "staged ", ..Selection::default() });
    }
    let since = revision.and_then(|revision| revision.strip_suffix("..WORKTREE"));
    let (Some(revision), None) = (revision, since) else { return of_work_tree(context, repository, since) };
    let (from, to, note) = match repository.revisions(revision)? {
        Revisions::One(id) => return of_commit(context, repository, id, revision),
        Revisions::Diverged(from, to) => (common_ancestor(repository, from, to)?, to, None),
        Revisions::Range(from, to) => {
            let has_diverged =
                repository.merge_base(from, to).is_ok_and(|base| base.is_some_and(|base| base != from && base != to));
            let note = "The first side has commits of its own, which show here reversed. Three dots leave them out.";
            (from, to, has_diverged.then(|| note.to_owned()))
        }
    };
    Ok(Selection { changes: repository.changes_between(Some(from), to)?, note, ..Selection::default() })
}

/// From the index, or from the commit `since`.
fn of_work_tree(context: &Context, repository: &Repository, since: Option<&str>) -> Result<Selection> {
    let Local { index, differences } = live::local(context, repository)?;
    let count = |is_kind: fn(&State) -> bool| differences.iter().filter(|one| is_kind(&one.state)).count();
    let names_new_files = !repository.scope().is_empty() && !index.tracks(repository.scope());
    let shows_untracked = since.is_some() || names_new_files;
    let (untracked, left_out) = match shows_untracked {
        true => repository.untracked_files(&differences, MOST_UNTRACKED)?,
        false => (Vec::new(), count(|state| matches!(state, State::Untracked { .. }))),
    };
    let staged = if since.is_none() { repository.staged(repository.head()?.commit, &index)?.len() } else { 0 };
    let unreadable = count(|state| matches!(state, State::Unreadable { .. }));
    let way = match (shows_untracked, staged, left_out) {
        (_, 0, 0) => String::new(),
        (true, _, 1..) => format!(
            " Those hold over {MOST_UNTRACKED} files, a repository or a withheld folder; git_status lists them."
        ),
        _ => " revision=HEAD..WORKTREE shows every uncommitted change.".to_owned(),
    };
    let not_shown = [(staged, "staged"), (unreadable, "unreadable"), (left_out, "untracked")];
    let not_shown = not_shown.iter().filter(|(count, _)| *count > 0).map(|(count, kind)| format!("{count} {kind}"));
    let note = Some(joined(", ", not_shown)).filter(|list| !list.is_empty());
    let note = note.map(|list| format!("Not shown: {list}.{way}"));
    let Some(since) = since else {
        let changes = differences.iter().filter_map(Difference::change).chain(untracked).collect();
        return Ok(Selection { changes, kind: "unstaged ", note, ..Selection::default() });
    };
    let commit = match since.strip_suffix('.') {
        Some(other) => Some(common_ancestor(repository, repository.revision(other)?, repository.revision("HEAD")?)?),
        None if since == "HEAD" => repository.head()?.commit,
        None => Some(repository.revision(since)?),
    };
    let changes = repository.changes_since(commit, &index, &differences, untracked)?;
    Ok(Selection { changes, note, ..Selection::default() })
}

fn of_commit(context: &Context, repository: &Repository, id: ObjectId, revision: &str) -> Result<Selection> {
    let commit = repository.commit(id)?;
    let changes = repository.changes_between(commit.parents.first().copied(), id)?;
    // A commit that changed only what lies outside the allowed folder is not the caller's to read.
    if changes.is_empty() && repository.is_partly_visible() {
        return Ok(Selection::default());
    }
    let body: Vec<&str> = commit.message.lines().skip_while(|line| !line.trim().is_empty()).skip(1).collect();
    let body = clip(&format!(" {}", body.join("\n ")), context.budget().0 / 4).into_owned();
    let parents = match commit.parents.len() {
        0 if repository.is_cut_off(id) => "This shallow clone lacks its parent, so all files count as added.",
        0 | 1 => "",
        _ => "A merge, compared with its first parent.",
    };
    // `git diff NAME` compares with the work tree, and a model has that habit.
    let name = one_line(revision, 60);
    let habit = match id.to_string().starts_with(revision) {
        true => String::new(),
        false => format!(
            "That is one commit's own change. {name}..WORKTREE compares it with the work tree, BASE...{name} shows a branch."
        ),
    };
    Ok(Selection {
        changes,
        kind: "",
        commit: Some(CommitRow::new(repository, &commit)),
        body: Some(body).filter(|body| body != " "),
        note: Some(joined(" ", [parents, &habit])).filter(|note| !note.is_empty()),
    })
}

fn common_ancestor(repository: &Repository, a: ObjectId, b: ObjectId) -> Result<ObjectId> {
    let none = || Failure::new("those commits have no common ancestor here").hint("A..B compares them directly");
    repository.merge_base(a, b)?.ok_or_else(none)
}
