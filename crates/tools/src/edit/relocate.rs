//! `move_file` and `copy_file`, which differ only in what happens to the source.

use super::session::{Changed, Session, described};
use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::registry::{Effect, Tool, ToolSet};
use ambit_sandbox::{Kind, LastLink, Resolved};
use ambit_text::counted;
use schemars::JsonSchema;
use serde::Deserialize;
use std::path::Path;

pub struct MoveFile;
pub struct CopyFile;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    source: String,
    /// The full new path
    destination: String,
    overwrite: Option<bool>,
}

impl Tool for MoveFile {
    const NAME: &'static str = "move_file";
    const SET: ToolSet = ToolSet::Edit;
    const EFFECT: Effect = Effect::Changes;
    const DESCRIPTION: &'static str = "Move or rename a file or folder.";
    const POSITIONAL: &'static [&'static str] = &["source", "destination"];
    const EXAMPLE: &'static str = "draft.md docs/guide.md";
    type Input = Input;
    type Output = Changed;

    fn run(context: &Context, input: Input) -> Result<Changed> {
        relocate(context, &input, true)
    }
}

impl Tool for CopyFile {
    const NAME: &'static str = "copy_file";
    const SET: ToolSet = ToolSet::Edit;
    const EFFECT: Effect = Effect::Changes;
    const DESCRIPTION: &'static str = "Copy a file or folder.";
    const POSITIONAL: &'static [&'static str] = &["source", "destination"];
    const EXAMPLE: &'static str = "templates/service services/billing";
    type Input = Input;
    type Output = Changed;

    fn run(context: &Context, input: Input) -> Result<Changed> {
        relocate(context, &input, false)
    }
}

fn relocate(context: &Context, input: &Input, is_move: bool) -> Result<Changed> {
    let mut session = Session::begin(context)?;
    let (source, info) = if is_move {
        session.existing(&input.source, LastLink::Keep)?
    } else {
        context.existing(Some(&input.source))?
    };
    // As for `mv` and `cp`, a slash at the end means "into that folder".
    let means_into = input.destination.ends_with('/')
        && (info.kind != Kind::Folder || context.resolve(&input.destination, LastLink::Follow)?.info.is_some());
    let requested = if means_into {
        format!("{}{}", input.destination, ambit_sandbox::shown_name(source.name()))
    } else {
        input.destination.clone()
    };
    let mut target = session.target(&requested, LastLink::Keep)?;
    if target.path == source
        && Path::new(&requested).is_relative()
        && !requested.starts_with("~/")
        && !requested.starts_with("file:")
    {
        // From another folder to the same name in the first: the path fell back to the folder that has it.
        let first = ambit_sandbox::shown_path(context.caller.sandbox.first_folder_as_given()?);
        target = session.target(&format!("{first}/{requested}"), LastLink::Keep).unwrap_or(target);
    }
    let Resolved { path: destination, info: occupant } = target;

    let mut change = session.change();
    let mut notes = Vec::new();
    if let Some(occupant) = occupant.filter(|_| !(is_move && source.is_respelled_as(&destination))) {
        let taken = Failure::new(format!("{} already exists, as {}", destination.shown(), occupant.kind.described()));
        let leads_there = || context.resolve(&input.source, LastLink::Follow).is_ok_and(|end| end.path == destination);
        let inside = format!("{}/{}", destination.shown(), ambit_sandbox::shown_name(source.name()));
        match (info.kind == Kind::Folder, occupant.kind == Kind::Folder) {
            _ if occupant.is_same_file(&info) || leads_there() => {
                return Err(Failure::new("the source and the destination are the same file"));
            }
            (_, true) if source.absolute().starts_with(destination.absolute()) => {
                return Err(taken.hint("and it holds the source; name the full new path"));
            }
            (false, true) => return Err(taken.hint(format!("to put it inside, pass destination={inside}"))),
            (true, false) => return Err(taken.hint("a folder replaces only a folder")),
            (true, true) if input.overwrite != Some(true) => {
                return Err(taken.hint(format!(
                    "to put it inside, pass destination={inside}; overwrite=true replaces the whole folder"
                )));
            }
            (false, false) if input.overwrite != Some(true) => {
                return Err(taken.hint("pass overwrite=true to replace it"));
            }
            (false, false) if occupant.mode & 0o222 == 0 => return Err(taken.hint("and it is read-only")),
            _ => notes.push(format!(
                "In place of {}.",
                described(&destination, &occupant, &change.delete(&destination, &occupant)?)
            )),
        }
    }
    let survey = if is_move {
        change.rename(&source, &info, &destination)?
    } else {
        change.copy(&source, &info, &destination)?
    };
    if survey.withheld > 0 {
        let fate = if is_move { "Moved along unseen" } else { "Left out as withheld, protected or special" };
        notes.push(format!("{fate}: {}.", counted(survey.withheld, "entry")));
    }
    let what = format!("{} to {}", described(&source, &info, &survey), destination.shown());
    let (action, done, asked) = if is_move { ("moved", "Moved", "Move") } else { ("copied to", "Copied", "Copy") };
    let question = format!("{asked} {what}?\n{}", notes.join("\n"));
    let reply =
        session.commit(change, action, Changed { notes, ..Changed::new(format!("{done} {what}")) }, || question)?;
    context.caller.memory.moved(&destination, None);
    if is_move {
        context.caller.memory.moved(&source, Some(&destination));
    }
    Ok(reply)
}
