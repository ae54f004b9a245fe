//! A file's text as edits match it, and the way back to the text itself.

use super::{EditError, Replacement, with_replaced};
use crate::{MARK_OPENING, Mark, Redacted, find_marks};
use memchr::memmem;
use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

type Span = Range<usize>;

pub fn with_lf(text: &str) -> Cow<'_, str> {
    if memchr::memchr(b'\r', text.as_bytes()).is_some() { text.replace("\r\n", "\n").into() } else { text.into() }
}

pub struct View<'a> {
    /// Redacted, with LF for CRLF.
    pub text: Cow<'a, str>,
    original: &'a str,
    redacted: Redacted<'a>,
    /// The offsets in `text` of the line feeds that had a CR before them.
    shortened: Vec<usize>,
}

impl<'a> View<'a> {
    pub fn new(original: &'a str) -> Self {
        let redacted = Redacted::new(original);
        let endings = memmem::find_iter(redacted.text.as_bytes(), b"\r\n");
        let shortened: Vec<usize> = endings.enumerate().map(|(earlier, at)| at - earlier).collect();
        let text =
            if shortened.is_empty() { redacted.text.clone() } else { with_lf(&redacted.text).into_owned().into() };
        Self { text, original, redacted, shortened }
    }

    pub fn has_secrets(&self) -> bool {
        !self.redacted.marks.is_empty()
    }

    fn redacted_offset(&self, offset: usize) -> usize {
        offset + self.shortened.partition_point(|at| *at < offset)
    }

    pub fn original_range(&self, range: &Range<usize>) -> Range<usize> {
        let [start, end] =
            [range.start, range.end].map(|offset| self.redacted.original_offset(self.redacted_offset(offset)));
        start..end
    }

    fn marks_touching(&self, range: &Range<usize>) -> (&[Mark], Range<usize>) {
        let shown = self.redacted_offset(range.start)..self.redacted_offset(range.end);
        let marks = &self.redacted.marks;
        let marks = &marks[marks.partition_point(|mark| mark.shown.end <= shown.start)..];
        (&marks[..marks.partition_point(|mark| mark.shown.start < shown.end)], shown)
    }

    /// A mark is matched whole or not at all.
    pub fn cuts_a_mark(&self, range: &Range<usize>) -> bool {
        let (marks, shown) = self.marks_touching(range);
        marks.first().is_some_and(|mark| mark.shown.start < shown.start)
            || marks.last().is_some_and(|mark| mark.shown.end > shown.end)
    }

    /// The new text, with each mark that it carries over from the old turned back into its secret.
    pub fn with_secrets<'r>(&self, replacement: &'r Replacement) -> Result<Cow<'r, str>, EditError> {
        let Replacement { range, text } = replacement;
        if !self.has_secrets() || !text.contains(MARK_OPENING) {
            return Ok(Cow::Borrowed(text));
        }
        let old = &self.text[range.clone()];
        let secret = |mark: &Range<usize>| {
            &self.original[self.original_range(&(range.start + mark.start..range.start + mark.end))]
        };
        let secrets = paired_marks(old, text)?.into_iter().map(|(old_mark, new_mark)| (new_mark, secret(&old_mark)));
        Ok(Cow::Owned(with_replaced(text, secrets)))
    }
}

/// The marks of `text`, grouped by their kind and the text of their line. `None` if equal lines lie apart, since
/// only in one run, as in a key block, does their order tell them apart.
fn marks_by_line(text: &str) -> Option<HashMap<(&str, &str), Vec<Span>>> {
    let mut groups: HashMap<_, Vec<Span>> = HashMap::new();
    let (mut start, mut previous) = (0, "");
    for line in text.split_inclusive('\n') {
        // Gathered first, so that a long line is hashed once for each kind and not for each mark.
        let mut by_kind: HashMap<&str, Vec<Span>> = HashMap::new();
        for mark in find_marks(line) {
            by_kind.entry(&line[mark.clone()]).or_default().push(start + mark.start..start + mark.end);
        }
        for (kind, marks) in by_kind {
            let group = groups.entry((kind, line.trim())).or_default();
            if !group.is_empty() && previous != line.trim() {
                return None;
            }
            group.extend(marks);
        }
        (start, previous) = (start + line.len(), line.trim());
    }
    Some(groups)
}

/// For each mark of `new`, in order, the mark of `old` that it stands for. Marks look alike, so a guess could put
/// one secret in the place of another: a mark goes by its unchanged line, or by being the only one left of its kind.
fn paired_marks(old: &str, new: &str) -> Result<Vec<(Span, Span)>, EditError> {
    if find_marks(new).count() > find_marks(old).count() {
        return Err(EditError::MarkOnDisk);
    }
    let (mut unpaired, wanted) = marks_by_line(old).zip(marks_by_line(new)).ok_or(EditError::SecretsLookAlike)?;
    let (unchanged, changed): (Vec<_>, Vec<_>) = wanted.into_iter().partition(|(key, _)| unpaired.contains_key(key));
    let mut pairs = Vec::new();
    for (key, marks) in unchanged.into_iter().chain(changed) {
        let source = match unpaired.remove(&key) {
            Some(same_line) => same_line,
            None => match &mut unpaired.extract_if(|other, _| other.0 == key.0).collect::<Vec<_>>()[..] {
                [(_, only)] if marks.len() == 1 || key.1.matches(key.0).count() == 1 => std::mem::take(only),
                [] => return Err(EditError::MarkOnDisk),
                _ => return Err(EditError::SecretsLookAlike),
            },
        };
        if source.len() != marks.len() {
            return Err(EditError::SecretsLookAlike);
        }
        pairs.extend(source.into_iter().zip(marks));
    }
    pairs.sort_by_key(|(_, mark)| mark.start);
    Ok(pairs)
}
