//! From a path as requested to the place that it means.
//!
//! Inside the allowed folders each name is looked up and each link is read by us. Outside them nothing is touched,
//! so a reply cannot tell what exists there, and a network path causes no connection.

use crate::folders::Root;
use crate::names::{ESCAPE, beneath, lookalike_key};
use crate::{
    ApprovedPath, Error, FileInfo, Kind, Result, Sandbox, Withheld, handles, places, shown_name, shown_path,
    windows_names,
};
use std::ffi::{OsStr, OsString};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

const LONGEST_PATH: usize = 16 * 1024;
const MOST_LINKS: usize = 40;

/// What to do when the last name of a path is a link.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LastLink {
    Follow,
    /// Means the link itself, as for moving or deleting it.
    Keep,
}

#[derive(Debug, Clone)]
pub struct Resolved {
    pub path: ApprovedPath,
    /// `None` if nothing is there.
    pub info: Option<FileInfo>,
}

type Roots = [Option<Arc<Root>>];

impl Sandbox {
    /// Accepts absolute and relative paths, `~/…` and `file://…`. An empty path is the first folder.
    pub fn resolve(&self, requested: &str, last_link: LastLink) -> Result<Resolved> {
        let first = self.first_folder_as_given()?;
        let path = parse(requested).map_err(|reason| Error::BadPath { path: echoed(requested), reason })?;
        let roots = self.roots();
        let from = |base: &Path| self.follow(&roots, &base.join(&path), requested, last_link);
        let in_first = from(roots[0].as_ref().map_or(first, |root| &root.real));
        let is_absent = matches!(in_first, Ok(Resolved { info: None, .. }) | Err(Error::FolderMissing(_)));
        if path.has_root() || !is_absent {
            return in_first;
        }
        let in_others = roots[1..].iter().flatten().filter_map(|root| from(&root.real).ok());
        let mut found: Vec<Resolved> = in_others.filter(|resolved| resolved.info.is_some()).collect();
        found.dedup_by(|a, b| a.path == b.path);
        match found.len() {
            0 => in_first,
            1 => Ok(found.remove(0)),
            _ => Err(Error::Ambiguous {
                path: echoed(requested),
                places: found.iter().map(|one| one.path.shown()).collect(),
            }),
        }
    }

    /// Approves a path that had no links when it was noted down, by its names alone.
    pub(crate) fn approve_real(&self, real: &Path) -> Result<ApprovedPath> {
        let path = locate(&self.roots(), real).ok_or_else(|| Error::Outside(shown_path(real)))?;
        let may_be_folder = !matches!(path.info(), Ok(Some(info)) if info.kind != Kind::Folder);
        path.allowed_folder().descend(path.relative(), may_be_folder)
    }

    fn follow(&self, roots: &Roots, absolute: &Path, requested: &str, last_link: LastLink) -> Result<Resolved> {
        let bad_path = |reason| Error::BadPath { path: echoed(requested), reason };
        let check = |withheld: Option<Withheld>| {
            withheld.map_or(Ok(()), |reason| Err(Error::Withheld { path: echoed(requested), reason }))
        };
        if let Some(path) = locate(roots, absolute)
            && let Some(info) = handles::info_if_plain(&path.root.handle, path.relative())
        {
            check(path.withheld(info.kind == Kind::Folder))?;
            return Ok(Resolved { path, info: Some(info) });
        }
        let steps = |path: &Path| -> Vec<OsString> { path.iter().rev().map(OsStr::to_owned).collect() };
        let mut pending = steps(absolute);
        let mut current = PathBuf::new();
        let mut links = 0;
        while let Some(step) = pending.pop() {
            let parent = match Path::new(&step).components().next() {
                Some(Component::ParentDir) => {
                    current.pop();
                    continue;
                }
                Some(Component::CurDir) | None => continue,
                Some(Component::Normal(_)) => locate(roots, &current),
                Some(Component::Prefix(_) | Component::RootDir) => None,
            };
            let Some(parent) = parent else {
                current.push(&step);
                let is_alias = |root: &&Arc<Root>| {
                    root.aliases.iter().any(|alias| beneath(&current, alias) == Some(Path::new("")))
                };
                if let Some(root) = roots.iter().flatten().find(is_alias) {
                    current.clone_from(&root.real);
                }
                continue;
            };
            let (entry, kind) = look_up(&parent, &step).map_err(bad_path)?;
            let is_last = pending.is_empty();
            if kind != Some(Kind::Link) || (is_last && last_link == LastLink::Keep) {
                current.push(entry.name());
                continue;
            }
            let leads_to_folder = !is_last;
            check(entry.withheld(leads_to_folder).filter(|reason| reason.applies_to_links()))?;
            links += 1;
            if links > MOST_LINKS {
                return Err(bad_path("its links form a loop"));
            }
            let target = entry.link_target().map_err(|error| entry.io_error(error))?;
            pending.extend(steps(&places::usual_spelling(target)));
        }
        let Some(path) = locate(roots, &current) else {
            return self.refuse_outside(roots, &current, echoed(requested));
        };
        let info = path.info();
        // A missing name such as `forgot-password` may become a folder. Creating a file there is checked again.
        let may_become_folder = matches!(info, Ok(None)) && !path.name().as_encoded_bytes().contains(&b'.');
        check(path.withheld(may_become_folder || matches!(info, Ok(Some(FileInfo { kind: Kind::Folder, .. })))))?;
        Ok(Resolved { info: info?, path })
    }
}

