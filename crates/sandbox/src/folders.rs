//! The allowed folders, each behind an open handle.

use crate::names::beneath;
use crate::policy::Guards;
use crate::{ApprovedPath, Error, FileInfo, LastLink, Policy, Result, places, shown_path};
use cap_std::fs::{Dir, Metadata};
use parking_lot::Mutex;
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    ReadWrite,
    ReadOnly,
}

/// An allowed folder that exists.
pub(crate) struct Root {
    pub real: PathBuf,
    /// Other spellings of `real` that the user gave or that the system is known for.
    pub aliases: Vec<PathBuf>,
    pub handle: Dir,
    pub access: Access,
    pub guards: Guards,
    pub policy: Arc<Policy>,
    /// How replies print this folder. Empty for the first, whose paths are relative.
    pub shown: String,
    info: FileInfo,
}

struct Folder {
    given: PathBuf,
    access: Access,
    /// Kept after the folder vanishes, to remember where it really was.
    opened: Mutex<Option<Arc<Root>>>,
}

pub struct FolderState {
    /// Absolute, as the user spelled it.
    pub given: PathBuf,
    pub access: Access,
    /// `None` while the folder does not exist.
    pub path: Option<ApprovedPath>,
}

#[derive(Clone)]
pub struct Sandbox {
    folders: Arc<[Folder]>,
    policy: Arc<Policy>,
}

impl Sandbox {
    /// A folder may be missing for now. One that is named twice gets the stricter access.
    pub fn new(folders: impl IntoIterator<Item = (PathBuf, Access)>, policy: Policy) -> Self {
        let sandbox = Self::with_policy(folders, Arc::new(policy));
        for folder in sandbox.folders.iter() {
            sandbox.policy.anchor_globs_at(&places::real_as_far_as_it_exists(&folder.given));
        }
        sandbox
    }

    fn with_policy(wanted: impl IntoIterator<Item = (PathBuf, Access)>, policy: Arc<Policy>) -> Self {
        let mut folders: Vec<Folder> = Vec::new();
        for (path, access) in wanted {
            let given = places::absolute(&path);
            match folders.iter_mut().find(|folder| folder.given == given) {
                Some(folder) => folder.access = folder.access.max(access),
                None => folders.push(Folder { given, access, opened: Mutex::new(None) }),
            }
        }
        let sandbox = Self { folders: folders.into(), policy };
        // Opening now pins where each folder really is, before any call can change a link on the way to it.
        sandbox.roots();
        sandbox
    }

    /// The part of this sandbox that lies in `limits`, or all of it if there are none.
    pub fn narrowed(&self, limits: &[PathBuf]) -> Self {
        if limits.is_empty() {
            return self.clone();
        }
        let limits: Vec<PathBuf> = limits.iter().map(|limit| places::real_place(limit)).collect();
        let inside_served = limits.iter().filter_map(|limit| {
            let path = self.resolve(&shown_path(limit), LastLink::Follow).ok()?.path;
            Some((path.absolute(), path.access()))
        });
        let served_inside = self.folders.iter().filter(|folder| {
            let real = places::real_as_far_as_it_exists(&folder.given);
            limits.iter().any(|limit| beneath(&real, limit).is_some())
        });
        let served_inside = served_inside.map(|folder| (folder.given.clone(), folder.access));
        Self::with_policy(inside_served.chain(served_inside), self.policy.clone())
    }

    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    pub fn folders(&self) -> Vec<FolderState> {
        let state = |(folder, root): (&Folder, Option<Arc<Root>>)| FolderState {
            given: folder.given.clone(),
            access: folder.access,
            path: root.map(|root| ApprovedPath::new(root, Path::new(""))),
        };
        self.folders.iter().zip(self.roots()).map(state).collect()
    }

    /// Each folder's root as of now, in order.
    pub(crate) fn roots(&self) -> Vec<Option<Arc<Root>>> {
        let mut roots: Vec<Option<Arc<Root>>> = Vec::with_capacity(self.folders.len());
        for folder in self.folders.iter() {
            roots.push(self.current_root(folder, roots.first()));
        }
        roots
    }

    /// A folder can appear late, or be deleted and cloned again. It is opened anew then, but only in the same real
    /// place: a link put where it stood leads nowhere.
    fn current_root(&self, folder: &Folder, first: Option<&Option<Arc<Root>>>) -> Option<Arc<Root>> {
        let mut opened = folder.opened.lock();
        let real = match &*opened {
            Some(root) if is_still_in_place(root) => return Some(root.clone()),
            Some(root) => places::real(&root.real).ok().filter(|real| *real == root.real)?,
            None => places::real(&folder.given).ok()?,
        };
        let handle = open_real_folder(&real).ok()?;
        let shown = match first.map(|first| first.as_ref().and_then(|first| beneath(&real, &first.real))) {
            None => String::new(),
            Some(inside_first) => shown_path(inside_first.unwrap_or(&real)),
        };
        let public_spelling = real.strip_prefix("/private").ok().filter(|_| cfg!(target_os = "macos"));
        let aliases = [Some(folder.given.clone()), public_spelling.map(|rest| Path::new("/").join(rest))];
        if opened.is_none() && !real.starts_with(&folder.given) {
            self.policy.anchor_globs_at(&real);
        }
        let root = Root {
            aliases: aliases.into_iter().flatten().filter(|alias| *alias != real).collect(),
            info: FileInfo::of(&handle.dir_metadata().ok()?),
            guards: self.policy.guards_for(&real),
            policy: self.policy.clone(),
            access: folder.access,
            handle,
            shown,
            real,
        };
        Some(opened.insert(Arc::new(root)).clone())
    }

    /// Why a path that lies in no open folder is refused.
    pub(crate) fn refuse_outside<T>(
        &self,
        roots: &[Option<Arc<Root>>],
        absolute: &Path,
        requested: String,
    ) -> Result<T> {
        let mut missing = self.folders.iter().zip(roots).filter(|(_, root)| root.is_none());
        match missing.find(|(folder, _)| beneath(absolute, &folder.given).is_some()) {
            Some((folder, _)) => Err(Error::FolderMissing(shown_path(&folder.given))),
            None => Err(Error::Outside(requested)),
        }
    }

    pub fn first_folder_as_given(&self) -> Result<&Path> {
        self.folders.first().map(|folder| folder.given.as_path()).ok_or(Error::NoFolders)
    }
}

/// Follows no link, so the handle is the folder whose real path was just found.
fn open_real_folder(real: &Path) -> std::io::Result<Dir> {
    let top = real.ancestors().last().unwrap_or(real);
    let rest = real.strip_prefix(top).map_err(std::io::Error::other)?;
    let through_names = Dir::open_ambient_dir(top, cap_std::ambient_authority())
        .and_then(|top| crate::handles::open_folder(&top, rest));
    match through_names {
        // Outside Linux a folder on the way must be readable for that, and may only be searchable.
        Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => {
            Dir::open_ambient_dir(real, cap_std::ambient_authority())
        }
        opened => opened,
    }
}

fn is_still_in_place(root: &Root) -> bool {
    // On Windows our handle keeps the folder from being renamed or deleted.
    cfg!(windows)
        || std::fs::symlink_metadata(&root.real)
            .is_ok_and(|now| FileInfo::of(&Metadata::from_just_metadata(now)).is_same_file(&root.info))
}
