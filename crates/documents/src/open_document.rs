//! OpenDocument text, slides and spreadsheets, which share one vocabulary.

use foldhash::{HashMap, HashSet};

use crate::markdown::{self, Markdown};
use crate::package::{Package, resolve};
use crate::sheet::{CellType, GridBuilder, TEXT_BOX};
use crate::xml::{self, Element, Node};
use crate::{Document, Error, Kind, Part, Result};

pub fn read(bytes: &[u8], kind: Kind) -> Result<Document> {
    let mut package = Package::open(bytes)?;
    if package.text("META-INF/manifest.xml")?.is_some_and(|manifest| manifest.contains("encryption-data")) {
        return Err(Error::Encrypted);
    }
    let content = package.required_text("content.xml")?;
    let content = xml::parse(&content)?;
    let body = content.find("body").ok_or_else(|| Error::damaged("it has no body"))?;
    let hides = |properties: &Element| {
        properties.attribute("display").is_some_and(|shown| shown == "false")
            || properties.attribute("visibility").is_some_and(|shown| shown == "hidden")
    };
    let hiding = content.find_all("style").into_iter().filter(|style| style.children().any(hides));
    let hiding: HashSet<_> = hiding.filter_map(|style| style.attribute("name")).collect();
    let is_hidden = |part: &Element| part.attribute("style-name").is_some_and(|style| hiding.contains(&style));
    if kind == Kind::Ods {
        let sheet = |(table, number)| Ok(Part { hidden: is_hidden(table), ..read_sheet(table, number)? });
        let sheets = body.find_all("table").into_iter().zip(1..).map(sheet);
        return Ok(Document::new(kind, sheets.collect::<Result<_>>()?).titled(package.title()));
    }
    let styles = package.text("styles.xml")?.unwrap_or_default();
    let styles = xml::parse(&styles)?;
    let mut reader = Reader::default();
    for style in [&styles, &content].into_iter().flat_map(|root| root.find_all("list-style")) {
        let levels = style.children().map(|level| level.name() == "list-level-style-number").collect();
        reader.numbered_levels.insert(style.attribute("name").unwrap_or_default().into(), levels);
    }
    for part in if kind == Kind::Odp { body.find_all("page") } else { vec![body] } {
        reader.blocks(part);
        // A chart is a document of its own, which holds its title and its table.
        for address in part.find_all("object").into_iter().filter_map(|object| object.attribute("href")) {
            let source = package.text(&resolve("", &format!("{address}/content.xml")))?.unwrap_or_default();
            xml::parse(&source)?.find("chart").into_iter().for_each(|chart| reader.blocks(chart));
        }
        if kind == Kind::Odp {
            reader.markdown.end_part().hidden = is_hidden(part);
        }
    }
    if kind == Kind::Odt {
        for margin in styles.find_any(&["header", "footer"]) {
            let text = reader.flat_text(margin);
            if text.contains(char::is_alphabetic) {
                reader.markdown.aside(&format!("Page {}", margin.name()), &text);
            }
        }
    }
    Ok(reader.markdown.finish(kind).titled(package.title()))
}

/// A cell holds its text as displayed, so no number format needs applying.
fn read_sheet(table: &Element, number: usize) -> Result<Part> {
    let repeats = |element: &Element, name| element.number(name).unwrap_or(1).min(1 << 24) as u32;
    let (mut grid, mut reader) = (GridBuilder::default(), Reader::default());
    let (mut row_index, mut notes) = (0_u32, Vec::new());
    for row in table.find_all("table-row") {
        let (mut cells, mut column) = (Vec::new(), 0_u32);
        for cell in row.children() {
            let end = column.saturating_add(repeats(cell, "number-columns-repeated"));
            let mut text = String::new();
            for element in cell.children() {
                match element.name() {
                    "annotation" => reader.comment(element),
                    "p" | "h" | "list" => text.extend([&reader.flat_text(element), "\n"]),
                    _ => reader.text_box(element),
                }
            }
            notes.extend(reader.asides.drain(..).map(|note| (Some((row_index, column)), note)));
            let cell_type = match cell.attribute("value-type").as_deref() {
                Some("date") => Some(CellType::Date),
                Some("time") => Some(CellType::Time),
                Some("percentage" | "currency") => Some(CellType::Number),
                Some("boolean") => Some(CellType::Boolean),
                _ => None,
            };
            if !text.trim().is_empty() {
                cells.push((column..end, text, cell_type));
            }
            column = end;
        }
        let end = row_index.saturating_add(repeats(row, "number-rows-repeated"));
        // Blank rows repeat to the sheet's end.
        for row in (row_index..end).take_while(|_| !cells.is_empty()) {
            for (columns, text, cell_type) in &cells {
                columns.clone().try_for_each(|column| grid.push(row, column, text, *cell_type))?;
            }
        }
        row_index = end;
    }
    // These are fixed to the sheet, not to a cell.
    table.child("shapes").into_iter().flat_map(Element::children).for_each(|shape| reader.text_box(shape));
    for (place, (label, text)) in notes.into_iter().chain(reader.asides.drain(..).map(|note| (None, note))) {
        grid.push_note(place, &label, &text)?;
    }
    Ok(Part { number, name: table.attribute("name").map(|name| markdown::flattened(&name)), ..grid.finish()? })
}

