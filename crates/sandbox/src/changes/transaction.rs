//! Carries out a record's steps, and tells from the disk alone how far a run that was cut short got.
//!
//! Staging does all that needs space or can fail slowly, under temporary names. Each step is then made by renames,
//! which can be taken back without space.

use super::TEMPORARY_PREFIX;
use super::plan::Content;
use super::record::{Fingerprint, Record, Step, StoredPath, content_hash};
use super::spot::{Spot, carry_over_metadata};
use super::survey::is_copied;
use super::tree::{Copier, check_not_cancelled};
use crate::error::is_absence;
use crate::{Error, FileInfo, Result, Sandbox, Stop};
use std::collections::BTreeMap;
use std::io::{self, Write};

/// A tree up to this size is known by its content, so that undoing an edit in it is no change to it.
const QUICKLY_READ: u64 = 16_000_000;

pub struct Transaction<'a> {
    pub record: &'a Record,
    pub sandbox: &'a Sandbox,
    /// Any spot in the journal's folder.
    pub journal: &'a Spot,
    pub stop: &'a Stop,
    /// The most that may be copied into the journal from another file system.
    pub largest_copy: u64,
}

/// The two ends of a step that carries something from one place to another.
struct Route {
    from: Spot,
    to: Spot,
    /// Across file systems: the copy on its way, and the original once it is set aside.
    arriving: Spot,
    leaving: Spot,
}

