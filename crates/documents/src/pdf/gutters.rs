//! Cuts a page at the gutters between its columns, into regions that are each read from the top down.
//!
//! The tallest white channel is judged first. One that runs through a table is left alone, so that rows stay whole.
//! Distances are in units of the font's size.

use std::cmp::Reverse;
use std::ops::Range;

use super::lines::{Line, levels};
use super::sides::{FEWEST_LINES, Sides, TALLEST_ROW};

/// These three bound the work on a page to a multiple of sorting its lines.
const PROBES: usize = 256;
const MOST_CHANNELS: usize = 12;
const MAX_DEPTH: usize = 16;
/// A running header or footer has at most so many strips, each of at most so many lines.
const MARGIN_SIZE: usize = 4;

/// White space at `x` beside some of a region's lines, with text on both sides.
struct Channel {
    x: f32,
    lines: Range<usize>,
}

/// The lines come, and stay, sorted from the top down. The regions are in reading order.
pub fn regions(lines: Vec<Line>, text: &str) -> Vec<Vec<Line>> {
    let (mut regions, mut pending) = (Vec::new(), vec![(lines, 0)]);
    while let Some((mut lines, depth)) = pending.pop() {
        let channels = if depth < MAX_DEPTH { channels(&lines) } else { Vec::new() };
        let Some(gutter) = channels.into_iter().find_map(|channel| gutter_in(&lines, channel, text)) else {
            regions.push(lines);
            continue;
        };
        let below = lines.split_off(gutter.lines.end);
        let (left, right) = lines.drain(gutter.lines.start..).partition(|line| line.left < gutter.x);
        pending.extend(
            [below, right, left, lines].into_iter().filter(|part| !part.is_empty()).map(|part| (part, depth + 1)),
        );
    }
    regions
}

/// Lowers evenly spaced probes through the region. Each reports how far it fell before it met text.
fn channels(lines: &[Line]) -> Vec<Channel> {
    #[derive(Clone, Copy, Default, PartialEq)]
    struct Probe {
        start: usize,
        is_stopped: bool,
    }
    let left = lines.iter().map(|line| line.left).fold(f32::MAX, f32::min);
    let step = (lines.iter().map(|line| line.right).fold(f32::MIN, f32::max) - left) / PROBES as f32;
    let probe_after = |x: f32| (((x - left) / step).ceil() as usize).min(PROBES);
    let (mut probes, mut found, mut end) = ([Probe::default(); PROBES], Vec::new(), 0);
    // For each probe, where the last line that lay wholly to its left ended the list; and likewise to its right.
    let (mut text_on_left, mut text_on_right) = ([0; PROBES], [0; PROBES]);
    for level in levels(lines).chain([&[][..]]) {
        let (mut first_free, mut last_free) = (PROBES, 0);
        for line in level {
            let (from, to) = (probe_after(line.left - 0.3 * line.size), probe_after(line.right + 0.3 * line.size));
            probes[from.min(to)..to].iter_mut().for_each(|probe| probe.is_stopped = true);
            (first_free, last_free) = (first_free.min(to), last_free.max(from));
        }
        if level.is_empty() {
            probes.iter_mut().for_each(|probe| probe.is_stopped = true);
        }
        let mut index = 0;
        for alike in probes.chunk_by(|one, next| one == next) {
            let Probe { start, is_stopped } = alike[0];
            let mut neighbours = probes[..index].last().into_iter().chain(probes.get(index + alike.len()));
            if is_stopped
                && end - start > FEWEST_LINES
                && text_on_left[index].min(text_on_right[index]) > start
                && neighbours.all(|neighbour| neighbour.start > start)
            {
                found.push(Channel { x: left + step * index as f32, lines: start..end });
            }
            index += alike.len();
        }
        end += level.len();
        probes
            .iter_mut()
            .filter(|probe| probe.is_stopped)
            .for_each(|probe| *probe = Probe { start: end, is_stopped: false });
        text_on_left[first_free..].fill(end);
        text_on_right[..last_free].fill(end);
    }
    found.sort_by_key(|channel| Reverse(channel.lines.len()));
    found.truncate(MOST_CHANNELS);
    found
}

