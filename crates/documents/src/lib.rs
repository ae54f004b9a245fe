//! Turns PDF, Office files, tables and notebooks into text. Bytes in, values out: nothing here does I/O.
//!
//! The parsers face files from anywhere, so callers run [`extract`] in a process that they can kill.

mod archive;
mod binary_office;
mod docx;
mod docx_lists;
mod epub;
mod equation;
mod html;
mod kind;
mod markdown;
mod model;
mod notebook;
mod open_document;
mod package;
mod pdf;
mod pptx;
mod rtf;
mod sheet;
#[cfg(test)]
mod tests;
mod xml;

pub use kind::Kind;
pub use markdown::{markdown_headings, push_table_row};
pub use model::{Document, Error, Gap, Heading, Part, Request};
pub use sheet::{ColumnType, Grid, column_letters};

/// The most that the XML inside one file may expand to.
const MAX_EXPANDED_BYTES: u64 = 1 << 30;
/// The most text that one document may yield: about 40,000 pages of prose.
const MAX_TEXT_BYTES: usize = 128 << 20;

type Result<T> = std::result::Result<T, Error>;

/// Reads a file that is named as `named`. Its content has the last word on what it is.
pub fn extract(bytes: Vec<u8>, named: Kind, request: &Request) -> Result<Document> {
    let kind = Kind::from_content(&bytes, named)?;
    let mut document = match kind {
        Kind::Pdf => pdf::read(bytes, request),
        Kind::Docx => docx::read(&bytes),
        Kind::Doc => binary_office::read_word(&bytes),
        Kind::Pptx => pptx::read(&bytes),
        Kind::Ppt => binary_office::read_slides(&bytes),
        Kind::Xlsx => sheet::read_xlsx(&bytes),
        Kind::Xls | Kind::Xlsb => sheet::read_binary(&bytes, kind),
        Kind::Odt | Kind::Odp | Kind::Ods => open_document::read(&bytes, kind),
        Kind::Rtf => rtf::read(&bytes),
        Kind::Epub => epub::read(&bytes),
        Kind::Notebook => notebook::read(&bytes),
        Kind::Delimited => sheet::read_delimited(&bytes),
        Kind::Zip => archive::list_zip(&bytes),
        Kind::Tar => archive::list_tar(&bytes),
        Kind::Image => archive::measure_image(&bytes),
        Kind::Html => html::read(&bytes),
        Kind::Plain => {
            let text = ambit_text::decode(&bytes).text.lines().flat_map(|line| [line, "\n"]).collect();
            Ok(Document::new(kind, vec![Part { number: 1, text, ..Part::default() }]))
        }
    }?;
    if kind == Kind::Plain {
        document.warning = Some(format!("it is misnamed: it holds plain text or HTML, not {}", named.label()));
    }
    check_text_size(document.parts.iter().map(|part| part.text.len()).sum())?;
    Ok(document)
}

fn check_text_size(bytes: usize) -> Result<()> {
    if bytes > MAX_TEXT_BYTES {
        return Err(Error::TooLarge(format!("it holds more than {} MB of text", MAX_TEXT_BYTES >> 20)));
    }
    Ok(())
}
