//! What a project is written in.

use super::tree::ProjectTree;
use crate::context::Context;
use crate::failure::Result;
use crate::reply::share;
use crate::search::count_lines;
use ambit_sandbox::shown_path;
use foldhash::HashSet;
use schemars::JsonSchema;
use serde::Serialize;
use std::collections::BTreeMap;

/// They hold data, prose or settings, and would hide what a project is written in.
const NOT_PROGRAMS: &[&str] = &[
    "AsciiDoc",
    "Device Tree",
    "Djot",
    "HEX",
    "INI",
    "Intel HEX",
    "JSON",
    "Markdown",
    "MDX",
    "MSBuild",
    "Org",
    "PO File",
    "Plain Text",
    "ReStructuredText",
    ".NET Resource",
    "SVG",
    "TOML",
    "Visual Studio Project",
    "Visual Studio Solution",
    "Xcode Config",
    "XML",
    "YAML",
];
/// Often generated, and then larger than the program. They count only where there is nothing else.
const PRESENTATION: &[&str] = &["CSS", "HTML", "LESS", "Sass"];

#[derive(Serialize, JsonSchema)]
pub struct LanguageShare {
    pub name: &'static str,
    /// Percent of the lines of code.
    pub share: f64,
}

/// The programming language of a name from the line counter. C's headers are C.
pub fn program_language(name: &'static str) -> Option<&'static str> {
    let name = match name {
        "TSX" => "TypeScript",
        "JSX" => "JavaScript",
        "BASH" => "Shell",
        other => other.trim_end_matches(" Header"),
    };
    (!NOT_PROGRAMS.contains(&name)).then_some(name)
}

/// The lines of the project's own program code, and the languages that have a share of them, the largest first.
pub fn languages(context: &Context, tree: &ProjectTree) -> Result<(u64, Vec<LanguageShare>)> {
    let mut lines: BTreeMap<&str, u64> = BTreeMap::new();
    // Samples that tests read are often in other languages, and larger than the program.
    let own: HashSet<&str> = tree.own_source().collect();
    let counts = count_lines(context, &tree.start, |path| own.contains(&*shown_path(path)), false)?.languages;
    let code_in = |name: &str| counts.iter().find(|it| it.language == name).map_or(0, |it| it.totals.code);
    let headers_are = if code_in("C++") > code_in("C") { "C++" } else { "C" };
    for counted in &counts {
        let language = if counted.language == "C Header" { headers_are } else { counted.language };
        program_language(language).into_iter().for_each(|name| *lines.entry(name).or_default() += counted.totals.code);
    }
    if lines.keys().any(|name| !PRESENTATION.contains(name)) {
        lines.retain(|name, _| !PRESENTATION.contains(name));
    }
    let code_lines = lines.values().sum();
    let mut languages: Vec<_> =
        lines.into_iter().map(|(name, code)| LanguageShare { name, share: share(code, code_lines) }).collect();
    languages.retain(|language| language.share >= 0.5);
    languages.sort_by(|a, b| b.share.total_cmp(&a.share));
    Ok((code_lines, languages))
}
