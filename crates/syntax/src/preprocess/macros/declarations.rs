//! Macros among declarations.

use super::{Class, Dialect, Rewriter, is_capitals, looks_like_macro};

/// How far the head of one declaration is followed, in tokens.
const MAX_HEAD: usize = 24;

impl Rewriter<'_, '_> {
    /// Walks the file, and the insides of namespaces and types, one declaration at a time.
    pub(super) fn declarations(&mut self) {
        let mut at = 0;
        while at < self.tokens.len() {
            at = self.leading_macros(at);
            at = self.head(at);
            let (mut has_parameters, mut has_value, mut is_enum) =
                (false, false, self.text(at.wrapping_sub(1)) == "enum");
            is_enum |= self.text(at.wrapping_sub(2)) == "enum";
            while at < self.tokens.len() {
                let after = self.after_group[at];
                match self.text(at) {
                    ";" | "}" => break,
                    ":" if matches!(self.text(at.wrapping_sub(1)), "public" | "private" | "protected") => break,
                    "{" if has_parameters || has_value || is_enum => {
                        self.code(at + 1..after - 1);
                        if has_parameters && !has_value && !matches!(self.text(after), "," | "{") {
                            at = after - 1;
                            break;
                        }
                    }
                    "{" => break,
                    "=" if self.text(at.wrapping_sub(1)) != "operator" && !self.is_in_template_head(at) => {
                        has_value = true
                    }
                    "(" if self.is_attribute_of_field(at, after) => self.replace(at - 1..after, ""),
                    "(" | "[" if has_value => self.code(at..after),
                    "(" | "[" => {
                        has_parameters |= self.text(at) == "(";
                        at = self.trailing_macros(after);
                        continue;
                    }
                    _ => {}
                }
                at = after;
            }
            at += 1;
        }
    }

    /// `std::set<int> ids GUARDED_BY(lock);`
    fn is_attribute_of_field(&self, open: usize, after: usize) -> bool {
        self.dialect == Dialect::Cpp
            && open >= 3
            && matches!(self.text(after), ";" | "=")
            && is_capitals(self.text(open - 1))
            && self.class(open - 2) == Class::Name
            && matches!(self.text(open - 3), ">" | "*" | "&")
                | (self.class(open - 3) == Class::Name && self.text(open.wrapping_sub(4)) == "::")
    }

    fn is_in_template_head(&self, at: usize) -> bool {
        self.dialect == Dialect::Cpp
            && (self.text(at + 1) == "="
                || matches!(self.text(at.wrapping_sub(1)), "=" | "!" | "<" | ">" | "+" | "-" | "*" | "/" | "|" | "&")
                || matches!(self.text(at.wrapping_sub(2)), "typename" | "class"))
    }

    /// Macros that are a whole declaration, a function's head, or an attribute before one.
    fn leading_macros(&mut self, mut start: usize) -> usize {
        loop {
            let at = (start..start + MAX_HEAD).find(|&at| self.class(at) != Class::Qualifier).unwrap_or(start);
            let name = self.text(at);
            // In C++ this could be a constructor; in C, a type before `(*pointer)`.
            let is_macro = match self.dialect {
                Dialect::Cpp => is_capitals(name) && (name.contains('_') || name == "TEST"),
                _ => self.text(at + 2) != "*" && name.len() > 2,
            };
            let Some(after) = self.after_call(at).filter(|&after| is_macro && self.text(after) != "(") else {
                let stands_alone = self.dialect == Dialect::Cpp
                    && self.class(at) == Class::Name
                    && is_macro
                    && (!matches!(self.class(at + 1), Class::Name | Class::Other) && self.text(at + 1) != "operator"
                        || matches!(self.text(at + 1), "}" | "" | "~")
                        || self.class(at + 1) == Class::Name && matches!(self.text(at + 2), "::" | "<"));
                if !stands_alone {
                    return start;
                }
                self.replace(at..at + 1, "");
                start = at + 1;
                continue;
            };
            let arguments = self.arguments(at + 1);
            let word = |index: usize| {
                arguments.get(index).map(|tokens| tokens.start).filter(|&at| self.class(at) == Class::Name)
            };
            let defined = self.defining_argument(name, word(0)).and_then(word);
            if self.text(after) == "{" {
                let named_by = word(1).filter(|_| name.contains("TEST")).or(word(0)).filter(|_| is_capitals(name));
                self.stand_in_for(at..at + 1, named_by.unwrap_or(at));
                self.replace(at + 2..after - 1, "");
                return at + 1;
            } else if matches!(self.text(after), ";" | "=") && (defined.is_some() || self.text(after) == "=") {
                self.stand_in_for(at..after, defined.or(word(0)).unwrap_or(at));
                return after;
            } else if self.text(after) == "*" || self.class(after) == Class::Name && !self.tokens[after].opens_line {
                // It stands for a type: `STACK_OF(X509) *chain`.
                self.replace(at + 1..after, "");
                return after;
            }
            // `BENCHMARK(run)->Range(1, 8);`
            let mut after = after;
            while self.text(after) == "->"
                && let Some(next) = self.after_call(after + 1)
            {
                after = next;
            }
            let has_semicolon = self.text(after) == ";";
            let end = after + usize::from(has_semicolon);
            self.replace(if has_semicolon { start } else { at }..end, "");
            start = end;
            if self.text(start) == "." {
                // The macro opened an initializer, which the next line that opens with a word closes.
                let closes = |&at: &usize| self.tokens[at].opens_line && self.is_word(at) && self.text(at - 1) == ",";
                start = (end + 1..self.tokens.len()).find(closes).map_or(self.tokens.len(), |at| at + 1);
                self.replace(end..start, "");
            }
        }
    }

