//! Edits that splice a file's own bytes, so that encoding, BOM and line endings outside a match stay as they are.
//!
//! Text is matched as the model saw it: redacted, and with CRLF taken for LF.

mod indentation;
mod nearest;
mod splice;
mod view;

use crate::decoding::decode_like;
use crate::{Decoded, MARK_OPENING, Redacted, decode, newline_of, redact};
use memchr::memmem;
use std::borrow::Cow;
use std::ops::Range;
use view::{View, with_lf};

pub use nearest::Nearest;

const LINES_NAMED: usize = 10;

#[derive(Debug, Clone, Copy)]
pub struct Edit<'a> {
    pub old: &'a str,
    pub new: &'a str,
    pub replace_all: bool,
    /// If set, a match may not start or end inside a word, which is made of letters, digits and these.
    pub whole_word: Option<&'a str>,
}

#[derive(Debug, thiserror::Error)]
pub enum EditError {
    #[error("oldText is empty")]
    EmptyOld,
    #[error("oldText was not found")]
    NotFound(Option<Nearest>),
    #[error("oldText occurs {count} times, at lines {}", list_lines(lines, *count))]
    Ambiguous { count: usize, lines: Vec<usize> },
    #[error("the file's encoding, {encoding}, has no {character:?}")]
    DoesNotFit { encoding: &'static str, character: char },
    #[error("the edit is next to bytes that are not valid {0}, and would come out as other text")]
    NextToDamage(&'static str),
    #[error("the new text holds a redaction mark, which would be saved in place of the secret")]
    MarkOnDisk,
    #[error("the text holds several redaction marks of one kind, and nothing says which secret goes where")]
    SecretsLookAlike,
    #[error("this would alter or uncover a secret that is shown as a redaction mark")]
    UncoversSecret,
    #[error("the result would be larger than the limit of {} MB", .0 / 1_000_000)]
    TooLarge(usize),
}

fn list_lines(lines: &[usize], count: usize) -> String {
    let list = lines.iter().map(usize::to_string).collect::<Vec<_>>().join(", ");
    if count > lines.len() { list + ", …" } else { list }
}

/// A range of the view, and the text to put there.
struct Replacement<'a> {
    range: Range<usize>,
    text: Cow<'a, str>,
}

/// A file under change. Its encoding is found once, since a later guess on edited bytes could differ.
pub struct Draft<'a> {
    original: Decoded<'a>,
    bytes: Cow<'a, [u8]>,
    largest: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LineEnding {
    Lf,
    CrLf,
}

impl<'a> Draft<'a> {
    pub fn new(bytes: &'a [u8], largest: usize) -> Self {
        Self { original: decode(bytes), bytes: Cow::Borrowed(bytes), largest }
    }

    pub fn original_text(&self) -> &str {
        &self.original.text
    }

    /// Not redacted.
    pub fn text(&self) -> Cow<'_, str> {
        decode_like(&self.original, &self.bytes).text
    }

    /// What a rewrite keeps that a plain UTF-8 file with LF lacks, such as `UTF-16LE` and `CRLF`.
    pub fn peculiarities(&self) -> Vec<&'static str> {
        let encoding = Some(self.original.encoding_name()).filter(|name| *name != "UTF-8");
        let bom = (!self.original.bom().is_empty()).then_some("BOM");
        [encoding, bom, (splice::usual_ending(&self.text()) == LineEnding::CrLf).then_some("CRLF")]
            .into_iter()
            .flatten()
            .collect()
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes.into_owned()
    }

    /// Returns how many places were replaced, and the line of a match that needed its indentation adjusted.
    pub fn edit(&mut self, edit: Edit) -> Result<(usize, Option<usize>), EditError> {
        let decoded = decode_like(&self.original, &self.bytes);
        let view = View::new(&decoded.text);
        let [old, new] = [edit.old, edit.new].map(|text| with_lf(self.without_bom(text)));
        let (replacements, adjusted_at_line) = locate(&view, Edit { old: &old, new: &new, ..edit })?;
        if replacements.iter().map(|one| one.text.len()).sum::<usize>() > self.largest {
            return Err(EditError::TooLarge(self.largest));
        }
        let count = replacements.len();
        self.bytes = Cow::Owned(self.replaced(&decoded, &view, &replacements)?);
        Ok((count, adjusted_at_line))
    }

    pub fn append(&mut self, text: &str) -> Result<(), EditError> {
        let decoded = decode_like(&self.original, &self.bytes);
        let view = View::new(&decoded.text);
        // A file without a line yet has no ending to follow.
        let text = if view.text.contains('\n') { with_lf(text) } else { text.into() };
        let at_end = Replacement { range: view.text.len()..view.text.len(), text };
        self.bytes = Cow::Owned(self.replaced(&decoded, &view, &[at_end])?);
        Ok(())
    }

    /// Replaces all of the text. Text with plain LF takes the file's line ending unless one is asked for.
    pub fn rewrite(&mut self, text: &str, ending: Option<LineEnding>) -> Result<(), EditError> {
        let marks = |text: &str| text.matches(MARK_OPENING).count();
        if marks(text) > marks(self.original_text()) && !Redacted::new(self.original_text()).marks.is_empty() {
            return Err(EditError::MarkOnDisk);
        }
        let text = self.without_bom(text);
        let kept = (!text.contains("\r\n")).then(|| splice::usual_ending(self.original_text()));
        let text = ending
            .or(kept)
            .map_or(Cow::Borrowed(text), |ending| splice::with_ending(&with_lf(text), ending).into_owned().into());
        let bytes = [self.original.bom(), &splice::encode(&self.original, &text)?].concat();
        self.bytes = Cow::Owned(self.within_limit(bytes)?);
        Ok(())
    }

    fn without_bom<'t>(&self, text: &'t str) -> &'t str {
        text.strip_prefix('\u{FEFF}').filter(|_| !self.original.bom().is_empty()).unwrap_or(text)
    }

    fn within_limit(&self, bytes: Vec<u8>) -> Result<Vec<u8>, EditError> {
        if bytes.len() > self.largest { Err(EditError::TooLarge(self.largest)) } else { Ok(bytes) }
    }

    fn replaced(&self, decoded: &Decoded, view: &View, replacements: &[Replacement]) -> Result<Vec<u8>, EditError> {
        let in_file = replacements.iter().map(|one| Ok((view.original_range(&one.range), view.with_secrets(one)?)));
        let bytes =
            self.within_limit(splice::splice(decoded, &self.bytes, &in_file.collect::<Result<Vec<_>, EditError>>()?)?)?;
        if view.has_secrets() {
            // The model may see no more afterwards than it can work out from what it saw and what it sent.
            let expected = with_replaced(&view.text, replacements.iter().map(|one| (one.range.clone(), &*one.text)));
            let after = decode_like(&self.original, &bytes).text;
            if with_lf(&redact(&after)) != with_lf(&redact(&expected)) || newline_of(&bytes) != newline_of(&self.bytes)
            {
                return Err(EditError::UncoversSecret);
            }
        }
        Ok(bytes)
    }
}

