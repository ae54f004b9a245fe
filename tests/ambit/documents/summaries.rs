//! `summarize_document` and `summarize_all_documents`.

use super::samples::{SCAN, docx, page, paragraph, pdf, pptx, xlsx, zip};
use super::{folder_of, output_for};
use crate::support::{assert_contains, assert_lacks};
use serde_json::json;

/// Without the first line, which has the name and size.
#[track_caller]
fn summary(name: &str, content: impl Into<Vec<u8>>) -> String {
    output_for("summarize-document", name, content).split_once('\n').unwrap().1.trim_end().to_owned()
}

#[test]
fn a_document_has_a_title_an_outline_and_opening_text() {
    let deck = pptx(&[("Plan", "Grow fast", ""), ("Risks", "Rain", ""), ("Costs", "Low", "")]);
    assert_eq!(
        summary("a.pptx", deck.clone()),
        "Title: Plan\nOutline by slide:\n  2: Risks\n  3: Costs\nOpening: - Grow fast Risks - Rain Costs - Low"
    );
    let short =
        folder_of(&[("a.pptx", deck)]).serve().ok("summarize_document", json!({ "path": "a.pptx", "maxChars": 6 }));
    assert_contains(&short, ", 3 slides, 7 words\n");
    assert!(short.ends_with("Opening: - Grow…"), "{short}");
    assert_eq!(
        summary("a.pdf", pdf(&[&page("Hi"), SCAN, SCAN])),
        "Note: pages 2-3: a scan, with no text layer\nOpening: Hi"
    );
    assert_eq!(
        summary("a.md", "# Guide\n```\n# no\n```\nUse\n---\n## End\n"),
        "Title: Guide\nOutline by line:\n  5: Use\n  7: End\nOpening: no Use --- End"
    );
    let html = "<html><head><meta charset=utf-8><title>Shop</title><script>if (a<b) go()</script></head><h2>Hats</h2><p>Red<p>Blue";
    assert_eq!(summary("a.html", html), "Title: Shop\nOutline:\n  Hats\nOpening: Hats Red Blue");
}

#[test]
fn code_archives_and_images_are_described() {
    assert_contains(
        &summary("a.py", "class Cart:\n    def total(self):\n        pass\n"),
        "Outline by line:\n  1: class Cart\n    2: def total(self)",
    );
    assert_eq!(summary("a.zip", zip(&[("src/", ""), ("src/a.txt", "hello")])), "Entries:\n  src/a.txt 5 B");
    let mut png = std::io::Cursor::new(Vec::new());
    image::GrayImage::new(30, 20).write_to(&mut png, image::ImageFormat::Png).unwrap();
    assert_contains(&output_for("summarize-document", "a.png", png.into_inner()), "30x20");
    assert_contains(&output_for("summarize-document", "a.bin", [0, 1, 2]), "binary file, 3 B");
}

