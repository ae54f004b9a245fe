//! `read_file` with `symbol`.

use super::parsing::outline;
use super::symbol::{Symbol, line_span, rank};
use super::text_blocks::likeliest_block;
use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::files::{Page, Request};
use crate::reply::{Budget, joined};
use ambit_sandbox::ApprovedPath;
use ambit_syntax::{Definition, Origin, Outline};
use ambit_text::{clip, one_line};

const LONGEST_LIST: usize = 400;

/// Whole lines, or in a minified file the definition's own bytes.
struct Excerpt {
    first_line: usize,
    text: String,
}

/// That definition alone, with its doc comment and its overloads, in at most `request.budget` bytes.
pub fn read_symbol(
    context: &Context,
    path: &ApprovedPath,
    text: &str,
    written: &str,
    request: &Request,
) -> Result<Page> {
    let (symbol, shown) = (Symbol::new(written)?, path.shown());
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let whole_lines = |first: usize, last: usize| Excerpt {
        first_line: first,
        text: lines[first - 1..last.min(lines.len())].concat(),
    };
    let (excerpts, remark) = match outline(context, &shown, text) {
        Ok(outline) => {
            let (chosen, remark) = choose(&outline, &symbol, written, &shown)?;
            if Origin::of(text) == Origin::Minified {
                let own_bytes = |found: &&Definition| Excerpt {
                    first_line: found.doc_line,
                    text: text[found.bytes.clone()].to_owned(),
                };
                (
                    chosen.iter().take(1).map(own_bytes).collect(),
                    format!("The file is minified; this is the first of {} so named.", chosen.len()),
                )
            } else {
                let mut spans: Vec<_> = chosen.iter().map(|found| (found.doc_line, found.end_line)).collect();
                // Overloads that follow one another read as one piece.
                spans.dedup_by(|next, kept| (next.0 <= kept.1 + 2).then(|| kept.1 = kept.1.max(next.1)).is_some());
                (spans.into_iter().map(|(first, last)| whole_lines(first, last)).collect(), remark)
            }
        }
        Err(why) => {
            let absent = || Failure::new(format!("{} does not occur in {shown}", one_line(symbol.name, 200)));
            let (first, last) = likeliest_block(&lines, symbol.name).ok_or_else(absent)?;
            (
                vec![whole_lines(first + 1, last + 1)],
                format!("Read as text ({}), so the block is a guess from indentation.", why.label()),
            )
        }
    };
    Ok(page(&excerpts, lines.len(), &remark, request))
}

/// The definitions meant, and a remark on those passed over.
fn choose<'a>(
    outline: &'a Outline,
    symbol: &Symbol,
    written: &str,
    path: &str,
) -> Result<(Vec<&'a Definition>, String)> {
    let named = || outline.definitions.iter().filter(|found| found.name == symbol.name);
    let list = |definitions: &mut dyn Iterator<Item = &Definition>| {
        let place =
            |found: &Definition| format!("{} ({})", found.qualified_name, line_span(found.start_line, found.end_line));
        clip(&joined(", ", definitions.take(50).map(place)), LONGEST_LIST).into_owned()
    };
    let matching: Vec<_> = named().filter(|found| symbol.qualifies(found, path)).collect();
    let closeness = |found: &Definition| {
        (rank(found.kind), found.qualified_name.split(['.', ':']).filter(|part| !part.is_empty()).count())
    };
    let Some(best) = matching.iter().map(|found| closeness(found)).min() else {
        let failure = Failure::new(format!("{path} does not define {}", one_line(written, 200)));
        let nearest = ambit_text::nearest(symbol.name, outline.definitions.iter().map(|found| found.name.as_str()));
        return Err(match nearest {
            Some(name) => failure.hint(format!(
                "did you mean {}?",
                list(&mut outline.definitions.iter().filter(|found| found.name == name))
            )),
            None => {
                failure.hint("find_symbol finds where a name is defined, and analyze_file lists what a file defines")
            }
        });
    };
    let (chosen, others): (Vec<_>, Vec<_>) = matching.into_iter().partition(|found| closeness(found) == best);
    if chosen.iter().any(|found| found.qualified_name != chosen[0].qualified_name) {
        let failure = Failure::new(format!("{path} has {} definitions of {}", chosen.len(), symbol.name));
        return Err(failure.hint(format!("name one of {}", list(&mut chosen.into_iter()))));
    }
    // A constructor shares its class's name, and has been shown with it.
    let is_shown = |other: &Definition| chosen.iter().any(|found| found.bytes.contains(&other.bytes.start));
    let others = list(&mut others.into_iter().take(100).filter(|other| !is_shown(other)));
    Ok((chosen, if others.is_empty() { others } else { format!("Also so named: {others}.") }))
}

fn page(excerpts: &[Excerpt], total_lines: usize, remark: &str, request: &Request) -> Page {
    let mut budget = Budget(request.budget.saturating_sub(remark.len()));
    let (mut page, mut spans) = (Page { total_lines: Some(total_lines as u64), ..Page::default() }, Vec::new());
    let mut cut = String::new();
    for excerpt in excerpts {
        let last_line = excerpt.first_line + excerpt.text.lines().count().saturating_sub(1);
        let number = |(line, number): (&str, usize)| {
            if request.line_numbers { format!("{number}\t{line}") } else { line.to_owned() }
        };
        let separator = if spans.is_empty() { "" } else { "…\n" };
        let available = budget.0;
        let lines =
            budget.fill(excerpt.text.split_inclusive('\n').zip(excerpt.first_line..).map(number), |line| line.len());
        let (text, shown_last) = (lines.concat(), excerpt.first_line + lines.len().saturating_sub(1));
        page.text += separator;
        page.text += &clip(&text, available);
        page.start_line.get_or_insert(excerpt.first_line as u64);
        page.end_line = Some(shown_last as u64);
        spans.push(line_span(excerpt.first_line, shown_last));
        let is_clipped = text.len() > available;
        if is_clipped || shown_last < last_line || !budget.spend(20) {
            let resume = shown_last + usize::from(!is_clipped);
            page.next = (resume <= last_line).then(|| format!("startLine={resume}, endLine={last_line}"));
            if let Some(following) = excerpts.get(spans.len()) {
                cut = format!("{} more so named, from line {}.", excerpts.len() - spans.len(), following.first_line);
            }
            break;
        }
    }
    let noun = if page.start_line == page.end_line { "Line" } else { "Lines" };
    page.note = Some(joined(" ", [&format!("{noun} {} of {total_lines}.", spans.join(", ")), cut.as_str(), remark]));
    page
}
