//! Word documents, with their footnotes, comments, headers and text boxes. Tracked changes count as accepted.

use foldhash::HashMap;

use crate::docx_lists::Lists;
use crate::markdown::{self, MAX_COLUMN_SPAN, Markdown};
use crate::package::{Package, Relationship, target_of};
use crate::xml::{self, Element};
use crate::{Document, Kind, Result, equation, pptx};

/// What a paragraph's own properties, or its style's, say about its place in the document.
#[derive(Clone, Copy, Default)]
struct Role {
    /// As Word counts: 0 is a top heading, and 9 is body text.
    outline_level: Option<usize>,
    list: Option<usize>,
    depth: Option<usize>,
}

impl Role {
    fn read(properties: Option<&Element>) -> Self {
        let value = |parent: Option<&Element>, name| parent?.child(name)?.number("val");
        let numbering = properties.and_then(|properties| properties.child("numPr"));
        Self {
            outline_level: value(properties, "outlineLvl"),
            list: value(numbering, "numId"),
            depth: value(numbering, "ilvl"),
        }
    }

    fn or(self, inherited: Self) -> Self {
        Self {
            outline_level: self.outline_level.or(inherited.outline_level),
            list: self.list.or(inherited.list),
            depth: self.depth.or(inherited.depth),
        }
    }
}

struct Reader {
    styles: HashMap<String, Role>,
    lists: Lists,
    relationships: Vec<Relationship>,
    comments: HashMap<String, (Option<String>, String)>,
    /// The comments that the block being read refers to.
    cited_comments: Vec<String>,
    markdown: Markdown,
}

pub fn read(bytes: &[u8]) -> Result<Document> {
    let mut package = Package::open(bytes)?;
    let main = package.main_part()?.unwrap_or_default();
    let relationships = package.relationships(&main)?;
    let mut reader = Reader {
        styles: read_styles(&xml::parse(&package.related_text(&relationships, "styles")?)?),
        lists: Lists::read(&xml::parse(&package.related_text(&relationships, "numbering")?)?),
        relationships: Vec::new(),
        comments: HashMap::default(),
        cited_comments: Vec::new(),
        markdown: Markdown::default(),
    };
    for comment in xml::parse(&package.related_text(&relationships, "comments")?)?.find_all("comment") {
        let content = (comment.attribute("author").map(String::from), reader.flat_text(comment));
        reader.comments.insert(comment.attribute("id").unwrap_or_default().into(), content);
    }
    reader.relationships = package.relationships(&main)?;
    reader.blocks(&xml::parse(&package.required_text(&main)?)?);

    let mut margins_seen = Vec::new();
    for Relationship { kind, target, .. } in &relationships {
        if !["footnotes", "endnotes", "header", "footer", "chart", "diagramData"].contains(&kind.as_str()) {
            continue;
        }
        let source = package.text(target)?.unwrap_or_default();
        let root = xml::parse(&source)?;
        reader.relationships = package.relationships(target)?;
        if kind == "header" || kind == "footer" {
            let text = reader.flat_text(&root);
            // A bare page number says nothing.
            if text.contains(char::is_alphabetic) && !margins_seen.contains(&text) {
                reader.markdown.aside(if kind == "header" { "Page header" } else { "Page footer" }, &text);
                margins_seen.push(text);
            }
        } else if kind.ends_with("notes") {
            for note in root.find_any(&["footnote", "endnote"]) {
                let text = reader.flat_text(note);
                reader.markdown.aside(&note_mark(note), &text);
            }
        } else {
            pptx::write_graphic(&root, &mut reader.markdown);
        }
    }
    let mut uncited: Vec<_> = reader.comments.into_iter().collect();
    uncited.sort();
    uncited.iter().for_each(|(_, (author, text))| reader.markdown.comment(author.as_deref(), text));
    Ok(reader.markdown.finish(Kind::Docx).titled(package.title()))
}

fn read_styles(root: &Element) -> HashMap<String, Role> {
    let mut declared = HashMap::default();
    for style in root.find_all("style") {
        let value = |name| style.child(name).and_then(|child| child.attribute("val")).unwrap_or_default();
        // Built-in styles keep their English names in every language.
        let name = value("name").to_lowercase();
        let heading = name.strip_prefix("heading ").and_then(|level| level.parse::<usize>().ok()?.checked_sub(1));
        let named = Role { outline_level: heading.or((name == "title").then_some(0)), ..Role::default() };
        let role = named.or(Role::read(style.child("pPr")));
        declared.insert(style.attribute("styleId").unwrap_or_default(), (role, value("basedOn")));
    }
    let inherit = |style| {
        let ancestors = std::iter::successors(Some(style), |(_, parent): &&(Role, _)| declared.get(parent)).take(16);
        ancestors.fold(Role::default(), |role, (inherited, _)| role.or(*inherited))
    };
    declared.iter().map(|(id, style)| (id.to_string(), inherit(style))).collect()
}

