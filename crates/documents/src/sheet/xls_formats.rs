//! The number format of each cell in an Excel 97 file ([MS-XLS]). The library reads the values, but not these.

use std::borrow::Cow;

use foldhash::HashMap;

use crate::binary_office::{u16_at, u32_at};

const FORMULA: u16 = 0x0006;
const END_OF_SHEET: u16 = 0x000A;
const DATE_1904: u16 = 0x0022;
const SHEET_ENTRY: u16 = 0x0085;
const RUN_OF_NUMBERS: u16 = 0x00BD;
const STYLE: u16 = 0x00E0;
const NUMBER: u16 = 0x0203;
const SHORT_NUMBER: u16 = 0x027E;
const FORMAT: u16 = 0x041E;
const EXCEL_97: u16 = 0x0600;

#[derive(Default)]
pub struct Formats {
    /// For each style, the id and the code of its number format.
    pub styles: Vec<(u32, String)>,
    /// For each sheet, the style of each number by its row and column.
    pub cells: Vec<HashMap<(u32, u32), usize>>,
    pub counts_from_1904: bool,
}

impl Formats {
    /// `codes` holds the formats that the workbook defines. The others are built in.
    pub fn push_style(&mut self, id: u32, codes: &HashMap<u32, Cow<str>>) {
        let code = codes.get(&id).map(AsRef::as_ref).or_else(|| ssfmt::format_code_from_id(id));
        self.styles.push((id, code.unwrap_or_default().to_owned()));
    }
}

/// The kind and content of each record, up to the end of the sheet or of the workbook's own part.
fn records(mut bytes: &[u8]) -> impl Iterator<Item = (u16, &[u8])> {
    std::iter::from_fn(move || {
        let kind = u16_at(bytes, 0).filter(|kind| *kind != END_OF_SHEET)?;
        let (body, rest) = bytes.get(4..)?.split_at_checked(u16_at(bytes, 2)?.into())?;
        bytes = rest;
        Some((kind, body))
    })
}

pub fn read(workbook: &[u8]) -> Option<Formats> {
    u16_at(workbook, 4).filter(|version| *version == EXCEL_97)?;
    let (mut formats, mut codes) = (Formats::default(), HashMap::default());
    for (kind, body) in records(workbook) {
        match kind {
            FORMAT => {
                let code = match body.get(4..)?.split_first()? {
                    (flags, narrow) if flags & 1 == 0 => encoding_rs::mem::decode_latin1(narrow),
                    (_, wide) => encoding_rs::UTF_16LE.decode_without_bom_handling(wide).0,
                };
                codes.insert(u32::from(u16_at(body, 0)?), code);
            }
            STYLE => formats.push_style(u16_at(body, 2)?.into(), &codes),
            DATE_1904 => formats.counts_from_1904 = u16_at(body, 0)? == 1,
            SHEET_ENTRY => formats.cells.push(styles_of_cells(workbook.get(u32_at(body, 0)?..)?)?),
            _ => {}
        }
    }
    Some(formats)
}

fn styles_of_cells(sheet: &[u8]) -> Option<HashMap<(u32, u32), usize>> {
    let mut styles = HashMap::default();
    for (kind, body) in records(sheet) {
        let count = match kind {
            FORMULA | NUMBER | SHORT_NUMBER => 1,
            RUN_OF_NUMBERS => body.len().saturating_sub(6) / 6,
            _ => continue,
        };
        let (row, column) = (u32::from(u16_at(body, 0)?), u32::from(u16_at(body, 2)?));
        for index in 0..count {
            styles.insert((row, column + index as u32), u16_at(body, 4 + 6 * index)?.into());
        }
    }
    Some(styles)
}
