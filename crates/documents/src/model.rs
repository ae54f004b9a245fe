//! What goes into an extraction, and what comes out.

use std::fmt::Display;
use std::ops::RangeInclusive;

use base64::Engine;
use serde::{Deserialize, Serialize};

use crate::{Grid, Kind};

/// How much of a PDF to read. The other formats are always read whole.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Request {
    /// Counted from 1. Empty means every page. Each range comes with the two pages before it, because a secret
    /// that runs over a page break is known by its start.
    pub pages: Vec<RangeInclusive<usize>>,
    /// Stop once there is this much text.
    pub enough_bytes: Option<usize>,
    /// Decode the pictures of scanned pages, and stop after this many.
    pub pictures: usize,
}

impl Request {
    pub fn wants(&self, number: usize) -> bool {
        self.pages.is_empty() || self.pages.iter().any(|range| range.contains(&number))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Document {
    pub kind: Kind,
    pub title: Option<String>,
    /// How many pages, slides, sheets or entries the file has, whether or not they were read.
    pub part_count: usize,
    pub parts: Vec<Part>,
    pub outline: Vec<Heading>,
    /// Why the text may be incomplete.
    pub warning: Option<String>,
    pub dimensions: Option<(u32, u32)>,
}

impl Document {
    pub(crate) fn new(kind: Kind, parts: Vec<Part>) -> Self {
        Self { kind, title: None, part_count: parts.len(), parts, outline: Vec::new(), warning: None, dimensions: None }
    }

    pub(crate) fn titled(self, title: Option<String>) -> Self {
        let title = title.map(|title| crate::markdown::flattened(&title)).filter(|title| !title.is_empty());
        Self { title, ..self }
    }
}

/// A page, slide, sheet, chapter or notebook cell; or the whole of a document that has no such divisions.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Part {
    /// Counted from 1.
    pub number: usize,
    pub name: Option<String>,
    pub hidden: bool,
    /// Markdown; for a sheet, one line a row with tabs between the cells.
    pub text: String,
    pub grid: Option<Grid>,
    pub gap: Option<Gap>,
    /// The page as a JPEG in base64, when it is one scanned picture and the request asked for it.
    pub picture: Option<String>,
}

impl Part {
    pub fn jpeg(&self) -> Option<Vec<u8>> {
        base64::engine::general_purpose::STANDARD.decode(self.picture.as_ref()?).ok()
    }
}

/// Why a part's text is missing, or is not all that a person sees there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Gap {
    Scan,
    Drawing,
    Unmapped,
    Damaged,
}

impl Gap {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Scan => "a scan, with no text layer",
            Self::Drawing => "a drawing, with no text",
            Self::Unmapped => "set in a font that does not say which letters it draws",
            Self::Damaged => "damaged or missing",
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Heading {
    /// Counted from 1.
    pub level: usize,
    pub text: String,
    /// The number of the part where it stands.
    pub part: Option<usize>,
}

/// Each message completes "cannot read NAME: ".
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
pub enum Error {
    #[error("the file is empty")]
    Empty,
    #[error("it is encrypted, and needs a password or key")]
    Encrypted,
    #[error("the file is cut off before its end")]
    CutOff,
    #[error("the file is damaged ({0})")]
    Damaged(String),
    #[error("it is misnamed: it holds {0}")]
    Misnamed(String),
    #[error("{0}")]
    TooLarge(String),
    #[error("{0}")]
    Unsupported(String),
}

impl Error {
    pub(crate) fn damaged(cause: impl Display) -> Self {
        Self::Damaged(cause.to_string())
    }
}
