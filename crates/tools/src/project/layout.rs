//! A project's folders, from its sorted list of paths.

use super::languages::{LanguageShare, program_language};
use super::tree::ProjectTree;
use ambit_lines::Language;
use ambit_manifests::paths::{Role, below, inside, name_of, role_of};
use schemars::JsonSchema;
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

const SUBFOLDERS_SHOWN: usize = 14;

/// A folder and the range of the paths that lie in it.
#[derive(Clone, Debug)]
pub struct Folder<'a> {
    pub path: &'a str,
    pub files: Range<usize>,
}

impl<'a> Folder<'a> {
    /// The folders in this one. A folder that holds nothing but another stands for that one, as in `src/main/java/org`.
    pub fn subfolders(&self, paths: &[&'a str]) -> Vec<Folder<'a>> {
        let mut folders = Vec::new();
        let mut start = self.files.start;
        while start < self.files.end {
            let path = paths[start];
            let below = inside(self.path, path).unwrap_or_default();
            let Some(slash) = below.find('/') else {
                start += 1;
                continue;
            };
            let prefix = &path[..=path.len() - below.len() + slash];
            let end = start + paths[start..self.files.end].partition_point(|other| other.starts_with(prefix));
            let shared = path.bytes().zip(paths[end - 1].bytes()).take_while(|(a, b)| a == b).count();
            let last_slash = path.as_bytes()[..shared].iter().rposition(|byte| *byte == b'/').unwrap_or_default();
            folders.push(Folder { path: &path[..last_slash], files: start..end });
            start = end;
        }
        folders
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FolderFacts {
    pub path: String,
    pub files: usize,
    pub language: Option<&'static str>,
    /// The folder below this one that `subfolders` lie in, if not this one itself.
    pub within: Option<String>,
    /// Names and numbers of files of the largest, for a folder that holds much of the source.
    pub subfolders: Vec<(String, usize)>,
    pub more_subfolders: usize,
}

pub fn layout(tree: &ProjectTree, paths: &[&str], own: &[&str], known: &[LanguageShare]) -> Vec<FolderFacts> {
    /// Enough to tell the main language.
    const FILES_SAMPLED: usize = 500;
    let top = Folder { path: &tree.scope, files: 0..paths.len() }.subfolders(paths);
    let described = top.into_iter().filter(|folder| !tree.relative(folder.path).starts_with('.')).map(|folder| {
        let files = &paths[folder.files.clone()];
        let mut languages: BTreeMap<Option<&str>, usize> = BTreeMap::new();
        for path in files.iter().step_by(files.len().div_ceil(FILES_SAMPLED)) {
            *languages.entry(Language::of(name_of(path)).and_then(|it| program_language(it.name()))).or_default() += 1;
        }
        let sampled: usize = languages.values().sum();
        let commonest = languages
            .into_iter()
            .filter_map(|(name, count)| Some((count, name?)))
            .filter(|(_, name)| known.iter().any(|it| it.name == *name))
            .max();
        let source = below(own, folder.path).len();
        let mut within = folder.clone();
        let mut subfolders = if source * 4 > own.len() { folder.subfolders(paths) } else { Vec::new() };
        // Go on to where the source branches, past `src/main/java/org/name`.
        while let Some(only) = subfolders.iter().find(|it| below(own, it.path).len() * 10 > source * 9).cloned() {
            subfolders = only.subfolders(paths);
            within = only;
        }
        subfolders.sort_by_key(|subfolder| Reverse(subfolder.files.len()));
        let named = subfolders.iter().filter_map(|it| Some((inside(within.path, it.path)?.to_owned(), it.files.len())));
        FolderFacts {
            path: format!("{}/", folder.path),
            files: files.len(),
            language: commonest.filter(|(count, _)| count * 8 >= sampled).map(|(_, name)| name),
            within: inside(folder.path, within.path).filter(|it| !it.is_empty()).map(|it| format!("{it}/")),
            subfolders: named.take(SUBFOLDERS_SHOWN).collect(),
            more_subfolders: subfolders.len().saturating_sub(SUBFOLDERS_SHOWN),
        }
    });
    let mut folders: Vec<FolderFacts> = described.collect();
    folders.sort_by_key(|folder| (role_of(tree.relative(&folder.path)) != Role::Source, Reverse(folder.files)));
    folders
}
