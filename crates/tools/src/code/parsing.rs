//! Parsing within a call's limits, and the cache of outlines.

use crate::context::Context;
use crate::failure::{Failure, Result};
use ambit_sandbox::ApprovedPath;
use ambit_syntax::{Definition, Language, MAX_SOURCE_BYTES, Origin, Outline, Source, Unparsed};
use ambit_text::byte_size;
use foldhash::HashMap;
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Serialize;
use std::sync::Arc;
use std::time::Duration;

/// Real code parses at several megabytes a second. Only error recovery on something else takes this long.
const PARSE_TIME: Duration = Duration::from_secs(3);
/// The cache holds two generations.
const GENERATION_BYTES: usize = 16 << 20;

/// Why a file is treated as plain text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum NotParsed {
    UnknownLanguage,
    Minified,
    TooLarge,
    OutOfTime,
}

impl NotParsed {
    pub fn label(self) -> &'static str {
        match self {
            Self::UnknownLanguage => "no grammar",
            Self::Minified => "minified",
            Self::TooLarge => "too large to parse",
            Self::OutOfTime => "too slow to parse",
        }
    }
}

/// A file's text, decoded and redacted. Refuses a binary file, and one too large to parse.
pub fn read_source(path: &ApprovedPath) -> Result<String> {
    let file = path.open()?;
    let size = file.info.size();
    if size > MAX_SOURCE_BYTES as u64 {
        let message = format!(
            "{} is a huge file of {}; at most {} MB are parsed",
            path.shown(),
            byte_size(size),
            MAX_SOURCE_BYTES >> 20
        );
        return Err(Failure::new(message).hint("search_text finds a line in it, and read_file reads from startLine"));
    }
    let mut bytes = Vec::new();
    file.read_range(0..size, &mut bytes).map_err(|error| path.io_error(error))?;
    if ambit_text::is_binary(&bytes) {
        let failure = Failure::new(format!("{} is a binary file, not source code", path.shown()));
        return Err(failure.hint("for a document, summarize_document gives the outline and read_file the text"));
    }
    Ok(ambit_text::visible_text(&bytes).into_owned())
}

/// The language in which a file found by a walk is worth parsing.
pub fn worth_parsing(name: &str, text: &str, origin: Origin) -> Result<&'static Language, NotParsed> {
    match Language::detect(name, text).ok_or(NotParsed::UnknownLanguage)? {
        _ if text.len() > MAX_SOURCE_BYTES => Err(NotParsed::TooLarge),
        _ if origin == Origin::Minified => Err(NotParsed::Minified),
        language => Ok(language),
    }
}

/// Parses in bounded time. `name` is the file's name or path.
pub fn parse<'text>(context: &Context, name: &str, text: &'text str) -> Result<Source<'text>, NotParsed> {
    let language = Language::detect(name, text).ok_or(NotParsed::UnknownLanguage)?;
    let stop = context.stop.within(PARSE_TIME);
    Source::parse(language, text, &|| stop.is_due()).map_err(|why| match why {
        Unparsed::TooLarge => NotParsed::TooLarge,
        Unparsed::Stopped => NotParsed::OutOfTime,
    })
}

/// The outline of redacted text, remembered by its content: it is never stale, and tells no caller of another's files.
pub fn outline(context: &Context, name: &str, text: &str) -> Result<Arc<Outline>, NotParsed> {
    let language = Language::detect(name, text).ok_or(NotParsed::UnknownLanguage)?;
    let key = (language.extensions[0], xxhash_rust::xxh3::xxh3_128(text.as_bytes()));
    let cache = context.workspace.shared::<Mutex<Outlines>>();
    if let Some(known) = cache.lock().get(key) {
        return Ok(known);
    }
    let outline = Arc::new(parse(context, name, text)?.into_outline());
    cache.lock().insert(key, outline.clone());
    Ok(outline)
}

type Key = (&'static str, u128);

/// When the recent generation is full it becomes the older one, whose entries survive only by being used.
#[derive(Default)]
struct Outlines {
    recent: HashMap<Key, Arc<Outline>>,
    recent_bytes: usize,
    older: HashMap<Key, Arc<Outline>>,
}

impl Outlines {
    fn get(&mut self, key: Key) -> Option<Arc<Outline>> {
        if let Some(outline) = self.older.remove(&key) {
            self.insert(key, outline);
        }
        self.recent.get(&key).cloned()
    }

    fn insert(&mut self, key: Key, outline: Arc<Outline>) {
        let weight = |found: &Definition| {
            size_of::<Definition>()
                + 2 * found.qualified_name.len()
                + found.signature.len()
                + found.doc.as_ref().map_or(0, String::len)
        };
        let bytes = 200 * (1 + outline.imports.len())
            + 50 * outline.exports.len()
            + outline.definitions.iter().map(weight).sum::<usize>();
        if bytes > GENERATION_BYTES {
            return;
        }
        if self.recent_bytes + bytes > GENERATION_BYTES {
            self.older = std::mem::take(&mut self.recent);
            self.recent_bytes = 0;
        }
        self.recent_bytes += bytes;
        self.recent.insert(key, outline);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cache_forgets_what_is_not_used() {
        let large = Arc::new(Outline { exports: vec![String::new(); GENERATION_BYTES / 200], ..Outline::default() });
        let mut cache = Outlines::default();
        for number in 0..20 {
            cache.insert(("C", number), large.clone());
            assert!(cache.get(("C", 0)).is_some());
        }
        assert!(cache.get(("C", 1)).is_none());
        assert!(cache.recent.len() + cache.older.len() <= 6);
    }
}
