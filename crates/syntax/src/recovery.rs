//! Second tries at a file that does not parse, so that one fault, of the code or of the grammar, does not cost the
//! definitions after it. Each reads the text once more, and is kept only if it does no worse.

use std::mem::{replace, take};

use crate::names::is_word_character;
use crate::rules::Role;
use crate::source::Source;
use crate::tree::{NodeId, Tree};

/// A string's text is the literal itself, or a child of it.
const STRING_DEPTH: usize = 2;

/// Gives `None` once the time is up.
type Parse<'a> = &'a mut dyn FnMut(&[u8]) -> Option<tree_sitter::Tree>;

#[derive(Clone, Copy)]
struct Measure {
    faults: usize,
    top_level: usize,
}

impl<'text> Source<'text> {
    /// `bytes` are what the grammar was shown.
    pub(crate) fn recover(&mut self, bytes: &[u8], parse: Parse) -> Option<()> {
        let (text, comment_kinds) = (self.tree.text, &self.rules.comment_kinds);
        let mended = self.with_semicolons(bytes);
        let has_fewer_faults = |now: Measure, before: Measure| now.faults < before.faults;
        let bytes: &[u8] = match &mended {
            Some(mended) if self.adopt(Tree::flatten(&parse(mended)?, text, comment_kinds), has_fewer_faults) => mended,
            _ => bytes,
        };
        let cuts = self.cuts()?;
        // An empty file has a sound root, which the first piece may lack.
        let mut tree = Tree::flatten(&parse(b"")?, text, comment_kinds);
        for piece in cuts.windows(2) {
            tree.append(&parse(&bytes[piece[0]..piece[1]])?, piece[0], comment_kinds);
        }
        self.adopt(tree, |now, before| now.top_level >= before.top_level || has_fewer_faults(now, before)).then_some(())
    }

    /// Returns whether `tree` took the place of the present one.
    fn adopt(&mut self, tree: Tree<'text>, is_better: impl Fn(Measure, Measure) -> bool) -> bool {
        let measure = |source: &Self| Measure {
            faults: source.faults().len(),
            top_level: source.outline().definitions.iter().filter(|definition| definition.depth == 0).count(),
        };
        let before = measure(self);
        let earlier = (replace(&mut self.tree, tree), take(&mut self.outline));
        let is_kept = is_better(measure(self), before);
        if !is_kept {
            (self.tree, self.outline) = earlier;
        }
        is_kept
    }

    /// The text with a semicolon in the indentation before each break, if there is any.
    fn with_semicolons(&self, bytes: &[u8]) -> Option<Vec<u8>> {
        let mut mended: Option<Vec<u8>> = None;
        let mut comments = self.tree.comments.iter().peekable();
        let mut is_after_operand = false;
        for (start, line) in self.lines().filter(|_| !self.rules.breaks.is_empty()) {
            let code_start = start + line.len() - line.trim_start().len();
            let mut code_end = start + line.trim_end().len();
            while comments.next_if(|comment| comment.end < code_end).is_some() {}
            code_end = comments.peek().map_or(code_end, |comment| comment.start.min(code_end));
            let code = self.tree.text.get(code_start..code_end).unwrap_or_default().trim_end();
            // With a space after it, `<` compares.
            let breaks = |mark: &String| code.strip_prefix(mark).is_some_and(|rest| !rest.starts_with([' ', '=']));
            if is_after_operand && line.starts_with([' ', '\t']) && self.rules.breaks.iter().any(breaks) {
                mended.get_or_insert_with(|| bytes.to_vec())[start] = b';';
            }
            if !code.is_empty() {
                let ends_operand = |last| is_word_character(last) || ">])}'\"".contains(last);
                is_after_operand = code.ends_with(ends_operand) && !code.ends_with("=>");
            }
        }
        mended
    }

    /// The two ends of the text and the starts of its top-level declarations, if a fault has swallowed one of them.
    fn cuts(&self) -> Option<Vec<usize>> {
        let tree = &self.tree;
        let faults = self.faults();
        let holds_fault =
            |id: NodeId| faults.get(faults.partition_point(|&fault| fault < id)).is_some_and(|&it| it < tree[id].after);
        let statements: Vec<NodeId> = if tree[0].is_error { vec![0] } else { tree.children(0).collect() };
        let (mut cuts, mut is_any_swallowed, mut is_decorated) = (vec![0], false, false);
        for (start, line) in self.lines() {
            let first_word = line.split(|character| !is_word_character(character)).next().unwrap_or_default();
            // An opening that is no word is a decorator's, which stays with what follows it.
            let opens = |opening: &String| {
                if first_word.is_empty() { line.starts_with(opening) } else { first_word == opening }
            };
            if !self.rules.restarts.iter().any(opens) || replace(&mut is_decorated, first_word.is_empty()) {
                continue;
            }
            let around = tree.node_at(start).and_then(|id| tree.ancestors(id).find(|&id| tree[id].start() < start));
            let mut nearest = around.into_iter().flat_map(|id| tree.ancestors(id)).take(STRING_DEPTH);
            if nearest.any(|id| tree[id].is_comment || self.has(id, Role::String)) {
                continue;
            }
            let statement = statements.get(statements.partition_point(|&id| tree[id].end() <= start));
            match statement.filter(|&&id| tree[id].start() < start) {
                Some(&id) if holds_fault(id) => is_any_swallowed = true,
                // Sound, and so a body that is not indented.
                Some(&id) if tree[id].end() >= start + line.trim_end().len() => continue,
                _ => {}
            }
            cuts.push(start);
        }
        cuts.push(tree.text.len());
        is_any_swallowed.then_some(cuts)
    }

    fn lines(&self) -> impl Iterator<Item = (usize, &'text str)> {
        self.tree.text.split_inclusive('\n').scan(0, |next, line| Some((replace(next, *next + line.len()), line)))
    }
}
