//! Gathers glyphs, in the order they are drawn, into runs without a gap. Distances are in units of the font's size.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::{compose, is_combining_mark};

use super::bidi::{self, is_right_to_left};

/// Text is sorted into this many directions, which takes a slightly skewed scan as straight.
pub const DIRECTIONS: u8 = 24;
/// Wider than kerning, narrower than the tightest space.
pub const WORD_GAP: f32 = 0.12;

/// TeX draws an accent as a glyph of its own, over the letter.
const ACCENTS: &[(char, char)] = &[
    ('`', '\u{300}'),
    ('´', '\u{301}'),
    ('ˆ', '\u{302}'),
    ('˜', '\u{303}'),
    ('¯', '\u{304}'),
    ('˘', '\u{306}'),
    ('˙', '\u{307}'),
    ('¨', '\u{308}'),
    ('˚', '\u{30A}'),
    ('˝', '\u{30B}'),
    ('ˇ', '\u{30C}'),
    ('¸', '\u{327}'),
    ('˛', '\u{328}'),
];

/// Whether it belongs to a script that puts no spaces between words.
pub fn is_unspaced(character: char) -> bool {
    matches!(character, '\u{2E80}'..='\u{30FF}' | '\u{3400}'..='\u{9FFF}' | '\u{F900}'..='\u{FAFF}' | '\u{FF00}'..='\u{FFEF}')
}

/// The text of one glyph, as a person would type it.
#[derive(Default)]
pub struct Spelling {
    /// From left to right, also in a script that runs the other way.
    text: String,
    is_space: bool,
    is_mark: bool,
    accent: Option<char>,
}

impl Spelling {
    pub fn new(mapped: &str) -> Option<Self> {
        if !mapped.is_empty() && mapped.chars().all(char::is_whitespace) {
            return Some(Self { is_space: true, ..Self::default() });
        }
        let mut text = String::new();
        for character in mapped.chars() {
            match character {
                // Ligatures, Arabic letter shapes, and radicals that stand in for ideographs.
                '\u{FB00}'..='\u{FDFF}' | '\u{FE70}'..='\u{FEFC}' | '\u{2F00}'..='\u{2FDF}' => {
                    text.extend(character.nfkc())
                }
                '\u{AD}' | '\u{2010}' | '\u{2011}' => text.push('-'),
                // The bullets of Symbol and Wingdings, as Office maps them.
                '\u{F0B7}' | '\u{F0A7}' | '\u{F0D8}' | '\u{F076}' => text.push('•'),
                '\u{200B}' | '\u{FEFF}' => {}
                '\u{FFFD}' => return None,
                _ if character.is_whitespace() => text.push(' '),
                _ if character.is_control() => return None,
                _ => text.push(character),
            }
        }
        if text.chars().any(is_right_to_left) {
            text = bidi::as_seen(&text);
        }
        let accent = ACCENTS.iter().find(|(alone, _)| text.chars().eq([*alone])).map(|(_, combining)| *combining);
        Some(Self { is_mark: text.starts_with(is_combining_mark), text, is_space: false, accent })
    }
}

/// On a page that is turned so that the text runs to the right, with y running down.
#[derive(Clone, Copy, Default)]
pub struct Placement {
    pub left: f32,
    pub width: f32,
    pub baseline: f32,
    pub size: f32,
    pub direction: u8,
}

#[derive(Clone)]
pub struct Word {
    pub left: f32,
    pub right: f32,
    pub baseline: f32,
    pub size: f32,
    pub direction: u8,
    pub text: Range<usize>,
    pub follows_space: bool,
    /// The width of each glyph, or 0 if they differ.
    pub pitch: f32,
}

#[derive(Default)]
pub struct Words {
    pub text: String,
    pub list: Vec<Word>,
    after_space: bool,
    last: Placement,
    last_start: usize,
    last_accent: Option<char>,
}

impl Words {
    pub fn push_space(&mut self) {
        self.after_space = true;
    }

    pub fn push(&mut self, spelling: &Spelling, at: Placement) {
        if spelling.is_space {
            return self.push_space();
        }
        if !(at.left + at.width + at.baseline + at.size).is_finite() || at.size <= 0.0 {
            return;
        }
        let (last, right) = (self.last, at.left + at.width);
        let is_level = last.direction == at.direction && (at.baseline - last.baseline).abs() < 0.1 * at.size;
        // Some producers make bold by drawing each glyph again, a little to the side.
        if is_level
            && (at.left - last.left).abs() < 0.3 * at.width.min(at.size)
            && self.text[self.last_start..] == spelling.text
        {
            return;
        }
        if (self.last_accent.is_some() || spelling.accent.is_some()) && self.put_accent_on_letter(spelling, at) {
            return;
        }
        let after_space = std::mem::take(&mut self.after_space);
        let start = self.text.len();
        self.text.push_str(&spelling.text);
        let gap = self.list.last().map_or(f32::INFINITY, |word| (at.left - word.right) / at.size);
        // A space that moves nothing separates nothing.
        let follows_space = after_space && !(is_level && gap.abs() < 0.03);
        let runs_on = is_level && at.left > last.left && gap < WORD_GAP && (at.size - last.size).abs() < 0.3 * at.size;
        let stays_with_word = spelling.text.is_empty() || spelling.is_mark && gap.abs() < 1.5 && !follows_space;
        match self.list.last_mut() {
            Some(word) if runs_on && !follows_space || stays_with_word => {
                word.text.end = self.text.len();
                if gap.abs() < 1.5 {
                    word.right = word.right.max(right);
                }
                if (word.pitch - at.width).abs() > 0.01 {
                    word.pitch = 0.0;
                }
            }
            _ if spelling.text.is_empty() => {}
            _ => {
                let Placement { left, width: pitch, baseline, size, direction } = at;
                let text = start..self.text.len();
                self.list.push(Word { left, right, baseline, size, direction, text, follows_space, pitch });
            }
        }
        (self.last, self.last_start, self.last_accent) = (at, start, spelling.accent);
    }

    /// Replaces the last glyph if it and this one are a letter and its accent, in either order.
    fn put_accent_on_letter(&mut self, spelling: &Spelling, at: Placement) -> bool {
        let last = self.last;
        let apart = (at.left + at.width / 2.0 - last.left - last.width / 2.0).abs();
        let (letter, accent, place) = match (self.last_accent, spelling.accent) {
            (Some(accent), None) => (spelling.text.as_str(), accent, at),
            (None, Some(accent)) => (&self.text[self.last_start..], accent, last),
            _ => return false,
        };
        let composed = letter.parse().ok().and_then(|letter| compose(if letter == 'ı' { 'i' } else { letter }, accent));
        let is_over = apart < 0.25 * at.size && (at.baseline - last.baseline).abs() < 0.6 * at.size;
        let (Some(composed), Some(word), true) = (composed, self.list.last_mut(), is_over) else { return false };
        if word.text.start == self.last_start {
            (word.left, word.baseline) = (place.left, place.baseline);
        }
        self.text.truncate(self.last_start);
        self.text.push(composed);
        (word.text.end, word.right) = (self.text.len(), place.left + place.width);
        (self.last, self.last_accent) = (place, None);
        true
    }
}
