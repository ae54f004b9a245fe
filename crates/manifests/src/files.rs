//! Reads and parses each file once, and keeps what went wrong.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use serde_json::Value;

use crate::limits::{MOST_NESTING, costly_xml_entity, too_deep_in_toml};
use crate::model::Problem;
use crate::paths::{ancestors, join};

/// Gives a file's decoded text, `None` if there is no such file, or the reason why it cannot be read.
pub type ReadText<'a> = &'a dyn Fn(&str) -> Result<Option<String>, String>;

#[derive(Clone, Copy)]
pub(crate) enum Format {
    Json,
    Toml,
    Yaml,
}

pub(crate) struct Files<'a> {
    read: ReadText<'a>,
    /// The project's files, sorted.
    pub paths: &'a [&'a str],
    texts: RefCell<HashMap<String, Option<Rc<str>>>>,
    documents: RefCell<HashMap<String, Option<Rc<Value>>>>,
    problems: RefCell<BTreeMap<String, Problem>>,
}

impl<'a> Files<'a> {
    pub fn new(read: ReadText<'a>, paths: &'a [&'a str]) -> Self {
        Self { read, paths, texts: RefCell::default(), documents: RefCell::default(), problems: RefCell::default() }
    }

    pub fn into_problems(self) -> Vec<Problem> {
        self.problems.into_inner().into_values().collect()
    }

    /// Records a file's first problem. Returns `None`, so that a reader can give up with it.
    pub fn fail<T>(&self, path: &str, line: Option<usize>, message: impl ToString) -> Option<T> {
        let problem = Problem { path: path.to_owned(), line, message: message.to_string() };
        self.problems.borrow_mut().entry(path.to_owned()).or_insert(problem);
        None
    }

    pub fn has_failed(&self, path: &str) -> bool {
        self.problems.borrow().contains_key(path)
    }

    pub fn text(&self, path: &str) -> Option<Rc<str>> {
        if let Some(text) = self.texts.borrow().get(path) {
            return text.clone();
        }
        let is_outside = matches!(path.split('/').next(), Some("" | ".."));
        let text = match if is_outside { Ok(None) } else { (self.read)(path) } {
            Ok(Some(text)) => {
                let text = if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text };
                match text.lines().position(|line| line.starts_with("<<<<<<< ")) {
                    Some(index) => self.fail(path, Some(index + 1), "unresolved merge conflict"),
                    None => Some(Rc::from(text)),
                }
            }
            Ok(None) => None,
            Err(reason) => self.fail(path, None, reason),
        };
        self.texts.borrow_mut().insert(path.to_owned(), text.clone());
        text
    }

    /// The nearest file called `name` in `folder` or above it.
    pub fn nearest(&self, folder: &str, name: &str) -> Option<String> {
        ancestors(folder).map(|folder| join(folder, name)).find(|path| self.text(path).is_some())
    }

    /// A file whose top level is a table of keys.
    pub fn document(&self, path: &str, format: Format) -> Option<Rc<Value>> {
        if let Some(document) = self.documents.borrow().get(path) {
            return document.clone();
        }
        let document = self.text(path).and_then(|text| match parse(&text, format) {
            Ok(value) if value.is_object() || (value.is_null() && matches!(format, Format::Yaml)) => {
                Some(Rc::new(value))
            }
            Ok(_) => self.fail(path, Some(1), "expected keys and values at the top level"),
            Err((line, message)) => self.fail(path, line, message),
        });
        self.documents.borrow_mut().insert(path.to_owned(), document.clone());
        document
    }

    /// The entries of the table at `key`. Anything else there is a problem, as it must not pass for "none".
    pub fn table<'v>(&self, path: &str, parent: &'v Value, key: &str) -> impl Iterator<Item = (&'v str, &'v Value)> {
        let value = &parent[key];
        // PHP writes an empty table as `[]`.
        if !(value.is_object() || value.is_null() || value.as_array().is_some_and(Vec::is_empty)) {
            self.wrong_shape(path, key, "names with their versions");
        }
        entries(value)
    }

    /// The strings of the list at `key`, with the same care as [`Self::table`].
    pub fn list<'v>(&self, path: &str, parent: &'v Value, key: &str) -> impl Iterator<Item = &'v str> {
        let value = &parent[key];
        if !(value.is_array() || value.is_null()) {
            self.wrong_shape(path, key, "a list");
        }
        strings(value)
    }

    fn wrong_shape(&self, path: &str, key: &str, expected: &str) {
        let starts_with_key = |line: &str| line.trim_start_matches([' ', '\t', '"', '{', '[']).starts_with(key);
        let line = self.text(path).and_then(|text| text.lines().position(starts_with_key));
        self.fail::<()>(path, line.map(|index| index + 1), format!("`{key}` should hold {expected}"));
    }

    pub fn xml<T>(&self, path: &str, read: impl FnOnce(roxmltree::Node<'_, '_>) -> T) -> Option<T> {
        let text = self.text(path)?;
        if let Some(offset) = costly_xml_entity(&text) {
            return self.fail(path, Some(line_at(&text, offset)), "only short entities of plain text are read");
        }
        let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
        match roxmltree::Document::parse_with_options(&text, options) {
            Ok(document) => Some(read(document.root_element())),
            Err(error @ (roxmltree::Error::UnexpectedEndOfStream | roxmltree::Error::UnclosedRootNode)) => {
                self.fail(path, Some(text.lines().count().max(1)), error)
            }
            Err(error) => self.fail(path, Some(error.pos().row as usize), error),
        }
    }
}

