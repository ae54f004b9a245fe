use super::{bytes, edit, snapshot, text};
use crate::support::{Client, Era, Fixture, Reply, assert_contains, assert_lacks};
use serde_json::json;
use std::os::unix::fs::MetadataExt;

#[test]
fn an_edit_replies_with_a_short_true_diff() {
    let fixture = Fixture::new(&[("a.txt", "1\n2\n3\n4\n5\n6\n7\n")]);
    let reply = fixture.serve().ok("edit_file", edit("a.txt", "4", "$1 $&"));
    assert_eq!(reply, "Edited a.txt, +1 -1 (undo id 1)\n@@ -2,5 +2,5 @@\n 2\n 3\n-4\n+$1 $&\n 5\n 6");
    assert_eq!(text(&fixture, "a.txt"), "1\n2\n3\n$1 $&\n5\n6\n7\n");
}

#[test]
fn line_endings_encoding_and_bom_are_kept() {
    let fixture = Fixture::new(&[("mixed", "a\r\nb\nc\r\nd\n"), ("bom", "\u{FEFF}old\r\n")]);
    fixture.write("windows", b"Le caf\xE9 \xE9tait ferm\xE9.\nsize = 1\n");
    let mut server = fixture.serve();
    server.ok("edit_file", edit("mixed", "a\nb\nc\n", "a\nb\nc1\nc2\n"));
    assert_eq!(text(&fixture, "mixed"), "a\r\nb\nc1\r\nc2\r\nd\n");
    server.ok("edit_file", edit("windows", "size = 1", "size = 2 €"));
    assert_contains(&server.error("edit_file", edit("windows", "size", "日")), "windows-1252, has no '日'");
    assert_eq!(bytes(&fixture, "windows"), b"Le caf\xE9 \xE9tait ferm\xE9.\nsize = 2 \x80\n");
    assert_contains(
        &server.ok("write_file", json!({ "path": "bom", "content": "new\n", "overwrite": true })),
        "Saved with BOM, CRLF",
    );
    server.ok("write_file", json!({ "path": "bom", "content": "more\n", "append": true }));
    assert_eq!(text(&fixture, "bom"), "\u{FEFF}new\r\nmore\r\n");
    server.ok("write_file", json!({ "path": "bom", "content": "new\n", "overwrite": true, "lineEnding": "lf" }));
    assert_eq!(text(&fixture, "bom"), "\u{FEFF}new\n");
}

#[test]
fn text_that_is_not_unique_or_not_there_is_refused_with_its_lines() {
    let fixture = Fixture::new(&[("a.py", "x = 1\ndef total(items):\n    return sum(items)\nx = 1\nx = 1\n")]);
    let before = snapshot(&fixture.project);
    let mut server = fixture.serve();
    assert_contains(&server.error("edit_file", edit("a.py", "x = 1", "y")), "occurs 3 times, at lines 1, 4, 5");
    assert_contains(&server.error("edit_file", edit("a.py", "", "y")), "oldText is empty");
    let near = server.error("edit_file", edit("a.py", "def total(items):\n    return sum(item)", "y"));
    assert_contains(&near, "differs at line 3:\n2\tdef total(items):\n3\t    return sum(items)");
    assert_contains(&server.error("edit_file", edit("a.py", "return summ(items)", "y")), "3\t    return sum(items)");
    assert_eq!(snapshot(&fixture.project), before);
    let all = json!({ "path": "a.py", "edits": [{ "oldText": "x = 1", "newText": "x = 2", "replaceAll": true }] });
    assert_contains(&server.ok("edit_file", all), "3 replacements");
}

#[test]
fn other_indentation_matches_only_if_unique_and_the_reply_says_so() {
    let fixture = Fixture::new(&[("Makefile", "all:\n\tcc a.c\n"), ("twice", "\tgo\n\tgo\n")]);
    let mut server = fixture.serve();
    assert_contains(
        &server.ok("edit_file", edit("Makefile", "    cc a.c", "    cc b.c\n    strip b")),
        "other indentation",
    );
    assert_eq!(text(&fixture, "Makefile"), "all:\n\tcc b.c\n\tstrip b\n");
    assert_contains(&server.error("edit_file", edit("twice", "    go", "stop")), "occurs 2 times");
}

