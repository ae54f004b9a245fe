use super::page::{Lines, Page, Request};
use super::{Source, picture};
use crate::arguments::given;
use crate::code::{read_source, read_symbol};
use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::registry::{Tool, ToolSet};
use crate::reply::{Image, Reply, joined};
use ambit_sandbox::{ApprovedPath, FileInfo};
use ambit_text::{byte_size, one_line};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const MOST_PATHS: usize = 200;
const LARGEST_PICTURE: u64 = 100_000_000;
/// Clients hang up on a message past 10 MiB.
const PICTURE_BYTES_IN_ONE_REPLY: usize = 4_000_000;
/// Less of a file than this is not worth showing.
const SMALLEST_SHARE: usize = 1200;
/// For a file's note, besides its path twice.
const FRAME_BYTES: usize = 110;

pub struct ReadFile;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Input {
    path: Option<String>,
    /// Several files, sharing one reply
    paths: Option<Vec<String>>,
    start_line: Option<u64>,
    end_line: Option<u64>,
    /// First N lines
    head: Option<u64>,
    /// Last N lines
    tail: Option<u64>,
    /// Only this definition, e.g. Class.method
    symbol: Option<String>,
    /// Pages or slides, e.g. 2-4,9
    pages: Option<String>,
    sheet: Option<String>,
    line_numbers: Option<bool>,
    /// As of this git commit
    revision: Option<String>,
    /// Continues a very long line
    byte_offset: Option<u64>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Output {
    files: Vec<File>,
    /// The paths that did not fit.
    next_paths: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct File {
    path: String,
    #[serde(flatten)]
    page: Page,
    error: Option<String>,
}

impl Tool for ReadFile {
    const NAME: &'static str = "read_file";
    const SET: ToolSet = ToolSet::Files;
    const DESCRIPTION: &'static str = "Read text of any size in pages, one definition by name, an image, or a PDF, Office file, EPUB or notebook as Markdown.";
    const POSITIONAL: &'static [&'static str] = &["paths"];
    const EXAMPLE: &'static str = "src/main.rs --start-line 40 --end-line 80";
    type Input = Input;
    type Output = Output;

    fn run(context: &Context, input: Input) -> Result<Output> {
        let requested: Vec<&str> = input.path.iter().chain(input.paths.iter().flatten()).map(String::as_str).collect();
        let request = Request {
            lines: input.lines()?,
            line_numbers: input.line_numbers.unwrap_or_default(),
            pages: input.pages.as_deref().filter(|pages| !pages.is_empty()),
            sheet: input.sheet.as_deref().filter(|sheet| !sheet.is_empty()),
            budget: context.budget().0,
        };
        // A long definition continues by its lines, and a model may well repeat the symbol with them.
        let continues = input.start_line.is_some_and(|line| line > 1) && input.end_line.is_some();
        let symbol = input.symbol.as_deref().filter(|symbol| !symbol.is_empty() && !continues);
        let revision = given(&input.revision);
        let one = |path: ApprovedPath, page| Output {
            files: vec![File { path: path.shown(), page, error: None }],
            next_paths: Vec::new(),
        };
        match requested.as_slice() {
            [only] if let Some(revision) = revision => {
                let (path, bytes) = crate::git::bytes_at(context, only, revision)?;
                let page = match symbol {
                    Some(symbol) => read_symbol(context, &path, &ambit_text::visible_text(&bytes), symbol, &request)?,
                    None => read_plain(context, &path, &Source::of_bytes(&bytes), &request)?,
                };
                Ok(one(path, page))
            }
            [_, _, ..] if revision.is_some() => Err(Failure::usage("revision reads one file at a time")),
            [] => Err(Failure::usage("the argument path or paths is required")),
            [only] => {
                let (path, info) = context.file(only)?;
                let page = read(context, &path, &info, symbol, &request)?;
                Ok(one(path, page))
            }
            many if many.len() > MOST_PATHS => Err(Failure::usage(format!("paths takes at most {MOST_PATHS} files"))),
            many => Ok(read_several(context, many, symbol, request)),
        }
    }
}

impl Input {
    fn lines(&self) -> Result<Lines> {
        // Models that fill in every argument send 0 for the ones they do not mean.
        let [first, last, head, tail, offset] =
            [self.start_line, self.end_line, self.head, self.tail, self.byte_offset]
                .map(|number| number.filter(|number| *number > 0));
        match (first, last, head, tail, offset) {
            (Some(first), Some(last), ..) if last < first => {
                Err(Failure::usage(format!("endLine {last} is before startLine {first}")))
            }
            (_, _, None, None, Some(offset)) => Ok(Lines::FromByte { offset, last }),
            (_, _, None, None, None) => Ok(Lines::Range { first: first.unwrap_or(1), last }),
            (_, None, Some(head), None, None) => {
                Ok(Lines::Range { first: first.unwrap_or(1), last: Some(first.unwrap_or(1) + head - 1) })
            }
            (None, None, None, Some(tail), None) => Ok(Lines::Last(tail)),
            _ => Err(Failure::usage("head, tail and a line range exclude one another").hint("pass only one of them")),
        }
    }
}

fn read(
    context: &Context,
    path: &ApprovedPath,
    info: &FileInfo,
    symbol: Option<&str>,
    request: &Request,
) -> Result<Page> {
    let source = Source::of_file(path.open()?).map_err(|error| path.io_error(error))?;
    let page = match symbol {
        Some(symbol) => read_symbol(context, path, &read_source(path)?, symbol, request)?,
        None => match crate::documents::read(context, path, source.head(), request)? {
            Some(page) => page,
            None => read_plain(context, path, &source, request)?,
        },
    };
    match source.whole() {
        Some(content) => context.caller.memory.saw(path, content),
        None => context.caller.memory.saw_part(path, info.stamp),
    }
    Ok(page)
}

fn read_plain(context: &Context, path: &ApprovedPath, source: &Source, request: &Request) -> Result<Page> {
    let about_this_file =
        |failure: Failure| Failure { message: format!("{}: {}", path.shown(), failure.message), ..failure };
    if request.pages.is_some() || request.sheet.is_some() {
        return Err(about_this_file(Failure::new("it has no pages or sheets").hint("use startLine and endLine")));
    }
    if !ambit_text::is_binary(source.head()) {
        return Page::read(context, source, request).map_err(about_this_file);
    }
    if !picture::is_picture(source.head()) {
        let failure =
            Failure::new(format!("{} is a binary file of {}, not text", path.shown(), byte_size(source.size())));
        return Err(match ambit_documents::Kind::from_name(path.name().as_encoded_bytes()) {
            Some(_) => failure.hint("summarize_document tells what it holds"),
            None => failure,
        });
    }
    let broken = |error| about_this_file(Failure::new(format!("the image cannot be read: {error}")));
    let (image, description) = picture::prepare(path.read(LARGEST_PICTURE)?).map_err(broken)?;
    Ok(Page { note: Some(description), images: vec![image], ..Page::default() })
}

fn read_several(context: &Context, requested: &[&str], symbol: Option<&str>, request: Request) -> Output {
    let found: Vec<_> = requested.iter().map(|path| context.file(path)).collect();
    let sizes = found.iter().flatten().map(|(_, info)| usize::try_from(info.size()).unwrap_or(usize::MAX));
    let frames: usize = requested.iter().map(|path| path.len() + 10).sum();
    let mut left = request.budget.saturating_sub(frames.min(request.budget / 2));
    // Each file needs a little besides its text: for its note, or for its error.
    let share = fair_share(sizes.collect(), left.saturating_sub(2 * FRAME_BYTES * requested.len())).max(SMALLEST_SHARE);
    let (mut files, mut picture_bytes) = (Vec::new(), 0);
    for (named, found) in requested.iter().zip(found) {
        let needed =
            found.as_ref().map_or(0, |(_, info)| info.size().min(SMALLEST_SHARE as u64) as usize) + FRAME_BYTES;
        if !files.is_empty() && (left < needed || picture_bytes > PICTURE_BYTES_IN_ONE_REPLY || context.stop.is_due()) {
            break;
        }
        let path = found.as_ref().map_or_else(|_| one_line(named, 300), |(path, _)| path.shown());
        let budget = share.min(left.saturating_sub(FRAME_BYTES + path.len())).max(200);
        let file =
            match found.and_then(|(path, info)| read(context, &path, &info, symbol, &Request { budget, ..request })) {
                Ok(page) => File { path, page, error: None },
                Err(failure) => File { path, page: Page::default(), error: Some(failure.to_string()) },
            };
        left = left.saturating_sub(file.render(true).len());
        picture_bytes += file.page.images.iter().map(|image| image.bytes.len()).sum::<usize>();
        files.push(file);
    }
    Output { next_paths: requested[files.len()..].iter().map(|path| path.to_string()).collect(), files }
}

/// The most that one file may take, once the small files have all that they need.
fn fair_share(mut sizes: Vec<usize>, mut budget: usize) -> usize {
    sizes.sort_unstable();
    for (index, size) in sizes.iter().enumerate() {
        let share = budget / (sizes.len() - index);
        if *size > share || index + 1 == sizes.len() {
            return share;
        }
        budget -= size;
    }
    budget
}

impl File {
    fn render(&self, among_others: bool) -> String {
        let Page { text, note, next, .. } = &self.page;
        let path = if among_others { format!("path={}, ", self.path) } else { String::new() };
        let next = next.as_ref().map(|arguments| format!("Continue with {path}{arguments}."));
        let footer = joined(" ", [note, &next].into_iter().flatten());
        let body = match &self.error {
            Some(error) => error.clone(),
            None if footer.is_empty() => text.clone(),
            None => format!("{text}{}[{footer}]", if text.is_empty() || text.ends_with('\n') { "" } else { "\n" }),
        };
        if among_others { format!("==> {} <==\n{}", self.path, body.strip_suffix('\n').unwrap_or(&body)) } else { body }
    }
}

impl Reply for Output {
    fn render(&self) -> String {
        let among_others = self.files.len() + self.next_paths.len() > 1;
        let rest = serde_json::Value::from(self.next_paths.as_slice());
        let rest = (!self.next_paths.is_empty()).then(|| format!("Not read yet. Continue with paths={rest}"));
        joined("\n", self.files.iter().map(|file| file.render(among_others)).chain(rest))
    }

    fn take_images(&mut self) -> Vec<Image> {
        self.files.iter_mut().flat_map(|file| std::mem::take(&mut file.page.images)).collect()
    }

    fn is_error(&self) -> bool {
        self.files.iter().all(|file| file.error.is_some())
    }
}
