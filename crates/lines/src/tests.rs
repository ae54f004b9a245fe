use tokei::LanguageType;

use crate::syntax::Syntax;
use crate::{Counts, Language, count};

/// `kinds` has a letter for each line: `c` code, `m` comment, `b` blank. CRLF and a BOM must change nothing.
#[track_caller]
fn check(file_name: &str, text: &str, kinds: &str) {
    let number = |kind| kinds.matches(kind).count() as u64;
    let expected = Counts { code: number('c'), comments: number('m'), blanks: number('b') };
    let language = Language::of(file_name).unwrap();
    for text in [text.to_owned(), format!("{text}\n"), format!("\u{feff}{}\r\n", text.replace('\n', "\r\n"))] {
        assert_eq!(count(language, text.as_bytes()), expected, "{text:?}");
    }
}

#[test]
fn a_line_with_any_code_is_code() {
    check("a.c", "/* a */ x; /* b */\n/* a\n\n*/ y;\n \t\n// z", "cmmcbm");
}

#[test]
fn comment_marks_in_strings_open_nothing() {
    check("a.c", "s = \"/* \\\" /*\";\nx;\n// c", "ccm");
    check("a.go", "s := `\\`\n// c\nt := `\n// text\n`", "cmccc");
    check("a.cpp", "s = R\"x(\n)\" /*\n)x\";\n// c", "cccm");
    check("a.cpp", "s = R\"\n(\n// c", "ccm");
    check("a.java", "s = \"\"\"\n// text\n\"\"\";\n// c", "cccm");
    check("a.c", "s = \"a\\\n// text\";\n// c", "ccm");
}

#[test]
fn javascript_regexes_and_divisions() {
    check("a.js", "x = /[/*]/;\ny;\n// c", "ccm");
    check("a.ts", "return /\\/*`/.test(s)\ny\n// c", "ccm");
    check("a.js", "x = a / b; /* c\nd */", "cm");
    check("a.tsx", "<p>don't</p>\n// c", "cm");
}

#[test]
fn rust_characters_raw_strings_and_nested_comments() {
    check("a.rs", "let q = '\"';\n// c\nlet e = '\\\"';\n// c", "cmcm");
    check("a.rs", "r\"\\\";\n// c\nr###\"\n\"## /*\n\"###;\n/// doc", "cmcccm");
    check("a.rs", "/* a /* b */\nstill */\nfn f<'a>() {}", "mmc");
    check("a.c", "/* a /* b */\nx;", "mc");
}

#[test]
fn a_docstring_is_code() {
    check("a.py", "def f():\n    \"\"\"It's\n\n    # text\n    \"\"\"\n    # c", "cccccm");
}

#[test]
fn shell_words_and_here_documents() {
    check("a.sh", "echo ${#x} '\n# text'\n# c\necho '\\'\n# c", "ccmcm");
    check("a.sh", "cat <<EOF\ndon't\n# text\nEOF\n# c\nx=$((1 << N))\n# c", "ccccmcm");
    check("a.rb", "list << ITEM\n# c\ns = <<~sql\n  # text\n  sql\n=begin\nx\n=end", "cmcccmmm");
}

#[test]
fn a_here_document_may_be_long_and_appends_many() {
    let lines = 10_000;
    check("a.sh", &format!("cat <<EOF\n{}EOF", "# text\n".repeat(lines)), &"c".repeat(lines + 2));
    check("a.rb", &format!("ITEM\n{}# c", "list << ITEM\n".repeat(lines)), &("c".repeat(lines + 1) + "m"));
}

#[test]
fn the_longest_mark_wins_and_columns_matter() {
    check("a.lua", "--[[ a\nb ]]\n-- c\nx = 1", "mmmc");
    check("a.f", "c note\n      call f", "mc");
}

#[test]
fn embedded_code_follows_its_own_language() {
    check("a.html", "<p>it's</p>\n<!-- c -->\n<script>\n// c\nx\n</script>\n// text", "cmcmccc");
    check("a.md", "Title\n\n```py\nx = 1\n# c\n```\n```\nplain\n```", "mbmcmmmmm");
    let cells = r##"{"cells":[{"cell_type":"code","source":["x\n","# c"]},{"cell_type":"markdown","source":"a"}]}"##;
    check("a.ipynb", cells, "cmm");
}

#[test]
fn languages_by_name_and_shebang() {
    let named = |name| Language::of(name).map(Language::name);
    assert_eq!(["Makefile", "A.RS", "CMakeLists.txt"].map(named), [Some("Makefile"), Some("Rust"), Some("CMake")]);
    assert_eq!(["LICENSE", "a.unknown", ""].map(named), [None; 3]);
    let run_by = |line: &str| Language::of_shebang(line.as_bytes()).map(Language::name);
    assert_eq!(run_by("#!/usr/bin/env -S python3.12 -u\r\n"), Some("Python"));
    assert_eq!(run_by("#! /bin/sh -e\n"), Some("Shell"));
    assert_eq!(run_by("#!/usr/bin/env node"), Some("JavaScript"));
    assert_eq!(run_by("python"), None);
}

#[test]
fn every_line_is_counted_once_in_every_language() {
    let mut random = fastrand::Rng::with_seed(1);
    for &(language, _) in LanguageType::list() {
        let mut pieces = vec!["\n", "\n", "\r\n", " ", "\\", "x", "r", "R", "#", "(", "EOF", "é", "```c\n", "</script"];
        pieces.extend(Syntax::of(language).tokens.iter().map(|token| token.open));
        pieces.extend(language.multi_line_comments().iter().map(|&(_, close)| close));
        for _ in 0..60 {
            let text: String = (0..random.usize(..30)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let lines = count(Language(language), text.as_bytes()).lines();
            assert_eq!(lines, text.lines().count() as u64, "{language}: {text:?}");
        }
    }
}
