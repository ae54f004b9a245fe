use super::new_errors::introduced_syntax_error;
use super::session::{Changed, FileDiff, Session};
use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::registry::{Effect, Tool, ToolSet};
use crate::reply::joined;
use ambit_sandbox::{ApprovedPath, FileInfo, Kind, LARGEST_EDITED_FILE, LastLink};
use ambit_text::{Draft, EditError, Nearest, counted};
use schemars::JsonSchema;
use serde::Deserialize;

const MOST_EDITS: usize = 2000;
/// All files of a call are in memory at once.
const MOST_BYTES: u64 = 4 * LARGEST_EDITED_FILE;

/// Elsewhere, as in PHP and shell scripts, `$name` is a use of `name`.
const NAMES_HOLD_DOLLARS: &[&str] = &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "java"];

pub struct EditFile;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Input {
    /// For edits without their own
    path: Option<String>,
    edits: Vec<Edit>,
    dry_run: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Edit {
    old_text: String,
    new_text: String,
    path: Option<String>,
    replace_all: Option<bool>,
    /// For renames
    whole_word: Option<bool>,
}

/// A file, however it was named, with the indexes of its edits.
struct Target {
    path: ApprovedPath,
    info: FileInfo,
    edits: Vec<usize>,
}

struct Edited {
    target: Target,
    was_stale: bool,
    old_text: String,
    new_text: String,
    bytes: Vec<u8>,
}

impl Tool for EditFile {
    const NAME: &'static str = "edit_file";
    const SET: ToolSet = ToolSet::Edit;
    const EFFECT: Effect = Effect::Changes;
    const DESCRIPTION: &'static str = "Replace literal text in one or many files, in order, all or nothing. oldText must be unique unless replaceAll. Returns the diff.";
    const EXAMPLE: &'static str = r#"src/app.py --edits '{"oldText": "retries = 3", "newText": "retries = 5"}'"#;
    type Input = Input;
    type Output = Changed;

