//! A file's bytes as git would store them, with its built-in conversions done here and no filter program run.

use crate::changes::LINK;
use crate::error::OrDamaged;
use crate::objects::LARGEST_OBJECT;
use crate::rules::{Conversion, FolderRules, LineEndings};
use crate::trees::PathFinder;
use crate::{Error, ObjectId, Repository, Result, Version};
use ambit_sandbox::OpenFile;
use gix_object::Kind;
use gix_object::bstr::ByteSlice;
use std::io::{self, Read};

const LFS_HEADER: &str = "version https://git-lfs.github.com/spec/v1\n";

/// One side of a change. Unredacted.
#[derive(PartialEq, Eq)]
pub enum Content {
    Bytes(Vec<u8>),
    TooLarge(u64),
    /// Git LFS keeps the file elsewhere. This is the id of its pointer, and its size.
    Lfs(ObjectId, u64),
}

fn lfs_size(pointer: &[u8]) -> Option<u64> {
    let rest = pointer.strip_prefix(LFS_HEADER.as_bytes()).filter(|rest| rest.len() < 1024)?;
    rest.lines().find_map(|line| line.strip_prefix(b"size "))?.to_str().ok()?.parse().ok()
}

/// `$Id: anything $` becomes `$Id$`.
fn without_ident(mut rest: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(rest.len());
    while let Some((before, after)) = rest.split_once_str("$Id:") {
        let end = after.find_byteset("$\n").filter(|end| after[*end] == b'$');
        bytes.extend([before, if end.is_some() { b"$Id$" } else { b"$Id:" }].concat());
        rest = &after[end.map_or(0, |end| end + 1)..];
    }
    bytes.extend(rest);
    bytes
}

impl Repository {
    fn hash_stream(&self, kind: gix_hash::Kind, header: &[u8], mut file: OpenFile) -> Result<ObjectId> {
        let mut hasher = gix_hash::hasher(kind);
        hasher.update(header);
        let mut buffer = vec![0; 256 * 1024];
        while let count @ 1.. = file.read(&mut buffer)? {
            self.check_time()?;
            hasher.update(&buffer[..count]);
        }
        hasher.try_finalize().or_damaged("work tree")
    }

    pub(crate) fn blob_id(&self, bytes: &[u8]) -> Result<ObjectId> {
        gix_object::compute_hash(self.hash, Kind::Blob, bytes).or_damaged("work tree")
    }

    /// The file back if it is too large to convert. `stored` is what the index or the last commit has for it.
    fn converted(
        &self,
        file: OpenFile,
        conversion: &Conversion,
        stored: Option<ObjectId>,
    ) -> Result<Result<Vec<u8>, OpenFile>> {
        let (size, mut bytes) = (file.info.size(), Vec::new());
        let stored_bytes = || self.object_of_kind(stored?, Kind::Blob).ok();
        if conversion.filter.as_deref() == Some("lfs") && size > 0 {
            file.read_range(0..1024, &mut bytes)?;
            // Where LFS was never installed, the file itself was committed.
            if lfs_size(&bytes).is_none() && stored_bytes().is_some_and(|stored| lfs_size(&stored).is_some()) {
                let id = self.hash_stream(gix_hash::Kind::Sha256, b"", file)?;
                return Ok(Ok(format!("{LFS_HEADER}oid sha256:{id}\nsize {size}\n").into_bytes()));
            }
        }
        if size > LARGEST_OBJECT {
            return Ok(Err(file));
        }
        file.read_all(&mut bytes)?;
        if conversion.is_reencoded {
            bytes = ambit_text::decode(&bytes).text.into_owned().into_bytes();
        }
        let has_crlf = |bytes: &[u8]| bytes.contains_str("\r\n");
        let is_converted = match conversion.line_endings {
            LineEndings::Kept => false,
            _ if !has_crlf(&bytes) => false,
            LineEndings::Converted => true,
            // Git leaves alone what may be binary, and a file that was committed with CRLF.
            LineEndings::ConvertedIfText => {
                let has_lone_return = bytes.find_iter("\r").any(|at| bytes.get(at + 1) != Some(&b'\n'));
                !bytes.contains(&0) && !has_lone_return && !stored_bytes().is_some_and(|stored| has_crlf(&stored))
            }
        };
        if is_converted {
            bytes = bytes.replace("\r\n", "\n");
        }
        Ok(Ok(if conversion.has_ident { without_ident(&bytes) } else { bytes }))
    }

