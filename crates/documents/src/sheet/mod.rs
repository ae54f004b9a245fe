//! Workbooks and CSV files, as grids of the text that a person sees.

mod cell_type;
mod delimited;
mod excel;
mod profile;
mod xls_formats;
mod xlsb_formats;

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

pub use cell_type::CellType;
pub use delimited::read_delimited;
pub use excel::{read_binary, read_xlsx};
pub use profile::ColumnType;
use profile::Profiler;

use crate::markdown::push_flattened;
use crate::{Error, Part, Result, check_text_size};

const MAX_CELLS: usize = 20_000_000;
pub const TEXT_BOX: &str = "Text box";

/// Says where the lines and fields of a sheet's text lie. Blank rows and columns are left out of that text.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Grid {
    /// For each line, its row, counted from 1.
    pub rows: Vec<u32>,
    /// For each field, its column, counted from 0.
    pub columns: Vec<u32>,
    /// For each field, what the rows of data hold there.
    pub types: Vec<ColumnType>,
    /// The lines that hold only comments or text boxes, counted from 0.
    pub note_lines: Vec<usize>,
    /// The first line of the table itself. Those above it are titles.
    pub first_line: usize,
    pub has_header: bool,
    /// A second line of the header, such as units.
    pub has_units: bool,
    /// The last row sums up the others, and is not counted among them.
    pub has_total: bool,
    pub data_rows: usize,
}

/// `A` for 0, `AA` for 26.
pub fn column_letters(column: u32) -> String {
    let letter = char::from(b'A' + (column % 26) as u8);
    if column < 26 { letter.into() } else { format!("{}{letter}", column_letters(column / 26 - 1)) }
}

struct Cell {
    row: u32,
    column: u32,
    text: Range<u32>,
    /// Nothing for a comment or a text box.
    cell_type: Option<CellType>,
}

#[derive(Default)]
pub struct GridBuilder {
    cells: Vec<Cell>,
    text: String,
    first_free_row: u32,
}

impl GridBuilder {
    /// Rows and columns count from 0. Without a type, the text decides. A second text for a cell follows the first.
    pub fn push(&mut self, row: u32, column: u32, text: &str, cell_type: Option<CellType>) -> Result<()> {
        let start = self.text.len();
        push_flattened(&mut self.text, text);
        if self.text.len() > start {
            let cell_type = cell_type.or_else(|| Some(CellType::of(&self.text[start..])));
            self.first_free_row = self.first_free_row.max(row.saturating_add(1));
            self.cells.push(Cell { row, column, text: start as u32..self.text.len() as u32, cell_type });
        }
        if self.cells.len() > MAX_CELLS {
            return Err(Error::TooLarge(format!("a sheet has more than {} million cells", MAX_CELLS / 1_000_000)));
        }
        check_text_size(self.text.len())
    }

    /// A comment or a text box, which is no data of the table. Without a row and column, it goes below all else.
    pub fn push_note(&mut self, place: Option<(u32, u32)>, label: &str, text: &str) -> Result<()> {
        if !text.trim().is_empty() {
            let (row, column) = place.unwrap_or((self.first_free_row, 0));
            self.push(row, column, &format!("[{label}: {}]", text.trim()), None)?;
            self.cells.last_mut().expect("a cell was just added").cell_type = None;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Part> {
        self.cells.sort_by_key(|cell| (cell.row, cell.column));
        let (mut profiler, mut types, mut note_lines) = (Profiler::default(), Vec::new(), Vec::new());
        for (line, row) in self.cells.chunk_by(|one, next| one.row == next.row).enumerate() {
            types.clear();
            types.extend(row.iter().filter_map(|cell| Some((cell.column, cell.cell_type?))));
            types.dedup_by_key(|(column, _)| *column);
            if types.is_empty() { note_lines.push(line) } else { profiler.push_row(&types) }
        }
        let grid = profiler.finish();
        let first_line = note_lines.iter().fold(grid.first_line, |first, line| first + usize::from(*line <= first));
        let notes = self.cells.iter().filter(|cell| cell.cell_type.is_none());
        let mut columns: BTreeMap<_, _> = notes.map(|note| (note.column, ColumnType::Notes)).collect();
        columns.extend(grid.columns.into_iter().zip(grid.types));
        let (columns, types) = columns.into_iter().unzip();
        self.into_part(Grid { columns, types, first_line, note_lines, ..grid })
    }

    /// The cells must be in order, and `grid` must list their columns.
    fn into_part(self, mut grid: Grid) -> Result<Part> {
        let mut text = String::with_capacity(self.text.len() + self.cells.len());
        for row in self.cells.chunk_by(|one, next| one.row == next.row) {
            let mut field = 0;
            for (index, cell) in row.iter().enumerate() {
                if index > 0 && row[index - 1].column == cell.column {
                    text.push(' ');
                }
                while grid.columns[field] < cell.column {
                    text.push('\t');
                    field += 1;
                }
                text.push_str(&self.text[cell.text.start as usize..cell.text.end as usize]);
            }
            text.push('\n');
            grid.rows.push(row[0].row.saturating_add(1));
            check_text_size(text.len())?;
        }
        Ok(Part { number: 1, text, grid: Some(grid), ..Part::default() })
    }
}