    /// Of the words that open a declaration, one is the type and one the name. The others are macros.
    fn head(&mut self, start: usize) -> usize {
        let (mut names, mut has_type, mut at) = (Vec::new(), false, start);
        while at < start + MAX_HEAD {
            match self.class(at) {
                Class::Type => has_type = true,
                Class::Tag => {
                    has_type = true;
                    at += usize::from(self.class(at + 1) == Class::Tag);
                    // `class EXPORT Name {`
                    if is_capitals(self.text(at + 1))
                        && self.class(at + 2) == Class::Name
                        && matches!(self.text(at + 3), "{" | ":" | "final")
                    {
                        self.replace(at + 1..at + 2, "");
                        at += 1;
                    }
                    at += usize::from(self.class(at + 1) == Class::Name);
                }
                Class::Name => names.push(at),
                Class::Qualifier => {}
                _ if matches!(self.text(at), "*" | "&") => {}
                _ => break,
            }
            at += 1;
        }
        let mut end = at;
        if let [.., name, last] = names[..]
            && last == name + 1
            && (has_type || names.len() > 2)
            && looks_like_macro(self.text(last))
            && !looks_like_macro(self.text(name))
            && self.after_call(last).is_none_or(|after| self.text(after) != "{" && !self.has_parameter_list(last + 1))
        {
            // `int count GUARDED_BY(lock);`
            end = self.after_call(last).unwrap_or(at);
            self.replace(last..end, "");
            names.pop();
        }
        // Before `(*pointer)` no word is the name.
        if !(self.text(at) == "(" && self.text(at + 1) == "*") {
            names.pop();
        }
        if !has_type
            && let Some(kept) =
                names.iter().rposition(|&at| !looks_like_macro(self.text(at))).or(names.len().checked_sub(1))
        {
            names.remove(kept);
        }
        if !matches!(self.text(at), "::" | "<") || has_type {
            names.into_iter().for_each(|at| self.replace(at..at + 1, ""));
        }
        end
    }

    fn has_parameter_list(&self, open: usize) -> bool {
        let first = open + 1;
        self.text(first) == ")"
            || self.is_word(first)
                && (self.class(first) != Class::Name || self.is_word(first + 1) || self.text(first + 1) == "*")
    }

    /// `void unlock(void) __releases(lock)`
    fn trailing_macros(&mut self, mut at: usize) -> usize {
        loop {
            while matches!(self.text(at), "const" | "override" | "final") {
                at += 1;
            }
            let after = self.after_call(at).unwrap_or(at + 1);
            let ends_head = matches!(self.text(after), "{" | ";" | "=" | ":" | ",")
                || looks_like_macro(self.text(after)) && self.is_word(after);
            if self.class(at) != Class::Name || !looks_like_macro(self.text(at)) || !ends_head {
                return at;
            }
            self.replace(at..after, "");
            at = after;
        }
    }
}
