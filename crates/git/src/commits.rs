//! Commits: their place in the graph, and what they say.

use crate::error::OrDamaged;
use crate::{Error, ObjectId, Repository, Result};
use ambit_sandbox::repository::RepositoryPlace;
use foldhash::HashSet;
use gix_commitgraph::Graph;
use gix_object::bstr::ByteSlice;
use gix_object::commit::ref_iter::Token;
use gix_object::{CommitRef, CommitRefIter, Kind};

pub(crate) struct Ancestry {
    /// Where a shallow clone ends.
    cut_off: HashSet<ObjectId>,
    /// Git's own table of parents, which spares unpacking each commit.
    graph: Option<Graph>,
}

#[derive(Clone)]
pub(crate) struct Node {
    pub tree: ObjectId,
    pub parents: Vec<ObjectId>,
    /// When it was committed, in seconds.
    pub time: i64,
}

/// Its texts are decoded and redacted.
pub struct Commit {
    pub id: ObjectId,
    pub parents: Vec<ObjectId>,
    pub author: String,
    /// When it was written, in seconds.
    pub time: i64,
    /// The author's time zone, in seconds east of UTC.
    pub offset: i32,
    pub message: String,
}

impl Commit {
    /// The first paragraph, on one line.
    pub fn subject(&self) -> String {
        let lines: Vec<&str> = self.message.lines().take_while(|line| !line.trim().is_empty()).collect();
        ambit_text::one_line(&lines.join(" "), 200)
    }
}

fn read_graph(place: &RepositoryPlace) -> Option<Graph> {
    let folder = place.shared.folder(b"objects/info").ok()?;
    let file = |name: &[u8]| gix_commitgraph::File::new(folder.map(name).ok()??.0, Default::default()).ok();
    let chained = || {
        let chain = folder.read_optional(b"commit-graphs/commit-graph-chain");
        chain.lines().map(|id| file(&[b"commit-graphs/graph-", id, b".graph"].concat())).collect::<Option<Vec<_>>>()
    };
    Graph::new(file(b"commit-graph").map(|file| vec![file]).or_else(chained).filter(|files| !files.is_empty())?).ok()
}

fn node_in(graph: &Graph, id: ObjectId) -> Option<Node> {
    let commit = graph.commit_by_id(id)?;
    let parent = |position: gix_commitgraph::Position| {
        (position.0 < graph.num_commits()).then(|| graph.id_at(position).to_owned())
    };
    Some(Node {
        tree: commit.root_tree_id().to_owned(),
        time: commit.committer_timestamp() as i64,
        parents: commit.iter_parents().map(|position| parent(position.ok()?)).collect::<Option<_>>()?,
    })
}

impl Repository {
    fn ancestry(&self) -> &Ancestry {
        self.ancestry.get_or_init(|| {
            let shallow = self.place.shared.read_optional(b"shallow");
            let cut_off = shallow.lines().filter_map(|line| ObjectId::from_hex(line).ok()).collect();
            Ancestry { cut_off, graph: read_graph(&self.place).filter(|graph| graph.object_hash() == self.hash) }
        })
    }

    pub fn is_shallow(&self) -> bool {
        !self.ancestry().cut_off.is_empty()
    }

    /// Whether a shallow clone lacks this commit's parents.
    pub fn is_cut_off(&self, id: ObjectId) -> bool {
        self.ancestry().cut_off.contains(&id)
    }

    pub(crate) fn node(&self, id: ObjectId) -> Result<Node> {
        let in_graph = self.ancestry().graph.as_ref().and_then(|graph| node_in(graph, id));
        let mut node = match (in_graph, &self.known) {
            (Some(node), _) => node,
            (None, Some(known)) => known.nodes.get_or_unpack(id, || self.parse_node(id))?,
            (None, None) => self.parse_node(id)?,
        };
        if self.is_cut_off(id) {
            node.parents.clear();
        }
        Ok(node)
    }

    fn parse_node(&self, id: ObjectId) -> Result<Node> {
        let mut node = Node { tree: self.hash.empty_tree(), parents: Vec::new(), time: 0 };
        for token in CommitRefIter::from_bytes(&self.object_of_kind(id, Kind::Commit)?, self.hash) {
            match token.or_damaged("history")? {
                Token::Tree { id } => node.tree = id,
                Token::Parent { id } => node.parents.push(id),
                Token::Committer { signature } => return Ok(Node { time: signature.seconds(), ..node }),
                _ => {}
            }
        }
        Err(Error::Damaged("history"))
    }

    /// The empty tree for `None`.
    pub(crate) fn tree_of(&self, commit: Option<ObjectId>) -> Result<ObjectId> {
        commit.map_or(Ok(self.hash.empty_tree()), |commit| Ok(self.node(commit)?.tree))
    }

    pub fn commit(&self, id: ObjectId) -> Result<Commit> {
        let bytes = self.object_of_kind(id, Kind::Commit)?;
        let commit = CommitRef::from_bytes(&bytes, self.hash).or_damaged("history")?;
        let author = commit.author().or_damaged("history")?;
        let mailmap =
            self.mailmap.get_or_init(|| gix_mailmap::Snapshot::from_bytes(&self.place.top.read_optional(b".mailmap")));
        let name = mailmap.try_resolve_ref(author).and_then(|known| known.name).unwrap_or(author.name);
        Ok(Commit {
            id,
            parents: if self.is_cut_off(id) { Vec::new() } else { commit.parents().collect() },
            author: ambit_text::one_line(&ambit_text::visible_text(name), 100),
            time: author.seconds(),
            offset: author.time().map_or(0, |time| time.offset),
            message: ambit_text::visible_text(commit.message).trim().to_owned(),
        })
    }
}
