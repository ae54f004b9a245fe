//! The user's `config.toml`. A project's own files never configure Ambit.

use crate::settings_text::parse_toml;
use ambit_sandbox::{Access, Policy, PolicySettings, places};
use ambit_tools::{Settings, Task, ToolSet};
use anyhow::{Context, Result, anyhow, bail};
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::Duration;
use tracing::level_filters::LevelFilter;

/// Less leaves no room for a row beside a reply's first and last lines; more makes clients hang up.
const REPLY_BYTES: std::ops::RangeInclusive<usize> = 2000..=1_000_000;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    #[serde(deserialize_with = "absolute_paths")]
    pub folders: Vec<PathBuf>,
    #[serde(deserialize_with = "absolute_paths")]
    pub read_only_folders: Vec<PathBuf>,
    pub read_only: bool,
    pub confirm: bool,
    pub structured: bool,
    #[serde(deserialize_with = "tool_sets")]
    tools: Option<Vec<ToolSet>>,
    #[serde(deserialize_with = "reply_bytes")]
    reply_bytes: Option<usize>,
    #[serde(deserialize_with = "duration")]
    call_timeout: Option<Duration>,
    index_megabytes: Option<usize>,
    deny: Vec<String>,
    allow: Vec<String>,
    allowed_extensions: Vec<String>,
    undo: Undo,
    #[serde(deserialize_with = "log_level")]
    pub log_level: Option<LevelFilter>,
    pub audit: Audit,
    pub http: Http,
    tasks: BTreeMap<String, Task>,
    #[serde(skip)]
    pub path: Option<PathBuf>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Undo {
    keep_days: Option<u32>,
    keep_megabytes: Option<u32>,
}

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Audit {
    pub enabled: bool,
    pub keep_megabytes: NonZeroU32,
}

