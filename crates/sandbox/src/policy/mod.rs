//! What is kept from the model, and what is never written.

mod defaults;

use crate::names::{beneath, folded};
use crate::{Globs, places, shown_path};
use parking_lot::RwLock;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Withheld {
    #[error("it is Ambit's own config or state")]
    OwnFile,
    #[error("system and credential folders are blocked")]
    BlockedFolder,
    #[error("files of that name hold secrets")]
    SecretFile,
    #[error("the user's config denies it")]
    Denied,
    #[error("its extension is not among the allowed ones")]
    Extension,
}

impl Withheld {
    /// Whether a link of such a name is refused too. For the rest, the name that it leads to decides.
    pub(crate) fn applies_to_links(self) -> bool {
        self != Self::Extension
    }
}

/// The user's additions to the default policy.
#[derive(Debug, Clone, Default)]
pub struct PolicySettings {
    pub deny: Vec<String>,
    pub allow: Vec<String>,
    pub allowed_extensions: Vec<String>,
    /// Further files of Ambit's own, such as a config named on the command line.
    pub own_files: Vec<PathBuf>,
}

pub struct Policy {
    settings: PolicySettings,
    deny: UserGlobs,
    allow: UserGlobs,
    /// Real paths that are withheld with all that is in them.
    guarded: Vec<(PathBuf, Withheld)>,
    /// The served folders, to which relative globs are anchored.
    anchors: RwLock<Vec<PathBuf>>,
}

/// The guarded paths that matter for one allowed folder: relative to it, and folded.
pub(crate) struct Guards(Vec<(PathBuf, Withheld)>);

struct UserGlobs {
    absolute: Globs,
    relative: Globs,
}

impl UserGlobs {
    fn new(patterns: &[String]) -> Result<Self, globset::Error> {
        let expanded = patterns.iter().map(|pattern| (pattern, places::expand_home(Path::new(pattern))));
        let (absolute, relative): (Vec<_>, Vec<_>) = expanded.partition(|(_, path)| path.has_root());
        let spellings = |path: &Path| [shown_path(path), shown_path(&places::real_as_far_as_it_exists(path))];
        Ok(Self {
            absolute: Globs::new(absolute.iter().flat_map(|(_, path)| spellings(path)), true)?,
            relative: Globs::new(relative.iter().map(|(pattern, _)| pattern), true)?,
        })
    }
}

fn system_folders(table: &[&str]) -> Vec<PathBuf> {
    if cfg!(windows) {
        return defaults::SYSTEM_FOLDER_VARIABLES.iter().filter_map(std::env::var_os).map(PathBuf::from).collect();
    }
    table.iter().map(PathBuf::from).collect()
}

/// Each entry as it is spelled in the home folder and, if that is a link (as with managed dotfiles), where it leads.
fn in_home(table: &[&str]) -> Vec<PathBuf> {
    let Some(home) = places::home().map(|home| places::real_as_far_as_it_exists(&home)) else { return Vec::new() };
    let spelled = table.iter().map(|entry| home.join(entry));
    let existing_real =
        |path: &PathBuf| path.exists().then(|| places::real(path).ok()).flatten().filter(|real| real != path);
    spelled.flat_map(|path| [existing_real(&path), Some(path)]).flatten().collect()
}

fn fold_path(path: &Path) -> PathBuf {
    path.iter().map(|name| folded(name).into_owned()).collect()
}

impl Policy {
    pub fn new(mut settings: PolicySettings) -> Result<Self, globset::Error> {
        for extension in &mut settings.allowed_extensions {
            *extension = extension.trim_start_matches(['*', '.']).to_lowercase();
        }
        let own =
            [places::config_folder(), places::state_folder()].into_iter().flatten().chain(settings.own_files.clone());
        let own = own.map(|path| places::real_place(&path));
        let blocked =
            [defaults::SYSTEM_FOLDERS, defaults::SYSTEM_FOLDERS_WITH_PROJECTS].into_iter().flat_map(system_folders);
        let guarded = own
            .map(|path| (path, Withheld::OwnFile))
            .chain(blocked.chain(in_home(defaults::BLOCKED_IN_HOME)).map(|path| (path, Withheld::BlockedFolder)))
            .chain(in_home(defaults::SECRET_IN_HOME).into_iter().map(|path| (path, Withheld::SecretFile)))
            .collect();
        let (deny, allow) = (UserGlobs::new(&settings.deny)?, UserGlobs::new(&settings.allow)?);
        Ok(Self { settings, deny, allow, guarded, anchors: RwLock::default() })
    }

    pub fn settings(&self) -> &PolicySettings {
        &self.settings
    }