#[test]
fn a_table_as_people_save_it_has_the_summary_of_a_clean_one() {
    let clean = "Name,Paid,Sum\nZoë,2024-03-09,12.5\nAl,,7\nBo,2024-04-01,3\n";
    let expected = "3 rows, 3 columns\n|Name (text)|Paid (date)|Sum (number)|\n|-|-|-|\n|Zoë|2024-03-09|12.5|\n|Al||7|\n|Bo|2024-04-01|3|";
    let utf16 = format!("\u{FEFF}{}", clean.replace(',', "\t")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let same: [Vec<u8>; 7] = [
        clean.into(),
        format!("\u{FEFF}{}", clean.replace('\n', "\r\n")).into(),
        format!("sep=;\n{}", clean.replace(',', ";")).into(),
        clean.replace(',', ", ").replace('\n', "\n\n").into(),
        format!(",,,\n{},,,\n", clean.replace('\n', ",\n")).into(),
        clean.replace("Al", "\"Al\"").replace('\n', "\r").into(),
        utf16,
    ];
    for content in same {
        assert_eq!(summary("a.csv", content.clone()), expected, "{}", String::from_utf8_lossy(&content));
    }
    let titled = expected.replacen('\n', "\nAbove the table: Payments / Exported: today\n", 1);
    assert_eq!(summary("a.csv", format!("Payments\nExported:,today\n\n{clean}")), titled);
    let sheet = format!("Payments\nExported:,today\n\n{}", clean.replace("2024-03-09", "45360@date"));
    assert_eq!(summary("a.xlsx", xlsx(&[("S", &sheet)])), format!("Sheet S: {titled}"));
    assert!(summary("a.csv", format!("{clean}Total,,22.5\n")).starts_with("3 rows and a total, 3 columns\n"));
    assert_eq!(summary("a.csv", clean.replacen('\n', "\n,,EUR\n", 1)), expected.replace("Sum", "Sum EUR"));
    assert_eq!(summary("a.csv", clean.replacen('\n', "\n,-,EUR\n", 1)), expected.replace("Sum", "Sum EUR"));
    assert_eq!(
        summary("a.csv", format!("Who,,What\n{clean}")),
        titled.replace("Payments / Exported: today", "Who What")
    );
    let german = "Name;Paid;Sum\nZoë;09.03.2024;12,5\nAl;;7,0\nBo;01.04.2024;1.003,2\n";
    assert!(summary("a.csv", german).starts_with("3 rows, 3 columns\n|Name (text)|Paid (date)|Sum (number)|"));
    assert!(summary("a.csv", "a,1\nb,2\n").starts_with("2 rows, 2 columns, no header\n|A (text)|B (number)|"));
}

#[test]
fn every_row_of_a_long_table_is_counted_and_typed() {
    let rows: String =
        (0..3000).map(|row| format!("{row},{}\n", if row < 1500 { "1" } else { "2024-01-01" })).collect();
    assert!(
        summary("a.csv", format!("id,value\n{rows}")).starts_with("3000 rows, 2 columns\n|id (number)|value (mixed)|")
    );
}

#[test]
fn five_large_documents_share_six_kilobytes() {
    let text = "A sentence of the kind that fills a long report. ".repeat(3);
    let sections: String =
        (0..200).map(|number| paragraph("Heading", &format!("Section {number}")) + &paragraph("", &text)).collect();
    let table = format!("{}\n{}", ["Column name"; 20].join(","), ([&*text; 20].join(",") + "\n").repeat(9));
    let fixture = folder_of(&[
        ("a.pdf", pdf(&vec![page(&[&*text; 20].join("\n")); 5])),
        ("b.docx", docx(&sections)),
        ("c.xlsx", xlsx(&[("One", &table), ("Two", &table)])),
        ("d.pptx", pptx(&[("A slide's title", &*text, "Note"); 60])),
        ("sub/e.csv", table.into_bytes()),
        ("main.rs", b"fn main() {}".to_vec()),
    ]);
    let digest = fixture.serve().ok("summarize_all_documents", json!({}));
    assert!(digest.starts_with("5 documents in ., and 1 other file\n") && digest.len() <= 6000, "{digest}");
    assert!(digest.split("\n\n").skip(1).all(|entry| (300..1200).contains(&entry.len())), "{digest}");
    assert_lacks(&digest, "Continue");
}

#[test]
fn a_large_folder_is_summarised_in_turns() {
    let fixture = folder_of(&[]);
    (0..150).for_each(|number| fixture.write(format!("note{number:03}.txt"), "Some words. ".repeat(200)));
    let (mut client, mut offset, mut seen) = (fixture.serve(), Some("0".to_owned()), Vec::new());
    while let Some(start) = offset {
        let reply = client.ok("summarize_all_documents", json!({ "offset": start }));
        seen.extend(reply.lines().filter_map(|line| line.strip_prefix("note")?[..3].parse::<u32>().ok()));
        offset = reply.split_once("Continue with offset=").map(|(_, rest)| rest.trim_end_matches('.').to_owned());
    }
    assert_eq!(seen, (0..150).collect::<Vec<_>>());
}

#[test]
fn a_second_table_beside_the_first_does_not_move_its_header() {
    let rows = "a,b,c,,,,\n1,2,3,,,,\n4,5,6,,x,y,z\n7,8,9,,1,2,3\n1,1,1,,4,5,6\n2,2,2,,7,8,9\n";
    assert_contains(&summary("a.csv", rows), "|a (number)|b (number)|c (number)|");
    let titled = "Report,Sales,EUR\n2024,Jan,Feb,Mar,Apr\nNorth,1,2,3,4\nSouth,1,2,3,4\nEast,1,2,3,4\n";
    assert_contains(&summary("a.csv", titled), "|Jan (number)|");
}
