//! What a review needs: uncommitted work, a branch beside its base, and the files and messages of earlier commits.

use super::{repository, sh};
use crate::support::{assert_contains, assert_lacks, fake_token};
use serde_json::json;

#[test]
fn new_and_moved_files_show_without_being_staged() {
    let fixture = repository(&[("old.txt", "one\ntwo\nthree\n"), (".gitignore", "*.log\n")]);
    sh(&fixture, "mkdir -p new/deep other; mv old.txt new/deep/moved.txt; echo fresh > new/a.txt; echo x > new/b.log");
    sh(&fixture, "echo hidden > new/.env; git init -q other; echo theirs > other/c.txt");
    let mut client = fixture.serve();
    assert_contains(&client.ok("git_diff", json!({})), "Not shown: 2 untracked. revision=HEAD..WORKTREE shows");
    assert_eq!(
        client.ok("git_diff", json!({ "revision": "HEAD..WORKTREE" })),
        "3 files with changes, +1 -0\nA new/.env (withheld)\nA new/a.txt +1 -0\n@@ -0,0 +1 @@\n+fresh\n\
         R old.txt -> new/deep/moved.txt\n\
         Not shown: 1 untracked. Those hold over 200 files, a repository or a withheld folder; git_status lists them."
    );
    assert_contains(&client.ok("git_diff", json!({ "path": "new/a.txt" })), "+fresh");
    sh(&fixture, "mkdir build; cd build; touch $(seq 201); mkdir ../new/denied; touch ../new/denied/a");
    fixture.configure("deny = ['**/denied']");
    let mut client = fixture.serve();
    let flooded = client.ok("git_diff", json!({ "revision": "HEAD..WORKTREE" }));
    assert_contains(&flooded, "Not shown: 3 untracked.");
    assert_contains(&flooded, "+fresh");
    assert_lacks(&flooded, "denied");
}

#[test]
fn a_branch_is_told_apart_from_what_its_base_did_meanwhile() {
    let fixture = repository(&[("a.txt", "a\n"), ("b.txt", "b\n")]);
    sh(
        &fixture,
        "git branch topic; echo base >> a.txt; commit Base; git checkout -q topic; echo topic >> b.txt; commit Topic",
    );
    let mut client = fixture.serve();
    assert_contains(&client.ok("git_diff", json!({ "revision": "main..topic" })), "show here reversed");
    assert_lacks(&client.ok("git_diff", json!({ "revision": "HEAD~..topic" })), "reversed");
    assert_contains(&client.ok("git_diff", json!({ "revision": "HEAD" })), "HEAD..WORKTREE compares");
    assert_eq!(
        client.ok("git_diff", json!({ "revision": "main...topic", "stat": true })),
        "1 file with changes, +1 -0\nM b.txt +1 -0"
    );
    let review = json!({ "name": "review_changes", "arguments": { "revision": "main..HEAD" } });
    let review = client.request("prompts/get", review).to_string();
    assert_contains(&review, "+topic");
    assert_lacks(&review, "-base");
}

#[test]
fn files_are_read_and_blamed_as_of_a_commit() {
    let source = format!("def first():\n    return '{}'\n\n\ndef second():\n    pass\n", fake_token());
    let fixture = repository(&[("gone.py", &source), ("a.txt", "old\n"), (".env", "A=1\n")]);
    sh(&fixture, "rm gone.py .env; echo new > b.txt; ln -sf b.txt a.txt; commit Second");
    let mut client = fixture.serve();
    assert_eq!(client.ok("read_file", json!({ "path": "a.txt", "revision": "HEAD~" })), "old\n");
    assert_eq!(client.ok("read_file", json!({ "path": "a.txt", "revision": "HEAD" })), "new\n");
    let first = client.ok("read_file", json!({ "path": "gone.py", "revision": "HEAD~", "symbol": "first" }));
    assert_contains(&first, "def first():\n    return '[redacted:");
    assert_lacks(&first, "second");
    assert_contains(&client.ok("git_blame", json!({ "path": "a.txt", "revision": "HEAD~" })), "First\n old");
    assert_contains(&client.error("read_file", json!({ "path": "gone.py", "revision": "HEAD" })), "is not in commit");
    assert_contains(&client.error("read_file", json!({ "path": ".env", "revision": "HEAD~" })), "withheld");
    let mut without_git = fixture.serve_with(&["--tools", "files"]);
    assert_contains(&without_git.error("read_file", json!({ "path": "a.txt", "revision": "HEAD~" })), "git tools");
}

#[test]
fn a_link_that_was_a_binary_file_does_not_pass_for_its_target() {
    let fixture = repository(&[("data", "\0\0\0\u{1}"), ("notes.txt", "other\n")]);
    sh(&fixture, "ln -sf notes.txt data; commit Second");
    let mut client = fixture.serve();
    for tool in ["read_file", "git_blame"] {
        assert_contains(&client.error(tool, json!({ "path": "data", "revision": "HEAD~" })), "data is binary");
    }
}

#[test]
fn the_log_is_filtered_by_message_and_author_before_it_is_paged() {
    let fixture = repository(&[("a.txt", "")]);
    sh(&fixture, "commit 'Fix one'; commit Other; GIT_AUTHOR_NAME=Grace; commit 'More\n\nIt FIXES two'");
    let mut client = fixture.serve();
    let subjects = |reply: String| -> Vec<String> {
        reply.lines().filter_map(|line| Some(line.split_once(": ")?.1.to_owned())).collect()
    };
    assert_eq!(subjects(client.ok("git_log", json!({ "grep": "fix" }))), ["More", "Fix one"]);
    assert_eq!(subjects(client.ok("git_log", json!({ "grep": "^other|one$" }))), ["Other", "Fix one"]);
    assert_eq!(client.ok("git_log", json!({ "grep": "[one]" })), "No matching commits");
    assert_eq!(subjects(client.ok("git_log", json!({ "grep": "fix", "offset": 1 }))), ["Fix one"]);
    assert_eq!(subjects(client.ok("git_log", json!({ "grep": "fix", "author": "ada" }))), ["Fix one"]);
    assert_contains(&client.error("git_log", json!({ "grep": "fix", "path": "a.tx" })), "did you mean a.txt?");
}
