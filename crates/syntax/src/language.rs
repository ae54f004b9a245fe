//! The table of languages.

use std::sync::OnceLock;

use ast_grep_language::{LanguageExt, SupportLang};

use crate::preprocess::Dialect;
use crate::rules::Rules;

/// A language with a grammar.
pub struct Language {
    /// As people write it: `C++`, `TypeScript`.
    pub name: &'static str,
    pub extensions: &'static [&'static str],
    /// Whole file names, and programs on a `#!` line.
    other_names: &'static [&'static str],
    /// Joins the parts of a qualified name.
    pub separator: &'static str,
    /// Whether a definition is public when no rule says.
    pub(crate) public_by_default: bool,
    pub(crate) dialect: Option<Dialect>,
    grammar: SupportLang,
    rule_files: &'static [&'static str],
    rules: OnceLock<Rules>,
}

macro_rules! languages {
    ($($name:literal $grammar:ident $extensions:tt $other_names:tt $separator:literal $public:literal $dialect:expr,
        [$($file:literal)*];)*) => {
        static LANGUAGES: [Language; [$($name),*].len()] = [$(Language {
            name: $name,
            extensions: &$extensions,
            other_names: &$other_names,
            separator: $separator,
            public_by_default: $public,
            dialect: $dialect,
            grammar: SupportLang::$grammar,
            rule_files: &[$(include_str!(concat!("../rules/", $file, ".rules"))),*],
            rules: OnceLock::new(),
        }),*];
    };
}

// Name, grammar, extensions, other names, separator, public by default, preprocessor, rule files.
languages! {
    "Bash" Bash ["sh", "bash"] ["sh", "bash", "dash", "PKGBUILD"] "." true None, ["bash"];
    "C" C ["c"] [] "." true Some(Dialect::C), ["c-names" "c" "c-static"];
    "C" C ["h"] [] "." true Some(Dialect::C), ["c-names" "c"];
    "C#" CSharp ["cs", "csx"] [] "." false Some(Dialect::CSharp), ["csharp"];
    "C++" Cpp ["cpp", "cc", "cxx", "c++", "cu", "ino"] [] "::" true Some(Dialect::Cpp), ["cpp-names" "c" "c-static" "cpp"];
    "C++" Cpp ["hpp", "hh", "hxx", "h++", "ipp", "tpp", "inl", "cuh"] [] "::" true Some(Dialect::Cpp), ["cpp-names" "c" "cpp"];
    "Dart" Dart ["dart"] [] "." true None, ["dart"];
    "Elixir" Elixir ["ex", "exs"] ["elixir"] "." true None, ["elixir"];
    "Go" Go ["go"] [] "." false None, ["go"];
    "Java" Java ["java"] [] "." false None, ["java"];
    "JavaScript" JavaScript ["js", "mjs", "cjs", "jsx"] ["node"] "." false None, ["ecmascript" "javascript" "jsx"];
    "Kotlin" Kotlin ["kt", "kts"] [] "." true None, ["kotlin"];
    "Lua" Lua ["lua"] ["lua", "luajit"] "." true None, ["lua"];
    "PHP" Php ["php", "phtml"] ["php"] "::" true None, ["php"];
    "Python" Python ["py", "pyi", "pyw"] ["python"] "." true None, ["python"];
    "Ruby" Ruby ["rb", "rake", "gemspec", "ru"] ["ruby", "Rakefile", "Gemfile"] "." true None, ["ruby"];
    "Rust" Rust ["rs"] [] "::" false None, ["rust"];
    "Scala" Scala ["scala", "sc", "sbt"] [] "." true None, ["scala"];
    "Swift" Swift ["swift"] [] "." false None, ["swift"];
    "TSX" Tsx ["tsx"] [] "." false None, ["ecmascript" "typescript" "jsx"];
    "TypeScript" TypeScript ["ts", "mts", "cts"] [] "." false None, ["ecmascript" "typescript"];
}

impl Language {
    pub fn all() -> &'static [Language] {
        &LANGUAGES
    }

    /// Goes by a file's name or path alone. Prefer [`Language::detect`] once the text is at hand.
    pub fn for_file_name(path: &str) -> Option<&'static Language> {
        let name = file_name(path);
        match name.rsplit_once('.') {
            Some((_, extension)) => LANGUAGES
                .iter()
                .find(|language| language.extensions.iter().any(|known| known.eq_ignore_ascii_case(extension))),
            // A file called `python` or `node` is a program, not source.
            None if name.starts_with(char::is_uppercase) => Self::by_other_name(name),
            None => None,
        }
    }

    /// Also tells a C++ header from a C one, and reads the `#!` line of a file without an extension.
    pub fn detect(path: &str, text: &str) -> Option<&'static Language> {
        match Self::for_file_name(path) {
            Some(_) if path.ends_with(".h") && looks_like_cpp(text) => Self::for_file_name(".hpp"),
            // Qt keeps translations in `.ts` files.
            Some(_) if text.starts_with("<?xml") && path.ends_with(".ts") => None,
            None if !file_name(path).contains('.') => {
                text.strip_prefix("#!")?.lines().next()?.split(['/', ' ']).find_map(|word| {
                    Self::by_other_name(word.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
                })
            }
            found => found,
        }
    }

    /// C's and C++'s headers have rows of their own, since all in them is offered to whoever includes them.
    pub fn is_header(&self) -> bool {
        matches!(self.extensions[0], "h" | "hpp")
    }

    fn by_other_name(name: &str) -> Option<&'static Language> {
        LANGUAGES.iter().find(|language| language.other_names.contains(&name))
    }

    pub(crate) fn grammar(&self) -> tree_sitter::Language {
        match self.grammar {
            // ast-grep's variant rejects HTML around the code.
            SupportLang::Php => tree_sitter_php::LANGUAGE_PHP.into(),
            other => other.get_ts_language(),
        }
    }

    pub(crate) fn rules(&self) -> &Rules {
        self.rules.get_or_init(|| {
            Rules::compile(self.rule_files, &self.grammar())
                .unwrap_or_else(|error| panic!("the rules for {} are wrong: {error}", self.name))
        })
    }
}

impl std::fmt::Debug for Language {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(self.name)
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

fn looks_like_cpp(text: &str) -> bool {
    const OPENINGS: [&str; 7] =
        ["namespace ", "template <", "template<", "public:", "private:", "using namespace ", "class "];
    // Far quicker than going by lines, and it rules out most C.
    ["namespace ", "template", "class ", "public:", "private:"]
        .iter()
        .any(|word| memchr::memmem::find(text.as_bytes(), word.as_bytes()).is_some())
        && text.lines().any(|line| {
            let code = line.trim();
            // Prose in a comment can start with these words too, but seldom ends as code does.
            let is_code = code.ends_with(['{', ';', ':', '>']) || code.split(' ').count() == 2;
            is_code && OPENINGS.iter().any(|opening| code.starts_with(opening)) && !code.contains('=')
        })
}