/// The stretch of a channel, if any, that separates columns.
fn gutter_in(lines: &[Line], Channel { x, lines: whole }: Channel, text: &str) -> Option<Channel> {
    let is_blank_above = |index: &usize| {
        let (above, line) = (&lines[index - 1], &lines[*index]);
        line.baseline - line.size - above.baseline > 0.6 * above.size.min(line.size)
    };
    let mut borders = vec![whole.start];
    borders.extend((whole.start + 1..whole.end).filter(is_blank_above).chain([whole.end]));
    let borders = without_margins(lines, &borders, x);
    let body = borders[0]..borders[borders.len() - 1];
    if Sides::of(&lines[body.clone()], x).are_columns_drawn_across(text) {
        return Some(Channel { x, lines: body });
    }
    let mut sections = sections(lines, body.clone());
    let has_both_sides = |lines: &[Line]| lines.iter().any(|line| (line.left < x) != (lines[0].left < x));
    sections.retain(|section| has_both_sides(&lines[section.clone()]));
    let fewest = if sections.len() > 2 { TALLEST_ROW } else { FEWEST_LINES };
    let is_gutter = |section: &Range<usize>| {
        let lines = &lines[section.clone()];
        lines.len() > fewest && !is_drawn_in_rows(lines, x) && Sides::of(lines, x).are_columns(fewest, text)
    };
    let Range { start, end } = sections.into_iter().find(is_gutter)?;
    // The left column may start higher than the right one, and the right one end lower.
    let is_all = |level: &[Line], on_left: bool| level.iter().all(|line| (line.left < x) == on_left);
    let above = levels(&lines[body.start..start])
        .fold(0, |count, level| if is_all(level, true) { count + level.len() } else { 0 });
    let below: usize = levels(&lines[end..body.end]).take_while(|level| is_all(level, false)).map(<[Line]>::len).sum();
    Some(Channel { x, lines: start - above..end + below })
}

/// Leaves out running headers and footers: low strips at either end, neither headings nor drawn with
/// a column.
fn without_margins<'b>(lines: &[Line], mut borders: &'b [usize], x: f32) -> &'b [usize] {
    let is_left = |line: &&Line| line.left < x;
    let all = &lines[borders[0]..borders[borders.len() - 1]];
    let middle_drawn = |on_left: bool| {
        let mut drawn: Vec<_> = all.iter().filter(|line| is_left(line) == on_left).map(|line| line.drawn).collect();
        let middle = drawn.len() / 2;
        if drawn.is_empty() { 0 } else { *drawn.select_nth_unstable(middle).1 }
    };
    let between = middle_drawn(true)..=middle_drawn(false);
    let is_margin = |strip: &[Line], on_left: bool, nearest: Option<&Line>| {
        let is_in_column = |line: &Line| {
            let opens = |nearest: &Line| nearest.drawn.abs_diff(line.drawn) == 1 || line.size > 1.15 * nearest.size;
            between.contains(&line.drawn) || nearest.is_some_and(opens)
        };
        let is_drawn_across =
            strip.windows(2).any(|pair| is_left(&&pair[0]) != is_left(&&pair[1]) && pair[0].drawn + 1 == pair[1].drawn);
        levels(strip).count() <= MARGIN_SIZE
            && (is_drawn_across || !strip.iter().filter(|line| is_left(line) == on_left).any(is_in_column))
    };
    for _ in 0..MARGIN_SIZE {
        if let [start, end, .., last] = *borders
            && is_margin(&lines[start..end], false, lines[end..last].iter().find(|line| !is_left(line)))
        {
            borders = &borders[1..];
        }
        if let [first, .., start, end] = *borders
            && is_margin(&lines[start..end], true, lines[first..start].iter().rfind(is_left))
        {
            borders = &borders[..borders.len() - 1];
        }
    }
    borders
}

/// Columns end where all that is above was drawn before all that is below.
fn sections(lines: &[Line], body: Range<usize>) -> Vec<Range<usize>> {
    let (mut sections, mut end) = (Vec::<(Range<usize>, usize)>::new(), body.start);
    for level in levels(&lines[body]) {
        let drawn = level.iter().map(|line| line.drawn);
        let (first, mut last, mut start) = (drawn.clone().min().unwrap_or(0), drawn.max().unwrap_or(0), end);
        while let Some((above, its_last)) = sections.pop_if(|(_, its_last)| *its_last > first) {
            (start, last) = (above.start, last.max(its_last));
        }
        end += level.len();
        sections.push((start..end, last));
    }
    sections.into_iter().map(|(section, _)| section).collect()
}

/// Whether the drawing crosses from the left to what stands beside it again and again, as it does in a table.
fn is_drawn_in_rows(lines: &[Line], x: f32) -> bool {
    let mut drawn: Vec<&Line> = lines.iter().collect();
    drawn.sort_by_key(|line| line.drawn);
    let turns: Vec<&[&Line]> = drawn.chunk_by(|line, next| (line.left < x) == (next.left < x)).collect();
    let is_row = |pair: &&[&[&Line]]| {
        let (left, right) = (pair[0], pair[1]);
        let (end, start) = (left[left.len() - 1], right[0]);
        let bottom = right.iter().map(|line| line.baseline).fold(f32::MIN, f32::max);
        let top = left.iter().map(|line| line.baseline).fold(f32::MAX, f32::min);
        end.left < x && start.baseline < end.baseline + end.size && top < bottom + end.size
    };
    let rows = turns.windows(2).filter(is_row).count();
    rows >= 2 && rows * 4 >= turns.len() && rows * 24 > levels(lines).count()
}
