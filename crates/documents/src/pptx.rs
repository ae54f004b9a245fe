//! PowerPoint decks, slide by slide, with their tables, charts, diagrams, notes and comments.

use crate::markdown::{self, Markdown};
use crate::package::{Package, Relationship, target_of};
use crate::xml::{self, Element};
use crate::{Document, Gap, Kind, Result, equation};

pub fn read(bytes: &[u8]) -> Result<Document> {
    let mut package = Package::open(bytes)?;
    let main = package.main_part()?.unwrap_or_default();
    let relationships = package.relationships(&main)?;
    let source = package.required_text(&main)?;
    let presentation = xml::parse(&source)?;
    let mut markdown = Markdown::default();
    // The list gives the order; the parts' names do not.
    for entry in presentation.find("sldIdLst").map(|list| list.find_all("sldId")).unwrap_or_default() {
        let name = entry.relationship_id().and_then(|id| target_of(&relationships, &id)).unwrap_or_default();
        let Some(source) = package.text(name)? else {
            markdown.end_part().gap = Some(Gap::Damaged);
            continue;
        };
        let slide = xml::parse(&source)?;
        let links = package.relationships(name)?;
        let mut shapes = Vec::new();
        collect_shapes(&slide, &mut shapes);
        shapes.sort_by_key(|shape| !is_title(shape));
        shapes.iter().for_each(|shape| write_shape(shape, &links, &mut markdown));
        for link in links.iter().filter(|link| link.kind == "chart" || link.kind == "diagramData") {
            write_graphic(&xml::parse(&package.text(&link.target)?.unwrap_or_default())?, &mut markdown);
        }
        for shape in xml::parse(&package.related_text(&links, "notesSlide")?)?.find_all("sp") {
            if !is_furniture(shape) {
                markdown.aside("Notes", &flat_text(shape, &[]));
            }
        }
        for comment in xml::parse(&package.related_text(&links, "comments")?)?.find_all("cm") {
            markdown.comment(None, &comment.child("text").map_or_else(|| flat_text(comment, &[]), Element::text));
        }
        let shown = slide.child("sld").and_then(|root| root.attribute("show"));
        markdown.end_part().hidden = matches!(shown.as_deref(), Some("0" | "false"));
    }
    Ok(markdown.finish(Kind::Pptx).titled(package.title()))
}

fn collect_shapes<'e, 'a>(parent: &'e Element<'a>, shapes: &mut Vec<&'e Element<'a>>) {
    for element in parent.children() {
        match element.name() {
            "sp" | "pic" | "tbl" => shapes.push(element),
            "Fallback" => {}
            _ => collect_shapes(element, shapes),
        }
    }
}

/// The role that the layout gives a shape. A placeholder without a type holds the slide's content.
fn placeholder(shape: &Element) -> Option<String> {
    Some(shape.child("nvSpPr")?.find("ph")?.attribute("type").map_or("body".into(), String::from))
}

fn is_title(shape: &Element) -> bool {
    matches!(placeholder(shape).as_deref(), Some("title" | "ctrTitle"))
}

fn is_furniture(shape: &Element) -> bool {
    matches!(placeholder(shape).as_deref(), Some("sldNum" | "dt" | "hdr"))
}

fn write_shape(shape: &Element, links: &[Relationship], markdown: &mut Markdown) {
    if shape.name() == "tbl" {
        let cells = |row: &Element| row.find_all("tc").into_iter().map(|cell| flat_text(cell, links)).collect();
        markdown.table(&shape.find_all("tr").into_iter().map(cells).collect::<Vec<_>>());
    } else if shape.name() == "pic" {
        let mut text = String::new();
        markdown::push_picture(&mut text, shape.find("cNvPr").and_then(|about| about.attribute("descr")).as_deref());
        markdown.paragraph(&text);
    } else if is_title(shape) {
        markdown.heading(1, &flat_text(shape, links));
    } else if !is_furniture(shape) {
        let is_body = placeholder(shape).is_some_and(|role| role == "body");
        let mut number = 0;
        for paragraph in shape.find_all("p") {
            let properties = paragraph.child("pPr");
            let has = |name| properties.is_some_and(|properties| properties.child(name).is_some());
            let depth = properties.and_then(|properties| properties.number("lvl")).unwrap_or(0);
            let text = paragraph_text(paragraph, links);
            if has("buAutoNum") && depth == 0 && !text.is_empty() {
                number += 1;
                markdown.item(depth, &format!("{number}."), &text);
            } else if has("buChar") || has("buAutoNum") || is_body && !has("buNone") {
                markdown.item(depth, "-", &text);
            } else {
                markdown.paragraph(&text);
            }
        }
    }
}

fn paragraph_text(paragraph: &Element, links: &[Relationship]) -> String {
    let mut text = String::new();
    for run in paragraph.children() {
        let start = text.len();
        if run.name() == "br" {
            text.push('\n');
        }
        match &run.find_all("oMath")[..] {
            [] => run.find_all("t").into_iter().for_each(|piece| piece.push_text(&mut text)),
            equations => equations.iter().for_each(|one| text.extend([&equation::linear(one), " "])),
        }
        if let Some(address) = run.find("hlinkClick").and_then(|link| target_of(links, &link.relationship_id()?)) {
            markdown::link_from(&mut text, start, address);
        }
    }
    text
}

pub fn flat_text(element: &Element, links: &[Relationship]) -> String {
    element.find_all("p").into_iter().map(|paragraph| paragraph_text(paragraph, links) + "\n").collect()
}

/// Writes a chart as the table that it draws, or a diagram as the list of its labels. Word embeds the same parts.
pub fn write_graphic(root: &Element, markdown: &mut Markdown) {
    let Some(chart) = root.find("chart") else {
        return root.find_all("p").into_iter().for_each(|label| markdown.item(0, "-", &paragraph_text(label, &[])));
    };
    let title = chart.child("title").map(|title| flat_text(title, &[])).unwrap_or_default();
    markdown.paragraph(format!("Chart: {}", markdown::flattened(&title)).trim_end_matches([':', ' ']));
    let mut rows = vec![vec![String::new()]];
    for series in chart.find_all("ser") {
        let column = rows[0].len();
        rows[0].push(series.child("tx").and_then(|name| name.find("v")).map(Element::text).unwrap_or_default());
        for values in series.children() {
            let column = match values.name() {
                "cat" | "xVal" => 0,
                "val" | "yVal" => column,
                _ => continue,
            };
            for point in values.find_all("pt") {
                let Some(row) = point.number("idx").filter(|index| *index < 100_000).map(|index| index + 1) else {
                    continue;
                };
                rows.resize(rows.len().max(row + 1), Vec::new());
                let row = &mut rows[row];
                row.resize(row.len().max(column + 1), String::new());
                row[column] = point.text();
            }
        }
    }
    markdown.table(&rows);
}
