use super::*;
use encoding_rs::{Encoding, SHIFT_JIS, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1251, WINDOWS_1252};

fn edited(bytes: &[u8], old: &str, new: &str) -> Result<Vec<u8>, EditError> {
    let mut draft = Draft::new(bytes, usize::MAX);
    draft.edit(Edit { old, new, replace_all: false, whole_word: None })?;
    Ok(draft.into_bytes())
}

fn edited_text(text: &str, old: &str, new: &str) -> String {
    String::from_utf8(edited(text.as_bytes(), old, new).unwrap()).unwrap()
}

fn encoded(text: &str, encoding: &'static Encoding) -> Vec<u8> {
    match encoding.name() {
        "UTF-16LE" => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        "UTF-16BE" => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => encoding.encode(text).0.into_owned(),
    }
}

#[test]
fn an_edit_changes_only_the_matched_bytes() {
    let files = [
        (UTF_8, "", "naïve 日本語 🎉"),
        (UTF_8, "\u{FEFF}", "naïve 日本語 🎉"),
        (UTF_16LE, "\u{FEFF}", "naïve \u{0A0A} 🎉"),
        (UTF_16BE, "\u{FEFF}", "naïve \u{0A0A} 🎉"),
        (WINDOWS_1252, "", "le café était très fermé"),
        (WINDOWS_1251, "", "это обычная строка текста"),
        (SHIFT_JIS, "", "これは日本語の文章です。表示"),
    ];
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..3000 {
        let (encoding, bom, words) = files[random.usize(..files.len())];
        let endings = [["\n", "\n"], ["\r\n", "\r\n"], ["\n", "\r\n"]][random.usize(..3)];
        let line = |number| (format!("{words} <{number}> {words}"), endings[random.usize(..2)]);
        let mut lines: Vec<(String, &str)> = (0..12).map(line).collect();
        let file = |lines: &[(String, &str)]| {
            encoded(&lines.iter().fold(bom.to_owned(), |all, (line, ending)| all + line + ending), encoding)
        };
        let as_sent =
            |lines: &[(String, &str)]| lines.iter().map(|line| line.0.as_str()).collect::<Vec<_>>().join("\n");
        let (first, count) = (random.usize(..8), random.usize(1..5));
        let (before, old) = (file(&lines), as_sent(&lines[first..first + count]));

        let changed = first + random.usize(..count);
        lines[changed].0 = format!("$1 {words} $& changed");
        let added = random.usize(..3);
        for _ in 0..added {
            lines.insert(changed, (format!("new {words}"), lines[changed].1));
        }
        let new = as_sent(&lines[first..first + count + added]);
        assert!(edited(&before, &old, &new).unwrap() == file(&lines), "{} {old:?} {new:?}", encoding.name());
    }
}

#[test]
fn bytes_that_do_not_decode_survive_inside_a_match() {
    let before = b"\xEF\xBB\xBFone\ntwo \xFF\nthree\n";
    assert_eq!(
        edited(before, "one\ntwo \u{FFFD}\nthree", "1\ntwo \u{FFFD}\n3").unwrap(),
        b"\xEF\xBB\xBF1\ntwo \xFF\n3\n"
    );
}

#[test]
fn an_edit_next_to_damage_is_right_or_refused() {
    assert_eq!(edited(b"\xEF\xBB\xBFcaf\xE9=1\n", "=1", ":2").unwrap(), b"\xEF\xBB\xBFcaf\xE9:2\n");
    assert_eq!(edited(b"\xFF\xFE\0\xD8=\0!\0", "=", ":").unwrap(), b"\xFF\xFE\0\xD8:\0!\0");
    assert!(matches!(edited(b"\xEF\xBB\xBF\xC3 a \xA9", " a ", ""), Err(EditError::NextToDamage(_))));
    let mut cut_in_a_character = Draft::new(b"\xFF\xFEa\0b", usize::MAX);
    assert!(matches!(cut_in_a_character.append("more"), Err(EditError::NextToDamage("UTF-16LE"))));
}

#[test]
fn each_replacement_takes_the_ending_of_its_own_line() {
    let file = format!("{}\r\na;b\nc;d\r\ne;f", "x;".repeat(50_000));
    let mut draft = Draft::new(file.as_bytes(), usize::MAX);
    draft.edit(Edit { old: ";", new: "\n", replace_all: true, whole_word: None }).unwrap();
    assert!(draft.text() == format!("{}\r\na\nb\nc\r\nd\r\ne\r\nf", "x\r\n".repeat(50_000)));
}