    fn run(context: &Context, input: Input) -> Result<Changed> {
        if !(1..=MOST_EDITS).contains(&input.edits.len()) {
            return Err(Failure::usage(format!("edits must hold between 1 and {MOST_EDITS} edits")));
        }
        let mut session = Session::begin(context)?;
        let (mut change, mut notes, mut files) = (session.change(), Vec::new(), Vec::new());
        for target in targets(&session, &input)? {
            let before = session.read_text(&target.path)?;
            let mut draft = Draft::new(&before, LARGEST_EDITED_FILE as usize);
            for index in &target.edits {
                notes.extend(apply(context, &mut draft, &target.path, &input.edits, *index)?);
            }
            let (old_text, new_text) = (draft.original_text().to_owned(), draft.text().into_owned());
            let bytes = draft.into_bytes();
            change.replace(&target.path, &before, bytes.clone())?;
            let was_stale = context.caller.memory.is_stale(&target.path, &before, target.info.stamp);
            files.extend((bytes != before).then_some(Edited { target, was_stale, old_text, new_text, bytes }));
        }
        if files.is_empty() {
            return Ok(Changed::new("The edits leave the text as it is; nothing was changed".to_owned()));
        }

        let is_dry_run = input.dry_run.unwrap_or_default();
        let question = || {
            let diffs = files.iter().map(|file| FileDiff::in_full(&file.target.path, &file.old_text, &file.new_text));
            format!("Edit {}?\n{}\n{}", counted(files.len(), "file"), notes.join("\n"), joined("\n\n", diffs))
        };
        // The reply is worked out while the disk syncs.
        let (saved, review) = std::thread::scope(|scope| {
            let review = scope.spawn(|| review(context, &files));
            let saved = (!is_dry_run).then(|| session.commit(change, "edited", Changed::default(), question));
            // A caller that missed someone else's change still has not seen it.
            for file in files.iter().filter(|file| matches!(saved, Some(Ok(_))) && !file.was_stale) {
                context.caller.memory.saw(&file.target.path, &file.bytes);
            }
            drop(session);
            (saved, review.join())
        });
        let saved = saved.transpose()?.unwrap_or_default();
        let (diffs, errors) = review.unwrap_or_default();
        let what = match (files.as_slice(), diffs.as_slice()) {
            ([file], [diff]) => format!("{}, {}", file.target.path.shown(), diff.counts()),
            _ => counted(files.len(), "file"),
        };
        let summary = format!("{} {what}", if is_dry_run { "Dry run, nothing saved: would edit" } else { "Edited" });
        Ok(Changed { summary, id: saved.id, files: diffs, notes: [errors, notes, saved.notes].concat() })
    }
}

/// Each file's diff, and the syntax errors that the edits bring.
fn review(context: &Context, files: &[Edited]) -> (Vec<FileDiff>, Vec<String>) {
    let sides = || files.iter().map(|file| (&file.target.path, file.old_text.as_str(), file.new_text.as_str()));
    (
        sides().map(|(path, old, new)| FileDiff::short(path, old, new, files.len())).collect(),
        sides().filter_map(|(path, old, new)| introduced_syntax_error(context, path, old, new)).collect(),
    )
}

fn targets(session: &Session, input: &Input) -> Result<Vec<Target>> {
    let mut targets: Vec<Target> = Vec::new();
    for (index, edit) in input.edits.iter().enumerate() {
        let requested = [&edit.path, &input.path].into_iter().flatten().find(|path| !path.is_empty());
        let requested = requested
            .ok_or_else(|| Failure::usage(format!("edits[{index}] has no path, and the call has none either")))?;
        let (path, info) = session.existing(requested, LastLink::Follow)?;
        if info.kind != Kind::File {
            return Err(ambit_sandbox::Error::NotAFile { path: path.shown(), kind: info.kind.described() }.into());
        }
        // By identity, since two spellings can name one file where letter case is ignored.
        match targets
            .iter_mut()
            .find(|target| target.info.is_same_file(&info) && target.path.shown().eq_ignore_ascii_case(&path.shown()))
        {
            Some(target) => target.edits.push(index),
            None => targets.push(Target { path, info, edits: vec![index] }),
        }
    }
    if targets.iter().map(|target| target.info.size()).sum::<u64>() > MOST_BYTES {
        return Err(Failure::new(format!("the files of one call may have {} MB in all", MOST_BYTES / 1_000_000)));
    }
    Ok(targets)
}

/// Returns what the model should know about how the edit was applied.
fn apply(
    context: &Context,
    draft: &mut Draft,
    path: &ApprovedPath,
    edits: &[Edit],
    index: usize,
) -> Result<Option<String>> {
    if context.stop.is_due() {
        return Err(Failure::new("the edits took too long; nothing was changed").hint("send fewer at once"));
    }
    let Edit { old_text: old, new_text: new, replace_all, whole_word, .. } = &edits[index];
    let which = if edits.len() > 1 { format!("edits[{index}]: ") } else { String::new() };
    let is_foreign_mark = context.caller.memory.copies_a_mark(new, old);
    let in_names = if NAMES_HOLD_DOLLARS.contains(&path.extension().as_str()) { "_$" } else { "_" };
    let whole_word = whole_word.unwrap_or_default().then_some(in_names);
    let edit = ambit_text::Edit { old, new, replace_all: replace_all.unwrap_or_default(), whole_word };
    let outcome = if is_foreign_mark { Err(EditError::MarkOnDisk) } else { draft.edit(edit) };
    let marks = |text: &str| ambit_text::find_marks(text).count();
    Ok(match outcome.map_err(|error| explain(path, &which, error))? {
        // The diff cannot show this if the new value is redacted too.
        _ if marks(new) < marks(old) => Some(format!("{which}a redacted value is removed or replaced.")),
        (_, Some(line)) => {
            Some(format!("{which}oldText matched at line {line} with other indentation; the file's was kept."))
        }
        (count, _) if edit.replace_all => Some(format!("{which}{}.", counted(count, "replacement"))),
        _ => None,
    })
}

pub fn explain(path: &ApprovedPath, which: &str, error: EditError) -> Failure {
    let hint = match &error {
        EditError::EmptyOld => "include the line next to the new text in oldText and newText, or use write_file with append".to_owned(),
        EditError::Ambiguous { .. } => "include more of the lines around it, or pass replaceAll=true".to_owned(),
        EditError::NotFound(Some(nearest)) => show_nearest(nearest),
        EditError::NotFound(None) => "nothing like it is there; read the file again".to_owned(),
        EditError::DoesNotFit { .. } => "use other characters, or an escape if the format has one".to_owned(),
        EditError::MarkOnDisk | EditError::UncoversSecret => {
            "use edit_file on the text around the secret and leave it in its place; copy_file and move_file keep secrets".to_owned()
        }
        EditError::SecretsLookAlike => "change one such line in each edit".to_owned(),
        EditError::NextToDamage(_) => "replace the damaged character (\u{FFFD}) in the same edit".to_owned(),
        EditError::TooLarge(_) => "split the file".to_owned(),
    };
    Failure::new(format!("{which}{}: {error}. Nothing was changed", path.shown())).hint(hint)
}

fn show_nearest(Nearest { first_line, lines, differs_at_line, alike }: &Nearest) -> String {
    let opening = match alike {
        0 => format!("the nearest text differs at line {differs_at_line}:"),
        _ => format!("with other indentation it occurs {alike} times, so include more lines around it. One of them:"),
    };
    joined(
        "\n",
        [opening].into_iter().chain(lines.iter().zip(*first_line..).map(|(line, number)| format!("{number}\t{line}"))),
    )
}
