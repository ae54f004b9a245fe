//! Text of any size, addressed by line and read in windows, so that memory does not grow with the file.

use ambit_sandbox::{OpenFile, Stamp};
use ambit_text::{Redacted, decode_window, newline_of};
use parking_lot::Mutex;
use rayon::prelude::*;
use std::borrow::Cow;
use std::io;
use std::ops::Range;
use std::sync::Arc;

/// A file up to this size is read whole.
const SMALL_FILE: u64 = 1 << 20;
const BLOCK: u64 = 1 << 18;
const HEAD: u64 = 8 * 1024;
/// Read on both sides of a window, so that a secret that reaches into it is seen whole. Twice the longest key
/// block, for UTF-16.
const MARGIN: u64 = 128 * 1024;
const REMEMBERED_FILES: usize = 16;

pub struct Source<'a> {
    /// All of the content, or only its head if `file` is set.
    bytes: Cow<'a, [u8]>,
    file: Option<OpenFile>,
}

/// Decoded and redacted text from a range of the source.
pub struct Window<'a> {
    pub text: &'a str,
    pub guessed_encoding: Option<&'static str>,
    /// The source's byte offset for an offset in `text`.
    pub source_offset: &'a dyn Fn(usize) -> u64,
}

/// How many lines end before each block, and in all.
pub struct LineMap {
    ended_before: Vec<u64>,
    pub total: u64,
}

/// The line maps of large files that were read lately, so that only the first page pays for counting.
#[derive(Default)]
pub struct LineMaps(Mutex<Vec<(Stamp, Arc<LineMap>)>>);

impl<'a> Source<'a> {
    pub fn of_text(text: &'a str) -> Self {
        Self::of_bytes(text.as_bytes())
    }

    pub fn of_bytes(bytes: &'a [u8]) -> Self {
        Self { bytes: Cow::Borrowed(bytes), file: None }
    }

    pub fn of_file(file: OpenFile) -> io::Result<Self> {
        let is_small = file.info.size() <= SMALL_FILE;
        let mut bytes = Vec::new();
        file.read_range(0..if is_small { file.info.size() } else { HEAD }, &mut bytes)?;
        Ok(Self { bytes: Cow::Owned(bytes), file: (!is_small).then_some(file) })
    }

    pub fn size(&self) -> u64 {
        self.file.as_ref().map_or(self.bytes.len() as u64, |file| file.info.size())
    }

    pub fn head(&self) -> &[u8] {
        &self.bytes[..self.bytes.len().min(HEAD as usize)]
    }

    /// The content, if it is in memory.
    pub fn whole(&self) -> Option<&[u8]> {
        self.file.is_none().then_some(&self.bytes)
    }

    /// Two for UTF-16, else one.
    pub fn unit(&self) -> u64 {
        newline_of(self.head()).len() as u64
    }

    fn read<'b>(&'b self, range: Range<u64>, buffer: &'b mut Vec<u8>) -> io::Result<&'b [u8]> {
        let range = range.start.min(self.size())..range.end.min(self.size());
        match &self.file {
            Some(file) => file.read_range(range, buffer).map(|()| buffer.as_slice()),
            None => Ok(&self.bytes[range.start as usize..range.end as usize]),
        }
    }

