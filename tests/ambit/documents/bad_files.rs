//! A bad file fails alone, with its cause; and the workers that make it so.

use super::samples::{docx, page, paragraph, pdf, pdf_with, zip};
use super::{folder_of, output_for};
use crate::support::assert_contains;
use serde_json::json;
use std::process::Command;
use std::time::Duration;

pub fn children_of(parent: u32) -> Vec<String> {
    let found = Command::new("pgrep").args(["-P", &parent.to_string()]).output().unwrap();
    String::from_utf8(found.stdout).unwrap().lines().map(String::from).collect()
}

pub fn signal(name: &str, processes: &[String]) {
    assert!(Command::new("kill").arg(name).args(processes).status().unwrap().success());
}

/// Sets a field of the last entry in a zip file's directory.
fn with_last_entry(mut file: Vec<u8>, offset: usize, value: &[u8]) -> Vec<u8> {
    let entry = file.windows(4).rposition(|bytes| bytes == b"PK\x01\x02").unwrap();
    file[entry + offset..][..value.len()].copy_from_slice(value);
    file
}

#[test]
fn each_bad_file_names_its_cause_and_spoils_no_other() {
    let good = docx(&paragraph("", "Fine"));
    let lock = format!("/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{0}>/U<{0}>>>/ID[<00><00>]", "AB".repeat(32));
    let locked_text = zip(&[
        ("mimetype", "application/vnd.oasis.opendocument.text"),
        ("META-INF/manifest.xml", "<encryption-data/>"),
    ]);
    let cases = [
        ("empty.pdf", Vec::new(), "the file is empty"),
        ("cut.pdf", pdf(&[page("Hi")])[..60].to_vec(), "cut off"),
        ("cut.docx", good[..good.len() / 2].to_vec(), "cut off"),
        ("cut.ipynb", br#"{"cells": [{"#.to_vec(), "cut off"),
        ("locked.pdf", pdf_with(&[page("Hi")], "", &lock), "encrypted"),
        ("locked.odt", locked_text, "encrypted"),
        ("archive.docx", zip(&[("a.txt", "a")]), "misnamed: it holds a zip archive"),
        ("noise.xlsx", vec![7, 0, 9, 0, 0, 1], "misnamed"),
        ("expands.docx", with_last_entry(good.clone(), 24, &4_000_000_000_u32.to_le_bytes()), "expands to more than"),
        ("deep.docx", docx(&"<w:sdt>".repeat(50_000)), "nests more than"),
        ("deep.rtf", format!("{{\\rtf1{}", "{".repeat(50_000)).into_bytes(), "nest more than"),
    ];
    let fixture = folder_of(&[("good.docx", good)]);
    cases.iter().for_each(|(name, content, _)| fixture.write(name, content));
    let mut client = fixture.serve();
    let digest = client.ok("summarize_all_documents", json!({}));
    assert_contains(&digest, "Opening: Fine");
    for (name, _, cause) in cases {
        assert_contains(&client.error("read_file", json!({ "path": name })), cause);
        assert_contains(&client.error("summarize_document", json!({ "path": name })), cause);
        assert_contains(digest.split("\n\n").find(|entry| entry.starts_with(name)).unwrap(), cause);
    }
}

#[test]
fn what_is_left_of_a_cut_off_pdf_is_read_and_the_rest_is_named() {
    let whole = String::from_utf8(pdf(&[page("Kept"), page("Lost")])).unwrap();
    let text = output_for("read-file", "a.pdf", &whole[..whole.find("8 0 obj").unwrap()]);
    assert_contains(&text, "Kept\n--- page 2 ---\n[This page is damaged or missing.]");
    assert_contains(&text, "cut off");
}

#[test]
fn a_misnamed_file_is_read_as_what_it_is() {
    assert_eq!(output_for("read-file", "letter.pdf", docx(&paragraph("", "Hi"))), "Hi\n");
    assert_contains(&output_for("read-file", "download", pdf(&[page("Hi")])), "--- page 1 ---\nHi");
    let error_page = output_for("read-file", "paper.pdf", "<html>Please log in</html>");
    assert_contains(&error_page, "Please log in");
    assert_contains(&error_page, "misnamed");
    assert_contains(&output_for("read-file", "blank.docx", docx("")), "holds no text");
}

#[test]
fn a_page_that_expands_without_end_is_stopped_by_a_limit() {
    // Each pair of these bytes stands for 128 more of the same, so every filter multiplies the size by 64.
    let filters = format!("/Filter[/ASCIIHexDecode{}]", "/RunLengthDecode".repeat(6));
    // Each filter also needs its end mark, passed through the earlier ones as a literal run.
    let end_marks = (0..5).fold("80".to_owned(), |inner, _| format!("{:02X}{inner}80", inner.len() / 2 - 1));
    let fixture = folder_of(&[
        ("expands.pdf", pdf_with(&[format!("8181{end_marks}>")], &filters, "")),
        ("good.pdf", pdf(&[page("Fine")])),
    ]);
    fixture.configure("call_timeout = \"100s\"\n");
    let mut client = fixture.serve();
    assert_contains(
        &client.error("read_file", json!({ "path": "expands.pdf" })),
        "needs more than the limit of 500 MB of memory",
    );
    assert_contains(&client.ok("read_file", json!({ "path": "good.pdf" })), "Fine");
}

#[test]
fn one_worker_serves_many_files_is_replaced_if_it_dies_and_ends_with_the_server() {
    let fixture = folder_of(&[("a.pdf", pdf(&[page("A")])), ("b.pdf", pdf(&[page("B")]))]);
    let mut client = fixture.serve();
    let server = client.process.id();
    assert_eq!(children_of(server), [""; 0]);
    let mut read = |path: &str| {
        client.ok("read_file", json!({ "path": path }));
        children_of(server)
    };
    let first = read("a.pdf");
    assert_eq!((first.len(), read("b.pdf")), (1, first.clone()));
    signal("-KILL", &first);
    let second = read("a.pdf");
    assert!(second.len() == 1 && second != first);

    drop(client);
    let has_ended = || {
        std::thread::sleep(Duration::from_millis(20));
        let state = Command::new("ps").args(["-o", "stat=", "-p", &second[0]]).output().unwrap().stdout;
        matches!(state.trim_ascii().first(), None | Some(b'Z'))
    };
    assert!((0..1000).any(|_| has_ended()));
}

#[test]
fn a_worker_that_hangs_is_ended_when_time_is_up() {
    let fixture = folder_of(&[("a.pdf", pdf(&[page("A")]))]);
    fixture.configure("call_timeout = \"3s\"\n");
    let mut client = fixture.serve();
    client.ok("read_file", json!({ "path": "a.pdf" }));
    let hung = children_of(client.process.id());
    signal("-STOP", &hung);
    assert_contains(&client.error("read_file", json!({ "path": "a.pdf" })), "time");
    assert_contains(&client.ok("read_file", json!({ "path": "a.pdf" })), "\nA");
    assert!(!children_of(client.process.id()).contains(&hung[0]));
}
