//! Which git folder may be consulted for a path, and read-only handles to it.
//!
//! A git folder may lie outside the allowed folders, so whatever names one is doubted: a `.git` file counts only if
//! the place that it names points back, and nothing below a handle is reached through a link.

use crate::error::is_absence;
use crate::names::folded;
use crate::{ApprovedPath, FileInfo, Kind, LastLink, OpenFile, Sandbox, handles, places, shown_path};
use cap_std::fs::Dir;
use memmap2::Mmap;
use std::borrow::Cow;
use std::io;
use std::path::{Path, PathBuf};

/// For files that are read whole: configs, refs, rules and loose objects.
const LARGEST_FILE: u64 = 256_000_000;

/// A path as git stores it.
pub fn path_from_git(bytes: &[u8]) -> Cow<'_, Path> {
    #[cfg(unix)]
    return Cow::Borrowed(Path::new(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes)));
    #[cfg(not(unix))]
    return Cow::Owned(String::from_utf8_lossy(bytes).into_owned().into());
}

pub fn path_for_git(path: &Path) -> Vec<u8> {
    path.iter().map(|name| name.as_encoded_bytes()).collect::<Vec<_>>().join(&b'/')
}

/// Equal for names that a file system which ignores case takes for the same.
pub fn caseless_name(name: &[u8]) -> String {
    folded(path_from_git(name).as_os_str()).into_owned()
}

/// A git folder or a part of a work tree. The policy does not apply here, so what is read through it is only ever
/// parsed or compared. Paths are as git stores them.
pub struct RepositoryFolder(Dir);

fn unless_absent<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    result.map(Some).or_else(|error| if is_absence(&error) { Ok(None) } else { Err(error) })
}

impl RepositoryFolder {
    fn at(real: &Path) -> io::Result<Self> {
        Dir::open_ambient_dir(real, cap_std::ambient_authority()).map(Self)
    }

    pub fn folder(&self, path: &[u8]) -> io::Result<Self> {
        handles::open_folder(&self.0, &path_from_git(path)).map(Self)
    }

    pub fn info(&self, path: &[u8]) -> io::Result<Option<FileInfo>> {
        unless_absent(handles::info(&self.0, &path_from_git(path)))
    }

    pub fn has(&self, path: &[u8]) -> bool {
        matches!(self.info(path), Ok(Some(_)))
    }

    /// `None` unless a regular file is there.
    pub fn open(&self, path: &[u8]) -> io::Result<Option<OpenFile>> {
        Ok(unless_absent(OpenFile::open(&self.0, &path_from_git(path)))?.and_then(Result::ok))
    }

    pub fn read(&self, path: &[u8]) -> io::Result<Option<Vec<u8>>> {
        let Some(file) = self.open(path)? else { return Ok(None) };
        if file.info.size() > LARGEST_FILE {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let mut bytes = Vec::new();
        file.read_all(&mut bytes)?;
        Ok(Some(bytes))
    }

    /// Empty if the file is missing or unreadable, which is how git treats its optional files.
    pub fn read_optional(&self, path: &[u8]) -> Vec<u8> {
        self.read(path).ok().flatten().unwrap_or_default()
    }

    /// For git's own files alone.
    pub fn map(&self, path: &[u8]) -> io::Result<Option<(Mmap, FileInfo)>> {
        let Some(OpenFile { file, info }) = self.open(path)? else { return Ok(None) };
        // SAFETY: git replaces its packs, indexes and tables by renaming, and never writes into one.
        Ok(Some((unsafe { Mmap::map(&file.into_std()) }?, info)))
    }

    pub fn link_target(&self, path: &[u8]) -> io::Result<Vec<u8>> {
        let target = handles::in_parent(&self.0, &path_from_git(path), |folder, name| folder.read_link_contents(name))?;
        let bytes = target.into_os_string().into_encoded_bytes().into_iter();
        Ok(bytes.map(|byte| if cfg!(windows) && byte == b'\\' { b'/' } else { byte }).collect())
    }

    /// In no order.
    pub fn entries(&self) -> io::Result<Vec<(Vec<u8>, Kind)>> {
        let described = |entry: io::Result<cap_std::fs::DirEntry>| {
            let entry = entry?;
            let name = entry.file_name().into_encoded_bytes();
            let kind = match entry.file_type().map(Kind::of) {
                Ok(Kind::Special) | Err(_) => self.info(&name)?.map_or(Kind::Special, |info| info.kind),
                Ok(kind) => kind,
            };
            Ok((name, kind))
        };
        self.0.entries()?.map(described).collect()
    }
}

#[derive(Debug, thiserror::Error)]
pub enum NoRepository {
    #[error("{0} is not in a git repository")]
    NotFound(String),
    /// Worded alike whether or not that place exists.
    #[error("the .git of {0} names a git folder that is missing or does not point back to it")]
    Foreign(String),
}

/// A work tree and its git folders.
pub struct RepositoryPlace {
    /// Holds `HEAD` and the index.
    pub own: RepositoryFolder,
    /// Holds the objects, refs and config. Another folder than `own` only for a linked worktree.
    pub shared: RepositoryFolder,
    pub top: RepositoryFolder,
    /// The part of the work tree that may be shown: its top, or the allowed folder if the top is above that.
    pub visible: ApprovedPath,
    /// From the top to `visible`.
    pub visible_below_top: Vec<u8>,
    pub sandbox: Sandbox,
    real_top: PathBuf,
    real_shared: PathBuf,
}

/// Reads `core.worktree` from the text of a config.
pub type WorktreeSetting = fn(&[u8]) -> Option<Vec<u8>>;

/// Where a path that a repository names really leads. Never to another drive or share: looking would connect to it.
fn real_target(base: &Path, named: &[u8]) -> Option<PathBuf> {
    let named = named.trim_ascii();
    let target = places::usual_spelling(base.join(path_from_git(named)));
    let is_local = !named.is_empty() && target.components().next() == base.components().next();
    is_local.then(|| places::real(&target).ok())?
}

impl Sandbox {
    /// The innermost repository around `path`, which need not exist.
    pub fn repository(&self, path: &ApprovedPath, setting: WorktreeSetting) -> Result<RepositoryPlace, NoRepository> {
        let absolute = path.absolute();
        for real_top in absolute.ancestors() {
            let inside = real_top.strip_prefix(&path.root.real).ok();
            let top = match inside {
                Some(inside) => handles::open_folder(&path.root.handle, inside).map(RepositoryFolder),
                None => RepositoryFolder::at(real_top),
            };
            let Ok(top) = top else { continue };
            let Ok(Some(marker)) = top.info(b".git") else { continue };
            if marker.kind == Kind::Folder && !top.has(b".git/HEAD") {
                continue;
            }
            let visible = ApprovedPath::new(path.root.clone(), inside.unwrap_or(Path::new("")));
            let (own, shared, real_shared) = self
                .git_folders(&top, real_top, marker.kind, setting)
                .ok_or_else(|| NoRepository::Foreign(visible.shown()))?;
            let visible_below_top = path.root.real.strip_prefix(real_top).map(path_for_git).unwrap_or_default();
            let (sandbox, real_top) = (self.clone(), real_top.to_owned());
            return Ok(RepositoryPlace {
                own,
                shared,
                top,
                visible,
                visible_below_top,
                sandbox,
                real_top,
                real_shared,
            });
        }
        Err(NoRepository::NotFound(path.shown()))
    }