    /// The offset after each line feed in `bytes`, which start on a whole unit.
    fn line_ends<'b>(&self, bytes: &'b [u8]) -> impl DoubleEndedIterator<Item = usize> + 'b {
        let newline = newline_of(self.head());
        let unit_start = move |at: usize| at - at % newline.len();
        let is_newline = move |start: &usize| bytes[*start..].starts_with(newline);
        memchr::memchr_iter(b'\n', bytes).map(unit_start).filter(is_newline).map(move |start| start + newline.len())
    }

    fn count_line_ends(&self, range: Range<u64>, buffer: &mut Vec<u8>) -> io::Result<u64> {
        let bytes = self.read(range, buffer)?;
        Ok(if self.unit() == 1 { memchr::memchr_iter(b'\n', bytes).count() } else { self.line_ends(bytes).count() }
            as u64)
    }

    pub fn line_map(&self, remembered: &LineMaps) -> io::Result<Arc<LineMap>> {
        let stamp = self.file.as_ref().map(|file| file.info.stamp);
        if let Some((_, map)) = remembered.0.lock().iter().find(|(known, _)| Some(*known) == stamp) {
            return Ok(map.clone());
        }
        let count = |buffer: &mut Vec<u8>, block: u64| self.count_line_ends(block * BLOCK..(block + 1) * BLOCK, buffer);
        let blocks = 0..self.size().div_ceil(BLOCK);
        // A small read stays off the thread pool, where a search could keep it waiting.
        let counts: io::Result<Vec<u64>> = if self.size() < 64 * SMALL_FILE {
            let mut buffer = Vec::new();
            blocks.map(|block| count(&mut buffer, block)).collect()
        } else {
            blocks.into_par_iter().map_init(Vec::new, count).collect()
        };
        let mut ended = 0;
        let ended_before = counts?.into_iter().map(|count| (ended, ended += count).0).collect();
        let last_unit = self.size().saturating_sub(self.unit())..self.size();
        let has_open_line = self.size() > self.text_start() && self.count_line_ends(last_unit, &mut Vec::new())? == 0;
        let map = Arc::new(LineMap { ended_before, total: ended + u64::from(has_open_line) });
        if let Some(stamp) = stamp {
            let mut remembered = remembered.0.lock();
            remembered.insert(0, (stamp, map.clone()));
            remembered.truncate(REMEMBERED_FILES);
        }
        Ok(map)
    }

    fn text_start(&self) -> u64 {
        ambit_text::decode(&self.head()[..self.head().len().min(3)]).bom().len() as u64
    }

    /// Where a line starts, counting from 1.
    pub fn start_of_line(&self, map: &LineMap, line: u64) -> io::Result<u64> {
        let Some(block) = map.ended_before.partition_point(|ended| *ended < line - 1).checked_sub(1) else {
            return Ok(0);
        };
        let start = block as u64 * BLOCK;
        let mut buffer = Vec::new();
        let bytes = self.read(start..start + BLOCK, &mut buffer)?;
        let end = self.line_ends(bytes).nth((line - 2 - map.ended_before[block]) as usize);
        Ok(end.map_or(self.size(), |end| start + end as u64))
    }

    pub fn line_at(&self, map: &LineMap, offset: u64) -> io::Result<u64> {
        let block = (offset / BLOCK).min(map.ended_before.len().saturating_sub(1) as u64);
        let before = map.ended_before.get(block as usize).copied().unwrap_or_default();
        Ok(1 + before + self.count_line_ends(block * BLOCK..offset, &mut Vec::new())?)
    }

    /// Where the last `count` lines start. The line feed that ends the file starts no line.
    pub fn start_of_last_lines(&self, count: u64) -> io::Result<u64> {
        let mut buffer = Vec::new();
        let mut left = count;
        for start in (0..self.size().div_ceil(HEAD * 8)).rev().map(|block| block * HEAD * 8) {
            let bytes = self.read(start..start + HEAD * 8, &mut buffer)?;
            for line_start in self.line_ends(bytes).rev().map(|end| start + end as u64).filter(|end| *end < self.size())
            {
                left -= 1;
                if left == 0 {
                    return Ok(line_start);
                }
            }
        }
        Ok(0)
    }

    /// The start of the first line that begins at or after `offset`, which lies on a whole unit.
    pub fn next_line_start(&self, offset: u64) -> io::Result<u64> {
        let mut buffer = Vec::new();
        for start in (offset..self.size()).step_by(BLOCK as usize) {
            if let Some(end) = self.line_ends(self.read(start..start + BLOCK, &mut buffer)?).next() {
                return Ok(start + end as u64);
            }
        }
        Ok(self.size())
    }

    /// Hands `use_window` the visible text of `range`. A secret that the range cuts shows as its whole mark, or not
    /// at all.
    pub fn with_window<T>(&self, range: Range<u64>, use_window: impl FnOnce(Window) -> T) -> io::Result<T> {
        let unit = self.unit();
        let (start, end) = (range.start - range.start % unit, range.end - range.end % unit);
        let around = match self.file {
            Some(_) => start.saturating_sub(MARGIN).max(self.text_start())..end.saturating_add(MARGIN),
            None => self.text_start()..self.size(),
        };
        let mut buffer = Vec::new();
        let mut bytes = self.read(around.clone(), &mut buffer)?;
        let mut base = around.start;
        if unit == 1 {
            // A character cut at either edge would make UTF-8 look like another encoding.
            let continues = |byte: &&u8| **byte & 0xC0 == 0x80;
            let leading = if base > self.text_start() { bytes.iter().take(3).take_while(continues).count() } else { 0 };
            let trailing =
                if around.end < self.size() { 1 + bytes.iter().rev().take(3).take_while(continues).count() } else { 0 };
            bytes = bytes.get(leading..bytes.len().saturating_sub(trailing)).unwrap_or_default();
            base += leading as u64;
        }
        let decoded = decode_window(self.head(), bytes);
        let redacted = Redacted::new(&decoded.text);
        let shown = |offset: u64| redacted.shown_offset(decoded.text_offset(offset.saturating_sub(base) as usize));
        let from = shown(start);
        let to = if range.end >= self.size() { redacted.text.len() } else { shown(end) };
        // A range that lies within one secret still moves the reader on.
        let to = redacted
            .marks
            .iter()
            .find(|mark| (mark.shown.start, mark.shown.start) == (from, to))
            .map_or(to, |mark| mark.shown.end);
        let source_offset =
            |offset: usize| base + decoded.byte_offsets([redacted.original_offset(from + offset)])[0] as u64;
        let guessed_encoding = decoded.guessed_encoding();
        Ok(use_window(Window { text: &redacted.text[from..to], guessed_encoding, source_offset: &source_offset }))
    }
}
