//! A change as it is put together. Planning checks the policy and touches nothing.

use super::record::{Fingerprint, Record, Step, StoredPath, content_hash};
use super::spot::Spot;
use super::survey::{Fate, Survey, refusal};
use crate::{ApprovedPath, Error, FileInfo, Kind, Result, Sandbox, Stop};
use std::collections::BTreeMap;

/// Where the content for a slot comes from the first time. Later it is in the journal.
pub(super) enum Content {
    Bytes(Vec<u8>),
    CopyOf(ApprovedPath),
}

pub struct Change<'a> {
    pub(super) sandbox: &'a Sandbox,
    pub(super) stop: &'a Stop,
    pub(super) steps: Vec<Step>,
    pub(super) contents: BTreeMap<usize, Content>,
    pub(super) kept_bytes: u64,
    /// The entry that this change undoes or redoes.
    pub(super) reverses: Option<Record>,
    surveys: Vec<Survey>,
}

impl<'a> Change<'a> {
    pub fn new(sandbox: &'a Sandbox, stop: &'a Stop) -> Self {
        Self {
            sandbox,
            stop,
            steps: Vec::new(),
            contents: BTreeMap::new(),
            kept_bytes: 0,
            reverses: None,
            surveys: Vec::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    /// Hands over bytes that differ for any two changes, to which an approval can be bound.
    pub fn identify(&self, mut absorb: impl FnMut(&[u8])) {
        absorb(format!("{:?} {:?}", self.steps, self.surveys).as_bytes());
        for content in self.contents.values() {
            match content {
                Content::Bytes(bytes) => absorb(bytes),
                Content::CopyOf(source) => absorb(source.absolute().as_os_str().as_encoded_bytes()),
            }
        }
    }

    /// Replaces a file's content, which the caller has read as `before`. Does nothing if `after` is the same.
    pub fn replace(&mut self, path: &ApprovedPath, before: &[u8], after: Vec<u8>) -> Result<()> {
        path.check_replaceable()?;
        if before != after {
            let slot = self.steps.len();
            self.steps.push(Step::Replace {
                path: StoredPath::of(path),
                slot,
                before: content_hash(before),
                after: content_hash(&after),
            });
            self.kept_bytes += before.len().max(after.len()) as u64;
            self.contents.insert(slot, Content::Bytes(after));
        }
        Ok(())
    }

    pub fn create(&mut self, path: &ApprovedPath, content: Vec<u8>) -> Result<()> {
        path.check_changeable()?;
        if let Some(reason) = path.withheld(false) {
            return Err(Error::Withheld { path: path.shown(), reason });
        }
        self.make_parents(path)?;
        self.kept_bytes += content.len() as u64;
        self.add(path, Some(Fingerprint::of_content(&content)), Content::Bytes(content));
        Ok(())
    }

    fn add(&mut self, path: &ApprovedPath, fingerprint: Option<Fingerprint>, content: Content) {
        let slot = self.steps.len();
        self.steps.push(Step::Add { path: StoredPath::of(path), slot, fingerprint });
        self.contents.insert(slot, content);
    }

    /// With its missing parents. Does nothing if the folder is there.
    pub fn make_folder(&mut self, path: &ApprovedPath) -> Result<()> {
        let mut missing = Vec::new();
        for folder in std::iter::successors(Some(path.clone()), ApprovedPath::parent) {
            match folder.info()? {
                None => missing.push(folder),
                Some(info) if info.kind == Kind::Folder => break,
                Some(info) => {
                    return refusal(path, format!("{} is {}, not a folder", folder.shown(), info.kind.described()));
                }
            }
        }
        for folder in missing.iter().rev() {
            folder.check_changeable()?;
            let step = Step::MakeFolder { path: StoredPath::of(folder) };
            if !self.steps.contains(&step) {
                self.steps.push(step);
            }
        }
        Ok(())
    }

    fn make_parents(&mut self, path: &ApprovedPath) -> Result<()> {
        path.parent().map_or(Ok(()), |parent| self.make_folder(&parent))
    }

    fn survey(&mut self, top: &ApprovedPath, info: &FileInfo, fate: Fate) -> Result<Survey> {
        let survey = Survey::take(self.sandbox, top, info, fate, self.stop)?;
        self.surveys.push(survey.clone());
        Ok(survey)
    }

    pub fn delete(&mut self, path: &ApprovedPath, info: &FileInfo) -> Result<Survey> {
        let survey = self.survey(path, info, Fate::Deleted)?;
        self.kept_bytes += survey.bytes;
        self.steps.push(Step::Remove { path: StoredPath::of(path), slot: self.steps.len(), fingerprint: None });
        Ok(survey)
    }

    /// Whatever is at `destination` must have been deleted earlier in this change.
    pub fn rename(&mut self, source: &ApprovedPath, info: &FileInfo, destination: &ApprovedPath) -> Result<Survey> {
        let survey = self.survey(source, info, Fate::MovedTo(destination))?;
        self.make_parents(destination)?;
        self.steps.push(Step::Move { from: StoredPath::of(source), path: StoredPath::of(destination) });
        Ok(survey)
    }

    /// Whatever is at `destination` must have been deleted earlier in this change.
    pub fn copy(&mut self, source: &ApprovedPath, info: &FileInfo, destination: &ApprovedPath) -> Result<Survey> {
        let survey = self.survey(source, info, Fate::CopiedTo(destination))?;
        self.make_parents(destination)?;
        self.add(destination, None, Content::CopyOf(source.clone()));
        Ok(survey)
    }

    /// Undoes `record`, or redoes it if it is undone. Fails if that would cost work done since.
    pub fn reversing(sandbox: &'a Sandbox, stop: &'a Stop, record: &Record) -> Result<Self> {
        let mut change = Self { reverses: Some(record.clone()), ..Self::new(sandbox, stop) };
        let only_folders = record.steps.iter().all(Step::is_for_a_folder);
        let mut vacated: Vec<ApprovedPath> = Vec::new();
        for step in record.steps.iter().rev().map(Step::inverse) {
            let path = step.path().approve(sandbox)?;
            path.check_changeable()?;
            let existing = |path: &ApprovedPath| {
                path.info()?.map_or_else(|| refusal(path, "it has been moved or deleted since"), Ok)
            };
            let spot = |path: &ApprovedPath| Spot::of(path).map_err(|error| path.io_error(error));
            match &step {
                Step::Replace { before, .. } => {
                    existing(&path)?;
                    if content_hash(&path.read(super::LARGEST_EDITED_FILE)?) != *before {
                        return Err(Error::ChangedSince(path.shown()));
                    }
                    path.check_replaceable()?;
                }
                Step::Remove { fingerprint, .. } => {
                    let info = existing(&path)?;
                    let now = fingerprint.as_ref().map(|then| {
                        Fingerprint::of(&spot(&path)?, then.by_content).map_err(|error| path.io_error(error))
                    });
                    if fingerprint.is_none() || now.transpose()? != *fingerprint {
                        return Err(Error::ChangedSince(path.shown()));
                    }
                    change.kept_bytes += change.survey(&path, &info, Fate::Deleted)?.bytes;
                    vacated.push(path);
                }
                Step::Restore { .. } | Step::Move { .. } => {
                    let mut is_free = vacated.contains(&path) || path.info()?.is_none();
                    if let Step::Move { from, .. } = &step {
                        let from = from.approve(sandbox)?;
                        change.survey(&from, &existing(&from)?, Fate::MovedTo(&path))?;
                        is_free = is_free || from.is_respelled_as(&path);
                        vacated.push(from);
                    }
                    if !is_free {
                        return refusal(&path, "something else is there now");
                    }
                    change.make_parents(&path)?;
                }
                Step::MakeFolder { .. } => {
                    if only_folders && path.info()?.is_some() && step == record.steps[0].inverse() {
                        return refusal(&path, "it is there again already");
                    }
                    change.make_folder(&path)?;
                    continue;
                }
                Step::RemoveFolder { .. } if only_folders && change.is_empty() && path.info()?.is_some() => {
                    if !spot(&path)?.children().map_err(|error| path.io_error(error))?.is_empty() {
                        return refusal(&path, "it is no longer empty");
                    }
                }
                Step::RemoveFolder { .. } | Step::Add { .. } => {}
            }
            change.steps.push(step);
        }
        Ok(change)
    }
}

impl ApprovedPath {
    /// Whether `other` names this very entry in another letter case, as `A.md` does `a.md` on macOS and Windows.
    pub fn is_respelled_as(&self, other: &Self) -> bool {
        self != other && Spot::of(self).and_then(|spot| spot.is_respelled_as(&Spot::of(other)?)).unwrap_or_default()
    }

    /// Fails if the file's content must not, or cannot, be replaced.
    fn check_replaceable(&self) -> Result<()> {
        self.check_changeable()?;
        let spot = Spot::of(self).map_err(|error| self.io_error(error))?;
        let info = spot.info().map_err(|error| self.io_error(error))?;
        if info.mode & 0o222 == 0 || !spot.is_writable() {
            return refusal(self, "it is read-only");
        }
        if info.hard_links > 1 {
            return refusal(self, "it has other hard links, which a safe save would leave with the old content");
        }
        Ok(())
    }
}
