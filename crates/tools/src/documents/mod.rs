//! Documents: reading, summarising and searching them. Their parsers run only in workers.

mod extracted;
mod library;
mod reading;
mod rows;
mod selection;
mod summarize_all_documents;
mod summarize_directory;
mod summarize_document;
mod summary;
mod table_summary;

use crate::context::Context;
use crate::failure::Failure;
use crate::registry::{Declaration, declare};
use crate::search::{Reason, Skipped};
use ambit_documents::{Gap, Kind};
use ambit_sandbox::{ApprovedPath, Stop};
use library::Library;
pub use reading::read;
use std::ffi::OsStr;
use std::process::ExitCode;
use std::sync::Arc;

pub fn tools() -> Vec<Declaration> {
    vec![
        declare::<summarize_directory::SummarizeDirectory>(),
        declare::<summarize_document::SummarizeDocument>(),
        declare::<summarize_all_documents::SummarizeAllDocuments>(),
    ]
}

/// The body of the hidden `ambit worker` subcommand.
pub fn run_worker() -> ExitCode {
    ambit_sandbox::worker::serve(extracted::answer)
}

/// Whether `search_text` takes a file of this name through [`searchable`] instead of scanning its bytes.
pub fn is_document(name: &OsStr) -> bool {
    Kind::from_name(name.as_encoded_bytes()).is_some_and(Kind::is_converted)
}

pub trait Searchable: Send + Sync {
    /// Redacted, with LF line ends.
    fn text(&self) -> &str;
    /// Where a byte of the text stands for a person: `page 3`, `slide 2`, `Budget!B7`.
    fn place_of(&self, offset: usize) -> String;
}

/// The text of as many of these documents as the call's time allows. The others are counted in `skipped`.
pub fn searchable(
    context: &Context,
    paths: &[ApprovedPath],
    skipped: &mut Skipped,
) -> Vec<(ApprovedPath, Arc<dyn Searchable>)> {
    let with_kind = |path: &ApprovedPath| Some((path.clone(), Kind::from_name(path.name().as_encoded_bytes())?));
    let wanted: Vec<_> = paths.iter().filter_map(with_kind).collect();
    let outcomes = context.workspace.shared::<Library>().extract_all(context, &wanted, &patience(context));
    let mut found: Vec<(_, Arc<dyn Searchable>)> = Vec::new();
    for ((path, _), outcome) in wanted.into_iter().zip(outcomes) {
        match outcome {
            None if context.settings().resident => skipped.add(Reason::Extracting),
            None => skipped.add(Reason::OutOfTime),
            Some(Err(_)) => skipped.add_named(Reason::Unreadable, &path),
            Some(Ok(extracted)) => {
                // A word on a scanned page cannot be found, so finding none proves nothing.
                if extracted.document.parts.iter().any(|part| part.gap.is_some_and(|gap| gap != Gap::Drawing)) {
                    skipped.add_named(Reason::PartlyUnreadable, &path);
                }
                found.push((path, extracted));
            }
        }
    }
    found
}

/// How long a call waits for documents. A server answers early, since it can go on in the background.
fn patience(context: &Context) -> Stop {
    match context.stop.remaining() {
        Some(remaining) if context.settings().resident => context.stop.within(remaining / 3),
        Some(remaining) => context.stop.within(remaining * 9 / 10),
        None => context.stop.clone(),
    }
}

fn unreadable(path: &ApprovedPath, cause: &str) -> Failure {
    Failure::new(format!("cannot read {}: {cause}", path.shown()))
}