    /// Whether the file at `path`, in the folder that `rules` are of, would be stored as `stored`.
    pub(crate) fn has_content(&self, rules: &FolderRules, path: &[u8], stored: ObjectId) -> Result<bool> {
        let file = self.place.top.open(path)?.ok_or(io::Error::from(io::ErrorKind::NotFound))?;
        let id = match self.converted(file, &rules.conversion(self, path), Some(stored))? {
            Ok(bytes) => self.blob_id(&bytes)?,
            Err(file) => self.hash_stream(self.hash, format!("blob {}\0", file.info.size()).as_bytes(), file)?,
        };
        Ok(id == stored)
    }

    /// The filter program that git would pass this file through, other than LFS.
    pub fn filter_of(&self, path: &[u8]) -> Option<String> {
        let filter = FolderRules::around(path).conversion(self, path).filter.filter(|name| name != "lfs")?;
        let is_set_up =
            ["clean", "process"].iter().any(|step| self.config.text(&format!("filter.{filter}.{step}")).is_some());
        is_set_up.then_some(filter)
    }

    fn version_at(&self, commit: ObjectId) -> Result<Option<Version>> {
        PathFinder::new(&self.scope).find(self, self.tree_of(Some(commit))?)
    }

    pub fn is_file_at(&self, commit: ObjectId) -> Result<bool> {
        Ok(self.version_at(commit)?.is_some_and(|version| version.is_file()))
    }

    /// The scope's file as a commit has it. Unredacted.
    pub fn text_file_at(&self, commit: ObjectId) -> Result<Vec<u8>> {
        let absent = || self.refusal(&format!("is not in commit {}", self.short_id(commit)));
        self.text_file(Some(self.version_at(commit)?.ok_or_else(absent)?), None)
    }

    pub(crate) fn text_file(&self, version: Option<Version>, earlier: Option<Version>) -> Result<Vec<u8>> {
        if version.is_some_and(|version| !version.is_file()) {
            return Err(self.refusal("is not a file"));
        }
        let what = match self.content(&self.scope, version, earlier)? {
            Content::Bytes(bytes) if !ambit_text::is_binary(&bytes) => return Ok(bytes),
            Content::Bytes(_) => "binary",
            Content::TooLarge(_) => "too large",
            Content::Lfs(..) => "kept by Git LFS",
        };
        Err(self.refusal(&format!("is {what}; git_log shows its history")))
    }

    /// Says this of the scope.
    pub(crate) fn refusal(&self, reason: &str) -> Error {
        Error::Refused(format!("{} {reason}", self.shown(&self.scope, false).0))
    }

    /// Fails for a withheld path. `earlier` is the other side of the change, if `version` is in the work tree.
    pub fn content(&self, path: &[u8], version: Option<Version>, earlier: Option<Version>) -> Result<Content> {
        let approved = self.approve(path, false)?;
        let bytes = match version {
            None => Vec::new(),
            Some(version @ Version { id: Some(id), .. }) if version.is_submodule() => format!("{id}\n").into_bytes(),
            Some(Version { id: Some(id), .. }) => match self.kind_and_size(id)?.1 {
                size if size > LARGEST_OBJECT => return Ok(Content::TooLarge(size)),
                _ => self.object_of_kind(id, Kind::Blob)?,
            },
            Some(Version { mode: LINK, .. }) if self.rules().has_links => self.place.top.link_target(path)?,
            Some(_) => {
                let conversion = FolderRules::around(path).conversion(self, path);
                match self.converted(approved.open()?, &conversion, earlier.and_then(|earlier| earlier.id))? {
                    Ok(bytes) => bytes,
                    Err(file) => return Ok(Content::TooLarge(file.info.size())),
                }
            }
        };
        match lfs_size(&bytes) {
            Some(size) => Ok(Content::Lfs(self.blob_id(&bytes)?, size)),
            None => Ok(Content::Bytes(bytes)),
        }
    }
}
