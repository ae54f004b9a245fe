//! Things in a file that deserve a look.

use ambit_text::one_line;
use foldhash::{HashMap, HashSet};
use schemars::JsonSchema;
use serde::Serialize;

use crate::names::whole_word_offsets;
use crate::outline::{Definition, Kind};
use crate::rules::Role;
use crate::source::Source;

const MAX_LINES: usize = 100;
const MAX_NESTING: usize = 4;
const MAX_COGNITIVE: usize = 25;
/// A repeat counts from this many lines, leaving out comments and lines of mere punctuation.
const REPEAT_LINES: usize = 6;
const REPEAT_BYTES: usize = 160;
const REMINDERS: [&str; 4] = ["TODO", "FIXME", "HACK", "XXX"];

/// From the most to the least pressing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Problem {
    SyntaxError,
    SwallowedError,
    ComplexFunction,
    DeepFunction,
    LongFunction,
    RepeatedBlock,
    Todo,
    Undocumented,
}

impl Problem {
    pub fn label(self) -> &'static str {
        match self {
            Self::SyntaxError => "syntax error",
            Self::SwallowedError => "swallowed error",
            Self::ComplexFunction => "complex function",
            Self::DeepFunction => "deeply nested function",
            Self::LongFunction => "long function",
            Self::RepeatedBlock => "repeated block",
            Self::Todo => "TODO",
            Self::Undocumented => "undocumented public item",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Finding {
    pub problem: Problem,
    pub line: usize,
    pub detail: String,
}

/// The TODOs and their kin in a comment: where each starts, and the rest of its line.
pub fn reminders(comment: &str) -> impl Iterator<Item = (usize, String)> {
    REMINDERS.iter().flat_map(move |word| whole_word_offsets(comment, word)).map(move |offset| {
        let note = comment[offset..comment.floor_char_boundary(offset + 400)].lines().next().unwrap_or_default();
        (offset, one_line(note.trim_end_matches("*/"), 100))
    })
}

impl Source<'_> {
    /// Sorted by problem, then by line.
    pub fn findings(&self) -> Vec<Finding> {
        let tree = &self.tree;
        let mut findings = Vec::new();
        let mut add = |problem, line, detail| findings.push(Finding { problem, line, detail });
        for error in self.syntax_errors() {
            add(Problem::SyntaxError, error.line, error.message);
        }
        for id in tree.ids().filter(|&id| self.rules.matching(tree, id, |role| role == Role::Swallow).next().is_some())
        {
            // A promise's `.catch` comes at the end of a chain of any length.
            let last_start = tree.children(id).last().map_or(tree[id].start(), |last| tree[last].start());
            let is_chain = tree.line_at(last_start) > tree.line_at(tree[id].start()) + 1;
            let start = if is_chain { tree.line_start(last_start) } else { tree[id].start() };
            let end = tree.text.floor_char_boundary(tree[id].end().min(start + 1000));
            add(Problem::SwallowedError, tree.line_at(start), one_line(&tree.text[start..end], 80));
        }
        for function in self.complexity() {
            let measures = [
                (Problem::ComplexFunction, function.cognitive, MAX_COGNITIVE, "cognitive"),
                (Problem::DeepFunction, function.nesting, MAX_NESTING, "levels"),
                (Problem::LongFunction, function.lines(), MAX_LINES, "lines"),
            ];
            for (problem, value, _, unit) in measures.into_iter().filter(|(_, value, limit, _)| value > limit) {
                // A test suite or a module wrapper is long by nature.
                if problem != Problem::LongFunction || function.cyclomatic > 1 || !function.name.ends_with(')') {
                    add(problem, function.start_line, format!("{}: {value} {unit}", function.name));
                }
            }
        }
        self.repeated_blocks(&mut add);
        for comment in &tree.comments {
            for (offset, note) in reminders(&tree.text[comment.clone()]) {
                add(Problem::Todo, tree.line_at(comment.start + offset), note);
            }
        }
        for definition in self.undocumented() {
            add(Problem::Undocumented, definition.line, definition.qualified_name.clone());
        }
        findings.sort_by_key(|finding| (finding.problem, finding.line));
        findings.dedup_by_key(|finding| (finding.problem, finding.line));
        findings
    }

    fn undocumented(&self) -> impl Iterator<Item = &Definition> {
        let definitions = &self.outline().definitions;
        // Overloads, clauses and prototypes share one comment.
        let documented = definitions.iter().filter(|definition| definition.doc.is_some());
        let mut settled: HashSet<&str> = documented.map(|definition| definition.qualified_name.as_str()).collect();
        definitions.iter().filter(move |definition| {
            let is_special = definition.name.starts_with("__") || definition.name.starts_with('~');
            definition.is_public
                && (definition.kind.is_type() || definition.kind.is_function() || definition.kind == Kind::Declaration)
                && !is_special
                && !definition.node.is_some_and(|id| self.has(id, Role::Inherits))
                && settled.insert(&definition.qualified_name)
        })
    }

    fn repeated_blocks(&self, add: &mut impl FnMut(Problem, usize, String)) {
        let tree = &self.tree;
        let mut comments = tree.comments.iter().peekable();
        let (mut numbers, mut lines) = (Vec::new(), Vec::new());
        let mut line_start = 0;
        for (index, line) in tree.text.split('\n').enumerate() {
            let code_start = line_start + line.len() - line.trim_start().len();
            line_start += line.len() + 1;
            while comments.next_if(|comment| comment.end <= code_start).is_some() {}
            let is_comment = comments.peek().is_some_and(|comment| comment.start <= code_start);
            // Tables and docstrings repeat by nature; only code in functions counts.
            let is_in_function =
                || self.outline().enclosing(code_start).is_some_and(|around| around.kind.is_function());
            let is_text = || tree.node_at(code_start).is_some_and(|id| tree[id].start() < code_start);
            if line.contains(char::is_alphabetic) && !is_comment && is_in_function() && !is_text() {
                numbers.push(index + 1);
                lines.push(line.trim());
            }
        }
        let mut first_seen: HashMap<&[&str], usize> = HashMap::default();
        let mut at = 0;
        while let Some(window) = lines.get(at..at + REPEAT_LINES) {
            let first = *first_seen.entry(window).or_insert(at);
            let is_substantial = window.iter().map(|line| line.len()).sum::<usize>() >= REPEAT_BYTES;
            if first + REPEAT_LINES > at || !is_substantial {
                at += 1;
                continue;
            }
            let length = lines[first..at].iter().zip(&lines[at..]).take_while(|(a, b)| a == b).count();
            let span = |start: usize| format!("{}-{}", numbers[start], numbers[start + length - 1]);
            add(Problem::RepeatedBlock, numbers[at], format!("lines {} repeat {}", span(at), span(first)));
            at += length;
        }
    }
}
