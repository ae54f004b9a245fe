//! Cuts a text into code, comments and strings, jumping from one possible token to the next.

use std::cell::OnceCell;
use std::collections::HashMap;

use memchr::{memchr, memchr2, memchr3, memmem};
use tokei::LanguageType;

use crate::Counts;
use crate::syntax::{Kind, Place, Syntax, Token};
use crate::tally::{Line, Tally};

/// Bounds each look ahead or back that may come to nothing, which keeps the scan linear.
const LOOK_AROUND: usize = 512;

/// For each word in capitals that could close a here-document, where it last does. Made when first needed.
type LastClosings<'a> = OnceCell<HashMap<&'a [u8], usize>>;

pub fn count(language: LanguageType, text: &[u8]) -> Counts {
    let mut tally = Tally::default();
    if language.is_literate() {
        tally.add_plain(text, Line::Comment);
    } else {
        scan(Syntax::of(language), text, &mut tally);
    }
    tally.finish(text)
}

fn scan(syntax: &Syntax, text: &[u8], tally: &mut Tally) {
    let (mut plain_start, mut from) = (0, 0);
    let last_closings = LastClosings::new();
    while let Some(at) = syntax.next_candidate(&text[from..]).map(|offset| from + offset) {
        from = at + 1;
        let Some(token) = syntax.tokens.iter().find(|token| opens_at(token, text, at)) else { continue };
        let Some(end) = end_of(token, text, at, &last_closings) else {
            from = at + token.open.len();
            continue;
        };
        tally.add_plain(&text[plain_start..at], Line::Code);
        let span = &text[at..end];
        match token.kind {
            Kind::LineComment => tally.mark(Line::Comment),
            Kind::BlockComment { .. } => tally.add_solid(span, Line::Comment),
            // The languages of elements have no elements, so this goes one level deep.
            Kind::Element { language, .. } => scan(Syntax::of(language), span, tally),
            _ => tally.add_solid(span, Line::Code),
        }
        (plain_start, from) = (end, end);
    }
    tally.add_plain(&text[plain_start..], Line::Code);
}

fn opens_at(token: &Token, text: &[u8], at: usize) -> bool {
    let open = token.open.as_bytes();
    text.len() - at >= open.len()
        && open.iter().zip(&text[at..]).all(|(expected, found)| expected == found)
        && match token.place {
            Place::Anywhere => true,
            Place::WordStart => at == 0 || text[at - 1] <= b' ' || b";(".contains(&text[at - 1]),
            Place::FirstColumn => at == 0 || text[at - 1] == b'\n',
        }
}

/// Where the comment or string that starts at `at` ends, or `None` if none starts there after all.
fn end_of<'a>(token: &Token, text: &'a [u8], at: usize, last_closings: &LastClosings<'a>) -> Option<usize> {
    let (before, rest) = (&text[..at], &text[at + token.open.len()..]);
    let is_quoted_itself = || is_escaped(before) || (token.open != "'" && is_character(before, rest));
    let length = match token.kind {
        Kind::Code => return None,
        Kind::LineComment => memchr(b'\n', rest),
        Kind::BlockComment { close, nests: false } => past(rest, close.as_bytes()),
        Kind::BlockComment { close, nests: true } => past_nested(rest, token.open.as_bytes(), close.as_bytes()),
        Kind::Text { .. } | Kind::RustString | Kind::CppString if is_quoted_itself() => return None,
        Kind::Text { close, escapes: false, .. } => past(rest, close.as_bytes()),
        Kind::Text { close, one_line, .. } => past_string(rest, close.as_bytes(), one_line),
        Kind::RustString => {
            let hashes = before.iter().rev().take_while(|&&byte| byte == b'#').count();
            match before[..at - hashes].last() {
                Some(b'r') => past(rest, &[b"\"", &before[at - hashes..]].concat()),
                _ => past_string(rest, b"\"", false),
            }
        }
        Kind::CppString => match cpp_raw_delimiter(before, rest) {
            Some(delimiter) => past(rest, &[b")", delimiter, b"\""].concat()),
            None => past_string(rest, b"\"", true),
        },
        Kind::Regex => Some(past_regex(before, rest)?),
        Kind::HereDocument => {
            let all = || closing_words(text).filter(|(word, _)| is_in_capitals(word)).collect();
            let is_closed = |word: &[u8]| last_closings.get_or_init(all).get(word).is_some_and(|end| *end > at);
            let word = here_document_word(before, rest, is_closed)?;
            closing_words(rest).find(|(closing, _)| *closing == word).map(|(_, end)| end)
        }
        Kind::Element { .. } if rest.first().is_some_and(|&byte| byte > b' ' && byte != b'>') => return None,
        Kind::Element { close, .. } => memmem::find(rest, close.as_bytes()),
    };
    Some(text.len() - rest.len() + length.unwrap_or(rest.len()))
}

fn is_escaped(before: &[u8]) -> bool {
    before.iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1
}