    /// Whether serving this folder unasked would expose far more than a project.
    pub fn is_too_broad_to_serve(folder: &Path) -> bool {
        let folder = places::real_as_far_as_it_exists(folder);
        let holds_home =
            places::home().is_some_and(|home| places::real_as_far_as_it_exists(&home).starts_with(&folder));
        let never_inside = system_folders(defaults::SYSTEM_FOLDERS).into_iter().chain(in_home(&["AppData"]));
        let never_itself = system_folders(defaults::SYSTEM_FOLDERS_WITH_PROJECTS)
            .into_iter()
            .chain(in_home(defaults::BLOCKED_IN_HOME));
        let is_inside = |system: PathBuf| beneath(&folder, &places::real_as_far_as_it_exists(&system)).is_some();
        folder.parent().is_none() || holds_home || { never_inside }.any(is_inside) || { never_itself }
            .any(|path| path == folder)
    }

    pub(crate) fn anchor_globs_at(&self, real_folder: &Path) {
        let mut anchors = self.anchors.write();
        if !anchors.iter().any(|anchor| anchor == real_folder) {
            anchors.push(real_folder.to_owned());
        }
    }

    pub(crate) fn guards_for(&self, real_folder: &Path) -> Guards {
        let relevant = |(path, reason): &(PathBuf, Withheld)| match beneath(real_folder, path) {
            // The user allowed a blocked folder, or a part of one, outright.
            Some(_) if *reason == Withheld::BlockedFolder => None,
            Some(_) => Some((PathBuf::new(), *reason)),
            None => Some((fold_path(beneath(path, real_folder)?), *reason)),
        };
        Guards(self.guarded.iter().filter_map(relevant).collect())
    }

    fn matches(&self, globs: &UserGlobs, folder: &Path, relative: &Path) -> bool {
        if globs.absolute.is_empty() && globs.relative.is_empty() {
            return false;
        }
        let path = folder.join(relative);
        let anchors = self.anchors.read();
        globs.absolute.matches(&path)
            || anchors.iter().filter_map(|anchor| beneath(&path, anchor)).any(|rest| globs.relative.matches(rest))
    }

    /// Why `relative`, below the allowed `folder`, is kept from the model. A walker has already judged the folders
    /// above an entry, and says with `names_to_judge` how many names at the end are new.
    pub(crate) fn withholds(
        &self,
        folder: &Path,
        guards: &Guards,
        relative: &Path,
        is_folder: bool,
        names_to_judge: usize,
    ) -> Option<Withheld> {
        let mut guarded = None;
        if !guards.0.is_empty() {
            let path = fold_path(relative);
            guarded = guards.0.iter().find(|(prefix, _)| path.starts_with(prefix)).map(|(_, reason)| *reason);
        }
        if guarded == Some(Withheld::OwnFile) {
            return guarded;
        }
        if self.matches(&self.deny, folder, relative) {
            return Some(Withheld::Denied);
        }
        let by_name = |(from_end, name)| {
            let name = folded(name);
            match from_end {
                _ if name.starts_with(crate::changes::TEMPORARY_PREFIX) => Some(Withheld::OwnFile),
                _ if defaults::BLOCKED_FOLDER_NAMES.contains(&&*name) => Some(Withheld::BlockedFolder),
                0 if !is_folder && defaults::is_secret_name(&name) => Some(Withheld::SecretFile),
                _ => None,
            }
        };
        let reason = guarded.or_else(|| relative.iter().rev().take(names_to_judge).enumerate().find_map(by_name));
        // Last, so that it hides no reason that applies to links.
        let reason =
            reason.or_else(|| (!is_folder && self.refuses_extension(relative)).then_some(Withheld::Extension))?;
        (reason == Withheld::OwnFile || !self.matches(&self.allow, folder, relative)).then_some(reason)
    }

    /// A name without an extension, such as `Makefile`, is allowed by listing the name.
    fn refuses_extension(&self, file: &Path) -> bool {
        let allowed = &self.settings.allowed_extensions;
        let Some(name) = file.file_name().filter(|_| !allowed.is_empty()).map(folded) else { return false };
        let ends_with = |extension: &String| {
            name.strip_suffix(extension.as_str()).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
        };
        !allowed.iter().any(ends_with)
    }

    /// Why `relative`, below the allowed `folder`, may be read but never changed.
    pub(crate) fn protects(&self, folder: &Path, relative: &Path) -> Option<&'static str> {
        static ASSISTANT_SETTINGS: LazyLock<Globs> =
            LazyLock::new(|| Globs::new(defaults::ASSISTANT_SETTINGS, false).expect("the default globs are valid"));
        static START_UP: LazyLock<Vec<PathBuf>> =
            LazyLock::new(|| in_home(defaults::SHELL_START_UP_IN_HOME).iter().map(|path| fold_path(path)).collect());
        let path = fold_path(&folder.join(relative));
        if path.iter().any(|name| name == ".git") {
            return Some("Ambit never changes the inside of .git");
        }
        let reason = if ASSISTANT_SETTINGS.matches(&path) {
            "it sets what an assistant may run, so only the user changes it"
        } else if START_UP.iter().any(|file| path.starts_with(file)) {
            "it runs whenever the user logs in or starts a shell"
        } else {
            return None;
        };
        (!self.matches(&self.allow, folder, relative)).then_some(reason)
    }
}
