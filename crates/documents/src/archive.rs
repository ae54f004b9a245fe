//! The entries of an archive and the size of a picture: files that are described, never converted.

use std::io::{Cursor, ErrorKind, Read};

use crate::markdown::flattened;
use crate::{Document, Error, Kind, MAX_EXPANDED_BYTES, Part, Result, package};

const MAX_LISTED_ENTRIES: usize = 2000;

/// One line a file: its size in bytes, a tab, and its name.
#[derive(Default)]
struct Listing {
    text: String,
    count: usize,
}

impl Listing {
    fn push(&mut self, name: &str, size: u64) {
        self.count += 1;
        if self.count <= MAX_LISTED_ENTRIES {
            self.text += &format!("{size}\t{}\n", flattened(name));
        }
    }

    fn finish(self, kind: Kind, warning: Option<&str>) -> Document {
        let parts = vec![Part { number: 1, text: self.text, ..Part::default() }];
        Document { part_count: self.count, warning: warning.map(String::from), ..Document::new(kind, parts) }
    }
}

pub fn list_zip(bytes: &[u8]) -> Result<Document> {
    let mut zip = package::open_zip(bytes)?;
    let (mut listing, mut warning) = (Listing::default(), None);
    for index in 0..zip.len() {
        let entry = zip.by_index_raw(index).map_err(Error::damaged)?;
        if entry.encrypted() {
            warning = Some("its files are encrypted");
        }
        if !entry.is_dir() {
            listing.push(&entry.name().map_err(Error::damaged)?, entry.size());
        }
    }
    Ok(listing.finish(Kind::Zip, warning))
}

pub fn list_tar(bytes: &[u8]) -> Result<Document> {
    let is_gzip = bytes.starts_with(b"\x1F\x8B");
    let source: Box<dyn Read> =
        if is_gzip { Box::new(flate2::bufread::MultiGzDecoder::new(bytes)) } else { Box::new(bytes) };
    let mut archive = tar::Archive::new(source);
    let (mut listing, mut warning) = (Listing::default(), None);
    for entry in archive.entries().map_err(Error::damaged)? {
        let entry = match entry {
            Ok(entry) => entry,
            Err(_) if listing.count > 0 => {
                warning = Some("the file is cut off or damaged after these entries");
                break;
            }
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Err(Error::CutOff),
            Err(_) => return Err(Error::Misnamed("no tar archive".into())),
        };
        let entry_type = entry.header().entry_type();
        if !entry_type.is_dir() && !entry_type.is_pax_global_extensions() {
            listing.push(&String::from_utf8_lossy(&entry.path_bytes()), entry.size());
        }
        // A tar file has no directory: reaching the next entry means expanding this one.
        if entry.raw_file_position().saturating_add(entry.size()) > MAX_EXPANDED_BYTES {
            warning = Some("entries past its first GB are not counted");
            break;
        }
    }
    Ok(listing.finish(Kind::Tar, warning))
}

pub fn measure_image(bytes: &[u8]) -> Result<Document> {
    let format = image::guess_format(bytes).map_err(|_| Error::Misnamed("no image of a known format".into()))?;
    let dimensions = image::ImageReader::with_format(Cursor::new(bytes), format).into_dimensions();
    Ok(Document { dimensions: Some(dimensions.map_err(Error::damaged)?), ..Document::new(Kind::Image, Vec::new()) })
}
