//! Each format as `read_file` shows it.

use super::samples::{self, docx, open_document, page, paragraph, pdf, pptx, xlsx, zip};
use super::{folder_of, output_for};
use crate::support::assert_contains;
use serde_json::json;

#[track_caller]
fn read(name: &str, content: impl Into<Vec<u8>>) -> String {
    output_for("read-file", name, content)
}

#[test]
fn a_pdf_has_marked_pages_and_whole_paragraphs() {
    let heading = "BT /F 18 Tf 50 780 Td (Lease) Tj ET ";
    let wrapped = page("The tenant shall give notice of any termi-\nnation in writing, at least three months\nahead.");
    assert_eq!(
        read("lease.PDF", pdf(&[heading.to_owned() + &wrapped, String::new(), page("--- page 9 ---")])),
        "--- page 1 ---\n## Lease\n\nThe tenant shall give notice of any termination in writing, at least three months \
         ahead.\n--- page 2 ---\n[No text.]\n--- page 3 ---\n\\--- page 9 ---\n"
    );
}

#[test]
fn a_scanned_page_is_named_and_comes_as_its_picture() {
    let fixture =
        folder_of(&[("scan.pdf", pdf(&[&page("Cover"), samples::SCAN, samples::SCAN, samples::SCAN, samples::SCAN]))]);
    let reply = fixture.serve().call("read_file", json!({ "path": "scan.pdf" }));
    assert_contains(&reply.text, "--- page 2 ---\n[This page is a scan, with no text layer; its picture is attached.]");
    assert_contains(&reply.text, "Continue with pages=5.");
    assert_eq!(reply.result["content"].as_array().unwrap().len(), 4);
    let encoded = reply.result["content"][1]["data"].as_str().unwrap();
    let jpeg = base64::Engine::decode(&base64::engine::general_purpose::STANDARD, encoded).unwrap();
    let picture = image::load_from_memory(&jpeg).unwrap().to_luma8();
    assert_eq!(picture.dimensions(), (32, 16));
    assert!(picture[(4, 8)].0[0] < 30 && picture[(28, 8)].0[0] > 225);
}

