//! Divides the source into few enough parts for one diagram.

use crate::project::layout::Folder;

/// A part of the source that the architecture page treats as one.
#[derive(Debug)]
pub struct Module {
    /// A file, `folder/` with all below it, or `folder/*` for only the files directly in it.
    pub name: String,
    pub files: Vec<usize>,
}

/// Splits the largest folder again and again, while the parts stay few enough for one diagram.
pub fn modules<'a>(root: Folder<'a>, paths: &[&'a str], is_one_unit: impl Fn(&str) -> bool) -> Vec<Module> {
    const MOST: usize = 30;
    const MOST_IF_FLAT: usize = 100;
    const ENOUGH: usize = 8;
    let total = root.files.len();
    let (mut open, mut modules) = (vec![root], Vec::new());
    let mut is_root = true;
    while let Some(folder) = open.pop() {
        let prefix = if folder.path.is_empty() { String::new() } else { format!("{}/", folder.path) };
        let subfolders = folder.subfolders(paths);
        let is_loose = |file: &usize| !paths[*file][prefix.len()..].contains('/');
        let loose: Vec<usize> = folder.files.clone().filter(is_loose).collect();
        let others = open.len() + modules.len();
        let after = others + subfolders.len();
        let is_worth_it = others + 1 < ENOUGH || folder.files.len() * 5 > total;
        // Single files are modules only where folders alone would give too coarse a picture.
        let room = if after < 3 { MOST_IF_FLAT } else { MOST.saturating_sub(after) };
        let as_files = (after < ENOUGH && loose.len() <= room && !is_one_unit(folder.path)) || loose.len() == 1;
        let can_split = as_files || !subfolders.is_empty();
        if is_root || (can_split && is_worth_it && after < MOST) {
            if as_files {
                modules
                    .extend(loose.into_iter().map(|file| Module { name: paths[file].to_owned(), files: vec![file] }));
            } else if !loose.is_empty() {
                modules.push(Module { name: format!("{prefix}*"), files: loose });
            }
            open.extend(subfolders);
            open.sort_by_key(|folder| folder.files.len());
        } else {
            modules.push(Module { name: prefix, files: folder.files.collect() });
        }
        is_root = false;
    }
    modules.sort_by(|a, b| a.name.cmp(&b.name));
    modules
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_file_is_in_exactly_one_module_whose_name_covers_it() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let path = |random: &mut fastrand::Rng| {
                let folders = (0..random.usize(..4)).map(|_| ["a/", "a-b/", "ab/", "é/", "è/"][random.usize(..5)]);
                folders.collect::<String>() + &format!("{}.c", random.u8(..9))
            };
            let owned: std::collections::BTreeSet<String> =
                (0..random.usize(..80)).map(|_| path(&mut random)).collect();
            let paths: Vec<&str> = owned.iter().map(String::as_str).collect();
            let mut seen = Vec::new();
            for module in modules(Folder { path: "", files: 0..paths.len() }, &paths, |_| false) {
                assert!(module.files.iter().all(|file| paths[*file].starts_with(module.name.trim_end_matches('*'))));
                seen.extend(module.files);
            }
            seen.sort_unstable();
            assert!(seen.into_iter().eq(0..paths.len()));
        }
    }
}
