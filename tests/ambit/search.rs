//! The tools that go over a whole project. Every call is answered with and without the index.

use crate::index::Both;
use crate::support::{Fixture, assert_contains, assert_lacks};
use serde_json::{Value, json};

fn serve(files: &[(&str, &str)]) -> (Fixture, Both) {
    let fixture = Fixture::new(files);
    let servers = Both::serve(&fixture);
    (fixture, servers)
}

#[test]
fn search_options_mean_what_they_do_in_ripgrep() {
    let (_fixture, mut servers) =
        serve(&[("a.rs", "fn open(path) {\n    Open(\n  file);\n\nreopen a.c\n}"), ("b/c.py", "open = 1\nabc\n")]);
    let cases = [
        (json!({ "pattern": "open" }), (3, 2)),
        (json!({ "pattern": "open", "ignoreCase": true }), (4, 2)),
        (json!({ "pattern": "open", "wholeWord": true }), (2, 2)),
        (json!({ "pattern": "a.c" }), (2, 2)),
        (json!({ "pattern": "a.c", "literal": true }), (1, 1)),
        (json!({ "pattern": r"Open\(\n\s*file", "multiline": true }), (2, 1)),
        (json!({ "pattern": r"\{\n", "multiline": true }), (1, 1)),
        (json!({ "pattern": "^$" }), (1, 1)),
        (json!({ "pattern": "^" }), (8, 2)),
        (json!({ "pattern": r"\Aabc\z" }), (1, 1)),
        (json!({ "pattern": "open", "glob": "*.py" }), (1, 1)),
        (json!({ "pattern": "open", "glob": "!b" }), (2, 1)),
        (json!({ "pattern": "open", "path": "b" }), (1, 1)),
        (json!({ "pattern": "open", "path": "a.rs" }), (2, 1)),
    ];
    for (arguments, (lines, files)) in cases {
        let reply = servers.ok("search_text", arguments.clone());
        assert_eq!(reply.lines().next(), Some(&*format!("{lines} matching lines in {files} files")), "{arguments}");
    }
    let reply = servers.ok("search_text", json!({ "pattern": "file", "context": 1 }));
    assert_contains(&reply, "a.rs\n  2-     Open(\n  3:   file);\n  4-");
    assert_contains(&servers.error("search_text", json!({ "pattern": "open(" })), "literal=true");
    assert_contains(&servers.error("search_text", json!({ "pattern": r"a\nb" })), "multiline=true");
}

#[test]
fn pages_hold_every_line_once() {
    let text: String =
        (0..9000).map(|line| if line % 100 == 0 { "a needle here\n" } else { "just some hay\n" }).collect();
    let (_fixture, mut servers) = serve(&[("a.txt", &text), ("a/b.txt", &text), ("a-z.txt", &text)]);
    let mut page = |arguments: Value| -> Vec<String> {
        let reply = servers.ok("search_text", arguments);
        assert!(reply.starts_with("270 matching lines in 3 files"));
        reply.lines().filter(|line| line.starts_with(' ')).map(str::to_owned).collect()
    };
    let paged: Vec<String> =
        [0, 100, 200].into_iter().flat_map(|offset| page(json!({ "pattern": "needle", "offset": offset }))).collect();
    let expected: Vec<String> = (0..270).map(|hit| format!("  {}: a needle here", hit % 90 * 100 + 1)).collect();
    assert_eq!(paged, expected);
    let files = servers.ok("search_text", json!({ "pattern": "needle", "output": "files" }));
    assert_contains(&files, "a-z.txt\na.txt\na/b.txt");
}

#[test]
fn encodings_and_line_ends_change_no_result() {
    let fixture = Fixture::new(&[("bom.txt", "\u{feff}café au lait\nend\n"), ("crlf.txt", "café au lait\r\nend\r\n")]);
    fixture.write("latin.txt", b"caf\xE9 au lait\nend\n");
    let wide: Vec<u8> = "\u{feff}café au lait\r\nend".encode_utf16().flat_map(u16::to_le_bytes).collect();
    fixture.write("wide.txt", wide);
    let mut servers = Both::serve(&fixture);
    assert_eq!(servers.ok("search_text", json!({ "pattern": "^café au lait$" })).matches("1: café au lait").count(), 4);
    let across = servers.ok("search_text", json!({ "pattern": r"lait\nend", "multiline": true }));
    assert_contains(&across, "8 matching lines in 4 files");
    assert_contains(&servers.ok("count_lines", json!({})), "8 lines in 4 files");
}

