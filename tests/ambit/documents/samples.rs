//! Writes small documents of each format.

/// A zip file whose entries are stored as they are.
pub fn zip(entries: &[(&str, &str)]) -> Vec<u8> {
    let (mut file, mut directory) = (Vec::new(), Vec::new());
    for (name, content) in entries {
        let step = |sum: u32, _| (sum >> 1) ^ (0xEDB8_8320 * (sum & 1));
        let checksum = !content.bytes().fold(!0, |sum, byte| (0..8).fold(sum ^ u32::from(byte), step));
        let size = (content.len() as u32).to_le_bytes();
        let sizes = [&checksum.to_le_bytes()[..], &size, &size, &(name.len() as u32).to_le_bytes()].concat();
        let fields = [&[20, 0, 0, 0, 0, 0, 0, 0, 0x21, 0][..], &sizes].concat();
        let offset = (file.len() as u32).to_le_bytes();
        directory.extend([&b"PK\x01\x02\x14\0"[..], &fields, &[0; 10], &offset, name.as_bytes()].concat());
        file.extend([&b"PK\x03\x04"[..], &fields, name.as_bytes(), content.as_bytes()].concat());
    }
    let count = (entries.len() as u16).to_le_bytes();
    let place = [(directory.len() as u32).to_le_bytes(), (file.len() as u32).to_le_bytes()].concat();
    [&file[..], &directory, b"PK\x05\x06\0\0\0\0", &count, &count, &place, &[0, 0]].concat()
}

