//! An edit changes only what it matched, keeps the encoding and the line endings, and saves no redaction mark.
//!
//! An input is a line of options, then `before¶old¶after¶new`. A fifth part is sent in place of the old text.
#![no_main]

use ambit_fuzz::{Growth, heading_and_body};
use ambit_text::{Draft, Edit, EditError, find_marks, redact};
use bstr::ByteSlice;
use encoding_rs::{BIG5, EUC_JP, EUC_KR, Encoding, GB18030, SHIFT_JIS, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// By the options' first byte. A `c` among them saves the file with CRLF, and an `a` replaces all.
static ENCODINGS: [(&Encoding, &[u8]); 10] = [
    (UTF_8, b""),
    (UTF_8, b"\xEF\xBB\xBF"),
    (UTF_16LE, b"\xFF\xFE"),
    (UTF_16BE, b"\xFE\xFF"),
    (WINDOWS_1252, b""),
    (SHIFT_JIS, b""),
    (EUC_JP, b""),
    (EUC_KR, b""),
    (BIG5, b""),
    (GB18030, b""),
];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (options, body) = heading_and_body(input);
    let Some(choice) = options.first() else { return };
    let (saved_as, bom) = ENCODINGS[usize::from(choice.wrapping_sub(b'0')) % ENCODINGS.len()];
    // Legacy encoders search a table for each character, which under instrumentation is enough for a timeout.
    let is_unicode = !bom.is_empty() || (saved_as == UTF_8 && body.is_utf8());
    let growth = Growth::of(input, if is_unicode { 200_000 } else { 10_000 });
    let parts: Vec<Vec<u8>> = body.split_str("¶").take(5).map(|part| growth.apply(part)).collect();
    let [before, middle, after, new, sent @ ..] = &parts[..] else { return };
    let ending = if options.contains(&b'c') { "\r\n" } else { "\n" };
    let [before, middle, after] = [before, middle, after].map(|part| encoded(&part.replace("\n", ending), saved_as));
    let file = [bom, &before, &middle, &after].concat();

    // A file without a mark may be taken for another encoding, and must then stay in that one.
    let decoded = ambit_text::decode(&file);
    let encoding = Encoding::for_label(decoded.encoding_name().as_bytes()).unwrap();
    let text_of = |bytes: &[u8]| encoding.decode_without_bom_handling(bytes).0.into_owned();
    let old = sent.first().map_or_else(|| as_shown(&text_of(&middle)), |old| old.to_str_lossy().into_owned());
    let new = new.to_str_lossy();
    // The oracle knows nothing of how a sent CRLF or byte order mark is tidied.
    if [&*old, &*new].iter().any(|sent| sent.contains("\r\n") || sent.starts_with('\u{FEFF}')) {
        return;
    }
    let edit = Edit { old: &old, new: &new, replace_all: options.contains(&b'a'), whole_word: None };
    let mut draft = Draft::new(&file, 1_000_000);
    let outcome = draft.edit(edit);
    let saved = draft.into_bytes();

    let (count, adjusted_at_line) = match outcome {
        Ok(outcome) => outcome,
        Err(error) => {
            assert!(saved == file, "a refused edit changes the file");
            return check_refusal(&decoded.text, edit, &error);
        }
    };
    let result = text_of(saved.strip_prefix(decoded.bom()).expect("the byte order mark is lost"));
    match adjusted_at_line {
        Some(line) => check_adjusted(&decoded.text, edit, line, &result),
        None => check_exact(&decoded.text, edit, count, &result),
    }
    let shown_parts = [&before, &middle, &after].map(|part| as_shown(&text_of(part)));
    let is_the_match = count == 1 && adjusted_at_line.is_none() && shown_parts[1] == old && decoded.bom() == bom;
    let shown = as_shown(&decoded.text);
    if is_the_match && shown_parts.concat() == shown && is_only_at(&shown, &old, shown_parts[0].len()) {
        // Where bytes do not decode, more than one cut between them can give the same parts.
        let is_cut_clear = ![&shown_parts[0], &shown_parts[1]].iter().any(|part| part.ends_with('\u{FFFD}'));
        let is_rest_kept = saved[bom.len()..].starts_with(&before) && saved.ends_with(&after);
        assert!(is_rest_kept || !is_cut_clear, "bytes outside the match differ");
    }
});

/// Bytes that are no UTF-8 become damage in the file.
fn encoded(text: &[u8], encoding: &'static Encoding) -> Vec<u8> {
    let mut bytes = Vec::new();
    for chunk in text.utf8_chunks() {
        if encoding.output_encoding() == encoding {
            bytes.extend(encoding.encode(chunk.valid()).0.iter().chain(chunk.invalid()));
        } else {
            let surrogates = chunk.invalid().iter().map(|byte| 0xD800 + u16::from(byte % 2) * 0x400);
            let to_bytes = if encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
            bytes.extend(chunk.valid().encode_utf16().chain(surrogates).flat_map(to_bytes));
        }
    }
    bytes
}

fn as_shown(text: &str) -> String {
    redact(text).replace("\r\n", "\n")
}

fn is_only_at(text: &str, old: &str, start: usize) -> bool {
    text.find(old) == Some(start) && text.rfind(old) == Some(start)
}

fn check_refusal(text: &str, Edit { old, replace_all, .. }: Edit, error: &EditError) {
    let shown = as_shown(text);
    match error {
        // A match may not cut into a mark.
        EditError::NotFound(_) => assert!(!shown.contains(old) || redact(text) != text, "a match is missed"),
        EditError::Ambiguous { .. } => assert!(!replace_all && shown.find(old) != shown.rfind(old), "it is unique"),
        EditError::MarkOnDisk | EditError::SecretsLookAlike | EditError::UncoversSecret => {
            assert!(redact(text) != text, "there is no secret to refuse for")
        }
        _ => {}
    }
}

fn check_exact(text: &str, Edit { old, new, replace_all, .. }: Edit, count: usize, result: &str) {
    let shown = as_shown(text);
    let expected = shown.replace(old, new);
    let without_cr = |text: &str| text.replace('\r', "");
    assert!(replace_all || count == 1);
    if redact(text) == text {
        assert_eq!(count, shown.matches(old).count());
        assert_eq!(without_cr(result), without_cr(&expected), "the text is not what was asked for");
        let ending = if text.contains('\r') { "\r\n" } else { "\n" };
        if without_cr(text).replace('\n', ending) == text && !new.contains('\r') {
            assert_eq!(result, expected.replace('\n', ending), "the line endings are not the file's");
        }
    } else if count == shown.matches(old).count() {
        assert_eq!(without_cr(&redact(result)), without_cr(&redact(&expected)), "more shows than was sent");
        let marks = |text: &str| find_marks(text).count();
        let spells_one_out = marks(&expected) + count * marks(old) != marks(&shown) + count * marks(new);
        assert!(marks(result) <= marks(text) || spells_one_out, "a mark is saved in place of a secret");
    }
}

/// Only the space may differ from what was asked for.
fn check_adjusted(text: &str, Edit { old, new, .. }: Edit, line: usize, result: &str) {
    if redact(text) != text {
        return;
    }
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    let (above, rest) = text.split_at(text.split_inclusive('\n').take(line - 1).map(str::len).sum());
    let changed = result.strip_prefix(above).expect("lines above the match differ");
    let below = squeezed(rest).strip_prefix(&squeezed(old)).expect("other text is matched").to_owned();
    assert_eq!(squeezed(changed), squeezed(new) + &below, "the text is not what was asked for");
}
