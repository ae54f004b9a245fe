//! Word's automatic numbering. People cite clauses by these numbers, which the text itself does not hold.

use foldhash::HashMap;

use crate::column_letters;
use crate::markdown::MAX_LIST_DEPTH;
use crate::xml::Element;

#[derive(Clone, Default)]
struct Level {
    format: String,
    /// Such as `%1.%2`.
    pattern: String,
    start: usize,
    last: Option<usize>,
}

#[derive(Default)]
pub struct Lists {
    /// Lists that share a definition share its counters.
    definitions: HashMap<usize, Vec<Level>>,
    lists: HashMap<usize, List>,
}

struct List {
    definition: usize,
    /// The levels that start again at this list's first item, each with its new start.
    restarts: Vec<(usize, usize)>,
}

impl Lists {
    pub fn read(numbering: &Element) -> Self {
        let mut lists = Self::default();
        for definition in numbering.find_all("abstractNum") {
            let mut levels = vec![Level::default(); MAX_LIST_DEPTH];
            for element in definition.find_all("lvl") {
                let value = |name| element.find(name).and_then(|child| child.attribute("val")).unwrap_or_default();
                if let Some(level) = levels.get_mut(element.number("ilvl").unwrap_or(0)) {
                    let start = value("start").parse::<u32>().unwrap_or(1) as usize;
                    *level =
                        Level { format: value("numFmt").into(), pattern: value("lvlText").into(), start, last: None };
                }
            }
            lists.definitions.extend(definition.number("abstractNumId").map(|id| (id, levels)));
        }
        for list in numbering.find_all("num") {
            let restart =
                |change: &Element| Some((change.number("ilvl")?, change.child("startOverride")?.number("val")?));
            let restarts = list.find_all("lvlOverride").into_iter().filter_map(restart).collect();
            let definition = list.child("abstractNumId").and_then(|child| child.number("val"));
            if let (Some(id), Some(definition)) = (list.number("numId"), definition) {
                lists.lists.insert(id, List { definition, restarts });
            }
        }
        lists
    }

    /// Counts an item and returns its marker, or nothing if `list` is no list.
    pub fn next_marker(&mut self, list: usize, depth: usize) -> Option<String> {
        let list = self.lists.get_mut(&list)?;
        let levels = self.definitions.get_mut(&list.definition)?;
        let restart = list.restarts.iter().position(|(level, _)| *level == depth).map(|at| list.restarts.remove(at).1);
        let level = levels.get_mut(depth)?;
        level.last = Some(restart.unwrap_or(level.last.map_or(level.start, |last| last.saturating_add(1))));
        let mut marker = if level.format == "bullet" { "-".into() } else { level.pattern.clone() };
        levels[depth + 1..].iter_mut().for_each(|deeper| deeper.last = None);
        for (index, level) in levels[..=depth].iter().enumerate() {
            marker =
                marker.replace(&format!("%{}", index + 1), &spell(level.last.unwrap_or(level.start), &level.format));
        }
        Some(crate::markdown::flattened(&marker)).filter(|marker| !marker.is_empty())
    }
}

fn spell(number: usize, format: &str) -> String {
    let spelled = match format {
        "lowerLetter" | "upperLetter" if (1..=26).contains(&number) => column_letters(number as u32 - 1),
        "lowerRoman" | "upperRoman" if number < 400 => {
            let digit = |value: usize, [one, five, ten]: [&str; 3]| match value {
                4 => [one, five].concat(),
                9 => [one, ten].concat(),
                _ => five.repeat(value / 5) + &one.repeat(value % 5),
            };
            "C".repeat(number / 100) + &digit(number / 10 % 10, ["X", "L", "C"]) + &digit(number % 10, ["I", "V", "X"])
        }
        "decimalZero" => format!("{number:02}"),
        "none" => String::new(),
        _ => number.to_string(),
    };
    if format.starts_with("lower") { spelled.to_lowercase() } else { spelled }
}
