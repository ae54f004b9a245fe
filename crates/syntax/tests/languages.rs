//! Every language against its fixture. `UPDATE_SNAPSHOTS=1` rewrites the `.outline` files.

use std::fmt::Write;
use std::path::PathBuf;

use ambit_syntax::{Language, Origin, Problem, Source, Unparsed, Usage, may_define, name_segments, whole_word_offsets};

fn fixture_path(language: &Language) -> PathBuf {
    PathBuf::from(format!("{}/tests/fixtures/sample.{}", env!("CARGO_MANIFEST_DIR"), language.extensions[0]))
}

#[allow(clippy::disallowed_methods, reason = "fixtures are not users' files")]
fn read(path: &std::path::Path) -> String {
    std::fs::read_to_string(path).unwrap_or_default().replace("\r\n", "\n")
}

fn fixtures() -> impl Iterator<Item = (&'static Language, String)> {
    Language::all()
        .iter()
        .filter(|language| !language.is_header())
        .map(|language| (language, read(&fixture_path(language))))
}

fn parse<'text>(file_name: &str, text: &'text str) -> Source<'text> {
    parse_as(Language::detect(file_name, text).unwrap(), text)
}

fn parse_as<'text>(language: &'static Language, text: &'text str) -> Source<'text> {
    Source::parse(language, text, &|| false).unwrap()
}

fn describe(source: &Source) -> String {
    let mut text = String::new();
    let outline = source.outline();
    for import in &outline.imports {
        writeln!(text, "import {} {:?}", import.module, import.names).unwrap();
    }
    writeln!(text, "exports {}", outline.exports.join(" ")).unwrap();
    for found in &outline.definitions {
        let mark = if found.is_public { '+' } else { '-' };
        let doc = found.doc.as_ref().map(|doc| format!(" | {doc:?}")).unwrap_or_default();
        let (kind, name) = (found.kind.name(), &found.qualified_name);
        writeln!(text, "{}-{} {mark}{kind} {name} | {}{doc}", found.start_line, found.end_line, found.signature)
            .unwrap();
    }
    for function in source.complexity().iter().filter(|function| function.cyclomatic > 1) {
        let (cyclomatic, cognitive, nesting) = (function.cyclomatic, function.cognitive, function.nesting);
        writeln!(text, "complexity {} {cyclomatic} {cognitive} {nesting}", function.name).unwrap();
    }
    for finding in source.findings().iter().filter(|finding| finding.problem != Problem::Undocumented) {
        writeln!(text, "{:?} {} {}", finding.problem, finding.line, finding.detail).unwrap();
    }
    text
}

#[test]
#[allow(clippy::disallowed_methods, reason = "fixtures are not users' files")]
fn outlines_match_their_snapshots_with_either_line_ending() {
    for (language, text) in fixtures() {
        let path = fixture_path(language).with_added_extension("outline");
        let described = describe(&parse_as(language, &text));
        if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
            std::fs::write(&path, &described).unwrap();
        }
        assert_eq!(described, read(&path), "{language:?}");
        assert_eq!(describe(&parse_as(language, &text.replace('\n', "\r\n"))), described, "{language:?} with CRLF");
    }
}

#[test]
fn the_same_logic_measures_the_same_in_every_language() {
    for (language, text) in fixtures() {
        let source = parse_as(language, &text);
        assert_eq!(source.syntax_errors(), [], "{language:?}");
        let functions = source.complexity();
        let named = |name| functions.iter().find(|function| function.name.ends_with(name)).unwrap();
        assert_eq!((named("classify").cyclomatic, named("pick").cyclomatic), (5, 3), "{language:?}");
        // Elixir has no `else if`.
        let expected = if language.name == "Elixir" { (9, 3) } else { (6, 2) };
        assert_eq!((named("classify").cognitive, named("classify").nesting), expected, "{language:?}");
    }
}

