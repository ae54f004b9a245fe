//! Writes the Markdown that every reader produces.
//!
//! Bold and italics are left out on purpose: their marks cost tokens, and would split words for a search.

use crate::{Document, Heading, Kind, Part};

/// The most that a list is indented, and the most columns that one merged cell may stand for.
pub const MAX_LIST_DEPTH: usize = 9;
pub const MAX_COLUMN_SPAN: usize = 64;

#[derive(Default)]
pub struct Markdown {
    text: String,
    in_list: bool,
    parts: Vec<Part>,
    outline: Vec<Heading>,
}

impl Markdown {
    fn start_block(&mut self, is_item: bool) {
        if !(self.text.is_empty() || is_item && self.in_list) {
            self.text.push('\n');
        }
        self.in_list = is_item;
    }

    pub fn heading(&mut self, level: usize, text: &str) {
        let text = flattened(text);
        if !text.is_empty() {
            let level = level.clamp(1, 6);
            self.start_block(false);
            self.text.extend([&"######"[..level], " ", &text, "\n"]);
            self.outline.push(Heading { level, text, part: Some(self.parts.len() + 1) });
        }
    }

    pub fn paragraph(&mut self, text: &str) {
        let text = text.trim();
        if !text.is_empty() {
            self.start_block(false);
            for line in text.lines() {
                if line.starts_with("```") || line.starts_with('#') && line.trim_start_matches('#').starts_with(' ') {
                    self.text.push('\\');
                }
                push_visible(&mut self.text, line.trim_end());
                self.text.push('\n');
            }
        }
    }

    /// `depth` counts from 0; `marker` is `-` or the number as the document shows it.
    pub fn item(&mut self, depth: usize, marker: &str, text: &str) {
        let text = flattened(text);
        if !text.is_empty() {
            self.start_block(true);
            self.text.extend([&"  ".repeat(depth.min(MAX_LIST_DEPTH)), marker, " ", &text, "\n"]);
        }
    }

    /// A remark that stands beside the text: a comment, a footnote, a speaker's note.
    pub fn aside(&mut self, label: &str, text: &str) {
        let text = flattened(text);
        if !text.is_empty() {
            self.paragraph(&format!("{label}: {text}"));
        }
    }

    pub fn comment(&mut self, author: Option<&str>, text: &str) {
        self.aside(&comment_label(author), text);
    }

    pub fn table(&mut self, rows: &[Vec<String>]) {
        let mut rows = rows.iter().filter(|row| row.iter().any(|cell| !cell.trim().is_empty())).peekable();
        let width = rows.clone().map(Vec::len).max().unwrap_or(0);
        let Some(header) = rows.next() else { return };
        self.start_block(false);
        push_table_row(&mut self.text, (0..width).map(|column| header.get(column).map_or("", String::as_str)));
        push_table_row(&mut self.text, std::iter::repeat_n("-", width));
        rows.for_each(|row| push_table_row(&mut self.text, row.iter().map(String::as_str)));
    }

    pub fn code(&mut self, language: &str, code: &str) {
        let code = code.trim_end().trim_start_matches(['\r', '\n']);
        if !code.is_empty() {
            let longest_run = code.split(|character| character != '`').map(str::len).max().unwrap_or(0);
            let fence = "`".repeat(longest_run.max(2) + 1);
            self.start_block(false);
            self.text.extend([&fence, language, "\n"]);
            self.push_lines(code);
            self.text.extend([&fence, "\n"]);
        }
    }

    /// Text that is Markdown already.
    pub fn verbatim(&mut self, markdown: &str) {
        self.start_block(false);
        self.push_lines(markdown.trim_end());
        let part = Some(self.parts.len() + 1);
        self.outline.extend(markdown_headings(markdown).into_iter().map(|heading| Heading { part, ..heading }));
    }

    fn push_lines(&mut self, text: &str) {
        for line in text.lines() {
            push_visible(&mut self.text, line);
            self.text.push('\n');
        }
    }

    /// Closes a slide, chapter or cell.
    pub fn end_part(&mut self) -> &mut Part {
        self.parts.push(Part { number: self.parts.len() + 1, text: std::mem::take(&mut self.text), ..Part::default() });
        self.parts.last_mut().expect("a part was just added")
    }

    pub fn finish(mut self, kind: Kind) -> Document {
        if kind.unit().is_none() {
            self.end_part();
            self.outline.iter_mut().for_each(|heading| heading.part = None);
        }
        Document { outline: self.outline, ..Document::new(kind, self.parts) }
    }
}