impl Default for Audit {
    fn default() -> Self {
        Self { enabled: true, keep_megabytes: non_zero(20) }
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Http {
    pub allowed_hosts: Vec<String>,
    pub allowed_origins: Vec<String>,
    pub tls_certificate: Option<PathBuf>,
    pub tls_key: Option<PathBuf>,
    pub behind_tls_proxy: bool,
    /// For each token.
    pub requests_per_minute: NonZeroU32,
    /// For each token, event streams included.
    pub open_requests: NonZeroU32,
    pub connections: NonZeroU32,
    pub body_megabytes: NonZeroU32,
    /// For sending a request's head, for sending its body, and for taking any of a reply.
    #[serde(deserialize_with = "plain_duration")]
    pub client_timeout: Duration,
}

impl Default for Http {
    fn default() -> Self {
        Self {
            allowed_hosts: Vec::new(),
            allowed_origins: Vec::new(),
            tls_certificate: None,
            tls_key: None,
            behind_tls_proxy: false,
            requests_per_minute: non_zero(12_000),
            open_requests: non_zero(256),
            // Leaves half of the usual 1,024 file descriptors to the tools.
            connections: non_zero(512),
            body_megabytes: non_zero(16),
            client_timeout: Duration::from_secs(30),
        }
    }
}

fn non_zero(number: u32) -> NonZeroU32 {
    NonZeroU32::new(number).unwrap_or(NonZeroU32::MIN)
}

impl Config {
    /// The named file, which must exist, else the one in the usual place, which need not.
    pub fn load(named: Option<&Path>) -> Result<Self> {
        let usual = || places::config_folder().map(|folder| folder.join("config.toml"));
        let Some(path) = named.map(places::absolute).or_else(usual) else { return Ok(Self::default()) };
        let bytes = match places::read_own_file(&path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound && named.is_none() => return Ok(Self::default()),
            read => read.with_context(|| format!("cannot read the config {}", path.display()))?,
        };
        let config: Self = parse_toml(&ambit_text::decode(&bytes).text).map_err(|error| error.in_file(&path))?;
        Ok(Self { path: Some(path), ..config })
    }

    pub fn policy(&self) -> Result<Policy> {
        let settings = PolicySettings {
            deny: self.deny.clone(),
            allow: self.allow.clone(),
            allowed_extensions: self.allowed_extensions.clone(),
            own_files: self.path.iter().chain(&self.http.tls_key).cloned().collect(),
        };
        Policy::new(settings).with_context(|| {
            format!("{}: deny or allow", self.path.as_deref().unwrap_or(Path::new("config")).display())
        })
    }

    /// A folder that the config makes read-only stays so, whichever folders around or inside it are served.
    pub fn keep_read_only(&self, mut folders: Vec<(PathBuf, Access)>) -> Vec<(PathBuf, Access)> {
        let real = places::real_place;
        let is_configured_writable = |path: &Path| self.folders.iter().any(|folder| real(folder) == path);
        for protected in &self.read_only_folders {
            let protected_real = real(protected);
            for (folder, access) in &mut folders {
                if real(folder).starts_with(&protected_real) && !is_configured_writable(&real(folder)) {
                    *access = Access::ReadOnly;
                }
            }
            if folders.iter().any(|(folder, _)| protected_real.starts_with(real(folder))) {
                folders.push((protected.clone(), Access::ReadOnly));
            }
        }
        folders
    }

    pub fn settings(&self) -> Settings {
        let default = Settings::default();
        Settings {
            tool_sets: self.tools.clone().unwrap_or(default.tool_sets),
            reply_bytes: self.reply_bytes.unwrap_or(default.reply_bytes),
            call_timeout: self.call_timeout.unwrap_or(default.call_timeout),
            confirm: self.confirm,
            resident: false,
            index_bytes: self
                .index_megabytes
                .map_or(default.index_bytes, |megabytes| megabytes.saturating_mul(1_000_000)),
            undo_keep_for: self
                .undo
                .keep_days
                .map_or(default.undo_keep_for, |days| Duration::from_hours(24 * u64::from(days))),
            undo_keep_bytes: self
                .undo
                .keep_megabytes
                .map_or(default.undo_keep_bytes, |megabytes| u64::from(megabytes) * 1_000_000),
            tasks: self.tasks.clone(),
        }
    }
}

pub fn parse_tool_sets<'a>(names: impl IntoIterator<Item = &'a str>) -> Result<Vec<ToolSet>> {
    let mut sets = Vec::new();
    for name in names.into_iter().map(|name| name.trim().to_lowercase()) {
        match ToolSet::ALL.into_iter().find(|set| set.name() == name) {
            Some(set) => sets.push(set),
            None if name == "all" => sets.extend(ToolSet::ALL),
            None => bail!("there is no tool set {name:?}; use all, {}", ToolSet::ALL.map(ToolSet::name).join(", ")),
        }
    }
    Ok(sets)
}

pub fn check_reply_bytes(bytes: usize) -> Result<usize> {
    if !REPLY_BYTES.contains(&bytes) {
        bail!("a reply's size must be between {} and {} bytes", REPLY_BYTES.start(), REPLY_BYTES.end());
    }
    Ok(bytes)
}

fn tool_sets<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Vec<ToolSet>>, D::Error> {
    parse_tool_sets(Vec::<String>::deserialize(input)?.iter().map(String::as_str)).map(Some).map_err(D::Error::custom)
}

fn reply_bytes<'de, D: Deserializer<'de>>(input: D) -> Result<Option<usize>, D::Error> {
    check_reply_bytes(usize::deserialize(input)?).map(Some).map_err(D::Error::custom)
}

fn duration<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Duration>, D::Error> {
    plain_duration(input).map(Some)
}

fn plain_duration<'de, D: Deserializer<'de>>(input: D) -> Result<Duration, D::Error> {
    ambit_tools::parse_duration(&String::deserialize(input)?).map_err(D::Error::custom)
}

fn log_level<'de, D: Deserializer<'de>>(input: D) -> Result<Option<LevelFilter>, D::Error> {
    parse_log_level(&String::deserialize(input)?).map(Some).map_err(D::Error::custom)
}

pub fn parse_log_level(name: &str) -> Result<LevelFilter> {
    name.trim().parse().map_err(|_| anyhow!("there is no log level {name:?}; use off, error, warn, info or debug"))
}

/// A client starts the server wherever it likes, so a relative folder would mean a different one each time.
fn absolute_paths<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<PathBuf>, D::Error> {
    let paths: Vec<PathBuf> =
        Vec::<PathBuf>::deserialize(input)?.iter().map(|path| places::expand_home(path)).collect();
    match paths.iter().find(|path| !path.is_absolute()) {
        Some(path) => Err(D::Error::custom(format!("the folder {} must be absolute or start with ~/", path.display()))),
        None => Ok(paths),
    }
}
