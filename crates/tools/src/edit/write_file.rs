use super::edit_file::explain;
use super::session::{Changed, FileDiff, Session};
use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::registry::{Effect, Tool, ToolSet};
use ambit_sandbox::{ApprovedPath, FileInfo, Kind, LARGEST_EDITED_FILE, LastLink, Resolved};
use ambit_text::{Diff, Draft, EditError, LineEnding, counted, redact};
use schemars::JsonSchema;
use serde::Deserialize;

/// Text saved under one of these would be a file that its program cannot open.
const PACKED_FORMATS: &[&str] =
    &["docx", "xlsx", "pptx", "odt", "ods", "odp", "epub", "zip", "png", "jpg", "jpeg", "gif", "webp"];

pub struct WriteFile;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Input {
    path: String,
    content: String,
    overwrite: Option<bool>,
    append: Option<bool>,
    /// Default: as in the file
    line_ending: Option<Ending>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Ending {
    Lf,
    Crlf,
}

/// What to do with a file that is already there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Create,
    Overwrite,
    Append,
}

impl Tool for WriteFile {
    const NAME: &'static str = "write_file";
    const SET: ToolSet = ToolSet::Edit;
    const EFFECT: Effect = Effect::Changes;
    const DESCRIPTION: &'static str =
        "Create a text file, with its folders. Replacing one takes overwrite; prefer edit_file.";
    const POSITIONAL: &'static [&'static str] = &["path", "content"];
    const EXAMPLE: &'static str = "notes/todo.md '# To do'";
    type Input = Input;
    type Output = Changed;

    fn run(context: &Context, input: Input) -> Result<Changed> {
        let mode = match (input.overwrite.unwrap_or_default(), input.append.unwrap_or_default()) {
            (true, true) => {
                return Err(Failure::usage("overwrite and append exclude one another").hint("pass only one of them"));
            }
            (true, false) => Mode::Overwrite,
            (false, true) => Mode::Append,
            (false, false) => Mode::Create,
        };
        let ending = input
            .line_ending
            .map(|ending| if matches!(ending, Ending::Lf) { LineEnding::Lf } else { LineEnding::CrLf });
        write_with_ending(context, &input.path, &input.content, mode, ending)
    }
}

/// Saves text as `write_file` does, through the policy and the journal.
pub fn write(context: &Context, requested: &str, content: &str, mode: Mode) -> Result<Changed> {
    write_with_ending(context, requested, content, mode, None)
}

fn write_with_ending(
    context: &Context,
    requested: &str,
    content: &str,
    mode: Mode,
    ending: Option<LineEnding>,
) -> Result<Changed> {
    let mut session = Session::begin(context)?;
    let Resolved { path, info } = session.target(requested, LastLink::Follow)?;
    let before = match &info {
        None if requested.ends_with('/') => {
            return Err(Failure::new(format!("{}/ names a folder", path.shown())).hint("add the file's name"));
        }
        None if PACKED_FORMATS.contains(&path.extension().as_str()) => {
            let failure =
                Failure::new(format!("a .{} file is not text, so {} would not open", path.extension(), path.shown()));
            return Err(failure.hint("write a text format, such as .md, .csv or .svg"));
        }
        None => Vec::new(),
        Some(info) => read_replaceable(context, &session, &path, info, mode)?,
    };
    let mut draft = Draft::new(&before, LARGEST_EDITED_FILE as usize);
    let drafted = match mode {
        _ if context.caller.memory.copies_a_mark(content, draft.original_text()) => Err(EditError::MarkOnDisk),
        Mode::Append if !before.is_empty() => draft.append(content),
        _ => draft.rewrite(content, ending),
    };
    drafted.map_err(|error| explain(&path, "", error))?;

    let (old_text, new_text, kept) =
        (draft.original_text().to_owned(), draft.text().into_owned(), draft.peculiarities());
    let after = draft.into_bytes();
    let was_stale = info.is_some_and(|info| context.caller.memory.is_stale(&path, &before, info.stamp));
    let mut change = session.change();
    let (action, summary) = if info.is_none() {
        change.create(&path, after.clone())?;
        ("created", format!("Created {}, {}", path.shown(), counted(new_text.lines().count(), "line")))
    } else {
        change.replace(&path, &before, after.clone())?;
        let (old_shown, new_shown) = (redact(&old_text), redact(&new_text));
        let Diff { added, removed, .. } = Diff::of_edit(&old_shown, &new_shown);
        let (action, verb) =
            if mode == Mode::Append { ("appended to", "Appended to") } else { ("replaced", "Replaced") };
        (action, format!("{verb} {}, +{added} -{removed}", path.shown()))
    };
    if change.is_empty() {
        return Ok(Changed::new(format!("{} already has that content; nothing was changed", path.shown())));
    }
    let mut reply = Changed::new(summary);
    reply.notes.extend((info.is_some() && !kept.is_empty()).then(|| format!("Saved with {}.", kept.join(", "))));
    let reply = session.commit(change, action, reply, || {
        format!("Save this file?\n\n{}", FileDiff::in_full(&path, &old_text, &new_text))
    })?;
    if !was_stale {
        context.caller.memory.saw(&path, &after);
    }
    Ok(reply)
}

fn read_replaceable(
    context: &Context,
    session: &Session,
    path: &ApprovedPath,
    info: &FileInfo,
    mode: Mode,
) -> Result<Vec<u8>> {
    if info.kind != Kind::File {
        return Err(ambit_sandbox::Error::NotAFile { path: path.shown(), kind: info.kind.described() }.into());
    }
    if mode == Mode::Create {
        let failure = Failure::new(format!("{} already exists", path.shown()));
        return Err(failure.hint("change it with edit_file, or replace it with write_file and overwrite=true"));
    }
    let before = session.read_text(path)?;
    if mode == Mode::Overwrite && context.caller.memory.is_stale(path, &before, info.stamp) {
        let failure = Failure::new(format!(
            "{} has changed since you last read it, and overwriting would lose that work",
            path.shown()
        ));
        return Err(failure.hint("read it again, then make your change to what is there now"));
    }
    Ok(before)
}
