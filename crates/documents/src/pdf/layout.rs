//! Puts a page's words in reading order, as blocks: paragraphs, headings, listings and runs of a table's rows.

use std::cmp::Reverse;

use super::gutters;
use super::lines::{self, SINGLE_SPACING};
use super::rows::{self, Row};
use super::words::{DIRECTIONS, Words};

pub struct Block {
    pub rows: Vec<Row>,
    pub left: f32,
    pub right: f32,
}

pub fn arrange(words: &Words) -> Vec<Block> {
    let mut by_direction = vec![Vec::new(); DIRECTIONS.into()];
    words.list.iter().for_each(|word| by_direction[usize::from(word.direction)].push(word.clone()));
    by_direction.retain(|words| !words.is_empty());
    by_direction.sort_by_key(|words| Reverse(words.len()));
    let text = &words.text;
    let regions = by_direction.iter().flat_map(|words| gutters::regions(lines::gather(words, text), text));
    regions.flat_map(|region| into_blocks(rows::of_region(region, text))).collect()
}

/// The distance between two rows in units of the font's size, if they are alike and one is under the other.
fn spacing(row: &Row, next: &Row) -> Option<f32> {
    let size = row.size.max(next.size);
    let is_under = next.top > row.top && next.left < row.right && row.left < next.right;
    (is_under && size < 1.16 * row.size.min(next.size)).then_some((next.top - row.bottom) / size)
}

fn into_blocks(rows: Vec<Row>) -> Vec<Block> {
    let prose = rows.windows(2).filter(|pair| pair[0].last_cell().last().is_long());
    let mut spacings: Vec<f32> =
        prose.filter_map(|pair| spacing(&pair[0], &pair[1])).filter(|spacing| (0.5..2.6).contains(spacing)).collect();
    spacings.sort_by(f32::total_cmp);
    let widest = spacings.get(spacings.len() / 3).map_or(SINGLE_SPACING, |usual| (usual * 1.15).max(1.35));

    let mut blocks: Vec<Block> = Vec::new();
    for row in rows {
        match blocks.last_mut() {
            Some(block)
                if block.rows.last().and_then(|last| spacing(last, &row)).is_some_and(|spacing| spacing < widest) =>
            {
                (block.left, block.right) = (block.left.min(row.left), block.right.max(row.right));
                block.rows.push(row);
            }
            _ => blocks.push(Block { left: row.left, right: row.right, rows: vec![row] }),
        }
    }
    blocks
}
