//! Documents: reading, summarising and searching them, and what happens to bad ones.

mod bad_files;
mod formats;
mod paging;
mod reading_order;
mod samples;
mod searching;
mod summaries;

use crate::support::Fixture;

fn folder_of(files: &[(&str, Vec<u8>)]) -> Fixture {
    let fixture = Fixture::new(&[]);
    files.iter().for_each(|(name, content)| fixture.write(name, content));
    fixture
}

/// What the command line prints for one file.
#[track_caller]
fn output_for(command: &str, name: &str, content: impl Into<Vec<u8>>) -> String {
    let ran = folder_of(&[(name, content.into())]).run(&[command, name]);
    assert_eq!(ran.code, 0, "{ran:?}");
    ran.stdout
}
