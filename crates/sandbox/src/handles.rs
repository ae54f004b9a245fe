//! Opens paths beneath a folder's handle without following any link, so a swap after the check cannot redirect them.

use crate::background::LARGE_BUFFER;
use crate::{FileInfo, Kind};
use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{Dir, File, OpenOptions};
use std::ffi::OsString;
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;

/// The whole path in one system call, where the kernel can. `None` leaves it to the portable way.
#[cfg(target_os = "linux")]
fn open_at_once(base: &Dir, relative: &Path, flags: rustix::fs::OFlags) -> Option<io::Result<std::fs::File>> {
    use rustix::fs::{Mode, OFlags, ResolveFlags, openat2};
    use rustix::io::Errno;
    match openat2(
        base,
        relative,
        flags | OFlags::CLOEXEC,
        Mode::empty(),
        ResolveFlags::BENEATH | ResolveFlags::NO_SYMLINKS,
    ) {
        // An old kernel, a seccomp filter, a path past PATH_MAX, or a rename under way.
        Err(Errno::NOSYS | Errno::PERM | Errno::NAMETOOLONG | Errno::AGAIN) => None,
        opened => Some(opened.map(std::fs::File::from).map_err(io::Error::from)),
    }
}

pub(crate) fn open_folder(base: &Dir, relative: &Path) -> io::Result<Dir> {
    let mut names = relative.iter();
    let Some(first) = names.next() else { return base.try_clone() };
    #[cfg(target_os = "linux")]
    if let Some(opened) = open_at_once(base, relative, rustix::fs::OFlags::PATH | rustix::fs::OFlags::DIRECTORY) {
        return opened.map(Dir::from_std_file);
    }
    names.try_fold(base.open_dir_nofollow(first)?, |folder, name| folder.open_dir_nofollow(name))
}

/// Opens a folder, calls `on_opened`, and then `on_entry` with each name in it and its kind. Some file systems leave
/// the kind out, which reads as special.
pub(crate) fn list_folder(
    base: &Dir,
    relative: &Path,
    on_opened: impl FnOnce(&Dir),
    mut on_entry: impl FnMut(OsString, Kind),
) -> io::Result<Dir> {
    // Less than half the system calls of the portable way, which opens the folder three times.
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{FileType, OFlags, RawDir};
        let or_itself = if relative.as_os_str().is_empty() { Path::new(".") } else { relative };
        if let Some(folder) = open_at_once(base, or_itself, OFlags::RDONLY | OFlags::DIRECTORY).transpose()? {
            let folder = Dir::from_std_file(folder);
            on_opened(&folder);
            let mut buffer = [std::mem::MaybeUninit::uninit(); 16 * 1024];
            let mut entries = RawDir::new(&folder, &mut buffer);
            while let Some(entry) = entries.next().transpose()? {
                let kind = match entry.file_type() {
                    FileType::RegularFile => Kind::File,
                    FileType::Directory => Kind::Folder,
                    FileType::Symlink => Kind::Link,
                    _ => Kind::Special,
                };
                match entry.file_name().to_bytes() {
                    b"." | b".." => {}
                    name => on_entry(crate::names::path_from_bytes(name.to_vec()).into(), kind),
                }
            }
            return Ok(folder);
        }
    }
    let folder = open_folder(base, relative)?;
    on_opened(&folder);
    for entry in folder.entries()? {
        let entry = entry?;
        on_entry(entry.file_name(), entry.file_type().map_or(Kind::Special, Kind::of));
    }
    Ok(folder)
}

/// Runs `action` on the folder that holds `relative` and on its last name.
pub(crate) fn in_parent<T>(
    base: &Dir,
    relative: &Path,
    action: impl FnOnce(&Dir, &Path) -> io::Result<T>,
) -> io::Result<T> {
    match (relative.parent(), relative.file_name()) {
        (Some(parent), Some(name)) if !parent.as_os_str().is_empty() => {
            action(&open_folder(base, parent)?, name.as_ref())
        }
        (_, Some(name)) => action(base, name.as_ref()),
        (_, None) => action(base, Path::new(".")),
    }
}

