//! A sheet or CSV file in brief: its columns with their types, its row count and its first rows.

use crate::reply::{Budget, joined};
use ambit_documents::{ColumnType, Part, column_letters, push_table_row};
use ambit_text::{clip, counted};
use schemars::JsonSchema;
use serde::Serialize;

const FIRST_ROWS: usize = 5;
const LONGEST_CELL: usize = 60;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Table {
    sheet: Option<String>,
    hidden: bool,
    /// The text above the header.
    caption: Option<String>,
    /// Without the header, the caption, blank rows and a row of totals.
    rows: usize,
    column_count: usize,
    has_header: bool,
    has_total_row: bool,
    columns: Vec<Column>,
    first_rows: Vec<Vec<String>>,
}

#[derive(Serialize, JsonSchema)]
struct Column {
    name: String,
    #[serde(rename = "type")]
    holds: &'static str,
}

impl Table {
    pub fn new(part: &Part, text: &str, bytes: usize) -> Option<Self> {
        let grid = part.grid.as_ref()?;
        let is_data =
            |(index, _): &(usize, &str)| *index < grid.first_line || grid.note_lines.binary_search(index).is_err();
        let mut lines = text.lines().enumerate().filter(is_data).map(|(_, line)| line);
        let caption = joined(" / ", lines.by_ref().take(grid.first_line).map(|line| joined(" ", line.split('\t'))));
        let header_lines = usize::from(grid.has_header) + usize::from(grid.has_units);
        let header: Vec<Vec<&str>> = lines.by_ref().take(header_lines).map(|line| line.split('\t').collect()).collect();
        // In a row of units, a dash says that there is none.
        let name_of =
            |field: usize| joined(" ", header.iter().filter_map(|line| line.get(field)).filter(|name| **name != "-"));
        // A column that only the caption or a note reaches is not part of the table.
        let in_table = |field: &usize| match grid.types[*field] {
            ColumnType::Notes => false,
            holds => holds != ColumnType::Empty || !name_of(*field).is_empty(),
        };
        let fields: Vec<usize> = (0..grid.columns.len()).filter(in_table).collect();
        let mut table = Self {
            sheet: part.name.as_ref().map(|name| clip(name, LONGEST_CELL).into_owned()),
            hidden: part.hidden,
            caption: None,
            rows: grid.data_rows,
            column_count: fields.len(),
            has_header: grid.has_header,
            has_total_row: grid.has_total,
            columns: Vec::new(),
            first_rows: Vec::new(),
        };
        // Room is kept for the rule under the header, and for the count of columns that do not fit.
        let mut budget = Budget(bytes.saturating_sub(table.render().len() + 24));
        for &field in &fields {
            let name = if name_of(field).is_empty() {
                column_letters(grid.columns[field])
            } else {
                clip(&name_of(field), LONGEST_CELL).into_owned()
            };
            let holds = grid.types[field].label();
            if !budget.spend(name.len() + holds.len() + 6) {
                break;
            }
            table.columns.push(Column { name, holds });
        }
        let caption = clip(&caption, 2 * LONGEST_CELL);
        table.caption = (!caption.is_empty() && budget.spend(caption.len() + 20)).then(|| caption.into_owned());
        for line in lines.take(if table.columns.is_empty() { 0 } else { FIRST_ROWS }) {
            let cells: Vec<&str> = line.split('\t').collect();
            let cell = |field: &usize| clip(cells.get(*field).unwrap_or(&""), LONGEST_CELL).into_owned();
            let row: Vec<String> = fields[..table.columns.len()].iter().map(cell).collect();
            if !budget.spend(row.iter().map(|cell| cell.len() + 1).sum::<usize>() + 2) {
                break;
            }
            table.first_rows.push(row);
        }
        Some(table)
    }

    pub fn render(&self) -> String {
        let hidden = if self.hidden { " (hidden)" } else { "" };
        let mut text = self.sheet.as_ref().map(|name| format!("Sheet {name}{hidden}: ")).unwrap_or_default();
        if self.column_count == 0 {
            return text + "empty";
        }
        text += &format!(
            "{}{}, {}",
            counted(self.rows, "row"),
            if self.has_total_row { " and a total" } else { "" },
            counted(self.column_count, "column")
        );
        if (1..self.column_count).contains(&self.columns.len()) {
            text += &format!(" (first {} shown)", self.columns.len());
        }
        text += if self.has_header { "\n" } else { ", no header\n" };
        text.extend(self.caption.iter().map(|caption| format!("Above the table: {caption}\n")));
        if !self.columns.is_empty() {
            let labels: Vec<String> =
                self.columns.iter().map(|column| format!("{} ({})", column.name, column.holds)).collect();
            push_table_row(&mut text, labels.iter().map(String::as_str));
            push_table_row(&mut text, labels.iter().map(|_| "-"));
            self.first_rows.iter().for_each(|row| push_table_row(&mut text, row.iter().map(String::as_str)));
        }
        text.pop();
        text
    }
}
