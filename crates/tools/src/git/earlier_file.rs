//! A file as a commit has it, for `read_file`.

use super::Subject;
use crate::context::Context;
use crate::failure::{Failure, Result};
use ambit_sandbox::ApprovedPath;

/// Decoded and redacted.
pub fn text_at(context: &Context, requested: &str, revision: &str) -> Result<(ApprovedPath, String)> {
    if !context.workspace.offers_tool("git_diff", context.caller) {
        return Err(Failure::new("revision needs the git tools, which this server does not offer"));
    }
    let Subject { repository, path, .. } = Subject::open(context, Some(requested))?;
    let bytes = repository.text_file_at(repository.revision(revision)?)?;
    Ok((path, ambit_text::visible_text(&bytes).into_owned()))
}