#[test]
fn calls_are_told_from_mentions_in_every_language() {
    for (language, text) in fixtures() {
        let source = parse_as(language, &text);
        let mut usages = Vec::new();
        for offset in whole_word_offsets(&text, "helper") {
            match source.outline().enclosing(offset) {
                Some(around) => {
                    let usage = source.usage_at(offset..offset + "helper".len());
                    usages.extend((around.name == "classify").then_some(usage));
                }
                None => assert_eq!(source.usage_at(offset..offset + "helper".len()), Usage::Import, "{language:?}"),
            }
        }
        assert_eq!(usages, [Usage::Comment, Usage::Call, Usage::String], "{language:?}");
    }
}

#[test]
fn every_definition_is_classified_as_one_and_passes_the_line_filter() {
    for (language, text) in fixtures() {
        let source = parse_as(language, &text);
        for definition in &source.outline().definitions {
            assert_eq!(
                source.usage_at(definition.name_bytes.clone()),
                Usage::Definition,
                "{language:?} {definition:?}"
            );
            let line = text.lines().nth(definition.line - 1).unwrap();
            assert!(may_define(Some(language), line, &definition.name), "{language:?} {} in {line}", definition.name);
        }
    }
    for call in [
        "\tp = kmalloc(n, GFP_KERNEL);",
        "\treturn kmalloc(n);",
        " * see kmalloc()",
        "\t\tkmalloc(n,",
        "\t.kmalloc = own,",
        "\tputs(\"no kmalloc\");",
        "\tif (!kmalloc(n))",
    ] {
        assert!(!may_define(Language::for_file_name("a.c"), call, "kmalloc"), "{call}");
    }
}

#[test]
fn damaged_files_give_ranges_inside_the_text() {
    let mut random = fastrand::Rng::with_seed(5);
    for (language, text) in fixtures() {
        for _ in 0..25 {
            let mut text = text.clone();
            for _ in 0..random.usize(1..6) {
                let start = text.floor_char_boundary(random.usize(..=text.len()));
                let end = text.floor_char_boundary(start + random.usize(..40));
                text.replace_range(
                    start..end,
                    random.choice(["", "é", "(", "}", "\"", "\n#if X\n", "/*", "\\"]).unwrap(),
                );
            }
            let source = parse_as(language, &text);
            let line_count = text.split('\n').count();
            assert!(source.findings().iter().all(|finding| (1..=line_count).contains(&finding.line)), "{text}");
            for definition in &source.outline().definitions {
                assert!(text.get(definition.bytes.clone()).is_some(), "{text}");
                assert!(definition.doc_line <= definition.line && definition.line <= definition.end_line, "{text}");
            }
        }
    }
}

#[test]
fn a_syntax_error_has_its_line_and_spares_the_rest() {
    let source = parse("a.py", "def good():\n    pass\n\ndef bad(:\n    pass\n\nclass Later:\n    pass\n");
    assert_eq!(source.syntax_errors().iter().map(|error| error.line).collect::<Vec<_>>(), [4]);
    assert_eq!(source.outline().exports, ["good", "bad", "Later"]);
}

