//! The number format of each cell in a binary workbook ([MS-XLSB]). The library reads the values, but not these.

use std::borrow::Cow;

use foldhash::HashMap;

use super::xls_formats::Formats;
use crate::binary_office::{u16_at, u32_at};
use crate::package::{Package, target_of};

const ROW: usize = 0x00;
const FIRST_CELL: usize = 0x01;
const LAST_CELL: usize = 0x0B;
/// A short cell leaves out its column, which is the next one.
const FIRST_SHORT_CELL: usize = 0x0C;
const LAST_SHORT_CELL: usize = 0x12;
const FORMAT: usize = 0x2C;
const STYLE: usize = 0x2F;
const PROPERTIES: usize = 0x99;
const SHEET_ENTRY: usize = 0x9C;
/// The styles before this record are named ones, to which no cell refers directly.
const START_OF_CELL_STYLES: usize = 0x269;

/// Seven bits a byte, lowest first.
fn take_number(bytes: &mut &[u8]) -> Option<usize> {
    let digits = bytes.split_off(..=bytes.iter().take(4).position(|byte| byte & 0x80 == 0)?)?;
    Some(digits.iter().rfold(0, |number, digit| number << 7 | usize::from(digit & 0x7F)))
}

fn records(mut bytes: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    std::iter::from_fn(move || {
        let (kind, length) = (take_number(&mut bytes)?, take_number(&mut bytes)?);
        Some((kind, bytes.split_off(..length)?))
    })
}

fn string_at(body: &[u8], offset: usize) -> Option<Cow<'_, str>> {
    let units = body.get(offset + 4..)?.get(..u32_at(body, offset)?.checked_mul(2)?)?;
    Some(encoding_rs::UTF_16LE.decode_without_bom_handling(units).0)
}

pub fn read(package: &mut Package) -> Option<Formats> {
    let main = package.main_part().ok()??;
    let links = package.relationships(&main).ok()?;
    let styles = package.bytes(&links.iter().find(|link| link.kind == "styles")?.target).ok()??;
    let (mut formats, mut codes, mut is_for_cells) = (Formats::default(), HashMap::default(), false);
    for (kind, body) in records(&styles) {
        match kind {
            FORMAT => drop(codes.insert(u32::from(u16_at(body, 0)?), string_at(body, 2)?)),
            START_OF_CELL_STYLES => is_for_cells = true,
            STYLE if is_for_cells => formats.push_style(u16_at(body, 2)?.into(), &codes),
            _ => {}
        }
    }
    for (kind, body) in records(&package.bytes(&main).ok()??) {
        match kind {
            PROPERTIES => formats.counts_from_1904 = body.first()? & 1 == 1,
            SHEET_ENTRY => {
                let Some(id) = string_at(body, 8) else { continue };
                formats.cells.push(styles_of_cells(&package.bytes(target_of(&links, &id)?).ok()??)?);
            }
            _ => {}
        }
    }
    Some(formats)
}

fn styles_of_cells(sheet: &[u8]) -> Option<HashMap<(u32, u32), usize>> {
    let (mut styles, mut row, mut next_column) = (HashMap::default(), 0, 0_u32);
    for (kind, body) in records(sheet) {
        let (column, style) = match kind {
            ROW => {
                (row, next_column) = (u32_at(body, 0)? as u32, 0);
                continue;
            }
            FIRST_CELL..=LAST_CELL => (u32_at(body, 0)? as u32, u16_at(body, 4)?),
            FIRST_SHORT_CELL..=LAST_SHORT_CELL => (next_column, u16_at(body, 0)?),
            _ => continue,
        };
        styles.insert((row, column), style.into());
        next_column = column.saturating_add(1);
    }
    Some(styles)
}