/// Each is a kind and a target. Their ids are `r1`, `r2` and so on.
fn relationships(links: &[(&str, &str)]) -> String {
    let link = |((kind, target), id): (&(&str, &str), u32)| {
        let mode = if target.contains("://") { r#" TargetMode="External""# } else { "" };
        let kind = format!("http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}");
        format!(r#"<Relationship Id="r{id}" Type="{kind}" Target="{target}"{mode}/>"#)
    };
    format!("<Relationships>{}</Relationships>", links.iter().zip(1..).map(link).collect::<String>())
}

fn office(main: &str, parts: &[(String, String)]) -> Vec<u8> {
    let root = relationships(&[("officeDocument", main)]);
    let parts = parts.iter().map(|(name, content)| (name.as_str(), content.as_str()));
    zip(&[("_rels/.rels", root.as_str())].into_iter().chain(parts).collect::<Vec<_>>())
}

/// A Word paragraph. Its style may be `Heading`, `Clause` (numbered) or empty.
pub fn paragraph(style: &str, text: &str) -> String {
    format!(r#"<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>"#)
}

/// The body may refer to footnote 2, comment 0 and the link `r5`.
pub fn docx(body: &str) -> Vec<u8> {
    let styles = r#"<w:styles><w:style w:styleId="Heading"><w:name w:val="heading 1"/></w:style>
        <w:style w:styleId="Clause"><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr></w:style></w:styles>"#;
    let numbering = r#"<w:numbering><w:abstractNum w:abstractNumId="0"><w:lvl w:ilvl="0"><w:start w:val="3"/>
        <w:numFmt w:val="lowerRoman"/><w:lvlText w:val="(%1)"/></w:lvl></w:abstractNum>
        <w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num></w:numbering>"#;
    let kinds = [("styles", "s.xml"), ("numbering", "n.xml"), ("footnotes", "f.xml"), ("comments", "c.xml")];
    let mut parts = vec![
        ("word/document.xml", format!("<w:document><w:body>{body}</w:body></w:document>")),
        (
            "word/_rels/document.xml.rels",
            relationships(&[&kinds[..], &[("hyperlink", "https://example.com/a")]].concat()),
        ),
        ("word/s.xml", styles.into()),
        ("word/n.xml", numbering.into()),
    ];
    if body.contains("footnoteReference") {
        parts.push(("word/f.xml", format!(r#"<w:footnote w:id="2">{}</w:footnote>"#, paragraph("", "Net of tax."))));
        parts.push((
            "word/c.xml",
            format!(r#"<w:comment w:id="0" w:author="Legal">{}</w:comment>"#, paragraph("", "Too low?")),
        ));
    }
    office("word/document.xml", &parts.into_iter().map(|(name, content)| (name.into(), content)).collect::<Vec<_>>())
}

/// Each slide is a title, a bullet and a note. The parts are named against their order.
pub fn pptx(slides: &[(&str, &str, &str)]) -> Vec<u8> {
    let shape = |role: &str, text: &str| {
        format!(r#"<p:sp><p:nvSpPr><p:ph type="{role}"/></p:nvSpPr><a:p><a:r><a:t>{text}</a:t></a:r></a:p></p:sp>"#)
    };
    let names: Vec<String> = (1..=slides.len()).rev().map(|number| format!("slide{number}.xml")).collect();
    let list: String = (1..=slides.len()).map(|id| format!(r#"<p:sldId id="{}" r:id="r{id}"/>"#, 255 + id)).collect();
    let links: Vec<_> = names.iter().map(|name| ("slide", name.as_str())).collect();
    let mut parts = vec![
        ("ppt/presentation.xml".into(), format!("<p:presentation><p:sldIdLst>{list}</p:sldIdLst></p:presentation>")),
        ("ppt/_rels/presentation.xml.rels".into(), relationships(&links)),
    ];
    for ((title, bullet, note), name) in slides.iter().zip(&names) {
        parts.push((
            format!("ppt/{name}"),
            format!("<p:sld>{}{}</p:sld>", shape("body", bullet), shape("title", title)),
        ));
        parts.push((format!("ppt/_rels/{name}.rels"), relationships(&[("notesSlide", &format!("../notes/{name}"))])));
        parts.push((
            format!("notes/{name}"),
            format!("<p:notes>{}{}</p:notes>", shape("body", note), shape("sldNum", "9")),
        ));
    }
    office("ppt/presentation.xml", &parts)
}

/// Each sheet is a name and lines of cells between commas. A number may end in `@date`, `@percent` or `@money`.
pub fn xlsx(sheets: &[(&str, &str)]) -> Vec<u8> {
    xlsx_with_drawing(sheets, "")
}

/// The drawing's anchors lie over the first sheet.
pub fn xlsx_with_drawing(sheets: &[(&str, &str)], anchors: &str) -> Vec<u8> {
    let cell = |address: String, text: &str| {
        let (value, format) = text.split_once('@').unwrap_or((text, ""));
        let style = ["", "date", "percent", "money"].iter().position(|known| *known == format).unwrap();
        match text.strip_prefix('=') {
            _ if text.is_empty() => String::new(),
            Some(formula) => format!(r#"<c r="{address}"><f>{formula}</f></c>"#),
            None if value.parse::<f64>().is_ok() => format!(r#"<c r="{address}" s="{style}"><v>{value}</v></c>"#),
            None => format!(r#"<c r="{address}" t="inlineStr"><is><t>{text}</t></is></c>"#),
        }
    };
    let row = |(line, number): (&str, u32)| {
        let cells: String =
            line.split(',').zip('A'..).map(|(text, column)| cell(format!("{column}{number}"), text)).collect();
        format!(r#"<row r="{number}">{cells}</row>"#)
    };
    let styles = r##"<styleSheet><numFmts><numFmt numFmtId="164" formatCode="&quot;$&quot;#,##0.00"/></numFmts>
        <cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="9"/><xf numFmtId="164"/></cellXfs></styleSheet>"##;
    let names: Vec<String> = (1..=sheets.len()).map(|number| format!("worksheets/sheet{number}.xml")).collect();
    let entry =
        |((name, _), id): (&(&str, &str), u32)| format!(r#"<sheet name="{name}" sheetId="{id}" r:id="r{id}"/>"#);
    let list: String = sheets.iter().zip(1..).map(entry).collect();
    let links: Vec<_> =
        names.iter().map(|name| ("worksheet", name.as_str())).chain([("styles", "styles.xml")]).collect();
    let mut parts = vec![
        ("xl/workbook.xml".into(), format!("<workbook><sheets>{list}</sheets></workbook>")),
        ("xl/_rels/workbook.xml.rels".into(), relationships(&links)),
        ("xl/styles.xml".into(), styles.into()),
        ("xl/worksheets/_rels/sheet1.xml.rels".into(), relationships(&[("drawing", "../drawing.xml")])),
        ("xl/drawing.xml".into(), format!("<xdr:wsDr>{anchors}</xdr:wsDr>")),
    ];
    for ((_, lines), name) in sheets.iter().zip(&names) {
        let rows: String = lines.lines().zip(1..).map(row).collect();
        parts.push((format!("xl/{name}"), format!("<worksheet><sheetData>{rows}</sheetData></worksheet>")));
    }
    office("xl/workbook.xml", &parts)
}

/// `kind` is `text`, `presentation` or `spreadsheet`. The style `spare` hides a sheet, and `skipped` a slide.
pub fn open_document(kind: &str, body: &str) -> Vec<u8> {
    let styles = r#"<office:automatic-styles>
        <style:style style:name="spare"><style:table-properties table:display="false"/></style:style>
        <style:style style:name="skipped"><style:drawing-page-properties presentation:visibility="hidden"/></style:style>
        </office:automatic-styles>"#;
    let content =
        format!("<office:document-content>{styles}<office:body>{body}</office:body></office:document-content>");
    zip(&[("mimetype", &format!("application/vnd.oasis.opendocument.{kind}")), ("content.xml", &content)])
}

/// Drawing commands that show each line below the last, in 10-point Helvetica.
pub fn lines_at(x: u32, y: u32, lines: &[&str]) -> String {
    let shown: String = lines.iter().map(|line| format!("({line}) Tj T* ")).collect();
    format!("BT /F 10 Tf 12 TL {x} {y} Td {shown}ET\n")
}

pub fn page(text: &str) -> String {
    lines_at(50, 750, &text.lines().collect::<Vec<_>>())
}

/// Covers the page with a grey picture of 32 by 16 pixels, whose left half is black.
pub const SCAN: &str = "600 0 0 800 0 0 cm /Scan Do";

pub fn pdf(pages: &[impl AsRef<str>]) -> Vec<u8> {
    pdf_with(pages, "", "")
}

/// `filters` goes into the dictionary of each page's content, and `trailer` into the file's trailer.
pub fn pdf_with(pages: &[impl AsRef<str>], filters: &str, trailer: &str) -> Vec<u8> {
    let stream = |entries: &str, data: &str| format!("<<{entries}/Length {}>>\nstream\n{data}\nendstream", data.len());
    let kids: String = (0..pages.len()).map(|index| format!("{} 0 R ", 5 + 2 * index)).collect();
    let resources = "/Resources<</Font<</F 3 0 R>>/XObject<</Scan 4 0 R>>>>";
    let picture = "/Subtype/Image/Width 32/Height 16/ColorSpace/DeviceGray/BitsPerComponent 1/Filter/ASCIIHexDecode";
    let mut objects = vec![
        "<</Type/Catalog/Pages 2 0 R>>".to_owned(),
        format!("<</Type/Pages/Kids[{kids}]/Count {}/MediaBox[0 0 600 800]{resources}>>", pages.len()),
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>".to_owned(),
        stream(picture, &("0000FFFF".repeat(16) + ">")),
    ];
    for content in pages {
        objects.push(format!("<</Type/Page/Parent 2 0 R/Contents {} 0 R>>", objects.len() + 2));
        objects.push(stream(filters, content.as_ref()));
    }
    let (mut file, size) = ("%PDF-1.4\n".to_owned(), objects.len() + 1);
    let mut table = format!("xref\n0 {size}\n0000000000 65535 f \n");
    for (object, number) in objects.iter().zip(1..) {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    format!("{file}{table}trailer\n<</Size {size}/Root 1 0 R{trailer}>>\nstartxref\n{}\n%%EOF\n", file.len())
        .into_bytes()
}
