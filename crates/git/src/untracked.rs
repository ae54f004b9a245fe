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

    /// Each untracked file as an added one, by path, and how many untracked folders are left out whole or in part:
    /// for holding more than `most` files, a repository of their own or a withheld folder.
    pub fn untracked_files(&self, differences: &[Difference], most: usize) -> Result<(Vec<Change>, usize)> {
        let (mut paths, mut left_out) = (Vec::new(), 0);
        for Difference { path, state } in differences {
            match state {
                State::Untracked { is_folder: true } => {
                    let (mut inside, mut is_whole) = (Vec::new(), true);
                    let fits = self.visit_untracked(FolderRules::around(path).enter(split(path).1), |path| {
                        let (folder, name) = split(&path);
                        let is_shown = name != b".git" && self.approve(folder, true).is_ok();
                        is_whole &= is_shown;
                        inside.extend(is_shown.then_some(path));
                        inside.len() <= most
                    })?;
                    left_out += usize::from(!fits || !is_whole);
                    paths.extend(inside.into_iter().filter(|_| fits));
                }
                State::Untracked { is_folder: false } => paths.push(path.clone()),
                _ => {}
            }
        }
        paths.sort_unstable();
        let added = |path: Vec<u8>| {
            let mode = match self.place.top.info(&path).ok()?? {
                info if info.kind == Kind::Link => LINK,
                info if info.mode & 0o100 != 0 && self.rules().trusts_executable_bit => EXECUTABLE,
                _ => FILE,
            };
            Some(Change { path, renamed_from: None, old: None, new: Some(Version { mode, id: None }) })
        };
        Ok((paths.into_iter().filter_map(added).collect(), left_out))
    }
}