#[test]
fn edits_across_files_are_all_or_nothing() {
    let fixture = Fixture::new(&[("a", "one"), ("dir/b", "two")]);
    fixture.link("link", "a");
    let mut server = fixture.serve();
    let edits = |last: &str| {
        let one = |path, old, new| json!({ "path": path, "oldText": old, "newText": new });
        json!({ "edits": [one("a", "one", "1"), one("dir/b", "two", "2"), one("link", last, "uno")] })
    };
    assert_contains(&server.error("edit_file", edits("absent")), "edits[2]");
    assert_eq!([text(&fixture, "a"), text(&fixture, "dir/b")], ["one", "two"]);
    assert_contains(&server.ok("edit_file", edits("1")), "Edited 2 files");
    assert_eq!([text(&fixture, "a"), text(&fixture, "dir/b")], ["uno", "2"]);
}

#[test]
fn edits_at_once_from_several_processes_are_all_kept() {
    let lines = |word: &str| (0..150).map(|number| format!("{word} <{number}>\n")).collect::<String>();
    let fixture = Fixture::new(&[("a.txt", &lines("old"))]);
    let mut with_own_journal = fixture.command(&["serve"]);
    with_own_journal.env("XDG_STATE_HOME", fixture.path("../other-state"));
    let mut servers = [fixture.serve(), fixture.serve(), Client::start(with_own_journal, Era::Old)];
    for number in 0..150 {
        servers[number % 3]
            .begin_call("edit_file", edit("a.txt", &format!("old <{number}>"), &format!("new <{number}>")));
    }
    for number in 0..150 {
        let reply = Reply::from(servers[number % 3].receive());
        assert!(!reply.is_error, "{}", reply.text);
    }
    assert_eq!(text(&fixture, "a.txt"), lines("new"));
}

#[test]
fn a_file_is_replaced_only_with_overwrite_and_never_from_an_old_copy() {
    let fixture = Fixture::new(&[("a.txt", "first\n"), ("unread.txt", "x")]);
    let mut server = fixture.serve();
    let overwrite = |path: &str| json!({ "path": path, "content": "mine\n", "overwrite": true });
    assert_contains(&server.error("write_file", json!({ "path": "a.txt", "content": "x" })), "already exists");
    server.ok("write_file", overwrite("unread.txt"));
    server.ok("read_file", json!({ "path": "a.txt" }));
    fixture.write("a.txt", "users\n");
    assert_contains(&server.error("write_file", overwrite("a.txt")), "changed since you last read it");
    // An edit does not show the model the rest of the user's work.
    server.ok("edit_file", edit("a.txt", "users", "user's"));
    server.error("write_file", overwrite("a.txt"));
    server.ok("read_file", json!({ "path": "a.txt" }));
    fixture.write("a.txt", "user's\n");
    server.ok("write_file", overwrite("a.txt"));
    fixture.write("a.txt", "again\n");
    server.error("write_file", overwrite("a.txt"));
}

#[test]
fn mode_owner_attributes_and_links_hold_or_the_edit_is_refused() {
    let fixture = Fixture::new(&[("run.sh", "old"), ("locked", "old"), ("shared", "old")]);
    fixture.set_mode("run.sh", 0o751);
    fixture.set_mode("locked", 0o444);
    fixture.link("link", "run.sh");
    std::fs::hard_link(fixture.path("shared"), fixture.path("twin")).unwrap();
    // Only root can give a file away, and not every file system has attributes.
    let _ = std::os::unix::fs::chown(fixture.path("run.sh"), Some(1234), Some(4321));
    let _ = xattr::set(fixture.path("run.sh"), "user.origin", b"here");
    let facts = || {
        let metadata = fixture.path("run.sh").metadata().unwrap();
        (
            metadata.mode(),
            metadata.uid(),
            metadata.gid(),
            metadata.nlink(),
            xattr::get(fixture.path("run.sh"), "user.origin").ok(),
        )
    };
    let before = facts();
    let mut server = fixture.serve();
    server.ok("edit_file", edit("link", "old", "new"));
    assert_eq!((facts(), text(&fixture, "run.sh")), (before.clone(), "new".to_owned()));
    assert!(fixture.path("link").is_symlink());
    server.ok("undo", json!({}));
    assert_eq!((facts(), text(&fixture, "run.sh")), (before, "old".to_owned()));
    assert_contains(&server.error("edit_file", edit("locked", "old", "new")), "read-only");
    assert_contains(&server.error("edit_file", edit("shared", "old", "new")), "hard links");
}