/// The innermost allowed folder decides access; of two that are the same place, the stricter.
fn locate(roots: &Roots, absolute: &Path) -> Option<ApprovedPath> {
    let holding = roots.iter().flatten().rev().filter_map(|root| Some((root, beneath(absolute, &root.real)?)));
    let (root, relative) = holding.max_by_key(|(root, _)| (root.real.as_os_str().len(), root.access))?;
    Some(ApprovedPath::new(root.clone(), relative))
}

/// The entry that `name` means in `parent`: the exact name first, else the one name that looks the same.
fn look_up(parent: &ApprovedPath, name: &OsStr) -> Result<(ApprovedPath, Option<Kind>), &'static str> {
    let entry = |name: &OsStr| {
        let path = ApprovedPath::new(parent.root.clone(), &parent.relative().join(name));
        let kind = path.info().ok().flatten().map(|info| info.kind);
        (path, kind)
    };
    let typed = name.to_string_lossy();
    if cfg!(windows) {
        if let Some(reason) = windows_names::refusal(&typed) {
            return Err(reason);
        }
        // The policy knows files by their long names.
        if windows_names::may_be_short_name(&typed)
            && entry(name).1.is_some()
            && !names_in(parent).any(|real| real.eq_ignore_ascii_case(name))
        {
            let real = places::real(&parent.absolute().join(name)).ok().filter(|_| entry(name).1 != Some(Kind::Link));
            return real
                .as_deref()
                .and_then(Path::file_name)
                .map(entry)
                .ok_or("use the long name in place of the short one");
        }
    }
    let exact = entry(name);
    let is_escaped = typed.contains(ESCAPE);
    let may_have_lookalikes = !typed.is_ascii() || typed.contains(' ');
    if !is_escaped && (exact.1.is_some() || !may_have_lookalikes) {
        return Ok(exact);
    }
    let key = lookalike_key(&typed);
    let alike: Vec<OsString> = names_in(parent).filter(|real| lookalike_key(&shown_name(real)) == key).collect();
    match (alike.iter().find(|real| shown_name(real) == typed), alike.as_slice()) {
        (Some(printed), _) | (None, [printed]) => Ok(entry(printed)),
        (None, []) => Ok(exact),
        (None, _) => Err("several names there look like that; copy one from list_directory"),
    }
}

fn names_in(folder: &ApprovedPath) -> impl Iterator<Item = OsString> {
    let entries = handles::open_folder(&folder.root.handle, folder.relative()).and_then(|handle| handle.entries());
    entries.into_iter().flatten().flatten().map(|entry| entry.file_name())
}

fn parse(requested: &str) -> Result<PathBuf, &'static str> {
    if requested.len() > LONGEST_PATH {
        return Err("it is longer than 16 KB");
    }
    let path = match requested.get(..7).filter(|scheme| scheme.eq_ignore_ascii_case("file://")) {
        Some(_) => from_uri(&requested[7..])?,
        None => places::usual_spelling(places::expand_home(Path::new(requested))),
    };
    if path.as_os_str().as_encoded_bytes().contains(&0) { Err("it holds a NUL character") } else { Ok(path) }
}

fn from_uri(host_and_path: &str) -> Result<PathBuf, &'static str> {
    let bytes: Vec<u8> = percent_encoding::percent_decode_str(host_and_path).collect();
    if cfg!(windows) {
        return Ok(windows_names::from_uri(&String::from_utf8_lossy(&bytes)).into());
    }
    let path = bytes.strip_prefix(b"localhost").unwrap_or(&bytes);
    if !path.starts_with(b"/") {
        return Err("a file URI has three slashes, as in file:///home");
    }
    Ok(crate::names::path_from_bytes(path.to_vec()))
}

/// The request as an error message repeats it: on one line, and of bounded length.
fn echoed(requested: &str) -> String {
    let start = &requested[..requested.floor_char_boundary(300)];
    let shown = if start.contains(char::is_control) { shown_path(Path::new(start)) } else { start.to_owned() };
    if start.len() < requested.len() { shown + "…" } else { shown }
}
