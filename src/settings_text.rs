//! What Ambit's config and the clients' have in common: TOML, and errors with a line.

use serde::de::DeserializeOwned;
use std::path::Path;

/// Where a file stops making sense. It never quotes the file, which may hold other servers' tokens.
pub struct SyntaxError {
    pub line: usize,
    pub cause: String,
}

impl SyntaxError {
    pub fn in_file(self, path: &Path) -> anyhow::Error {
        anyhow::anyhow!("{}:{}: {}", path.display(), self.line, self.cause)
    }
}

pub fn parse_toml<T: DeserializeOwned>(text: &str) -> Result<T, SyntaxError> {
    toml::from_str(text).map_err(|error| SyntaxError {
        line: 1 + text.bytes().take(error.span().map_or(0, |span| span.start)).filter(|byte| *byte == b'\n').count(),
        cause: error.message().trim_end().to_owned(),
    })
}
