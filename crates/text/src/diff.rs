//! Line diffs with git's algorithm and its choice among equal ones, so that counts and blame agree with git's.

use gix_imara_diff::{Algorithm, Hunk, InternedInput};
use std::ops::Range;

const LONGEST_HEADING: usize = 80;
/// The search for a short diff takes more than linear time, and cannot be stopped.
const WINDOW_LINES: usize = 20_000;

/// Each run of lines of `old` that `new` replaces, counted from 0.
pub fn changed_lines(old: &[u8], new: &[u8]) -> Vec<Hunk> {
    let input = InternedInput::new(old, new);
    let mut diff = gix_imara_diff::Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_lines(&input);
    diff.hunks().collect()
}

/// Like [`changed_lines`], a stretch of `window` lines at a time. It is a short diff too, unless a run of changed lines
/// fills half a window.
fn changed_lines_by_window(mut old: &str, mut new: &str, window: usize) -> Vec<Hunk> {
    let leading = |text: &str, lines: usize| text.split_inclusive('\n').take(lines).map(str::len).sum::<usize>();
    let (mut hunks, mut passed) = (Vec::<Hunk>::new(), [0, 0]);
    while !old.is_empty() || !new.is_empty() {
        let parts = [old, new].map(|text| &text[..leading(text, window)]);
        let mut found = changed_lines(parts[0].as_bytes(), parts[1].as_bytes());
        let mut taken = parts.map(|part| part.split_inclusive('\n').count() as u32);
        // The last change may be only the effect of cutting both texts there, so the next window starts with it.
        let is_cut = parts != [old, new];
        if let Some(last) = found.pop_if(|last| is_cut && last.before.start.max(last.after.start) as usize * 2 > window)
        {
            taken = [last.before.start, last.after.start];
        }
        let moved = |lines: Range<u32>, by: u32| lines.start + by..lines.end + by;
        hunks.extend(
            found
                .into_iter()
                .map(|hunk| Hunk { before: moved(hunk.before, passed[0]), after: moved(hunk.after, passed[1]) }),
        );
        (old, new) = (&old[leading(old, taken[0] as usize)..], &new[leading(new, taken[1] as usize)..]);
        passed = [passed[0] + taken[0], passed[1] + taken[1]];
    }
    hunks
}

/// The length of the start, and of the end after that, that two texts share. Both are whole characters.
pub fn common_ends(old: &str, new: &str) -> (usize, usize) {
    const STEP: usize = 64;
    let (a, b) = (old.as_bytes(), new.as_bytes());
    let start = STEP * a.chunks_exact(STEP).zip(b.chunks_exact(STEP)).take_while(|(a, b)| a == b).count();
    let start = old.floor_char_boundary(start + a[start..].iter().zip(&b[start..]).take_while(|(a, b)| a == b).count());
    let (a, b) = (&a[start..], &b[start..]);
    let end = STEP * a.rchunks_exact(STEP).zip(b.rchunks_exact(STEP)).take_while(|(a, b)| a == b).count();
    let end = end + a.iter().rev().skip(end).zip(b.iter().rev().skip(end)).take_while(|(a, b)| a == b).count();
    (start, old.len() - old.ceil_char_boundary(old.len() - end))
}

/// How a diff is written out.
#[derive(Clone, Copy)]
pub struct DiffStyle {
    pub context_lines: usize,
    /// A longer line is cut around what changed in it.
    pub longest_line: usize,
}

/// Lines that differ only in their endings differ. Pass redacted text: a hunk can start inside a key block.
pub struct Diff<'a> {
    pub added: usize,
    pub removed: usize,
    /// The lines that the two texts share at their start, which are left out of `old` and `new`.
    before: &'a str,
    old: &'a str,
    new: &'a str,
    changes: Vec<Hunk>,
}

impl<'a> Diff<'a> {
    pub fn new(old: &'a str, new: &'a str) -> Self {
        Self::with(changed_lines(old.as_bytes(), new.as_bytes()), "", old, new)
    }

    /// Compares only the middle, so a small change to a large file costs little. Among equally short diffs, it may
    /// choose another than git.
    pub fn of_edit(old: &'a str, new: &'a str) -> Self {
        const MARGIN_LINES: usize = 20;
        let (same_start, same_end) = common_ends(old, new);
        let start = memchr::memrchr_iter(b'\n', &old.as_bytes()[..same_start]).nth(MARGIN_LINES).map_or(0, |at| at + 1);
        let tail = &old.as_bytes()[old.len() - same_end..];
        let cut = memchr::memchr_iter(b'\n', tail).nth(MARGIN_LINES).map_or(0, |at| tail.len() - at - 1);
        let (before, old, new) = (&old[..start], &old[start..old.len() - cut], &new[start..new.len() - cut]);
        Self::with(changed_lines_by_window(old, new, WINDOW_LINES), before, old, new)
    }

    fn with(changes: Vec<Hunk>, before: &'a str, old: &'a str, new: &'a str) -> Self {
        let (added, removed) =
            changes.iter().fold((0, 0), |(added, removed), one| (added + one.after.len(), removed + one.before.len()));
        Self { added, removed, before, old, new, changes }
    }

