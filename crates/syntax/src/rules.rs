//! A language's rule files, compiled against its grammar.

use crate::outline::Kind;
use crate::selector::{Path, Step};
use crate::tree::{NodeId, Tree};

/// What a rule says about the nodes that it matches.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Defines(Kind),
    Flow(Flow),
    /// Starts a run of public or private members.
    Opens {
        public: bool,
    },
    Public,
    Private,
    /// Overrides something, whose documentation it shares.
    Inherits,
    Wrapper,
    Attribute,
    Doc,
    Import,
    Export,
    /// Lists all that the file exports.
    ExportsOnly,
    String,
    Code,
    Call,
    Swallow,
}

/// How a node counts towards complexity.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Flow {
    Branch,
    Decision,
    Else,
    Switch,
    Case,
    Logic,
    Jump,
    /// An unnamed function that counts towards the one around it.
    Lambda,
    /// An unnamed function that is measured on its own.
    Closure,
}

const ROLES: [(&str, Role); 24] = [
    ("branch", Role::Flow(Flow::Branch)),
    ("decision", Role::Flow(Flow::Decision)),
    ("else", Role::Flow(Flow::Else)),
    ("switch", Role::Flow(Flow::Switch)),
    ("case", Role::Flow(Flow::Case)),
    ("logic", Role::Flow(Flow::Logic)),
    ("jump", Role::Flow(Flow::Jump)),
    ("lambda", Role::Flow(Flow::Lambda)),
    ("closure", Role::Flow(Flow::Closure)),
    ("opens-public", Role::Opens { public: true }),
    ("opens-private", Role::Opens { public: false }),
    ("public", Role::Public),
    ("private", Role::Private),
    ("inherits", Role::Inherits),
    ("wrapper", Role::Wrapper),
    ("attribute", Role::Attribute),
    ("doc", Role::Doc),
    ("import", Role::Import),
    ("export", Role::Export),
    ("exports-only", Role::ExportsOnly),
    ("string", Role::String),
    ("code", Role::Code),
    ("call", Role::Call),
    ("swallow", Role::Swallow),
];

/// A piece of a matched node that a rule points at.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Part {
    Name,
    Owner,
    Body,
    Text,
    Module,
    Span,
    Names,
    Locals,
}

const PARTS: [(&str, Part); 8] = [
    ("name", Part::Name),
    ("owner", Part::Owner),
    ("body", Part::Body),
    ("text", Part::Text),
    ("module", Part::Module),
    ("span", Part::Span),
    ("names", Part::Names),
    ("locals", Part::Locals),
];

pub(crate) struct Rule {
    pub role: Role,
    subject: Step,
    parts: Vec<(Part, Path)>,
}

impl Rule {
    /// The nodes of one part, in document order.
    pub fn nodes(&self, part: Part, tree: &Tree, id: NodeId) -> Vec<NodeId> {
        let mut found = Vec::new();
        self.parts.iter().filter(|(own, _)| *own == part).for_each(|(_, path)| path.collect(tree, id, &mut found));
        found.sort_unstable();
        found
    }

    fn parse(line: &str, grammar: &tree_sitter::Language) -> Result<Self, String> {
        let mut is_quoted = false;
        let mut words = line
            .split(|c| {
                is_quoted ^= c == '\'';
                c == ' ' && !is_quoted
            })
            .filter(|word| !word.is_empty());
        let role = words.next().unwrap_or_default();
        let role = lookup(&ROLES, role).or_else(|_| lookup(&Kind::NAMES, role).map(Role::Defines))?;
        let subject = Path::parse(words.next().unwrap_or_default(), grammar)?;
        let subject = subject.into_only_step().ok_or("the subject must be one step")?;
        let mut parts = Vec::new();
        for word in words {
            let (part, path) = word.split_once('=').ok_or("expected part=path")?;
            parts.push((lookup(&PARTS, part)?, Path::parse(path, grammar)?));
        }
        for (part, default) in [(Part::Name, "name:"), (Part::Body, "body:")] {
            if matches!(role, Role::Defines(_)) && parts.iter().all(|(own, _)| *own != part) {
                // Some grammars have no such field at all.
                parts.extend(Path::parse(default, grammar).map(|path| (part, path)));
            }
        }
        Ok(Rule { role, subject, parts })
    }
}

