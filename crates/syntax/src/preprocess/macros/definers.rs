//! Macros that define what one of their arguments names.
//!
//! A name that starts with `DEFINE_` proves nothing: `DEFINE_SHOW_ATTRIBUTE(stats)` defines `stats_fops`, and the
//! first argument of others is a type or a platform.

use super::Rewriter;

/// How the macro's name starts, and which argument it defines.
const BY_START: [(&str, usize); 11] = [
    ("DEFINE_PER_CPU", 1),
    ("DEFINE_EVENT", 1),
    ("DEFINE_STATIC_KEY_MAYBE", 1),
    ("DEFINE_STATIC_KEY", 0),
    ("DEFINE_STATIC_CALL", 0),
    ("DEFINE_XARRAY", 0),
    ("LIST_HEAD", 0),
    ("DECLARE_BITMAP", 0),
    ("DECLARE_RWSEM", 0),
    ("DECLARE_WAIT_QUEUE_HEAD", 0),
    ("TRACE_EVENT", 0),
];
/// After `DEFINE_`, the last words of those that define their first argument.
const BY_LAST_WORD: &str = "MUTEX SPINLOCK RWLOCK SEQLOCK SEMAPHORE RWSEM SRCU IDA IDR HASHTABLE TIMER OPS FOPS EVENT";

impl Rewriter<'_, '_> {
    /// Which argument of the macro `name` is defined by it. `first` is the token of the first, if that is a name.
    pub(super) fn defining_argument(&self, name: &str, first: Option<usize>) -> Option<usize> {
        if let Some(&(_, argument)) = BY_START.iter().find(|(start, _)| name.starts_with(start)) {
            return Some(argument);
        }
        let last_word = name.strip_prefix("DEFINE_")?.rsplit('_').next()?;
        (BY_LAST_WORD.split(' ').any(|known| known == last_word) || self.is_addressed(self.text(first?))).then_some(0)
    }

    /// Whether the file takes this word's address, which shows that it is a variable.
    fn is_addressed(&self, word: &str) -> bool {
        let pairs = self.tokens.windows(2);
        let collect = || pairs.filter(|pair| pair[0].text == "&").map(|pair| pair[1].text).collect();
        self.addressed.get_or_init(collect).contains(word)
    }
}
