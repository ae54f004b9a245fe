//! Whole files and folders: copying them, and telling whether they have changed.

use super::LARGEST_EDITED_FILE;
use super::record::Fingerprint;
use super::spot::{Spot, carry_over_metadata};
use crate::{FileInfo, Kind, Stop};
use cap_fs_ext::DirExt;
use cap_std::fs::File;
use std::cell::Cell;
use std::io;
use std::path::Path;
use std::sync::Arc;
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

/// Each level holds handles open and takes stack.
const DEEPEST: usize = 200;
/// For more files, one flush of the whole file system is quicker, where there is one.
const SYNCED_ONE_BY_ONE: usize = if cfg!(target_os = "linux") { 100 } else { usize::MAX };
const COPY_STEP: u64 = 64 << 20;

fn check_depth(depth: usize) -> io::Result<()> {
    if depth > DEEPEST {
        Err(io::Error::other(format!("its folders nest deeper than the limit of {DEEPEST}")))
    } else {
        Ok(())
    }
}

pub fn check_not_cancelled(stop: &Stop) -> io::Result<()> {
    if stop.is_cancelled() { Err(io::Error::other("the call was cancelled")) } else { Ok(()) }
}

pub struct Copier<'a> {
    /// Only cancellation ends a copy, since a large one cannot be done in parts.
    stop: &'a Stop,
    /// Takes a path below the top, and says whether to copy it.
    includes: &'a dyn Fn(&Path, Kind) -> bool,
    /// For a move, whose original will be gone: keep dates too, and fail on what cannot be copied.
    is_move: bool,
    files_copied: Cell<usize>,
}

impl<'a> Copier<'a> {
    pub fn new(stop: &'a Stop, includes: &'a dyn Fn(&Path, Kind) -> bool, is_move: bool) -> Self {
        Self { stop, includes, is_move, files_copied: Cell::new(0) }
    }

    pub fn copy(&self, from: &Spot, to: &Spot) -> io::Result<()> {
        self.copy_below(from, to, Path::new(""), 0)?;
        #[cfg(target_os = "linux")]
        if self.files_copied.get() >= SYNCED_ONE_BY_ONE {
            rustix::fs::syncfs(to.folder.open(".")?)?;
        }
        Ok(())
    }

    fn copy_below(&self, from: &Spot, to: &Spot, below: &Path, depth: usize) -> io::Result<()> {
        check_depth(depth).and_then(|()| check_not_cancelled(self.stop))?;
        let info = from.info()?;
        match info.kind {
            _ if depth > 0 && !(self.includes)(below, info.kind) => Ok(()),
            Kind::File => {
                let (original, copy) = (from.open()?.file, to.create(0o600)?);
                let (reader, mut writer) = (original.try_clone()?.into_std(), copy.try_clone()?.into_std());
                while io::copy(&mut io::Read::take(&reader, COPY_STEP), &mut writer)? == COPY_STEP {
                    check_not_cancelled(self.stop)?;
                }
                self.finish(&original, &copy, &info)?;
                self.files_copied.update(|count| count + 1);
                if self.files_copied.get() < SYNCED_ONE_BY_ONE { copy.sync_all() } else { Ok(()) }
            }
            Kind::Folder => {
                create_private_folder(&to.folder, to.name.as_ref())?;
                let inside = Arc::new(to.folder.open_dir_nofollow(&to.name)?);
                for child in from.children()? {
                    self.copy_below(
                        &child,
                        &Spot { folder: inside.clone(), name: child.name.clone() },
                        &below.join(&child.name),
                        depth + 1,
                    )?;
                }
                if cfg!(windows) {
                    return Ok(());
                }
                self.finish(&from.folder.open_dir_nofollow(&from.name)?.open(".")?, &inside.open(".")?, &info)
            }
            Kind::Link => {
                let target = from.folder.read_link_contents(&from.name)?;
                #[cfg(unix)]
                return to.folder.symlink_contents(target, &to.name);
                #[cfg(not(unix))]
                return DirExt::symlink(&*to.folder, target, &to.name);
            }
            Kind::Special => {
                Err(io::Error::other("it holds a pipe, socket or device, which cannot go to another file system"))
            }
        }
    }

    fn finish(&self, original: &File, copy: &File, info: &FileInfo) -> io::Result<()> {
        // As with `mv` and `cp`, an owner or attribute that the destination cannot take does not stop the copy.
        if !self.is_move || carry_over_metadata(original, copy).is_err() {
            #[cfg(unix)]
            let permissions = <cap_std::fs::Permissions as cap_std::fs::PermissionsExt>::from_mode(info.mode & 0o777);
            #[cfg(not(unix))]
            let permissions = original.metadata()?.permissions();
            let _ = copy.set_permissions(permissions);
        }
        if self.is_move { copy.try_clone()?.into_std().set_modified(info.modified()) } else { Ok(()) }
    }
}

pub fn create_private_folder(parent: &cap_std::fs::Dir, name: &Path) -> io::Result<()> {
    #[allow(unused_mut)]
    let mut builder = cap_std::fs::DirBuilder::new();
    #[cfg(unix)]
    cap_std::fs::DirBuilderExt::mode(&mut builder, 0o700);
    parent.create_dir_with(name, &builder)
}

/// Read-only folders, as in Go's module cache, keep their entries from being removed.
pub fn make_erasable(spot: &Spot, depth: usize) -> io::Result<()> {
    check_depth(depth)?;
    if spot.info()?.kind != Kind::Folder {
        return Ok(());
    }
    #[cfg(unix)]
    spot.folder.set_symlink_permissions(&spot.name, cap_std::fs::PermissionsExt::from_mode(0o700))?;
    spot.children()?.iter().try_for_each(|child| make_erasable(child, depth + 1))
}

impl Fingerprint {
    pub fn of_content(content: &[u8]) -> Self {
        Self { by_content: true, hash: format!("{:032x}", xxh3_128(content)) }
    }

    pub fn of(spot: &Spot, by_content: bool) -> io::Result<Self> {
        Ok(Self { by_content, hash: format!("{:032x}", hash_of(spot, by_content, 0)?) })
    }
}

fn hash_of(spot: &Spot, by_content: bool, depth: usize) -> io::Result<u128> {
    check_depth(depth)?;
    let info = spot.info()?;
    let mut hasher = Xxh3::new();
    match info.kind {
        Kind::File if by_content && info.size() <= LARGEST_EDITED_FILE => hasher.update(&spot.read()?.1),
        Kind::File => {
            let modified = info.modified().duration_since(std::time::UNIX_EPOCH).unwrap_or_default();
            hasher.update(format!("\0file {} {}", info.size(), modified.as_nanos()).as_bytes());
        }
        Kind::Link => hasher
            .update(&[b"\0link ", spot.folder.read_link_contents(&spot.name)?.as_os_str().as_encoded_bytes()].concat()),
        Kind::Special => hasher.update(b"\0special"),
        Kind::Folder => {
            hasher.update(b"\0folder");
            let mut children = spot.children()?;
            children.sort_unstable_by(|a, b| a.name.cmp(&b.name));
            for child in children {
                hasher.update(
                    &[child.name.as_encoded_bytes(), b"\0", &hash_of(&child, by_content, depth + 1)?.to_le_bytes()]
                        .concat(),
                );
            }
        }
    }
    Ok(hasher.digest128())
}