#[test]
fn an_unclosed_bracket_spares_the_declarations_after_it() {
    for (file_name, broken, later) in [
        ("a.ts", "export function bad() {\n  call({\n", "/** Kept. */\n@sealed\nexport class Later {\n  run() {}\n}\n"),
        ("a.js", "function bad() {\n  if (a) {\n}\n", "/** Kept. */\nexport class Later {\n  run() {}\n}\n"),
        ("a.py", "def bad():\n    call([1,\n", "@sealed\nclass Later:\n    'Kept.'\n    def run(self): pass\n"),
        ("a.rs", "fn bad() {\n    if a {\n}\n", "/// Kept.\n#[sealed]\npub trait Later {\n    fn run() {}\n}\n"),
        ("a.go", "package a\nfunc bad() {\n\tif a {\n}\n", "// Kept.\ntype Later struct {\n\trun int\n}\n"),
        ("a.kt", "fun bad() {\n  if (a) {\n}\n", "/** Kept. */\nclass Later {\n  fun run() {}\n}\n"),
        ("a.swift", "func bad() {\n  if a {\n}\n", "/// Kept.\npublic class Later {\n  func run() {}\n}\n"),
        ("a.scala", "object Bad {\n  def bad() = {\n}\n", "/** Kept. */\nclass Later {\n  def run() = 1\n}\n"),
        ("a.dart", "void bad() {\n  if (a) {\n}\n", "/// Kept.\nclass Later {\n  void run() {}\n}\n"),
    ] {
        let text = format!("{broken}\n{later}");
        let source = parse(file_name, &text);
        assert!(!source.syntax_errors().is_empty(), "{file_name}");
        let [.., later, member] = &source.outline().definitions[..] else { panic!("{}", describe(&source)) };
        assert_eq!(
            (&*later.qualified_name, later.doc.as_deref(), later.end_line, &*member.name, member.depth),
            ("Later", Some("Kept."), text.lines().count(), "run", 1),
            "{file_name}"
        );
    }
}

#[test]
fn recovery_finds_no_declarations_in_strings_and_comments() {
    let text = "const page = `\nexport class Quoted {}\n`\n/*\nclass Old {}\n*/\nfunction bad() {\n  if (a) {\n}\nconst last = 1\n";
    let source = parse("a.ts", text);
    let names: Vec<_> = source.outline().definitions.iter().map(|found| found.qualified_name.as_str()).collect();
    assert_eq!((names[0], names[names.len() - 1]), ("page", "last"));
    assert!(!names.contains(&"Quoted") && !names.contains(&"Old"), "{names:?}");
}

#[test]
fn generic_call_signatures_need_no_semicolons() {
    let text = "export interface Route<\n  E,\n> {\n  <P>(path: P): App<P> // one\n\n  /*\n   * Two.\n   */\n  <\n    P,\n  >(a: P): App<\n    P\n  >\n  \
        <P>(a: P, b: P): void\n  last: 1\n}\nexport type After<\n  T,\n> = T[]\n";
    for text in [text.to_owned(), text.replace('\n', "\r\n")] {
        let source = parse("a.ts", &text);
        assert_eq!(source.syntax_errors(), []);
        let found: Vec<_> =
            source.outline().definitions.iter().map(|it| (it.signature.as_str(), it.end_line)).collect();
        assert_eq!(found, [("export interface Route<E>", 16), ("last: 1", 15), ("export type After<T> = T[]", 19)]);
    }
}

#[test]
fn a_macro_defines_its_argument_only_where_that_is_known() {
    let text = "DEFINE_SPINLOCK(lock);\nDEFINE_PER_CPU(struct box, boxes);\nDEFINE_NODE(hub, 1);\nDEFINE_SHOW_ATTRIBUTE(stats);\n\
        DEFINE_COMPARISON(u8);\nDEFINE_CLOCK(board, fast);\nvoid *all[] = { &hub, &stats_fops };\n";
    assert_eq!(parse("a.c", text).outline().exports, ["lock", "boxes", "hub", "all"]);
}

#[test]
fn what_is_static_is_public_only_in_a_header() {
    let text = "static inline int twice(int a) { return 2 * a; }\n";
    for (file_name, is_public) in [("a.c", false), ("a.h", true), ("a.cc", false), ("a.hpp", true)] {
        assert_eq!(parse(file_name, text).outline().definitions[0].is_public, is_public, "{file_name}");
    }
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    let text = format!("{}{}", "function f() { if (a) {".repeat(5_000), "}}".repeat(5_000));
    assert_eq!(parse("a.js", &text).outline().definitions.len(), 32);
    let text = format!("int f(void) {{ return {}1{}; }}", "g(".repeat(20_000), ")".repeat(20_000));
    assert_eq!(parse("a.c", &text).complexity().len(), 1);
}