#[test]
fn word_keeps_numbers_notes_comments_and_tables() {
    let run = |text: &str| format!("<w:r><w:t>{text}</w:t></w:r>");
    let cell = |text: &str| format!("<w:tc>{}</w:tc>", paragraph("", text));
    let body = [
        paragraph("Heading", "Terms"),
        paragraph("Clause", "Pay on time."),
        paragraph("Clause", "R&amp;D is free."),
        format!(r#"<w:p>{}<w:del>{}</w:del><w:ins>{}</w:ins>"#, run("The fee is "), run("9"), run("12")),
        r#"<w:r><w:footnoteReference w:id="2"/><w:commentReference w:id="0"/></w:r></w:p>"#.into(),
        format!(r#"<w:p><w:hyperlink r:id="r5">{}</w:hyperlink></w:p>"#, run("Details")),
        format!(
            "<w:tbl><w:tr>{}{}</w:tr><w:tr>{}{}</w:tr></w:tbl>",
            cell("Item"),
            cell("Cost"),
            cell("a|b"),
            cell("3")
        ),
        paragraph("", "# not a heading"),
    ];
    assert_eq!(
        read("terms.docx", docx(&body.concat())),
        "# Terms\n\n(iii) Pay on time.\n(iv) R&D is free.\n\nThe fee is 12[^2]\n\nComment by Legal: Too low?\n\n\
         [Details](https://example.com/a)\n\n|Item|Cost|\n|-|-|\n|a\\|b|3|\n\n\\# not a heading\n\n[^2]: Net of tax.\n"
    );
}

#[test]
fn slides_come_in_order_with_their_notes() {
    assert_eq!(
        read("deck.pptx", pptx(&[("Plan", "Grow", "Smile"), ("Risks", "Rain", "")])),
        "--- slide 1 ---\n# Plan\n\n- Grow\n\nNotes: Smile\n--- slide 2 ---\n# Risks\n\n- Rain\n"
    );
}

#[test]
fn a_sheet_shows_what_a_person_sees_at_its_addresses() {
    let cells = "Due,,Share,Sum\n\n45360@date,,0.25@percent,1234.5@money\n0.30000000000000004,,a|b,=SUM(D3:D3)";
    assert_eq!(
        read("book.xlsx", xlsx(&[("Q1", cells), ("Spare", "")])),
        "--- sheet 1: Q1 ---\n|row|A|C|D|\n|-|-|-|-|\n|1|Due|Share|Sum|\n|3|2024-03-09|25%|$1,234.50|\n\
         |4|0.3|a\\|b|=SUM(D3:D3)|\n--- sheet 2: Spare ---\n[No cells.]\n"
    );
}

#[test]
fn open_document_text_slides_and_sheets_are_read() {
    let text = r#"<text:h text:outline-level="2">Aims</text:h><text:list><text:list-item><text:p>B<text:span>e</text:span><text:s/>brief</text:p></text:list-item></text:list>"#;
    assert_eq!(read("a.odt", open_document("text", text)), "## Aims\n\n- Be brief\n");
    let slide = r#"<draw:page><draw:frame presentation:class="title"><text:p>Hi</text:p></draw:frame><presentation:notes><text:p>Wave</text:p></presentation:notes></draw:page>"#;
    assert_eq!(read("a.odp", open_document("presentation", slide)), "--- slide 1 ---\n# Hi\n\nNotes: Wave\n");
    let sheet = r#"<table:table table:name="S"><table:table-row table:number-rows-repeated="2"><table:table-cell/></table:table-row>
        <table:table-row><table:table-cell table:number-columns-repeated="27"/><table:table-cell office:value="0.5"><text:p>50 %</text:p></table:table-cell></table:table-row>
        <table:table-row table:number-rows-repeated="1048000"><table:table-cell table:number-columns-repeated="16384"/></table:table-row></table:table>"#;
    assert_eq!(read("a.ods", open_document("spreadsheet", sheet)), "--- sheet 1: S ---\n|row|AB|\n|-|-|\n|3|50 %|\n");
}

#[test]
fn hidden_open_document_sheets_and_slides_are_read_and_marked() {
    let slides = r#"<draw:page draw:style-name="skipped"><text:p>Old</text:p></draw:page><draw:page><text:p>New</text:p></draw:page>"#;
    assert_eq!(
        read("a.odp", open_document("presentation", slides)),
        "--- slide 1 (hidden) ---\nOld\n--- slide 2 ---\nNew\n"
    );
    let sheets = r#"<table:table table:name="A"/><table:table table:name="B" table:style-name="spare"/>"#;
    assert_eq!(
        read("a.ods", open_document("spreadsheet", sheets)),
        "--- sheet 1: A ---\n[No cells.]\n--- sheet 2: B (hidden) ---\n[No cells.]\n"
    );
}

#[test]
fn text_boxes_are_read_with_their_sheet_and_are_no_data_of_its_table() {
    let shape =
        |text: &str| format!("<xdr:sp><xdr:txBody><a:p><a:r><a:t>{text}</a:t></a:r></a:p></xdr:txBody></xdr:sp>");
    let anchors = format!(
        "<xdr:twoCellAnchor><xdr:from><xdr:col>3</xdr:col><xdr:row>0</xdr:row></xdr:from>{}</xdr:twoCellAnchor>\
         <xdr:absoluteAnchor>{}</xdr:absoluteAnchor>",
        shape("Draft"),
        shape("Net of tax")
    );
    let frame = |text: &str| format!("<draw:frame><draw:text-box><text:p>{text}</text:p></draw:text-box></draw:frame>");
    let cell = |text: &str| format!("<table:table-cell><text:p>{text}</text:p></table:table-cell>");
    let header =
        format!("{}<table:table-cell>{}</table:table-cell>", ["Item", "Cost", ""].map(cell).concat(), frame("Draft"));
    let table = format!(
        r#"<table:table table:name="S"><table:shapes>{}</table:shapes><table:table-row>{header}</table:table-row>
        <table:table-row>{}</table:table-row></table:table>"#,
        frame("Net of tax"),
        ["Tea", "3"].map(cell).concat()
    );
    let excel = samples::xlsx_with_drawing(&[("S", "Item,Cost\nTea,3")], &anchors);
    for (name, file) in [("a.xlsx", excel), ("a.ods", open_document("spreadsheet", &table))] {
        assert_contains(
            &read(name, file.clone()),
            "|1|Item|Cost|[Text box: Draft]|\n|2|Tea|3|\n|3|[Text box: Net of tax]|\n",
        );
        let summary = output_for("summarize-document", name, file);
        assert!(summary.ends_with("1 row, 2 columns\n|Item (text)|Cost (number)|\n|-|-|\n|Tea|3|\n"), "{summary}");
    }
}

#[test]
fn rtf_is_read_in_its_code_pages() {
    let rtf = r"{\rtf1\ansi\ansicpg1252{\fonttbl{\f0 Arial;}{\f1\fcharset204 Arial;}}{\*\generator x;}\pard\outlinelevel0 Caf\'e9\par
        \pard {\f1 \'c4\'e0} \u8364?5 sp{\b li}t\par\intbl a\cell b\cell\row\pard}";
    assert_eq!(read("a.rtf", rtf), "# Café\n\nДа €5 split\n\n|a|b|\n|-|-|\n");
}

#[test]
fn a_book_follows_its_spine() {
    let index = r#"<package><item id="a" href="a%20.xhtml"/><item id="b" href="b.xhtml"/><itemref idref="b"/><itemref idref="a"/></package>"#;
    let book = zip(&[
        ("mimetype", "application/epub+zip"),
        ("META-INF/container.xml", r#"<container><rootfile full-path="text/index.opf"/></container>"#),
        ("text/index.opf", index),
        ("text/a .xhtml", "<html><body><ol><li>caf&eacute;</li></ol><pre>```\n x</pre></body></html>"),
        (
            "text/b.xhtml",
            "<html><head><title>T</title></head><body><h1>One</h1><p>It\n  be<i>gins</i>.</p></body></html>",
        ),
    ]);
    assert_eq!(
        read("a.epub", book),
        "--- chapter 1 ---\n# One\n\nIt begins.\n--- chapter 2 ---\n1. café\n\n````\n```\n x\n````\n"
    );
}

#[test]
fn a_notebook_has_its_outputs_and_no_base64() {
    let outputs = json!([{ "text": ["10%\r", "\u{1b}[32mdone\u{1b}[0m\n"] }, { "data": { "image/png": "QUJD", "text/plain": "<Figure>" } }]);
    let cells = json!([
        { "cell_type": "markdown", "source": ["# Run\n", "![](data:image/png;base64,QUJD)"] },
        { "cell_type": "code", "source": "plot()", "outputs": outputs },
    ]);
    assert_eq!(
        read("a.ipynb", json!({ "cells": cells, "metadata": { "language_info": { "name": "python" } } }).to_string()),
        "--- cell 1 ---\n# Run\n![](data:image/png;base64,…)\n--- cell 2 ---\n```python\nplot()\n```\n\n\
         ```output\ndone\n```\n\n```output\n<Figure>\n[image/png left out]\n```\n"
    );
}

#[test]
fn text_formats_are_read_as_they_are() {
    for (name, content) in [("a.csv", "a;b\n1;\"2\"\n"), ("a.html", "<p>Hi &amp; bye</p>\n")] {
        assert_eq!(read(name, content), content);
    }
}

#[test]
fn an_equation_keeps_its_brackets_and_operators() {
    let run = |text: &str| format!("<m:r><m:t>{text}</m:t></m:r>");
    let of = |name: &str, content: String| format!("<m:{name}>{content}</m:{name}>");
    let power = of("sSup", of("e", of("d", of("e", run("1+x")))) + &of("sup", run("n")));
    let half = of("f", of("num", run("k+1")) + &of("den", run("2")));
    let sign = of("naryPr", r#"<m:chr m:val="∑"/>"#.into());
    let sum = of("nary", sign + &of("sub", run("k=0")) + &of("sup", run("n")) + &of("e", half));
    let integral = of("nary", of("e", run("xdx")));
    let body = format!("<w:p>{}</w:p>", of("oMath", [power, run("="), sum, run("-"), integral].concat()));
    assert_eq!(read("a.docx", docx(&body)), "(1+x)^n=∑_(k=0)^n ((k+1)/2)-∫ xdx\n");
    let cube_root = of("rad", of("deg", run("3")) + &of("e", run("5")));
    let square = of("sSup", of("e", run("2x")) + &of("sup", run("2")));
    let body = format!("<w:p>{}</w:p>", of("oMath", [run("a mod "), run("2"), cube_root, run("-"), square].concat()));
    assert_eq!(read("a.docx", docx(&body)), "a mod 2 root(3, 5)-2x^2\n");
    let between_runs = format!("</a:t></a:r><a14:m>{}</a14:m><a:r><a:t>", of("oMath", of("rad", of("e", run("a+b")))));
    assert_contains(&read("a.pptx", pptx(&[("Roots", &between_runs, "")])), "√(a+b)");
}
