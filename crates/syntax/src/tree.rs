//! A syntax tree flattened in document order.
//!
//! Parents and siblings are one step away, unlike in tree-sitter's own tree, and every analysis is a plain loop,
//! so no depth of nesting can overflow the stack.

use std::ops::Range;

pub(crate) type NodeId = u32;
const NONE: NodeId = NodeId::MAX;

pub(crate) struct Node {
    pub kind: u16,
    /// The field of the parent that holds this node, or 0.
    pub field: u16,
    pub is_named: bool,
    pub is_comment: bool,
    pub is_error: bool,
    pub is_missing: bool,
    start: u32,
    end: u32,
    parent: NodeId,
    previous: NodeId,
    /// The first node that is not inside this one.
    pub after: NodeId,
}

impl Node {
    pub fn start(&self) -> usize {
        self.start as usize
    }

    pub fn end(&self) -> usize {
        self.end as usize
    }

    pub fn bytes(&self) -> Range<usize> {
        self.start()..self.end()
    }
}

pub(crate) struct Tree<'text> {
    pub text: &'text str,
    nodes: Vec<Node>,
    pub comments: Vec<Range<usize>>,
    line_starts: Vec<u32>,
}

impl<'text> Tree<'text> {
    pub fn flatten(parsed: &tree_sitter::Tree, text: &'text str, comment_kinds: &[bool]) -> Self {
        let line_ends = memchr::memchr_iter(b'\n', text.as_bytes()).map(|offset| offset as u32 + 1);
        let line_starts = std::iter::once(0).chain(line_ends).collect();
        let mut tree = Tree { text, nodes: Vec::new(), comments: Vec::new(), line_starts };
        tree.append(parsed, 0, comment_kinds);
        tree
    }

    /// Adds the tree of the piece of text that starts at `offset`. The first piece's root is the root of all.
    pub fn append(&mut self, parsed: &tree_sitter::Tree, offset: usize, comment_kinds: &[bool]) {
        let mut cursor = parsed.walk();
        let (mut parent, mut previous) = (NONE, NONE);
        if let Some(last) = self.ids().next_back() {
            (parent, previous) = (0, self.ancestors(last).find(|&id| self[id].parent == 0).unwrap_or(NONE));
            if !cursor.node().is_error() && !cursor.goto_first_child() {
                return;
            }
        }
        let Self { text, nodes, comments, .. } = self;
        nodes.reserve(parsed.root_node().descendant_count());
        'walk: loop {
            let node = cursor.node();
            let id = nodes.len() as NodeId;
            let kind = node.kind_id();
            let is_comment = comment_kinds.get(usize::from(kind)) == Some(&true);
            let [start, end] = [node.start_byte(), node.end_byte()].map(|at| text.floor_char_boundary(offset + at));
            if is_comment {
                comments.push(start..start + text[start..end].trim_end().len());
            }
            nodes.push(Node {
                kind,
                field: cursor.field_id().map_or(0, u16::from),
                is_named: node.is_named(),
                is_comment,
                is_error: kind == u16::MAX,
                is_missing: start == end && node.has_error(),
                start: start as u32,
                end: end as u32,
                parent,
                previous,
                after: id + 1,
            });
            if !is_comment && cursor.goto_first_child() {
                (parent, previous) = (id, NONE);
                continue;
            }
            previous = id;
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    break 'walk;
                }
                nodes[parent as usize].after = id + 1;
                (parent, previous) = (nodes[parent as usize].parent, parent);
            }
        }
        nodes[0].after = nodes.len() as NodeId;
        nodes[0].end = text.floor_char_boundary(offset + parsed.root_node().end_byte()) as u32;
    }

    pub fn ids(&self) -> Range<NodeId> {
        0..self.nodes.len() as NodeId
    }

    pub fn text_of(&self, id: NodeId) -> &'text str {
        &self.text[self[id].bytes()]
    }

    pub fn parent(&self, id: NodeId) -> Option<NodeId> {
        Some(self[id].parent).filter(|&parent| parent != NONE)
    }

    pub fn ancestors(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(id), |&id| self.parent(id))
    }

    pub fn children(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(id + 1).filter(|&first| first < self[id].after), |&child| self.next(child))
    }

    pub fn next(&self, id: NodeId) -> Option<NodeId> {
        let after = self[id].after;
        (after < self[self.parent(id)?].after).then_some(after)
    }

    pub fn previous(&self, id: NodeId) -> Option<NodeId> {
        Some(self[id].previous).filter(|&previous| previous != NONE)
    }

    /// The nearest sibling in one direction that is named and not a comment.
    pub fn neighbour(&self, id: NodeId, step: fn(&Self, NodeId) -> Option<NodeId>) -> Option<NodeId> {
        std::iter::successors(step(self, id), |&id| step(self, id))
            .find(|&id| self[id].is_named && !self[id].is_comment)
    }

    pub fn token_before(&self, id: NodeId) -> Option<NodeId> {
        self.ancestors(id).find(|&id| self.previous(id).is_some()).map(|first| first - 1)
    }

    /// The smallest node that holds a byte.
    pub fn node_at(&self, offset: usize) -> Option<NodeId> {
        let last_started = self.nodes.partition_point(|node| node.start() <= offset).checked_sub(1)?;
        self.ancestors(last_started as NodeId).find(|&id| offset < self[id].end())
    }

    /// The line of a byte, from 1.
    pub fn line_at(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start as usize <= offset)
    }

    pub fn line_start(&self, offset: usize) -> usize {
        self.line_starts[self.line_at(offset) - 1] as usize
    }
}

impl std::ops::Index<NodeId> for Tree<'_> {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id as usize]
    }
}