    fn git_folders(
        &self,
        top: &RepositoryFolder,
        real_top: &Path,
        marker: Kind,
        setting: WorktreeSetting,
    ) -> Option<(RepositoryFolder, RepositoryFolder, PathBuf)> {
        let dot_git = real_top.join(".git");
        let real = match marker {
            Kind::Folder => return Some((top.folder(b".git").ok()?, top.folder(b".git").ok()?, dot_git)),
            Kind::Link => real_target(real_top, &top.link_target(b".git").ok()?)?,
            _ => real_target(real_top, top.read_optional(b".git").strip_prefix(b"gitdir:")?)?,
        };
        let own = self.open_git_folder(&real).filter(|own| own.has(b"HEAD"))?;
        if own.has(b"commondir") {
            // Anyone can make a folder that points back. Only the owner can put it in the repository's `worktrees`.
            let shared = real.parent().filter(|parent| parent.ends_with("worktrees"))?.parent()?;
            let points_back = real_target(&real, &own.read_optional(b"gitdir"))? == dot_git;
            return points_back.then_some((own, self.open_git_folder(shared)?, shared.to_owned()));
        }
        let belongs =
            match ["config.worktree", "config"].iter().find_map(|name| setting(&own.read_optional(name.as_bytes()))) {
                // A submodule.
                Some(worktree) => real_target(&real, &worktree)? == real_top,
                // `--separate-git-dir` leaves no pointer back.
                None => !real.ends_with(".git") && self.allowed(&real).is_some(),
            };
        let shared = own.folder(b"").ok()?;
        belongs.then_some((own, shared, real))
    }

    /// Inside the allowed folders a link could be moved onto the way after `real` was found, so none is followed there.
    fn open_git_folder(&self, real: &Path) -> Option<RepositoryFolder> {
        let roots = self.roots();
        match roots.iter().flatten().find_map(|root| Some((root, real.strip_prefix(&root.real).ok()?))) {
            Some((root, inside)) => handles::open_folder(&root.handle, inside).map(RepositoryFolder).ok(),
            None => RepositoryFolder::at(real).ok(),
        }
    }

    fn allowed(&self, absolute: &Path) -> Option<ApprovedPath> {
        self.resolve(&shown_path(absolute), LastLink::Follow).ok().map(|resolved| resolved.path)
    }
}

impl RepositoryPlace {
    /// The object folder that a line of `objects/info/alternates` names, if it lies in the allowed folders.
    pub fn borrowed_objects(&self, named: &[u8]) -> Option<RepositoryFolder> {
        let path = self.sandbox.allowed(&self.real_shared.join("objects").join(path_from_git(named)))?;
        handles::open_folder(&path.root.handle, path.relative()).ok().map(RepositoryFolder)
    }

    /// A file that the repository's config names, if it lies in the allowed folders.
    pub fn read_named(&self, named: &[u8]) -> Option<Vec<u8>> {
        let path = self.real_top.join(places::expand_home(&path_from_git(named)));
        self.sandbox.allowed(&path)?.read(LARGEST_FILE).ok()
    }
}

/// One of the files in git's folder of the user's settings, such as `ignore`.
pub fn users_git_file(name: &str) -> Option<PathBuf> {
    let named = places::overridden("XDG_CONFIG_HOME");
    Some(named.or_else(|| Some(places::home()?.join(".config")))?.join("git").join(name))
}

/// The machine's and the user's git configs, weakest first.
pub fn users_git_configs() -> Vec<PathBuf> {
    let system = match std::env::var_os("ProgramFiles").filter(|_| cfg!(windows)) {
        Some(programs) => Path::new(&programs).join("Git/etc/gitconfig"),
        None => PathBuf::from("/etc/gitconfig"),
    };
    [Some(system), users_git_file("config"), places::home().map(|home| home.join(".gitconfig"))]
        .into_iter()
        .flatten()
        .collect()
}

/// Whether the system keeps the inode, change time and executable bit that git's index records.
pub const HAS_UNIX_METADATA: bool = cfg!(unix);
