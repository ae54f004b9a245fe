//! Builds the outline in one pass over the tree.

use std::ops::Range;

use ambit_text::one_line;

use crate::imports;
use crate::names::{name_segments, signature_line};
use crate::outline::{Definition, Kind, Outline};
use crate::rules::{Part, Role, Rule};
use crate::source::Source;
use crate::tree::NodeId;

/// Definitions nested deeper are left out: their qualified names would grow with the square of the depth.
const MAX_DEPTH: usize = 32;
const MAX_NAMES_SHARING_A_DOC: usize = 16;
const MAX_NAME_BYTES: usize = 500;
const MAX_SIGNATURE_BYTES: usize = 400;
/// For a definition shown with its value.
const MAX_VALUE_BYTES: usize = 120;

#[derive(Clone, Copy)]
struct Scope {
    after: NodeId,
    definition: Option<usize>,
    /// Inside a function, named or not.
    is_local: bool,
    /// Set by a label such as `private:`.
    section_is_public: Option<bool>,
}

struct Builder<'a, 'text> {
    source: &'a Source<'text>,
    definitions: Vec<Definition>,
    scopes: Vec<Scope>,
    macros_added: usize,
}

pub(crate) fn build(source: &Source) -> Outline {
    let tree = &source.tree;
    let file = Scope { after: NodeId::MAX, definition: None, is_local: false, section_is_public: None };
    let mut builder = Builder { source, definitions: Vec::new(), scopes: vec![file], macros_added: 0 };
    for id in tree.ids() {
        builder.visit(id);
    }
    builder.scopes.truncate(1);
    builder.add_macros_before(usize::MAX);
    let mut definitions = builder.definitions;
    let exports = imports::exports(source, &mut definitions);
    for index in 0..definitions.len() {
        let hides = |parent: &Definition| !parent.is_public && !matches!(parent.kind, Kind::Module | Kind::Extension);
        if definitions[index].parent.is_some_and(|parent| hides(&definitions[parent])) {
            definitions[index].is_public = false;
        }
    }
    Outline { definitions, imports: imports::imports(source), exports }
}

impl Builder<'_, '_> {
    fn scope(&mut self) -> &mut Scope {
        self.scopes.last_mut().expect("the file's scope never ends")
    }

    fn visit(&mut self, id: NodeId) {
        let Source { tree, rules, .. } = self.source;
        if let Some(next) = self.source.hidden.macros.get(self.macros_added)
            && next.bytes.start < tree[id].start()
        {
            self.add_macros_before(tree[id].start());
        }
        while self.scope().after <= id {
            self.scopes.pop();
        }
        let mut is_defined = false;
        let wanted = |role| matches!(role, Role::Defines(_) | Role::Opens { .. }) || role.is_unnamed_function();
        for rule in rules.matching(tree, id, wanted) {
            match rule.role {
                Role::Defines(kind) => is_defined = is_defined || self.define(id, kind, rule),
                Role::Opens { public } => {
                    self.scope().section_is_public = Some(public);
                    break;
                }
                _ => {
                    let scope = Scope { after: tree[id].after, is_local: true, ..*self.scope() };
                    self.scopes.push(scope);
                }
            }
        }
    }

    fn add_macros_before(&mut self, offset: usize) {
        let Source { tree, hidden, .. } = self.source;
        while let Some(found) = hidden.macros.get(self.macros_added).filter(|found| found.bytes.start < offset) {
            self.macros_added += 1;
            let mut around = self.scopes.iter().rev().filter_map(|scope| scope.definition);
            let parent = around.find(|&index| self.definitions[index].bytes.contains(&found.bytes.start));
            let name = tree.text[found.name.clone()].to_owned();
            let (doc, start) = self.source.comment_above(found.bytes.start).unzip();
            let head = &tree.text[found.bytes.start..found.head_end];
            self.definitions.push(Definition {
                kind: Kind::Macro,
                qualified_name: name.clone(),
                name,
                signature: signature_line(&head.replace("\\\n", "").replace("\\\r\n", ""), MAX_VALUE_BYTES),
                // One without a value is an include guard or a switch.
                is_public: parent.is_none() && found.bytes.end > found.name.end,
                depth: parent.map_or(0, |index| self.definitions[index].depth + 1),
                parent,
                doc,
                ..self.placed(found.bytes.clone(), start, found.name.clone())
            });
        }
    }

    /// A definition with only its position filled in.
    fn placed(&self, bytes: Range<usize>, doc_start: Option<usize>, name_bytes: Range<usize>) -> Definition {
        let tree = &self.source.tree;
        let first = doc_start.map_or(bytes.start, |start| start.min(bytes.start));
        let end = bytes.start + tree.text[bytes.clone()].trim_end().len();
        Definition {
            kind: Kind::Variable,
            name: String::new(),
            qualified_name: String::new(),
            signature: String::new(),
            line: tree.line_at(name_bytes.start),
            start_line: tree.line_at(bytes.start),
            end_line: tree.line_at(end),
            doc: None,
            is_public: false,
            depth: 0,
            parent: None,
            bytes: first..end,
            doc_line: tree.line_at(first),
            name_bytes,
            node: None,
            body: None,
        }
    }

