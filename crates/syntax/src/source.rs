//! A parsed file.

use std::cell::OnceCell;
use std::fmt;
use std::ops::ControlFlow;

use crate::definitions;
use crate::language::Language;
use crate::outline::Outline;
use crate::preprocess::{self, Hidden};
use crate::rules::{Role, Rules};
use crate::tree::{NodeId, Tree};

/// A tree takes some 30 times the memory of its text. The largest files that people write by hand have about 3 MB.
pub const MAX_SOURCE_BYTES: usize = 4 << 20;

/// Why there is no tree. Syntax errors are never a reason.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unparsed {
    TooLarge,
    Stopped,
}

impl fmt::Display for Unparsed {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::TooLarge => write!(formatter, "too large to parse (over {} MB)", MAX_SOURCE_BYTES >> 20),
            Self::Stopped => formatter.write_str("not parsed in the time allowed"),
        }
    }
}

impl std::error::Error for Unparsed {}

/// Source text with its syntax tree. Lines count from 1, and byte offsets refer to the text as given.
pub struct Source<'text> {
    pub language: &'static Language,
    pub(crate) rules: &'static Rules,
    pub(crate) tree: Tree<'text>,
    pub(crate) hidden: Hidden,
    pub(crate) outline: OnceCell<Outline>,
}

impl<'text> Source<'text> {
    /// Parses as much as can be parsed. `stop` is asked many times a millisecond whether to give up.
    pub fn parse(language: &'static Language, text: &'text str, stop: &dyn Fn() -> bool) -> Result<Self, Unparsed> {
        if text.len() > MAX_SOURCE_BYTES {
            return Err(Unparsed::TooLarge);
        }
        let (masked, hidden) = language.dialect.map(|dialect| preprocess::mask(text, dialect)).unzip();
        let bytes = masked.as_deref().unwrap_or(text.as_bytes());
        let mut parser = tree_sitter::Parser::new();
        parser.set_language(&language.grammar()).expect("every grammar is of a version that tree-sitter reads");
        let mut parse = |bytes: &[u8]| {
            let mut progress =
                |_: &tree_sitter::ParseState| if stop() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
            let options = tree_sitter::ParseOptions::new().progress_callback(&mut progress);
            parser.parse_with_options(&mut |offset, _| bytes.get(offset..).unwrap_or_default(), None, Some(options))
        };
        let parsed = parse(bytes).ok_or(Unparsed::Stopped)?;
        let rules = language.rules();
        let tree = Tree::flatten(&parsed, text, &rules.comment_kinds);
        let has_error = parsed.root_node().has_error();
        drop(parsed);
        let mut source = Source { language, rules, tree, hidden: hidden.unwrap_or_default(), outline: OnceCell::new() };
        if has_error {
            source.recover(bytes, &mut |bytes| if stop() { None } else { parse(bytes) });
        }
        Ok(source)
    }

    pub fn outline(&self) -> &Outline {
        self.outline.get_or_init(|| definitions::build(self))
    }

    pub fn into_outline(mut self) -> Outline {
        self.outline.take().unwrap_or_else(|| definitions::build(&self))
    }

    pub(crate) fn has(&self, id: NodeId, role: Role) -> bool {
        self.rules.has(&self.tree, id, role)
    }
}
