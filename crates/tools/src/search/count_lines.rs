use super::parallel::in_parallel;
use super::{Reason, Skipped, project_files};
use crate::context::Context;
use crate::failure::Result;
use crate::registry::{Tool, ToolSet};
use crate::reply::{Reply, joined, share};
use ambit_index::{File, LineCount};
use ambit_lines::{Counts, Language};
use ambit_sandbox::ApprovedPath;
use ambit_text::counted;
use foldhash::HashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::Path;

const LARGEST_FILE: u64 = 1 << 30;
const LARGEST_SHOWN: usize = 5;
const EXTENSIONS_SHOWN: usize = 5;

pub struct CountLines;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Input {
    path: Option<String>,
    /// e.g. rs, py
    extensions: Option<Vec<String>>,
    include_ignored: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
pub struct LineCounts {
    pub total: Totals,
    /// Most lines first.
    pub languages: Vec<LanguageTotals>,
    pub largest: Vec<Largest>,
    pub skipped: Skipped,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Totals {
    pub files: u64,
    pub lines: u64,
    pub code: u64,
    pub comments: u64,
    pub blanks: u64,
}

#[derive(Serialize, JsonSchema)]
pub struct LanguageTotals {
    pub language: &'static str,
    pub extensions: Vec<String>,
    #[serde(flatten)]
    pub totals: Totals,
    /// Percent of all lines.
    pub share: f64,
}

#[derive(Serialize, JsonSchema)]
pub struct Largest {
    pub path: String,
    pub lines: u64,
}

impl Tool for CountLines {
    const NAME: &'static str = "count_lines";
    const SET: ToolSet = ToolSet::Project;
    const DESCRIPTION: &'static str = "Lines of code, comments and blanks by language, and the largest files.";
    const EXAMPLE: &'static str = "src --extensions rs,py";
    type Input = Input;
    type Output = LineCounts;

