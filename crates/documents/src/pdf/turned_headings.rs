//! A table's headings that are turned on their side to keep its columns narrow.

use foldhash::HashMap;

use super::lines::{self, Line};
use super::words::{DIRECTIONS, Word};

const UPWARDS: u8 = DIRECTIONS / 4 * 3;
const FEWEST_HEADINGS: usize = 3;
/// Lines that are closer are one heading, or a paragraph. In units of the font's size, like the next.
const WRAPPED: f32 = 1.35;
const FURTHEST_CELL: f32 = 4.0;
/// Bounds the work on a page.
const MOST_TABLES: usize = 16;

/// Makes each such heading a narrow upright cell over its column, so that a mark in the table keeps its meaning.
pub fn set_upright(words: &mut [Word], text: &str) {
    let turned: Vec<Word> = words.iter().filter(|word| word.direction == UPWARDS).cloned().collect();
    if turned.len() < FEWEST_HEADINGS || turned.len() * 2 > words.len() {
        return;
    }
    // Turned upwards, a line's `left` is minus the height of its foot, and its baseline is its distance from the left.
    let mut lines = lines::gather(&turned, text);
    lines.sort_by(|one, other| one.left.total_cmp(&other.left));
    let mut upright = HashMap::default();
    let on_one_foot = lines.chunk_by_mut(|line, next| next.left - line.left < 0.5 * line.size);
    for row in on_one_foot.filter(|row| row.len() >= FEWEST_HEADINGS).take(MOST_TABLES) {
        row.sort_by(|one, other| one.baseline.total_cmp(&other.baseline));
        let (foot, size) = (-row[0].left, row[0].size);
        let headings: Vec<&[Line]> =
            row.chunk_by(|line, next| next.baseline - line.baseline < WRAPPED * size).collect();
        let middle_of = |lines: &[Line]| lines[0].baseline.midpoint(lines[lines.len() - 1].baseline) - 0.3 * size;
        let middles: Vec<f32> = headings.iter().map(|heading| middle_of(heading)).collect();
        let spacing = middles.windows(2).map(|pair| pair[1] - pair[0]).fold(f32::MAX, f32::min);
        let is_cell = |word: &Word| {
            let middle = word.left.midpoint(word.right);
            let nearest = middles.get(middles.partition_point(|heading| *heading < middle - spacing / 2.0));
            word.direction == 0
                && (0.0..FURTHEST_CELL * size).contains(&(word.baseline - foot))
                && nearest.is_some_and(|heading| (heading - middle).abs() < spacing / 2.0)
        };
        if headings.len() < FEWEST_HEADINGS || !words.iter().any(is_cell) {
            continue;
        }
        // Small enough that the gaps between them part cells.
        let size = size.min(spacing / 2.0);
        for (heading, middle) in headings.iter().zip(&middles) {
            let parts: Vec<&Word> = heading.iter().flat_map(|line| &line.words).collect();
            let width = 0.4 * size / parts.len() as f32;
            for (index, word) in parts.iter().enumerate() {
                let left = middle - 0.2 * size + width * index as f32;
                let follows_space = index > 0 && (word.follows_space || word.baseline != parts[index - 1].baseline);
                let placed = Word { left, right: left + width, baseline: foot, size, follows_space, ..(*word).clone() };
                upright.insert(word.text.start, Word { direction: 0, pitch: 0.0, ..placed });
            }
        }
    }
    for word in words {
        if let Some(placed) = upright.remove(&word.text.start) {
            *word = placed;
        }
    }
}
