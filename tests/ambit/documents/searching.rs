//! `search_text` in documents, and what is kept from the model there.

use super::folder_of;
use super::samples::{SCAN, docx, page, paragraph, pdf, pptx, xlsx};
use crate::support::{assert_contains, assert_lacks, fake_token};
use serde_json::json;
use std::time::Duration;

#[test]
fn a_planted_word_is_found_in_each_format_with_its_place() {
    let split = "<w:p><w:r><w:t>A zeph</w:t></w:r><w:r><w:rPr><w:b/></w:rPr><w:t>yrine wind</w:t></w:r></w:p>";
    let fixture = folder_of(&[
        ("a.pdf", pdf(&[page("Nothing"), page("The zephyrine clause")])),
        ("b.docx", docx(&(paragraph("Heading", "Weather") + split))),
        ("c.xlsx", xlsx(&[("Notes", "x"), ("Budget", "Item,,Note\n\nTent,,zephyrine")])),
        ("d.pptx", pptx(&[("One", "", ""), ("Two", "", "say zephyrine")])),
    ]);
    let expected = "4 matching lines in 4 files\na.pdf\n  page 2: The zephyrine clause\nb.docx\n  line 3: A zephyrine wind\n\
        c.xlsx\n  Budget!C3: Tent\tzephyrine\nd.pptx\n  slide 2: Notes: say zephyrine";
    assert_eq!(fixture.serve().ok("search_text", json!({ "pattern": "zephyrine" })), expected);
    assert_eq!(fixture.run(&["search-text", "zephyrine"]).stdout.trim_end(), expected);
}

#[test]
fn a_document_that_changed_is_read_afresh() {
    let fixture = folder_of(&[]);
    let mut client = fixture.serve();
    for (round, word) in ["alpha", "omega"].iter().cycle().take(6).enumerate() {
        fixture.write("a.docx", docx(&paragraph("", word)));
        // Every other version is old enough to be remembered.
        std::thread::sleep(Duration::from_millis(40 * (round as u64 % 2)));
        assert_contains(&client.ok("search_text", json!({ "pattern": "alpha|omega" })), word);
    }
}

#[test]
fn what_could_not_be_searched_is_counted() {
    let fixture = folder_of(&[
        ("scan.pdf", pdf(&[SCAN])),
        ("cut.docx", docx("")[..90].to_vec()),
        ("good.pdf", pdf(&[page("word")])),
    ]);
    let reply = fixture.serve().ok("search_text", json!({ "pattern": "word" }));
    assert_contains(&reply, "1 matching lines in 1 files");
    assert_contains(
        &reply,
        "1 unreadable (cut.docx), 1 with scanned or broken pages, for read_file to show (scan.pdf).",
    );
}

#[test]
fn documents_past_the_calls_time_are_counted_and_read_in_the_background() {
    // Stopping the worker stands in for a folder that takes long.
    let fixture = folder_of(&[("first.docx", docx(&paragraph("", "start")))]);
    fixture.configure("call_timeout = \"3s\"\n");
    let mut client = fixture.serve();
    client.ok("read_file", json!({ "path": "first.docx" }));
    let workers = super::bad_files::children_of(client.process.id());
    super::bad_files::signal("-STOP", &workers);
    fixture.write("late.pdf", pdf(&[page("needle")]));
    let early = client.ok("search_text", json!({ "pattern": "needle", "glob": "*.pdf" }));
    super::bad_files::signal("-CONT", &workers);
    assert_contains(&early, "0 matching lines");
    assert_contains(&early, "1 still being extracted");
    let mut replies = (0..30).map(|_| client.ok("search_text", json!({ "pattern": "needle" })));
    assert!(replies.any(|reply| reply.contains("page 1: needle")));
}

#[test]
fn secrets_in_documents_can_be_neither_seen_nor_probed() {
    let (token, key_line) = (fake_token(), "Kq9Zx".repeat(12));
    let fence = |edge: &str| format!("-----{edge} RSA PRIVATE KEY-----");
    let key_pages = [page(&format!("{}\n{key_line}", fence("BEGIN"))), page(&format!("{key_line}\n{}", fence("END")))];
    let key_as_headings =
        [fence("BEGIN"), key_line.clone(), key_line.clone(), fence("END")].map(|line| paragraph("Heading", &line));
    let split_token = format!("<w:p><w:r><w:t>{}</w:t></w:r><w:r><w:t>{}</w:t></w:r></w:p>", &token[..9], &token[9..]);
    let fixture = folder_of(&[
        ("key.pdf", pdf(&key_pages)),
        ("key.docx", docx(&(split_token + &key_as_headings.concat()))),
        ("token.xlsx", xlsx(&[(&token, &format!("{} {token},b\n1,2", "x".repeat(40)))])),
        ("token.pptx", pptx(&[(&token, &token, &token)])),
        ("token.csv", format!("name,key\nci,{token}\n").into_bytes()),
        ("denied.docx", docx(&paragraph("", "Kq9Zx"))),
    ]);
    fixture.configure("deny = [\"denied.*\"]\n");
    let mut client = fixture.serve();
    let mut replies = vec![client.ok("read_file", json!({ "path": "key.pdf", "pages": "2" }))];
    for path in ["key.pdf", "key.docx", "token.xlsx", "token.pptx", "token.csv"] {
        replies.push(client.ok("read_file", json!({ "path": path })));
        replies.push(client.ok("summarize_document", json!({ "path": path })));
    }
    replies.push(client.ok("summarize_all_documents", json!({})));
    for reply in &replies {
        assert_contains(reply, "[redacted:");
        assert_lacks(reply, "Kq9Zx");
        assert_lacks(reply, "Zq7Xw3");
    }
    assert_contains(&client.ok("search_text", json!({ "pattern": "Kq9|Zq7" })), "0 matching lines");
    assert_contains(&client.error("summarize_document", json!({ "path": "denied.docx" })), "withheld");
}

#[test]
fn the_outline_of_a_document_without_pages_gives_lines_to_read_from() {
    let sections = [("Heading", "Guide"), ("Heading", "Costs"), ("", "Low."), ("Heading", "Risks"), ("", "Rain.")];
    let body = sections.map(|(style, text)| super::samples::paragraph(style, text)).concat();
    let fixture = folder_of(&[("a.docx", docx(&body))]);
    let mut client = fixture.serve();
    let summary = client.ok("summarize_document", json!({ "path": "a.docx" }));
    let line = summary.lines().find_map(|line| line.strip_suffix(": Risks")).expect(&summary).trim();
    assert!(client.ok("read_file", json!({ "path": "a.docx", "startLine": line })).starts_with("# Risks\n"));
}