/// As in `'"'`. In `'a'"'"` the apostrophe before the quote closes something else.
fn is_character(before: &[u8], rest: &[u8]) -> bool {
    before.last() == Some(&b'\'') && rest.first() == Some(&b'\'') && rest.get(1) != Some(&b'"')
}

fn past(text: &[u8], close: &[u8]) -> Option<usize> {
    // The last byte is the rare one in `*/` and `-->`.
    memchr::memchr_iter(*close.last()?, text).map(|at| at + 1).find(|&end| text[..end].ends_with(close))
}

fn past_nested(text: &[u8], open: &[u8], close: &[u8]) -> Option<usize> {
    let (mut depth, mut at) = (1_usize, 0);
    while depth > 0 {
        at += memchr2(open[0], close[0], &text[at..])?;
        if text[at..].starts_with(close) {
            (depth, at) = (depth - 1, at + close.len());
        } else if text[at..].starts_with(open) {
            (depth, at) = (depth + 1, at + open.len());
        } else {
            at += 1;
        }
    }
    Some(at)
}

fn past_string(text: &[u8], close: &[u8], one_line: bool) -> Option<usize> {
    let mut at = 0;
    loop {
        at += memchr3(close[0], b'\\', if one_line { b'\n' } else { b'\\' }, text.get(at..)?)?;
        match text[at..] {
            _ if text[at..].starts_with(close) => return Some(at + close.len()),
            [b'\\', b'\r', b'\n', ..] => at += 3,
            [b'\\', ..] => at += 2,
            [b'\n', ..] if one_line => return Some(at),
            _ => at += 1,
        }
    }
}

fn cpp_raw_delimiter<'a>(before: &[u8], rest: &'a [u8]) -> Option<&'a [u8]> {
    let prefix = before.strip_suffix(b"R")?.rsplit(|&byte| !is_word_byte(byte)).next()?;
    let length = rest.iter().take(17).take_while(|byte| byte.is_ascii_graphic()).position(|&byte| byte == b'(')?;
    matches!(prefix, b"" | b"L" | b"u" | b"U" | b"u8").then(|| &rest[..length])
}

/// A slash starts a regex where a value is expected, and a division after one.
fn past_regex(before: &[u8], rest: &[u8]) -> Option<usize> {
    let before = before[before.len().saturating_sub(LOOK_AROUND)..].trim_ascii_end();
    let word = before.rsplit(|&byte| !is_word_byte(byte)).next()?;
    let expects_value = before.last().is_none_or(|byte| b"(,=:[!&|?{;~^%*".contains(byte))
        || before.ends_with(b"=>")
        || matches!(word, b"return" | b"typeof" | b"case" | b"yield" | b"await" | b"of" | b"in" | b"else");
    if !expects_value {
        return None;
    }
    let mut in_class = false;
    let mut bytes = rest.iter().take(LOOK_AROUND).take_while(|&&byte| byte != b'\n').enumerate();
    loop {
        match bytes.next()? {
            (_, b'\\') => _ = bytes.next(),
            (_, b'[') => in_class = true,
            (_, b']') => in_class = false,
            (at, b'/') if !in_class => return Some(at + 1),
            _ => {}
        }
    }
}

/// The word that will end a here-document. A bare one must be in capitals and come again, to tell it from a shift or
/// an append.
fn here_document_word<'a>(before: &[u8], rest: &'a [u8], is_closed: impl Fn(&[u8]) -> bool) -> Option<&'a [u8]> {
    let start = rest.iter().take(4).position(|byte| !b"-~ \\'\"".contains(byte))?;
    let word = rest[start..].split(|&byte| !is_word_byte(byte)).next()?;
    let is_named = word.first().is_some_and(|byte| !byte.is_ascii_digit());
    let is_spaced = rest[0] == b' ';
    let is_marked = !is_spaced && start > 0;
    let is_shift = is_spaced && rest[start + word.len()..].iter().find(|&&byte| byte != b' ') == Some(&b')');
    let opens = is_named && !is_shift && before.last() != Some(&b'<');
    (opens && (is_marked || (is_in_capitals(word) && is_closed(word)))).then_some(word)
}

/// The words that stand on a later line as the end of a here-document does, each with the offset after it.
fn closing_words(text: &[u8]) -> impl Iterator<Item = (&[u8], usize)> {
    memchr::memchr_iter(b'\n', text).filter_map(|line_feed| {
        let start = line_feed + 1 + text[line_feed + 1..].iter().take_while(|byte| b" \t".contains(byte)).count();
        let end = start + text[start..].iter().take_while(|&&byte| is_word_byte(byte)).count();
        let stands_alone = end > start && text.get(end).is_none_or(|byte| b"\r\n;,)".contains(byte));
        stands_alone.then(|| (&text[start..end], end))
    })
}

fn is_in_capitals(word: &[u8]) -> bool {
    !word.iter().any(u8::is_ascii_lowercase)
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}
