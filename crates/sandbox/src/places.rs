//! Well-known folders of this machine, and paths that the user (never the model) names.

use crate::windows_names;
use etcetera::BaseStrategy;
use std::io;
use std::path::{Path, PathBuf};

pub fn home() -> Option<PathBuf> {
    etcetera::home_dir().ok()
}

/// The platform's folder for applications' settings.
pub fn platform_config() -> Option<PathBuf> {
    let strategy = etcetera::base_strategy::choose_native_strategy().ok()?;
    // On macOS that is Application Support: Preferences is for property lists.
    Some(if cfg!(target_os = "macos") { strategy.data_dir() } else { strategy.config_dir() })
}

pub(crate) fn overridden(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute())
}

/// Holds `config.toml`.
pub fn config_folder() -> Option<PathBuf> {
    Some(overridden("XDG_CONFIG_HOME").or_else(platform_config)?.join("ambit"))
}

/// Holds the undo journal, tokens and the audit log.
pub fn state_folder() -> Option<PathBuf> {
    let native = || {
        let strategy = etcetera::base_strategy::choose_native_strategy().ok()?;
        // Windows' cache folder is the local, non-roaming application data.
        Some(
            strategy
                .state_dir()
                .unwrap_or_else(|| if cfg!(windows) { strategy.cache_dir() } else { strategy.data_dir() }),
        )
    };
    Some(overridden("XDG_STATE_HOME").or_else(native)?.join("ambit"))
}

/// `path` with a leading `~` replaced by the home folder.
pub fn expand_home(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), home()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.to_owned(),
    }
}

/// `path` made absolute against the working folder, with its links as they are.
pub fn absolute(path: &Path) -> PathBuf {
    let expanded = expand_home(path);
    std::path::absolute(&expanded).unwrap_or(expanded).components().collect()
}

pub(crate) fn usual_spelling(path: PathBuf) -> PathBuf {
    let plain = path.to_str().filter(|_| cfg!(windows)).and_then(windows_names::without_verbatim_prefix);
    plain.map_or(path, PathBuf::from)
}

pub(crate) fn real(path: &Path) -> io::Result<PathBuf> {
    std::fs::canonicalize(path).map(usual_spelling)
}

/// Where a path that the user typed really leads.
pub fn real_place(typed: &Path) -> PathBuf {
    real_as_far_as_it_exists(&absolute(typed))
}

/// `path` with the links in its existing part resolved.
pub fn real_as_far_as_it_exists(path: &Path) -> PathBuf {
    let resolved =
        |ancestor: &Path| Some(real(ancestor).ok()?.join(path.strip_prefix(ancestor).ok()?).components().collect());
    path.ancestors().find_map(resolved).unwrap_or_else(|| path.to_owned())
}

pub fn is_folder(path: &Path) -> bool {
    path.is_dir()
}

/// The folder that must be allowed for a path named on the command line to be used.
pub fn nearest_folder(path: &Path) -> PathBuf {
    let path = absolute(path);
    path.ancestors().find(|ancestor| ancestor.is_dir()).unwrap_or(&path).to_owned()
}

/// Reads one of Ambit's own files, such as its config.
pub fn read_own_file(path: &Path) -> io::Result<Vec<u8>> {
    std::fs::read(path)
}
