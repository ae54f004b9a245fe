use super::{edit, snapshot, text};
use crate::support::{Client, Fixture, assert_contains};
use serde_json::{Value, json};
use std::os::unix::fs::PermissionsExt;

fn random_change(random: &mut fastrand::Rng, folders: &[String]) -> (&'static str, Value) {
    let mut path = || {
        let names: Vec<&str> = (0..random.usize(1..4)).map(|_| ["a", "b", "c"][random.usize(..3)]).collect();
        format!("{}/{}", folders[random.usize(..folders.len())], names.join("/"))
    };
    let (path, other) = (path(), path());
    let content = format!("text {}\n", random.u8(..));
    match random.usize(..8) {
        0 => ("write_file", json!({ "path": path, "content": content, "overwrite": true })),
        1 => ("write_file", json!({ "path": path, "content": content, "append": true })),
        2 => (
            "edit_file",
            json!({ "edits": ([path, other].map(|path| json!({ "path": path, "oldText": "t", "newText": "tt", "replaceAll": true }))) }),
        ),
        3 | 4 => ("move_file", json!({ "source": path, "destination": other, "overwrite": true })),
        5 => ("copy_file", json!({ "source": path, "destination": other, "overwrite": true })),
        6 => ("delete_file", json!({ "path": path, "recursive": true })),
        _ => ("create_directory", json!({ "path": path })),
    }
}

#[test]
fn any_sequence_of_changes_undone_restores_each_earlier_tree_exactly() {
    for seed in 0..6 {
        let mut random = fastrand::Rng::with_seed(seed);
        let fixture = Fixture::new(&[
            ("a/a", "\u{FEFF}text\r\n"),
            ("a/b/.env", "A=1"),
            ("a/b/c", "text"),
            ("b", "text\n"),
            ("c/a/", ""),
        ]);
        fixture.set_mode("a/b/c", 0o700);
        fixture.link("c/b", "../b");
        #[cfg(target_os = "linux")]
        let other = super::other_file_system(&fixture);
        #[cfg(not(target_os = "linux"))]
        let other = tempfile::tempdir().unwrap();
        let folders = [fixture.absolute(""), other.path().to_str().unwrap().to_owned()];
        let state = || [snapshot(&fixture.project), snapshot(other.path())];
        let mut server = fixture.serve_with(&[&folders[0], &folders[1]]);
        let mut history = vec![state()];
        while history.len() <= 25 {
            let (tool, arguments) = random_change(&mut random, &folders[..1 + seed as usize % 2]);
            let reply = server.call(tool, arguments.clone());
            if reply.text.contains("(undo id ") {
                history.push(state());
            } else {
                assert!(
                    state() == *history.last().unwrap(),
                    "seed {seed}: {tool} {arguments} changed files, and said:\n{}",
                    reply.text
                );
            }
        }
        let mut restarted = fixture.serve_with(&[&folders[0], &folders[1]]);
        for expected in history.iter().rev().skip(1) {
            let reply = restarted.ok("undo", json!({}));
            assert!(state() == *expected, "seed {seed}: wrong tree after {reply}");
        }
        assert_contains(&restarted.error("undo", json!({})), "nothing to undo");
        let reply = restarted.ok("undo", json!({ "id": 1 }));
        assert!(state() == history[1], "seed {seed}: wrong tree after {reply}");
    }
}

#[test]
fn undo_refuses_rather_than_overwrite_later_work() {
    let fixture = Fixture::new(&[("edited", "old"), ("deleted", "old"), ("moved", "old"), ("dir/a", "old")]);
    let mut server = fixture.serve();
    for (tool, arguments, later) in [
        ("edit_file", edit("edited", "old", "new"), "edited"),
        ("write_file", json!({ "path": "created", "content": "new" }), "created"),
        ("delete_file", json!({ "path": "deleted" }), "deleted"),
        ("move_file", json!({ "source": "moved", "destination": "away" }), "moved"),
        ("copy_file", json!({ "source": "dir", "destination": "copy" }), "copy/a"),
        ("create_directory", json!({ "path": "made" }), "made/a"),
    ] {
        server.ok(tool, arguments);
        fixture.write(later, "own");
        let before = snapshot(&fixture.project);
        assert_contains(&server.error("undo", json!({})), "cannot undo");
        assert_eq!(snapshot(&fixture.project), before, "{tool}");
    }
}