#[derive(Default)]
struct Reader {
    numbered_levels: HashMap<String, Vec<bool>>,
    /// The footnotes and comments met in the block being read, each with its label.
    asides: Vec<(String, String)>,
    markdown: Markdown,
}

impl Reader {
    fn blocks(&mut self, parent: &Element) {
        for element in parent.children() {
            let class = if element.name() == "frame" { element.attribute("class") } else { None };
            match (element.name(), class.as_deref()) {
                ("tracked-changes", _) | (_, Some("page-number" | "date-time")) => {}
                ("h", _) | (_, Some("title")) => {
                    let text = self.flat_text(element);
                    self.markdown.heading(element.number("outline-level").unwrap_or(1), &text);
                }
                ("p", _) => {
                    let text = self.flat_text(element);
                    self.markdown.paragraph(&text);
                }
                ("list", _) => self.list(element, &element.attribute("style-name").unwrap_or_default(), 0),
                ("table", _) => {
                    let cells = |row: &Element| row.children().map(|cell| self.flat_text(cell)).collect();
                    let rows: Vec<_> = element.find_all("table-row").into_iter().map(cells).collect();
                    self.markdown.table(&rows);
                }
                ("notes", _) => {
                    let text = self.flat_text(element);
                    self.markdown.aside("Notes", &text);
                }
                ("annotation", _) => self.comment(element),
                _ => self.blocks(element),
            }
            self.asides.drain(..).for_each(|(label, text)| self.markdown.aside(&label, &text));
        }
    }

    fn list(&mut self, list: &Element, style: &str, depth: usize) {
        let is_numbered = self.numbered_levels.get(style).is_some_and(|levels| levels.get(depth) == Some(&true));
        let mut number = 0_usize;
        for item in list.children() {
            number = item.number("start-value").unwrap_or(number.saturating_add(1));
            let mut marker = if is_numbered { format!("{number}.") } else { "-".into() };
            for element in item.children() {
                if element.name() == "list" {
                    self.list(element, style, depth + 1);
                    continue;
                }
                let text = self.flat_text(element);
                match element.name() {
                    "h" => self.markdown.heading(element.number("outline-level").unwrap_or(1), &text),
                    _ => self.markdown.item(depth, &std::mem::replace(&mut marker, " ".into()), &text),
                }
            }
        }
    }

    fn comment(&mut self, comment: &Element) {
        let text =
            comment.find_all("p").into_iter().map(|paragraph| self.flat_text(paragraph) + " ").collect::<String>();
        let label = markdown::comment_label(comment.child("creator").map(Element::text).as_deref());
        self.asides.push((label, text.trim_end().into()));
    }

    fn text_box(&mut self, shape: &Element) {
        let text = self.flat_text(shape);
        self.asides.push((TEXT_BOX.into(), text));
    }

    fn flat_text(&mut self, element: &Element) -> String {
        let mut text = String::new();
        self.inline(element, &mut text);
        text
    }

    fn inline(&mut self, parent: &Element, text: &mut String) {
        for node in &parent.nodes {
            let element = match node {
                Node::Element(element) => element,
                Node::Text(piece) => {
                    text.push_str(&piece.replace(['\r', '\n'], " "));
                    continue;
                }
            };
            match element.name() {
                "s" => text.push_str(&" ".repeat(element.number("c").unwrap_or(1).min(80))),
                "tab" => text.push('\t'),
                "line-break" => text.push('\n'),
                "binary-data" | "number" | "page-number" => {}
                "desc" if parent.name() == "g" => {}
                "desc" => markdown::push_picture(text, Some(&element.text())),
                "annotation" => self.comment(element),
                "note" => {
                    let mark = format!("[^{}]", element.child("note-citation").map(Element::text).unwrap_or_default());
                    let body = element.child("note-body").map(|body| self.flat_text(body)).unwrap_or_default();
                    text.push_str(&mark);
                    self.asides.push((mark, body));
                }
                "a" => {
                    let start = text.len();
                    self.inline(element, text);
                    markdown::link_from(text, start, &element.attribute("href").unwrap_or_default());
                }
                "p" | "h" => {
                    text.push('\n');
                    self.inline(element, text);
                    text.push('\n');
                }
                _ => self.inline(element, text),
            }
        }
    }
}
