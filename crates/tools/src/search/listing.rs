//! The files of a project, from the live catalog.

use super::Reason;
use super::sieve::Names;
use crate::context::Context;
use crate::documents::is_document;
use crate::failure::Result;
use ambit_index::{Catalogs, File, Folder, Hint, Item, Limits, State};
use ambit_sandbox::{ApprovedPath, Entry, Kind, Listing, Standing};
use parking_lot::Mutex;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock, Weak};

const REMEMBERED_LISTS: usize = 4;

/// Each list is sorted by path.
#[derive(Default)]
pub struct ProjectFiles {
    pub files: Vec<ApprovedPath>,
    /// Below the start.
    pub folders: Vec<ApprovedPath>,
    pub left_out: Vec<LeftOut>,
    /// What is known of each of `files`.
    pub(super) known: Vec<(Arc<File>, Hint)>,
    /// Of `files`, then `folders`.
    pub(super) names: OnceLock<Names>,
    /// Gone once the catalog has a newer one, and at once if no catalog keeps it.
    pub(super) tree: Weak<Folder>,
}

pub struct LeftOut {
    /// Relative to the allowed folder.
    pub relative: PathBuf,
    pub is_folder: bool,
    pub reason: Reason,
}

/// The latest lists, each good for as long as the catalog gives the same tree.
#[derive(Default)]
struct Remembered(Mutex<Vec<Arc<ProjectFiles>>>);

/// The process's catalogs. Those of a one-shot command keep nothing.
pub fn catalogs(context: &Context) -> Arc<Catalogs> {
    let settings = context.settings();
    let limits = Limits::for_signature_bytes(if settings.resident { settings.index_bytes } else { 0 });
    let shared = context.workspace.shared::<OnceLock<Arc<Catalogs>>>();
    shared.get_or_init(|| Arc::new(Catalogs::new(limits, is_document))).clone()
}

/// What is at or below `start`, as of now. A file stands for itself.
pub fn project_files(context: &Context, start: &ApprovedPath, include_ignored: bool) -> Result<Arc<ProjectFiles>> {
    if start.info()?.is_some_and(|info| info.kind == Kind::File) {
        let (files, known) = (vec![start.clone()], vec![(File::alone(start.clone()), Hint::default())]);
        return Ok(Arc::new(ProjectFiles { files, known, ..ProjectFiles::default() }));
    }
    let tree = catalogs(context).tree(start, include_ignored, &context.stop);
    if tree.state == State::Unreadable {
        Listing::read(start)?;
    }
    if !tree.is_kept {
        return Ok(Arc::new(flatten(tree)));
    }
    let remembered = context.workspace.shared::<Remembered>();
    let mut lists = remembered.0.lock();
    lists.retain(|list| list.tree.strong_count() > 0);
    let current = lists.extract_if(.., |list| list.tree.as_ptr() == Arc::as_ptr(&tree)).next();
    let list = current.unwrap_or_else(|| Arc::new(flatten(tree)));
    lists.insert(0, list.clone());
    lists.truncate(REMEMBERED_LISTS);
    Ok(list)
}

fn flatten(tree: Arc<Folder>) -> ProjectFiles {
    let mut project = ProjectFiles::default();
    tree.visit(&mut |item| match item {
        Item::File(file) => {
            project.files.push(file.path.clone());
            project.known.push((file.clone(), Hint::default()));
        }
        Item::Folder(folder) => {
            let relative = folder.path.relative();
            let reason = match folder.state {
                State::Listed => {
                    project.folders.extend((!std::ptr::eq(folder, &*tree)).then(|| folder.path.clone()));
                    // No one takes `.git` for a part of the project, so counting it would only raise doubt.
                    let others = folder.others.iter().filter(|entry| entry.name() != ".git");
                    return project.left_out.extend(others.map(|entry| LeftOut {
                        relative: relative.join(entry.name()),
                        is_folder: entry.kind() == Kind::Folder,
                        reason: why_left_out(entry),
                    }));
                }
                State::Ignored => Reason::Ignored,
                State::Unreadable => Reason::Unreadable,
                State::OutOfTime => Reason::OutOfTime,
            };
            project.left_out.push(LeftOut { relative: relative.to_owned(), is_folder: true, reason });
        }
    });
    project.folders.sort_by(|a, b| a.relative().as_os_str().cmp(b.relative().as_os_str()));
    project.left_out.sort_by(|a, b| a.relative.as_os_str().cmp(b.relative.as_os_str()));
    ProjectFiles { tree: Arc::downgrade(&tree), ..project }
}

fn why_left_out(entry: &Entry) -> Reason {
    match (entry.standing(), entry.kind()) {
        (Standing::Withheld, _) => Reason::Withheld,
        (Standing::Ignored, _) => Reason::Ignored,
        (_, Kind::Link) => Reason::Link,
        _ => Reason::Special,
    }
}
