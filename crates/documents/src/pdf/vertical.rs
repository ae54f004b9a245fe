//! Chinese and Japanese that run down the page, but were placed one character at a time as if they ran across.

use super::words::{DIRECTIONS, Word, is_unspaced};

/// The share of a character's square that is above its baseline.
const ASCENT: f32 = 0.88;

/// Turns the words of such columns so that they run like any other line. A page with only a few of them is left alone:
/// there they are the narrow cells of a table.
pub fn turn_columns(words: &mut [Word], text: &str) {
    let is_character = |word: &Word| word.direction == 0 && text[word.text.clone()].parse().is_ok_and(is_unspaced);
    let is_under = |word: &Word, next: &Word| {
        (next.left - word.left).abs() < 0.8 * word.size
            && (0.2..1.8).contains(&((next.baseline - word.baseline) / word.size))
    };
    let stacked = words.windows(2).filter(|pair| is_under(&pair[0], &pair[1]) && pair.iter().all(is_character));
    if stacked.map(|pair| pair[1].text.len()).sum::<usize>() * 2 <= text.len() {
        return;
    }
    // Digits and letters stand upright in a column too, a few to a square.
    let mut in_column: Vec<bool> = words.iter().map(is_character).collect();
    for (index, word) in words.iter().enumerate().filter(|(_, word)| word.direction == 0 && word.text.len() <= 3) {
        let follows = index > 0 && in_column[index - 1] && is_under(&words[index - 1], word);
        in_column[index] |=
            follows || words.get(index + 1).is_some_and(|next| is_character(next) && is_under(word, next));
    }
    for (word, _) in words.iter_mut().zip(in_column).filter(|(_, is_in_column)| *is_in_column) {
        // A comma or a full stop is shifted from the lower left corner of its square to the upper right one.
        let shift = if text[word.text.clone()].starts_with(['、', '。']) { 0.6 * word.size } else { 0.0 };
        let top = word.baseline - ASCENT * word.size + shift;
        // A vertical font, which may supply the page's punctuation, has its baseline down the middle.
        (word.baseline, word.direction) = (shift - word.left - word.size / 2.0, DIRECTIONS / 4);
        (word.left, word.right) = (top, top + word.size);
    }
}
