//! Excel workbooks, with numbers and dates formatted as the sheet shows them.

use std::io::Cursor;

use calamine::{Data, DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Sheets, Style, Xls, Xlsb, Xlsx};
use ssfmt::{DateSystem, FormatOptions, NumberFormat};

use super::{CellType, GridBuilder, TEXT_BOX, xls_formats, xlsb_formats};
use crate::markdown::{comment_label, flattened};
use crate::package::{Package, target_of};
use crate::xml::{self, Element};
use crate::{Document, Error, Kind, Part, Result, binary_office, pptx};

/// Built-in formats that follow the reader's region. They are shown in ISO form, which no one misreads.
const REGIONAL_DATE_FORMATS: [u32; 2] = [14, 22];

pub fn read_xlsx(bytes: &[u8]) -> Result<Document> {
    let mut package = Package::open(bytes)?;
    package.check_declared_expansion()?;
    let main = package.main_part()?.unwrap_or_default();
    let relationships = package.relationships(&main)?;
    let index = package.required_text(&main)?;
    let index = xml::parse(&index)?;
    let entries = index.find_all("sheet");

    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(Error::damaged)?;
    let options = format_options(workbook.has_1904_epoch());
    let mut parts = Vec::new();
    for (position, sheet) in workbook.sheets_metadata().to_vec().iter().enumerate() {
        let mut grid = GridBuilder::default();
        if sheet.typ == SheetType::WorkSheet {
            push_cells(&mut workbook, &sheet.name, &options, &mut grid)?;
        }
        if let Some(name) = entries.get(position).and_then(|entry| target_of(&relationships, &entry.relationship_id()?))
        {
            let links = package.relationships(name)?;
            push_comments(&xml::parse(&package.related_text(&links, "comments")?)?, &mut grid)?;
            push_text_boxes(&xml::parse(&package.related_text(&links, "drawing")?)?, &mut grid)?;
        }
        parts.push(finish_sheet(grid, sheet, position)?);
    }
    Ok(Document::new(Kind::Xlsx, parts).titled(package.title()))
}

/// A file from before Excel 97 shows its numbers unformatted.
pub fn read_binary(bytes: &[u8], kind: Kind) -> Result<Document> {
    let (mut workbook, stored) = if kind == Kind::Xlsb {
        let mut package = Package::open(bytes)?;
        package.check_declared_expansion()?;
        (Sheets::Xlsb(Xlsb::new(Cursor::new(bytes)).map_err(Error::damaged)?), xlsb_formats::read(&mut package))
    } else {
        let workbook = Xls::new(Cursor::new(bytes)).map_err(|error| match error {
            calamine::XlsError::Password => Error::Encrypted,
            other => Error::damaged(other),
        })?;
        let stream = binary_office::stream(bytes, "Workbook").ok();
        (Sheets::Xls(workbook), stream.and_then(|stream| xls_formats::read(&stream)))
    };
    let stored = stored.unwrap_or_default();
    let formats: Vec<_> = stored.styles.iter().map(|(id, code)| number_format(Some(*id), code)).collect();
    let options = format_options(stored.counts_from_1904);
    let mut parts = Vec::new();
    for (position, sheet) in workbook.sheets_metadata().to_vec().iter().enumerate() {
        let mut grid = GridBuilder::default();
        if sheet.typ == SheetType::WorkSheet {
            let range = workbook.worksheet_range(&sheet.name).map_err(Error::damaged)?;
            let (top, left) = range.start().unwrap_or_default();
            for (row, column, value) in range.used_cells() {
                let (row, column) = (top + row as u32, left + column as u32);
                let format =
                    stored.cells.get(position).and_then(|styles| formats.get(*styles.get(&(row, column))?)?.as_ref());
                let (text, cell_type) = shown(value, format, &options);
                grid.push(row, column, &text, cell_type)?;
            }
        }
        parts.push(finish_sheet(grid, sheet, position)?);
    }
    Ok(Document::new(kind, parts))
}

fn finish_sheet(grid: GridBuilder, sheet: &calamine::Sheet, position: usize) -> Result<Part> {
    let hidden = sheet.visible != SheetVisible::Visible;
    Ok(Part { number: position + 1, name: Some(flattened(&sheet.name)), hidden, ..grid.finish()? })
}

fn push_cells(
    workbook: &mut Xlsx<Cursor<&[u8]>>,
    sheet: &str,
    options: &FormatOptions,
    grid: &mut GridBuilder,
) -> Result<()> {
    let mut cells = workbook.worksheet_cells_reader(sheet).map_err(Error::damaged)?;
    let format_of = |style: &Style| {
        style.number_format.as_ref().and_then(|format| number_format(format.format_id, &format.format_code))
    };
    let formats: Vec<_> = cells.styles().iter().map(format_of).collect();
    let mut blanks = Vec::new();
    while let Some((cell, style)) = cells.next_cell_with_style_id().map_err(Error::damaged)? {
        let (row, column) = cell.get_position();
        match (cell.get_value(), formats.get(style).and_then(Option::as_ref)) {
            (DataRef::Empty, _) => blanks.push((row, column)),
            (DataRef::SharedString(text), _) => grid.push(row, column, text, None)?,
            (value, format) => {
                let (text, cell_type) = shown(&value.clone().into(), format, options);
                grid.push(row, column, &text, cell_type)?;
            }
        }
    }
    drop(cells);
    // A workbook that a program wrote holds formulas without results. The formula says more than a blank.
    if !blanks.is_empty() {
        let mut formulas = workbook.worksheet_cells_reader(sheet).map_err(Error::damaged)?;
        while let Ok(Some(cell)) = formulas.next_formula() {
            let (row, column) = cell.get_position();
            if !cell.get_value().is_empty() && blanks.binary_search(&(row, column)).is_ok() {
                grid.push(row, column, &format!("={}", cell.get_value()), None)?;
            }
        }
    }
    Ok(())
}

