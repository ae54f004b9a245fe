//! Which commit last changed each line. Lines are handed from a commit to its parents until none has them.

use crate::changes::FILE;
use crate::commits::Node;
use crate::history::Queue;
use crate::trees::PathFinder;
use crate::{Error, ObjectId, Repository, Result, Version};
use foldhash::HashMap;
use std::ops::Range;
use std::rc::Rc;

/// The scope's file, ready to have its lines traced.
pub struct Blame<'a> {
    repository: &'a Repository,
    /// Decoded and redacted.
    pub text: String,
    bytes: Rc<[u8]>,
    tips: Vec<ObjectId>,
    /// Its name in the last commit.
    committed_path: Vec<u8>,
}

/// A line's number in some version, and its place in the answer.
type Line = (u32, usize);

/// A version of the file, and the lines that it may have brought in.
struct Suspect {
    node: Node,
    version: Version,
    bytes: Option<Rc<[u8]>>,
    lines: Vec<Line>,
}

/// A commit, and which of the file's names it has there.
type Key = (ObjectId, usize);

/// The length of the whole lines in the equal kilobytes at the end. `git blame` leaves them out of its diffs, which
/// is quicker and affects its choice among equally good ones.
fn common_tail(old: &[u8], new: &[u8]) -> usize {
    let equal = old.rchunks_exact(1024).zip(new.rchunks_exact(1024)).take_while(|(a, b)| a == b).count() * 1024;
    memchr::memchr(b'\n', &old[old.len() - equal..]).map_or(0, |line_end| equal - line_end - 1)
}

/// Splits sorted `lines` of `new` into those that `old` has too, renumbered for it, and the rest.
fn inherited(old: &[u8], new: &[u8], lines: Vec<Line>) -> (Vec<Line>, Vec<Line>) {
    let tail = common_tail(old, new);
    let hunks = ambit_text::changed_lines(&old[..old.len() - tail], &new[..new.len() - tail]);
    let (mut passed, mut kept, mut next) = (Vec::with_capacity(lines.len()), Vec::new(), 0);
    for (line, place) in lines {
        next += hunks[next..].iter().take_while(|hunk| hunk.after.end <= line).count();
        match next.checked_sub(1).map(|last| &hunks[last]) {
            _ if hunks.get(next).is_some_and(|hunk| hunk.after.contains(&line)) => kept.push((line, place)),
            Some(last) => passed.push((line - last.after.end + last.before.end, place)),
            None => passed.push((line, place)),
        }
    }
    (passed, kept)
}

/// In UTF-16 a line does not end at every byte that looks like a line feed.
fn with_plain_line_feeds(bytes: Vec<u8>) -> Rc<[u8]> {
    if ambit_text::newline_of(&bytes).len() == 1 {
        bytes.into()
    } else {
        ambit_text::decode(&bytes).text.as_bytes().into()
    }
}

impl Repository {
    pub fn blame_at(&self, commit: ObjectId) -> Result<Blame<'_>> {
        Ok(Blame::new(self, self.text_file_at(commit)?, vec![commit], self.scope.clone()))
    }

    pub fn blame(&self, is_on_disk: bool) -> Result<Blame<'_>> {
        let refused = |reason: &str| self.refusal(reason);
        let head = self.head()?.commit;
        let mut committed_path = self.scope.clone();
        let mut stored = PathFinder::new(&self.scope).find(self, self.tree_of(head)?)?;
        let committed = stored.filter(|version| version.is_file());
        if stored.is_none() {
            let index = self.index(None)?;
            stored = Some(index.version(&self.scope).ok_or_else(|| refused("is not tracked by git"))?);
            let staged = self.find_renames(self.staged_in(&self.place.visible_below_top, head, &index)?)?;
            let renamed = staged.into_iter().find(|change| change.path == self.scope);
            committed_path = renamed.and_then(|change| change.renamed_from).unwrap_or(committed_path);
        }
        let version = if is_on_disk { Some(Version { mode: FILE, id: None }) } else { committed.or(stored) };
        if is_on_disk && self.filter_of(&self.scope).is_some() {
            return Err(refused("is stored through a filter program, which is not run; git_log shows its history"));
        }
        let tips = head.into_iter().chain(self.follow_ref("MERGE_HEAD")?).collect();
        Ok(Blame::new(self, self.text_file(version, stored)?, tips, committed_path))
    }
}

