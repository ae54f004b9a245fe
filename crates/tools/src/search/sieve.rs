//! Rules out most files for `search_files` at a fraction of the cost of matching their paths.

use ambit_sandbox::ApprovedPath;
use memchr::memmem;

/// The names of a list of paths in lower case, end to end, so that one sweep searches them all.
pub struct Names {
    text: Vec<u8>,
    /// Where each name ends.
    ends: Vec<usize>,
}

impl Names {
    pub fn of<'a>(paths: impl Iterator<Item = &'a ApprovedPath>) -> Self {
        let (mut text, mut ends) = (Vec::new(), Vec::new());
        for name in paths.map(ApprovedPath::name) {
            match name.is_ascii() {
                true => text.extend_from_slice(name.as_encoded_bytes()),
                false => text.extend_from_slice(name.to_string_lossy().to_lowercase().as_bytes()),
            }
            text.push(b'/');
            ends.push(text.len());
        }
        text.make_ascii_lowercase();
        Self { text, ends }
    }

    /// The indexes, in order, of all names that may match the pattern, and of some that do not.
    pub fn sift(&self, pattern: &str, is_glob: bool) -> Vec<usize> {
        let one_of = required_texts(pattern, is_glob);
        let mut is_kept = vec![one_of.contains(&""); self.ends.len()];
        for text in one_of.iter().filter(|_| !one_of.contains(&"")) {
            let mut index = 0;
            for at in memmem::find_iter(&self.text, &text.to_ascii_lowercase()) {
                index += self.ends[index..].iter().take_while(|end| **end <= at).count();
                is_kept[index] = true;
            }
        }
        (0..is_kept.len()).filter(|index| is_kept[*index]).collect()
    }
}

/// Texts, in any letter case, of which a matching file's name holds one.
fn required_texts(pattern: &str, is_glob: bool) -> Vec<&str> {
    let pattern = pattern.trim_end_matches('/');
    // Part of a path, as opposed to a glob, may end in the middle of it.
    let may_end_early = pattern.contains('/') && !pattern.contains(['*', '?']);
    let is_simple = pattern.is_ascii() && !pattern.contains(['\\', '[']) && pattern.matches('{').count() < 2;
    let last = pattern.rsplit('/').next().unwrap_or_default();
    let choices = match last.split_once('{').and_then(|(before, rest)| Some((before, rest.split_once('}')?))) {
        _ if may_end_early || !is_simple => Vec::new(),
        _ if !is_glob => vec![vec![last]],
        Some((before, (group, after))) => {
            vec![vec![longest_run(before)], group.split(',').map(longest_run).collect(), vec![longest_run(after)]]
        }
        None if pattern.contains('{') => Vec::new(),
        None => vec![vec![longest_run(last)]],
    };
    choices.into_iter().max_by_key(|choice| choice.iter().map(|text| text.len()).min()).unwrap_or(vec![""])
}

fn longest_run(glob: &str) -> &str {
    glob.split(['*', '?']).max_by_key(|run| run.len()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use ambit_sandbox::Globs;

    #[test]
    fn a_name_that_a_glob_matches_holds_a_required_text() {
        let mut random = fastrand::Rng::with_seed(2);
        let mut join = |parts: &[&str]| -> String {
            (0..random.usize(1..5)).map(|_| parts[random.usize(..parts.len())]).collect()
        };
        let (mut matched, mut stopped) = (0, 0);
        for _ in 0..300 {
            let pattern = join(&["a", "Bb", ".c", "*", "*", "?", "/", "**/", "{a,bb}", "{a/,.c}", "{,a}", "[ab]"]);
            let Ok(glob) = Globs::for_names([&pattern], true) else { continue };
            for path in (0..60).map(|_| join(&["a", "bB", ".c", "a/a", "x"])) {
                let name = path.rsplit('/').next().unwrap().to_lowercase();
                let passes = required_texts(&pattern, true).iter().any(|text| name.contains(&text.to_lowercase()));
                let matches = glob.matches(path.as_ref());
                assert!(passes || !matches, "{pattern} matches {path}");
                (matched, stopped) = (matched + usize::from(matches), stopped + usize::from(!passes));
            }
        }
        assert!(matched > 500 && stopped > 500, "{matched} {stopped}");
    }
}
