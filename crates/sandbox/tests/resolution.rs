//! Path resolution against the system's own, on random trees of links.
#![cfg(unix)]
#![allow(clippy::disallowed_methods)]

use ambit_sandbox::{Access, Error, LastLink, Policy, PolicySettings, Sandbox, Withheld};
use std::path::Path;

const NAMES: &[&str] = &["a", "b", "f", "l", "m", ".env", "..", "..", ".", "proj", "proj-old"];

fn random_path(random: &mut fastrand::Rng, base: &Path) -> String {
    let names: Vec<&str> = (0..random.usize(1..6)).map(|_| NAMES[random.usize(..NAMES.len())]).collect();
    let start = ["".into(), "".into(), format!("{}/", base.display()), format!("{}/proj/", base.display())];
    format!("{}{}", start[random.usize(..start.len())], names.join("/"))
}

#[test]
fn a_path_reaches_the_file_that_the_system_means_and_only_if_that_is_allowed() {
    let (mut reached, mut refused) = (0, 0);
    for seed in 0..40 {
        let mut random = fastrand::Rng::with_seed(seed);
        let temporary = tempfile::tempdir().unwrap();
        let base = temporary.path().canonicalize().unwrap();
        let project = base.join("proj");
        for folder in ["proj", "proj/a", "proj/a/b", "proj/b", "proj-old", "proj-old/a"].map(|folder| base.join(folder))
        {
            std::fs::create_dir_all(&folder).unwrap();
            for file in ["f", ".env"].map(|name| folder.join(name)) {
                std::fs::write(&file, file.to_str().unwrap()).unwrap();
            }
            for link in ["l", "m"].into_iter().filter(|_| folder.starts_with(&project)) {
                std::os::unix::fs::symlink(random_path(&mut random, &base), folder.join(link)).unwrap();
            }
        }
        let is_allowed = |real: &Path| real.starts_with(&project) && !real.ends_with(".env");
        let sandbox =
            Sandbox::new([(project.clone(), Access::ReadWrite)], Policy::new(PolicySettings::default()).unwrap());
        for _ in 0..1500 {
            let requested = random_path(&mut random, &base);
            let ours = sandbox.resolve(&requested, LastLink::Follow);
            if let Ok(resolved) = &ours {
                assert_eq!(sandbox.resolve(&resolved.path.shown(), LastLink::Follow).unwrap().path, resolved.path);
                if let Ok(content) = resolved.path.read(u64::MAX) {
                    assert!(is_allowed(String::from_utf8(content).unwrap().as_ref()), "seed {seed}: {requested}");
                }
            }
            match project.join(&requested).canonicalize() {
                Ok(real) if is_allowed(&real) => {
                    assert_eq!(ours.unwrap().path.absolute(), real, "seed {seed}: {requested}");
                    reached += 1;
                }
                Ok(_) => {
                    assert!(ours.is_err(), "seed {seed}: {requested}");
                    refused += 1;
                }
                Err(_) => {}
            }
        }
    }
    assert!(reached > 1000 && refused > 1000, "{reached} reached, {refused} refused");
}

#[test]
fn allowed_extensions_judge_a_link_by_its_target_and_open_no_blocked_folder() {
    let temporary = tempfile::tempdir().unwrap();
    let project = temporary.path();
    std::fs::create_dir(project.join(".ssh")).unwrap();
    std::fs::write(project.join("a.md"), "").unwrap();
    for (link, target) in [("latest", "a.md"), ("b.md", "b.txt"), (".ssh/latest", "../a.md")] {
        std::os::unix::fs::symlink(target, project.join(link)).unwrap();
    }
    let policy = Policy::new(PolicySettings { allowed_extensions: vec!["md".into()], ..Default::default() }).unwrap();
    let sandbox = Sandbox::new([(project.to_owned(), Access::ReadOnly)], policy);
    let resolve = |requested| sandbox.resolve(requested, LastLink::Follow);
    assert_eq!(resolve("latest").unwrap().path.shown(), "a.md");
    assert!(matches!(resolve("b.md"), Err(Error::Withheld { reason: Withheld::Extension, .. })));
    assert!(matches!(resolve(".ssh/latest"), Err(Error::Withheld { reason: Withheld::BlockedFolder, .. })));
}
