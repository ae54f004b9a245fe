//! Where one name stands in a project: first counted by a scan, then classified file by file.

use super::parsing::{NotParsed, parse, read_source, worth_parsing};
use super::symbol::{Symbol, role};
use crate::context::Context;
use crate::failure::Result;
use crate::search::{Pattern, PatternOptions, Scope, Skipped, scan};
use ambit_manifests::paths::Role;
use ambit_sandbox::ApprovedPath;
use ambit_syntax::{Definition, Origin, Source, Usage, may_define, whole_word_offsets};
use ambit_text::{clip, clip_around, one_line};
use schemars::JsonSchema;
use serde::Serialize;
use std::ops::Range;

const LONGEST_CODE: usize = 140;
const LONGEST_MENTION: usize = 70;
/// A longer line is data, and not worth looking over for a definition.
const LONGEST_DEFINING_LINE: usize = 2000;

/// A file that holds the name.
pub struct Holder {
    pub path: ApprovedPath,
    pub shown: String,
    pub role: Role,
    pub size: usize,
    /// Lines that hold the name, less those found to define it.
    pub use_count: usize,
    pub prospect: Prospect,
    pub mentions_qualifier: bool,
    pub not_parsed: Option<NotParsed>,
    pub is_generated: bool,
    /// `None` until the file has been parsed.
    pub parsed: Option<Parsed>,
}

/// What the shape of a file's lines says about its defining the name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Prospect {
    Likely,
    Possible,
    None,
}

pub struct Parsed {
    pub definitions: Vec<Definition>,
    pub uses: Vec<Use>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Use {
    pub line: usize,
    /// Absent in a file read as text.
    pub usage: Option<Usage>,
    /// The definition around it.
    pub within: Option<String>,
    pub text: String,
}

pub struct Search<'a> {
    pub context: &'a Context<'a>,
    pub symbol: &'a Symbol<'a>,
    pattern: Pattern,
}

impl<'a> Search<'a> {
    pub fn new(context: &'a Context<'a>, symbol: &'a Symbol<'a>) -> Result<Self> {
        let whole_word = symbol.name.contains(char::is_alphanumeric) || symbol.name.contains('_');
        let pattern =
            Pattern::new(symbol.name, PatternOptions { literal: true, whole_word, ..PatternOptions::default() })?;
        Ok(Self { context, symbol, pattern })
    }

    /// The files that hold the name, the number of documents, which are not searched, and what else was left out.
    pub fn holders(&self, scope: &Scope) -> Result<(Vec<Holder>, usize, Skipped)> {
        let scanned = scan(self.context, scope, &self.pattern, |piece| self.holder(piece.path, piece.text))?;
        let mut holders: Vec<Holder> = scanned.found.into_iter().map(|(_, holder)| holder).collect();
        holders.dedup_by(|piece, first| {
            let is_same_file = piece.path == first.path;
            if is_same_file {
                first.use_count += piece.use_count;
            }
            is_same_file
        });
        Ok((holders, scanned.documents.len(), scanned.skipped))
    }

    fn holder(&self, path: &ApprovedPath, text: &str) -> Option<Holder> {
        let (mut use_count, mut prospect) = (0, Prospect::None);
        self.pattern.find(text)?;
        let (shown, origin) = (path.shown(), Origin::of(text));
        let language = worth_parsing(&shown, text, origin);
        self.pattern.for_each_hit(text, false, |hit| {
            use_count += 1;
            let line = &text[hit.range];
            if prospect != Prospect::Likely
                && line.len() < LONGEST_DEFINING_LINE
                && may_define(language.ok(), line, self.symbol.name)
            {
                let after_name = line.split_once(self.symbol.name).map_or("", |(_, after)| after);
                let opens_block = after_name.starts_with(['(', '<']) && line.trim_end().ends_with(['{', ':']);
                let is_top_level = !line.starts_with(char::is_whitespace) && !after_name.starts_with([',', ')']);
                prospect = if opens_block || is_top_level { Prospect::Likely } else { Prospect::Possible };
            }
            true
        });

        let mentions =
            |qualifier: &&str| shown.contains(qualifier) || whole_word_offsets(text, qualifier).next().is_some();
        Some(Holder {
            path: path.clone(),
            role: role(path.relative()),
            size: text.len(),
            use_count,
            prospect,
            mentions_qualifier: self.symbol.qualifiers.last().is_none_or(mentions),
            not_parsed: language.err(),
            is_generated: origin == Origin::Generated,
            parsed: None,
            shown,
        })
    }