    fn run(context: &Context, input: Input) -> Result<LineCounts> {
        let typed = input.extensions.iter().flatten().flat_map(|list| list.split([',', ' ']));
        let extensions: Vec<String> =
            typed.map(|one| one.trim_start_matches(['*', '.']).to_lowercase()).filter(|one| !one.is_empty()).collect();
        let is_wanted = |relative: &Path| {
            let name = || relative.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
            let has = |wanted: &String| name().strip_suffix(wanted.as_str()).is_some_and(|stem| stem.ends_with('.'));
            extensions.is_empty() || extensions.iter().any(has)
        };
        let (start, _) = context.existing(input.path.as_deref())?;
        count_lines(context, &start, is_wanted, input.include_ignored.unwrap_or_default())
    }
}

/// `is_wanted` gets paths relative to the allowed folder.
pub fn count_lines(
    context: &Context,
    start: &ApprovedPath,
    is_wanted: impl Fn(&Path) -> bool,
    include_ignored: bool,
) -> Result<LineCounts> {
    let project = project_files(context, start, include_ignored)?;
    let wanted: Vec<&File> =
        project.known.iter().map(|(file, _)| &**file).filter(|file| is_wanted(file.path.relative())).collect();
    let mut results: Vec<_> = wanted.iter().map(|file| file.lines.get().copied().map(Ok)).collect();
    let uncounted: Vec<usize> = (0..wanted.len()).filter(|index| results[*index].is_none()).collect();
    for (at, result) in
        in_parallel(&uncounted, Vec::new, |buffer, index| Some(count_file(context, wanted[*index], buffer)))
    {
        results[uncounted[at]] = Some(result);
    }
    let left_out = project.left_out.iter().filter(|out| out.is_folder || is_wanted(&out.relative));
    let mut skipped: Skipped = left_out.map(|out| out.reason).collect();

    let (mut total, mut files) = (Totals::default(), Vec::new());
    let mut by_language: HashMap<Language, (Totals, HashMap<&[u8], &ApprovedPath>)> = HashMap::default();
    for (file, result) in wanted.into_iter().zip(results.into_iter().flatten()) {
        match result {
            Ok(LineCount::Counted(language, counts)) => {
                let (totals, by_ending) = by_language.entry(language).or_default();
                let path = file.path.relative().as_os_str().as_encoded_bytes();
                let ending = path.iter().rposition(|byte| b"./".contains(byte)).unwrap_or_default();
                by_ending.entry(&path[ending..]).or_insert(&file.path);
                totals.add(counts);
                total.add(counts);
                files.push((Reverse(counts.lines()), files.len(), &file.path));
            }
            Ok(LineCount::UnknownLanguage) => skipped.add(Reason::UnknownLanguage),
            Ok(LineCount::Binary) => skipped.add(Reason::Binary),
            Err(reason) => skipped.add(reason),
        }
    }
    let described = by_language.into_iter().map(|(language, (totals, by_ending))| LanguageTotals {
        language: language.name(),
        extensions: by_ending
            .values()
            .map(|path| path.extension())
            .collect::<BTreeSet<_>>()
            .into_iter()
            .filter(|extension| !extension.is_empty())
            .take(EXTENSIONS_SHOWN)
            .collect(),
        share: share(totals.lines, total.lines),
        totals,
    });
    let mut languages: Vec<_> = described.collect();
    languages.sort_by_key(|language| (Reverse(language.totals.lines), language.language));
    if files.len() > LARGEST_SHOWN {
        files.select_nth_unstable_by_key(LARGEST_SHOWN, |(lines, order, _)| (*lines, *order));
        files.truncate(LARGEST_SHOWN);
    }
    files.sort_by_key(|(lines, order, _)| (*lines, *order));
    let largest = files.iter().map(|(lines, _, path)| Largest { path: path.shown(), lines: lines.0 });
    Ok(LineCounts { total, languages, largest: largest.collect(), skipped })
}

/// Also leaves the result with the file, for the next call.
fn count_file(context: &Context, file: &File, buffer: &mut Vec<u8>) -> Result<LineCount, Reason> {
    if context.stop.is_due() {
        return Err(Reason::OutOfTime);
    }
    let by_name = Language::of(&file.path.name().to_string_lossy());
    if by_name.is_none() && file.path.relative().extension().is_some() {
        return Ok(*file.lines.get_or_init(|| LineCount::UnknownLanguage));
    }
    let opened = file.path.open().map_err(|_| Reason::Unreadable)?;
    let is_version = file.is_version(&opened);
    let by_shebang = || opened.read_range(0..200, buffer).ok().and_then(|()| Language::of_shebang(buffer));
    let count = match by_name.or_else(by_shebang) {
        None => LineCount::UnknownLanguage,
        Some(_) if opened.info.size() > LARGEST_FILE => return Err(Reason::TooLarge),
        Some(language) => {
            opened.read_all(buffer).map_err(|_| Reason::Unreadable)?;
            match ambit_text::is_binary(&buffer[..buffer.len().min(8192)]) {
                true => LineCount::Binary,
                false => LineCount::Counted(
                    language,
                    ambit_lines::count(language, ambit_text::decode(buffer).text.as_bytes()),
                ),
            }
        }
    };
    Ok(if is_version { *file.lines.get_or_init(|| count) } else { count })
}

impl Totals {
    fn add(&mut self, counts: Counts) {
        self.files += 1;
        self.lines += counts.lines();
        self.code += counts.code;
        self.comments += counts.comments;
        self.blanks += counts.blanks;
    }
}

impl Reply for LineCounts {
    fn render(&self) -> String {
        let Totals { files, lines, code, comments, blanks } = self.total;
        let part = |count: u64, name: &str| format!("{count} {name} ({}%)", share(count, lines));
        let parts = [part(code, "code"), part(comments, "comments"), part(blanks, "blank")].join(", ");
        let row = |row: &LanguageTotals| {
            let Totals { files, lines, code, comments, blanks } = row.totals;
            let name = joined(" .", [row.language].into_iter().chain(row.extensions.iter().map(String::as_str)));
            format!("{name}\t{files}\t{lines}\t{code}\t{comments}\t{blanks}\t{}%", row.share)
        };
        let header = (files > 0).then(|| "language\tfiles\tlines\tcode\tcomments\tblank\tshare".to_owned());
        let largest = self.largest.iter().map(|file| format!("{} ({})", file.path, file.lines));
        let largest = (files > 1).then(|| format!("Largest: {}", joined(", ", largest)));
        let first = format!("{} in {}: {parts}", counted(lines, "line"), counted(files, "file"));
        joined(
            "\n",
            [first]
                .into_iter()
                .chain(header)
                .chain(self.languages.iter().map(row))
                .chain(largest)
                .chain([self.skipped.sentence("Not counted")]),
        )
    }
}
