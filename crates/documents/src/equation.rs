//! Office's equations on one line. Their brackets and operators are properties and no text, and without them the
//! mathematics would change.

use crate::xml::Element;

pub fn linear(element: &Element) -> String {
    let part = |name| element.child(name).map(linear).unwrap_or_default();
    let parts = |name: &str| element.children().filter(|child| child.name() == name).map(linear).collect::<Vec<_>>();
    let property = |name, default: &str| {
        let properties = element.children().find(|child| child.name().ends_with("Pr"));
        let value = properties.and_then(|properties| properties.child(name)?.attribute("val"));
        value.map_or_else(|| default.to_owned(), String::from)
    };
    let marked = |mark: &str, name| {
        Some(part(name)).filter(|term| !term.is_empty()).map(|term| mark.to_owned() + &grouped(term))
    };
    let scripts = || [marked("_", "sub"), marked("^", "sup")].into_iter().flatten().collect::<String>();
    match element.name() {
        "t" => element.text(),
        name if name.ends_with("Pr") || name == "del" => String::new(),
        "d" => property("begChr", "(") + &parts("e").join(&property("sepChr", "|")) + &property("endChr", ")"),
        "f" if property("type", "") == "noBar" => format!("{} choose {}", grouped(part("num")), grouped(part("den"))),
        "f" => format!("({}/{})", grouped(part("num")), grouped(part("den"))),
        "sSub" | "sSup" | "sSubSup" => format!("{}{} ", grouped(part("e")), scripts()),
        "sPre" => format!("{} {}", scripts(), grouped(part("e"))),
        "nary" => format!("{}{} {}", property("chr", "∫"), scripts(), part("e")),
        "rad" => match part("deg").as_str() {
            "" => format!("√{} ", grouped(part("e"))),
            degree => format!("{}^(1/{}) ", grouped(part("e")), grouped(degree.to_owned())),
        },
        "limLow" => part("e") + &marked("_", "lim").unwrap_or_default(),
        "limUpp" => part("e") + &marked("^", "lim").unwrap_or_default(),
        "func" => format!("{} {} ", part("fName").trim_end(), grouped(part("e"))),
        "acc" => grouped(part("e")) + &property("chr", "\u{302}"),
        "bar" => grouped(part("e")) + if property("pos", "bot") == "top" { "\u{305}" } else { "\u{332}" },
        "m" => format!("[{}]", parts("mr").join("; ")),
        "mr" => parts("e").join(", "),
        "eqArr" => parts("e").join("; "),
        _ => element.children().map(linear).fold(String::new(), append).trim_end().to_owned(),
    }
}

/// A space ends a script or an argument, and is needed only before what could carry it on.
fn append(mut text: String, next: String) -> String {
    if !next.is_empty() && !next.starts_with(char::is_alphanumeric) {
        text.truncate(text.trim_end().len());
    }
    text + &next
}

/// In brackets, unless it is one character, one number or in brackets already.
fn grouped(term: String) -> String {
    let mut depth = 0;
    let closes = |character| {
        depth += i32::from("([{".contains(character)) - i32::from(")]}".contains(character));
        depth == 0
    };
    let is_whole = term.chars().position(closes).is_none_or(|end| end + 1 == term.chars().count());
    if is_whole || term.chars().all(|character| character.is_ascii_digit()) { term } else { format!("({term})") }
}
