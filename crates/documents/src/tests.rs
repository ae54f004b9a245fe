//! The binary formats, whose containers the tests of the program cannot write, and damage to any format.

use std::io::{Cursor, Write};

use crate::{Error, Kind, Request, extract};

fn container(streams: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut file = cfb::CompoundFile::create_with_version(cfb::Version::V3, Cursor::new(Vec::new())).unwrap();
    for (name, content) in streams {
        file.create_stream(name).unwrap().write_all(content).unwrap();
    }
    file.into_inner().into_inner()
}

fn texts(file: Vec<u8>, named: Kind) -> Result<Vec<String>, Error> {
    Ok(extract(file, named, &Request::default())?.parts.into_iter().map(|part| part.text).collect())
}

fn words(values: &[u32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

fn word_streams(flags: u8) -> Vec<(&'static str, Vec<u8>)> {
    let mut main = vec![0; 0x200];
    (main[2], main[0x0B]) = (0xC1, flags);
    // The second piece is stored first, two bytes a character.
    main.extend("Да\r".encode_utf16().flat_map(u16::to_le_bytes));
    main.extend(b"See \x13LINK\x14caf\xE9\x15\r");
    let piece = |place| [&[0, 0][..], &words(&[place]), &[0, 0]].concat();
    let table = [vec![2], words(&[28, 0, 16, 19]), piece(0x4000_0000 | (0x206 * 2)), piece(0x200)].concat();
    vec![("WordDocument", main), ("0Table", table)]
}

fn slide_streams() -> Vec<(&'static str, Vec<u8>)> {
    let record =
        |flags: u32, kind: u32, body: &[u8]| [&words(&[flags | kind << 16, body.len() as u32])[..], body].concat();
    let text = |role, text: &str| [record(0, 0x0F9F, &words(&[role])), record(0, 0x0FA8, text.as_bytes())].concat();
    let list = [record(0, 0x03F3, &words(&[2, 0, 0, 256, 0])), text(0, "Plan")].concat();
    let document = record(0xF, 0x03E8, &record(0xF, 0x0FF0, &list));
    let objects = [document.clone(), record(0xF, 0x03EE, &text(4, "In a box"))].concat();
    let directory = record(0, 0x1772, &words(&[2 << 20 | 1, 0, document.len() as u32]));
    let edit = record(0, 0x0FF5, &words(&[0, 0, 0, objects.len() as u32, 1]));
    let user = record(0, 0x0FF6, &words(&[20, 0, (objects.len() + directory.len()) as u32]));
    vec![("Current User", user), ("PowerPoint Document", [objects, directory, edit].concat())]
}

#[test]
fn word_97_text_is_put_together_from_its_pieces() {
    assert_eq!(texts(container(&word_streams(0)), Kind::Doc).unwrap(), ["See café\n\nДа\n"]);
}

#[test]
fn powerpoint_97_slides_have_their_titles_and_boxes() {
    assert_eq!(texts(container(&slide_streams()), Kind::Ppt).unwrap(), ["# Plan\n\nIn a box\n"]);
}

#[test]
fn excel_97_numbers_have_their_formats() {
    let record = |kind: u32, body: &[u8]| [&words(&[kind | (body.len() as u32) << 16])[..], body].concat();
    let (start, end) = (|part: u32| record(0x0809, &words(&[0x0600 | part << 16, 0, 0, 0])), record(0x0A, &[]));
    let percent_style = record(0xE0, &words(&[9 << 16, 0, 0, 0, 0]));
    let globals = |sheet_at| {
        let entry = record(0x85, &[&words(&[sheet_at])[..], &[0, 0, 1, 0, b'S']].concat());
        [start(5), percent_style.clone(), entry, end.clone()].concat()
    };
    let number = record(0x0203, &[&[0; 6][..], &0.25_f64.to_le_bytes()].concat());
    let workbook = [globals(globals(0).len() as u32), start(0x10), number, end.clone()].concat();
    assert_eq!(texts(container(&[("Workbook", workbook)]), Kind::Xls).unwrap(), ["25%\n"]);
}

#[test]
fn a_binary_workbook_has_its_formats_and_hidden_sheets() {
    let record = |kind: u16, body: &[u8]| {
        let kind = if kind < 0x80 { vec![kind as u8] } else { vec![kind as u8 | 0x80, (kind >> 7) as u8] };
        [&kind[..], &[body.len() as u8], body].concat()
    };
    let string = |text: &str| [words(&[text.len() as u32]), text.bytes().flat_map(|byte| [byte, 0]).collect()].concat();
    let link = |id: &str, target: &str| format!(r#"<Relationship Id="{id}" Type="x/{id}" Target="{target}"/>"#);
    let entry = |hidden, name| record(0x9C, &[words(&[hidden, 1]), string("worksheet"), string(name)].concat());
    let style = |format: u32| record(0x2F, &words(&[format << 16, 0, 0, 0]));
    let styles = [
        record(0x267, &words(&[1])),
        record(0x2C, &[&[164, 0][..], &string("\"$\"0.00")].concat()),
        style(0),
        record(0x269, &words(&[3])),
        [9, 164, 14].map(style).concat(),
    ];
    let number =
        |(style, value): (u32, f64)| record(0x05, &[&words(&[style, style])[..], &value.to_le_bytes()].concat());
    let sheet = [
        record(0x94, &words(&[0, 0, 0, 2])),
        record(0x91, &[]),
        record(0x00, &words(&[0])),
        [(0, 0.25), (1, 7.5), (2, 45360.0)].map(number).concat(),
        record(0x92, &[]),
    ];
    let links = link("styles", "styles.bin") + &link("worksheet", "worksheets/1.bin");
    let mut file = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in [
        ("_rels/.rels", link("officeDocument", "xl/workbook.bin").into_bytes()),
        ("xl/_rels/workbook.bin.rels", format!("<Relationships>{links}</Relationships>").into_bytes()),
        ("xl/workbook.bin", [entry(0, "Shown"), entry(1, "Spare"), record(0x90, &[]), record(0x84, &[])].concat()),
        ("xl/styles.bin", styles.concat()),
        ("xl/worksheets/1.bin", sheet.concat()),
    ] {
        file.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        file.write_all(&content).unwrap();
    }
    let sheets = extract(file.finish().unwrap().into_inner(), Kind::Xlsb, &Request::default()).unwrap().parts;
    let seen: Vec<_> = sheets.iter().map(|sheet| (sheet.name.as_deref(), sheet.hidden, &*sheet.text)).collect();
    let row = "25%\t$7.50\t2024-03-09\n";
    assert_eq!(seen, [(Some("Shown"), false, row), (Some("Spare"), true, row)]);
}

#[test]
fn a_tar_archive_lists_its_files_whether_packed_or_cut_off() {
    let long_name = format!("{}/é.txt", "folder".repeat(30));
    let mut builder = tar::Builder::new(Vec::new());
    for (name, size) in [("src/", 0), ("src/a\nb.txt", 5), (&long_name, 4000)] {
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(if size == 0 { tar::EntryType::Directory } else { tar::EntryType::Regular });
        header.set_size(size as u64);
        builder.append_data(&mut header, name, &vec![b'x'; size][..]).unwrap();
    }
    let archive = builder.into_inner().unwrap();
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(&archive).unwrap();
    let listing = format!("5\tsrc/a b.txt\n4000\t{long_name}\n");
    for file in [archive.clone(), packer.finish().unwrap()] {
        assert_eq!(texts(file, Kind::Tar).unwrap(), [&*listing]);
    }
    let cut = extract(archive[..archive.len() - 3000].to_vec(), Kind::Tar, &Request::default()).unwrap();
    assert_eq!((cut.part_count, cut.warning.is_some_and(|warning| warning.contains("cut off"))), (2, true));
    assert_eq!(texts(vec![b'x'; 600], Kind::Tar), Err(Error::Misnamed("no tar archive".into())));
}

#[test]
fn a_password_is_named_as_the_cause() {
    assert_eq!(texts(container(&word_streams(1)), Kind::Doc), Err(Error::Encrypted));
    assert_eq!(texts(container(&[("EncryptedPackage", vec![1; 9])]), Kind::Xlsx), Err(Error::Encrypted));
}

#[test]
fn damage_never_makes_a_reader_panic() {
    let mut random = fastrand::Rng::with_seed(6);
    let mut damage = |bytes: &mut Vec<u8>| {
        for _ in 0..3 {
            let place = random.usize(..bytes.len());
            bytes[place] = if random.bool() { random.u8(..) } else { bytes[random.usize(..bytes.len())] };
        }
        bytes.truncate(random.usize(1..bytes.len() * 3));
    };
    let samples = [
        (
            Kind::Rtf,
            r"{\rtf1{\fonttbl{\f1\fcharset128 x;}}\f1\'82\'a0\u-10179?\u-8694?{\footnote a}\bin2 ab\intbl a\cell\row}",
        ),
        (Kind::Delimited, "sep=;\nTitle\na;\"b\nc\";é\n1,5;9 Mar 2024 10:30;\n"),
        (Kind::Html, "<h1>a &eacute; &#x41;</h1><ol start=9><li>b<li><a href='http://x'>c</a></ol><table><tr><td>d"),
    ];
    for _ in 0..300 {
        for (kind, mut streams) in [(Kind::Doc, word_streams(0)), (Kind::Ppt, slide_streams())] {
            damage(&mut streams[1].1);
            let _ = texts(container(&streams), kind);
        }
        for (kind, sample) in samples {
            let mut bytes = sample.as_bytes().to_vec();
            damage(&mut bytes);
            let _ = texts(bytes, kind);
        }
    }
}
