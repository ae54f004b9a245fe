//! A client's config file: read, changed in the one entry, and written back.

use super::clients::{Client, Dialect};
use super::{json, toml};
use crate::settings_text::SyntaxError;
use ambit_sandbox::client_config;
use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;
use std::path::{Path, PathBuf};

pub const ENTRY_NAME: &str = "ambit";

/// How a client starts the server.
#[derive(PartialEq)]
pub struct Launch {
    pub command: String,
    pub arguments: Vec<String>,
}

pub struct ConfigFile {
    client: &'static Client,
    path: PathBuf,
    /// `None` while there is no file.
    bytes: Option<Vec<u8>>,
    bom: Vec<u8>,
    text: String,
    pub content: Value,
}

impl ConfigFile {
    pub fn read(client: &'static Client, path: &Path) -> Result<Self> {
        let bytes = client_config::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        let decoded = ambit_text::decode(bytes.as_deref().unwrap_or_default());
        if decoded.encoding_name() != "UTF-8" {
            bail!("{} is saved as {}, and {} reads UTF-8", path.display(), decoded.encoding_name(), client.title);
        }
        if !decoded.bom().is_empty() && matches!(client.dialect, Dialect::Json { bom: false, .. }) {
            bail!("{} starts with a byte order mark; save it as UTF-8 without one", path.display());
        }
        let (bom, text) = (decoded.bom().to_vec(), decoded.text.into_owned());
        let content = parse(client, &text).map_err(|error| error.in_file(path))?;
        ensure!(content.is_object(), "{}: the file must hold one object, {{…}}", path.display());
        let servers = content.get(client.key);
        ensure!(servers.is_none_or(Value::is_object), "{}: {} must hold servers by name", path.display(), client.key);
        Ok(Self { client, path: path.to_owned(), bytes, bom, text, content })
    }

    pub fn entry(&self) -> Option<&Value> {
        self.content[self.client.key].get(ENTRY_NAME)
    }

    /// Sets the entry's command and arguments. Its other settings are the user's, and stay.
    pub fn set_entry(&self, launch: &Launch) -> Result<()> {
        self.save(&with_entry(self.client, &self.text, launch)?)
    }

    pub fn remove_entry(&self) -> Result<()> {
        let text = match self.client.dialect {
            Dialect::Json { .. } => json::without_entry(&self.text, self.client.key)?,
            Dialect::Toml => toml::without_entry(&self.text, self.client.key)?,
        };
        self.save(&text)
    }

    fn save(&self, text: &str) -> Result<()> {
        let others = |content: &Value| {
            let mut content = content.clone();
            let servers = content[self.client.key].take();
            let mut servers = servers.as_object().cloned().unwrap_or_default();
            servers.remove(ENTRY_NAME);
            (content, servers)
        };
        let keeps_the_rest = parse(self.client, text).is_ok_and(|new| others(&new) == others(&self.content));
        ensure!(keeps_the_rest, "{} is laid out in a way that Ambit cannot edit safely", self.path.display());
        client_config::replace(&self.path, self.bytes.as_deref(), &[&self.bom, text.as_bytes()].concat())
            .with_context(|| format!("cannot write {}", self.path.display()))
    }
}

fn parse(client: &Client, text: &str) -> Result<Value, SyntaxError> {
    match client.dialect {
        Dialect::Json { comments, trailing_commas, .. } => json::parse(text, comments, trailing_commas),
        Dialect::Toml => toml::parse(text),
    }
}

pub fn with_entry(client: &Client, text: &str, launch: &Launch) -> Result<String> {
    match client.dialect {
        Dialect::Json { .. } => json::with_entry(text, client.key, client.states_type, launch),
        Dialect::Toml => toml::with_entry(text, client.key, launch),
    }
}

impl Launch {
    pub fn of(entry: &Value) -> Option<Self> {
        let arguments = entry.get("args").map_or(Some(Vec::new()), |list| serde_json::from_value(list.clone()).ok())?;
        Some(Self { command: entry.get("command")?.as_str()?.to_owned(), arguments })
    }
}
