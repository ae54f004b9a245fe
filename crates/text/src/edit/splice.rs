//! Puts new text into a file's bytes, touching as few of them as it can.

use super::{EditError, LineEnding, with_replaced};
use crate::Decoded;
use crate::decoding::decode_like;
use crate::diff::{changed_lines, common_ends};
use memchr::{memchr_iter, memmem};
use std::borrow::Cow;
use std::ops::Range;

/// How many lines end in CRLF, and how many in LF alone.
fn count_endings(text: &str) -> (usize, usize) {
    let crlf = memmem::find_iter(text.as_bytes(), b"\r\n").count();
    (crlf, memchr_iter(b'\n', text.as_bytes()).count() - crlf)
}

pub fn usual_ending(text: &str) -> LineEnding {
    let (crlf, lf) = count_endings(text);
    if crlf > lf { LineEnding::CrLf } else { LineEnding::Lf }
}

pub fn with_ending(text: &str, ending: LineEnding) -> Cow<'_, str> {
    if ending == LineEnding::CrLf { text.replace('\n', "\r\n").into() } else { text.into() }
}

pub fn encode<'t>(decoded: &Decoded, text: &'t str) -> Result<Cow<'t, [u8]>, EditError> {
    decoded.encode(text).map_err(|character| EditError::DoesNotFit { encoding: decoded.encoding_name(), character })
}

/// For ascending offsets, the ending of the line that holds each, or of the line before if it has none.
fn local_endings(text: &str) -> impl FnMut(usize) -> LineEnding {
    // Kept, since a long line can hold any number of replacements.
    let (mut known_before, mut ending) = (0, LineEnding::Lf);
    move |offset| {
        if offset >= known_before {
            let next = text[offset..].find('\n').map(|at| offset + at);
            let is_crlf = next.or_else(|| text.rfind('\n')).is_some_and(|at| text[..at].ends_with('\r'));
            ending = if is_crlf { LineEnding::CrLf } else { LineEnding::Lf };
            known_before = next.map_or(usize::MAX, |at| at + 1);
        }
        ending
    }
}

/// `bytes`, of which `decoded` is the text, with these ascending ranges of that text replaced. New text comes with LF.
pub fn splice(
    decoded: &Decoded,
    bytes: &[u8],
    replacements: &[(Range<usize>, Cow<str>)],
) -> Result<Vec<u8>, EditError> {
    let text = decoded.text.as_ref();
    let (mut ending_at_start, mut ending_at_end) = (local_endings(text), local_endings(text));
    let mut pieces: Vec<(Range<usize>, String)> = Vec::new();
    for (range, new) in replacements {
        let old = &text[range.clone()];
        let last_ending = (old.contains('\n') && !old.ends_with('\n')).then(|| ending_at_end(range.end));
        for (old, new) in changed_parts(old, last_ending, new) {
            let start = range.start + old.start;
            let new = with_ending(new, ending_at_start(start));
            let (same_start, same_end) = common_ends(&text[start..start + old.len()], &new);
            pieces.push((
                start + same_start..start + old.len() - same_end,
                new[same_start..new.len() - same_end].to_owned(),
            ));
        }
    }
    let offsets = decoded.byte_offsets(pieces.iter().flat_map(|(range, _)| [range.start, range.end]));
    let (mut spliced, mut copied) = (Vec::with_capacity(bytes.len() + 1024), 0);
    for ((_, new), range) in pieces.iter().zip(offsets.chunks_exact(2)) {
        spliced.extend_from_slice(&bytes[copied..range[0]]);
        spliced.extend_from_slice(&encode(decoded, new)?);
        copied = range[1];
    }
    spliced.extend_from_slice(&bytes[copied..]);
    // Half a character can join up with the bytes that now follow it.
    let expected = || with_replaced(text, pieces.iter().map(|(range, new)| (range.clone(), new.as_str())));
    if matches!(decoded.text, Cow::Owned(_)) && decode_like(decoded, &spliced).text != expected() {
        return Err(EditError::NextToDamage(decoded.encoding_name()));
    }
    Ok(spliced)
}

/// The ranges of `old` to replace, each with its new text. Lines that stay are spared if writing them anew would
/// change them: where endings are mixed, or bytes did not decode.
fn changed_parts<'n>(old: &str, last_ending: Option<LineEnding>, new: &'n str) -> Vec<(Range<usize>, &'n str)> {
    let (crlf, lf) = count_endings(old);
    let is_mixed =
        (crlf > 0 || last_ending == Some(LineEnding::CrLf)) && (lf > 0 || last_ending == Some(LineEnding::Lf));
    if !is_mixed && !old.contains(char::REPLACEMENT_CHARACTER) {
        return vec![(0..old.len(), new)];
    }
    let starts = |text: &str| -> Vec<usize> {
        let ends = text.split_inclusive('\n').scan(0, |end, line| Some((*end += line.len(), *end).1));
        [0].into_iter().chain(ends).collect()
    };
    let (old_starts, new_starts) = (starts(old), starts(new));
    let span = |starts: &[usize], lines: Range<u32>| starts[lines.start as usize]..starts[lines.end as usize];
    let changes = changed_lines(super::with_lf(old).as_bytes(), new.as_bytes()).into_iter();
    changes.map(|change| (span(&old_starts, change.before), &new[span(&new_starts, change.after)])).collect()
}
