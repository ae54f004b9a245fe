//! Decoding, redaction, edit matching and diffs. Bytes in, values out: nothing here does I/O.

mod decoding;
mod diff;
mod display;
mod edit;
mod redaction;

pub use decoding::{Decoded, decode, decode_window, is_binary, newline_of};
pub use diff::{Diff, DiffStyle, changed_lines, common_ends};
pub use display::{byte_size, clip, clip_around, counted, one_line, terminal_safe};
pub use edit::{Draft, Edit, EditError, LineEnding, Nearest};
pub use redaction::{MARK_OPENING, Mark, Redacted, Secret, find_marks, find_secrets, redact};

use std::borrow::Cow;

/// A file's bytes as the model may see them: decoded, then redacted. Line numbers are those of the file.
pub fn visible_text(bytes: &[u8]) -> Cow<'_, str> {
    match decode(bytes).text {
        Cow::Borrowed(text) => redact(text),
        Cow::Owned(text) => Cow::Owned(redact(&text).into_owned()),
    }
}

/// The candidate that `typed` is most likely a slip for, if any is close.
pub fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let likeness = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        let contained =
            typed.len().min(candidate.len()) >= 3 && (candidate.contains(&typed) || typed.contains(&candidate));
        strsim::normalized_damerau_levenshtein(&typed, &candidate) + if contained { 0.4 } else { 0.0 }
    };
    let scored = candidates.into_iter().map(|candidate| (likeness(candidate), candidate));
    scored.filter(|(score, _)| *score >= 0.55).max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(a.1))).map(|best| best.1)
}