fn locate<'a>(
    view: &View,
    Edit { old, new, replace_all, whole_word }: Edit<'a>,
) -> Result<(Vec<Replacement<'a>>, Option<usize>), EditError> {
    if old.is_empty() {
        return Err(EditError::EmptyOld);
    }
    let text = view.text.as_ref();
    let finder = memmem::Finder::new(old);
    let is_word =
        |character: char| whole_word.is_some_and(|more| character.is_alphanumeric() || more.contains(character));
    let cuts_a_word = |at: usize| {
        let (before, after) = text.split_at(at);
        before.ends_with(is_word) && after.starts_with(is_word) && !after.starts_with("${")
    };
    let is_whole =
        |range: &Range<usize>| !view.cuts_a_mark(range) && !cuts_a_word(range.start) && !cuts_a_word(range.end);
    let (mut exact, mut from) = (Vec::new(), 0);
    while let Some(at) = finder.find(&text.as_bytes()[from..]).map(|at| from + at) {
        let range = at..at + old.len();
        // A match may begin within one that is passed over, at the next word.
        let next_word =
            || text[range.clone()].find(|character| !is_word(character)).map_or(range.end, |gap| at + gap.max(1));
        from = if is_whole(&range) || whole_word.is_none() { range.end } else { next_word() };
        exact.extend(Some(range).filter(is_whole));
    }
    if let ([only], false) = (exact.as_slice(), replace_all) {
        // `aba` is in `ababa` twice.
        let overlapping = finder.find(&text.as_bytes()[only.start + 1..]).map(|at| only.start + 1 + at);
        exact.extend(overlapping.map(|at| at..at + old.len()).filter(is_whole));
    }
    if let [only] = exact.as_slice()
        && let Some(deepened) = indentation::deepen(text, only, old, new)
    {
        return Ok((vec![Replacement { range: only.clone(), text: deepened.into() }], Some(line_at(text, only.start))));
    }
    let adjusted = if exact.is_empty() { indentation::matches(text, old) } else { Vec::new() };
    if let [only] = adjusted.as_slice()
        && let Some(reindented) = indentation::reindent(text, only, old, new)
    {
        return Ok((
            vec![Replacement { range: only.clone(), text: reindented.into() }],
            Some(line_at(text, only.start)),
        ));
    }
    match exact.len() {
        0 if adjusted.len() > 1 => {
            Err(EditError::NotFound(nearest::find(text, old).map(|near| Nearest { alike: adjusted.len(), ..near })))
        }
        0 => Err(EditError::NotFound(nearest::find(text, old))),
        count @ 2.. if !replace_all => {
            let lines = exact.iter().take(LINES_NAMED).map(|range| line_at(text, range.start)).collect();
            Err(EditError::Ambiguous { count, lines })
        }
        _ => Ok((exact.into_iter().map(|range| Replacement { range, text: new.into() }).collect(), None)),
    }
}

/// `text` with new text in each of these ascending ranges.
fn with_replaced<'n>(text: &str, pieces: impl Iterator<Item = (Range<usize>, &'n str)>) -> String {
    let (mut result, mut copied) = (String::new(), 0);
    for (range, new) in pieces {
        result.extend([&text[copied..range.start], new]);
        copied = range.end;
    }
    result + &text[copied..]
}

fn line_at(text: &str, offset: usize) -> usize {
    1 + memchr::memchr_iter(b'\n', &text.as_bytes()[..offset]).count()
}

#[cfg(test)]
mod tests;
