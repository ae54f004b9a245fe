//! PDF, page by page. Objects are parsed on demand, so a page costs little more than its own content.
//!
//! `content` runs a page's drawing commands and gathers its glyphs into `words`; `layout` puts those into `lines`,
//! cuts the page at its `gutters` and reads each region in `rows`; `prose` writes the result as text.

mod bidi;
mod bookmarks;
mod columns;
mod content;
mod fonts;
mod gutters;
mod layout;
mod lines;
mod picture;
mod prose;
mod rows;
mod sides;
mod turned_headings;
mod vertical;
mod words;

use std::sync::atomic::{AtomicUsize, Ordering};

use hayro_syntax::object::{self, Array, Dict, Name};
use hayro_syntax::page::Page;
use hayro_syntax::{DecryptionError, LoadPdfError, Pdf};

use crate::markdown::{comment_label, flattened};
use crate::{Document, Error, Gap, Heading, Kind, Part, Request, Result};
use fonts::Fonts;

/// Each thread parses the fonts again, which a short document does not repay.
const PAGES_A_THREAD: usize = 24;
const LEAD_IN_PAGES: usize = 2;
const MAX_THREADS: usize = 4;
/// What a page's mark takes in a reply, so that pages without text also fill one.
const PAGE_OVERHEAD_BYTES: usize = 15;
/// A scanner or an archive may stamp this much text on a scan.
const STAMP_BYTES: usize = 100;

/// PDFDocEncoding from 0x80 to 0xA0, where it differs from Latin-1.
const DOCUMENT_ENCODING: &str = "•†‡…—–ƒ⁄‹›−‰„“”‘’‚™ﬁﬂŁŒŠŸŽıłœšž\u{FFFD}€";

pub fn read(bytes: Vec<u8>, request: &Request) -> Result<Document> {
    let is_cut_off = is_cut_off(&bytes);
    let pdf = Pdf::new(bytes).map_err(|error| match error {
        LoadPdfError::Decryption(DecryptionError::InvalidEncryption) => Error::damaged("its encryption is invalid"),
        LoadPdfError::Decryption(_) => Error::Encrypted,
        LoadPdfError::Invalid if is_cut_off => Error::CutOff,
        LoadPdfError::Invalid => Error::damaged("it has no readable list of pages"),
    })?;
    let part_count = pdf.pages().len();
    let is_needed = |number: &usize| (0..=LEAD_IN_PAGES).any(|ahead| request.wants(number + ahead));
    let numbers: Vec<usize> = (1..=part_count).filter(is_needed).collect();
    let mut pages = read_pages(&pdf, &numbers, request);

    if pages.len() == part_count && pages.iter().all(|(part, _)| part.text.is_empty() && part.gap != Some(Gap::Scan)) {
        if is_cut_off {
            return Err(Error::CutOff);
        } else if part_count == 0 {
            return Err(Error::damaged("it has no pages"));
        }
    }
    let mut outline = if request.enough_bytes.is_none() { bookmarks::read(&pdf) } else { Vec::new() };
    if outline.is_empty() {
        outline = pages.iter_mut().flat_map(|(_, headings)| std::mem::take(headings)).collect();
    }
    let document = Document {
        part_count,
        outline,
        warning: is_cut_off.then(|| format!("{}, so pages may be missing", Error::CutOff)),
        ..Document::new(Kind::Pdf, pages.into_iter().map(|(part, _)| part).collect())
    };
    Ok(document.titled(pdf.metadata().title.as_deref().map(decode_text)))
}

/// A file laid out for the web has an end mark near its start as well.
fn is_cut_off(bytes: &[u8]) -> bool {
    memchr::memmem::rfind(bytes, b"%%EOF").is_none_or(|end| memchr::memmem::find(&bytes[end..], b" obj").is_some())
}