#[test]
fn a_caller_steps_back_through_its_own_changes_and_redoes_by_id() {
    let fixture = Fixture::new(&[("a", "old"), ("b", "old"), ("../other/c", "old")]);
    let (mut first, mut second, mut elsewhere) = (fixture.serve(), fixture.serve(), fixture.serve_with(&["../other"]));
    first.ok("edit_file", edit("a", "old", "new"));
    second.ok("edit_file", edit("b", "old", "new"));
    elsewhere.ok("edit_file", edit("c", "old", "new"));
    assert_eq!(first.ok("undo", json!({})), "Undid 1: edited a. To redo it, call undo with id=1.");
    assert_contains(&first.error("undo", json!({})), "none of your changes is left");
    assert_eq!(first.error("undo", json!({ "id": 3 })), first.error("undo", json!({ "id": 9 })).replace('9', "3"));
    let listed = first.ok("undo", json!({ "list": true }));
    assert_eq!(
        listed.lines().map(|line| line.rsplit('\t').next().unwrap()).collect::<Vec<_>>(),
        ["edited a (undone)", "edited b"]
    );
    assert_eq!(fixture.run(&["undo"]).code, 0);
    assert_eq!(fixture.run(&["undo", "1"]).stdout, "Redid 1: edited a.\n");
    assert_eq!([text(&fixture, "a"), text(&fixture, "b"), text(&fixture, "../other/c")], ["new", "old", "new"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_name_that_is_not_text_comes_back_as_it_was() {
    let fixture = Fixture::new(&[]);
    fixture.write(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(b"caf\xE9\\\n"), "x");
    let before = snapshot(&fixture.project);
    fixture.serve().ok("delete_file", json!({ "path": r"caf\xE9\x5C\x0A" }));
    fixture.serve().ok("undo", json!({}));
    assert_eq!(snapshot(&fixture.project), before);
}

fn listed_ids(server: &mut Client) -> Vec<String> {
    server
        .ok("undo", json!({ "list": true }))
        .lines()
        .filter_map(|line| Some(line.split_once('\t')?.0.to_owned()))
        .collect()
}

#[test]
fn the_journal_is_private_and_bounded_in_size_and_age() {
    let fixture = Fixture::new(&[]);
    fixture.configure("[undo]\nkeep_megabytes = 1\nkeep_days = 2");
    let journal = fixture.path("../home/.local/state/ambit/journal");
    let mut server = fixture.serve();
    for _ in 0..6 {
        fixture.write("big", vec![b'x'; 400_000]);
        server.ok("write_file", json!({ "path": "big", "content": "small", "append": true }));
    }
    assert_eq!(listed_ids(&mut server), ["6", "5"]);
    assert!(snapshot(&journal).values().map(|entry| entry.1.len()).sum::<usize>() < 1_000_000);
    assert_eq!(journal.metadata().unwrap().permissions().mode() & 0o077, 0);

    let three_days_ago = std::time::SystemTime::now() - std::time::Duration::from_hours(72);
    std::fs::File::open(journal.join("5.json")).unwrap().set_modified(three_days_ago).unwrap();
    std::fs::remove_file(journal.join("lock")).unwrap();
    server.ok("create_directory", json!({ "path": "new" }));
    assert_eq!(listed_ids(&mut server), ["7", "6"]);
    assert!(!journal.join("5.json").exists());
    (0..2).for_each(|_| drop(server.ok("undo", json!({}))));
    assert_contains(&server.error("undo", json!({})), "change 5 is no longer kept");
}

#[test]
fn a_large_delete_does_not_push_a_recent_one_out() {
    let fixture = Fixture::new(&[("a", &"a".repeat(700_000)), ("b", &"b".repeat(700_000)), ("notes", "old")]);
    fixture.configure("[undo]\nkeep_megabytes = 1");
    let before = snapshot(&fixture.project);
    let mut server = fixture.serve();
    server.ok("edit_file", edit("notes", "old", "new"));
    ["a", "b"].iter().for_each(|path| drop(server.ok("delete_file", json!({ "path": path }))));
    (0..3).for_each(|_| drop(server.ok("undo", json!({}))));
    assert_eq!(snapshot(&fixture.project), before);
    (1..=3).for_each(|id| drop(server.ok("undo", json!({ "id": id }))));
}

#[test]
fn undo_keeps_track_of_what_the_caller_has_read_and_of_an_open_log() {
    let fixture = Fixture::new(&[("a", "old"), ("log", "first\n")]);
    let mut server = fixture.serve();
    server.ok("read_file", json!({ "path": "a" }));
    server.ok("move_file", json!({ "source": "a", "destination": "b" }));
    server.ok("undo", json!({}));
    fixture.write("a", "the user's");
    server.error("write_file", json!({ "path": "a", "content": "new", "overwrite": true }));

    let mut log = std::fs::File::options().append(true).open(fixture.path("log")).unwrap();
    server.ok("write_file", json!({ "path": "log", "content": "", "overwrite": true }));
    std::io::Write::write_all(&mut log, b"second\n").unwrap();
    server.ok("undo", json!({}));
    assert_eq!(text(&fixture, "log"), "first\n");
}

/// Written out by hand, so that a change to the code cannot change the format unnoticed.
#[test]
fn a_journal_in_format_version_1_opens() {
    let fixture = Fixture::new(&[("edited", "new"), ("made/moved", "m"), ("created", "new")]);
    let (old, new) = (ambit_sandbox::content_hash(b"old"), ambit_sandbox::content_hash(b"new"));
    assert_eq!(ambit_sandbox::content_hash(b""), "99aa06d3014798d86001c324468d497f-0");
    let path = |name: &str| fixture.absolute(name);
    let records = [
        json!([{ "step": "replace", "path": path("edited"), "slot": 0, "before": old, "after": new }]),
        json!([{ "step": "makeFolder", "path": path("made") }, { "step": "move", "from": path("moved"), "path": path("made/moved") }]),
        json!([{ "step": "remove", "path": path("deleted"), "slot": 0, "fingerprint": null }]),
        json!([{ "step": "add", "path": path("created"), "slot": 0, "fingerprint": { "byContent": true, "hash": new[..32] } }]),
    ];
    let store =
        |name: &str, content: &str| fixture.write(format!("../home/.local/state/ambit/journal/{name}"), content);
    store(&format!("1.0.{old}"), "old");
    store("3.0", "d");
    for (id, steps) in (1..).zip(records) {
        let record = json!({ "version": 1, "id": id, "madeAt": 1, "token": null, "action": "changed", "isUndone": false, "keptBytes": 3, "nonce": "a", "steps": steps });
        store(&format!("{id}.json"), &record.to_string());
    }
    let mut server = fixture.serve();
    (0..4).for_each(|_| drop(server.ok("undo", json!({}))));
    assert_eq!(
        snapshot(&fixture.project),
        snapshot(&Fixture::new(&[("edited", "old"), ("moved", "m"), ("deleted", "d")]).project)
    );
}

#[test]
fn a_change_that_stands_in_the_way_of_an_undo_is_named() {
    let fixture = Fixture::new(&[("a.txt", "one\n")]);
    let mut server = fixture.serve();
    let replace = |path, old, new| json!({ "path": path, "edits": [{ "oldText": old, "newText": new }] });
    server.ok("edit_file", replace("a.txt", "one", "two"));
    server.ok("move_file", json!({ "source": "a.txt", "destination": "sub/b.txt" }));
    server.ok("edit_file", replace("sub/b.txt", "two", "three"));
    assert_contains(&server.error("undo", json!({ "id": 2 })), "first undo change 3 (edited sub/b.txt), with id=3");
    assert_contains(&server.error("undo", json!({ "id": 1 })), "first undo change 2");
    (0..3).for_each(|_| _ = server.ok("undo", json!({})));
    assert_eq!(text(&fixture, "a.txt"), "one\n");
    assert_contains(&server.error("undo", json!({ "id": 3 })), "first redo change 2");
    // Once the user has made the later change their own, it holds nothing up.
    (1..=3).for_each(|id| _ = server.ok("undo", json!({ "id": id })));
    fixture.write("sub/b.txt", "mine\n");
    server.ok("undo", json!({ "id": 2 }));
    assert_eq!(text(&fixture, "a.txt"), "mine\n");
}