fn lookup<T: Copy>(table: &[(&str, T)], word: &str) -> Result<T, String> {
    table.iter().find(|(name, _)| *name == word).map(|&(_, value)| value).ok_or_else(|| format!("unknown `{word}`"))
}

pub(crate) struct Rules {
    rules: Vec<Rule>,
    /// For each kind of node, the rules that name it, in the order written.
    by_kind: Vec<Vec<u16>>,
    for_any_kind: Vec<u16>,
    pub comment_kinds: Vec<bool>,
    /// What top-level declarations start with.
    pub restarts: Vec<String>,
    /// What starts a new statement or member at the start of a line, though the grammar wants a semicolon before it.
    pub breaks: Vec<String>,
}

impl Rules {
    pub fn compile(files: &[&str], grammar: &tree_sitter::Language) -> Result<Self, String> {
        let text = files.join("\n").replace('\r', "").replace("\n ", " ");
        let mut abbreviations: Vec<(String, String)> = Vec::new();
        let mut rules = Vec::new();
        let mut by_kind = vec![Vec::new(); grammar.node_kind_count()];
        let (mut for_any_kind, mut restarts, mut breaks) = (Vec::new(), Vec::new(), Vec::new());
        for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            let expand =
                |text: &str| abbreviations.iter().fold(text.to_owned(), |text, (from, to)| text.replace(from, to));
            if let Some((name, value)) = line.split_once(" = ").filter(|_| line.starts_with('$')) {
                abbreviations.push((name.to_owned(), expand(value)));
                continue;
            }
            if let Some((role @ ("restart" | "break"), words)) = line.split_once(' ') {
                let list = if role == "restart" { &mut restarts } else { &mut breaks };
                list.extend(words.split_whitespace().map(str::to_owned));
                continue;
            }
            let rule = Rule::parse(&expand(line), grammar).map_err(|error| format!("{error} in `{line}`"))?;
            let index = rules.len() as u16;
            if rule.subject.kinds.is_empty() {
                for_any_kind.push(index);
            }
            rule.subject.kinds.iter().for_each(|&kind| by_kind[usize::from(kind)].push(index));
            rules.push(rule);
        }
        let comment_kinds = (0..by_kind.len() as u16)
            .map(|kind| grammar.node_kind_for_id(kind).is_some_and(|name| name.ends_with("comment")))
            .collect();
        Ok(Rules { rules, by_kind, for_any_kind, comment_kinds, restarts, breaks })
    }

    fn naming(&self, kind: u16) -> &[u16] {
        self.by_kind.get(usize::from(kind)).map_or(&[], Vec::as_slice)
    }

    /// The rules of the wanted roles that name this node's kind and match it.
    pub fn matching(&self, tree: &Tree, id: NodeId, wanted: impl Fn(Role) -> bool) -> impl Iterator<Item = &Rule> {
        let rules = self.naming(tree[id].kind).iter().map(|&index| &self.rules[usize::from(index)]);
        rules.filter(move |rule| wanted(rule.role) && rule.subject.matches(tree, id))
    }

    /// Whether a node has a role, counting the rules that name no kind too.
    pub fn has(&self, tree: &Tree, id: NodeId, role: Role) -> bool {
        let rules = self.naming(tree[id].kind).iter().chain(&self.for_any_kind);
        rules
            .map(|&index| &self.rules[usize::from(index)])
            .any(|rule| rule.role == role && rule.subject.matches(tree, id))
    }

    pub fn flow(&self, tree: &Tree, id: NodeId) -> Option<Flow> {
        match self.matching(tree, id, |role| matches!(role, Role::Flow(_))).next()?.role {
            Role::Flow(flow) => Some(flow),
            _ => None,
        }
    }
}

impl Role {
    pub fn is_unnamed_function(self) -> bool {
        matches!(self, Role::Flow(Flow::Lambda | Flow::Closure))
    }
}
