//! A path means what the system takes it for, and is approved only inside the folder. An input's lines are the targets
//! of four links, then requests. A leading `/` is the folder that holds the project, so all stays in a temporary tree.
#![no_main]

use ambit_sandbox::{Access, LastLink, Policy, PolicySettings, Sandbox};
use bstr::ByteSlice;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

const FOLDERS: &[&str] = &["proj", "proj/a", "proj/a/b", "proj/~", "proj/é é", "proj/.ssh", "proj-old"];
const FILES: &[&[u8]] = &[b"f", b".env", b"\xFF", b"x\\y", b"x\ty", b"\xC3\xA9", b"e\xCC\x81"];
const LINKS: [&str; 4] = ["proj/l", "proj/m", "proj/a/l", "proj/a/b/m"];
/// The tree lies this deep in its temporary folder, so this many `..` cannot leave that.
const MOST_STEPS_UP: usize = 12;

/// The folder that holds the project, and the project's sandbox.
static TREE: LazyLock<(PathBuf, Sandbox)> = LazyLock::new(|| {
    let temporary = std::env::temp_dir().canonicalize().unwrap().join(format!("ambit-fuzz-{}", std::process::id()));
    let base = temporary.join(["d"; MOST_STEPS_UP].join("/"));
    for folder in FOLDERS.iter().map(|folder| base.join(folder)) {
        fs::create_dir_all(&folder).unwrap();
        FILES.iter().for_each(|name| fs::write(folder.join(OsStr::from_bytes(name)), "").unwrap());
    }
    let policy = Policy::new(PolicySettings::default()).unwrap();
    let sandbox = Sandbox::new([(base.join("proj"), Access::ReadWrite)], policy);
    (base, sandbox)
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if input.find_iter("..").count() > MOST_STEPS_UP {
        return;
    }
    let base = &TREE.0;
    let in_tree = |line: &[u8]| {
        let start = if line.starts_with(b"/") { base.as_os_str().as_bytes() } else { b"" };
        PathBuf::from(OsStr::from_bytes(&[start, line].concat()))
    };
    let mut lines = input.split_str("\n").map(in_tree);
    for link in LINKS.map(|link| base.join(link)) {
        let _ = fs::remove_file(&link);
        // The system refuses an empty target, or one with a NUL.
        let _ = std::os::unix::fs::symlink(lines.next().unwrap_or_default(), link);
    }
    lines.take(4).for_each(|requested| check(&requested.to_string_lossy()));
});

fn check(requested: &str) {
    let (project, sandbox) = (TREE.0.join("proj"), &TREE.1);
    let is_allowed = |real: &Path| {
        real.starts_with(&project)
            && !real.iter().any(|name| name == ".ssh")
            && !(real.ends_with(".env") && real.is_file())
    };
    let resolve = |requested: &str, last_link| sandbox.resolve(requested, last_link).ok();

    for last_link in [LastLink::Follow, LastLink::Keep] {
        let Some(resolved) = resolve(requested, last_link) else { continue };
        let place = resolved.path.absolute();
        assert!(is_allowed(&place) && !place.iter().any(|name| name == ".."), "{requested:?} approves {place:?}");
        let mut on_the_way = place.ancestors().skip(usize::from(last_link == LastLink::Keep));
        assert!(!on_the_way.any(Path::is_symlink), "{requested:?} leaves a link in {place:?}");
        assert_eq!(resolved.info.is_some(), place.symlink_metadata().is_ok(), "{requested:?}");
        if resolved.info.is_some() {
            let again = resolve(&resolved.path.shown(), last_link).map(|again| again.path);
            assert_eq!(again, Some(resolved.path), "{requested:?} cannot be passed back");
        }
    }

    let absolute = project.join(requested);
    let Ok(real) = absolute.canonicalize() else { return };
    let escaped: String = absolute.as_os_str().as_bytes().iter().map(|byte| format!("%{byte:02x}")).collect();
    let uri = format!("file://{escaped}");
    // To Ambit, a leading `~` is the home folder.
    for spelling in [requested, &uri].into_iter().filter(|spelling| !spelling.starts_with('~')) {
        let ours = resolve(spelling, LastLink::Follow).map(|resolved| resolved.path.absolute());
        assert_eq!(ours.as_ref(), is_allowed(&real).then_some(&real), "{spelling:?} is {real:?} to the system");
    }
}