#[test]
fn parsing_stops_when_asked_and_refuses_huge_text() {
    let python = Language::for_file_name("a.py").unwrap();
    assert_eq!(Source::parse(python, &"x = 1\n".repeat(1000), &|| true).err(), Some(Unparsed::Stopped));
    assert_eq!(Source::parse(python, &"x = 1\n".repeat(1 << 20), &|| false).err(), Some(Unparsed::TooLarge));
}

#[test]
fn macros_and_preprocessor_branches_do_not_hide_c_definitions() {
    let text = r#"
static DEFINE_MUTEX(lock);
static int count __read_mostly, other;
MODULE_LICENSE("GPL")
typedef BOOL (WINAPI *callback)(int code);
ZEXTERN int ZEXPORT inflate(char __user *from) __releases(lock)
{
	list_for_each_entry(item, &items, link)
		if (container_of(item, struct box, link))
			return min_t(unsigned int, 1, 2);
#ifdef FAST
	if (count) {
#else
	if (other) {
#endif
		asm volatile("nop" BARRIER(1) : : : "memory");
	}
}
#if 0
don't
#elif WIDE
long either(long a)
#else
int either(int a)
#endif
{ return a; }
#ifdef DEBUG
void trace(void) { inflate(0); }
#else
static inline void trace(void) {}
#endif
SYSCALL_DEFINE2(dup2, unsigned int, from, unsigned int, to) { return 0; }
"#;
    let source = parse("a.c", text);
    assert_eq!(source.syntax_errors(), []);
    let definitions = &source.outline().definitions;
    let names: Vec<_> = definitions.iter().map(|definition| definition.name.as_str()).collect();
    assert_eq!(names, ["lock", "count", "other", "callback", "inflate", "either", "trace", "trace", "dup2"]);
    assert_eq!(definitions[4].signature, "ZEXTERN int ZEXPORT inflate(char __user *from) __releases(lock)");
    assert_eq!(source.complexity()[0].cyclomatic, 4);
}

#[test]
fn macros_do_not_hide_cpp_definitions() {
    let text = "class Item;\nclass SHOP_EXPORT Cart {\n Q_OBJECT\n public:\n void Add() LOCKS(mu_);\n int size_ GUARDED_BY(mu_);\n};\n\
        TEST(CartTest, Adds) { EXPECT_EQ(1, 1); }\n";
    let source = parse("a.h", text);
    assert_eq!(source.syntax_errors(), []);
    let names: Vec<_> = source.outline().definitions.iter().map(|found| found.qualified_name.as_str()).collect();
    assert_eq!(names, ["Cart", "Cart::Add", "Cart::size_", "Adds"]);
    assert_eq!(source.outline().exports, ["Cart", "Adds"]);
}

#[test]
fn languages_and_origins_are_detected() {
    let name = |path, text| Language::detect(path, text).map(|language| language.name);
    assert_eq!(name("bin/run", "#!/usr/bin/env python3.12\r\n"), Some("Python"));
    assert_eq!(name("src\\A.JAVA", ""), Some("Java"));
    assert_eq!(name("a.h", "/*\nclass of devices that sleep\n*/\nint f(void);"), Some("C"));
    assert_eq!(name("a.txt", "#!/bin/sh"), None);
    assert_eq!(Origin::of(&"var a=1;".repeat(500)), Origin::Minified);
    assert_eq!(Origin::of("// Code generated by protoc. DO NOT EDIT.\npackage a"), Origin::Generated);
    assert_eq!(Origin::of("warn('do not edit')"), Origin::Written);
}

#[test]
fn qualified_names_split_however_they_are_spelled() {
    for written in ["Cart.total", "Cart::total", "Cart#total", "(*Cart).total", "Cart<T>::total()", "Cart->total"] {
        assert_eq!(name_segments(written), ["Cart", "total"], "{written}");
    }
    assert_eq!(name_segments("Cart::operator<"), ["Cart", "operator<"]);
    assert_eq!(name_segments("<=>"), ["<=>"]);
}
