//! Bounds on what a small file can make of itself. All lie far above what real manifests need.

use toml_parser::lexer::TokenKind;

use crate::pattern;

pub(crate) const MOST_NESTING: usize = 100;
const MOST_ENTITIES: usize = 300;

/// A name, version or condition, cut short if it is absurd: a file can write one once and have it apply to each entry.
pub(crate) fn field(text: &str) -> String {
    ambit_text::clip(text, 500).into_owned()
}

/// Where keys and brackets nest too deep. The parser limits each, but the stack has no room for their product.
pub(crate) fn too_deep_in_toml(text: &str) -> Option<usize> {
    // What closes each open bracket, and the depth just inside it.
    let mut open: Vec<(TokenKind, usize)> = Vec::new();
    let mut depth = 0;
    for token in toml_parser::Source::new(text).lex() {
        match token.kind() {
            TokenKind::Dot => depth += 1,
            kind @ (TokenKind::LeftCurlyBracket | TokenKind::LeftSquareBracket) => {
                let is_table = kind == TokenKind::LeftCurlyBracket;
                depth += 1;
                open.push((if is_table { TokenKind::RightCurlyBracket } else { TokenKind::RightSquareBracket }, depth));
            }
            TokenKind::Comma => depth = open.last().map_or(0, |(_, depth)| *depth),
            TokenKind::Newline if open.is_empty() => depth = 0,
            kind => _ = open.pop_if(|(closing, _)| *closing == kind),
        }
        if depth > MOST_NESTING {
            return Some(token.span().start());
        }
    }
    None
}

/// Where an entity is declared that could multiply the text. Real ones spell a letter of someone's name, or a version.
pub(crate) fn costly_xml_entity(text: &str) -> Option<usize> {
    let is_plain = |rest: &str| {
        let declaration = pattern!(r#"^<!ENTITY\s+[^\s"'<]+\s+(?:"(?:[^"&<]|&#)*"|'(?:[^'&<]|&#)*')"#).find(rest);
        declaration.is_some_and(|declaration| declaration.len() <= 200)
    };
    let mut declarations = text.match_indices("<!ENTITY").enumerate();
    declarations.find(|(index, (at, _))| *index >= MOST_ENTITIES || !is_plain(&text[*at..])).map(|(_, (at, _))| at)
}