pub(crate) fn info(base: &Dir, relative: &Path) -> io::Result<FileInfo> {
    in_parent(base, relative, |folder, name| folder.symlink_metadata(name)).map(|metadata| FileInfo::of(&metadata))
}

/// About an entry that exists and is spelled plainly: with no link, `.`, `..` or escape anywhere. That is most
/// requests, and takes no look at each name. Windows has too many other spellings for it.
pub(crate) fn info_if_plain(base: &Dir, relative: &Path) -> Option<FileInfo> {
    let mut names = relative.as_os_str().as_encoded_bytes().split(|byte| *byte == b'/');
    let is_plain = cfg!(unix) && names.all(|name| !matches!(name, b"" | b"." | b"..") && !name.contains(&b'\\'));
    is_plain.then(|| info(base, relative).ok()).flatten().filter(|info| info.kind != Kind::Link)
}

/// A regular file, open for reading.
pub struct OpenFile {
    pub(crate) file: File,
    pub info: FileInfo,
}

impl OpenFile {
    /// Opens without blocking, since the name may have become a pipe, then checks what the handle is.
    pub(crate) fn open(base: &Dir, relative: &Path) -> io::Result<Result<Self, Kind>> {
        #[cfg(target_os = "linux")]
        let at_once = {
            use rustix::fs::OFlags;
            open_at_once(base, relative, OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY)
        };
        #[cfg(not(target_os = "linux"))]
        let at_once: Option<io::Result<std::fs::File>> = None;
        let file = match at_once {
            Some(opened) => File::from_std(opened?),
            None => in_parent(base, relative, |folder, name| {
                folder.open_with(name, OpenOptions::new().read(true).follow(FollowSymlinks::No).nonblock(true))
            })?,
        };
        let info = FileInfo::of(&file.metadata()?);
        Ok(if info.kind == Kind::File { Ok(Self { file, info }) } else { Err(info.kind) })
    }

    /// Replaces the buffer's content with those bytes of the file, or as many of them as there are.
    pub fn read_range(&self, range: Range<u64>, buffer: &mut Vec<u8>) -> io::Result<()> {
        let length = usize::try_from(range.end.saturating_sub(range.start)).map_err(io::Error::other)?;
        // Else one large file would leave the buffer where copying is slow for all later ones: see `tune_allocator`.
        if buffer.capacity() >= LARGE_BUFFER && length < LARGE_BUFFER {
            *buffer = Vec::new();
        }
        // Only growth is zeroed, so a buffer that is used again costs nothing.
        buffer.resize(length, 0);
        let mut filled = 0;
        while filled < buffer.len() {
            let offset = range.start + filled as u64;
            #[cfg(unix)]
            let read = cap_std::fs::FileExt::read_at(&self.file, &mut buffer[filled..], offset);
            #[cfg(windows)]
            let read = cap_std::fs::FileExt::seek_read(&self.file, &mut buffer[filled..], offset);
            match read {
                Ok(0) => break,
                Ok(count) => filled += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        buffer.truncate(filled);
        Ok(())
    }

    /// Whether its stamp is still the one that it had when opened.
    pub fn is_as_opened(&self) -> bool {
        self.file.metadata().is_ok_and(|now| FileInfo::of(&now).stamp == self.info.stamp)
    }

    /// The file as long as it was when opened.
    pub fn read_all(&self, buffer: &mut Vec<u8>) -> io::Result<()> {
        self.read_range(0..self.info.size(), buffer)
    }
}

impl Read for OpenFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.read(buffer)
    }
}

impl io::Seek for OpenFile {
    fn seek(&mut self, position: io::SeekFrom) -> io::Result<u64> {
        self.file.seek(position)
    }
}
