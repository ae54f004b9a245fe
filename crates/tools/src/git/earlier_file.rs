//! A file as a commit has it, for `read_file`.

use super::Subject;
use crate::context::Context;
use crate::failure::{Failure, Result};
use ambit_sandbox::ApprovedPath;

/// Unredacted.
pub fn bytes_at(context: &Context, requested: &str, revision: &str) -> Result<(ApprovedPath, Vec<u8>)> {
    if !context.workspace.offers_tool("git_diff", context.caller) {
        return Err(Failure::new("revision needs the git tools, which this server does not offer"));
    }
    let Subject { repository, path, .. } = Subject::as_of(context, requested, revision)?;
    Ok((path, repository.text_file_at(repository.revision(revision)?)?))
}
