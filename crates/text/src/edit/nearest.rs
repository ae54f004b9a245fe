//! The part of a file that a failed match most likely meant.

use std::cmp::Reverse;
use std::collections::HashMap;

const LINES_SHOWN: usize = 12;
const LINES_BEFORE_DIFFERENCE: usize = 3;
/// A line that the old text has more often than this, such as `}`, places nothing.
const MOST_REPEATS: usize = 8;
const LONGEST_LINE: usize = 300;

#[derive(Debug)]
pub struct Nearest {
    pub first_line: usize,
    pub lines: Vec<String>,
    /// The first line that is not as in the old text.
    pub differs_at_line: usize,
    /// In how many places the old text occurs with other indentation.
    pub alike: usize,
}

pub fn find(text: &str, old: &str) -> Option<Nearest> {
    let lines: Vec<&str> = text.lines().collect();
    let wanted: Vec<&str> = old.lines().collect();
    let start = by_equal_lines(&lines, &wanted).or_else(|| by_similar_line(&lines, &wanted))?;
    let block = &lines[start..lines.len().min(start + wanted.len())];
    let is_the_same =
        |(index, (line, wanted)): &(usize, (&&str, &&str))| line == wanted || (*index == 0 && line.ends_with(**wanted));
    let same = block.iter().zip(&wanted).enumerate().take_while(is_the_same).count().min(block.len() - 1);
    let skipped = if block.len() > LINES_SHOWN { same.saturating_sub(LINES_BEFORE_DIFFERENCE) } else { 0 };
    let shown = block.iter().zip(&wanted).skip(skipped).take(LINES_SHOWN).map(|(line, wanted)| around(line, wanted));
    Some(Nearest {
        first_line: start + skipped + 1,
        lines: shown.collect(),
        differs_at_line: start + same + 1,
        alike: 0,
    })
}

/// A long line around where the wanted text seems to start in it.
fn around(line: &str, wanted: &str) -> String {
    let opening = &wanted[..wanted.floor_char_boundary(12)];
    crate::clip_around(line, line.find(opening).unwrap_or_default(), LONGEST_LINE).into_owned()
}

/// Each line that the two share votes, by its length, for where the old text would start.
fn by_equal_lines(lines: &[&str], wanted: &[&str]) -> Option<usize> {
    let mut places: HashMap<&str, Vec<usize>> = HashMap::new();
    wanted.iter().enumerate().for_each(|(index, line)| places.entry(line.trim()).or_default().push(index));
    let mut votes: HashMap<usize, usize> = HashMap::new();
    for (number, line) in lines.iter().map(|line| line.trim()).enumerate().filter(|(_, line)| line.len() > 3) {
        for index in places.get(line).filter(|places| places.len() <= MOST_REPEATS).into_iter().flatten() {
            *votes.entry(number.saturating_sub(*index)).or_default() += line.len();
        }
    }
    votes.into_iter().max_by_key(|(start, votes)| (*votes, Reverse(*start))).map(|(start, _)| start)
}

/// By the pairs of letters that a line shares with the longest of the old text.
fn by_similar_line(lines: &[&str], wanted: &[&str]) -> Option<usize> {
    let (index, longest) = wanted.iter().map(|line| line.trim()).enumerate().max_by_key(|(_, line)| line.len())?;
    let pair =
        |bytes: &[u8]| usize::from(bytes[0].to_ascii_lowercase()) << 8 | usize::from(bytes[1].to_ascii_lowercase());
    let mut pairs: Vec<usize> = longest.as_bytes().windows(2).map(pair).collect();
    pairs.sort_unstable();
    pairs.dedup();
    // For each pair, the last line that had it.
    let mut seen_in = vec![usize::MAX; 1 << 16];
    let scored = lines.iter().enumerate().map(|(number, line)| {
        line.as_bytes().windows(2).for_each(|bytes| seen_in[pair(bytes)] = number);
        let shared = pairs.iter().take(LONGEST_LINE).filter(|pair| seen_in[**pair] == number).count();
        (shared, Reverse(line.trim().len()), Reverse(number))
    });
    let (shared, _, Reverse(number)) = scored.max()?;
    (shared * 2 > pairs.len().min(LONGEST_LINE)).then(|| number.saturating_sub(index))
}
