//! Matches whole lines whatever the space around them, and gives new lines the file's own indentation.

use memchr::memmem;
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

/// How many spaces a model means by a tab when nothing shows otherwise.
const USUAL_TAB: usize = 4;
/// Indentation is repeated on each new line, so an absurd one must not be built before the result is measured.
const MOST_ADDED_BYTES: usize = 64 << 20;

fn indent_of(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

fn is_blank(line: &str) -> bool {
    line.trim().is_empty()
}

/// `new` with its further lines indented more, if the exact match of one indented line begins partway through that
/// line's indentation. They would otherwise leave its block.
pub fn deepen(text: &str, found: &Range<usize>, old: &str, new: &str) -> Option<String> {
    let missing = text[..found.start].rsplit('\n').next().filter(|before| !before.is_empty() && is_blank(before))?;
    let applies = !old.trim_end().contains('\n') && !indent_of(old).is_empty() && new.trim_end().contains('\n');
    let lines = new.split_inclusive('\n').enumerate();
    (applies && missing.len() * lines.clone().count() <= MOST_ADDED_BYTES).then(|| {
        lines.flat_map(|(index, line)| [if index > 0 && !is_blank(line) { missing } else { "" }, line]).collect()
    })
}

/// The runs of whole lines that equal those of `old` once all are trimmed.
pub fn matches(text: &str, old: &str) -> Vec<Range<usize>> {
    if is_blank(old) {
        return Vec::new();
    }
    let trimmed = |text: &str| text.lines().fold("\n".to_owned(), |joined, line| joined + line.trim() + "\n");
    let (haystack, needle) = (trimmed(text), trimmed(old));
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let offset_of = |line: &str| line.as_ptr().addr() - text.as_ptr().addr();
    let finder = memmem::Finder::new(&needle);
    let (mut found, mut from, mut line) = (Vec::new(), 0, 0);
    // More than a few would only be counted, and overlapping runs make counting slow.
    while let Some(at) = finder.find(&haystack.as_bytes()[from..]).filter(|_| found.len() < 100) {
        line += haystack[from..from + at].matches('\n').count();
        let last = lines[line + old.lines().count() - 1];
        let kept_ending = usize::from(last.ends_with('\n') && !old.ends_with('\n'));
        found.push(offset_of(lines[line])..offset_of(last) + last.len() - kept_ending);
        (from, line) = (from + at + 1, line + 1);
    }
    found
}

/// `new`, indented as that part of `text` is where `old` differs from it. `None` if the two do not nest alike.
pub fn reindent(text: &str, found: &Range<usize>, old: &str, new: &str) -> Option<String> {
    let found = &text[found.clone()];
    let pairs: Vec<(&str, &str)> = old.lines().zip(found.lines()).filter(|(old, _)| !is_blank(old)).collect();
    // A model often starts its text at the first word, and indents the other lines in full.
    let starts_at_a_word = pairs.len() > 1 && indent_of(pairs[0].0).is_empty();
    let (mut levels, first_is_apart) = match levels_of(&pairs) {
        Some(levels) if !(starts_at_a_word && is_exact(&pairs[1..])) => (levels, false),
        _ if starts_at_a_word => (levels_of(&pairs[1..])?, true),
        _ => return None,
    };
    if let [level] = levels[..]
        && differs_in_step(level, text, new)?
    {
        levels.insert(0, ("", ""));
    }
    let unchanged: HashMap<&str, &str> = pairs[usize::from(first_is_apart)..].iter().copied().collect();
    let mut result = String::new();
    for (index, line) in new.split_inclusive('\n').enumerate() {
        let content = line.strip_suffix('\n').unwrap_or(line);
        match unchanged.get(content) {
            _ if index == 0 && first_is_apart && indent_of(content).is_empty() => {
                result.extend([indent_of(pairs[0].1), content])
            }
            Some(as_in_file) => result.push_str(as_in_file),
            None if is_blank(content) => {}
            None => result.extend([&translate(&levels, indent_of(content))?, &content[indent_of(content).len()..]]),
        }
        result.push_str(&line[content.len()..]);
        if result.len() > new.len() + MOST_ADDED_BYTES {
            return None;
        }
    }
    // The file's last line has no ending for the old text's to match.
    if old.ends_with('\n') && !found.ends_with('\n') && result.ends_with('\n') {
        result.pop();
    }
    Some(result)
}

/// Whether the two indentations are the same depth, one in steps of two spaces and the other in steps of four. `None`
/// if the new text may as well be merely shifted, and that would put a line of it into another block.
fn differs_in_step((sent, in_file): (&str, &str), text: &str, new: &str) -> Option<bool> {
    let spaces = |line: &str| line.len() - line.trim_start_matches(' ').len();
    let widths = |text: &str| -> Vec<usize> { text.lines().filter(|line| !is_blank(line)).map(spaces).collect() };
    let (sent, in_file, new) = (spaces(sent), spaces(in_file), widths(new));
    let (sent_step, file_step) = match sent % 4 == 2 || new.windows(2).any(|pair| pair[0].abs_diff(pair[1]) == 2) {
        true => (2, 4),
        false if new.iter().all(|width| width % 4 == 0) => (4, 2),
        false => return Some(false),
    };
    // One space is the margin of a block comment.
    let has_that_step = || widths(text).into_iter().filter(|width| *width > 1).min() == Some(file_step);
    if sent == 0 || sent * file_step != in_file * sent_step || !has_that_step() {
        return Some(false);
    }
    let shifted = new.iter().min().filter(|least| **least < sent).and_then(|least| (in_file + least).checked_sub(sent));
    shifted.is_none_or(|width| width % file_step != 0).then_some(true)
}

fn is_exact(pairs: &[(&str, &str)]) -> bool {
    pairs.iter().all(|(old, found)| indent_of(old) == indent_of(found))
}

/// Each indentation of the old text with the file's for it, shallowest first, if deeper always means deeper.
fn levels_of<'a>(pairs: &[(&'a str, &'a str)]) -> Option<Vec<(&'a str, &'a str)>> {
    let mut levels = BTreeMap::new();
    for (old, found) in pairs.iter().map(|(old, found)| (indent_of(old), indent_of(found))) {
        if *levels.entry((old.len(), old)).or_insert(found) != found {
            return None;
        }
    }
    let levels: Vec<_> = levels.into_iter().map(|((_, old), found)| (old, found)).collect();
    levels.windows(2).all(|pair| pair[0].1.len() < pair[1].1.len()).then_some(levels)
}