fn format_options(counts_from_1904: bool) -> FormatOptions {
    let date_system = if counts_from_1904 { DateSystem::Date1904 } else { DateSystem::Date1900 };
    FormatOptions { date_system, ..FormatOptions::default() }
}

fn number_format(id: Option<u32>, code: &str) -> Option<NumberFormat> {
    let is_regional = id.is_some_and(|id| REGIONAL_DATE_FORMATS.contains(&id));
    if is_regional || code.is_empty() || code == "@" || code.eq_ignore_ascii_case("general") {
        return None;
    }
    NumberFormat::parse(code).ok()
}

fn shown(value: &Data, format: Option<&NumberFormat>, options: &FormatOptions) -> (String, Option<CellType>) {
    match (value, format) {
        (Data::Int(number), Some(_)) => shown(&Data::Float(*number as f64), format, options),
        (Data::Float(number), Some(format)) => {
            let text = format.format(*number, options);
            let cell_type = if CellType::of(&text) == CellType::Year { CellType::Year } else { CellType::Number };
            (text, Some(cell_type))
        }
        (Data::DateTime(moment), Some(format)) if format.is_date_format() && moment.as_f64() >= 0.0 => {
            (format.format(moment.as_f64(), options), Some(moment_type(moment)))
        }
        _ => unformatted(value),
    }
}

fn moment_type(moment: &ExcelDateTime) -> CellType {
    if moment.is_duration() || moment.as_f64() < 1.0 { CellType::Time } else { CellType::Date }
}

fn unformatted(value: &Data) -> (String, Option<CellType>) {
    match value {
        Data::Float(number) if number.fract() != 0.0 => {
            // Excel keeps 15 digits, which hides the error in 0.1 + 0.2.
            (format!("{number:.14e}").parse().unwrap_or(*number).to_string(), Some(CellType::Number))
        }
        Data::Bool(truth) => (if *truth { "TRUE" } else { "FALSE" }.into(), Some(CellType::Boolean)),
        Data::Error(error) => (error.to_string(), Some(CellType::Missing)),
        Data::DateTime(moment) => {
            let seconds = (moment.as_f64().abs() * 86_400.0).round() as u64;
            let time = |hours| format!("{hours:02}:{:02}:{:02}", seconds / 60 % 60, seconds % 60);
            let (year, month, day, ..) = moment.to_ymd_hms_milli();
            let text = match moment_type(moment) {
                CellType::Time => format!("{}{}", if moment.as_f64() < 0.0 { "-" } else { "" }, time(seconds / 3600)),
                _ if seconds.is_multiple_of(86_400) => format!("{year}-{month:02}-{day:02}"),
                _ => format!("{year}-{month:02}-{day:02} {}", time(seconds / 3600 % 24)),
            };
            (text, Some(moment_type(moment)))
        }
        other => (other.to_string(), None),
    }
}

fn push_comments(root: &Element, grid: &mut GridBuilder) -> Result<()> {
    for comment in root.find_all("comment") {
        if let Some((row, column)) = comment.attribute("ref").and_then(|address| position_of(&address)) {
            let text: String = comment.find_all("t").into_iter().map(Element::text).collect();
            // Excel puts a notice for its older versions before each thread.
            let thread = text.strip_prefix("[Threaded comment]").and_then(|notice| notice.split_once("Comment:"));
            grid.push_note(Some((row, column)), &comment_label(None), thread.map_or(&text, |(_, thread)| thread))?;
        }
    }
    Ok(())
}

/// Each goes into the cell under its top left corner.
fn push_text_boxes(drawing: &Element, grid: &mut GridBuilder) -> Result<()> {
    for anchor in drawing.find_any(&["twoCellAnchor", "oneCellAnchor", "absoluteAnchor"]) {
        let corner = |axis| anchor.child("from")?.child(axis)?.text().trim().parse().ok();
        grid.push_note(corner("row").zip(corner("col")), TEXT_BOX, &pptx::flat_text(anchor, &[]))?;
    }
    Ok(())
}

/// The row and column, from 0, of an address such as `B7`.
fn position_of(address: &str) -> Option<(u32, u32)> {
    let (letters, digits) = address.split_at(address.bytes().take(3).take_while(u8::is_ascii_uppercase).count());
    let column = letters.bytes().fold(0, |column, letter| column * 26 + u32::from(letter - b'A') + 1);
    Some((digits.parse::<u32>().ok()?.checked_sub(1)?, column.checked_sub(1)?))
}
