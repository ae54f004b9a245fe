use crate::config::{Config, worktree_setting};
use crate::objects::Objects;
use crate::refs::Refs;
use crate::rules::Rules;
use crate::{Error, KnownHistory, Result, commits};
use ambit_sandbox::repository::{RepositoryPlace, path_for_git, path_from_git};
use ambit_sandbox::{ApprovedPath, Sandbox, Stop};
use std::sync::{Arc, OnceLock};

/// Folders nest no deeper in any real project, and the walks over trees recurse.
pub(crate) const DEEPEST_FOLDER: usize = 256;

/// One call's view of a repository. Opening one is cheap, so nothing in it can be stale.
pub struct Repository {
    pub(crate) place: RepositoryPlace,
    pub(crate) config: Config,
    pub(crate) hash: gix_hash::Kind,
    pub(crate) refs: Refs,
    pub(crate) stop: Stop,
    /// The file or folder that was asked about. Empty for the whole work tree.
    pub(crate) scope: Vec<u8>,
    pub(crate) objects: OnceLock<Objects>,
    pub(crate) ancestry: OnceLock<commits::Ancestry>,
    pub(crate) mailmap: OnceLock<gix_mailmap::Snapshot>,
    pub(crate) rules: OnceLock<Rules>,
    pub(crate) known: Option<Arc<KnownHistory>>,
}

/// Whether `path` is `folder` or lies below it.
pub(crate) fn is_within(path: &[u8], folder: &[u8]) -> bool {
    folder.is_empty() || path.strip_prefix(folder).is_some_and(|rest| rest.first().is_none_or(|byte| *byte == b'/'))
}

pub(crate) fn join(folder: &[u8], name: &[u8]) -> Vec<u8> {
    if folder.is_empty() || name.is_empty() { [folder, name].concat() } else { [folder, b"/", name].concat() }
}

/// The folder and the last name.
pub(crate) fn split(path: &[u8]) -> (&[u8], &[u8]) {
    memchr::memrchr(b'/', path).map_or((&[], path), |slash| (&path[..slash], &path[slash + 1..]))
}

impl Repository {
    /// The repository around `scope`, which need not exist. Every answer is limited to that file or folder.
    pub fn open(sandbox: &Sandbox, scope: &ApprovedPath, stop: &Stop) -> Result<Self> {
        let place = sandbox.repository(scope, worktree_setting)?;
        let config = Config::read(&place).ok_or(Error::Damaged("config"))?;
        let hash = match config.text("extensions.objectFormat").as_deref() {
            None | Some("sha1") => gix_hash::Kind::Sha1,
            Some("sha256") => gix_hash::Kind::Sha256,
            Some(_) => return Err(Error::Refused("the repository uses an unknown object format".into())),
        };
        Ok(Self {
            scope: join(&place.visible_below_top, &path_for_git(scope.below(&place.visible))),
            refs: Refs::open(&place, &config, hash)?,
            stop: stop.clone(),
            objects: OnceLock::new(),
            ancestry: OnceLock::new(),
            mailmap: OnceLock::new(),
            rules: OnceLock::new(),
            known: None,
            place,
            config,
            hash,
        })
    }

    /// Lets walks through history use, and add to, what earlier ones in this repository found.
    pub fn remember_in(&mut self, known: Arc<KnownHistory>) {
        self.known = Some(known);
    }

    /// The part of the work tree that may be shown.
    pub fn visible(&self) -> &ApprovedPath {
        &self.place.visible
    }

    /// Whether the allowed folder is only a part of the work tree.
    pub fn is_partly_visible(&self) -> bool {
        !self.place.visible_below_top.is_empty()
    }

    pub fn scope(&self) -> &[u8] {
        &self.scope
    }

    /// Judges a name from the index or from history by the folders and the policy.
    pub fn approve(&self, path: &[u8], is_folder: bool) -> ambit_sandbox::Result<ApprovedPath> {
        let visible = &self.place.visible_below_top;
        if !is_within(path, visible) {
            return Err(ambit_sandbox::Error::Outside("a path in the repository".into()));
        }
        let below = &path[visible.len()..];
        let below = if visible.is_empty() { below } else { below.get(1..).unwrap_or_default() };
        if below.is_empty() {
            return Ok(self.place.visible.clone());
        }
        self.place.visible.descend(&path_from_git(below), is_folder)
    }

    /// How a reply names `path`, and whether it is withheld. As in a listing, a withheld file has its name shown, and
    /// one inside a withheld folder only that folder's.
    pub fn shown(&self, path: &[u8], is_folder: bool) -> (String, bool) {
        let slash = |is_folder| if is_folder { "/" } else { "" };
        let (mut path, mut is_folder, mut withheld) = (path, is_folder, None);
        loop {
            match self.approve(path, is_folder) {
                Ok(approved) if withheld.is_none() => return (approved.shown() + slash(is_folder), false),
                Err(ambit_sandbox::Error::Withheld { path, .. }) => withheld = Some(path + slash(is_folder)),
                _ => return (withheld.unwrap_or_else(|| "(a name that is no valid path)".into()), true),
            }
            (path, is_folder) = (split(path).0, true);
        }
    }

    pub(crate) fn check_time(&self) -> Result<()> {
        if self.stop.is_due() { Err(Error::Stopped) } else { Ok(()) }
    }

    pub(crate) fn check_depth(&self, path: &[u8]) -> Result<()> {
        if memchr::memchr_iter(b'/', path).count() >= DEEPEST_FOLDER {
            return Err(Error::Refused(format!("the repository nests folders more than {DEEPEST_FOLDER} deep")));
        }
        self.check_time()
    }
}