fn note_mark(note: &Element) -> String {
    let series = if note.name().starts_with("endnote") { "end" } else { "" };
    format!("[^{series}{}]", note.attribute("id").unwrap_or_default())
}

impl Reader {
    fn blocks(&mut self, parent: &Element) {
        for element in parent.children() {
            match element.name() {
                "p" => self.paragraph(element),
                "tbl" => self.table(element),
                "del" | "moveFrom" | "Fallback" | "sdtPr" => {}
                _ => self.blocks(element),
            }
            for id in std::mem::take(&mut self.cited_comments) {
                if let Some((author, text)) = self.comments.remove(&id) {
                    self.markdown.comment(author.as_deref(), &text);
                }
            }
        }
    }

    fn role_and_marker(&mut self, paragraph: &Element) -> (Role, Option<String>) {
        let properties = paragraph.child("pPr");
        let style = properties.and_then(|properties| self.styles.get(&*properties.child("pStyle")?.attribute("val")?));
        let role = Role::read(properties).or(style.copied().unwrap_or_default());
        (role, role.list.and_then(|list| self.lists.next_marker(list, role.depth.unwrap_or(0))))
    }

    fn paragraph(&mut self, paragraph: &Element) {
        let (role, marker) = self.role_and_marker(paragraph);
        let mut text = String::new();
        self.inline(paragraph, &mut text);
        match (role.outline_level.filter(|level| *level < 9), marker) {
            (Some(level), Some(marker)) if marker != "-" => {
                self.markdown.heading(level + 1, &format!("{marker} {text}"))
            }
            (Some(level), _) => self.markdown.heading(level + 1, &text),
            (None, Some(marker)) => self.markdown.item(role.depth.unwrap_or(0), &marker, &text),
            (None, None) => self.markdown.paragraph(&text),
        }
    }

    fn table(&mut self, table: &Element) {
        let mut rows = Vec::new();
        for row in table.find_all("tr") {
            let span = |parent: &Element, properties, name| {
                Some(parent.child(properties)?.child(name)?.number("val")?.min(MAX_COLUMN_SPAN))
            };
            let mut cells = vec![String::new(); span(row, "trPr", "gridBefore").unwrap_or(0)];
            for cell in row.find_all("tc") {
                cells.push(self.flat_text(cell));
                cells.extend((1..span(cell, "tcPr", "gridSpan").unwrap_or(1)).map(|_| String::new()));
            }
            rows.push(cells);
        }
        self.markdown.table(&rows);
    }

    fn flat_text(&mut self, element: &Element) -> String {
        let mut text = String::new();
        self.inline(element, &mut text);
        text
    }

    fn inline(&mut self, parent: &Element, text: &mut String) {
        for element in parent.children() {
            match element.name() {
                "t" => element.push_text(text),
                "rPr" | "pPr" | "del" | "moveFrom" | "Fallback" | "sdtPr" | "rt" => {}
                "tab" | "ptab" => text.push('\t'),
                "br" | "cr" => text.push('\n'),
                "noBreakHyphen" => text.push('-'),
                "footnoteReference" | "endnoteReference" => text.push_str(&note_mark(element)),
                "commentReference" => self.cited_comments.extend(element.attribute("id").map(String::from)),
                "docPr" => markdown::push_picture(text, element.attribute("descr").as_deref()),
                "hyperlink" => {
                    let start = text.len();
                    self.inline(element, text);
                    if let Some(address) = element.relationship_id().and_then(|id| target_of(&self.relationships, &id))
                    {
                        markdown::link_from(text, start, address);
                    }
                }
                // Inside a cell, a note or a text box.
                "p" => {
                    text.push('\n');
                    text.extend(self.role_and_marker(element).1.map(|marker| marker + " "));
                    self.inline(element, text);
                    text.push('\n');
                }
                "oMath" => text.extend([&equation::linear(element), " "]),
                _ => self.inline(element, text),
            }
        }
    }
}