impl Transaction<'_> {
    fn spot(&self, path: &StoredPath) -> io::Result<Spot> {
        Spot::of(&path.approve(self.sandbox).map_err(io::Error::other)?)
    }

    fn temporary(&self, beside: &Spot, index: usize, role: &str) -> Spot {
        beside.beside(format!("{TEMPORARY_PREFIX}{}-{index}.{role}", self.record.nonce))
    }

    fn kept(&self, slot: usize, version: &str) -> Spot {
        self.journal.beside(format!("{}.{slot}.{version}", self.record.id).trim_end_matches('.'))
    }

    fn route(&self, index: usize) -> io::Result<Option<Route>> {
        let (from, to) = match &self.record.steps[index] {
            Step::Remove { path, slot, .. } => (self.spot(path)?, self.kept(*slot, "")),
            Step::Restore { path, slot, .. } => (self.kept(*slot, ""), self.spot(path)?),
            Step::Move { from, path } => (self.spot(from)?, self.spot(path)?),
            _ => return Ok(None),
        };
        Ok(Some(Route {
            arriving: self.temporary(&to, index, "new"),
            leaving: self.temporary(&from, index, "old"),
            from,
            to,
        }))
    }

    pub fn error(&self, index: usize, error: io::Error) -> Error {
        let step = &self.record.steps[index];
        match step.path().approve(self.sandbox) {
            Ok(path) if error.kind() == io::ErrorKind::Interrupted => Error::ChangedMeanwhile(path.shown()),
            Ok(path) => Error::Unchangeable { path: path.shown(), reason: crate::error::describe(&error) },
            Err(error) => error,
        }
    }

    /// Returns what each replaced file was like, for [`Transaction::commit`] to check once more.
    pub fn stage(&self, contents: &BTreeMap<usize, Content>) -> Result<Vec<Option<FileInfo>>> {
        let stage = |(index, step)| self.stage_step(index, step, contents).map_err(|error| self.error(index, error));
        self.record.steps.iter().enumerate().map(stage).collect()
    }

    fn stage_step(
        &self,
        index: usize,
        step: &Step,
        contents: &BTreeMap<usize, Content>,
    ) -> io::Result<Option<FileInfo>> {
        check_not_cancelled(self.stop)?;
        match step {
            Step::MakeFolder { path } => {
                let spot = self.spot(path)?;
                spot.folder.create_dir(&spot.name)?;
            }
            Step::Add { path, slot, .. } => {
                let staged = self.temporary(&self.spot(path)?, index, "new");
                match contents.get(slot) {
                    Some(Content::Bytes(bytes)) => write_new(&staged, bytes, 0o666, None)?,
                    Some(Content::CopyOf(source)) => {
                        let destination = path.approve(self.sandbox).map_err(io::Error::other)?;
                        let includes = |below: &_, kind| is_copied(source, &destination, below, kind);
                        Copier::new(self.stop, &includes, false).copy(&Spot::of(source)?, &staged)?;
                    }
                    None => return Err(io::ErrorKind::InvalidData.into()),
                }
            }
            Step::Replace { path, slot, before, after } => {
                let spot = self.spot(path)?;
                let (old, old_content) = spot.read()?;
                if content_hash(&old_content) != *before {
                    return Err(io::ErrorKind::Interrupted.into());
                }
                let staged = self.temporary(&spot, index, "new");
                match contents.get(slot) {
                    Some(Content::Bytes(bytes)) => write_new(&staged, bytes, 0o600, Some(&old.file))?,
                    _ => write_new(&staged, &self.read_kept(*slot, after)?, 0o600, Some(&old.file))?,
                }
                // A second name for the old file keeps it at no cost. That works only within one file system.
                let kept = self.kept(*slot, before);
                kept.erase()?;
                if spot.folder.hard_link(&spot.name, &kept.folder, &kept.name).is_err() {
                    write_new(&kept, &old_content, 0o600, None)?;
                }
                return Ok(Some(old.info));
            }
            Step::Remove { .. } | Step::Restore { .. } | Step::Move { .. } | Step::RemoveFolder { .. } => {}
        }
        Ok(None)
    }

    pub fn read_kept(&self, slot: usize, hash: &str) -> io::Result<Vec<u8>> {
        // A program that had the old file open, as one writing a log has, may have added to it.
        let length = hash.rsplit('-').next().and_then(|length| length.parse().ok()).unwrap_or(0);
        let mut content = Vec::new();
        let read = self.kept(slot, hash).open().and_then(|file| file.read_range(0..length, &mut content));
        let content = read.ok().map(|()| content).filter(|content| content_hash(content) == hash);
        content.ok_or_else(|| io::Error::other("the journal's copy of it is missing or damaged"))
    }

    /// On failure, says how many steps were made.
    pub fn commit(&self, staged: &[Option<FileInfo>]) -> Result<(), (usize, Error)> {
        for (index, step) in self.record.steps.iter().enumerate() {
            self.commit_step(index, step, staged[index].as_ref()).map_err(|error| (index, self.error(index, error)))?;
        }
        let steps = self.record.steps.iter().enumerate();
        let mut paths: Vec<_> =
            steps.flat_map(|(index, step)| step.paths().map(move |path| (path.folder(), index, path))).collect();
        paths.sort_by_key(|(folder, ..)| *folder);
        paths.dedup_by_key(|(folder, ..)| *folder);
        for (_, index, path) in paths {
            let synced = self.spot(path).and_then(|spot| spot.sync_folder()).or_else(ignore_absence);
            synced.map_err(|error| (self.record.steps.len(), self.error(index, error)))?;
        }
        Ok(())
    }

    fn commit_step(&self, index: usize, step: &Step, staged_from: Option<&FileInfo>) -> io::Result<()> {
        match step {
            Step::Replace { path, .. } => {
                let spot = self.spot(path)?;
                let facts = |info: &FileInfo| (info.stamp.inode, info.size(), info.modified());
                if Some(facts(&spot.info()?)) != staged_from.map(facts) {
                    return Err(io::ErrorKind::Interrupted.into());
                }
                self.temporary(&spot, index, "new").rename_over(&spot)
            }
            Step::Add { path, .. } => {
                let spot = self.spot(path)?;
                self.temporary(&spot, index, "new").rename_to(&spot)
            }
            _ => self.route(index)?.map_or(Ok(()), |route| self.carry(&route, matches!(step, Step::Remove { .. }))),
        }
    }

    fn carry(&self, route: &Route, is_into_journal: bool) -> io::Result<()> {
        match route.from.rename_to(&route.to) {
            Err(error) if error.kind() == io::ErrorKind::CrossesDevices => {}
            renamed => return renamed,
        }
        if is_into_journal && self.record.kept_bytes > self.largest_copy {
            let limit = self.largest_copy / 1_000_000;
            return Err(io::Error::other(format!(
                "it is on another file system than the undo journal, and larger than the {limit} MB that the journal keeps"
            )));
        }
        let before = Fingerprint::of(&route.from, false)?;
        Copier::new(self.stop, &|_, _| true, true).copy(&route.from, &route.arriving)?;
        route.arriving.sync_folder()?;
        route.from.rename_to(&route.leaving)?;
        if Fingerprint::of(&route.leaving, false)? != before {
            return Err(io::ErrorKind::Interrupted.into());
        }
        route.arriving.rename_to(&route.to)?;
        route.to.sync_folder()
    }

    /// How many steps a run that was cut short had made.
    pub fn steps_made(&self) -> usize {
        let steps = &self.record.steps;
        let looks_made = |index: usize| self.looks_made(index).unwrap_or_default();
        // Until an earlier step has cleared a place, what is there says nothing about the step that fills it.
        let first_unmade_removal =
            (0..steps.len()).find(|index| matches!(steps[*index], Step::Remove { .. }) && !looks_made(*index));
        let last_made = (0..first_unmade_removal.unwrap_or(steps.len()))
            .rfind(|index| !steps[*index].is_for_a_folder() && looks_made(*index));
        let made = last_made.map_or(0, |index| index + 1);
        // After a loss of power, renames in different folders may have reached the disk in any order.
        let has_gap = (0..made)
            .any(|index| matches!(&steps[index], Step::Replace { path, before, .. } if self.holds(path, before)));
        let only_folders_left = steps[made..].iter().all(|step| matches!(step, Step::RemoveFolder { .. }));
        if only_folders_left && !has_gap { steps.len() } else { made.min(steps.len() - 1) }
    }

    /// Makes the remaining renames of an edit of many files. Unlike a rollback, that also works when the user has
    /// gone on editing a file that was already saved.
    pub fn resume(&self) -> io::Result<()> {
        let mut remaining = Vec::new();
        for (index, step) in
            self.record.steps.iter().enumerate().filter(|(index, _)| !self.looks_made(*index).unwrap_or_default())
        {
            let spot = self.spot(step.path())?;
            let staged = self.temporary(&spot, index, "new");
            match step {
                Step::Replace { path, before, .. } if self.holds(path, before) && staged.exists()? => {
                    remaining.push((staged, spot))
                }
                _ => return Err(io::ErrorKind::Unsupported.into()),
            }
        }
        remaining.iter().try_for_each(|(staged, spot)| staged.rename_over(spot).and_then(|()| spot.sync_folder()))
    }

    fn holds(&self, path: &StoredPath, hash: &str) -> bool {
        self.spot(path).and_then(|spot| spot.read()).is_ok_and(|(_, content)| content_hash(&content) == hash)
    }

    fn looks_made(&self, index: usize) -> io::Result<bool> {
        match (&self.record.steps[index], self.route(index)?) {
            // Not by the new content, which the user may have edited since.
            (Step::Replace { path, slot, before, .. }, _) => Ok(self.kept(*slot, before).exists()?
                && !self.temporary(&self.spot(path)?, index, "new").exists()?
                && !self.holds(path, before)),
            (Step::Add { path, .. }, _) => {
                Ok(self.spot(path)?.exists()? && !self.temporary(&self.spot(path)?, index, "new").exists()?)
            }
            (Step::Remove { .. }, Some(route)) => route.to.exists(),
            // Its place was cleared for it, so what is there has come from this step.
            (Step::Move { .. }, Some(route))
                if matches!(self.record.steps[..index].last(), Some(Step::Remove { .. })) =>
            {
                route.to.exists()
            }
            (_, Some(route)) => Ok(route.to.exists()? && !route.from.exists()? && !route.arriving.exists()?),
            _ => Ok(false),
        }
    }

    /// Takes back the first `made` steps and clears up after all. Safe to repeat if it is cut short itself.
    pub fn roll_back(&self, made: usize) -> Result<()> {
        let steps = self.record.steps.iter().enumerate().rev();
        { steps }.try_for_each(|(index, step)| {
            self.roll_back_step(index, step, index < made)
                .or_else(ignore_absence)
                .map_err(|error| self.error(index, error))
        })
    }

    fn roll_back_step(&self, index: usize, step: &Step, is_made: bool) -> io::Result<()> {
        let spot = self.spot(step.path())?;
        let staged = self.temporary(&spot, index, "new");
        match (step, self.route(index)?) {
            (Step::Replace { path, slot, before, after }, _) => {
                staged.erase()?;
                let kept = self.kept(*slot, before);
                if self.holds(path, after) && kept.exists()? {
                    match kept.rename_over(&spot) {
                        Err(error) if error.kind() == io::ErrorKind::CrossesDevices => {
                            write_new(&staged, &self.read_kept(*slot, before)?, 0o600, Some(&spot.open()?.file))?;
                            staged.rename_over(&spot)?;
                        }
                        renamed => renamed?,
                    }
                }
                kept.erase()?;
            }
            (Step::Add { .. }, _) if is_made => spot.rename_to(&staged).and_then(|()| staged.erase())?,
            (Step::Add { .. }, _) => staged.erase()?,
            (Step::MakeFolder { .. }, _) => drop(spot.folder.remove_dir(&spot.name)),
            (_, Some(Route { from, to, arriving, leaving })) => {
                let is_copy = leaving.exists()?;
                if is_made {
                    to.rename_to(if is_copy { &arriving } else { &from })?;
                }
                if is_copy {
                    leaving.rename_to(&from)?;
                }
                arriving.erase()?;
            }
            _ => {}
        }
        spot.sync_folder()
    }

    /// Drops what only a rollback needed. Returns the steps with fingerprints of all that has arrived.
    pub fn finish(&self) -> io::Result<Vec<Step>> {
        let mut steps = self.record.steps.clone();
        for (index, step) in steps.iter_mut().enumerate() {
            self.route(index)
                .and_then(|route| route.map_or(Ok(()), |route| route.leaving.erase()))
                .or_else(ignore_absence)?;
            let by_content = self.record.kept_bytes <= QUICKLY_READ
                || matches!(
                    step,
                    Step::Add { .. } | Step::Restore { fingerprint: Some(Fingerprint { by_content: true, .. }), .. }
                );
            match step {
                Step::Replace { slot, after, .. } => self.kept(*slot, after).erase()?,
                Step::Add { path, fingerprint: fingerprint @ None, .. } | Step::Restore { path, fingerprint, .. } => {
                    *fingerprint = self.spot(path).and_then(|spot| Fingerprint::of(&spot, by_content)).ok();
                }
                Step::RemoveFolder { path } => {
                    drop(self.spot(path).and_then(|spot| spot.folder.remove_dir(&spot.name)))
                }
                _ => {}
            }
        }
        Ok(steps)
    }
}

fn ignore_absence(error: io::Error) -> io::Result<()> {
    if is_absence(&error) { Ok(()) } else { Err(error) }
}

/// Writes and syncs a new file. It takes on the metadata of `like` only once it is complete.
pub fn write_new(spot: &Spot, content: &[u8], mode: u32, like: Option<&cap_std::fs::File>) -> io::Result<()> {
    let mut file = spot.create(mode)?;
    file.write_all(content)?;
    like.map_or(Ok(()), |original| carry_over_metadata(original, &file))?;
    file.sync_all()
}