fn read_pages(pdf: &Pdf, numbers: &[usize], request: &Request) -> Vec<(Part, Vec<Heading>)> {
    let (next, bytes) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let enough = request.enough_bytes.unwrap_or(crate::MAX_TEXT_BYTES + numbers.len() * PAGE_OVERHEAD_BYTES + 1);
    let work = || {
        let (mut fonts, mut pages, mut pictures_left) = (Fonts::default(), Vec::new(), request.pictures);
        while bytes.load(Ordering::Relaxed) < enough
            && (pictures_left > 0 || request.pictures == 0)
            && let Some(&number) = numbers.get(next.fetch_add(1, Ordering::Relaxed))
        {
            let is_wanted = request.wants(number);
            let page = read_page(&pdf.pages()[number - 1], number, &mut fonts, is_wanted && pictures_left > 0);
            pictures_left -= usize::from(page.0.picture.is_some());
            if is_wanted {
                bytes.fetch_add(page.0.text.len() + PAGE_OVERHEAD_BYTES, Ordering::Relaxed);
            }
            pages.push(page);
        }
        pages
    };
    if request.enough_bytes.is_some() || request.pictures > 0 {
        return work();
    }
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
    let mut pages = std::thread::scope(|scope| {
        let helpers: Vec<_> = (1..threads.min(numbers.len() / PAGES_A_THREAD)).map(|_| scope.spawn(work)).collect();
        let mut pages = work();
        for helper in helpers {
            pages.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        pages
    });
    pages.sort_by_key(|(part, _)| part.number);
    pages
}

fn read_page<'a>(page: &Page<'a>, number: usize, fonts: &mut Fonts<'a>, wants_picture: bool) -> (Part, Vec<Heading>) {
    let mut drawn = content::draw(page, fonts);
    vertical::turn_columns(&mut drawn.words.list, &drawn.words.text);
    turned_headings::set_upright(&mut drawn.words.list, &drawn.words.text);
    let (mut text, headings) = prose::write(&layout::arrange(&drawn.words), &drawn.words);
    let is_pictured = drawn.pictures.iter().map(|picture| picture.share_of_page).sum::<f64>() > 0.6;
    let gap = match () {
        () if drawn.unmapped_glyphs > text.len() / 4 => Some(Gap::Unmapped),
        () if is_pictured && text.len() < STAMP_BYTES && !drawn.has_invisible_text => Some(Gap::Scan),
        () if !text.is_empty() => None,
        () if !drawn.pictures.is_empty() => Some(Gap::Scan),
        () if page.raw().contains_key("Contents") && page.page_stream().is_none() => Some(Gap::Damaged),
        () => (drawn.paths > 4).then_some(Gap::Drawing),
    };
    let picture = match &drawn.pictures[..] {
        [only] if gap == Some(Gap::Scan) && wants_picture => picture::encode(only, page.resources()),
        _ => None,
    };
    for note in annotations(page) {
        let is_comment = !matches!(note.get::<Name>("Subtype").as_deref(), Some(b"Link" | b"Widget" | b"Popup"));
        if is_comment && let Some(remark) = text_entry(&note, "Contents").filter(|remark| !remark.is_empty()) {
            text += &format!("\n{}: {remark}\n", comment_label(text_entry(&note, "T").as_deref()));
        }
    }
    let headings = headings.into_iter().map(|text| Heading { level: 1, text, part: Some(number) }).collect();
    (Part { number, text, gap, picture, ..Part::default() }, headings)
}

fn annotations<'a>(page: &Page<'a>) -> Vec<Dict<'a>> {
    page.raw().get::<Array>("Annots").map(|list| list.filter_iter().collect()).unwrap_or_default()
}

fn text_entry(dictionary: &Dict, key: &str) -> Option<String> {
    dictionary.get::<object::String>(key).map(|string| flattened(&decode_text(&string)))
}

/// A string outside a page's content names its encoding by a byte order mark, or is in PDFDocEncoding.
fn decode_text(bytes: &[u8]) -> String {
    match encoding_rs::Encoding::for_bom(bytes) {
        Some((encoding, _)) => encoding.decode_with_bom_removal(bytes).0.into_owned(),
        None => (bytes.iter().map(|byte| {
            let special = byte.checked_sub(0x80).and_then(|index| DOCUMENT_ENCODING.chars().nth(index.into()));
            special.unwrap_or(char::from(*byte))
        }))
        .collect(),
    }
}
