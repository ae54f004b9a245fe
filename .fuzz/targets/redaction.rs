//! No text around a secret keeps it from being hidden, and all else stays as it is. An input is any text, with `¶`
//! where a secret is planted.
#![no_main]

use ambit_fuzz::{Growth, SECRET, hash};
use ambit_text::Redacted;

/// What stands before and after a secret.
const SETTINGS: &[(&str, &str)] = &[
    (" ghp_", " "),
    ("\"sk-proj-", "\""),
    (" aws_secret_access_key = ", "\n"),
    (" postgres://app:", "@db/"),
    ("-----BEGIN PRIVATE KEY-----\n", "\n-----END PRIVATE KEY-----"),
    ("-----BEGIN RSA PRIVATE KEY-----\\n", "\\n-----END RSA PRIVATE KEY-----"),
    ("-----BEGIN EC PRIVATE KEY-----\r\n", "\r\n"),
];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let grown = Growth::of(input, 1 << 20).apply(input);
    let around = String::from_utf8_lossy(&grown);
    let (before, after) = around.split_once('¶').unwrap_or((&around, ""));
    let (opening, closing) = SETTINGS[hash(input) as usize % SETTINGS.len()];
    let text = [before, opening, SECRET, closing, after].concat();
    let redacted = Redacted::new(&text);

    let start = before.len() + opening.len();
    let mut hidden = redacted.marks.iter().map(|mark| &mark.hidden.range);
    assert!(hidden.any(|range| range.start <= start && start + SECRET.len() <= range.end), "the secret shows");
    assert_eq!(redacted.text.matches('\n').count(), text.matches('\n').count(), "line numbers move");
    let (mut restored, mut copied) = (String::new(), 0);
    for mark in &redacted.marks {
        assert_eq!(redacted.text[mark.shown.clone()], format!("[redacted:{}]", mark.hidden.kind));
        restored.push_str(&redacted.text[copied..mark.shown.start]);
        assert_eq!(redacted.original_offset(mark.shown.start), restored.len());
        restored.push_str(&text[mark.hidden.range.clone()]);
        assert_eq!(redacted.shown_offset(restored.len()), mark.shown.end);
        copied = mark.shown.end;
    }
    assert!(restored + &redacted.text[copied..] == text, "text outside the marks differs");
});
