//! Where programs lie, and a lasting copy of this one.

use super::temporary_beside;
use crate::places;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// This program's own file.
pub fn this_program() -> io::Result<PathBuf> {
    places::real(&std::env::current_exe()?)
}

/// Where a program from a cache is copied to. No tool can write in the state folder.
pub fn lasting_place() -> Option<PathBuf> {
    Some(places::state_folder()?.join("bin").join(format!("ambit{}", std::env::consts::EXE_SUFFIX)))
}

/// Whether `program` lies where npx, uvx and their kin unpack packages, and delete them again.
pub fn is_in_cache(program: &Path) -> bool {
    program.iter().filter_map(|name| name.to_str()).any(|name| {
        ["_npx", "dlx", ".cache", "Caches"].contains(&name)
            || ["archive-v", "environments-v", "bunx-", "xfs-"].iter().any(|start| name.starts_with(start))
    })
}

/// Copies `program`, also over a copy that is running.
pub fn copy_program(program: &Path, destination: &Path) -> io::Result<()> {
    let bytes = fs::read(program)?;
    if fs::read(destination).is_ok_and(|present| present == bytes) {
        return Ok(());
    }
    let mut temporary = temporary_beside(destination)?;
    temporary.write_all(&bytes)?;
    temporary.as_file().set_permissions(fs::metadata(program)?.permissions())?;
    temporary.as_file().sync_all()?;
    if cfg!(windows) {
        // Windows lets a running program be renamed, but not replaced.
        let _ = fs::rename(destination, destination.with_extension("old"));
    }
    temporary.persist(destination).map(drop).map_err(|failed| failed.error)
}

/// The file that a client would run for `command`, if it exists.
pub fn find_program(command: &str, working_folder: &Path) -> Option<PathBuf> {
    let folders = if Path::new(command).components().count() > 1 {
        vec![working_folder.to_owned()]
    } else {
        std::env::split_paths(&std::env::var_os("PATH")?).collect()
    };
    let endings: &[&str] = if cfg!(windows) { &[".exe", ".cmd", ".bat", ""] } else { &[""] };
    let spellings = |folder: PathBuf| endings.iter().map(move |ending| folder.join(format!("{command}{ending}")));
    folders.into_iter().flat_map(spellings).find(|candidate| candidate.is_file())
}
