//! How the work tree differs from the index: one parallel walk, or a look at just the paths in doubt.

use crate::changes::{EXECUTABLE, FILE, LINK, SUBMODULE};
use crate::index::{Child, version_in_index};
use crate::repository::{is_within, join};
use crate::rules::FolderRules;
use crate::{Error, Index, Repository, Result, Version};
use ambit_sandbox::repository::{HAS_UNIX_METADATA, RepositoryFolder, caseless_name};
use ambit_sandbox::{FileInfo, Kind};
use foldhash::{HashMap, HashSet};
use gix_index::Entry;
use gix_index::entry::Flags;
use parking_lot::Mutex;
use std::ops::Range;
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

#[derive(Debug, Clone)]
pub struct Difference {
    pub path: Vec<u8>,
    pub state: State,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum State {
    /// `is_dirty` is for a submodule that has uncommitted changes.
    Changed {
        old: Option<Version>,
        new: Option<Version>,
        is_dirty: bool,
    },
    /// `letters` are git's, such as `UU`.
    Conflict {
        letters: &'static str,
        ours: Option<Version>,
        new: Option<Version>,
    },
    Untracked {
        is_folder: bool,
    },
    Unreadable {
        is_folder: bool,
    },
}

/// By which stages exist: the base counts 1, ours 2 and theirs 4.
const CONFLICT_LETTERS: [&str; 8] = ["UU", "DD", "AU", "UD", "UA", "DU", "AA", "UU"];

/// Which entries of a folder to look at.
#[derive(Default)]
pub(crate) struct Doubts {
    is_everything: bool,
    names: HashMap<Vec<u8>, Doubts>,
}

impl Doubts {
    /// Doubts `path` and all that is below it.
    pub fn add(&mut self, path: &[u8]) {
        let names = path.split(|byte| *byte == b'/').filter(|name| !name.is_empty());
        let names = names.take(crate::repository::DEEPEST_FOLDER);
        names.fold(self, |doubts, name| doubts.names.entry(name.to_owned()).or_default()).is_everything = true;
    }

    fn below(&self, name: &[u8]) -> Option<&Self> {
        if self.is_everything { Some(self) } else { self.names.get(name) }
    }
}

struct Scan<'a> {
    repository: &'a Repository,
    index: &'a Index,
    found: Mutex<Vec<Difference>>,
    failure: Mutex<Option<Error>>,
}

/// The walk's place: a folder, its entries in the index, and what is in doubt there.
struct Visit<'a> {
    rules: Arc<FolderRules>,
    entries: Range<usize>,
    doubts: &'a Doubts,
}

impl Repository {
    /// Sorted by path. `doubts` lie within the scope.
    pub(crate) fn scan(&self, index: &Index, doubts: &Doubts) -> Result<Vec<Difference>> {
        let scan = Scan { repository: self, index, found: Mutex::default(), failure: Mutex::default() };
        let top = Visit { rules: Arc::default(), entries: 0..index.file_count(), doubts };
        rayon::in_place_scope(|threads| scan.visit(threads, top));
        let mut found = scan.failure.into_inner().map_or(Ok(scan.found.into_inner()), Err)?;
        found.retain(|difference| is_within(&difference.path, &self.scope));
        found.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(found)
    }
}

fn as_index_time(time: SystemTime) -> (u32, u32) {
    time.duration_since(UNIX_EPOCH).map_or((0, 0), |time| (time.as_secs() as u32, time.subsec_nanos()))
}

impl<'a> Scan<'a> {
    fn report(&self, path: &[u8], state: State) {
        self.found.lock().push(Difference { path: path.to_owned(), state });
    }

    fn visit(&'a self, threads: &rayon::Scope<'a>, visit: Visit<'a>) {
        match self.folder(threads, &visit) {
            Ok(()) => {}
            Err(Error::Io(_)) => self.report(&visit.rules.path, State::Unreadable { is_folder: true }),
            Err(error) => *self.failure.lock() = Some(error),
        }
    }

    fn folder(&'a self, threads: &rayon::Scope<'a>, visit: &Visit<'a>) -> Result<()> {
        let Visit { rules, entries, doubts } = visit;
        let repository = self.repository;
        repository.check_depth(&rules.path)?;
        let folder = repository.place.top.folder(&rules.path)?;
        let mut on_disk: HashMap<Vec<u8>, Kind> = HashMap::default();
        if doubts.is_everything {
            on_disk.extend(folder.entries()?);
        } else {
            for name in doubts.names.keys() {
                on_disk.extend(folder.info(name)?.map(|info| (name.clone(), info.kind)));
            }
        }
        on_disk.remove(b".git".as_slice());
        let mut spelled_otherwise = HashSet::default();
        for child in self.index.children(&rules.path, entries.clone()) {
            let Some(doubts) = doubts.below(child.name) else { continue };
            let mut kind = on_disk.get(child.name).copied();
            if kind.is_none() && repository.rules().ignores_case {
                kind = folder.info(child.name)?.map(|info| info.kind);
                spelled_otherwise.extend(kind.map(|_| caseless_name(child.name)));
            }
            let is_submodule = self.index.entries()[child.entries.start].mode.bits() == SUBMODULE;
            if (kind == Some(Kind::Folder)) == child.is_folder || (is_submodule && !child.is_folder) {
                on_disk.remove(child.name);
            }
            if !child.is_folder {
                self.tracked_file(&folder, rules, &child)?;
            } else if kind == Some(Kind::Folder) {
                let below = Visit { rules: rules.enter(child.name), entries: child.entries, doubts };
                threads.spawn(move |threads| self.visit(threads, below));
            } else {
                let stages =
                    self.index.entries()[child.entries].chunk_by(|a, b| self.index.path(a) == self.index.path(b));
                stages.for_each(|stages| self.judge(stages, None, false));
            }
        }
        for (name, kind) in on_disk {
            let (path, is_folder) = (join(&rules.path, &name), kind == Kind::Folder);
            let is_tracked = !spelled_otherwise.is_empty() && spelled_otherwise.contains(&caseless_name(&name));
            if kind == Kind::Special || is_tracked || rules.ignores(repository, &path, is_folder) {
                continue;
            }
            if is_folder && !is_within(&path, &repository.scope) {
                let below =
                    doubts.below(&name).map(|doubts| Visit { rules: rules.enter(&name), entries: 0..0, doubts });
                below.into_iter().for_each(|below| self.visit(threads, below));
            } else if !is_folder || !repository.visit_untracked(rules.enter(&name), |_| false)? {
                // Git does not list a folder that is empty but for ignored files.
                self.report(&path, State::Untracked { is_folder });
            }
        }
        Ok(())
    }

