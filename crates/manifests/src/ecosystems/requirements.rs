//! pip's requirement files, and the requirement strings that all Python manifests share.

use super::FoundLock;
use crate::files::Files;
use crate::limits::field;
use crate::lock::Lock;
use crate::model::{DependencyKind, Package};
use crate::paths::{Role, folder_of, join, name_of, role_of};
use crate::pattern;

const DEVELOPMENT_WORDS: &str =
    "dev develop development test tests testing doc docs documentation lint linting ci typing local";

pub(super) fn is_requirements_file(path: &str) -> bool {
    let name = name_of(path);
    let Some(stem) = name.strip_suffix(".txt").or(name.strip_suffix(".in")) else { return false };
    let stem = stem.to_ascii_lowercase();
    let is_in_folder = name_of(folder_of(path)) == "requirements" && !matches!(&*stem, "readme" | "constraints");
    is_in_folder || stem.starts_with("requirements") || stem.ends_with("requirements")
}

/// `tests/requirements.txt` and `tests/requirements/x.txt` serve the tests. Deeper files are their input.
pub(super) fn serves_tests(path: &str) -> bool {
    let folder = folder_of(path);
    let folder = folder.strip_suffix("/requirements").unwrap_or(folder);
    is_requirements_file(path) && role_of(folder_of(folder)) != Role::Tests
}

pub(super) fn normalise(name: &str) -> String {
    name.split(['-', '_', '.']).filter(|part| !part.is_empty()).collect::<Vec<_>>().join("-").to_lowercase()
}

pub(super) fn read(files: &Files, package: &mut Package) -> Option<()> {
    let path = package.manifest.clone();
    if path.strip_suffix(".txt").is_some_and(|stem| files.text(&format!("{stem}.in")).is_some()) {
        return None;
    }
    let lowercase =
        format!("{}/{}", name_of(folder_of(&path).trim_end_matches("/requirements")), name_of(&path)).to_lowercase();
    let is_dev = lowercase.split(['/', '-', '_', '.']).any(|word| DEVELOPMENT_WORDS.split(' ').any(|it| it == word));
    read_into(files, &path, package, if is_dev { DependencyKind::Dev } else { DependencyKind::Runtime }, true)
}

fn read_into(files: &Files, path: &str, package: &mut Package, kind: DependencyKind, only_direct: bool) -> Option<()> {
    let text = files.text(path)?;
    let skips_transitive = only_direct && is_compiled(&text);
    let mut lines = text.lines().zip(1..).peekable();
    while let Some((first, number)) = lines.next() {
        let mut line = first.trim_end().to_owned();
        let is_comment = first.trim_start().starts_with('#');
        while line.ends_with('\\') && !is_comment {
            line.pop();
            line.push_str(lines.next().map_or("", |(next, _)| next.trim_end()));
        }
        let (line, comment) = match pattern!(r"(^|\s)#").find(&line) {
            Some(found) => (line[..found.start()].trim(), &line[found.start()..]),
            None => (line.trim(), ""),
        };
        // pip-compile and uv say under each pin who asked for it: a file, or another package.
        let mut comment = comment.to_owned();
        while let Some((next, _)) = lines.next_if(|(next, _)| next.starts_with("    #")) {
            comment.push_str(next);
        }
        let is_transitive =
            comment.trim_start().starts_with("# via") && !comment.contains("-r ") && !comment.contains('(');
        if let Some(found) = pattern!(r"^(?:-r|--requirement)[\s=]*(.+)").captures(line) {
            package.includes.push(join(folder_of(path), &found[1]));
        } else if let Some(target) = line.strip_prefix("-e").or(line.strip_prefix("--editable")) {
            add_or_note(package, target.trim_start_matches([' ', '=']), kind, None);
        } else if line.is_empty() || line.starts_with('-') || (is_transitive && skips_transitive) {
        } else if !add(package, line.split(" --").next().unwrap_or(line), kind, None) {
            files.fail::<()>(path, Some(number), "expected a requirement such as `name>=1.0`");
        }
    }
    Some(())
}

/// Whether a tool wrote the file, and marked which pins a manifest asked for.
fn is_compiled(text: &str) -> bool {
    text.lines()
        .take(8)
        .any(|line| line.starts_with('#') && (line.contains("pip-compile") || line.contains("pip compile")))
}

pub(super) fn add_or_note(package: &mut Package, requirement: &str, kind: DependencyKind, group: Option<&str>) {
    if !add(package, requirement, kind, group) {
        package.note_partial(format!("`{requirement}` is not a requirement"));
    }
}

/// Adds `name[extras] versions ; marker`, `name @ url`, a URL or a folder. False if it is none of these.
fn add(package: &mut Package, requirement: &str, kind: DependencyKind, group: Option<&str>) -> bool {
    let (requirement, marker) =
        requirement.split_once(';').map_or((requirement, None), |(it, marker)| (it, Some(marker)));
    let requirement = requirement.trim();
    let named =
        pattern!(r"^([A-Za-z0-9][A-Za-z0-9._-]*)\s*(\[[^\]]*\])?\s*(?:@\s*(\S.*)|\(?\s*((?:[<>]=?|[=!~]=)[^)]*)\)?)?$");
    let dependency = if let Some(found) = named.captures(requirement) {
        let declared = found.get(3).or(found.get(4)).map_or("", |it| it.as_str());
        let is_itself = package.name.as_deref().is_some_and(|name| normalise(&field(name)) == normalise(&found[1]));
        let dependency = package.add(&found[1], &declared.split_whitespace().collect::<String>(), kind);
        dependency.extras = found.get(2).map(|extras| extras.as_str().replace(' ', ""));
        dependency.local = is_itself || declared.starts_with("file:");
        dependency
    } else if requirement.contains("://") {
        let (url, name) = requirement.split_once("#egg=").unwrap_or((requirement, name_of(requirement)));
        package.add(name.split(['&', '[', '@']).next().unwrap_or(name).trim_end_matches(".git"), url, kind)
    } else if requirement.starts_with('.') || (requirement.contains(['/', '\\']) && !requirement.contains(' ')) {
        let dependency = package.add(requirement, "", kind);
        dependency.local = true;
        dependency
    } else {
        return false;
    };
    dependency.condition = marker.map(|marker| marker.trim().to_owned());
    dependency.group = group.map(field);
    true
}

/// `x.txt` locks `x.in`, and a compiled file locks itself. Other requirement files have no lock.
pub(super) fn own_lock(files: &Files, package: &Package) -> Option<FoundLock> {
    let path = &package.manifest;
    is_requirements_file(path).then(|| {
        let lock = match path.strip_suffix(".in") {
            Some(stem) => Some(format!("{stem}.txt")).filter(|lock| files.text(lock).is_some()),
            None => files.text(path).filter(|text| is_compiled(text)).map(|_| path.clone()),
        };
        Some((lock?, read_lock as super::LockReader))
    })
}

fn read_lock(files: &Files, path: &str) -> Option<Lock> {
    let mut pins = Package::default();
    read_into(files, path, &mut pins, DependencyKind::Runtime, false)?;
    let mut lock = Lock::default();
    for pin in pins.dependencies.iter().filter(|pin| !pin.local) {
        lock.add(&normalise(&pin.name), pin.declared.trim_start_matches('='));
    }
    Some(lock)
}