#[test]
fn a_document_is_not_changed_as_text() {
    let fixture = Fixture::new(&[("a.docx", "PK\x03\x04\0\0word"), ("a.pdf", "%PDF-1.4\nword")]);
    let before = snapshot(&fixture.project);
    let mut server = fixture.serve();
    for path in ["a.docx", "a.pdf"] {
        assert_contains(&server.error("edit_file", edit(path, "word", "x")), "not a text file");
        server.error("write_file", json!({ "path": path, "content": "x", "append": true }));
    }
    server.error("write_file", json!({ "path": "new.xlsx", "content": "a,b" }));
    assert_eq!(snapshot(&fixture.project), before);
}

#[test]
fn a_syntax_error_is_reported_only_by_the_edit_that_made_it() {
    let functions =
        |count| (0..count).map(|number| format!("def f{number}(a):\n    return [a, {number}]\n\n")).collect::<String>();
    let fixture = Fixture::new(&[("small.py", &functions(60)), ("large.py", &functions(2000))]);
    let mut server = fixture.serve();
    for path in ["small.py", "large.py"] {
        assert_lacks(&server.ok("edit_file", edit(path, "[a, 40]", "[a, a, 40]")), "syntax error");
        assert_contains(
            &server.ok("edit_file", edit(path, "f50(a):", "f50(a:")),
            &format!("new syntax error at {path}:151"),
        );
        assert_lacks(&server.ok("edit_file", edit(path, "[a, 3]", "[3]")), "syntax error");
    }
}

#[test]
fn an_error_that_only_shows_in_its_surroundings_is_reported_in_a_long_file() {
    let python =
        |number| format!("def f{number}():\n    return [\n        a{number},\n        b,\n        c,\n    ]\n\n");
    let rust =
        |number| format!("fn f{number}() {{\n    if x {{\n        a{number}();\n        b{number}();\n    }}\n}}\n\n");
    let (python, rust): (String, String) = (0..500).map(|number| (python(number), rust(number))).unzip();
    let fixture = Fixture::new(&[("a.py", &python), ("a.rs", &rust)]);
    let mut server = fixture.serve();
    for (path, old, new) in
        [("a.py", "a250,", "a250"), ("a.rs", "a250();", "a250()"), ("a.rs", "b250();\n    }", "b250();")]
    {
        assert_contains(&server.ok("edit_file", edit(path, old, new)), "new syntax error");
        server.ok("undo", json!({}));
    }
}

#[test]
fn a_rename_by_whole_words_spares_longer_names() {
    let fixture = Fixture::new(&[("a.py", "to_bytes(to_bytes_or_str(éto_bytes), x.to_bytes)\n")]);
    let edit = json!({ "oldText": "to_bytes", "newText": "encode", "replaceAll": true, "wholeWord": true });
    assert_contains(&fixture.serve().ok("edit_file", json!({ "path": "a.py", "edits": [edit] })), "2 replacements");
    assert_eq!(text(&fixture, "a.py"), "encode(to_bytes_or_str(éto_bytes), x.encode)\n");
    fixture.write("b.js", "$el = `el${x}`; el$; xa a a");
    let edits =
        [("el", "node"), ("a a", "b")].map(|(old, new)| json!({ "oldText": old, "newText": new, "wholeWord": true }));
    fixture.serve().ok("edit_file", json!({ "path": "b.js", "edits": edits }));
    assert_eq!(text(&fixture, "b.js"), "$el = `node${x}`; el$; xa b");
}
