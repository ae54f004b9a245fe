//! What a tool left out. A model takes "no matches" as proof, so every reply counts it.

use crate::reply::joined;
use ambit_sandbox::ApprovedPath;
use schemars::JsonSchema;
use serde::Serialize;
use std::collections::BTreeMap;

/// For each reason. A reply keeps little room for its last line.
const NAME_BYTES: usize = 60;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Reason {
    OutOfTime,
    /// A document whose text a server is still extracting.
    Extracting,
    Unreadable,
    /// A document that was searched, less its scanned or broken pages.
    PartlyUnreadable,
    TooLarge,
    Binary,
    UnknownLanguage,
    Special,
    Link,
    Withheld,
    Hidden,
    Ignored,
}

impl Reason {
    pub fn label(self) -> &'static str {
        match self {
            Self::OutOfTime => "out of time",
            Self::Extracting => "still being extracted (search again shortly)",
            Self::Unreadable => "unreadable",
            Self::PartlyUnreadable => "with scanned or broken pages, for read_file to show",
            Self::TooLarge => "too large",
            Self::Binary => "binary",
            Self::UnknownLanguage => "of no known language",
            Self::Special => "special",
            Self::Link => "linked",
            Self::Withheld => "withheld",
            Self::Hidden => "hidden",
            Self::Ignored => "ignored",
        }
    }
}

/// A folder that is left out whole counts as one.
#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
#[serde(transparent)]
pub struct Skipped {
    counts: BTreeMap<Reason, u64>,
    /// The first few files that are worth a look by other means.
    #[serde(skip)]
    names: BTreeMap<Reason, Vec<String>>,
}

impl Skipped {
    pub fn add(&mut self, reason: Reason) {
        self.add_many(reason, 1);
    }

    pub fn add_named(&mut self, reason: Reason, path: &ApprovedPath) {
        self.add(reason);
        let names = self.names.entry(reason).or_default();
        if names.iter().map(String::len).sum::<usize>() < NAME_BYTES {
            names.push(ambit_text::clip(&path.shown(), 2 * NAME_BYTES).into_owned());
        }
    }

    pub fn add_many(&mut self, reason: Reason, count: u64) {
        if count > 0 {
            *self.counts.entry(reason).or_default() += count;
        }
    }

    pub fn has(&self, reason: Reason) -> bool {
        self.counts.contains_key(&reason)
    }

    /// Such as `Not searched: 3 binary, 1 withheld.` Empty if nothing was left out.
    pub fn sentence(&self, opening: &str) -> String {
        let counted = |(reason, count): (&Reason, &u64)| match self.names.get(reason) {
            Some(names) => {
                let more = if *count > names.len() as u64 { ", …" } else { "" };
                format!("{count} {} ({}{more})", reason.label(), names.join(", "))
            }
            None => format!("{count} {}", reason.label()),
        };
        let counts = joined(", ", self.counts.iter().map(counted));
        let advice = if self.has(Reason::OutOfTime) { " The answer is incomplete: name a smaller path." } else { "" };
        if counts.is_empty() { counts } else { format!("{opening}: {counts}.{advice}") }
    }
}

impl std::ops::AddAssign for Skipped {
    fn add_assign(&mut self, other: Self) {
        other.counts.into_iter().for_each(|(reason, count)| self.add_many(reason, count));
        self.names.extend(other.names);
    }
}

impl FromIterator<Reason> for Skipped {
    fn from_iter<I: IntoIterator<Item = Reason>>(reasons: I) -> Self {
        let mut skipped = Self::default();
        reasons.into_iter().for_each(|reason| skipped.add(reason));
        skipped
    }
}
