//! Finds what a source file imports without parsing it, so that every file of a huge tree can be counted.
//!
//! One regex per family of languages matches either a comment or long string, which is passed over, or a statement.

use std::sync::OnceLock;

use foldhash::HashMap;
use regex::bytes::{Regex, RegexBuilder};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    C,
    Python,
    JavaScript,
    Rust,
    Go,
    /// Java, Kotlin, Scala, C#, PHP and Elixir: a file declares its namespace, and others import by that name.
    Namespaced,
    Ruby,
    Dart,
    Lua,
    Swift,
}

/// Family, extensions and statement. Each statement starts a line, but for JavaScript's and Lua's calls.
const SYNTAX: [(Family, &str, &str); 12] = [
    (Family::C, "c h cc cpp cxx hh hpp hxx m mm cu", r#"^[ \t]*#[ \t]*(?:include|import)[ \t]*["<][^">\n]+"#),
    (
        Family::Python,
        "py pyi",
        r#"(?s:""".*?"""|'''.*?''')|^[ \t]*(?:from [\w. ]+ import *(?:\([^)]*\)?|(?:\\\r?\n|[^\n#;])*)|import [\w., ]+)"#,
    ),
    (
        Family::JavaScript,
        "js jsx mjs cjs ts tsx mts cts vue svelte astro",
        r#"(?:^[ \t]*(?:(?:import|export)\b[\w\s,*$]*(?:\{[^{}]*\})?\s*from|import)\s*|\b(?:require|import)\(\s*)["'][^"'\n]+"#,
    ),
    (
        Family::Rust,
        "rs",
        // A module of tests is passed over whole.
        r"^#\[cfg\(test\)\]\s*mod \w+ \{(?s:.*?)(?:^\}|\z)|^[ \t]*(?:pub(?:\([\w :]*\))? )?use [\w\s:{},*]+;",
    ),
    (Family::Go, "go", r#"^import *(?:\([^)]*\)?|[\w. ]*"[^"\n]+")"#),
    (
        Family::Namespaced,
        "java kt scala",
        // A type of the same package needs no import, so each capitalised word in the code is taken too.
        concat!(
            r"^(?:package|import) +(?:static +)?[\w.]+|(?:\b(?:class|interface|enum|record|object|trait) +|\.|\b)[A-Z]\w*",
            r#"|//.*|(?s:/\*.*?(?:\*/|\z)|""".*?""")|"(?:\\.|[^"\\\n])*"|'\\?.'"#
        ),
    ),
    (Family::Namespaced, "cs php", r"^(?:global )?(?:namespace|using|use) +(?:static +|function +)?[\w.\\]+"),
    (Family::Namespaced, "ex", r#"(?s:""".*?""")|^[ \t]*(?:defmodule|alias|import|use) +[A-Z][\w.]*"#),
    (Family::Ruby, "rb", r#"^[ \t]*(?:require(?:_relative)?|autoload[ (]+:\w+,)[ (]*["'][^"'\n]+"#),
    (Family::Dart, "dart", r#"^(?:import|export) +["'][^"'\n]+"#),
    (Family::Lua, "lua", r#"--.*|\brequire[ (]*["'][^"'\n]+"#),
    (Family::Swift, "swift", r"^(?:@\w+ )?import +\w+"),
];

/// A prefix is repeated for each name after it, so its length is bounded.
const LONGEST_PATH: usize = 500;
/// Like the patterns above, it ends with the file if it is not closed: each opening would else search to the end anew.
const COMMENT: &str = r"^[ \t]*(?://.*|/\*(?s:.*?)(?:\*/|\z))";

#[derive(Default)]
pub struct Statements {
    pub imports: Vec<Import>,
    pub namespace: Option<String>,
    /// Capitalised words, and whether the file itself imports or defines them.
    types: HashMap<String, bool>,
}

pub struct Import {
    /// As written. In Python and Rust it ends with the name that is taken; a C include keeps its opening `<` or `"`.
    pub module: String,
    pub names: Vec<String>,
}

impl Import {
    fn whole(module: impl Into<String>) -> Self {
        Self { module: module.into(), names: Vec::new() }
    }

    fn of_name(prefix: &str, name: &str) -> Self {
        Self { module: format!("{prefix}{name}"), names: name.rsplit(['.', ':']).take(1).map(str::to_owned).collect() }
    }
}

fn row_of(path: &str) -> Option<usize> {
    let (_, extension) = path.rsplit_once('.')?;
    SYNTAX.iter().position(|(_, extensions, _)| extensions.split(' ').any(|known| known == extension))
}

pub fn family_of(path: &str) -> Option<Family> {
    row_of(path).map(|row| SYNTAX[row].0)
}

pub fn scan(path: &str, source: &[u8]) -> Statements {
    static REGEXES: [OnceLock<Regex>; SYNTAX.len()] = [const { OnceLock::new() }; SYNTAX.len()];
    let mut found = Statements::default();
    let Some(row) = row_of(path) else { return found };
    let (family, _, statement) = SYNTAX[row];
    let regex = REGEXES[row].get_or_init(|| {
        RegexBuilder::new(&format!("{COMMENT}|{statement}"))
            .multi_line(true)
            .unicode(false)
            .build()
            .expect("a valid pattern")
    });
    for matched in regex.find_iter(source).map(|matched| matched.as_bytes().trim_ascii()) {
        if !["--", "/", "\"", "'", ".", "#["].iter().any(|start| matched.starts_with(start.as_bytes())) {
            found.take(family, &String::from_utf8_lossy(matched));
        }
    }
    found
}

impl Statements {
    /// The words that may name a type of the file's own package.
    pub fn unbound_types(&self) -> impl Iterator<Item = &str> {
        self.types.iter().filter(|(_, is_bound)| !**is_bound).map(|(name, _)| name.as_str())
    }

    fn take(&mut self, family: Family, statement: &str) {
        let after_quote = statement.rsplit(['"', '\'']).next().unwrap_or_default();
        let last_word = statement.rsplit(' ').next().unwrap_or_default();
        match family {
            Family::C => self.imports.extend(statement.find(['"', '<']).map(|at| Import::whole(&statement[at..]))),
            Family::Python => self.take_python(statement),
            Family::Rust => self.take_rust(statement.split_once("use ").map_or("", |(_, tree)| tree)),
            Family::Go => {
                let lines = statement.lines().filter(|line| !line.trim_start().starts_with("//"));
                self.imports.extend(lines.filter_map(|line| line.split('"').nth(1)).map(Import::whole));
            }
            Family::Namespaced => self.take_namespaced(statement, last_word),
            Family::Ruby if statement.starts_with("require_relative") => {
                self.imports.push(Import::whole(format!("./{after_quote}")))
            }
            Family::JavaScript => {
                let braced =
                    statement.split_once('{').and_then(|(_, rest)| rest.split_once('}')).map_or("", |(list, _)| list);
                let entries = braced.lines().flat_map(|line| line.split("//").next().unwrap_or_default().split(','));
                let names = entries.filter_map(|entry| entry.split_whitespace().find(|word| *word != "type"));
                let names = names
                    .filter(|name| name.chars().all(|it| it.is_alphanumeric() || "_$".contains(it)))
                    .map(str::to_owned)
                    .collect();
                self.imports.push(Import { module: after_quote.to_owned(), names });
            }
            Family::Ruby | Family::Dart | Family::Lua => self.imports.push(Import::whole(after_quote)),
            Family::Swift => self.imports.push(Import::whole(last_word)),
        }
    }

    fn take_namespaced(&mut self, statement: &str, last_word: &str) {
        let name = || last_word.replace('\\', ".").trim_matches('.').to_owned();
        match statement.split_once(' ').map(|(keyword, _)| keyword) {
            None if self.types.contains_key(statement) => {}
            None => _ = self.types.insert(statement.to_owned(), false),
            Some("package" | "namespace" | "defmodule") => _ = self.namespace.get_or_insert_with(name),
            Some("class" | "interface" | "enum" | "record" | "object" | "trait") => _ = self.types.insert(name(), true),
            Some(_) => {
                self.types.extend(last_word.rsplit_once('.').map(|(_, simple)| (simple.to_owned(), true)));
                self.imports.push(Import::whole(name()));
            }
        }
    }

    fn take_python(&mut self, statement: &str) {
        let from = statement.strip_prefix("from ").and_then(|rest| rest.split_once(" import"));
        let (module, names) = from.unwrap_or_else(|| ("", statement.trim_start_matches("import")));
        let module = &module.trim()[..module.trim().floor_char_boundary(LONGEST_PATH)];
        let dot = if module.is_empty() || module.ends_with('.') { "" } else { "." };
        for name in names.lines().flat_map(|line| line.split('#').next().unwrap_or_default().split(',')) {
            let name = name.split(['(', ')', '\\', ' ', '\t']).find(|word| !word.is_empty());
            self.imports.extend(name.map(|name| Import::of_name(&format!("{module}{dot}"), name)));
        }
    }

    /// Flattens `a::{b, c::{d, e as f}};`.
    fn take_rust(&mut self, tree: &str) {
        let mut path = String::new();
        let mut prefix_lengths = Vec::new();
        for piece in tree.split_inclusive(['{', '}', ',', ';']).take_while(|piece| piece.len() < LONGEST_PATH) {
            let (name, delimiter) = piece.split_at(piece.len() - 1);
            let name = name.split_whitespace().next().unwrap_or_default();
            if delimiter == "{" {
                prefix_lengths.push(path.len());
                path.push_str(name);
            } else if !name.is_empty() && path.len() < LONGEST_PATH {
                self.imports.push(Import::of_name(&path, name));
            }
            if delimiter == "}" {
                path.truncate(prefix_lengths.pop().unwrap_or(0));
            }
        }
    }
}
