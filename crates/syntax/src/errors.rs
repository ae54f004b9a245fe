//! Where a file does not follow its grammar.

use ambit_text::one_line;
use serde::Serialize;

use crate::source::Source;
use crate::tree::NodeId;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct SyntaxError {
    pub line: usize,
    /// Such as ``missing `)` `` or ``cannot parse `if x` ``. It holds no position, so it survives edits elsewhere.
    pub message: String,
}

impl Source<'_> {
    /// At most one error a line, in order. A grammar can lag behind its language, so valid code may be listed.
    pub fn syntax_errors(&self) -> Vec<SyntaxError> {
        let tree = &self.tree;
        let grammar = self.language.grammar();
        let mut errors: Vec<SyntaxError> = Vec::new();
        for id in self.faults() {
            let (offset, message) = if tree[id].is_error {
                let start = tree[self.first_stray_token(id)].start();
                let rest = &tree.text[start..tree.text.floor_char_boundary(start + 200)];
                (start, format!("cannot parse `{}`", one_line(rest.lines().next().unwrap_or_default(), 40)))
            } else {
                (tree[id].start(), format!("missing `{}`", grammar.node_kind_for_id(tree[id].kind).unwrap_or_default()))
            };
            errors.push(SyntaxError { line: tree.line_at(offset), message });
        }
        errors.sort_by_key(|error| error.line);
        errors.dedup_by_key(|error| error.line);
        errors
    }

    /// The nodes that the parser skipped or made up, in order.
    pub(crate) fn faults(&self) -> Vec<NodeId> {
        self.tree.ids().filter(|&id| self.tree[id].is_error || self.tree[id].is_missing).collect()
    }

    /// An error node can swallow much sound code before the fault, which starts at its first loose token.
    fn first_stray_token(&self, error: NodeId) -> NodeId {
        let tree = &self.tree;
        tree.children(error).find(|&child| tree[child].after == child + 1 && !tree[child].is_comment).unwrap_or(error)
    }
}