    fn tracked_file(&self, folder: &RepositoryFolder, rules: &FolderRules, child: &Child) -> Result<()> {
        let stages = &self.index.entries()[child.entries.clone()];
        let (entry, path) = (&stages[0], self.index.path(&stages[0]));
        if entry.flags.intersects(Flags::ASSUME_VALID) {
            return Ok(());
        }
        let look = || -> Result<(Option<Version>, bool)> {
            match folder.info(child.name)? {
                Some(info) if info.kind == Kind::Folder && entry.mode.bits() == SUBMODULE => {
                    self.repository.submodule(path, entry.id)
                }
                Some(info) if matches!(info.kind, Kind::File | Kind::Link) => {
                    let is_same = entry.stage_raw() == 0 && self.is_same(entry, &info, rules)?;
                    Ok((Some(Version { mode: self.mode(entry, &info), id: is_same.then_some(entry.id) }), false))
                }
                _ => Ok((None, false)),
            }
        };
        match look() {
            Ok((new, is_dirty)) => self.judge(stages, new, is_dirty),
            Err(Error::Stopped) => return Err(Error::Stopped),
            Err(_) => self.report(path, State::Unreadable { is_folder: false }),
        }
        Ok(())
    }

    /// Reports a path, unless `new` is what the index has for it.
    fn judge(&self, stages: &[Entry], new: Option<Version>, is_dirty: bool) {
        let (entry, path) = (&stages[0], self.index.path(&stages[0]));
        if entry.stage_raw() != 0 {
            let present = stages.iter().fold(0, |present, stage| present | 1 << stage.stage_raw() >> 1);
            let ours = stages.iter().find(|stage| stage.stage_raw() == 2).map(version_in_index);
            return self.report(path, State::Conflict { letters: CONFLICT_LETTERS[present], ours, new });
        }
        let old = Some(version_in_index(entry)).filter(|_| !entry.flags.contains(Flags::INTENT_TO_ADD));
        // In a sparse checkout, git takes a file that is there after all to be wanted.
        let is_skipped = entry.flags.contains(Flags::SKIP_WORKTREE)
            && (new.is_none() || self.repository.config.flag("core.sparseCheckout") != Some(true));
        if (old != new || old.is_none() || is_dirty) && !is_skipped && !entry.flags.contains(Flags::ASSUME_VALID) {
            let old = if new.is_none() { Some(version_in_index(entry)) } else { old };
            self.report(path, State::Changed { old, new, is_dirty });
        }
    }

    fn mode(&self, entry: &Entry, info: &FileInfo) -> u32 {
        let rules = self.repository.rules();
        match entry.mode.bits() {
            _ if info.kind == Kind::Link => LINK,
            LINK if !rules.has_links => LINK,
            mode @ (FILE | EXECUTABLE) if !rules.trusts_executable_bit => mode,
            _ if info.mode & 0o100 != 0 => EXECUTABLE,
            _ => FILE,
        }
    }

    fn is_same(&self, entry: &Entry, info: &FileInfo, rules: &FolderRules) -> Result<bool> {
        let (stat, stamp, repository) = (&entry.stat, &info.stamp, self.repository);
        // Git records a size of zero where it is itself unsure.
        if stat.size != stamp.size as u32 && stat.size != 0 {
            return Ok(false);
        }
        // Some builds of git record whole seconds.
        let is_time = |recorded: gix_index::entry::stat::Time, (seconds, nanoseconds): (u32, u32)| {
            recorded.secs == seconds && (recorded.nsecs == nanoseconds || recorded.nsecs == 0)
        };
        let changed = (stamp.changed.0 as u32, stamp.changed.1 as u32);
        let is_untouched = stat.size == stamp.size as u32
            && (stat.size != 0 || entry.id.is_empty_blob())
            && is_time(stat.mtime, as_index_time(stamp.modified))
            && (is_time(stat.ctime, changed) || !repository.rules().trusts_change_time)
            && (stat.ino == stamp.inode as u32 || stat.ino == 0 || !HAS_UNIX_METADATA);
        // A file as new as the index may have been written again within one tick of the clock.
        if is_untouched && self.index.stamp.is_some_and(|index| stamp.modified < index.modified) {
            return Ok(true);
        }
        let path = self.index.path(entry);
        match info.kind {
            Kind::Link => Ok(repository.blob_id(&repository.place.top.link_target(path)?)? == entry.id),
            _ => {
                repository.check_time()?;
                Ok(repository.has_content(rules, path, entry.id)?
                    || (is_untouched && repository.filter_of(path).is_some()))
            }
        }
    }
}