    /// Parses a file unless that has been done or ruled out. Definitions are set apart from uses only if asked,
    /// since that changes the number of uses, on which paging rests.
    pub fn parse(&self, holder: &mut Holder, sets_definitions_apart: bool) {
        if holder.parsed.is_some() || holder.not_parsed.is_some() {
            return;
        }
        // The scan has just read it, so what is left to go wrong is its size.
        let text = read_source(&holder.path).map_err(|_| NotParsed::TooLarge);
        match text.as_deref().map_err(|why| *why).and_then(|text| Ok((text, parse(self.context, &holder.shown, text)?)))
        {
            Err(why) => holder.not_parsed = Some(why),
            Ok((text, source)) => {
                let (mut definitions, mut uses) = (Vec::new(), self.uses_in(text, Some(&source), 0, 0..usize::MAX));
                if sets_definitions_apart {
                    definitions.extend(
                        source.outline().definitions.iter().filter(|found| found.name == self.symbol.name).cloned(),
                    );
                    uses.retain(|found| found.usage != Some(Usage::Definition));
                    holder.use_count = uses.len();
                }
                holder.parsed = Some(Parsed { definitions, uses });
            }
        }
    }

    /// Some of a file's uses, by their number in it.
    pub fn uses(&self, holder: &Holder, wanted: Range<usize>) -> Result<Vec<Use>> {
        if let Some(parsed) = &holder.parsed {
            return Ok(parsed.uses.iter().take(wanted.end).skip(wanted.start).cloned().collect());
        }
        let scope = Scope::new(holder.path.clone(), true, &[])?;
        // The pieces of one file come in order.
        let passed = parking_lot::Mutex::new(0);
        let scanned = scan(self.context, &scope, &self.pattern, |piece| {
            let mut passed = passed.lock();
            let here = wanted.start.saturating_sub(*passed)..wanted.end.saturating_sub(*passed);
            self.pattern.for_each_hit(piece.text, false, |_| {
                *passed += 1;
                *passed < wanted.end
            });
            Some(self.uses_in(piece.text, None, piece.lines_before as usize, here))
        })?;
        Ok(scanned.found.into_iter().flat_map(|(_, uses)| uses).collect())
    }

    fn uses_in(&self, text: &str, source: Option<&Source>, lines_before: usize, wanted: Range<usize>) -> Vec<Use> {
        const MOST_ON_ONE_LINE: usize = 20;
        let (name, mut uses, mut number) = (self.symbol.name, Vec::new(), 0);
        self.pattern.for_each_hit(text, true, |hit| {
            if wanted.contains(&number) {
                let line = &text[hit.range.clone()];
                let classify = |offset| (source.map(|source| source.usage_at(offset..offset + name.len())), offset);
                let offsets =
                    whole_word_offsets(line, name).take(MOST_ON_ONE_LINE).map(|offset| hit.range.start + offset);
                let (usage, offset) = offsets.map(classify).min().unwrap_or((None, hit.range.start));
                let within = source.and_then(|source| source.outline().enclosing(offset));
                let limit =
                    if usage.is_some_and(|usage| usage < Usage::String) { LONGEST_CODE } else { LONGEST_MENTION };
                uses.push(Use {
                    line: lines_before + hit.line_index as usize + 1,
                    usage,
                    within: within.map(|around| clip(&around.qualified_name, LONGEST_CODE).into_owned()),
                    text: around(line, offset - hit.range.start, limit),
                });
            }
            number += 1;
            number < wanted.end
        });
        uses
    }
}

fn around(line: &str, focus: usize, limit: usize) -> String {
    let indentation = line.len() - line.trim_start().len();
    one_line(&clip_around(line.trim(), focus.saturating_sub(indentation), limit), usize::MAX)
}