    /// Returns whether the rule found a name.
    fn define(&mut self, id: NodeId, kind: Kind, rule: &Rule) -> bool {
        let source = self.source;
        let Source { tree, language, .. } = source;
        let scope = *self.scope();
        let names = rule.nodes(Part::Name, tree, id);
        let parent = scope.definition.map(|index| &self.definitions[index]);
        let depth = parent.map_or(0, |parent| parent.depth + 1);
        let is_local_value = scope.is_local && (kind.is_value() || kind == Kind::Declaration);
        if names.is_empty() || is_local_value || depth >= MAX_DEPTH {
            return !names.is_empty();
        }
        let is_member = !scope.is_local && parent.is_some_and(|p| p.kind.is_type() || p.kind == Kind::Extension);
        let prefix = parent.map(|parent| parent.qualified_name.clone());
        let owner = rule.nodes(Part::Owner, tree, id).first().map(|&owner| tree.text_of(owner));
        let body = rule.nodes(Part::Body, tree, id).first().copied();
        let outer = tree.ancestors(id).skip(1).take_while(|&up| source.has(up, Role::Wrapper)).last().unwrap_or(id);
        let head_start = source.start_with_hidden_words(outer);
        let start = source.first_attribute(outer).map_or(head_start, |first| tree[first].start());
        let signature = source.signature(outer, head_start, body, kind);
        let (doc, doc_start) = source.documentation(id, head_start, start);
        let (is_marked_private, is_marked_public) = (source.has(id, Role::Private), source.has(id, Role::Public));
        for (position, name_node) in names.into_iter().enumerate() {
            let written = source.hidden.real_name(tree[name_node].bytes());
            if written.len() > MAX_NAME_BYTES || owner.is_some_and(|owner| owner.len() > MAX_NAME_BYTES) {
                continue;
            }
            let mut segments = owner.map(name_segments).unwrap_or_default();
            segments.extend(name_segments(&tree.text[written.clone()]));
            let Some(&name) = segments.last() else { continue };
            let name_start = name.as_ptr() as usize - tree.text.as_ptr() as usize;
            let is_private = scope.is_local || is_marked_private || source.has(name_node, Role::Private);
            let is_public_here = scope.section_is_public.unwrap_or(language.public_by_default);
            let is_public = !is_private && (is_marked_public || is_public_here || source.has(name_node, Role::Public));
            let kind = match kind {
                Kind::Function if is_member || segments.len() > 1 => Kind::Method,
                Kind::Variable if is_member => Kind::Field,
                Kind::Variable if !name.contains(char::is_lowercase) => Kind::Constant,
                other => other,
            };
            let path: Vec<_> = prefix.as_deref().into_iter().chain(segments).collect();
            self.definitions.push(Definition {
                kind,
                name: one_line(name, MAX_NAME_BYTES),
                qualified_name: one_line(&path.join(language.separator), usize::MAX),
                signature: signature.clone(),
                doc: doc.as_ref().filter(|_| position < MAX_NAMES_SHARING_A_DOC).cloned(),
                is_public,
                depth,
                parent: scope.definition,
                node: Some(id),
                body,
                ..self.placed(start..tree[outer].end(), doc_start, name_start..name_start + name.len())
            });
        }
        if let Some(last) =
            self.definitions.len().checked_sub(1).filter(|&last| self.definitions[last].node == Some(id))
        {
            let is_local = kind.is_function() || matches!(kind, Kind::Macro | Kind::Property);
            self.scopes.push(Scope {
                after: tree[id].after,
                definition: Some(last),
                is_local,
                section_is_public: None,
            });
        }
        true
    }
}

impl Source<'_> {
    /// Takes in macros before the node on its line, which the grammar was not shown.
    fn start_with_hidden_words(&self, id: NodeId) -> usize {
        let tree = &self.tree;
        let (start, line_start) = (tree[id].start(), tree.line_start(tree[id].start()));
        if self.language.dialect.is_none() || tree.token_before(id).is_some_and(|token| tree[token].end() > line_start)
        {
            return start;
        }
        start - tree.text[line_start..start].trim_start().len()
    }

    fn first_attribute(&self, id: NodeId) -> Option<NodeId> {
        let before = |&id: &NodeId| self.tree.neighbour(id, crate::tree::Tree::previous);
        std::iter::successors(before(&id), before).take_while(|&id| self.has(id, Role::Attribute)).last()
    }

    fn signature(&self, outer: NodeId, start: usize, body: Option<NodeId>, kind: Kind) -> String {
        let tree = &self.tree;
        let end = body.map_or(tree[outer].end(), |body| tree[body].start());
        let mut head = String::new();
        let (mut copied, mut id) = (start, outer);
        // Indentation is squeezed out later, so allow for more than is kept.
        let reach = |copied: usize| tree.text.floor_char_boundary(end.min(copied + 4 * MAX_SIGNATURE_BYTES));
        while id < tree[outer].after && tree[id].start() < reach(copied) && head.len() < 4 * MAX_SIGNATURE_BYTES {
            if tree[id].is_comment || self.has(id, Role::Attribute) {
                head.push_str(&tree.text[copied..tree[id].start()]);
                (copied, id) = (tree[id].end(), tree[id].after);
            } else {
                id += 1;
            }
        }
        head.push_str(tree.text.get(copied..reach(copied)).unwrap_or_default());
        let shows_value = body.is_none() && (kind.is_value() || kind == Kind::Type);
        let (head, limit) = match head.trim_start().split_once('\n') {
            Some((first_line, _)) if shows_value && !first_line.trim_end().ends_with('<') => {
                (first_line, MAX_VALUE_BYTES)
            }
            _ => (head.as_str(), if shows_value { MAX_VALUE_BYTES } else { MAX_SIGNATURE_BYTES }),
        };
        let head = head.trim_end_matches(|c: char| c.is_whitespace() || "{([:;=,".contains(c));
        signature_line(head, limit)
    }
}
