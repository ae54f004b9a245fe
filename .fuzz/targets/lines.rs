//! Each line is counted once, whatever its ending. An input is a file extension, a line feed and the file.
#![no_main]

use ambit_fuzz::{Growth, hash, heading_and_body};
use ambit_lines::{Language, count};
use bstr::ByteSlice;
use tokei::LanguageType;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (extension, body) = heading_and_body(input);
    let with_extension = |extension: &str| Language::of(&format!("a.{}", extension.replace('/', "")));
    let any_language = || {
        let all = LanguageType::list();
        with_extension(all[hash(extension) as usize % all.len()].1.first()?)
    };
    let Some(language) = with_extension(&extension.to_str_lossy()).or_else(any_language) else { return };
    let file = Growth::of(input, 1 << 20).apply(body);
    Language::of_shebang(&file);
    let counts = count(language, &file);

    let text = file.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&file);
    // Of a notebook, only the cells count.
    if Some(language) == with_extension("ipynb") && serde_json::from_slice::<serde_json::Value>(text).is_ok() {
        return;
    }
    assert_eq!(counts.lines(), text.lines().count() as u64, "the counts do not add up to the lines");
    let empty = text.lines().filter(|line| line.iter().all(|byte| *byte <= b' ')).count();
    assert!(counts.blanks <= empty as u64, "a line with text counts as blank");
    // The scanner looks around by bytes, so in a longer text an ending can push something out of its sight.
    if !text.contains(&b'\r') && text.len() < 256 {
        assert_eq!(count(language, &file.replace("\n", "\r\n")), counts, "CRLF changes the counts");
    }
});
