//! `read_file` of text and pictures.

use crate::support::{Client, Fixture, assert_contains, assert_lacks, fake_token};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

const BUDGET: usize = 32_000;

/// Follows the arguments that each cut reply ends with, and returns all of the text.
fn read_in_pages(server: &mut Client, mut arguments: Value, budget: usize) -> String {
    let path = arguments["path"].clone();
    let mut all = String::new();
    loop {
        let reply = server.call("read_file", arguments);
        assert!(!reply.is_error && reply.text.len() <= budget, "{}", reply.text);
        all.push_str(reply.result["structuredContent"]["files"][0]["text"].as_str().unwrap());
        let Some((_, next)) = reply.text.rsplit_once("Continue with ") else { return all };
        arguments = json!({ "path": path });
        for (name, value) in next.trim_end_matches(".]").split(", ").map(|pair| pair.split_once('=').unwrap()) {
            arguments[name] = json!(value);
        }
    }
}

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{FEFF}{text}").encode_utf16().flat_map(to_bytes).collect()
}

#[test]
fn lines_are_chosen_by_range_head_or_tail() {
    let fixture = Fixture::new(&[("a.txt", "one\ntwo\nthree\n"), ("open.txt", "one\ntwo"), ("empty.txt", "")]);
    let mut server = fixture.serve();
    for (arguments, expected) in [
        (json!({ "path": "a.txt" }), "one\ntwo\nthree\n"),
        (json!({ "path": "a.txt", "tail": 1 }), "three\n[Lines 3-3 of 3.]"),
        (json!({ "path": "a.txt", "head": 2 }), "one\ntwo\n[Lines 1-2 of 3.]"),
        (json!({ "path": "a.txt", "tail": 9 }), "one\ntwo\nthree\n"),
        (
            json!({ "path": "a.txt", "startLine": 2, "endLine": 99, "lineNumbers": true }),
            "2\ttwo\n3\tthree\n[Lines 2-3 of 3.]",
        ),
        (json!({ "path": "open.txt", "tail": 1 }), "two\n[Lines 2-2 of 2.]"),
        (json!({ "path": "empty.txt" }), "[The file is empty.]"),
    ] {
        assert_eq!(server.ok("read_file", arguments), expected);
    }
    assert_contains(&server.error("read_file", json!({ "path": "a.txt", "startLine": 4 })), "it has 3 lines");
    assert_contains(
        &server.error("read_file", json!({ "path": "a.txt", "head": 1, "tail": 1 })),
        "exclude one another",
    );
}

#[test]
fn text_reads_the_same_in_any_encoding() {
    let text = "Le café était très fermé.\nÀ demain, déjà.\n";
    let fixture = Fixture::new(&[("bom", &format!("\u{FEFF}{text}"))]);
    fixture.write("little", utf16(text, u16::to_le_bytes));
    fixture.write("big", utf16(text, u16::to_be_bytes));
    fixture.write("windows", text.chars().map(|character| character as u8).collect::<Vec<u8>>());
    fixture.write("russian", b"\xCF\xF0\xE8\xE2\xE5\xF2\n");
    fixture.write("binary", [0, 1, 2]);
    let mut server = fixture.serve();
    for path in ["bom", "little", "big", "windows"] {
        assert_eq!(server.ok("read_file", json!({ "path": path })), text);
        assert_eq!(server.ok("read_file", json!({ "path": path, "tail": 1 })), "À demain, déjà.\n[Lines 2-2 of 2.]");
    }
    let russian = server.ok("read_file", json!({ "path": "russian" }));
    assert_eq!(russian, "Привет\n[Not UTF-8; read as windows-1251, which is a guess.]");
    assert_contains(&server.error("read_file", json!({ "path": "binary" })), "binary file");
}

#[test]
fn pages_add_up_to_the_whole_redacted_text() {
    let mut random = fastrand::Rng::with_seed(11);
    let token = format!(" {} ", fake_token());
    let fixture = Fixture::new(&[]);
    // The larger size is past what is read whole.
    for (size, budget) in [(30_000, 2000), (1_100_000, 150_000)] {
        fixture.configure(&format!("reply_bytes = {budget}"));
        let mut server = fixture.serve_with(&["--structured", "."]);
        for has_lines in [true, false] {
            let pieces = ["word ", "é", "日本語", "🎉", "\u{0A0A}", &token, if has_lines { "\r\n" } else { "-" }];
            let mut text = String::new();
            while text.len() < size {
                text.push_str(pieces[random.usize(..pieces.len())]);
            }
            for bytes in [text.clone().into_bytes(), utf16(&text, u16::to_le_bytes)] {
                fixture.write("file", bytes);
                let paged = read_in_pages(&mut server, json!({ "path": "file" }), budget);
                assert!(
                    paged == text.replace(&fake_token(), "[redacted:github-token]"),
                    "size {size}, lines {has_lines}"
                );
            }
        }
    }
}

