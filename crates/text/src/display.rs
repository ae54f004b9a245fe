//! Small pieces of wording that every reply shares.

use std::borrow::Cow;
use std::fmt::Write;

/// `1 file`, `2 files`, `3 entries`, `4 matches`.
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    match noun.strip_suffix('y') {
        _ if count == 1 => format!("1 {noun}"),
        Some(stem) if !stem.ends_with(['a', 'e', 'o']) => format!("{count} {stem}ies"),
        _ if noun.ends_with("ch") || noun.ends_with('s') => format!("{count} {noun}es"),
        _ => format!("{count} {noun}s"),
    }
}

/// `912 B`, `1.4 KB`, `37 MB`, in powers of 1,000.
pub fn byte_size(bytes: u64) -> String {
    let mut value = bytes as f64;
    let mut units = ["B", "KB", "MB", "GB", "TB"].as_slice();
    while value >= 999.5 && units.len() > 1 {
        value /= 1000.0;
        units = &units[1..];
    }
    let decimals = usize::from(bytes >= 1000 && value < 9.95);
    format!("{value:.decimals$} {}", units[0])
}

/// At most `limit` bytes of `text`, cut between characters, with an ellipsis where something is missing.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return Cow::Borrowed(text);
    }
    Cow::Owned(format!("{}…", &text[..text.floor_char_boundary(limit.saturating_sub('…'.len_utf8()))]))
}

/// Like [`clip`], but a line that is too long starts a little before the byte at `focus`.
pub fn clip_around(line: &str, focus: usize, limit: usize) -> Cow<'_, str> {
    match line.floor_char_boundary(focus.saturating_sub(limit / 3)) {
        start if start > 0 && line.len() > limit => format!("…{}", clip(&line[start..], limit)).into(),
        _ => clip(line, limit),
    }
}

/// Users' text as one clipped line, so that it cannot pose as another row of a reply.
pub fn one_line(text: &str, limit: usize) -> String {
    let words = text.split(|character: char| character.is_whitespace() || character.is_control());
    let mut line = String::new();
    for word in words.filter(|word| !word.is_empty()) {
        if line.len() > limit {
            break;
        }
        line.push_str(if line.is_empty() { "" } else { " " });
        line.push_str(word);
    }
    clip(&line, limit).into_owned()
}

/// `text` with the control characters that a terminal would obey spelled out.
pub fn terminal_safe(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        let ends_line = character == '\n' || (character == '\r' && characters.peek() == Some(&'\n'));
        if character.is_control() && character != '\t' && !ends_line {
            let _ = write!(safe, "\\x{:02X}", u32::from(character));
        } else {
            safe.push(character);
        }
    }
    safe
}
