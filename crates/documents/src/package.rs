//! The zip container that Office, OpenDocument and EPUB files share.

use std::io::{Cursor, Read};

use zip::ZipArchive;

use crate::{Error, MAX_EXPANDED_BYTES, Result, xml};

pub type Zip<'a> = ZipArchive<Cursor<&'a [u8]>>;

pub struct Package<'a> {
    zip: Zip<'a>,
    expansion_left: u64,
}

/// A link from one part of an Office file to another, or to a web address.
pub struct Relationship {
    pub id: String,
    /// The last segment of its type, such as `notesSlide`.
    pub kind: String,
    pub target: String,
}

pub fn open_zip(bytes: &[u8]) -> Result<Zip<'_>> {
    ZipArchive::new(Cursor::new(bytes)).map_err(|error| {
        // A zip file's directory comes last, ahead of a comment of at most 64 KB.
        let tail = &bytes[bytes.len().saturating_sub(66_000)..];
        if memchr::memmem::find(tail, b"PK\x05\x06").is_none() { Error::CutOff } else { Error::damaged(error) }
    })
}

fn expands_too_far() -> Error {
    Error::TooLarge(format!("it expands to more than {} MB", MAX_EXPANDED_BYTES >> 20))
}

impl<'a> Package<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        Ok(Self { zip: open_zip(bytes)?, expansion_left: MAX_EXPANDED_BYTES })
    }

    /// For a package that a library will read by itself.
    pub fn check_declared_expansion(&mut self) -> Result<()> {
        let sizes = (0..self.zip.len()).filter_map(|index| Some(self.zip.by_index_raw(index).ok()?.size()));
        if sizes.fold(0, u64::saturating_add) > MAX_EXPANDED_BYTES { Err(expands_too_far()) } else { Ok(()) }
    }

    pub fn has(&self, name: &str) -> bool {
        self.zip.index_for_name(name).is_some()
    }

    pub fn text(&mut self, name: &str) -> Result<Option<String>> {
        Ok(self.bytes(name)?.map(|bytes| ambit_text::decode(&bytes).text.into_owned()))
    }

    pub fn bytes(&mut self, name: &str) -> Result<Option<Vec<u8>>> {
        let loosely = |other: &str| other.replace('\\', "/").eq_ignore_ascii_case(name);
        let index = self.zip.index_for_name(name).or_else(|| {
            self.zip
                .file_names()
                .position(|other| other.is_ok_and(|other| other.len() == name.len() && loosely(&other)))
        });
        let Some(index) = index else { return Ok(None) };
        if self.zip.by_index_raw(index).is_ok_and(|entry| entry.encrypted()) {
            return Err(Error::Encrypted);
        }
        let entry = self.zip.by_index(index).map_err(Error::damaged)?;
        if entry.size() > self.expansion_left {
            return Err(expands_too_far());
        }
        // The declared size is only a claim.
        let mut bytes = Vec::with_capacity(entry.size().min(64 << 20) as usize);
        entry.take(self.expansion_left + 1).read_to_end(&mut bytes).map_err(Error::damaged)?;
        self.expansion_left = self.expansion_left.checked_sub(bytes.len() as u64).ok_or_else(expands_too_far)?;
        Ok(Some(bytes))
    }

    pub fn required_text(&mut self, name: &str) -> Result<String> {
        self.text(name)?.ok_or_else(|| Error::damaged("its main content is missing"))
    }

    pub fn relationships(&mut self, part: &str) -> Result<Vec<Relationship>> {
        let (folder, name) = part.split_at(part.rfind('/').map_or(0, |slash| slash + 1));
        let source = self.text(&format!("{folder}_rels/{name}.rels"))?.unwrap_or_default();
        let read = |element: &xml::Element| {
            let target = element.attribute("Target")?;
            let is_external = element.attribute("TargetMode").is_some_and(|mode| mode == "External");
            Some(Relationship {
                id: element.attribute("Id")?.into_owned(),
                kind: element.attribute("Type")?.rsplit('/').next()?.to_owned(),
                target: if is_external { target.into_owned() } else { resolve(part, &target) },
            })
        };
        Ok(xml::parse(&source)?.find_all("Relationship").into_iter().filter_map(read).collect())
    }

    /// The text of the first related part of that kind, or nothing.
    pub fn related_text(&mut self, relationships: &[Relationship], kind: &str) -> Result<String> {
        match relationships.iter().find(|relationship| relationship.kind == kind) {
            Some(relationship) => Ok(self.text(&relationship.target)?.unwrap_or_default()),
            None => Ok(String::new()),
        }
    }

    pub fn main_part(&mut self) -> Result<Option<String>> {
        Ok(self.relationships("")?.into_iter().find(|link| link.kind == "officeDocument").map(|link| link.target))
    }

    /// A title is a nicety: a fault in the properties does not fail the file.
    pub fn title(&mut self) -> Option<String> {
        let source = self.text(if self.has("meta.xml") { "meta.xml" } else { "docProps/core.xml" }).ok()??;
        xml::parse(&source).ok()?.find("title").map(xml::Element::text)
    }
}

pub fn target_of<'r>(relationships: &'r [Relationship], id: &str) -> Option<&'r str> {
    relationships.iter().find(|relationship| relationship.id == id).map(|relationship| relationship.target.as_str())
}

/// The name of the entry that `reference` means when it stands in the entry `base`.
pub fn resolve(base: &str, reference: &str) -> String {
    let reference = percent_encoding::percent_decode_str(reference).decode_utf8_lossy();
    let mut segments: Vec<&str> = if reference.starts_with('/') { Vec::new() } else { base.split('/').collect() };
    segments.pop();
    for segment in reference.split('/') {
        match segment {
            "" | "." => {}
            ".." => drop(segments.pop()),
            _ => segments.push(segment),
        }
    }
    segments.join("/")
}
