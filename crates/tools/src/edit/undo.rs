use super::session::{FileDiff, Session};
use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::registry::{Effect, Tool, ToolSet};
use crate::reply::{Paging, Reply, joined, local_time};
use ambit_sandbox::{ApprovedPath, Change, LARGEST_EDITED_FILE, Record};
use ambit_text::decode;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::time::{Duration, UNIX_EPOCH};

const PAGE: usize = 20;
/// Stands for a change of the caller's that it has been told is gone. No record has this id.
const FORGOTTEN: u64 = 0;
const PATHS_NAMED: usize = 5;

pub struct Undo;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    /// That change; redoes it if it is undone
    id: Option<u64>,
    /// Only list the changes
    list: Option<bool>,
    offset: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    /// The change that was undone or redone, or else the list, latest first.
    changes: Vec<Entry>,
    /// Set for a list.
    paging: Option<Paging>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Entry {
    id: u64,
    time: String,
    description: String,
    is_undone: bool,
}

impl Tool for Undo {
    const NAME: &'static str = "undo";
    const SET: ToolSet = ToolSet::Edit;
    const EFFECT: Effect = Effect::Changes;
    const DESCRIPTION: &'static str = "Undo your latest change; repeat to step back. Never overwrites later work.";
    const POSITIONAL: &'static [&'static str] = &["id"];
    const EXAMPLE: &'static str = "--list";
    type Input = Input;
    type Output = Output;

    fn run(context: &Context, input: Input) -> Result<Output> {
        let mut session = Session::begin(context)?;
        if input.list.unwrap_or_default() {
            let offset = input.offset.unwrap_or_default();
            let all: Vec<Entry> = session.journal.records().filter_map(|record| visible(context, &record)).collect();
            let total = all.len();
            let changes =
                context.budget().fill(all.into_iter().skip(offset).take(PAGE), |entry| entry.description.len() + 40);
            return Ok(Output { paging: Some(Paging::new(offset, changes.len(), total)), changes });
        }
        let (record, entry) = choose(context, &session, input.id.filter(|id| *id > 0))?;
        let verb = if record.is_undone { "redo" } else { "undo" };
        let refused = |failure: Failure| Failure {
            message: format!("cannot {verb} {} ({}): {}", record.id, entry.description, failure.message),
            ..failure
        };
        let sandbox = &context.caller.sandbox;
        let in_the_way = |failure: Failure, (_, other): (Record, Entry)| {
            let verb = if other.is_undone { "redo" } else { "undo" };
            refused(failure).hint(format!("first {verb} change {} ({}), with id={0}", other.id, other.description))
        };
        // A move would succeed, and leave the later change with no file to undo.
        if record.moved(sandbox).is_some()
            && let Some(later) = change_in_the_way(context, &session, &record)
            && !later.0.is_undone
            && Change::reversing(sandbox, &context.stop, &later.0).is_ok()
        {
            return Err(in_the_way(Failure::new("a later change depends on it"), later));
        }
        let change = Change::reversing(sandbox, &context.stop, &record).map_err(|error| {
            match (Failure::from(error), change_in_the_way(context, &session, &record)) {
                (failure, Some(other)) => in_the_way(failure, other),
                (failure, None) => refused(failure).hint("to pass over it, name an earlier id; list=true shows them"),
            }
        })?;
        let diffs = if context.settings().confirm { diffs(context, &session, &record) } else { String::new() };
        let question = || {
            format!("{} this change: {}?\n\n{diffs}", if record.is_undone { "Redo" } else { "Undo" }, entry.description)
        };
        let record = session.apply(change, &record.action, question)?;

        let memory = &context.caller.memory;
        record.replaced(sandbox).for_each(|(path, before, after)| memory.followed(&path, before, after));
        record.moved(sandbox).iter().for_each(|(from, to)| memory.moved(from, Some(to)));
        if !record.is_undone {
            memory.changes.lock().push(record.id);
        }
        Ok(Output { changes: vec![Entry { is_undone: record.is_undone, ..entry }], paging: None })
    }
}

