//! Rewrites the uses of macros that stand for syntax into plain C. No macro is expanded: they are told by their place.

mod code;
mod declarations;
mod definers;

use std::cell::OnceCell;
use std::ops::Range;

use super::lexer::Token;
use super::{Dialect, Hidden, blank};

/// Attributes that can stand anywhere in a declaration or a cast, where their place does not give them away.
const ANNOTATIONS: &str = "__always_inline __always_unused __bitwise __cdecl __cold __deprecated __exit __extension__ \
    __force __init __initconst __initdata __iomem __maybe_unused __meminit __must_check __net_init __net_exit \
    __net_initdata __noreturn __packed __percpu __pure __randomize_layout __rcu __read_mostly __ref __ro_after_init \
    __sched __stdcall __used __user __weak __cacheline_aligned __cacheline_aligned_in_smp ____cacheline_aligned \
    ____cacheline_aligned_in_smp __inline__ __inline __volatile__ asmlinkage noinline noinline_for_stack notrace";
const ANNOTATIONS_WITH_ARGUMENTS: &str =
    "__attribute__ __attribute __declspec __aligned __printf __scanf __section __alloc_size __free _Pragma";
const QUALIFIERS: &str = "static extern inline const volatile register typedef restrict virtual explicit friend mutable \
    constexpr consteval constinit thread_local _Noreturn _Atomic _Thread_local";
const TYPES: &str = "void char short int long float double signed unsigned bool _Bool auto";
const TAGS: &str = "struct union enum class";
const OTHER_KEYWORDS: &str = "if else for while do switch case default return goto sizeof typeof __typeof__ decltype \
    catch try throw new delete template typename namespace using operator public private protected noexcept override \
    final requires alignas static_assert co_return co_await co_yield and or not";

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Annotation,
    AnnotationWithArguments,
    Qualifier,
    Type,
    Tag,
    Keyword,
    Name,
    Other,
}

fn classify(token: &Token) -> Class {
    static WORDS: std::sync::LazyLock<foldhash::HashMap<&str, Class>> = std::sync::LazyLock::new(|| {
        let lists = [
            (ANNOTATIONS, Class::Annotation),
            (ANNOTATIONS_WITH_ARGUMENTS, Class::AnnotationWithArguments),
            (QUALIFIERS, Class::Qualifier),
            (TYPES, Class::Type),
            (TAGS, Class::Tag),
            (OTHER_KEYWORDS, Class::Keyword),
        ];
        lists.into_iter().flat_map(|(words, class)| words.split(' ').map(move |word| (word, class))).collect()
    });
    if token.is_word() { WORDS.get(token.text).copied().unwrap_or(Class::Name) } else { Class::Other }
}

fn is_capitals(word: &str) -> bool {
    word.len() > 2 && !word.contains(char::is_lowercase)
}

fn looks_like_macro(word: &str) -> bool {
    word.starts_with("__") || is_capitals(word)
}

struct Rewriter<'a, 'text> {
    tokens: Vec<Token<'text>>,
    classes: Vec<Class>,
    /// For each opening bracket, the token after its partner.
    after_group: Vec<usize>,
    /// The words that stand after an `&` somewhere.
    addressed: OnceCell<foldhash::HashSet<&'text str>>,
    dialect: Dialect,
    masked: &'a mut [u8],
    hidden: &'a mut Hidden,
}

pub(super) fn disguise(code: &[Token], dialect: Dialect, masked: &mut [u8], hidden: &mut Hidden) {
    let mut rewriter = Rewriter {
        tokens: Vec::new(),
        classes: Vec::new(),
        after_group: Vec::new(),
        addressed: OnceCell::new(),
        dialect,
        masked,
        hidden,
    };
    rewriter.take_without_annotations(code);
    rewriter.declarations();
}

impl<'text> Rewriter<'_, 'text> {
    fn take_without_annotations(&mut self, code: &[Token<'text>]) {
        let (mut parentheses, mut braces) = (Vec::new(), Vec::new());
        let mut skipped_depth = 0;
        for (index, token) in code.iter().enumerate() {
            let mut class = classify(token);
            if self.dialect == Dialect::C
                && matches!(token.text, "class" | "new" | "delete" | "private" | "template" | "try")
            {
                class = Class::Name;
            }
            let text = |at: usize| code.get(at).map_or("", |token| token.text);
            // `(WINAPI *callback)(…)`
            if class == Class::Name
                && text(index + 1) == "*"
                && is_capitals(token.text)
                && [text(index.wrapping_sub(1)), text(index + 3), text(index + 4)] == ["(", ")", "("]
            {
                class = Class::Annotation;
            }
            let has_arguments = code.get(index + 1).is_some_and(|next| next.text == "(");
            let follows_annotation =
                index > 0 && token.text == "(" && classify(&code[index - 1]) == Class::AnnotationWithArguments;
            if skipped_depth > 0 || follows_annotation {
                skipped_depth += i32::from(token.text == "(") - i32::from(token.text == ")");
            } else if !(class == Class::Annotation || class == Class::AnnotationWithArguments && has_arguments) {
                let position = self.tokens.len();
                self.tokens.push(*token);
                self.classes.push(class);
                self.after_group.push(position + 1);
                let opening = match token.text {
                    "(" | "[" => {
                        parentheses.push(position);
                        None
                    }
                    "{" => {
                        braces.push(position);
                        None
                    }
                    ")" | "]" => parentheses.pop(),
                    "}" => braces.pop(),
                    _ => None,
                };
                if let Some(opening) = opening {
                    self.after_group[opening] = position + 1;
                }
                continue;
            }
            blank(self.masked, token.bytes());
        }
    }

    fn text(&self, at: usize) -> &'text str {
        self.tokens.get(at).map_or("", |token| token.text)
    }

    fn class(&self, at: usize) -> Class {
        self.classes.get(at).copied().unwrap_or(Class::Other)
    }

    fn is_word(&self, at: usize) -> bool {
        self.class(at) != Class::Other
    }

    fn is_string(&self, at: usize) -> bool {
        self.tokens.get(at).is_some_and(Token::is_string)
    }

    /// The token after `name(…)`, if that is what stands here.
    fn after_call(&self, at: usize) -> Option<usize> {
        let is_call = self.class(at) == Class::Name && self.text(at + 1) == "(";
        is_call.then(|| self.after_group[at + 1]).filter(|&after| after > at + 2)
    }

    fn arguments(&self, open: usize) -> Vec<Range<usize>> {
        let close = self.after_group[open] - 1;
        let (mut arguments, mut start, mut at) = (Vec::new(), open + 1, open + 1);
        while at < close {
            if self.text(at) == "," {
                arguments.push(start..at);
                start = at + 1;
            }
            at = self.after_group[at];
        }
        arguments.push(start..close.max(start));
        arguments
    }

    /// Blanks tokens, and writes a stand-in where the first began if that has room for it.
    fn replace(&mut self, tokens: Range<usize>, stand_in: &str) {
        self.tokens[tokens.clone()].iter().for_each(|token| blank(self.masked, token.bytes()));
        if let Some(first) =
            self.tokens.get(tokens.start).filter(|first| !tokens.is_empty() && first.text.len() >= stand_in.len())
        {
            self.masked[first.start..][..stand_in.len()].copy_from_slice(stand_in.as_bytes());
        }
    }

    /// Turns a macro's name into a type and a name, `x y`, which the outline reads as the given token.
    fn stand_in_for(&mut self, tokens: Range<usize>, name: usize) {
        self.hidden.stand_ins.push((self.tokens[tokens.start].start + 2, self.tokens[name].bytes()));
        self.replace(tokens, "x y");
    }
}