/// The headings of a Markdown text. `part` holds the number of the line.
pub fn markdown_headings(markdown: &str) -> Vec<Heading> {
    let (mut headings, mut fence, mut above) = (Vec::new(), None, "");
    for (index, line) in markdown.lines().enumerate() {
        let bare = line.trim();
        let rest = line.trim_start_matches('#');
        let underlines = |mark| bare.len() >= 3 && bare.trim_start_matches(mark).is_empty();
        match fence {
            Some(opening) => fence = fence.filter(|_| !bare.starts_with(opening)),
            // Front matter is skipped like code.
            None if index == 0 && bare == "---" => fence = Some("---"),
            None if bare.starts_with("```") || bare.starts_with("~~~") => fence = Some(&bare[..3]),
            None if rest.len() < line.len() && rest.starts_with(' ') => {
                let text = flattened(rest.trim_end().trim_end_matches(" #"));
                headings.push(Heading { level: line.len() - rest.len(), text, part: Some(index + 1) });
            }
            None if (underlines('=') || underlines('-')) && !above.is_empty() => {
                headings.push(Heading {
                    level: if underlines('=') { 1 } else { 2 },
                    text: flattened(above),
                    part: Some(index),
                });
            }
            None if bare.starts_with(char::is_alphanumeric) && above.is_empty() => {
                above = bare;
                continue;
            }
            None => {}
        }
        above = "";
    }
    headings
}

pub fn comment_label(author: Option<&str>) -> String {
    match author.map(flattened).filter(|author| !author.is_empty()) {
        Some(author) => format!("Comment by {author}"),
        None => "Comment".into(),
    }
}

/// Turns the text from `start` on into a link, unless the address would add nothing.
pub fn link_from(text: &mut String, start: usize, address: &str) {
    let label = text[start..].trim();
    let is_web = ["http://", "https://", "mailto:"].iter().any(|scheme| address.starts_with(scheme));
    if is_web
        && !label.is_empty()
        && !label.contains('@')
        && !address.trim_end_matches('/').ends_with(label.trim_end_matches('/'))
    {
        text.insert(start, '[');
        text.extend(["](", &address.replace(')', "%29").replace(' ', "%20"), ")"]);
    }
}

pub fn push_picture(text: &mut String, description: Option<&str>) {
    // Programs fill in the picture's file name when no one wrote a description.
    let says_something =
        |description: &String| !description.is_empty() && Kind::from_name(description) != Some(Kind::Image);
    if let Some(description) = description.map(flattened).filter(says_something) {
        text.extend(["[picture: ", &description, "]"]);
    }
}

/// Appends one line of a Markdown table. No cell can break out of its column.
pub fn push_table_row<'a>(text: &mut String, cells: impl IntoIterator<Item = &'a str>) {
    for cell in cells {
        text.push('|');
        let start = text.len();
        push_flattened(text, cell);
        if text[start..].contains('|') {
            let escaped = text.split_off(start).replace('\\', "\\\\").replace('|', "\\|");
            text.push_str(&escaped);
        } else if text[start..].ends_with('\\') {
            text.push(' ');
        }
    }
    text.push_str("|\n");
}

/// The whole text on one line, as a reader sees it.
pub fn flattened(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    push_flattened(&mut line, text);
    line
}

pub fn push_flattened(line: &mut String, text: &str) {
    for (index, word) in text.split_whitespace().enumerate() {
        if index > 0 {
            line.push(' ');
        }
        push_visible(line, word);
    }
}

/// Drops what a reader cannot see and a search would trip on: controls, soft hyphens and zero-width spaces.
pub fn push_visible(text: &mut String, piece: &str) {
    if piece.bytes().all(|byte| (b' '..=b'~').contains(&byte)) {
        return text.push_str(piece);
    }
    text.extend(piece.chars().filter_map(|character| match character {
        '\u{A0}' | '\u{202F}' | '\u{B}' | '\u{2028}' => Some(' '),
        '\u{2011}' => Some('-'),
        '\u{AD}' | '\u{200B}' | '\u{FEFF}' => None,
        _ => (character == '\t' || !character.is_control()).then_some(character),
    }));
}

#[cfg(test)]
mod tests {
    use super::push_table_row;

    #[test]
    fn no_text_adds_a_column_or_a_row_to_a_table() {
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..2000 {
            let mut cell = || (0..random.usize(..6)).map(|_| ['|', '\\', '\n', 'a', ' '][random.usize(..5)]).collect();
            let cells: [String; 3] = [cell(), cell(), cell()];
            let mut row = String::new();
            push_table_row(&mut row, cells.iter().map(String::as_str));
            let borders = row.replace("\\\\", "").replace("\\|", "").matches('|').count();
            assert_eq!((borders, row.lines().count()), (4, 1), "{cells:?} gave {row}");
        }
    }
}