#[test]
fn what_is_not_searched_is_counted() {
    let (fixture, mut servers) = serve(&[
        (".git/", ""),
        (".gitignore", "*.log\n"),
        (".env", "needle"),
        ("src/run.log", "needle"),
        ("src/blob", "needle\0"),
        ("cache/CACHEDIR.TAG", "needle"),
        ("../outside.txt", "needle"),
    ]);
    fixture.link("link.txt", "../outside.txt");
    let reply = servers.ok("search_text", json!({ "pattern": "needle" }));
    assert_contains(&reply, "0 matching lines in 0 files\nNot searched: 1 binary, 1 linked, 1 withheld, 2 ignored.");
    assert_contains(&servers.ok("search_text", json!({ "pattern": "needle", "path": "src" })), "1 binary, 1 ignored");
    assert_contains(&servers.ok("search_text", json!({ "pattern": "needle", "path": "cache" })), "1 matching");
    let lifted = servers.ok("search_text", json!({ "pattern": "needle", "includeIgnored": true }));
    assert_contains(&lifted, "2 matching lines");
}

#[test]
fn a_slow_regex_gives_the_same_totals() {
    let text = "some words 12345 and MORE_WORDS_7 \nnone\n".repeat(20_000);
    let (_fixture, mut servers) = serve(&[("a.txt", &text), ("b.txt", &text), ("c.txt", "é 1 \r\nnone\r\n")]);
    assert_contains(
        &servers.ok("search_text", json!({ "pattern": r"\b\w+[ \t]+$" })),
        "40001 matching lines in 3 files",
    );
}

#[test]
fn files_by_glob_name_and_likeness() {
    let (_fixture, mut servers) =
        serve(&[("src/user.ts", ""), ("src/user_list.tsx", ""), ("app/[id].tsx", ""), ("docs/Superuser.md", "")]);
    let mut find = |pattern: &str| servers.ok("search_files", json!({ "pattern": pattern }));
    assert_eq!(find("user"), "3 matches\nsrc/user.ts\nsrc/user_list.tsx\ndocs/Superuser.md");
    assert_eq!(find("*.{md,ts}"), "2 matches\ndocs/Superuser.md\nsrc/user.ts");
    assert_eq!(find("src/*.tsx"), "1 match\nsrc/user_list.tsx");
    assert_eq!(find("[id].tsx"), "1 match\napp/[id].tsx");
    assert_contains(&find("userlist"), "Nearest:\nsrc/user_list.tsx");
    assert_lacks(&servers.ok("search_files", json!({ "pattern": "user", "excludePatterns": ["docs"] })), "docs");
}

#[test]
fn line_counts_by_language() {
    let (_fixture, mut servers) = serve(&[
        ("a.rs", "let q = '\"';\n// c\n\n"),
        ("b.js", "x = /[/*]/;\ny;\n"),
        ("run", "#!/bin/sh\ntrue\n"),
        ("LICENSE", "text\n"),
    ]);
    let reply = servers.ok("count_lines", json!({}));
    assert_contains(&reply, "7 lines in 3 files: 4 code (57.1%), 2 comments (28.6%), 1 blank (14.3%)");
    assert_contains(&reply, "Rust .rs\t1\t3\t1\t1\t1");
    assert_contains(&reply, "Largest: a.rs (3), b.js (2), run (2)\nNot counted: 1 of no known language.");
    assert_contains(&servers.ok("count_lines", json!({ "extensions": [".JS"] })), "2 lines in 1 file");
}

#[test]
fn a_crowded_tree_folds_into_counts() {
    let fixture = Fixture::new(&[("README.md", ""), (".hidden", ""), ("a/b/c/d/deep.txt", "")]);
    (0..200).for_each(|number| fixture.write(format!("many/{number}.json"), ""));
    let reply = Both::serve(&fixture).ok("analyze_structure", json!({}));
    for part in ["202 files, 5 folders", "README.md", "many/ (200): *.json (200)", "c/ (1)", "1 hidden"] {
        assert_contains(&reply, part);
    }
    assert_lacks(&reply, "deep.txt");
}

#[test]
fn an_empty_answer_says_where_else_to_look() {
    let fixture = Fixture::new(&[("a.txt", "call(\"\")\n"), (".git/HEAD", ""), ("../second/src/b.txt", "needle\n")]);
    let second = fixture.path("../second").canonicalize().unwrap().display().to_string();
    let mut server = fixture.serve_with(&[".", &second]);
    assert_eq!(
        server.ok("search_text", json!({ "pattern": "needle" })),
        format!("0 matching lines in 0 files\nThat is the first folder only. Pass path for another: {second}")
    );
    let data = fixture.serve_with(&["--structured", ".", &second]).call("count_lines", json!({})).result;
    assert_eq!(data["structuredContent"]["otherFolders"], json!([second]));
    let missing = server.error("search_text", json!({ "pattern": "needle", "path": "second/src" }));
    assert_contains(&missing, &format!("did you mean {second}/src?"));
    assert_eq!(
        server.ok("search_text", json!({ "pattern": "call(\"\")", "path": "." })),
        "0 matching lines in 0 files\nThat was read as a regex; literal=true takes it as text."
    );
}