fn translate(levels: &[(&str, &str)], indent: &str) -> Option<String> {
    if let Some((_, known)) = levels.iter().find(|(old, _)| *old == indent) {
        return Some((*known).to_owned());
    }
    let (shallowest, deepest) = (levels.first()?, levels.last()?);
    let (old_is_tabs, file_is_tabs) = (indent.contains('\t') || deepest.0.contains('\t'), deepest.1.contains('\t'));
    let file_is_tabs = file_is_tabs || (deepest.1.is_empty() && old_is_tabs);
    // So many characters of the old text's indentation make so many of the file's.
    let (old_step, file_step) = match (deepest.0.len() - shallowest.0.len(), old_is_tabs == file_is_tabs) {
        (1.., _) => (deepest.0.len() - shallowest.0.len(), deepest.1.len() - shallowest.1.len()),
        (_, true) => (1, 1),
        _ if old_is_tabs => (1, USUAL_TAB),
        _ if !deepest.0.is_empty() && deepest.0.len() % deepest.1.len() == 0 => (deepest.0.len(), deepest.1.len()),
        _ => (USUAL_TAB, 1),
    };
    let (old, found) = levels.iter().rev().find(|(old, _)| old.len() <= indent.len()).unwrap_or(shallowest);
    let distance = indent.len().abs_diff(old.len()) * file_step;
    if indent.len() < old.len() {
        return found.get(..found.len().checked_sub(distance.div_ceil(old_step))?).map(str::to_owned);
    }
    let whole_steps = (if file_is_tabs { "\t" } else { " " }).repeat(distance / old_step);
    Some(format!("{found}{whole_steps}{}", " ".repeat(distance % old_step / file_step)))
}
