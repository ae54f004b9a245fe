//! What setting up an MCP client needs from the machine. Only the user's own commands come here, never a model's call.

mod programs;
mod started_server;

pub use programs::{copy_program, find_program, is_in_cache, lasting_place, this_program};
pub use started_server::StartedServer;

use crate::places;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// Claude Code keeps each project's history in its config, which so reaches some megabytes.
const LARGEST_CONFIG: u64 = 100_000_000;

/// The folder that `variable` names, else this one in the home folder.
pub fn folder_from(variable: &str, in_home: &str) -> Option<PathBuf> {
    let named = std::env::var_os(variable).filter(|value| !value.is_empty());
    named.map(|value| places::absolute(Path::new(&value))).or_else(|| Some(places::home()?.join(in_home)))
}

pub fn claude_desktop_folder() -> Option<PathBuf> {
    let packages = std::env::var_os("LOCALAPPDATA").filter(|_| cfg!(windows));
    let packaged = packages.and_then(|local| packaged_claude_folder(&Path::new(&local).join("Packages")));
    packaged.or_else(|| Some(places::platform_config()?.join("Claude")))
}

/// Windows gives a packaged app a private copy of its settings, which hides the one in the documented place.
fn packaged_claude_folder(packages: &Path) -> Option<PathBuf> {
    let of_claude = fs::read_dir(packages).ok()?.flatten().filter(|package| {
        let name = package.file_name().to_string_lossy().into_owned();
        name.starts_with("Claude_") || name.contains(".Claude_")
    });
    let folders = of_claude.map(|package| package.path().join("LocalCache").join("Roaming").join("Claude"));
    folders.filter(|folder| folder.join("claude_desktop_config.json").is_file()).min()
}

pub fn zed_folder() -> Option<PathBuf> {
    if cfg!(target_os = "macos") {
        return Some(places::home()?.join(".config/zed"));
    }
    Some(places::platform_config()?.join(if cfg!(windows) { "Zed" } else { "zed" }))
}

/// Whether a server without this shell's variables, as clients start it, would look for its config elsewhere.
pub fn config_folder_depends_on_shell() -> bool {
    let by_default = if cfg!(any(windows, target_os = "macos")) {
        places::platform_config()
    } else {
        places::home().map(|home| home.join(".config"))
    };
    by_default.map(|folder| folder.join("ambit")) != places::config_folder()
}

/// `None` if there is no such file.
pub fn read(path: &Path) -> io::Result<Option<Vec<u8>>> {
    match fs::metadata(path) {
        Err(error) if crate::error::is_absence(&error) => Ok(None),
        Err(error) => Err(error),
        Ok(info) if !info.is_file() => Err(io::Error::other("it is not a regular file")),
        Ok(info) if info.len() > LARGEST_CONFIG => {
            Err(io::Error::other(format!("it is larger than the limit of {} MB", LARGEST_CONFIG / 1_000_000)))
        }
        Ok(_) => fs::read(path).map(Some),
    }
}

/// Puts `new` in place of `old` in one step. A link stays a link, and mode and owner hold. A new file is its owner's
/// alone, since people go on to put tokens in it.
pub fn replace(path: &Path, old: Option<&[u8]>, new: &[u8]) -> io::Result<()> {
    let target = places::real_as_far_as_it_exists(path);
    if target.is_symlink() {
        return Err(io::Error::other("it is a link to a file that does not exist"));
    }
    let mut temporary = temporary_beside(&target)?;
    if let Ok(info) = fs::metadata(&target) {
        if info.permissions().readonly() {
            return Err(io::Error::other("it is read-only"));
        }
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            fchown(temporary.as_file(), Some(info.uid()), Some(info.gid()))?;
        }
        temporary.as_file().set_permissions(info.permissions())?;
    }
    temporary.write_all(new)?;
    temporary.as_file().sync_all()?;
    if read(&target)?.as_deref() != old {
        return Err(io::Error::other("another program changed it just now; try again"));
    }
    temporary.persist(target).map(drop).map_err(|failed| failed.error)
}

fn temporary_beside(target: &Path) -> io::Result<tempfile::NamedTempFile> {
    let folder = target.parent().ok_or(io::ErrorKind::InvalidInput)?;
    fs::create_dir_all(folder)?;
    tempfile::Builder::new().prefix(".ambit-").tempfile_in(folder)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_packaged_claude_desktop_counts_once_it_has_its_own_config() {
        let packages = tempfile::tempdir().unwrap();
        let folder = packages.path().join("Claude_abc123/LocalCache/Roaming/Claude");
        fs::create_dir_all(&folder).unwrap();
        assert_eq!(packaged_claude_folder(packages.path()), None);
        fs::write(folder.join("claude_desktop_config.json"), "{}").unwrap();
        assert_eq!(packaged_claude_folder(packages.path()), Some(folder));
    }

    #[test]
    fn a_file_that_changed_since_it_was_read_is_not_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("settings.json");
        fs::write(&path, "theirs").unwrap();
        assert!(replace(&path, Some(b"as read"), b"ours").is_err());
        assert!(replace(&path, None, b"ours").is_err());
        assert_eq!(fs::read(&path).unwrap(), b"theirs");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