fn parse(text: &str, format: Format) -> Result<Value, (Option<usize>, String)> {
    match format {
        Format::Json => {
            // Comments and trailing commas are how Bun writes its lock file; a missing comma is a mistake.
            let options = jsonc_parser::ParseOptions { allow_missing_commas: false, ..Default::default() };
            jsonc_parser::parse_to_serde_value(text, &options)
                .map_err(|error| (Some(error.line_display()), error.kind().to_string()))
        }
        Format::Toml => match too_deep_in_toml(text) {
            Some(offset) => Err((Some(line_at(text, offset)), format!("it nests more than {MOST_NESTING} deep"))),
            None => toml::from_str(text)
                .map_err(|error| (error.span().map(|span| line_at(text, span.start)), error.message().to_owned())),
        },
        Format::Yaml => serde_saphyr::from_str(text).map_err(|error| {
            (error.location().map(|location| location.line() as usize), error.without_snippet().to_string())
        }),
    }
}

fn line_at(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1
}

pub(crate) fn entries(value: &Value) -> impl Iterator<Item = (&str, &Value)> {
    value.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value))
}

pub(crate) fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// The strings of a list, or a lone string.
pub(crate) fn strings(value: &Value) -> impl Iterator<Item = &str> {
    value.as_str().into_iter().chain(items(value).filter_map(Value::as_str))
}

/// A string or number as text, unless it is empty.
pub(crate) fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.trim().to_owned()).filter(|text| !text.is_empty()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

pub(crate) fn children<'a, 'input>(
    node: roxmltree::Node<'a, 'input>,
    name: &'static str,
) -> impl Iterator<Item = roxmltree::Node<'a, 'input>> {
    node.children().filter(move |child| child.tag_name().name().eq_ignore_ascii_case(name))
}

pub(crate) fn child_text<'a>(node: roxmltree::Node<'a, '_>, name: &'static str) -> Option<&'a str> {
    children(node, name).next()?.text().map(str::trim).filter(|text| !text.is_empty())
}

/// Replaces each match of `reference` by the variable that its first matched group names. Unknown ones stay.
pub(crate) fn expand(text: &str, reference: &regex::Regex, variables: &HashMap<String, String>) -> String {
    // Variables may refer to each other, in a circle too.
    const ROUNDS: usize = 8;
    const LONGEST: usize = 1000;
    let mut text = text.to_owned();
    for _ in 0..ROUNDS {
        if !text.contains('$') || text.len() > LONGEST {
            break;
        }
        let mut room = LONGEST;
        let replace = |found: &regex::Captures<'_>| {
            let value = found.iter().skip(1).flatten().next().and_then(|name| variables.get(name.as_str()));
            let value = value.filter(|value| value.len() <= room).inspect(|value| room -= value.len());
            value.map_or_else(|| found[0].to_owned(), String::clone)
        };
        let expanded = reference.replace_all(&text, replace).into_owned();
        if expanded == text {
            break;
        }
        text = expanded;
    }
    text
}

/// `line` up to a comment that starts with `marker` outside quotes.
pub(crate) fn before_comment<'a>(line: &'a str, marker: &str) -> &'a str {
    let mut quote = None;
    for (index, character) in line.char_indices() {
        match quote {
            Some(open) if open == character => quote = None,
            None if matches!(character, '"' | '\'') => quote = Some(character),
            None if line[index..].starts_with(marker) => return &line[..index],
            _ => {}
        }
    }
    line
}

/// The contents of each quoted string in `code`.
pub(crate) fn quoted(code: &str) -> impl Iterator<Item = &str> {
    crate::pattern!(r#""[^"\n]*"|'[^'\n]*'"#).find_iter(code).map(|found| &found.as_str()[1..found.len() - 1])
}

/// The `key = value` pairs of one section of an INI file. Indented lines continue a value.
pub(crate) fn ini_section(text: &str, section: &str) -> Vec<(String, String)> {
    let mut pairs: Vec<(String, String)> = Vec::new();
    let mut is_inside = false;
    for line in text.lines().filter(|line| !line.trim_start().starts_with(['#', ';'])) {
        if let Some(header) = line.strip_prefix('[') {
            is_inside = header.split(']').next() == Some(section);
        } else if !is_inside {
        } else if let Some((_, value)) = pairs.last_mut().filter(|_| line.starts_with([' ', '\t'])) {
            value.push('\n');
            value.push_str(line.trim());
        } else if let Some((key, value)) = line.split_once(['=', ':']) {
            pairs.push((key.trim().to_owned(), value.trim().to_owned()));
        }
    }
    pairs
}
