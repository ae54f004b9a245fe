//! Names and snippets as plain text.

use ambit_text::{clip, one_line};
use memchr::memmem;

pub(crate) fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Splits `Cart<T>::total`, `Cart.prototype.total`, `Cart#total` or `(*Cart).total` into `Cart` and `total`.
pub fn name_segments(written: &str) -> Vec<&str> {
    const NOISE: [&str; 7] = ["prototype", "this", "self", "exports", "dyn", "mut", "const"];
    let written = unquote(written.trim());
    let mut segments = Vec::new();
    let mut rest = written;
    let mut depth = 0usize;
    while let Some(first) = rest.chars().next() {
        let is_in_name = |c: char| is_word_character(c) || "$~?!=-@".contains(c);
        let mut length = first.len_utf8();
        if depth == 0 && rest.starts_with("operator") && !rest["operator".len()..].starts_with(is_word_character) {
            // `operator()` keeps its brackets; `operator bool() const` loses them.
            let parameters = rest.rfind('(').filter(|&at| rest[..at].trim_end() != "operator");
            segments.push(rest[..parameters.unwrap_or(rest.len())].trim_end());
            break;
        } else if depth == 0 && rest.starts_with("->") {
            length = 2;
        } else if depth == 0 && is_in_name(first) {
            length = rest.find(|c| !is_in_name(c)).unwrap_or(rest.len());
            length -= usize::from(length > 1 && rest[length..].starts_with('>') && rest[..length].ends_with('-'));
            let is_lifetime = written[..written.len() - rest.len()].ends_with('\'');
            if !is_lifetime && (length == rest.len() || !NOISE.contains(&&rest[..length])) {
                segments.push(rest[..length].trim_start_matches('@'));
            }
        } else if first == '<' || first == '[' {
            depth += 1;
        } else if first == '>' || first == ']' {
            depth = depth.saturating_sub(1);
        }
        rest = &rest[length..];
    }
    // An operator such as `<=>`, or a type such as `[T]`.
    if !segments.iter().any(|segment| segment.contains(is_word_character)) {
        return Some(written).filter(|written| !written.is_empty()).into_iter().collect();
    }
    segments
}

/// The inside of a string literal. Other text is returned as it is.
pub(crate) fn unquote(text: &str) -> &str {
    let literal = text.trim_start_matches(|c: char| c.is_ascii_alphabetic() || c == '~');
    let is_prefixed = text.len() - literal.len() <= 2;
    let inside = |quote| literal.strip_prefix(quote)?.strip_suffix(quote);
    ["\"\"\"", "'''", "\"", "'", "`"].into_iter().filter(|_| is_prefixed).find_map(inside).unwrap_or(text)
}

/// A signature on one line, without the spaces and the last comma that breaking it over lines put inside its brackets.
pub(crate) fn signature_line(text: &str, limit: usize) -> String {
    let mut line = String::new();
    for word in one_line(text, 2 * limit).split(' ') {
        let opens_generics = line.strip_suffix('<').is_some_and(|name| name.ends_with(is_word_character));
        if word.starts_with([')', '>']) && line.ends_with(',') {
            line.pop();
        } else if !line.is_empty() && !line.ends_with(['(', '[']) && !opens_generics && !word.starts_with([')', ']']) {
            line.push(' ');
        }
        line.push_str(word);
    }
    clip(&line, limit).into_owned()
}

/// Where a name stands in a text, not counting where it is part of a longer one.
pub fn whole_word_offsets<'a>(text: &'a str, name: &'a str) -> impl Iterator<Item = usize> + 'a {
    let (starts_as_word, ends_as_word) = (name.starts_with(is_word_character), name.ends_with(is_word_character));
    memmem::find_iter(text.as_bytes(), name).filter(move |&offset| {
        !(starts_as_word && text[..offset].ends_with(is_word_character)
            || ends_as_word && text[offset + name.len()..].starts_with(is_word_character))
    })
}
