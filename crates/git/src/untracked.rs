//! The files inside untracked folders.

use crate::changes::{EXECUTABLE, FILE, LINK};
use crate::repository::{join, split};
use crate::rules::FolderRules;
use crate::{Change, Difference, Repository, Result, State, Version};
use ambit_sandbox::Kind;
use std::sync::Arc;

impl Repository {
    /// Hands `visit` each file below `folder` that is not ignored, and each `.git`, until it returns false. Tells
    /// whether it got to the end.
    pub(crate) fn visit_untracked(
        &self,
        folder: Arc<FolderRules>,
        mut visit: impl FnMut(Vec<u8>) -> bool,
    ) -> Result<bool> {
        let mut pending = vec![folder];
        while let Some(rules) = pending.pop() {
            self.check_depth(&rules.path)?;
            let mut entries =
                self.place.top.folder(&rules.path).and_then(|folder| folder.entries()).unwrap_or_default();
            // What is in a repository of its own is no part of this one.
            if entries.iter().any(|(name, _)| name == b".git") {
                entries = vec![(b".git".into(), Kind::File)];
            }
            for (name, kind) in entries {
                let path = join(&rules.path, &name);
                if kind == Kind::Special || (name != b".git" && rules.ignores(self, &path, kind == Kind::Folder)) {
                    continue;
                } else if kind == Kind::Folder {
                    pending.push(rules.enter(&name));
                } else if !visit(path) {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// Each untracked file as an added one. `None` if there are more than `most`.
    pub fn untracked_files(&self, differences: &[Difference], most: usize) -> Result<Option<Vec<Change>>> {
        let mut paths = Vec::new();
        for Difference { path, state } in differences {
            match state {
                // As in the status, a withheld folder is named and nothing in it is.
                State::Untracked { is_folder: true } if self.approve(path, true).is_ok() => {
                    self.visit_untracked(FolderRules::around(path).enter(split(path).1), |path| {
                        paths.extend((split(&path).1 != b".git").then_some(path));
                        paths.len() <= most
                    })?;
                }
                State::Untracked { is_folder: false } => paths.push(path.clone()),
                _ => {}
            }
            if paths.len() > most {
                return Ok(None);
            }
        }
        let added = |path: Vec<u8>| {
            let mode = match self.place.top.info(&path).ok()?? {
                info if info.kind == Kind::Link => LINK,
                info if info.mode & 0o100 != 0 && self.rules().trusts_executable_bit => EXECUTABLE,
                _ => FILE,
            };
            Some(Change { path, renamed_from: None, old: None, new: Some(Version { mode, id: None }) })
        };
        Ok(Some(paths.into_iter().filter_map(added).collect()))
    }
}
