//! The git tools, with the `git` program as the oracle.

mod agreement;
mod boundaries;
mod layouts;
mod reviewing;

use crate::support::{Client, Fixture, assert_contains, assert_lacks};
use serde_json::json;

/// Runs a script in the project. Its `commit MESSAGE` commits everything, a minute after the last commit.
#[track_caller]
fn sh(fixture: &Fixture, script: &str) -> String {
    const PRELUDE: &str = r#"
        export GIT_AUTHOR_NAME=Ada GIT_AUTHOR_EMAIL=ada@example.com GIT_COMMITTER_NAME=Ada GIT_COMMITTER_EMAIL=ada@example.com
        tick() {
            echo >> "$HOME/ticks"; GIT_AUTHOR_DATE="$((1700000000 + 60 * $(wc -l < "$HOME/ticks"))) +0000"
            export GIT_AUTHOR_DATE GIT_COMMITTER_DATE="$GIT_AUTHOR_DATE"
        }
        commit() { tick; git add -A; git commit -q --allow-empty -m "$1"; }
    "#;
    let output = fixture.command_of("sh".as_ref(), &["-ec", &format!("{PRELUDE}\n{script}")]).output().unwrap();
    assert!(output.status.success(), "{script}\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim_end().to_owned()
}

/// A repository whose first commit holds these files.
fn repository(files: &[(&str, &str)]) -> Fixture {
    let fixture = Fixture::new(files);
    sh(&fixture, "git init -q -b main; commit First");
    fixture
}

#[track_caller]
fn assert_status_agrees(fixture: &Fixture, client: &mut Client, folder: &str) {
    let ours = client.ok("git_status", json!({}));
    let theirs = sh(fixture, &format!("git -C {folder} --no-optional-locks status --porcelain"));
    let mut rows: Vec<&str> = ours.lines().skip(2).map(|row| row.split(" (").next().unwrap()).collect();
    let mut expected: Vec<&str> = theirs.lines().collect();
    rows.sort_unstable();
    expected.sort_unstable();
    assert_eq!(rows, expected, "{ours}");
}

#[test]
fn replies_lead_with_the_answer() {
    let fixture = repository(&[("a.txt", "one\ntwo\n"), ("old.txt", "moved\n")]);
    let first = sh(&fixture, "git rev-parse --short=8 HEAD");
    sh(&fixture, "git mv old.txt new.txt; echo three >> a.txt; mkdir notes; echo x > notes/x");
    let mut client = fixture.serve();
    assert_eq!(
        client.ok("git_status", json!({})),
        format!("On main at {first}\n1 staged, 1 unstaged, 1 untracked\n M a.txt\nR  old.txt -> new.txt\n?? notes/")
    );
    assert_eq!(
        client.ok("git_diff", json!({ "path": "a.txt" })),
        "1 file with unstaged changes in a.txt, +1 -0\nM a.txt +1 -0\n@@ -1,2 +1,3 @@\n one\n two\n+three"
    );
    assert_eq!(
        client.ok("git_diff", json!({ "staged": true })),
        "1 file with staged changes, +0 -0\nR old.txt -> new.txt"
    );
    assert_contains(&client.ok("git_diff", json!({ "revision": "HEAD..WORKTREE" })), "3 files with changes, +2 -0");
    assert_eq!(client.ok("git_log", json!({})), format!("{first} 2023-11-14 Ada: First\n1 commit in all."));
    assert_eq!(
        client.ok("git_blame", json!({ "path": "a.txt" })),
        format!("1-2 {first} 2023-11-14 Ada: First\n one\n two\n3 not committed\n three")
    );
    assert_contains(&client.ok("git_blame", json!({ "path": "new.txt" })), "Ada: First");
}

#[test]
fn a_large_diff_leads_with_totals_folds_the_noise_and_pages_to_its_end() {
    let fixture = repository(&[("a.txt", "")]);
    sh(&fixture, r"seq 3000 > a.txt; seq 5000 6000 > b.txt; seq 9 > Cargo.lock; printf '\0\1' > logo.png; commit Big");
    fixture.configure("reply_bytes = 4000");
    let mut client = fixture.serve();
    let mut page = client.ok("git_diff", json!({ "revision": "HEAD" }));
    assert_contains(
        &page,
        "4 files with changes, +4010 -0\nA Cargo.lock +9 -0 (lock file; pass its path to see it)\nM a.txt +3000 -0\n\
         A b.txt +1001 -0\nA logo.png (binary, 2 B)\nM a.txt +3000 -0\n@@ -0,0 +1,3000 @@",
    );
    let mut added = Vec::new();
    loop {
        assert_lacks(&page, "[Cut here");
        added.extend(page.lines().filter_map(|line| line.strip_prefix('+')?.parse::<usize>().ok()));
        let Some((_, next)) = page.split_once("offset=") else { break };
        page = client.ok("git_diff", json!({ "revision": "HEAD", "offset": next.trim_end_matches('.') }));
    }
    assert_eq!(added, Vec::from_iter((1..=3000).chain(5000..=6000)));
    assert_contains(&client.ok("git_diff", json!({ "revision": "HEAD", "path": "Cargo.lock" })), "\n+9");
    let blame = client.ok("git_blame", json!({ "path": "a.txt" }));
    let next: usize = blame.split_once("startLine=").unwrap().1.trim_end_matches('.').parse().unwrap();
    assert_contains(&blame, &format!("\n {}\nShowing lines 1-", next - 1));
    assert_contains(
        &client.ok("git_log", json!({ "limit": 1 })),
        "Big\nThere are older commits. Continue with offset=1.",
    );
    assert_contains(&client.ok("git_log", json!({ "offset": 1 })), "First\n2 commits in all.");
}

#[test]
fn bad_input_is_named() {
    let fixture = Fixture::new(&[("main.rs", "x\n")]);
    let mut client = fixture.serve();
    assert_contains(&client.error("git_status", json!({})), "is not in a git repository");
    sh(&fixture, "git init -q -b main");
    assert_contains(&client.ok("git_status", json!({})), "On main, no commits yet\n1 untracked");
    assert_eq!(client.ok("git_log", json!({})), "No commits");
    assert_contains(&client.error("git_blame", json!({ "path": "main.rs" })), "is not tracked");
    sh(&fixture, "commit First; git branch feature");
    assert_contains(&client.error("git_log", json!({ "revision": "featrue" })), "did you mean feature?");
    assert_contains(&client.error("git_diff", json!({ "revision": "HEAD~5" })), "no such parent");
    for revision in ["--output=x", "-p", "config", "HEAD:main.rs", "HEAD^{tree}"] {
        assert_contains(&client.error("git_diff", json!({ "revision": revision })), "there is no revision");
    }
    for tool in ["git_status", "git_diff", "git_log", "git_blame"] {
        assert_contains(&client.error(tool, json!({ "path": "mian.rs" })), "did you mean main.rs?");
    }
    fixture.write(".git/index", "DIRC, and then nothing that an index would hold");
    assert_contains(&client.error("git_status", json!({})), "index is damaged");
}

#[test]
fn files_as_people_save_them_are_readable() {
    let fixture = repository(&[("crlf.txt", "a\nb\n")]);
    fixture.write("latin.txt", b"Le caf\xE9 est tr\xE8s bon, et le g\xE2teau d\xE9j\xE0 pr\xEAt.\n");
    fixture.write("wide.txt", b"\xFF\xFEh\0i\0\n\0");
    fixture.write("crlf.txt", "a\r\nb\r\n");
    sh(&fixture, "commit Second");
    let mut client = fixture.serve();
    let diff = client.ok("git_diff", json!({ "revision": "HEAD" }));
    ["+Le café est très bon", "\n+hi", "M crlf.txt (only its line endings differ)"]
        .into_iter()
        .for_each(|part| assert_contains(&diff, part));
    assert_contains(&client.ok("git_blame", json!({ "path": "wide.txt" })), "Second\n hi");
}