/// `None` unless all of the change lies in the caller's folders and, for a token, is its own.
fn visible(context: &Context, record: &Record) -> Option<Entry> {
    let is_theirs = context.caller.token.is_none() || context.caller.token == record.token;
    let paths = record.paths(&context.caller.sandbox).ok().filter(|_| is_theirs)?;
    let named = joined(
        if record.action == "moved" { " to " } else { ", " },
        paths.iter().take(PATHS_NAMED).map(ApprovedPath::shown),
    );
    let more =
        if paths.len() > PATHS_NAMED { format!(" and {} more", paths.len() - PATHS_NAMED) } else { String::new() };
    Some(Entry {
        id: record.id,
        time: local_time(UNIX_EPOCH + Duration::from_secs(record.made_at)),
        description: format!("{} {named}{more}", record.action),
        is_undone: record.is_undone,
    })
}

/// The latest change to the same files that has been made, or an earlier one that has been undone, since `record`.
fn change_in_the_way(context: &Context, session: &Session, record: &Record) -> Option<(Record, Entry)> {
    let places = |record: &Record| -> Vec<PathBuf> {
        record.paths(&context.caller.sandbox).iter().flatten().map(ApprovedPath::absolute).collect()
    };
    let own = places(record);
    let overlaps = |place: &PathBuf| own.iter().any(|own| own.starts_with(place) || place.starts_with(own));
    let since = session.journal.records().take_while(|other| other.id != record.id);
    let mut in_the_way = since.filter(|other| (other.id > record.id) != other.is_undone);
    in_the_way.find_map(|other| {
        let entry = visible(context, &other).filter(|_| places(&other).iter().any(overlaps))?;
        Some((other, entry))
    })
}

fn choose(context: &Context, session: &Session, id: Option<u64>) -> Result<(Record, Entry)> {
    let with_entry = |record: Record| visible(context, &record).map(|entry| (record, entry));
    let hint = "undo with list=true shows the changes that are kept";
    if let Some(id) = id {
        return session
            .journal
            .record(id)
            .and_then(with_entry)
            .ok_or_else(|| Failure::new(format!("there is no change {id}")).hint(hint));
    }
    let mut own = context.caller.memory.changes.lock();
    if own.is_empty() {
        let latest = session.journal.records().filter(|record| !record.is_undone).find_map(with_entry);
        return latest.ok_or_else(|| Failure::new("there is nothing to undo").hint(hint));
    }
    for index in (0..own.len()).rev().filter(|index| own[*index] != FORGOTTEN).collect::<Vec<_>>() {
        match session.journal.record(own[index]).and_then(with_entry) {
            Some((record, _)) if record.is_undone => {}
            Some(latest) => return Ok(latest),
            None => {
                let id = std::mem::replace(&mut own[index], FORGOTTEN);
                let failure = Failure::new(format!("change {id} is no longer kept, so it cannot be undone"));
                return Err(failure.hint("undo again to go on with the change before it"));
            }
        }
    }
    Err(Failure::new("none of your changes is left to undo").hint(hint))
}

/// What reversing `record` would do to the files that it edited.
fn diffs(context: &Context, session: &Session, record: &Record) -> String {
    let diff = |(path, kept_hash, _): (ApprovedPath, &str, &str)| {
        let (now, then) = (path.read(LARGEST_EDITED_FILE).ok()?, session.journal.kept_content(record, kept_hash)?);
        Some(FileDiff::in_full(&path, &decode(&now).text, &decode(&then).text))
    };
    joined("\n\n", record.replaced(&context.caller.sandbox).filter_map(diff))
}

impl Reply for Output {
    fn render(&self) -> String {
        let line = |Entry { id, time, description, is_undone }: &Entry| match (self.paging, is_undone) {
            (None, true) => format!("Undid {id}: {description}. To redo it, call undo with id={id}."),
            (None, false) => format!("Redid {id}: {description}."),
            (Some(_), _) => format!("{id}\t{time}\t{description}{}", if *is_undone { " (undone)" } else { "" }),
        };
        let footer = self.paging.map(|paging| {
            if paging.total == 0 {
                "No changes are kept for these folders.".to_owned()
            } else {
                paging.sentence("changes")
            }
        });
        joined("\n", self.changes.iter().map(line).chain(footer))
    }
}