struct Trace<'a> {
    repository: &'a Repository,
    finders: Vec<PathFinder>,
    queue: Queue<Key>,
    suspects: HashMap<Key, Suspect>,
}

impl<'a> Blame<'a> {
    fn new(repository: &'a Repository, bytes: Vec<u8>, tips: Vec<ObjectId>, committed_path: Vec<u8>) -> Self {
        let text = ambit_text::visible_text(&bytes).into_owned();
        Self { repository, text, bytes: with_plain_line_feeds(bytes), tips, committed_path }
    }

    /// The commit of each of these lines, counted from zero. `None` for one that is not committed.
    pub fn trace(&self, lines: Range<usize>) -> Result<Vec<Option<ObjectId>>> {
        let repository = self.repository;
        let finders = vec![PathFinder::new(&self.committed_path)];
        let mut trace = Trace { repository, finders, queue: Queue::new(), suspects: HashMap::default() };
        let mut commits = vec![None; lines.len()];
        // The work tree acts as a commit whose tree is that of HEAD, so that no rename is looked for.
        let node = Node { tree: repository.tree_of(self.tips.first().copied())?, parents: self.tips.clone(), time: 0 };
        let version = Version::stored(FILE, repository.blob_id(&self.bytes)?);
        let lines = lines.map(|line| line as u32).zip(0..).collect();
        trace.hand_on(0, Suspect { node, version, bytes: Some(self.bytes.clone()), lines })?;
        while let Some(key) = trace.queue.pop() {
            repository.check_time()?;
            let Some(suspect) = trace.suspects.remove(&key) else { continue };
            trace.hand_on(key.1, suspect)?.into_iter().for_each(|(_, place)| commits[place] = Some(key.0));
        }
        Ok(commits)
    }
}

impl Trace<'_> {
    fn bytes(&self, version: Version) -> Result<Rc<[u8]>> {
        let id = version.id.ok_or(Error::Damaged("history"))?;
        self.repository.object_of_kind(id, gix_object::Kind::Blob).map(with_plain_line_feeds)
    }

    fn accuse(&mut self, key: Key, suspect: Suspect) {
        if let Some(waiting) = self.suspects.get_mut(&key) {
            waiting.lines.extend(suspect.lines);
            waiting.lines.sort();
        } else if !suspect.lines.is_empty() {
            self.queue.push(suspect.node.time, key);
            self.suspects.insert(key, suspect);
        }
    }

    fn name_number(&mut self, path: &[u8]) -> usize {
        self.finders.iter().position(|finder| finder.path == path).unwrap_or_else(|| {
            self.finders.push(PathFinder::new(path));
            self.finders.len() - 1
        })
    }

    /// Passes on what the parents have too, and returns the lines that remain the suspect's.
    fn hand_on(&mut self, name: usize, suspect: Suspect) -> Result<Vec<Line>> {
        let repository = self.repository;
        let mut parents = Vec::with_capacity(suspect.node.parents.len());
        for &id in &suspect.node.parents {
            let node = repository.node(id)?;
            match self.finders[name].find(repository, node.tree)?.filter(|version| version.is_file()) {
                Some(version) if version.id == suspect.version.id => {
                    self.accuse((id, name), Suspect { node, ..suspect });
                    return Ok(Vec::new());
                }
                version => parents.push((id, node, version.map(|version| (name, version)))),
            }
        }
        for (id, node, found) in parents.iter_mut().filter(|(.., found)| found.is_none()) {
            let earlier = repository.earlier_name(node.tree, suspect.node.tree, &self.finders[name].path)?;
            *found = earlier.map(|(path, version)| (self.name_number(&path), version));
            if let Some((name, _)) = found.filter(|(_, version)| version.id == suspect.version.id) {
                self.accuse((*id, name), Suspect { node: node.clone(), ..suspect });
                return Ok(Vec::new());
            }
        }
        let Suspect { version, bytes, mut lines, .. } = suspect;
        let new = bytes.map_or_else(|| self.bytes(version), Ok)?;
        for (id, node, found) in parents {
            let Some((name, version)) = found.filter(|_| !lines.is_empty()) else { continue };
            let old = self.bytes(version)?;
            let passed;
            (passed, lines) = inherited(&old, &new, lines);
            self.accuse((id, name), Suspect { node, version, bytes: Some(old), lines: passed });
        }
        Ok(lines)
    }
}