#[test]
fn any_part_of_a_large_file_can_be_read() {
    let fixture =
        Fixture::new(&[("log", &(1..=500_000).map(|number| format!("entry {number}\n")).collect::<String>())]);
    let mut server = fixture.serve_with(&["--structured", "."]);
    assert_eq!(server.ok("read_file", json!({ "path": "log", "head": 1 })), "entry 1\n[First 1 line of 6.4 MB.]");
    assert_eq!(server.ok("read_file", json!({ "path": "log", "tail": 1 })), "entry 500000\n[Last 1 line of 6.4 MB.]");
    assert_contains(&server.ok("read_file", json!({ "path": "log" })), " of 500000. Continue with startLine=");
    let part = read_in_pages(&mut server, json!({ "path": "log", "startLine": 300_000, "endLine": 306_000 }), BUDGET);
    assert_eq!(part, (300_000..=306_000).map(|number| format!("entry {number}\n")).collect::<String>());
}

#[test]
fn no_range_shows_the_inside_of_a_key_block() {
    let body = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj\n".repeat(20);
    let block = format!("-----BEGIN {0}-----\n{body}-----END {0}-----\n", "PRIVATE KEY");
    let padding = "filler\n".repeat(200_000);
    let fixture = Fixture::new(&[("small", &block), ("large", &format!("{padding}{block}"))]);
    let mut server = fixture.serve();
    for (path, lines, bytes) in [("small", 0, 0), ("large", 200_000, padding.len())] {
        for arguments in [
            json!({ "startLine": lines + 9, "endLine": lines + 9 }),
            json!({ "tail": 3 }),
            json!({ "byteOffset": bytes + 500 }),
        ] {
            let mut arguments = arguments;
            arguments["path"] = json!(path);
            let text = server.ok("read_file", arguments);
            assert!(text.starts_with("[redacted:private-key]\n"), "{text}");
            assert_lacks(&text, "Us8cKj");
        }
    }
}

#[test]
fn several_files_share_one_reply() {
    let long = "a line of text\n".repeat(5000);
    let fixture = Fixture::new(&[("long", &long), ("short", "short\n"), (".env", "A=1")]);
    let mut server = fixture.serve();
    let text = server.ok("read_file", json!({ "paths": ["long", ".env", "missing", "short"] }));
    assert!((25_000..=BUDGET).contains(&text.len()), "{}", text.len());
    for part in
        ["Continue with path=long, startLine=", "==> .env <==\nerror: .env is withheld", "missing does not exist"]
    {
        assert_contains(&text, part);
    }
    assert!(text.ends_with("==> short <==\nshort"), "{text}");
    let text = server.ok("read_file", json!({ "paths": vec!["long"; 100] }));
    assert!(text.len() <= BUDGET && text.ends_with("\"long\"]"), "{text}");
    server.error("read_file", json!({ "paths": ["missing", ".env"] }));
}

#[test]
fn a_picture_comes_as_a_picture_scaled_down_if_large() {
    let fixture = Fixture::new(&[]);
    let mut random = fastrand::Rng::with_seed(5);
    let noise = |width, height, random: &mut fastrand::Rng| {
        image::RgbImage::from_fn(width, height, |_, _| [random.u8(..); 3].into())
    };
    noise(20, 10, &mut random).save(fixture.path("small.png")).unwrap();
    noise(6272, 220, &mut random).save(fixture.path("large.bmp")).unwrap();
    fixture.write("cut.png", &std::fs::read(fixture.path("small.png")).unwrap()[..100]);
    let mut server = fixture.serve();
    let mut picture = |path: &str| {
        let reply = server.call("read_file", json!({ "path": path }));
        assert_eq!(reply.result["content"][1]["mimeType"], "image/png", "{}", reply.text);
        (reply.text, BASE64_STANDARD.decode(reply.result["content"][1]["data"].as_str().unwrap()).unwrap())
    };
    assert_eq!(picture("small.png").1, std::fs::read(fixture.path("small.png")).unwrap());
    let (text, bytes) = picture("large.bmp");
    assert_eq!(text, "[BMP image, 6272x220, 4.1 MB; shown at 1568x55.]");
    assert_eq!(image::load_from_memory(&bytes).unwrap().width(), 1568);
    assert_contains(&server.error("read_file", json!({ "path": "cut.png" })), "the image cannot be read");
}