    /// The hunks in the unified format, without line endings.
    pub fn lines(&self, style: DiffStyle) -> Vec<String> {
        let [old, new] = [self.old, self.new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
        let lines_before = memchr::memchr_iter(b'\n', self.before.as_bytes()).count();
        let changes: Vec<[Range<usize>; 2]> = (self.changes.iter())
            .map(|one| [&one.before, &one.after].map(|lines| lines.start as usize..lines.end as usize))
            .collect();
        let mut written = Written { lines: Vec::new(), longest_line: style.longest_line };
        // As for git, the nearest unindented line above tells where in the file a hunk is.
        let is_heading =
            |line: &&str| line.starts_with(|first: char| first.is_ascii_alphabetic() || "_$".contains(first));
        let (mut heading, mut searched) = (self.before.lines().rfind(is_heading), 0);
        for hunk in changes.chunk_by(|[a, _], [b, _]| b.start - a.end <= 2 * style.context_lines) {
            let (first, last) = (&hunk[0], &hunk[hunk.len() - 1]);
            let leading = first[0].start.min(style.context_lines);
            let trailing = (old.len() - last[0].end).min(style.context_lines);
            let [old_span, new_span] = [0, 1].map(|side| {
                let start = first[side].start - leading;
                match last[side].end + trailing - start {
                    0 => format!("{},0", lines_before + start),
                    1 => (lines_before + start + 1).to_string(),
                    count => format!("{},{count}", lines_before + start + 1),
                }
            });
            let mut position = first[0].start - leading;
            heading = old[searched..position].iter().copied().rfind(is_heading).or(heading);
            searched = position;
            let heading = crate::one_line(heading.unwrap_or_default(), LONGEST_HEADING);
            written.lines.push(format!("@@ -{old_span} +{new_span} @@ {heading}").trim_end().to_owned());
            for [removed, added] in hunk {
                written.push(' ', &old[position..removed.start], &[]);
                written.push('-', &old[removed.clone()], &new[added.clone()]);
                written.push('+', &new[added.clone()], &old[removed.clone()]);
                position = removed.end;
            }
            written.push(' ', &old[position..position + trailing], &[]);
        }
        written.lines
    }

    /// At most about `budget` bytes of [`Diff::lines`]. Says how much is left out.
    pub fn render(&self, style: DiffStyle, budget: usize) -> String {
        let (mut text, mut changes_left) = (String::new(), self.added + self.removed);
        for line in self.lines(style) {
            if text.len() > budget {
                break;
            }
            changes_left -= usize::from(line.starts_with(['+', '-']));
            text.extend([&line, "\n"]);
        }
        if changes_left > 0 {
            text.extend(["… and ", &crate::counted(changes_left, "more changed line"), "\n"]);
        }
        text.pop();
        text
    }
}

struct Written {
    lines: Vec<String>,
    longest_line: usize,
}

impl Written {
    fn push(&mut self, sign: char, lines: &[&str], counterparts: &[&str]) {
        for (index, line) in lines.iter().enumerate() {
            let content = line.trim_end_matches(['\r', '\n']);
            let counterpart = counterparts.get(index).filter(|_| content.len() > self.longest_line);
            let first_difference = counterpart.map_or(0, |other| common_ends(content, other).0);
            self.lines.push(format!("{sign}{}", crate::clip_around(content, first_difference, self.longest_line)));
            if !line.ends_with('\n') {
                self.lines.push("\\ No newline at end of file".into());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn apply(old: &str, diff: &[String]) -> String {
        let old_lines: Vec<&str> = old.split_inclusive('\n').collect();
        let (mut patched, mut next) = (String::new(), 0);
        for (index, line) in diff.iter().enumerate() {
            let is_open = diff.get(index + 1).is_some_and(|next| next.starts_with('\\'));
            let (sign, content) = (&line[..1], format!("{}{}", &line[1..], if is_open { "" } else { "\n" }));
            if sign == "@" {
                let span = line[4..].split(' ').next().unwrap();
                let (start, count) = span.split_once(',').unwrap_or((span, "1"));
                let first = start.parse::<usize>().unwrap() - usize::from(count != "0");
                patched.extend(old_lines[next..first].iter().copied());
                next = first;
            }
            if sign == " " || sign == "-" {
                assert_eq!(old_lines[next], content);
                next += 1;
            }
            patched.push_str(if sign == " " || sign == "+" { &content } else { "" });
        }
        patched + &old_lines[next..].concat()
    }

    #[test]
    fn applying_a_diff_gives_the_new_text() {
        let mut random = fastrand::Rng::with_seed(7);
        for round in 0..2000 {
            let pieces = ["a\n", "é\n", "è\n", "\n", "long ", "b"];
            let mut text = |most: usize| {
                (0..random.usize(..most)).map(|_| pieces[random.usize(..pieces.len())]).collect::<String>()
            };
            let (start, middle, end) = (text(80), text(20), text(80));
            let [old, new] = [(); 2].map(|()| format!("{start}{}{middle}{}{end}", text(8), text(3)));
            let style = DiffStyle { context_lines: round % 4, longest_line: 1000 };
            for diff in [
                Diff::new(&old, &new),
                Diff::of_edit(&old, &new),
                Diff::with(changed_lines_by_window(&old, &new, 9), "", &old, &new),
            ] {
                assert_eq!(apply(&old, &diff.lines(style)), new);
            }
        }
    }

    #[test]
    fn a_diff_by_windows_finds_its_place_again_after_an_added_line() {
        let old: String = (0..100).map(|line| format!("{line}\n")).collect();
        let new = format!("first\n{}", old.replace("98\n", "last\n"));
        let diff = Diff::with(changed_lines_by_window(&old, &new, 10), "", &old, &new);
        assert_eq!((diff.added, diff.removed), (2, 1));
    }

    #[test]
    fn a_long_line_is_cut_around_its_change() {
        let [old, new] = ["old", "new"].map(|word| format!("{0}{word}{0}\n", "x".repeat(5000)));
        let lines = Diff::new(&old, &new).lines(DiffStyle { context_lines: 3, longest_line: 100 });
        assert!(lines[1].contains("old") && lines[2].contains("new") && lines[2].len() < 110, "{lines:?}");
    }
}
