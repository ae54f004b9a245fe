//! Office's equations on one line. Their brackets and operators are properties and no text, and without them the
//! mathematics would change.

use crate::xml::Element;

/// Ends a script or an argument. It becomes a space only before what could be read as carrying that on.
const END: char = '\u{FFFF}';

pub fn linear(equation: &Element) -> String {
    let mut text = String::new();
    for piece in terms(equation).split(END) {
        let needs_space = !text.is_empty() && piece.starts_with(|next: char| next.is_alphanumeric() || next == '(');
        text.extend([if needs_space { " " } else { "" }, piece]);
    }
    text
}

fn terms(element: &Element) -> String {
    let part = |name| element.child(name).map(terms).unwrap_or_default();
    let parts = |name: &str| element.children().filter(|child| child.name() == name).map(terms).collect::<Vec<_>>();
    let property = |name, default: &str| {
        let properties = element.children().find(|child| child.name().ends_with("Pr"));
        let value = properties.and_then(|properties| properties.child(name)?.attribute("val"));
        value.map_or_else(|| default.to_owned(), String::from)
    };
    let marked = |mark: &str, name| match part(name) {
        term if term.is_empty() => term,
        term => mark.to_owned() + &grouped(term),
    };
    let scripts = || marked("_", "sub") + &marked("^", "sup");
    // No bracket is drawn around a base, so in `2x` the power is that of `x`. Only a power of a power needs one.
    let base = || match part("e") {
        base if base.ends_with(END) => grouped(base),
        base => base,
    };
    match element.name() {
        "t" => element.text(),
        name if name.ends_with("Pr") || name == "del" || name == "moveFrom" => String::new(),
        "d" => property("begChr", "(") + &parts("e").join(&property("sepChr", "|")) + &property("endChr", ")"),
        "f" if property("type", "") == "noBar" => format!("{} choose {}", grouped(part("num")), grouped(part("den"))),
        "f" => format!("({}/{})", grouped(part("num")), grouped(part("den"))),
        "sSub" | "sSup" | "sSubSup" => format!("{}{}{END}", base(), scripts()),
        "sPre" => format!("{}{END}{}", scripts(), part("e")),
        "nary" => format!("{}{} {}", property("chr", "∫"), scripts(), part("e")),
        "rad" => match part("deg").as_str() {
            "" => format!("√{}{END}", grouped(part("e"))),
            degree => format!("{END}root({degree}, {})", part("e")),
        },
        "limLow" => format!("{}{}{END}", part("e"), marked("_", "lim")),
        "limUpp" => format!("{}{}{END}", part("e"), marked("^", "lim")),
        "func" => format!("{END}{}{END}{}{END}", part("fName"), grouped(part("e"))),
        "acc" => grouped(part("e")) + &property("chr", "\u{302}"),
        "bar" => grouped(part("e")) + if property("pos", "bot") == "top" { "\u{305}" } else { "\u{332}" },
        "groupChr" => format!("{}{}{END}", property("chr", "⏟"), grouped(part("e"))),
        "m" => format!("[{}]", parts("mr").join("; ")),
        "mr" => parts("e").join(", "),
        "eqArr" => parts("e").join("; "),
        _ => element.children().map(terms).collect(),
    }
}

/// In brackets, unless it is one character, one number or in brackets already.
fn grouped(term: String) -> String {
    let (term, mut depth) = (term.trim_matches(END), 0);
    let closes = |character| {
        depth += i32::from("([{".contains(character)) - i32::from(")]}".contains(character));
        depth == 0
    };
    let is_whole = term.chars().position(closes).is_none_or(|end| end + 1 == term.chars().count());
    if is_whole || term.chars().all(|character| character.is_ascii_digit()) { term.into() } else { format!("({term})") }
}