#[test]
fn new_lines_take_the_indentation_of_the_file() {
    for (file, old, new, expected) in [
        ("all:\n\tcc a.c\n", "all:\n    cc a.c", "all:\n    cc a.c\n    strip a", "all:\n\tcc a.c\n\tstrip a\n"),
        (
            "class A:\n    if x:\n        y\n",
            "if x:\n    y",
            "if x:\n    if z:\n        y",
            "class A:\n    if x:\n        if z:\n            y\n",
        ),
        ("def f():\n        a()\n", "    a()", "    a()\n    b()", "def f():\n        a()\n        b()\n"),
        ("{\n\t\tx;\n}", "        x;\n", "        if (y)\n            x;\n", "{\n\t\tif (y)\n\t\t\tx;\n}"),
        ("  if x:  \n    y\n", "if x:\n    y", "if w:\n    y\n    z", "  if w:\n    y\n    z\n"),
        ("        a() # 1\n\ta()\n", "    a()", "    b()\n    a()", "        b()\n        a() # 1\n\ta()\n"),
        ("a  \n  b\n", "a\n\tb", "a\n\tc", "a  \n  c\n"),
    ] {
        assert_eq!(edited_text(file, old, new), expected, "{old:?}");
    }
}

#[test]
fn text_that_nests_differently_does_not_match() {
    let error = edited(b"if x:\n    a\nb\n", "    if x:\n        a\n        b", "c").unwrap_err();
    assert!(matches!(error, EditError::NotFound(Some(Nearest { first_line: 1, .. }))), "{error:?}");
    assert!(matches!(edited(b"ababa", "aba", "x"), Err(EditError::Ambiguous { count: 2, .. })));
}

#[test]
fn no_edit_tells_what_is_under_a_mark() {
    let file = "db = postgres://app:hunter2@db/x # main\n";
    let mark = "[redacted:url-password]";
    assert_eq!(
        edited_text(file, &format!("app:{mark}@db/x"), &format!("root:{mark}@db/y")),
        "db = postgres://root:hunter2@db/y # main\n"
    );
    assert_eq!(edited_text(file, mark, "${PASSWORD}"), "db = postgres://app:${PASSWORD}@db/x # main\n");
    for guess in ["app:hunter2", "app:h", "app:x", "app:[red"] {
        assert!(matches!(edited(file.as_bytes(), guess, "y"), Err(EditError::NotFound(_))), "{guess}");
    }
    for (old, new) in [("://", ": "), ("@db", " db"), (&format!("{mark}@db") as &str, &format!("x@db {mark}") as &str)]
    {
        assert!(matches!(edited(file.as_bytes(), old, new), Err(EditError::UncoversSecret)), "{old}");
    }
    assert!(matches!(edited(file.as_bytes(), "main", mark), Err(EditError::MarkOnDisk)));
}

#[test]
fn secrets_follow_their_lines_or_the_edit_is_refused() {
    let line = |name: &str, password: &str| format!("{name}: pg://a:{password}@db\n");
    let mark = "[redacted:url-password]";
    let (file, shown) = (line("prod", "one") + &line("dev", "two"), line("prod", mark) + &line("dev", mark));
    assert_eq!(
        edited_text(&file, &shown, &(line("test", mark) + &line("prod", mark))),
        line("test", "two") + &line("prod", "one")
    );
    assert_eq!(edited_text(&file, &shown, &line("dev", mark)), line("dev", "two"));
    let both_renamed = edited(file.as_bytes(), &shown, &(line("b", mark) + &line("a", mark)));
    assert!(matches!(both_renamed, Err(EditError::SecretsLookAlike)));
}

#[test]
fn nested_lines_take_the_step_of_the_file() {
    let nested = edited_text("def f():\n    a = 1\n    b = 2\n", "  a = 1\n  b = 2", "  if c:\n    a = 1\n  b = 2");
    assert_eq!(nested, "def f():\n    if c:\n        a = 1\n    b = 2\n");
    let nested = edited_text("f {\n  a;\n  b;\n}\n", "    a;\n    b;", "    if (c)\n        a;\n    b;");
    assert_eq!(nested, "f {\n  if (c)\n    a;\n  b;\n}\n");
    let class = "class A:\n    def f():\n        a = 1\n        b\n";
    let aligned = edited_text(class, "    a = 1\n    b", "    a = g(1,\n          2)\n    b\ndef h(): pass");
    assert!(aligned.ends_with("\n        b\n    def h(): pass\n"), "{aligned}");
    assert_eq!(edited_text("def f():\n  a\n  b\n", "    a\n    b", "    a\n    b\nf()"), "def f():\n  a\n  b\nf()\n");
    let in_or_out_of_the_class =
        edited(class.as_bytes(), "    a = 1\n    b", "    a = g(\n      2)\n    b\ndef h(): pass");
    assert!(matches!(in_or_out_of_the_class, Err(EditError::NotFound(_))));
    // Text that only stands a level too far out is shifted.
    let shifted = edited_text("f {\n  g {\n    a;\n    b;\n  }\n}\n", "  a;\n  b;", "  if (c)\n    a;\n  b;");
    assert_eq!(shifted, "f {\n  g {\n    if (c)\n      a;\n    b;\n  }\n}\n");
}
