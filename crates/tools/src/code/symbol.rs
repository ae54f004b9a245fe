//! A name as a caller asks for it, and which of its definitions come first.

use crate::failure::{Failure, Result};
use ambit_manifests::paths::{Role, role_of_file};
use ambit_syntax::{Definition, Kind, name_segments};
use std::path::Path;

const LONGEST_NAME: usize = 500;

pub struct Symbol<'a> {
    pub name: &'a str,
    /// `Query` in `Query.build_filter`.
    pub qualifiers: Vec<&'a str>,
}

impl<'a> Symbol<'a> {
    pub fn new(written: &'a str) -> Result<Self> {
        let is_plausible = written.len() <= LONGEST_NAME && !written.trim().contains(char::is_control);
        // A call or a signature stands for its name. Go's `(*Cart).total` starts with a bracket.
        let parameters =
            written.find('(').filter(|&at| at > 0 && !written.contains("operator") && !written[at..].starts_with("(*"));
        let mut qualifiers =
            if is_plausible { name_segments(&written[..parameters.unwrap_or(written.len())]) } else { Vec::new() };
        let name = qualifiers.pop().ok_or_else(|| Failure::usage("expected one name, such as save or Model.save"))?;
        qualifiers.retain(|qualifier| !["crate", "super"].contains(qualifier));
        Ok(Self { name, qualifiers })
    }

    /// Qualifiers name the definitions around this one, innermost last, and before those the file's folders and stem.
    pub fn qualifies(&self, definition: &Definition, path: &str) -> bool {
        let owners = definition.qualified_name.strip_suffix(&definition.name).unwrap_or_default();
        let mut around = path.split(['/', '\\', '.']).chain(owners.split(['.', ':'])).filter(|part| !part.is_empty());
        let innermost = owners.rsplit(['.', ':']).find(|part| !part.is_empty());
        let is_member =
            !matches!(definition.kind, Kind::Function) && definition.depth > 0 || definition.kind == Kind::Method;
        // `Outer.save` is not the `save` of a class inside `Outer`, nor `query.save` that of a class in query.py.
        if is_member && self.qualifiers.last().is_some_and(|last| innermost.is_some_and(|owner| owner != *last)) {
            return false;
        }
        self.qualifiers
            .iter()
            .all(|qualifier| around.any(|part| part == *qualifier || part.replace('-', "_") == *qualifier))
    }
}

/// Lower for the definition that someone who asks for a name most likely means.
pub fn rank(kind: Kind) -> u8 {
    match kind {
        Kind::Declaration | Kind::Extension => 2,
        Kind::Field | Kind::Variant => 1,
        _ => 0,
    }
}

pub fn role(path: &Path) -> Role {
    role_of_file(&ambit_sandbox::shown_path(path))
}

/// `12` or `12-40`.
pub fn line_span(first: usize, last: usize) -> String {
    if first == last { first.to_string() } else { format!("{first}-{last}") }
}
