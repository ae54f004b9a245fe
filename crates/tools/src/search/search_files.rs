use super::parallel::in_parallel;
use super::sieve::Names;
use super::{Reason, Scope, Skipped};
use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::registry::{Tool, ToolSet};
use crate::reply::{Paging, Reply, joined};
use ambit_sandbox::{ApprovedPath, Globs, shown_path};
use ambit_text::counted;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::path::Path;

const PAGE: usize = 100;
/// Past the best few, fuzzy matches are noise.
const NEAREST_SHOWN: usize = 20;
const LONGEST_PATTERN: usize = 1000;

pub struct SearchFiles;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Input {
    /// A glob, or part of a name or path
    pattern: String,
    path: Option<String>,
    exclude_patterns: Option<Vec<String>>,
    include_ignored: Option<bool>,
    offset: Option<usize>,
    /// Default 100
    limit: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Output {
    /// Folders end in a slash.
    paths: Vec<String>,
    /// No path holds the pattern; these are the nearest.
    is_fuzzy: bool,
    paging: Paging,
    skipped: Skipped,
}

#[derive(Clone, Copy)]
struct Candidate<'a> {
    path: &'a ApprovedPath,
    is_folder: bool,
}

impl Tool for SearchFiles {
    const NAME: &'static str = "search_files";
    const SET: ToolSet = ToolSet::Files;
    const DESCRIPTION: &'static str = "Find files and folders by glob or fuzzy name, best first.";
    const POSITIONAL: &'static [&'static str] = &["pattern", "path"];
    const EXAMPLE: &'static str = "'*.test.ts' src";
    type Input = Input;
    type Output = Output;

    fn run(context: &Context, input: Input) -> Result<Output> {
        let pattern = input.pattern.trim();
        if pattern.is_empty() || pattern.len() > LONGEST_PATTERN {
            return Err(Failure::usage("the pattern must have between 1 and 1,000 bytes").hint("* matches every file"));
        }
        let excluded: Vec<String> =
            input.exclude_patterns.iter().flatten().map(|glob| format!("!{}", glob.trim_start_matches('!'))).collect();
        let scope =
            Scope::new(context.folder(input.path.as_deref())?, input.include_ignored.unwrap_or_default(), &excluded)?;
        let project = scope.files(context)?;
        let glob = pattern
            .contains(['*', '?', '[', '{'])
            .then(|| Globs::for_names([pattern], !pattern.contains(char::is_uppercase)));
        let glob = glob.transpose().map_err(|error| Failure::new(format!("bad glob: {}", error.kind())))?;
        let needle = pattern.trim_start_matches("./").trim_end_matches('/').to_lowercase();
        let rank = |glob: &Option<Globs>, relative: &Path| match glob {
            Some(glob) if scope.matches(glob, relative) => Some((0, 0)),
            Some(_) if pattern.contains(['*', '?']) => None,
            _ => rank_by_name(&needle, relative),
        };

        // `*.js` asks for files, even where a folder is called `chart.js`.
        let wants_folders = !pattern.contains("*.") && !pattern.ends_with("*");
        let candidate = |index: usize| match index.checked_sub(project.files.len()) {
            None => Some(Candidate { path: &project.files[index], is_folder: false }),
            Some(index) => wants_folders.then(|| Candidate { path: &project.folders[index], is_folder: true }),
        };
        let names = project.names.get_or_init(|| Names::of(project.files.iter().chain(&project.folders)));
        let sifted: Vec<Candidate> = names.sift(pattern, glob.is_some()).into_iter().filter_map(candidate).collect();
        let is_covered = |one: &Candidate| scope.covers(one.path.relative());
        let ranked = in_parallel(
            &sifted,
            || glob.clone(),
            |glob, one| rank(glob, one.path.relative()).filter(|_| is_covered(one)),
        );
        let mut ranked: Vec<_> = ranked.into_iter().map(|(index, rank)| (rank, sifted[index])).collect();
        ranked.sort_by_key(|(rank, _)| *rank);
        let mut found: Vec<Candidate> = ranked.into_iter().map(|(_, one)| one).collect();
        let left_out = project
            .left_out
            .iter()
            .filter(|out| scope.covers(&out.relative) && (out.is_folder || rank(&glob, &out.relative).is_some()));
        let skipped = left_out.map(|out| out.reason).collect();
        let is_fuzzy = found.is_empty() && glob.is_none();
        if is_fuzzy {
            let all = (0..project.files.len() + project.folders.len()).filter_map(candidate);
            found = nearest(&needle, all.filter(is_covered).collect());
        }

        let offset = input.offset.unwrap_or_default();
        let rows = found.iter().skip(offset).take(input.limit.filter(|limit| *limit > 0).unwrap_or(PAGE));
        let paths =
            context.budget().fill(rows.map(|one| one.path.shown() + if one.is_folder { "/" } else { "" }), String::len);
        Ok(Output {
            paging: Paging::new(offset, paths.len(), found.len()),
            is_fuzzy: is_fuzzy && !found.is_empty(),
            paths,
            skipped,
        })
    }
}

/// Lower is better: the whole name, its stem, its start, any part; then the shorter path.
fn rank_by_name(needle: &str, relative: &Path) -> Option<(u8, usize)> {
    let name = relative.file_name()?.to_string_lossy();
    let haystack = if needle.contains('/') { Cow::Owned(shown_path(relative)) } else { name };
    let haystack = haystack.to_lowercase();
    let at = haystack.rfind(needle)?;
    let starts_a_name = at == 0 || haystack[..at].ends_with('/');
    let tier = match &haystack[at + needle.len()..] {
        rest if rest.contains('/') => 4,
        "" if starts_a_name => 0,
        rest if starts_a_name && rest.starts_with('.') => 1,
        _ if starts_a_name => 2,
        _ => 3,
    };
    Some((tier, relative.as_os_str().len()))
}

fn nearest<'a>(needle: &str, candidates: Vec<Candidate<'a>>) -> Vec<Candidate<'a>> {
    let paths: Vec<Cow<str>> = candidates.iter().map(|one| one.path.relative().to_string_lossy()).collect();
    let typos = (needle.len() / 5).min(2) as u16;
    let mut matches =
        frizbee::Matcher::from_query(needle, &frizbee::Config::default().max_typos(Some(typos))).match_list(&paths);
    matches.sort_by_key(|one| (std::cmp::Reverse(one.score), paths[one.index as usize].len(), one.index));
    let best = matches.first().map_or(0, |one| u32::from(one.score));
    let close = matches.iter().take(NEAREST_SHOWN).take_while(|one| u32::from(one.score) * 10 >= best * 8);
    close.map(|one| candidates[one.index as usize]).collect()
}

impl Reply for Output {
    fn render(&self) -> String {
        let total =
            if self.is_fuzzy { "No name holds that. Nearest:".to_owned() } else { counted(self.paging.total, "match") };
        let may_be_ignored = (self.is_fuzzy || self.paging.total == 0) && self.skipped.has(Reason::Ignored);
        let footer = [
            self.paging.sentence("paths"),
            self.skipped.sentence("Not listed"),
            if may_be_ignored { "includeIgnored searches those too.".to_owned() } else { String::new() },
        ];
        joined("\n", [&total].into_iter().chain(&self.paths).chain([&joined(" ", footer)]))
    }
}
